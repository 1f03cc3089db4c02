"""Messages laid end to end, and a shuffled sample of any number of them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from huffpack.codes.messages.coder import as_bytes
from huffpack.codes.messages.matcher import Matcher
from huffpack.info.counting.numbering import Array

SAMPLE_SIZE = 4 << 20  # bytes; more would hardly change the tokens
_PIECE_SIZE = 4096  # a longer message is sampled in pieces
_MAX_PIECES = 1 << 18  # in a sample, since each takes memory however short it is
_BATCH_SIZE = 1 << 20  # bytes
_BATCH_COUNT = 1 << 14  # messages


class Texts(NamedTuple):
    """Text i is joined[bounds[i]:bounds[i + 1]]."""

    joined: bytes
    bounds: Array

    @classmethod
    def of(cls, texts: list[bytes]) -> Self:
        return cls(b"".join(texts), np.cumsum(np.fromiter([0, *map(len, texts)], np.uint64)))

    @property
    def size(self) -> int:
        return int(self.bounds[-1] - self.bounds[0])

    def head(self, size: int) -> "Texts":
        """The first texts, up to the one that reaches `size` bytes."""
        return Texts(self.joined, self.bounds[: np.searchsorted(self.bounds, np.uint64(size)) + 1])

    def parse(self, matcher: Matcher, *, split: bool = False) -> tuple[Array, Array]:
        """The numbers of all texts' tokens, and where those of each text end. See `Matcher.parse` for `split`."""
        tokens, ends = np.empty(self.size, np.uint16), np.empty(len(self.bounds) - 1, np.uint64)
        count = matcher.parse(self.joined, self.bounds, tokens, ends, split)
        return tokens[:count], ends.view(np.int64)


def batches(messages: Iterator[Any], is_text: bool) -> Iterator[list[bytes]]:
    """The bytes of the messages, a list at a time."""
    batch, size = [], 0
    for message in messages:
        batch.append(text := as_bytes(message, is_text))
        if (size := size + len(text)) >= _BATCH_SIZE or len(batch) == _BATCH_COUNT:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def draw_sample(messages: Iterable[list[bytes]]) -> Texts:
    """At most SAMPLE_SIZE bytes, drawn evenly from all batches, in an order that looks random but is always the same.

    Each piece gets a rank by hashing its position, and the lowest ranks stay.
    """
    pieces: list[bytes] = []
    ranks, cutoff, seen, added = np.empty(0, np.uint64), np.uint64(2**64 - 1), 0, 0
    for batch in map(_cut, messages):
        new = _scramble(np.arange(seen, seen := seen + len(batch), dtype=np.uint64))
        chosen = np.flatnonzero(new < cutoff)
        pieces += (kept := list(map(batch.__getitem__, chosen.tolist())))
        ranks = np.concatenate([ranks, new[chosen]])
        if (added := added + sum(map(len, kept))) > 2 * SAMPLE_SIZE or len(pieces) > 2 * _MAX_PIECES:
            (pieces, ranks, cutoff), added = _lowest(pieces, ranks, cutoff), SAMPLE_SIZE
    return Texts.of(_lowest(pieces, ranks, cutoff)[0])


def _cut(batch: list[bytes]) -> list[bytes]:
    if max(map(len, batch)) <= _PIECE_SIZE:
        return list(filter(None, batch))
    return [text[start : start + _PIECE_SIZE] for text in batch for start in range(0, len(text), _PIECE_SIZE)]


def _lowest(pieces: list[bytes], ranks: Array, cutoff: np.uint64) -> tuple[list[bytes], Array, np.uint64]:
    """The pieces that fit in a sample, by rank; their ranks; and the rank from which none can fit any more."""
    order = np.argsort(ranks)
    fitting = np.searchsorted(np.cumsum(np.fromiter(map(len, pieces), np.int64)[order]), SAMPLE_SIZE, "right")
    if (count := min(int(fitting), _MAX_PIECES)) < len(order):
        order, cutoff = order[:count], ranks[order[count]]
    return list(map(pieces.__getitem__, order.tolist())), ranks[order], cutoff


def _scramble(numbers: Array) -> Array:
    """A hash that gives no two numbers the same value. numpy's generators may change between its versions."""
    for _ in range(2):
        numbers = numbers * np.uint64(0x9E3779B97F4A7C15)
        numbers ^= numbers >> np.uint64(32)
    return numbers
