"""`Counts`: how often each symbol, or each tuple of symbols, occurred."""

import math
import operator
from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from functools import cached_property
from typing import Any, Self

import numpy as np

from huffpack.info.counting.numbering import Array, aligned, as_keys, is_nan, objects, unite

SHOWN = 12  # entries in a repr


def _frozen(values: Array) -> Array:
    values = aligned(values)
    values.setflags(write=False)
    return values


def _unpickled(symbols: Array) -> Array:
    """A NaN comes out of a pickle as another object, which no look-up would find."""
    return objects(math.nan if is_nan(symbol) else symbol for symbol in symbols) if symbols.dtype == object else symbols


def _whole_count(symbol: Any, count: Any) -> int:
    if not hasattr(count, "__index__") or not 0 <= operator.index(count) < 1 << 63:
        raise ValueError(f"the count of {symbol!r} is {count!r}; a count is a whole number from 0 to 2^63 - 1")
    return operator.index(count)


class Counts(Mapping[Any, int]):
    """An immutable mapping from each symbol that occurred to how often it did.

    Counts add with `+` and `sum`, so data can come in pieces. `Counts(mapping)` takes counts made elsewhere.
    """

    __module__ = "huffpack"
    _symbols: Array
    _frequencies: Array

    def __init__(self, mapping: Mapping[Any, int] | None = None) -> None:
        if mapping is not None and not hasattr(mapping, "items"):
            raise TypeError(f"expected a mapping, not {type(mapping).__name__}; counts(data) counts observations")
        checked = {} if mapping is None else {key: _whole_count(key, count) for key, count in mapping.items()}
        self._symbols = _frozen(objects(key for key, count in checked.items() if count))
        self._frequencies = _frozen(np.array([count for count in checked.values() if count], np.int64))

    @staticmethod
    def from_histogram(histogram: Sequence[int] | Array) -> "Counts":
        """The counts in which the symbol i occurred histogram[i] times."""
        values = np.asarray(histogram)
        if values.ndim != 1 or values.dtype.kind != "i" or values.min(initial=0) < 0:
            values = np.array([_whole_count(*entry) for entry in enumerate(histogram)], np.int64)
        seen = np.flatnonzero(values)
        return Counts._of(seen, values[seen])

    @staticmethod
    def _of(symbols: Array, frequencies: Array) -> "Counts":
        """Takes over distinct symbols and their positive counts, unchecked."""
        self = Counts.__new__(Counts)
        self._symbols, self._frequencies = _frozen(symbols), _frozen(frequencies.astype(np.int64, copy=False))
        return self

    @property
    def symbols(self) -> Array:
        """The keys, as a read-only array. Those of bytes and numeric arrays are numbers, in ascending order."""
        return self._symbols

    @property
    def frequencies(self) -> Array:
        """The counts, as a read-only int64 array in the order of `symbols`."""
        return self._frequencies

    @cached_property
    def _dict(self) -> dict[Any, int]:
        return dict(zip(as_keys(self.symbols), self._frequencies.tolist(), strict=True))

    def total(self) -> int:
        """The number of observations."""
        may_overflow = int(self._frequencies.max(initial=0)) * len(self) >= 1 << 63
        return int(self._frequencies.sum(dtype=object if may_overflow else np.int64))

    def most_common(self, n: int | None = None) -> list[tuple[Any, int]]:
        """The n commonest symbols, or all, with their counts. Ties keep the order of the mapping."""
        top = np.argsort(-self._frequencies, kind="stable")[: None if n is None else max(n, 0)]
        return list(zip(as_keys(self.symbols[top]), self._frequencies[top].tolist(), strict=True))

    def __getitem__(self, symbol: Any) -> int:
        return self._dict[math.nan if is_nan(symbol) else symbol]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._dict)

    def __len__(self) -> int:
        return len(self._frequencies)

    def items(self) -> ItemsView[Any, int]:
        return self._dict.items()

    def values(self) -> ValuesView[int]:
        return self._dict.values()

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        if not self or not other:
            return self or other
        symbols, ours, theirs = unite(self.symbols, other.symbols)
        return Counts._of(symbols, self._add_frequencies(other, len(symbols), ours, theirs))

    def _add_frequencies(self, other: "Counts", size: int, ours: Array, theirs: Array) -> Array:
        frequencies = np.zeros(size, np.int64)
        frequencies[ours] = self._frequencies
        frequencies[theirs] += other._frequencies
        if frequencies.min() < 0:
            raise OverflowError("a count would pass 2^63 - 1")
        return frequencies

    def __radd__(self, zero: int) -> Self:
        """Lets `sum` start from 0."""
        return self if isinstance(zero, int) and zero == 0 else NotImplemented

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts._unpickle, (self._symbols, self._frequencies)

    @classmethod
    def _unpickle(cls, symbols: Array, frequencies: Array) -> "Counts":
        return Counts._of(_unpickled(symbols), frequencies)

    @classmethod
    def _unpickle_joint(cls, *arrays: Array) -> "JointCounts":
        """From the alphabets, as many arrays of numbers, and the frequencies."""
        width = len(arrays) // 2
        return JointCounts([_unpickled(symbols) for symbols in arrays[:width]], arrays[width:-1], arrays[-1])

    def __repr__(self) -> str:
        entries = [f"{symbol!r}: {count}" for symbol, count in self.most_common(SHOWN)]
        if len(self) > SHOWN:
            entries.append(f"... {len(self) - SHOWN:,} more")
        return f"Counts({{{', '.join(entries)}}})"


