"""A code's tree, cut down to the leaves that there is room for, and drawn in text.

Nothing here recurses: a Huffman tree can be as deep as it has symbols.
"""

import bisect
import heapq
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from huffpack.codes import Code, Merge
from huffpack.report.symbols import shorten, width


class Leaf(NamedTuple):
    codeword: str
    label: str
    probability: float


class Node(NamedTuple):
    """`label` is None at an inner node. A leaf that stands for a whole subtree has more than one symbol."""

    path: str
    probability: float
    symbols: int
    label: str | None


def merge_paths(code: Code, merges: Sequence[Merge]) -> list[str]:
    """The way from the root to each of `code.symbols`, in the tree that the heap's merges built.

    Which child is 0 is a free choice. It is the one with the first canonical codeword, so that these paths are the
    canonical codewords whenever the tree allows.
    """
    rank = [(len(word), word.to01()) for word in code.codewords.values()]
    leaves = len(rank)
    for merge in merges:
        rank.append(min(rank[merge.first], rank[merge.second]))
    paths = [""] * len(rank)
    for parent, merge in reversed(list(enumerate(merges, leaves))):
        for bit, child in zip("01", sorted((merge.first, merge.second), key=rank.__getitem__), strict=True):
            paths[child] = paths[parent] + bit
    return paths[:leaves] if merges else ["0"]


def prune(leaves: Sequence[Leaf], max_leaves: int | None) -> list[Node]:
    """The tree's nodes, each before its children. The lightest subtrees are folded to leave at most `max_leaves`."""
    leaves = sorted(leaves)
    codewords = [leaf.codeword for leaf in leaves]
    # Summed from the light end, where canonical codewords put the small weights, so that those are not rounded away.
    after = [*itertools.accumulate((leaf.probability for leaf in reversed(leaves)), initial=0.0)][::-1]
    nodes = []
    folded = [(-after[0], "", 0, len(leaves))]
    room = len(leaves) if max_leaves is None else max_leaves - 1
    while folded:
        weight, path, start, stop = heapq.heappop(folded)
        if path == codewords[start]:
            nodes.append(Node(path, leaves[start].probability, 1, leaves[start].label))
        elif room <= 0 and stop - start > 1:
            nodes.append(Node(path, -weight, stop - start, f"{stop - start:,} symbols"))
        else:
            nodes.append(Node(path, -weight, stop - start, None))
            cut = bisect.bisect_left(codewords, path + "1", start, stop)
            room -= start < cut < stop
            for bit, low, high in (("0", start, cut), ("1", cut, stop)):
                if low < high:
                    heapq.heappush(folded, (after[high] - after[low], path + bit, low, high))
    return sorted(nodes)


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
