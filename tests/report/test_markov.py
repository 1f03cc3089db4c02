import numpy as np
import pytest

from huffpack import MarkovSource, check_code
from huffpack.report import explain_markov

THREE = {"a": {"a": 2, "b": 1, "c": 1}, "b": {"a": 1, "b": 2, "c": 1}, "c": {"b": 1, "c": 1}}


def test_dyadic_rows_are_coded_at_the_rate():
    result = explain_markov(THREE)
    assert result.source.stationary == pytest.approx({"a": 2 / 9, "b": 4 / 9, "c": 1 / 3})
    assert result.codewords["b"] == {"a": "10", "b": "0", "c": "11"}
    assert result.codewords["c"] == {"b": "0", "c": "1"}
    assert (result.entropy_rate, result.average_length) == pytest.approx((4 / 3, 4 / 3))
    assert result.single_code_length == pytest.approx(14 / 9)
    assert [axes.get_title("left") for axes in result.plot("tree").axes] == [f"Huffman tree after {s}" for s in "abc"]
    assert "and 6 more transitions" in result.to_text(2)


def test_a_certain_step_costs_nothing():
    result = explain_markov([[0, 1], [1, 0]])
    assert (result.codewords, result.average_length, result.single_code_length) == ({0: {1: ""}, 1: {0: ""}}, 0, 1)
    assert "nothing needs to be written" in str(result)
    assert len(result.plot().axes) == 1


@pytest.mark.parametrize("radix", [2, 3])
def test_a_sample_takes_the_average_length(radix):
    source = MarkovSource(np.random.default_rng(0).integers(0, 4, (8, 8)) ** 3)
    result = explain_markov(source, radix=radix)
    for state, row in enumerate(source.transitions):
        assert check_code(result.codewords[state], row, radix=radix).is_optimal
    sample = source.sample(50_000, seed=0)
    digits = [len(result.codewords[sample[i]][state]) for i, state in enumerate(sample[1:])]
    assert np.mean(digits) == pytest.approx(result.average_length, abs=0.02)
    assert result.entropy_rate <= result.average_length <= result.single_code_length
