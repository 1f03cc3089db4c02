"""Splits the lines of a table into rows of cells. It streams, and holds a few hundred lines at most."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from huffpack.report.inputs.numbers import is_number

DELIMITERS = "\t;,|=: "  # the first of equally good ones wins
SAMPLE_LINES = 200  # the layout is decided on these, and a quoted cell may span as many
_SAMPLE_WIDTH = 1000


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    def is_record(self) -> bool:
        return sum(map(bool, self.cells)) > 1 and any(map(is_number, self.cells))


def read_rows(lines: Iterable[str], delimiters: str = DELIMITERS) -> tuple[Iterator[Row], str]:
    """The rows that are not blank, and the delimiter that suits the first of them best. Lines keep their ends."""
    numbered = enumerate(lines, 1)
    head = list(islice(numbered, SAMPLE_LINES))
    if head and (hint := re.fullmatch(r'"?sep=(.)"?\s*', head[0][1])):  # Excel's way to name the delimiter
        delimiters, head = hint[1], head[1:]
    trials = {mark: list(_split(((n, line[:_SAMPLE_WIDTH]) for n, line in head), mark)) for mark in delimiters}
    votes = {mark: sum(map(Row.is_record, rows)) for mark, rows in trials.items()}
    if not any(votes.values()):
        votes = {mark: sum(len(row.cells) > 1 for row in rows) for mark, rows in trials.items() if mark != " "}
    # "a;0,5" splits at its comma too, so a tab or a semicolon needs only half the votes of a comma.
    delimiter = max(votes, key=lambda mark: votes[mark] * (1 + (mark in "\t;")), default=" ")
    return _split(chain(head, numbered), delimiter), delimiter


def _split(lines: Iterator[tuple[int, str]], delimiter: str) -> Iterator[Row]:
    unread: list[tuple[int, str]] = []  # lines that a stray quote ran into, the next one last
    while item := unread.pop() if unread else next(lines, None):
        number, line = item
        cells = _quoted_cells(line, lines, unread, delimiter) if '"' in line else None
        cells = cells or (line.split() if delimiter == " " else line.rstrip("\r\n").split(delimiter))
        if "".join(cells).strip():
            yield Row(number, cells)


def _quoted_cells(line: str, rest: Iterator[tuple[int, str]], unread: list[tuple[int, str]], mark: str) -> list[str]:
    """Empty if the quote is a symbol that nobody escaped: it is never closed, or it swallows other rows."""
    taken: list[tuple[int, str]] = []

    def following() -> Iterator[str]:
        while len(taken) < SAMPLE_LINES and (item := unread.pop() if unread else next(rest, None)):
            taken.append(item)
            yield item[1]

    lines = chain([line.strip() + "\n" if mark == " " else line], following())
    try:
        cells = next(csv.reader(lines, delimiter=mark, skipinitialspace=mark == " ", strict=True))
    except csv.Error:
        cells = []
    inner = (part for cell in cells for part in cell.splitlines()[:-1])
    if cells and not (taken and any(mark in part and is_number(part.rpartition(mark)[2]) for part in inner)):
        return cells
    unread += reversed(taken)
    return []
