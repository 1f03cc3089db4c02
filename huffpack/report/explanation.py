"""How Huffman's algorithm arrives at a code, and how that code compares with others."""

import dataclasses
import functools
from array import array
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from huffpack.codes import classic
from huffpack.codes.builder import merged_pairs
from huffpack.codes.classic import Ranking
from huffpack.codes.code import Code
from huffpack.codes.exact_weights import heap_rows
from huffpack.codes.stats import CodeStats
from huffpack.info.counting.numbering import Array
from huffpack.report.codetable import (
    json_number,
    row_dict,
    row_records,
    symbol_rows,
    symbol_table,
)
from huffpack.report.inputs.weighttable import WeightTable, unscaled
from huffpack.report.render import charts, treechart, trees
from huffpack.report.render.display import efficiency_line, labels, shorten, weight_text
from huffpack.report.render.document import (
    PAGE_ROWS,
    Block,
    Drawing,
    Heading,
    Paragraph,
    Table,
    counted,
    to_text,
)
from huffpack.report.render.figures import Picture
from huffpack.report.render.renderable import Renderable
from huffpack.report.render.symbolrows import SymbolRow, row_labels

TERMINAL_ROWS = 40

_DEFAULT_BLOCKS = 1 << 14
_DEFAULT_BLOCK_LENGTH = 8
_HEAP_SHOWN = 10  # the most symbols for which each step lists the whole heap
_RIVAL_CODEWORDS_SHOWN = 16


