"""pandas objects: pairing by label, rows as observations, and frames as tables."""

import math
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from huffpack import (
    Code,
    conditional_entropy,
    entropy,
    joint_entropy,
    kl_divergence,
    mutual_information,
    perplexity,
)
from huffpack.info.counting.observations import counts
from huffpack.info.measures.estimates import estimate_entropy
from huffpack.info.sequences.context import context_entropy

FRAME = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 0, 1, 1]})
OF_TABLES = [mutual_information, conditional_entropy, joint_entropy, entropy, estimate_entropy]


def test_series_pair_by_label():
    shuffled = FRAME.y.iloc[[0, 2, 1, 3]]
    assert mutual_information(counts(FRAME.x, shuffled)) == 1
    assert counts("aabb", FRAME.x, shuffled) == {("a", 0, 0): 2, ("b", 1, 1): 2}
    assert counts(FRAME, shuffled) == {((0, 0), 0): 2, ((1, 1), 1): 2}
    assert counts(FRAME.x, shuffled[shuffled == 1]) == {(1, 1): 2}
    repeated = FRAME.set_axis([0, 0, 1, 1])
    assert counts(repeated.x, repeated.y) == counts(FRAME)


def test_labels_that_do_not_pair():
    with pytest.raises(ValueError, match=r"lacks the label 0.*to_numpy"):
        counts(FRAME.x.iloc[:-1], FRAME.x.iloc[1:])
    weights = pd.Series([1, 2, 3], list("aab"))
    for call in counts, kl_divergence:
        with pytest.raises(ValueError, match="'a' repeats"):
            call(weights, weights.iloc[::-1])


def test_a_mask_pairs_by_label():
    logprobs, mask = pd.DataFrame([[-1, -2], [-3, -4]]), pd.DataFrame([[1, 0], [0, 0]])
    assert perplexity(logprobs, log_base=2, mask=mask.iloc[::-1, ::-1]) == pytest.approx(2)
    assert perplexity(logprobs[0], log_base=2, mask=mask[0].iloc[::-1]) == pytest.approx(2)


def test_the_items_of_a_frame_are_its_rows():
    assert entropy(counts(pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}))) == 2
    mixed = pd.DataFrame({"id": [2**60, 2**60 + 1, 2**60], "size": [np.nan, 0.5, np.nan], "name": list("aba")})
    rows = [(2**60, math.nan, "a"), (2**60 + 1, 0.5, "b"), (2**60, math.nan, "a")]
    assert counts(mixed) == Counter(rows)
    assert context_entropy(mixed, 0) == pytest.approx(entropy([2, 1]))
    code = Code.from_data(mixed)
    assert code.decode(code.encode(mixed)) == rows
    assert counts(mixed[:0]) == {}
    assert counts(FRAME[["x"]]) == {0: 2, 1: 2}
    assert counts(FRAME[["x", "x"]]) == {(0, 0): 2, (1, 1): 2}


@pytest.mark.parametrize("width", [2, 3, 6])
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.uint64, float])
def test_any_number_of_columns(width, dtype):
    columns = (np.random.default_rng(0).integers(0, 4, (width, 70_000)) * 100).astype(dtype)
    found = counts(*columns)
    assert found == Counter(zip(*columns.tolist(), strict=True))
    assert counts(*columns[:, :9]) + counts(*columns[:, 9:]) == pickle.loads(pickle.dumps(found)) == found
    assert joint_entropy(found) == pytest.approx(entropy(dict(found)))


def test_columns_of_different_kinds():
    masked = np.ma.array([1, 2, 3], mask=[0, 1, 0])
    assert counts("abc", masked, iter([7, 8, 9])) == {("a", 1, 7): 1, ("c", 3, 9): 1}
    with pytest.raises(ValueError, match="column 3 is shorter"):
        counts("ab", "ab", "a")
    with pytest.raises(ValueError, match="3 columns"):
        mutual_information(counts("ab", "ab", "ab"))


@pytest.mark.parametrize("measure", OF_TABLES)
@pytest.mark.parametrize("index", [range(4), [9, 2, 4, 7], list("abcd"), pd.date_range("2020", periods=4)])
def test_observations_are_no_table(measure, index):
    with pytest.raises(TypeError, match=r"counts\(df\)"):
        measure(FRAME.set_axis(index))


@pytest.mark.parametrize("measure", OF_TABLES)
@pytest.mark.parametrize(
    "options", [{}, {"margins_name": "Summe"}, {"normalize": True}, {"normalize": "index"}, {"normalize": "columns"}]
)
def test_margins_are_named(measure, options):
    with pytest.raises(ValueError, match="margins"):
        measure(pd.crosstab(FRAME.x, FRAME.y, margins=True, **options))


def test_tables_with_labels():
    typed = pd.DataFrame([[2, 0], [0, 2]], ["All", "None"], ["wet", "dry"])
    assert mutual_information(typed) == mutual_information(pd.crosstab(FRAME.x, FRAME.y)) == 1
    with pytest.raises(ValueError, match="margins: 'Total'"):
        mutual_information(typed.assign(Total=2))
