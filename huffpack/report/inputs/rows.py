"""Splits the lines of a table into rows of cells. It streams, and holds a few hundred lines at most."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median_low
from typing import NamedTuple

from huffpack.report.inputs.numbers import is_number
from huffpack.report.render.display import shorten

DELIMITERS = "\t;,|=: "  # the first of equally good ones wins
SAMPLE_LINES = 200  # the layout is decided on these
MAX_COLUMNS = 1000
REMARK = re.compile(r"(?s)#[^\t].*|(?!.*\t).*(: |( \S+){3}).*")  # a comment, or a lone cell with a colon or four words
TOTAL = re.compile(r"((?i:(grand )?totals?( \w+)?|summe|gesamt\w*)|(?i:sum)|[Σ∑]|All)[: ]*")

_SAMPLE_WIDTH = 1000


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def width(self) -> int:
        return max((i + 1 for i, cell in enumerate(self.cells) if cell), default=0)

    def is_record(self) -> bool:
        return sum(map(bool, self.cells)) > 1 and any(map(is_number, self.cells))


def row_note(row: Row, kind: str) -> str:
    return f"line {row.line} is a {kind}: {shorten(' '.join(row.filled()), 50)!r}"


def table_width(sample: list[Row]) -> int:
    """The usual width of the rows. A row at the top that lacks it is a title."""
    return median_low(map(Row.width, sample))


def read_rows(lines: Iterable[str], delimiters: str = DELIMITERS) -> tuple[Iterator[Row], str]:
    """The rows that are not blank, and the delimiter that suits the first of them best. Lines keep their ends."""
    numbered = enumerate(lines, 1)
    head = list(islice(numbered, SAMPLE_LINES))

    def votes(delimiter: str) -> tuple[int, int]:
        rows = list(split_rows(((n, line[:_SAMPLE_WIDTH]) for n, line in head), delimiter, strict=False))
        # "a;0,5" splits at its comma too, so a tab or a semicolon counts double. Rows with no number only break ties.
        records = sum(map(Row.is_record, rows)) * (2 if delimiter in "\t;" else 1)
        return records, sum(len(row.cells) > 1 for row in rows if not records and delimiter != " ")

    delimiter = max(delimiters, key=votes)
    return split_rows(chain(head, numbered), delimiter, strict=True), delimiter


def split_rows(lines: Iterator[tuple[int, str]], delimiter: str, *, strict: bool) -> Iterator[Row]:
    """The rows of numbered lines, but for blank ones."""
    for number, line in lines:
        cells = line.split() if delimiter == " " else line.rstrip("\r\n").split(delimiter)
        # A lone quote in a row that ends with a number is a symbol that nobody escaped.
        if '"' in line and not (line.count('"') == 1 and cells[1:] and '"' not in cells[-1] and is_number(cells[-1])):
            rest = chain([line], (text for _, text in lines))
            try:
                cells = next(csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=strict))
            except csv.Error as error:
                raise ValueError(f'line {number}: the quotes do not pair ({error}); write a quote as """"') from None
        if "".join(cells).strip():
            yield Row(number, cells)
