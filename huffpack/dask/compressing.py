"""Compresses one file to one frame, a range to each task.

Where a range's blocks go depends on the length of all before them. So the ranges are encoded twice: first to measure
them, then to write them in their place. That takes no longer than copying temporary parts would, needs no room for
them, keeps no task waiting for another, and proves that the source read the same both times.
"""

import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.codec.transport import at_least, fill
from huffpack.codec.writing import job_size
from huffpack.core.encoding import FRAME_HEAD, Encoder, Index, bound, outline
from huffpack.dask.storage import Location, Options, SourceFile, locate
from huffpack.dask.targets import Piece, writing
from huffpack.dask.tasks import PART_SIZE, part_bytes, run_all

if TYPE_CHECKING:
    from huffpack.codec.transport import Sink


def compress_file(
    source: Location,
    target: Location,
    *,
    overwrite: bool = False,
    order: int = 0,
    part_size: int | str = PART_SIZE,
    source_options: Options = None,
    target_options: Options = None,
    scheduler: Any = None,
) -> None:
    """Compress a file to the very bytes that `huffpack.compress` gives, about `part_size` of it in each task.

    The target appears only once it is whole, and is never the source. A source that changes meanwhile is an OSError.
    The options go to fsspec, and `scheduler` to Dask.
    """
    file = SourceFile(*locate(source, source_options))
    ranges = cut(file, part_size, order)
    with writing(file, *locate(target, target_options), overwrite) as output:
        measures = run_all((part.measure for part in ranges), scheduler)
        pieces = [
            Piece(measure.length, partial(part.write, measure.digests))
            for part, measure in zip(ranges, measures, strict=True)
        ]
        if head_and_index := framing(ranges[0], measures):
            head, index = (Piece(len(data), partial(_write_bytes, data)) for data in head_and_index)
            pieces = [head, *pieces, index]
        output.write(pieces, scheduler)


class Measure(NamedTuple):
    """What is kept of the blocks of a range."""

    length: int
    outline: bytes
    digests: list[int]  # of each step's outline, which holds the checks of its blocks


class Range:
    """Bytes of a file that start at a block of its frame."""

    def __init__(self, file: SourceFile, start: int, stop: int, order: int) -> None:
        self.file, self.start, self.stop, self.order = file, start, stop, order
        # Less than a block makes a frame without an index.
        self.is_whole_frame = file.size < Encoder(order).block_size

    def steps(self) -> Iterator[tuple[memoryview, memoryview]]:
        """The original and the encoded bytes, as much at a time as stays in the cache. Both buffers are reused."""
        encoder = Encoder(self.order)
        if self.is_whole_frame:
            data = memoryview(self.file.read(self.start, self.stop))
            yield data, memoryview(encoder.frame(data))
            return
        step = job_size(encoder)
        original, encoded = at_least(None, step), at_least(None, bound(step))
        with self.file.reading(self.start, self.stop) as source:
            for position in range(self.start, self.stop, step):
                data = original[: fill(source, original, step)]
                yield data, encoded[: encoder.blocks_into(data, position, encoded)]

    def measure(self, steps: Iterable[tuple[memoryview, memoryview]] | None = None) -> Measure:
        length, outlines = 0, []
        for _, encoded in steps or self.steps():
            length += len(encoded)
            outlines.append(self._outline(encoded))
        return Measure(length, b"".join(outlines), list(map(zlib.crc32, outlines)))

    def write(self, digests: list[int], sink: "Sink") -> None:
        """Writes only what was measured, so that a task which runs twice cannot undo its own work."""
        for (_, encoded), digest in zip(self.steps(), digests, strict=True):
            if zlib.crc32(self._outline(encoded)) != digest:
                raise self.file.changed()
            sink(encoded)

    def _outline(self, encoded: memoryview) -> bytes:
        return outline(encoded[len(FRAME_HEAD) :] if self.is_whole_frame else encoded)


def cut(file: SourceFile, part_size: int | str, order: int = 0) -> list[Range]:
    """One range or more, which cover the file."""
    block_size = Encoder(order).block_size
    step = -(-part_bytes(part_size, file.size) // block_size) * block_size
    return [Range(file, start, min(start + step, file.size), order) for start in range(0, file.size or 1, step)]


def framing(first: Range, measures: Iterable[Measure]) -> tuple[bytes, ...]:
    """What goes before and after the ranges of a file, if anything."""
    if first.is_whole_frame:
        return ()
    index = Index()
    for measure in measures:
        index.add(measure.outline)
    return FRAME_HEAD, index.finish()


def _write_bytes(data: bytes, sink: "Sink") -> None:
    sink(data)
