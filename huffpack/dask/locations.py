"""Files that the client and the workers both see, and how ranges of them are read."""

import errno
import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from fsspec.core import url_to_fs
from fsspec.implementations.cached import CachingFileSystem
from fsspec.implementations.local import LocalFileSystem

from huffpack.dask.retrying import with_retries
from huffpack.fileio.checks import has_changed, source_changed
from huffpack.fileio.transport import fill

if TYPE_CHECKING:
    from huffpack.fileio.checks import Status
    from huffpack.fileio.transport import Source

Location: TypeAlias = str | bytes | os.PathLike[str]
Options: TypeAlias = Mapping[str, Any] | None

REQUEST_SIZE = 16 << 20
"""What is asked of remote storage at a time: enough to make up for the wait."""


def locate(location: Location, options: Options) -> tuple[Any, str]:
    """The file system, and a path that does not depend on the working folder. Only a URL is parsed."""
    name = os.fsdecode(location)
    if "://" not in name:
        return LocalFileSystem(), os.path.join(os.getcwd(), name)
    fs, path = url_to_fs(name, **options or {})
    # A cache would give the old bytes of a file with its new size, and have each worker fetch all of it.
    while isinstance(fs, CachingFileSystem):
        fs = fs.fs
    return fs, fs._strip_protocol(path) if is_local(fs) else path


def is_local(fs: Any) -> bool:
    return type(fs) is LocalFileSystem


def look_up(fs: Any, path: str) -> dict[str, Any]:
    """What is known of a regular file now, not from a cache. OSError for anything else."""
    fs.invalidate_cache(path)
    info: dict[str, Any] = with_retries(partial(fs.info, path), path)
    if info["type"] == "directory":
        raise IsADirectoryError(errno.EISDIR, "is a folder", path)
    if info["type"] != "file" or info["size"] is None:
        raise OSError(errno.EINVAL, "is not a regular file of known size", path)
    return info


def not_shared(path: str) -> FileNotFoundError:
    return FileNotFoundError(errno.ENOENT, "a worker cannot find it; all workers must share the client's storage", path)


class SourceFile:
    """One version of a file: that which the client found at the start of the job."""

    def __init__(self, fs: Any, path: str) -> None:
        info = look_up(fs, path)
        self.fs, self.path = fs, path
        self.size: int = info["size"]
        self.mode: int = info["mode"] if is_local(fs) else 0o666
        self.info = info
        self._status: Status = os.stat(path) if is_local(fs) else info
        if is_local(fs) and not self.size:
            with open(path, "rb") as file:
                if file.read(1):  # as in /proc
                    raise OSError(errno.EINVAL, "is not a regular file of known size", path)

    def changed(self) -> OSError:
        return source_changed(self.path)

    def _has_changed(self) -> bool:
        try:
            # fsspec's `info` lacks the ctime on some systems.
            return has_changed(os.stat(self.path) if is_local(self.fs) else look_up(self.fs, self.path), self._status)
        except FileNotFoundError:
            return True

    def check_unchanged(self) -> None:
        """For the client only: other machines may give one file other times and numbers."""
        if self._has_changed():
            raise self.changed()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Fails if the file has changed by the end. That is then the cause of any other failure too."""
        try:
            yield
        except Exception as error:
            changed = False
            with suppress(OSError):  # storage that does not answer must not hide the first error
                changed = self._has_changed()
            if changed:
                raise self.changed() from error
            raise
        self.check_unchanged()

    @contextmanager
    def reading(self, start: int, stop: int, ahead: int = REQUEST_SIZE) -> Iterator["Source"]:
        """A source of exactly these bytes, which must lie within `size`. Remote storage is read `ahead` at least."""

        def read_into(buffer: memoryview) -> int:
            nonlocal start
            if not (wanted := min(len(buffer), stop - start)):
                return 0
            if not (count := file.readinto(buffer[:wanted])):
                raise self.changed()
            start += count
            return count

        try:
            with io.FileIO(self.path) if is_local(self.fs) else _RemoteRange(self.fs, self.path, stop, ahead) as file:
                file.seek(start)
                yield read_into
        except FileNotFoundError as error:
            raise not_shared(self.path) from error

    def read(self, start: int, stop: int) -> bytearray:
        """A short range. Fewer bytes at the end of the file."""
        data = bytearray(max(min(stop, self.size) - start, 0))
        with self.reading(start, start + len(data)) as source:
            fill(source, memoryview(data), len(data))
        return data


class _RemoteRange(io.RawIOBase):
    """Asks for nothing past `stop`, and shares no position: fsspec's memory files have one for all their readers."""

    def __init__(self, fs: Any, path: str, stop: int, ahead: int) -> None:
        self._fs, self._path, self._stop, self._ahead = fs, path, stop, ahead
        self.seek(0)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._next, self._fetched = offset, io.BytesIO()
        return offset

    def readinto(self, buffer: Any, /) -> int:
        if count := self._fetched.readinto(buffer):
            return count
        wanted = min(max(self._ahead, len(buffer)), self._stop - self._next)
        request = partial(self._fs.cat_file, self._path, start=self._next, end=self._next + wanted)
        data = with_retries(request, self._path)
        if len(data) > wanted:
            raise OSError(errno.ESPIPE, "its server does not serve ranges of bytes", self._path)
        self._next, self._fetched = self._next + len(data), io.BytesIO(data)
        return self._fetched.readinto(buffer)
