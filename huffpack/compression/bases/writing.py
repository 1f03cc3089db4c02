"""Writes a frame whose parts have partners in a base. Each keeps its deltas only if they beat coding it alone."""

from __future__ import annotations

from typing import NamedTuple

from huffpack.compression.parallel import JOB_SIZE, job_size, run_in_order
from huffpack.compression.writing import FrameWriter
from huffpack.core.frames.encoding import Encoder, bound
from huffpack.core.frames.partners import delta_block_into, delta_bound, write_base_note
from huffpack.fileio.transport import BufferPool, ThreadBuffer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from huffpack.core.frames.partners import Partners
    from huffpack.fileio.transport import Sink

DELTA_BLOCK = 1 << 20
"""Bytes. Every class of every plane pays for a table, so these blocks are longer than others."""

SMALL_INPUT = 1 << 16
"""Input shorter than this is also compressed without its base, since the note may cost more than the deltas save."""

UNCHANGED_BLOCK = 40
"""The most bytes that a block takes if it equals its partner."""

PROBE_SLICES, PROBE_SLICE = 4, 1 << 10
"""This many slices of this many bytes are coded alone, to estimate what all of a part would take."""

CLEAR_GAIN = 7 / 8
"""Deltas that take less than this share of that estimate are kept without a closer look."""

UNKNOWN_WIDTH = 0
LIKELY_NUMBERS = (1, 0), (2, 7), (4, 23), (8, 52)
"""The widths and mantissas that a slice of bytes of unknown type is tried as: bytes, and the floats of each width."""

TRIAL_SLICE = 1 << 13


class Part(NamedTuple):
    """The next `length` bytes of the input. If they have a partner, it starts at `offset` of the base's file `key`."""

    length: int
    alone: Encoder
    key: int | None = None
    offset: int = 0
    width: int = UNKNOWN_WIDTH
    mantissa: int = 0

    def is_followed_by(self, other: Part) -> bool:
        """Whether their partners are neighbours too."""
        return self.key is not None and (self.key, self.offset + self.length) == (other.key, other.offset)


def _batches(parts: Iterable[Part]) -> Iterator[list[Part]]:
    """Long parts are cut into jobs. Short ones share a job, if their partners can be read together."""
    batch: list[Part] = []
    size = 0
    for part in parts:
        step = job_size(part.alone)
        for start in range(0, part.length, step):
            piece = part._replace(length=min(step, part.length - start), offset=part.offset + start)
            if batch and not (size + piece.length <= JOB_SIZE // 4 and batch[-1].is_followed_by(piece)):
                yield batch
                batch, size = [], 0
            batch.append(piece)
            size += piece.length
    if batch:
        yield batch


class _JobEncoder:
    def __init__(self, base: Partners) -> None:
        self._base, self._aside = base, ThreadBuffer()
        self.results = BufferPool()

    def encode(self, job: tuple[list[Part], memoryview, int]) -> tuple[memoryview, int]:
        """A buffer of `results`, and the length of the blocks in it. The data may end before the parts do."""
        parts, data, position = job
        first = parts[0]
        partner = memoryview(b"") if first.key is None else self._base.fetch(first.key, first.offset, len(data))
        if len(parts) > 1 and bytes(data) == bytes(partner):
            parts = [first._replace(length=len(data), width=1, mantissa=0)]
        out = self.results.take(sum(_room(part.length) for part in parts))
        start = length = 0
        for part in parts:
            end = start + part.length
            if own := data[start:end]:
                length += self._encode_part(part, own, partner[start:end], position + start, out[length:])
            start = end
        return out, length

    def _encode_part(self, part: Part, data: memoryview, partner: memoryview, position: int, out: memoryview) -> int:
        width, mantissa = (part.width, part.mantissa) if part.width else _guess_numbers(data, partner, out)
        paired = len(partner) - len(partner) % width  # either file may end early
        if part.key is None or not paired:
            return part.alone.blocks_into(data, position, out)
        starts, length = range(0, paired, DELTA_BLOCK), 0
        for start in starts:
            end = min(start + DELTA_BLOCK, paired)
            sides = data[start:end], partner[start:end]
            place = part.key, part.offset + start
            length += delta_block_into(*sides, *place, width, mantissa, position + start, out[length:])
        if rest := data[paired:]:
            length += part.alone.blocks_into(rest, position + paired, out[length:])
        is_unchanged = length <= len(starts) * UNCHANGED_BLOCK < len(data)
        if is_unchanged or (not rest and length < CLEAR_GAIN * self._estimate_alone(part.alone, data)):
            return length
        aside = self._aside.take(bound(len(data)))
        if (alone := part.alone.blocks_into(data, position, aside)) <= length:
            out[:alone] = aside[:alone]
        return min(alone, length)

    def _estimate_alone(self, alone: Encoder, data: memoryview) -> int:
        """0 if it is best found out in full: slices cannot show what matches and contexts would save."""
        if alone.level or alone.order or len(data) < 16 * PROBE_SLICES * PROBE_SLICE:
            return 0
        stride = len(data) // PROBE_SLICES // PROBE_SLICE * PROBE_SLICE
        probe = b"".join([data[i * stride : i * stride + PROBE_SLICE] for i in range(PROBE_SLICES)])
        return len(alone.frame(probe)) * len(data) // len(probe)


def _guess_numbers(data: memoryview, partner: memoryview, scratch: memoryview) -> tuple[int, int]:
    if len(partner) < 8 * TRIAL_SLICE:
        return LIKELY_NUMBERS[0]
    start = len(partner) // 2 // TRIAL_SLICE * TRIAL_SLICE
    data, partner = data[start : start + TRIAL_SLICE], partner[start : start + TRIAL_SLICE]
    trials = ((delta_block_into(data, partner, 0, 0, *numbers, 0, scratch), numbers) for numbers in LIKELY_NUMBERS)
    return min(trials)[1]


def _room(size: int) -> int:
    """For any of the bytes as deltas, and the others alone."""
    return bound(size) + (size // DELTA_BLOCK + 1) * (delta_bound(DELTA_BLOCK) - DELTA_BLOCK)


def write_frame(
    take: Callable[[int], memoryview],
    sink: Sink,
    parts: Iterable[Part],
    base: Partners,
    description: str,
    *,
    note: bytes = b"",
    threads: int = 1,
) -> None:
    """`take(n)` gives the next n bytes of the input, or fewer at its end, and the `parts` reach at least that far.

    `description` says what base is needed. `note` is a whole note block to put after it.
    """
    frame, encoder = FrameWriter(), _JobEncoder(base)

    def jobs() -> Iterator[tuple[list[Part], memoryview, int]]:
        position = 0
        for batch in _batches(parts):
            length = sum(part.length for part in batch)
            if data := take(length):
                yield batch, data, position
            if len(data) < length:
                return
            position += length

    def deliver(result: tuple[memoryview, int]) -> None:
        buffer, length = result
        frame.put(buffer[:length], sink)
        encoder.results.give_back(buffer)

    frame.put(write_base_note(description) + note, sink)
    run_in_order(jobs(), encoder.encode, deliver, threads)
    frame.finish(Encoder(), memoryview(b""), sink)
