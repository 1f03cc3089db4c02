"""compress_array on what is not yet an array: it keeps every value, or refuses."""

import array
from collections import deque

import dask.array as da
import numpy as np
import pandas as pd
import pytest

from huffpack import compress_array, decompress_array

pa = pytest.importorskip("pyarrow")

BIG = 2**53 + 1
MASKED = np.ma.array([1, 2], mask=[0, 1])
ZONED = pd.Series(pd.date_range("2020-01-01", periods=2, tz="Europe/Paris"))

CHANGED = {
    "Int64 with a null": pd.Series([BIG, None], dtype="Int64"),
    "Float64 with a null": pd.array([1.5, None], dtype="Float64"),
    "index with a null": pd.Index([1, None], dtype="UInt8"),
    "category with a null": pd.Categorical([BIG, None]),
    "mixed frame": pd.DataFrame({"id": [BIG], "x": [0.5]}),
    "frame of both signs": pd.DataFrame({"a": [2**63 + 1], "b": [-1]}),
    "frame with a null": pd.DataFrame({"a": pd.array([1, None], dtype="Int64")}),
    "time zone": ZONED,
    "categories with a time zone": ZONED.astype("category"),
    "Arrow time zone": pa.array(ZONED),
    "Arrow null": pa.array([1, None]),
    "Arrow chunks": pa.chunked_array([[1.5], [None]]),
    "Arrow table": pa.table({"id": [BIG], "x": [0.5]}),
    "Arrow in pandas": pd.Series([BIG, None], dtype="int64[pyarrow]"),
    "Arrow dictionary": pa.array([BIG, None]).dictionary_encode(null_encoding="encode"),
    "sparse integers": pd.Series([BIG, np.nan], dtype=pd.SparseDtype("int64", np.nan)),
    "numpy text with a trailing NUL": [np.str_("a\0")],
    "int and float": [BIG, 0.5],
    "int and complex": (-BIG, 1j),
    "both signs": [2**63 + 1, -1],
    "nested": [[BIG], [0.5]],
    "deque": deque([BIG, 0.5]),
    "numpy scalars": [np.uint64(2**64 - 1), np.int8(1)],
    "arrays": [np.array([-BIG]), np.array([0.5])],
    "records": [np.array([(BIG,)], [("a", "i8")]), np.array([(0.5,)], [("a", "f8")])],
    "number and text": [1, "a"],
    "NaN and text": [float("nan"), "a"],
    "bytes and text": [b"a", "b"],
    "trailing NUL": ["a\0", "b"],
    "bytes with a trailing NUL": b"a\0",
    "number and duration": [1, np.timedelta64(1, "s")],
    "masked rows": [MASKED, MASKED],
    "masked chunks": da.from_array(MASKED, asarray=False),
}

KEPT = {
    "Int64": pd.Series([BIG, 1], dtype="Int64"),
    "NaN": pd.Series([1.5, np.nan]),
    "NaT": pd.Series(pd.to_datetime(["2020-01-01", None])),
    "category": pd.Categorical([BIG, 1]),
    "sparse": pd.arrays.SparseArray([1.5, np.nan]),
    "mixed frame": pd.DataFrame({"id": [2**60, 1], "x": [0.5, np.nan]}),
    "Arrow": pa.array([1.5, float("nan")]),
    "Arrow table": pa.table({"id": [1], "x": [0.5]}),
    "numbers": [1, 2**60, 0.5, float("nan"), True],
    "arrays": [np.arange(2), np.ones(2, "f4")],
    "text": [["a\0b"], ["c"]],
    "units": [np.datetime64("2020"), np.datetime64("2020-01-01T01:02"), np.datetime64("NaT", "s")],
    "empty": [[], []],
    "scalar": 1.5,
    "range": range(3),
    "buffer": array.array("h", [1, 2]),
    "chunks": da.arange(4, chunks=2),
}


@pytest.mark.parametrize("name", CHANGED)
def test_a_changed_value_is_refused(name):
    with pytest.raises(TypeError):
        compress_array(CHANGED[name])


@pytest.mark.parametrize("name", KEPT)
def test_exact_values_are_taken(name):
    restored, expected = decompress_array(compress_array(KEPT[name])), np.asarray(KEPT[name])
    assert (restored.dtype, restored.shape, restored.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())
