"""The columns of a table, reduced to what its measures need: a small number for each value, and how often it occurs."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from huffpack.info.counting.grids import axis_of
from huffpack.info.counting.labels import paired_by_label
from huffpack.info.counting.numbering import (
    Array,
    as_array,
    count_numbers,
    frame_columns,
    is_categorical,
    is_frame,
    is_masked,
)


class Spectrum:
    """How many values occur once, twice and so on. It settles a column's entropy, and is short even for ids."""

    def __init__(self, counts: Array, repeats: Array) -> None:
        self.table = np.stack([counts, repeats], axis=1).astype(np.int64)
        """Rows of a count, and how many values have it."""
        self.distinct, self.rows = int(repeats.sum()), int(self.table.prod(axis=1).sum())
        self.log_sum = float((counts * np.log(counts) * repeats).sum())
        """The sum of n log n over the values."""

    @classmethod
    def of(cls, counts: Array) -> "Spectrum":
        return cls(*np.unique(counts[counts > 0], return_counts=True))

    @cached_property
    def nats(self) -> float:
        return math.log(self.rows) - self.log_sum / self.rows if self.distinct > 1 else 0.0


class Numbering(NamedTuple):
    """A column's values as 0, 1, 2 ..."""

    counts: Array
    """By number, as int64."""
    pieces: Callable[[], Iterable[Array]]
    """Gives the number in each row. All columns of a table are cut into pieces at the same rows."""


class Column(NamedTuple):
    name: Any
    spectrum: Spectrum
    numbering: Numbering | None
    """None if there were too many values to keep."""


def narrowed(numbers: Array, size: int) -> Array:
    """Numbers below `size`, in the smallest unsigned type that holds them."""
    return numbers.astype(np.min_scalar_type(max(size - 1, 0)), copy=False)


def table_columns(table: Any) -> list[Column]:
    """The columns of a DataFrame, of a mapping from names to columns, or of a 2-D array of observations."""
    if isinstance(table, Mapping):
        names, given = list(table), paired_by_label(list(table.values()))
    elif is_frame(table):
        names, given = list(getattr(table, "column_names", table.columns)), frame_columns(table)
    else:
        # One array would turn the numbers among a list's texts into text.
        cells = np.asanyarray(table, object if isinstance(table, list | tuple) else None)
        if cells.ndim != 2:
            raise ValueError(f"a table is a DataFrame or a 2-D array of rows, but this one has shape {cells.shape}")
        names, given = list(range(cells.shape[1])), list(cells.T)
    columns = list(map(_column, names, given))
    if len(lengths := sorted({column.spectrum.rows for column in columns})) > 1:
        raise ValueError(f"the columns must be equally long, but have from {lengths[0]:,} to {lengths[-1]:,} items")
    if not any(lengths):
        raise ValueError(f"the table has no {'rows' if columns else 'columns'}")
    return columns


def _column(name: Any, values: Any) -> Column:
    if is_masked(values) and values.mask.any():
        raise TypeError("a table cannot have masked cells; give .filled(x), with an x that stands for a missing value")
    try:
        numbers, size = _number(values)
    except TypeError as error:
        raise TypeError(f"the values of column {name!r} cannot be counted: {error}") from None
    numbers = narrowed(numbers, size)
    counts = count_numbers(np.zeros(0, np.uint64), numbers, size).view(np.int64)
    if not counts.all():  # gaps between the numbers would widen every table that this column is in
        seen = counts > 0
        numbers, counts = narrowed(np.cumsum(seen) - seen, int(seen.sum())).take(numbers), counts[seen]
    return Column(name, Spectrum.of(counts), Numbering(counts, lambda: [numbers]))


def _number(column: Any) -> tuple[Array, int]:
    """A number for each item, and a bound on those numbers. Items get the same number if `counts` would pool them."""
    values = getattr(column, "array", column) if is_categorical(column) else as_array(column)
    if not len(items := list(column) if values is None else values):
        return np.zeros(0, np.uint8), 0
    digits, lowest, symbols, _ = axis_of(items)
    return digits - digits.dtype.type(lowest), len(symbols)
