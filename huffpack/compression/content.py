"""Reads any range of what a stored archive holds."""

from __future__ import annotations

from bisect import bisect_right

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

KEPT_SIZE, KEPT_BLOCKS = 64 << 20, 256
"""The most that is kept of decoded blocks, in bytes and in number, for a reader who comes back to them."""


class _KeptBlocks:
    """Blocks that were only partly wanted, such as those that small tensors share.

    A reader who goes forwards needs only the last. So others are kept only once they had to be decoded a second time.
    There is no lock, which a fork could leave held: the tuples are replaced whole, and a lost change only costs time.
    Blocks are bytes, since threads must not slice one memoryview: see core/base/memory.pyx.
    """

    def __init__(self, most: int) -> None:
        self._most = most
        self._last = 0, b""
        self._seen: set[int] = set()
        self._others: tuple[dict[int, bytes], list[int]] = {}, []  # by position, oldest first; sorted positions

    def from_position(self, start: int) -> memoryview:
        """The bytes from `start` to the end of their block, or none."""
        position, block = self._last
        if position <= start < position + len(block):
            return memoryview(block)[start - position :]
        blocks, positions = self._others
        if not (count := bisect_right(positions, start)):
            return memoryview(b"")
        position = positions[count - 1]
        return memoryview(blocks[position])[start - position :]

    def add(self, position: int, block: bytes) -> None:
        self._last = position, block
        if position in self._seen:
            blocks = self._others[0] | {position: block}
            size = sum(map(len, blocks.values()))
            while size > self._most or len(blocks) > KEPT_BLOCKS:
                size -= len(blocks.pop(next(iter(blocks))))
            self._others = blocks, sorted(blocks)
        self._seen.add(position)

    def clear(self) -> None:
        self._last, self._others = (0, b""), ({}, [])


class Content:
    """The original bytes of an archive, by range, for any number of threads. All are proved to be of one version.

    `peers` says how many are open together, and so share KEPT_SIZE.
    """

    def __init__(self, archive: Archive, threads: int | None, base: Partners | None = None, peers: int = 1) -> None:
        self._map, self._archive, self._threads = FrameMap(archive), archive, threads
        self._base = base
        self._map.extend()
        self.size, self.needed_base = self._map.size, self._map.needed_base
        self._kept = _KeptBlocks(KEPT_SIZE // peers)
        self.known = self._kept.from_position
        """The bytes from a position on that need no decoding."""

    def drop_kept(self) -> None:
        self._kept.clear()

    def first(self, size: int) -> bytearray:
        head = bytearray(size)
        self.read_into(0, memoryview(head))
        return head

    def read_into(self, start: int, target: memoryview) -> None:
        while target and (known := self.known(start)[: len(target)]):
            target[: len(known)] = known
            start, target = start + len(known), target[len(known) :]
        if not target:
            return
        partly_wanted: dict[int, bytes] = {}

        def decode(job: tuple[int, Run]) -> None:
            position, run = job
            place = position - start
            if place >= 0 and place + run.size <= len(target):
                run.decode_into(target[place : place + run.size])
            else:
                decoded = partly_wanted[position] = run.decode()
                part = memoryview(decoded)[max(-place, 0) : len(target) - place]
                target[max(place, 0) :][: len(part)] = part

        jobs = self._runs(start, start + len(target))
        run_in_order(jobs, decode, lambda _: None, thread_count(self._threads, len(target)))
        for position in sorted(partly_wanted):
            self._kept.add(position, partly_wanted[position])

    def _runs(self, start: int, end: int) -> Iterator[tuple[int, Run]]:
        """The runs that hold these bytes, each with its position. They are proved once the last has been taken."""
        position, scanner = self._map.locate(start)
        scanner.base = self._base
        reader = RunReader(self._archive.source_at(scanner.offset), scanner)
        while position < end:
            budget = 1 if position < start else min(end - position, JOB_SIZE)  # a partly wanted run is one block
            if (run := reader.take(budget)) is None:
                raise TruncatedError("the compressed data is cut short")
            if position + run.size > start:
                yield position, run
            position += run.size
        self._map.prove(scanner)
