"""Orders 1 and 2 on one thread, beside zlib (which gzip uses) and zstd."""

import sysconfig
import zlib
from functools import partial
from pathlib import Path

import pytest
import zstandard

import huffpack
from tests.samples import prose, skewed

SAMPLE = 2 << 20
FILES = ["dickens", "alice29.txt", "xml", "mr", "osdb", "ooffice", "kennedy.xls", "ptt5"]
LIBRARY = {"Python's library": "*.py", "argparse.py": "argparse.py"}
orders = pytest.mark.parametrize("order", [1, 2])
files = pytest.mark.parametrize("name", FILES)


@pytest.fixture
def data(corpus, name):
    if name in LIBRARY:
        return b"".join(map(Path.read_bytes, sorted(Path(sysconfig.get_path("stdlib")).glob(LIBRARY[name]))))
    own = {"dickens": lambda: prose(4 << 20), "alice29.txt": lambda: prose(150_000), "mr": lambda: skewed(4 << 20)}
    return corpus(name, own.get(name, lambda: pytest.skip(f"needs --corpus with {name}")))


@pytest.mark.parametrize("name", [*FILES, "Python's library"])
def test_size(data, name, record):
    archives = {f"order {order}": huffpack.compress(data, order=order) for order in (1, 2)}
    archives |= {"gzip -6": zlib.compress(data, 6), "zstd -3": zstandard.compress(data, 3)}
    record(
        "context sizes", name, {codec: 8 * len(archive) / len(data) for codec, archive in archives.items()}, digits=3
    )


def race_both_ways(race, sample, order, compress, decompress):
    """{direction: Result} against the peer that has these two functions."""
    ours, theirs = huffpack.compress(sample, order=order), compress(sample)
    encode = partial(huffpack.compress, sample, order=order, threads=1)
    return {
        "compress": race(encode, {"peer": partial(compress, sample)}, rounds=5),
        "decompress": race(partial(huffpack.decompress, ours, threads=1), {"peer": partial(decompress, theirs)}),
    }


@files
def test_beside_zstd(data, name, race, record):
    compress, decompress = (
        zstandard.ZstdCompressor(3, write_checksum=True).compress,
        zstandard.ZstdDecompressor().decompress,
    )
    results = race_both_ways(race, data[:SAMPLE], 2, compress, decompress)
    record("order 2 against zstd", name, {direction: result.ratio for direction, result in results.items()})


@orders
@pytest.mark.parametrize("name", ["dickens", "alice29.txt", "xml", *LIBRARY])
def test_beside_zlib(data, name, order, race, record):
    sample = data[:SAMPLE]
    for direction, result in race_both_ways(
        race, sample, order, partial(zlib.compress, level=6), zlib.decompress
    ).items():
        figures = {direction: result.ratio, f"{direction}, MB/s": result.speed(len(sample))}
        record("contexts against zlib", f"{name}, order {order}", figures)
