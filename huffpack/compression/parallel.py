"""Runs jobs on several threads, and hands on their results in order.

Threads live for one call, so there is no pool to shut down or to lose in a fork. The calling thread is one of them.
Each takes a job, does it and goes on to the next, which keeps a job's data in one core's cache from input to output.
Even without a GIL they take turns outside the core and the system's calls, since jobs are slices of shared memoryviews.
"""

from __future__ import annotations

import _thread
import operator

from huffpack.compression.cores import usable_cores
from huffpack.core.base.memory import in_turn
from huffpack.fileio.transport import waiting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    from huffpack.core.frames.encoding import Encoder

    Job = TypeVar("Job")
    Result = TypeVar("Result")

JOB_SIZE = 1 << 20
"""Original bytes in a job: enough to hide Python's share of it."""

BYTES_PER_THREAD = 2 << 20
"""Less work than this does not repay starting a thread."""

MAX_DEFAULT_THREADS = 8
"""Memory bandwidth runs out near here."""

ROOM_PER_THREAD = 128 << 20
"""The address space that a thread may claim: its stack, its buffers, and the 64 MiB that glibc reserves for it."""

_INTERRUPT = -1
"""Stands for a job's number where an error belongs to no job, and so comes before all others."""


def job_size(encoder: Encoder, about: int = JOB_SIZE) -> int:
    """A whole number of blocks. Above level 0 it is one, which is as long as Ctrl-C should have to wait."""
    return encoder.block_size * (1 if encoder.level else max(about // encoder.block_size, 1))


def thread_count(threads: int | None, size: int | None = None) -> int:
    """How many threads to use when the caller asks for `threads` (None or 0: the usable cores) on `size` bytes."""
    if threads is not None and (threads := operator.index(threads)) < 0:
        raise ValueError(f"threads must be positive, or None for all cores, not {threads}")
    if size is not None and size < 2 * BYTES_PER_THREAD:
        return 1
    if not threads:
        threads = min(usable_cores(), MAX_DEFAULT_THREADS)
    return threads if size is None else min(threads, size // BYTES_PER_THREAD)


def encoding_threads(encoder: Encoder, threads: int | None, size: int | None) -> int:
    """`thread_count` for compression. Above level 0, even a part of a second block repays a thread."""
    if not encoder.level or size is None:
        return thread_count(threads, size)
    return thread_count(threads, -(-size // encoder.block_size) * BYTES_PER_THREAD)


def run_in_order(
    jobs: Iterable[Job], work: Callable[[Job], Result], deliver: Callable[[Result], object], threads: int
) -> None:
    """`for job in jobs: deliver(work(job))`, with `work` on several threads at once.

    `jobs` is advanced, and `deliver` called, by one thread at a time, in order. At most 2 * threads jobs are under way.
    The thread that takes a job finishes its `work` before it takes another.
    The error that is raised is the one that the plain loop would meet; all that comes before it is delivered.
    If memory runs out in `work`, the calling thread does that job again, and all the rest, alone.
    """
    if threads == 1 or not (helpers := _helpers_that_fit(threads - 1)):
        for job in jobs:
            deliver(work(job))
    else:
        pipeline = _Pipeline(jobs, work, deliver)
        in_turn(pipeline.group, pipeline.run, helpers)


def _helpers_that_fit(wanted: int) -> int:
    """Under a limit on address space, a thread that only just starts would take the room that the job needs."""
    import mmap
    from contextlib import suppress

    reserved: list[mmap.mmap] = []
    with suppress(OSError, MemoryError):
        while len(reserved) < wanted:
            reserved.append(mmap.mmap(-1, ROOM_PER_THREAD, access=mmap.ACCESS_COPY))
    return len(reserved)


class _AbandonedError(Exception):
    """Ends the wait for a job's input, since an earlier job has failed."""


class _Pipeline:
    """One call of `run_in_order`: the calling thread and its helpers. Jobs are numbered from 0."""

    def __init__(self, jobs: Iterable[Any], work: Callable[[Any], Any], deliver: Callable[[Any], object]) -> None:
        from queue import SimpleQueue

        self.group = object()
        self._jobs, self._work, self._deliver = iter(jobs), work, deliver
        self._reading, self._state = _thread.allocate_lock(), _thread.allocate_lock()
        self._tickets: SimpleQueue[bool] = SimpleQueue()  # a True for each job that may start; False ends a thread
        self._wakes: SimpleQueue[None] = SimpleQueue()
        self._finished: dict[int, Any] = {}  # results that wait for their turn
        self._postponed: dict[int, Any] = {}  # jobs that ran out of memory
        self._errors: dict[int, BaseException] = {}
        self._taken = self._delivered = self._helpers_at_work = 0
        self._dismissed = False

    def run(self, helpers: int) -> None:
        for _ in range(2 * (helpers + 1)):
            self._tickets.put(True)
        try:
            self._serve(helpers)
            self._wait_for_helpers()
        except BaseException as interrupt:
            # No thread may go on writing once the caller has its error. Only a second Ctrl-C gives up on them.
            if self._errors.setdefault(_INTERRUPT, interrupt) is not interrupt:
                raise
            self._tickets.put(False)
            self._wait_for_helpers()
        try:
            self._finish_alone()
        finally:
            vars(self).update(_jobs=None, _work=None, _deliver=None)  # a late helper must keep no buffer alive

    def _start(self, helpers: int) -> None:
        from contextlib import suppress

        # threading.Thread would wait until each thread runs, which takes as long as a job.
        with suppress(RuntimeError, MemoryError):  # a limit, or Python is shutting down: fewer give the same result
            for _ in range(helpers):
                _thread.start_new_thread(in_turn, (self.group, self._help))

    def _help(self) -> None:
        """A helper counts itself, so nobody waits for one that dies before it gets here."""
        with self._state:
            if self._dismissed:
                return
            self._helpers_at_work += 1
        try:
            self._serve()
        finally:
            with self._state:
                self._helpers_at_work -= 1
            self._wakes.put(None)

    def _wait_for_helpers(self) -> None:
        with self._state:
            self._dismissed = True
        while self._helpers_at_work:
            self._wakes.get()

    def _serve(self, helpers_to_start: int = 0) -> None:
        outer_check = waiting.check
        try:
            waiting.check = self._check_wanted
            while self._tickets.get() and self._do_next(helpers_to_start):
                helpers_to_start = 0
        finally:
            self._tickets.put(False)  # for the next thread that waits
            waiting.check = outer_check

    def _check_wanted(self) -> None:
        if self._errors:
            raise _AbandonedError

    def _do_next(self, helpers_to_start: int) -> bool:
        """Returns whether to go on. The job is gone by then: the caller may need its buffers released."""
        number = _INTERRUPT
        try:
            with self._reading:
                if self._errors or self._postponed:
                    return False
                self._start(helpers_to_start)  # only now: the first read may be one that only a signal can end
                number = self._taken
                self._taken += 1
                if (job := next(self._jobs, self)) is self:
                    return False
            try:
                result = self._work(job)
            except MemoryError:
                self._postponed[number] = job
                return False
            self._hand_on(number, result)
        except BaseException as error:
            self._errors[number if isinstance(error, Exception) else _INTERRUPT] = error
            return False
        return True

    def _hand_on(self, number: int, result: Any) -> None:
        """Whoever holds the next result delivers it and those that wait behind it; nobody waits for their turn."""
        with self._state:
            if number != self._delivered:
                self._finished[number] = result
                return
        while True:
            self._deliver(result)
            self._tickets.put(True)
            with self._state:
                self._delivered += 1
                if self._delivered not in self._finished:
                    return
                result = self._finished.pop(self._delivered)

    def _finish_alone(self) -> None:
        first_error = min(self._errors, default=self._taken)
        for number in sorted(self._postponed):
            if number < first_error:
                self._hand_on(number, self._work(self._postponed[number]))
        if self._errors:
            raise self._errors[first_error]
        if self._postponed:
            self._postponed.clear()
            run_in_order(self._jobs, self._work, self._deliver, 1)