def explain(
    weights: classic.AnyWeights,
    *,
    max_length: int | None = None,
    max_block: int | None = None,
    name: str | None = None,
    as_bytes: bool = False,
) -> "Explanation":
    """All that `huffpack code` shows about the Huffman code of `weights`. For a text, pass `counts(text)`.

    Block codes go up to `max_block` symbols a block; by default, as far as is instant. `as_bytes` shows the symbols,
    which must then be integers below 256, as characters.
    """
    if isinstance(weights, Iterator):
        weights = list(weights)
    scaled, scale = (weights.scaled, weights.scale) if isinstance(weights, WeightTable) else (weights, 1)
    code = Code.from_weights(scaled, max_length=max_length)
    if max_block is None:
        max_block = min(_DEFAULT_BLOCK_LENGTH, classic.longest_block(len(code), _DEFAULT_BLOCKS))
    notes = list(getattr(weights, "notes", ()))
    if zeros := len(weights) - len(code):
        notes.append(f"{counted(zeros, 'symbol')} of weight zero got no codeword")
    unlimited = code if max_length is None else Code.from_weights(scaled)
    block_lengths = classic.block_code_lengths(code, max_block)
    return Explanation(code, unlimited, block_lengths, name, tuple(notes), as_bytes, scale)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Explanation(Renderable):
    """A Huffman code with its table, tree and merges, beside other codes for the same source."""

    _code: Code  # of the weights multiplied by `_scale`
    _unlimited: Code
    block_lengths: Mapping[int, float]  # k -> bits a symbol, in blocks of k
    name: str | None = None
    notes: tuple[str, ...] = ()
    as_bytes: bool = False
    _scale: int = 1

    @functools.cached_property
    def code(self) -> Code:
        return self._unscaled(self._code)

    @functools.cached_property
    def unlimited_code(self) -> Code:
        """The heap's own result, before any limit on length."""
        return self.code if self._unlimited is self._code else self._unscaled(self._unlimited)

    def _unscaled(self, code: Code) -> Code:
        if self._scale == 1:
            return code
        weights = [unscaled(weight, self._scale) for weight in classic.own_weights(code).tolist()]
        return Code._of(code.symbols, code._book, np.array(weights, object))

    @functools.cached_property
    def stats(self) -> CodeStats:
        return self._code.stats()

    @functools.cached_property
    def rows(self) -> list[SymbolRow]:
        """The code table, heaviest symbol first."""
        return symbol_rows(self._code, None, self._scale)

    @functools.cached_property
    def rivals(self) -> dict[str, Code]:
        """Fano's, Shannon's and the fixed-length code."""
        return {name: classic.rival_code(name, self._code) for name in classic.LENGTHS}

    @functools.cached_property
    def rival_stats(self) -> dict[str, CodeStats]:
        return {name: classic.rate_lengths(self._ranking, lengths) for name, lengths in self._rival_lengths.items()}

    @functools.cached_property
    def tree_paths(self) -> dict[Any, str]:
        """Each symbol's way down the drawn tree: as long as its canonical codeword, but not always the same bits."""
        return dict(zip(self._code.symbols, self._tree.paths(), strict=True))

    @functools.cached_property
    def _ranking(self) -> Ranking:
        return classic.rank(self._code)

    @functools.cached_property
    def _rival_lengths(self) -> dict[str, Array]:
        return {name: lengths(self._ranking) for name, lengths in classic.LENGTHS.items()}

    def _rival_codewords(self, name: str) -> list[str]:
        return classic.rival_codewords(name, self._ranking, self._rival_lengths[name])

    @functools.cached_property
    def _pairs(self) -> Array:
        """The two nodes of each of the heap's merges."""
        return merged_pairs(heap_rows(classic.own_weights(self._code), None))

    def _node_weights(self, nodes: list[int]) -> list[Any]:
        """The exact weights of these leaves and merged nodes."""
        leaves = classic.own_weights(self._code)
        if self._ranking.weights.dtype == leaves.dtype == np.int64:  # no sum overflows, so an array can hold them
            weights: Any = array("q", leaves.tobytes())
            for first, second in zip(self._pairs[:, 0].data, self._pairs[:, 1].data, strict=True):
                weights.append(weights[first] + weights[second])
        else:
            weights = [*leaves.tolist(), *(merge.weight for merge in self._code.merges())]
        return [unscaled(weights[node], self._scale) for node in nodes]

    @functools.cached_property
    def _is_limited(self) -> bool:
        return self._code != self._unlimited

    @functools.cached_property
    def _tree(self) -> trees.Tree:
        return trees.Tree(self._code, None if self._is_limited else self._pairs, as_bytes=self.as_bytes)

    def __repr__(self) -> str:
        return f"<Explanation of {counted(len(self._code), 'symbol')}, L = {self.stats.average_length:.4f}>"

    def tree(self, max_leaves: int | None = None) -> str:
        """The tree, drawn in text. The lightest subtrees are folded to leave at most `max_leaves`."""
        return "\n".join(line.rstrip() for line in trees.tree_lines(self._tree.nodes(max_leaves)))

    def to_text(self, top: int | None = TERMINAL_ROWS) -> str:
        """What the command prints, with at most `top` symbols in the table, the tree and the merges; None for all."""
        return to_text(self.blocks(top))

    def to_dict(self) -> dict[str, Any]:
        """What `huffpack code --json` prints. In `merges`, node i < n is `leaves[i]`, and merge k makes node n + k."""
        sums = map(json_number, self._node_weights(list(range(len(self._code), 2 * len(self._code) - 1))))
        merges = zip(self._pairs.tolist(), sums, strict=True)
        return {
            "name": self.name,
            **dataclasses.asdict(self.stats),
            "table": [{**row_dict(row), "tree_path": self.tree_paths[row.symbol]} for row in self.rows],
            "leaves": list(self._code.symbols),
            "merges": [{"first": first, "second": second, "weight": weight} for (first, second), weight in merges],
            "rivals": {
                name: {
                    "average_length": stats.average_length,
                    "kraft_sum": stats.kraft_sum,
                    "codewords": self._rival_codewords(name),
                }
                for name, stats in self.rival_stats.items()
            },
            "blocks": [{"size": k, "average_length": length} for k, length in self.block_lengths.items()],
            "notes": list(self.notes),
        }

    def records(self) -> list[dict[str, Any]]:
        return row_records(self.rows, as_bytes=self.as_bytes)

    def blocks(self, top: int | None = TERMINAL_ROWS) -> list[Block]:
        title = f"Huffman code of {counted(len(self._code), 'symbol')}"
        notes = [*self.notes, *self._scaling_note()]
        if len(notes) > TERMINAL_ROWS:
            notes[TERMINAL_ROWS:] = [f"and {counted(len(notes) - TERMINAL_ROWS, 'more note')}"]
        return [
            Heading(f"{self.name}: {title}" if self.name else title),
            *([Paragraph(notes[0], notes[1:])] if notes else []),
            self._code_table(top),
            self._summary(),
            Heading("Tree"),
            Drawing(self.tree(top).split("\n")),
            *self._merge_blocks(top),
            *self._rival_blocks(),
            *self._block_code_blocks(),
        ]

    def page_blocks(self) -> list[Block]:
        return self.blocks(PAGE_ROWS)

    def pictures(self) -> list[Picture]:
        others = {f"{name} code": stats.average_length for name, stats in self.rival_stats.items()}
        return [
            treechart.tree(self._tree),
            charts.bounds(self.stats, "symbol", others),
            charts.lengths(self.rows, as_bytes=self.as_bytes),
            *([charts.block_codes(self.block_lengths, self.stats.entropy)] if len(self.block_lengths) > 1 else []),
        ]

    def _scaling_note(self) -> list[str]:
        """Probabilities that miss 1 may hide a typing error. Counts have no sum to miss."""
        weights = classic.own_weights(self._code)
        if weights.max() >= self._scale:
            return []
        total = sum(map(float, weights)) / self._scale
        return [] if abs(total - 1) < 1e-6 else [f"the weights add up to {total:.6g}, and were scaled to add up to 1"]

    def _code_table(self, top: int | None) -> Table:
        rows = symbol_rows(self._code, top, self._scale)
        paths = {
            row.symbol: self._tree.path(int(i)) for row, i in zip(rows, self._ranking.positions[:top], strict=True)
        }
        differs = any(paths[row.symbol] != row.codeword for row in rows)
        more = {"in the tree": paths} if differs else {}
        table = symbol_table(rows, len(self._code), as_bytes=self.as_bytes, more=more)
        note = "The codewords are canonical: the lengths of the tree's paths, numbered in order."
        return table._replace(notes=[*table.notes, note]) if differs else table

    def _summary(self) -> Table:
        stats = self.stats
        figures = {
            "uniform, log2 n": stats.max_entropy,
            "Huffman code, L": stats.average_length,
            "entropy, H": stats.entropy,
        }
        notes = ["", f"{efficiency_line(stats)}, Kraft sum {stats.kraft_sum:.6g}"]
        if self._is_limited:
            free = self._unlimited
            notes.append(
                f"without the limit, L is {free.stats().average_length:.3f}, with up to {free.max_length} bits"
            )
        return Table(["", "bits/symbol"], [[name, f"{bits:.3f}"] for name, bits in figures.items()], "lr", notes)

    def _merge_blocks(self, top: int | None) -> list[Block]:
        leaves, symbols = len(self._code), self._code.symbols
        if leaves == 1:
            return []
        first_shown = 0 if top is None else max(0, leaves - 1 - max(top, 1))
        leaving_order = [*self._pairs[first_shown:].ravel().tolist(), 2 * leaves - 2]
        weights = dict(zip(leaving_order, map(weight_text, self._node_weights(leaving_order)), strict=True))
        shown = [node for node in leaving_order if node < leaves]
        names = {node: f"[{node - leaves + 1}]" for node in leaving_order}
        for node, label in zip(shown, labels((symbols[node] for node in shown), as_bytes=self.as_bytes), strict=True):
            names[node] = shorten(label, 20)

        cells = []
        for step, merged in enumerate(range(leaves + first_shown, 2 * leaves - 1)):
            first, second = leaving_order[2 * step : 2 * step + 2]
            row = [names[merged], names[first], weights[first], names[second], weights[second], weights[merged]]
            if leaves <= _HEAP_SHOWN:
                row.append(" ".join(names[node] for node in leaving_order[2 * step + 2 :] if node <= merged))
            cells.append(row)
        header = ["step", "lightest", "weight", "next", "weight", "sum", "the heap is then"][: len(cells[0])]
        notes = [f"{counted(first_shown, 'earlier step')} not shown"] if first_shown else []
        title = "Merges, before the limit on length" if self._is_limited else "Merges"
        return [Heading(title), Table(header, cells, "lmrmrrm"[: len(header)], notes)]

    def _rival_blocks(self) -> list[Block]:
        longest = [self._code.max_length, *(lengths.max() for lengths in self._rival_lengths.values())]
        stats = {"Huffman": self.stats, **self.rival_stats}
        cells = [
            [name, f"{s.average_length:.4f}", f"{100 * s.efficiency:.2f} %", f"{s.kraft_sum:.4f}", str(bits)]
            for (name, s), bits in zip(stats.items(), longest, strict=True)
        ]
        blocks: list[Block] = [Heading("Other codes"), Table(["", "L", "H/L", "Kraft sum", "longest"], cells, "lrrrr")]
        if len(self._code) <= _RIVAL_CODEWORDS_SHOWN:
            columns = [row_labels(self.rows, as_bytes=self.as_bytes), [row.codeword for row in self.rows]]
            columns += map(self._rival_codewords, classic.LENGTHS)
            blocks.append(Table(["symbol", *stats], list(zip(*columns, strict=True)), "mmmmm"))
        return blocks

    def _block_code_blocks(self) -> list[Block]:
        if len(self.block_lengths) < 2:
            return []
        cells = [
            [str(k), f"{len(self._code) ** k:,}", f"{length:.4f}", f"{max(0.0, length - self.stats.entropy):.4f}"]
            for k, length in self.block_lengths.items()
        ]
        note = "The symbols of a block are taken as independent. The excess stays below 1/k."
        return [Heading("Blocks of k symbols"), Table(["k", "blocks", "bits/symbol", "above H"], cells, "rrrr", [note])]
