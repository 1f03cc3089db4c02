"""`counts` and `Counts`, against `collections.Counter`."""

import math
import pickle
import subprocess
import sys
from array import array
from collections import Counter

import ml_dtypes
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays, boolean_dtypes, integer_dtypes, unsigned_integer_dtypes

from huffpack.info.counting.observations import counts, window_counts
from huffpack.info.counting.tally import Counts
from tests.samples import noise, prose, zipf

INTEGER_DTYPES = integer_dtypes() | unsigned_integer_dtypes() | boolean_dtypes()


@pytest.mark.parametrize(
    "data",
    [
        b"",
        "",
        [],
        b"hello\0\xff",
        bytearray(b"hello"),
        memoryview(b"hello world")[::2],
        array("H", [1, 300, 1]),
        "naïve \0 \U0001f600 \ud800",
        prose(1_200_000).decode() + "é",
        [1, "1", b"1", None, (1, 2), (1, 2)],
        range(70_000),
        np.array(["ab", "c", "ab"]),
        np.array([0.5, -1.0, 0.5]),
        np.array([-128, 127, 0], np.int8),
        np.array([2**64 - 1, 2**64 - 2, 2**64 - 1], np.uint64),
        np.array([-(2**63), 2**63 - 1]),
        np.array(["2020-01-01", "2020-01-01", "2021-01-01"], "datetime64[ns]"),
        pd.Series(["x", "y", "x"], dtype="category"),
    ],
    ids=lambda data: type(data).__name__,
)
def test_counts_equal_a_counter(data):
    found = counts(data)
    assert found == Counter(data) == counts(iter(data)) == pickle.loads(pickle.dumps(found))
    assert found.total() == len(data)


@given(arrays(INTEGER_DTYPES, st.tuples(st.integers(0, 6), st.integers(0, 6))))
def test_integer_arrays_of_any_layout(values):
    found = counts(values.T[::-1])
    assert found == Counter(values.ravel().tolist())
    assert list(found) == sorted(found)


@given(st.lists(st.binary() | st.text() | st.lists(st.integers(-3, 3)) | arrays(INTEGER_DTYPES, 5), max_size=4))
def test_counts_add_up(pieces):
    expected = Counter(item for piece in pieces for item in (piece.tolist() if hasattr(piece, "tolist") else piece))
    assert sum(map(counts, pieces), Counts()) == expected
    assert sum(map(counts, [b"", *pieces])) == expected


@pytest.mark.parametrize("convert", [bytes, list, np.array, lambda v: np.array(v) - 9, lambda v: np.array(v) << 40])
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 7, 255])), min_size=2))
def test_joint_counts(convert, pairs):
    x, y = (convert(list(side)) for side in zip(*pairs, strict=True))
    whole = counts(x, y)
    assert whole == Counter(zip(x, y, strict=True)) == pickle.loads(pickle.dumps(whole))
    assert whole == counts(x[:1], y[:1]) + counts(x[1:], y[1:]) == Counts(counts(x[:1], y[:1])) + counts(x[1:], y[1:])


@given(arrays(INTEGER_DTYPES, 6), arrays(INTEGER_DTYPES, 6))
def test_joint_counts_of_any_integer_types(x, y):
    assert counts(x, y) == Counter(zip(x.tolist(), y.tolist(), strict=True))


def test_joint_counts_are_sparse():
    x, y = np.arange(100_000), zipf(100_000, 100_000)
    assert counts(x, y) == Counter(zip(x.tolist(), y.tolist(), strict=True))


@pytest.mark.parametrize(
    ("x", "y"), [(b"ab", b"a"), ("a", "ab"), (iter(range(65_536)), range(65_537)), (np.eye(2, 3), np.eye(3, 2))]
)
def test_unequal_lengths(x, y):
    with pytest.raises(ValueError, match="x and y must"):
        counts(x, y)


def test_nan_is_one_symbol():
    values = np.array([np.nan, 1, np.nan])
    for found in (counts(values), counts(values.tolist()), counts(values[:1]) + counts(values[1:].astype("f4"))):
        assert found == {1: 1, math.nan: 2}
    assert counts(values, values) == counts(values.tolist(), values.tolist()) == {(1, 1): 1, (math.nan, math.nan): 2}
    assert counts([float("nan"), float("nan")])[np.nan] == 2


