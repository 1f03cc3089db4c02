"""Splits the text of a table into rows of cells, at the delimiter that suits a table of weights best."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from huffpack.report.numbers import is_number
from huffpack.report.symbols import shorten

# The first of equally good delimiters wins: "a;0,5" also splits at its comma into a symbol and a number.
_DELIMITERS = "\t;,|=: "
SAMPLE_LINES, _SAMPLE_LENGTH = 200, 1000
_MAX_TITLES = 40
TEXT_HINT = "to count the symbols of a text, use --text-file"

# `uniq -c` pads its counts to 7 columns, or on BSD and macOS to 4.
_UNIQ_LINE = re.compile(r"( *+[1-9][0-9]*+) ([^\r\n]*+)\r?\n?")
_GNU_WIDTH, _BSD_WIDTH = 7, 4
_PADDED = re.compile(r"(^| ) \S")
# "a=5 b=3", "a: 5, b: 3", or a dict as Python prints it.
_PAIR = re.compile(
    r"""(?:'([^']++)'|"([^"]++)"|([^\s=:,;'"{]++))\s*+[=:]\s*+"""
    r"(-?[\d.][\d./%eE+-]*+(?:,\d++%?+(?![^\s,;=:]*+\s*+[=:]))?+)(?:[,;\s]++|$)"
)
_BRACES = re.compile(r"^(\w*+\()?\{|\}\)?$")


class Row(NamedTuple):
    place: str  # such as "line 3"
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def quoted(self) -> str:
        return repr(shorten(" ".join(self.filled()), 50))


def split_rows(text: str) -> tuple[list[Row], str]:
    """The rows that are not blank, and the delimiter that splits the most of them into a symbol and a number."""
    lines = io.StringIO(text, newline="").readlines()
    if rows := _uniq_rows(lines):
        return rows, " "
    if rows := _pair_rows(lines):
        return rows, ","
    delimiters = _DELIMITERS
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's way to name the delimiter
        delimiters, lines[0] = hint[1], "\n"
    sample = [line[:_SAMPLE_LENGTH] for line in lines if line.strip()][:SAMPLE_LINES]
    records = {mark: sum(map(is_record, _split(sample, mark))) for mark in delimiters}
    delimiter = max(records, key=records.__getitem__)
    if len(sample) > _MAX_TITLES and 4 * (records[delimiter] + sum(is_number(line) for line in sample)) < len(sample):
        raise ValueError(f"this is no table of weights, as few of its lines have a number; {TEXT_HINT}")
    if all(len(row.cells) == 1 for row in _split(sample, delimiter)) and "," not in text:
        delimiter = "\t"
    return [row for row in _split(lines, delimiter) if row.filled()], delimiter


def _uniq_rows(lines: Sequence[str]) -> list[Row] | None:
    """The output of `uniq -c`, under the header that it lacks. There the count comes first, even before a number."""
    rows = []
    for number, line in enumerate(lines, 1):
        if (match := _UNIQ_LINE.fullmatch(line)) and not _PADDED.search(match[2]):
            rows.append(Row(f"line {number}", list(match.groups())))
        elif line.strip():
            return None
    widths = {len(row.cells[0]) for row in rows if row.cells[0].startswith(" ")}
    if len(rows) < 2 or widths not in ({_GNU_WIDTH}, {_BSD_WIDTH}):
        return None
    # Any aligned table may have a first column of width 4, so that does not prove which are the symbols.
    if widths == {_BSD_WIDTH} and all(
        " " in row.cells[1] and is_number(row.cells[1].rpartition(" ")[2]) for row in rows
    ):
        return None
    return [Row("the header", ["count", "symbol" if widths == {_GNU_WIDTH} else "item"]), *rows]


def _pair_rows(lines: Sequence[str]) -> list[Row] | None:
    """A row for each pair, if any line is a list of them."""
    if not any(len(_pairs(line)) > 1 for line in lines[:SAMPLE_LINES]):
        return None
    rows: list[Row] = []
    for number, line in enumerate(lines, 1):
        if not (pairs := _pairs(line)) and line.strip(" \t\r\n{}"):
            raise ValueError(f"line {number} is not a list of pairs such as a=5 b=3, though another line is")
        rows += (Row(f"line {number}", pair) for pair in pairs)
    return rows


def _pairs(line: str) -> list[list[str]]:
    """Empty unless the line has nothing else."""
    line, pairs, end = _BRACES.sub("", line.strip()).strip(), [], 0
    while match := _PAIR.match(line, end):
        pairs.append([match[1] or match[2] or match[3], match[4]])
        end = match.end()
    return pairs if end == len(line) else []


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    try:
        return list(_csv_rows(lines, delimiter))
    except csv.Error:
        # The quotes do not pair up, so one is a symbol that nobody escaped. Each line then stands alone.
        return [Row(f"line {number}", _lone_line(line, delimiter)) for number, line in enumerate(lines, 1)]


def _csv_rows(lines: Sequence[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = [line.strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter == " ", strict=True)
    first_line = 1
    for cells in reader:
        if reader.line_num > first_line and any(_holds_a_row(cell, delimiter) for cell in cells):
            raise csv.Error("a stray quote has swallowed rows")
        yield Row(f"line {first_line}", cells)
        first_line = reader.line_num + 1


def _holds_a_row(cell: str, delimiter: str) -> bool:
    return any(delimiter in line and is_number(line.rpartition(delimiter)[2]) for line in cell.splitlines()[:-1])


def _lone_line(line: str, delimiter: str) -> list[str]:
    try:
        return next(_csv_rows([line], delimiter)).cells
    except csv.Error:
        return line.split() if delimiter == " " else line.rstrip("\r\n").split(delimiter)


def is_record(row: Row) -> bool:
    return sum(map(bool, row.cells)) > 1 and any(map(is_number, row.cells))
