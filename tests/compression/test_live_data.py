"""Data that another thread changes during compression gives an archive of some mix of its old and new bytes."""

import io
import threading
from contextlib import contextmanager

import numpy as np
import pytest

import huffpack
from huffpack.numcodecs import Huffpack
from tests.samples import prose


@contextmanager
def changing(array):
    """Flips the lowest bit of every byte, over and over. numpy does that without the GIL."""
    stop, flat = threading.Event(), array.view(np.uint8)

    def flip():
        while not stop.is_set():
            np.bitwise_xor(flat, 1, out=flat)

    thread = threading.Thread(target=flip)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def through_a_file(array):
    with huffpack.open(target := io.BytesIO(), "wb") as file:
        file.write(array)
    return target.getvalue()


WAYS = {
    "compress": huffpack.compress,
    "order 1": lambda array: huffpack.compress(array, order=1),
    "order 2": lambda array: huffpack.compress(array, order=2),
    "level 3": lambda array: huffpack.compress(array, level=3),
    "array at level 3": lambda array: huffpack.compress_array(array, level=3),
    "read-only view": lambda array: huffpack.compress(memoryview(array).toreadonly()),
    "compress_array": huffpack.compress_array,
    "Compressor": lambda array: huffpack.Compressor().compress(array, huffpack.FLUSH_FRAME),
    "write": through_a_file,
    "numcodecs": lambda array: Huffpack().encode(array),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", ["floats", "text"])
def test_every_archive_decodes(way, kind):
    floats = np.random.default_rng(0).normal(size=1 << 18).astype(np.float32)
    array = floats if kind == "floats" else np.frombuffer(bytearray(prose(1 << 20)), np.uint8)
    expected = array.view(np.uint8) | 1
    with changing(array):
        archives = [WAYS[way](array) for _ in range(6)]
    for archive in archives:
        assert np.array_equal(np.frombuffer(huffpack.decompress(archive), np.uint8) | 1, expected)
