"""Decimals against pcodec, on one thread. Without --corpus, only the made-up cases run."""

import io

import numpy as np
import pytest

from huffpack import compress_array, decompress_array

pcodec = pytest.importorskip("pcodec")

N = 200_000
REAL = ["polar_motion", "earth_table", "ocean"]


def walk(step, shape=N):
    return np.random.default_rng(0).normal(0, step, shape).cumsum(axis=0)


def with_gaps(array):
    return np.where(np.random.default_rng(1).random(array.shape) < 0.05, np.nan, array)


MADE_UP = {
    "prices": lambda: np.round(100 + walk(0.02), 2),
    "float32 readings with NaN": lambda: with_gaps(np.round(20 + walk(0.1), 1)).astype("f4"),
    "pairs of coordinates": lambda: np.round(np.array([48, 11]) + walk(1e-5, (N, 2)), 6),
    "rounded noise": lambda: np.round(np.random.default_rng(0).normal(size=N), 3),
}


@pytest.mark.parametrize("name", [*REAL, *MADE_UP])
def test_decimals(name, corpus, race, record):
    if name in MADE_UP:
        case, array = name, MADE_UP[name]()
    else:
        content = corpus(f"arrays/{name}.npy", lambda: pytest.skip("needs --corpus"))
        case, array = f"`{name}`", np.load(io.BytesIO(content))
    columns, config = array.T.copy() if array.ndim == 2 else [array.ravel()], pcodec.ChunkConfig()

    def their_encode():
        return [pcodec.standalone.simple_compress(column, config) for column in columns]

    ours, theirs = compress_array(array), their_encode()
    assert decompress_array(ours).tobytes() == array.tobytes()
    encode = race(lambda: compress_array(array, threads=1), {"pcodec": their_encode})
    decode = race(
        lambda: decompress_array(ours, threads=1),
        {"pcodec": lambda: [pcodec.standalone.simple_decompress(column) for column in theirs]},
    )
    record("decimals", case, {"encode": encode.ratio, "decode": decode.ratio})
    sizes = {"size, %": 100 * len(ours) / array.nbytes, "pcodec's, %": 100 * sum(map(len, theirs)) / array.nbytes}
    record("decimals", case, sizes, digits=1)
