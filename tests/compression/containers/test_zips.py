"""Zip files and pickles at their limits."""

import io
import struct
import tracemalloc

import pytest

from huffpack.compression.containers import zips
from huffpack.compression.containers.torch_pickles import describe_storages
from huffpack.compression.stored import Archive
from tests.compression.bases.versions import against
from tests.fuzz.zip_directories import ARRAYS, CHECKPOINT, PICKLE, zipped

LONG_TEXT = b"X" + struct.pack("<I", 100_000) + b"n" * 100_000


def names_in(file):
    layout = zips.zip_layout(Archive(io.BytesIO(file)))
    return layout and [tensor.name for tensor in layout.tensors]


@pytest.mark.parametrize(
    "pickle",
    [b"\x8c\1a" + b"q\1h\1\x93" * 24, LONG_TEXT + b"q\1" + b"h\1h\1\x93\x94" * 200],
    ids=["a name that doubles", "a long name again and again"],
)
def test_a_pickle_takes_memory_in_proportion_to_its_size(pickle):
    tracemalloc.start()
    try:
        assert [storage.name for storage in describe_storages(pickle + PICKLE)] == ["w"]
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_a_long_name_is_cut_since_any_number_of_storages_may_share_it():
    assert names_in(zipped({"m/data.pkl": PICKLE.replace(b"X\1\0\0\0w", LONG_TEXT), "m/data/0": b"0000"})) == [
        "n" * 256
    ]


@pytest.mark.parametrize(("file", "limit"), [(ARRAYS, 50), (CHECKPOINT, len(PICKLE) - 1)], ids=["directory", "pickle"])
def test_past_the_limit_a_file_is_plain_bytes(file, limit, monkeypatch):
    assert names_in(file)
    monkeypatch.setattr(zips, "MAX_LISTING", limit)
    assert names_in(file) is None
    against(file, file)
