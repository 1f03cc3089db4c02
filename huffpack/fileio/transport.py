"""How streams meet the outside: any file object as a source or a sink, and reused buffers."""

from __future__ import annotations

import errno
import io
import os
import stat
import sys
from _thread import _local
from _weakref import ref

from huffpack.core.base.memory import Output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeAlias

    Source: TypeAlias = Callable[[memoryview], int]
    """Fills the start of a buffer with what is at hand, and says how much. 0 is the end."""

    Sink: TypeAlias = Callable[[bytes | memoryview], object]
    """Takes all of the data. It must not keep a view, whose buffer will be reused."""

CHECK_MILLISECONDS = 50

_BUILT_IN = (io.FileIO, io.BytesIO, io.BufferedReader, io.BufferedWriter, io.BufferedRandom)


def _not_ready() -> BlockingIOError:
    return BlockingIOError(errno.EAGAIN, "a non-blocking stream is not ready")


def can_seek(file: Any) -> bool:
    try:
        if sys.platform == "win32" and isinstance(getattr(file, "raw", file), io.FileIO):
            return stat.S_ISREG(os.fstat(file.fileno()).st_mode)  # there a pipe accepts a seek, and ignores it
        return bool(file.seekable())
    except (AttributeError, OSError, NotImplementedError):
        return False


def is_terminal(file: Any) -> bool:
    """For a file from `open`. Windows takes NUL for a terminal too, but only a console gets a class of its own."""
    return bool(file.isatty()) and not (sys.platform == "win32" and isinstance(getattr(file, "raw", file), io.FileIO))


def is_plain_file(file: Any) -> bool:
    """Whether this is a file of the system, or one in memory. Others may say that they can seek, and then fail to."""
    return isinstance(getattr(file, "raw", file), (io.FileIO, io.BytesIO))


class _Waiting(_local):
    check: Callable[[], None] | None = None
    """While the thread waits for a pipe, it calls this now and then. To end the wait, it raises."""


waiting = _Waiting()


def _interruptible(source: Source, file: Any) -> Source:
    """A signal ends only the main thread's read of an idle pipe, and another thread's error ends none."""
    buffered = None if isinstance(file, io.BufferedIOBase) else 0  # bytes that can be had without waiting

    def read_into(buffer: memoryview) -> int:
        nonlocal buffered
        if buffered is None and not (buffered := len(file.peek())):
            return 0
        if not buffered and waiting.check and os.get_blocking(file.fileno()):
            import select

            pipe = select.poll()
            pipe.register(file, select.POLLIN)
            while not pipe.poll(CHECK_MILLISECONDS):
                waiting.check()
        count = source(buffer)
        buffered = max(buffered - count, 0)  # read1() never refills the buffer
        return count

    return read_into


def source_of(file: Any) -> Source:
    """Reads from anything with a read() method. Where it can, it does not wait for more than has arrived."""
    # A buffered readinto() waits until the buffer is full, which only a file on disk is sure to do.
    direct = type(file) is io.FileIO or (type(file) in _BUILT_IN and can_seek(file))
    has_read1 = getattr(type(file), "read1", None) not in (None, io.BufferedIOBase.read1)

    def read_into(buffer: memoryview) -> int:
        count: int | None
        if direct:
            count = file.readinto(buffer)
        elif (data := (file.read1 if has_read1 else file.read)(len(buffer))) is None:
            count = None
        else:
            count = len(data)
            buffer[:count] = data
        if count is None:
            raise _not_ready()
        return count

    is_descriptor = type(file) in _BUILT_IN and type(getattr(file, "raw", file)) is io.FileIO
    may_idle = is_descriptor and os.name == "posix" and not file.seekable()
    return _interruptible(read_into, file) if may_idle else read_into


def sink_of(file: Any) -> Sink:
    """Writes to anything with a write() method, even one that keeps its argument, or a raw one that takes a part."""
    borrows, raw = type(file) in _BUILT_IN, isinstance(file, io.RawIOBase)

    def write(data: bytes | memoryview) -> None:
        rest = data if borrows else bytes(data)
        while (count := file.write(rest)) != len(rest) and raw:
            if not count:
                raise _not_ready()
            rest = memoryview(rest)[count:]

    return write


def fill(source: Source, buffer: memoryview, least: int) -> int:
    """Read into `buffer` until it holds `least` bytes or the source ends. Returns how many it holds."""
    done = 0
    while done < least and (count := source(buffer[done:])):
        done += count
    return done


def replaying(unread: memoryview, rest: Source | None) -> Source:
    """What has been read of a source, and then its `rest`: None if it has ended, as a terminal would wait again."""

    def replay(buffer: memoryview) -> int:
        nonlocal unread
        if not unread:
            return rest(buffer) if rest else 0
        count = min(len(unread), len(buffer))
        buffer[:count] = unread[:count]
        unread = unread[count:] or memoryview(b"")  # an empty slice would keep it all alive
        return count

    return replay


def at_least(buffer: memoryview | None, size: int) -> memoryview:
    """`buffer` if it holds `size` bytes, or else a new one, uninitialised."""
    return buffer if buffer is not None and len(buffer) >= size else memoryview(Output(size))


class _Token:
    """Lives as long as its thread."""


class _ThisThread(_local):
    def __init__(self) -> None:
        self._token = _Token()
        self.key = ref(self._token)


_this_thread = _ThisThread()


class ThreadBuffer:
    """One buffer for each thread: the input of the job that it has taken, until it takes the next.

    It is no thread-local object itself, since free-threaded Python frees those only when it collects garbage.
    """

    def __init__(self) -> None:
        self._views: dict[ref[_Token], memoryview] = {}

    @property
    def view(self) -> memoryview | None:
        return self._views.get(_this_thread.key)

    def take(self, size: int) -> memoryview:
        if (view := self._views.get(key := _this_thread.key)) is None:
            for other in self._views.copy():
                if other() is None:  # its thread has ended
                    self._views.pop(other, None)
        view = self._views[key] = at_least(view, size)
        return view


class BufferPool:
    """Buffers for results, which may wait for another thread. The last one given back is the likeliest to be cached."""

    def __init__(self) -> None:
        self._free: list[memoryview] = []
        self.give_back = self._free.append

    def take(self, size: int) -> memoryview:
        try:
            return at_least(self._free.pop(), size)
        except IndexError:
            return at_least(None, size)
