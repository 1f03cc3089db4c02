"""A fine-tune against its base, on one thread: beside ZipNN's delta mode, and beside huffpack without a base."""

import io
import os
import subprocess
import sys
from functools import partial

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy

from benchmarks.test_arrays import installed
from benchmarks.test_cli import PEAK_MEMORY
from huffpack import compress_array, compress_file, decompress_array, decompress_file
from tests.compression.bases.versions import tuned
from tests.compression.containers.files import weights

MOST_JOINED = 64 << 20
"""Bytes of tensors that are joined into one array."""


def pytest_generate_tests(metafunc):
    pairs = metafunc.config.getoption("--versions") or [None]
    metafunc.parametrize("versions", pairs, indirect=True, scope="module", ids=lambda pair: pair and pair[0].stem)


@pytest.fixture(scope="module")
def versions(request, tmp_path_factory):
    """The paths of a fine-tune and its base. The made-up ones have 71 MB of bfloat16."""
    if request.param:
        return request.param
    assert not request.config.option.write_docs, "the page needs --versions"
    folder, old = tmp_path_factory.mktemp("versions"), weights(1536, 576, dtype=ml_dtypes.bfloat16)
    for name, matrix in ("new", tuned(old)), ("old", old):
        safetensors.numpy.save_file({f"{i}.weight": matrix for i in range(40)}, folder / name)
    return folder / "new", folder / "old"


@pytest.fixture(scope="module")
def arrays(versions):
    """Every third of the tensors that have partners, joined. ZipNN pairs only bytes at the same offset."""
    new, old = map(safetensors.numpy.load_file, versions)
    names = sorted(name for name in new.keys() & old.keys() if new[name].nbytes < MOST_JOINED // 4)[::3]
    joined = [np.concatenate([tensors[name].ravel() for name in names]) for tensors in (new, old)]
    return [array[: MOST_JOINED // array.itemsize] for array in joined]


@pytest.fixture
def note(record, versions, arrays):
    column = f"{arrays[0].dtype}, {os.path.getsize(versions[0]) / 1e6:.0f} MB"
    return lambda row, figure, digits=None: record("bases", row, {column: figure}, digits=digits)


def test_files(race, note, versions, tmp_path):
    (new, old), alone, paired = versions, tmp_path / "alone", tmp_path / "paired"
    compress_file(new, alone)
    compress_file(new, paired, base=old)
    compress_file(new, itself := io.BytesIO(), base=new)
    size = new.stat().st_size
    note("file alone, %", 100 * alone.stat().st_size / size, digits=1)
    note("file with its base, %", 100 * paired.stat().st_size / size, digits=1)
    note("file given itself, %", 100 * itself.tell() / size, digits=3)
    with open(os.devnull, "wb") as nowhere:
        for convert, source, source_alone in (compress_file, new, new), (decompress_file, paired, alone):
            result = race(
                partial(convert, source, nowhere, base=old, threads=1),
                {"alone": partial(convert, source_alone, nowhere, threads=1)},
            )
            note(f"`{convert.__name__}`, MB/s", result.speed(size))
            note(f"`{convert.__name__}`, times without a base", result.ratio)
    restore = partial(decompress_file, target=tmp_path / "restored", threads=1, overwrite=True)
    result = race(partial(restore, paired, base=old), {"alone": partial(restore, alone)})
    note("`decompress_file` to a file, times without a base", result.ratio)


def test_arrays(race, note, arrays):
    new, old = arrays
    alone, paired = compress_array(new), compress_array(new, base=old)
    jobs = {
        "compress": (lambda: compress_array(new, base=old, threads=1), lambda: compress_array(new, threads=1)),
        "decompress": (
            lambda: decompress_array(paired, base=old, threads=1),
            lambda: decompress_array(alone, threads=1),
        ),
    }
    peers = {}
    if zipnn := installed("zipnn"):
        codec = zipnn.ZipNN(bytearray_dtype=str(new.dtype), delta_compressed_type="byte", threads=1)
        data, base = new.tobytes(), old.tobytes()
        theirs = bytes(codec.compress(data, delta_second_data=base))
        peers["compress"] = lambda: codec.compress(data, delta_second_data=base)
        peers["decompress"] = lambda: codec.decompress(theirs, delta_second_data=base)
        note("array, size ÷ ZipNN's", len(paired) / len(theirs))
    for case, (ours, without) in jobs.items():
        result = race(ours, {"alone": without} | ({"ZipNN": peers[case]} if peers else {}))
        note(f"`{case}_array`, times without a base", result.peers["alone"] / result.ours)
        if peers:
            note(f"`{case}_array`, times ZipNN", result.peers["ZipNN"] / result.ours)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory(note, versions, tmp_path):
    new, old = versions
    for name, words in ("compress", [new, "-o", tmp_path / "paired"]), ("decompress", ["-dc", tmp_path / "paired"]):
        command = [sys.executable, "-c", PEAK_MEMORY, "-T2", "--base", old, *words]
        peak = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr
        note(f"the command, {name}, peak MB", int(peak) * 1024 / 1e6)
