"""Encoding and decoding, against the reference and at the edges."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack import HuffpackError, MessageCodec
from tests.fuzz.support import REFUSED, outcome, reference
from tests.reference import messages
from tests.samples import log_lines, noise
from tests.support import guarded

LINES = log_lines(3000, seed=1)
CODEC = MessageCodec.train(log_lines(2000))
TEXT_CODEC = MessageCodec.train([line.decode() + " → готово" for line in log_lines(500)])
PLAIN = messages.read_codec(CODEC.to_bytes())


def test_the_example_of_the_format():
    codec = MessageCodec.from_bytes(messages.forge_codec({b"ab": 2, b"abc": 3}))
    assert [packed.hex() for packed in codec.encode_many([b"abcab", b"ab!", b"!", b""])] == ["47", "1c3f", "ff21", ""]


def test_batches_give_what_single_calls_do():
    lines = [*LINES, b"", noise(5000), b"".join(LINES) * 20, *LINES]
    packed = CODEC.encode_many(iter(lines))
    assert packed == list(map(CODEC.encode, lines))
    assert CODEC.decode_many(iter(packed)) == list(map(CODEC.decode, packed)) == lines
    assert CODEC.encode_many([]) == CODEC.decode_many([]) == []


@given(st.lists(st.one_of(st.binary(max_size=9), st.sampled_from(LINES).map(lambda line: line[len(line) % 23 :]))))
def test_bytes_follow_the_format(pieces):
    message = b"".join(pieces)
    packed = CODEC.encode(message)
    assert packed == messages.encode_content(PLAIN, message)
    assert CODEC.decode(packed) == messages.decode(PLAIN, packed) == message


@pytest.mark.parametrize("seed", range(8))
def test_the_longest_token_is_taken(seed):
    """Tokens of two letters, one of them NUL, share long prefixes and end at every place of the matcher's steps."""
    rng = random.Random(seed)
    stems = [bytes(rng.choices(b"\0a", [1, 2 + seed], k=255)) for _ in range(12)]
    tokens = {stem[: rng.randint(2, rng.choice([9, 26, 255]))] for stem in stems for _ in range(8)}
    saved = messages.forge_codec(dict.fromkeys(tokens, 9) | {b"\0": 4, b"a": 4})
    codec, plain = MessageCodec.from_bytes(saved), messages.read_codec(saved)
    texts = [stem[:size] for stem in stems[:2] for size in range(256)]
    texts += [b"".join(rng.choice(stems)[: rng.randint(1, 60)] for _ in range(4)) for _ in range(50)]
    packed = codec.encode_many(texts)
    assert packed == [messages.encode_content(plain, text) for text in texts]
    assert codec.decode_many(packed) == texts


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_comes_back(text):
    assert TEXT_CODEC.decode(TEXT_CODEC.encode(text)) == text


def test_surrogates_stay_as_they_were():
    texts = ["\ud800", "\ud83d\ude00", "\U0001f600", "a\udc80\0", ""]
    assert TEXT_CODEC.decode_many(TEXT_CODEC.encode_many(texts)) == texts


def test_no_message_grows_by_more_than_a_byte():
    for size in [*range(300), 3000, 3319, 3320, 3321, 4096, 100_000]:
        packed = CODEC.encode(message := noise(size, size))
        assert len(packed) <= size + 1
        assert CODEC.decode(packed) == message


def test_a_message_of_100_megabytes():
    message = b"\n".join(LINES) * 390
    assert len(message) > 100e6
    packed = CODEC.encode(message)
    assert len(packed) < len(message) / 4
    assert CODEC.decode(packed) == message


def test_the_greatest_expansion():
    codec = MessageCodec.from_bytes(messages.forge_codec({b"x" * 255: 1}, byte_length=18))
    for size in (1, 2, 3, 100):
        assert codec.decode(bytes(size)) == b"x" * 255 * 8 * size
    assert codec.decode(codec.encode(message := noise(10_000))) == message


def test_any_buffer_is_taken():
    line, packed = LINES[0], CODEC.encode(LINES[0])
    for wrap in (bytearray, memoryview, guarded, lambda data: np.repeat(np.frombuffer(data, np.uint8), 2)[::2]):
        assert CODEC.encode(wrap(line)) == packed
        assert CODEC.decode_many([wrap(packed)]) == [line]


def test_a_batch_may_reuse_one_buffer():
    def refill():
        buffer = bytearray()
        for line in LINES[:9]:
            buffer[:] = line
            yield buffer

    assert CODEC.decode_many(CODEC.encode_many(refill())) == LINES[:9]
    assert MessageCodec.train(refill()) == MessageCodec.train(LINES[:9])


@pytest.mark.parametrize(
    ("call", "argument", "error"),
    [
        (CODEC.encode, "text", "expected bytes, not str"),
        (CODEC.encode, 5, "expected bytes, not int"),
        (CODEC.encode, None, "expected bytes, not NoneType"),
        (CODEC.encode_many, [b"", "text"], "expected bytes, not str"),
        (CODEC.encode_many, b"bytes", "not one bytes"),
        (CODEC.stats, ["text"], "expected bytes, not str"),
        (TEXT_CODEC.encode, b"bytes", "expected str, not bytes"),
        (TEXT_CODEC.encode_many, "text", "not one str"),
        (TEXT_CODEC.decode, "text", "expected bytes, not str"),
        (TEXT_CODEC.decode_many, b"", "not one bytes"),
    ],
)
def test_the_wrong_type_is_refused(call, argument, error):
    with pytest.raises(TypeError, match=error):
        call(argument)


@pytest.mark.parametrize("codec", [CODEC, TEXT_CODEC])
def test_random_bits_are_judged_as_by_the_reference(codec):
    rng, plain = random.Random(0), messages.read_codec(codec.to_bytes())
    inputs = [rng.randbytes(rng.randrange(20)) + b"\xff" * rng.choice([0, 0, 0, 1]) for _ in range(3000)]
    results = [outcome(codec.decode, data) for data in inputs]
    assert results == [reference(messages.decode, plain, data) for data in inputs]
    assert 100 < results.count(REFUSED) < 2900


@pytest.mark.parametrize("bad", [b"\0\xff\xff\xff", b"\xff\xc3"])
def test_a_batch_names_its_first_bad_item(bad):
    with pytest.raises(HuffpackError, match="item 5,000 is not a message"):
        TEXT_CODEC.decode_many([TEXT_CODEC.encode("good")] * 5000 + [bad, b"\0\xff\xff\xff"])


def test_threads_share_a_codec():
    codec, expected, start = MessageCodec.from_bytes(CODEC.to_bytes()), CODEC.encode_many(LINES), threading.Barrier(4)

    def work(_):
        start.wait()
        return all(codec.encode_many(LINES) == expected and codec.decode_many(expected) == LINES for _ in range(10))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(4)))


@pytest.mark.parametrize(
    ("stem", "count", "error"), [(b"", 65536 - 255, "65,537 tokens"), (b"x" * 253, 16448, "tokens are too long")]
)
def test_a_codec_past_the_limits_is_refused(stem, count, error):
    entries = [(18, 0, bytes([byte])) for byte in range(256)] + [(18, 1, (stem + b"\0\0\0")[1:255])]
    size = len(entries[-1][2]) + 1
    entries += [(18, size - 1, bytes([n % 256])) if n % 256 else (18, size - 2, n.to_bytes(2)) for n in range(1, count)]
    with pytest.raises(HuffpackError, match=error):
        MessageCodec.from_bytes(messages.forge_entries(entries))
