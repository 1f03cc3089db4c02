"""Encoding and decoding, escapes and packed messages."""

import array
import math
import random
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat

import numpy as np
import pytest
from bitarray import bitarray, decodetree, frozenbitarray
from hypothesis import given
from hypothesis import strategies as st

from huffpack import Code, HuffpackError, TruncatedError, counts
from huffpack.codes.symbols import ESCAPE
from tests.samples import noise, prose, skewed, zipf


def by_bitarray(code, symbols):
    bits = bitarray()
    bits.encode(dict(code.codewords), symbols)
    return bits


def random_codewords(rng, n, stretch):
    """Grows a tree by splitting leaves. With `stretch`, edges are longer and the code is incomplete."""
    leaves = [""]
    while len(leaves) < n:
        stem = leaves.pop(rng.choice([-1, rng.randrange(len(leaves))]))
        leaves += [stem + bit + "".join(rng.choices("01", k=rng.randint(0, stretch))) for bit in "01"]
    rng.shuffle(leaves)
    return leaves


def slow_decode(codewords, digits):
    """The symbols, or the type of the error."""
    symbols = []
    while digits:
        symbol = next((i for i, codeword in enumerate(codewords) if digits.startswith(codeword)), None)
        if symbol is None:
            return TruncatedError if any(codeword.startswith(digits) for codeword in codewords) else HuffpackError
        symbols.append(symbol)
        digits = digits[len(codewords[symbol]) :]
    return symbols


def outcome(decode, bits):
    try:
        return list(decode(bits))
    except HuffpackError as error:
        return type(error)


def test_padded_bytes_decode_with_their_count():
    code = Code.from_data("abracadabra")
    bits = code.encode("abracadabra")
    assert len(bits) == 23
    assert code.decode(bits.tobytes(), count=11) == list("abracadabra")
    assert code.decode_text(bits, count=4) == "abra"
    assert code.decode(bits, count=0) == []
    with pytest.raises(TruncatedError, match="inside the codeword that starts at bit 19"):
        code.decode(bits[:-2])
    with pytest.raises(TruncatedError, match="after 11 of 12 symbols"):
        code.decode(bits, count=12)
    with pytest.raises(TypeError, match="need a count"):
        code.decode(bits.tobytes())
    with pytest.raises(TypeError, match="not str"):
        code.decode("0101")
    with pytest.raises(ValueError, match="negative"):
        code.decode(bits, count=-1)


@pytest.mark.parametrize("count", [2**40, 2**61, 2**200])
def test_a_huge_count_allocates_nothing(count):
    code = Code.from_data(b"ab")
    for decode in (code.decode, code.decode_bytes, code.decode_array):
        with pytest.raises(TruncatedError):
            decode(b"\x55", count=count)


