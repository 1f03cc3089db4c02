"""Level 3 against JPEG-LS on images and libFLAC on signals, each at its default, on one thread.

With --corpus the data is real; without it, it is made up to look alike.
"""

import io
from functools import partial

import numpy as np
import pytest

from huffpack import compress_array, decompress_array
from tests.core.elements.predictable import picture, sound

IMAGES = {
    "brain": partial(picture, (40, 217, 181)),
    "mri": partial(picture, (1024, 1024), "u2", size=250, noise=4),
    "camera": partial(picture, (512, 512)),
    "astronaut": partial(picture, (512, 512, 3)),
}
SIGNALS = {
    "speech": partial(sound, 500_000),
    "seismogram": partial(sound, 400_000, dtype="i4"),
    "ecg": partial(sound, 10_000, [12]),
}


def saved(make):
    file = io.BytesIO()
    np.save(file, make())
    return file.getvalue()


@pytest.fixture
def contest(corpus, race, record):
    def run(table, name, make, prepare, encode, decode):
        """`prepare` cuts the array into parts that the peer takes, and is not timed."""
        array = np.load(io.BytesIO(corpus(f"arrays/{name}.npy", partial(saved, make))))
        ours, parts = compress_array(array, level=3, threads=1), prepare(array)
        theirs = list(map(encode, parts))
        assert decompress_array(ours).tobytes() == array.tobytes()
        encoding = race(partial(compress_array, array, level=3, threads=1), {table: lambda: list(map(encode, parts))})
        decoding = race(partial(decompress_array, ours, threads=1), {table: lambda: list(map(decode, theirs))})
        record(table, f"`{name}`", {"size": len(ours) / sum(map(len, theirs))}, digits=3, mean=True)
        record(table, f"`{name}`", {"encode": encoding.ratio, "decode": decoding.ratio}, mean=True)

    return run


@pytest.mark.parametrize("name", IMAGES)
def test_images(contest, name):
    codecs = pytest.importorskip("imagecodecs")

    def as_one_image(array):
        return [array if array.shape[-1] == 3 else array.reshape(-1, array.shape[-1])]

    contest("against JPEG-LS", name, IMAGES[name], as_one_image, codecs.jpegls_encode, codecs.jpegls_decode)


@pytest.mark.parametrize("name", SIGNALS)
def test_signals(contest, name):
    soundfile = pytest.importorskip("soundfile")
    dtype, subtype = ("int32", "PCM_24") if name == "seismogram" else ("int16", "PCM_16")

    def prepare(array):
        """FLAC holds up to eight channels, and libsndfile takes 24 bits from the top of 32."""
        if array.ndim > 1:
            return [part.copy() for part in np.hsplit(array, 2)]
        return [array << 8 if subtype == "PCM_24" else array]

    def encode(part):
        file = io.BytesIO()
        soundfile.write(file, part, 48000, subtype, format="FLAC")
        return file.getvalue()

    contest(
        "against FLAC", name, SIGNALS[name], prepare, encode, lambda data: soundfile.read(io.BytesIO(data), dtype=dtype)
    )
