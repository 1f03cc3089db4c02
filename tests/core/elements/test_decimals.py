"""Decimals and their tables: sizes, values that do not fit, the floating-point environment, and forged payloads."""

import ctypes
import ctypes.util
import io
import platform
import struct
import sys

import numpy as np
import pytest

import huffpack
from huffpack import HuffpackError, compress_array, decompress_array
from tests import reference
from tests.compression.arrays.kinds import KINDS, rng, walk
from tests.core.elements.payloads import archive, decimals, fields
from tests.support import guarded

N = 60_000
CENTS = np.rint(walk(N, 30)).astype("i4") + 900


def size(array):
    packed = compress_array(array)
    assert decompress_array(packed).tobytes() == array.tobytes()
    return len(packed)


FROM_INTEGERS = {
    "rounded": lambda k: np.round(k * 0.001, 3),
    "text": lambda k: np.loadtxt(io.StringIO("\n".join(f"{value}e-7" for value in k))),
    "tiny": lambda k: k / 1e19,
    "single": lambda k: (k / 100).astype("f4"),
    "rounded in single": lambda k: np.round((k / 100).astype("f4"), 2),
    "widened": lambda k: (k / 100).astype("f4").astype("f8"),
    "big-endian": lambda k: (k / 100).astype(">f8"),
    "whole": lambda k: k * 1000.0,
    "quarters": lambda k: k / 4,
    "product": lambda k: k * 0.05,
    "single product": lambda k: k.astype("f4") * np.float32(0.01),
    "fixed point": lambda k: (k / 32768).astype("f4"),
    "any step": lambda k: k * (3.3 / 4095),
    "any divisor": lambda k: k / 3600,
    "milliseconds": lambda k: (k + np.int64(1_700_000_000_000)) / 1000,
}


@pytest.mark.parametrize("name", FROM_INTEGERS)
def test_decimals_cost_what_their_integers_do(name, kernel):
    assert size(FROM_INTEGERS[name](CENTS)) < 1.03 * size(CENTS)


def test_errors_in_the_last_bits_cost_little():
    assert size(CENTS / 100 + 273.15) < 1.3 * size(CENTS)


def test_negative_zero_costs_no_more_than_its_sign():
    array = np.round(rng().normal(0, 0.3, N), 1)
    assert size(array) < size(np.rint(array * 10).astype("i4")) + 1.5 * np.count_nonzero(array == 0) / 8


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("share", [0.001, 0.02, 0.3, 0.9])
@pytest.mark.parametrize("fill", [np.nan, -np.inf, -9999, 9.96921e36])
def test_a_fill_value_costs_little_more_than_its_places(fill, share, dtype):
    array = np.where(rng().random(N) < share, fill, CENTS / 100).astype(dtype)
    assert size(array) < 1.2 * size(CENTS)


@pytest.mark.parametrize("width", [4, 8])
@pytest.mark.parametrize("name", ["rounded", "widened", "product", "milliseconds"])
def test_any_bits_among_decimals_come_back(name, width, kernel):
    info, random = np.finfo(f"f{width}"), rng()
    odd = np.array([0, np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, 2**23, 2**31, 2**50], info.dtype)
    near = odd.view(f"u{width}")[:, None] + np.arange(-2, 3).astype(f"u{width}")
    near = np.concatenate([near.ravel(), np.frombuffer(random.bytes(20 * width), near.dtype)])
    for n in (700, 5000):
        array = FROM_INTEGERS[name](CENTS[:n]).astype(info.dtype)
        bits = array.view(near.dtype)
        bits[random.choice(n, 2 * near.size, replace=False)] = np.concatenate([near, near ^ 1 << 8 * width - 1])
        bits[[0, -1]] = near[12]
        packed = compress_array(array)
        assert decompress_array(packed).tobytes() == reference.decompress(packed) == array.tobytes()


def test_a_sample_that_misleads():
    for start in range(1000, 30_000, 3000):
        array = CENTS[:30_000] / 100
        array[start:] += rng().random(array.size - start)
        assert size(array) < array.nbytes


def columns(count, rows, dtype="f8"):
    random = rng()
    steps = [np.rint(random.normal(0, 2 + 9 * (k % 5), rows).cumsum()) + 5000 for k in range(count)]
    return [(column / 10 ** (k % 4)).astype(dtype) for k, column in enumerate(steps)]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("order", ["C", "F", "records"])
@pytest.mark.parametrize(("count", "rows"), [(2, 9000), (5, 150_001), (21, 10_000), (60, 3000)])
def test_a_table_costs_what_its_columns_do(count, rows, order, dtype):
    parts = columns(count, rows, dtype)
    table = np.rec.fromarrays(parts) if order == "records" else np.array(np.stack(parts, axis=1), order=order)
    assert size(table) < 1.08 * sum(map(size, parts))


@pytest.mark.parametrize("other", ["i8", "i4", "i2", "?"])
def test_decimals_are_found_among_other_fields(other):
    first, second = columns(4, 20_000)[2:]
    parts = [(np.arange(20_000) % 2).astype(other), first, second.astype("f4"), np.ones(20_000, "f4"), second]
    assert size(np.rec.fromarrays(parts)) < 1.08 * sum(map(size, parts))


def test_a_grid_keeps_its_rows():
    grid = np.rint(rng().normal(0, 9, (200, 300)).cumsum(0).cumsum(1)).astype("i4")
    assert size(grid / 100) < 1.03 * size(grid)


