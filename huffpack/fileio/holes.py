"""Leaves runs of zeros in a regular file as holes, which take no room on the disk."""

from __future__ import annotations

import io
import os
import stat

from huffpack.fileio.locking import is_appending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from huffpack.fileio.transport import Sink

HOLE_SIZE = 1 << 15
"""Data is compared with zeros in pieces of this size. Most comparisons end at the first byte."""

_ZEROS = bytes(HOLE_SIZE)


def find_holes(data: bytes | memoryview) -> list[list[int]]:
    """The start and stop of each."""
    holes: list[list[int]] = []
    for start in range(0, len(data) - HOLE_SIZE + 1, HOLE_SIZE):
        if not data[start] and _ZEROS.startswith(data[start : start + HOLE_SIZE]):
            if holes and holes[-1][1] == start:
                holes[-1][1] += HOLE_SIZE
            else:
                holes.append([start, start + HOLE_SIZE])
    return holes


class SparseWriter:
    """`write` passes data to `sink`, which writes to `file`, but seeks past zeros where that leaves the same content.

    The file has its full length once the `with` block has ended.
    """

    def __init__(self, file: Any, sink: Sink) -> None:
        self._file, self._sink = file, sink
        self._can_skip: bool | None = None  # asked at the first zeros
        self._ends_in_hole = False
        self.written = 0

    def write(self, data: bytes | memoryview) -> None:
        view, done = memoryview(data), 0
        self.written += len(view)
        for start, stop in self._holes_in(view):
            if start > done:
                self._sink(view[done:start])
            self._file.flush()
            self._file.seek(stop - start, io.SEEK_CUR)
            done, self._ends_in_hole = stop, True
        if done < len(view):
            self._sink(view[done:])
            self._ends_in_hole = False

    def _holes_in(self, view: memoryview) -> list[list[int]]:
        holes = [] if self._can_skip is False else find_holes(view)
        if holes and self._can_skip is None:
            self._can_skip = _can_have_holes(self._file)
        return holes if self._can_skip else []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._ends_in_hole and os.fstat(self._file.fileno()).st_size < self._file.tell():
            self._file.truncate()


def _can_have_holes(file: Any) -> bool:
    """Only past the end of a regular file: older content, or that of a disk, would show through."""
    raw = file.raw if isinstance(file, (io.BufferedWriter, io.BufferedRandom)) else file
    if type(raw) is not io.FileIO or is_appending(raw):
        return False
    status = os.fstat(raw.fileno())
    return stat.S_ISREG(status.st_mode) and file.tell() >= status.st_size
