"""The pictures of a report on columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from huffpack.info.counting.numbering import Array
from huffpack.report.render.display import shorten
from huffpack.report.render.figures import GREEN, GREY, INK, Picture, drawable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_COLUMNS = 60
_MAX_FIGURED = 20  # columns, up to which a cell has room for its figure
_LEAST_SCALE = 0.05  # bits for the darkest colour, so that mere noise stays pale
_NAME_LENGTH = 24
_CHARACTER_INCHES = 0.075


def _labels(names: Sequence[str]) -> tuple[list[str], float]:
    """The names as they are drawn, and the inches that the longest takes."""
    labels = [drawable(shorten(name, _NAME_LENGTH)) for name in names]
    return labels, _CHARACTER_INCHES * max(map(len, labels))


def heat_map(names: Sequence[str], bits: Array) -> Picture:
    """What each pair shares. The diagonal is left blank, since it would outshine the rest."""
    bits = np.where(np.eye(len(names), dtype=bool), np.nan, bits)
    shown = np.sort(np.argsort(-np.nan_to_num(bits).max(axis=1), kind="stable")[:_MAX_COLUMNS])
    bits, (labels, margin) = bits[np.ix_(shown, shown)], _labels([names[i] for i in shown])
    darkest, has_figures = max(np.nan_to_num(bits).max(), _LEAST_SCALE), len(shown) <= _MAX_FIGURED

    def draw(axes: "Axes") -> None:
        import matplotlib

        colours = matplotlib.colormaps["Blues"].with_extremes(bad="#d5d9de")
        cells = axes.pcolormesh(bits, cmap=colours, vmin=0, vmax=darkest, edgecolors="white", linewidth=0.5)
        axes.figure.colorbar(cells, cax=axes.inset_axes((1.03, 0, 0.035, 1)), label="bits/row")
        centres = np.arange(len(shown)) + 0.5
        axes.set_xticks(
            centres, labels, rotation=45 if has_figures else 90, ha="right", va="center", rotation_mode="anchor"
        )
        axes.set_yticks(centres, labels)
        axes.set_ylim(len(shown), 0)
        axes.tick_params(length=0, labelsize=9 if has_figures else 7.5)
        axes.spines[:].set_visible(False)
        for (row, column), value in np.ndenumerate(bits) if has_figures else ():
            if row != column:
                text, colour = "?" if np.isnan(value) else f"{value:z.2f}", "white" if value > 0.55 * darkest else INK
                axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=8, color=colour)

    side = max(3.0, len(shown) * (0.42 if has_figures else 0.17))
    more = f", the {_MAX_COLUMNS} columns that share most" if len(names) > _MAX_COLUMNS else ""
    size = (side + margin + 1.3, side + 0.8 * margin + 0.7)
    return Picture(f"Mutual information beyond chance{more}", size, draw, "pairs")


def entropies(names: Sequence[str], bits: Sequence[tuple[float, float]]) -> Picture:
    """H and log2 n of each column."""
    labels, margin = _labels(names[:_MAX_COLUMNS])
    entropy, uniform = zip(*bits[:_MAX_COLUMNS], strict=True)

    def draw(axes: "Axes") -> None:
        places = range(len(labels))
        outer = axes.barh(places, uniform, 0.7, color="white", edgecolor=GREY, linewidth=0.8, label="uniform, log2 n")
        axes.barh(places, entropy, 0.7, color=GREEN, label="entropy, H")
        axes.bar_label(outer, [f"H = {value:.2f}" for value in entropy], padding=3, size=8)
        axes.set_yticks(places, labels)
        axes.set(xlabel="bits/row", xlim=(0, 1.3 * max(1, *uniform)), ylim=(len(labels) - 0.5, -1.5))
        axes.tick_params(axis="y", length=0, labelsize=9)
        axes.legend(loc="upper left", ncols=2, borderaxespad=0, borderpad=0.1, fontsize=8.5)

    more = f", first {_MAX_COLUMNS}" if len(names) > _MAX_COLUMNS else ""
    return Picture(f"Entropy of each column{more}", (3.8 + margin, 1.6 + 0.22 * len(labels)), draw, "bounds")
