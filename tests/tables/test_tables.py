"""The published tables, against the hpack package, zlib and Pillow."""

import io
import random
import zlib
from collections import Counter

import hpack
import numpy as np
import pytest
from hpack.huffman import HuffmanEncoder
from hpack.huffman_constants import REQUEST_CODES, REQUEST_CODES_LENGTH
from hpack.huffman_table import decode_huffman
from PIL import Image

from huffpack import BitReader, BitWriter, Code, HuffpackError, tables
from huffpack.tables import DEFLATE_FIXED, DEFLATE_FIXED_DISTANCE, hpack_decode, hpack_encode
from tests.samples import noise, prose

END_OF_BLOCK = 256


def test_hpack_example():
    assert hpack_encode(b"www.example.com").hex() == "f1e3c2e5f23a6ba0ab90f4ff"
    assert hpack_decode(bytes.fromhex("f1e3c2e5f23a6ba0ab90f4ff")) == b"www.example.com"
    with pytest.raises(TypeError):
        hpack_encode("text")


@pytest.mark.parametrize(("digits", "message"), [("1e", "has a 0"), ("1fff", "11 bits"), ("1fffffffff", "EOS")])
def test_hpack_rejects(digits, message):
    with pytest.raises(HuffpackError, match=message):
        hpack_decode(bytes.fromhex(digits))


def test_hpack_agrees_with_the_hpack_package():
    published = [f"{value:0{length}b}" for value, length in zip(REQUEST_CODES, REQUEST_CODES_LENGTH, strict=True)]
    assert Code.from_codewords(published) == tables.HPACK
    encoder = HuffmanEncoder(REQUEST_CODES, REQUEST_CODES_LENGTH)
    text = prose(600_000)
    for data in [*(text[:size] for size in range(60)), noise(500)]:
        assert hpack_encode(data) == hpack_encode(bytearray(data)) == encoder.encode(data)
        assert hpack_decode(hpack_encode(data)) == data
    assert hpack_decode(hpack_encode(text)) == text


def test_hpack_accepts_what_the_hpack_package_accepts():
    def outcome(decode, error, data):
        try:
            return decode(data)
        except error:
            return None

    rng = random.Random(0)
    for _ in range(10_000):
        data = (
            rng.randbytes(rng.randrange(12)) + b"\xff" * rng.choice([0, 0, 0, 1, 4]) + rng.randbytes(rng.randrange(2))
        )
        assert outcome(hpack_decode, HuffpackError, data) == outcome(decode_huffman, hpack.HPACKDecodingError, data)


def fixed_block():
    writer = BitWriter("lsb")
    writer.write_bits(1, 1)
    writer.write_bits(1, 2)
    return writer


def test_zlib_reads_our_fixed_blocks():
    writer = fixed_block()
    writer.write_symbols(DEFLATE_FIXED, [*b"hello", END_OF_BLOCK])
    assert writer.getvalue().hex() == "cb48cdc9c90700"
    writer = fixed_block()
    writer.write_symbols(DEFLATE_FIXED, bytes(range(256)))
    writer.write_symbol(DEFLATE_FIXED, 273)  # a length of 35 and three more bits
    writer.write_bits(6, 3)
    writer.write_symbol(DEFLATE_FIXED_DISTANCE, 15)  # a distance of 193 and six more bits
    writer.write_bits(1, 6)
    writer.write_symbol(DEFLATE_FIXED, END_OF_BLOCK)
    assert zlib.decompress(writer.getvalue(), -15) == bytes([*range(256), *range(62, 62 + 41)])