@pytest.mark.skipif(sys.platform != "linux" or platform.machine() != "x86_64", reason="knows this fenv_t only")
@pytest.mark.parametrize("control", [0x2000, 0x4000, 0x6000, 0x8040], ids=["down", "up", "to zero", "no subnormals"])
def test_the_rounding_mode_changes_nothing(control, kernel):
    libm, saved = ctypes.CDLL(ctypes.util.find_library("m")), (ctypes.c_uint32 * 8)()
    arrays = [KINDS[name][0](9000) for name in KINDS if "decimal" in name]
    expected = [compress_array(array) for array in arrays]
    libm.fegetenv(saved)
    changed, after = (ctypes.c_uint32 * 8)(*saved[:7], saved[7] | control), (ctypes.c_uint32 * 8)()
    libm.fesetenv(changed)
    try:
        packed = [compress_array(array) for array in arrays]
        restored = [decompress_array(data).tobytes() for data in expected]
        libm.fegetenv(after)
    finally:
        libm.fesetenv(saved)
    assert (packed, restored) == (expected, [array.tobytes() for array in arrays])
    assert after[7] & 0xFFC0 == changed[7] & 0xFFC0


def doubles(part, *values):
    return archive(part, struct.pack(f"<{len(values)}d", *values), first=3)


def singles(part, *values):
    return archive(part, struct.pack(f"<{len(values)}f", *values), first=2)


ONE = 0x3FF << 52
TENTH = float(np.float32(0.1))

GOOD = {
    "decimal-signs": doubles(decimals([0, -1, 7, -8, 2**31 - 1]), 0.0, -0.0, 0.07, -0.07, 21474836.47),
    "decimal-product": doubles(decimals([3], step=0.1, divisor=1), 0.30000000000000004),
    "decimal-wide": doubles(decimals([2**50 - 1, -(2**50)], flags=1, divisor=1), 2**50 - 1, 1 - 2**50),
    "decimal-widened": doubles(decimals([10], flags=2), TENTH),
    "decimal-largest": singles(decimals([2**23 - 1], flags=2, step=2.0**79, divisor=1, width=4), 2**102 - 2**79),
    "decimal-smallest": singles(decimals([1], flags=2, step=2**-40, divisor=2.0**79, width=4), 2**-119),
    "decimal-corrected-patch": doubles(
        decimals([5, 100], flags=4, patches=[(0, ONE)], corrections=[1, 2**64 - 1]), 1 + 2**-52, 1 - 2**-53
    ),
    "fields-of-three-widths": archive(fields(2, (1, [1, 2]), (2, [3, 4]), (1, [5, 6])), b"\1\3\0\5\2\4\0\6", first=2),
    "fields-of-one-record": archive(fields(1, (2, [1, 2]), (2, [3, 4])), b"\1\0\2\0\3\0\4\0"),
}

# Each comes with the content that a decoder would find if it overlooked the rule.
BAD = {
    "decimal-flag": doubles(decimals([100], flags=8), 1),
    "decimal-of-two-bytes": archive(decimals([0], flags=2, width=2), b"\0\0"),
    "decimal-double-in-four-bytes": singles(decimals([100], width=4), 1),
    "decimal-wide-single": doubles(decimals([100], flags=3), 1),
    "decimal-single-magnitude": singles(decimals([2**23], flags=2, divisor=1, width=4), 2**23),
    "decimal-wide-magnitude": doubles(decimals([2**50], flags=1, divisor=1), 2**50),
    **{f"decimal-step-{step}": doubles(decimals([0], step=step), 0) for step in (0, -1, 2**-41, 2.0**80, np.nan)},
    **{f"decimal-divisor-{by}": doubles(decimals([0], divisor=by), 0) for by in (0, 0.5, 2.0**80, np.inf, np.nan)},
    "decimal-many-patches": doubles(decimals([0], patches=[(0, ONE), (1, ONE)]), 1),
    "decimal-patch-outside": doubles(decimals([0], patches=[(1, ONE)]), 0),
    "decimal-patch-twice": doubles(decimals([0, 0], patches=[(1, 5), (1, ONE)]), 0, 1),
    "decimal-no-corrections": doubles(decimals([0], flags=4), 0),
    "fields-no-record": archive(fields(0, (2, [1])), b"\1\0"),
    "fields-none": archive(fields(1), b"\0\0"),
    "fields-1025": archive(fields(1, *[(2, [1])] * 1025), b"\1\0" * 1025),
    "fields-ragged": archive(fields(1, (2, [1]), (4, [2])), b"\1\0\2\0\0\0"),
    "fields-of-16-bytes": archive(fields(2, (16, [0, 0])), bytes(32)),
    "fields-too-short": archive(fields(2, (1, [0, 0])), bytes(4)),
    "fields-too-long": archive(fields(2, (4, [0, 0])), bytes(4)),
}


@pytest.mark.parametrize("name", GOOD)
def test_unusual_payloads_decode(name, kernel):
    """Each archive's check is that of the content given above."""
    assert huffpack.decompress(guarded(GOOD[name])) == reference.decompress(GOOD[name])


@pytest.mark.parametrize("name", BAD)
def test_each_rule_is_enforced(name):
    with pytest.raises(HuffpackError, match="does not decode"):
        huffpack.decompress(guarded(BAD[name]))
    with pytest.raises(reference.FormatError):
        reference.decompress(BAD[name])


def test_an_integer_under_a_patch_is_checked():
    good = doubles(decimals([0x55, 100], patches=[(0, ONE)]), 1, 1)
    assert huffpack.decompress(good) == struct.pack("<2d", 1, 1)
    with pytest.raises(HuffpackError):
        huffpack.decompress(good.replace(b"\x55\0\0\0", b"\x54\0\0\0"))
