"""compress() and decompress() beside OpenZL's huff0 and PivCo coders."""

import zlib
from functools import cache, partial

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
    return sorted(path.name for path in folder.iterdir()) if folder else list(MADE)


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", names(metafunc.config))


@pytest.fixture(scope="module")
def load(corpus):
    return cache(lambda name: corpus(name, MADE.get(name)))


def race_to_compress(race, title, case, data):
    peers = {name: partial(peer.compress, data) for name, peer in PEERS.items()}
    race(title, case, partial(huffpack.compress, data, threads=1), peers, size=len(data))


def race_to_decompress(race, title, case, data):
    packed = huffpack.compress(data)
    assert huffpack.decompress(packed) == data
    peers = {name: partial(peer.decompress, peer.compress(data)) for name, peer in PEERS.items()}
    race(title, case, partial(huffpack.decompress, packed, threads=1), peers, size=len(data))


DIRECTIONS = {"compress": race_to_compress, "decompress": race_to_decompress}


@pytest.mark.parametrize("extent", ["1 MiB slices", "whole files"])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_one_thread(race, load, name, direction, extent):
    data = load(name)
    if extent != "whole files":
        start = max(0, len(data) - MIB) // 2
        data = data[start : start + MIB]
    DIRECTIONS[direction](race, f"{direction}, {extent}, times the best peer", name, data)


def test_size(record, load, name):
    data = load(name)
    size = len(huffpack.compress(data))
    record("size, times huff0's", name, size / len(PEERS["huff0"].compress(data)), f"{8 * size / len(data):.3f} bits/B")


def test_size_of_a_mask(record):
    record("bits a byte", "a random 1 % mask", 8 * len(huffpack.compress(samples.mask(MIB))) / MIB)


@pytest.fixture
def text(corpus):
    return corpus("alice29.txt", MADE["prose"])[10_000:]


@pytest.mark.parametrize("size", [200, 4096])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_short_text(race, text, direction, size):
    DIRECTIONS[direction](race, f"{direction}, short text, times the best peer", f"{size} B", text[:size])


def test_size_of_short_text(record, text):
    deflate = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    theirs = deflate.compress(text[:4096]) + deflate.flush()
    record("size, times zlib's Z_HUFFMAN_ONLY", "4096 B", len(huffpack.compress(text[:4096])) / len(theirs))


@pytest.mark.parametrize("size", [64_000_000, 300_000_000])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_two_threads(request, race, load, direction, size):
    mix = b"".join(map(load, names(request.config)))
    data = (mix * (size // len(mix) + 1))[:size]
    job = partial(getattr(huffpack, direction), data if direction == "compress" else huffpack.compress(data))
    one, two = (partial(job, threads=threads) for threads in (1, 2))
    race(f"{direction}, two threads, times one", f"{size // 10**6} MB", two, {"one thread": one}, size=size)
