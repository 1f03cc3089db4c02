"""Lets one writer at a time append to a file. Two would mix their blocks, and leave neither frame readable."""

from __future__ import annotations

import errno
import io
import os
import stat
import sys
from _thread import get_ident
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

_LOCKED_BYTE = 1 << 62
"""The lock covers this one byte, far past any data, so it hinders no reader even where locks are enforced."""

_FLOCK = "hhqqi4x"
"""Linux's `struct flock`: type, whence, start, length and process."""

_holders: set[tuple[int, int, int, int]] = set()
"""The process, thread, device and inode of each lock that is held."""


def is_appending(file: object) -> bool:
    """Whether this is a built-in file whose every write goes to the end, as after `open(path, "ab")` or `>>`."""
    raw = getattr(file, "raw", file)
    if not isinstance(raw, io.FileIO):
        return False
    if sys.platform == "win32":
        return "a" in raw.mode or _is_redirected(raw)
    import fcntl

    return bool(fcntl.fcntl(raw, fcntl.F_GETFL) & os.O_APPEND)


def _is_redirected(file: Any) -> bool:
    """On Windows, `>>` only starts stdout at the end of its file, and so cannot be told from `>`."""
    return bool(file.fileno() == 1) and stat.S_ISREG(os.fstat(1).st_mode)


class AppendLock:
    """Waits until no other thread or process holds the file, and holds it until `close`.

    A thread that holds it already would wait for ever, and gets a BlockingIOError. Only regular files are locked.
    `shared` says that others may hold this very opening of the file.
    """

    def __init__(self, file: Any, *, shared: bool = True) -> None:
        self._own: io.FileIO | None = None
        try:
            status = os.fstat(file.fileno())
        except (AttributeError, OSError):
            return
        if not stat.S_ISREG(status.st_mode):
            return
        self._holder = os.getpid(), get_ident(), status.st_dev, status.st_ino
        if self._holder in _holders:
            raise BlockingIOError(errno.EAGAIN, "is already open for appending", getattr(file, "name", None))
        self._own = _reopen(file.fileno()) if shared and sys.platform == "linux" else _duplicate(file.fileno())
        try:
            _holders.add(self._holder)
            _set_lock(self._own, held=True)
            if sys.platform == "win32" and _is_redirected(file):
                self._own.seek(0, io.SEEK_END)  # which may have moved during the wait
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        own, self._own = self._own, None
        if own:
            with own:
                _holders.discard(self._holder)
                # A forked child shares the lock: it must neither keep it alive nor give it up.
                if self._holder[0] == os.getpid():
                    _set_lock(own, held=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _reopen(descriptor: int) -> io.FileIO:
    """A lock belongs to one opening of a file, and the jobs of a shell may all share that of `>>`."""
    try:
        return io.FileIO(os.open(f"/proc/self/fd/{descriptor}", os.O_WRONLY), "w")
    except OSError:
        return _duplicate(descriptor)


def _duplicate(descriptor: int) -> io.FileIO:
    return io.FileIO(os.dup(descriptor), "w")


def _set_lock(file: io.FileIO, *, held: bool) -> None:
    if sys.platform == "win32":
        from huffpack.fileio.windows import set_lock

        set_lock(file.fileno(), _LOCKED_BYTE, held=held)
        return
    import fcntl

    with suppress(OSError):  # some file systems have no locks
        if sys.platform != "linux":
            fcntl.flock(file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)
            return
        import struct

        # Not flock(), which would wait for ever for a caller that guards the file with flock() itself.
        request = struct.pack(_FLOCK, fcntl.F_WRLCK if held else fcntl.F_UNLCK, os.SEEK_SET, _LOCKED_BYTE, 1, 0)
        if held and struct.unpack(_FLOCK, fcntl.fcntl(file, fcntl.F_OFD_GETLK, request))[-1] == os.getpid():
            return  # the caller guards it with lockf(), which keeps other writers out too
        fcntl.fcntl(file, fcntl.F_OFD_SETLKW, request)
