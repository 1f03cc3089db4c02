"""Runs jobs on several threads, and hands on their results in order.

Threads live for one call, so there is no pool to shut down or to lose in a fork. The calling thread is one of them.
Each takes a job, does it and goes on to the next, which keeps a job's data in one core's cache from input to output.
"""

from __future__ import annotations

import _thread
import operator
import os
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    Job = TypeVar("Job")
    Result = TypeVar("Result")

JOB_SIZE = 1 << 20
"""Original bytes in a job: enough to hide Python's share of it."""

BYTES_PER_THREAD = 2 << 20
"""Less work than this does not repay starting a thread."""

MAX_DEFAULT_THREADS = 8
"""Memory bandwidth runs out near here."""


def thread_count(threads: int | None, size: int | None = None) -> int:
    """How many threads to use when the caller asks for `threads` (None or 0: the usable cores) on `size` bytes."""
    if threads is not None and (threads := operator.index(threads)) < 0:
        raise ValueError(f"threads must be positive, or None for all cores, not {threads}")
    if size is not None and size < 2 * BYTES_PER_THREAD:
        return 1
    if not threads:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = min(cores, MAX_DEFAULT_THREADS)
    return threads if size is None else min(threads, size // BYTES_PER_THREAD)


def run_in_order(
    jobs: Iterable[Job], work: Callable[[Job], Result], deliver: Callable[[Result], object], threads: int
) -> None:
    """`for job in jobs: deliver(work(job))`, with `work` on several threads at once.

    `jobs` is advanced, and `deliver` called, by one thread at a time, in order. At most 2 * threads jobs are under way.
    The thread that takes a job finishes its `work` before it takes another.
    The error that is raised is the one that the plain loop would meet; all that comes before it is delivered.
    """
    if threads == 1:
        for job in jobs:
            deliver(work(job))
        return

    from queue import SimpleQueue

    source = iter(jobs)
    reading, state = _thread.allocate_lock(), _thread.allocate_lock()
    tickets: SimpleQueue[bool] = SimpleQueue()  # one for each job that may start
    wakes: SimpleQueue[None] = SimpleQueue()
    started: list[int] = []
    ended: list[None] = []
    finished: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    taken = delivered = 0

    def hand_on(number: int, result: Result) -> None:
        """Whoever holds the next result delivers it and those that wait behind it; nobody waits for their turn."""
        nonlocal delivered
        with state:
            if number != delivered:
                finished[number] = result
                return
        while True:
            deliver(result)
            tickets.put(True)
            with state:
                delivered += 1
                if delivered not in finished:
                    return
                result = finished.pop(delivered)

    def serve() -> None:
        number = -1

        def do_next() -> bool:
            """A job must be gone before its thread reports the end: the caller may need its buffers released."""
            nonlocal taken, number
            with reading:
                number = taken
                taken += 1
                try:
                    job = next(source)
                except StopIteration:
                    return False
            hand_on(number, work(job))
            return True

        try:
            while tickets.get() and not errors and do_next():
                pass
        except BaseException as error:
            errors[number if isinstance(error, Exception) else -1] = error
        finally:
            tickets.put(False)  # for the next thread that waits

    def assist() -> None:
        try:
            serve()
        finally:
            ended.append(None)
            wakes.put(None)

    def wait() -> None:
        while len(ended) < len(started):
            wakes.get()

    for _ in range(2 * threads):
        tickets.put(True)
    try:
        # threading.Thread would wait until each thread runs, which takes as long as a job. And in one call to C, no
        # signal comes between starting a thread and counting it.
        with suppress(RuntimeError):  # a limit on threads, or Python is shutting down: fewer give the same result
            started.extend(map(_thread.start_new_thread, [assist] * (threads - 1), [()] * (threads - 1)))
        serve()
        wait()
    except BaseException as interrupt:
        # No thread may go on writing once the caller has its error. Only a second Ctrl-C gives up on them.
        if errors.setdefault(-1, interrupt) is not interrupt:
            raise
        tickets.put(False)
        wait()
    if errors:
        raise errors[min(errors)]
