import itertools
import tracemalloc
from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from huffpack import Code, check_code
from huffpack.report import explain

CODES = st.lists(st.text("01", min_size=1, max_size=5), min_size=1, max_size=6, unique=True) | st.lists(
    st.text("012", min_size=1, max_size=3), min_size=1, max_size=8, unique=True
)


def is_uniquely_decodable(words):
    """The test of Sardinas and Patterson, set by set."""

    def dangling(starts, texts):
        return {text[len(start) :] for start in starts for text in texts if text.startswith(start)}

    seen, suffixes = set(), dangling(words, words) - {""}
    while suffixes - seen:
        seen |= suffixes
        suffixes = dangling(words, seen) | dangling(seen, words)
    return "" not in seen


def shortest_ambiguity(words, limit):
    spelled = [[""]]
    for length in range(1, limit + 1):
        spelled.append([text + word for word in words if len(word) <= length for text in spelled[length - len(word)]])
        if len(set(spelled[-1])) < len(spelled[-1]):
            return length
    return None


def test_decodable_but_not_prefix_free():
    result = check_code(["10", "00", "11", "110"])
    assert (result.kraft_sum, result.is_prefix_free, result.is_uniquely_decodable) == (Fraction(7, 8), False, True)
    assert result.ambiguity is result.parses is result.is_optimal is result.stats is None
    assert "7/8" in str(result) and "11 begins 110" in str(result)


def test_ambiguous():
    result = check_code({"a": "0", "b": "010", "c": "01", "d": "10"})
    assert (result.kraft_sum, result.is_uniquely_decodable, result.ambiguity) == (Fraction(9, 8), False, "010")
    assert ["b"] in result.parses
    assert "Not uniquely decodable: 010 is both" in str(result)


def test_a_codeword_that_occurs_twice():
    result = check_code({"a": "0", "b": "1", "c": "1"})
    assert (result.is_prefix_free, result.ambiguity, result.parses) == (False, "1", (["b"], ["c"]))
    assert "1 is both symbol b and symbol c" in str(result)


@settings(max_examples=400)
@given(CODES, st.sampled_from([1, 1, 40]))
def test_against_the_definitions(words, stretch):
    long_words = ["".join(digit * stretch for digit in word) for word in words]
    result = check_code(long_words)
    assert result.is_prefix_free == all(not b.startswith(a) for a, b in itertools.permutations(words, 2))
    assert result.kraft_sum == sum(Fraction(1, result.radix ** len(word)) for word in long_words)
    assert result.is_uniquely_decodable == is_uniquely_decodable(words)
    if result.parses:
        first, second = result.parses
        assert first != second
        assert {"".join(long_words[i] for i in parse) for parse in result.parses} == {result.ambiguity}
        assert len(result.ambiguity) == stretch * shortest_ambiguity(words, len(result.ambiguity) // stretch)


def test_a_long_codeword_takes_little_memory():
    tracemalloc.start()
    try:
        assert check_code(["0", "0" * 10_000 + "1", "10" + "1" * 100 + "0"]).is_uniquely_decodable
        assert tracemalloc.get_traced_memory()[1] < 10_000_000  # its suffixes have 50 MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("words", "weights", "expected"),
    [
        ("00 01 10 11", [4, 4, 2, 2], True),
        ("0 10 110 111", [4, 4, 2, 2], True),
        ("0 01 011 111", [4, 4, 2, 2], True),  # it is read from its end
        ("0 10 110 111", [2, 2, 4, 4], False),
        ("0 1 00 11", [4, 4, 2, 2], False),  # shorter, but ambiguous
        ("0 10 110 111", [0.3, 0.3, 0.2, 0.1], True),
        ("00 01 10 11", [0.3, 0.3, 0.2, 0.1], True),
        ("00 01 10 11", [2 * 10**20 + 1, 10**20, 10**20, 10**20], False),
        ("0 1 20 21 22", [25, 25, 20, 15, 15], True),
        ("0 10 11", [1, 1, 0], True),
        ("0", [1], True),
        ("00", [1], False),
    ],
)
def test_optimal(words, weights, expected):
    result = check_code(words.split(), weights)
    assert result.is_optimal is expected
    assert ("Optimal:" if expected else "Not optimal:") in str(result)


def test_each_way_to_pair_codewords_with_weights():
    named, weights = {"c": "11", "a": "0", "b": "10"}, {"a": 2, "b": 1, "c": 1}
    for pair in [
        (named, weights),
        (named, {**weights, "never": 0}),
        (named, iter([1, 2, 1])),
        (pd.Series(named), pd.Series(weights)),
        (["0", "10", "11"], weights),
        (["0", "10", "11"], {2: 1, 1: 1, 0: 2}),
        (Code.from_weights(weights), weights),
        (explain([1, 0, 2, 1]).codewords, [1, 0, 2, 1]),
    ]:
        assert check_code(*pair).stats.average_length == 1.5


def test_the_radix():
    assert check_code(["0", "1", "20"]).kraft_sum == Fraction(7, 9)
    assert check_code(["0", "1"], radix=3).kraft_sum == Fraction(2, 3)
    assert check_code(["0", "f"], radix=16).kraft_sum == Fraction(1, 8)
    assert check_code(["0"]).radix == 2


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (([],), ValueError, "no codewords"),
        ((["0", ""],), ValueError, "'' has 0"),
        ((["0" * 70_000],), ValueError, "1 to 65,536 digits"),
        ((["0", "1O"],), ValueError, "'O' for a digit"),
        (([0, 10],), TypeError, "string of digits"),
        (("0,10",), TypeError, "not str"),
        (({"0", "1"}, [1, 2]), TypeError, "not set"),
        ((["0", "1"], [1]), ValueError, "2 codewords, but 1 weight"),
        ((["0", "1"], [1, -1]), ValueError, "not negative"),
        (({"a": "0", "b": "1"}, {"a": 1, "B": 1}), ValueError, "'b' has no weight"),
        (({"a": "0"}, {"a": 1, "b": 1}), ValueError, "'b' has a weight, but no codeword"),
    ],
)
def test_bad_input(arguments, error, message):
    with pytest.raises(error, match=message):
        check_code(*arguments)
