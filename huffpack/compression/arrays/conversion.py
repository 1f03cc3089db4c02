"""Makes a numpy array of a list, a column or a table, unless that would change a value.

numpy gives all values one type, and says nothing if that rounds an integer, turns a number into text or a missing
value into NaN. pandas, Arrow, polars and Dask are known here by their methods, so none of them is imported.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from huffpack.compression.arrays.frameworks import as_array, is_tensor

if TYPE_CHECKING:
    from numpy.typing import NDArray

_PYTHON_SCALARS = {bool, int, float, complex, str, bytes}
_PYTHON_ROWS = {list, tuple}


def exact_array(values: Any) -> NDArray[Any]:
    """What `np.asarray` gives, or a TypeError if that does not hold the same values."""
    if is_tensor(values):
        return as_array(values)
    if hasattr(type(values), "__dask_graph__"):
        values = values.compute()
    array = np.asanyarray(values)
    if is_masked(array):
        raise TypeError("a masked array would lose its mask; compress its .data and its .mask, or its .filled()")
    array = np.asarray(array)
    # An array of objects changes nothing, though it cannot be stored.
    if array.size and not array.dtype.hasobject and not _holds(array, values):
        raise TypeError(
            f"an array of {array.dtype} would change some values of this {type(values).__name__}; "
            "compress each type by itself, or convert the values first"
        )
    return array


def is_masked(array: object) -> bool:
    return "numpy.ma" in sys.modules and isinstance(array, np.ma.MaskedArray)


def _holds(array: NDArray[Any], values: Any) -> bool:
    """Whether the array that numpy made of `values` equals them."""
    if type(values) in _PYTHON_SCALARS or isinstance(values, str | bytes):
        return _holds_items(array.reshape(1), [values])
    if isinstance(values, Sequence) and not isinstance(values, memoryview | bytearray):
        return _holds_items(array, values)
    if array.ndim == 2 and (columns := _columns(values)) is not None:
        return all(_equal(array[:, index], exact_array(column)) for index, column in enumerate(columns))
    if _has_nulls(values):
        raise TypeError("an array has no missing values; fill them in, and compress a mask of them too")
    # polars makes such arrays of its columns of structs, of arrays and of strings.
    if (array.ndim > 1 or array.dtype.kind == "U") and hasattr(type(values), "to_list"):
        return _holds_items(array, [list(row.values()) if isinstance(row, dict) else row for row in values.to_list()])
    if array.dtype.kind == "M" and _has_time_zone(values):
        raise TypeError("an array has no time zone; convert the times to UTC, and remove the zone")
    return True


def _holds_items(array: NDArray[Any], items: Sequence[Any]) -> bool:
    types = set(map(type, items))
    if types <= _PYTHON_ROWS:
        return _holds_items(array.reshape(-1, *array.shape[2:]), list(chain.from_iterable(items)))
    if all(kind in _PYTHON_SCALARS or issubclass(kind, str | bytes) for kind in types):
        if array.dtype.kind in "biu" or (types == {float} and array.dtype == float):
            return True
        return all(new == old or (new != new and old != old) for new, old in zip(array.tolist(), items, strict=True))
    if types == {array.dtype.type} and array.dtype.kind in "biufc":
        return True
    return all(_equal(array[index, ...], exact_array(item)) for index, item in enumerate(items))


def _equal(new: NDArray[Any], old: NDArray[Any]) -> bool:
    """Whether `old` kept its values when it was cast to the type of `new`."""
    if new.dtype == old.dtype:
        return True
    if old.dtype.hasobject:
        return False
    if new.dtype.names and old.dtype.names:
        return all(_equal(new[name], old[name]) for name in old.dtype.names)
    if new.dtype.kind in "SUMm" or old.dtype.kind in "SUMm":
        # A time may overflow in a finer unit.
        return new.dtype.kind == old.dtype.kind and new.astype(old.dtype).tobytes() == old.tobytes()
    # Only an integer of 64 bits can lack a float that holds it. numpy would compare the two as floats.
    if old.dtype.kind in "iu" and old.itemsize == 8:
        large = (old > 1 << 53) | (old < -(1 << 53)) if old.dtype.kind == "i" else old > np.uint64(1 << 53)
        return bool(list(map(int, new[large].real)) == old[large].tolist())
    return True


def _columns(table: Any) -> Iterable[Any] | None:
    if hasattr(type(table), "iloc"):  # pandas, whose columns are slow to fetch, and need no check if they are alike
        are_alike = len(dtypes := set(table.dtypes)) == 1 and isinstance(dtypes.pop(), np.dtype)
        return () if are_alike else (column for _, column in table.items())
    for method in "itercolumns", "iter_columns":  # Arrow, polars
        if hasattr(type(table), method):
            return list(getattr(table, method)())
    return None


def _has_nulls(column: Any) -> bool:
    """NaN and NaT are values of numpy's own types, and so of the pandas columns that have those, sparse or not."""
    if hasattr(type(column), "isna"):
        is_sparse_float = hasattr(column.dtype, "fill_value") and column.dtype.kind in "fcmM"
        return not (isinstance(column.dtype, np.dtype) or is_sparse_float) and bool(column.isna().any())
    if hasattr(getattr(column, "type", None), "value_type"):  # Arrow does not count nulls in a dictionary or in runs
        return None in column.to_pylist()
    count = getattr(column, "null_count", 0)  # a number in Arrow, a method in polars
    return bool(count() if callable(count) else count)


def _has_time_zone(column: Any) -> bool:
    dtype = column.dtype if hasattr(column, "dtype") else getattr(column, "type", None)
    for inner in "categories", "pyarrow_dtype", "value_type":
        dtype = getattr(dtype, inner, dtype)
    return bool(getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None))
