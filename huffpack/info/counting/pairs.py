"""The core's hash table, with numpy arrays going in and out."""

import numpy as np

from huffpack.info.counting.keys import KeyTable
from huffpack.info.counting.numbering import Array, aligned


class PairTable:
    """Numbers distinct pairs of uint32 in the order of their arrival, and counts them."""

    def __init__(self) -> None:
        self._table = KeyTable()

    def __len__(self) -> int:
        return len(self._table)

    def __reduce__(self) -> tuple[type, tuple[()], tuple[Array, Array]]:
        """Pickling keeps the numbering and drops the counts, which a fitted model no longer needs."""
        return PairTable, (), (self.firsts(), self.seconds())

    def __setstate__(self, pairs: tuple[Array, Array]) -> None:
        self.add(*map(aligned, pairs))

    def add(self, firsts: Array, seconds: Array, *, skip_absent: bool = False) -> Array:
        """Counts the pairs, and returns their numbers. `skip_absent` makes a pair with an ABSENT half ABSENT."""
        numbers = np.empty(len(firsts), np.uint32)
        self._table.add(firsts, seconds, numbers, skip_absent)
        return numbers

    def find(self, firsts: Array, seconds: Array) -> Array:
        """The number of each pair, or ABSENT."""
        numbers = np.empty(len(firsts), np.uint32)
        self._table.find(firsts, seconds, numbers)
        return numbers

    def firsts(self) -> Array:
        return self._halves(32)

    def seconds(self) -> Array:
        return self._halves(0)

    def counts(self, spare: int = 0) -> Array:
        """The counts by number, and `spare` zeros after them."""
        counts = np.zeros(len(self) + spare, np.int64)
        self._table.copy_counts(counts.view(np.uint64))
        return counts

    def _halves(self, shift: int) -> Array:
        halves = np.empty(len(self), np.uint32)
        self._table.copy_halves(halves, shift)
        return halves
