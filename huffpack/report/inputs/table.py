"""Finds the symbols and weights in rows of cells. Every row is read, refused, or named in a note as left out."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from huffpack.report.inputs.numbers import is_number
from huffpack.report.inputs.rows import MAX_COLUMNS, REMARK, SAMPLE_LINES, Row, row_note, table_width
from huffpack.report.render.display import shorten

Entry = tuple[int, str, str]  # the line (0 for none), the symbol, and its weight as written

_WEIGHTS = re.compile(r"(?i)(?:(count|weight)|(freq(?:uency|uencie)?)|(p|prob(?:ability|abilitie)?))s?(?: ?\(.*)?")
TEXT_HINT = "to count the symbols of a text, use `counts(text)`"


def read_table(rows: Iterator[Row], column: str | None, notes: list[str], *, keyed: bool = False) -> Iterator[Entry]:
    """The entries of a table. `column` names or numbers its weights. If `keyed`, the first row is the header."""
    head = list(islice(rows, SAMPLE_LINES))
    if not (keyed or column) and (entries := _read_list(head, rows, notes)):
        return entries
    records = [row for row in head[keyed:] if row.is_record()]
    if 4 * len(records) < len(head) or not head:
        raise ValueError(f"there are no weights: {'few rows have numbers' if head else 'it is empty'}; {TEXT_HINT}")
    if (width := table_width(records)) > MAX_COLUMNS:
        raise ValueError(f"a table of weights has at most {MAX_COLUMNS:,} columns; {TEXT_HINT}")
    start = 1 if keyed else _count_headings(head, records, width)
    headers = [row for row in reversed(head[:start]) if keyed or row.width() >= width]
    header = max(headers, key=lambda row: min(len(row.filled()), width), default=Row(0, []))
    notes += [row_note(row, "header" if row is header else "title") for row in head[keyed:start]]
    body = [row for row in head[start:] if row.is_record()]
    names = [header.cell(i).strip() for i in range(min(header.width() or width, MAX_COLUMNS))]
    return _entries(chain(head[start:], rows), header, _choose_columns(names, body, column, notes), len(names), notes)


def _entries(rows: Iterator[Row], header: Row, pair: Sequence[int], width: int, notes: list[str]) -> Iterator[Entry]:
    for row in (row for row in rows if row.cells != header.cells):  # joined files repeat their header
        symbol, weight = row.cell(pair[0]), row.cell(pair[1])
        if not weight[-1:].isdigit() and not row.is_record() and REMARK.fullmatch("\t".join(row.filled())):
            notes.append(row_note(row, "remark"))
        elif not symbol or (len(row.cells) > width and any(map(is_number, row.cells[width:]))):
            problem = "there are too many cells" if symbol else "the symbol is missing"
            raise ValueError(f"line {row.line}: {problem}; put a space, or a cell that holds the delimiter, in quotes")
        else:
            yield row.line, symbol, weight


def _read_list(head: list[Row], rest: Iterator[Row], notes: list[str]) -> Iterator[Entry] | None:
    """Weights in one column, or in one row, which may have its symbols above it."""
    start = next((i for i, row in enumerate(head) if any(map(is_number, row.cells))), len(head))
    if head[start:] and all(sum(map(bool, row.cells)) == 1 for row in head[start:]):
        notes += [row_note(row, "title") for row in head[:start]]
        return ((row.line, str(i), " ; ".join(row.filled())) for i, row in enumerate(chain(head[start:], rest)))
    label = len(head) == 2 and len(head[1].cells) > 2 and bool(_WEIGHTS.fullmatch(head[1].cells[0]))
    if not (label or start == len(head) - 1) or not all(map(is_number, (last := head[-1]).filled()[label:])):
        return None
    named = len(head) > 1 and head[-2].width() == last.width()
    notes += [row_note(row, "title") for row in head[: -1 - named]]
    names = head[-2].cell if named else str
    return ((last.line, names(i), last.cells[i]) for i in range(label, last.width()) if last.cells[i] or named)


def _count_headings(head: list[Row], records: list[Row], width: int) -> int:
    """How many rows at the top do not fit the table: its titles and its header."""
    start, typical = head.index(records[0]), next(row for row in reversed(records) if row.width() == width)
    weight = max(i for i, cell in enumerate(typical.cells) if is_number(cell))
    symbol = next((i for i, cell in enumerate(typical.cells) if cell and not is_number(cell)), 0)
    headers = [row for row in head[:start] if row.width() >= width]
    if records[2:] and not (headers and is_number(records[0].cell(weight))) and _is_title(records, symbol, weight):
        start = head.index(records[1])
    if not start or not 0 < len((last := head[start - 1]).cell(symbol)) <= max(len(r.cell(symbol)) for r in records):
        return start
    # The row above the records starts with what could be a symbol. It is data with a mistyped weight, such as "O.5",
    # "N/A" or nothing, unless it can be the header: it has a word there, and no header stands above it.
    is_header = re.fullmatch(r"[^\d/?-]+", cell := last.cell(weight)) and width not in map(Row.width, headers[-2:-1])
    return start if is_header or last.is_record() or not last.cells[1:] or _WEIGHTS.fullmatch(cell) else start - 1


def _is_title(records: list[Row], symbol: int, weight: int) -> bool:
    """Whether a first row with a number, such as "Exercise 3", is no data. That takes two signs; one is a doubt."""
    first, *rest = records
    text, are_shares = first.cell(weight).strip(), all(re.match(r"\s*0?[.,]\d", row.cell(weight)) for row in rest)
    is_long = len(first.cell(symbol)) > max(len(row.cell(symbol)) for row in rest)
    signs = [
        not is_number(text) or (is_long and first.cell(weight)[0] == " " != rest[0].cell(weight)[:1]),  # its layout
        first.filled()[:2] == ["0", "1"] and not is_number(rest[0].cell(symbol)),  # pandas numbers unnamed columns
        is_long + len(re.findall(r"(?<![\d.,])(19|20)\d\d(?![\d.,])", " ".join(first.cells))) > 1,  # years
        is_long and rest[0].line - first.line - "".join(first.cells).count("\n") > rest[1].line - rest[0].line,  # a gap
        is_long and text.isdecimal() and text != "1" and are_shares,  # a whole number above shares
    ]
    if sum(signs) == 1:
        raise ValueError(f"line {first.line} could be a title or data; remove it, or put a header above the data")
    return any(signs)


def _choose_columns(names: list[str], body: list[Row], wanted: str | None, notes: list[str]) -> tuple[int, int]:
    """The column of the symbols, and that of the weights. `names` are those in the header, or empty."""
    columns = {i: [cell for row in body if (cell := row.cell(i))] for i in range(len(names))}
    columns = {i: cells for i, cells in columns.items() if 2 * len(cells) > len(body)}
    numeric = [i for i, cells in columns.items() if 2 * sum(map(is_number, cells)) > len(body)]
    labels = {i: repr(shorten(names[i], 40)) if names[i] else str(i + 1) for i in numeric}
    named = {i: match.lastindex or 0 for i in numeric if (match := _WEIGHTS.fullmatch(names[i]))}
    has_text, first = len(numeric) < len(columns), min(columns, default=0)
    if wanted:
        found = [i for i in numeric if wanted.strip().lower() in (names[i].lower(), str(i + 1))]
    elif named and (has_text or any(len(row.cells) >= len(names) for row in body)):  # a wider row may be a title
        found = [i for i in named if named[i] == min(named.values()) or not has_text]  # a count before its probability
    else:  # a first column with no name holds the numbers of the rows, or numeric symbols
        found = [i for i in numeric if i != first or names[i] or not numeric[1:] or (has_text and not any(names))]
    if len(found) != 1 or len(columns) < 2:
        problem = f"there is no column {wanted!r}" if wanted else "it is unclear which column holds the weights"
        advice = "choose one with `column`, or put numbers with decimal commas in quotes"
        raise ValueError(f"{problem} ({', '.join(labels.values())}); {advice}")
    notes += [f"the weights are those of column {labels[found[0]]}"] * (len(numeric) > 1 and not wanted)
    return min(columns.keys() - found, key=lambda i: (i in numeric, not names[i], -len(set(columns[i])), i)), found[0]
