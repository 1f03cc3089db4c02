"""Counts a column that arrives in batches of 64-bit keys, in memory that grows neither with its rows nor past a limit.

The numbers of its values go to a temporary file, to be paired with other columns later. If a column has too many
values, as one of ids does, its table is sorted into that file whenever it is full. Its counts stay exact, since those
runs are merged at the end, but its numbering is lost.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from huffpack.info.counting.columns import Column, Numbering, Spectrum, narrowed
from huffpack.info.counting.numbering import Array
from huffpack.info.counting.pairs import PairTable

MAX_NUMBERED = 1 << 20  # distinct values of a column, which take about 35 MB
IN_MEMORY = 1 << 24  # bytes of a spool, before it becomes a file
SLICE_BITS = 8  # runs are merged a slice at a time, by the top bits of their keys

_SCATTER = np.uint64(0x9E3779B97F4A7C15)  # odd, so multiplying by it spreads keys over the slices and confuses none


class Stored(NamedTuple):
    offset: int
    dtype: np.dtype[Any]
    length: int


class Spool:
    """A temporary file of arrays."""

    def __enter__(self) -> Self:
        self._file = tempfile.SpooledTemporaryFile(IN_MEMORY)
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def write(self, values: Array) -> Stored:
        offset = self._file.seek(0, 2)
        self._file.write(values.data)
        return Stored(offset, values.dtype, len(values))

    def read(self, stored: Stored, start: int = 0, stop: int | None = None) -> Array:
        size = stored.dtype.itemsize
        self._file.seek(stored.offset + start * size)
        return np.frombuffer(self._file.read(((stored.length if stop is None else stop) - start) * size), stored.dtype)


class _Run(NamedTuple):
    keys: Stored
    counts: Stored
    bounds: list[int]  # where each slice starts, and the last one ends


class ColumnStream:
    def __init__(self, spool: Spool) -> None:
        self._spool, self._table = spool, PairTable()
        self._pieces: list[Stored] = []
        self._runs: list[_Run] = []

    def add(self, high: Array, low: Array) -> None:
        """Counts keys, which are given in two uint32 halves."""
        numbers = self._table.add(high, low)
        if len(self._table) > MAX_NUMBERED:
            self._write_run()
        elif not self._runs:
            self._pieces.append(self._spool.write(narrowed(numbers, len(self._table))))

    def finish(self, name: Any) -> Column:
        if self._runs:
            self._write_run()
            spectrum = Counter[int]()
            for counts in self._merged_counts():
                spectrum.update(dict(Spectrum.of(counts).table.tolist()))
            return Column(name, Spectrum(*np.array(sorted(spectrum.items())).T), None)
        counts, self._table = self._table.counts(), PairTable()
        return Column(name, Spectrum.of(counts), Numbering(counts, lambda: map(self._spool.read, self._pieces)))

    def _write_run(self) -> None:
        keys = self._table.firsts().astype(np.uint64) << np.uint64(32) | self._table.seconds()
        counts, self._table = self._table.counts(), PairTable()
        keys *= _SCATTER
        slices = (keys >> np.uint64(64 - SLICE_BITS)).astype(np.uint8)
        order = slices.argsort(kind="stable")
        bounds = [0, *np.bincount(slices, minlength=1 << SLICE_BITS).cumsum().tolist()]
        counts = narrowed(counts, int(counts.max(initial=0)) + 1)
        self._runs.append(_Run(self._spool.write(keys[order]), self._spool.write(counts[order]), bounds))

    def _merged_counts(self) -> Iterator[Array]:
        for i in range(1 << SLICE_BITS):
            keys = np.concatenate([self._spool.read(run.keys, *run.bounds[i : i + 2]) for run in self._runs])
            counts = np.concatenate([self._spool.read(run.counts, *run.bounds[i : i + 2]) for run in self._runs])
            yield np.bincount(np.unique(keys, return_inverse=True)[1], counts).astype(np.int64)
