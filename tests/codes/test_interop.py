"""Codes beside the libraries and the types that their users bring."""

import json
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
from bitarray import bitarray, decodetree

from huffpack import BitReader, Code

CODE = Code.from_data("abracadabra")


def test_bitarray_takes_the_codewords_as_they_are():
    bits = bitarray()
    bits.encode(CODE.codewords, "cadabra")
    assert bits == CODE.encode("cadabra")
    assert "".join(bits.decode(CODE.codewords)) == "".join(bits.decode(decodetree(CODE.codewords))) == "cadabra"


def test_the_mappings_can_be_saved_but_not_changed():
    lengths = CODE.lengths
    assert json.loads(json.dumps(lengths)) == pickle.loads(pickle.dumps(lengths)) == lengths
    changes = {"__setitem__": ("a", 2), "__delitem__": ("a",), "__ior__": ({},), "update": ({},), "pop": ("a",)}
    for name, arguments in (changes | {"clear": (), "popitem": (), "setdefault": ("z",)}).items():
        with pytest.raises(TypeError, match="immutable"):
            getattr(lengths, name)(*arguments)
    with pytest.raises(KeyError):
        lengths[math.nan]


def test_nans_of_every_type_are_one_symbol():
    nans = [np.float32("nan"), float("nan"), np.nan, np.float16("nan")]
    code = Code.from_data([*nans, 1.5])
    assert [code.lengths[nan] for nan in nans] == [1] * 4
    assert code.encode(nans).to01() == "1111"
    assert code.stats({float("nan"): 1}).average_length == 1


def test_strided_buffers_are_read():
    bits = CODE.encode("abracadabra")
    strided = np.repeat(np.frombuffer(bits.tobytes(), np.uint8), 2)[::2]
    for data in strided, memoryview(strided):
        assert CODE.decode_text(data, count=11) == "abracadabra"
        assert BitReader(data).read_bytes(3) == bits.tobytes()


@pytest.mark.parametrize("weights", [[5, 2, 1, 1], [0.4, 0.35, 0.1, 0.15], [3 << 70, 1 << 70, 1], [1e308] * 3])
def test_each_merge_has_the_lighter_node_first(weights):
    merges = Code.from_weights(weights).merges()
    nodes = [*weights, *(merge.weight for merge in merges)]
    leaving = [nodes[node] for merge in merges for node in merge[:2]]
    assert leaving == sorted(leaving)
    assert Fraction(nodes[-1]) / sum(map(Fraction, weights)) == pytest.approx(1)


@pytest.mark.parametrize("weights", [[10**1000, 1.0, 1], [1.0, Fraction(1, 10**400), Fraction(1, 10**400)]])
def test_a_weight_too_small_for_a_float_keeps_its_codeword(weights):
    assert Code.from_weights(weights).lengths == {0: 1, 1: 2, 2: 2}


def test_one_long_symbol_does_not_swell_an_array():
    code = Code.from_weights({"a": 9, "b" * 10_000: 1})
    assert code.decode_array(code.encode("a" * 1000)).nbytes <= 8000


def test_a_numpy_bool_asks_for_an_escape():
    assert Code.from_weights([2, 1], escape=np.True_) == Code.from_weights([2, 1], escape=True)


def test_rounding_never_puts_entropy_above_its_bound():
    for n in range(1, 200):
        stats = Code.from_weights([1] * n).stats()
        assert stats.entropy <= stats.max_entropy
        assert stats.perplexity <= n