class FewCounts(Counts):
    """The counts of a short input, kept as a dict. The arrays cost more than the counting, so they wait for a use."""

    def __init__(self, checked: dict[Any, int], dtype: type) -> None:
        self._dict, self._dtype = checked, dtype

    def __len__(self) -> int:
        return len(self._dict)

    @cached_property
    def _symbols(self) -> Array:  # type: ignore[override]
        return _frozen(np.fromiter(self._dict, self._dtype, len(self._dict)))

    @cached_property
    def _frequencies(self) -> Array:  # type: ignore[override]
        return _frozen(np.fromiter(self._dict.values(), np.int64, len(self._dict)))


class JointCounts(Counts):
    """Counts with keys such as (x, y) or (x, y, z), kept as a sparse table. The tuples are made only on demand.

    Item k of the i-th key is alphabets[k][numbers[k][i]].
    """

    def __init__(self, alphabets: Sequence[Array], numbers: Sequence[Array], frequencies: Array) -> None:
        self.alphabets, self.numbers = tuple(map(_frozen, alphabets)), tuple(map(_frozen, numbers))
        self._frequencies = _frozen(frequencies.astype(np.int64, copy=False))

    @cached_property
    def _symbols(self) -> Array:  # type: ignore[override]
        items = (as_keys(symbols[numbers]) for symbols, numbers in zip(self.alphabets, self.numbers, strict=True))
        return _frozen(objects(zip(*items, strict=True)))

    def __add__(self, other: Counts) -> Counts:
        if not (isinstance(other, JointCounts) and self and other and len(self.numbers) == len(other.numbers)):
            return super().__add__(other)
        alphabets, both = [], []
        for k, (symbols, ours, theirs) in enumerate(map(unite, self.alphabets, other.alphabets)):
            alphabets.append(symbols)
            both.append(np.concatenate([ours[self.numbers[k]], theirs[other.numbers[k]]]))
        cells = both[0].astype(np.int64)
        for symbols, numbers in zip(alphabets[1:], both[1:], strict=True):  # renumbering each time avoids overflow
            _, firsts, cells = np.unique(cells * len(symbols) + numbers, return_index=True, return_inverse=True)
        frequencies = self._add_frequencies(other, len(firsts), cells[: len(self)], cells[len(self) :])
        return JointCounts(alphabets, [numbers[firsts] for numbers in both], frequencies)

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts._unpickle_joint, (*self.alphabets, *self.numbers, self._frequencies)
