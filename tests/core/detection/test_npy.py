"""The header of a .npy file gives its layout, and may say anything without harm."""

import io

import numpy as np
import pytest

import huffpack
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
    "table in Fortran order": lambda rows: np.asfortranarray(KINDS["table"](rows)),
}


@pytest.mark.parametrize("rows", [300, 7000])
@pytest.mark.parametrize("name", KINDS)
def test_a_file_is_as_small_as_its_array(name, rows):
    data = npy(array := KINDS[name](rows))
    assert decompress(archive := compress(data)) == data
    assert len(archive) < 1.05 * len(compress_array(array)) + 128 + (len(data) >> 20) * 500


@pytest.mark.parametrize("level", [0, 1])
def test_every_way_to_compress_remembers_the_header(level, monkeypatch, tmp_path):
    data, written, copied = npy(plaid(9000, "u2")), io.BytesIO(), io.BytesIO()
    archive = compress(data, level=level, threads=1)
    with huffpack.open(written, "wb", level=level) as file:
        for start in range(0, len(data), 77_777):
            file.write(data[start : start + 77_777])
    huffpack.compress_file(io.BytesIO(data), copied, level=level)
    assert archive == written.getvalue() == copied.getvalue() == compress(data, level=level, threads=3)
    monkeypatch.setattr("huffpack.compression.buffers.ONE_CALL", 1 << 21)
    assert compress(data, level=level, threads=1) == archive
    dask = pytest.importorskip("huffpack.dask")
    (tmp_path / "a").write_bytes(data)
    dask.compress_file(tmp_path / "a", tmp_path / "b", level=level, part_size=1 << 21, scheduler="sync")
    assert (tmp_path / "b").read_bytes() == archive


@pytest.mark.parametrize("level", [0, 3])
@pytest.mark.parametrize("shape", ["()", "(0,)", "(9999,)", "(3, 3, 1111)", f"({10**25}, 7)", "(-1, 2", "(,,,,)"])
@pytest.mark.parametrize("dtype", ["<f3", ">c1", "|S255", "<U999", "<B8", ">B2", "<f0", "|O", "<c32", "<u8"])
def test_a_false_header_costs_only_size(dtype, shape, level):
    header = f"{{'descr': '{dtype}', 'fortran_order': True, 'shape': {shape}, }}".encode()
    for length in 0, 20, len(header), 245, 246:
        data = b"\x93NUMPY\1\0" + length.to_bytes(2, "little") + header + noise(300) + bytes(range(250)) * 30
        for size in 255, 256, 300, len(data):
            assert decompress(compress(guarded(data[:size]), level=level)) == data[:size]
