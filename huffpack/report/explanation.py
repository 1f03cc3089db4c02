"""How Huffman's algorithm arrives at a code, and how that code compares with others."""

import dataclasses
import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from huffpack.codes import Code, CodeStats, Merge
from huffpack.report import charts, rivals, treechart, trees
from huffpack.report.codetable import (
    SymbolRow,
    json_number,
    row_dict,
    row_labels,
    symbol_rows,
    symbol_table,
)
from huffpack.report.document import PAGE_ROWS, Block, Drawing, Heading, Paragraph, Shown, Table, counted, to_text
from huffpack.report.figures import Picture
from huffpack.report.symbols import efficiency_line, labels, shorten, weight_text

TERMINAL_ROWS = 40

_DEFAULT_BLOCKS = 1 << 14
_DEFAULT_BLOCK_LENGTH = 8
_HEAP_SHOWN = 10  # the most symbols for which each step lists the whole heap
_RIVAL_CODEWORDS_SHOWN = 16


def explain(
    weights: rivals.AnyWeights,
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
    code = Code.from_weights(weights, max_length=max_length)
    if max_block is None:
        max_block = min(_DEFAULT_BLOCK_LENGTH, rivals.longest_block(len(code), _DEFAULT_BLOCKS))
    notes = list(getattr(weights, "notes", ()))
    if zeros := len(weights) - len(code):
        notes.append(f"{counted(zeros, 'symbol')} of weight zero got no codeword")
    unlimited = code if max_length is None else Code.from_weights(weights)
    return Explanation(code, unlimited, rivals.block_code_lengths(code, max_block), name, tuple(notes), as_bytes)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Explanation(Shown):
    """A Huffman code with its table, tree and merges, beside other codes for the same source."""

    code: Code
    unlimited_code: Code  # the heap's own result, before any limit on length
    block_lengths: Mapping[int, float]  # k -> bits a symbol, in blocks of k
    name: str | None = None
    notes: tuple[str, ...] = ()
    as_bytes: bool = False

    @functools.cached_property
    def stats(self) -> CodeStats:
        return self.code.stats()

    @functools.cached_property
    def rows(self) -> list[SymbolRow]:
        """The code table, heaviest symbol first."""
        return symbol_rows(self.code)

    @functools.cached_property
    def rivals(self) -> dict[str, Code]:
        """Fano's, Shannon's and the fixed-length code."""
        whole = rivals.whole_weights(self.code)
        builders = {"Fano": rivals.fano_codewords, "Shannon": rivals.shannon_codewords, "fixed": rivals.fixed_codewords}
        return {name: Code.from_codewords(build(whole)) for name, build in builders.items()}

    @functools.cached_property
    def rival_stats(self) -> dict[str, CodeStats]:
        return {name: code.stats(self.code.weights) for name, code in self.rivals.items()}

    @functools.cached_property
    def tree_paths(self) -> dict[Any, str]:
        """Each symbol's way down the drawn tree: as long as its canonical codeword, but not always the same bits."""
        if self._is_limited:
            return {row.symbol: row.codeword for row in self.rows}
        return dict(zip(self.code.symbols, trees.merge_paths(self.unlimited_code, self._merges), strict=True))

    @functools.cached_property
    def _merges(self) -> list[Merge]:
        return self.unlimited_code.merges()

    @functools.cached_property
    def _is_limited(self) -> bool:
        return self.code is not self.unlimited_code and self.code.lengths != self.unlimited_code.lengths

    @functools.cached_property
    def _leaves(self) -> list[trees.Leaf]:
        named = zip(row_labels(self.rows, as_bytes=self.as_bytes), self.rows, strict=True)
        return [trees.Leaf(self.tree_paths[row.symbol], label, row.probability) for label, row in named]

    def __repr__(self) -> str:
        return f"<Explanation of {counted(len(self.code), 'symbol')}, L = {self.stats.average_length:.4f}>"

    def tree(self, max_leaves: int | None = None) -> str:
        """The tree, drawn in text. The lightest subtrees are folded to leave at most `max_leaves`."""
        return "\n".join(line.rstrip() for line in trees.tree_lines(trees.prune(self._leaves, max_leaves)))

    def to_text(self, top: int | None = TERMINAL_ROWS) -> str:
        """What the command prints, with at most `top` symbols in the table, the tree and the merges; None for all."""
        return to_text(self.blocks(top))

    def to_dict(self) -> dict[str, Any]:
        """What `huffpack code --json` prints. In `merges`, node i < n is `leaves[i]`, and merge k makes node n + k."""
        return {
            "name": self.name,
            **dataclasses.asdict(self.stats),
            "table": [{**row_dict(row), "tree_path": self.tree_paths[row.symbol]} for row in self.rows],
            "leaves": list(self.code.symbols),
            "merges": [{**m._asdict(), "weight": json_number(m.weight)} for m in self._merges],
            "rivals": {
                name: {
                    "average_length": stats.average_length,
                    "kraft_sum": stats.kraft_sum,
                    "codewords": [self.rivals[name].codewords[row.symbol].to01() for row in self.rows],
                }
                for name, stats in self.rival_stats.items()
            },
            "blocks": [{"size": k, "average_length": length} for k, length in self.block_lengths.items()],
            "notes": list(self.notes),
        }

    def blocks(self, top: int | None = TERMINAL_ROWS) -> list[Block]:
        title = f"Huffman code of {counted(len(self.code), 'symbol')}"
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
            treechart.tree(self._leaves),
            charts.bounds(self.stats, "symbol", others),
            charts.lengths(self.rows, as_bytes=self.as_bytes),
            *([charts.block_codes(self.block_lengths, self.stats.entropy)] if len(self.block_lengths) > 1 else []),
        ]

    def _scaling_note(self) -> list[str]:
        """Probabilities that miss 1 may hide a typing error. Counts have no sum to miss."""
        if any(row.weight >= 1 for row in self.rows):
            return []
        total = sum(float(row.weight) for row in self.rows)
        return [] if abs(total - 1) < 1e-6 else [f"the weights add up to {total:.6g}, and were scaled to add up to 1"]

    def _code_table(self, top: int | None) -> Table:
        rows = self.rows[:top]
        differs = any(self.tree_paths[row.symbol] != row.codeword for row in rows)
        more = {"in the tree": self.tree_paths} if differs else {}
        table = symbol_table(rows, len(self.code), as_bytes=self.as_bytes, more=more)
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
            free = self.unlimited_code
            notes.append(
                f"without the limit, L is {free.stats().average_length:.3f}, with up to {free.max_length} bits"
            )
        return Table(["", "bits/symbol"], [[name, f"{bits:.3f}"] for name, bits in figures.items()], "lr", notes)

    def _merge_blocks(self, top: int | None) -> list[Block]:
        code = self.unlimited_code
        merges = self._merges
        if not merges:
            return []
        leaves = len(code)
        names = [shorten(label, 20) for label in labels(code.symbols, as_bytes=self.as_bytes)]
        names += [f"[{step}]" for step in range(1, leaves)]
        weights = [*(code.weights or {}).values(), *(merge.weight for merge in merges)]
        pairs = [merge[:2] for merge in merges]
        leaving_order = [*itertools.chain.from_iterable(pairs), len(names) - 1]
        first_shown = 0 if top is None else max(0, len(merges) - top)

        cells = []
        for step, merge in enumerate(merges[first_shown:], first_shown):
            row = [f"[{step + 1}]"]
            for node in pairs[step]:
                row += [names[node], weight_text(weights[node])]
            row.append(weight_text(merge.weight))
            if leaves <= _HEAP_SHOWN:
                row.append(" ".join(names[node] for node in leaving_order[2 * step + 2 :] if node <= leaves + step))
            cells.append(row)
        header = ["step", "lightest", "weight", "next", "weight", "sum", "the heap is then"][: len(cells[0])]
        notes = [f"{counted(first_shown, 'earlier step')} not shown"] if first_shown else []
        title = "Merges, before the limit on length" if self._is_limited else "Merges"
        return [Heading(title), Table(header, cells, "lmrmrrm"[: len(header)], notes)]

    def _rival_blocks(self) -> list[Block]:
        codes = {"Huffman": self.code, **self.rivals}
        stats = {"Huffman": self.stats, **self.rival_stats}
        cells = [
            [name, f"{s.average_length:.4f}", f"{100 * s.efficiency:.2f} %", f"{s.kraft_sum:.4f}", str(code.max_length)]
            for (name, s), code in zip(stats.items(), codes.values(), strict=True)
        ]
        blocks: list[Block] = [Heading("Other codes"), Table(["", "L", "H/L", "Kraft sum", "longest"], cells, "lrrrr")]
        if len(self.code) <= _RIVAL_CODEWORDS_SHOWN:
            words = [
                [leaf.label, *(code.codewords[row.symbol].to01() for code in codes.values())]
                for leaf, row in zip(self._leaves, self.rows, strict=True)
            ]
            blocks.append(Table(["symbol", *codes], words, "mmmmm"))
        return blocks

    def _block_code_blocks(self) -> list[Block]:
        if len(self.block_lengths) < 2:
            return []
        cells = [
            [str(k), f"{len(self.code) ** k:,}", f"{length:.4f}", f"{max(0.0, length - self.stats.entropy):.4f}"]
            for k, length in self.block_lengths.items()
        ]
        note = "The symbols of a block are taken as independent. The excess stays below 1/k."
        return [Heading("Blocks of k symbols"), Table(["k", "blocks", "bits/symbol", "above H"], cells, "rrrr", [note])]