@pytest.mark.parametrize("seed", range(60))
def test_any_prefix_code_agrees_with_a_slow_decoder(seed):
    rng = random.Random(seed)
    codewords = random_codewords(rng, rng.choice([2, 3, 9, 40, 256]), rng.choice([0, 0, 1, 6, 70]))
    code = Code.from_codewords(codewords)
    likely = [2.0 ** -min(len(codeword), 12) for codeword in codewords]
    for size in (0, 1, 5, 150):
        message = rng.choices(range(len(codewords)), likely, k=size)
        bits = bitarray("".join(codewords[symbol] for symbol in message))
        assert code.encode(message) == code.encode(bytes(message)) == bits
        assert code.decode(bits) == message
        for count in {0, size // 2, max(size - 1, 0), size}:
            assert code.decode_bytes(bits.tobytes(), count=count) == bytes(message[:count])
        for _ in range(4 * bool(size)):
            damaged = bits[: rng.randint(1, len(bits))]
            if rng.random() < 0.5:
                damaged.invert(rng.randrange(len(damaged)))
            expected = slow_decode(codewords, damaged.to01())
            assert outcome(code.decode, damaged) == outcome(code.decode_bytes, damaged) == expected


@pytest.mark.parametrize("make", [prose, skewed, noise, bytes])
def test_large_bytes_agree_with_bitarray(make):
    data = make(600_000)
    code = Code.from_data(data)
    bits = code.encode(data)
    assert bits == by_bitarray(code, data)
    assert code.decode_bytes(bits) == code.decode_array(bits, dtype=np.uint8).tobytes() == data
    assert code.decode_bytes(bits, count=500_001) == data[:500_001]


def test_every_short_size():
    data = prose(5000)
    code = Code.from_data(data)
    for size in [*range(130), *range(850, 950)]:
        assert code.decode_bytes(code.encode(data[:size])) == code.unpack_bytes(code.pack(data[:size])) == data[:size]


def test_bitarray_reads_our_words():
    words = prose(200_000).decode().split()
    code = Code.from_data(words)
    bits = code.encode(words)
    assert list(bits.decode(decodetree(dict(code.codewords)))) == code.decode(bits) == words
    assert code.encode(iter(words)) == code.encode(tuple(words)) == code.encode(np.array(words)) == bits
    assert code.decode_text(bits) == "".join(words)
    assert code.decode_array(bits).tolist() == words


def test_bits_of_any_kind():
    code = Code.from_data(b"abracadabra")
    bits = code.encode(b"abracadabra" * 9)
    for kind in (bitarray(bits, "little"), frozenbitarray(bits)):
        assert code.decode_bytes(kind) == b"abracadabra" * 9
    for kind in (bytearray, memoryview, lambda data: np.frombuffer(data, np.uint8)):
        assert code.decode_bytes(kind(bits.tobytes()), count=99) == b"abracadabra" * 9
        assert code.encode(kind(b"abracadabra" * 9)) == bits


@given(st.text(st.characters() | st.sampled_from("a\xe9\ud83d\ude00\U0010ffff"), min_size=1))
def test_text_round_trips(text):
    code = Code.from_data(text)
    assert code.encode(text) == by_bitarray(code, text)
    assert code.decode_text(code.encode(text)) == text


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i2", ">u8"])
def test_integer_arrays(dtype):
    limits = np.iinfo(dtype)
    rng = random.Random(0)
    alphabet = [limits.min, limits.max, 0, *(rng.randint(limits.min, limits.max) for _ in range(200))]
    values = np.array(alphabet, dtype)[zipf(203, 3000)]
    code = Code.from_data(values)
    bits = code.encode(values)
    assert bits == by_bitarray(code, values.tolist())
    assert code.decode_array(bits).tolist() == values.tolist()
    decoded = code.decode_array(bits, dtype=dtype)
    assert (decoded.dtype, decoded.tobytes()) == (values.dtype, values.tobytes())
    view = values.reshape(60, 50).T[::-2]
    assert code.encode(view) == code.encode(view.ravel().tolist())
    assert code.encode(np.frombuffer(b"\0" + values.tobytes(), dtype, offset=1)) == bits


def test_signed_and_unsigned_keys_do_not_alias():
    code = Code.from_weights({-1: 1, 2**64 - 1: 1, 255: 1, 2**64: 1})
    for value, dtype in [(-1, "i1"), (-1, "i8"), (255, "u1"), (2**64 - 1, "u8")]:
        assert code.decode(code.encode(np.array([value], dtype))) == [value]


def test_other_arrays():
    for values in (
        np.array([True, False, True]),
        np.array([0.5, math.nan, math.nan], "f4"),
        np.array([3, 4], "M8[ns]"),
    ):
        code = Code.from_data(values)
        np.testing.assert_array_equal(code.decode_array(code.encode(values), dtype=values.dtype), values, strict=True)
    code = Code.from_data(array.array("H", [1, 500]))
    assert code.decode(code.encode(array.array("H", [500, 1]))) == [500, 1]
    with pytest.raises(TypeError, match="masked"):
        code.encode(np.ma.array([1, 500], mask=[0, 1]))


@pytest.mark.parametrize("symbols", [[1, "a"], [(1, 2), (3, 4)], [b"a\0", b"b"], [2**70, 1], [None], [2**60 + 1, 0.5]])
def test_decode_array_changes_no_symbol(symbols):
    code = Code.from_data(symbols)
    assert code.decode_array(code.encode(symbols)).tolist() == symbols


def test_outputs_refuse_symbols_that_they_cannot_hold():
    code = Code.from_data([1, 300, -1, "a", b"xy", 2**53 + 1])
    assert code.decode_array(code.encode([1] * 9), dtype="u1").tolist() == [1] * 9
    assert code.decode_bytes(code.encode([1, b"xy"])) == b"\1xy"
    for symbol, dtype in [(300, "u1"), (-1, "u8"), ("a", "i8"), (2**53 + 1, "f8")]:
        with pytest.raises(HuffpackError, match=f"{symbol!r} at position 1 does not fit"):
            code.decode_array(code.encode([1, symbol]), dtype=dtype)
    with pytest.raises(HuffpackError, match="300 at position 1 is not a byte"):
        code.decode_bytes(code.encode([1, 300]))
    with pytest.raises(HuffpackError, match="1 at position 1 is not text"):
        code.decode_text(code.encode(["a", 1]))


def test_symbols_match_as_dict_keys_do():
    code = Code.from_weights({1.0: 1, 2: 1, math.nan: 1})
    assert code.encode(b"\1\2") == code.encode([True, np.int8(2)]) == code.encode([1.0, 2.0])
    assert code.encode([float("nan")]) == code.codewords[np.nan]
    with pytest.raises(TypeError, match="unhashable"):
        code.encode([[]])


def test_a_list_that_shrinks_while_it_is_encoded():
    class Shrinker:
        def __hash__(self):
            symbols.clear()
            return hash(1)

        def __eq__(self, other):
            return True

    symbols = [1, Shrinker(), *[1] * 100]
    assert len(Code.from_data([1]).encode(symbols)) == 2


def test_codewords_of_a_million_bits():
    code = Code.from_lengths([1, 2**20, 2**20, 57])
    assert code.decode(code.encode([3, 2, 0, 1])) == [3, 2, 0, 1]


@pytest.mark.parametrize("position", [0, 3, 4, 8191, 8192, 300_001])
@pytest.mark.parametrize("kind", [bytes, list, iter, lambda data: np.array(list(data), "i2")])
def test_an_unknown_symbol_is_named_with_its_position(position, kind):
    with pytest.raises(HuffpackError, match=f"symbol 122 at position {position} is not in the code"):
        Code.from_data(b"ab").encode(kind(b"a" * position + b"zaaaa"))


def test_mixing_up_text_and_bytes_gets_a_hint():
    with pytest.raises(HuffpackError, match="takes str"):
        Code.from_data("ab").encode(b"ab")
    with pytest.raises(HuffpackError, match="takes bytes"):
        Code.from_data(b"ab").encode("ab")


ATOMS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | st.binary()
SYMBOLS = st.recursive(ATOMS, lambda inner: st.lists(inner, max_size=3).map(tuple), max_leaves=5)


@given(st.lists(SYMBOLS, max_size=12))
def test_escapes_carry_any_symbol_and_its_type(message):
    code = Code.from_data(["the", "the", "cat"], escape=True)
    packed = code.pack(["the", *message, "cat"])
    assert repr(code.unpack(packed)) == repr(["the", *message, "cat"])


@given(st.binary(), st.text(), st.lists(st.integers(-(2**63), 2**63 - 1)))
def test_escapes_on_the_fast_paths(data, text, integers):
    code = Code.from_data(b"hello world", escape=True)
    assert code.unpack_bytes(code.pack(data)) == data
    decoded = code.decode_array(code.encode(np.array(integers, np.int64)))
    assert (decoded.dtype, decoded.tolist()) == (np.int64, integers)
    code = Code.from_data("hello world", escape=True)
    assert code.unpack_text(code.pack(text)) == text


@pytest.mark.parametrize(
    ("symbol", "literal"),
    [
        (200, "00 11001000"),
        ("\xe9", "01 11000011 10101001"),
        ("hi", "10 011 01101000 01101001"),
        ("", "10 1"),
        (-2, "110 010 11111110"),
        (b"h", "1110 010 01101000"),
        ((), "1111 011 01011011 01011101"),
    ],
)
def test_the_spelling_of_escaped_symbols_is_fixed(symbol, literal):
    code = Code.from_codewords({"a": "0", ESCAPE: "1"})
    bits = bitarray("1" + literal)
    assert (code.encode([symbol]), code.decode(bits)) == (bits, [symbol])
    for cut in range(1, len(bits)):
        with pytest.raises(TruncatedError):
            code.decode(bits[:cut])


def test_escapes_are_rated_at_their_true_cost():
    code = Code.from_data("aaaabbc", escape=True)
    assert (code.weights, code.stats().alphabet_size, code.symbols[-1]) == ({"a": 4, "b": 2, "c": 1}, 3, ESCAPE)
    assert code.stats(counts("abz€")).average_length * 4 == len(code.encode("abz€"))
    assert code.stats({object(): 1}).average_length == math.inf


def test_the_weight_of_the_escape():
    assert Code.from_weights([4, 2, 1], escape=100).lengths[ESCAPE] == 1
    assert Code.from_weights([0.5, 0.25, 0.25], escape=True).has_escape
    assert Code.from_weights({"a": 4, ESCAPE: 0.5}) == Code.from_weights({"a": 4}, escape=0.5)
    for bad in (-1, math.nan, "yes"):
        with pytest.raises(ValueError, match="escape must be"):
            Code.from_weights([1], escape=bad)
    with pytest.raises(TypeError, match="cannot be written out"):
        Code.from_weights([1], escape=True).encode([object()])
    with pytest.raises(HuffpackError, match="written for you"):
        Code.from_weights([1], escape=True).encode([ESCAPE])


def test_packing_adds_at_most_a_byte():
    code = Code.from_data("x")
    for size in range(20):
        packed = code.pack("x" * size)
        assert (len(packed), code.unpack_text(packed)) == (size // 8 + 1, "x" * size)
    with pytest.raises(TruncatedError):
        code.unpack(b"")
    with pytest.raises(HuffpackError, match="no end mark"):
        code.unpack(b"\0")


def test_random_bytes_unpack_or_raise_our_error():
    code = Code.from_data(b"abc", escape=3)
    rng = random.Random(0)
    results = [outcome(code.unpack, rng.randbytes(rng.randrange(12))) for _ in range(20_000)]
    assert {result if isinstance(result, type) else list for result in results} == {list, HuffpackError, TruncatedError}
    nested = bitarray("1 1111" + "0" * 17 + "1" * 18)
    nested.frombytes(b"[" * 2**18)
    with pytest.raises(HuffpackError, match="not valid"):
        Code.from_codewords({ESCAPE: "1"}).decode(nested)


def test_threads_share_a_fresh_code():
    data = prose(100_000)

    def round_trips(code):
        return code.decode_bytes(code.encode(data)) == data and bytes(code.decode(code.encode(list(data)))) == data

    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            assert all(pool.map(round_trips, [Code.from_data(data)] * 4))


def test_good_and_failing_calls_leak_nothing():
    def work():
        code = Code.from_data(b"abc" * 9, escape=True)
        bits = code.encode(b"abcd" * 500)
        return code.decode_array(bits), outcome(code.decode_bytes, bits[:-1]), outcome(code.decode_text, bits)

    tracemalloc.start()
    try:
        sizes = []
        for _ in range(2):
            for _ in range(50):
                work()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[1] - sizes[0] < 20_000


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs an interval timer")
def test_an_endless_call_answers_a_signal():
    code = Code.from_data("a")
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.02)
            code.encode(repeat("a"))
    finally:
        signal.signal(signal.SIGALRM, previous)


@pytest.mark.parametrize("seed", range(40))
def test_long_streams_decode_as_bitarray_reads_them(seed):
    """Long enough for lanes, in codes that fall into step at once, slowly or never, with damage anywhere."""
    rng = random.Random(seed)
    codewords = [
        random_codewords(rng, rng.choice([3, 40, 256, 700]), rng.choice([0, 0, 1, 9])),
        [f"{value:03b}" for value in range(7)],
        [f"{value:08b}" for value in range(255)] + ["111111110", "111111111"],
        ["1", "00", "010", "011" + "0" * 80],
    ][max(seed % 6 - 2, 0)]
    code = Code.from_codewords(codewords)
    message = []
    while len(message) < 40_000:
        some = rng.sample(range(len(codewords)), rng.choice([1, 2, len(codewords)]))
        message += rng.choices(some, [2.0 ** -min(len(codewords[i]), 9) for i in some], k=rng.randrange(15_000))
    bits, tree = code.encode(message), decodetree(dict(code.codewords))
    count = rng.randrange(len(message))
    assert (code.decode(bits), code.decode(bits, count=count)) == (message, message[:count])
    for _ in range(4):
        bits.invert(rng.randrange(len(bits)))
        expected = []
        try:
            expected.extend(bits.decode(tree))
        except ValueError:
            with pytest.raises(HuffpackError, match=f"at bit {len(code.encode(expected))}$"):
                code.decode(bits)
        assert code.decode(bits, count=len(expected)) == expected


@pytest.mark.parametrize("alphabet", [100, 256, 3000])
@pytest.mark.parametrize("gap", [30, 9000, 70_000])
def test_escapes_in_long_streams(alphabet, gap):
    values = zipf(alphabet, 150_000)
    code = Code.from_data(values, escape=True)
    values[gap::gap] = 5000
    assert np.array_equal(code.decode_array(code.encode(values)), values)
    text = values.astype("<u4").tobytes().decode("utf-32-le")
    code = Code.from_data(text.replace(chr(5000), ""), escape=True)
    assert code.decode_text(code.encode(text)) == text
    assert code.decode_text(code.encode(text), count=100_000) == text[:100_000]
