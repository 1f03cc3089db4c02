"""Inputs at the edges of floating point, and inputs that only look like the right kind."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from huffpack import cross_entropy, entropy, js_divergence, kl_divergence, surprisal
from huffpack.info.counting.tally import Counts
from huffpack.info.measures.continuous import differential_entropy
from huffpack.info.sequences.context import context_entropy, entropy_rate, vocabulary_entropy


@pytest.mark.parametrize(
    ("q", "bits"),
    [
        ([5e-324, 3], 1074 + math.log2(3)),
        ([1e-300, 1e300], 600 * math.log2(10)),
        ([1e-20, 1e302], 322 * math.log2(10)),
        ([1, 10**1000], 1000 * math.log2(10)),
        ([Fraction(1, 10**400), 1], 400 * math.log2(10)),
        ([Decimal("1e-400"), 1], 400 * math.log2(10)),
    ],
)
def test_probabilities_below_the_range_of_floats(q, bits):
    assert surprisal(q)[0] == pytest.approx(bits)
    for p, model in ([1, 1], q), ({0: 1, 1: 1}, dict(enumerate(q))), ({1: 1, 0: 1}, q):
        assert cross_entropy(p, model) == pytest.approx(bits / 2)
        assert kl_divergence(p, model) == pytest.approx(bits / 2 - 1)
    assert kl_divergence(q, [0, 1]) == math.inf
    assert js_divergence(q, [1, 0]) == pytest.approx(1)


def test_tiny_exact_numbers():
    for unit in Decimal("1e-400"), Fraction(1, 10**400), Fraction(1, 3 * 10**323):
        assert entropy([unit, 3 * unit]) == pytest.approx(entropy([1, 3]))
    assert surprisal(Fraction(1, 2**2000)) == pytest.approx(2000)


def test_sums_that_overflow():
    assert surprisal([1e308, 1e308, 2.0**-100])[2] == pytest.approx(101 + math.log2(1e308))
    assert entropy([[1e308, 1e308], [5e-324, 5e-324]], axis=1).tolist() == [1, 1]
    huge = Counts(dict.fromkeys("abcd", 2**62))
    assert huge.total() == 2**64
    assert vocabulary_entropy(huge, [1])[1] == pytest.approx(entropy([1, 3]))


@pytest.mark.parametrize("size", [1000, 20_000])
@pytest.mark.parametrize("scale", [1, 0.37])
@pytest.mark.parametrize(("offset", "dtype"), [(0, float), (100, float), (1.7e9, float), (100, "f4"), (2000, "f4")])
def test_floating_point_error_does_not_break_ties(offset, dtype, scale, size):
    prices = np.round(offset + np.cumsum(np.random.default_rng(0).normal(0, 1, size)), 2).astype(dtype)
    steps = np.diff(prices)
    exact = differential_entropy(np.round(steps.astype(float), 2))
    assert differential_entropy(steps * scale) - math.log2(scale) == pytest.approx(exact, abs=0.01)
    assert exact == pytest.approx(2.05, abs=0.05 if size > 1000 else 0.15)


def test_blurred_discrete_samples_are_discrete():
    rng = np.random.default_rng(0)
    with pytest.raises(ValueError, match="look discrete"):
        differential_entropy(rng.integers(1, 7, 5000) * (1 + rng.integers(0, 500, 5000) * 2.0**-52))


def test_narrow_peaks_are_not_ties():
    rng = np.random.default_rng(0)
    noise = rng.normal(0, 1e-9, 20_000)
    expected = 2.05 + math.log2(1e-9)
    assert differential_entropy(1000 + noise) == pytest.approx(expected, abs=0.05)
    assert differential_entropy(rng.integers(0, 2, 20_000) + noise) == pytest.approx(expected + 1, abs=0.05)


@pytest.mark.parametrize("form", [np.array, list, pd.DataFrame, lambda rows: {0: {0: 1}}, lambda rows: np.eye(40)])
def test_transitions_are_no_sequence(form):
    with pytest.raises(TypeError, match="MarkovSource"):
        entropy_rate(form([[0.9, 0.1], [0.5, 0.5]]), max_order=1)


def test_context_entropy_takes_an_image_but_no_transitions():
    assert context_entropy(np.full((4, 4), 7), 1) == 0
    with pytest.raises(TypeError, match="MarkovSource"):
        context_entropy(np.array([[0.9, 0.1], [0.5, 0.5]]), 1)


@pytest.mark.parametrize("sequence", ["abc", range(1000), [0.9, 0.1, 0.5, 0.5]])
def test_a_rate_needs_a_supported_order(sequence):
    with pytest.raises(ValueError, match="supports no order"):
        entropy_rate(sequence, max_order=1)
