"""Numbers that are found in plain bytes: beside `compress_array`, which is told their type, and beside zstd."""

import io

import ml_dtypes
import numpy as np
import pytest
import zstandard

from huffpack import compress, compress_array, decompress, decompress_array
from tests.compression.arrays.kinds import records, walk, weights
from tests.compression.containers.files import npy
from tests.core.detection.test_finding import quantised, relief

ARRAYS = {
    "bfloat16 weights": lambda: weights(8 << 20, ml_dtypes.bfloat16),
    "float32 weights": lambda: weights(4 << 20, "f4"),
    "relief": lambda: (relief(200, 2160) * 8000).round().astype("f4"),
    "seismogram": lambda: walk(400_000, 40).astype("i4"),
    "speech": lambda: walk(500_000, 20).astype("i2"),
    "astronaut": lambda: (relief(512, 512, 3) * 127 + 128).astype("u1", order="C"),
}

FILES = {
    "kennedy.xls": lambda: records(80_000).tobytes(),
    "mr": lambda: (relief(4096, 512) * 900 + 900).astype("u2").tobytes(),
    "ptt5": lambda: np.packbits(relief(2376, 1728) > 0.4).tobytes(),
    "quantised weights": lambda: quantised(200_000).tobytes(),
}


@pytest.mark.parametrize("name", ARRAYS)
def test_found_numbers(race, record, corpus, name):
    make = ARRAYS[name]
    array = make() if "weights" in name else np.load(io.BytesIO(corpus(f"arrays/{name}.npy", lambda: npy(make()))))
    data = b"odd" + array.tobytes()
    found, told = compress(data), compress_array(array)
    assert decompress(found) == data
    encoding = race(lambda: compress(data, threads=1), {"told": lambda: compress_array(array, threads=1)})
    decoding = race(lambda: decompress(found, threads=1), {"told": lambda: decompress_array(told, threads=1)})
    record("found numbers", name, {"size": len(found) / len(told)}, digits=3)
    record("found numbers", name, {"encoding": encoding.ratio, "decoding": decoding.ratio})


@pytest.mark.parametrize("level", [1, 3, 9])
@pytest.mark.parametrize("name", FILES)
def test_found_records(race, record, corpus, name, level):
    data, encoder, decoder = corpus(name, FILES[name]), zstandard.ZstdCompressor(level), zstandard.ZstdDecompressor()
    ours, theirs = compress(data, level=level), encoder.compress(data)
    assert decompress(ours) == data
    encoding = race(lambda: compress(data, level=level, threads=1), {"zstd": lambda: encoder.compress(data)}, rounds=5)
    decoding = race(lambda: decompress(ours, threads=1), {"zstd": lambda: decoder.decompress(theirs)}, rounds=5)
    record("found records", f"{name}, level {level}", {"size": len(ours) / len(theirs)}, digits=3)
    record("found records", f"{name}, level {level}", {"encoding": encoding.ratio, "decoding": decoding.ratio})
