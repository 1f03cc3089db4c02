"""The report on a table of observations: the entropy of each column, and which columns share information."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from huffpack.info.counting.columns import Column, Spectrum, table_columns
from huffpack.info.counting.numbering import Array
from huffpack.info.counting.streaming import MAX_NUMBERED
from huffpack.info.measures.estimates import is_supported
from huffpack.info.measures.matrix import as_counted, beyond_chance, pair_matrices
from huffpack.report.inputs.observations import read_columns
from huffpack.report.inputs.sources import PathOrFile, source_name
from huffpack.report.render.display import shorten
from huffpack.report.render.document import PAGE_ROWS, Block, Heading, Table, counted, to_text
from huffpack.report.render.figures import Picture
from huffpack.report.render.renderable import Renderable

TOP_PAIRS = 10

_NAME_LENGTH = 40
_BIT = math.log(2)  # in nats


class ColumnRow(NamedTuple):
    """One column, in bits a row."""

    name: str
    alphabet_size: int
    max_entropy: float
    entropy: float
    average_length: float
    """Of the Huffman code of its values."""
    is_small_sample: bool


class PairRow(NamedTuple):
    """What two columns share, in bits a row."""

    x: str
    y: str
    mutual_information: float
    corrected: float
    """Less what chance alone would give."""
    share_of_x: float
    """`corrected` over the entropy of x, or 0 if that is 0."""
    share_of_y: float


@dataclass(frozen=True, eq=False, repr=False)
class ColumnsReport(Renderable):
    """Each column's n, H and L, and the mutual information of every pair, as counted and corrected for chance."""

    name: str | None
    count: int
    """The rows."""
    columns: tuple[ColumnRow, ...]
    mutual_information: Array
    """A matrix in the order of `columns`. NaN marks a pair with too many values to count."""
    corrected: Array
    notes: tuple[str, ...] = ()
    """On the lines of a file that are no data."""

    def pairs(self, top: int | None = None) -> list[PairRow]:
        """The `top` pairs that share most beyond chance, or all of them, in that order."""
        return [self._pair(i, j) for i, j in self._ranking[:top].tolist()]

    @cached_property
    def _ranking(self) -> Array:
        places = np.argwhere(np.triu(~np.isnan(self.corrected), 1))
        # Rounding keeps equal figures in the order of the columns.
        return places[np.argsort(-self.corrected[tuple(places.T)].round(12), kind="stable")]

    def _pair(self, i: int, j: int) -> PairRow:
        x, y, corrected = self.columns[i], self.columns[j], float(self.corrected[i, j])
        shares = (corrected / column.entropy if column.entropy else 0.0 for column in (x, y))
        return PairRow(x.name, y.name, float(self.mutual_information[i, j]), corrected, *shares)

    def to_dict(self, top: int | None = None) -> dict[str, Any]:
        """What `huffpack analyze --columns --json` prints, with the `top` pairs or all."""
        pairs = [pair._asdict() for pair in self.pairs(top)]
        return {"name": self.name, "count": self.count, "columns": self.records(), "pairs": pairs, "notes": self.notes}

    def records(self) -> list[dict[str, Any]]:
        return [column._asdict() for column in self.columns]

    def to_text(self, top: int | None = TOP_PAIRS) -> str:
        """What the command prints, with the `top` pairs; None for all."""
        return to_text(self.blocks(top))

    def __repr__(self) -> str:
        return f"<ColumnsReport of {self._extent()}>"

    def _extent(self) -> str:
        return f"{counted(self.count, 'row')}, {counted(len(self.columns), 'column')}"

    def page_blocks(self) -> list[Block]:
        return self.blocks(PAGE_ROWS)

    def blocks(self, top: int | None = TOP_PAIRS) -> list[Block]:
        title = f"{self.name}: {self._extent()}" if self.name else self._extent()
        blocks: list[Block] = [Heading(f"{title}, in bits/row"), self._column_table()]
        if pairs := self.pairs(top):
            more = f" ({len(pairs):,} of {len(self._ranking):,})" if len(pairs) < len(self._ranking) else ""
            blocks += [Heading(f"The pairs that share most{more}"), _pair_table(pairs)]
        return blocks

    def _column_table(self) -> Table:
        rows = [
            [
                shorten(column.name, _NAME_LENGTH),
                f"{column.alphabet_size:,}",
                f"{column.max_entropy:.3f}",
                f"{column.average_length:.3f}",
                f"{'*' * column.is_small_sample}{column.entropy:.3f}",
                "constant" if column.alphabet_size == 1 else "all different" * (column.alphabet_size == self.count),
            ]
            for column in self.columns
        ]
        notes = [f"Note: {note}" for note in self.notes]
        if left_out := int(np.isnan(self.corrected).sum()) // 2:
            notes.append(f"Note: {counted(left_out, 'pair')} left out, for a column of over {MAX_NUMBERED:,} values")
        if any(column.is_small_sample for column in self.columns):
            notes.insert(0, "* too few rows for so many values: the source's entropy is higher")
        return Table(["column", "n", "log2 n", "L", "H", ""], rows, "lrrrrl", ["", *notes] if notes else [])

    def pictures(self) -> list[Picture]:
        from huffpack.report import columncharts

        names = [column.name for column in self.columns]
        bounds = columncharts.entropies(names, [(column.entropy, column.max_entropy) for column in self.columns])
        return [columncharts.heat_map(names, self.corrected), bounds] if len(names) > 1 else [bounds]


