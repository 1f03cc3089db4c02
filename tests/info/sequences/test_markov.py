import math
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
import scipy.sparse
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from huffpack import MarkovSource, context_entropy

WEATHER = [[0.9, 0.1], [0.5, 0.5]]


def test_the_weather():
    source = MarkovSource(WEATHER)
    assert source.stationary == pytest.approx([5 / 6, 1 / 6])
    assert source.entropy_rate() == pytest.approx(0.557496, abs=5e-7)
    assert source.entropy_rate(base=math.e) == pytest.approx(source.entropy_rate() * math.log(2))
    assert pickle.loads(pickle.dumps(source)).sample(50, seed=1) == source.sample(50, seed=1)


def test_a_periodic_chain_has_rate_zero():
    source = MarkovSource([[0, 1], [1, 0]])
    assert (source.stationary.tolist(), source.entropy_rate()) == ([0.5, 0.5], 0)
    assert source.sample(5, start=1) == [1, 0, 1, 0, 1]


def test_two_closed_classes_have_no_one_stationary_distribution():
    source = MarkovSource([[1, 0], [0, 1]])
    for call in (lambda: source.stationary, source.entropy_rate, lambda: source.sample(3, seed=0)):
        with pytest.raises(ValueError, match="no one stationary distribution: the states 0 and 1"):
            call()
    assert source.sample(3, start=1) == [1, 1, 1]


@given(st.integers(1, 7) | st.sampled_from([65, 66, 150]), st.floats(0, 1), st.integers(0, 1000))
def test_against_scipy(size, density, seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 9, (size, size)) * (rng.random((size, size)) < density**3)
    counts[np.arange(size), rng.integers(0, size, size)] += 1
    matrix = counts / counts.sum(axis=1, keepdims=True)
    solutions = scipy.linalg.null_space(matrix.T - np.eye(size), 1e-11)
    if solutions.shape[1] > 1:
        with pytest.raises(ValueError, match="no one stationary"):
            MarkovSource(counts).entropy_rate()
    else:
        expected = solutions[:, 0] / solutions.sum()
        assert MarkovSource(counts).stationary == pytest.approx(expected, abs=1e-9)
        rate = expected @ scipy.stats.entropy(matrix, base=2, axis=1)
        assert MarkovSource(matrix).entropy_rate() == pytest.approx(rate, abs=1e-9)


def test_rare_steps_and_rare_states_keep_their_digits():
    blocks = np.kron(np.eye(2), np.full((2, 2), 0.5))
    blocks[0, 2], blocks[2, 0] = 1e-20, 3e-20
    assert MarkovSource(blocks).stationary == pytest.approx([3 / 8, 3 / 8, 1 / 8, 1 / 8], rel=1e-12)
    queue = 9 * np.eye(400, k=-1) + np.eye(400, k=1)
    queue[0, 0], queue[-1, -1] = 9, 1
    shares = MarkovSource(queue).stationary
    assert shares[:300] == pytest.approx(8 / 9 * 9.0 ** -np.arange(300), rel=1e-11, abs=0)


def test_each_form_of_transitions():
    rows = {"sun": {"rain": 0.1, "sun": 0.9}, "rain": {"sun": 0.5, "rain": 0.5}}
    expected = pytest.approx({"sun": 5 / 6, "rain": 1 / 6})
    assert MarkovSource(rows).stationary == expected
    frame = pd.DataFrame([[0.1, 0.9], [0.5, 0.5]], index=["sun", "rain"], columns=["rain", "sun"])
    assert MarkovSource(frame).stationary.to_dict() == expected
    for same in ([[9, 1], [7, 7]], [[90, 10], [49.5, 49.5]], scipy.sparse.csr_array(WEATHER), np.array(WEATHER).T.T):
        assert MarkovSource(same).stationary == pytest.approx([5 / 6, 1 / 6])
    assert MarkovSource({"a": {"b": 1}, "b": {"b": 1}}).stationary == {"a": 0, "b": 1}
    assert MarkovSource(np.full((3, 3), 0.33)).entropy_rate() == pytest.approx(math.log2(3))


def test_the_callers_array_is_left_alone():
    counts = np.array([[9.0, 1.0], [5.0, 5.0]])
    source = MarkovSource(counts)
    source.stationary[0] = 0
    assert counts[0, 0] == 9 and source.stationary[0] == pytest.approx(5 / 6)


