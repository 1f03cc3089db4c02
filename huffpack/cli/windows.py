"""What the shell and the kernel do for a command elsewhere, and Windows leaves to it. Only Windows imports this."""

from __future__ import annotations

import _thread
import errno
import os
import signal
import stat
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def expand_wildcards(words: Iterable[str]) -> list[str]:
    """No file's name holds `*` or `?`, but one may hold brackets. A pattern that matches nothing stays as it is."""
    paths = []
    for word in words:
        found = []
        if "*" in word or "?" in word:
            import glob

            found = sorted(glob.glob(word.replace("[", "[[]"), include_hidden=True))
        paths += found or [word]
    return paths


def is_closed_pipe(error: OSError) -> bool:
    """Whether stdout's reader has left. The C library reports that as an invalid argument."""
    return error.errno == errno.EINVAL and error.filename in (None, "stdout") and stat.S_ISFIFO(os.fstat(1).st_mode)


def watch_signals(patience: float, stop: Callable[[int], object]) -> None:
    """Call `stop` on a thread of its own, if the process outlives a signal by `patience` seconds.

    Python handles signals on the main thread, and here none ends that thread's wait for a pipe.
    """
    reading, writing = os.pipe()
    signal.set_wakeup_fd(writing)

    def watch() -> None:
        (number,) = os.read(reading, 1)
        time.sleep(patience)
        stop(number)

    _thread.start_new_thread(watch, ())