def _pair_table(pairs: list[PairRow]) -> Table:
    rows = [
        [
            shorten(pair.x, _NAME_LENGTH),
            shorten(pair.y, _NAME_LENGTH),
            f"{pair.mutual_information:.3f}",
            f"{pair.corrected:z.3f}",
            f"{100 * pair.share_of_x:z.1f} %",
            f"{100 * pair.share_of_y:z.1f} %",
        ]
        for pair in pairs
    ]
    notes = ["", "corrected: I(X;Y) less what chance alone would give, also as a share of each column's entropy"]
    return Table(["X", "Y", "I(X;Y)", "corrected", "of H(X)", "of H(Y)"], rows, "llrrrr", notes)


def analyze_frame(frame: Any) -> ColumnsReport:
    return _report(None, table_columns(frame), ())


def analyze_columns(
    path: PathOrFile, *, encoding: str | None = None, delimiter: str | None = None, header: int | None = None
) -> ColumnsReport:
    """The report on the columns of a CSV or TSV file of any length, given as a path or a binary file.

    Cells are compared as text, without the spaces around them, and an empty cell is one more value. The delimiter, the
    header, titles, blank rows and a total are recognised. `delimiter` and `header` (the number of the line with the
    names, or 0 for none) overrule that.
    """
    with read_columns(path, encoding, delimiter, header) as (columns, notes):
        return _report(source_name(path), columns, notes)


def _report(name: str | None, columns: list[Column], notes: Sequence[str]) -> ColumnsReport:
    plain, corrected = pair_matrices(columns, [as_counted, beyond_chance]) / _BIT
    rows = tuple(_column_row(str(column.name), column.spectrum) for column in columns)
    return ColumnsReport(name, columns[0].spectrum.rows, rows, plain, corrected, tuple(notes))


def _column_row(name: str, spectrum: Spectrum) -> ColumnRow:
    singletons = int(spectrum.table[spectrum.table[:, 0] == 1, 1].sum())
    is_small_sample = not is_supported(spectrum.rows, spectrum.distinct, singletons)
    max_entropy = math.log2(spectrum.distinct)
    entropy = min(spectrum.nats / _BIT, max_entropy)
    return ColumnRow(name, spectrum.distinct, max_entropy, entropy, _huffman_length(spectrum), is_small_sample)


def _huffman_length(spectrum: Spectrum) -> float:
    """L, from the weights of the merged nodes. Equal nodes are merged all at once, so a billion ids take 30 steps."""
    heap = [(weight, repeats) for weight, repeats in spectrum.table.tolist()]  # ascending, and so a heap
    bits = 0
    while len(heap) > 1 or heap[0][1] > 1:
        weight, repeats = heapq.heappop(heap)
        if repeats > 1:
            merged, left = (2 * weight, repeats // 2), (weight, repeats % 2)
        else:
            other, others = heapq.heappop(heap)
            merged, left = (weight + other, 1), (other, others - 1)
        bits += math.prod(merged)
        heapq.heappush(heap, merged)
        if left[1]:
            heapq.heappush(heap, left)
    return max(bits / spectrum.rows, 1.0)  # a lone symbol still takes a bit
