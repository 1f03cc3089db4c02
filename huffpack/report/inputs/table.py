"""Finds the symbols and weights in rows of cells, by the table's structure and not by the words in it.

Every row is either read, refused with its line number, or named in a note as left out.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice, pairwise

from huffpack.report.inputs.numbers import is_number, ratio
from huffpack.report.inputs.rows import SAMPLE_LINES, Row
from huffpack.report.symbols import shorten

Entry = tuple[int, str, str]  # the line (0 for none), the symbol, and its weight as written

TOTAL = re.compile(r"(?i:(grand )?totals?( result| général| general)?|summe|gesamt(ergebnis)?)[: ]*")
TEXT_HINT = "to count the symbols of a text, use `counts(text)`"
_MAX_COLUMNS = 1000
_MAX_TITLES = 40
_MAX_NUMBERED_TITLES = 3
_ROUNDING = 0.006  # of a share that is written with two digits
_NAME = re.compile(r"[^\d/?-]+")  # heads a column, unlike "about 5", "N/A" or "-"


def read_table(rows: Iterator[Row], column: str | None, notes: list[str], *, keyed: bool = False) -> Iterator[Entry]:
    """The entries of a table. `column` names or numbers its weights. If `keyed`, the first row is the header."""
    head = list(islice(rows, SAMPLE_LINES))
    if not (keyed or column) and (entries := _read_list(head, rows, notes)):
        return entries
    records = [row for row in head[keyed:] if row.is_record()]
    if not records or (len(head) > _MAX_TITLES and 4 * len(records) < len(head)):
        raise ValueError(f"there are no weights: {'few rows have numbers' if head else 'it is empty'}; {TEXT_HINT}")
    start = 1 if keyed else _count_headings(head, records)
    header = max(
        reversed(head[:start]), key=lambda row: min(len(row.filled()), len(records[-1].filled())), default=None
    )
    body = [row for row in head[start:] if row.is_record()] or records
    if header and not keyed and len(header.filled()) + (not header.cells[0]) < 2:
        header = None
    symbols, weights = _choose_columns(header, body, column, notes)
    notes[:0] = [_note(row, "header" if row is header else "title") for row in head[keyed:start]]
    named = [i for i, cell in enumerate(header.cells) if cell.strip()] if header else []
    breadth = 1 + max(symbols, weights, *(named or [min(len(row.filled()) for row in body) - 1]))
    longest = max(len(row.cell(symbols).strip()) for row in body)
    return _entries(chain(head[start:], rows), header, (symbols, weights, breadth), longest, notes)


def _note(row: Row, kind: str) -> str:
    return f"line {row.line} is a {kind}: {shorten(' '.join(row.filled()), 50)!r}"


def _entries(
    rows: Iterator[Row], header: Row | None, columns: tuple[int, int, int], longest: int, notes: list[str]
) -> Iterator[Entry]:
    (symbols, weights, breadth), names = columns, header.cells if header else None
    for row in rows:
        line, cells = row
        symbol, weight = (cells[symbols], cells[weights]) if len(cells) >= breadth else map(row.cell, columns[:2])
        if cells == names:
            continue
        if not weight[-1:].isdigit() and _is_remark(row.filled(), longest):
            notes.append(_note(row, "remark"))
        elif not symbol:
            raise ValueError(f"line {line}: the symbol is missing; if it is the delimiter or a space, put it in quotes")
        elif len(cells) > breadth and any(map(is_number, cells[breadth:])):
            raise ValueError(f"line {line}: there are too many cells; put a number or symbol with a comma in quotes")
        else:
            yield line, symbol, weight


def _is_remark(cells: list[str], longest: int) -> bool:
    """Whether a row is a comment or a footnote, rather than a symbol that lacks its weight."""
    if len(cells[0]) > 1 and cells[0].startswith("#"):
        return not any(map(is_number, cells[1:]))
    return len(cells) == 1 and " " in cells[0] and len(cells[0]) > longest


def _read_list(head: list[Row], rest: Iterator[Row], notes: list[str]) -> Iterator[Entry] | None:
    """Weights in one column or in one row. A row may have its symbols above it, and then a label before it."""
    start = next((i for i, row in enumerate(head) if any(map(is_number, row.cells))), len(head))
    if head[start:] and all(sum(map(bool, row.cells)) == 1 for row in head[start:]):
        notes += [_note(row, "title") for row in head[:start]]
        return ((row.line, str(i), " ; ".join(row.filled())) for i, row in enumerate(chain(head[start:], rest)))
    if not 0 < len(head) - start <= 2 or not all(map(is_number, (last := head[-1]).filled()[1:])):
        return None
    names = head[-2] if head[1:] and len(head[-2].cells) == len(last.cells) else None
    label = not is_number(last.cells[0])
    if (label and (not names or len(last.filled()) < 3)) or (names and len(last.cells) == 2 and not last.cells[0]):
        return None
    if head[start] is not last and not (names and label and _counts_up(_values(names.cells[1:]))):
        return None
    notes += [_note(row, "title") for row in head[: -2 if names else -1]]
    cells = zip(names.cells if names else map(str, range(len(last.cells))), last.cells, strict=True)
    return ((last.line, name, cell) for name, cell in islice(cells, label, None) if cell.strip() or (names and name))


def _count_headings(head: list[Row], records: list[Row]) -> int:
    """How many rows at the top do not fit the table: titles, and the header."""
    start, typical = head.index(records[0]), records[len(records) // 2]
    symbol = next((i for i, cell in enumerate(typical.cells) if cell.strip() and not is_number(cell)), 0)
    weight = max(i for i, cell in enumerate(typical.cells) if is_number(cell))
    longest = max((len(row.cell(symbol).strip()) for row in records[1:] or records), default=0)
    if not _has_names(head[:start], weight):
        if (header := _header_below_numbers(head, start, symbol, weight)) is not None:
            return header + 1
        if records[2:] and head[start + 1] is records[1] and _is_numbered_title(records, symbol, weight, longest):
            return start + 1
    if not start or not 0 < len((last := head[start - 1]).cell(symbol).strip()) <= longest:
        return start
    # The row above the records starts with what could be a symbol, so it may be data with a mistyped weight.
    follows_header = _has_names([row for row in head[: start - 1] if " " not in "".join(row.cells)], weight)
    starts_alphabet = (last.cell(symbol) + records[0].cell(symbol)).lower() == "ab"
    return start - (follows_header or starts_alphabet or not _NAME.fullmatch(last.cell(weight)))


def _header_below_numbers(head: list[Row], start: int, symbol: int, weight: int) -> int | None:
    """The position of a header below titles that hold numbers, such as "Letters, 2024"."""
    for i in range(start + 1, min(start + _MAX_NUMBERED_TITLES, len(head) - 2) + 1):
        if _has_names([head[i]], weight) and not any(map(is_number, head[i].cells)):
            longest = max((len(row.cell(symbol).strip()) for row in head[i + 1 :] if row.is_record()), default=0)
            is_prose = all(" " in "".join(title.cells) for title in head[start:i]) and " " not in "".join(
                head[i + 1].cells
            )
            stand_out = all(len(row.cell(symbol)) > 2 * longest or _has_year(row, weight) for row in head[start:i])
            return i if is_prose or (stand_out and len(head[i].cell(symbol)) > longest) else None
    return None


def _has_year(row: Row, weight: int) -> bool:
    return bool(re.fullmatch(r" ?(19|20)\d\d", row.cell(weight)))


def _has_names(rows: list[Row], weight: int) -> bool:
    return any(row.cell(weight).strip() and len(row.filled()) > 1 for row in rows)


def _is_numbered_title(records: list[Row], symbol: int, weight: int, longest: int) -> bool:
    """Whether the first row only looks like data, as "Exercise 3" and the ",0,1" of pandas do."""
    first, *rest = records
    if first.filled() == [str(i) for i in range(len(first.filled()))]:
        if first.cells[0] and not any(is_number(row.cells[0]) for row in rest):
            raise ValueError(f"line {first.line} could be data, or the numbers of the columns; give them names")
        return not first.cells[0] and all(row.cells[0] for row in rest)
    if not is_number(first.cell(weight)) and len(first.filled()) != len(rest[0].filled()):
        return len(" ".join(first.filled())) > 2 * len(" ".join(rest[0].filled()))
    if (
        len(first.cell(symbol)) <= longest
        or TOTAL.fullmatch(first.cell(symbol))
        or not first.cell(weight).strip().isdecimal()
    ):
        return False
    is_apart = "\n" not in "".join(first.cells) and rest[0].line - first.line > 1 == rest[1].line - rest[0].line
    is_spaced = first.cell(weight)[0] == " " and not any(row.cell(weight).startswith(" ") for row in rest)
    among_shares = _are_shares(_values([row.cell(weight) for row in rest]))
    if (among_shares and is_apart) or ((among_shares or is_spaced) and _has_year(first, weight)):
        return True
    if is_apart or len(first.filled()) > 1 + max(len(row.filled()) for row in rest):
        raise ValueError(f"line {first.line} could be a title or data; remove it, or put a header above the data")
    return False


def _values(cells: list[str]) -> list[float]:
    """Rough values, to tell what a column holds."""
    ratios = (point if (point := ratio(cell, "."))[1] else ratio(cell, ",") for cell in cells)
    return [above / below if abs(above) < below << 500 else 0.0 for above, below in ratios]


def _counts_up(values: list[float]) -> bool:
    return len(values) > 1 and all(b == a + 1 for a, b in pairwise(values))


def _are_shares(values: list[float]) -> bool:
    return max(values) < 1 and abs(sum(values) - 1) < 2 * _ROUNDING


def _is_derived(values: list[float], source: list[float]) -> bool:
    """Whether a column holds the shares or the running sums of another."""
    top = max(values) or 1
    return any(
        max(other) > 0
        and all(abs(a / top - b / max(other)) < 2 * _ROUNDING for a, b in zip(values, other, strict=True))
        for other in (source, list(accumulate(source)))
    )


def _evidence(symbols: list[float], weights: list[float]) -> tuple[bool, bool, bool, int]:
    """The signs that two columns of numbers are this way round, strongest first. The first two are proof."""
    is_sorted = (symbols == sorted(symbols)) + (weights == sorted(weights, reverse=True))
    return len(set(symbols)) == len(symbols), _are_shares(weights), _counts_up(symbols), is_sorted


def _choose_columns(header: Row | None, body: list[Row], wanted: str | None, notes: list[str]) -> tuple[int, int]:
    """The column of the symbols, and that of the weights."""
    body = [row for row in body if not TOTAL.fullmatch(row.filled()[0])] or body
    if (breadth := max(len(row.cells) for row in body)) > _MAX_COLUMNS:
        raise ValueError(f"a table of weights has at most {_MAX_COLUMNS:,} columns; {TEXT_HINT}")
    breadth = min(breadth, len(header.cells)) if header else breadth
    cells = {i: cells for i in range(breadth) if 2 * sum(map(bool, cells := [row.cell(i) for row in body])) > len(body)}
    numeric = {i: _values(column) for i, column in cells.items() if 2 * sum(map(is_number, column)) > len(body)}
    names = {i: header.cell(i).strip() if header else "" for i in cells}
    labels = {i: repr(shorten(name, 40)) if name else str(i + 1) for i, name in names.items()}
    if (
        len(used := list(cells)) > 2
        and _counts_up(numeric.get(used[0], []))
        and (used[1] not in numeric or (header and not names[used[0]]))
    ):
        del numeric[used.pop(0)]  # the numbers of the rows
    listing = ", ".join(labels[i] for i in numeric)
    if wanted:
        weights = [i for i in cells if wanted.strip().lower() in (names[i].lower(), str(i + 1))]
        if not weights:
            raise ValueError(f"there is no column {wanted!r}; those with numbers are {listing}")
    else:
        weights = _candidates(used, numeric, bool(header))
    symbols = sorted(
        (i for i in used if i not in weights[:1]), key=lambda i: (i in numeric, len(set(cells[i])) < len(body))
    )
    if not (symbols and weights):
        raise ValueError(f"there are no weights: a table needs a column of symbols and one of numbers; {TEXT_HINT}")
    if weights[1:]:
        raise ValueError(
            f"several columns could be the weights ({listing}); choose one with `column`, "
            "or if the numbers have decimal commas, put them in quotes"
        )
    if len(numeric) > 1 and not wanted:
        notes.append(f"the weights are those of column {labels[weights[0]]}")
    return symbols[0], weights[0]


def _candidates(used: list[int], numeric: dict[int, list[float]], has_header: bool) -> list[int]:
    """The columns that could be the weights."""
    found = list(numeric) or used[1:2]
    if len(used) == len(numeric) == 2:
        usual, swapped = _evidence(*numeric.values()), _evidence(*reversed(numeric.values()))
        if not has_header or (usual >= swapped and any(usual[1:])) or usual[0] > swapped[0]:
            return used[1:]
        return used[:1] if swapped[:2] > usual[:2] else used
    found = found[len(used) == len(numeric) :]  # numeric symbols come first
    if has_header and found[1:]:
        found = [i for i in found if not (numeric[i][2:] and numeric[i][0] == 1 and _counts_up(numeric[i]))] or found
        found = found[:1] + [i for i in found[1:] if not _is_derived(numeric[i], numeric[found[0]])]
        return [i for i in found if _are_shares(numeric[i])] or found
    return found
