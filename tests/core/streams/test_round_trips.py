"""What the encoder makes: it comes back, it is small, and it is the same on every kernel."""

import zlib

import google_crc32c
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import huffpack
from huffpack.core.base import kernels
from tests import reference, samples
from tests.reference.reader import crc32c
from tests.support import guarded

UNIT, BLOCK = 2**15, 2**18
LONGEST = 2 * BLOCK + 70
# Around where sampling starts, where a remainder becomes a unit, the longest segment, and blocks.
EDGES = [2**8, 2**14, UNIT, UNIT + 2**11, 2 * UNIT, 7 * UNIT, 7 * UNIT + 2**11, BLOCK, 2 * BLOCK]
SIZES = [*range(71), *(edge + step for edge in EDGES for step in (-2, -1, 0, 1, 65))]
CORPUS = ["alice29.txt", "dickens", "kennedy.xls", "mr", "ooffice", "osdb", "ptt5", "xml"]


def drawn(weights, size, seed=0):
    weights = np.asarray(weights, float)
    return np.random.default_rng(seed).choice(len(weights), size, p=weights / weights.sum()).astype(np.uint8).tobytes()


def with_strays(data):
    """Bytes that a sample misses."""
    data = bytearray(data)
    data[5::40_001] = b"\xfe" * len(data[5::40_001])
    return bytes(data)


def patchwork(size):
    makers = [samples.prose, samples.noise, bytes, samples.mask, samples.skewed]
    return b"".join(makers[i % 5](11_000 * (i % 7 + 1)) for i in range(15))[:size]


KINDS = {
    "constant": lambda size: b"\xff" * size,
    "random": samples.noise,
    "skewed": samples.skewed,
    "prose": samples.prose,
    "mask": samples.mask,
    "half zeros": lambda size: drawn([255, *[1] * 255], size),
    "nearly random": lambda size: drawn(np.linspace(1, 2.5, 256), size),
    "halving": lambda size: drawn(0.5 ** np.arange(40), size),
    "four symbols and strays": lambda size: with_strays(drawn([1] * 4, size)),
    "constant and strays": lambda size: with_strays(bytes(size)),
    "patchwork": patchwork,
}


@pytest.fixture(scope="module", params=KINDS)
def data(request):
    return KINDS[request.param](LONGEST)


def size_bound(size):
    return size + 24 + size // 5000


def scalar_archives(pieces):
    before = kernels.active()
    kernels.select("scalar")
    try:
        return [huffpack.compress(piece) for piece in pieces]
    finally:
        kernels.select(before)


def test_every_kernel_makes_the_same_archive_and_restores_it(data, kernel):
    pieces = [data[:size] for size in SIZES]
    for piece, archive in zip(pieces, scalar_archives(pieces), strict=True):
        assert huffpack.compress(piece) == archive
        assert huffpack.decompress(archive) == piece
        assert len(archive) <= size_bound(len(piece))


def test_archives_follow_the_format(data):
    for size in (0, 1, 2, 17, 70, 255, 1000, 2**14 + 1, 2 * UNIT + 1):
        assert reference.decompress(huffpack.compress(data[:size])) == data[:size]


def test_a_frame_of_several_blocks_follows_the_format():
    data = patchwork(BLOCK + 100)
    assert reference.decompress(huffpack.compress(data)) == data


@pytest.mark.parametrize("at_end", [True, False], ids=["end", "start"])
def test_nothing_outside_the_buffers_is_touched(data, kernel, at_end):
    rooms = [guarded(bytes(size_bound(LONGEST)), at_end=at_end) for _ in range(3)]

    def place(room, content):
        view = room[len(room) - len(content) :] if at_end else room[: len(content)]
        view[:] = content
        return view

    for size in SIZES:
        archive = huffpack.compress(place(rooms[0], data[:size]))
        out = place(rooms[1], bytes(size))
        assert huffpack.decompress_into(place(rooms[2], archive), out) == size
        assert bytes(out) == data[:size]


def test_an_archive_does_not_depend_on_what_came_before(data):
    """Scratch memory and results start uninitialised, with whatever earlier calls left there."""
    for size in (70, 1001, UNIT + 1, BLOCK + 3):
        archives = set()
        for earlier in bytes(BLOCK - 1) + b"\1", b"\xff\xfe\xfd" * BLOCK, data[::-1]:
            huffpack.decompress(huffpack.compress(earlier))
            archives.add(huffpack.compress(data[:size]))
        assert len(archives) == 1


parts = st.tuples(st.integers(1, 256), st.floats(0.01, 1), st.integers(0, 70_000), st.sampled_from([1, 1, 8, 500]))


