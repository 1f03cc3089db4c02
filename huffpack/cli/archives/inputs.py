"""Reads an input of the command, and notices if it changes meanwhile."""

from __future__ import annotations

import io
import os
import stat
import sys
from contextlib import suppress

from huffpack.errors import HuffpackError
from huffpack.fileio.checks import has_changed, source_changed
from huffpack.fileio.output import remove
from huffpack.fileio.transport import fill, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from huffpack.cli.archives.progress import Progress
    from huffpack.compression.bases.files import Base

STANDARD = "-"
SUFFIX = ".huff"


def name_of(path: str) -> str:
    return "stdin" if path == STANDARD else path or "''"


def is_archive_name(path: str) -> bool:
    return path.endswith(SUFFIX) and path != SUFFIX and path[-len(SUFFIX) - 1] not in ("/", os.sep)


def widen_pipe(descriptor: int) -> None:
    """If it is a pipe, let it hold a whole job. At the usual 64 KiB, its two ends mostly wait for each other."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)


class InputFile:
    """An open input. It is read, never mapped: a mapped file that shrinks would crash the program."""

    def __init__(self, path: str, progress: Progress) -> None:
        self.path = path
        self.file = open(0 if path == STANDARD else path, "rb", buffering=0, closefd=path != STANDARD)  # noqa: SIM115
        self.status = os.fstat(self.file.fileno())
        regular = stat.S_ISREG(self.status.st_mode)
        self.is_file = regular and path != STANDARD
        self.size = self.status.st_size if regular else None
        self.consumed = 0
        if not regular:
            widen_pipe(self.file.fileno())
        self._source, self._progress = source_of(self.file), progress

    def read_into(self, buffer: memoryview) -> int:
        count = self._source(buffer)
        self.consumed += count
        self._progress.advance(count)
        return count

    def has_changed(self) -> bool:
        return self.size is not None and has_changed(os.fstat(self.file.fileno()), self.status)

    def matches(self, archive: io.FileIO, threads: int | None, base: Base | None) -> bool:
        """Decode the archive just made, and raise if it is bad. Returns whether it equals this file as it is now.

        Times alone can miss an edit: their clock is coarse, and writes through a mapping need not move it.
        """
        from huffpack.compression.reading import decompress_stream

        self.file.seek(0)
        current, same, size = bytearray(), True, 0

        def compare(restored: bytes | memoryview) -> None:
            nonlocal same, size, current
            length = len(restored)
            if len(current) < length:
                current = bytearray(length)
            same = same and fill(self._source, memoryview(current)[:length], length) == length
            same = same and current.startswith(restored)
            size += length
            self._progress.advance(length)

        try:
            decompress_stream(source_of(archive), compare, base=base, threads=threads, size=self.consumed)
            if size != self.consumed:
                raise HuffpackError(f"it holds {size:,} bytes of {self.consumed:,}")
        except HuffpackError as error:
            raise HuffpackError(f"the new archive failed its check, so nothing was changed: {error}") from None
        return same and not self.file.read(1)

    def remove(self, *, unchanged: bool) -> None:
        """Only if it is `unchanged`, by its times too, and its name still leads to it."""
        changed = not unchanged or self.has_changed()
        self.file.close()  # Windows cannot remove an open file
        if changed or not os.path.samestat(os.lstat(self.path), self.status):
            raise source_changed(self.path, ", so it was not removed")
        remove(self.path)
