"""Codes from weights, lengths and codewords."""

import copy
import dataclasses
import enum
import heapq
import math
import os
import pickle
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from bitarray import bitarray, frozenbitarray
from hypothesis import given
from hypothesis import strategies as st

from huffpack import Code, counts
from huffpack.codes.symbols import ESCAPE, arrange


def fibonacci(n):
    numbers = [1, 1]
    while len(numbers) < n:
        numbers.append(numbers[-1] + numbers[-2])
    return numbers


def cost(code, weights):
    return sum(weights[symbol] * length for symbol, length in code.lengths.items())


def digits(code):
    return {symbol: codeword.to01() for symbol, codeword in code.codewords.items()}


def huffman_cost(weights):
    heap, total = sorted(weights), 0
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        total += merged
    return total


def brute_force_cost(weights, limit):
    heaviest_first = sorted(weights, reverse=True)
    return min(
        sum(weight * length for weight, length in zip(heaviest_first, lengths, strict=True))
        for lengths in combinations_with_replacement(range(1, limit + 1), len(weights))
        if sum(1 << limit - length for length in lengths) <= 1 << limit
    )


def limited_cost(weights, limit):
    """By dynamic programming: at each level a free node becomes the next leaf, or all free nodes split."""
    weights = sorted(weights, reverse=True)

    @cache
    def best(placed, free, level):
        if placed == len(weights):
            return 0
        if not free or level > limit:
            return math.inf
        split = best(placed, min(2 * free, len(weights) - placed), level + 1)
        return min(split, weights[placed] * level + best(placed + 1, free - 1, level))

    return best(0, 2, 1)


def test_dyadic_weights_meet_the_entropy():
    code = Code.from_weights([1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 16])
    assert digits(code) == {0: "0", 1: "10", 2: "110", 3: "1110", 4: "1111"}
    assert dataclasses.asdict(code.stats()) == {
        "alphabet_size": 5,
        "entropy": 1.875,
        "max_entropy": math.log2(5),
        "average_length": 1.875,
        "efficiency": 1,
        "redundancy": 0,
        "perplexity": 2**1.875,
        "kraft_sum": 1,
        "length_variance": 1.109375,
    }


def test_three_equal_weights_cost_more_than_log_n():
    stats = Code.from_weights([1, 1, 1]).stats()
    assert stats.average_length == 5 / 3 > stats.max_entropy


def test_one_symbol_takes_one_bit():
    code = Code.from_data("xxx")
    stats = code.stats()
    assert (digits(code), stats.entropy, stats.average_length, stats.kraft_sum) == ({"x": "0"}, 0, 1, 0.5)
    assert code.decode_text(code.encode("xxx")) == "xxx"
    assert code.merges() == []


def test_limits_on_six_fibonacci_counts():
    weights = fibonacci(6)
    costs = [cost(Code.from_weights(weights, max_length=limit), weights) for limit in (None, 10**30, 4, 3)]
    assert costs == [45, 45, 46, 47]
    with pytest.raises(ValueError, match="max_length is 2, but 6 symbols need at least 3"):
        Code.from_weights(weights, max_length=2)


@pytest.mark.parametrize("n", [34, 57, 58, 65, 92, 100, 2000])
def test_fibonacci_weights_are_exact(n):
    code = Code.from_weights(fibonacci(n))
    assert code.max_length == n - 1
    assert code.decode(code.encode(range(n))) == list(range(n))
    assert code.stats().kraft_sum == 1
    assert code.stats().average_length == pytest.approx(2.618, abs=1e-3)


