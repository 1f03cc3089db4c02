import numpy as np
import pytest
from bitarray import bitarray
from bitarray.util import int2ba
from hypothesis import given
from hypothesis import strategies as st

from huffpack import BitReader, BitWriter, Code, HuffpackError, TruncatedError

LETTERS = Code.from_data("abracadabra", escape=True)
NUMBERS = Code.from_lengths([1, 2, 13, 90])
FIELDS = st.integers(0, 130).flatmap(lambda width: st.tuples(st.integers(0, 2**width - 1), st.just(width)))
STEPS = st.lists(FIELDS | st.binary(max_size=20) | st.text("abcz", max_size=30) | st.integers(0, 3) | st.none())


def read_back(reader, step):
    match step:
        case (value, width):
            assert reader.peek_bits(width) == reader.read_bits(width) == value
        case bytes():
            assert reader.read_bytes(len(step)) == step
        case str():
            assert reader.read_symbols(LETTERS, len(step)) == list(step)
        case int():
            assert reader.read_symbol(NUMBERS) == step
        case None:
            assert reader.align() == 0


@pytest.mark.parametrize(("bit_order", "endian"), [("msb", "big"), ("lsb", "little")])
@given(steps=STEPS)
def test_streams_agree_with_bitarray(bit_order, endian, steps):
    writer, model = BitWriter(bit_order), bitarray(0, endian)
    for step in steps:
        match step:
            case (value, width):
                writer.write_bits(value, width)
                model += int2ba(value, width, endian) if width else []
            case bytes():
                writer.write_bytes(step)
                model.frombytes(step)
            case str():
                writer.write_symbols(LETTERS, step)
                model += LETTERS.encode(step)
            case int():
                writer.write_symbol(NUMBERS, step)
                model += NUMBERS.codewords[step]
            case None:
                writer.align()
                model.fill()
        assert (writer.tell(), writer.getvalue()) == (len(model), model.tobytes())
    assert (writer.to_bitarray(), writer.to_bitarray().tobytes()) == (model, model.tobytes())
    for data in (writer.getvalue(), model):
        reader = BitReader(data, bit_order)
        for step in steps:
            read_back(reader, step)
        assert reader.tell() == len(model)
    assert reader.remaining == 0


def test_a_failed_write_changes_nothing():
    writer = BitWriter()
    writer.write_bits(np.uint8(5), 3)
    for value, width in [(8, 3), (-1, 3), (1, 0), (2**64, 8), (2**70, 70), (0, -1)]:
        with pytest.raises(ValueError, match=r"does not fit|width must"):
            writer.write_bits(value, width)
    with pytest.raises(HuffpackError, match="9 at position 2"):
        writer.write_symbols(NUMBERS, [0, 1, 9])
    with pytest.raises(TypeError):
        writer.write_symbol(LETTERS, object())
    with pytest.raises(TypeError):
        writer.write_bits(1.0, 3)
    writer.align(1)
    assert writer.getvalue() == bytes([0b10111111])


def test_a_failed_read_changes_nothing():
    reader = BitReader(bitarray("0 10 110"))
    for read in (
        lambda: reader.read_bits(7),
        lambda: reader.read_bits(2**50),
        lambda: reader.read_bytes(1),
        lambda: reader.read_symbols(NUMBERS),
        lambda: reader.read_symbols(NUMBERS, until=3),
    ):
        with pytest.raises(TruncatedError):
            read()
        assert reader.tell() == 0
    assert (reader.read_symbols(NUMBERS, until=1), reader.tell()) == ([0], 3)
    reader.seek(6)
    with pytest.raises(TruncatedError, match="where a symbol should begin"):
        reader.read_symbol(NUMBERS)
    with pytest.raises(ValueError, match="from 0 to 6"):
        reader.seek(7)


def test_a_generator_may_use_the_writer_that_consumes_it():
    writer = BitWriter()
    writer.write_symbols(NUMBERS, (writer.write_bytes(bytes(1000)) or 1 for _ in range(4)))
    assert writer.getvalue() == bytes(4000) + b"\xaa"


def test_bad_arguments():
    with pytest.raises(ValueError, match="'big'"):
        BitWriter("big")
    with pytest.raises(TypeError):
        BitWriter().write_symbol({"a": "0"}, "a")
    with pytest.raises(TypeError, match="not both"):
        BitReader(b"").read_symbols(NUMBERS, 1, until=0)


@pytest.mark.parametrize("bit_order", ["msb", "lsb"])
@pytest.mark.parametrize("endian", ["big", "little"])
@pytest.mark.parametrize("length", [0, 3, 8, 131])
def test_a_bitarray_is_written_without_its_padding(bit_order, endian, length):
    bits = bitarray("11011111" * 20, endian)
    del bits[length:]
    writer = BitWriter(bit_order)
    for _ in range(2):
        writer.write_bitarray(bits)
        writer.write_bits(0, 5)
    assert writer.to_bitarray().to01() == (bits.to01() + "00000") * 2
    with pytest.raises(TypeError, match="write_bitarray"):
        writer.write_bytes(bits)


def test_reading_stops_at_any_nan():
    code = Code.from_data([1.0, 2.0, float("nan")])
    assert BitReader(code.encode([1.0, np.nan, 2.0])).read_symbols(code, until=float("nan")) == [1.0]
