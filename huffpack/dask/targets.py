"""One file that many workers write, and that appears whole or not at all.

The length of every piece is known beforehand. Pieces go under hidden names beside the target, and the client gives the
result its name once all have been written and checked. Until then an older file of that name is untouched.
"""

import errno
import glob
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.dask.storage import SourceFile, is_local, look_up, not_shared, version_of
from huffpack.dask.tasks import MAX_PARTS, batched, run_all
from huffpack.errors import HuffpackError
from huffpack.fileio.output import already_exists, hidden_name, take_name
from huffpack.fileio.transport import sink_of

if TYPE_CHECKING:
    from huffpack.fileio.transport import Sink

S3_LEAST_PART = 5 << 20

_CREATING = os.O_CREAT | os.O_TRUNC
_CAN_ALLOCATE = hasattr(os, "posix_fallocate")


class Piece(NamedTuple):
    """`produce(sink)` writes `length` bytes, the same whenever it is called, and returns something small."""

    length: int
    produce: Callable[["Sink"], Any]

    def write(self, sink: "Sink") -> Any:
        """Never writes outside its place, whatever the index of a damaged archive has promised."""
        left = self.length

        def bounded(data: bytes | memoryview) -> None:
            nonlocal left
            left -= len(data)
            if left >= 0:
                sink(data)

        result = self.produce(bounded)
        if left:
            raise HuffpackError("damaged data: the blocks do not match their index")
        return result


class Target(ABC):
    """Refuses at once a name that must not be written."""

    def __init__(self, fs: Any, path: str, source: SourceFile, overwrite: bool) -> None:
        self.fs, self.path, self.overwrite = fs, path, overwrite
        self.temporary = hidden_name(path)
        self.mode = source.mode
        with suppress(FileNotFoundError):
            info = look_up(fs, path)
            if version_of(info) == source.version and (path == source.path or "ino" in info):
                raise OSError(errno.EINVAL, "is both the source and the target", path)
            if is_local(fs):
                self.mode &= info["mode"]
        self._check_free()

    def _check_free(self) -> None:
        self.fs.invalidate_cache(self.path)
        exists = os.path.lexists if is_local(self.fs) else self.fs.exists
        if not self.overwrite and exists(self.path):
            raise already_exists(self.path)

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def write(self, pieces: Sequence[Piece], scheduler: Any) -> Sequence[Any]:
        """Has the workers write all the content, and returns what each piece returned."""

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def clean_up(self) -> None:
        """Removes what is temporary, even though tasks of a failed job may still be running."""


@contextmanager
def writing(source: SourceFile, fs: Any, path: str, overwrite: bool) -> Iterator[Target]:
    """The target appears if the block ends without an error, and the source has not changed."""
    target = (_SharedFile if is_local(fs) else _Objects)(fs, path, source, overwrite)
    try:
        target.create()
        with source.watched():
            yield target
        target.commit()
    finally:
        target.clean_up()


class _SharedFile(Target):
    """On a mounted file system, each piece is written at its offset in one file."""

    def create(self) -> None:
        # As with cp, the copy of a private file is private. So is what replaces one.
        try:
            os.close(os.open(self.temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, self.mode & 0o666 | 0o600))
        except OSError as error:
            error.filename = self.path
            raise

    def write(self, pieces: Sequence[Piece], scheduler: Any) -> Sequence[Any]:
        *offsets, size = accumulate((piece.length for piece in pieces), initial=0)
        if _CAN_ALLOCATE:
            os.truncate(self.temporary, size)
        return run_all((partial(self._write_piece, *placed) for placed in zip(pieces, offsets, strict=True)), scheduler)

    def _write_piece(self, piece: Piece, offset: int) -> Any:
        # The file is never created here, so a late task leaves nothing behind. And it is opened only for writing: an
        # NFS client that may also read can write back whole pages, with stale bytes of the neighbouring piece.
        try:
            file = io.FileIO(self.temporary, "w", opener=lambda path, flags: os.open(path, flags & ~_CREATING))
        except FileNotFoundError:
            raise not_shared(self.temporary) from None
        with file:
            # Writers to one file take turns, for far shorter if its room is allocated. Where the C library would
            # imitate that by writing zeros, it gives up instead: the file has its size already, and cannot be read.
            if _CAN_ALLOCATE:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), offset, piece.length)
            file.seek(offset)
            return piece.write(sink_of(file))

    def commit(self) -> None:
        take_name(self.temporary, self.path, self.overwrite)

    def clean_up(self) -> None:
        with suppress(OSError):
            os.unlink(self.temporary)


class _Objects(Target):
    """Elsewhere a file is written from start to end. S3 can join several; on other storage, one task writes it all.

    The temporary file is empty, and says that the job is alive. The parts are named after it.
    """

    part_count = 0

    def _part(self, number: int) -> str:
        return f"{self.temporary}.{number}"

    def create(self) -> None:
        self.fs.pipe_file(self.temporary, b"")

    def write(self, pieces: Sequence[Piece], scheduler: Any) -> Sequence[Any]:
        least = max(S3_LEAST_PART, sum(piece.length for piece in pieces) // MAX_PARTS)
        can_join = "s3" in self.fs.protocol and hasattr(type(self.fs), "merge")
        parts = list(batched(pieces, lambda piece: piece.length, least)) if can_join else [pieces]
        self.part_count = len(parts)
        results = run_all((partial(self._write_part, *numbered) for numbered in enumerate(parts)), scheduler)
        return [result for part in results for result in part]

    def _write_part(self, number: int, pieces: Sequence[Piece]) -> list[Any]:
        if not self._is_alive():
            raise not_shared(self.temporary)
        try:
            with self.fs.open(self._part(number), "wb") as file:
                return [piece.write(sink_of(file)) for piece in pieces]
        finally:
            if not self._is_alive():  # the client has cleaned up already
                self._remove(self._part(number))

    def _is_alive(self) -> bool:
        self.fs.invalidate_cache(self.temporary)
        return bool(self.fs.exists(self.temporary))

    def commit(self) -> None:
        self._check_free()
        if self.part_count == 1:
            # mv() renames where the storage can, but takes its source for a pattern.
            move = self.fs.cp_file if glob.has_magic(self.temporary) else self.fs.mv
            move(self._part(0), self.path)
        else:
            self.fs.merge(self.path, [self._part(number) for number in range(self.part_count)])

    def clean_up(self) -> None:
        self._remove(self.temporary)
        for number in range(self.part_count):
            self._remove(self._part(number))

    def _remove(self, path: str) -> None:
        with suppress(OSError, NotImplementedError):
            self.fs.rm_file(path)
