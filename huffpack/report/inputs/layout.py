"""Finds where the observations of a CSV file start and end, and what its columns are called."""

import re
from collections import Counter
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import NamedTuple

from huffpack.report.inputs.numbers import is_number
from huffpack.report.inputs.rows import MAX_COLUMNS, REMARK, TOTAL, Row, row_note, split_rows, table_width

DELIMITERS = "\t;,|"  # the first of equally good ones wins
MAX_HEADINGS = 20  # rows
MIN_CATEGORY_ROWS = 20  # in fewer, any value may occur only once

_NO_NUMBER = re.compile(r"(?i)n\.?/?a\.?|null|none|missing|unknown|#.*|\W*")  # what stands in for a missing one
_UNIT_SIGN = re.compile(r"[^\w?.]+")
_DECIMAL_COMMA = re.compile(r"\s*(-?\d+(,\d+)?)?\s*")


class _Sample:
    """The cells of the first rows, which show what the data of each column look like."""

    def __init__(self, rows: list[Row], width: int) -> None:
        self.columns = [Counter(filter(None, (row.cell(i).strip() for row in rows))) for i in range(width)]
        self.numeric = [
            2 * sum(count for cell, count in column.items() if is_number(cell)) > column.total()
            for column in self.columns
        ]

    def signs(self, row: Row) -> tuple[int, int]:
        """How many cells of one of the rows look like data, and how many are words above numbers."""
        alike = unlike = 0
        for cell, column, numeric in zip(map(str.strip, row.cells), self.columns, self.numeric, strict=False):
            if numeric and not (is_number(cell) or _NO_NUMBER.fullmatch(cell)):
                unlike += 1
            elif column[cell] > 1 or (numeric and is_number(cell)):
                alike += 1
        return alike, unlike

    def is_heading(self, row: Row) -> bool:
        alike, unlike = self.signs(row)
        return not alike and (unlike > 0 or all(map(_UNIT_SIGN.fullmatch, row.filled())))

    def has_only_units(self, row: Row) -> bool:
        """Whether it has only words above numbers, and signs. A row of data with a mistyped number has more."""
        cells = [pair for pair in zip(map(str.strip, row.cells), self.numeric, strict=False) if pair[0]]
        are_units = all(_UNIT_SIGN.fullmatch(cell) or (numeric and not cell[0].isdigit()) for cell, numeric in cells)
        return are_units and any(numeric for _, numeric in cells)

    def is_data(self, row: Row) -> bool:
        alike, unlike = self.signs(row)
        strangers = sum(map(_is_stranger, map(str.strip, row.cells), self.columns))
        return not unlike and 2 * alike >= len(filled := row.filled()) > 2 * strangers and not _counts_up(filled)


def _is_stranger(cell: str, column: Counter[str]) -> bool:
    """Whether it is the only value to occur once in a column of categories."""
    return column[cell] == 1 and column.total() >= MIN_CATEGORY_ROWS and list(column.values()).count(1) == 1


def _counts_up(cells: list[str]) -> bool:
    """Names such as 2019, 2020 or 400, 450, 500 or x, y, z look like data, but for their even steps."""
    ranks = [int(cell) for cell in cells if cell.isdecimal() and len(cell) <= 4]
    if not ranks and all(len(cell) == 1 for cell in cells):
        ranks = list(map(ord, cells))
    steps = {b - a for a, b in pairwise(ranks)}
    if len(steps) != 1 or min(steps) < 1:
        return False
    if len(ranks) == len(cells):
        return steps == {1}
    return (steps == {1} and ranks[0] > 1000) or (len(ranks) > 2 and ranks[0] > 100)


class Layout(NamedTuple):
    delimiter: str
    names: list[str]
    """Empty for a column without one."""
    first_line: int
    """That of the first row of data."""
    distinct_header: bool
    """Whether a row that repeats the names cannot be data."""
    notes: list[str]
    sample: _Sample

    def footer(self, lines: list[str], first_line: int) -> tuple[int, list[str]]:
        """How many of the file's last lines come before its totals and remarks, and notes on those."""
        rows, kept, notes = _rows(lines, self.delimiter, first_line), len(lines), []
        while rows and len(self.names) > 1 and (kind := self._footer_kind(rows[-1])):
            kept = rows[-1].line - first_line
            notes.append(row_note(rows.pop(), kind))
        return kept, notes[::-1]

    def _footer_kind(self, row: Row) -> str | None:
        label, *others = row.filled()
        column = next(i for i, cell in enumerate(row.cells) if cell.strip())
        if column >= len(self.names) or self.sample.columns[column][label] > 1:
            return None
        if (total := TOTAL.fullmatch(label)) and total[1] != "All" and all(map(is_number, others)):
            return "total"
        first_column = self.sample.columns[0]  # if that is prose itself, a remark cannot be told from its cells
        prose = sum(count for cell, count in first_column.items() if REMARK.fullmatch(cell))
        is_prose = REMARK.fullmatch(label) and 2 * prose < first_column.total()
        return "remark" if not (column or others) and (is_prose or label == "```") else None


