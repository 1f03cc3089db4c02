"""Compressed files, shaped like those of `gzip` and `compression.zstd`."""

from __future__ import annotations

import io
import os
import sys
from _thread import RLock

from huffpack.compression.buffers import as_bytes
from huffpack.compression.files.appending import RawAppender, prepare_to_append
from huffpack.compression.files.raw import RawReader, RawWriter
from huffpack.compression.incremental import FLUSH_BLOCK, FLUSH_FRAME, check_flush_mode, with_size_keyword
from huffpack.compression.parallel import thread_count
from huffpack.compression.writing import BlockCutter
from huffpack.core.frames.encoding import Encoder
from huffpack.fileio.checks import check_path_or_file, is_path
from huffpack.fileio.locking import AppendLock, is_appending

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Any, Literal, TypeAlias, overload

    from _typeshed import ReadableBuffer, StrOrBytesPath, SupportsRead, SupportsWrite, WriteableBuffer

    File: TypeAlias = StrOrBytesPath | SupportsRead[bytes] | SupportsWrite[bytes]

BUFFER_SIZE = 1 << 16


class _Unavailable:
    """Stands for the direction that a file was not opened in, so that the other one needs no check."""

    def __init__(self, direction: str) -> None:
        self._message = f"the file is not open for {direction}"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else io.UnsupportedOperation(self._message)


_NO_READER: Any = _Unavailable("reading")
_NO_WRITER: Any = _Unavailable("writing")
_CLOSED_WRITER: Any = io.BufferedWriter(io.BytesIO())
_CLOSED_WRITER.close()

_open_writers: set[io.BufferedWriter] = set()
"""The garbage collector finalises objects in any order. What is held here cannot close before its frame has ended."""


class HuffpackFile(io.BufferedIOBase):
    """A binary file of the original bytes, over a path or a file object of the compressed ones.

    The mode is "r", "w", "x" or "a", with or without "b". A file object stays open, and is read from its position.
    Reading gives only bytes that have passed their check. What is written is whole only after `close`.
    One writer at a time appends to a file: another waits here, or gets a BlockingIOError if it is in the same thread.
    """

    FLUSH_BLOCK = FLUSH_BLOCK
    FLUSH_FRAME = FLUSH_FRAME

    __slots__ = ("closed",)  # a text file asks for it at every line
    closed: bool

    def __init__(
        self, file: File, mode: str = "rb", *, level: int = 0, order: int = 0, threads: int | None = None
    ) -> None:
        # All is checked before the file is opened, which may empty it.
        if mode not in ("r", "rb", "w", "wb", "x", "xb", "a", "ab"):
            raise ValueError(f"invalid mode: {mode!r}")
        thread_count(threads, 0)
        cutter = None if mode[0] == "r" else BlockCutter(Encoder(order, None, level), threads)
        self.mode = "wb" if cutter else "rb"
        self._reader: io.BufferedReader[RawReader] = _NO_READER
        self._writer: io.BufferedWriter = _NO_WRITER
        self._file: IO[bytes]
        can_mend = False
        check_path_or_file(file, "write" if cutter else "read")
        if is_path(file):
            can_mend = mode[0] == "a" and (os.path.isfile(file) or not os.path.exists(file))
            self._file = io.FileIO(file, "a+" if can_mend else mode[0])
        else:
            self._file = file  # type: ignore[assignment]
        owned = self._file is not file
        if (name := getattr(self._file, "name", None)) is not None:
            self.name = name
        if cutter:
            self._close_lock = RLock()
            self._raw = RawAppender(self._file, cutter) if can_mend else RawWriter(self._file, owned, cutter)
            self._writer = io.BufferedWriter(self._raw, BUFFER_SIZE)
            try:
                if mode[0] == "a" or (not owned and is_appending(file)):
                    self._raw.companions = (AppendLock(self._file, shared=not owned),)
                self._follows_data = mode[0] == "a" and prepare_to_append(self._file)
            except BaseException:
                self._raw.close()
                raise
            _open_writers.add(self._writer)
        else:
            self._reader = io.BufferedReader(RawReader(self._file, owned, threads), BUFFER_SIZE)
            if type(self) is HuffpackFile:  # a method written in Python would double the time of a small call
                vars(self).update(
                    read=with_size_keyword(self._reader.read), readline=with_size_keyword(self._reader.readline)
                )
        self._closing = self.closed = False

    def __del__(self) -> None:
        # A reader closes when its buffer goes. That may be later, as in `huffpack.open(path).read()`.
        if not getattr(self, "closed", True) and self.mode == "wb":
            self._close(quietly=True)

    def read(self, size: int | None = -1) -> bytes:
        """`size` bytes, or fewer at the end; by default, all that is left."""
        return self._reader.read(size)

    def read1(self, size: int = -1) -> bytes:
        return self._reader.read1(size)

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        return self._reader.readinto(buffer)

    def readinto1(self, buffer: WriteableBuffer, /) -> int:
        return self._reader.readinto1(buffer)

    def peek(self, size: int = 0) -> bytes:
        """Some of the next bytes, without moving on. Empty only at the end."""
        return self._reader.peek(size)

    def readline(self, size: int | None = -1) -> bytes:
        return self._reader.readline(size)

    def __iter__(self) -> Iterator[bytes]:
        """Lines come straight from the buffer."""
        self._reader.readable()
        return self._reader

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        """Move within the original bytes, stopping at either end. Only the block there is decoded."""
        if self.mode == "wb":
            raise io.UnsupportedOperation("a compressed file cannot seek while it is written")
        raw = self._reader.raw
        if self._reader.seekable() and not raw.is_proving:  # a seek within the buffer would not reach it
            raw.start_proving()
        return self._reader.seek(offset, whence)

    def tell(self) -> int:
        """The position in the original bytes; when appending, in those written since the file was opened."""
        return (self._writer if self.writable() else self._reader).tell()

    def write(self, data: ReadableBuffer) -> int:
        """Take any buffer, and return its length in bytes."""
        return self._writer.write(data if type(data) is bytes else as_bytes(data))

    def flush(self, mode: int = FLUSH_BLOCK) -> None:
        """Pass on all that was written, so that a reader can restore it. FLUSH_FRAME also makes the archive whole."""
        check_flush_mode(mode)
        if self.writable() and not self._closing:
            self._writer.flush()
            self._end(mode)

    def _end(self, mode: int) -> None:
        self._raw.end(frame=mode == FLUSH_FRAME)
        if hasattr(self._file, "flush"):
            self._file.flush()

    def close(self) -> None:
        """End the frame, if writing, and close the compressed file if it was given as a path."""
        # The error of a failed write, or Ctrl-C, is what the caller must see as a `with` block ends.
        self._close(quietly=sys.exception() is not None)

    def _close(self, *, quietly: bool) -> None:
        """`quietly`, a write that has already raised its error does not raise another."""
        if self.mode == "rb":
            self.closed = True
            self._reader.close()
            return
        self._raw.refuse_reentry()
        with self._close_lock:
            if self.closed:
                return
            self.closed = True
            writer, self._writer = self._writer, _CLOSED_WRITER
            _open_writers.discard(writer)
            with self._raw:
                if not (quietly and self._raw.has_failed):
                    # This flushes and shuts the buffer in one step, so another thread's write is stored or raises.
                    writer.detach()
                    self._end(FLUSH_FRAME)

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("I/O operation on closed file")

    def readable(self) -> bool:
        self._check_open()
        return self.mode == "rb"

    def writable(self) -> bool:
        self._check_open()
        return self.mode == "wb"

    def seekable(self) -> bool:
        return self.readable() and self._reader.seekable()

    def fileno(self) -> int:
        """There is none. Libraries that are given a descriptor use it, and would go around the codec."""
        self._check_open()
        raise io.UnsupportedOperation("a compressed file has no descriptor for its original bytes")


