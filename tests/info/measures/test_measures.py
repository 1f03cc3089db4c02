"""Measures of distributions and of continuous samples, against known values, scipy and scikit-learn."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.spatial.distance
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score

from huffpack import (
    conditional_entropy,
    cross_entropy,
    distribution_perplexity,
    entropy,
    joint_entropy,
    js_divergence,
    kl_divergence,
    mutual_information,
    perplexity,
    surprisal,
)
from huffpack.info.counting.observations import counts
from huffpack.info.measures.continuous import differential_entropy, entropy_power, gaussian_entropy
from tests.samples import zipf

E = math.e
P = (0.1, 0.2, 0.7)
WEIGHTS = st.lists(st.just(0.0) | st.floats(1e-9, 1e9), min_size=6, max_size=6).filter(any)


def near(value, tolerance=1e-6):
    return pytest.approx(value, abs=tolerance)


@pytest.mark.parametrize(
    ("p", "nats", "bits", "cross"),
    [
        ((0.33, 0.33, 0.33), 1.098612, 1.584963, 1.098612),
        ((0.25, 0.25, 0.5), 1.039721, 1.5, 0.901091),
        ((0.1, 0.2, 0.7), 0.801819, 1.156780, 0.801819),
        ((0.1, 0.1, 0.8), 0.639032, 0.921928, 0.846976),
    ],
)
def test_known_values(p, nats, bits, cross):
    assert (entropy(p, base=E), entropy(p), cross_entropy(P, p, base=E)) == near((nats, bits, cross))
    assert distribution_perplexity(p) == pytest.approx(2**bits)


def test_more_known_values():
    q = (0.7, 0.1, 0.2)
    assert (entropy((0.01, 0.01, 0.98), base=E), entropy((0.01, 0.01, 0.98))) == near((0.111902, 0.161441))
    assert cross_entropy(P, q, base=E) == near(1.622791)
    assert (kl_divergence(P, q, base=E), kl_divergence(q, P, base=E)) == near((0.820972, 1.042270))
    assert kl_divergence((1, 0), (0.5, 0.5)) == js_divergence((1, 0), (0, 1)) == 1
    assert kl_divergence((0.5, 0.5), (1, 0)) == cross_entropy((0.5, 0.5), (1, 0)) == math.inf
    assert repr(entropy([5])) == repr(cross_entropy([1, 0], [1, 0])) == "0.0"


@given(WEIGHTS, WEIGHTS)
def test_against_scipy(p, q):
    assert entropy(p) == near(scipy.stats.entropy(p, base=2), 1e-12)
    assert kl_divergence(p, q) == near(scipy.stats.entropy(p, q, base=2), 1e-12)
    assert cross_entropy(p, q) == near(entropy(p) + kl_divergence(p, q), 1e-12)
    with np.errstate(invalid="ignore"):
        distance = np.nan_to_num(scipy.spatial.distance.jensenshannon(p, q, 2))
    assert js_divergence(p, q) == near(distance**2, 1e-12)
    assert kl_divergence(p, np.array(p) / 3) >= 0
    assert 0 <= mutual_information(np.outer(p, q)) < 1e-12


@pytest.mark.parametrize("axis", [0, 1, -1, None])
def test_entropy_along_an_axis(axis):
    weights = np.random.default_rng(0).integers(0, 9, (40, 50, 60)).astype(np.uint32).T
    assert entropy(weights, axis=axis) == near(scipy.stats.entropy(weights, base=2, axis=axis), 1e-11)


@pytest.mark.parametrize(
    "weights",
    [
        {"a": 1, "b": 1, "c": 2},
        {"a": 1, "b": 1, "c": 2}.values(),
        iter([1, 1, 2, 0]),
        [Fraction(1, 4), Decimal("0.25"), 0.5],
        [2**70, 2**70, 2**71],
        np.array([2**62, 2**62, 2**63], np.uint64),
        np.array([2**61, 2**61, 2**62]),
        [8e307, 8e307, 16e307],
        [5e-324, 5e-324, 1e-323],
        np.array([1, 9, 1, 9, 2], ">f4")[::2],
        np.frombuffer(bytes(1) + np.array([1.0, 1, 2]).tobytes(), offset=1),
        [1, 1, 2, -0.0],
        np.ma.array([1, 1, 7, 2], mask=[0, 0, 1, 0]),
        counts("abcc"),
    ],
    ids=lambda weights: type(weights).__name__,
)
def test_every_form_of_weights(weights):
    assert entropy(weights) == near(1.5, 1e-14)


def test_entropy_is_accurate_at_every_scale():
    rare = np.concatenate([np.linspace(1e-4, 0.5, 5000), np.logspace(-300, -4, 300)])
    rows = np.stack([rare, 1 - rare], axis=1)
    expected = [-sum(p * math.log(p) for p in row / row.sum()) for row in rows]
    assert entropy(rows, axis=1, base=E) == pytest.approx(expected, rel=1e-14, abs=0)
    assert entropy([[1e308, 1e308], [1, 0]], axis=1).tolist() == [1, 0]


def test_sums_are_taken_in_float64():
    assert entropy(np.full(1000, 100, np.float16)) == near(math.log2(1000), 1e-12)
    assert entropy(np.full((2, 1000), 100, np.float16), axis=1) == near([math.log2(1000)] * 2, 1e-12)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([], "no weights"),
        ([0, 0], "all weights are 0"),
        ([-1, -1], "index 0 is -1"),
        ([math.nan, 1], "index 0 is nan"),
        ([[1, 1], [1, math.inf]], "index 1, 1 is inf"),
        ([1.0] * 2000 + [-0.5] + [1.0] * 2000, "index 2000 is -0.5"),
        ({"a": 1, "b": -2}, "'b' is -2"),
        ({"a": "0.5"}, "'a' is '0.5'"),
        ({"a": [1, 2]}, r"'a' is \[1, 2\]"),
        ([1, None], "index 1 is None"),
        ([1j], "1j"),
        (["the", "cat"], "counts"),
        ([[1], [1, 2]], "equally long"),
    ],
)
def test_invalid_weights_are_named(weights, message):
    for measure in (entropy, surprisal, lambda p: kl_divergence([1], p)):
        with pytest.raises(ValueError, match=message):
            measure(weights)


def test_other_mistakes():
    for observations in (b"hello", "hello", bytearray(b"hello")):
        with pytest.raises(TypeError, match="counts"):
            entropy(observations)
    for not_weights in ({1, 2}, 0.5, None):
        with pytest.raises(TypeError):
            entropy(not_weights)
    for base in (1, 0, -2, math.nan, math.inf):
        with pytest.raises(ValueError, match="base"):
            entropy(P, base=base)
    with pytest.raises(ValueError, match="index 1 are 0"):
        entropy([[1, 1], [0, 0]], axis=1)
    with pytest.raises(ValueError, match="one shape"):
        kl_divergence([1, 1], [1])
    with pytest.raises(ValueError, match="two mappings or two sequences"):
        kl_divergence({"a": 1}, [1])
    for table in ([1, 2], counts("ab")):
        with pytest.raises(ValueError, match=r"counts\(x, y\)"):
            mutual_information(table)


def test_mappings_align_by_key():
    expected = kl_divergence([3, 1, 0], [1, 2, 1])
    assert kl_divergence({"a": 3, "b": 1}, {"c": 1, "b": 2, "a": 1}) == near(expected)
    assert kl_divergence(counts("aaab"), counts(list("cbba"))) == near(expected)
    assert kl_divergence(pd.Series(list("aaab")).value_counts(), pd.Series(list("cbba")).value_counts()) == near(
        expected
    )
    assert cross_entropy(counts(b"ab"), np.ones(256)) == near(8)
    assert kl_divergence(counts(b"ab"), counts(b"a")) == math.inf


def test_surprisal():
    assert (surprisal(0.25), surprisal(1), surprisal(0), surprisal(0.1, base=10)) == near((2, 0, math.inf, 1))
    assert surprisal({"a": 2, "b": 1, "c": 1, "d": 0}) == {"a": 1, "b": 2, "c": 2, "d": math.inf}
    assert surprisal([1, 1]).tolist() == [1, 1]
    for p in (1.5, -0.1, math.nan):
        with pytest.raises(ValueError, match=str(p)):
            surprisal(p)


def test_tables():
    table = [[0.4, 0.1], [0.1, 0.4]]
    assert (mutual_information(table), joint_entropy(table)) == near((0.278072, 2 - 0.278072))
    assert conditional_entropy([[1, 1, 0, 0], [0, 0, 1, 1]]) == near(1)
    assert conditional_entropy(counts("abcd", "xxyy")) == 0
    assert conditional_entropy({("x", "a"): 0.5, ("x", "b"): 0.5}) == near(1)


@pytest.mark.parametrize("kinds", [4, 256, 3000])
def test_mutual_information_against_scikit_learn(kinds):
    x = zipf(kinds, 20_000)
    y = (x + zipf(3, 20_000, seed=1)) % kinds
    table = counts(x, y)
    assert mutual_information(table, base=E) == near(mutual_info_score(x, y), 1e-10)
    assert mutual_information(dict(table)) == near(entropy(counts(y)) - conditional_entropy(table), 1e-10)


def test_perplexity():
    assert perplexity(np.full(7, -math.log(50)), log_base=E) == pytest.approx(50)
    assert perplexity([[-1, -3], [-2, math.nan]], log_base=10, mask=[[1, 1], [1, 0]]) == pytest.approx(100)
    assert perplexity(np.ma.array([-1, 5], mask=[0, 1]), log_base=2) == pytest.approx(2)
    assert perplexity([-1, -math.inf], log_base=2) == perplexity([-1e6], log_base=2) == math.inf
    for logprobs, mask, message in [
        ([-1, 0.5], None, "index 1 is 0.5"),
        ([math.nan], None, "nan"),
        ([], None, "no log-probabilities"),
        ([-1], [False], "mask leaves no"),
        ([-1, -1], [1], "shape"),
        ([-1, -1], [1, -100], "-100"),
    ]:
        with pytest.raises(ValueError, match=message):
            perplexity(logprobs, log_base=2, mask=mask)


@pytest.mark.parametrize(("variance", "nats"), [(0.01, -0.883647), (1, 1.418939), (4, 2.112086)])
def test_gaussian_entropy(variance, nats):
    assert gaussian_entropy(variance, base=E) == near(nats)
    assert entropy_power(gaussian_entropy(variance)) == pytest.approx(variance)
    assert entropy_power(gaussian_entropy([variance, 9], base=E), base=E) == pytest.approx([variance, 9])
    with pytest.raises(ValueError, match="variance is -"):
        gaussian_entropy(-variance)


@pytest.mark.parametrize(
    ("draw", "nats"),
    [
        (lambda rng, n: rng.random(n), 0),
        (lambda rng, n: rng.normal(rng.choice([-10, 10], n)), 2.112),
        (lambda rng, n: rng.exponential(size=n), 1),
        (lambda rng, n: rng.standard_cauchy(n), math.log(4 * math.pi)),
        (lambda rng, n: rng.normal(size=n).round(2), 1.419),
        (lambda rng, n: rng.uniform(-1, 1, n) * 1e308, math.log(2) + math.log(1e308)),
    ],
)
def test_differential_entropy(draw, nats):
    assert differential_entropy(draw(np.random.default_rng(0), 50_000), base=E) == near(nats, 0.03)


def test_differential_entropy_of_few_samples_is_unbiased():
    rows = np.random.default_rng(0).normal(size=(300, 50))
    assert np.mean([differential_entropy(row, base=E) for row in rows]) == near(1.419, 0.04)


def test_differential_entropy_of_integers_and_of_scaled_data():
    values = np.random.default_rng(0).integers(0, 5000, 3000)
    h = differential_entropy(values)
    assert h == differential_entropy(values.astype(float)) == near(differential_entropy(values * 10) - math.log2(10))


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (zipf(6, 1000), "look discrete"),
        ([2.5] * 4, "look discrete"),
        (np.append(np.zeros(30), np.random.default_rng(0).random(1000)), "look discrete"),
        ([1, 2], "at least 4"),
        ([1, 2, 3, math.inf], "index 3 is inf"),
        (np.eye(5), "one variable"),
    ],
)
def test_samples_without_a_differential_entropy(samples, message):
    with pytest.raises(ValueError, match=message):
        differential_entropy(samples)


def test_symbols_are_never_summed_as_weights():
    data = np.array([10, 10, 10, 20, 30])
    with pytest.raises(TypeError, match=r"dict\(pairs\)"):
        entropy(counts(data).most_common())
    with pytest.raises(TypeError, match="the second array"):
        entropy(np.unique(data, return_counts=True))
    assert entropy([(0.25, 0.25), (0.25, 0.25)]) == 2
    rows = [(1, 0), (0, 1)]
    assert mutual_information(rows) == entropy(np.array(rows)) == 1
    assert entropy(rows, axis=1).tolist() == [0, 0]


def test_data_frames_align_by_label():
    frame = pd.DataFrame([[1, 3]], columns=["a", "b"])
    assert kl_divergence(frame, frame[["b", "a"]]) == 0
    assert kl_divergence(frame[["a"]], frame) == pytest.approx(2)
