"""Measures of several variables, against dit, scipy and scikit-learn."""

import math
from collections import Counter
from itertools import permutations, product

import dit
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

from huffpack import conditional_mutual_information, counts, entropy, mutual_information, mutual_information_matrix


def related(rows, *sizes, seed=0):
    """Skewed columns with these numbers of values, which all follow one hidden column in some of their rows."""
    rng = np.random.default_rng(seed)
    hidden = rng.zipf(1.3, rows)
    return [np.where(rng.random(rows) < 0.4, hidden, rng.integers(size, size=rows)) % size for size in sizes]


def beyond_chance(x, y):
    """In nats, by scikit-learn."""
    return mutual_info_score(x, y) - expected_mutual_information(contingency_matrix(x, y, sparse=True), len(x))


def test_xor_is_known_only_from_both_bits():
    x, y = np.array(list(product([0, 1], repeat=2))).T
    assert mutual_information(counts(x, y)) == 0
    assert conditional_mutual_information(counts(x, y, x ^ y)) == pytest.approx(1)
    assert conditional_mutual_information(counts(x, y, x ^ y), base=math.e) == pytest.approx(math.log(2))


@pytest.mark.parametrize("sizes", [(2, 3, 4), (5, 1, 3), (4, 4, 1), (9, 8, 7)])
def test_conditional_mutual_information_agrees_with_dit_in_every_form(sizes):
    x, y, z = related(150, *sizes)
    tally = Counter(zip(x.tolist(), y.tolist(), z.tolist(), strict=True))
    joint = dit.Distribution(list(tally), [count / len(x) for count in tally.values()])
    expected = pytest.approx(dit.multivariate.coinformation(joint, [[0], [1]], [2]), abs=1e-12)
    cube = np.zeros(sizes)
    np.add.at(cube, (x, y, z), 1)
    frame = pd.DataFrame({"x": x * 10**9, "y": y.astype(str), "z": pd.Categorical(z)})
    for table in counts(x, y, z), tally, cube, (cube / 7).tolist(), cube * 1e306, counts(frame), frame.value_counts():
        assert conditional_mutual_information(table) == expected


def test_conditional_mutual_information_is_the_mean_over_the_condition():
    x, y, z = related(5000, 900, 700, 40)
    expected = sum(np.mean(z == value) * mutual_info_score(x[z == value], y[z == value]) for value in set(z))
    assert conditional_mutual_information(counts(x, y, z), base=math.e) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        (counts("ab", "cd"), ValueError, "triples for keys, but these counts are of 2 columns"),
        (counts("ab", "cd", "ef", "gh"), ValueError, "of 4 columns"),
        (np.ones((2, 2)), ValueError, "3-D array"),
        ({(1, 2): 3}, ValueError, r"\(1, 2\) is not"),
        (-np.ones((2, 2, 2)), ValueError, "index 0, 0, 0"),
        (pd.DataFrame(np.ones((4, 3))), TypeError, r"counts\(df\)"),
    ],
)
def test_conditional_mutual_information_refuses(table, error, message):
    with pytest.raises(error, match=message):
        conditional_mutual_information(table)


@pytest.mark.parametrize(("rows", "sizes"), [(9, (2, 2)), (300, (4, 50)), (2000, (300, 200)), (40_000, (2, 3))])
def test_the_correction_is_that_of_scikit_learn(rows, sizes):
    x, y = related(rows, *sizes)
    expected = pytest.approx(beyond_chance(x, y), abs=1e-10)
    for table in counts(x, y), pd.crosstab(x, y), contingency_matrix(x, y, sparse=True), dict(counts(x, y)):
        assert mutual_information(table, base=math.e, corrected=True) == expected


def test_corrected_mutual_information_is_0_on_average_over_all_pairings():
    found = [mutual_information(counts("aaabbc", y), corrected=True) for y in permutations("xxxxyy")]
    assert min(found) < 0 < max(found)
    assert np.mean(found) == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("cell", [10**5, 3 * 10**6, 10**7, 10**9])
def test_chance_in_huge_counts_is_half_a_degree_of_freedom_a_row(cell):
    assert mutual_information(np.full((2, 3), cell), base=math.e, corrected=True) == pytest.approx(
        -1 / (6 * cell), 1e-3
    )


def test_ids_and_constants_tell_nothing_beyond_chance():
    (y,) = related(1000, 30)
    ids = np.arange(1000)
    assert mutual_information(counts(ids, y)) == pytest.approx(entropy(counts(y)))
    for other in y, ids, ids * 0:
        assert mutual_information(counts(ids, other), corrected=True) == 0
        assert mutual_information(counts(other, ids * 0), corrected=True) == 0
    assert not mutual_information_matrix(np.stack([ids, y, ids * 0], axis=1), corrected=True)[[0, 2]].any()