class _TextWriter(io.TextIOWrapper):
    buffer: HuffpackFile

    def __init__(self, binary: HuffpackFile, encoding: str, errors: str | None, newline: str | None) -> None:
        # A text file asks these two once, to learn whether to write a byte order mark: it does, at the very start.
        vars(binary).update(seekable=lambda: True, tell=lambda: int(binary._follows_data))
        super().__init__(binary, encoding, errors, newline)
        del binary.seekable, binary.tell

    def close(self) -> None:
        # A text file flushes as it closes. That must not end a block, or the bytes would not be those of `compress`.
        if not self.closed:
            self.buffer._closing = True
        super().close()


if TYPE_CHECKING:

    @overload
    def open(
        file: File,
        mode: Literal["r", "rb", "w", "wb", "x", "xb", "a", "ab"] = "rb",
        *,
        level: int = 0,
        order: int = 0,
        threads: int | None = None,
    ) -> HuffpackFile: ...

    @overload
    def open(
        file: File,
        mode: Literal["rt", "wt", "xt", "at"],
        *,
        level: int = 0,
        order: int = 0,
        threads: int | None = None,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
    ) -> io.TextIOWrapper: ...

    @overload
    def open(file: File, mode: str, **options: Any) -> HuffpackFile | io.TextIOWrapper: ...


def open(  # type: ignore[misc]
    file: File,
    mode: str = "rb",
    *,
    level: int = 0,
    order: int = 0,
    threads: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> HuffpackFile | io.TextIOWrapper:
    """Open a compressed file: as a HuffpackFile, or with "t" in the mode as text, which is as the built-in `open`."""
    if mode in ("tr", "tw", "tx", "ta"):
        mode = mode[::-1]
    if mode not in ("rt", "wt", "xt", "at"):
        if (encoding, errors, newline) != (None, None, None):
            raise ValueError(f"encoding, errors and newline are for the modes rt, wt, xt and at, not for {mode!r}")
        return HuffpackFile(file, mode, level=level, order=order, threads=threads)
    encoding = io.text_encoding(encoding)
    io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # refuses a misspelt one before the file is emptied
    binary = HuffpackFile(file, mode[0], level=level, order=order, threads=threads)
    if mode != "rt":
        return _TextWriter(binary, encoding, errors, newline)
    return io.TextIOWrapper(binary, encoding, errors, newline)
