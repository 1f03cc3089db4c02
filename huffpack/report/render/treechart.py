"""The picture of a code's tree: hanging from its root while the leaves fit in a row, and as a wheel beyond that.

Every edge carries its digit, so that the picture prints in grey. What else is written depends on the room, which is
measured in points.
"""

import collections
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from huffpack.report.render.display import weight_text
from huffpack.report.render.figures import BLUE, GREY, INK, ORANGE, Picture, drawable_symbol, extent, text_width
from huffpack.report.render.trees import Node, Tree, codeword_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Point = tuple[float, float]

_IN_BOXES = 16  # leaves
_IN_A_ROW = 80
_IN_A_WHEEL = 256
_LONGEST_CODEWORD = 24  # digits; a tree with longer ones shows none
_LEAST_TYPE = 4.0  # points; smaller digits could not be read
_BOXED_LEVEL = 30  # points from one level to the next, for a box and a digit
_CAPTION_COLOUR = "#4a515a"
_DIGIT_BACKING = {"boxstyle": "round,pad=0.12", "facecolor": "white", "linewidth": 0}
_INNER_BOX = {"boxstyle": "round,pad=0.25", "facecolor": "white", "edgecolor": GREY}
_LEAF_BOX = {"boxstyle": "round,pad=0.35", "facecolor": "#eaf3f9", "edgecolor": BLUE}
_DUMMY_BOX = {**_LEAF_BOX, "facecolor": "white", "edgecolor": GREY, "linestyle": "--"}


def tree(whole: Tree, caption: str = "Huffman tree") -> Picture:
    """Branches are as thick as they are likely. Past 256 leaves, the lightest subtrees are folded."""
    layout = _Layout(whole)
    leaves, depth = len(layout.leaves), layout.depth
    if leaves <= _IN_BOXES:
        size = (5.6 if leaves <= 6 else 9.0 if leaves <= 11 else 11.2, max(3.8, 1.5 + 0.55 * depth))
    elif leaves <= _IN_A_ROW:
        size = (11.2, min(11.2, 3.0 + 0.33 * depth))
    else:
        size = (11.2, 11.2)
    if any(leaf.symbols > 1 for leaf in layout.leaves):
        caption += " (+n is a subtree of n symbols)"
    return Picture(caption, size, layout.draw_hanging if leaves <= _IN_A_ROW else layout.draw_wheel, "tree")


