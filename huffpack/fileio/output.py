"""Output files that appear whole or not at all.

Data goes to a file beside the target, which takes the target's name only once it is complete and closed. Until then an
older file of that name is untouched. On Linux the new file has no name at all, so that not even `kill -9` leaves it
behind; elsewhere it is hidden. A FIFO or a device is simply written to.
"""

from __future__ import annotations

import errno
import io
import os
import stat
import sys
from contextlib import suppress

from huffpack.fileio.checks import refuse_own_input

if sys.platform == "win32":
    from huffpack.fileio import windows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal, Self

    from _typeshed import ReadableBuffer, StrPath

NAMELESS = getattr(os, "O_TMPFILE", 0) if os.path.isdir("/proc/self/fd") else 0
"""The flag that makes a file without a name, if one can be given a name later."""

_unfinished: dict[str, io.FileIO | None] = {}
"""The temporary files, by name. A name is here from before its file exists, so that a signal can never miss one."""


def remove_unfinished() -> None:
    for name in list(_unfinished):
        _remove(name)


def _remove(temporary: str) -> None:
    with suppress(OSError):
        if sys.platform == "win32" and (file := _unfinished.get(temporary)):
            file.close()  # an open file cannot be removed
    with suppress(OSError):
        remove(temporary)
    _unfinished.pop(temporary, None)


def remove(path: str) -> None:
    if sys.platform == "win32":
        windows.despite_read_only(path, lambda: os.unlink(path))
    else:
        os.unlink(path)


def already_exists(path: str) -> FileExistsError:
    return FileExistsError(errno.EEXIST, "already exists; pass overwrite=True to replace it", path)


def hidden_name(path: str) -> str:
    """A new name beside `path`, for its content until that is whole."""
    return f"{path.removesuffix(os.path.basename(path))}.huffpack-{os.urandom(6).hex()}.tmp"


def take_name(temporary: str, path: str, force: bool) -> None:
    """Give a finished file its name, in one step. The temporary name may remain, for the caller to remove."""
    if not force:
        # Unlike replacing, these fail if someone else has taken the name meanwhile. Some file systems have no links.
        with suppress(OSError):
            (os.rename if sys.platform == "win32" else os.link)(temporary, path)
            return
        if os.path.lexists(path):
            raise already_exists(path)
    if sys.platform == "win32":
        windows.despite_read_only(path, lambda: os.replace(temporary, path))
    else:
        os.replace(temporary, path)
    _unfinished.pop(temporary, None)


def check_output(path: StrPath, *, force: bool = False, inputs: Iterable[os.stat_result] = ()) -> bool:
    """Raise if `path` must not be written. Returns whether it is a stream, to write to rather than to replace."""
    path = os.fspath(path)
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return False
    with suppress(FileNotFoundError):  # a link to nothing
        is_link = stat.S_ISLNK(found.st_mode)
        found = os.stat(path) if is_link else found
        refuse_own_input(path, found, inputs)
        if stat.S_ISDIR(found.st_mode):
            raise IsADirectoryError(errno.EISDIR, "is a folder", path)
        # /dev/stdout and /dev/fd/3 are streams even when they lead to a file.
        folder = os.path.realpath(os.path.dirname(path)) if is_link else os.path.dirname(path)
        if not stat.S_ISREG(found.st_mode) or folder in ("/dev", "/dev/fd", f"/proc/{os.getpid()}/fd"):
            return True
    if not force:
        raise already_exists(path)
    return False


