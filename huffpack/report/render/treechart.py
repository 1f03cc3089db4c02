"""The picture of a code's tree: hanging from its root while the leaves fit in a row, and as a wheel beyond that."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from huffpack.report.render.figures import BLUE, GREY, INK, ORANGE, Picture, drawable_symbol
from huffpack.report.render.trees import Node, Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ANNOTATED = 12  # up to this many leaves, there is room for every bit and probability
_IN_A_ROW = 100
_IN_A_WHEEL = 256
_BIT_COLOURS = {"0": BLUE, "1": ORANGE}


def tree(whole: Tree) -> Picture:
    """Branches are as thick as they are likely. Past 256 leaves, the lightest subtrees are folded."""
    nodes = whole.nodes(_IN_A_WHEEL)
    leaves = [node for node in nodes if node.label is not None]
    draw = _draw_hanging if len(leaves) <= _IN_A_ROW else _draw_wheel
    depth = max(len(leaf.path) for leaf in leaves)
    if len(leaves) <= _ANNOTATED:
        size = (5.6 if len(leaves) <= 6 else 9.0, max(3.8, 1.4 + 0.45 * depth))
    elif len(leaves) <= _IN_A_ROW:
        size = (11.2, min(8.0, 2.0 + 0.2 * depth))
    else:
        size = (10.0, 10.0)
    return Picture("Huffman tree", size, lambda axes: draw(axes, nodes), "tree")


def _places(nodes: Sequence[Node]) -> dict[str, float]:
    """Leaves stand at 0, 1, 2 ..., and every other node midway between its children."""
    leaves = [node for node in nodes if node.label is not None]
    places = {node.path: float(place) for place, node in enumerate(leaves)}
    for node in reversed(nodes):
        if node.label is None:
            below = [places[node.path + bit] for bit in "01" if node.path + bit in places]
            places[node.path] = sum(below) / len(below)
    return places


def _draw_branches(axes: "Axes", nodes: Sequence[Node], lines: Sequence[Sequence[tuple[float, float]]]) -> None:
    """`lines` lead to each node but the root."""
    from matplotlib.collections import LineCollection

    colours = [_BIT_COLOURS[node.path[-1]] for node in nodes[1:]]
    widths = [0.7 + 6 * math.sqrt(node.probability) for node in nodes[1:]]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=widths, capstyle="round", joinstyle="round"))
    for bit, colour in _BIT_COLOURS.items():
        axes.plot([], [], color=colour, linewidth=3, label=f"bit {bit}")


def _label(node: Node, limit: int) -> str:
    return drawable_symbol(node.label or "", limit) if node.symbols == 1 else f"+{node.symbols:,}"


def _draw_hanging(axes: "Axes", nodes: Sequence[Node]) -> None:
    places = _places(nodes)
    leaves = [node for node in nodes if node.label is not None]
    depth = max(len(node.path) for node in leaves)
    annotated = len(leaves) <= _ANNOTATED
    lines = [[(places[n.path[:-1]], len(n.path) - 1), (places[n.path], len(n.path))] for n in nodes[1:]]
    _draw_branches(axes, nodes, lines)

    for node in leaves:
        label = _label(node, 10 if annotated else 14)
        spot = (places[node.path], len(node.path))
        if annotated:
            box = {"boxstyle": "round,pad=0.35", "facecolor": "#eaf3f9", "edgecolor": BLUE}
            axes.text(*spot, label, ha="center", va="center", size=11 if len(label) < 6 else 8, bbox=box)
            below = f"{node.probability:.3g}\n{node.path}"
            axes.annotate(below, spot, (0, -14), textcoords="offset points", ha="center", va="top", size=8, color=INK)
        else:
            size = min(11.0, 680 / len(leaves))
            turn = 90 if len(label) > 1 + 40 // len(leaves) else 0
            axes.annotate(
                label, spot, (0, -4), textcoords="offset points", ha="center", va="top", size=size, rotation=turn
            )
    if annotated:
        box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": GREY}
        for node in nodes:
            if node.label is None:
                spot = (places[node.path], len(node.path))
                axes.text(*spot, f"{node.probability:.3g}", ha="center", va="center", size=8, bbox=box)

    axes.set(xlim=(-0.7, len(leaves) - 0.3), ylim=(1.08 * depth + 0.6, -0.4), xticks=[], ylabel="codeword length, bits")
    axes.set_yticks(range(0, depth + 1, 1 + depth // 12))
    axes.spines[["bottom", "left"]].set_visible(False)
    axes.tick_params(length=0)
    axes.grid(axis="y")
    axes.legend(loc="upper right")


def _draw_wheel(axes: "Axes", nodes: Sequence[Node]) -> None:
    from matplotlib.collections import LineCollection

    places = _places(nodes)
    leaves = [node for node in nodes if node.label is not None]
    depth = max(len(node.path) for node in leaves)

    def angle(place: float) -> float:
        return math.pi / 2 - 2 * math.pi * (place + 1) / (len(leaves) + 1)

    def point(place: float, level: float) -> tuple[float, float]:
        return level / depth * math.cos(angle(place)), level / depth * math.sin(angle(place))

    lines = []
    for node in nodes[1:]:
        start, end, level = places[node.path[:-1]], places[node.path], len(node.path)
        steps = 1 + int(abs(end - start))
        arc = [point(start + (end - start) * step / steps, level - 1) for step in range(steps + 1)]
        lines.append([*arc, point(end, level)])
    spokes = [[point(places[node.path], len(node.path)), point(places[node.path], depth)] for node in leaves]
    axes.add_collection(LineCollection(spokes, colors="#dfe2e6", linewidths=0.5))
    _draw_branches(axes, nodes, lines)

    names = [_label(node, 12) for node in leaves]
    size = min(10.0, 1750 / len(leaves))
    for node, name in zip(leaves, names, strict=True):
        degrees = math.degrees(angle(places[node.path]))
        on_the_left = degrees < -90
        axes.text(
            *point(places[node.path], 1.015 * depth),
            name,
            size=size,
            color=INK if node.symbols == 1 else GREY,
            rotation=degrees + 180 * on_the_left,
            rotation_mode="anchor",
            ha="right" if on_the_left else "left",
            va="center",
            in_layout=False,
        )
    reach = 1.04 + 0.0021 * size * min(max(map(len, names)), 24)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    axes.set_axis_off()
    folded = any(node.symbols > 1 for node in leaves)
    axes.legend(loc="upper right", title="+n: a subtree of n symbols" if folded else None)
