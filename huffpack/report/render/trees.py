"""A code's tree, cut down to the leaves that there is room for, and drawn in text.

Nothing here recurses: a Huffman tree can be as deep as it has symbols.
"""

import functools
import heapq
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from huffpack.codes.classic import own_weights
from huffpack.codes.code import Code
from huffpack.codes.exact_weights import scaled_floats
from huffpack.codes.radix import DIGITS, codeword_lengths, leaf_count, node_weights, rounds
from huffpack.info.counting.numbering import Array
from huffpack.report.inputs.weighttable import unscaled
from huffpack.report.render.display import labels, shorten, width
from huffpack.report.render.symbolrows import LABEL_LENGTH

DUMMY = "(dummy)"


class Node(NamedTuple):
    """`label` is None at an inner node. A leaf for a whole subtree has more than one symbol, and a dummy has none."""

    path: str
    probability: float
    symbols: int
    label: str | None
    number: int


class Tree:
    """The tree that `merges` build, or else that of the canonical codewords. The weights were multiplied by `scale`.

    The first nodes are `code.symbols`, then come any dummies, and each merge makes one more. Which child gets which
    digit is a free choice. They go by their first canonical codeword, so that the paths are the canonical codewords
    whenever the tree allows.
    """

    def __init__(self, code: Code, merges: Array | None = None, *, as_bytes: bool = False, scale: int = 1) -> None:
        self._code, self._as_bytes, self._scale, n = code, as_bytes, scale, len(code)
        self._children = _canonical_pairs(code._book.lengths) if merges is None else merges.copy()
        self.radix, self._leaves, size = self._children.shape[1], leaf_count(self._children), self._children.size + 1
        weights = scaled_floats(own_weights(code))
        self._shares = node_weights(weights / weights.sum(), self._children)
        self._sizes, self._parents = (np.arange(size) < n).astype(np.uint32), np.zeros(size, np.uint32)
        lengths = code._book.lengths if self.radix == 2 else codeword_lengths(own_weights(code), self.radix)
        first_word = np.append(lengths.astype(np.int64) * n + np.arange(n), np.full(size - n, np.iinfo(np.int64).max))
        for nodes, children in rounds(self._children):
            children[:] = np.take_along_axis(children, first_word[children].argsort(kind="stable"), axis=1)
            first_word[nodes] = first_word[children[:, 0]]
            self._sizes[nodes] = self._sizes[children].sum(axis=1)
            self._parents[children] = np.arange(nodes.start, nodes.stop)[:, None]

    @functools.cached_property
    def _weights(self) -> Array:
        return node_weights(own_weights(self._code), self._children)

    def weight(self, node: int) -> Any:
        """The sum of the weights below a node, as they were given."""
        return unscaled(self._weights.item(node), self._scale)

    def path(self, node: int) -> str:
        """The way from the root to a node."""
        digits = []
        while parent := self._parents.item(node):
            digits.append(DIGITS[self._children[parent - self._leaves].tolist().index(node)])
            node = parent
        return "".join(reversed(digits)) or "0"

    def paths(self) -> list[str]:
        """The way to each symbol."""
        paths = [""] * len(self._sizes)
        for children in self._children[::-1].tolist():
            above = paths.pop()
            for digit, child in zip(DIGITS, children, strict=False):
                paths[child] = above + digit
        return paths[: len(self._code)] if paths[0] else ["0"]

    def leaf_labels(self, leaves: Sequence[int]) -> dict[int, str]:
        symbols = self._code.symbols
        real = [leaf for leaf in leaves if leaf < len(symbols)]
        names = labels((symbols[leaf] for leaf in real), as_bytes=self._as_bytes)
        return dict.fromkeys(leaves, DUMMY) | dict(zip(real, names, strict=True))

    def nodes(self, max_leaves: int | None) -> list[Node]:
        """Each node before its children. The lightest subtrees are folded to leave at most `max_leaves`."""
        n, root = self._leaves, len(self._sizes) - 1
        nodes, leaves = [Node("", 1.0, 1, None, root)] * (n == 1), {}
        folded = [(-1.0, "0" * (n == 1), root)]
        openings = n if max_leaves is None else (max_leaves - 1) // (self.radix - 1)
        while folded:
            weight, path, node = heapq.heappop(folded)
            if node < n:
                leaves[node] = path
                continue
            size = self._sizes.item(node)
            nodes.append(Node(path, -weight, size, None if openings > 0 else f"{size:,} symbols", node))
            if openings > 0:
                openings -= 1
                for digit, child in zip(DIGITS, self._children[node - n].tolist(), strict=False):
                    heapq.heappush(folded, (-self._shares.item(child), path + digit, child))
        for leaf, name in self.leaf_labels(list(leaves)).items():
            share, size = self._shares.item(leaf), self._sizes.item(leaf)
            nodes.append(Node(leaves[leaf], share, size, shorten(name, LABEL_LENGTH), leaf))
        return sorted(nodes)


def _canonical_pairs(lengths: Array) -> Array:
    """From the deepest level up, neighbours pair off. On each level the leaves come before the inner nodes."""
    levels, start, stop = [np.arange(0)], len(lengths), len(lengths)
    for length in range(int(lengths.max()) if len(lengths) > 1 else 0, 0, -1):
        levels.append(np.append(np.flatnonzero(lengths == length), np.arange(start, stop)))
        start, stop = stop, stop + len(levels[-1]) // 2
    return np.concatenate(levels).astype(np.uint32).reshape(-1, 2)


def codeword_text(node: Node) -> str:
    """A leaf's codeword, or the start of those that it stands for. Inner nodes and dummies have none."""
    return node.path + "…" * (node.symbols > 1) if node.label is not None and node.symbols else ""


def tree_lines(nodes: Sequence[Node]) -> list[str]:
    """The tree as an outline, with each node's probability and each leaf's codeword beside it."""
    last_child = {node.path[:-1]: node.path for node in nodes}
    rails: list[str] = []  # what each level above draws in the margin of this line
    outline = []
    for node in nodes:
        branch = ""
        if node.path:
            has_sibling_below = node.path != last_child[node.path[:-1]]
            del rails[len(node.path) - 1 :]
            branch = "".join(rails) + ("├" if has_sibling_below else "└") + node.path[-1] + "─"
            rails.append("│  " if has_sibling_below else "   ")
        if node.label is None:
            outline.append(branch + "┐")
        else:
            outline.append(f"{branch} {shorten(node.label, 30)}" if node.symbols <= 1 else f"{branch}… {node.label}")
    room = max(map(width, outline))
    return [
        f"{line}{' ' * (room - width(line))}   {node.probability:<10.4g}{codeword_text(node)}"
        for line, node in zip(outline, nodes, strict=True)
    ]
