"""What an analysis found, and how it reads."""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from huffpack.codes import Code, CodeStats
from huffpack.info import Counts, Estimate, cross_entropy, estimate_entropy, kl_divergence
from huffpack.report import charts, treechart
from huffpack.report.codetable import (
    PAGE_ROWS,
    SymbolRow,
    efficiency_line,
    row_dict,
    row_labels,
    symbol_rows,
    symbol_table,
)
from huffpack.report.document import Block, Heading, Shown, Table, counted, to_html, to_text
from huffpack.report.figures import Picture
from huffpack.report.symbols import UNITS
from huffpack.report.trees import Leaf

_NOTEBOOK_ROWS = 10
_EMPTY = CodeStats(
    alphabet_size=0,
    entropy=0.0,
    max_entropy=0.0,
    average_length=0.0,
    efficiency=1.0,
    redundancy=0.0,
    perplexity=1.0,
    kraft_sum=0.0,
    length_variance=0.0,
)


class Comparison(NamedTuple):
    """What another source's statistics cost on this one, in bits a symbol.

    The first three figures are infinite if the other source lacks a symbol that occurs here. The smoothed ones never
    are: they add half a count to every symbol of either source.
    """

    name: str | None
    cross_entropy: float
    kl_divergence: float
    average_length: float  # of the other source's Huffman code
    smoothed_cross_entropy: float
    smoothed_kl_divergence: float
    unseen_symbols: int
    unseen_count: int


