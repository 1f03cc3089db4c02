"""A stored archive, read at any offset."""

from __future__ import annotations

import io
import os
from _thread import allocate_lock

from huffpack.fileio.transport import fill, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

    from huffpack.fileio.transport import Source


class Archive:
    """The archive that fills a seekable file from `base` on. Threads may share it. It may move the file's position."""

    def __init__(self, file: IO[bytes], base: int = 0) -> None:
        self._file, self._base, self._source = file, base, source_of(file)
        self._lock = allocate_lock()
        # Forked processes, such as a data loader's, share a file's position, and no lock guards it against them.
        self._positional = type(file) is io.FileIO and hasattr(os, "preadv")
        self.update_length()

    def update_length(self) -> None:
        """Someone may be appending."""
        with self._lock:
            self._file.seek(0, io.SEEK_END)
            self.length = self._file.tell() - self._base

    def source_at(self, offset: int) -> Source:
        def read_into(buffer: memoryview) -> int:
            nonlocal offset
            if self._positional:
                count = os.preadv(self._file.fileno(), [buffer], self._base + offset)
            else:
                with self._lock:
                    self._file.seek(self._base + offset)
                    count = self._source(buffer)
            offset += count
            return count

        return read_into

    def read(self, offset: int, length: int) -> bytes | memoryview:
        """Fewer bytes at the end of the file."""
        if self._positional and len(data := os.pread(self._file.fileno(), length, self._base + offset)) == length:
            return data
        buffer = memoryview(bytearray(length))
        return buffer[: fill(self.source_at(offset), buffer, length)]
