"""A code's tree, cut down to the leaves that there is room for, and drawn in text.

Nothing here recurses: a Huffman tree can be as deep as it has symbols.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from huffpack.codes.classic import own_weights
from huffpack.codes.code import Code
from huffpack.codes.exact_weights import scaled_floats
from huffpack.info.counting.numbering import Array
from huffpack.report.render.display import labels, shorten, width
from huffpack.report.render.symbolrows import LABEL_LENGTH


class Node(NamedTuple):
    """`label` is None at an inner node. A leaf that stands for a whole subtree has more than one symbol."""

    path: str
    probability: float
    symbols: int
    label: str | None


class Tree:
    """The tree that `pairs` of nodes build, or else that of the canonical codewords.

    Node i < n is `code.symbols[i]`, and pair k makes node n + k. Which child is 0 is a free choice. It is the one with
    the first canonical codeword, so that the paths are the canonical codewords whenever the tree allows.
    """

    def __init__(self, code: Code, pairs: Array | None = None, *, as_bytes: bool = False) -> None:
        self._symbols, self._as_bytes, n = code.symbols, as_bytes, len(code)
        self._children = _canonical_pairs(code._book.lengths) if pairs is None else pairs.copy()
        weights = scaled_floats(own_weights(code))
        self._shares = np.append(weights / weights.sum(), np.zeros(n - 1))
        self._sizes, self._parents = np.ones(2 * n - 1, np.uint32), np.zeros(2 * n - 1, np.uint32)
        first_word = np.append(code._book.lengths.astype(np.int64) * n + np.arange(n), np.zeros(n - 1, np.int64))
        newest, done = np.maximum.accumulate(self._children.max(axis=1)), n
        while done < 2 * n - 1:  # each round makes all the nodes whose children are ready
            stop = n + int(newest.searchsorted(np.uint32(done)))
            children = self._children[done - n : stop - n]
            swapped = first_word[children[:, 0]] > first_word[children[:, 1]]
            children[swapped] = children[swapped, ::-1]
            first_word[done:stop] = first_word[children[:, 0]]
            self._shares[done:stop] = self._shares[children].sum(axis=1)
            self._sizes[done:stop] = self._sizes[children].sum(axis=1)
            self._parents[children] = np.arange(done, stop)[:, None]
            done = stop

    def path(self, node: int) -> str:
        """The way from the root to a node."""
        bits = []
        while parent := self._parents.item(node):
            bits.append("01"[self._children.item(parent - len(self._symbols), 1) == node])
            node = parent
        return "".join(reversed(bits)) or "0"

    def paths(self) -> list[str]:
        """The way to each symbol."""
        paths = [""] * len(self._sizes)
        for zero, one in self._children[::-1].tolist():
            above = paths.pop()
            paths[zero], paths[one] = above + "0", above + "1"
        return paths if paths[0] else ["0"]

    def nodes(self, max_leaves: int | None) -> list[Node]:
        """Each node before its children. The lightest subtrees are folded to leave at most `max_leaves`."""
        n = len(self._symbols)
        nodes, leaves = [Node("", 1.0, 1, None)] * (n == 1), {}
        folded = [(-1.0, "0" * (n == 1), 2 * n - 2)]
        room = n if max_leaves is None else max_leaves - 1
        while folded:
            weight, path, node = heapq.heappop(folded)
            if node < n:
                leaves[path] = node
                continue
            size = self._sizes.item(node)
            nodes.append(Node(path, -weight, size, None if room > 0 else f"{size:,} symbols"))
            if room > 0:
                room -= 1
                for bit, child in zip("01", self._children[node - n].tolist(), strict=True):
                    heapq.heappush(folded, (-self._shares.item(child), path + bit, child))
        names = labels((self._symbols[leaf] for leaf in leaves.values()), as_bytes=self._as_bytes)
        for (path, leaf), name in zip(leaves.items(), names, strict=True):
            nodes.append(Node(path, self._shares.item(leaf), 1, shorten(name, LABEL_LENGTH)))
        return sorted(nodes)


def _canonical_pairs(lengths: Array) -> Array:
    """From the deepest level up, neighbours pair off. On each level the leaves come before the inner nodes."""
    levels, start, stop = [np.arange(0)], len(lengths), len(lengths)
    for length in range(int(lengths.max()) if len(lengths) > 1 else 0, 0, -1):
        levels.append(np.append(np.flatnonzero(lengths == length), np.arange(start, stop)))
        start, stop = stop, stop + len(levels[-1]) // 2
    return np.concatenate(levels).astype(np.uint32).reshape(-1, 2)


def tree_lines(nodes: Sequence[Node]) -> list[str]:
    """The tree as an outline, with each node's probability and each leaf's codeword beside it."""
    paths = {node.path for node in nodes}
    rails: list[str] = []  # what each level above draws in the margin of this line
    outline = []
    for node in nodes:
        branch = ""
        if node.path:
            has_sibling_below = node.path[-1] == "0" and node.path[:-1] + "1" in paths
            del rails[len(node.path) - 1 :]
            branch = "".join(rails) + ("├" if has_sibling_below else "└") + node.path[-1] + "─"
            rails.append("│  " if has_sibling_below else "   ")
        if node.label is None:
            outline.append(branch + "┐")
        else:
            outline.append(f"{branch} {shorten(node.label, 30)}" if node.symbols == 1 else f"{branch}… {node.label}")
    room = max(map(width, outline))
    return [
        f"{line}{' ' * (room - width(line))}   {node.probability:<10.4g}"
        + ("" if node.label is None else node.path + "…" * (node.symbols > 1))
        for line, node in zip(outline, nodes, strict=True)
    ]
