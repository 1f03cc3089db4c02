"""Does the small files among many inputs several at a time, each in one piece, on all threads. Linux only.

It takes only the plain case: a regular file whose result gets a name that is free. Whatever it cannot
do it leaves untouched, for `Batch` to do or to refuse in the file's turn, so messages keep their order.
"""

from __future__ import annotations

from huffpack.cli.archives.inputs import STANDARD
from huffpack.cli.messages import FAILURES
from huffpack.compression.parallel import BYTES_PER_THREAD, run_in_order, thread_count
from huffpack.fileio.bulk import SmallFile, read_all, write_all
from huffpack.fileio.holes import HOLE_SIZE, find_holes

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from collections.abc import Iterable, Iterator
    from typing import TypeAlias

    from huffpack.cli.archives.destinations import Destinations
    from huffpack.cli.archives.progress import Progress

    Input: TypeAlias = tuple[str, int | None]
    """A path, and its size if it is a regular file."""

    Done: TypeAlias = tuple[str, int, int]
    """The target, the bytes read and the bytes made."""

LARGEST_FILE = 2 * BYTES_PER_THREAD
"""A larger one has work for several threads by itself."""

FILE_WORK = 1 << 13
"""Work is counted in bytes. Each file counts as this many more than it has, for its system calls."""

JOB_WORK = 1 << 19
"""What a thread takes at a time."""

ROUND_WORK = 1 << 26
"""After this much the threads end, so that the files can be reported on."""

JOB_ROOM = 1 << 23
"""The most that the archives of one job may expand to."""

MOST_WASTED = 1 << 22
"""A file that is coded and then cannot be stored, as on NFS, is coded twice. Past this much, the shortcut gives up."""


class Shortcut:
    def __init__(self, args: argparse.Namespace, destinations: Destinations, progress: Progress) -> None:
        self._args, self._destinations, self._progress = args, destinations, progress
        self._made: dict[SmallFile, int] = {}  # the size of each result of this round
        self._wasted = 0
        if destinations.compressing:
            from huffpack.core.frames.encoding import Encoder

            self._encoder = Encoder(args.order, level=args.level)
        else:
            from huffpack.core.frames.decoding import scan_all

            self._scan = scan_all

    def run(self, inputs: Iterable[Input]) -> Iterator[tuple[Input, Done | None]]:
        """Each input in order, with what was done to it, if anything."""
        remaining = iter(inputs)
        while planned := self._plan_round(remaining):
            if jobs := _cut_into_jobs(file for _, _, file in planned if file):
                run_in_order(jobs, self._work, self._record, min(thread_count(self._args.threads), len(jobs)))
            for found, target, file in planned:
                if file and file in self._made:
                    self._destinations.unsaved.discard(file.identities[0])
                    yield found, (target, file.size, self._made.pop(file))
                else:
                    yield found, None

    def _plan_round(self, inputs: Iterator[Input]) -> list[tuple[Input, str, SmallFile | None]]:
        """The next inputs, each with its target, and with a SmallFile if it is to be tried."""
        planned: list[tuple[Input, str, SmallFile | None]] = []
        claimed: set[str] = set()  # of two inputs with one target, the first gets it
        work = 0
        for found in inputs:
            path, size = found
            target, file = "", None
            try:
                if not self._args.test:
                    target = self._destinations.target_of(path, regular=size is not None)
                is_free = not target or target not in claimed
                if size is not None and size < LARGEST_FILE and path != STANDARD and is_free:
                    file = SmallFile(path, size, target)
                    work += FILE_WORK + size
            except FAILURES:
                pass
            claimed.add(target)
            planned.append((found, target, file))
            if work >= ROUND_WORK:
                break
        return planned

    def _work(self, files: list[SmallFile]) -> list[SmallFile]:
        """Returns those that were coded. The ones that still have content are done."""
        if self._wasted > MOST_WASTED:
            return []
        read_all(files)
        room = JOB_ROOM
        for file in files:
            if (content := file.content) is not None:
                try:
                    file.content = content = self._code(content, room)
                    room -= len(content or b"")
                except FAILURES:
                    file.content = None
        coded = [file for file in files if file.content is not None]
        if not self._args.test:
            write_all(coded)
        return coded

    def _code(self, content: bytes, room: int) -> bytes | None:
        if self._destinations.compressing:
            return self._encoder.frame(content)
        if (run := self._scan(content)).size > room:
            return None
        restored = run.decode()
        return None if len(restored) >= HOLE_SIZE and not self._args.test and find_holes(restored) else restored

    def _record(self, coded: list[SmallFile]) -> None:
        consumed = 0
        for file in coded:
            if file.content is None:
                self._wasted += FILE_WORK + file.size
                continue
            self._made[file], file.content = len(file.content), None
            source, target = file.identities
            self._destinations.source_of[target] = source
            consumed += file.size
        self._progress.advance(consumed)


def _cut_into_jobs(files: Iterable[SmallFile]) -> list[list[SmallFile]]:
    jobs: list[list[SmallFile]] = []
    work = JOB_WORK
    for file in files:
        if work + file.size >= JOB_WORK:
            jobs.append([])
            work = 0
        jobs[-1].append(file)
        work += FILE_WORK + file.size
    return jobs
