"""Writes frames of a size that is not known beforehand.

The bytes are those of `compress`, because blocks are cut only at multiples of the block size, however the data arrives.
"""

from __future__ import annotations

from huffpack.compression.parallel import MAX_DEFAULT_THREADS, encoding_threads, job_size, run_in_order, thread_count
from huffpack.core.frames.encoding import FRAME_HEAD, OPENING_SIZE, Encoder, Index, bound, summarize_blocks
from huffpack.fileio.transport import BufferPool, ThreadBuffer, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeAlias

    from huffpack.fileio.transport import Sink, Source

    Job: TypeAlias = tuple[Encoder, memoryview]


class FrameWriter:
    """Encodes jobs as the blocks of a frame, and keeps its index. After `finish` it starts another."""

    def __init__(self) -> None:
        self._index = Index()
        self._results = BufferPool()
        self._started = False
        self._opening = b""

    def put(self, blocks: bytes | memoryview, sink: Sink) -> None:
        """Append blocks that are already encoded for this position."""
        if not self._started:
            sink(FRAME_HEAD)
            self._started = True
        self._index.add(summarize_blocks(blocks))
        sink(blocks)

    def add(self, jobs: Iterable[Job], sink: Sink, threads: int = 1) -> None:
        """Each job starts a new block."""

        def placed() -> Iterator[tuple[Encoder, memoryview, int]]:
            position = self._index.position
            for encoder, data in jobs:
                yield self._job(encoder, data, position)
                position += len(data)

        run_in_order(placed(), self._encode, lambda result: self._deliver(result, sink), threads)

    def add_one(self, encoder: Encoder, data: memoryview, sink: Sink) -> None:
        """`add` for a single job, without the cost of setting up a series."""
        self._deliver(self._encode(self._job(encoder, data, self._index.position)), sink)

    def _job(self, encoder: Encoder, data: memoryview, position: int) -> tuple[Encoder, memoryview, int]:
        """Jobs come here in their order, before any thread has them."""
        if not position:
            self._opening = bytes(data[:OPENING_SIZE])
        return encoder, data, position

    def _encode(self, job: tuple[Encoder, memoryview, int]) -> tuple[memoryview, int]:
        encoder, data, position = job
        buffer = self._results.take(bound(len(data)))
        return buffer, encoder.blocks_into(data, position, buffer, self._opening)

    def _deliver(self, result: tuple[memoryview, int], sink: Sink) -> None:
        buffer, length = result
        self.put(buffer[:length], sink)
        self._results.give_back(buffer)

    def finish(self, encoder: Encoder, rest: memoryview, sink: Sink) -> None:
        """End the frame with `rest`, which may be empty."""
        if not self._started:
            sink(encoder.frame(rest))
            return
        if rest:
            self.add_one(encoder, rest, sink)
        sink(self._index.finish())
        self._started = False


class BlockCutter:
    """Takes data in pieces of any size, and holds back what does not yet fill a batch.

    At level 0 a batch is one block. Above it, a batch has a block for each thread, so that short writes use them all.
    """

    def __init__(self, encoder: Encoder, threads: int | None) -> None:
        thread_count(threads, 0)  # refuses a bad number now, rather than in mid-stream
        self._threads = threads
        self._encoder = encoder
        self._frame = FrameWriter()
        self.batch_size = encoder.block_size * (min(thread_count(threads), MAX_DEFAULT_THREADS) if encoder.level else 1)
        self.held = bytearray()
        """Always shorter than a batch. Callers may append to it, if it stays so."""

    def write(self, data: memoryview, sink: Sink) -> None:
        if self.held:
            room = self.batch_size - len(self.held)
            self.held += data[:room]
            if len(data) < room:
                return
            self.end_block(sink)
            data = data[room:]
        if whole := len(data) - len(data) % self.batch_size:
            self._add(data[:whole], sink)
        self.held += data[whole:]

    def _add(self, data: memoryview, sink: Sink) -> None:
        if len(data) <= self._encoder.block_size:
            self._frame.add_one(self._encoder, data, sink)
            return
        step = job_size(self._encoder)
        jobs = ((self._encoder, data[start : start + step]) for start in range(0, len(data), step))
        self._frame.add(jobs, sink, encoding_threads(self._encoder, self._threads, len(data)))

    def end_block(self, sink: Sink) -> None:
        if self.held:
            self._add(self._take_held(), sink)

    def end_frame(self, sink: Sink) -> None:
        if len(self.held) > self._encoder.block_size:
            self.end_block(sink)
        self._frame.finish(self._encoder, self._take_held(), sink)

    def _take_held(self) -> memoryview:
        held, self.held = self.held, bytearray()
        return memoryview(held)


def compress_stream(
    source: Source,
    sink: Sink,
    encoder: Encoder,
    *,
    note: bytes = b"",
    threads: int | None = None,
    size: int | None = None,
) -> None:
    """Compress all of `source` to one frame, in flat memory.

    `size` only guides the number of threads: the source may end before or after it.
    `note` is a whole, encoded note block to put first.
    """
    frame, inputs, step = FrameWriter(), ThreadBuffer(), job_size(encoder)
    rest = memoryview(b"")

    def full_jobs() -> Iterator[Job]:
        nonlocal rest
        while (count := fill(source, buffer := inputs.take(step)[:step], step)) == step:
            yield encoder, buffer
        rest = buffer[:count]

    if note:
        frame.put(note, sink)
    frame.add(full_jobs(), sink, encoding_threads(encoder, threads, size))
    frame.finish(encoder, rest, sink)
