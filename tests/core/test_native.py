"""Builds client.pyx against the installed package, and runs it."""

import ctypes
import importlib.util
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import huffpack
from huffpack.core import native
from tests.compression.test_live_data import changing
from tests.core.deltas import payloads
from tests.samples import noise, prose

SETUP = """
import huffpack
from Cython.Build import cythonize
from setuptools import Extension, setup

include = [huffpack.get_include()]
setup(ext_modules=cythonize([Extension("client", ["client.pyx"], include_dirs=include)], include_path=include))
"""
TRUNCATED, DAMAGED, NEWER, NO_ROOM, BAD_ARGUMENT, NEEDS_BASE = 1, 2, 3, 4, 6, 7


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    shutil.copy(Path(__file__).with_name("client.pyx"), folder)
    (folder / "setup.py").write_text(SETUP)
    quickly = {**os.environ, "CFLAGS": "-O0"}
    subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=folder, env=quickly, check=True)
    spec = importlib.machinery.PathFinder.find_spec("client", [str(folder)])
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def status_of(call, *args, **options):
    with pytest.raises(ValueError) as error:
        call(*args, **options)
    return error.value.args[0]


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("data", [b"", b"a", prose(5000), prose(600_000), noise(300_000)], ids=len)
def test_frames_are_those_of_the_python_interface(client, data, order):
    packed = client.compress(data, order)
    assert packed == huffpack.compress(data, order=order)
    assert client.decompress(packed + packed) == data + data


@pytest.mark.parametrize(("level", "order"), [(0, 0), (1, 0), (3, 0), (3, 1), (9, 0)])
def test_levels_are_those_of_the_python_interface(client, level, order):
    data = 5 * prose(50_000)
    assert client.compress_at_level(data, level, order) == huffpack.compress(data, level=level, order=order)


@pytest.mark.parametrize("level", [0, 3])
def test_data_that_changes_meanwhile_still_decodes(client, level):
    array = np.frombuffer(bytearray(10 * prose(100_000)), np.uint8)
    expected = array | 1
    with changing(array):
        archives = [client.compress_at_level(array, level) for _ in range(6)]
    for archive in archives:
        assert np.array_equal(np.frombuffer(client.decompress(archive), np.uint8) | 1, expected)


def test_the_members_of_version_1_keep_their_places():
    """A module that was built for version 1 reaches them by offset, as this does."""
    get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    table = get_pointer(native.API, b"huffpack.core.native.API")
    _, _, _, bound, compress, _, _, describe = (ctypes.c_void_p * 8).from_address(table)
    size, pointer = ctypes.c_size_t, ctypes.c_void_p
    data, written = prose(5000), size()
    out = ctypes.create_string_buffer(ctypes.CFUNCTYPE(size, size)(bound)(len(data)))
    call = ctypes.CFUNCTYPE(ctypes.c_int, pointer, pointer, size, ctypes.c_int, pointer, size, pointer)(compress)
    assert call(None, data, len(data), 1, out, len(out), ctypes.byref(written)) == 0
    assert out[: written.value] == huffpack.compress(data, order=1)
    assert ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_int)(describe)(0) == b"success"


def test_threads_share_the_interface(client):
    inputs = [prose(300_000, seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda data: client.decompress(client.compress(data)), inputs)) == inputs


def test_each_fault_has_its_status(client):
    packed = client.compress(prose(5000))
    assert status_of(client.decompress, packed[:-1]) == TRUNCATED
    assert status_of(client.decompress, b"") == TRUNCATED
    assert status_of(client.decompress, packed[:500] + bytes([packed[500] ^ 1]) + packed[501:]) == DAMAGED
    assert status_of(client.decompress, b"something else") == DAMAGED
    assert status_of(client.decompress, packed[:4] + b"\x02" + packed[5:]) == NEWER
    assert status_of(client.decompress, packed, shortfall=1) == NO_ROOM
    assert status_of(client.compress, b"abc", shortfall=1) == NO_ROOM
    assert status_of(client.compress, b"abc", order=3) == BAD_ARGUMENT
    assert status_of(client.compress_at_level, b"abc", 10) == BAD_ARGUMENT
    assert status_of(client.compress_at_level, b"abc", -1) == BAD_ARGUMENT


def test_a_missing_base_has_a_status_and_a_description(client):
    plain = client.compress(b"no base")
    assert status_of(client.decompress, payloads.GOOD["guided"]) == NEEDS_BASE
    assert status_of(client.decompress, payloads.BAD["reference"]) == DAMAGED
    assert client.needed_base(plain + payloads.GOOD["guided"]) == b"the test's base"
    assert client.needed_base(plain) is None
