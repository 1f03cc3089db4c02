"""Turns observations of any kind into arrays of small integers, which is all that the counting loops take."""

import math
import mmap
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from huffpack.core.base.memory import own_view
from huffpack.info.counting.loops import count_range, number_symbols

Array = NDArray[Any]
Observations = Iterable[Any] | mmap.mmap

# Symbols handled at a time. It bounds the scratch memory, keeps it in cache, and lets Ctrl-C through.
BATCH = 1 << 16

# Integers between these bounds, such as token ids and quantised weights, are numbered through an array.
LARGEST_SMALL = 1 << 21
SIGNED_OFFSET = 1 << 15


def objects(items: Iterable[Any]) -> Array:
    """A 1-D array that holds the items as they are, even if they are tuples."""
    return np.fromiter(items, object)


def is_masked(given: Any) -> bool:
    """Whether it is a masked array. Asking numpy would import `numpy.ma`, which takes longer than most calls here."""
    return hasattr(type(given), "compressed") and hasattr(given, "mask")


def is_series(given: Any) -> bool:
    """Whether it is a pandas Series, without importing pandas."""
    return hasattr(given, "keys") and getattr(given, "ndim", None) == 1


def is_categorical(given: Any) -> bool:
    """Whether it is a pandas Categorical, or a Series or an Index of one."""
    return hasattr(dtype := getattr(given, "dtype", None), "categories") and hasattr(dtype, "ordered")


def is_frame(given: Any) -> bool:
    """Whether it is a table of named columns, as pandas, polars and pyarrow have them."""
    return hasattr(given, "columns") and len(getattr(given, "shape", ())) == 2


def frame_columns(frame: Any) -> list[Any]:
    """Each column in its own type, which one array of the whole frame would not keep."""
    if hasattr(frame, "iloc"):  # pandas, whose names may repeat
        return [column for _, column in frame.items()]
    return [frame[name] for name in getattr(frame, "column_names", frame.columns)]


def _rows(frame: Any) -> Array:
    """A frame's rows as tuples."""
    columns = []
    for column in frame_columns(frame):
        alphabet = Alphabet()
        numbers = [alphabet.number(batch) for batch in batches(column)]
        columns.append(alphabet.symbols()[np.concatenate(numbers)] if numbers else objects([]))
    return objects(zip(*columns, strict=True))


def is_nan(symbol: Any) -> bool:
    """All NaNs are one symbol, for which `math.nan` stands: they equal nothing, so only one object can be a key."""
    return isinstance(symbol, float | np.floating) and math.isnan(symbol)


def aligned(values: Array) -> Array:
    """The core takes no other arrays. A view into a file, or an array that Dask has unpickled, may start anywhere."""
    return values if values.flags.aligned else values.copy()


def as_array(observations: Observations) -> Array | None:
    """Buffers and arrays as a flat, contiguous array in native byte order; None for text and other iterables.

    The items of a DataFrame of several columns are its rows.
    """
    if isinstance(observations, bytes | bytearray | mmap.mmap):
        return np.frombuffer(observations, np.uint8)
    if isinstance(observations, Mapping):
        raise TypeError("expected observations, not a mapping; Counts(mapping) takes counts that are already made")
    if isinstance(observations, str) or not (
        hasattr(observations, "__array__") or isinstance(observations, memoryview | array)
    ):
        return None
    if not isinstance(observations, np.ndarray) and is_frame(observations):
        columns = frame_columns(observations)
        return as_array(columns[0]) if len(columns) == 1 else _rows(observations)
    values: Any = np.asanyarray(own_view(observations) if type(observations) is memoryview else observations)
    if values.dtype.kind in "fO" and hasattr(observations, "to_numpy") and values.ndim == 1:
        # If some integers are missing, pandas makes floats, which rounds large ones, or before 2.2 leaves its NA in.
        declared = getattr(observations, "dtype", values.dtype)
        if getattr(declared, "kind", "O") in "iu":
            values = observations.to_numpy(object, na_value=math.nan)
    elif is_masked(values):
        values = values.compressed()
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("=") if not values.dtype.isnative else None)
    return aligned(values.ravel())


def code_points(text: str) -> Array:
    if text.isascii():
        return np.frombuffer(text.encode("ascii"), np.uint8)
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


