"""`Code` against bitarray, which gets a prebuilt dict and decodetree, and HPACK against the hpack package."""

from collections import Counter
from itertools import cycle

import numpy as np
import pytest
from bitarray import bitarray, decodetree
from bitarray.util import huffman_code
from hpack.huffman import HuffmanEncoder
from hpack.huffman_constants import REQUEST_CODES, REQUEST_CODES_LENGTH
from hpack.huffman_table import decode_huffman

from huffpack import Code
from huffpack.tables import hpack_decode, hpack_encode
from tests.samples import prose, zipf

SIZE = 2_000_000


@pytest.fixture(scope="module")
def text(corpus):
    return corpus("dickens", lambda: prose(SIZE))[:SIZE]


@pytest.fixture
def ratio(race, record):
    """Races one case, records its ratio, and returns it."""

    def run(case, ours, theirs, rounds=15):
        result = race(ours, {"peer": theirs}, rounds=rounds)
        record("codes", case, {"times the peer": result.ratio})
        return result.ratio

    return run


def rivals(symbols):
    """Our code, and bitarray's encoder and tree for the same codewords."""
    code = Code.from_data(symbols)
    codewords = {symbol: bitarray(codeword) for symbol, codeword in code.codewords.items()}

    def encode(message):
        bits = bitarray()
        bits.encode(codewords, message)
        return bits

    return code, encode, decodetree(codewords)


@pytest.mark.parametrize(
    ("case", "split", "method", "join", "targets"),
    [
        ("2 MB of bytes", bytes, "decode_bytes", bytes, (15, 10)),
        ("2 MB of str", lambda text: text.decode("latin-1"), "decode_text", "".join, (15, 10)),
        ("a list of words", lambda text: text.decode("latin-1").split(), "decode", list, (1.5, 2.5)),
    ],
)
@pytest.mark.parametrize("direction", ["encode", "decode"])
def test_long_messages(ratio, text, case, split, method, join, targets, direction):
    symbols = split(text)
    code, encode, tree = rivals(symbols)
    bits, decode = encode(symbols), getattr(code, method)
    assert (code.encode(symbols), decode(bits)) == (bits, symbols)
    if direction == "encode":
        ours, theirs, name, target = lambda: code.encode(symbols), lambda: encode(symbols), "encode", targets[0]
    else:
        ours, theirs, name, target = lambda: decode(bits), lambda: join(bits.decode(tree)), method, targets[1]
    assert ratio(f"`{name}`, {case}", ours, theirs, rounds=7) >= target


@pytest.mark.parametrize("direction", ["encode", "decode_array"])
def test_token_ids(ratio, direction):
    tokens = zipf(50_000, 500_000)
    code, encode, tree = rivals(tokens)
    bits, listed = code.encode(tokens), tokens.tolist()
    ours, theirs = {
        "encode": (lambda: code.encode(tokens), lambda: encode(listed)),
        "decode_array": (lambda: code.decode_array(bits), lambda: np.fromiter(bits.decode(tree), np.int64)),
    }[direction]
    assert ratio(f"`{direction}`, 500,000 token ids", ours, theirs, rounds=5) > 1


@pytest.mark.parametrize("keys", ["integers", "words"])
def test_building(ratio, keys):
    rng = np.random.default_rng(0)
    symbols = range(100_000) if keys == "integers" else [rng.bytes(5).hex() for _ in range(100_000)]
    weights = Counter(dict(zip(symbols, (1 + 10**7 // rng.permutation(np.arange(1, 100_001))).tolist(), strict=True)))
    assert (
        ratio(f"a code for 100,000 {keys}", lambda: Code.from_weights(weights), lambda: huffman_code(weights), rounds=3)
        >= 20
    )


def messages(text):
    """Different ones in turn, so that the CPU cannot learn their branches."""
    return [text[start : start + 30] for start in range(0, 150_000, 30)]


@pytest.mark.parametrize("method", ["encode", "decode", "decode_bytes", "pack", "unpack_bytes"])
def test_short_messages(ratio, text, method):
    code, encode, tree = rivals(text)
    plain = cycle(messages(text))
    bits, packed = cycle(list(map(code.encode, messages(text)))), cycle(list(map(code.pack, messages(text))))
    ours, theirs = {
        "encode": (lambda: code.encode(next(plain)), lambda: encode(next(plain))),
        "decode": (lambda: code.decode(next(bits)), lambda: list(next(bits).decode(tree))),
        "decode_bytes": (lambda: code.decode_bytes(next(bits)), lambda: bytes(next(bits).decode(tree))),
        "pack": (lambda: code.pack(next(plain)), lambda: encode(next(plain)).tobytes()),
        "unpack_bytes": (lambda: code.unpack_bytes(next(packed)), lambda: bytes(next(bits).decode(tree))),
    }[method]
    ours()  # builds the tables
    assert ratio(f"`{method}`, 30 bytes", ours, theirs) >= 1


@pytest.mark.parametrize("ours", [hpack_encode, hpack_decode])
def test_hpack(ratio, text, ours):
    theirs = HuffmanEncoder(REQUEST_CODES, REQUEST_CODES_LENGTH).encode if ours is hpack_encode else decode_huffman
    inputs = cycle(messages(text) if ours is hpack_encode else list(map(hpack_encode, messages(text))))
    assert ours(first := next(inputs)) == theirs(first)
    assert ratio(f"`{ours.__name__}`, 30 bytes", lambda: ours(next(inputs)), lambda: theirs(next(inputs))) >= 10
