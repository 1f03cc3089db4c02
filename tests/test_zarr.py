"""The codecs, through the real numcodecs and zarr."""

import json
import subprocess
import sys

import ml_dtypes
import numcodecs
import numpy as np
import pytest
import zarr
from zarr.codecs import BytesCodec, Crc32cCodec, TransposeCodec

import huffpack
from huffpack.numcodecs import Huffpack
from huffpack.zarr import HuffpackCodec
from tests.samples import noise, prose

# Format 3 has no specification yet for strings of fixed length or for records.
pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.UnstableSpecificationWarning")

CODECS = {2: Huffpack(), 3: HuffpackCodec()}
formats = pytest.mark.parametrize("zarr_format", CODECS)

ROWS, COLUMNS = np.ogrid[:192, :320]
IMAGE = (9000 + 8000 * np.sin(ROWS / 9) * np.cos(COLUMNS / 14)).astype(np.uint16)
WEIGHTS = np.random.default_rng(0).standard_normal(IMAGE.shape, np.float32)


def stored(values, zarr_format=3, **options):
    """The array as a new reader finds it, and the bytes of its chunks."""
    store = {}
    options = {"chunks": tuple(max(n, 1) for n in values.shape), "compressors": CODECS[zarr_format], **options}
    zarr.create_array(store, shape=values.shape, dtype=values.dtype, zarr_format=zarr_format, **options)[...] = values
    chunks = [data.to_bytes() for key, data in store.items() if key not in ("zarr.json", ".zarray", ".zattrs")]
    return zarr.open_array(store, mode="r"), chunks


@formats
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "values",
    [IMAGE, IMAGE.T, IMAGE[::-1], IMAGE[::3, ::-2], np.asfortranarray(IMAGE)],
    ids=["C", "T", "reversed", "step", "F"],
)
def test_layouts(values, order, zarr_format):
    before = values.copy()
    options = {"order": order} if zarr_format == 2 else {"config": {"order": order}}
    array, _ = stored(values, zarr_format, chunks=(100, 128), **options)
    assert np.array_equal(array[...], before) and np.array_equal(values, before)


@formats
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1,)])
def test_shapes(shape, zarr_format):
    values = np.full(shape, 7, "i2")
    array, _ = stored(values, zarr_format)
    assert (array.shape, array.dtype) == (shape, values.dtype) and np.array_equal(array[...], values)


@formats
@pytest.mark.filterwarnings("ignore:invalid value")  # zarr compares signalling NaNs with its fill value
@pytest.mark.parametrize("dtype", ["i1", ">u2", "f2", "f4", ">f8", "c8", "M8[ns]", "m8[s]", "S5", "V3", "i2,f8"])
def test_any_bits(dtype, zarr_format):
    values = np.frombuffer(noise(600 * np.dtype(dtype).itemsize), dtype).reshape(20, 30)
    result = stored(values, zarr_format, chunks=(8, 30))[0][...]
    assert result.flags.writeable and result.astype(dtype).tobytes() == values.tobytes()


@formats
@pytest.mark.parametrize(
    "values",
    [
        WEIGHTS > 2,
        np.array(["é", "", "abc"]),
        np.array([0x7FC01234, 0xFF800001, 0x80000000, 0], "u4").view("f4"),
    ],
    ids=["bool", "unicode", "NaN payloads and -0"],
)
def test_special_values(values, zarr_format):
    assert stored(values, zarr_format)[0][...].tobytes() == values.tobytes()


@formats
@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs numpy 2")
def test_strings_of_any_length(zarr_format):
    words = np.array(prose(5000).decode().split(), np.dtypes.StringDType())
    assert stored(words, zarr_format)[0][...].tolist() == words.tolist()


@pytest.mark.parametrize("values", [IMAGE, WEIGHTS], ids=["image", "weights"])
@pytest.mark.parametrize(
    ("zarr_format", "byte_order", "options"),
    [
        (2, "<", {}),
        (2, ">", {}),
        (2, "<", {"order": "F"}),
        (3, "<", {}),
        (3, ">", {}),
        (3, "<", {"config": {"order": "F"}}),
        (3, "<", {"serializer": BytesCodec(endian="big")}),
        (3, ">", {"serializer": BytesCodec(endian="big")}),
        (3, "<", {"filters": TransposeCodec(order=(1, 0))}),
        (3, "<", {"shards": IMAGE.shape}),
        (3, "<", {"compressors": [HuffpackCodec(), Crc32cCodec()]}),
    ],
)
def test_as_small_as_compress_array(values, zarr_format, byte_order, options):
    array, (chunk,) = stored(values.astype(values.dtype.newbyteorder(byte_order)), zarr_format, **options)
    assert np.array_equal(array[...], values)
    assert len(chunk) <= max(len(huffpack.compress_array(v)) for v in (values, values.T.copy()))
    assert len(chunk) < 0.95 * len(huffpack.compress_array(values.ravel().view(np.uint8)))  # as single bytes


