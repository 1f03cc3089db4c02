"""Blocks with matches that no encoder wrote."""

import random

import pytest

from huffpack import HuffpackError, decompress, decompress_into
from tests import reference
from tests.core.matches.parts import BAD, GOOD, draft, part
from tests.reference.forge import frame
from tests.support import guarded


@pytest.mark.parametrize("name", GOOD)
def test_all_that_the_format_allows(name, kernel):
    payload, content = GOOD[name]
    assert decompress(frame(draft(payload, len(content), content))) == content


@pytest.mark.parametrize("name", BAD)
def test_what_it_does_not_allow(name, kernel):
    payload, content = BAD[name]
    with pytest.raises(HuffpackError, match="does not decode"):
        decompress(frame(draft(payload, len(content), content)))


def random_sequences(rng):
    sequences, size = [], 0
    for _ in range(rng.choice([1, 20, 600, 1100])):
        literals = rng.randbytes(rng.choice([0, 0, 1, 6, 7, 32, 33, 70, 262]) or not size)
        size += len(literals)
        offset = min(rng.choice([1, 2, 3, 31, 32, 33, 63, 64, 65, rng.randrange(1, 99_999)]), size)
        offset = -rng.randint(1, min(len(sequences), 8)) if sequences and rng.random() < 0.3 else offset
        sequences.append((literals, rng.choice([2, 3, 8, 31, 32, 33, 63, 64, 65, 288]), offset))
        size += sequences[-1][1]
    return sequences, size


@pytest.mark.parametrize("at_end", [False, True])
def test_random_sequences_stay_within_their_output(kernel, at_end):
    rng = random.Random(0)
    for _ in range(8):
        sequences, size = random_sequences(rng)
        archive = frame(draft(part(*sequences), size))
        out = guarded(bytes(size), at_end=at_end)
        decompress_into(guarded(archive), out)
        assert out == reference.decompress(archive)


@pytest.mark.parametrize("at_end", [False, True])
def test_damage_neither_escapes_nor_shows_the_old_output(kernel, at_end):
    rng = random.Random(1)
    for _ in range(150):
        sequences = [(b"ab", rng.choice([2, 30, 40, 400]), rng.choice([1, 2])) for _ in range(rng.randrange(1, 40))]
        payload, size = bytearray(part(*sequences)), sum(2 + length for _, length, _ in sequences)
        payload[rng.randrange(len(payload))] = rng.choice([0, 1, 9, 31, 127, 128, 224, 255])
        outs = [guarded(bytes([old]) * size, at_end=at_end) for old in (0xAA, 0x55)]
        for out in outs:
            with pytest.raises(HuffpackError):
                decompress_into(frame(draft(bytes(payload), size, b"?" * size)), out)
        assert outs[0] == outs[1]
