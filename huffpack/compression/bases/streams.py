"""Compresses a file of any kind against a base, in flat memory."""

from __future__ import annotations

import io
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING

from huffpack.compression.bases.writing import SMALL_INPUT, write_frame
from huffpack.compression.containers.sniffing import ZIP_SIGNATURE, sniff
from huffpack.compression.parallel import JOB_SIZE, encoding_threads
from huffpack.compression.stored import Archive
from huffpack.compression.writing import compress_stream
from huffpack.fileio.transport import ThreadBuffer, can_seek, fill, is_plain_file, replaying, source_of

if TYPE_CHECKING:
    from huffpack.compression.bases.pairing import Pairing
    from huffpack.compression.containers.layouts import TensorLayout
    from huffpack.core.frames.encoding import Encoder
    from huffpack.fileio.transport import Sink, Source

SHORT_PART = 1 << 15
"""Bytes. Shorter parts count for no thread at level 0: handing the GIL back and forth takes longer than coding them."""


def find_layout(file: IO[bytes], source: Source, stack: ExitStack) -> tuple[TensorLayout | None, Source]:
    """`sniff` of a `source` that reads `file`, which also knows zip files. Those from a pipe wait on the disk."""
    start = file.tell() if is_plain_file(file) and can_seek(file) else None
    head = memoryview(bytearray(len(ZIP_SIGNATURE)))
    count = fill(source, head, len(head))
    source = replaying(head[:count], source if count == len(head) else None)
    if head != ZIP_SIGNATURE:
        return sniff(source)
    from huffpack.compression.containers.zips import zip_layout

    if start is None:
        import tempfile

        file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        start, buffer = 0, memoryview(bytearray(JOB_SIZE))
        while count := source(buffer):
            file.write(buffer[:count])
        file.seek(0)
        source = source_of(file)
    resume = file.tell()
    layout = zip_layout(Archive(file, start))
    file.seek(resume)
    return layout, source


def compress_against(
    pairing: Pairing,
    name: str,
    layout: TensorLayout | None,
    source: Source,
    sink: Sink,
    *,
    plain: Encoder,
    threads: int | None = None,
    size: int | None = None,
) -> bool:
    """compress_stream() with a base, of what find_layout() gave. `name` is the file's, as a folder would have it.

    Returns whether the base was of any use. If not, the result is that of compress_stream().
    """
    (parts, files), base, buffers = pairing.plan(layout, name, plain), pairing.base, ThreadBuffer()
    if not files:
        compress_stream(source, sink, plain, threads=threads, size=size)
        return False

    def take(length: int) -> memoryview:
        buffer = buffers.take(length)[:length]
        return buffer[: fill(source, buffer, length)]

    head = bytes(take(SMALL_INPUT))
    is_small, description = len(head) < SMALL_INPUT, base.description(files)
    source = replaying(memoryview(head), None if is_small else source)
    paired, alone = bytearray(), bytearray()
    in_short_parts = sum(part.length for part in parts if part.length < SHORT_PART and not plain.level)
    threads = 1 if is_small else encoding_threads(plain, threads, size and max(size - in_short_parts, 1))
    write_frame(take, paired.extend if is_small else sink, parts, base, description, threads=threads)
    base.check_unchanged(files)
    if is_small:
        compress_stream(source_of(io.BytesIO(head)), alone.extend, plain, size=len(head))
        sink(bytes(min(alone, paired, key=len)))
    return not is_small or len(paired) < len(alone)


def compress_file_against(
    pairing: Pairing,
    name: str,
    file: IO[bytes],
    source: Source,
    sink: Sink,
    *,
    plain: Encoder,
    threads: int | None = None,
    size: int | None = None,
) -> bool:
    """compress_against() of a `source` that reads `file`."""
    with ExitStack() as stack:
        layout, source = find_layout(file, source, stack)
        return compress_against(pairing, name, layout, source, sink, plain=plain, threads=threads, size=size)