class NamedWriter(io.BufferedWriter):
    """Puts the file's name in its errors: "No space left on device" should not seem to be about the input."""

    def __init__(self, raw: io.RawIOBase, label: str) -> None:
        super().__init__(raw)
        self._label = label

    def write(self, data: ReadableBuffer, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            error.filename = self._label
            raise

    def flush(self) -> None:
        try:
            super().flush()
        except OSError as error:
            error.filename = self._label
            raise


class OutputFile:
    """`with OutputFile(path) as output: output.file.write(data)`. The file appears if the block ends without an error.

    `inputs` are files that it must not replace. `like` is a file whose owner, mode and times it takes; until then
    only its owner can read it. With `durable`, the file and its name are on the disk when the block ends.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        force: bool = False,
        inputs: Iterable[os.stat_result] = (),
        like: os.stat_result | None = None,
        durable: bool = False,
    ) -> None:
        self.path = os.fspath(path)
        self._force, self._like, self._durable = force, like, durable
        self.is_stream = check_output(self.path, force=force, inputs=inputs)
        self._folder = self.path.removesuffix(os.path.basename(self.path))
        self._temporary = ""  # the hidden name, if there is one
        self._try_nameless = bool(NAMELESS)

    def __enter__(self) -> Self:
        if self.is_stream:
            # A file behind a descriptor may hold earlier output. A disk is written from its start.
            raw = _open_stream(self.path, "ab" if os.path.isfile(self.path) else "wb")
        else:
            # On Windows, a mode is only a read-only flag, which would prevent the clean-up.
            mode = self._like.st_mode & 0o600 if self._like and os.name == "posix" else 0o666
            if not self._like and self._force:
                with suppress(FileNotFoundError):  # what replaces a private file is private
                    mode &= os.stat(self.path).st_mode
            raw = self._create(mode)
        self.file = NamedWriter(raw, self.path)
        return self

    def _create(self, mode: int) -> io.FileIO:
        if self._try_nameless:
            try:
                return io.FileIO(os.open(self._folder or os.curdir, NAMELESS | os.O_RDWR, mode), "r+")
            except OSError:  # not every file system can; any other fault shows again below
                pass
        try:
            file = io.FileIO(self._choose_temporary(), "x+", opener=lambda path, flags: os.open(path, flags, mode))
        except OSError as error:
            _unfinished.pop(self._temporary, None)
            error.filename = self.path
            raise
        _unfinished[self._temporary] = file
        return file

    def _choose_temporary(self) -> str:
        self._temporary = hidden_name(self.path)
        _unfinished[self._temporary] = None
        return self._temporary

    def read_back(self) -> io.FileIO:
        """What has been written so far, to be read from its start. Nothing more may be written afterwards."""
        self.file.flush()
        reader = io.FileIO(self.file.fileno(), closefd=False)
        reader.seek(0)
        return reader

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        try:
            if failure is None:
                self._finish()
        except OSError as error:
            error.filename = self.path
            raise
        finally:
            with suppress(OSError):
                self.file.close()
            if self._temporary in _unfinished:
                _remove(self._temporary)

    def _finish(self) -> None:
        if self.is_stream:
            self.file.close()
            return
        self.file.flush()
        if self._like and sys.platform != "win32":
            self._copy_metadata(self.file.fileno(), self._like)
        if self._durable:
            _sync(self.file.fileno())
        if self._temporary:
            self.file.close()
            if self._like and sys.platform == "win32":  # where closing a file may set its time
                self._copy_metadata(self._temporary, self._like)
            take_name(self._temporary, self.path, self._force)
        else:
            self._name_nameless()
        if self._durable:
            _sync_folder(self._folder or os.curdir)

    def _copy_metadata(self, file: int | str, like: os.stat_result) -> None:
        """As far as the file system and our rights allow. Set-id bits are never copied."""
        mode = like.st_mode & 0o777
        with suppress(OSError):
            os.utime(file, ns=(like.st_atime_ns, like.st_mtime_ns))
        made = os.stat(file)
        if made.st_gid != like.st_gid:
            try:
                os.chown(file, -1, like.st_gid)
            except OSError:  # the groups differ, so each of them gets only what both classes had
                mode = mode & 0o700 | (mode & mode >> 3 & 0o7) * 0o11
        with suppress(OSError):
            os.chmod(file, mode)
        if made.st_uid != like.st_uid:
            with suppress(OSError):
                os.chown(file, like.st_uid, -1)

    def _name_nameless(self) -> None:
        descriptor = os.dup(self.file.fileno())  # closing may report a failed write, and must come first
        try:
            self.file.close()
            try:
                taken = not _link(descriptor, self.path)
                if taken and self._force:
                    _link(descriptor, self._choose_temporary())
            except OSError:  # some sandboxes forbid links
                self._copy_from(descriptor)
                return
            if self._durable:  # that the file now has a name is part of the file, not of its folder
                _sync(descriptor)
        finally:
            os.close(descriptor)
        if taken and not self._force:
            raise already_exists(self.path)
        if taken:
            take_name(self._temporary, self.path, self._force)

    def _copy_from(self, descriptor: int) -> None:
        import shutil

        copy = OutputFile(self.path, force=self._force, like=self._like, durable=self._durable)
        copy._try_nameless = False
        with io.FileIO(descriptor, closefd=False) as source, copy:
            source.seek(0)
            shutil.copyfileobj(source, copy.file)


def _open_stream(path: str, mode: Literal["ab", "wb"]) -> io.FileIO:
    """It is neither created nor emptied."""
    return open(path, mode, buffering=0, opener=lambda path, flags: os.open(path, flags & ~(os.O_CREAT | os.O_TRUNC)))


def _link(descriptor: int, path: str) -> bool:
    """Give an open file a name. False if that is taken."""
    try:
        # An absolute path ignores `src_dir_fd`, but without one Python calls link(), which does not follow the link.
        os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
    except FileExistsError:
        return False
    return True


def _sync_folder(path: str) -> None:
    if sys.platform == "win32":
        windows.sync_folder(path)
        return
    folder = os.open(path, os.O_RDONLY)
    try:
        _sync(folder)
    finally:
        os.close(folder)


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where fsync stops at the drive's cache
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
