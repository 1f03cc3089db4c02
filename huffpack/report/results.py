"""What an analysis found, and how it reads.

A plain report on bytes needs no numpy, so each method that does imports its modules itself.
"""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.codes.stats import CodeStats, rate_huffman_code
from huffpack.report.findings import describe_numbers
from huffpack.report.levelsample import SAMPLED_LEVEL, LevelSample
from huffpack.report.render.display import UNITS, efficiency_line
from huffpack.report.render.document import PAGE_ROWS, Block, Heading, Table, counted, to_html, to_text
from huffpack.report.render.renderable import Renderable

if TYPE_CHECKING:
    from huffpack.codes.code import Code
    from huffpack.info.counting.tally import Counts
    from huffpack.info.measures.estimates import Estimate
    from huffpack.report.render.figures import Picture
    from huffpack.report.render.symbolrows import SymbolRow
    from huffpack.report.tensortable import TensorRow

_NOTEBOOK_ROWS = 10
_AMPLE_MEAN_COUNT = 20  # from here on, H0 is supported whatever the counts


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
class Report(CodeStats, Renderable):
    """The entropy of some data, the figures of its exact Huffman code, and the size that compression really gives.

    `count` is in symbols and the two sizes are in bytes. `orders` holds H0 to Hk, each with its bias-corrected value
    and whether the data support it. `compressed_sizes` holds the size at each of those orders that the codec has.
    `level_size` is the size at `level`, if one above 0 was asked for. For empty data, the entropies and lengths are 0.
    `numbers` has the bytes that each kind of number takes, of those that were found by their content.
    """

    count: int
    original_size: int
    compressed_size: int
    name: str | None = None
    symbols: str = "bytes"
    contexts: tuple[Estimate, ...] = dataclasses.field(default=(), repr=False)  # H1 to Hk
    context_sizes: tuple[int, ...] = dataclasses.field(default=(), repr=False)  # at orders 1 and 2
    level: int = dataclasses.field(default=0, repr=False)
    level_size: int | None = dataclasses.field(default=None, repr=False)
    base_name: str | None = dataclasses.field(default=None, repr=False)
    base_size: int | None = dataclasses.field(default=None, repr=False)  # compressed against the base, if one was given
    comparison: Comparison | None = dataclasses.field(default=None, repr=False)
    tensors: tuple[TensorRow, ...] = dataclasses.field(default=(), repr=False)  # of an array or a file of them
    header_fault: str | None = dataclasses.field(default=None, repr=False)  # what is false in such a file's header
    numbers: dict[str, int] = dataclasses.field(default_factory=dict, repr=False, compare=False)
    _tally: Counts | tuple[int, ...] = dataclasses.field(repr=False, hash=False)  # of bytes, their 256 counts
    _sample: LevelSample | None = dataclasses.field(default=None, repr=False, compare=False)

    @functools.cached_property
    def counts(self) -> Counts:
        from huffpack.info.counting.tally import Counts

        return Counts.from_histogram(self._tally) if isinstance(self._tally, tuple) else self._tally

    @functools.cached_property
    def orders(self) -> tuple[Estimate, ...]:
        from huffpack.info.measures.estimates import Estimate, estimate_entropy

        first = estimate_entropy(self.counts) if self.count else Estimate(0, 0.0, 0.0, False, 0, 0, 0)
        return first._replace(corrected=min(first.corrected, 8.0)) if self.symbols == "bytes" else first, *self.contexts

    @property
    def compressed_sizes(self) -> tuple[int, ...]:
        return self.compressed_size, *self.context_sizes

    @property
    def level_hint(self) -> str:
        """A sentence, if a sample shows that a level would save much more."""
        saving = self._sample.saving(self.compressed_size) if self._sample else 0
        if not saving:
            return ""
        level, percent = SAMPLED_LEVEL, min(5 * round(20 * saving), 95)
        return f"The data repeats: by a sample, level {level} (-{level}) makes the file about {percent} % smaller."

    @property
    def is_small_sample(self) -> bool:
        """Whether there are too few symbols to tell the entropy of their source."""
        return self.count < _AMPLE_MEAN_COUNT * self.alphabet_size and not self.orders[0].supported

    @functools.cached_property
    def code(self) -> Code:
        """The Huffman code of the counts. Empty data have none, and raise ValueError."""
        from huffpack.codes.code import Code

        return Code.from_weights(self.counts)

    @property
    def unit(self) -> str:
        return "element" if self.symbols == "elements" else UNITS.get(self.symbols, "symbol")

    def rows(self, top: int | None = None) -> list[SymbolRow]:
        """The `top` commonest symbols, or all of them, with their codewords."""
        from huffpack.report.codetable import symbol_rows

        return symbol_rows(self.code, top) if self.count else []

    def against(self, other: Report | Mapping[Any, int]) -> Report:
        """This report, with a `comparison`: what the statistics of another report, or other counts, would cost here."""
        from huffpack.codes.code import Code
        from huffpack.info.counting.tally import Counts
        from huffpack.info.measures.divergences import cross_entropy, kl_divergence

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
        keys = ["name", "symbols", "count", "original_size", "compressed_size", "is_small_sample"]
        result = {key: getattr(self, key) for key in keys + [field.name for field in dataclasses.fields(CodeStats)]}
        if self.level:
            result |= {"level": self.level, "level_size": self.level_size}
        if self.base_size is not None:
            result |= {"base_name": self.base_name, "base_size": self.base_size}
        if self.numbers:
            result["numbers"] = self.numbers
        if self.contexts:
            result["orders"] = [estimate._asdict() for estimate in self.orders]
            result["compressed_sizes"] = list(self.compressed_sizes)
        if self.comparison:
            result["comparison"] = self.comparison._asdict()
        if self.tensors:
            result["tensors"] = [row.to_dict() for row in self.tensors]
            result["header_fault"] = self.header_fault
        if top != 0:
            from huffpack.report.codetable import row_dict

            result["table"] = [row_dict(row, "count") for row in self.rows(top)]
        return result

    def records(self) -> list[dict[str, Any]]:
        """A row for each symbol; of a model file, for each tensor."""
        from huffpack.report.codetable import row_records

        if self.tensors and self.symbols == "bytes":
            return [row.to_dict() for row in self.tensors]
        return row_records(self.rows(), as_bytes=self.symbols == "bytes", weight_name="count")

    def to_dot(self, max_leaves: int | None = None) -> str:
        """The code's tree for Graphviz. The lightest subtrees are folded to leave at most `max_leaves`."""
        from huffpack.report.render import dot
        from huffpack.report.render.trees import Tree

        if not self.count:
            raise ValueError("there is no tree: the input is empty")
        return dot.tree(Tree(self.code, as_bytes=self.symbols == "bytes"), max_leaves)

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
        if self.count and self.contexts:
            blocks += [Heading("Entropy in context"), self._order_table()]
        if self.count and self.comparison:
            blocks += [Heading(f"Against {self.comparison.name or 'the other source'}"), self._cost(self.comparison)]
        if self.count and top != 0:
            blocks += [Heading("Symbols"), self.symbol_table(top)]
        return blocks + self.tensor_blocks()

    def tensor_blocks(self, owner: str | None = None) -> list[Block]:
        if not self.tensors:
            return []
        from huffpack.report.tensortable import tensor_blocks

        return tensor_blocks(self.tensors, self.header_fault, owner)

    def symbol_table(self, top: int | None) -> Table:
        from huffpack.report.codetable import symbol_table

        return symbol_table(self.rows(top), self.alphabet_size, as_bytes=self.symbols == "bytes", weight_name="count")

    def pictures(self) -> list[Picture]:
        from huffpack.report.render import charts, treechart
        from huffpack.report.render.trees import Tree
        from huffpack.report.tensortable import tensor_pictures

        if not self.count:
            return []
        rows, as_bytes = self.rows(), self.symbols == "bytes"
        achieved = [8 * size / self.count for size in self.compressed_sizes]
        return [
            *tensor_pictures(self.tensors),
            charts.bounds(self, self.unit, {name: 8 * size / self.count for name, size in self._files()}),
            charts.lengths(rows, as_bytes=as_bytes),
            *([charts.orders({"": self.orders}, self.unit, achieved)] if self.contexts else []),
            treechart.tree(Tree(self.code, as_bytes=as_bytes)),
        ]

    def _cells(self, name: str, bits: float) -> list[str]:
        """A rate, and the size of all the data at that rate."""
        if math.isinf(bits):
            return [name, "infinite", ""]
        return [name, f"{bits:.3f}", f"{math.ceil(round(bits * self.count / 8, 4)):,}"]

    def _files(self) -> list[tuple[str, int]]:
        at_level = [] if self.level_size is None else [(f"at level {self.level}", self.level_size)]
        with_base = [] if self.base_size is None else [("with the base", self.base_size)]
        return [("huffpack file", self.compressed_size), *at_level, *with_base]

    def _summary(self) -> Table:
        header = ["", f"bits/{self.unit}", "bytes"]
        if not self.count:
            return Table(header, [[name, "", f"{size:,}"] for name, size in self._files()], "lrr")
        achieved = 8 * min(size for _, size in self._files()) / self.count
        rows = [
            self._cells("uniform, log2 n", self.max_entropy),
            self._cells("Huffman code, L", self.average_length),
            self._cells("entropy, H", self.entropy),
            *([name, f"{8 * size / self.count:.3f}", f"{size:,}"] for name, size in self._files()),
        ]
        notes = ["", efficiency_line(self, self.unit)]
        if self.is_small_sample:
            notes.append(
                f"Too little data to know its source's entropy: corrected, H is {self.orders[0].corrected:.3f}."
            )
        if found := describe_numbers(self.numbers, self.original_size):
            notes.append(found)
        if self.symbols == "words":
            notes.append("The file codes bytes, not words. L and H leave out the vocabulary and the spaces.")
        elif achieved < self.entropy:
            notes.append("The file can beat H, which takes all symbols as independent and equally distributed.")
        if hint := self.level_hint:
            notes.append(hint)
        return Table(header, rows, "lrr", notes)

    def _order_table(self) -> Table:
        achieved = [[f"{8 * size / self.count:.3f}", f"{size:,}"] for size in self.compressed_sizes]
        rows = [
            [
                *self._cells(f"H{estimate.order}", estimate.entropy),
                *(achieved[estimate.order] if estimate.order < len(achieved) else ["", ""]),
                f"{estimate.corrected:.3f}",
                f"{estimate.distinct:,}",
                "" if estimate.supported else "too little data",
            ]
            for estimate in self.orders
        ]
        notes = ["", "The huffpack columns show what --order k really gives, tables included."]
        if self.symbols != "bytes":
            notes.append(f"Its contexts are bytes, not {self.symbols}.")
        if not all(estimate.supported for estimate in self.orders):
            notes.append("With too little data, most contexts are rare, and Hk comes out too low.")
        header = ["", f"bits/{self.unit}", "bytes", "huffpack", "bytes", "corrected Hk", "n-grams", ""]
        return Table(header, rows, "lrrrrrrl", notes)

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
    counts: Counts | Sequence[int],
    *,
    original_size: int,
    compressed_size: int,
    name: str | None = None,
    symbols: str = "bytes",
    orders: Sequence[Estimate] = (),
    context_sizes: Sequence[int] = (),
    level: int = 0,
    level_size: int | None = None,
    sample: LevelSample | None = None,
    numbers: Mapping[str, int] | None = None,
) -> Report:
    """The report on data with these counts and sizes, which may be sums over many parts.

    The counts of bytes may be a list of 256. `orders` are the estimates of H0 to Hk, if there are any, and
    `context_sizes` the compressed sizes from order 1 on.
    """
    tally = tuple(counts) if isinstance(counts, Sequence) else counts
    if symbols == "bytes" and not isinstance(tally, tuple):
        tally = tuple(tally.get(value, 0) for value in range(256))
    frequencies = list(filter(None, tally)) if isinstance(tally, tuple) else tally.frequencies.tolist()
    return Report(
        **vars(rate_huffman_code(frequencies)),
        count=sum(frequencies),
        original_size=original_size,
        compressed_size=compressed_size,
        name=name,
        symbols=symbols,
        contexts=tuple(orders[1:]),
        context_sizes=tuple(context_sizes),
        level=level,
        level_size=level_size,
        numbers=dict(sorted((numbers or {}).items())),
        _tally=tally,
        _sample=sample,
    )
