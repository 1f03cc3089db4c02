"""Compression from one buffer to another."""

from __future__ import annotations

from huffpack.codec.parallel import JOB_SIZE, run_in_order, thread_count
from huffpack.core.decoding import Run, Scanner, scan_all
from huffpack.core.encoding import FRAME_HEAD, Encoder, Index, bound, outline
from huffpack.core.memory import Output, copy_into, overlap
from huffpack.errors import HuffpackError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import EllipsisType

    from _typeshed import ReadableBuffer, WriteableBuffer

ALWAYS_ALLOWED = 4 << 30

ONE_CALL = 32 << 20
"""The most that one thread does in one call to the core, so that Ctrl-C is answered."""


def as_bytes(data: ReadableBuffer) -> memoryview:
    """A flat view of the bytes that `tobytes()` would give. Only a buffer that is not contiguous is copied."""
    view = memoryview(data)
    if "O" in "".join(view.format.split(":")[::2]):  # field names stand between colons
        raise TypeError("an array of Python objects holds addresses, not data")
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def compress(data: ReadableBuffer, *, order: int = 0, threads: int | None = None) -> bytes:
    """Compress any buffer to one frame.

    `order` 1 or 2 chooses each byte's code by that many bytes before it, which is smaller and slower. `threads=None`
    uses the usable cores on large input. The result does not depend on the threads or on the CPU.
    """
    return compress_with(Encoder(order), data if type(data) is bytes else as_bytes(data), threads)


def compress_with(
    encoder: Encoder, source: bytes | memoryview, threads: int | None, note: bytes | None = None
) -> bytes:
    """One frame of a flat buffer. `note` is a whole, encoded note block to put first."""
    threads = thread_count(threads, len(source))
    if threads == 1 and len(source) <= ONE_CALL and note is None:
        return encoder.frame(source)
    note = note or b""
    frame = _Frame(len(note) + bound(len(source)))
    frame.append_blocks(note)
    if threads == 1:
        frame.encode(encoder, memoryview(source))
    else:
        frame.encode_on_threads(encoder, memoryview(source), threads)
    return frame.finish()


def _whole_blocks(encoder: Encoder, size: int) -> int:
    return max(1, size // encoder.block_size) * encoder.block_size


class _Frame:
    """A frame that grows inside the bytes object that it will be."""

    def __init__(self, capacity: int) -> None:
        self.output = Output(capacity)
        self.index = Index()
        self.end = 0
        self.append(FRAME_HEAD)

    def append(self, data: bytes | memoryview) -> None:
        copy_into(self.output, self.end, data)
        self.end += len(data)

    def append_blocks(self, blocks: bytes | memoryview) -> None:
        self.index.add(outline(blocks))
        self.append(blocks)

    def encode(self, encoder: Encoder, source: memoryview) -> None:
        step = _whole_blocks(encoder, ONE_CALL)
        for position in range(0, len(source), step):
            target = memoryview(self.output)[self.end :]
            length = encoder.blocks_into(source[position : position + step], position, target)
            self.index.add(outline(target[:length]))
            self.end += length

    def encode_on_threads(self, encoder: Encoder, source: memoryview, threads: int) -> None:
        """A job's place is known only once those before it are done, so it is encoded aside and then copied."""
        step = _whole_blocks(encoder, JOB_SIZE)
        free: list[memoryview] = []

        def work(position: int) -> tuple[memoryview, int]:
            try:
                buffer = free.pop()
            except IndexError:
                buffer = memoryview(Output(bound(step)))
            return buffer, encoder.blocks_into(source[position : position + step], position, buffer)

        def deliver(result: tuple[memoryview, int]) -> None:
            buffer, length = result
            self.append_blocks(buffer[:length])
            free.append(buffer)

        run_in_order(range(0, len(source), step), work, deliver, threads)

    def finish(self) -> bytes:
        self.append(self.index.finish())
        return self.output.finish(self.end)


def decompress(
    data: ReadableBuffer, *, max_output_size: int | EllipsisType | None = ..., threads: int | None = None
) -> bytes:
    """Restore one or more frames. Bad data of any kind raises HuffpackError.

    Data that expands past `max_output_size` is refused before anything is allocated. The default is the larger of
    4 GiB and 1,000 times the input, and None lifts it.
    """
    source = data if type(data) is bytes else as_bytes(data)
    whole = scan_all(source)
    if max_output_size is ...:
        max_output_size = max(ALWAYS_ALLOWED, 1000 * len(source)) if whole.size > ALWAYS_ALLOWED else None
    if max_output_size is not None and whole.size > max_output_size:
        raise HuffpackError(
            f"the data expands to {whole.size:,} bytes, above the limit of {max_output_size:,}; "
            "pass max_output_size=None to lift it, or stream the data with huffpack.open()"
        )
    threads = thread_count(threads, whole.size)
    if threads == 1 and whole.size <= ONE_CALL:
        return whole.decode()
    output = Output(whole.size)
    _decode_in_parts(memoryview(source), memoryview(output), threads)
    return output.finish(whole.size)


def decompress_into(data: ReadableBuffer, out: WriteableBuffer, *, threads: int | None = None) -> int:
    """Restore one or more frames to the start of `out`, and return how many bytes that is.

    A buffer that is too short is refused before anything is written. After damaged data its content is unspecified.
    """
    source = data if type(data) is bytes else as_bytes(data)
    target = memoryview(out)
    if target.readonly or not target.c_contiguous:
        raise TypeError("out must be a writable, C-contiguous buffer")
    if overlap(source, target):
        raise ValueError("out overlaps the compressed data")
    whole = scan_all(source)
    if whole.size > target.nbytes:
        raise HuffpackError(f"the data expands to {whole.size:,} bytes, but out holds only {target.nbytes:,}")
    threads = thread_count(threads, whole.size)
    if threads == 1 and whole.size <= ONE_CALL:
        whole.decode_into(target)
    else:
        _decode_in_parts(memoryview(source), as_bytes(target), threads)
    return whole.size


def _decode_in_parts(source: memoryview, target: memoryview, threads: int) -> None:
    def jobs() -> Iterator[tuple[Run, memoryview]]:
        scanner, done = Scanner(), 0
        while (run := scanner.scan(source[scanner.offset :], 4 * JOB_SIZE)).length:
            yield run, target[done : done + run.size]
            done += run.size

    run_in_order(jobs(), lambda job: job[0].decode_into(job[1]), lambda _: None, threads)
