"""Arrays against arrays."""

import threading

import ml_dtypes
import numpy as np
import pytest

from huffpack import HuffpackError, compress_array, decompress_array
from tests.compression.bases.versions import tuned
from tests.compression.containers.files import weights

OLD = weights(1500, 1000)
NEW = tuned(OLD)


@pytest.mark.parametrize(
    "dtype", ["?", "u1", ">i2", "<f2", ml_dtypes.bfloat16, ">f4", "<c8", "<f8", "<M8[s]", "S3", "<f4,u1"]
)
def test_any_bits_come_back(dtype):
    rng, size = np.random.default_rng(0), np.dtype(dtype).itemsize * 70_001
    old = rng.integers(0, 256, size, np.uint8)
    new = np.where(rng.random(size) < 0.02, ~old, old).view(dtype)
    packed = compress_array(new, base=old.view(dtype))
    assert len(packed) < size / 3
    assert decompress_array(packed, base=old.view(dtype)).tobytes() == new.tobytes()


@pytest.mark.parametrize("order", "CF")
def test_the_form_of_the_base_makes_no_difference(order):
    new = np.asarray(NEW, order=order)
    packed = compress_array(new, base=OLD, threads=1)
    assert len(packed) < 0.8 * len(compress_array(new))
    for base in np.asfortranarray(OLD), np.repeat(OLD, 2, axis=1)[:, ::2], compress_array(OLD):
        assert compress_array(new, base=base, threads=2) == packed
        np.testing.assert_array_equal(decompress_array(packed, base=base, threads=2), NEW, strict=True)


@pytest.mark.parametrize(("array", "base"), [(NEW, OLD[1:]), (NEW, OLD.astype("f2")), (NEW[:0], OLD[:0]), (1.5, 2.5)])
def test_without_a_partner_or_a_gain_it_is_coded_alone(array, base):
    assert compress_array(array, base=base) == compress_array(array)
    np.testing.assert_array_equal(decompress_array(compress_array(array), base=base), array)


def test_a_missing_or_wrong_base_is_described():
    packed = compress_array(NEW, base=OLD)
    for base in None, NEW, OLD[:5]:
        with pytest.raises(HuffpackError, match=r"needs .*an array of float32 with shape \(1500, 1000\)"):
            decompress_array(packed, base=base)
    with pytest.raises(HuffpackError, match="needs a base of its own"):
        compress_array(NEW, base=packed)


def test_the_base_is_not_restored_into():
    base, packed = OLD.copy(), compress_array(NEW, base=OLD)
    with pytest.raises(ValueError, match="overlaps the base"):
        decompress_array(packed, base=base, out=base)
    np.testing.assert_array_equal(base, OLD)
    np.testing.assert_array_equal(decompress_array(packed, base=base, out=np.empty_like(base)), NEW)


def test_an_array_that_changes_meanwhile_still_decodes():
    live, done = NEW.copy(), threading.Event()

    def scribble():
        while not done.is_set():
            for version in OLD, NEW:
                live[...] = version

    (writer := threading.Thread(target=scribble)).start()
    try:
        archives = [compress_array(live, base=OLD) for _ in range(10)]
    finally:
        done.set()
        writer.join()
    for archive in archives:
        found = decompress_array(archive, base=OLD).view("u1")
        assert np.all((found == OLD.view("u1")) | (found == NEW.view("u1")))
