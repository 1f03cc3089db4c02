"""Compression of data that arrives in pieces."""

from __future__ import annotations

import operator
import sys

from huffpack.codec.buffers import as_bytes
from huffpack.codec.parallel import JOB_SIZE, thread_count
from huffpack.codec.reading import decode_into, default_limit
from huffpack.codec.transport import Latch
from huffpack.codec.writing import BlockCutter
from huffpack.core.decoding import Run, Scanner
from huffpack.core.encoding import bound
from huffpack.core.memory import Output, copy_into
from huffpack.errors import HuffpackError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

FLUSH_BLOCK = 1
"""Put out all the data so far. The frame goes on."""

FLUSH_FRAME = 2
"""End the frame. More data starts another."""


def check_flush_mode(mode: int) -> None:
    if mode not in (FLUSH_BLOCK, FLUSH_FRAME):
        raise ValueError(f"mode must be FLUSH_BLOCK or FLUSH_FRAME, not {mode!r}")


class Compressor:
    """Compresses piece by piece. Without FLUSH_BLOCK, the results add up to what `compress` gives for the whole."""

    FLUSH_BLOCK = FLUSH_BLOCK
    FLUSH_FRAME = FLUSH_FRAME

    def __init__(self, *, order: int = 0, threads: int | None = None) -> None:
        self._cutter = BlockCutter(order, threads)
        self._latch = Latch()

    def compress(self, data: ReadableBuffer) -> bytes:
        """Take any buffer, and return the blocks that it completes, which may be none."""
        source = data if type(data) is bytes else as_bytes(data)
        cutter = self._cutter
        size = len(cutter.held) + len(source)
        if size < cutter.block_size and not self._latch.failure:
            cutter.held += source
            return b""
        return self._compress(memoryview(source), Output(bound(size)))

    def _compress(self, source: memoryview, output: Output) -> bytes:
        end = 0

        def append(blocks: bytes | memoryview) -> None:
            nonlocal end
            copy_into(output, end, blocks)
            end += len(blocks)

        with self._latch:
            self._cutter.write(source, append)
            return output.finish(end)

    def flush(self, mode: int = FLUSH_FRAME) -> bytes:
        """Return all that was held back. The compressor can be used again after either mode."""
        check_flush_mode(mode)
        output = bytearray()
        with self._latch:
            (self._cutter.end_frame if mode == FLUSH_FRAME else self._cutter.end_block)(output.extend)
            return bytes(output)


class Decompressor:
    """Restores one frame piece by piece. It returns only bytes that have passed their check, and an error is final.

    The data is whole only once `eof` is true. For a series of frames, give `unused_data` to a new Decompressor.
    """

    def __init__(self, *, threads: int | None = None) -> None:
        thread_count(threads, 0)  # refuses a bad number now, rather than in mid-stream
        self._threads = threads
        self._scanner = Scanner()
        self._input = bytearray()  # not yet scanned
        self._output = memoryview(b"")  # not yet returned
        self._wanted = 0  # until the input is this long, there is nothing to do
        self._latch = Latch()

    @property
    def eof(self) -> bool:
        """Whether the frame has ended, and all of its data has been returned."""
        return bool(self._scanner.frames) and not self._output and not self._latch.failure

    @property
    def needs_input(self) -> bool:
        """False if `decompress(b"")` would return more, or the frame has ended."""
        return not self._output and not self._scanner.frames

    @property
    def unused_data(self) -> bytes:
        """What came after the frame, once `eof` is true."""
        return bytes(self._input) if self.eof else b""

    def decompress(self, data: ReadableBuffer, max_length: int = -1) -> bytes:
        """Take any buffer, and return what can be restored so far: at most `max_length` bytes, unless it is negative.

        Without `max_length`, a call refuses to return more than the default limit of `decompress`.
        """
        source = data if type(data) is bytes else as_bytes(data)
        if len(self._input) + len(source) < self._wanted:
            self._input += source
            return b""
        if self.eof:
            raise EOFError("the frame has already ended")
        limit = sys.maxsize if operator.index(max_length) < 0 else max_length
        self._wanted = 0
        with self._latch:
            result = self._advance(source, limit)
        self._wanted = 0 if self._output else self._scanner.wanted
        return result

    def _advance(self, source: bytes | memoryview, limit: int) -> bytes:
        start = self._scanner.offset
        if self._input:
            self._input += source
            result = self._restore(memoryview(self._input), limit)
            del self._input[: self._scanner.offset - start]
        else:
            result = self._restore(memoryview(source), limit)
            self._input += memoryview(source)[self._scanner.offset - start :]
        return result

    def _restore(self, data: memoryview, limit: int) -> bytes:
        """Decodes a little past the limit, if it can, so that `needs_input` and `eof` are exact."""
        held, scanner = self._output, self._scanner
        runs: list[Run] = []
        size, used = len(held), 0
        while size <= limit and not scanner.frames:
            if not (run := scanner.scan(data[used:], min(limit - size, JOB_SIZE), True)).length:
                break
            runs.append(run)
            size, used = size + run.size, used + run.length
        if limit == sys.maxsize and size > default_limit(len(data)):
            raise HuffpackError(f"the data expands to {size:,} bytes at once; pass max_length to take it in parts")
        if runs:
            result = runs[0].decode() if len(runs) == 1 and not held else self._decode(runs, size)
            if size <= limit:
                self._output = memoryview(b"")
                return result
            held = memoryview(result)
        self._output = held[limit:]
        return bytes(held[:limit])

    def _decode(self, runs: list[Run], size: int) -> bytes:
        output = Output(size)
        copy_into(output, 0, self._output)
        decode_into(runs, memoryview(output)[len(self._output) :], self._threads)
        return output.finish(size)
