"""A base that is a file or a folder. It is only ever read, a part at a time.

A file of a base counts by its content, so a plain huffpack archive stands in for the file that it was made from.
"""

from __future__ import annotations

import errno
import io
import os
import stat
import weakref
from _thread import allocate_lock
from binascii import crc32
from contextlib import contextmanager, nullcontext

from huffpack.compression.content import Content
from huffpack.compression.stored import Archive
from huffpack.core.frames.encoding import FRAME_HEAD
from huffpack.errors import BaseError, HuffpackError
from huffpack.fileio.checks import check_path_or_file, has_changed, is_path, source_changed
from huffpack.fileio.transport import ThreadBuffer, can_seek, fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator
    from contextlib import AbstractContextManager
    from typing import IO, Self, TypeAlias

    from _typeshed import StrOrBytesPath

    File: TypeAlias = StrOrBytesPath | IO[bytes]

SUFFIX = ".huff"

MOST_OPEN = 32
"""Files of a folder that stay open, which may have more than a process is allowed."""

TAIL = 1 << 16
"""The last bytes of a file, whose hash tells its versions apart. To hash it all would take longer than to code it."""

MOST_DESCRIBED = 3
"""Files of a folder that a description names."""


def key_of(name: str) -> int:
    """What a block calls the file of this name."""
    return crc32(name.encode("utf-8", "surrogateescape"))


def name_in_base(path: str) -> str:
    """The name of a file, from its path within a folder: the same on every system, and compressed or not."""
    return path.replace(os.sep, "/").removesuffix(SUFFIX)


def _entry_of(path: str) -> str:
    """Its real path, unless it is a link itself: in the Hugging Face cache, two versions link to their common files."""
    folder, name = os.path.split(path)
    return os.path.join(os.path.realpath(folder), name)


class BaseFile:
    """The content of one open file of a base. Threads may share it."""

    def __init__(self, archive: Archive, label: str, peers: int = 1) -> None:
        self._archive, self._label = archive, label
        self._content = None
        if archive.read(0, len(FRAME_HEAD)) == FRAME_HEAD:
            with self._naming_errors():
                self._content = Content(archive, threads=1, peers=peers)
            if needed := self._content.needed_base:
                raise BaseError(f"the base {label} needs a base of its own, {needed}; restore it first")
        self.length = self._content.size if self._content else archive.length

    @contextmanager
    def _naming_errors(self) -> Iterator[None]:
        try:
            yield
        except HuffpackError as error:
            raise BaseError(f"the base {self._label} cannot be read: {error}") from None

    def read_into(self, offset: int, buffer: memoryview) -> memoryview:
        """The part of the buffer that was filled, which is shorter at the end of the content."""
        if not (buffer := buffer[: max(self.length - offset, 0)]):
            return buffer
        if self._content is None:
            return buffer[: fill(self._archive.source_at(offset), buffer, len(buffer))]
        with self._naming_errors():
            self._content.read_into(offset, buffer)
        return buffer

    def read(self, offset: int, length: int) -> memoryview:
        return self.read_into(offset, memoryview(bytearray(length)))

    def fingerprint(self) -> str:
        from hashlib import sha256

        digest = sha256(self.read(max(self.length - TAIL, 0), TAIL)).hexdigest()
        return f"{self.length:,} bytes, tail SHA-256 {digest[:12]}"


