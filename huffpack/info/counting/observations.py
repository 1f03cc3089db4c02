"""Counts observations, by the fastest way that their type allows."""

import math
import operator
from itertools import zip_longest
from typing import Any

import numpy as np

from huffpack.info.counting.grids import count_in_grid
from huffpack.info.counting.labels import paired_by_label
from huffpack.info.counting.loops import byte_counts, count_range, count_short, count_windows
from huffpack.info.counting.numbering import (
    Alphabet,
    Array,
    Observations,
    aligned,
    as_array,
    as_keys,
    batches,
    code_points,
    count_numbers,
    frame_columns,
    is_categorical,
    is_frame,
    is_masked,
    objects,
)
from huffpack.info.counting.pairs import PairTable
from huffpack.info.counting.tally import Counts, FewCounts, JointCounts

STRETCH = 1 << 24  # array items per call to the core, between which Ctrl-C is answered
TEXT_STRETCH = 1 << 20  # characters that are converted to code points at a time


def counts(x: Observations, y: Observations | None = None, *more: Observations) -> Counts:
    """Counts the bytes of a buffer, the characters of a text, or the items of an array or any other iterable.

    Arrays are flattened, and all NaNs count as one symbol. Several columns give the counts of the tuples
    (x[i], y[i], ...), and a DataFrame those of its rows. pandas objects pair by label.
    """
    if y is not None or more:
        return _count_tuples(paired_by_label([x, y, *more]))
    if (short := count_short(x)) is not None:
        return FewCounts(short, np.int64 if type(x) is bytes else object)
    if isinstance(x, str):
        return _count_characters(x)
    if is_frame(x) and len(columns := frame_columns(x)) > 1:
        return _count_tuples(columns)
    if is_categorical(x):
        return _count_categories(getattr(x, "array", x))
    values = as_array(x)
    if values is not None and values.dtype.kind in "biu":
        return _count_integers(values)
    if values is not None and values.itemsize <= 2 and values.dtype.name.startswith(("float", "bfloat")):
        return _count_narrow_floats(values)
    if values is not None and values.dtype.kind in "fmM":
        return Counts._of(*np.unique(values, return_counts=True))
    alphabet, tally = Alphabet(), np.zeros(0, np.uint64)
    for numbers in map(alphabet.number, batches(x if values is None else values)):
        tally = count_numbers(tally, numbers, len(alphabet))
    return Counts._of(alphabet.symbols(), tally[: len(alphabet)])


