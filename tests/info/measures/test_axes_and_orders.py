"""Divergences along an axis, and Rényi's entropy, against scipy and dit."""

import math
import tracemalloc
from decimal import Decimal, localcontext
from fractions import Fraction

import dit
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from scipy.spatial.distance import jensenshannon

from huffpack import counts, cross_entropy, js_divergence, kl_divergence, renyi_entropy

DIVERGENCES = [cross_entropy, kl_divergence, js_divergence]


@pytest.mark.parametrize(
    ("p_shape", "q_shape", "axis"),
    [
        ((4, 5), (4, 5), 0),
        ((4, 5), (5,), -1),
        ((5,), (4, 5), 1),
        ((4, 5), (5,), 0),
        ((3, 1, 5), (4, 5), 2),
        ((3, 4, 5), (4, 1), (0, 2)),
        ((5,), (5,), 0),
    ],
)
def test_divergences_broadcast_as_in_scipy(p_shape, q_shape, axis):
    rng = np.random.default_rng(0)
    p, q = rng.random(p_shape), rng.integers(1, 9, q_shape)
    p.flat[0] = 0 if len(p_shape) > 1 or axis == 1 else 1
    wide_p, wide_q = np.broadcast_arrays(p, q)
    kl = scipy.stats.entropy(p, q, base=2, axis=axis)
    np.testing.assert_allclose(kl_divergence(p, q, axis=axis), kl)
    assert np.shape(kl_divergence(p, q, axis=axis)) == np.shape(kl)
    np.testing.assert_allclose(cross_entropy(p, q, axis=axis), kl + scipy.stats.entropy(wide_p, base=2, axis=axis))
    np.testing.assert_allclose(js_divergence(p, q, base=3, axis=axis), jensenshannon(wide_p, wide_q, 3, axis=axis) ** 2)


@pytest.mark.parametrize("measure", DIVERGENCES)
def test_each_row_is_measured_as_it_would_be_alone(measure):
    p = [[1, 1], [1, 0], [1, 1], [1e308, 1e308], [5e-324, 5e-324], [3, 1]]
    q = [[1, 0], [1, 0], [5e-324, 3], [1e308, 1.7e308], [1e-300, 1e300], [3, 1]]
    assert measure(p, q, axis=1) == pytest.approx(list(map(measure, p, q)))


@pytest.mark.parametrize("measure", DIVERGENCES)
def test_labels_pair_along_an_axis(measure):
    p = pd.DataFrame({"b": [1, 2], "a": [3, 1]}, index=["y", "x"])
    q = pd.DataFrame({"c": [1, 2], "a": [5, 1], "b": [2, 7]}, index=["x", "y"])
    expected = [measure(p.loc[row], q.loc[row]) for row in p.index]
    assert measure(p, q, axis=1) == pytest.approx(expected)
    assert measure(p.T, q.T, axis=0) == pytest.approx(expected)
    for one in q.loc["x"], q.loc["x"].to_dict():
        assert measure(p, one, axis=-1) == pytest.approx([measure(p.loc[row], one) for row in p.index])
        assert measure(one, p.T, axis=0) == pytest.approx([measure(one, p.loc[row]) for row in p.index])
    assert measure({"a": 1, "b": 2}, {"b": 1, "a": 5}, axis=0) == pytest.approx(measure([1, 2], [5, 1]))


@pytest.mark.parametrize(
    ("q", "axis", "error", "message"),
    [
        ([1, 2], 1, ValueError, "must broadcast"),
        ([1, 2, 3], None, ValueError, "give `axis`"),
        ([[1, 2, 3], [0, 0, 0]], 1, ValueError, "at index 1 are 0"),
        ([1, -2, 3], 1, ValueError, "index 1 is -2"),
        ([1, 2, 3], 2, IndexError, "out of bounds"),
    ],
)
def test_divergences_refuse(q, axis, error, message):
    with pytest.raises(error, match=message):
        kl_divergence(np.ones((2, 3)), q, axis=axis)


@pytest.mark.parametrize(("alpha", "bits"), [(0, 1.584963), (1, 1.5), (2, 1.415037), (math.inf, 1), (1e308, 1)])
def test_renyi_entropy_of_the_textbook(alpha, bits):
    for p in [0.5, 0.25, 0.25], [2, 0, 1, 1], counts("aabc"), [Fraction(1, 2), Fraction(1, 4), Fraction(1, 4)]:
        assert renyi_entropy(p, alpha) == pytest.approx(bits, abs=5e-7)
    assert renyi_entropy([2, 1, 1], alpha, base=4) == pytest.approx(bits / 2, abs=5e-7)
    assert str(renyi_entropy([3], alpha)) == "0.0"


@pytest.mark.parametrize("alpha", [0, 0.3, 0.95, 1, 1.05, 2, 7.5, math.inf])
def test_renyi_entropy_agrees_with_dit(alpha):
    p = np.random.default_rng(0).dirichlet(np.ones(8))
    assert renyi_entropy(p, alpha) == pytest.approx(
        dit.other.renyi_entropy(dit.Distribution(list("abcdefgh"), p), alpha)
    )


@pytest.mark.parametrize("alpha", [1e-9, 1 - 1e-13, 1 + 1e-15, 1 + 1e-7, 5000])
@pytest.mark.parametrize("weights", [[5, 3, 1], [1e-300, 2e300, 1e300]])
def test_renyi_entropy_keeps_its_digits(alpha, weights):
    with localcontext(prec=60, Emin=-(10**9)):
        total, order = sum(map(Decimal, weights)), Decimal(alpha)
        expected = sum((Decimal(weight) / total) ** order for weight in weights).ln() / (1 - order)
    assert renyi_entropy(weights, alpha, base=math.e) == pytest.approx(float(expected), rel=1e-12)


@pytest.mark.parametrize(("alpha", "error"), [(-1, ValueError), (math.nan, ValueError), ("2", TypeError)])
def test_renyi_entropy_refuses_an_order(alpha, error):
    with pytest.raises(error, match="alpha must be"):
        renyi_entropy([1, 1], alpha)


@pytest.mark.parametrize("measure", [cross_entropy, kl_divergence, js_divergence])
def test_each_distribution_against_each_takes_little_memory(measure):
    p, q = np.random.default_rng(0).random((2, 120, 200))
    q[7, 5] = 0
    tracemalloc.start()
    try:
        found = measure(p[:, None], q, axis=-1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 120 * 120 * 200  # bytes, so less than one for each term
    assert found[::17] == pytest.approx(np.array([[measure(a, b) for b in q] for a in p[::17]]), rel=1e-9)


@pytest.mark.parametrize(("shape", "axis"), [((70_000, 2), 0), ((70_000, 2), 1), ((2, 70_000), 0), ((2, 70_000), 1)])
def test_divergences_of_more_terms_than_one_part(shape, axis):
    p, q = np.random.default_rng(0).random((2, *shape))
    assert np.allclose(kl_divergence(p, q, axis=axis), scipy.stats.entropy(p, q, base=2, axis=axis), 1e-9, 1e-14)
    assert kl_divergence(p.ravel(), q.ravel()) == pytest.approx(scipy.stats.entropy(p.ravel(), q.ravel(), base=2))