def test_sampling_and_fitting_undo_each_other():
    matrix = np.array([[0.5, 0, 0.5, 0, 0], [0.1, 0.2, 0.3, 0.4, 0], [0, 0, 0, 0, 1], [0.2] * 5, [0, 0.9, 0, 0.1, 0]])
    source = MarkovSource(matrix)
    sample = source.sample(200_000, seed=1)
    assert sample == source.sample(200_000, seed=1) != source.sample(200_000, seed=2)
    fitted = MarkovSource.fit(np.array(sample))
    assert fitted.states == tuple(dict.fromkeys(sample))
    expected = matrix[np.ix_(fitted.states, fitted.states)]
    assert fitted.transitions == pytest.approx(expected, abs=0.01)
    assert ((fitted.transitions == 0) == (expected == 0)).all()
    assert fitted.entropy_rate() == pytest.approx(context_entropy(sample, 1), abs=1e-4)
    assert np.mean([source.sample(1, seed=seed) == [0] for seed in range(1000)]) == pytest.approx(
        source.stationary[0], abs=0.04
    )
    assert source.sample(0) == []


@pytest.mark.parametrize("form", [str, list, iter, str.encode, lambda text: pd.Series(list(text))])
def test_fitting_counts_each_step(form):
    assert MarkovSource.fit(form("ccacbc")).transitions.tolist() == [[1 / 3] * 3, [1, 0, 0], [1, 0, 0]]


def test_fitting_states_that_come_late_or_only_last():
    source = MarkovSource.fit("z" * 70_000 + "yaz" + "m")
    assert source.states == ("z", "y", "a", "m")
    assert source.transitions[0] == pytest.approx(np.array([69_999, 1, 0, 1]) / 70_001)
    assert source.transitions[3].tolist() == [1, 0, 0, 0]


def test_a_short_ending_does_not_absorb_the_source_but_a_long_one_does():
    assert MarkovSource.fit("aabb" * 1000 + "!!").entropy_rate() == pytest.approx(1, abs=0.01)
    assert MarkovSource.fit("aabb" + "!" * 10).stationary == {"a": 0, "b": 0, "!": 1}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: MarkovSource([[0.9, 0.5], [0.1, 0.5]]), ValueError, "transpose"),
        (lambda: MarkovSource([[0.9, 0.1], [0.5, 0.4]]), ValueError, "from 1 add up to 0.9"),
        (lambda: MarkovSource([[1, 1], [0, 0]]), ValueError, "from 1 add up to 0"),
        (lambda: MarkovSource([[1.1, -0.1], [0, 1]]), ValueError, "from 0 to 1 is -0.1"),
        (lambda: MarkovSource([[1, math.nan], [0, 1]]), ValueError, "is nan"),
        (lambda: MarkovSource([[1, 0, 0], [0, 1, 0]]), ValueError, "square"),
        (lambda: MarkovSource([[1], [0, 1]]), ValueError, "equally long"),
        (lambda: MarkovSource([0, 1, 1]), ValueError, "MarkovSource.fit"),
        (lambda: MarkovSource("abab"), TypeError, "MarkovSource.fit"),
        (lambda: MarkovSource({}), ValueError, "no states"),
        (lambda: MarkovSource({"a": {"b": 1}}), ValueError, "'b', which has no row"),
        (lambda: MarkovSource({"a": 1}), TypeError, "must map"),
        (lambda: MarkovSource(pd.DataFrame(WEATHER, columns=["a", "b"])), ValueError, "'a' has no row"),
        (lambda: MarkovSource.fit("a"), ValueError, "two or more"),
        (lambda: MarkovSource.fit(np.array(WEATHER)), TypeError, "for a matrix"),
        (lambda: MarkovSource.fit(range(10**9)), ValueError, "at most 4,096 states"),
        (lambda: MarkovSource(WEATHER).sample(-1), ValueError, "not -1"),
        (lambda: MarkovSource(WEATHER).sample(1, start="x"), ValueError, "not a state"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("density", [0.005, 1])
def test_many_states_are_sampled_as_a_plain_search_would(density):
    rng = np.random.default_rng(0)
    source = MarkovSource(rng.integers(1, 9, (300, 300)) * (rng.random((300, 300)) < density) + np.eye(300)[::-1])
    expected = [7]
    for draw in np.random.default_rng(1).random(3000):
        expected.append(int(source.transitions[expected[-1]].cumsum().searchsorted(draw, "right")))
    assert source.sample(3001, seed=1, start=7) == expected
