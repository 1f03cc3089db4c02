"""What Windows needs done differently with files. Only Windows imports it."""

from __future__ import annotations

import os
import stat
import sys
import time
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

assert sys.platform == "win32"

RETRY_SECONDS = 0.01

_EXCLUSIVE_WITHOUT_WAITING = 3  # LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY
_ERROR_LOCK_VIOLATION = 33
_O_OBTAIN_DIR = 0x2000


def set_lock(descriptor: int, byte: int, *, held: bool) -> None:
    """Wait for the lock on one byte, or give it up. Where there are no locks, it does nothing.

    `msvcrt.locking` would have to move the file's position there. It polls, since Ctrl-C cannot end a wait for a lock.
    """
    import ctypes
    import msvcrt

    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
    place = (ctypes.c_uint64 * 4)(0, 0, byte, 0)  # an OVERLAPPED, whose offset follows two pointers
    if not held:
        kernel.UnlockFileEx(handle, 0, 1, 0, place)
        return
    while not kernel.LockFileEx(handle, _EXCLUSIVE_WITHOUT_WAITING, 0, 1, 0, place):
        if ctypes.get_last_error() != _ERROR_LOCK_VIOLATION:
            return
        time.sleep(RETRY_SECONDS)


def despite_read_only(path: str, action: Callable[[], object]) -> None:
    """Run an `action` that removes or replaces the file, which Windows refuses while that is marked read-only."""
    try:
        action()
    except PermissionError:
        if os.access(path, os.W_OK) or not os.path.isfile(path):
            raise
        os.chmod(path, stat.S_IWRITE)
        try:
            action()
        except OSError:
            os.chmod(path, stat.S_IREAD)
            raise


def sync_folder(path: str) -> None:
    """As far as the file system and our rights allow."""
    with suppress(OSError):
        folder = os.open(path, os.O_RDWR | _O_OBTAIN_DIR)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
