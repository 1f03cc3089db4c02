"""Restores an archive, a range to each task, and checks all that the plain reader checks.

Small frames go to a task whole. A large one is cut between the spans of its index. Its tasks can then check each block
but not the frame, so they return a summary of their blocks, and the client holds those to the index.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from huffpack.compression.parallel import JOB_SIZE
from huffpack.compression.reading import MAX_STEP, RunReader
from huffpack.core.frames.decoding import HEAD_SIZE, Run, Scanner
from huffpack.core.frames.encoding import Index, summarize_blocks
from huffpack.core.frames.framemap import Span, frames_from_end
from huffpack.dask.locations import Location, Options, SourceFile, locate
from huffpack.dask.targets import Segment, writing
from huffpack.dask.tasks import PART_SIZE, batched, part_bytes, run_all
from huffpack.errors import HuffpackError
from huffpack.fileio.transport import at_least, fill

if TYPE_CHECKING:
    from huffpack.fileio.transport import Sink

LOOK_BEHIND = 1 << 18
"""Frames are found last to first, by a few bytes each. Reading this far back serves many small ones at a time."""


def decompress_file(
    source: Location,
    target: Location,
    *,
    overwrite: bool = False,
    part_size: int | str = PART_SIZE,
    source_options: Options = None,
    target_options: Options = None,
    scheduler: Any = None,
) -> None:
    """Restore an archive of one or more frames, about `part_size` of the result in each task.

    Bad data raises HuffpackError, and leaves no target. All else is as in `compress_file`.
    """
    file = SourceFile(*locate(source, source_options))
    part_bytes(part_size)
    with writing(file, *locate(target, target_options), overwrite, part_size) as output:
        (sections,) = run_all([partial(_plan, file, part_size)], scheduler)
        summaries = iter(output.write([segment for section in sections for segment in section.segments], scheduler))
        for section in sections:
            section.check([next(summaries) for _ in section.segments])


class _Frames(NamedTuple):
    """One or more whole frames, of `size` original bytes. Only a large one has its `spans` kept."""

    start: int
    stop: int
    size: int
    spans: Sequence[Span] = ()


class _Section(NamedTuple):
    """The segments of one large frame, with its index; or one segment of whole frames, which checks itself."""

    segments: list[Segment]
    index_block: bytes = b""
    index_offset: int = 0

    def check(self, summaries: list[bytes]) -> None:
        if self.index_block:
            found = Index()
            for blocks in summaries:
                found.add(blocks)
            found.check(self.index_block, self.index_offset)


def _mismatch(offset: int) -> HuffpackError:
    return HuffpackError(f"damaged data: the blocks and the index of a frame do not match, near byte {offset:,}")


class _Archive:
    def __init__(self, file: SourceFile) -> None:
        self._file, self.length = file, file.size

    def read(self, offset: int, length: int) -> memoryview:
        return memoryview(self._file.read(offset, offset + length))


def _plan(file: SourceFile, part_size: int | str) -> list[_Section]:
    """A task, since a frame of one block has to be decoded for its size to be trusted."""
    least = part_bytes(part_size, file.size)
    groups: list[_Frames] = []
    stop = file.size
    for spans in frames_from_end(_Archive(file), look_behind=LOOK_BEHIND):
        start, size = spans[0].offset - HEAD_SIZE, sum(span.size for span in spans)
        if size > least and len(spans) > 1:
            groups.append(_Frames(start, stop, size, spans))
        elif groups and groups[-1].size + size <= least:
            groups[-1] = _Frames(start, groups[-1].stop, groups[-1].size + size)
        else:
            groups.append(_Frames(start, stop, size))
        stop = start
    least = part_bytes(least, sum(group.size for group in groups))
    return [_section(file, group, least) for group in reversed(groups)]


def _section(file: SourceFile, frames: _Frames, least: int) -> _Section:
    if not frames.spans:
        return _Section([Segment(frames.size, partial(_decode_frames, file, frames.start, frames.stop))])
    index_offset = frames.spans[-1].offset + frames.spans[-1].length
    if any(max(span.length, span.size) > MAX_STEP for span in frames.spans):
        raise _mismatch(index_offset)
    segments = [
        Segment(sum(span.size for span in spans), partial(_decode_spans, file, spans))
        for spans in batched(frames.spans, lambda span: span.size, least)
    ]
    return _Section(segments, bytes(file.read(index_offset, frames.stop)), index_offset)


def _decode_frames(file: SourceFile, start: int, stop: int, sink: "Sink") -> None:
    with file.reading(start, stop) as source:
        _decode(iter(partial(RunReader(source, Scanner(start)).take, JOB_SIZE), None), sink)


def _decode_spans(file: SourceFile, spans: list[Span], sink: "Sink") -> bytes:
    """Returns a summary of their blocks."""
    scanner = Scanner(spans[0].offset, spans[0].position, needed_base=spans[0].needed_base)
    summaries: list[bytes] = []

    def runs() -> Iterator[Run]:
        buffer = at_least(None, max(span.length for span in spans))
        for span in spans:
            rest = buffer[: fill(source, buffer[: span.length], span.length)]
            while rest:
                run = scanner.scan(rest, JOB_SIZE)
                if not run.length or scanner.frames:
                    raise _mismatch(scanner.offset)
                summaries.append(summarize_blocks(rest[: run.length]))
                rest = rest[run.length :]
                yield run

    with file.reading(spans[0].offset, spans[-1].offset + spans[-1].length) as source:
        _decode(runs(), sink)
    return b"".join(summaries)


def _decode(runs: Iterable[Run], sink: "Sink") -> None:
    buffer = None
    for run in runs:
        buffer = at_least(buffer, max(run.size, JOB_SIZE))
        run.decode_into(buffer)
        sink(buffer[: run.size])
