"""Training, and what a trained codec says of itself."""

import copy
import os
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from huffpack import Code, MessageCodec
from tests.reference import messages
from tests.samples import log_lines, noise, prose

LINES, UNSEEN = log_lines(2000), log_lines(500, seed=5)
CODEC = MessageCodec.train(LINES)


def total_size(codec, lines):
    packed = codec.encode_many(lines)
    assert codec.decode_many(packed) == lines
    return sum(map(len, packed))


def tokens_of(codec):
    return list(messages.read_codec(codec.to_bytes()).tokens.values())


def test_tokens_beat_a_code_of_bytes_on_unseen_lines():
    code = Code.from_data(b"".join(LINES), escape=True)
    assert total_size(CODEC, UNSEEN) < sum(len(code.pack(line)) for line in UNSEEN) / 5


def test_the_same_samples_give_the_same_codec_in_any_process():
    program = "import huffpack, sys; sys.stdout.buffer.write(huffpack.MessageCodec.train(sys.stdin.buffer).to_bytes())"
    lines = [line + b"\n" for line in LINES]
    for seed in ("1", "2"):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        saved = subprocess.check_output([sys.executable, "-c", program], input=b"".join(lines), env=environment)
        assert saved == MessageCodec.train(lines).to_bytes()


@pytest.mark.parametrize(
    "samples", [[b""], [b"a"], [b"one sample"], [b"", b""], [b"a", b"b"], [bytes(100_000)], [noise(50_000)], LINES[:3]]
)
def test_any_samples_give_a_codec_for_any_message(samples):
    lines = [*samples, *UNSEEN[:20], bytes(range(256)), b""]
    assert total_size(MessageCodec.train(samples), lines) <= sum(map(len, lines)) + len(lines)


def test_identical_samples_become_one_token():
    assert len(MessageCodec.train([LINES[0]] * 50).encode(LINES[0])) == 1


@pytest.mark.parametrize("max_tokens", [256, 257, 400])
def test_max_tokens(max_tokens):
    assert len(tokens_of(MessageCodec.train(LINES, max_tokens=max_tokens))) == max_tokens


def test_the_saved_codec_is_small_even_if_its_tokens_are_long():
    samples = [noise(200, seed) for seed in range(1500)] * 6
    assert 100_000 < len(MessageCodec.train(samples).to_bytes()) <= 110_000


def test_the_most_tokens():
    samples = [bytes(row) for row in np.frombuffer(noise(12 * 25_000), np.uint8).reshape(-1, 12)] * 8
    codec = MessageCodec.train(samples, max_tokens=65536)
    assert len(tokens_of(codec)) > 32768
    assert total_size(codec, samples[:1000]) < 12 * 1000


@pytest.mark.parametrize(("count", "repeats"), [(150_000, 5), (1000, 1000)])
def test_a_long_stream_is_sampled_evenly_in_flat_memory(count, repeats):
    late = prose(300)

    def stream():
        for number in range(count):
            yield b"%d %s" % (number, LINES[number % 2000] * repeats if number < 0.9 * count else late * (repeats // 5))

    tracemalloc.start()
    codec = MessageCodec.train(stream())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 60e6
    assert len(codec.encode(b"%d %s" % (count - 1, late))) < len(late) / 4


@pytest.mark.parametrize(
    ("samples", "options", "kind", "error"),
    [
        ([], {}, ValueError, "no samples"),
        ("text", {}, TypeError, "not one str"),
        ([b"a", "b"], {}, TypeError, "expected bytes, not str"),
        (["a", b"b"], {}, TypeError, "expected str, not bytes"),
        ([1, 2], {}, TypeError, "not int"),
        ([("a row",)], {}, TypeError, "str or bytes, not tuple"),
        ([b"a"], {"max_tokens": 255}, ValueError, "from 256"),
        ([b"a"], {"max_tokens": 65537}, ValueError, "to 65,536"),
        ([b"a"], {"max_tokens": 300.0}, TypeError, "integer"),
    ],
)
def test_bad_arguments(samples, options, kind, error):
    with pytest.raises(kind, match=error):
        MessageCodec.train(samples, **options)


def test_stats_count_tokens():
    codec = MessageCodec.from_bytes(messages.forge_codec({b"ab": 2, b"abc": 3}))
    stats = codec.stats([b"abcab", b"", b"ab!"])
    assert (stats.alphabet_size, stats.entropy, stats.average_length) == (3, pytest.approx(1.5), 4)
    assert stats.kraft_sum == 7 / 8
    assert codec.stats([]).alphabet_size == 0


def test_the_code_is_close_to_the_entropy_of_its_samples():
    stats = CODEC.stats(LINES)
    assert stats.entropy < stats.average_length < stats.entropy + 0.3


def test_a_codec_is_an_immutable_value():
    for other in (pickle.loads(pickle.dumps(CODEC)), copy.deepcopy(CODEC), MessageCodec.from_bytes(CODEC.to_bytes())):
        assert (other, hash(other)) == (CODEC, hash(CODEC))
        assert other.encode_many(UNSEEN) == CODEC.encode_many(UNSEEN)
    assert b"huffpack.codes" not in pickle.dumps(CODEC)
    assert MessageCodec.train(["a"]) != MessageCodec.train([b"a"])
    assert repr(MessageCodec.train(["a"])) == "<MessageCodec for str, 256 tokens>"
    with pytest.raises(AttributeError):
        CODEC.tokens = []
    for make in (MessageCodec, lambda: MessageCodec.__new__(MessageCodec).encode(b"")):
        with pytest.raises(TypeError, match="train or from_bytes"):
            make()


def test_a_table_does_not_pass_for_its_column():
    """A DataFrame would give the names of its columns, and the rows of its array the addresses of its cells."""
    frame = pd.DataFrame({"url": [b"a", b"b"]})
    for call in (MessageCodec.train, CODEC.encode_many, CODEC.decode_many, CODEC.stats):
        for table in (frame, frame.to_numpy()):
            with pytest.raises(TypeError, match="give one column"):
                call(table)
    assert CODEC.decode_many(CODEC.encode_many(frame.url)) == [b"a", b"b"]
