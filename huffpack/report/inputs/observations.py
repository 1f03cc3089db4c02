"""Reads a CSV file of observations, of any length, into the counts of its columns."""

import contextlib
import csv
import io
import operator
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from huffpack.info.counting.columns import Column
from huffpack.info.counting.numbering import Array
from huffpack.info.counting.streaming import ColumnStream, Spool
from huffpack.report.inputs.cellkeys import CellKeys
from huffpack.report.inputs.layout import Layout, find_layout
from huffpack.report.inputs.lines import whole_lines
from huffpack.report.inputs.rows import SAMPLE_LINES
from huffpack.report.inputs.sources import PathOrFile, source_name
from huffpack.report.render.document import counted

MAX_ROW = 1 << 24  # bytes; it stops a quote that is never closed from gathering the rest of the file
FOOTER = 4096  # bytes at the end of the file, where totals and remarks are looked for
BATCH_CELLS = 1 << 20


@contextlib.contextmanager
def read_columns(
    source: PathOrFile, encoding: str | None = None, delimiter: str | None = None, header: int | None = None
) -> Iterator[tuple[list[Column], list[str]]]:
    """The columns, which can be paired until the block ends, and notes on the rows that were left out."""
    if delimiter is not None and not (len(delimiter) == 1 and delimiter.isascii() and delimiter not in '" \r\n\0'):
        raise ValueError(f"`delimiter` must be one ASCII character other than a space or a quote, not {delimiter!r}")
    if header is not None and operator.index(header) < 0:
        raise ValueError(f"`header` is the number of a line, or 0 for none, not {header}")
    name = source_name(source) or "the input"
    with Spool() as spool, contextlib.closing(whole_lines(source, encoding, MAX_ROW)) as pieces:
        texts = (text.replace("\ufeff", "").replace("\xa0", " ") for text in pieces)  # joined files repeat their mark
        try:
            lines = _first_lines(texts, SAMPLE_LINES + (header or 0))
            layout = find_layout(lines[: SAMPLE_LINES + (header or 0)], delimiter, header)
            reader = _Reader(layout, spool)
            reader.read(chain(["".join(lines[layout.first_line - 1 :])], texts))
            columns = reader.columns()
        except ValueError as error:
            if str(error).startswith(f"{name}, line "):
                raise
            raise ValueError(f"{name}: {error}") from None
        yield columns, reader.notes


def _first_lines(texts: Iterator[str], wanted: int) -> list[str]:
    """The lines of as many whole pieces as it takes."""
    lines: list[str] = []
    size = 0
    while len(lines) < wanted and size <= MAX_ROW and (text := next(texts, None)) is not None:
        lines += io.StringIO(text)
        size += len(text)
    return lines


class _Reader:
    def __init__(self, layout: Layout, spool: Spool) -> None:
        self._layout, self.notes = layout, list(layout.notes)
        width = len(layout.names)
        # An odd length keeps the columns, which are written in turns, out of each other's places in the cache.
        self._keys = np.empty((2, width, BATCH_CELLS // width | 1), np.uint32)
        self._cells = CellKeys(self._keys[0], self._keys[1], ord(layout.delimiter), layout.first_line)
        self._header = _header_keys(layout) if layout.distinct_header else None
        self._repeated_headers = 0
        self._streams = [ColumnStream(spool) for _ in range(width)]
        self._is_filled, self._has_gap = np.zeros((2, width), bool)

    def read(self, texts: Iterable[str]) -> None:
        rest = b""
        for text in texts:
            rest = self._split(rest + text.encode(errors="surrogatepass"), FOOTER)
            if len(rest) > MAX_ROW:
                raise ValueError(f"line {self._cells.line}: a quote is not closed within {MAX_ROW:,} bytes")
        if len(rest) <= FOOTER:
            lines = list(io.StringIO(rest.decode(errors="surrogatepass").removesuffix("\x1a\n")))  # DOS's end of file
            kept, notes = self._layout.footer(lines, self._cells.line)
            rest = self._split("".join([*lines[:kept], "\n"]).encode(errors="surrogatepass"), 0)
            self.notes += notes
        if rest:
            raise ValueError(f"line {self._cells.line}: a quote is never closed")
        self._count()

    def _split(self, text: bytes, held_back: int) -> bytes:
        """Reads the whole rows that start before the last bytes, and returns the rest."""
        self._cells.load(text)
        while True:
            self._cells.split(len(text) - held_back)
            if self._cells.rows < self._keys.shape[2]:
                return text[self._cells.position :]
            self._count()

    def _count(self) -> None:
        keys, self._cells.rows = self._keys[:, :, : self._cells.rows], 0
        if self._header is not None and (repeats := (keys == self._header).all(axis=(0, 1))).any():
            keys = np.ascontiguousarray(keys[:, :, ~repeats])
            self._repeated_headers += int(repeats.sum())
        if not self._is_filled.all():
            self._is_filled |= keys[0].any(axis=1)
        self._has_gap |= ~keys[0].all(axis=1)
        for stream, high, low in zip(self._streams, *keys, strict=True):
            stream.add(high, low)

    def columns(self) -> list[Column]:
        """Those that have a name or a value. One without a name goes by its number."""
        if not self._is_filled.any():
            raise ValueError("there is no row of data")
        names = self._layout.names
        left_out = {"repeat of the header": self._repeated_headers, "comment": self._cells.comments}
        if self._has_gap.all():  # only then is it likely that all the values of an observation are missing
            left_out["row of empty cells"] = self._cells.empty_rows
        self.notes += [f"lines left out as a {kind}: {count:,}" for kind, count in left_out.items() if count]
        if self._cells.short_rows and names[-1]:
            self.notes.append(f"missing cells count as empty, in {counted(self._cells.short_rows, 'short row')}")
        kept = (i for i, name in enumerate(names) if name or self._is_filled[i])
        return [self._streams[i].finish(names[i] or f"column {i + 1}") for i in kept]


def _header_keys(layout: Layout) -> Array:
    text = io.StringIO()
    csv.writer(text, delimiter=layout.delimiter, lineterminator="\n").writerow(layout.names)
    keys = np.zeros((2, len(layout.names), 1), np.uint32)
    cells = CellKeys(keys[0], keys[1], ord(layout.delimiter), 1)
    cells.load(text.getvalue().encode(errors="surrogatepass"))
    cells.split(1)
    return keys