@pytest.mark.parametrize(
    ("weights", "lengths"),
    [
        ([1, 1e-300], [1, 1]),
        ([2**32, 1, 1], [1, 2, 2]),
        ([1e308] * 4, [2] * 4),
        ([5e-324, 1.7e308, 5e-324], [2, 1, 2]),
        ([2**63 - 1] * 4, [2] * 4),
        ([2**60, 2**60 + 1, 2**60], [2, 1, 2]),
        (np.array([2**64 - 2, 2**64 - 1, 2**64 - 2], np.uint64), [2, 1, 2]),
        ([1, 1 + Fraction(1, 10**40), 1], [2, 1, 2]),
        ([1, Fraction(1, 10**400), Fraction(1, 10**400)], [1, 2, 2]),
        ([Decimal("0.1"), Decimal("0.1" + "0" * 20 + "1"), Decimal("0.1")], [2, 1, 2]),
        (np.full(4, 200, np.uint8), [2] * 4),
        (np.full(4, 60000, np.float16), [2] * 4),
        (iter([2**70, 2**70 + 1, 2**70]), [2, 1, 2]),
    ],
)
def test_extreme_weights(weights, lengths):
    code = Code.from_weights(weights)
    assert list(code.lengths.values()) == lengths
    assert 1 <= code.stats().average_length <= 2


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"a": 1, "b": -2}, "'b' is -2"),
        ({"a": 1, "b": math.nan}, "'b' is nan"),
        ([1, math.inf], "1 is inf"),
        ([10**400, -1], "1 is -1"),
        ([1, Fraction(-1, 10**400)], "1 is negative"),
        ([1, Decimal("1e-999999999")], "1 is 1E-999999999"),
        ({"a": "3"}, "'a' is '3'"),
        ({}, "no weights"),
        ([], "no weights"),
        ([0, 0], "all weights are 0"),
        ([[1, 2], [3, 4]], "one dimension"),
        ({float("nan"): 1, float("nan"): 2}, "nan is given twice"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        Code.from_weights(weights)


def test_empty_data_makes_no_code():
    with pytest.raises(ValueError, match="no symbols"):
        Code.from_data("")


def test_zero_weights_get_no_codeword():
    assert Code.from_weights([0, 3, -0.0, 1]).symbols == (1, 3)
    code = Code.from_weights({"a": 0, "b": 1, "c": 1})
    assert ("a" in code, "b" in code, code.stats().alphabet_size, code.weights) == (False, True, 2, {"b": 1, "c": 1})


SMALL_WEIGHTS = st.lists(st.integers(1, 4) | st.integers(1, 300) | st.integers(1, 2**140), min_size=2, max_size=8)


@given(SMALL_WEIGHTS)
def test_lengths_are_optimal_by_brute_force(weights):
    n = len(weights)
    assert cost(Code.from_weights(weights), weights) == brute_force_cost(weights, n - 1)
    for limit in range((n - 1).bit_length(), n):
        code = Code.from_weights(weights, max_length=limit)
        assert (cost(code, weights), code.stats().kraft_sum) == (brute_force_cost(weights, limit), 1)
        assert code.max_length <= limit


@pytest.mark.parametrize(("n", "bits", "kind"), list(product([31, 32, 33, 64, 70], [20, 50, 130], [int, float])))
def test_limited_lengths_are_optimal_on_larger_alphabets(n, bits, kind):
    rng = random.Random(n + bits)
    weights = [kind(int(2 ** rng.uniform(0, bits))) for _ in range(n)]
    for limit in ((n - 1).bit_length(), 8, 12):
        code = Code.from_weights(weights, max_length=limit)
        best = limited_cost(weights, limit)
        assert cost(code, weights) == (best if kind is int else pytest.approx(best, rel=1e-14))
        assert code.max_length <= limit
        assert code.stats().kraft_sum == 1


@pytest.mark.parametrize("n", [31, 32, 33, 300, 20_000])
@pytest.mark.parametrize("top", [3, 1000, 2**36])
def test_every_type_of_weight_gives_the_same_optimal_code(n, top):
    weights = np.random.default_rng(n).integers(1, top, n).tolist()
    code = Code.from_weights(weights)
    assert cost(code, weights) == huffman_cost(weights)
    assert code == Code.from_weights([weight / 1024 for weight in weights])
    assert code == Code.from_weights([weight * (2**128 - 1) for weight in weights])


@given(st.lists(st.floats(1e-9, 1e9), min_size=2, max_size=80))
def test_bounds(weights):
    stats = Code.from_weights(weights).stats()
    assert stats.entropy - 1e-12 <= stats.average_length <= stats.entropy + 1
    assert stats.average_length <= math.ceil(stats.max_entropy) + 1e-12


def test_a_million_symbols():
    weights = 1 / np.arange(1, 2**20 + 1)
    code = Code.from_weights(weights, max_length=22)
    assert (code.max_length, code.stats().kraft_sum) == (22, 1)
    symbols = np.arange(2**20)
    assert np.array_equal(code.decode_array(code.encode(symbols)), symbols)


def test_block_codes_do_not_improve_monotonically():
    def bits_per_symbol(k):
        blocks = {block: math.prod(block) for block in product((0.9, 0.1), repeat=k)}
        return round(Code.from_weights(blocks).stats().average_length / k, 4)

    assert (bits_per_symbol(6), bits_per_symbol(8)) == (0.4702, 0.4758)


def test_merges_build_the_tree():
    code = Code.from_weights({"a": Fraction(1, 2), "b": Fraction(1, 6), "c": Fraction(1, 3)})
    assert code.merges() == [(1, 2, Fraction(1, 2)), (0, 3, 1)]
    code = Code.from_weights(np.random.default_rng(0).integers(1, 50, 200))
    depth = {2 * len(code) - 2: 0}
    for step, merge in reversed(list(enumerate(code.merges()))):
        depth[merge.first] = depth[merge.second] = depth[len(code) + step] + 1
    assert [depth[leaf] for leaf in range(len(code))] == list(code.lengths.values())
    with pytest.raises(ValueError, match="not built from weights"):
        Code.from_lengths([1, 1]).merges()


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@dataclasses.dataclass(frozen=True)
class Point:
    tags: frozenset


def test_order_of_a_dict_does_not_matter():
    symbols = [None, -1, 0.5, True, 2**70, math.nan, "", "1", b"1", (), (1, "a"), (1, 2), frozenset("ab"), 1j]
    symbols += [frozenset("c"), Colour.RED, Colour.BLUE, Point(frozenset("ab")), Point(frozenset("c")), ESCAPE]
    codes = [Code.from_weights(dict.fromkeys(random.Random(seed).sample(symbols, 20), 1)) for seed in range(10)]
    assert len(set(codes)) == 1
    assert codes[0].has_escape


def test_hash_seed_does_not_matter():
    script = "from huffpack import Code; print(Code.from_data({*'abc', *map(frozenset, ['ab', 'cd', 'e'])}).to_json())"
    outputs = {
        subprocess.check_output([sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(outputs) == 1


@given(st.lists(st.text("\0ab\xe9\u20ac\U0001f600", max_size=12) | st.text("a\0", max_size=24), max_size=120))
def test_text_is_in_sorted_order(texts):
    for symbols in (texts, [*texts, "\ud800"], [(text, "x") for text in texts]):
        assert [symbols[position] for position in arrange(symbols)[1]] == sorted(symbols)


def test_numpy_scalars_become_plain_symbols():
    code = Code.from_weights({np.int32(3): 1, np.str_("a"): 1, np.float32(0.5): 1})
    assert [type(symbol) for symbol in code.symbols] == [float, int, str]


def test_from_lengths_is_canonical_as_in_rfc_1951():
    code = Code.from_lengths(dict(zip("HGFEDCBA", [4, 4, 2, 3, 3, 3, 3, 3], strict=True)))
    assert list(digits(code).values()) == ["010", "011", "100", "101", "110", "00", "1110", "1111"]
    assert digits(Code.from_lengths(np.array([0, 2, 0, 1], np.uint8))) == {1: "10", 3: "0"}
    assert digits(Code.from_lengths([70, 1, 70])) == {0: "1" + "0" * 69, 1: "0", 2: "1" + "0" * 68 + "1"}


@pytest.mark.parametrize(
    ("lengths", "message"),
    [
        ([1, 1, 1], "room for 2 codewords of length 1, but 3 .* for 2"),
        ({"a": 1, "b": 1, "c": 200}, "none is left for 'c'"),
        ({"a": -1}, "length of 'a' is -1"),
        ({"a": 1.5}, "length of 'a' is 1.5"),
        ({"a": 10**12}, "length of 'a' is 1000000000000"),
        ([2**20] * 1000, "too long"),
    ],
)
def test_bad_lengths_are_named(lengths, message):
    with pytest.raises(ValueError, match=message):
        Code.from_lengths(lengths)


@pytest.mark.parametrize(
    ("codewords", "message"),
    [
        ({"a": "1", "b": "10"}, "'1' for 'a' is a prefix of '10' for 'b'"),
        ({"a": "01", "b": "1", "c": "01"}, "'01' for 'a' is the same as '01' for 'c'"),
        ({"a": ""}, "codeword of 'a' is ''"),
        ({"a": "0_1"}, "codeword of 'a' is '0_1'"),
        ({"a": 5}, "codeword of 'a' is 5"),
    ],
)
def test_bad_codewords_are_named(codewords, message):
    with pytest.raises(ValueError, match=message):
        Code.from_codewords(codewords)


def test_codewords_are_kept_as_given():
    code = Code.from_codewords({"a": "1", "b": bitarray("001", "little"), "c": frozenbitarray("01")})
    assert digits(code) == {"a": "1", "b": "001", "c": "01"}
    assert (code.weights, code.stats().kraft_sum) == (None, 7 / 8)
    assert code.stats().average_length == pytest.approx(11 / 7)


def test_stats_on_another_source():
    code = Code.from_data("aabc")
    assert code.stats(counts("bc")).average_length == 2
    assert code.stats({"a": 1, "z": 0}).average_length == 1
    lacking = code.stats({"a": 1, "z": 1})
    assert (lacking.average_length, lacking.efficiency, lacking.redundancy) == (math.inf, 0, math.inf)
    assert lacking.entropy == 1


def test_a_code_shows_itself():
    code = Code.from_data(["<script>", "a", "a"], escape=True)
    assert repr(code) == "<Code of 2 symbols and an escape, 1- to 2-bit>"
    for shown in (code, Code.from_json(code.to_json(weights=False))):
        assert "&lt;script&gt;" in shown._repr_html_()


def test_codes_are_immutable():
    code = Code.from_data("aabc")
    with pytest.raises(TypeError):
        code.lengths["a"] = 5
    with pytest.raises(TypeError):
        code.codewords["a"][0] = 1
    for name in ("lengths", "symbols", "other"):
        with pytest.raises(AttributeError):
            setattr(code, name, ())
    with pytest.raises(TypeError, match="from_weights"):
        Code({"a": 1})
    weights = np.array([1, 2, 3])
    code = Code.from_weights(weights)
    weights[0] = 9
    assert code.weights == {0: 1, 1: 2, 2: 3}


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda code: pickle.loads(pickle.dumps(code))])
def test_copies(clone):
    for code in (Code.from_data([1.5, math.nan], escape=True), Code.from_codewords({"a": "1" * 99, "b": "0"})):
        bits = code.encode(code.symbols[:2])
        twin = clone(code)
        assert (twin, hash(twin), twin.stats(), twin.encode(code.symbols[:2])) == (code, hash(code), code.stats(), bits)


def test_addresses_do_not_order_symbols():
    symbols = [object() for _ in range(5)]
    for order in symbols, symbols[::-1]:
        assert list(Code.from_weights(dict.fromkeys(order, 1))) == order
