"""Tells from a sample whether a level would save much more than level 0 does."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from huffpack.core.frames.encoding import Encoder

SAMPLED_LEVEL = 3

_WINDOW = 1 << 16
_SHORTEST_WINDOW = 1 << 14  # in less, the repeats of prose do not show
_SAMPLED_SHARE = 1 / 128  # level 3 is about five times as slow as the analysis, and should add little to it
_FIRST_STRIDE = 1 << 20
_MAX_WINDOWS = 8
_MUCH_SMALLER = 0.85  # of the size at level 0; a window has fewer repeats to find than the whole data
_LEAST_SAVING = 256  # bytes


class LevelSample:
    """Evenly spaced windows of data whose length is not known beforehand.

    They are compressed only when a report is shown, since for short data that takes half as long as the analysis.
    """

    def __init__(self) -> None:
        self._windows: list[bytes] = []
        self._stride, self._seen = _FIRST_STRIDE, 0

    def update(self, piece: memoryview) -> None:
        start, self._seen = self._seen, self._seen + len(piece)
        if start and (lacking := _WINDOW - len(self._windows[-1])):
            self._windows[-1] += piece[:lacking]
        while (position := len(self._windows) * self._stride) < self._seen:
            if len(self._windows) == _MAX_WINDOWS:
                self._windows, self._stride = self._windows[::2], 2 * self._stride
            self._windows.append(bytes(piece[position - start :][:_WINDOW]))

    @cached_property
    def _sizes(self) -> tuple[int, int]:
        """What all the data would take at level 0 and at SAMPLED_LEVEL, if it were like the windows."""
        # The start of a file is the least like the rest, so it counts only where there is little else.
        windows = self._windows[1:] if self._seen >= _FIRST_STRIDE + _SHORTEST_WINDOW else self._windows
        length = max(_SHORTEST_WINDOW, int(_SAMPLED_SHARE * self._seen / max(len(windows), 1)))
        windows = [window[:length] for window in windows]
        sampled = sum(map(len, windows)) or 1
        plain, matched = (
            sum(map(len, map(Encoder(level=level).frame, windows))) * self._seen // sampled
            for level in (0, SAMPLED_LEVEL)
        )
        return plain, matched

    def saving(self, compressed_size: int) -> float:
        """The share of `compressed_size` that SAMPLED_LEVEL should save, or 0 if that is not worth saying."""
        plain, matched = self._sizes
        before = min(plain, compressed_size)  # the real size is the smaller where numbers were coded by their type
        return 1 - matched / before if matched <= min(_MUCH_SMALLER * before, before - _LEAST_SAVING) else 0.0

    def __getstate__(self) -> dict[str, Any]:
        """A pickled report holds figures, and none of the data."""
        return {"_sizes": self._sizes}