@given(st.lists(parts, max_size=5), st.integers(0, 255))
def test_any_sequence_of_distributions_comes_back(parts, shift):
    data = b"".join(
        (np.frombuffer(drawn(decay ** np.arange(kinds), size // run), np.uint8) + np.uint8(shift)).repeat(run).tobytes()
        for kinds, decay, size, run in parts
    )
    archive = huffpack.compress(data)
    assert huffpack.decompress(archive) == data
    assert len(archive) <= size_bound(len(data))
    assert [archive] == scalar_archives([data])


def test_the_check_is_crc32c(kernel):
    """Random bytes are stored as one raw chunk, so the whole check can be worked out here."""
    noise = samples.noise(40_000)
    for size in [*range(2, 70), *range(500, 530), *range(8185, 8200), 2 * 8192 + 3 * 512 + 15, 40_000]:
        archive = huffpack.compress(noise[:size])
        f = (archive[5] >> 5 & 3) + 1
        header = archive[5 : 6 + 2 * f]
        expected = google_crc32c.value(noise[:size]) ^ google_crc32c.value(b"\0" + header + bytes(8))
        assert archive[-f - 5 : -f - 1] == expected.to_bytes(4, "little")


def test_the_reference_crc_is_crc32c():
    assert crc32c(b"123456789") == 0xE3069283
    assert crc32c(samples.noise(5000)) == google_crc32c.value(samples.noise(5000))


def bits_per_byte(data):
    return 8 * len(huffpack.compress(data)) / len(data)


@pytest.mark.parametrize(("density", "most"), [(0.01, 0.1), (0.001, 0.02), (0.1, 0.49), (0.99, 0.1), (0, 0.001)])
def test_a_mask_takes_far_less_than_a_bit_a_byte(density, most):
    assert bits_per_byte(samples.mask(2**20, density)) <= most


def test_a_fax_page_goes_below_its_huffman_code(corpus):
    assert bits_per_byte(corpus("ptt5").read_bytes()) <= 1.1


def huffman_only(data):
    deflate = zlib.compressobj(memLevel=9, strategy=zlib.Z_HUFFMAN_ONLY)
    return len(deflate.compress(data) + deflate.flush())


def test_a_page_of_text_is_about_as_small_as_zlib_makes_it():
    page = samples.prose(4096)
    assert len(huffpack.compress(page)) <= 1.03 * huffman_only(page)


@pytest.mark.parametrize("record", [2, 8, 16, 64, 128, 512, 1024])
def test_sampling_does_not_fall_in_step_with_records(record):
    columns = np.frombuffer(samples.skewed(BLOCK), np.uint8).reshape(-1, record).copy()
    columns[:, : record // 2] &= 3
    assert len(huffpack.compress(columns)) <= 1.015 * huffman_only(columns.tobytes())


@pytest.mark.parametrize(
    "weights",
    [[4, 3, 3], [43, 19, 19, 19], [1] * 17, [1] * 64 + [0.84], 0.6 ** np.arange(40), 0.9 ** np.arange(100)],
    ids=["three", "four", "seventeen", "base64", "steep", "gentle"],
)
def test_groups_cost_under_a_percent(weights):
    data = drawn(weights, BLOCK)
    assert len(huffpack.compress(data)) <= 1.01 * huffman_only(data)


@pytest.mark.parametrize("length", [2048, 6000, 16_000])
def test_an_ending_of_another_kind_gets_its_own_code(length):
    body, ending = samples.prose(3 * UNIT), samples.skewed(length)
    assert len(huffpack.compress(body + ending)) <= 1.002 * len(huffpack.compress(body) + huffpack.compress(ending))


@pytest.mark.parametrize("name", CORPUS)
def test_real_files_come_back_about_as_small_as_exact_codes_make_them(corpus, name, kernel):
    data = corpus(name).read_bytes()
    archive = huffpack.compress(data)
    assert huffpack.decompress(archive) == data
    assert [archive] == scalar_archives([data])
    assert len(archive) <= 1.015 * huffman_only(data)


@pytest.mark.parametrize("seed", range(4))
def test_only_the_units_that_hold_a_stray_symbol_pay_for_it(seed):
    rng = np.random.default_rng(seed)
    bases = rng.choice(np.frombuffer(b"ACGT", np.uint8), 64 * UNIT)
    for start in range(0, len(bases), 2 * UNIT):
        bases[start + rng.integers(UNIT, size=2)] = ord("N")
    archive = huffpack.compress(bases)
    assert huffpack.decompress(archive) == bases.tobytes()
    assert 8 * len(archive) / len(bases) < 1.01 * (2 + 2.25) / 2
