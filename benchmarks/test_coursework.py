"""How the time of `check_code` grows, and `MarkovSource` against numpy and plain Python."""

import random
from bisect import bisect_right

import numpy as np
import pytest

from huffpack import MarkovSource, check_code
from huffpack.report import explain


def prefix_free(size):
    weights = 1 + 10**7 // np.random.default_rng(0).permutation(np.arange(1, size + 1))
    return list(explain(weights, max_block=1).codewords.values())


def suffix_free(size):
    return [word[::-1] for word in prefix_free(size)]


def neither(size):
    """A prefix-free code written in the words of a suffix-free one, so that the search must try every suffix."""
    ternary = explain(np.arange(size) + 100, radix=3, max_block=1).codewords.values()
    return [word.translate({ord("0"): "0", ord("1"): "01", ord("2"): "11"}) for word in ternary]


def ambiguous(size):
    words = neither(size - 1)
    return [*words, words[0] + words[-1]]


@pytest.mark.parametrize(
    ("case", "make"),
    [
        ("prefix-free", prefix_free),
        ("suffix-free", suffix_free),
        ("uniquely decodable, but neither", neither),
        ("ambiguous", ambiguous),
    ],
)
def test_marking(race, record, case, make):
    def mark(words):
        result = check_code(words, range(1, len(words) + 1))
        return result.kraft_sum, result.is_prefix_free, result.is_optimal, result.is_uniquely_decodable

    few, many = make(2_000), make(10_000)
    assert mark(few)[-1] == mark(many)[-1] == (make is not ambiguous)
    result = race(lambda: mark(many), {"2,000": lambda: mark(few)})
    record("marking a code", case, {"ms for 10,000 codewords": 1000 * result.ours, "times 2,000": 1 / result.ratio})
    assert 1 / result.ratio < 10


def chain(states):
    return np.random.default_rng(0).dirichlet(np.ones(states), states)


@pytest.mark.parametrize("states", [3, 256])
def test_sampling(race, record, states):
    source, sums = MarkovSource(chain(states)), chain(states).cumsum(axis=1).tolist()

    def loop():
        state, draw = 0, random.Random(0).random
        return [state := bisect_right(sums[state], draw(), 0, states - 1) for _ in range(200_000)]

    ratio = race(lambda: source.sample(200_000, seed=0), {"bisect": loop}, rounds=5).ratio
    record("markov", f"`sample`, {states} states, against a loop over `bisect`", {"times the peer": ratio})
    assert ratio >= 2


def test_stationary(race, record):
    matrix = chain(500)
    ratio = race(lambda: MarkovSource(matrix).stationary, {"eig": lambda: np.linalg.eig(matrix.T)}, rounds=3).ratio
    record("markov", "`stationary`, 500 states, against `numpy.linalg.eig`", {"times the peer": ratio})
    assert ratio >= 2
