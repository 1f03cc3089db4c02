"""The charts of reports and codes. Each function returns a Picture, which is drawn only if someone asks to see it."""

import collections
import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from huffpack.codes.stats import CodeStats
from huffpack.info.measures.estimates import Estimate
from huffpack.report.render.display import digit_name, shorten
from huffpack.report.render.figures import (
    BLUE,
    GREEN,
    GREY,
    HATCHES,
    INK,
    ORANGE,
    Picture,
    drawable,
    drawable_symbol,
    extent,
    text_width,
)
from huffpack.report.render.symbolrows import SymbolRow, row_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL = (5.6, 3.8)
_WIDE = 9.0  # inches, with room for the names of files
_MAX_POINTS = 1000
_MAX_FILES = 60
_MAX_LABELS = 40
_LABEL_SIZE = 8  # points
_MARKERS = "osD^v<>phP"  # one for each line, so that they differ in print
_MAX_LINES = len(_MARKERS)

Box = tuple[float, float, float, float]  # the centre, half the width and half the height, in points


def bounds(stats: CodeStats, unit: str, others: Mapping[str, float], *, radix: int = 2) -> Picture:
    """L between H and log2 n, with other rates for comparison."""
    bars = [
        ("entropy, H", stats.entropy, GREEN),
        ("Huffman code, L", stats.average_length, BLUE),
        *((name, rate, ORANGE) for name, rate in others.items()),
        (f"uniform, log{radix} n", stats.max_entropy, GREY),
    ]
    return rates("Code length against entropy", bars, f"{digit_name(radix)}s/{unit}")


def rates(caption: str, bars: Sequence[tuple[str, float, str]], unit: str) -> Picture:
    """A bar for each name, rate and colour. A line marks the first rate, which is the entropy."""

    def draw(axes: "Axes") -> None:
        names, values, colours = zip(*bars, strict=True)
        axes.barh(names, values, 0.62, color=colours)
        for row, value in enumerate(values):  # in a column past the longest bar, where the line never runs
            axes.text(1, row, f"{value:.3f}", transform=axes.get_yaxis_transform(), ha="right", va="center")
        axes.axvline(values[0], color=INK, linewidth=0.8, linestyle=":")
        axes.set(xlabel=unit, xlim=(0, 1.2 * max(values) or 1))
        axes.invert_yaxis()
        axes.tick_params(axis="y", length=0)

    return Picture(caption, _PANEL, draw, "bounds")


