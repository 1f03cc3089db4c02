"""The encoders, at every order and level and for all elements: the same bytes on every kernel, and a round trip.

An input picks the encoder, and is then a recipe: steps that each append a long stretch of one character.
"""

import ml_dtypes
import numpy as np

from huffpack import compress, compress_array, decompress
from tests import reference as slow
from tests.fuzz import native
from tests.fuzz.support import Choices, exact, is_sampled, on_every_kernel, reference

MAX_SIZE = 64
MAX_CONTENT = 600_000  # more than a block of most kinds
TYPES = [
    *map(np.dtype, ["u1", "?", "<u2", ">i2", "<f2", "<i4", "<f4", ">f4", "<i8", ">u8", "<f8", "<c8", "S3", "<U1"]),
    np.dtype(ml_dtypes.bfloat16),
    np.dtype([("a", "<i4"), ("b", "<f4"), ("c", "<u2")]),
]
LITERAL, REPEATED, SKEWED, SPARSE, WALK, FLOATS, WORDS, CHAINED = range(8)


def stretch(choices, dtype):
    """The bytes of one step, as elements of about `dtype`."""
    (scale, kind), count, knob = divmod(choices.integer() % 128, 8), choices.integer(), choices.integer()
    n = count << (0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8, 10)[scale]
    width = dtype.itemsize if dtype.itemsize in (1, 2, 4, 8) else 2
    n, integers = min(n, MAX_CONTENT // width), np.dtype(f"u{width}").newbyteorder(dtype.byteorder)
    if kind in (LITERAL, REPEATED):
        pattern = choices.take(knob % 32)
        return pattern if kind == LITERAL else (pattern * (n // max(1, len(pattern)) + 1))[:n]
    rng = np.random.default_rng(knob)
    ranks = (rng.exponential(size=n) * 2 ** (knob / 16)).astype(np.int64)
    if kind == FLOATS and width > 1:
        values = rng.normal(knob % 3 * 20, 1, n).round(1 + knob % 7)
        values = values * (1, 1, 0.1, 1 / 3, 1e9)[knob % 5] + (knob % 11 == 0) * 273.15
        values[rng.random(n) < knob % 4 / 2 ** (2 + knob % 9)] = (np.nan, -999, np.inf)[knob // 4 % 3]
        with np.errstate(over="ignore"):
            return values.astype(dtype if dtype.kind == "f" else f"f{width}").tobytes()
    if kind == SPARSE:
        ranks = np.where(rng.random(n) < 2 ** -(knob % 12 + 0.5), ranks << knob % 50, choices.integer())
    elif kind == WALK:
        ranks = (ranks - ranks[::-1]).reshape(-1, 1 if n % (lanes := choices.integer() + 1) else lanes).cumsum(0)
    elif kind == WORDS:
        ranks = ranks * 0x2545F4914F6CDD1D >> choices.integer() % 64
    elif kind == CHAINED:
        ranks = (ranks.cumsum().cumsum() if knob & 1 else ranks.cumsum()) % (choices.integer() + 1)
    return ranks.astype(integers).tobytes()


def seeds():
    for kind in range(8):
        recipe = bytes([8 * 10 + kind, 200, 37 + 18 * kind]) + b"a pattern"
        yield from (bytes([order, n]) + recipe for order in range(3) for n in (0, 7, 26))
        yield from (bytes([3 + (kind + n) % len(TYPES), n]) + recipe for n in (0, 3, 6, 40))


def check(data):
    choices = Choices(data)
    method, columns = choices.integer() % (3 + len(TYPES)), choices.integer()
    # Plain bytes hold elements too, at some offset, so that the encoder has numbers to find.
    dtype = TYPES[method - 3] if method >= 3 else TYPES[columns % len(TYPES)]
    content = bytes(0 if method >= 3 else columns % 8)
    while choices and len(content) < MAX_CONTENT:
        content += stretch(choices, dtype)
    if method < 3:
        archive = on_every_kernel(lambda: compress(exact(content), order=method, threads=1))
        assert len(archive) <= len(content) * 1.0002 + 24
        assert native.compress(content, method) == archive
        if level := columns % 10:
            archive = on_every_kernel(lambda: compress(exact(content), order=method, level=level, threads=1))
            assert len(archive) <= len(content) * 1.0002 + 24
    else:
        content = content[: len(content) - len(content) % (dtype.itemsize * max(1, columns))]
        array = np.frombuffer(exact(content), dtype)
        array = array.reshape(-1, columns) if columns else array
        archive = on_every_kernel(lambda: compress_array(array, threads=1))
        assert len(archive) <= len(content) * 1.0002 + 256
        if is_sampled(data, 2):
            plain, archive = archive, on_every_kernel(lambda: compress_array(array, level=3, threads=1))
            assert len(archive) <= len(plain) * 1.005
    assert on_every_kernel(decompress, exact(archive)) == content
    if is_sampled(data, len(content) // 200):
        assert reference(slow.decompress, archive) == content
