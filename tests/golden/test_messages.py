"""The frozen codecs and messages of messages/, through huffpack and through the reference decoder.

cases.json has an entry for each NAME.codec. A bad codec's gives a pattern that huffpack's error matches. A good one's
lists messages in hex: under "written" with the content that encodes to them, under "accepted" with the content that
they only decode to, and under "refused". Never change one: users hold codecs and messages like it.
"""

import json
import pickle

import pytest

from huffpack import HuffpackError, MessageCodec, TruncatedError
from tests import golden
from tests.reference import FormatError, messages

FOLDER = golden.ROOT / "messages"
CASES = json.loads((FOLDER / "cases.json").read_bytes())
GOOD = [name for name in CASES if "error" not in CASES[name]]
BAD = [name for name in CASES if "error" in CASES[name]]


def load(name):
    return (FOLDER / f"{name}.codec").read_bytes()


def pairs(entries, is_text):
    """The content of a message of bytes stands in cases.json as Latin-1."""
    return [(bytes.fromhex(packed), text if is_text else text.encode("latin-1")) for packed, text in entries.items()]


def test_every_codec_has_an_entry():
    assert {path.stem for path in FOLDER.glob("*.codec")} == set(CASES)


@pytest.mark.parametrize("name", GOOD)
def test_good_codecs_and_their_messages(name):
    case, codec, plain = CASES[name], MessageCodec.from_bytes(load(name)), messages.read_codec(load(name))
    for packed, content in pairs(case["written"], plain.is_text):
        assert codec.encode(content) == packed
    for packed, content in pairs(case["written"] | case["accepted"], plain.is_text):
        assert codec.decode(packed) == messages.decode(plain, packed) == content
    for packed in map(bytes.fromhex, case["refused"]):
        with pytest.raises(HuffpackError, match="not a message"):
            codec.decode(packed)
        with pytest.raises(FormatError):
            messages.decode(plain, packed)


@pytest.mark.parametrize("name", BAD)
def test_bad_codecs_are_refused(name):
    with pytest.raises(HuffpackError, match=CASES[name]["error"]):
        MessageCodec.from_bytes(load(name))
    with pytest.raises(FormatError):
        messages.read_codec(load(name))


def test_a_pickle_loads():
    assert pickle.loads((FOLDER / "example.pickle").read_bytes()).to_bytes() == load("example")


@pytest.mark.parametrize("name", ["example", "text"])
def test_every_flipped_bit_and_every_cut_is_refused(name):
    saved = load(name)
    for bit in range(8 * len(saved)):
        with pytest.raises(HuffpackError):
            MessageCodec.from_bytes((int.from_bytes(saved) ^ 1 << bit).to_bytes(len(saved)))
    for size in range(len(saved)):
        with pytest.raises(TruncatedError):
            MessageCodec.from_bytes(saved[:size])
