import math
import tracemalloc
from fractions import Fraction
from fractions import Fraction as F

import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack import Code
from huffpack.report import block_code_lengths, explain, fano_code, fixed_code, parse_weights, shannon_code
from huffpack.report.render.display import width

TEXTBOOK = {"A": 15, "B": 7, "C": 6, "D": 6, "E": 5}
WEIGHTS = st.lists(st.integers(1, 10**6) | st.integers(1, 4), min_size=2, max_size=30)


def words(code):
    return [word.to01() for word in code.codewords.values()]


def fibonacci(n):
    weights = [1, 1]
    while len(weights) < n:
        weights.append(weights[-1] + weights[-2])
    return weights


def test_the_source_on_which_fano_loses():
    assert words(fano_code(TEXTBOOK)) == ["00", "01", "10", "110", "111"]
    assert words(shannon_code(TEXTBOOK)) == ["00", "011", "100", "101", "110"]
    assert words(fixed_code(TEXTBOOK)) == ["000", "001", "010", "011", "100"]
    result = explain(TEXTBOOK)
    bits = [39 * stats.average_length for stats in (result.stats, *result.rival_stats.values())]
    assert bits == pytest.approx([87, 89, 102, 117])


def test_shannon_lengths_are_exact_at_powers_of_two():
    assert list(shannon_code([F(1, 10), F(1, 10), F(2, 10), F(4, 10)]).lengths.values()) == [3, 3, 2, 1]
    assert shannon_code([2**80 - 1, 2**80 + 1]).lengths == {0: 2, 1: 1}


@given(WEIGHTS)
def test_no_rival_beats_huffman_and_each_keeps_its_bound(weights):
    result = explain(weights, max_block=1)
    for stats in result.rival_stats.values():
        assert result.stats.average_length <= stats.average_length + 1e-12
    assert result.rival_stats["Fano"].kraft_sum == 1
    assert result.rival_stats["Shannon"].average_length < result.stats.entropy + 1
    assert result.rival_stats["fixed"].average_length == pytest.approx(math.ceil(math.log2(len(weights))))


@given(WEIGHTS)
def test_fano_cuts_where_the_halves_are_most_alike(weights):
    first = sum(weight for weight, word in zip(weights, words(fano_code(weights)), strict=True) if word[0] == "0")
    ranked = sorted(weights, reverse=True)
    assert abs(2 * first - sum(weights)) == min(abs(sum(ranked[:i]) - sum(ranked[i:])) for i in range(1, len(ranked)))


@given(WEIGHTS)
def test_the_drawn_tree_is_the_one_that_the_merges_built(weights):
    result = explain(weights, max_block=1)
    assert Code.from_codewords(result.tree_paths).lengths == result.code.lengths
    below = {}
    for symbol, path in result.tree_paths.items():
        for depth in range(len(path)):
            below[path[:depth]] = below.get(path[:depth], 0) + weights[symbol]
    assert sorted(below.values()) == [merge.weight for merge in result.code.merges()]


def test_block_codes_approach_the_entropy_but_not_steadily():
    lengths = block_code_lengths([0.9, 0.1], 8)
    assert (lengths[1], lengths[6], lengths[8]) == pytest.approx((1, 0.4702, 0.4758), abs=5e-5)
    with pytest.raises(ValueError, match="1 to 2 of them, not 3"):
        block_code_lengths([1] * 256, 3)


def test_tree():
    result = explain({"a": 4, "b": 2, "c": 1, "d": 1})
    assert result.tree().splitlines() == [
        "┐             1",
        "├0─ a         0.5       0",
        "└1─┐          0.5",
        "   ├0─ b      0.25      10",
        "   └1─┐       0.25",
        "      ├0─ c   0.125     110",
        "      └1─ d   0.125     111",
    ]
    assert result.tree(2).splitlines()[2].split() == ["└1─…", "3", "symbols", "0.5", "1…"]


def test_merges_show_the_heap():
    lines = str(explain({"a": 5, "b": 2, "c": 1, "d": 1})).split("Merges")[1].splitlines()
    assert [line.split() for line in lines[3:6]] == [
        ["[1]", "c", "1", "d", "1", "2", "b", "[1]", "a"],
        ["[2]", "b", "2", "[1]", "2", "4", "[2]", "a"],
        ["[3]", "[2]", "4", "a", "5", "9", "[3]"],
    ]


def test_a_limit_on_length():
    result = explain(fibonacci(6), max_length=3)
    assert 20 * result.stats.average_length == pytest.approx(47)
    assert max(map(len, result.tree_paths.values())) == 3
    assert "without the limit, L is 2.250, with up to 5 bits" in str(result)


def test_notes():
    text = str(explain({"a": 0.5, "b": 0.4, "c": 0}))
    assert "1 symbol of weight zero" in text
    assert "add up to 0.9" in text
    assert "add up" not in str(explain([0.1] * 10)) + str(explain([3, 4]))


@pytest.mark.parametrize(
    "weights", [[7], [1, 1e-300], [5e-324, 1e308], fibonacci(1600), [F(1, k) for k in range(1, 2000)]], ids=len
)
def test_extreme_weights_can_be_shown(weights):
    result = explain(weights)
    assert len(result.to_dict()["table"]) == len(weights)
    assert result.tree().count("─") == max(1, 2 * len(weights) - 2)
    assert "Kraft sum" in str(result)


def test_weights_from_a_generator_or_near_the_greatest_float():
    assert str(explain(weight for weight in (2, 1, 0))) == str(explain([2, 1, 0]))
    assert "2e+308" in str(explain([1e308, 1e308]))


def test_a_block_holds_at_least_one_symbol():
    with pytest.raises(ValueError, match="1 to 20 of them, not 0"):
        block_code_lengths([1, 1], 0)


def test_the_text_builds_nothing_for_each_symbol():
    result = explain(parse_weights([f"0.{i:05}" for i in range(1, 20_000)]))
    tracemalloc.start()
    try:
        assert "and 19,959 more symbols" in str(result)
        assert tracemalloc.get_traced_memory()[1] < 200 * 20_000
    finally:
        tracemalloc.stop()
    assert result.code.weights["0"] == Fraction(1, 100_000)


def test_a_fresh_notebook_shows_a_plot():
    formatter = pytest.importorskip("IPython.core.formatters").DisplayFormatter()
    assert "image/png" in formatter.format(explain([5, 3, 2]).plot("tree"))[0]


@pytest.mark.parametrize("text", ["\u1112\u1161\u11ab", "\u2764\ufe0f", "\U0001f44d\U0001f3fd"])
def test_hangul_and_emoji_take_two_columns(text):
    assert width(text) == 2
