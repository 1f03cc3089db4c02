"""Compresses one file to one frame, a range to each task.

Where a range's blocks go depends on the length of all before them. So the ranges are encoded twice: first to measure
them, then to write them in their place. That takes no longer than copying temporary parts would, needs no room for
them, keeps no task waiting for another, and proves that the source read the same both times.
"""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.compression.parallel import job_size
from huffpack.core.frames.encoding import FRAME_HEAD, OPENING_SIZE, Encoder, Index, bound, summarize_blocks
from huffpack.dask.locations import Location, Options, SourceFile, locate
from huffpack.dask.targets import Segment, writing
from huffpack.dask.tasks import PART_SIZE, part_bytes, run_all
from huffpack.fileio.transport import fill

if TYPE_CHECKING:
    from huffpack.fileio.transport import Sink


def compress_file(
    source: Location,
    target: Location,
    *,
    overwrite: bool = False,
    level: int = 0,
    order: int = 0,
    part_size: int | str = PART_SIZE,
    source_options: Options = None,
    target_options: Options = None,
    scheduler: Any = None,
) -> None:
    """Compress a file to the very bytes that `huffpack.compress_file` writes, about `part_size` of it in each task.

    The target appears only once it is whole, and is never the source. A source that changes meanwhile is an OSError.
    The options go to fsspec, and `scheduler` to Dask.
    """
    plain = Encoder(order, level=level)
    file = SourceFile(*locate(source, source_options))
    with writing(file, *locate(target, target_options), overwrite, part_size) as output:
        ranges = cut(file, part_bytes(part_size), plain)
        measures = run_all((part.measure for part in ranges), scheduler)
        segments = [
            Segment(measure.length, partial(part.write, measure.digests))
            for part, measure in zip(ranges, measures, strict=True)
        ]
        if head_and_index := framing(ranges[0], measures):
            head, index = (Segment(len(data), partial(_write_bytes, data)) for data in head_and_index)
            segments = [head, *segments, index]
        output.write(segments, scheduler)


class Measure(NamedTuple):
    """What is kept of the blocks of a range."""

    length: int
    summary: bytes
    digests: list[int]  # of each step's summary, which holds the checks of its blocks


class Range(NamedTuple):
    """Bytes of a file that start a block of its frame."""

    file: SourceFile
    start: int
    stop: int
    plain: Encoder
    is_whole_frame: bool = False

    def steps(self) -> Iterator[tuple[memoryview, memoryview]]:
        """The original and the encoded bytes, as much at a time as stays in the cache. Both buffers are reused."""
        if self.is_whole_frame:
            data = memoryview(self.file.read(self.start, self.stop))
            yield data, memoryview(self.plain.frame(data))
            return
        step, opening = job_size(self.plain), self.file.read(0, OPENING_SIZE)
        original, encoded = memoryview(bytearray(step)), memoryview(bytearray(bound(step)))
        with self.file.reading(self.start, self.stop) as source:
            for position in range(self.start, self.stop, step):
                data = original[: min(step, self.stop - position)]
                fill(source, data, len(data))
                yield data, encoded[: self.plain.blocks_into(data, position, encoded, opening)]

    def measure(self, steps: Iterable[tuple[memoryview, memoryview]] | None = None) -> Measure:
        length, summaries = 0, []
        for _, encoded in steps or self.steps():
            length += len(encoded)
            summaries.append(self._summarize(encoded))
        return Measure(length, b"".join(summaries), list(map(zlib.crc32, summaries)))

    def write(self, digests: list[int], sink: "Sink") -> None:
        """Writes only what was measured, so that a task which runs twice cannot undo its own work."""
        for (_, encoded), digest in zip(self.steps(), digests, strict=True):
            if zlib.crc32(self._summarize(encoded)) != digest:
                raise self.file.changed()
            sink(encoded)

    def _summarize(self, encoded: memoryview) -> bytes:
        return summarize_blocks(encoded[len(FRAME_HEAD) :] if self.is_whole_frame else encoded)


def cut(file: SourceFile, part_size: int, plain: Encoder) -> list[Range]:
    """One range or more, which cover the file. A short file may need no index, so it is `Encoder.frame`'s."""
    if file.size < plain.block_size:
        return [Range(file, 0, file.size, plain, is_whole_frame=True)]
    step = -(-part_bytes(part_size, file.size) // plain.block_size) * plain.block_size
    return [Range(file, start, min(start + step, file.size), plain) for start in range(0, file.size, step)]


def framing(first: Range, measures: Iterable[Measure]) -> tuple[bytes, ...]:
    """What goes before and after the ranges of a file, if anything."""
    if first.is_whole_frame:
        return ()
    index = Index()
    for measure in measures:
        index.add(measure.summary)
    return FRAME_HEAD, index.finish()


def _write_bytes(data: bytes, sink: "Sink") -> None:
    sink(data)
