"""Where the parts of an archive lie, learnt from its end without reading its data.

A frame ends with the length of its final block, and an index there gives the length of all that precedes it. So frames
are found last to first. Every size in a map has passed a check: a false one would shift all that follows it.
"""

from __future__ import annotations

import io
from bisect import bisect_right
from itertools import islice

from huffpack.core.decoding import (
    BACKLINK_SIZE,
    HEAD_SIZE,
    MAX_HEADER_SIZE,
    Scanner,
    check_head,
    final_length,
    measure_block,
    read_spans,
)
from huffpack.errors import HuffpackError, TruncatedError
from huffpack.fileio.transport import fill, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO

FRAMES_CHECKED = 4
"""How many of the last frames `check_end` looks at. All would make n appends take time n²."""

MAX_HOPS = 64
"""Where blocks are tiny, decoding a span takes less time than reading their headers one by one."""


class Span:
    """Whole blocks of one frame: about 4 MiB, or less at its end. They decode without any others."""

    __slots__ = ("length", "offset", "position", "size", "start")

    def __init__(self, offset: int, length: int, position: int, size: int) -> None:
        self.offset, self.length = offset, length  # in the archive
        self.position, self.size = position, size  # in the original bytes of its frame
        self.start = position  # in the original bytes of the whole archive

    def decode(self, data: bytes | memoryview) -> bytes:
        """The original bytes, from the `length` bytes at `offset`."""
        run = Scanner(self.offset, self.position).scan(data, self.size)
        if (run.length, run.size) != (self.length, self.size):
            raise HuffpackError(f"damaged data: the blocks at byte {self.offset:,} do not match their index")
        return run.decode()


class Archive:
    """Reads parts of the archive that fills a seekable file from `base` on. It moves the file's position."""

    look_behind = 1 << 14
    """What is read at a time while walking backwards, so that small frames come many at a time."""

    _window, _window_offset = memoryview(b""), 0

    def __init__(self, file: IO[bytes], base: int = 0) -> None:
        self._file, self._base, self._source = file, base, source_of(file)
        file.seek(0, io.SEEK_END)
        self.length = file.tell() - base

    def read(self, offset: int, length: int) -> memoryview:
        """Fewer bytes at the end of the file."""
        self._file.seek(self._base + offset)
        buffer = memoryview(bytearray(length))
        return buffer[: fill(self._source, buffer, length)]

    def _read_backwards(self, offset: int, length: int) -> memoryview:
        """`read`, for when the next one will be of the bytes just before."""
        start = offset - self._window_offset
        if start < 0 or start + length > len(self._window):
            if length > self.look_behind:
                return self.read(offset, length)
            self._window_offset = max(offset + length - self.look_behind, 0)
            start = offset - self._window_offset
            self._window = self.read(self._window_offset, start + length)
        return self._window[start : start + length]

    def frames_from_end(self) -> Iterator[list[Span]]:
        check_head(self.read(0, HEAD_SIZE), 0)
        end = self.length
        while end:
            try:
                spans = self._frame_before(end)
            except HuffpackError:
                raise TruncatedError(
                    f"the compressed data is cut short or damaged: no frame ends at byte {end:,}"
                ) from None
            yield spans
            end = spans[0].offset - HEAD_SIZE

    def _frame_before(self, end: int) -> list[Span]:
        length = final_length(bytes(self._read_backwards(max(end - BACKLINK_SIZE, 0), BACKLINK_SIZE)))
        offset = end - length
        if not length or offset < HEAD_SIZE:
            raise HuffpackError
        # The header must agree first: a cut file ends in any bytes at all, which may claim gigabytes.
        stated, size = measure_block(self._read_backwards(offset, min(length, MAX_HEADER_SIZE)), offset)
        if stated != length:
            raise HuffpackError
        block = self._read_backwards(offset, length)
        entries = read_spans(block, offset)
        if entries is None:  # the frame's only block, whose size nothing but its own check vouches for
            Scanner(offset, 0).scan(block).decode()
            entries, offset = [(length, size)], end
        offset -= sum(length for length, _ in entries)
        if offset < HEAD_SIZE:
            raise HuffpackError
        check_head(self._read_backwards(offset - HEAD_SIZE, HEAD_SIZE), offset - HEAD_SIZE)
        spans, position = [], 0
        for length, size in entries or [(0, 0)]:
            spans.append(Span(offset, length, position, size))
            offset, position = offset + length, position + size
        return spans

    def check_end(self) -> bool:
        """Raise HuffpackError unless the file is empty or ends with whole frames. False if it surely holds no data."""
        frames = list(islice(self.frames_from_end(), FRAMES_CHECKED)) if self.length else []
        return len(frames) == FRAMES_CHECKED or any(span.size for frame in frames for span in frame)


class FrameMap:
    """The spans of an archive, in order. Raises HuffpackError unless the archive is a series of whole frames."""

    def __init__(self, archive: Archive) -> None:
        self.archive = archive
        frames = list(archive.frames_from_end())
        self.frames = len(frames)
        self.spans = [span for frame in reversed(frames) for span in frame if span.size]
        self.size = 0
        for span in self.spans:
            span.start = self.size
            self.size += span.size

    def locate(self, target: int) -> tuple[int, Scanner]:
        """Where to start reading to reach the original byte `target`: at or before it, and a scanner for that place.

        Headers are not checked here. A false one gives a false position, which fails the check of the block there.
        """
        span = self.spans[bisect_right(self.spans, target, key=lambda span: span.start) - 1]
        offset, start = span.offset, span.start
        for _ in range(MAX_HOPS):
            length, size = measure_block(self.archive.read(offset, MAX_HEADER_SIZE), offset)
            if start + size > target or offset + length >= span.offset + span.length:
                break
            offset, start = offset + length, start + size
        position = span.position + start - span.start
        # From the head of a frame, its index can be checked too.
        return start, Scanner(offset, position) if position else Scanner(span.offset - HEAD_SIZE)
