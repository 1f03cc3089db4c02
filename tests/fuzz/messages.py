"""`MessageCodec`: saved codecs, messages and training. huffpack and the reference must agree on each.

An input is a byte that says where the codec comes from, a message with its size before it, and then the codec: its
saved form without the check, or the tokens that it has besides the bytes.
"""

import functools

import numpy as np

from huffpack import MessageCodec
from huffpack.codes.messages import storage
from tests.fuzz.support import REFUSED, Choices, exact, is_sampled, outcome, reference
from tests.reference import messages
from tests.samples import log_lines

MAX_SIZE = 2048
TOKENS = [b"\0", b"\xff", b"\x12", b"\t", b"abcdefgh", b"\xed\xa0\x80"]
REFERENCE_COST, TRAINING_COST = 15, 100  # as many other inputs
AS_SAVED, RESIZED, FROM_TOKENS, READY = range(4)
SINGLE_BYTES = [bytes([byte]) for byte in range(256)]
CODECS = [
    MessageCodec.train(log_lines(12)).to_bytes(),
    MessageCodec.train(["готово, готово"] * 3).to_bytes(),
    messages.forge_codec({b"x" * 255: 1, b"x" * 17: 2, b"x" * 8: 18}, byte_length=18),
]


def seeds():
    for number, content in enumerate([log_lines(12)[0], "готово".encode(), b"x" * 200]):
        for message in content, MessageCodec.from_bytes(CODECS[number]).encode("готово" if number == 1 else content):
            start = bytes([len(message)]) + message
            yield from (bytes([source]) + start + CODECS[number][:-4] for source in (AS_SAVED, RESIZED))
            yield bytes([READY]) + start + bytes([number])
            yield bytes([FROM_TOKENS]) + start + b"\0\x09\x03" + content[:20] + b"\t\x11" + content[:99] + b"\t\2ab"


def draw_codec(source, choices):
    if source == READY:
        return choices.pick(CODECS)
    if source == FROM_TOKENS:  # each with its code length before it, and a tab after it
        is_text, byte_length = choices.integer() & 1, choices.integer() % 19
        lengths = dict.fromkeys(SINGLE_BYTES, byte_length)
        lengths |= {entry[1:256]: entry[0] % 19 for entry in choices.rest().split(b"\t") if entry[1:]}
        tokens = sorted(lengths)
        return storage.dump(storage.Vocabulary(tokens, np.array([*map(lengths.get, tokens)]), is_text))
    body = choices.rest()
    if source == RESIZED and (suffixes := len(body) - 14 - 3 * int.from_bytes(body[6:10], "little")) >= 0:
        body = body[:10] + suffixes.to_bytes(4, "little") + body[14:]
    return messages.seal(body)


load = functools.lru_cache(16)(functools.partial(outcome, MessageCodec.from_bytes))
load_plainly = functools.lru_cache(16)(functools.partial(reference, messages.read_codec))


def check(data):
    choices = Choices(data)
    source, message = choices.integer() % 4, choices.take(choices.integer())
    codec = load(saved := draw_codec(source, choices))
    if codec is not REFUSED:
        decoded, content = outcome(codec.decode, exact(message)), data * (1 + len(message) % 4 * 3)
        given = content.decode("utf-8", "surrogateescape") if saved[5] else content
        assert codec.decode(packed := codec.encode(given)) == given
        assert codec.encode_many([given, given]) == [packed, packed]
        assert outcome(codec.decode_many, [packed, message]) == (REFUSED if decoded is REFUSED else [given, decoded])
    if is_sampled(data, REFERENCE_COST):
        plain = load_plainly(saved)
        assert (codec is REFUSED) == (plain is REFUSED)
        if codec is not REFUSED:
            assert decoded == reference(messages.decode, plain, message)
            content = given[:60].encode("utf-8", "surrogatepass") if plain.is_text else given[:60]
            assert codec.encode(given[:60]) == messages.encode_content(plain, content)
    if is_sampled(data, TRAINING_COST):
        samples = [*data.split(b"\t"), message, message]
        trained = MessageCodec.from_bytes(MessageCodec.train(samples).to_bytes())
        assert trained.decode_many(trained.encode_many(samples)) == samples
