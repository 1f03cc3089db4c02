"""What the command does to one file, as Python functions."""

from __future__ import annotations

import io
import os
import stat
from contextlib import ExitStack

from huffpack.compression.reading import decompress_stream
from huffpack.compression.writing import compress_stream
from huffpack.core.frames.encoding import Encoder
from huffpack.fileio.checks import check_path_or_file, has_changed, is_path, refuse_own_input, source_changed
from huffpack.fileio.holes import SparseWriter
from huffpack.fileio.locking import AppendLock, is_appending
from huffpack.fileio.output import OutputFile
from huffpack.fileio.transport import sink_of, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import IO, TypeAlias

    from _typeshed import StrOrBytesPath

    from huffpack.compression.bases.files import Base
    from huffpack.fileio.transport import Sink

    File: TypeAlias = StrOrBytesPath | IO[bytes]


def compress_file(
    source: File,
    target: File,
    *,
    base: File | None = None,
    level: int = 0,
    order: int = 0,
    threads: int | None = None,
    overwrite: bool = False,
) -> None:
    """Compress a file to the very bytes that the command writes, which are those of `compress`.

    Each end is a path or a binary file object, which stays open. A target path appears whole or not at all, takes the
    mode and times of a source path, and is never the source itself. A source path that is written to meanwhile is an
    OSError.

    `base` is an earlier version: a file, a folder or a plain archive. Only what differs from it is stored, so it is
    needed again to restore the file. It is never written to.
    """
    plain = Encoder(order, level=level)

    def compress(file: IO[bytes], sink: Sink, opened: Base | None, size: int | None) -> None:
        if opened is None:
            compress_stream(source_of(file), sink, plain, threads=threads, size=size)
            return
        from huffpack.compression.bases.pairing import Pairing
        from huffpack.compression.bases.streams import compress_file_against

        name = os.path.basename(os.fsdecode(source)) if is_path(source) else ""
        compress_file_against(
            Pairing(opened), name, file, source_of(file), sink, plain=plain, threads=threads, size=size
        )

    _convert(compress, source, target, base, overwrite)


def decompress_file(
    source: File, target: File, *, base: File | Base | None = None, threads: int | None = None, overwrite: bool = False
) -> None:
    """Restore any archive, with the arguments and the care of compress_file(). Runs of zeros become holes."""

    def restore(file: IO[bytes], sink: Sink, opened: Base | None, size: int | None) -> None:
        decompress_stream(source_of(file), sink, base=opened, threads=threads, size=size)

    _convert(restore, source, target, base, overwrite, sparse=True)


def _convert(
    code: Callable[[IO[bytes], Sink, Base | None, int | None], None],
    source: File,
    target: File,
    base: File | Base | None,
    overwrite: bool,
    *,
    sparse: bool = False,
) -> None:
    check_path_or_file(source, "read")
    check_path_or_file(target, "write")
    with ExitStack() as stack:
        reader = stack.enter_context(io.FileIO(source)) if is_path(source) else source
        status = _regular_file(reader)
        inputs = [status] if status else []
        opened = None
        if base is not None:
            from huffpack.compression.bases.files import open_base

            if not is_path(base) and (base is source or base is target):
                raise ValueError("the base needs a file object of its own")
            opened = stack.enter_context(open_base(base))
            if opened and (place := os.fsdecode(target) if is_path(target) else _regular_file(target)):
                opened.refuse_target(place)
        if is_path(target):
            like = None if reader is source else status
            output = OutputFile(os.fsdecode(target), force=overwrite, inputs=inputs, like=like)
            writer: IO[bytes] = stack.enter_context(output).file
            sink: Sink = writer.write
        else:
            if written := _regular_file(target):
                refuse_own_input(getattr(target, "name", None), written, inputs)
            writer, sink = target, sink_of(target)
            if not sparse and is_appending(target):
                stack.enter_context(AppendLock(target))
                stack.callback(target.flush)
        if sparse:
            sink = stack.enter_context(SparseWriter(writer, sink)).write
        code(reader, sink, opened, status.st_size if status else None)
        if status and reader is not source and has_changed(os.fstat(reader.fileno()), status):
            raise source_changed(reader.name)


def _regular_file(file: IO[bytes]) -> os.stat_result | None:
    try:
        status = os.fstat(file.fileno())
    except (AttributeError, OSError):
        return None
    return status if stat.S_ISREG(status.st_mode) else None
