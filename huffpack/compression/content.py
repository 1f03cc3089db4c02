"""Reads any range of what a stored archive holds."""

from __future__ import annotations

from huffpack.compression.parallel import JOB_SIZE, run_in_order, thread_count
from huffpack.compression.reading import RunReader
from huffpack.core.frames.framemap import FrameMap
from huffpack.errors import TruncatedError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from huffpack.compression.stored import Archive
    from huffpack.core.frames.decoding import Run
    from huffpack.core.frames.partners import Partners


class Content:
    """The original bytes of an archive, by range, for any number of threads. All are proved to be of one version."""

    def __init__(self, archive: Archive, threads: int | None, base: Partners | None = None) -> None:
        self._map, self._archive, self._threads = FrameMap(archive), archive, threads
        self._base = base
        self._map.extend()
        self.size, self.needed_base = self._map.size, self._map.needed_base
        # The last run that was only partly wanted, with its start: small tensors share a block. Replaced as a whole.
        self._kept = 0, memoryview(b"")

    def first(self, size: int) -> bytearray:
        head = bytearray(size)
        self.read_into(0, memoryview(head))
        return head

    def read_into(self, start: int, target: memoryview) -> None:
        kept_start, kept = partly_wanted = self._kept
        if kept_start <= start:
            known = kept[start - kept_start :][: len(target)]
            target[: len(known)] = known
            start, target = start + len(known), target[len(known) :]
        if not target:
            return

        def decode(job: tuple[int, Run]) -> None:
            nonlocal partly_wanted
            position, run = job
            place = position - start
            if place >= 0 and place + run.size <= len(target):
                run.decode_into(target[place : place + run.size])
            else:
                decoded = memoryview(run.decode())
                partly_wanted = position, decoded
                part = decoded[max(-place, 0) : len(target) - place]
                target[max(place, 0) :][: len(part)] = part

        jobs = self._runs(start, start + len(target))
        run_in_order(jobs, decode, lambda _: None, thread_count(self._threads, len(target)))
        self._kept = partly_wanted

    def _runs(self, start: int, end: int) -> Iterator[tuple[int, Run]]:
        """The runs that hold these bytes, each with its position. They are proved once the last has been taken."""
        position, scanner = self._map.locate(start)
        scanner.base = self._base
        reader = RunReader(self._archive.source_at(scanner.offset), scanner)
        while position < end:
            if (run := reader.take(min(end - position, JOB_SIZE))) is None:
                raise TruncatedError("the compressed data is cut short")
            if position + run.size > start:
                yield position, run
            position += run.size
        self._map.prove(scanner)