@dataclasses.dataclass(frozen=True, kw_only=True)
class Report(CodeStats, Shown):
    """The entropy of some data, the figures of its exact Huffman code, and the size that compression really gives.

    `count` is in symbols and the two sizes are in bytes. `orders` holds H0 to Hk, each with its bias-corrected value
    and whether the data support it. For empty data, the entropies and lengths are 0.
    """

    count: int
    original_size: int
    compressed_size: int
    name: str | None = None
    symbols: str = "bytes"
    orders: tuple[Estimate, ...] = dataclasses.field(repr=False)
    counts: Counts = dataclasses.field(repr=False, hash=False)
    comparison: Comparison | None = dataclasses.field(default=None, repr=False)

    @functools.cached_property
    def code(self) -> Code:
        """The Huffman code of the counts. Empty data have none, and raise ValueError."""
        return Code.from_weights(self.counts)

    @property
    def unit(self) -> str:
        return UNITS.get(self.symbols, "symbol")

    def rows(self, top: int | None = None) -> list[SymbolRow]:
        """The `top` commonest symbols, or all of them, with their codewords."""
        return symbol_rows(self.code, top) if self.count else []

    def against(self, other: "Report | Mapping[Any, int]") -> "Report":
        """This report, with a `comparison`: what the statistics of another report, or other counts, would cost here."""
        if isinstance(other, Report) and other.symbols != self.symbols:
            raise ValueError(f"a report on {self.symbols} cannot be compared with one on {other.symbols}")
        name, model = (other.name, other.counts) if isinstance(other, Report) else (None, Counts(other))
        if not model:
            raise ValueError(f"{name or 'the other source'} has no {self.symbols} to take statistics from")
        if not self.count:
            return dataclasses.replace(self, comparison=Comparison(name, 0.0, 0.0, 0.0, 0.0, 0.0, 0, 0))
        unseen = {symbol: count for symbol, count in self.counts.items() if symbol not in model}
        smoothed = {symbol: 2 * count + 1 for symbol, count in model.items()} | dict.fromkeys(unseen, 1)
        comparison = Comparison(
            name,
            cross_entropy(self.counts, model),
            kl_divergence(self.counts, model),
            math.inf if unseen else Code.from_weights(model).stats(self.counts).average_length,
            cross_entropy(self.counts, smoothed),
            kl_divergence(self.counts, smoothed),
            len(unseen),
            sum(unseen.values()),
        )
        return dataclasses.replace(self, comparison=comparison)

    def to_dict(self, top: int | None = 0) -> dict[str, Any]:
        """What `huffpack analyze --json` prints, with a table of the `top` commonest symbols; None for all."""
        keys = ["name", "symbols", "count", "original_size", "compressed_size"]
        result = {key: getattr(self, key) for key in keys + [field.name for field in dataclasses.fields(CodeStats)]}
        result["orders"] = [estimate._asdict() for estimate in self.orders]
        if self.comparison:
            result["comparison"] = self.comparison._asdict()
        if top != 0:
            result["table"] = [row_dict(row, "count") for row in self.rows(top)]
        return result

    def to_text(self, top: int | None = 0) -> str:
        """What the command prints, with a table of the `top` commonest symbols; None for all."""
        return to_text(self.blocks(top))

    def _repr_html_(self) -> str:
        return to_html(self.blocks(_NOTEBOOK_ROWS))

    def page_blocks(self) -> list[Block]:
        return self.blocks(PAGE_ROWS)

    def blocks(self, top: int | None = 0) -> list[Block]:
        extent = f"{counted(self.count, self.unit)}, {self.alphabet_size:,} distinct"
        if self.symbols != "bytes":
            extent += f", in {counted(self.original_size, 'byte')}"
        blocks: list[Block] = [Heading(f"{self.name}: {extent}" if self.name else extent), self._summary()]
        if self.count and len(self.orders) > 1:
            blocks += [Heading("Entropy in context"), self._order_table()]
        if self.count and self.comparison:
            blocks += [Heading(f"Against {self.comparison.name or 'the other source'}"), self._cost(self.comparison)]
        if self.count and top != 0:
            blocks += [Heading("Symbols"), self.symbol_table(top)]
        return blocks

    def symbol_table(self, top: int | None) -> Table:
        return symbol_table(self.rows(top), self.alphabet_size, as_bytes=self.symbols == "bytes", weight_name="count")

    def pictures(self) -> list[Picture]:
        if not self.count:
            return []
        rows, as_bytes = self.rows(), self.symbols == "bytes"
        named = zip(row_labels(rows, as_bytes=as_bytes), rows, strict=True)
        return [
            charts.bounds(self, self.unit, {"huffpack file": 8 * self.compressed_size / self.count}),
            charts.lengths(rows, as_bytes=as_bytes),
            *([charts.orders({"": self.orders}, self.unit)] if len(self.orders) > 1 else []),
            treechart.tree([Leaf(row.codeword, label, row.probability) for label, row in named]),
        ]

    def _cells(self, name: str, bits: float) -> list[str]:
        """A rate, and the size of all the data at that rate."""
        if math.isinf(bits):
            return [name, "infinite", ""]
        return [name, f"{bits:.3f}", f"{math.ceil(round(bits * self.count / 8, 4)):,}"]

    def _summary(self) -> Table:
        header = ["", f"bits/{self.unit}", "bytes"]
        if not self.count:
            return Table(header, [["huffpack file", "", f"{self.compressed_size:,}"]], "lrr")
        achieved = 8 * self.compressed_size / self.count
        rows = [
            self._cells("uniform, log2 n", self.max_entropy),
            self._cells("Huffman code, L", self.average_length),
            self._cells("entropy, H", self.entropy),
            ["huffpack file", f"{achieved:.3f}", f"{self.compressed_size:,}"],
        ]
        notes = ["", efficiency_line(self, self.unit)]
        if not self.orders[0].supported:
            notes.append(
                f"Too little data to know its source's entropy: corrected, H is {self.orders[0].corrected:.3f}."
            )
        if self.symbols == "words":
            notes.append("The file codes bytes, not words. L and H leave out the vocabulary and the spaces.")
        elif achieved < self.entropy:
            notes.append("The file can beat H, which takes all symbols as independent and equally distributed.")
        return Table(header, rows, "lrr", notes)

    def _order_table(self) -> Table:
        rows = [
            [
                *self._cells(f"H{estimate.order}", estimate.entropy),
                f"{estimate.corrected:.3f}",
                f"{estimate.distinct:,}",
                "" if estimate.supported else "too little data",
            ]
            for estimate in self.orders
        ]
        notes = []
        if not all(estimate.supported for estimate in self.orders):
            notes = ["", "With too little data, most contexts are rare, and Hk comes out too low."]
        return Table(["", f"bits/{self.unit}", "bytes", "corrected", "n-grams", ""], rows, "lrrrrl", notes)

    def _cost(self, other: Comparison) -> Table:
        rows = [
            self._cells("its Huffman code", other.average_length),
            self._cells("cross-entropy", other.cross_entropy),
            self._cells("KL divergence", other.kl_divergence),
        ]
        notes = []
        if other.unseen_symbols:
            rows += [
                self._cells("cross-entropy, smoothed", other.smoothed_cross_entropy),
                self._cells("KL divergence, smoothed", other.smoothed_kl_divergence),
            ]
            lacks = f"It lacks {other.unseen_symbols:,} of the symbols here, with {counted(other.unseen_count, 'use')}."
            notes = ["", f"{lacks} Smoothing adds half a count to every symbol."]
        return Table(["", f"bits/{self.unit}", "bytes"], rows, "lrr", notes)


def build_report(
    counts: Counts,
    *,
    original_size: int,
    compressed_size: int,
    name: str | None = None,
    symbols: str = "bytes",
    orders: Sequence[Estimate] = (),
) -> Report:
    """The report on data with these counts and sizes, which may be sums over many parts.

    `orders` are the estimates of H0 to Hk, if there are any; H0 follows from the counts.
    """
    stats = Code.from_weights(counts).stats() if counts else _EMPTY
    if not orders:
        estimate = estimate_entropy(counts) if counts else Estimate(0, 0.0, 0.0, False, 0, 0, 0)
        orders = [estimate._replace(corrected=min(estimate.corrected, 8.0)) if symbols == "bytes" else estimate]
    return Report(
        **dataclasses.asdict(stats),
        count=counts.total(),
        original_size=original_size,
        compressed_size=compressed_size,
        name=name,
        symbols=symbols,
        orders=tuple(orders),
        counts=counts,
    )
