"""Builds client.pyx against the installed package, and runs it."""

import importlib.util
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import huffpack
from tests.samples import noise, prose

SETUP = """
import huffpack
from Cython.Build import cythonize
from setuptools import Extension, setup

include = [huffpack.get_include()]
setup(ext_modules=cythonize([Extension("client", ["client.pyx"], include_dirs=include)], include_path=include))
"""
TRUNCATED, DAMAGED, NEWER, NO_ROOM, BAD_ARGUMENT = 1, 2, 3, 4, 6


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    shutil.copy(Path(__file__).with_name("client.pyx"), folder)
    (folder / "setup.py").write_text(SETUP)
    subprocess.run([sys.executable, "setup.py", "-q", "build_ext", "--inplace"], cwd=folder, check=True)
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
