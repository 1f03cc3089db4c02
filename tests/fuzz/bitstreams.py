"""Every reader of bits: `Code.decode*`, `unpack*`, `BitReader` and HPACK, against slow readers of the same bits.

An input is a reader, a code, and the bits. The code is a ready one, or is made from lengths or codewords in the input.
"""

import hpack
from bitarray import bitarray
from hpack.huffman_table import decode_huffman

from huffpack import BitReader, Code, tables
from tests.fuzz.support import REFUSED, Choices, exact, outcome
from tests.samples import prose, zipf

MAX_SIZE = 1024
ESCAPED = ["é", "😀", "word", "", 7, -300, 2**70, b"raw", None, (1.5, "a"), frozenset({b""})]
READY = [
    tables.HPACK,
    tables.DEFLATE_FIXED,
    Code.from_data(prose(5000)),
    Code.from_data(prose(5000), escape=True),
    Code.from_data(prose(5000).decode() + "é€😀", escape=True),
    Code.from_data(prose(5000).split()),
    Code.from_data(prose(5000).decode().split(), escape=True),
    Code.from_data(zipf(3000, 20_000)),
    Code.from_lengths([*range(1, 100), 99]),
    Code.from_data("x"),
]
SPELLINGS = [int, chr, lambda n: chr(0x100 + 257 * n), lambda n: b"ab" * (n % 20) + bytes([n]), lambda n: 300 * n, str]


def draw_code(choices):
    """A code, or None if the input's lengths or codewords make none."""
    if (kind := choices.integer() % 16) < len(READY):
        return READY[kind]
    spell, values = choices.pick(SPELLINGS), choices.take(choices.integer())
    try:
        if kind < 12:
            return Code.from_lengths({spell(n): length for n, length in enumerate(values)})
        if kind < 14:
            return Code.from_codewords(
                {spell(n): f"{n:b}".replace("1", "11") + "10" + "01" * (extra // 4) for n, extra in enumerate(values)}
            )
        return Code.from_weights({spell(n): 1.2**value for n, value in enumerate(values)}, escape=kind == 15)
    except ValueError:
        return None


def read_singly(code, bits, count):
    reader, symbols = BitReader(bits), []
    while reader.remaining if count is None else len(symbols) < count:
        symbols.append(reader.read_symbol(code))
    return symbols


def check_symbols(code, bits, count, as_list, as_bytes, as_text):
    """The three results must be what symbol-by-symbol reading gives. Returns that."""
    symbols = outcome(read_singly, code, bits, count)
    assert as_list == symbols
    if symbols is REFUSED:
        assert as_bytes is as_text is REFUSED
        return symbols
    if not code.has_escape:  # an escaped symbol has more than one spelling
        encoded = code.encode(symbols)
        assert encoded == (bits if count is None else bits[: len(encoded)])
    if as_bytes is not REFUSED:
        assert as_bytes == b"".join(symbol if isinstance(symbol, bytes) else bytes([symbol]) for symbol in symbols)
    if as_text is not REFUSED:
        assert as_text == "".join(symbols)
    return symbols


def joined(method, *args, **kwargs):
    """As `outcome`, where a code of other symbols is refused too."""
    try:
        return outcome(method, *args, **kwargs)
    except TypeError:
        return REFUSED


def check_decode(code, choices):
    how, number, data = choices.integer(), choices.integer(2), choices.rest()
    bits = bitarray(buffer=exact(data), endian="big")
    if how & 1:
        source, count = exact(data), number << 44 * (how >> 7)
    else:
        bits = bits[: max(0, len(bits) - number % 8)]
        source, count = bitarray(bits, "little" if how & 2 else "big"), None
    results = [joined(method, source, count=count) for method in (code.decode, code.decode_bytes, code.decode_text)]
    symbols = check_symbols(code, bits, count, *results)
    array = outcome(code.decode_array, source, count=count)
    assert array is REFUSED if symbols is REFUSED else repr(array.tolist()) == repr(symbols)
    if how & 4 and (narrow := outcome(code.decode_array, source, count=count, dtype="int16")) is not REFUSED:
        assert narrow.tolist() == symbols


def check_unpack(code, choices):
    data = choices.rest()
    results = [joined(method, exact(data)) for method in (code.unpack, code.unpack_bytes, code.unpack_text)]
    if data[-1:] in (b"", b"\0"):
        assert results == [REFUSED] * 3
    else:
        bits = bitarray(buffer=data, endian="big")
        check_symbols(code, bits[: bits.index(1, right=True)], None, *results)


def check_reader(code, choices):
    lowest_first, script, data = choices.integer() & 1, Choices(choices.take(choices.integer() % 32)), choices.rest()
    bits = bitarray(buffer=data, endian="little" if lowest_first else "big")
    reader = BitReader(exact(data), "lsb" if lowest_first else "msb")

    def field(start, width):
        digits = bits[start : start + width].to01()
        return int("0" + (digits[::-1] if lowest_first else digits), 2) if len(digits) == width else REFUSED

    while script:
        step, n, start = script.integer() % 7, script.integer(), reader.tell()
        if step == 0:
            reader.seek(min(n * n // 8, len(bits)))
            continue
        if step == 1:
            assert outcome(reader.peek_bits, n) == field(start, n)
            result = outcome(reader.read_bits, n)
            assert result == field(start, n)
        elif step == 2:
            result = outcome(reader.read_bytes, n)
            assert result is REFUSED or list(result) == [field(start + 8 * i, 8) for i in range(n)]
        elif step == 3:
            result = reader.align()
            assert result == field(start, -start % 8)
        elif step == 4:
            result = outcome(reader.read_symbols, code, until=code.symbols[n % len(code)])
        else:
            count = n if step == 5 else None
            result = outcome(reader.read_symbols, code, count)
            assert result == outcome(read_singly, code, bits[start:], count)
        assert reader.tell() == start if result is REFUSED else start <= reader.tell() <= len(bits)
        assert reader.tell() + reader.remaining == len(bits)


def check_hpack(_, choices):
    data = choices.rest()
    try:
        expected = decode_huffman(data)
    except hpack.HPACKDecodingError:
        expected = REFUSED
    assert outcome(tables.hpack_decode, exact(data)) == expected
    assert expected is REFUSED or tables.hpack_encode(expected) == data


READERS = [check_decode, check_unpack, check_reader, check_hpack]


def seeds():
    codes = [bytes([kind]) for kind in range(len(READY))]
    codes += [bytes([kind, spelling, 5, 1, 2, 3, 14, 70]) for kind in (10, 12, 14, 15) for spelling in (0, 2, 3)]
    for spelled in codes:
        code = draw_code(Choices(spelled))
        known = code.symbols[: len(code) - code.has_escape]
        message = [known[i] for i in zipf(len(known), 40)] + ESCAPED * code.has_escape
        packed = code.pack(message)
        yield b"\0" + spelled + bytes([5, len(message), 0]) + packed
        yield b"\0" + spelled + bytes([0, -len(code.encode(message)) % 8, 0]) + code.encode(message).tobytes()
        yield b"\1" + spelled + packed
        yield b"\2" + spelled + bytes([0, 14, 5, 9, 4, 0, 1, 60, 3, 0, 2, 3, 0, 0, 6, 0]) + packed
    yield b"\3\0" + tables.hpack_encode(b"www.example.com")
    yield b"\3\0" + tables.hpack_encode(bytes(range(0, 256, 3)))


def check(data):
    choices = Choices(data)
    reader, code = choices.pick(READERS), draw_code(choices)
    if code is not None:
        reader(code, choices)
