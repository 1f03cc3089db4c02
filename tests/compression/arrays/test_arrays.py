"""compress_array and decompress_array, as their users call them."""

import ml_dtypes
import numpy as np
import pytest

import huffpack
from huffpack import HuffpackError, compress_array, decompress_array

PADDED = np.dtype([("flag", "u1"), ("value", "<f8"), ("count", ">i2")], align=True)
DTYPES = [
    *["?", "i1", "u1", "<i2", "<u2", ">u2", "<i4", ">i4", "<u8", ">i8"],
    *["<f2", ">f2", "<f4", ">f4", "<f8", ">f8", "<c8", ">c16", "g", "G", "M8", "M8[ns]", ">m8[25s]"],
    *["S1", "S5", "S300", "<U3", ">U2", "<U70", "V3", "V16"],
    ml_dtypes.bfloat16,
    np.dtype(ml_dtypes.bfloat16).newbyteorder(">"),
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e4m3b11fnuz,
    ml_dtypes.int4,
    PADDED,
    [("x", "<f4"), ("y", "<f4"), ("z", "<f4")],
    [(("a title", "naïve"), "<i8"), ("inner", [("w", ml_dtypes.bfloat16, (2, 3)), ("s", "S2")], (2,))],
]


def bits(array):
    return array.view(f"V{array.itemsize}").tobytes() if array.itemsize else b""


def round_trip(array):
    before = bits(array)
    packed = compress_array(array)
    restored = decompress_array(packed)
    assert (restored.dtype, restored.shape, bits(restored)) == (array.dtype, array.shape, before)
    assert restored.flags.writeable
    assert bits(array) == before
    return packed


def filled(shape, dtype, values=256):
    dtype = np.dtype(dtype)
    content = np.random.default_rng(0).integers(values, size=int(np.prod(shape)) * dtype.itemsize, dtype=np.uint8)
    return content.view(dtype).reshape(shape)


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: str(np.dtype(dtype))[:24])
def test_every_dtype_keeps_its_bits(dtype):
    for shape in [(), (0,), (3, 0), (1,), (777,), (40, 33), (30, 20, 3)]:
        for values in (1, 3, 256):
            round_trip(filled(shape, dtype, values))


@pytest.mark.parametrize("dtype", ["S0", "V0", []])
def test_items_of_no_bytes(dtype):
    round_trip(np.ndarray((3, 2), dtype))


@pytest.mark.parametrize("dtype", ["<f4", ">u2", ml_dtypes.bfloat16, PADDED])
def test_any_memory_order(dtype):
    array = filled((20, 30, 5), dtype, 4)
    views = [array.T, array[::-1], array[:, ::3, 1:], array.swapaxes(0, 1), np.broadcast_to(array[0, 0], (9, 5))]
    for view in views:
        round_trip(view)
    assert decompress_array(compress_array(array.T)).flags.f_contiguous


def test_unaligned_and_read_only_input():
    round_trip(np.frombuffer(b"\0" + np.arange(5000.0).tobytes(), "<f8", offset=1))


def test_nan_payloads_and_negative_zero():
    array = np.random.default_rng(1).normal(size=9000).astype("<f4")
    array.view("<u4")[::50] = np.resize([0x80000000, 0x7FC00001, 0xFFA12345, 0x7F800000, 1, 0], 180)
    round_trip(array)


def test_alignment_flag_and_field_names_are_not_shared():
    plain = np.dtype([("a", "<i4"), ("b", "<i4")])
    for dtype in (plain, np.dtype(plain.descr, align=True)):
        packed = compress_array(np.zeros(2, dtype))
        first = decompress_array(packed)
        assert first.dtype.isalignedstruct == dtype.isalignedstruct
        first.dtype.names = ("c", "d")
        assert decompress_array(packed).dtype.names == ("a", "b")


@pytest.mark.parametrize(
    ("array", "reason"),
    [
        (np.array([1, "a"], object), "objects"),
        (np.zeros(2, [("a", object)]), "objects"),
        (np.ma.masked_array([1, 2], [0, 1]), "mask"),
        (np.zeros(2, {"names": ["a"], "formats": ["u1"], "titles": [7]}), "title"),
        (np.zeros(2, ("<i4", [("low", "<i2"), ("high", "<i2")])), "a number and a record"),
    ],
)
def test_refusals_say_why(array, reason):
    with pytest.raises(TypeError, match=reason):
        compress_array(array)


def test_lists_scalars_and_subclasses():
    assert decompress_array(compress_array([[1, 2], [3, 4]])).tolist() == [[1, 2], [3, 4]]
    assert decompress_array(compress_array(np.float32(1.5))) == 1.5
    assert decompress_array(compress_array(np.rec.array([(1, 2.0)], "i4,f4"))).tolist() == [(1, 2.0)]


def test_out_may_have_any_strides():
    array = filled((30, 40), "<i4", 5)
    for source in (array, np.asfortranarray(array)):
        for out in (np.empty_like(array), np.empty_like(array, order="F"), np.empty((60, 40), "<i4")[::-2]):
            assert decompress_array(compress_array(source), out=out) is out
            assert np.array_equal(out, array)


def test_unfit_out_is_left_alone():
    packed = compress_array(np.arange(6, dtype="<i4"))
    for out in (np.zeros(6, "<f4"), np.zeros((2, 3), "<i4"), np.zeros(7, "<i4")):
        with pytest.raises(ValueError, match="but out has"):
            decompress_array(packed, out=out)
        assert not out.any()
    for out in (bytearray(24), np.frombuffer(bytes(24), "<i4")):
        with pytest.raises(TypeError, match="writable"):
            decompress_array(packed, out=out)
    with pytest.raises(TypeError, match="mask"):
        decompress_array(packed, out=np.ma.masked_all(6, "<i4"))


def test_limit_on_the_size():
    packed = compress_array(np.zeros(1000))
    with pytest.raises(HuffpackError, match="max_output_size=None"):
        decompress_array(packed, max_output_size=7999)
    assert decompress_array(bytearray(packed), max_output_size=8000).size == 1000


def test_threads_change_nothing_and_plain_decompress_gives_the_bytes():
    array = np.random.default_rng(2).normal(size=(1100, 1001)).astype("<f4")
    packed = compress_array(array, threads=1)
    assert compress_array(array, threads=2) == packed
    assert decompress_array(packed, threads=2).tobytes() == huffpack.decompress(packed) == array.tobytes()
