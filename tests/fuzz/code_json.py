"""`Code.from_json`. A code that it accepts must work, and be written and read back as the same code."""

import math
from fractions import Fraction

from huffpack import Code
from tests.fuzz.support import JSON_TOKENS, REFUSED, outcome

TOKENS = [
    *JSON_TOKENS,
    *b'"symbols": "lengths": "codewords": "weights": {"bytes":"00"} {"float":"nan"} {"float":"-inf"}'.split(),
    *b'{"characters":["a"]} {"frozenset":[1]} {"escape":true} [1,3] 56 57 1048576'.split(),
]


def seeds():
    symbols = [None, True, 2, -2.5, math.inf, math.nan, "a", "\ud83d\ude00", b"1", (1, ("b",)), frozenset({1, "c"})]
    for code in (
        Code.from_data("abracadabra"),
        Code.from_data(b"x", escape=True),
        Code.from_weights({symbol: 1.5**rank for rank, symbol in enumerate(symbols)}, escape=True),
        Code.from_weights({("a", "b"): Fraction(1, 3), ("a", "c"): 2**70, (): 1}),
        Code.from_lengths([1, 2, 12, 56, 57, 300]),
        Code.from_codewords({"a": "1", "b": "01", "c": "00" + "10" * 40}),
    ):
        yield code.to_json().encode()
        yield code.to_json(weights=False).encode()


def check(data):
    if (code := outcome(Code.from_json, data)) is REFUSED:
        return
    text = code.to_json()
    copy = Code.from_json(text)
    assert copy == code
    assert copy.to_json() == text
    assert 0 <= code.stats().kraft_sum <= 1
    if code.weights is not None:
        assert len(code.merges()) == len(code) - 1
    message = list(code.symbols[: len(code) - code.has_escape])
    assert code.unpack(code.pack(message)) == message
    assert len(code.decode_array(code.encode(message))) == len(message)
