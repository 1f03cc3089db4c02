"""The decoder against docs/format-contexts.md: payloads of every valid shape, and forged ones behind a valid header."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import huffpack
from tests import reference
from tests.core.contexts.parts import Payload, chain, number, part, stream
from tests.reference.forge import Draft, frame
from tests.reference.frames import CONTEXTS, read_frame
from tests.samples import noise, prose
from tests.support import guarded

A, B, C = b"abc"
SHORT = b"abacabadx"
LONG = b"aab" * 1400
LAST = {A: 1}
PAIRS = {(A, A): 2, (B, A): 0}

GOOD = {
    "example": (SHORT, part(SHORT, LAST, lanes=2, lane_size=4)),
    "no-parts": (b"", Payload()),
    "one-class": (SHORT, part(SHORT, {}, classes=1)),
    "empty-lists": (SHORT, part(SHORT, {A: 255}, classes=256)),
    "more-lanes-than-bytes": (SHORT, part(SHORT, LAST, lanes=256)),
    "tiles-of-one-byte": (SHORT, part(SHORT, LAST, lane_size=1)),
    "exceptions": (LONG, part(LONG, LAST, PAIRS, classes=3, lane_size=2**20)),
    "no-exceptions": (bytes(4096), part(bytes(4096), {}, {}, classes=1)),
    "three-orders": (
        LONG + b"xyz" + SHORT,
        part(LONG, LAST, PAIRS, classes=3, lane_size=8192, size=len(LONG))
        + Payload(number(4 * 3))
        + stream(b"xyz")
        + part(SHORT, LAST),
    ),
}

# Each breaks one rule, and has the check that a decoder which overlooked the rule would find.
BAD = {
    "order-3": (SHORT, part(SHORT, LAST, head=b"\3")),
    "sized-last-part": (SHORT, part(SHORT, LAST, size=len(SHORT))),
    "part-past-the-block": (SHORT, part(SHORT + b"a", LAST, size=len(SHORT) + 1)),
    "missing-part": (SHORT + b"a", part(SHORT, LAST, size=len(SHORT))),
    "padded-number": (SHORT, part(SHORT, LAST, head=b"\x81\0")),
    "long-number": (SHORT, part(SHORT, LAST, head=b"\x81\x80\x80\x80\x10")),
    "short-order-2": (LONG[:4095], part(LONG[:4095], LAST, PAIRS, classes=3)),
    "empty-tile": (SHORT, part(SHORT, LAST, lane_field=b"\0")),
    "huge-tile": (SHORT, part(SHORT, LAST, lanes=2, lane_size=2**19 + 1)),
    "overflowing-tile": (SHORT, part(SHORT, LAST, lanes=256, lane_size=2**24)),
    "unused-class-too-high": (SHORT, part(SHORT, {A: 1, 200: 2})),
    "exception-too-high": (LONG, part(LONG, LAST, {**PAIRS, (C, C): 3}, classes=3, lane_size=8192)),
    "padded-marks": (
        LONG,
        part(LONG, LAST, PAIRS, classes=3, lane_size=8192, marks=b"\x83", classes_field=b"\0\2\0\0"),
    ),
    "lists-too-long": (SHORT, part(SHORT, LAST, lengths=[10])),
    "list-runs-into-the-next": (b"aaaa", part(b"aaaa", LAST, lists=[b"", b"aaaa"])),
    "last-list-runs-out": (bytes(5000), part(bytes(5000), {0: 1}, lanes=32, lists=[bytes(5000), b""])),
    "bytes-left-over": (SHORT, part(SHORT, LAST) + Payload(b"\0", b"")),
}


def assert_decodes(archive, content):
    out = guarded(bytes(len(content)))
    assert huffpack.decompress_into(guarded(archive), out) == len(content)
    assert out == content == reference.decompress(archive)


def test_the_example_has_the_lists_that_the_page_gives():
    assert GOOD["example"][1].stored.endswith(b"\0aaaax\0bbcd")


@pytest.mark.parametrize("name", GOOD)
def test_valid_payloads_decode(name):
    content, payload = GOOD[name]
    assert_decodes(payload.archive(content), content)


@pytest.mark.parametrize("name", BAD)
def test_each_rule_is_enforced(name):
    content, payload = BAD[name]
    archive = payload.archive(content)
    with pytest.raises(huffpack.HuffpackError, match="does not decode"):
        huffpack.decompress_into(guarded(archive), guarded(bytes(len(content))))
    with pytest.raises(reference.FormatError):
        reference.decompress(archive)


@given(
    lanes=st.sampled_from([1, 2, 7, 15, 16, 17, 32, 33, 64, 256]),
    lane_size=st.sampled_from([1, 2, 3, 63, 64, 65, 130, 4096]),
    size=st.integers(4096, 9000),
    last=st.dictionaries(st.integers(0, 7), st.integers(0, 4)),
    exceptions=st.none() | st.dictionaries(st.tuples(st.integers(0, 7), st.integers(0, 7)), st.integers(0, 4)),
)
def test_any_model_decodes(lanes, lane_size, size, last, exceptions):
    content = bytes(byte % 8 for byte in noise(size))
    assert_decodes(
        part(content, last, exceptions, lanes=lanes, lane_size=lane_size, classes=5).archive(content), content
    )


def test_a_list_that_runs_out_reveals_nothing_of_earlier_calls():
    huffpack.decompress(huffpack.compress(b"secret " * 20_000, order=1))
    content, payload = BAD["last-list-runs-out"]
    out = bytearray(len(content))
    with pytest.raises(huffpack.HuffpackError):
        huffpack.decompress_into(payload.archive(content), out)
    assert not any(out)


@pytest.fixture(params=[1, 2])
def small(request):
    """Some data, and its archive of one block that really has that order."""
    content = chain(6000, request.param, kinds=12)
    archive = huffpack.compress(content, order=request.param)
    (block,) = read_frame(reference.Reader(archive))
    assert (block.type, block.payload[0]) == (CONTEXTS, request.param)
    return content, archive, block.payload


def test_every_flipped_bit_is_refused(small):
    archive = bytearray(small[1])
    for bit in range(8 * len(archive)):
        archive[bit // 8] ^= 1 << bit % 8
        with pytest.raises(huffpack.HuffpackError):
            huffpack.decompress(archive)
        archive[bit // 8] ^= 1 << bit % 8


def test_every_cut_payload_is_refused(small):
    content, _, payload = small
    for length in range(0, len(payload), 23):
        with pytest.raises(huffpack.HuffpackError, match="does not decode"):
            huffpack.decompress(guarded(Payload(payload[:length]).archive(content)))


def test_both_decoders_refuse_the_same_mangled_payloads(small):
    content, _, payload = small
    rng = random.Random(0)
    for _ in range(60):
        mangled = bytearray(payload)
        mangled[rng.randrange(min(250, len(payload)))] = rng.randrange(256)
        archive = frame(Draft(bytes(mangled), len(content), CONTEXTS))
        try:
            expected = reference.decompress(archive)
        except reference.FormatError:
            with pytest.raises(huffpack.HuffpackError, match="does not decode"):
                huffpack.decompress(guarded(archive))
        else:
            assert huffpack.decompress(guarded(archive)) == expected


@pytest.mark.parametrize("order", [1, 2])
def test_the_encoder_follows_the_format(order):
    content = prose(150_001)
    assert reference.decompress(huffpack.compress(content, order=order)) == content
