"""Joint counts of columns of numbers, times or categories, without a Python object for each item.

Each column gives one digit of a row's cell number. Few cells are counted in a table with a place for each, and many by
sorting the rows' numbers.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from huffpack.info.counting.loops import append_digits, count_byte_pairs, count_range
from huffpack.info.counting.numbering import Alphabet, Array, aligned, as_keys, batches, is_categorical, objects
from huffpack.info.counting.pairs import PairTable
from huffpack.info.counting.tally import Counts, JointCounts

GRID_ROWS = 1 << 22  # counted at a time, which bounds the scratch memory
GRID_BATCH = 1 << 14  # rows, whose cell numbers stay in cache while each column adds its digit
SPARE_CELLS = 4096  # a table with up to this many places more than there are rows is quicker than sorting or hashing
SAMPLED_ITEMS = 4096
MAX_CELLS = 1 << 63


class Axis(NamedTuple):
    """A column whose item in row i is symbols[digits[i] - lowest]. The digits are unsigned, and that may wrap."""

    digits: Array
    lowest: int
    symbols: Array
    is_guess: bool = False


def axis_of(column: Any, *, guess: bool = False) -> Axis:
    """Of a flat array, a pandas Categorical or a list, none of them empty.

    With `guess`, the range of wide integers is taken from a sample. That spares a pass, but some may lie outside.
    """
    if is_categorical(column):
        digits, lowest, codes, _ = axis_of(aligned(np.ascontiguousarray(column.codes)))
        present = as_keys(np.asarray(column.categories[codes[codes >= 0]]))
        return Axis(digits, lowest, objects([math.nan] * (len(codes) - len(present)) + present))  # -1 is missing
    if not isinstance(column, np.ndarray) or column.dtype.kind not in "biufmM" or column.itemsize > 8:
        alphabet = Alphabet()
        return Axis(np.concatenate(list(map(alphabet.number, batches(column)))), 0, alphabet.symbols())
    if column.dtype.kind in "biu":
        seen = column[:: len(column) // SAMPLED_ITEMS | 1] if guess and column.itemsize > 2 else column
        lowest, highest = int(seen.min()), int(seen.max())
        if highest - lowest < len(column) + SPARE_CELLS:
            symbols = np.arange(highest - lowest + 1).astype(column.dtype) + column.dtype.type(lowest)
            digits = column.view(f"u{column.itemsize}")
            return Axis(digits, lowest % (1 << 8 * column.itemsize), _widened(symbols), seen is not column)
    return _hashed_axis(_widened(column))


def _widened(values: Array) -> Array:
    if values.itemsize == 8 or values.dtype.kind == "b":
        return values
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return values.astype(np.float64 if values.dtype.kind == "f" else np.int64)


def _hashed_axis(values: Array) -> Axis:
    """Numbers 64-bit items by their bits, and then pools both zeros, and all NaNs."""
    table, halves = PairTable(), values.view(np.uint32).reshape(-1, 2)
    parts = (halves[start : start + GRID_BATCH].T.copy() for start in range(0, len(values), GRID_BATCH))
    digits = np.concatenate([table.add(*part) for part in parts])
    symbols = np.stack([table.firsts(), table.seconds()], axis=1).view(values.dtype).ravel()
    if values.dtype.kind == "f" and max(np.isnan(symbols).sum(), (symbols == 0).sum()) > 1:
        symbols, places = np.unique(symbols, return_inverse=True)
        digits = places.astype(np.uint32).take(digits)
    return Axis(digits, 0, symbols)


def count_in_grid(columns: list[Any]) -> Counts | None:
    """The counts of equally long flat arrays and Categoricals; None for other kinds."""
    if not all(is_categorical(column) or isinstance(column, np.ndarray) for column in columns):
        return None
    total = Counts()
    for start in range(0, len(columns[0]), GRID_ROWS):
        parts = [column[start : start + GRID_ROWS] for column in columns]
        if len(parts) == 2 and all(isinstance(part, np.ndarray) and part.dtype == np.uint8 for part in parts):
            total += _count_byte_pairs(*parts)
            continue
        axes = [axis_of(part, guess=True) for part in parts]
        try:
            found = _count(axes)
        except IndexError:
            found = _count([axis_of(part) if axis.is_guess else axis for part, axis in zip(parts, axes, strict=True)])
        total += found
    return total


def _count_byte_pairs(x: Array, y: Array) -> JointCounts:
    """Bytes need no range and no digits, which makes this common case more than twice as quick."""
    tally, byte_values = np.zeros(1 << 16, np.uint32), np.arange(256)
    count_byte_pairs(x, y, tally)
    cells = np.flatnonzero(tally > 0)
    return JointCounts([byte_values, byte_values], [cells >> 8, cells & 255], tally[cells])


def _count(axes: list[Axis]) -> JointCounts:
    """A digit that lies outside its axis is an IndexError."""
    size = math.prod(len(axis.symbols) for axis in axes)
    if size >= MAX_CELLS:
        return _count_wide_rows(axes)
    dtype = np.uint32 if size < 1 << 32 else np.uint64
    if size <= len(axes[0].digits) + SPARE_CELLS:
        tally: Array = np.zeros(size, np.uint32)
        for cells in _cell_numbers(axes, dtype):
            count_range(cells, 0, tally)
        seen = np.flatnonzero(tally > 0)
        cells, frequencies = seen.astype(dtype), tally.take(seen)
    else:
        cells, frequencies = np.unique(np.concatenate(list(_cell_numbers(axes, dtype))), return_counts=True)
    numbers: list[Array] = []
    for axis in reversed(axes[1:]):
        higher = cells // dtype(len(axis.symbols))
        cells -= higher * dtype(len(axis.symbols))
        numbers.append(cells)
        cells = higher
    numbers = [digits.astype(np.uint32, copy=False) for digits in (cells, *reversed(numbers))]
    return JointCounts([axis.symbols for axis in axes], numbers, frequencies)


def _count_wide_rows(axes: list[Axis]) -> JointCounts:
    """Whenever a cell's number would overflow, the columns so far become one, which numbers their distinct rows."""

    def joined(group: list[Axis]) -> Axis:
        return _hashed_axis(np.concatenate(list(_cell_numbers(group, np.uint64))))

    group: list[Axis] = []
    size = 1
    for axis in axes:
        if size * len(axis.symbols) >= MAX_CELLS:
            group = [joined(group)]
            size = len(group[0].symbols)
        group.append(axis)
        size *= len(axis.symbols)
    cells = joined(group)
    examples = np.empty(len(cells.symbols), np.intp)  # a row of each cell
    examples[cells.digits] = np.arange(len(cells.digits))
    numbers = [(digits[examples] - digits.dtype.type(lowest)).astype(np.uint32) for digits, lowest, *_ in axes]
    return JointCounts([axis.symbols for axis in axes], numbers, np.bincount(cells.digits))


def _cell_numbers(axes: list[Axis], dtype: type) -> Iterator[Array]:
    rows = len(axes[0].digits)
    for start in range(0, rows, GRID_BATCH):
        cells: Array = np.zeros(min(GRID_BATCH, rows - start), dtype)
        for digits, lowest, symbols, _ in axes:
            append_digits(digits[start : start + GRID_BATCH], lowest, len(symbols), cells)
        yield cells