class Base:
    """What `base=` names: a path of a file or a folder, or a seekable binary file. Threads may share it.

    A folder's files are listed now, so results that appear in it later are no part of the base.
    """

    def __init__(self, base: File) -> None:
        check_path_or_file(base, "read")
        self._buffers, self._lock = ThreadBuffer(), allocate_lock()
        self._opened: dict[str, BaseFile] = {}
        self._closers: list[weakref.finalize[[], BaseFile]] = []
        self._rewind: Callable[[], object] = lambda: None
        self._stat: Callable[[str], os.stat_result] = os.stat
        self.paths: dict[str, str] = {}
        """By the name of each file."""
        self.statuses: dict[str, os.stat_result] = {}
        """By path, of everything that must not be replaced or removed."""
        label = base if is_path(base) else getattr(base, "name", "")
        self.label = os.fsdecode(label) if is_path(label) else ""
        self._real, self._entry = os.path.realpath(self.label), _entry_of(self.label)
        self.is_folder = is_path(base) and os.path.isdir(base)
        self._name = name_in_base(os.path.basename(os.path.abspath(self.label))) if self.label else ""
        if self.is_folder:
            self._list_folder()
        else:
            self._take_file(base)
        self._identities = {(status.st_dev, status.st_ino) for status in self.statuses.values()}
        self._names = {key_of(name): name for name in self.paths}

    def _list_folder(self) -> None:
        def fail(error: OSError) -> None:
            raise error

        for folder, inner, names in os.walk(self.label, onerror=fail):
            inner[:] = sorted(name for name in inner if not name.startswith("."))  # .git and .cache hold no versions
            for path in (os.path.join(folder, name) for name in sorted(names)):  # a file sorts before its archive
                if os.path.isfile(path):
                    self.paths.setdefault(name_in_base(os.path.relpath(path, self.label)), path)
                    self.statuses[path] = os.stat(path)

    def _take_file(self, base: File) -> None:
        self.paths[self._name] = self.label
        if is_path(base):
            status = self.statuses[self.label] = os.stat(base)
            if not stat.S_ISREG(status.st_mode):
                raise BaseError(f"the base {self.label} is neither a regular file nor a folder")
            self.file(self._name)
        elif can_seek(base):
            start = base.tell()
            self._rewind = lambda: base.closed or base.seek(start)  # so that it can serve again
            self._opened[self._name] = BaseFile(Archive(base, start), self.label or "file")
            if isinstance(getattr(base, "raw", base), io.FileIO):
                self._stat = lambda _: os.fstat(base.fileno())
                self.statuses[self.label] = self._stat(self.label)
        else:
            raise io.UnsupportedOperation("a base must be a file that can seek")

    def file(self, name: str) -> BaseFile:
        with self._lock:
            if name not in self._opened:
                if len(self._opened) == MOST_OPEN:
                    del self._opened[next(iter(self._opened))]  # it closes once no thread reads it
                raw = io.FileIO(self.paths[name])
                try:
                    peers = min(len(self.paths), MOST_OPEN)
                    opened = self._opened[name] = BaseFile(Archive(raw), self.paths[name], peers)
                except BaseException:
                    raw.close()
                    raise
                self._closers = [closer for closer in self._closers if closer.alive]
                self._closers.append(weakref.finalize(opened, raw.close))
            return self._opened[name]

    def counterpart(self, name: str) -> str | None:
        """The file that is most likely an earlier version of the one that has this name."""
        if not self.is_folder:
            return self._name
        return next((own for own in (name, name.rpartition("/")[2]) if own in self.paths), None)

    def _name_of(self, key: int) -> str | None:
        """A lone file stands for any, so it may be renamed."""
        return self._names.get(key) if self.is_folder else self._name

    def fetch(self, key: int, offset: int, size: int) -> memoryview:
        """See core/frames/partners.pyx."""
        if (name := self._name_of(key)) is None:
            return memoryview(b"")
        return self.file(name).read_into(offset, self._buffers.take(size)[:size])

    def describe(self, key: int) -> str:
        if (name := self._name_of(key)) is None:
            return f"{self.label}, which lacks a file of that"
        return f"{self.paths[name] or 'the file given'} ({self.file(name).fingerprint()})"

    def description(self, names: Collection[str]) -> str:
        """What a note says of these files. Of a path it keeps only the last part."""
        files = [f"{name or 'a file'} ({self.file(name).fingerprint()})" for name in sorted(names)[:MOST_DESCRIBED]]
        more = f" and {len(names) - len(files):,} more" * (len(names) > len(files))
        return f"the folder {self._name}, with {', '.join(files)}{more}" if self.is_folder else files[0]

    def check_unchanged(self, names: Collection[str]) -> None:
        """A result that was made against a changing file could never be restored."""
        for path in (self.paths[name] for name in names):
            if path in self.statuses and has_changed(self._stat(path), self.statuses[path]):
                raise source_changed(path or "the file given", ", so it cannot serve as a base")

    def is_one_of(self, status: os.stat_result) -> bool:
        """Whether this is a file of the base, under whatever name."""
        return (status.st_dev, status.st_ino) in self._identities

    def holds(self, path: str) -> bool:
        """Whether the path, which need not exist, is that of the base or lies within it."""
        place = _entry_of(path)
        return bool(self.label) and (
            place in (self._real, self._entry) or place.startswith(os.path.join(self._real, ""))
        )

    def refuse_target(self, target: str | os.stat_result) -> None:
        """Raise unless a result may go to this path or file. A new file in a folder could hide one of the base's."""
        if isinstance(target, str):
            is_base = self.holds(target) or (os.path.exists(target) and self.is_one_of(os.stat(target)))
        else:
            is_base, target = self.is_one_of(target), "the output"
        if is_base:
            raise OSError(errno.EINVAL, "belongs to the base, which is never written to", target)

    def close(self) -> None:
        for closer in self._closers:
            closer()
        self._rewind()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_base(base: File | Base | None) -> AbstractContextManager[Base | None]:
    """A base that is open already stays so."""
    return nullcontext(base) if base is None or isinstance(base, Base) else Base(base)