def test_parts_of_shards():
    array = zarr.create_array({}, data=IMAGE, chunks=(32, 64), shards=(96, 128), compressors=HuffpackCodec())
    expected = IMAGE.copy()
    array[40:110, 3:200] = expected[40:110, 3:200] = 5
    assert np.array_equal(array[90:100, 120:210], expected[90:100, 120:210]) and np.array_equal(array[...], expected)


@formats
def test_large_chunks(zarr_format):
    values = np.tile(IMAGE, (4, 3))
    assert np.array_equal(stored(values, zarr_format)[0][...], values)


def test_after_other_codecs():
    options = {"compressors": [Crc32cCodec(), HuffpackCodec()]}
    assert np.array_equal(stored(IMAGE, 3, **options)[0][...], IMAGE)
    assert np.array_equal(stored(IMAGE, 2, filters=[numcodecs.Delta("u2")])[0][...], IMAGE)
    assert np.array_equal(stored(IMAGE, 2, filters=[Huffpack()], compressors=None)[0][...], IMAGE)


@pytest.mark.parametrize(("zarr_format", "config"), [(2, {"id": "huffpack"}), (3, {"name": "huffpack"})])
def test_what_is_stored(zarr_format, config):
    """A chunk is a plain frame and the configuration is empty, so every release that reads frames reads the store."""
    array, (chunk,) = stored(IMAGE, zarr_format, compressors=config)
    metadata = array.metadata.to_dict()
    assert (metadata["compressor"] if zarr_format == 2 else metadata["codecs"][-1]) == config
    assert huffpack.decompress(chunk) == IMAGE.tobytes()


@formats
def test_damage(zarr_format, tmp_path):
    array = zarr.create_array(
        tmp_path, data=IMAGE, chunks=IMAGE.shape, compressors=CODECS[zarr_format], zarr_format=zarr_format
    )
    path = tmp_path / ("0.0" if zarr_format == 2 else "c/0/0")
    good = path.read_bytes()
    for bad in good[:-1], good[:999] + bytes([good[999] ^ 4]) + good[1000:]:
        path.write_bytes(bad)
        with pytest.raises(huffpack.HuffpackError):
            array[...]


def test_wrong_places_fail_at_once():
    for options in {"serializer": HuffpackCodec()}, {"filters": HuffpackCodec()}, {"compressors": [Huffpack()]}:
        with pytest.raises(TypeError, match=r"Expected an? .*Codec"):
            stored(IMAGE, 3, **options)
    with pytest.raises(ValueError, match="numcodecs"):
        stored(IMAGE, 2, compressors=HuffpackCodec())
    with pytest.raises(ValueError, match="no settings"):
        stored(IMAGE, 3, compressors={"name": "huffpack", "configuration": {"window": 3}})
    assert HuffpackCodec.from_dict({"name": "huffpack", "configuration": {}}) == HuffpackCodec()


def test_a_process_that_never_imports_huffpack(tmp_path):
    zarr.create_array(tmp_path / "2", data=IMAGE, compressors=Huffpack(), zarr_format=2)
    zarr.create_array(tmp_path / "3", data=IMAGE, chunks=(32, 64), shards=(96, 128), compressors=HuffpackCodec())
    script = "import zarr; print([int(zarr.open(name)[:].sum()) for name in '23'])"
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True)
    assert json.loads(result.stdout) == [IMAGE.sum()] * 2


@pytest.mark.parametrize(
    "values",
    [
        IMAGE,
        IMAGE.T,
        IMAGE.astype("M8[s]"),
        WEIGHTS.astype(ml_dtypes.bfloat16),
        WEIGHTS.astype(ml_dtypes.float8_e4m3fn),
        np.array(3.5),
        np.zeros((3, 0)),
    ],
    ids=lambda values: f"{values.dtype}{values.shape}",
)
def test_numcodecs_arrays(values):
    codec = numcodecs.get_codec({"id": "huffpack"})
    encoded = codec.encode(values)
    assert codec == Huffpack() and len(encoded) <= len(huffpack.compress_array(values))
    assert codec.decode(encoded) == values.tobytes("A")
    out = np.empty_like(values)
    assert codec.decode(np.frombuffer(encoded, "u1"), out) is out and out.tobytes() == values.tobytes()


def test_numcodecs_buffers():
    codec, text = Huffpack(), prose(3000)
    for buffer in text, bytearray(text), memoryview(text)[::2], b"", IMAGE[::-1, ::2]:
        assert codec.decode(codec.encode(buffer)) == bytes(buffer)
    assert codec.decode(codec.encode(text), bytearray(3000)) == text


def test_numcodecs_refusals():
    codec = Huffpack()
    for bad, why in (np.array([None]), "objects"), (np.ma.masked_equal([1, 2], 1), "mask"), ("text", "bytes-like"):
        with pytest.raises(TypeError, match=why):
            codec.encode(bad)
    for out in bytearray(3), bytearray(5), np.zeros(8, "u1")[::2]:
        with pytest.raises(ValueError, match="out "):
            codec.decode(codec.encode(b"four"), out)
    with pytest.raises(TypeError, match="writable"):
        codec.decode(codec.encode(b"four"), bytes(4))
