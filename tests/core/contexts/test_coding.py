"""What orders 1 and 2 make of data, through every interface."""

import io
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import huffpack
from huffpack import compress, decompress
from huffpack.core.base import kernels
from tests import reference
from tests.core.contexts.parts import chain
from tests.samples import mask, noise, prose, skewed
from tests.support import guarded

PIECE = 1 << 18
BLOCK = 1 << 21
orders = pytest.mark.parametrize("order", [1, 2])

MAKERS = {
    "prose": prose,
    "noise": noise,
    "skewed": skewed,
    "mask": mask,
    "rare marks": lambda size: mask(size, 1e-5),
    "constant": lambda size: b"x" * size,
    "periodic": lambda size: (bytes(range(251)) * (size // 251 + 1))[:size],
    "order 1": lambda size: chain(size, 1),
    "order 2": lambda size: chain(size, 2),
    "all pairs": lambda size: chain(size, 2, kinds=256, choices=20),
    "ramp": lambda size: np.arange(size // 4 + 1, dtype="<u4").tobytes()[:size],
    "drifting": lambda size: (
        (np.arange(size) // 40_000 * 9 + np.frombuffer(noise(size), "u1") % 5).astype("u1").tobytes()
    ),
}


@pytest.fixture(scope="module")
def samples():
    return {name: make(BLOCK + PIECE + 1) for name, make in MAKERS.items()}


@pytest.fixture(scope="module")
def mixed(samples):
    """Three blocks, with parts of every order."""
    return samples["prose"] + samples["noise"][:700_000] + samples["order 1"][:900_001] + samples["order 2"][:800_000]


def assert_never_larger(data):
    archives = [compress(data, order=order) for order in range(3)]
    assert all(decompress(archive) == data for archive in archives)
    assert len(archives[2]) <= len(archives[1]) <= len(archives[0]) <= len(data) + 24 + len(data) // 5000


def bits_per_byte(data, order):
    return 8 * len(compress(data, order=order)) / len(data)


@pytest.mark.parametrize("name", MAKERS)
def test_a_higher_order_is_never_larger(samples, name):
    edges = [256, 1024, 4096, 16384, 65536, PIECE, BLOCK]
    for size in [*range(71), *(edge + step for edge in edges for step in (-1, 0, 1)), 65536 + 31, None]:
        assert_never_larger(samples[name][:size])


@given(st.lists(st.tuples(st.sampled_from(list(MAKERS)), st.integers(0, 18), st.integers(0, 999)), max_size=8))
def test_a_higher_order_is_never_larger_on_a_patchwork(samples, patches):
    assert_never_larger(b"".join(samples[name][: (1000 + extra << scale) // 1000] for name, scale, extra in patches))


@orders
def test_the_size_nears_the_conditional_entropy(samples, order):
    data = samples[f"order {order}"][:BLOCK]
    entropy = huffpack.context_entropy(data, order)
    assert bits_per_byte(data, order) < entropy + 0.08 < bits_per_byte(data, order - 1) - 1


def test_a_certain_byte_costs_far_less_than_a_bit(samples):
    assert bits_per_byte(samples["periodic"], 1) < 0.05


def test_small_files_gain(samples):
    data = samples["prose"][:20_000]
    assert bits_per_byte(data, 1) < 0.95 * bits_per_byte(data, 0)


def test_noise_does_not_spoil_the_text_beside_it(samples):
    text, rest = samples["prose"][: 4 * PIECE], samples["noise"][: 4 * PIECE]
    assert len(compress(text + rest, order=2)) < len(compress(text, order=2)) + len(rest) + 100


def test_corpus_sizes(corpus):
    dickens, mr = corpus("dickens").read_bytes(), corpus("mr").read_bytes()
    assert bits_per_byte(dickens, 1) <= 3.60
    assert bits_per_byte(dickens, 2) <= 2.98
    assert len(compress(mr, order=2)) < len(zlib.compress(mr, 6))


@orders
def test_the_bytes_depend_on_no_kernel_thread_count_or_earlier_call(samples, mixed, order):
    expected, before = compress(mixed, order=order, threads=1), kernels.active()
    try:
        for threads, name in enumerate(kernels.usable(), 1):
            kernels.select(name)
            compress(samples["all pairs"][: threads * 100_000], order=2)
            assert compress(mixed, order=order, threads=threads) == expected
            assert decompress(expected, threads=threads) == mixed
    finally:
        kernels.select(before)


def test_small_inputs_ignore_what_earlier_calls_left(samples):
    data = samples["prose"][:30_000]
    archives = set()
    for name in MAKERS:
        compress(samples[name][:300_000], order=2)
        archives.add(compress(data, order=2))
    assert len(archives) == 1


@orders
@pytest.mark.parametrize("size", [300, 4099, 65536, 70_001])
@pytest.mark.parametrize("at_end", [False, True])
def test_no_byte_outside_the_buffers_is_touched(samples, order, size, at_end):
    data = samples[f"order {order}"][:size]
    out = guarded(bytes(size), at_end=at_end)
    huffpack.decompress_into(guarded(compress(guarded(data, at_end=at_end), order=order), at_end=at_end), out)
    assert out == data


def test_parts_of_several_orders_follow_the_format(samples):
    data = samples["noise"][:PIECE] + samples["order 2"][:70_000]
    archive = compress(data, order=2)
    assert len(archive) < PIECE + 20_000
    assert reference.decompress(archive) == data


@orders
def test_streams_give_the_same_bytes_however_they_are_cut(mixed, order):
    expected = compress(mixed, order=order)
    compressor, sink = huffpack.Compressor(order=order), io.BytesIO()
    pieces = [mixed[start : start + 333_333] for start in range(0, len(mixed), 333_333)]
    assert b"".join(map(compressor.compress, pieces)) + compressor.flush() == expected
    with huffpack.open(sink, "wb", order=order, threads=2) as file:
        file.writelines(pieces)
    assert sink.getvalue() == expected
    decompressor = huffpack.Decompressor()
    assert b"".join(decompressor.decompress(expected[i : i + 70_001]) for i in range(0, len(expected), 70_001)) == mixed
    assert decompressor.eof


@orders
def test_a_flush_makes_all_so_far_readable(samples, order):
    data, sink = samples["order 2"][:50_000], io.BytesIO()
    with huffpack.open(sink, "wb", order=order) as file:
        file.write(data)
        file.flush()
        assert huffpack.Decompressor().decompress(sink.getvalue()) == data
        file.write(data)
    assert decompress(sink.getvalue()) == 2 * data


@orders
def test_seeking(mixed, order):
    with huffpack.open(io.BytesIO(compress(mixed, order=order))) as file:
        for position in (2 * BLOCK + 5, 0, BLOCK - 3, len(mixed) - 4, 3_000_000):
            file.seek(position)
            assert file.read(10) == mixed[position : position + 10]


def test_appending_at_other_orders(samples, tmp_path):
    data, path = samples["prose"][:50_000], tmp_path / "a.huff"
    for order in (2, 0, 1):
        with huffpack.open(path, "ab", order=order) as file:
            file.write(data)
    assert decompress(path.read_bytes()) == 3 * data


@orders
def test_the_command_line(mixed, order):
    def run(data, *options):
        command = [sys.executable, "-m", "huffpack", *options]
        return subprocess.run(command, input=data, capture_output=True, check=True).stdout

    archive = run(mixed, "--order", str(order), "-T2")
    assert archive == compress(mixed, order=order)
    assert run(archive, "-d") == mixed


@pytest.mark.parametrize("second_share", [0, 0.05, 0.15, 0.4])
@pytest.mark.parametrize("concentration", [0.05, 0.5, 5])
def test_order_1_is_passed_over_only_where_it_loses(concentration, second_share):
    """Chains in which the byte before the last matters from not at all to much."""
    rng = np.random.default_rng(5)
    followers = np.array([rng.choice(24, 64, p=row) for row in rng.dirichlet([concentration] * 24, 24)]).tolist()
    chain = [0, 1]
    for draw, far in zip(rng.integers(64, size=60_000).tolist(), rng.random(60_000) < second_share, strict=True):
        chain.append((chain[-2] + 1) % 24 if far else followers[chain[-1]][draw])
    data = bytes(chain)
    first, second = (huffpack.compress(data, order=order) for order in (1, 2))
    assert len(second) <= len(first) and huffpack.decompress(second) == data


@pytest.mark.parametrize("page", [256, 512, 2048, 4096])
@pytest.mark.parametrize("size", [1 << 16, 1 << 17, 1 << 20])
def test_a_higher_order_is_never_larger_on_pages_in_step_with_the_lanes(samples, page, size):
    head, body = (np.frombuffer(samples[name], "u1", size) for name in ("noise", "order 1"))
    for share in (0.05, 0.5, 0.9):
        assert_never_larger(np.where(np.arange(size) % page < share * page, head, body).tobytes())


@pytest.mark.parametrize("kinds", [2, 4, 16])
@pytest.mark.parametrize("length", [1 << 15, 1 << 17, 300_000])
def test_a_higher_order_is_never_larger_where_the_statistics_change(kinds, length):
    """A lower order can follow such changes with new codes, and so beat the entropy of the whole."""
    assert_never_larger(b"".join(chain(length, 1, kinds, 3, seed) for seed in range(BLOCK // 2 // length)))


@orders
def test_lists_that_are_far_longer_than_the_sample_suggests(samples, order):
    """Samples seldom reach the last bytes of every 512, which here have contexts of their own."""
    usual, rare = (np.frombuffer(samples[name], "u1", BLOCK) for name in ("order 1", "order 2"))
    data = np.where(np.arange(BLOCK) % 512 < 496, usual, rare + 100).tobytes()
    archive = compress(data, order=order)
    assert decompress(archive) == data and len(archive) < len(compress(data)) / 2


def test_more_kinds_of_triples_than_can_be_counted():
    data = chain(BLOCK, 2, kinds=120, choices=100)
    archive = compress(data, order=2)
    assert decompress(archive) == data and len(archive) <= len(compress(data, order=1))


def test_a_wide_alphabet_is_learned_from_a_larger_sample():
    """Its contexts are so many that a sample of the usual size would miss most of them."""
    data = chain(BLOCK, 2, kinds=256)
    assert bits_per_byte(data, 2) < 5.3
