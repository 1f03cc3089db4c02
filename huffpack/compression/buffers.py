"""Compression from one buffer to another."""

from __future__ import annotations

from huffpack.compression.parallel import JOB_SIZE, encoding_threads, job_size, thread_count
from huffpack.compression.reading import check_size, decode_into
from huffpack.compression.writing import FrameWriter
from huffpack.core.base.memory import Output, copy_into, overlap, own_view
from huffpack.core.frames.decoding import Run, Scanner, scan_all
from huffpack.core.frames.encoding import Encoder, bound
from huffpack.errors import HuffpackError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import EllipsisType
    from typing import Any

    from _typeshed import ReadableBuffer, WriteableBuffer

    from huffpack.core.frames.partners import Partners

ONE_CALL = 32 << 20
"""The most that one thread does in one call to the core, so that Ctrl-C is answered."""

MOST_ASIDE = 4 << 20
"""The longest job whose result waits in a buffer of its own."""


def _view(data: Any) -> memoryview:
    try:
        return own_view(data)
    except ValueError:
        if not hasattr(data, "dtype"):
            raise
        return memoryview(data.view(f"V{data.itemsize}"))  # numpy has no buffer format for dates or bfloat16


def as_bytes(data: ReadableBuffer) -> memoryview:
    """A flat view of the bytes that `tobytes()` would give. Only a buffer that is not contiguous is copied."""
    view = _view(data)
    if "O" in "".join(view.format.split(":")[::2]):  # field names stand between colons
        raise TypeError("an array of Python objects holds addresses, not data")
    if not view.nbytes:  # cast() refuses a shape with a zero in it
        return memoryview(bytearray())
    return view.cast("B") if view.c_contiguous else memoryview(view.tobytes())


def compress(data: ReadableBuffer, *, level: int = 0, order: int = 0, threads: int | None = None) -> bytes:
    """Compress any buffer to one frame.

    `level` 1 to 9 also finds repeats, and `order` 1 or 2 chooses each byte's code by that many bytes before it. Both
    are smaller and slower. `threads=None` uses the usable cores on large input. The result does not depend on the
    threads or on the CPU.
    """
    return compress_with(Encoder(order, None, level), data if type(data) is bytes else as_bytes(data), threads)


def compress_with(encoder: Encoder, source: bytes | memoryview, threads: int | None, note: bytes = b"") -> bytes:
    """One frame of a flat buffer. `note` is a whole, encoded note block to put first."""
    if is_one_call(encoder, threads, len(source)):
        return encoder.frame(source, note)
    output = Output(len(note) + bound(len(source)))
    threads = encoding_threads(encoder, threads, len(source))
    return output.finish(_write_frame(encoder, note, memoryview(source), output, threads))


def is_one_call(encoder: Encoder, threads: int | None, size: int) -> bool:
    """Whether `size` bytes are too few for several threads, and too soon done to keep Ctrl-C waiting."""
    if size <= encoder.block_size and (threads is None or (type(threads) is int and threads >= 0)):
        return True  # the common case, without further calls
    most = job_size(encoder, ONE_CALL) if encoding_threads(encoder, threads, size) == 1 else encoder.block_size
    return size <= most


def _share(left: int, threads: int, most: int) -> int:
    """The size of the next job. Long jobs stream best from memory, and short ones let the threads end together."""
    return min(max(left // (2 * threads), JOB_SIZE // 2), most)


def _write_frame(encoder: Encoder, note: bytes, source: memoryview, output: Output, threads: int) -> int:
    """Returns the frame's length. Every view of the output ends with this call."""
    frame, end = FrameWriter(), 0

    def accept(written: bytes | memoryview) -> None:
        nonlocal end
        end += len(written)

    def append(data: bytes | memoryview) -> None:
        copy_into(output, end, data)
        accept(data)

    def jobs() -> Iterator[tuple[Encoder, memoryview]]:
        rest = source
        while rest:
            step = job_size(encoder, _share(len(rest), threads, MOST_ASIDE))
            yield encoder, rest[:step]
            rest = rest[step:]

    frame.put(note, append)
    if threads == 1:
        step = job_size(encoder, ONE_CALL)
        for position in range(0, len(source), step):
            target = memoryview(output)[end:]
            length = encoder.blocks_into(source[position : position + step], position, target, source)
            frame.put(target[:length], accept)
    else:
        # A job's place is known only once those before it are done, so it is encoded aside and then copied.
        frame.add(jobs(), append, threads)
    frame.finish(encoder, source[:0], append)
    return end


def decompress(
    data: ReadableBuffer, *, max_output_size: int | EllipsisType | None = ..., threads: int | None = None
) -> bytes:
    """Restore one or more frames. Bad data of any kind raises HuffpackError.

    Data that expands past `max_output_size` is refused before anything is allocated. The default is the larger of
    4 GiB and 1,000 times the input, and None lifts it.
    """
    source = data if type(data) is bytes else as_bytes(data)
    whole = scan_all(source)
    check_size("the data expands to", whole.size, max_output_size, len(source), ", or stream it with huffpack.open()")
    threads = thread_count(threads, whole.size)
    if threads == 1 and whole.size <= ONE_CALL:
        return whole.decode()
    output = Output(whole.size)
    decode_in_parts(memoryview(source), memoryview(output), threads)
    return output.finish(whole.size)


def decompress_into(data: ReadableBuffer, out: WriteableBuffer, *, threads: int | None = None) -> int:
    """Restore one or more frames to the start of `out`, and return how many bytes that is.

    A buffer that is too short is refused before anything is written. After damaged data its content is unspecified.
    """
    source = data if type(data) is bytes else as_bytes(data)
    target = _view(out)
    if target.readonly or not target.c_contiguous:
        raise TypeError("out must be a writable, C-contiguous buffer")
    target = as_bytes(target)
    if overlap(source, target):
        raise ValueError("out overlaps the compressed data")
    whole = scan_all(source)
    if whole.size > len(target):
        raise HuffpackError(f"the data expands to {whole.size:,} bytes, but out holds only {len(target):,}")
    threads = thread_count(threads, whole.size)
    if threads == 1 and whole.size <= ONE_CALL:
        whole.decode_into(target)
    else:
        decode_in_parts(memoryview(source), target[: whole.size], threads)
    return whole.size


def decode_in_parts(source: memoryview, target: memoryview, threads: int, base: Partners | None = None) -> None:
    """Restore scanned frames into a `target` of just their size, a job at a time."""

    def runs() -> Iterator[Run]:
        scanner, left = Scanner(base=base), len(target)
        while (run := scanner.scan(source[scanner.offset :], _share(left, threads, ONE_CALL))).length:
            left -= run.size
            yield run

    if decode_into(runs(), target, threads) != len(target):
        raise HuffpackError("the compressed data changed while it was being decoded")
