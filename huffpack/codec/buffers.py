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

ONE_CALL = 32 << 20
"""The most that one thread does in one call to the core, so that Ctrl-C is answered."""


def as_bytes(data: ReadableBuffer) -> memoryview:
    """A flat view of the bytes that `tobytes()` would give. Only a buffer that is not contiguous is copied."""
    view = memoryview(data)
    if "O" in view.format:
        raise TypeError("an array of Python objects holds addresses, not data")
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def compress(data: ReadableBuffer, *, order: int = 0, threads: int | None = None) -> bytes:
    """Compress any buffer to one frame."""
    source = data if type(data) is bytes else as_bytes(data)
    encoder = Encoder(order)
    threads = thread_count(threads, len(source))
    if threads == 1 and len(source) <= ONE_CALL:
        return encoder.frame(source)
    output = Output(bound(len(source)))
    return output.finish(_compress_into(encoder, memoryview(source), output, threads))


def _compress_into(encoder: Encoder, source: memoryview, output: Output, threads: int) -> int:
    index = Index()
    end = 0
    free: list[memoryview] = []
    step = max(JOB_SIZE, encoder.block_size)

    def append(data: bytes | memoryview) -> None:
        nonlocal end
        copy_into(output, end, data)
        end += len(data)

    def work(position: int) -> tuple[memoryview, int]:
        buffer = free.pop() if free else memoryview(Output(bound(step)))
        return buffer, encoder.blocks_into(source[position : position + step], position, buffer)

    def deliver(result: tuple[memoryview, int]) -> None:
        buffer, length = result
        index.add(outline(buffer[:length]))
        append(buffer[:length])
        free.append(buffer)

    append(FRAME_HEAD)
    if threads == 1:
        for position in range(0, len(source), ONE_CALL):
            target = memoryview(output)[end:]
            length = encoder.blocks_into(source[position : position + ONE_CALL], position, target)
            index.add(outline(target[:length]))
            end += length
    else:
        run_in_order(range(0, len(source), step), work, deliver, threads)
    append(index.finish())
    return end


def decompress(
    data: ReadableBuffer, *, max_output_size: int | EllipsisType | None = ..., threads: int | None = None
) -> bytes:
    """Restore one or more frames."""
    source = data if type(data) is bytes else as_bytes(data)
    whole = scan_all(source)
    if max_output_size is ...:
        max_output_size = max(4 << 30, 1000 * len(source))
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
    """Restore one or more frames to the start of `out`, and return how many bytes that is."""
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