class _Layout:
    def __init__(self, whole: Tree) -> None:
        self.tree, self.nodes = whole, whole.nodes(_IN_A_WHEEL)
        self.leaves = [node for node in self.nodes if node.label is not None]
        self.depth = max(len(leaf.path) for leaf in self.leaves)
        # Leaves stand at 0, 1, 2 ..., and every other node midway between its outer children.
        self.places = {leaf.path: float(place) for place, leaf in enumerate(self.leaves)}
        self.heights = dict.fromkeys(self.places, 0)  # levels above the deepest leaf below
        children: dict[str, list[str]] = collections.defaultdict(list)
        for node in reversed(self.nodes):
            if below := children[node.path]:
                self.places[node.path] = (self.places[below[0]] + self.places[below[-1]]) / 2
                self.heights[node.path] = 1 + max(map(self.heights.__getitem__, below))
            children[node.path[:-1]].append(node.path)

    def _spot(self, path: str) -> Point:
        return self.places[path], len(path)

    def _weight(self, node: Node) -> str:
        return weight_text(self.tree.weight(node.number))

    def _codeword(self, leaf: Node) -> str:
        return codeword_text(leaf) if self.depth <= _LONGEST_CODEWORD else ""

    def _caption(self, leaf: Node) -> tuple[str, str]:
        return self._codeword(leaf), f"({self._weight(leaf)})"

    def _draw_branches(self, axes: "Axes", lines: Sequence[Sequence[Point]], thickest: float) -> None:
        """`lines` lead to each node but the root."""
        from matplotlib.collections import LineCollection

        ends = self.nodes[1:]
        by_digit = {"1": ORANGE} if self.tree.radix == 2 else {}
        colours = [by_digit.get(node.path[-1], BLUE) if node.symbols else GREY for node in ends]
        widths = [0.7 + thickest * math.sqrt(node.probability) for node in ends]
        styles = ["-" if node.symbols else ":" for node in ends]
        axes.add_collection(
            LineCollection(lines, colors=colours, linewidths=widths, linestyles=styles, joinstyle="round")
        )

    def draw_hanging(self, axes: "Axes") -> None:
        breadth, height = extent(axes)
        pitch = breadth / (len(self.leaves) + 0.4)
        widest = max(text_width(text, 8) for leaf in self.leaves for text in self._caption(leaf))
        if len(self.leaves) <= _IN_BOXES and pitch >= max(32, 0.8 * widest) and height > _BOXED_LEVEL * self.depth + 40:
            footer = self._draw_boxed(axes, pitch, min(8.0, 8 * (pitch - 3) / widest))
        else:
            footer = self._draw_dense(axes, pitch, height)
        header = 12  # points, like `footer`
        level = max(height - header - footer, height / 4) / self.depth
        axes.set(xlim=(-0.7, len(self.leaves) - 0.3), ylim=(self.depth + footer / level, -header / level), xticks=[])
        axes.set_ylabel("codeword length")
        axes.set_xlabel("under a symbol: its codeword (and weight)", color=_CAPTION_COLOUR, size=8)
        axes.set_yticks(range(0, self.depth + 1, 1 + self.depth // 20))
        axes.spines[["top", "right", "bottom", "left"]].set_visible(False)
        axes.tick_params(length=0)

    def _draw_boxed(self, axes: "Axes", pitch: float, size: float) -> float:
        """Straight edges, and a box for each node. Returns the room that the deepest leaves need below them."""
        lines = [[self._spot(node.path[:-1]), self._spot(node.path)] for node in self.nodes[1:]]
        self._draw_branches(axes, lines, 4)
        for node, ((x0, y0), (x1, y1)) in zip(self.nodes[1:], lines, strict=True):
            _write(axes, ((x0 + x1) / 2, (y0 + y1) / 2), node.path[-1], 9, weight="bold", bbox=_DIGIT_BACKING)
        for node in self.nodes:
            spot = self._spot(node.path)
            if node.label is None:
                _write(axes, spot, self._weight(node), size, bbox=_INNER_BOX)
                continue
            label = _label(node, 12)
            fitting = min(11.0, 10 * (pitch - 3) / (text_width(label, 10) + 7))
            _write(axes, spot, label, fitting, bbox=_LEAF_BOX if node.symbols else _DUMMY_BOX)
            codeword, weight = self._caption(node)
            _write(axes, spot, codeword, size, (0, -18))
            _write(axes, spot, weight, size, (0, -29), color=_CAPTION_COLOUR)
        return 38

    def _draw_dense(self, axes: "Axes", pitch: float, height: float) -> float:
        """Edges with a corner, and turned captions. Returns the room that the deepest leaves need below them."""
        size = min(9.0, pitch - 1.5)
        labels = [_label(leaf, 14) for leaf in self.leaves]
        widths = [text_width(label, size) for label in labels]
        captions = ["  ".join(self._caption(leaf)).lstrip() for leaf in self.leaves]
        offsets = [9 + (size if width < pitch else width) for width in widths]
        footer = max(offset + text_width(text, 0.9 * size) for offset, text in zip(offsets, captions, strict=True))
        if footer > height / 2:
            captions, footer = [""] * len(captions), max(offsets)
        for leaf, label, width, offset, caption in zip(self.leaves, labels, widths, offsets, captions, strict=True):
            spot = self._spot(leaf.path)
            if width < pitch:  # on one baseline, so that a comma differs from an apostrophe
                _write(axes, spot, label, size, (0, -2 - size), va="baseline")
            else:
                _write(axes, spot, label, size, (0, -3), va="top", rotation=90)
            _write(axes, spot, caption, 0.9 * size, (0, -offset), va="top", rotation=90, color=_CAPTION_COLOUR)

        corners = [(self.places[node.path], len(node.path) - 1) for node in self.nodes[1:]]
        ends = list(zip(self.nodes[1:], corners, strict=True))
        self._draw_branches(axes, [[self._spot(n.path[:-1]), corner, self._spot(n.path)] for n, corner in ends], 3)
        level = (height - footer) / self.depth
        if (digit_size := min(size, 0.8 * level)) >= _LEAST_TYPE:
            for node, (x, y) in ends:
                _write(axes, (x, y + 0.5), node.path[-1], digit_size, bbox=_DIGIT_BACKING)
        inner = {node.path: self._weight(node) for node in self.nodes if node.label is None}
        if level >= 3 * size and max(text_width(text, 0.8 * size) for text in inner.values()) < 1.6 * pitch:
            for path, text in inner.items():
                _write(axes, self._spot(path), text, 0.8 * size, bbox=_INNER_BOX)
        return footer

    def draw_wheel(self, axes: "Axes") -> None:
        """The leaves stand on the rim, where there is most room, with their codewords beyond them."""
        reach, step = min(extent(axes)) / 2, 2 * math.pi / (len(self.leaves) + 1)
        labels, codewords = [_label(leaf, 12) for leaf in self.leaves], list(map(self._codeword, self.leaves))
        # Widths are for type of size 1. The type is as large as lets neighbours on the rim stand apart.
        label_width = 1 + max(text_width(label, 10) for label in labels) / 10  # with a gap, since hinting widens type
        margin = 0.6 + label_width + max(text_width(codeword, 10) for codeword in codewords) / 10
        size = min(9.0, reach * step / (1.25 + margin * step), reach / (2 * margin))
        rim = reach - margin * size
        level = rim / self.heights[""]

        def point(place: float, radius: float) -> Point:
            return radius * math.sin(step * (place + 1)), radius * math.cos(step * (place + 1))

        lines = []
        for node in self.nodes[1:]:
            start, end = self.places[node.path[:-1]], self.places[node.path]
            inner, outer = (rim - level * self.heights[path] for path in (node.path[:-1], node.path))
            pieces = 1 + int(abs(end - start))
            arc = [point(start + (end - start) * piece / pieces, inner) for piece in range(pieces + 1)]
            lines.append([*arc, point(end, outer)])
            if (digit_size := min(size + 0.5 * self.heights[node.path], 9.0, 0.7 * level)) >= _LEAST_TYPE:
                _write(axes, point(end, outer - level / 2), node.path[-1], 0.9 * digit_size, bbox=_DIGIT_BACKING)
        self._draw_branches(axes, lines, 5)

        for place, (label, codeword) in enumerate(zip(labels, codewords, strict=True)):
            degrees = 90 - math.degrees(step * (place + 1))
            left = degrees < -90
            turned = {"rotation": degrees + 180 * left, "rotation_mode": "anchor", "ha": "right" if left else "left"}
            _write(axes, point(place, rim + 0.5 * size), label, size, (0, 0), **turned)
            beyond = point(place, rim + (0.5 + label_width) * size)
            _write(axes, beyond, codeword, size, (0, 0), color=_CAPTION_COLOUR, **turned)
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        axes.set_axis_off()


def _label(leaf: Node, limit: int) -> str:
    return f"+{leaf.symbols:,}" if leaf.symbols > 1 else drawable_symbol(leaf.label or "", limit)


def _write(axes: "Axes", spot: Point, text: str, size: float, shift: Point = (0, 0), **style: Any) -> None:
    """Writes `text` at `shift` points from a spot. The room for it is inside the axes, so layouts can skip it."""
    from matplotlib.transforms import offset_copy

    if text:
        place = offset_copy(axes.transData, axes.figure.figure, *shift, units="points")
        style = {"ha": "center", "va": "center", "color": INK, **style}
        axes.text(*spot, text, size=size, transform=place, in_layout=False, **style)