def test_we_read_a_fixed_block_from_zlib():
    data = prose(8000) + noise(300) + bytes(600)
    compressor = zlib.compressobj(9, wbits=-15, strategy=zlib.Z_FIXED)
    reader = BitReader(compressor.compress(data) + compressor.flush(), "lsb")

    def ranged(symbol, per_step):
        extra = max(symbol // per_step - 1, 0)
        return (symbol - per_step * extra << extra) + reader.read_bits(extra)

    assert (reader.read_bits(1), reader.read_bits(2)) == (1, 1)
    out = bytearray()
    while (symbol := reader.read_symbol(DEFLATE_FIXED)) != END_OF_BLOCK:
        if symbol < END_OF_BLOCK:
            out.append(symbol)
            continue
        length = 258 if symbol == 285 else 3 + ranged(symbol - 257, 4)
        distance = 1 + ranged(reader.read_symbol(DEFLATE_FIXED_DISTANCE), 2)
        for _ in range(length):
            out.append(out[-distance])
    assert out == data


def pillow_jpeg(optimize):
    """The DHT tables of a 32 by 32 colour picture, by class and id, and its scan."""
    pixels = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=80, subsampling=0, optimize=optimize)
    data, start, found = file.getvalue(), 2, {}
    while True:
        marker, stop = data[start + 1], start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if marker == 0xC4:
            found[data[start + 4]] = data[start + 5 : start + 21], data[start + 21 : stop]
        if marker == 0xDA:
            return found, data[stop:-2].replace(b"\xff\0", b"\xff")
        start = stop


def test_jpeg_tables_are_those_that_pillow_writes():
    ours = {
        0x00: tables.JPEG_DC_LUMINANCE,
        0x01: tables.JPEG_DC_CHROMINANCE,
        0x10: tables.JPEG_AC_LUMINANCE,
        0x11: tables.JPEG_AC_CHROMINANCE,
    }
    assert {key: tables.jpeg_table(code) for key, code in ours.items()} == pillow_jpeg(optimize=False)[0]


@pytest.mark.parametrize("optimize", [False, True])
def test_a_jpeg_scan_decodes_and_encodes_to_the_same_bytes(optimize):
    found, scan = pillow_jpeg(optimize)
    codes = {key: tables.jpeg_code(*table) for key, table in found.items()}
    reader, writer = BitReader(scan), BitWriter()
    seen = {key: Counter() for key in codes}

    def copy_coefficient(key):
        symbol = reader.read_symbol(codes[key])
        seen[key][symbol] += 1
        writer.write_symbol(codes[key], symbol)
        writer.write_bits(reader.read_bits(symbol & 15), symbol & 15)
        return symbol

    for table in [0, 1, 1] * 16:
        copy_coefficient(table)
        position = 1
        while position < 64 and (symbol := copy_coefficient(0x10 | table)):
            position += (symbol >> 4) + 1
    writer.align(1)
    assert writer.getvalue() == scan
    for key, weights in seen.items():
        best = tables.jpeg_code(*tables.jpeg_table(tables.jpeg_code_from_weights(weights)))
        assert best.stats(weights).average_length <= codes[key].stats(weights).average_length


@pytest.mark.parametrize("weights", [[5], [1] * 256, [2**k for k in range(40)]])
def test_codes_made_for_jpeg_obey_its_rules(weights):
    code = tables.jpeg_code_from_weights(weights)
    assert tables.jpeg_code(*tables.jpeg_table(code)) == code


@pytest.mark.parametrize(
    ("counts", "values", "message"),
    [
        ([1], [0], "16 counts"),
        ([1] + [0] * 15, [0, 1], "add up to 1"),
        ([3] + [0] * 15, [0, 1, 2], "no prefix code"),
        ([0, 2] + [0] * 14, [7, 7], "7 is listed twice"),
        ([1] + [0] * 15, [256], "not a byte"),
    ],
)
def test_bad_jpeg_tables(counts, values, message):
    with pytest.raises(HuffpackError, match=message):
        tables.jpeg_code(counts, values)


@pytest.mark.parametrize("codewords", [{0: "0", 1: "1"}, {0: "0" * 17}, {"a": "0"}, {0: "10"}])
def test_codes_that_jpeg_does_not_allow(codewords):
    with pytest.raises(ValueError, match="JPEG"):
        tables.jpeg_table(Code.from_codewords(codewords))
