"""get_slice and read_all."""

import io
import random
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

from huffpack import HuffpackError, open_tensors
from huffpack.compression.models import slices, tensorfile
from tests.compression.containers.files import model, packed, saved, weights

TENSORS = {"table": weights(6000, 256, dtype=ml_dtypes.bfloat16), "experts": weights(4, 700, 130, seed=1), **model()}
ARCHIVE = packed(saved(TENSORS))
KEYS = np.s_[
    ..., :, 0, -1, 1:3, 3:1, -2:, :99_999, ::2, ::-1, 1::1500, ::-1500, 2:3:5000, np.int64(2), (), None, True,
    (1, 2), (1, slice(5, 90, 7)), (slice(1, 3), 4), (slice(None), slice(2, 9)), (..., 3), (2, ...), (None, 1),
    [3, 0, 3, -1], [[1], [2]], ([1, 2], [3, 4]), (0, [5, 99]), np.array([], int), np.array([2, 1], np.uint8),
    (slice(3, 0, -2), ..., slice(None, None, -1)), np.array(1),
]  # fmt: skip


class Counting(io.BytesIO):
    count = 0

    def read1(self, size):
        self.count += len(data := super().read1(size))
        return data


def same(array, expected):
    return (array.dtype, array.shape, array.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


@pytest.fixture(scope="module")
def tensors():
    return open_tensors(io.BytesIO(ARCHIVE))


@pytest.mark.parametrize("key", KEYS, ids=str)
@pytest.mark.parametrize("name", ["table", "experts"])
def test_a_slice_is_that_of_numpy(tensors, name, key):
    part = tensors.get_slice(name)[key]
    assert same(part, np.asarray(TENSORS[name][key])) and part.flags.c_contiguous and part.flags.writeable


def test_other_shapes_and_indexes(tensors):
    mask = np.arange(6000) % 7 == 0
    for name, key in [
        ("step", ...),
        ("step", ()),
        ("nothing", slice(1, 3)),
        ("nothing", [2]),
        ("positions", 17),
        ("table", mask),
        ("table", [5999, 0, 3000, 3001]),
        ("experts", (1, slice(None), [3, 4])),
        ("experts", (3, 699, 129)),
    ]:
        assert same(tensors.get_slice(name)[key], np.asarray(TENSORS[name][key]))
    assert (tensors.get_slice("table").get_shape(), tensors.get_slice("table").get_dtype()) == ([6000, 256], "BF16")


def test_any_mix_of_keys_in_small_batches(monkeypatch):
    monkeypatch.setattr(slices, "_BATCH_SIZE", 300)
    monkeypatch.setattr(slices, "_LEAST_SKIPPED", 200)
    array, rng = np.arange(9 * 4 * 5, dtype="i4").reshape(9, 4, 5), random.Random(1)
    tensor = open_tensors(io.BytesIO(packed(saved({"a": array})))).get_slice("a")
    cuts = [slice(a, b, step) for a in (None, 1, -2) for b in (None, 0, 3) for step in (None, 2, 7, -1, -3)]
    masks = [np.arange(length) % 3 != 1 for length in (9, 4, 5)] + [array[..., 0] % 2 == 0]
    others = [..., ..., None, True, 0, -1, 3, 8, [2, 0], [[1], [3]], [8, 0, 4], *masks]
    for _ in range(3000):
        key = tuple(rng.choice(rng.choice([cuts, others])) for _ in range(rng.randint(1, 4)))
        try:
            expected = np.asarray(array[key])
        except (IndexError, DeprecationWarning):  # old numpy only warns, if the result is empty
            with pytest.raises((IndexError, DeprecationWarning)):
                tensor[key]
        else:
            assert same(tensor[key], expected), key


@pytest.mark.parametrize("key", np.s_[(slice(None), 3), (..., slice(8)), ::50, np.arange(0, 6000, 50)])
def test_a_thin_slice_takes_little_memory(monkeypatch, key):
    monkeypatch.setattr(slices, "_BATCH_SIZE", 1 << 19)
    table = np.tile(weights(60, 1024), (100, 1))
    tensor = open_tensors(io.BytesIO(packed(saved({"a": table})))).get_slice("a")
    tracemalloc.start()
    try:
        part, peak = tensor[key], tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert same(part, table[key]) and peak < table.nbytes / 4


@pytest.mark.parametrize("key", [6000, -6001, 1 << 70, [0, 6000], (0, 256), (0, 0, 0), 1.5, "a"], ids=str)
def test_a_bad_index_is_refused(tensors, key):
    with pytest.raises(IndexError):
        tensors.get_slice("table")[key]


@pytest.mark.parametrize("key", np.s_[(1, slice(30_000, 30_064)), (0, [39_999, 7]), (0, slice(0, None, 39_000))])
def test_only_the_blocks_of_the_rows_are_read(key):
    table = np.tile(weights(400, 128), (2, 100, 1))
    file = Counting(archive := packed(saved({"table": table})))
    with open_tensors(file, max_output_size=1 << 20) as tensors:
        file.count = 0
        assert same(tensors.get_slice("table")[key], table[key])
        assert 0 < file.count < len(archive) / 10


def test_a_slice_of_a_closed_file_is_refused():
    with open_tensors(io.BytesIO(ARCHIVE)) as tensors:
        rows = tensors.get_slice("table")
    with pytest.raises(ValueError, match="closed"):
        rows[:1]


@pytest.mark.parametrize("slab_size", [1, 1 << 20, 1 << 30])
def test_read_all_gives_every_tensor_aligned_and_apart(tensors, monkeypatch, slab_size):
    monkeypatch.setattr(tensorfile, "SLAB_SIZE", slab_size)
    arrays = dict(tensors.read_all())
    assert list(arrays) == list(tensors)
    for name, array in arrays.items():
        assert same(array, TENSORS[name]) and (array.ctypes.data % 64 == 0 or not array.size)
        array[...] = 0


def test_read_all_limits_the_sum():
    largest = max(array.nbytes for array in TENSORS.values())
    with pytest.raises(HuffpackError, match="above the limit"):
        next(open_tensors(io.BytesIO(ARCHIVE), max_output_size=largest).read_all())