def test_masked_items_are_left_out():
    values = np.ma.array([1, 2, 1], mask=[0, 1, 0])
    assert counts(values) == {1: 2}
    assert counts(values, np.array([4, 5, 6])) == {(1, 4): 1, (1, 6): 1}


def test_the_mapping():
    found = counts("abracadabra")
    assert found.most_common(3) == [("a", 5), ("b", 2), ("r", 2)]
    assert repr(counts(b"aab")) == "Counts({97: 2, 98: 1})"
    assert Counts({"a": 2, "b": 0}) == {"a": 2}
    assert Counts.from_histogram([0, 3, 0, 1]) == {1: 3, 3: 1}
    with pytest.raises(KeyError):
        found["z"]
    with pytest.raises(TypeError):
        found["a"] = 1
    with pytest.raises(ValueError, match="read-only"):
        found.frequencies[0] = 1
    with pytest.raises(TypeError, match=r"Counts\(mapping\)"):
        counts({"a": 2})
    with pytest.raises(OverflowError):
        Counts({"a": 2**62}) + Counts({"a": 2**62})


@pytest.mark.parametrize("count", [-1, 0.5, "1", 2**63])
def test_invalid_counts_are_named(count):
    with pytest.raises(ValueError, match=f"count of 'a' is {count!r}"):
        Counts({"a": count})
    with pytest.raises(ValueError, match=f"count of 1 is {count!r}"):
        Counts.from_histogram([1, count])


@pytest.mark.parametrize("window", [1, 256, 1500, 10_000])
def test_window_counts(window):
    data = np.frombuffer(noise(4000), np.uint8)
    expected = [np.bincount(data[start : start + window], minlength=256) for start in range(0, len(data), window)]
    assert np.array_equal(window_counts(data.tobytes(), window), expected)


def test_counting_bytes_needs_no_numpy():
    script = (
        "import sys, huffpack.info.counting.loops as c; print(c.byte_counts(b'aab')[97:99], 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[2, 1] False"


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_narrow_floats_count_as_their_values(dtype):
    size = np.dtype(dtype).itemsize
    every_pattern = np.arange(256**size).astype(f"u{size}").view(dtype)
    few = (np.random.default_rng(0).integers(-8, 8, 100_000) / 8).astype(dtype)
    for values in few[:0], few, every_pattern:
        expected = Counter(math.nan if math.isnan(value) else value for value in values.tolist())
        assert counts(values) == expected
        assert counts(values[::2]) + counts(values[1::2]) == expected


@pytest.mark.parametrize("outlier", [-1, 7, 2**31 + 3, 2**32 + 1, -(2**63)])
def test_joint_counts_with_one_value_far_from_the_others(outlier):
    x, y = np.arange(50_000) % 5, np.arange(50_000) % 3
    x[40_001] = outlier
    assert counts(x, y) == Counter(zip(x.tolist(), y.tolist(), strict=True))


@pytest.mark.parametrize("width", [2, 4, 9])
def test_joint_counts_of_more_cells_than_rows_and_in_parts(width, monkeypatch):
    monkeypatch.setattr("huffpack.info.counting.grids.GRID_ROWS", 700)
    columns = np.tile(np.random.default_rng(0).integers(400, size=(width, 1000)), 2)
    given = [columns[0] / 2, *columns[1:]]
    assert counts(*given) == Counter(zip(*(column.tolist() for column in given), strict=True))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_joint_counts_pool_the_zeros_and_the_nans(dtype):
    x = np.array([0.0, -0.0, math.nan, -math.nan, 1.5], dtype)
    assert counts(x, np.ones(5, int)) == {(0.0, 1): 2, (math.nan, 1): 2, (1.5, 1): 1}


def test_rows_of_more_columns_than_one_number_can_hold():
    rng = np.random.default_rng(0)
    distinct = np.zeros((300, 150), np.int64)
    distinct[np.arange(300), rng.integers(0, 150, 300)] = rng.integers(-3, 4, 300)
    table = distinct[rng.integers(0, 300, 9000)]
    table[1, 100] = -50  # which a sample of the column misses
    columns = [table[:, 0].astype(np.int8), table[:, 1] / 2, table[:, 2] > 0, *table.T[3:]]
    assert counts(*columns) == Counter(zip(*(column.tolist() for column in columns), strict=True))
