"""Turns pictures into matplotlib figures and files. matplotlib is an extra, and is imported only to draw."""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from huffpack.loading import require
from huffpack.report.render.display import escape, plain, shorten, text_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")

# From Masataka Okabe and Kei Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072b2", "#e69f00", "#009e73", "#8a8f98"
INK = "#22262b"
HATCHES = ("", "////", "....", "xxxx")  # tell areas apart in print, where those colours are much the same grey

_FONT = "DejaVu Sans"  # comes with matplotlib
_DPI = 130
_MAX_PIXELS = 8000  # along either side
_ROW_INCHES = 13.0  # pictures stand side by side while they fit in this

# Without a date, the same picture gives the same bytes.
_METADATA = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a symbol such as $x$ is no formula
    "text.usetex": False,
    "font.size": 9.5,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "hatch.linewidth": 0.6,
    "grid.color": "#e6e8eb",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, since publishers refuse the default, Type 3
    "svg.fonttype": "none",  # text stays text, to search and to select
    "svg.hashsalt": "huffpack",  # the same picture gives the same bytes
}


class Picture(NamedTuple):
    """One chart, not yet drawn."""

    caption: str
    size: tuple[float, float]  # inches
    draw: "Callable[[Axes], None]"
    name: str = ""


def choose(pictures: Sequence[Picture], names: Sequence[str]) -> list[Picture]:
    """The pictures of those names, which several may share, or all of them if there are no names."""
    known = [picture.name for picture in pictures]
    for name in names:
        if name not in known:
            raise ValueError(f"there is no picture {name!r} here; there is {', '.join(dict.fromkeys(known)) or 'none'}")
    return [picture for name in names for picture in pictures if picture.name == name] or list(pictures)


def require_matplotlib() -> None:
    require("matplotlib", "plot")


_STYLE_LOCK = threading.RLock()
"""matplotlib's settings are global: two threads that restored them out of turn would leave ours in place."""


@contextlib.contextmanager
def _style() -> Iterator[None]:
    require_matplotlib()
    import matplotlib

    with _STYLE_LOCK, matplotlib.rc_context({**_STYLE, "font.family": [_FONT, "sans-serif"]}):
        yield


def figure(pictures: Sequence[Picture]) -> "Figure":
    """The pictures in one figure, in rows."""
    _refuse_nothing(pictures)
    rows: list[list[Picture]] = []
    for picture in pictures:
        if not rows or sum(other.size[0] for other in (*rows[-1], picture)) > _ROW_INCHES:
            rows.append([])
        rows[-1].append(picture)
    heights = [max(picture.size[1] for picture in row) for row in rows]
    breadth = max(sum(picture.size[0] for picture in row) for row in rows)
    with _style():
        from huffpack.report.render.notebook import NotebookFigure

        whole = NotebookFigure((breadth, sum(heights)), dpi=min(_DPI, _MAX_PIXELS / max(breadth, sum(heights))))
        # Pictures measure their room before the layout has run, so the axes start near their final size.
        whole.subplotpars.update(left=0.05, right=0.99, bottom=0.04, top=0.94, wspace=0.14)
        whole.set_layout_engine("constrained", w_pad=0.1, h_pad=0.1)
        for row, strip in zip(
            rows, whole.subfigures(len(rows), squeeze=False, height_ratios=heights).flat, strict=True
        ):
            panels = strip.subplots(1, len(row), squeeze=False, width_ratios=[picture.size[0] for picture in row])
            for picture, axes in zip(row, panels.flat, strict=True):
                _draw(picture, axes)
    return whole


def each_axes(given: "Axes | Iterable[Axes]") -> "list[Axes]":
    """One Axes, a list of them, or an array as `pyplot.subplots` makes it."""
    require_matplotlib()
    import numpy as np
    from matplotlib.axes import Axes

    panels = list(np.array(given, object).flat)
    if not panels or not all(isinstance(axes, Axes) for axes in panels):
        raise TypeError(f"`ax` must be a matplotlib Axes, or a list of them, not {type(given).__name__}")
    return panels


def draw_on(pictures: Sequence[Picture], panels: "Sequence[Axes]") -> "Figure":
    """Draws each picture on one of the caller's axes, and returns their figure."""
    _refuse_nothing(pictures)
    if len(pictures) != len(panels):
        names = ", ".join(picture.name for picture in pictures)
        raise ValueError(f"`ax` needs one Axes for each picture ({names}), but has {len(panels)}")
    with _style():
        for picture, axes in zip(pictures, panels, strict=True):
            _draw(picture, axes)
    return panels[0].figure.figure  # the first may be a subfigure


def _refuse_nothing(pictures: Sequence[Picture]) -> None:
    if not pictures:
        raise ValueError("there is nothing to draw: the input is empty")


def _draw(picture: Picture, axes: "Axes") -> None:
    from matplotlib.text import Text

    axes.set_title(drawable(picture.caption))
    picture.draw(axes)
    for text in axes.findobj(Text):
        if content := text.get_text():  # a caller's axes made their title and first ticks under other settings
            text.set(parse_math=False, usetex=False)
        if not content.isascii():
            text.set_fontfamily(_families_for(content))


def extent(axes: "Axes") -> tuple[float, float]:
    """The width and height of the axes, in points."""
    scale = 72 / axes.figure.dpi
    return axes.bbox.width * scale, axes.bbox.height * scale


def text_width(text: str, size: float) -> float:
    """The width in points of `drawable` text, in type of that size."""
    return size * sum(map(_advance, text))


@functools.cache
def _advance(char: str) -> float:
    """A character's width, as a share of the size of the type."""
    from matplotlib.font_manager import FontProperties, findfont, get_font

    font = get_font(findfont(FontProperties(family=[_family_with(char) or _FONT])))
    font.set_size(72, 72)
    return font.load_char(ord(char)).linearHoriAdvance / (72 << 16)  # FreeType gives 16 binary places


def _families_for(text: str) -> list[str]:
    return [*filter(None, dict.fromkeys([_FONT, *map(_family_with, text)])), "sans-serif"]


def save(pictures: Sequence[Picture], file: IO[bytes], file_format: str) -> None:
    """Writes the pictures as one PNG, SVG or PDF."""
    with _style():
        figure(pictures).savefig(file, format=file_format, dpi="figure", metadata=_METADATA.get(file_format))


def drawable(text: str) -> str:
    """Users' text for a picture, with escapes in place of what does not print or no installed font can draw."""
    return "".join(char if _family_with(char) else escape(char) for char in plain(text))


def drawable_symbol(label: str, limit: int) -> str:
    """A symbol's label in at most `limit` characters. Small or turned, two quotes do not read as a space."""
    return "␣" if label == text_label(" ") else drawable(shorten(label, limit))


@functools.cache
def _family_with(char: str) -> str | None:
    if char.isascii():
        return _FONT
    return next((family for family, glyphs in map(_glyphs, _families()) if ord(char) in glyphs), None)


@functools.cache
def _families() -> list[str]:
    from matplotlib.font_manager import fontManager

    regular = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight in (400, "normal")}
    # Last Resort has a box for every character, and TeX's fonts keep their glyphs under other characters' numbers.
    return [_FONT, *sorted(name for name in regular if not name.startswith(("Last Resort", "cm")))]


@functools.cache
def _glyphs(family: str) -> tuple[str, frozenset[int]]:
    from matplotlib.font_manager import FontProperties, findfont, get_font

    return family, frozenset(get_font(findfont(FontProperties(family=[family]))).get_charmap())
