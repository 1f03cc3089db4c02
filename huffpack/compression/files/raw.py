"""The unbuffered streams of original bytes under a HuffpackFile.

The standard library's buffered classes sit on top of them, and make small reads and writes fast and thread-safe.
"""

from __future__ import annotations

import io
from _thread import RLock
from contextlib import suppress
from functools import cached_property

from huffpack.compression.incremental import FailureGuard
from huffpack.compression.parallel import JOB_SIZE
from huffpack.compression.reading import RunReader, decode_into, default_limit
from huffpack.compression.stored import Archive
from huffpack.compression.writing import BlockCutter
from huffpack.core.base.memory import Output, copy_into
from huffpack.core.frames.decoding import Run, Scanner
from huffpack.core.frames.framemap import FrameMap, check_indexes
from huffpack.errors import HuffpackError
from huffpack.fileio.transport import can_seek, is_plain_file, sink_of, source_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import IO, Protocol

    from _typeshed import ReadableBuffer, WriteableBuffer

    class Closable(Protocol):
        def close(self) -> object: ...


SMALL_RUN = 1 << 16
"""How much of tiny blocks is decoded at a time. A larger block comes alone, and stays in the cache while it is read."""

NEAR = 1 << 18
"""A seek forwards by less than this just decodes."""

NOTHING = memoryview(b"")


class RawFile(io.RawIOBase):
    """Closing it closes the compressed file too, if that is `owned`, and then its `companions`."""

    __slots__ = ("closed",)  # the buffer above asks for it in every call, and a slot is the fastest to answer
    closed: bool
    companions: tuple[Closable, ...] = ()

    def __init__(self, file: IO[bytes], owned: bool) -> None:
        self.closed = False
        self._file, self._owned = file, owned
        self._position = 0
        self._guard = FailureGuard()

    def tell(self) -> int:
        return self._position

    def close(self) -> None:
        self.closed = True
        try:
            if self._owned:
                self._file.close()
        finally:
            for companion in self.companions:
                companion.close()


