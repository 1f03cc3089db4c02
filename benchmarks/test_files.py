"""`open` and the incremental objects, beside gzip and zstandard at their fastest level."""

import gzip
import io
from collections import deque
from functools import partial

import pytest
import zstandard

import huffpack
from tests.samples import prose

SIZE = 4_000_000


def open_zstandard(path, mode, **options):
    file = zstandard.open(path, mode, cctx=zstandard.ZstdCompressor(1, write_checksum=True), **options)
    return io.BufferedReader(file) if mode == "rb" else file  # it has no readline() of its own


OPENERS = {
    "huffpack": huffpack.open,
    "zstandard": open_zstandard,
    "gzip": partial(gzip.open, compresslevel=1),
}


@pytest.fixture(scope="module")
def text(corpus):
    return corpus("dickens", lambda: prose(SIZE))[:SIZE]


@pytest.fixture
def race_files(race, record, tmp_path):
    """Times use(file) through each library's open(). To be read, the file first gets `data`."""

    def run(case, mode, use, data):
        def make(name, opener):
            def job():
                with opener(tmp_path / name if "r" in mode else io.BytesIO(), mode, **options) as file:
                    use(file)

            with opener(tmp_path / name, "wb") as file:
                file.write(data)
            return job

        options = {"encoding": "latin-1"} if "t" in mode else {}
        jobs = {name: make(name, opener) for name, opener in OPENERS.items()}
        record("file objects", case, {"times the peer": race(jobs.pop("huffpack"), jobs, rounds=5).ratio})

    return run


def cut(data, step):
    return [data[i : i + step] for i in range(0, len(data), step)]


@pytest.mark.parametrize(("mode", "step"), [("wb", 16), ("wb", 100), ("wb", 65_536), ("wb", SIZE), ("wt", 100)])
def test_write(race_files, text, mode, step):
    pieces = cut(text.decode("latin-1") if "t" in mode else text, step)

    def use(file):
        for piece in pieces:
            file.write(piece)

    race_files(f"`write` of {step:,} {'characters' if 't' in mode else 'bytes'}", mode, use, b"")


@pytest.mark.parametrize("step", [16, 4096, 1 << 20, -1])
def test_read(race_files, text, step):
    def use(file):
        while file.read(step):
            pass

    race_files(f"`read` of {step:,} bytes" if step > 0 else "`read` of it all", "rb", use, text)


@pytest.mark.parametrize("mode", ["rb", "rt"])
def test_lines(race_files, text, mode):
    race_files(f"`for line in file`, {'text' if 't' in mode else 'binary'}", mode, lambda file: deque(file, 0), text)


def test_readline(race_files, text):
    def use(file):
        while file.readline():
            pass

    race_files("`readline`", "rb", use, text)


@pytest.mark.parametrize("mode", ["wb", "rb"])
def test_a_small_file(race_files, text, mode):
    data = text[-4096:]
    case = "open and write a file of 4 KiB" if "w" in mode else "open and read a file of 4 KiB"
    race_files(case, mode, lambda f: f.write(data) if "w" in mode else f.read(), data)


@pytest.mark.parametrize("step", [100, 65_536])
def test_compressor(race, record, text, step):
    pieces, zstd = cut(text, step), zstandard.ZstdCompressor(1, write_checksum=True)

    def feed(compressor):
        for piece in pieces:
            compressor.compress(piece)
        compressor.flush()

    peers = {"zstandard": lambda: feed(zstd.compressobj())}
    result = race(lambda: feed(huffpack.Compressor()), peers, rounds=5)
    record("file objects", f"`Compressor`, pieces of {step:,} bytes", {"times the peer": result.ratio})


@pytest.mark.parametrize("step", [100, 65_536])
def test_decompressor(race, record, text, step):
    ours = cut(huffpack.compress(text), step)
    theirs = cut(zstandard.ZstdCompressor(1, write_checksum=True).compress(text), step)
    zstd = zstandard.ZstdDecompressor()

    def feed(decompressor, pieces):
        for piece in pieces:
            decompressor.decompress(piece)

    peers = {"zstandard": lambda: feed(zstd.decompressobj(), theirs)}
    result = race(lambda: feed(huffpack.Decompressor(), ours), peers, rounds=5)
    record("file objects", f"`Decompressor`, pieces of {step:,} bytes", {"times the peer": result.ratio})


def test_seek(race, record, text, tmp_path):
    """Each round opens the file anew."""
    path, buffer = tmp_path / "large.huff", bytearray(16 << 20)
    with huffpack.open(path, "wb") as file:
        for _ in range(300_000_000 // len(text)):
            file.write(text)

    def seek():
        with huffpack.open(path) as file:
            file.seek(234_567_890)
            file.read(4096)

    def decode_all():
        with huffpack.open(path) as file:
            while file.readinto(buffer):
                pass

    result = race(seek, {"decoding it all": decode_all}, rounds=5)
    figures = {"ms": 1000 * result.ours, "% of the time to decode it all": 100 / result.ratio}
    record("seek", "open, seek and read 4 KiB of 300 MB", figures)
    path.unlink()
