"""A code with no codewords, such as DEFLATE's table for a block without distances."""

import math
import pickle

import numpy as np
import pytest
from bitarray import bitarray

from huffpack import BitReader, BitWriter, Code, HuffpackError

EMPTY = Code.from_lengths([0])


def test_every_way_to_make_it():
    made = [*map(Code.from_lengths, ([], [0] * 30, {"a": 0}, np.zeros(3, int))), Code.from_codewords({})]
    for code in *made, Code.from_json(EMPTY.to_json()), pickle.loads(pickle.dumps(EMPTY)):
        assert (code, hash(code)) == (EMPTY, hash(EMPTY))
        assert (code.symbols, code.lengths, code.codewords, code.weights) == ((), {}, {}, None)
        assert (len(code), code.max_length, code.has_escape, 0 in code) == (0, 0, False, False)


def test_its_descriptions():
    assert "0 symbols" in repr(EMPTY)
    assert "0 symbols" in EMPTY._repr_html_()
    assert (EMPTY.stats().alphabet_size, EMPTY.stats().kraft_sum) == (0, 0)
    assert EMPTY.stats([1, 1]).average_length == math.inf
    with pytest.raises(ValueError, match="no merges"):
        EMPTY.merges()


@pytest.mark.parametrize("message", [b"a", "a", [0], np.arange(100_000), [None]])
def test_it_encodes_only_the_empty_message(message):
    assert EMPTY.encode(message[:0]) == bitarray()
    assert EMPTY.unpack(EMPTY.pack(message[:0])) == []
    with pytest.raises(HuffpackError, match="the code is empty"):
        EMPTY.encode(message)


@pytest.mark.parametrize("method", ["decode", "decode_bytes", "decode_text", "decode_array"])
def test_it_decodes_only_no_bits(method):
    decode = getattr(EMPTY, method)
    assert len(decode(bitarray())) == len(decode(b"abc", count=0)) == 0
    for bits in "0", "1", "01" * 500_000:
        with pytest.raises(HuffpackError, match="no codeword matches"):
            decode(bitarray(bits))


def test_in_bit_streams():
    writer, reader = BitWriter(), BitReader(b"abc")
    writer.write_symbols(EMPTY, [])
    assert (writer.tell(), reader.read_symbols(EMPTY, 0)) == (0, [])
    with pytest.raises(HuffpackError, match="the code is empty"):
        writer.write_symbol(EMPTY, 0)
    with pytest.raises(HuffpackError, match="no codeword matches"):
        reader.read_symbol(EMPTY)
