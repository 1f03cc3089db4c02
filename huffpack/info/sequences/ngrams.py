"""Counts the n-grams of a sequence that arrives in batches.

An n-gram is known by one uint32, whatever n is: the number that a table gave to the pair of shorter n-grams that cover
it. A *stream* is an array of such numbers, one for each n-gram that ends in the current batch. All streams of a batch
end together, and those of longer n-grams start later at the beginning of a sequence.
"""

import numpy as np

from huffpack.info.counting.numbering import Array
from huffpack.info.counting.pairs import PairTable
from huffpack.info.measures.estimates import Summary
from huffpack.info.sequences.successors import ByteSuccessors

NOTHING = np.zeros(0, np.uint32)
ROWS_AT_A_TIME = 256


class Join:
    """Makes the stream of longer n-grams: those of `late`, each with the one of `early` that ends `shift` before it."""

    def __init__(self, shift: int = 1) -> None:
        self.shift = shift
        self.table = PairTable()
        self._waiting = NOTHING  # the early n-grams whose partners end in a later batch

    def restart(self) -> None:
        self._waiting = NOTHING

    def pair(self, early: Array, late: Array) -> tuple[Array, Array]:
        early = np.concatenate([self._waiting, early])
        early, self._waiting = early[: -self.shift], early[-self.shift :].copy()
        return early, late[len(late) - len(early) :]

    def __call__(self, early: Array, late: Array) -> Array:
        return self.table.add(*self.pair(early, late))

    def summaries(self) -> tuple[Summary, Summary]:
        """Of the n-grams, and of their early parts."""
        counts, contexts = self.table.counts(), self.table.firsts()
        if contexts.max(initial=0) > 2 * len(contexts) + 4096:  # packed bytes, not numbers from a table
            contexts = PairTable().add(contexts, contexts)
        totals = np.zeros(int(contexts.max(initial=0)) + 1, np.int64)
        np.add.at(totals, contexts, counts)
        return Summary.of(counts), Summary.of(totals)


class PackBytes(Join):
    """A join of bytes that make at most four together. Side by side they are their own number, and need no table."""

    def __call__(self, early: Array, late: Array) -> Array:
        early, late = self.pair(early, late)
        packed: Array = early << np.uint32(8 * self.shift)
        packed |= late
        return packed


def byte_summaries(successors: ByteSuccessors) -> tuple[Summary, Summary]:
    """Of the n-grams, and of their contexts."""
    ngrams = contexts = Summary()
    seen = successors.contexts()
    for start in range(0, len(seen), ROWS_AT_A_TIME):
        some = seen[start : start + ROWS_AT_A_TIME]
        rows = np.empty((len(some), 256), np.uint64)
        successors.copy_rows(some, rows)
        ngrams, contexts = ngrams.plus(rows), contexts.plus(rows.sum(axis=1))
    return ngrams, contexts


def doubling_joins(length: int, of_bytes: bool) -> list[Join]:
    """Joins that lead from symbols to n-grams of this length, each applied to two copies of the stream before it.

    Halves may overlap, so about log2(length) tables do the work of one for every length.
    """
    joins = []
    reached = 1
    while reached < length:
        shift = min(reached, length - reached)
        reached += shift
        joins.append(PackBytes(shift) if of_bytes and reached <= 4 else Join(shift))
    return joins
