"""The charts of reports and codes. Each function returns a Picture, which is drawn only if someone asks to see it."""

import collections
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from huffpack.codes.stats import CodeStats
from huffpack.info.measures.estimates import Estimate
from huffpack.report.render.display import shorten
from huffpack.report.render.figures import BLUE, GREEN, GREY, INK, ORANGE, Picture, drawable, drawable_symbol
from huffpack.report.render.symbolrows import SymbolRow, row_labels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PANEL = (5.6, 3.8)
_WIDE = 9.0  # inches, with room for the names of files
_MAX_POINTS = 1000
_MAX_FILES = 60
_MAX_LINES = 10


def bounds(stats: CodeStats, unit: str, others: Mapping[str, float]) -> Picture:
    """L between H and log2 n, with other rates for comparison."""

    def draw(axes: "Axes") -> None:
        bars = [
            ("entropy, H", stats.entropy, GREEN),
            ("Huffman code, L", stats.average_length, BLUE),
            *((name, bits, ORANGE) for name, bits in others.items()),
            ("uniform, log2 n", stats.max_entropy, GREY),
        ]
        names, values, colours = zip(*bars, strict=True)
        axes.barh(names, values, 0.62, color=colours)
        for row, value in enumerate(values):  # in a column past the longest bar, where the line of H never runs
            axes.text(1, row, f"{value:.3f}", transform=axes.get_yaxis_transform(), ha="right", va="center")
        axes.axvline(stats.entropy, color=INK, linewidth=0.8, linestyle=":")
        axes.set(xlabel=f"bits/{unit}", xlim=(0, 1.2 * max(values)))
        axes.invert_yaxis()
        axes.tick_params(axis="y", length=0)

    return Picture("Code length against entropy", _PANEL, draw, "bounds")


def lengths(rows: Sequence[SymbolRow], *, as_bytes: bool) -> Picture:
    """Each symbol's codeword length against the length that it deserves. `rows` come heaviest first."""

    def draw(axes: "Axes") -> None:
        spots = collections.defaultdict(list)  # symbols that would share a dot
        for row in rows:
            spots[round(row.surprisal, 2), row.length].append(row)
        points = list(spots)[:: -(-len(spots) // _MAX_POINTS)]
        low = min(min(point) for point in points) - 0.7
        high = max(max(point) for point in points) + 0.7
        axes.plot([low, high], [low, high], color=GREEN, linewidth=1.2, label="ideal: length = −log2 p")
        areas = [12 + 260 * spots[point][0].probability ** 0.7 for point in points]
        x, y = zip(*points, strict=True)
        axes.scatter(x, y, areas, BLUE, alpha=0.65, linewidths=0, zorder=3)

        span = high - low
        taken: list[tuple[float, float, int]] = []  # the room of each label so far: left, right, height
        for surprisal, length in points[:40]:
            sharing = spots[surprisal, length]
            text = " ".join(drawable_symbol(label, 12) for label in row_labels(sharing[:3], as_bytes=as_bytes))
            text += " …" * (len(sharing) > 3)
            half = (0.009 * len(text) + 0.004) * span
            left, right = surprisal - half, surprisal + half
            if all(right < a or b < left or abs(length - height) > 0.05 * span for a, b, height in taken):
                taken.append((left, right, length))
                rise = 2 + (12 + 260 * sharing[0].probability ** 0.7) ** 0.5 / 2
                axes.annotate(text, (surprisal, length), (0, rise), textcoords="offset points", ha="center", size=8)
        axes.set(xlabel="−log2 p, bits", ylabel="codeword length, bits", xlim=(low, high), ylim=(low, high))
        axes.locator_params(integer=True, min_n_ticks=1)
        axes.grid()
        axes.legend(loc="lower right")

    return Picture("Each codeword against its ideal length", _PANEL, draw, "lengths")


def orders(series: Mapping[str, Sequence[Estimate]], unit: str, achieved: Sequence[float] = ()) -> Picture:
    """Hk by order, for one source or several, and the rates `achieved`. Orders without enough data are hollow."""

    def draw(axes: "Axes") -> None:
        legend = {}
        for number, (name, estimates) in enumerate(list(series.items())[:_MAX_LINES]):
            colour = BLUE if len(series) == 1 else f"C{number}"
            (line,) = axes.plot([estimate.entropy for estimate in estimates], "o-", color=colour, clip_on=False)
            legend[line] = drawable(shorten(name, 30)) or "as counted"
            if len(series) == 1:
                (line,) = axes.plot([estimate.corrected for estimate in estimates], "--", color=ORANGE, zorder=1)
                legend[line] = "bias-corrected"
            if weak := [(estimate.order, estimate.entropy) for estimate in estimates if not estimate.supported]:
                axes.plot(*zip(*weak, strict=True), "o", color=colour, markerfacecolor="white", clip_on=False)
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


def block_codes(block_lengths: Mapping[int, float], entropy: float) -> Picture:
    def draw(axes: "Axes") -> None:
        sizes, rates = list(block_lengths), list(block_lengths.values())
        axes.plot(sizes, rates, "o-", color=BLUE, label="Huffman code of the blocks")
        axes.axhline(entropy, color=GREEN, label=f"entropy, H = {entropy:.4f}", zorder=1)
        # Where every block code meets H, the axis would otherwise magnify rounding errors.
        room = max(max(rates) - entropy, 0.01)
        axes.set(xlabel="symbols in a block, k", ylabel="bits/symbol", ylim=(entropy - room / 8, entropy + 1.3 * room))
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
            bars = axes.barh(places, [getattr(stats, field) for _, stats in shown], 0.27, color=colour, label=name)
            axes.bar_label(bars, fmt="%.3f", padding=3, size=7.5)
        axes.set_yticks(range(len(shown)), [drawable(shorten(name, 30)) for name, _ in shown])
        axes.set(xlabel=f"bits/{unit}", ylim=(len(shown) - 0.4, -0.6))
        axes.margins(x=0.12)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))

    more = f", first {_MAX_FILES} files" if len(reports) > _MAX_FILES else ""
    size = (_WIDE, max(_PANEL[1], 1 + 0.48 * len(shown)))
    return Picture(f"Code length against entropy{more}", size, draw, "bounds")
