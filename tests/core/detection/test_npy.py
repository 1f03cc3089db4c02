"""The header of a .npy file gives its layout, and may say anything without harm."""

import numpy as np
import pytest

from huffpack import compress, compress_array, decompress
from tests.compression.arrays.kinds import rng, walk
from tests.compression.containers.files import npy
from tests.samples import noise
from tests.support import guarded


def plaid(rows, dtype):
    """No sample shows its rows, since no element is near any other."""
    return np.add.outer(rng().integers(0, 120, rows), rng().permutation(337) % 120).astype(dtype)


KINDS = {
    "bytes": lambda rows: plaid(rows, "u1"),
    "big-endian": lambda rows: plaid(rows, ">i4"),
    "floats": lambda rows: plaid(rows, "f8"),
    "Fortran order": lambda rows: plaid(rows, "u2").T,
    "strings": lambda rows: rng().choice([b"cat", b"horse", b"zebra", b"a", b"lion"], 100 * rows),
    "wide strings": lambda rows: rng().choice(["cat", "horse", "zebra", "a", "lion"], 40 * rows),
    "table": lambda rows: np.stack([np.round(walk(4 * rows, k + 1) + 50 * k, k % 4) for k in range(70)], 1),
}


@pytest.mark.parametrize("rows", [300])
@pytest.mark.parametrize("name", KINDS)
def test_a_file_is_as_small_as_its_array(name, rows):
    data = npy(array := KINDS[name](rows))
    assert decompress(archive := compress(data)) == data
    assert len(archive) < 1.05 * len(compress_array(array)) + 128


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize("shape", ["()", "(0,)", "(9999,)", "(3, 3, 1111)", f"({10**25}, 7)", "(-1, 2", "(,,,,)"])
@pytest.mark.parametrize("dtype", ["<f3", ">c1", "|S255", "<U999", "<B8", ">B2", "<f0", "|O", "<c32", "<u8"])
def test_a_false_header_costs_only_size(dtype, shape, level):
    header = f"{{'descr': '{dtype}', 'fortran_order': True, 'shape': {shape}, }}".encode()
    for length in 0, 20, len(header), 245, 246:
        data = b"\x93NUMPY\1\0" + length.to_bytes(2, "little") + header + noise(300) + bytes(range(250)) * 30
        for size in 255, 256, 300, len(data):
            assert decompress(compress(guarded(data[:size]), level=level)) == data[:size]
