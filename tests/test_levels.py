"""Every interface takes a level, and gives the same bytes with it."""

import io
import json
import pickle

import fsspec
import numcodecs
import numpy as np
import pytest
import zarr

import huffpack
import huffpack.dask
import huffpack.fsspec
from huffpack.core.frames.encoding import Encoder
from huffpack.numcodecs import Huffpack
from huffpack.zarr import HuffpackCodec
from tests.samples import prose

UNIT = Encoder(level=1).block_size
TEXT = prose(100_003) * (3 * UNIT // 100_003 + 2)
TILES = np.tile(np.random.default_rng(0).normal(size=5001), 40)


def through_a_compressor(data, step, **options):
    compressor = huffpack.Compressor(**options)
    return b"".join(compressor.compress(data[i : i + step]) for i in range(0, len(data), step)) + compressor.flush()


def through_a_file(data, step, **options):
    with huffpack.open(target := io.BytesIO(), "wb", **options) as file:
        file.writelines(data[i : i + step] for i in range(0, len(data), step))
    return target.getvalue()


def as_a_whole_file(data, **options):
    huffpack.compress_file(io.BytesIO(data), target := io.BytesIO(), **options)
    return target.getvalue()


@pytest.mark.parametrize("size", [0, 300_000, UNIT, UNIT + 1, 2 * UNIT, len(TEXT)])
@pytest.mark.parametrize("threads", [1, 2, 3])
def test_the_bytes_depend_on_no_interface_thread_count_or_cut(size, threads):
    data, options = TEXT[:size], {"level": 1, "threads": threads}
    expected = Encoder(level=1).frame(data)
    assert huffpack.compress(data, **options) == as_a_whole_file(data, **options) == expected
    for step in 70_001, UNIT + 1, len(TEXT):
        assert through_a_compressor(data, step, **options) == through_a_file(data, step, **options) == expected


@pytest.mark.parametrize("level", range(1, 10))
def test_each_level_finds_repeats(level):
    packed = huffpack.compress(TEXT[:400_000], level=level)
    assert len(packed) < len(huffpack.compress(TEXT[:400_000])) / 3
    assert huffpack.decompress(packed) == TEXT[:400_000]


def test_a_flush_passes_on_all_that_waits_for_other_threads():
    compressor, data = huffpack.Compressor(level=1, threads=3), TEXT[: 2 * UNIT + 5]
    assert huffpack.Decompressor().decompress(compressor.compress(data, huffpack.FLUSH_BLOCK)) == data


def test_text_files_take_a_level(tmp_path):
    with huffpack.open(tmp_path / "a", "wt", level=3, encoding="latin-1", newline="") as file:
        file.write(TEXT[:300_000].decode("latin-1"))
    assert (tmp_path / "a").read_bytes() == huffpack.compress(TEXT[:300_000], level=3)


@pytest.mark.parametrize(("level", "error"), [(10, ValueError), (-1, ValueError), ("3", TypeError), (2.5, TypeError)])
def test_a_bad_level_is_refused_before_a_file_is_emptied(tmp_path, level, error):
    (path := tmp_path / "a").write_bytes(b"kept")
    for call in (
        lambda: huffpack.compress(b"", level=level),
        lambda: huffpack.compress_array(TILES, level=level),
        lambda: huffpack.Compressor(level=level),
        lambda: huffpack.open(path, "wb", level=level),
        lambda: huffpack.compress_file(io.BytesIO(), path, level=level, overwrite=True),
        lambda: huffpack.fsspec.register(level=level),
        lambda: HuffpackCodec(level=level),
        lambda: Huffpack(level=level),
    ):
        with pytest.raises(error):
            call()
    assert path.read_bytes() == b"kept"


def test_arrays_take_a_level():
    tiles = np.tile(TILES, 4)
    packed = huffpack.compress_array(tiles, level=3, threads=1)
    assert packed == huffpack.compress_array(tiles, level=3, threads=2)
    assert len(packed) < len(huffpack.compress_array(tiles)) / 3
    assert np.array_equal(huffpack.decompress_array(packed), tiles)


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize("kind", ["text", "short text", "array"])
def test_dask_writes_the_same_bytes(tmp_path, kind, order):
    np.save(saved := io.BytesIO(), np.tile(TILES, 3))
    data = {"text": TEXT, "short text": TEXT[:700_000], "array": saved.getvalue()}[kind]
    (tmp_path / "a").write_bytes(data)
    huffpack.dask.compress_file(tmp_path / "a", tmp_path / "b", level=1, order=order, part_size=UNIT, scheduler="sync")
    packed = (tmp_path / "b").read_bytes()
    assert packed == as_a_whole_file(data, level=1, order=order) and len(packed) < len(data) / 4
    assert huffpack.decompress(packed) == data


def test_an_encoder_travels_to_other_processes():
    for encoder in Encoder(1, level=2), Encoder(layout=(8, 52, False, False, 1, 0), level=3):
        assert pickle.loads(pickle.dumps(encoder)).frame(TILES) == encoder.frame(TILES)


@pytest.mark.parametrize("name", ["huffpack", "huffpack-3"])
def test_fsspec_writes_at_the_registered_level(tmp_path, name):
    huffpack.fsspec.register(name, level=3)
    try:
        for file_name, compression in ("named", name), ("inferred.huff", "infer"):
            with fsspec.open(tmp_path / file_name, "wb", compression=compression) as file:
                file.write(TEXT[:300_000])
    finally:
        huffpack.fsspec.register()
    for file_name, level in ("named", 3), ("inferred.huff", 3 if name == "huffpack" else 0):
        compressor = huffpack.Compressor(level=level)  # fsspec flushes a file before it closes it
        expected = compressor.compress(TEXT[:300_000], huffpack.FLUSH_BLOCK) + compressor.flush()
        assert (tmp_path / file_name).read_bytes() == expected


@pytest.mark.parametrize(
    ("version", "codec", "stored"),
    [
        (3, HuffpackCodec(), {"name": "huffpack"}),
        (3, HuffpackCodec(level=np.int64(3)), {"name": "huffpack", "configuration": {"level": 3}}),
        (2, Huffpack(), {"id": "huffpack"}),
        (2, Huffpack(level=np.int64(3)), {"id": "huffpack", "level": 3}),
    ],
)
def test_a_store_keeps_its_level_for_later_writes(tmp_path, version, codec, stored):
    options = {"shape": TILES.shape, "chunks": TILES.shape, "dtype": TILES.dtype}
    zarr.create_array(tmp_path, zarr_format=version, compressors=codec, **options)
    metadata = json.loads((tmp_path / ("zarr.json" if version == 3 else ".zarray")).read_text())
    assert (metadata["codecs"][-1] if version == 3 else metadata["compressor"]) == stored
    zarr.open_array(tmp_path, mode="r+")[:] = TILES
    assert (tmp_path / ("c/0" if version == 3 else "0")).read_bytes() == Huffpack(codec.level).encode(TILES)
    assert np.array_equal(zarr.open_array(tmp_path)[:], TILES)
    assert pickle.loads(pickle.dumps(codec)) == codec


def test_numcodecs_takes_a_level():
    codec = numcodecs.get_codec({"id": "huffpack", "level": 3})
    assert len(codec.encode(TILES)) < len(Huffpack().encode(TILES)) / 3
    assert codec != Huffpack() == Huffpack(level=0)