@pytest.mark.parametrize(("table", "message"), [([[0.5, 1], [1, 1]], "whole counts"), ([[2**53, 1], [1, 1]], r"2\^53")])
def test_the_correction_needs_counts(table, message):
    with pytest.raises(ValueError, match=message):
        mutual_information(table, corrected=True)


@pytest.mark.parametrize(("corrected", "reference"), [(False, mutual_info_score), (True, beyond_chance)])
def test_the_matrix_agrees_with_scikit_learn(corrected, reference):
    columns = related(700, 2, 7, 30, 300, 5000)
    found = mutual_information_matrix(np.stack(columns, axis=1), base=math.e, corrected=corrected)
    assert type(found) is np.ndarray
    assert found == pytest.approx(np.array([[reference(x, y) for y in columns] for x in columns]), abs=1e-10)


def test_the_matrix_with_numbers_of_every_width():
    columns = related(150_000, 3, 300, 10**6, 10**7)
    expected = [[mutual_information(counts(x, y)) for y in columns] for x in columns]
    assert mutual_information_matrix(dict(enumerate(columns))) == pytest.approx(np.array(expected))


def test_the_matrix_pools_the_values_that_counts_pools():
    a, b, c = related(400, 4, 4, 4)
    frame = pd.DataFrame(
        {
            "text": pd.Series(["a", "b", "", None]).take(a).to_numpy(),
            "float": np.array([0.0, -0.0, math.nan, -math.nan], np.float32)[b],
            "category": pd.Categorical.from_codes(c - 1, ["x", "y", "z", "unused"]),
            "nullable": pd.array([2**53, 2**53 + 1, None, 0], "Int64")[a],
            "time": pd.to_datetime(["2020-01-01", "2021-01-01", None, "1900-01-01"])[b],
            "bool": c > 1,
            "int8": np.array([-128, 127, 0, 1], np.int8)[a],
            "int64": np.array([-(2**63), 2**63 - 1, 0, 2**32])[b],
            "objects": pd.Series([1, "1", (1,), 1.0]).take(c).to_numpy(),
        }
    )
    found = mutual_information_matrix(frame)
    assert list(found.index) == list(found.columns) == list(frame)
    for x, y in product(frame, repeat=2):
        assert found.loc[x, y] == pytest.approx(mutual_information(counts(frame[x], frame[y]))), (x, y)


def test_the_matrix_of_repeated_names_lists_and_labelled_columns():
    rows = [[1, "a"], ["1", "b"]]
    assert mutual_information_matrix(pd.DataFrame(rows, columns=["x", "x"])).to_numpy().tolist() == [[1, 1], [1, 1]]
    assert mutual_information_matrix(rows).tolist() == [[1, 1], [1, 1]]
    x = pd.Series([0, 0, 1, 1])
    assert mutual_information_matrix({"x": x, "y": x.iloc[[0, 2, 1, 3]]})[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("table", "error", "message"),
    [
        ([1, 2, 3], ValueError, r"shape \(3,\)"),
        (pd.DataFrame({"x": []}), ValueError, "no rows"),
        (pd.DataFrame(), ValueError, "no columns"),
        ({"x": [1], "y": [1, 2]}, ValueError, "equally long"),
        (pd.DataFrame({"x": [[1], [2]]}), TypeError, "column 'x'"),
        (np.ma.masked_equal([[1, 2], [3, 4]], 2), TypeError, "masked"),
    ],
)
def test_the_matrix_refuses(table, error, message):
    with pytest.raises(error, match=message):
        mutual_information_matrix(table)


@pytest.mark.parametrize("dtype", ["?", "i1", "u1", "i2", "u4", "i8", "u8"])
@pytest.mark.parametrize("end", ["min", "max"])
def test_joint_counts_at_the_ends_of_an_integer_type(dtype, end):
    x, y, z = related(70_000, 2, 5, 3)
    if dtype != "?":
        limits = np.iinfo(dtype)
        x = np.array([limits.min, limits.min + 200] if end == "min" else [limits.max - 200, limits.max], dtype)[x]
    columns = [x.astype(dtype), y - 2, pd.Categorical.from_codes(z - 1, ["a", "b"])]
    found = counts(*columns)
    assert found == Counter(
        zip(columns[0].tolist(), (y - 2).tolist(), [[math.nan, "a", "b"][i] for i in z], strict=True)
    )
    assert {type(key[0]) for key in found} == {bool if dtype == "?" else int}
