"""Reads compressed data forwards, from a source of any length, in flat memory."""

from __future__ import annotations

from huffpack.compression.parallel import JOB_SIZE, run_in_order, thread_count
from huffpack.core.frames.decoding import Run, Scanner
from huffpack.errors import HuffpackError
from huffpack.fileio.transport import BufferPool, ThreadBuffer, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from types import EllipsisType

    from huffpack.core.frames.partners import Partners
    from huffpack.fileio.transport import Sink, Source

READ_AHEAD = 1 << 15
"""What is asked of a source beyond the need of the moment. Small frames come many at a time."""

MAX_STEP = 16 << 20
"""More than any block of data. A longer index gets its memory only as its bytes really arrive."""

LEAST_LIMIT = 4 << 30


def default_limit(compressed: int) -> int:
    """The most that headers alone may make us allocate."""
    return max(LEAST_LIMIT, 1000 * compressed)


def check_size(what: str, size: int, limit: int | EllipsisType | None, compressed: int, advice: str = "") -> None:
    """Refuse a result of `size` bytes above `limit`, which is a caller's `max_output_size`."""
    if limit is ...:
        limit = default_limit(compressed) if size > LEAST_LIMIT else None
    if limit is not None and size > limit:
        raise HuffpackError(
            f"{what} {size:,} bytes, above the limit of {limit:,}; pass max_output_size=None to lift it{advice}"
        )


def _rounded(size: int) -> int:
    """Up to a power of two, so that a buffer seldom has to grow, and a small file still gets a small one."""
    return 1 << (size - 1).bit_length()


class RunReader:
    """Cuts a source into runs of whole blocks. A run is valid until the thread that took it takes another."""

    def __init__(self, source: Source, scanner: Scanner | None = None) -> None:
        self.scanner = scanner or Scanner()
        self.source = source
        self._buffers = ThreadBuffer()
        self._rest = memoryview(b"")  # read, but not yet scanned
        self._ratio = 0.0  # compressed to original, in the last run

    def take(self, budget: int) -> Run | None:
        """The next blocks, as `Scanner.scan` cuts them, or None at the end. Waits for no more than one block."""
        mine = self._buffers.view
        expected = int(budget * self._ratio)
        if self._rest and (mine is None or self._rest.obj is not mine.obj):
            self._refill(0, 0)  # its owner will soon overwrite the buffer that it is in
        while not (run := self.scanner.scan(self._rest, budget)).length:
            if not self._refill(self.scanner.wanted - len(self._rest), expected):
                self.scanner.finish(len(self._rest))
                return None
        self._rest = self._rest[run.length :]
        self._ratio = min(run.length / (run.size + 1), 1.0)
        return run

    def _refill(self, needed: int, expected: int) -> int:
        """Move the rest to this thread's buffer, and read `needed` more bytes or up to the `expected` in all."""
        kept = len(self._rest)
        needed = min(needed, max(kept, MAX_STEP))
        size = max(kept + needed, expected) + READ_AHEAD
        buffer = self._buffers.take(_rounded(size))
        buffer[:kept] = self._rest
        count = fill(self.source, buffer[kept:size], needed)
        self._rest = buffer[: kept + count]
        return count


def decode_into(runs: Iterable[Run], target: memoryview, threads: int | None) -> int:
    """Decode runs one after the other into `target`, which they must fit. Returns their size."""
    done = 0

    def jobs() -> Iterator[tuple[Run, memoryview]]:
        nonlocal done
        for run in runs:
            done += run.size
            yield run, target[done - run.size : done]

    run_in_order(jobs(), lambda job: job[0].decode_into(job[1]), lambda _: None, thread_count(threads, len(target)))
    return done


def decompress_stream(
    source: Source, sink: Sink, *, base: Partners | None = None, threads: int | None = None, size: int | None = None
) -> int:
    """Restore all the frames of `source`, and return how many there were. Only checked bytes reach the sink.

    `size`, the length of the source if known, only guides the number of threads.
    """
    reader, results = RunReader(source, Scanner(base=base)), BufferPool()

    def decode(run: Run) -> tuple[memoryview, int]:
        buffer = results.take(_rounded(run.size))
        run.decode_into(buffer)
        return buffer, run.size

    def deliver(result: tuple[memoryview, int]) -> None:
        buffer, length = result
        sink(buffer[:length])
        results.give_back(buffer)

    run_in_order(iter(lambda: reader.take(JOB_SIZE), None), decode, deliver, thread_count(threads, size))
    return reader.scanner.frames
