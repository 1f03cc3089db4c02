"""Turns the numbers of decoded symbols into an array of the symbols."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from huffpack.codes.symbols import describe, ends_with_escape
from huffpack.errors import HuffpackError
from huffpack.info.counting.numbering import BATCH, Array, objects

LONGEST_STRING = 64  # numpy pads every string to the longest, so one long symbol would multiply the whole result


def symbol_table(symbols: Sequence[Any]) -> Array:
    """The symbols in numpy's type for them if that changes none, or else as objects."""
    if ends_with_escape(symbols):  # its number is never decoded, so any symbol may stand in
        symbols = (*symbols[:-1], symbols[0])
    kinds = set(map(type, symbols))
    if kinds == {int}:
        lowest, highest = min(symbols), max(symbols)
        for dtype in np.int64, np.uint64:
            if np.iinfo(dtype).min <= lowest and highest <= np.iinfo(dtype).max:
                return np.array(symbols, dtype)
    elif kinds in ({bool}, {float}, {complex}, {np.datetime64}, {np.timedelta64}):
        return np.array(symbols)
    elif kinds in ({str}, {bytes}) and max(map(len, symbols)) <= LONGEST_STRING:
        table = np.array(symbols)
        if table.tolist() == list(symbols):  # it drops final NULs
            return table
    return objects(symbols)


def take_symbols(table: Array, numbers: Any, escaped: list[Any], dtype: DTypeLike | None) -> Array:
    """`numbers` is a buffer of uint32 positions in the table followed by the escaped symbols."""
    if escaped:
        extra = symbol_table(escaped)
        table = np.concatenate([table, extra], dtype=None if extra.dtype.kind == table.dtype.kind else object)
    positions = np.frombuffer(numbers, np.uint32)
    if dtype is None:
        return _take(table, positions)
    # Convert whichever is shorter. Symbols that do not fit are no fault as long as they do not occur.
    if len(table) < len(positions) and (converted := _convert(table, dtype)) is not None:
        return _take(converted, positions)
    values = _take(table, positions)
    if (converted := _convert(values, dtype)) is not None:
        return converted
    _, firsts = np.unique(positions, return_index=True)
    position = next(i for i in sorted(firsts.tolist()) if _convert(values[i : i + 1], dtype) is None)
    raise HuffpackError(
        f"the symbol {describe(values[position])} at position {position} does not fit the dtype {np.dtype(dtype)}"
    )


def _take(table: Array, positions: Array) -> Array:
    """`table[positions]`, in pieces, because numpy first copies the positions to a wider type."""
    if len(positions) <= BATCH:
        return table.take(positions)
    values = np.empty(len(positions), table.dtype)
    for start in range(0, len(positions), BATCH):
        table.take(positions[start : start + BATCH], out=values[start : start + BATCH], mode="clip")
    return values


def _convert(values: Array, dtype: DTypeLike) -> Array | None:
    """The values as `dtype`, or None if that would change one."""
    dtype = np.dtype(dtype)
    try:
        if values.dtype == object and dtype.kind in "iu" and len(values):  # numpy 1 would warn, and wrap around
            limits = np.iinfo(dtype.name)
            if values.min() < limits.min or values.max() > limits.max:
                return None
        with np.errstate(all="ignore"):
            converted = values.astype(dtype)
            # Going back as well shows rounding that a comparison in floating point would hide.
            same = (converted == values) & (converted.astype(values.dtype) == values)
        return converted if (same | ((converted != converted) & (values != values))).all() else None
    except (TypeError, ValueError, OverflowError):
        return None