def lengths(rows: Sequence[SymbolRow], *, as_bytes: bool, radix: int = 2) -> Picture:
    """Each symbol's codeword length against the length that it deserves. `rows` come heaviest first."""

    def draw(axes: "Axes") -> None:
        spots = collections.defaultdict(list)  # symbols that would share a dot
        for row in rows:
            spots[round(row.surprisal, 2), row.length].append(row)
        points = list(spots)[:: -(-len(spots) // _MAX_POINTS)]
        low = min(min(point) for point in points) - 0.7
        high = max(max(point) for point in points) + 0.7
        axes.plot([low, high], [low, high], color=GREEN, linewidth=1.2, label=f"ideal: length = −log{radix} p")
        areas = [12 + 260 * spots[point][0].probability ** 0.7 for point in points]
        x, y = zip(*points, strict=True)
        axes.scatter(x, y, areas, BLUE, alpha=0.65, linewidths=0, zorder=3)

        room = extent(axes)
        x_scale, y_scale = (side / (high - low) for side in room)
        radii = [math.sqrt(area) / 2 for area in areas]
        dots = [((a - low) * x_scale, (b - low) * y_scale, r, r) for a, b, r in zip(x, y, radii, strict=True)]
        taken = list(dots)
        for point, dot in zip(points[:_MAX_LABELS], dots, strict=False):
            sharing = spots[point]
            text = " ".join(drawable_symbol(label, 12) for label in row_labels(sharing[:3], as_bytes=as_bytes))
            text += " …" * (len(sharing) > 3)
            is_distinct = sum(_overlap(dot, other) for other in dots) <= 2  # in a crowd, a label could be any dot's
            if is_distinct and (box := _free_place(dot, text_width(text, _LABEL_SIZE), taken, room)):
                taken.append(box)
                shift = box[0] - dot[0], box[1] - dot[1]
                axes.annotate(
                    text, point, shift, textcoords="offset points", ha="center", va="center", size=_LABEL_SIZE
                )
        unit = f"{digit_name(radix)}s"
        axes.set(xlabel=f"−log{radix} p, {unit}", ylabel=f"codeword length, {unit}", xlim=(low, high), ylim=(low, high))
        axes.locator_params(integer=True, min_n_ticks=1)
        axes.grid()
        axes.legend(loc="lower right")

    return Picture("Each codeword against its ideal length", _PANEL, draw, "lengths")


def _overlap(a: Box, b: Box) -> bool:
    return abs(a[0] - b[0]) < a[2] + b[2] and abs(a[1] - b[1]) < a[3] + b[3]


def _free_place(dot: Box, width: float, taken: Sequence[Box], room: tuple[float, float]) -> Box | None:
    """A place for a label beside its dot, inside the room, and clear of the diagonal and of all that is `taken`."""
    x, y, radius, _ = dot
    half_width, half_height = width / 2 + 2, _LABEL_SIZE / 2 + 1
    across, up, slope = radius + half_width + 1, radius + half_height + 1, room[1] / room[0]
    for dx, dy in ((0, up), (0, -up), (-across, 0), (across, 0), (2 - across, up), (across - 2, -up)):
        box = x + dx, y + dy, half_width, half_height
        is_clear = abs(box[1] - slope * box[0]) > half_height + slope * half_width
        is_inside = half_width < box[0] < room[0] - half_width and half_height < box[1]
        if is_clear and is_inside and not any(_overlap(box, it) for it in taken):
            return box
    return None


def orders(series: Mapping[str, Sequence[Estimate]], unit: str, achieved: Sequence[float] = ()) -> Picture:
    """Hk by order, for one source or several, and the rates `achieved`. Orders without enough data are hollow."""

    def draw(axes: "Axes") -> None:
        legend = {}
        for number, (name, estimates) in enumerate(list(series.items())[:_MAX_LINES]):
            colour = BLUE if len(series) == 1 else f"C{number}"
            marker = _MARKERS[number]
            (line,) = axes.plot([estimate.entropy for estimate in estimates], f"{marker}-", color=colour, clip_on=False)
            legend[line] = drawable(shorten(name, 30)) or "as counted"
            if len(series) == 1:
                (line,) = axes.plot([estimate.corrected for estimate in estimates], "--", color=ORANGE, zorder=1)
                legend[line] = "bias-corrected"
            if weak := [(estimate.order, estimate.entropy) for estimate in estimates if not estimate.supported]:
                axes.plot(*zip(*weak, strict=True), marker, color=colour, markerfacecolor="white", clip_on=False)
        if achieved:
            legend[axes.plot(achieved, "s", color=GREEN, clip_on=False)[0]] = "huffpack file"
        if any(not estimate.supported for estimates in series.values() for estimate in estimates):
            legend[axes.plot([], [], "o", color=GREY, markerfacecolor="white")[0]] = "too little data"
        axes.set(xlabel="order k: symbols of context", ylabel=f"Hk, bits/{unit}", ylim=(0, None))
        axes.locator_params(axis="x", integer=True)
        axes.grid()
        axes.legend(list(legend), list(legend.values()), loc="best" if len(series) == 1 else (1.02, 0))

    more = f", first {_MAX_LINES} files" if len(series) > _MAX_LINES else ""
    return Picture(f"Entropy in context{more}", _PANEL if len(series) == 1 else (_WIDE, _PANEL[1]), draw, "orders")


def block_codes(block_lengths: Mapping[int, float], entropy: float, radix: int) -> Picture:
    def draw(axes: "Axes") -> None:
        sizes, rates = list(block_lengths), list(block_lengths.values())
        axes.plot(sizes, rates, "o-", color=BLUE, label="Huffman code of the blocks")
        axes.axhline(entropy, color=GREEN, label=f"entropy, H = {entropy:.4f}", zorder=1)
        # Where every block code meets H, the axis would otherwise magnify rounding errors.
        room = max(max(rates) - entropy, 0.01)
        axes.set(xlabel="symbols in a block, k", ylabel=f"{digit_name(radix)}s/symbol")
        axes.set_ylim(entropy - room / 8, entropy + 1.3 * room)
        axes.locator_params(axis="x", integer=True)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.grid()
        axes.legend(loc="upper right")

    return Picture("Block codes approach the entropy", _PANEL, draw, "blocks")


def files(reports: Sequence[tuple[str, CodeStats]], unit: str) -> Picture:
    """H, L and log2 n of each file."""
    shown = reports[:_MAX_FILES]

    def draw(axes: "Axes") -> None:
        figures = [("entropy", "H", GREEN), ("average_length", "L", BLUE), ("max_entropy", "log2 n", GREY)]
        for offset, (field, name, colour) in enumerate(figures, -1):
            places = [row + 0.28 * offset for row in range(len(shown))]
            fill: dict[str, Any] = {"facecolor": colour, "edgecolor": "white", "hatch": HATCHES[offset + 1]}
            bars = axes.barh(places, [getattr(stats, field) for _, stats in shown], 0.27, label=name, **fill)
            axes.bar_label(bars, fmt="%.3f", padding=3, size=7.5)
        axes.set_yticks(range(len(shown)), [drawable(shorten(name, 30)) for name, _ in shown])
        axes.set(xlabel=f"bits/{unit}", ylim=(len(shown) - 0.4, -0.6))
        axes.margins(x=0.12)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    more = f", first {_MAX_FILES} files" if len(reports) > _MAX_FILES else ""
    size = (_WIDE, max(_PANEL[1], 1 + 0.48 * len(shown)))
    return Picture(f"Code length against entropy{more}", size, draw, "bounds")
