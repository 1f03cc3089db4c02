"""Finds the symbols and weights in a table as a spreadsheet, a script or a person saved it.

Every row that holds something is either read, refused with its line number, or named in a note as left out.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from huffpack.report.numbers import Entry, is_number
from huffpack.report.rows import SAMPLE_LINES, TEXT_HINT, Row, is_record
from huffpack.report.symbols import shorten

_MAX_COLUMNS = 1000

_WEIGHT_NAMES = re.compile(
    r"\b(weights?|counts?|freq\w*|prob\w*|percent\w*|share|occurrences|proportion)\b|^(p|n|%|p ?\(\w+\))$"
)
_SYMBOL_NAMES = re.compile(r"\b(sym|symbols?|chars?|characters?|letters?|words?|tokens?|names?|outcomes?|events?)\b")
_DERIVED_NAMES = re.compile(r"\b(cum\w*|running|rank|log\d*|inverse)\b")  # as in "cumulative frequency"
_TITLE_WORDS = re.compile(r"chapter|example|exercise|figure|homework|problem|question|table|task|year")
_NUMERIC_SYMBOL_NAMES = ("byte", "code", "digit", "face", "id", "key", "value", "x")
_ROW_NUMBER_NAMES = ("", "#", "id", "index", "no", "no.", "rank", "row")
_MISSING = re.compile(r"|-+|\?+|n/?a|null|none|#\S+", re.IGNORECASE)


class Sheet(NamedTuple):
    entries: list[Entry]
    notes: list[str]


def _name(cell: str) -> str:
    return cell.strip().lower().replace("_", " ")


def _is_header(row: Row) -> bool:
    """Whether the row could name columns. `to,about 5`, `to,N/A` and `a,many` are data with a bad weight."""
    cells = row.filled()
    if _names_weights(row):
        return True
    if len(cells) != 2:
        return len(cells) > 2 and not any(map(is_number, cells))
    symbol, weight = cells
    is_word = weight[0].isalpha() and not any(map(str.isdigit, weight)) and not _MISSING.fullmatch(weight)
    return is_word and len(symbol) > 1 and not any(map(is_number, cells))


def _names_weights(row: Row) -> bool:
    named = any(_WEIGHT_NAMES.search(_name(cell)) for cell in row.cells)
    return named and not any(map(is_number, row.cells)) and len(row.filled()) + (not row.cells[0]) > 1


def _is_remark(row: Row, symbol_length: int, *, on_top: bool) -> bool:
    """Whether the row is a title, a comment or a footnote, rather than a symbol that lacks its weight."""
    cells = row.filled()
    if len(cells[0]) > 1 and cells[0].startswith("#"):
        return not any(map(is_number, cells[1:]))
    is_prose = on_top or " " in cells[0]
    return len(cells) == 1 and is_prose and not is_number(cells[0]) and len(cells[0]) > symbol_length


def read_sheet(rows: list[Row], column: str | None = None, *, has_header: bool = False) -> Sheet:
    """The entries of a table. `column` is the name or number of its weights, for a table with several."""
    if not rows:
        raise ValueError("there are no weights: it is empty")
    if not has_header and (sheet := _read_list(rows, column)):
        return sheet
    rows, notes = (rows, []) if has_header else _without_numbered_heading(rows)
    start = 1 if has_header else _first_record(rows)
    headers = [i for i in range(start) if has_header or _is_header(rows[i])]
    headers = [i for i in headers if _names_weights(rows[i])] or headers
    header = rows[headers[-1]] if headers else None
    above, below = (rows[: headers[-1]], rows[headers[-1] + 1 :]) if headers else ([], rows)
    records = [row for row in below if is_record(row)]
    if not records:
        raise ValueError("there are no weights: no row has a number")
    symbol_column, weight_column = _choose_columns(header, records, column)
    symbol_length = max(len(row.cell(symbol_column).strip()) for row in records)
    if header:
        breadth = 1 + max(weight_column, symbol_column, *(i for i, cell in enumerate(header.cells) if cell.strip()))
    else:
        breadth = 1 + max(weight_column, symbol_column, min(len(row.filled()) for row in records) - 1)

    notes += [f"{row.place} is a title: {row.quoted()}" for row in above]
    if header and not has_header and not _names_weights(header):
        notes.append(f"{header.place} is a header: {header.quoted()}")
    if not column and _could_be_others(header, records[0], symbol_column, weight_column):
        notes.append(f"the weights are those of column {_label(header, weight_column)}; --column chooses another")
    entries: list[Entry] = []
    header_cells = header.filled() if header else None
    for row in below:
        if row.filled() == header_cells:
            continue
        if _is_remark(row, symbol_length, on_top=not header and not entries):
            notes.append(f"{row.place} is a remark: {row.quoted()}")
        elif not (entries or row.cell(symbol_column) or any(map(str.isdigit, "".join(row.cells)))):
            notes.append(f"{row.place} continues the header: {row.quoted()}")
        elif not row.cell(symbol_column):
            raise ValueError(f"{row.place}: the symbol is missing; if it is the delimiter or a space, put it in quotes")
        elif any(map(is_number, row.cells[breadth:])):
            raise ValueError(f"{row.place}: there are too many cells; put a number or symbol with a comma in quotes")
        else:
            entries.append(Entry(row.cell(symbol_column), row.cell(weight_column), f"{row.place}: "))
    return Sheet(entries if has_header else _without_padding(entries), notes)


def _without_numbered_heading(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """Drops a first row that only looks like data: "Exercise 3", "letter,2024", or the ",0,1" that pandas writes."""
    first, rest = rows[0], rows[1:SAMPLE_LINES]
    cells = first.filled()
    if len(rest) < 2 or not is_record(rest[0]):
        return rows, []
    is_numbering = cells == [str(i) for i in range(len(cells))]
    if is_numbering and first.cells[0] and len(cells) > 1 and not any(is_number(row.cells[0]) for row in rest):
        raise ValueError(
            f"{first.place} could be data, or the numbers of the columns; give the table a header of names"
        )
    is_title = _TITLE_WORDS.fullmatch(_name(cells[0])) and not any(map(_counts_a_word, rest))
    is_header = _SYMBOL_NAMES.fullmatch(_name(cells[0])) and all(len(row.filled()[0]) == 1 for row in rest)
    is_heading = len(cells) == 2 and cells[1].isdecimal() and (is_title or is_header)
    if is_heading or (is_numbering and not first.cells[0] and all(row.cells[0] for row in rest)):
        return rows[1:], [f"{first.place} is a heading: {first.quoted()}"]
    return rows, []


def _counts_a_word(row: Row) -> bool:
    """In a list of such rows, "table" and "year" are words like any other."""
    symbol, *rest = row.filled()
    return sum(map(str.isalpha, symbol)) > 1 and any(map(str.isdecimal, rest))


def _could_be_others(header: Row | None, record: Row, symbol_column: int, weight_column: int) -> bool:
    """Whether the reader should be told which column was taken."""
    others = [i for i, cell in enumerate(record.cells) if i != weight_column and is_number(cell)]
    return any(i > weight_column for i in others) or (symbol_column in others and not header)


def _label(header: Row | None, column: int) -> str:
    name = header.cell(column).strip() if header else ""
    return repr(shorten(name, 40)) if name else str(column + 1)


def _first_record(rows: Sequence[Row]) -> int:
    first = next((i for i, row in enumerate(rows) if is_record(row)), None)
    if first is None:
        raise ValueError(f"there are no weights: no row has a symbol and a number; {TEXT_HINT}")
    # A title can hold a number too ("Letters, 2024"), so the data start after a header that is near the top.
    named = next((i for i, row in enumerate(rows[: first + 4]) if i > first and _names_weights(row)), None)
    if named is None or any(map(_names_weights, rows[:first])) or named + 1 == len(rows):
        return first
    return named + 1


def _read_list(rows: list[Row], column: str | None) -> Sheet | None:
    """Weights in a single column or row, with symbols above the row or none at all."""
    if len(rows) == 2 and len(rows[1].cells) > 2 and _WEIGHT_NAMES.search(_name(rows[1].cells[0])):
        symbols, weights = rows  # a table on its side, with its header at the left
        columns = [
            i for i in range(1, max(len(symbols.cells), len(weights.cells))) if symbols.cell(i) + weights.cell(i)
        ]
        if all(map(symbols.cell, columns)) and is_record(weights) and not column:
            entries = [Entry(symbols.cell(i), weights.cell(i), f"{weights.place}: ") for i in columns]
            return Sheet(_without_padding(entries), [])
    numeric = [row for row in rows if all(map(is_number, row.filled()))]
    titles = rows[: len(rows) - len(numeric)]
    if not numeric or column or rows[len(titles) :] != numeric:
        return None
    if all(len(row.filled()) == 1 for row in numeric) and not any(map(is_record, titles)):
        if any(row.cells[0].isspace() or row.cells[:2] == ["", ""] for row in numeric):
            return None  # a space or a delimiter is a symbol here
        entries = [Entry(str(i), row.filled()[0], f"{row.place}: ") for i, row in enumerate(numeric)]
    elif len(numeric) == 1 and not any(map(is_record, titles)) and not any(map(_names_symbols, titles)):
        weights = numeric[0]
        names = titles.pop() if titles and len(titles[-1].cells) == len(weights.cells) else None
        entries = [
            Entry(names.cell(i) if names else str(i), cell, f"{weights.place}: ")
            for i, cell in enumerate(weights.cells)
            if cell.strip() or (names and names.cell(i))
        ]
    else:
        return None
    return Sheet(_without_padding(entries), [f"{row.place} is a title: {row.quoted()}" for row in titles])


def _names_symbols(row: Row) -> bool:
    return any(_SYMBOL_NAMES.search(_name(cell)) for cell in row.cells)


def _choose_columns(header: Row | None, records: Sequence[Row], wanted: str | None) -> tuple[int, int]:
    """The column of the symbols, and that of the weights."""
    sample = records[:SAMPLE_LINES]
    if (columns := max(len(row.cells) for row in sample)) > _MAX_COLUMNS:
        raise ValueError(f"a table of weights has at most {_MAX_COLUMNS:,} columns; {TEXT_HINT}")
    used = [i for i in range(columns) if _most([bool(row.cell(i)) for row in sample])]
    names = {i: _name(header.cell(i)) if header else "" for i in used}
    numeric = [i for i in used if _most([is_number(row.cell(i)) for row in sample])]
    if (
        len(used) > 2
        and used[0] in numeric
        and names[used[0]] in _ROW_NUMBER_NAMES
        and (header or used[1] not in numeric)
    ):
        used, numeric = used[1:], numeric[1:]
    listing = ", ".join(_label(header, i) for i in numeric)

    if wanted:
        weights = [i for i in names if _name(wanted) in (names[i], str(i + 1))]
        if not weights:
            raise ValueError(f"there is no column {wanted!r}; those with numbers are {listing}")
    else:
        weights = [i for i in used if _WEIGHT_NAMES.search(names[i]) and (i in numeric or len(used) == 2)]
        weights = [i for i in weights if not _DERIVED_NAMES.search(names[i])]
        if len(weights) > 1 and weights[0] == used[0] and numeric == used:
            del weights[0]  # "n,count": the first column holds the symbols
        elif len(used) > 1 and weights == used[:1] and numeric == used and _may_be_observed(*(names[i] for i in used)):
            raise ValueError(f"several columns could be the weights ({listing}); choose one with --column")
    others = [i for i in used if i not in weights]
    named = [i for i in others if _SYMBOL_NAMES.search(names[i])]
    symbols = named or [i for i in others if i not in numeric] or others
    if not symbols:
        raise ValueError("there is no column of symbols beside the weights")
    weights = weights or [i for i in numeric if i != symbols[0]] or [i for i in used if i != symbols[0]]
    if not weights:
        raise ValueError("there is no column of weights beside the symbols")
    if len(weights) > 1 and not numeric:
        raise ValueError(f"there are no weights: no column holds numbers; {TEXT_HINT}")
    if len(weights) > 1:
        raise ValueError(
            f"several columns could be the weights ({listing}); choose one with --column, "
            "or if the numbers have decimal commas, put them in quotes"
        )
    return symbols[0], weights[0]


def _may_be_observed(first: str, *others: str) -> bool:
    """In "n,families" and "weight,students", the first column is named like weights but holds the symbols."""
    names_symbols = (_SYMBOL_NAMES.search(name) or name in _NUMERIC_SYMBOL_NAMES for name in others)
    return first in ("n", "count", "weight") and not any(names_symbols)


def _most(flags: Sequence[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _unpadded(cell: str) -> str:
    if quoted := re.fullmatch(r' +"(.+)" *', cell):  # csv sees no quotes after a space
        return quoted[1]
    return cell.strip(" \xa0") or cell[:1]


def _without_padding(entries: list[Entry]) -> list[Entry]:
    """Strips the spaces around symbols, unless they are what tells two symbols apart, as in a list of tokens."""
    stripped = [entry._replace(symbol=_unpadded(entry.symbol)) for entry in entries]
    distinct = len({entry.symbol for entry in stripped}) == len({entry.symbol for entry in entries})
    return stripped if distinct else entries
