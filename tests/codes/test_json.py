import json
import math
from collections import namedtuple
from fractions import Fraction

import pytest

from huffpack import Code, HuffpackError, TruncatedError


def document(**fields):
    return json.dumps({"format": "huffpack-code", "version": 1, "symbols": ["a", "b"], **fields})


def test_symbols_keep_their_types():
    symbols = [1, "1", b"1", None, (1, 2), False, 2.0, 2**80, math.inf, math.nan, "\ud83d\ude00", "\U0001f600"]
    code = Code.from_data([*symbols, ((), (b"", None)), frozenset([3, 4])], escape=True)
    text = code.to_json()
    json.loads(text, parse_constant=pytest.fail)
    twin = Code.from_json(text)
    assert (twin, repr(twin.symbols), twin.stats(), twin.to_json()) == (code, repr(code.symbols), code.stats(), text)


def test_the_form_is_fixed():
    text = '{"format":"huffpack-code","version":1,"symbols":["a","b","c"],"lengths":[1,2,2],"weights":[2,1,1]}'
    code = Code.from_data("aabc")
    assert code.to_json() == text
    for saved in (text, "\ufeff" + text + "\r\n", text.encode("utf-8-sig"), text.encode("utf-16")):
        assert Code.from_json(saved) == code
    assert Code.from_json(code.to_json(weights=False)).weights is None


@pytest.mark.parametrize(
    "code",
    [
        Code.from_codewords({"a": "1", "b": "01" * 50}),
        Code.from_lengths([1, 100, 100]),
        Code.from_weights([Fraction(1, 3), 10**30, 1]),
        Code.from_weights([0.1, 0.2, 0.3, 0.9], max_length=2),
    ],
)
def test_every_kind_of_code_round_trips(code):
    twin = Code.from_json(code.to_json())
    assert (twin.codewords, twin.weights) == (code.codewords, code.weights)


def test_a_type_that_would_change_is_refused():
    with pytest.raises(TypeError, match="Pair is not one of"):
        Code.from_data([namedtuple("Pair", "a b")(1, 2)]).to_json()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{]", "not valid JSON"),
        (b"\xff{}", "no valid code"),
        pytest.param("[" * 100_000 + "]" * 100_000, "no valid code", id="nested"),
        ("[]", "not a code"),
        (document(version=2), "newer huffpack"),
        (document(version="1"), "version '1'"),
        (document(), "either"),
        (document(lengths=[1, 1], codewords=["0", "1"]), "either"),
        (document(symbols="ab", lengths=[1, 1]), "list of"),
        (document(symbols=[1, 1.0], lengths=[1, 1]), "listed twice"),
        (document(symbols=[{"pickle": "x"}], lengths=[1]), "not a symbol"),
        (document(symbols=[{"bytes": "zz"}], lengths=[1]), "no valid code"),
        (document(lengths=[1]), "each of the 2 symbols"),
        (document(lengths=None), "each of the 2 symbols"),
        (document(lengths=[1, "1"]), "length of 'b'"),
        (document(lengths=[1, True]), "length of 'b'"),
        (document(lengths=[1, 2**60]), "length of 'b'"),
        (document(codewords=["1", "10"]), "clash"),
        (document(codewords=["1", None]), "codeword of 'b'"),
        (document(lengths=[1, 1], weights=[1, -1]), "'b' is -1"),
        (document(lengths=[1, 1], weights=[1, 0]), "have weight"),
        (document(lengths=[1, 1], weights=[1, [1, 0]]), "no valid code"),
        (document(lengths=[1, 1], weights=[1, {}]), "weight of 'b'"),
    ],
)
def test_malformed_json(text, message):
    with pytest.raises(HuffpackError, match=message):
        Code.from_json(text)


def test_every_proper_prefix_is_truncated():
    text = Code.from_weights({"a\n\xe9": 0.5, None: 1e-9, -3: 2, (True, False): 1}).to_json()
    for size in range(len(text)):
        with pytest.raises(TruncatedError):
            Code.from_json(text[:size])
