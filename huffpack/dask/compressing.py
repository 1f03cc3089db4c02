"""Compresses one file to one frame, a range to each task.

Where a range's blocks go depends on the length of all before them. So the ranges are encoded twice: first to measure
them, then to write them in their place. That takes no longer than copying temporary parts would, needs no room for
them, keeps no task waiting for another, and proves that the source read the same both times.
"""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.compression.containers.layouts import Piece
from huffpack.compression.containers.sniffing import FIRST_READ, sniff
from huffpack.compression.parallel import job_size
from huffpack.compression.writing import is_single_block
from huffpack.core.frames.encoding import FRAME_HEAD, Encoder, Index, bound, summarize_blocks
from huffpack.dask.locations import Location, Options, SourceFile, locate
from huffpack.dask.targets import Segment, writing
from huffpack.dask.tasks import PART_SIZE, part_bytes, run_all
from huffpack.fileio.transport import at_least, fill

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

    So .safetensors and .npy content is coded by its types. The target appears only once it is whole, and is never the
    source. A source that changes meanwhile is an OSError. The options go to fsspec, and `scheduler` to Dask.
    """
    plain = Encoder(order, level=level)
    file = SourceFile(*locate(source, source_options))
    with writing(file, *locate(target, target_options), overwrite, part_size) as output:
        (ranges,) = run_all([partial(cut, file, part_bytes(part_size), plain)], scheduler)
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
    """Adjacent pieces of a file, each of which starts a block of its frame."""

    file: SourceFile
    pieces: list[Piece]
    plain: Encoder
    is_whole_frame: bool = False

    @property
    def start(self) -> int:
        return self.pieces[0].start

    @property
    def stop(self) -> int:
        return self.pieces[-1].start + self.pieces[-1].length

    def steps(self) -> Iterator[tuple[memoryview, memoryview]]:
        """The original and the encoded bytes, as much at a time as stays in the cache. Both buffers are reused."""
        if self.is_whole_frame:
            data = memoryview(self.file.read(self.start, self.stop))
            yield data, memoryview(self.plain.frame(data))
            return
        original = encoded = None
        with self.file.reading(self.start, self.stop) as source:
            for piece in self.pieces:
                encoder, stop = piece.encoder(self.plain), piece.start + piece.length
                step = job_size(encoder)
                original, encoded = at_least(original, step), at_least(encoded, bound(step))
                for position in range(piece.start, stop, step):
                    data = original[: min(step, stop - position)]
                    fill(source, data, len(data))
                    yield data, encoded[: encoder.blocks_into(data, position, encoded)]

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
    """One range or more, which cover the file. It reads the file's header, so it is work for a task."""
    with file.reading(0, file.size, FIRST_READ) as source:
        layout, _ = sniff(source)
    if is_single_block(file.size, layout, plain):
        return [Range(file, [Piece(0, file.size)], plain, is_whole_frame=True)]
    pieces = layout.pieces() if layout else []
    pieces.append(Piece(sum(piece.length for piece in pieces), file.size))
    least = part_bytes(part_size, file.size)
    ranges: list[Range] = []
    room = 0
    for piece in pieces:
        block_size = piece.encoder(plain).block_size
        start, stop = piece.start, min(piece.start + piece.length, file.size)  # a header may promise too much
        while start < stop:
            if room <= 0:
                ranges.append(Range(file, [], plain))
                room = least
            length = min(-(-room // block_size) * block_size, stop - start)
            ranges[-1].pieces.append(piece._replace(start=start, length=length))
            start, room = start + length, room - length
    return ranges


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
