import itertools
import math
import tracemalloc
from fractions import Fraction
from fractions import Fraction as F

import dit
import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from huffpack import Code, check_code
from huffpack.report import (
    block_code_lengths,
    explain,
    fano_code,
    fixed_code,
    parse_weights,
    shannon_code,
    shannon_fano_elias_code,
)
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
    assert bits == pytest.approx([87, 89, 102, 141, 117])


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
    assert Code.from_codewords(result.codewords).lengths == result.code.lengths
    below = {}
    for symbol, path in result.codewords.items():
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
    assert max(map(len, result.codewords.values())) == 3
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


@given(WEIGHTS, st.integers(2, 6))
def test_the_table_the_tree_and_the_merges_show_one_code(weights, radix):
    result = explain(weights, radix=radix, max_block=1)
    assert {row.symbol: row.codeword for row in result.rows} == result.codewords
    leaves = [line.split()[-3:] for line in result.tree().splitlines() if "┐" not in line and "dummy" not in line]
    assert {int(symbol): word for symbol, _, word in leaves} == result.codewords
    summary = result.to_dict()
    paths = [*result.codewords.values(), *[None] * summary["dummies"]]
    for merge in summary["merges"]:
        nodes = merge["nodes"] if radix > 2 else [merge["first"], merge["second"]]
        (parent,) = {paths[node][:-1] for node in nodes if paths[node] is not None}
        paths.append(parent)
    assert paths[-1] == ""


def test_the_page_follows_the_merges_and_a_code_stays_canonical():
    weights = {"a": 25, "b": 25, "c": 20, "d": 15, "e": 15}
    result = explain(weights)
    assert list(result.codewords.values()) == ["00", "10", "01", "110", "111"]
    lines = [line.split() for line in str(result).splitlines()]
    assert ["b", "25", "0.250000", "2.000", "2", "10"] in lines
    assert ["b", "10", "01", "01", "011", "001"] in lines  # beside the other codes
    assert words(Code.from_weights(weights)) == words(result.code) == ["00", "01", "10", "110", "111"]


def test_a_ternary_code():
    result = explain([25, 25, 20, 15, 15], radix=3)
    assert list(result.codewords.values()) == ["0", "1", "20", "21", "22"]
    assert (result.stats.average_length, result.stats.kraft_sum) == (1.5, 1)
    assert result.stats.entropy == pytest.approx(scipy.stats.entropy([25, 25, 20, 15, 15], base=3))
    assert result.stats.length_variance == 0.25
    assert "dummy" not in str(result) and "bits" not in str(result)
    with pytest.raises(ValueError, match="a Code is binary"):
        _ = result.code


def test_a_dummy_fills_the_first_merge():
    result = explain([25, 25, 20, 10, 10, 10], radix=3)
    assert result.stats.average_length == pytest.approx(1.7)
    assert len(result.codewords) == 6
    assert result.tree().count("(dummy)") == result.to_dot().count("(dummy)") == 1
    assert "[1] (dummy) 3 4 0 + 10 + 10 20" in " ".join(str(result).split())


@given(st.lists(st.integers(1, 30), min_size=1, max_size=7), st.integers(2, 5), st.sampled_from([1, 0.5, 10**30]))
def test_no_lengths_that_fit_a_tree_beat_huffman_at_any_radix(weights, radix, factor):
    n, ranked = len(weights), sorted(weights, reverse=True)
    candidates = itertools.combinations_with_replacement(range(1, n + 1), n)
    fitting = (lengths for lengths in candidates if sum(radix ** (n - length) for length in lengths) <= radix**n)
    least = min([sum(w * n**power for w, n in zip(ranked, each, strict=True)) for power in (1, 2)] for each in fitting)
    codewords = explain([factor * weight for weight in weights], radix=radix, max_block=1).codewords
    # Among the shortest on average, it also has the least mean square, and so the least variance.
    assert [sum(weights[i] * len(word) ** power for i, word in codewords.items()) for power in (1, 2)] == least
    assert check_code(codewords, radix=radix).is_prefix_free


@given(WEIGHTS, st.sampled_from([2, 3, 10, 36]))
def test_the_other_codes_are_prefix_free_and_keep_their_bounds_at_any_radix(weights, radix):
    result = explain(weights, radix=radix, max_block=2)
    for rival in result.to_dict()["rivals"].values():
        assert check_code(rival["codewords"], radix=radix).is_prefix_free
    entropy = result.stats.entropy
    assert entropy - 1e-9 <= result.rival_stats["Shannon"].average_length < entropy + 1
    assert entropy + 1 - 1e-9 <= result.rival_stats["Shannon-Fano-Elias"].average_length < entropy + 2
    assert entropy - 1e-9 <= result.block_lengths[2] < entropy + 1 / 2


def test_shannon_fano_elias_takes_the_symbols_as_given():
    # The midpoints are 1/8, 1/2, 13/16 and 15/16; then 0.125, 0.375, 0.6, 0.775 and 0.925.
    assert words(shannon_fano_elias_code([2, 4, 1, 1])) == ["001", "10", "1101", "1111"]
    weights = dict(zip("edcba", [25, 25, 20, 15, 15], strict=True))
    for code in (shannon_fano_elias_code(weights), explain(weights).rivals["Shannon-Fano-Elias"]):
        assert [code.codewords[symbol].to01() for symbol in weights] == ["001", "011", "1001", "1100", "1110"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radix": 1}, "from 2 to 36, not 1"),
        ({"radix": 37}, "not 37"),
        ({"radix": 3, "max_length": 2}, "only a binary"),
    ],
)
def test_a_bad_radix(options, message):
    with pytest.raises(ValueError, match=message):
        explain([1, 2, 3], **options)


@pytest.mark.parametrize("radix", [2, 3, 4, 7])
@pytest.mark.parametrize("size", [2, 6, 30])
def test_against_dit(size, radix):
    shares = np.random.default_rng(size).dirichlet(np.ones(size))
    source = dit.Distribution([(i,) for i in range(size)], shares)
    result = explain(shares, radix=radix, max_block=1)
    pairs = [(result.stats, dit.coding.huffman), (result.rival_stats["Shannon"], dit.coding.shannon)]
    pairs += [(result.rival_stats["Shannon-Fano-Elias"], dit.coding.shannon_fano_elias)] * (radix == 2)
    for stats, make in pairs:
        theirs = make(source, radix=radix)
        assert (stats.average_length, stats.kraft_sum) == pytest.approx((theirs.average_length(), theirs.kraft_sum()))