class RawReader(RawFile):
    """Reads the archive that starts at the file's position. After an error it fails until a seek moves it.

    Read from start to end, a frame is held to its index when that comes. A reader that seeks may never get there, so
    from the first seek on, all that it has read and will read is proved against the map before it is handed out.
    """

    def __init__(self, file: IO[bytes], owned: bool, threads: int | None) -> None:
        super().__init__(file, owned)
        self._threads = threads
        self._source = source_of(file)
        self._seekable = can_seek(file)
        try:
            self._base = file.tell() if self._seekable else 0
        except (AttributeError, OSError, NotImplementedError):
            self._seekable, self._base = False, 0
        self._mapped_length = self._proved_length = -1  # of the archive, when that was last done
        self._lock = RLock()  # the buffer above serialises all but start_proving()
        self._start_at(0, Scanner())

    @cached_property
    def _archive(self) -> Archive:
        return Archive(self._file, self._base)

    @cached_property
    def _map(self) -> FrameMap:
        return FrameMap(self._archive)

    @property
    def is_proving(self) -> bool:
        return self._proved_length >= 0

    def _start_at(self, position: int, scanner: Scanner) -> None:
        self._runs = RunReader(self._archive.source_at(scanner.offset) if self.is_proving else self._source, scanner)
        self._guard = FailureGuard()
        self._position = position
        self._decoded = NOTHING  # the last run, kept whole for short seeks backwards
        self._used = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return self._seekable

    def close(self) -> None:
        vars(self).update(_runs=None, _decoded=NOTHING)  # frees the buffers
        super().close()

    def _take(self, most: int) -> memoryview:
        """Up to `most` of the next bytes, decoding a run if none are left. Empty only at the end."""
        while self._used == len(self._decoded):
            if (run := self._runs.take(SMALL_RUN)) is None:
                return NOTHING
            self._prove()
            self._decoded, self._used = memoryview(run.decode()), 0
        part = self._decoded[self._used : self._used + most]
        self._used += len(part)
        self._position += len(part)
        return part

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        target = memoryview(buffer)
        with self._lock, self._guard:
            # A stream may have to wait for its next block, so it gives what it has.
            direct = len(target) > NEAR and self._seekable and self._used == len(self._decoded)
            if direct and (count := self._decode_into(target)):
                return count
            part = self._take(len(target))
            target[: len(part)] = part
            return len(part)

    def _decode_into(self, target: memoryview) -> int:
        """Decode straight into `target` all the runs that fit. The one that does not is kept."""
        self._decoded, self._used = NOTHING, 0

        def fitting() -> Iterator[Run]:
            room = len(target)
            while room and (run := self._runs.take(min(room, JOB_SIZE))):
                if run.size > room:
                    self._decoded = memoryview(run.decode())
                    return
                room -= run.size
                yield run

        count = decode_into(fitting(), target, self._threads)
        self._prove()
        self._position += count
        return count

    def _prove(self) -> None:
        if self.is_proving:
            self._map.prove(self._runs.scanner)

    def readall(self) -> bytes:
        parts: list[bytes | memoryview] = []
        start, may_map = self._position, self._seekable and is_plain_file(self._file)
        with self._lock, self._guard:
            while part := self._take(JOB_SIZE):
                parts.append(part)
                # The map tells how large a result to decode into. Only large frames repay it.
                large = self._position - start > NEAR * (1 + self._runs.scanner.frames)
                if large and may_map and self._used == len(self._decoded):
                    may_map = False
                    self._update_map()
                    if self._position < self._map.size <= default_limit(self._map.length):
                        parts = [self._join_rest(parts, self._map.size - start)]
        return b"".join(parts)

    def _join_rest(self, parts: list[bytes | memoryview], size: int) -> bytes:
        """`parts` and what follows them, up to `size` in all, decoded in place."""
        output, done = Output(size), 0
        for part in parts:
            copy_into(output, done, part)
            done += len(part)
        return output.finish(done + self._decode_into(memoryview(output)[done:]))

    def _update_map(self) -> None:
        """A cut or damaged end stays unmapped. Reading forwards then gets as far as it can, and says what is wrong."""
        resume = self._file.tell()
        try:
            self._archive.update_length()
            if self._archive.length != self._mapped_length:
                with suppress(HuffpackError):
                    self._map.extend()
                self._mapped_length = self._archive.length
        finally:
            self._file.seek(resume)

    def start_proving(self) -> None:
        """Map what has been added to the archive, and prove what has been read of it."""
        with self._lock:
            self._update_map()
            if self._proved_length == self._mapped_length:
                return
            if self._source is self._runs.source:  # proofs move the file's position
                self._runs.source = self._archive.source_at(self._file.tell() - self._base)
            check_indexes(self._archive, self._map.length)
            self._map.prove(self._runs.scanner)
            self._proved_length = self._mapped_length

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        """Stops at either end of the data."""
        if whence not in (io.SEEK_SET, io.SEEK_CUR, io.SEEK_END):
            raise ValueError(f"whence must be 0, 1 or 2, not {whence!r}")
        with self._lock:
            before = self._position
            try:
                if whence == io.SEEK_END:
                    self.start_proving()
                    is_whole = 0 < self._map.length == self._archive.length
                    offset += self._map.size if is_whole else self._move_to(1 << 63)
                elif whence == io.SEEK_CUR:
                    offset += before
                return self._move_to(max(offset, 0))
            finally:
                if self._guard.failure:
                    self._position = before  # the buffer above still holds the bytes from there

    def _move_to(self, target: int) -> int:
        ahead = target - self._position
        if self._guard.failure or not -self._used <= ahead <= len(self._decoded) - self._used + NEAR:
            self._jump_towards(target)
        elif ahead < 0:
            self._used, self._position = self._used + ahead, target
        with self._guard:
            while self._position < target and self._take(target - self._position):
                pass
        return self._position

    def _jump_towards(self, target: int) -> None:
        self.start_proving()
        if self._map.size <= self._position <= target and not self._guard.failure:
            return  # past the map, there is no way but forwards
        self._guard = FailureGuard()
        with self._guard:
            start, scanner = self._map.locate(target)
        self._start_at(start, scanner)


class RawWriter(RawFile):
    """Writes frames to a file. After an error it never ends the frame, so that a gap cannot pass as whole data."""

    def __init__(self, file: IO[bytes], owned: bool, cutter: BlockCutter) -> None:
        super().__init__(file, owned)
        self._sink, self._cutter = sink_of(file), cutter
        # The buffer above serialises writes, but not flushes. A signal handler gets through, for the guard to refuse.
        self._lock = RLock()
        self._frame_ended = False

    def writable(self) -> bool:
        return True

    @property
    def has_failed(self) -> bool:
        return bool(self._guard.failure)

    def refuse_reentry(self) -> None:
        """A signal handler must not close the file under the threads of the write that it has interrupted."""
        with self._lock:
            self._guard.check_free()

    def write(self, data: ReadableBuffer, /) -> int:
        source = memoryview(data)
        with self._lock, self._guard:
            self._cutter.write(source, self._sink)
            self._position += len(source)
            self._frame_ended = False
        return len(source)

    def end(self, *, frame: bool) -> None:
        """End the block, or the whole frame."""
        with self._lock, self._guard:
            self._end(frame)

    def _end(self, frame: bool) -> None:
        if not frame:
            self._cutter.end_block(self._sink)
        elif not self._frame_ended:
            self._cutter.end_frame(self._sink)
            self._frame_ended = True