def find_layout(lines: list[str], delimiter: str | None, header: int | None) -> Layout:
    """From a file's first lines. `header` is the line of the names, 0 if there is none, or None to look for it."""
    skipped = max((header or 0) - 1, 0)
    delimiter = delimiter or _choose_delimiter(lines[skipped:])
    rows = _rows(lines[skipped:], delimiter, skipped + 1)
    if not rows or (header and rows[0].line != header):
        raise ValueError(f"line {header} has no names" if header else "there is no table: it is empty")
    width = table_width(rows)
    if max(width, rows[0].width()) > MAX_COLUMNS:
        raise ValueError(f"a table has at most {MAX_COLUMNS:,} columns")
    sample = _Sample(rows, min(max(map(Row.width, rows)), MAX_COLUMNS))
    if header is None:
        start, names_row = _find_header(rows, width, sample)
    else:
        start, names_row = (1, rows[0]) if header else (0, None)
    body = rows[start:]  # which is empty if a cell of the first row is too long for the sample
    first_line = body[0].line if body else rows[-1].line + "".join(rows[-1].cells).count("\n") + 1
    notes = [row_note(row, "title") for row in rows[:start] if row is not names_row]
    if names_row is None:
        names = [""] * max(map(Row.width, body))
        notes += [f"line {first_line} looks like data, so there is no header and the columns are numbered"] * (
            header is None
        )
    else:
        names = [" ".join(cell.split()) for cell in names_row.cells]
        names = [""] * (width == len(names) + 1) + names  # R gives the column of row names no cell in the header
    del names[MAX_COLUMNS:]
    others = [row for row in body if names_row and row.cells != names_row.cells]
    distinct = len(names) > 1 and any(
        name and not is_number(name) and all(row.cell(i).strip() != name for row in others)
        for i, name in enumerate(names)
    )
    return Layout(delimiter, names, first_line, distinct, notes, sample)


def _rows(lines: list[str], delimiter: str, first_line: int = 1) -> list[Row]:
    """The lines may end inside quotes. Faults are left for the reader of the whole file to report."""
    rows: list[Row] = []
    with suppress(ValueError):
        rows.extend(split_rows(enumerate(lines, first_line), delimiter, strict=False))
    return rows


def _choose_delimiter(lines: list[str]) -> str:
    """The one that cuts the most rows into the same number of cells. A file of one column gets one that it lacks."""

    def votes(delimiter: str) -> tuple[int, int]:
        rows = _rows(lines, delimiter)
        sizes = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        is_split = sizes.total() > 1 or len(rows) == 1  # one alone may be a title
        return max(sizes.values(), default=0) * is_split, -sizes.total()

    best = max(DELIMITERS, key=votes)
    rows = _rows(lines, best)
    has_one_name = bool(rows) and len(rows[0].cells) == 1
    is_seldom = 4 * votes(best)[0] < len(rows)
    if has_one_name and (is_seldom or (best == "," and all(map(_DECIMAL_COMMA.fullmatch, lines[rows[0].line :])))):
        return min(DELIMITERS, key="".join(lines).count)
    return best


def _find_header(rows: list[Row], width: int, sample: _Sample) -> tuple[int, Row | None]:
    """How many rows stand above the data, and which of them has the names."""
    first = next(i for i, row in enumerate(rows) if row.width() >= width)
    after_gap = (i for i in range(first + 1, min(len(rows), MAX_HEADINGS)) if rows[i].line > rows[i - 1].line + 1)
    if not sample.is_heading(rows[first]) or len(rows[first].filled()) <= 2:  # it may be a title such as "Year,2024"
        first = next((i for i in after_gap if rows[i].width() >= width and sample.is_heading(rows[i])), first)
    if sample.is_data(rows[first]) and len(rows) > 1:
        while first and len(rows[first - 1].cells) >= width and sample.is_data(rows[first - 1]):
            first -= 1  # its last cells are empty
        lacks_a_name = first and len(rows[first - 1].filled()) >= max(2, width - 1)
        return first, rows[first - 1] if lacks_a_name else None
    names, start = rows[first], first + 1
    for row in takewhile(sample.is_heading, rows[start : min(len(rows) - 1, MAX_HEADINGS)]):
        if len(set(row.filled())) > len(set(names.filled())):
            names = row  # the row above names groups of columns
        elif not sample.has_only_units(row):
            break
        start += 1
    return start, names
