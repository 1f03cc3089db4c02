"""Writes and reads whole zarr arrays in memory, beside zarr's default zstd and Blosc, with chunks of several sizes."""

import numcodecs
import numpy as np
import pytest
import zarr
from zarr.codecs import BloscCodec, ZstdCodec

from huffpack.numcodecs import Huffpack
from huffpack.zarr import HuffpackCodec

CHUNKS = 32
COMPRESSORS = {
    3: {"huffpack": HuffpackCodec(), "zstd": ZstdCodec(), "blosc-lz4": BloscCodec(cname="lz4")},
    2: {"huffpack": Huffpack(), "zstd": numcodecs.Zstd(), "blosc-lz4": numcodecs.Blosc()},
}


def weights(shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32) * 0.02


def image(shape):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    noise = np.random.default_rng(0).standard_normal(shape, np.float32) * 4
    return (2000 + 900 * np.sin(rows / 40) * np.cos(columns / 55) + noise).astype(np.uint16)


def label(make, chunk):
    return f"{make.__name__}, {chunk.nbytes >> 10} KiB"


@pytest.mark.parametrize("direction", ["write", "read"])
@pytest.mark.parametrize("make", [weights, image])
@pytest.mark.parametrize(("zarr_format", "side"), [(3, 32), (3, 128), (3, 512), (2, 32), (2, 512)])
def test_array(zarr_format, side, make, direction, race, record):
    values = make((CHUNKS * side, side))
    options = {"data": values, "chunks": (side, side), "zarr_format": zarr_format}
    arrays = {name: zarr.create_array({}, compressors=c, **options) for name, c in COMPRESSORS[zarr_format].items()}
    assert np.array_equal(arrays["huffpack"][:], values)
    jobs = {
        name: (lambda a=array: a.__setitem__(..., values)) if direction == "write" else (lambda a=array: a[...])
        for name, array in arrays.items()
    }
    case = f"format {zarr_format}, {label(make, values[:side])}"
    record("zarr", case, {direction: race(jobs.pop("huffpack"), jobs, rounds=7).ratio})
    if direction == "read":
        sizes = {name: array.nbytes_stored() for name, array in arrays.items()}
        record("zarr", case, {"size ÷ the smaller peer's": sizes.pop("huffpack") / min(sizes.values())})


@pytest.mark.parametrize("direction", ["encode", "decode"])
@pytest.mark.parametrize("make", [weights, image])
@pytest.mark.parametrize("side", [32, 128, 512])
def test_chunk(side, make, direction, race, record, monkeypatch):
    monkeypatch.setattr(numcodecs.blosc, "use_threads", False)
    chunk = make((side, side))
    jobs = {
        name: (lambda c=codec: c.encode(chunk))
        if direction == "encode"
        else (lambda c=codec, encoded=codec.encode(chunk): c.decode(encoded))  # noqa: B008
        for name, codec in COMPRESSORS[2].items()
    }
    record("numcodecs", label(make, chunk), {direction: race(jobs.pop("huffpack"), jobs).ratio})
