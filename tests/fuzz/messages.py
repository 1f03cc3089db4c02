"""`MessageCodec`: saved codecs, messages and training. huffpack and the reference must agree on each."""

import functools

from huffpack import MessageCodec
from tests.fuzz.support import REFUSED, Choices, is_sampled, outcome, reference
from tests.reference import messages
from tests.samples import log_lines

MAX_SIZE = 4096
TOKENS = [b"\0", b"\xff", b"\x12", b"abcdefgh", b"\xed\xa0\x80"]
TRAINING_COST = 20  # as many other inputs


def seeds():
    """An input is a message with its size before it, and then a saved codec without its check."""
    lines = log_lines(12)
    for saved, content in (
        (MessageCodec.train(lines).to_bytes(), lines[0]),
        (MessageCodec.train(["готово, готово"] * 3).to_bytes(), "готово".encode()),
        (messages.forge_codec({b"x" * 255: 1, b"x" * 17: 2, b"x" * 8: 18}, byte_length=18), b"x" * 200),
    ):
        for message in (content, messages.encode_content(messages.read_codec(saved), content)):
            yield bytes([len(message)]) + message + saved[:-4]


@functools.lru_cache(4)
def load(saved):
    return outcome(MessageCodec.from_bytes, saved), reference(messages.read_codec, saved)


def check(data):
    choices = Choices(data)
    message = choices.take(choices.integer())
    codec, plain = load(messages.seal(choices.rest()))
    assert (codec is REFUSED) == (plain is REFUSED)
    if codec is not REFUSED:
        assert outcome(codec.decode, message) == reference(messages.decode, plain, message)
        content = message + b"".join(token for token in plain.tokens.values() if len(token) > 1)[:300]
        text = content.decode("utf-8", "surrogateescape")
        given, content = (text, text.encode("utf-8", "surrogatepass")) if plain.is_text else (content, content)
        assert (packed := codec.encode(given)) == messages.encode_content(plain, content)
        assert codec.decode_many([packed]) == [given]
    if is_sampled(data, TRAINING_COST):
        samples = [*data.split(b"\t"), message, message]
        trained = MessageCodec.from_bytes(MessageCodec.train(samples).to_bytes())
        assert trained.decode_many(trained.encode_many(samples)) == samples