def window_counts(data: Observations, window: int) -> Array:
    """The byte counts of each `window` bytes, as uint32 rows of 256. The last window may be short.

    `entropy(rows, axis=1, corrected=True)` then gives the entropy along the data.
    """
    if not 0 < operator.index(window) < 1 << 32:
        raise ValueError(f"window must be from 1 to 2^32 - 1 bytes, not {window}")
    values = as_array(data)
    if values is None:
        raise TypeError(f"expected bytes or another buffer, not {type(data).__name__}")
    rows = np.zeros((-(-values.nbytes // window), 256), np.uint32)
    count_windows(values.view(np.uint8), window, rows)
    return rows


def _count_characters(text: str) -> Counts:
    pieces = (code_points(text[start : start + TEXT_STRETCH]) for start in range(0, len(text), TEXT_STRETCH))
    total = sum(map(_count_integers, pieces), Counts())
    return Counts._of(objects(map(chr, total.symbols.tolist())), total.frequencies)


def _count_categories(column: Any) -> Counts:
    """Counts a pandas Categorical by its codes, of which -1 marks a missing item."""
    by_code = _count_integers(aligned(np.ascontiguousarray(column.codes)))
    codes = by_code.symbols.astype(np.intp)
    present = as_keys(np.asarray(column.categories[codes[codes >= 0]]))
    return Counts._of(objects([math.nan] * (len(codes) - len(present)) + present), by_code.frequencies)


def _count_integers(values: Array) -> Counts:
    if not len(values):
        return Counts()
    if values.dtype == np.uint8:
        return Counts.from_histogram(np.array(byte_counts(values), np.int64))
    if values.dtype == np.bool_:
        true = np.count_nonzero(values)
        tally = np.array([len(values) - true, true])
        return Counts._of(np.array([False, True])[tally > 0], tally[tally > 0])
    wide = np.uint64 if values.dtype == np.uint64 else np.int64
    lowest = values.min(keepdims=True)
    span = int(values.max()) - int(lowest[0]) + 1
    if span > 2 * len(values) + 4096:  # too sparse for a table with a place for every value
        symbols, tally = np.unique(values, return_counts=True)
        return Counts._of(symbols.astype(wide), tally)
    unsigned = f"u{values.itemsize}"
    tally = np.zeros(span, np.int64)
    for start in range(0, len(values), STRETCH):
        count_range(values[start : start + STRETCH].view(unsigned), lowest.view(unsigned)[0], tally.view(np.uint64))
    seen = np.flatnonzero(tally > 0)
    return Counts._of(seen.astype(wide) + lowest.astype(wide), tally[seen])


def _count_narrow_floats(values: Array) -> Counts:
    """Counts bit patterns, and pools the zeros and the NaNs. With AVX-512, numpy 2.4 sorts float16 wrongly."""
    unsigned = f"u{values.itemsize}"
    patterns = _count_integers(values.view(unsigned))
    with np.errstate(invalid="ignore"):  # a signalling NaN
        wide = patterns.symbols.astype(unsigned).view(values.dtype).astype(np.float32)
        symbols, places = np.unique(wide, return_inverse=True)
    tally = np.zeros(len(symbols), np.int64)
    np.add.at(tally, places, patterns.frequencies)
    return Counts._of(symbols, tally)


def _count_tuples(columns: list[Any]) -> Counts:
    """Numbers the pairs of the first two columns, then the pairs of those numbers with the third, and so on."""
    names = "x and y" if len(columns) == 2 else "the columns"
    columns = _flat_columns(columns, names)
    if (found := count_in_grid(columns)) is not None:
        return found
    alphabets, tables = [Alphabet() for _ in columns], [PairTable() for _ in columns[1:]]
    for pieces in zip_longest(*map(batches, columns), fillvalue=""):
        lengths = list(map(len, pieces))
        if min(lengths) != max(lengths):
            raise ValueError(f"{names} must be equally long, but {_column_name(np.argmin(lengths))} is shorter")
        cells, *others = map(Alphabet.number, alphabets, pieces)
        for table, other in zip(tables, others, strict=True):
            cells = table.add(cells, other)
    cells, numbers = tables[-1].firsts(), [tables[-1].seconds()]
    for table in reversed(tables[:-1]):
        numbers.append(table.seconds()[cells])
        cells = table.firsts()[cells]
    return JointCounts([alphabet.symbols() for alphabet in alphabets], [cells, *numbers[::-1]], tables[-1].counts())


def _column_name(position: int | np.integer[Any]) -> str:
    return "xy"[position] if position < 2 else f"column {position + 1}"


def _flat_columns(columns: list[Any], names: str) -> list[Any]:
    """Flattens the arrays among the columns, checks that they pair up, and drops the rows that have a masked item."""
    shapes = [tuple(each.shape) for each in columns if len(getattr(each, "shape", ())) > 1 and not is_frame(each)]
    if len(set(shapes)) > 1:
        raise ValueError(f"{names} must have one shape, but have {' and '.join(map(str, shapes))}")
    masks = [np.ma.getmaskarray(column).ravel() for column in columns if is_masked(column)]
    arrays = list(map(_flat, columns))
    if masks:
        arrays = [objects(column) if values is None else values for column, values in zip(columns, arrays, strict=True)]
    lengths = [len(values) for values in arrays if values is not None]
    if len(set(lengths)) > 1:
        raise ValueError(f"{names} must be equally long, but have {' and '.join(f'{n:,}' for n in lengths)} items")
    kept = ~np.logical_or.reduce(masks) if masks else slice(None)
    return [column if values is None else values[kept] for column, values in zip(columns, arrays, strict=True)]


def _flat(column: Any) -> Any:
    """A Categorical stays one, since its codes are quicker to count than its items."""
    if is_categorical(column):
        return getattr(column, "array", column)
    return as_array(np.asarray(column) if is_masked(column) else column)
