"""Adds a frame to an archive without endangering those before it."""

from __future__ import annotations

import io
import os
from contextlib import suppress

from huffpack.compression.files.raw import RawWriter
from huffpack.compression.stored import Archive
from huffpack.compression.walking import closing_index
from huffpack.core.frames.framemap import check_end
from huffpack.errors import HuffpackError
from huffpack.fileio.checks import is_path
from huffpack.fileio.transport import can_seek

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

    from _typeshed import StrOrBytesPath

    from huffpack.compression.writing import BlockCutter


def prepare_to_append(file: IO[bytes]) -> bool:
    """Move to the end, having made sure that what is added there can be read. Returns whether any data precedes it."""
    if not can_seek(file):  # a pipe has no past to check
        return False
    before, has_data = file.tell(), False
    try:
        if file.readable():
            has_data = check_end(Archive(file))
        elif path := _readable_path(file):
            file.flush()
            with open(path, "rb", buffering=0) as reopened:
                has_data = check_end(Archive(reopened))
    except HuffpackError as error:
        file.seek(before)
        raise type(error)(f"cannot append: {error}") from None
    file.seek(0, io.SEEK_END)
    return has_data


def _readable_path(file: IO[bytes]) -> StrOrBytesPath | None:
    """Where a write-only file can be read. Its descriptor is the surer way: stdout has no name, and a name can move."""
    paths = [getattr(file, "name", None)]
    if os.name == "posix":
        with suppress(AttributeError, OSError):
            paths.insert(0, f"/proc/self/fd/{file.fileno()}")
    return next((path for path in paths if is_path(path) and os.path.isfile(path) and os.access(path, os.R_OK)), None)


class RawAppender(RawWriter):
    """Appends to a regular file of its own, which is open for reading too.

    A frame that never ends would make the whole archive fail. So after a failure, closing takes the file back to the
    last flush, and ends the frame there.
    """

    def __init__(self, file: IO[bytes], cutter: BlockCutter) -> None:
        super().__init__(file, True, cutter)
        self._write, self._sink = self._sink, self._append
        self._start: int | None = None  # the offset of the frame that has not ended
        self._offered = self._flushed = 0  # bytes of it

    def _append(self, data: bytes | memoryview) -> None:
        if self._start is None:
            self._offered = self._flushed = 0
            self._start = self._file.seek(0, io.SEEK_END)
        self._offered += len(data)
        self._write(data)

    def _end(self, frame: bool) -> None:
        super()._end(frame)
        self._flushed = self._offered
        if frame:
            self._start = None

    def close(self) -> None:
        start, self._start, self._sink = self._start, None, self._write
        try:
            if start is not None:
                with suppress(OSError, HuffpackError):  # the first failure is the one to report
                    self._mend(start)
        finally:
            super().close()

    def _mend(self, start: int) -> None:
        written_to, archive = self._file.tell(), Archive(self._file, start)
        if start + archive.length != written_to or archive.length > self._offered:
            return  # someone else has appended too
        self._file.truncate(start + self._flushed)
        if self._flushed:
            self._write(closing_index(archive, self._flushed))