@cache
def _not_a_time(dtype: np.dtype[Any]) -> Any:
    """NaT equals nothing either, so one object stands for it in each unit."""
    return np.array("NaT", dtype)[()]


def as_keys(symbols: Array) -> list[Any]:
    """The symbols as dictionary keys. Every NaN becomes the one object `math.nan`, and so one symbol."""
    if symbols.dtype.kind in "mM":  # tolist() would turn some units of time into bare integers
        times = objects(symbols)
        times[np.isnat(symbols)] = objects([_not_a_time(symbols.dtype)])
        return list(times)
    if symbols.dtype.kind == "f" and (missing := np.isnan(symbols)).any():
        symbols = symbols.astype(object)
        symbols[missing] = math.nan
    keys: list[Any] = symbols.tolist()
    return keys


def batches(observations: Observations) -> Iterator[Array | str | list[Any]]:
    """The observations in non-empty pieces of at most BATCH symbols."""
    values = as_array(observations)
    if values is not None or isinstance(observations, str) or type(observations) is list:
        whole: Any = observations if values is None else values
        return (whole[start : start + BATCH] for start in range(0, len(whole), BATCH))
    items = iter(observations)
    return iter(lambda: list(islice(items, BATCH)), [])


def _without_offset(value: int) -> int:
    return value - SIGNED_OFFSET


class Alphabet:
    """Numbers symbols 0, 1, 2 ... as it meets them."""

    def __init__(self, symbols: Iterable[Any] = ()) -> None:
        self.numbers: dict[Any, int] = {}
        self.number(list(symbols))
        # For each kind of small value, an array from the value to its number plus one, which spares the dictionary.
        self._shortcuts: dict[Callable[[int], Any], Array] = {}

    def __len__(self) -> int:
        return len(self.numbers)

    def symbols(self) -> Array:
        return objects(self.numbers)

    def number(self, batch: Array | str | list[Any]) -> Array:
        """The number of each symbol, as uint32."""
        if isinstance(batch, list):
            numbers = np.empty(len(batch), np.uint32)
            number_symbols(batch, self.numbers, numbers, True)
            return numbers
        if isinstance(batch, str):
            return self._number_small(code_points(batch), chr)
        if batch.dtype.kind in "biu" and len(batch) and int(batch.max()) < LARGEST_SMALL:
            lowest = int(batch.min())
            if lowest >= 0:
                return self._number_small(*((batch.view(np.uint8), bool) if batch.dtype == bool else (batch, int)))
            if lowest >= -SIGNED_OFFSET:
                return self._number_small(batch.astype(np.intp) + SIGNED_OFFSET, _without_offset)
        return self.number(as_keys(batch))

    def _number_small(self, values: Array, to_symbol: Callable[[int], Any]) -> Array:
        values = values.astype(np.intp, copy=False)  # which `take` does anyway, but numpy 1 not from uint64
        shortcut = self._shortcuts.get(to_symbol, np.zeros(0, np.uint32))
        if (needed := int(values.max(initial=0)) + 1) > len(shortcut):
            shortcut = self._shortcuts[to_symbol] = np.concatenate([shortcut, np.zeros(needed, np.uint32)])
        numbers: Array = shortcut.take(values)
        if not numbers.all():
            new = np.unique(values[numbers == 0])
            shortcut[new] = self.number([to_symbol(value) for value in new.tolist()]) + 1
            numbers = shortcut.take(values)
        numbers -= 1
        return numbers


def count_numbers(tally: Array, numbers: Array, size: int) -> Array:
    """Adds numbers below `size` to a uint64 tally, and returns it or, if it was too short, a longer copy."""
    if size > len(tally):
        tally = np.concatenate([tally, np.zeros(size, np.uint64)])
    count_range(numbers, 0, tally)
    return tally


def unite(first: Array, second: Array) -> tuple[Array, Array, Array]:
    """The union of two arrays of distinct symbols, and where in it the symbols of each one are."""
    if first.dtype == second.dtype and first.dtype.kind != "O":
        # With return_index, numpy uses its stable sort, which simply merges two runs that are in order already.
        symbols, _, places = np.unique(np.concatenate([first, second]), return_index=True, return_inverse=True)
        return symbols, places[: len(first)], places[len(first) :]
    alphabet = Alphabet()
    first_places, second_places = alphabet.number(as_keys(first)), alphabet.number(as_keys(second))
    return alphabet.symbols(), first_places, second_places
