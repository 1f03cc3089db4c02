"""Orders 1 and 2 on one thread, beside zlib (which gzip uses) and zstd."""

import zlib

import pytest
import zstandard

import huffpack
from tests.samples import prose, skewed

FILES = ["dickens", "alice29.txt", "xml", "mr", "osdb", "ooffice", "kennedy.xls", "ptt5"]
orders = pytest.mark.parametrize("order", [1, 2])
files = pytest.mark.parametrize("name", FILES)


@pytest.fixture
def data(corpus, name):
    own = {"dickens": lambda: prose(4 << 20), "alice29.txt": lambda: prose(150_000), "mr": lambda: skewed(4 << 20)}
    return corpus(name, own.get(name, lambda: pytest.skip(f"needs --corpus with {name}")))


@files
def test_size(data, name, record):
    sizes = {f"order {order}": huffpack.compress(data, order=order) for order in range(3)}
    sizes |= {"zlib 6": zlib.compress(data, 6)} | {f"zstd {level}": zstandard.compress(data, level) for level in (1, 3)}
    bits = {codec: 8 * len(archive) / len(data) for codec, archive in sizes.items()}
    detail = ", ".join(f"{codec} {figure:.3f}" for codec, figure in bits.items())
    record("bits a byte at order 2 (dickens: at most 2.98, and 3.60 at order 1)", name, bits["order 2"], detail)


@files
@orders
def test_compress(data, name, order, race):
    sample = data[: 2 << 20]
    race(
        f"compress at order {order}, against zlib level 6 (prose: at least {20 if order == 1 else 8})",
        name,
        lambda: huffpack.compress(sample, order=order, threads=1),
        {"zlib": lambda: zlib.compress(sample, 6)},
        size=len(sample),
        rounds=5,
    )


@files
@orders
def test_decompress(data, name, order, race):
    sample = data[: 2 << 20]
    ours, theirs = huffpack.compress(sample, order=order), zlib.compress(sample, 6)
    race(
        f"decompress at order {order}, against zlib (prose: at least {3 if order == 1 else 1.5})",
        name,
        lambda: huffpack.decompress(ours, threads=1),
        {"zlib": lambda: zlib.decompress(theirs)},
        size=len(sample),
    )


@files
def test_compress_beside_zstd(data, name, race):
    sample, peer = data[: 2 << 20], zstandard.ZstdCompressor(3, write_checksum=True)
    race(
        "compress at order 2, against zstd level 3",
        name,
        lambda: huffpack.compress(sample, order=2, threads=1),
        {"zstd": lambda: peer.compress(sample)},
        size=len(sample),
        rounds=5,
    )


@files
def test_decompress_beside_zstd(data, name, race):
    sample, peer = data[: 2 << 20], zstandard.ZstdDecompressor()
    ours, theirs = huffpack.compress(sample, order=2), zstandard.ZstdCompressor(3, write_checksum=True).compress(sample)
    race(
        "decompress at order 2, against zstd level 3",
        name,
        lambda: huffpack.decompress(ours, threads=1),
        {"zstd": lambda: peer.decompress(theirs)},
        size=len(sample),
    )
