"""compress() and decompress() beside OpenZL's huff0 and PivCo coders."""

import sysconfig
import zlib
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import openzl.ext as zl
import pytest

import huffpack
from tests import samples

MIB = 1 << 20
MADE = {
    "prose": lambda: samples.prose(4 * MIB),
    "skewed": lambda: samples.skewed(4 * MIB),
    "mask": lambda: samples.mask(4 * MIB),
}


class Peer:
    """One of OpenZL's graphs at its best: contexts reused, only the content checksummed, and no copy of its output."""

    def __init__(self, graph):
        self.compressor = zl.Compressor()
        self.compressor.select_starting_graph(self.compressor.get_graph(graph))
        self.context = zl.CCtx()
        self.context.set_parameter(zl.CParam.StickyParameters, 1)
        self.context.ref_compressor(self.compressor)
        self.context.set_parameter(zl.CParam.FormatVersion, zl.MAX_FORMAT_VERSION)
        self.context.set_parameter(zl.CParam.CompressedChecksum, 2)
        self.decompress = zl.DCtx().decompress

    def compress(self, data):
        return self.context.compress([zl.Input(zl.Type.Serial, data)])


PEERS = {"huff0": Peer("zl.huffman_huf0"), "PivCo": Peer("zl.huffman_pivco")}


def names(config):
    folder = config.getoption("--corpus")
    return sorted(path.name for path in folder.iterdir() if path.is_file()) if folder else list(MADE)


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", names(metafunc.config))


@pytest.fixture(scope="module")
def load(corpus):
    return cache(lambda name: corpus(name, MADE.get(name)))


def race_to_compress(race, data):
    peers = {name: partial(peer.compress, data) for name, peer in PEERS.items()}
    return race(partial(huffpack.compress, data, threads=1), peers)


def race_to_decompress(race, data):
    packed = huffpack.compress(data)
    assert huffpack.decompress(packed) == data
    peers = {name: partial(peer.decompress, peer.compress(data)) for name, peer in PEERS.items()}
    return race(partial(huffpack.decompress, packed, threads=1), peers)


DIRECTIONS = {"compress": race_to_compress, "decompress": race_to_decompress}
both_ways = pytest.mark.parametrize("direction", DIRECTIONS)


@pytest.fixture(params=["best", "avx2"])
def column(request, use_kernel, direction):
    """Runs a test on the CPU's best kernels and on AVX2, and is the heading for its ratio."""
    if request.param == "best":
        return direction
    use_kernel(request.param)
    return f"{direction}, AVX2"


@both_ways
def test_whole_files(race, record, load, name, direction, column):
    result = DIRECTIONS[direction](race, load(name))
    record("bytes", name, {column: result.ratio}, mean=True)
    if column == direction:
        record("bytes in MB/s and bits", name, {f"{direction}, MB/s": result.speed(len(load(name)))})


def test_size(record, load, name):
    data = load(name)
    size, theirs = len(huffpack.compress(data)), len(PEERS["huff0"].compress(data))
    figures = {"bits a byte": 8 * size / len(data), "size ÷ huff0's": size / theirs}
    record("bytes in MB/s and bits", name, figures, digits=3)


def middle_slices(config, load):
    return [data[max(0, len(data) - MIB) // 2 :][:MIB] for data in map(load, names(config))]


@both_ways
def test_slices(request, race, record, load, direction, column):
    ratios = [DIRECTIONS[direction](race, data).ratio for data in middle_slices(request.config, load)]
    record("short inputs", "1 MiB of each file, geometric mean", {column: geometric_mean(ratios)})
    record("short inputs", "1 MiB of the worst file", {column: min(ratios)})


@pytest.fixture
def text(corpus):
    return corpus("alice29.txt", MADE["prose"])[10_000:]


@pytest.mark.parametrize("size", [200, 4096])
@both_ways
def test_short_text(race, record, text, direction, column, size):
    record("short inputs", f"{size:,} bytes of text", {column: DIRECTIONS[direction](race, text[:size]).ratio})


def test_size_of_special_cases(record, text):
    for case, data in {"a random 1 % mask": samples.mask(MIB), "4,096 bytes of text": text[:4096]}.items():
        deflate = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        size, theirs = len(huffpack.compress(data)), len(deflate.compress(data) + deflate.flush())
        figures = {"bits a byte": 8 * size / len(data), "size ÷ zlib's `Z_HUFFMAN_ONLY`": size / theirs}
        record("special sizes", case, figures, digits=3)


@pytest.mark.parametrize("kernel", ["sse42", "scalar"])
@both_ways
def test_older_cpus(request, race, record, load, use_kernel, direction, kernel):
    use_kernel(kernel)
    ratios = [DIRECTIONS[direction](race, data).ratio for data in middle_slices(request.config, load)]
    record("older CPUs", f"`{kernel}`", {direction: geometric_mean(ratios)})


OTHER_FILES = {
    "Python's standard library, as source": lambda: Path(sysconfig.get_path("stdlib")).glob("*.py"),
    "numpy's C headers": lambda: Path(np.get_include()).rglob("*.h"),
    "numpy's compiled modules": lambda: Path(np.__file__).parent.rglob(f"*{sysconfig.get_config_var('EXT_SUFFIX')}"),
}


@pytest.mark.parametrize("kind", OTHER_FILES)
@both_ways
def test_files_outside_the_corpus(race, record, kind, direction, column):
    data = b"".join(path.read_bytes() for path in sorted(OTHER_FILES[kind]()))[: 8 * MIB]
    record("other files", kind, {column: DIRECTIONS[direction](race, data).ratio})


def mix(config, load, size):
    files = b"".join(map(load, names(config)))
    return (files * (size // len(files) + 1))[:size]


@pytest.mark.parametrize("size", [4096, MIB, 64_000_000])
def test_writable_buffer(request, race, record, load, size):
    data = mix(request.config, load, size)
    writable, frozen = (partial(huffpack.compress, buffer, threads=1) for buffer in (bytearray(data), data))
    record(
        "writable buffers", f"{size:,} bytes", {"`bytearray`, times `bytes`": race(writable, {"bytes": frozen}).ratio}
    )


@pytest.mark.parametrize("size", [64_000_000, 300_000_000])
@both_ways
def test_two_threads(request, race, record, load, direction, column, size):
    data = mix(request.config, load, size)
    job = partial(getattr(huffpack, direction), data if direction == "compress" else huffpack.compress(data))
    one, two = (partial(job, threads=threads) for threads in (1, 2))
    record("threads", f"{size // 10**6} MB", {column: race(two, {"one thread": one}).ratio})
