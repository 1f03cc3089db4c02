"""What the levels make of data of every kind."""

import itertools
import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack import compress, decompress
from huffpack.core.base import kernels
from tests import reference
from tests.samples import log_lines, mask, noise, prose, skewed
from tests.support import guarded, guarded_bytes

LEVELS = range(1, 10)


def log(size):
    return b"\n".join(log_lines(size // 70 + 1))[:size]


def records(size):
    rng = random.Random(0)
    rows = ({"id": i, "name": f"user{rng.randrange(99)}", "tags": ["a", "b"][: i % 3]} for i in itertools.count())
    return json.dumps(list(itertools.islice(rows, size // 60)), indent=2).encode()[:size]


KINDS = {
    "prose": prose,
    "log": log,
    "records": records,
    "mask": mask,
    "skewed": skewed,
    "zeros": bytes,
    "period 3": lambda size: (b"abc" * size)[:size],
    "period 5000": lambda size: (noise(5000) * (size // 5000 + 1))[:size],
    "runs": lambda size: b"".join(bytes([i % 7]) * (i * 37 % 900) for i in range(size // 400))[:size],
    "two letters": lambda size: np.random.default_rng(0).integers(97, 99, size, np.uint8).tobytes(),
    "text in noise": lambda size: noise(size // 2) + prose(size // 4) + noise(size // 4, 1),
    "noise in text": lambda size: prose(size // 8) + noise(size * 3 // 4) + prose(size // 8),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [3000, 70_000, 600_000])
def test_round_trips_are_never_much_larger_than_level_0(kind, size):
    data = KINDS[kind](size)
    plain = len(compress(data))
    for level in LEVELS:
        archive = compress(data, level=level)
        assert decompress(archive) == data
        assert len(archive) <= plain * 1.005


@pytest.mark.parametrize("kind", KINDS)
def test_every_kernel_writes_the_same_bytes(kind, kernel):
    data = KINDS[kind](50_000)
    archives = [compress(data, level=level) for level in LEVELS]
    kernels.select("scalar")
    assert archives == [compress(data, level=level) for level in LEVELS]


@pytest.mark.parametrize("kind", ["prose", "log", "runs", "noise in text"])
@pytest.mark.parametrize("level", [1, 3, 9])
def test_archives_follow_the_format(kind, level):
    data = KINDS[kind](12_000)
    assert reference.decompress(compress(data, level=level)) == data


@given(
    pieces=st.lists(st.binary(min_size=1, max_size=50), min_size=1, max_size=8),
    order=st.lists(st.tuples(st.integers(0, 7), st.integers(1, 30)), max_size=40),
    level=st.sampled_from(LEVELS),
)
def test_any_arrangement_of_repeats(pieces, order, level):
    data = b"".join(pieces[i % len(pieces)] * times for i, times in order)
    assert decompress(compress(data, level=level)) == data


@pytest.mark.parametrize("level", [1, 3, 9])
def test_every_short_length(level, kernel):
    text = log(400)
    for size in range(len(text)):
        assert decompress(compress(guarded(text[:size]), level=level)) == text[:size]


@pytest.mark.parametrize("level", [1, 6])
def test_nothing_is_read_past_a_short_last_region_of_noise(level):
    data = noise(36_000)
    for size in range(1 << 15, len(data), 37):
        with guarded_bytes(data[:size]) as view:
            assert decompress(compress(view, level=level)) == data[:size]


def test_each_level_is_smaller_than_the_one_before():
    data = prose(400_000) + records(200_000) + log(200_000) + prose(400_000, 1)
    sizes = [len(compress(data, level=level)) for level in (0, 1, 2, 3, 5, 9)]
    assert sizes == sorted(set(sizes), reverse=True)


@pytest.mark.parametrize("level", [1, 9])
def test_a_repeat_of_noise_is_found(level):
    assert len(compress(noise(700_000) * 2, level=level)) < 710_000


@pytest.mark.parametrize(("level", "size"), [(1, 5 << 20), (9, 9 << 20)])
def test_many_parts_and_blocks(level, size):
    data = (prose(1_500_000) + noise(600_000) + bytes(900_000) + log(1_000_000)) * 3
    assert decompress(compress(data[:size], level=level)) == data[:size]
