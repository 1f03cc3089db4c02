"""Joint counts of columns that are small integers or categories, in a table with a place for every combination."""

import math
from typing import Any, NamedTuple

import numpy as np

from huffpack.info.counting.loops import append_digits, count_range
from huffpack.info.counting.numbering import Array, aligned, as_keys, is_categorical, objects
from huffpack.info.counting.tally import JointCounts

MAX_CELLS = 1 << 24
SPARE_CELLS = 4096  # beyond two for each row, a table takes longer to clear and search than hashing the rows would
GRID_BATCH = 1 << 15  # rows, whose cells stay in cache while each column adds its digit


class Axis(NamedTuple):
    """A column whose item in row i is symbols[digits[i] - lowest]."""

    digits: Array
    lowest: int
    symbols: Array


def count_in_grid(columns: list[Any]) -> JointCounts | None:
    """The counts of equally long flat arrays and pandas Categoricals; None for other kinds, or too many cells."""
    if not all(is_categorical(each) or (isinstance(each, np.ndarray) and each.dtype.kind in "biu") for each in columns):
        return None
    rows, axes = len(columns[0]), []
    room = min(2 * rows + SPARE_CELLS, MAX_CELLS)
    for column in columns:
        if not rows or (axis := _axis(column, room)) is None:
            return None
        axes.append(axis)
        room //= len(axis.symbols)
    tally = np.zeros(math.prod(len(axis.symbols) for axis in axes), np.uint64)
    for start in range(0, rows, GRID_BATCH):
        cells = np.zeros(min(GRID_BATCH, rows - start), np.uint32)
        for digits, lowest, symbols in axes:
            append_digits(digits[start : start + GRID_BATCH], lowest, len(symbols), cells)
        count_range(cells, 0, tally)
    seen = np.flatnonzero(tally > 0)
    numbers, rest = [], seen.astype(np.uint32)
    for axis in reversed(axes):
        higher = rest // np.uint32(len(axis.symbols))
        numbers.append(rest - higher * np.uint32(len(axis.symbols)))
        rest = higher
    return JointCounts([axis.symbols for axis in axes], numbers[::-1], tally[seen].view(np.int64))


def _axis(column: Any, room: int) -> Axis | None:
    """None if the column spans more than `room` values."""
    values = aligned(np.ascontiguousarray(column.codes)) if is_categorical(column) else column
    lowest, highest = _bounds(values)
    if highest - lowest >= room:
        return None
    symbols = np.arange(highest - lowest + 1).astype(values.dtype) + values.dtype.type(lowest)
    if is_categorical(column):  # the code -1 marks a missing item
        symbols = objects([math.nan] * (lowest < 0) + as_keys(np.asarray(column.categories[symbols[symbols >= 0]])))
    elif values.dtype.kind != "b":
        symbols = symbols.astype(np.uint64 if values.dtype == np.uint64 else np.int64)
    return Axis(values.view(f"u{values.itemsize}"), lowest % (1 << 8 * values.itemsize), symbols)


def _bounds(values: Array) -> tuple[int, int]:
    """In batches, so that the second pass over each finds it in cache."""
    step = GRID_BATCH * 16 // values.itemsize
    parts = (values[start : start + step] for start in range(0, len(values), step))
    lows, highs = zip(*((int(part.min()), int(part.max())) for part in parts), strict=True)
    return min(lows), max(highs)
