"""How Huffman's algorithm arrives at a code, and how that code compares with others."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from huffpack.codes import classic
from huffpack.codes.code import Code
from huffpack.codes.exact_weights import scaled_floats
from huffpack.codes.radix import check_radix, codeword_lengths, dummy_count, huffman_merges, leaf_count
from huffpack.codes.stats import CodeStats, rate_code
from huffpack.info.counting.numbering import Array
from huffpack.report.codetable import json_number, ranked_rows, row_dict, row_records, symbol_table
from huffpack.report.inputs.weighttable import WeightTable, unscaled
from huffpack.report.render import charts, dot, treechart, trees
from huffpack.report.render.display import digit_name, efficiency_line, shorten, weight_text
from huffpack.report.render.document import (
    PAGE_ROWS,
    TERMINAL_ROWS,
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

_DEFAULT_BLOCKS = 1 << 14
_DEFAULT_BLOCK_LENGTH = 8
_HEAP_SHOWN = 10  # the most symbols for which each step lists the whole heap
_RIVAL_CODEWORDS_SHOWN = 16


def explain(
    weights: classic.AnyWeights,
    *,
    radix: int = 2,
    max_length: int | None = None,
    max_block: int | None = None,
    name: str | None = None,
    as_bytes: bool = False,
) -> "Explanation":
    """All that `huffpack code` shows about the Huffman code of `weights`. For a text, pass `counts(text)`.

    Codewords have `radix` different digits: 0 to 9, then a to z. Block codes go up to `max_block` symbols a block; by
    default, as far as is instant. `as_bytes` shows the symbols, which must then be integers below 256, as characters.
    """
    if (radix := check_radix(radix)) > 2 and max_length is not None:
        raise ValueError("only a binary code can have a limit on its length")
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
    block_lengths = classic.block_code_lengths(code, max_block, radix=radix)
    order = classic.given_order(scaled)
    return Explanation(code, unlimited, block_lengths, name, tuple(notes), as_bytes, radix, scale, order)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Explanation(Renderable):
    """A Huffman code with its table, tree and merges, beside other codes for the same source.

    The codewords are the paths of the tree that the merges build. Lengths and entropies are in the code's digits.
    """

    _code: Code  # the binary code of the weights multiplied by `_scale`; at any radix, it holds the source
    _unlimited: Code
    block_lengths: Mapping[int, float]  # k -> digits a symbol, in blocks of k
    name: str | None = None
    notes: tuple[str, ...] = ()
    as_bytes: bool = False
    radix: int = 2
    _scale: int = 1
    _given_order: tuple[Any, ...] = ()

    @functools.cached_property
    def codewords(self) -> dict[Any, str]:
        """The digits of each symbol, as the table, the tree and the merges have them."""
        return dict(zip(self._code.symbols, self._tree.paths(), strict=True))

    @functools.cached_property
    def code(self) -> Code:
        """What `Code.from_weights` gives: the lengths of `codewords`, with canonical bits."""
        self._require_binary()
        return self._unscaled(self._code)

    @functools.cached_property
    def unlimited_code(self) -> Code:
        """The heap's own result, before any limit on length."""
        return self.code if self._unlimited is self._code else self._unscaled(self._unlimited)

    def _require_binary(self) -> None:
        if self.radix != 2:
            raise ValueError(f"a Code is binary; at radix {self.radix}, use `codewords`, `stats` and `rival_stats`")

    def _unscaled(self, code: Code) -> Code:
        if self._scale == 1:
            return code
        weights = [unscaled(weight, self._scale) for weight in classic.own_weights(code).tolist()]
        return Code._of(code.symbols, code._book, np.array(weights, object))

    @functools.cached_property
    def stats(self) -> CodeStats:
        weights = scaled_floats(classic.own_weights(self._code))
        return rate_code(weights, self._lengths.astype(np.float64), self._lengths, self.radix)

    @functools.cached_property
    def rows(self) -> list[SymbolRow]:
        """The code table, heaviest symbol first."""
        return self._rows(None)

    @functools.cached_property
    def rivals(self) -> dict[str, Code]:
        """Fano's, Shannon's, the Shannon-Fano-Elias and the fixed-length code."""
        self._require_binary()
        return {name: self._rivals.code(name) for name in self._rivals.lengths}

    @functools.cached_property
    def rival_stats(self) -> dict[str, CodeStats]:
        return {name: self._rivals.stats(name) for name in self._rivals.lengths}

    @functools.cached_property
    def _rivals(self) -> classic.Rivals:
        return classic.Rivals(self._code, self.radix, self._given_order)

    @functools.cached_property
    def _lengths(self) -> Array:
        if self.radix == 2:
            return self._code._book.lengths
        return codeword_lengths(classic.own_weights(self._code), self.radix)

    @functools.cached_property
    def _merges(self) -> Array:
        return huffman_merges(classic.own_weights(self._code), self.radix)

    @functools.cached_property
    def _is_limited(self) -> bool:
        return self._code != self._unlimited

    @functools.cached_property
    def _heap_tree(self) -> trees.Tree:
        return trees.Tree(self._unlimited, self._merges, as_bytes=self.as_bytes, scale=self._scale)

    @functools.cached_property
    def _tree(self) -> trees.Tree:
        if self._is_limited:
            return trees.Tree(self._code, as_bytes=self.as_bytes, scale=self._scale)
        return self._heap_tree

    def _rows(self, top: int | None) -> list[SymbolRow]:
        codeword = self._tree.paths().__getitem__ if top is None else self._tree.path
        return ranked_rows(self._code, self._rivals.ranking, codeword, top, self._scale, self.radix)

    def __repr__(self) -> str:
        return f"<Explanation of {counted(len(self._code), 'symbol')}, L = {self.stats.average_length:.4f}>"

    def tree(self, max_leaves: int | None = None) -> str:
        """The tree, drawn in text. The lightest subtrees are folded to leave at most `max_leaves`."""
        return "\n".join(line.rstrip() for line in trees.tree_lines(self._tree.nodes(max_leaves)))

    def to_text(self, top: int | None = TERMINAL_ROWS) -> str:
        """What the command prints, with at most `top` symbols in the table, the tree and the merges; None for all."""
        return to_text(self.blocks(top))

    def to_dot(self, max_leaves: int | None = None) -> str:
        """The tree for Graphviz. The lightest subtrees are folded to leave at most `max_leaves`."""
        return dot.tree(self._tree, max_leaves)

    def to_dict(self) -> dict[str, Any]:
        """What `huffpack code --json` prints.

        In `merges`, the first nodes are the `leaves`, then come the `dummies`, and each merge makes one more node.
        """
        merges = []
        for merged, nodes in enumerate(self._merges.tolist(), leaf_count(self._merges)):
            members = {"first": nodes[0], "second": nodes[1]} if self.radix == 2 else {"nodes": nodes}
            merges.append({**members, "weight": json_number(self._heap_tree.weight(merged))})
        return {
            "name": self.name,
            "radix": self.radix,
            **dataclasses.asdict(self.stats),
            "table": list(map(row_dict, self.rows)),
            "leaves": list(self._code.symbols),
            "dummies": dummy_count(len(self._code), self.radix),
            "merges": merges,
            "rivals": {
                name: {
                    "average_length": stats.average_length,
                    "kraft_sum": stats.kraft_sum,
                    "length_variance": stats.length_variance,
                    "codewords": self._rivals.codewords(name),
                }
                for name, stats in self.rival_stats.items()
            },
            "blocks": [{"size": k, "average_length": length} for k, length in self.block_lengths.items()],
            "notes": list(self.notes),
        }

    def records(self) -> list[dict[str, Any]]:
        return row_records(self.rows, as_bytes=self.as_bytes)

    def blocks(self, top: int | None = TERMINAL_ROWS) -> list[Block]:
        title = f"Huffman code of {counted(len(self._code), 'symbol')}" + f", radix {self.radix}" * (self.radix > 2)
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
        blocks = charts.block_codes(self.block_lengths, self.stats.entropy, self.radix)
        return [
            treechart.tree(self._tree),
            charts.bounds(self.stats, "symbol", others, radix=self.radix),
            charts.lengths(self.rows, as_bytes=self.as_bytes, radix=self.radix),
            *([blocks] if len(self.block_lengths) > 1 else []),
        ]

    def _scaling_note(self) -> list[str]:
        """Probabilities that miss 1 may hide a typing error. Counts have no sum to miss."""
        weights = classic.own_weights(self._code)
        if weights.max() >= self._scale:
            return []
        total = sum(map(float, weights)) / self._scale
        return [] if abs(total - 1) < 1e-6 else [f"the weights add up to {total:.6g}, and were scaled to add up to 1"]

    def _code_table(self, top: int | None) -> Table:
        table = symbol_table(self._rows(top), len(self._code), as_bytes=self.as_bytes, radix=self.radix)
        if dummies := dummy_count(len(self._code), self.radix):
            note = f"With {counted(dummies, 'dummy symbol')} of weight 0, every merge takes {self.radix} nodes."
            return table._replace(notes=[*table.notes, note])
        return table

    @property
    def _unit(self) -> str:
        return f"{digit_name(self.radix)}s/symbol"

    def _summary(self) -> Table:
        stats = self.stats
        figures = {
            f"uniform, log{self.radix} n": stats.max_entropy,
            "Huffman code, L": stats.average_length,
            "entropy, H": stats.entropy,
        }
        notes = [
            "",
            efficiency_line(stats, radix=self.radix),
            f"Kraft sum {stats.kraft_sum:.6g}, variance of the lengths {stats.length_variance:.4f}",
        ]
        if self._is_limited:
            free = self._unlimited
            notes.append(
                f"without the limit, L is {free.stats().average_length:.3f}, with up to {free.max_length} bits"
            )
        return Table(["", self._unit], [[name, f"{rate:.3f}"] for name, rate in figures.items()], "lr", notes)

    def _merge_blocks(self, top: int | None) -> list[Block]:
        if len(self._code) == 1:
            return []
        title = "Merges, before the limit on length" if self._is_limited else "Merges"
        return [Heading(title), _merge_table(self._heap_tree, self._merges, top)]

    def _rival_blocks(self) -> list[Block]:
        longest = [lengths.max() for lengths in (self._lengths, *self._rivals.lengths.values())]
        stats = {"Huffman": self.stats, **self.rival_stats}
        cells = [
            [
                name,
                f"{rated.average_length:.4f}",
                f"{100 * rated.efficiency:.2f} %",
                f"{rated.length_variance:.4f}",
                f"{rated.kraft_sum:.4f}",
                str(length),
            ]
            for (name, rated), length in zip(stats.items(), longest, strict=True)
        ]
        header = ["", "L", "H/L", "variance", "Kraft sum", "longest"]
        blocks: list[Block] = [Heading("Other codes"), Table(header, cells, "lrrrrr")]
        if len(self._code) <= _RIVAL_CODEWORDS_SHOWN:
            columns = [row_labels(self.rows, as_bytes=self.as_bytes), [row.codeword for row in self.rows]]
            columns += map(self._rivals.codewords, self.rival_stats)
            blocks.append(Table(["symbol", *stats], list(zip(*columns, strict=True)), "m" * len(columns)))
        return blocks

    def _block_code_blocks(self) -> list[Block]:
        if len(self.block_lengths) < 2:
            return []
        cells = [
            [str(k), f"{len(self._code) ** k:,}", f"{length:.4f}", f"{max(0.0, length - self.stats.entropy):.4f}"]
            for k, length in self.block_lengths.items()
        ]
        note = "The symbols of a block are taken as independent. The excess stays below 1/k."
        return [Heading("Blocks of k symbols"), Table(["k", "blocks", self._unit, "above H"], cells, "rrrr", [note])]


