"""Every frozen archive, through huffpack."""

from functools import partial
from itertools import product

import pytest

import huffpack
from tests import golden, reference
from tests.core.deltas.payloads import KEY, restore
from tests.reference.frames import read_frame

ENTRIES = golden.entries()
GOOD = [name for name in ENTRIES if "error" not in ENTRIES[name]]
BAD = [name for name in ENTRIES if "error" in ENTRIES[name]]
SMALL = [name for name in GOOD if len(golden.load(name)) <= 1024 and ENTRIES[name]["size"] <= 2**19]


def decoder(name):
    base = golden.base_of(name)
    return partial(restore, base=base) if base else huffpack.decompress


def files_of(name):
    """For the reference decoder. A lone file stands for any key, and the samples use these two."""
    base = golden.base_of(name)
    return base and {0: base, KEY: base}


def assert_pinned(name, content):
    assert golden.fingerprint(content).items() <= ENTRIES[name].items()


def test_every_archive_has_an_entry():
    assert {f"{path.parent.name}/{path.stem}" for path in golden.ROOT.glob("*/*.huff")} == set(ENTRIES)


@pytest.mark.parametrize("name", GOOD)
def test_good_archives_decode(name, kernel):
    assert_pinned(name, decoder(name)(golden.load(name)))


@pytest.mark.parametrize("name", BAD)
def test_bad_archives_are_refused(name, kernel):
    with pytest.raises(huffpack.HuffpackError, match=ENTRIES[name]["error"]):
        decoder(name)(golden.load(name))


@pytest.mark.parametrize("name", SMALL)
def test_every_flipped_bit_is_refused(name):
    archive, decode = bytearray(golden.load(name)), decoder(name)
    accepted = []
    for bit in range(8 * len(archive)):
        archive[bit // 8] ^= 1 << bit % 8
        try:
            decode(archive)
            accepted.append(bit)
        except huffpack.HuffpackError:
            pass
        archive[bit // 8] ^= 1 << bit % 8
    assert accepted == []


@pytest.mark.parametrize("name", SMALL)
def test_every_cut_inside_a_frame_is_a_truncation(name):
    archive = golden.load(name)
    reader, frame_ends = reference.Reader(archive), set()
    while reader.remaining:
        read_frame(reader, files_of(name))
        frame_ends.add(reader.offset)
    for decode, length in product({huffpack.decompress, decoder(name)}, set(range(len(archive))) - frame_ends):
        with pytest.raises(EOFError) as caught:
            decode(archive[:length])
        assert isinstance(caught.value, huffpack.HuffpackError)
