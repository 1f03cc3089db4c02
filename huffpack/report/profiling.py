"""Entropy along a file, and a guess at what each part of it holds."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from huffpack.compression.buffers import as_bytes
from huffpack.info.counting.observations import window_counts
from huffpack.info.measures.discrete import entropy
from huffpack.report.inputs.sources import PathOrFile, file_pieces, open_binary, source_name, view_pieces
from huffpack.report.render.document import Block, Drawing, Heading, Table, counted, to_text
from huffpack.report.render.figures import BLUE, GREEN, GREY, HATCHES, INK, ORANGE, Picture, extent
from huffpack.report.render.renderable import Renderable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Histograms = NDArray[Any]  # a row of 256 counts for each window

LABELS = ("constant", "text-like", "structured", "random-like")
_CONSTANT, _TEXT, _STRUCTURED, _RANDOM = range(4)
_MARKS = ".tsr"
_COLOURS = (GREY, GREEN, BLUE, ORANGE)
_HATCHES = (HATCHES[3], HATCHES[1], HATCHES[0], HATCHES[2])
_LEVELS = "▁▂▃▄▅▆▇█"

MIN_WINDOW, MAX_WINDOW = 16, 1 << 26
TERMINAL_REGIONS = 20
_PAGE_REGIONS = 1000
_FIRST_WINDOW = 256
_AUTO_WINDOWS = 1024
_PIECE = 1 << 20
_WINDOWS_PER_PIECE = 4096
_PLOT_COLUMNS = 2048
_TICKS = 10  # at most, on round offsets
_BYTE_LABEL_POINTS = 24  # a narrower constant region has no room for its byte

_ASCII_TEXT = [*b"\t\n\f\r", *range(0x20, 0x7F)]
_TEXT_SHARE = 0.95
# Compressed formats are a little less even than noise: two of their bytes match up to this much more often.
_RANDOM_EXCESS = 0.25
_SIGMAS = 6


class Region(NamedTuple):
    """Neighbouring windows with one label: the bytes from `start` up to `end`, and their mean entropy.

    A constant region also has the `byte` that fills it.
    """

    start: int
    end: int
    label: str
    entropy: float
    byte: int | None = None


def profile(data: Any, *, window: int | None = None) -> "Profile":
    """The entropy of each `window` bytes of a buffer.

    By default the window is the least power of two, from 256, that gives at most 1,024 windows.
    """
    return _profile(functools.partial(view_pieces, as_bytes(data)), window, None)


def profile_file(path: PathOrFile, *, window: int | None = None) -> "Profile":
    """As `profile`, for a path or a binary file of any size. Memory grows only with the number of windows."""
    with open_binary(path) as file:
        return _profile(functools.partial(file_pieces, file), window, source_name(path))


def _profile(pieces: Callable[[int], Iterable[memoryview]], window: int | None, name: str | None) -> "Profile":
    if window is None:
        window, histograms = _count_widening(pieces(_PIECE))
        batches: Iterable[Histograms] = [histograms]
    elif MIN_WINDOW <= window <= MAX_WINDOW:
        piece_size = window * min(_WINDOWS_PER_PIECE, max(1, _PIECE // window))
        batches = (window_counts(piece, window) for piece in pieces(piece_size))
    else:
        raise ValueError(f"a window must have {MIN_WINDOW} to {MAX_WINDOW:,} bytes, not {window:,}")
    size, entropies, kinds, fills = 0, [np.zeros(0)], [np.zeros(0, np.uint8)], [np.zeros(0, np.uint8)]
    for batch in _without_stub(batches, window):
        size += int(batch.sum())
        entropies.append(np.clip(entropy(batch, axis=1, corrected=True), 0, 8))
        kinds.append(_classify(batch))
        fills.append(np.where(kinds[-1] == _CONSTANT, batch.argmax(axis=1), 0).astype(np.uint8))
    return Profile(name, size, window, np.concatenate(entropies), np.concatenate(kinds), np.concatenate(fills))


def _count_widening(pieces: Iterable[memoryview]) -> tuple[int, Histograms]:
    """Doubles the window whenever the data outgrow the table, so that a pipe gives the same profile as a file."""
    table = np.zeros((_AUTO_WINDOWS, 256), np.int64)
    window, position = _FIRST_WINDOW, 0
    for piece in pieces:
        while position + len(piece) > _AUTO_WINDOWS * window:
            table = np.concatenate([table[::2] + table[1::2], np.zeros_like(table[::2])])
            window *= 2
        rows = window_counts(piece, min(window, _PIECE))
        table[position // window :][: len(rows)] += rows
        position += len(piece)
    return window, table[: -(-position // window)]


def _without_stub(batches: Iterable[Histograms], window: int) -> Iterator[Histograms]:
    """Joins a last window of under half the size to the one before it, since a few bytes say nothing of their kind."""
    held = np.zeros((0, 256), np.uint32)
    for batch in batches:
        if len(batch) == 1 and len(held) and 2 * batch.sum() < window:
            batch = np.concatenate([held, batch])
        elif len(held):
            yield held
        held = batch
    if len(held) > 1 and 2 * held[-1].sum() < window:
        held[-2] += held[-1]
        held = held[:-1]
    if len(held):
        yield held


def _classify(histograms: Histograms) -> NDArray[np.uint8]:
    counts = histograms.astype(np.float64)
    size = counts.sum(axis=1)

    # Bytes from 0x80 count as text where lead and continuation bytes balance as they do in UTF-8.
    following = counts[:, 0x80:0xC0].sum(axis=1)
    leads = [counts[:, low:high].sum(axis=1) for low, high in ((0xC2, 0xE0), (0xE0, 0xF0), (0xF0, 0xF5))]
    balanced = np.abs(following - leads[0] - 2 * leads[1] - 3 * leads[2]) <= 3 + size / 200
    text = counts[:, _ASCII_TEXT].sum(axis=1) + balanced * (following + sum(leads))

    # Two bytes of noise match one time in 256. That rate, unlike entropy, has no bias at any window size. Counts that
    # are too even, as those of 0, 1, 2 ... 255, are no more random than lopsided ones.
    pairs = np.maximum(size * (size - 1), 1)
    excess = 256 * (np.einsum("ij,ij->i", counts, counts) - size) / pairs - 1
    noise = _SIGMAS * np.sqrt(2 * 255 / pairs)
    random = (size >= MIN_WINDOW) & (-noise < excess) & (excess < _RANDOM_EXCESS + noise)

    tests = [counts.max(axis=1) == size, text >= _TEXT_SHARE * size, random]
    return np.select(tests, [_CONSTANT, _TEXT, _RANDOM], _STRUCTURED).astype(np.uint8)


@dataclasses.dataclass(frozen=True, eq=False)
class Profile(Renderable):
    """The bias-corrected entropy of each window, in bits a byte. The last window takes in a remainder of under half."""

    name: str | None
    size: int
    window: int
    entropies: NDArray[np.float64] = dataclasses.field(repr=False)
    kinds: NDArray[np.uint8] = dataclasses.field(repr=False)  # for each window, an index into LABELS
    _fills: NDArray[np.uint8] = dataclasses.field(repr=False)  # the byte of each constant window; 0 for the others

    @property
    def labels(self) -> list[str]:
        """For each window: constant, text-like, structured or random-like."""
        return [LABELS[kind] for kind in self.kinds.tolist()]

    @functools.cached_property
    def regions(self) -> list[Region]:
        if not self.size:
            return []
        firsts = _run_starts(self.kinds, self._fills)
        means = np.add.reduceat(self.entropies, firsts) / np.diff(firsts, append=len(self.kinds))
        spans = itertools.pairwise([*(firsts * self.window).tolist(), self.size])
        runs = zip(spans, self.kinds[firsts].tolist(), means.tolist(), self._fills[firsts].tolist(), strict=True)
        return [
            Region(*span, LABELS[kind], mean, fill if kind == _CONSTANT else None) for span, kind, mean, fill in runs
        ]

    def sparkline(self, width: int = 64) -> str:
        """The entropy in at most `width` characters, each a step of one bit high."""
        return "".join(_LEVELS[min(7, int(mean))] for mean in self._columns(width)[1]) if self.size else ""

    def _columns(self, width: int) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.intp]]:
        """Gathers the windows into at most `width` columns: the offset, mean entropy and commonest kind of each."""
        windows = len(self.kinds)
        columns = min(width, windows)
        firsts = np.arange(columns) * windows // columns
        votes = [np.add.reduceat(self.kinds == kind, firsts, dtype=np.intp) for kind in range(len(LABELS))]
        means = np.add.reduceat(self.entropies, firsts) / np.diff(firsts, append=windows)
        return firsts * self.window, means, np.argmax(votes, axis=0)

    def to_dict(self) -> dict[str, Any]:
        """What `huffpack profile --json` prints."""
        return {
            "name": self.name,
            "size": self.size,
            "window": self.window,
            "regions": [region._asdict() for region in self.regions],
            "entropies": self.entropies.round(4).tolist(),
        }

    def records(self) -> list[dict[str, Any]]:
        return [region._asdict() for region in self.regions]

    def to_text(self, top: int | None = TERMINAL_REGIONS, width: int = 64) -> str:
        """What the command prints: a sparkline of `width` characters, and the `top` largest regions; None for all."""
        return to_text(self.blocks(top, width))

    def page_blocks(self) -> list[Block]:
        return self.blocks(_PAGE_REGIONS)

    def blocks(self, top: int | None = TERMINAL_REGIONS, width: int = 64) -> list[Block]:
        title = f"{counted(self.size, 'byte')}, {counted(len(self.kinds), 'window')} of {self.window:,}"
        heading = Heading(f"{self.name}: {title}" if self.name else title)
        if not self.size:
            return [heading]
        marks = "".join(_MARKS[kind] for kind in self._columns(width)[2])
        end = f"{self.size:#x}"
        scale = [f"0{end:>{len(marks) - 1}}"] if len(marks) > len(end) + 1 else []
        shares = []
        for mark, label in zip(_MARKS, LABELS, strict=True):
            if size := sum(region.end - region.start for region in self.regions if region.label == label):
                shares.append([mark, label, f"{size:,}", f"{100 * size / self.size:.1f} %"])

        largest = sorted(sorted(self.regions, key=lambda region: region.start - region.end)[:top])
        digits = len(end)
        rows = [
            [f"{r.start:#0{digits}x}", f"{r.end:#0{digits}x}", f"{r.end - r.start:,}", f"{r.entropy:.2f}", _content(r)]
            for r in largest
        ]
        hidden = len(self.regions) - len(rows)
        notes = [f"and {counted(hidden, 'smaller region')}"] if hidden else []
        return [
            heading,
            Drawing([self.sparkline(width), marks, *scale]),
            Table(["", "", "bytes", "share"], shares, "mlrr"),
            Heading("Regions"),
            Table(["start", "end", "bytes", "bits/byte", ""], rows, "mmrrl", notes),
        ]

    def pictures(self) -> list[Picture]:
        return [Picture("Entropy along the data", (11.2, 3.6), self._draw, "profile")] if self.size else []

    def _draw(self, axes: "Axes") -> None:
        offsets, means, kinds = self._columns(_PLOT_COLUMNS)
        edges = np.append(offsets, self.size).astype(np.float64)
        for kind, (label, colour) in enumerate(zip(LABELS, _COLOURS, strict=True)):
            if (here := kinds == kind).any():
                # The fill starts below zero, so that a constant region has a visible band too.
                tops = np.where(here, means, np.nan)
                area = axes.stairs(tops, edges, baseline=-0.4, fill=True, linewidth=0, label=label)
                area.set(facecolor=(colour, 0.6), edgecolor="white", hatch=_HATCHES[kind])
        axes.stairs(means, edges, baseline=None, color=INK, linewidth=0.7)
        axes.set(xlim=(0, edges[-1]), ylim=(-0.4, 8.2), ylabel="entropy, bits/byte")
        step = 1 << ((self.size - 1) // _TICKS).bit_length()
        ticks = range(0, self.size + 1, step)
        axes.set_xticks(ticks, [f"{tick:#x}" for tick in ticks])
        axes.set_xlabel(f"offset (windows of {self.window:,} bytes)")
        points_per_byte = extent(axes)[0] / self.size
        for region in self.regions:
            if region.byte is not None and (region.end - region.start) * points_per_byte > _BYTE_LABEL_POINTS:
                axes.text((region.start + region.end) / 2, 0.2, f"{region.byte:#04x}", ha="center", size=8)
        axes.grid(axis="y")
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=len(LABELS), borderaxespad=0)


def _content(region: Region) -> str:
    return region.label if region.byte is None else f"{region.label} {region.byte:#04x}"


def _run_starts(kinds: NDArray[np.uint8], fills: NDArray[np.uint8]) -> NDArray[np.intp]:
    return np.flatnonzero(np.append(True, (kinds[1:] != kinds[:-1]) | (fills[1:] != fills[:-1])))