def _merge_table(tree: trees.Tree, merges: Array, top: int | None) -> Table:
    """The last `top` merges."""
    leaves, radix = leaf_count(merges), tree.radix
    skipped = 0 if top is None else max(0, len(merges) - max(top, 1))
    leaving_order = [*merges[skipped:].ravel().tolist(), merges.size]  # the root is the last
    names = {node: f"[{node - leaves + 1}]" for node in leaving_order}
    for leaf, label in tree.leaf_labels([node for node in leaving_order if node < leaves]).items():
        names[leaf] = shorten(label, 20)

    cells = []
    for step, merged in enumerate(range(leaves + skipped, leaves + len(merges))):
        start, stop = radix * step, radix * (step + 1)
        taken = [names[node] for node in leaving_order[start:stop]]
        weights = [weight_text(tree.weight(node)) for node in leaving_order[start:stop]]
        parts = [taken[0], weights[0], taken[1], weights[1]] if radix == 2 else [" ".join(taken), " + ".join(weights)]
        cells.append([names[merged], *parts, weight_text(tree.weight(merged))])
        if leaves <= _HEAP_SHOWN:
            cells[-1].append(" ".join(names[node] for node in leaving_order[stop:] if node <= merged))
    parts = ["lightest", "weight", "next", "weight"] if radix == 2 else [f"the {radix} lightest", "weights"]
    header = ["step", *parts, "sum", "the heap is then"][: len(cells[0])]
    notes = [f"{counted(skipped, 'earlier step')} not shown"] if skipped else []
    return Table(header, cells, ("l" + "mr" * (len(parts) // 2) + "rm")[: len(header)], notes)
