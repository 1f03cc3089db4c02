"""Which method each kind of data gets, what it achieves, and that every kernel and the reference agree on it."""

import numpy as np
import pytest

import huffpack
from huffpack import compress_array, decompress_array
from huffpack.compression.arrays.dtypes import element_encoder
from huffpack.compression.containers import safetensors
from huffpack.core.base import kernels
from huffpack.core.frames.encoding import Encoder
from tests import reference
from tests.compression.arrays.kinds import KINDS, weights
from tests.support import guarded


def make(name, n):
    return KINDS[name][0](n)


def entropy(array):
    counts = np.unique(array, return_counts=True)[1]
    return (counts * np.log2(array.size / counts)).sum() / array.size


def bits_per_element(array):
    packed = compress_array(array)
    assert decompress_array(packed).tobytes() == array.tobytes()
    return 8 * len(packed) / array.size


@pytest.mark.parametrize("name", KINDS)
def test_the_reference_decodes_the_expected_methods(name, methods_read):
    array = make(name, 6001)
    assert reference.decompress(compress_array(array)) == array.tobytes()
    assert " ".join(methods_read).startswith(KINDS[name][1])


@pytest.mark.parametrize("name", KINDS)
def test_every_kernel_writes_what_the_scalar_one_does(name, kernel):
    for n in (12, 13, 63, 64, 65, 511, 513, 1025, 4099, 140_001):
        array = make(name, n)
        kernels.select("scalar")
        expected = compress_array(array)
        kernels.select(kernel)
        assert compress_array(array) == expected
        assert decompress_array(expected).tobytes() == array.tobytes()


@pytest.mark.parametrize("name", KINDS)
def test_no_byte_outside_the_buffers_is_touched(name, kernel):
    for n, at_end in [(77, True), (1500, True), (1500, False), (4096, True)]:
        array = make(name, n)
        source = np.frombuffer(guarded(array.tobytes(), at_end=at_end), array.dtype).reshape(array.shape)
        packed = guarded(compress_array(source), at_end=at_end)
        source.view(np.uint8)[...] = 0
        assert decompress_array(packed, out=source).tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("name", "most"),
    [("bfloat16", 10.65), ("float32", 26.65), ("widened", 10.65), ("float64", 55.65), ("mask", 0.1), ("sparse", 1.7)],
)
def test_sizes(name, most):
    assert bits_per_element(make(name, 500_000)) < most


@pytest.mark.parametrize("name", ["tokens", "wide-tokens", "categories"])
def test_whole_elements_come_close_to_their_entropy(name):
    array = make(name, 500_000)
    assert bits_per_element(array) < 1.09 * entropy(array)


def test_an_image_comes_close_to_the_entropy_of_its_gradient():
    array = make("image", 500_000)
    assert bits_per_element(array) < 1.15 * entropy(np.diff(np.diff(array.astype(int), axis=0), axis=1))


@pytest.mark.parametrize("array", [np.zeros(1 << 19, "f4"), np.full(1 << 19, np.nan), np.arange(1 << 19)])
def test_constants_and_ramps_vanish(array):
    assert bits_per_element(array) < 0.01


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4", "f8", "c8", "S7"])
def test_noise_does_not_grow(dtype):
    array = np.frombuffer(np.random.default_rng(3).bytes(7 << 17), dtype)
    assert len(compress_array(array)) < array.nbytes * 1.0002 + 64


def random_array(rng):
    """Pieces of unlike data, which mislead the sample and reach deep into the methods."""
    width, n = rng.choice([1, 2, 4, 8]), int(2 ** rng.uniform(3, 14))
    bits = 8 * width

    def piece():
        values = rng.integers(1 << rng.integers(bits + 1).item(), size=n, dtype="u8") >> rng.integers(
            rng.integers(1, bits), size=n, dtype="u8"
        )
        for step in rng.integers(6, size=3):
            if step == 0:
                values = values.cumsum()
            elif step == 1:
                values = values[rng.integers(max(1, n >> rng.integers(12)), size=n)]
            elif step == 2:
                values = values * rng.integers(1 << 63, dtype="u8") << rng.integers(bits, dtype="u8")
            elif step == 3:
                values = np.where(rng.random(n) < rng.random(), values, values[0])
        return values

    values = np.where(rng.random(n) < rng.choice([0, 0.01, 0.5]), piece(), piece()).astype(f"u{width}")
    row = min(n, rng.choice([1, 2, 3, 5, 17, 100]))
    kind = rng.choice(["<", ">"]) + rng.choice(["u", "f"] if width > 1 else ["u"]) + str(width)
    return values[: n - n % row].reshape(-1, row).astype(f"{kind[0]}u{width}").view(kind)


def test_random_arrays(kernel):
    rng = np.random.default_rng(4)
    for _ in range(500):
        array = random_array(rng)
        packed = compress_array(array)
        assert decompress_array(packed).tobytes() == array.tobytes()
        assert len(packed) < array.nbytes + 80
        if kernel == "scalar" and array.size < 400:
            assert reference.decompress(packed) == array.tobytes()


@pytest.mark.parametrize(
    ("name", "descr"), [("F32", "<f4"), ("BF16", "bfloat16"), ("I64", "<i8"), ("BOOL", "|b1"), ("F8_E4M3", "|u1")]
)
def test_names_from_safetensors(name, descr):
    content = weights(9000, "f4").tobytes()
    element = safetensors.TYPES[name][1]
    assert element_encoder(element, (90, 100)).frame(content) == element_encoder(descr, (90, 100)).frame(content)


@pytest.mark.parametrize("name", ["", "<", "<f", "<f0", "<c3", "<U0", "<i16", "|S99999999999", "<f²", "<f4", ">c16"])
def test_any_name_shape_and_length_come_back(name):
    content = weights(3000, "f4").tobytes()
    for shape in [(), (0, 5), (3, 1 << 40), (7, 11, 3)]:
        for length in (0, 5, 11_999, 12_000):
            assert huffpack.decompress(element_encoder(name, shape).frame(content[:length])) == content[:length]


@pytest.mark.parametrize("layout", [(3, 0, 0, 0, 1, 0), (2, 16, 0, 0, 1, 0), (2, 0, 0, 0, 0, 0), (2, 0, 0, 0, 256, 0)])
def test_impossible_layouts(layout):
    with pytest.raises(ValueError, match="no such"):
        Encoder(layout=layout)


def test_channels_of_like_values_but_unlike_noise_are_coded_apart(methods_read):
    noise = np.random.default_rng(0).normal(0, [3, 300], (8000, 2))
    array = (2e4 * np.sin(np.arange(8000) / 1200)[:, None] + noise).astype("i4")
    assert reference.decompress(compress_array(array)) == array.tobytes()
    assert methods_read[0] == "differences"
    assert "columns" in methods_read


@pytest.mark.parametrize("shape", [(3, 200, 300), (700, 600)])
def test_a_large_transposed_view_gives_the_bytes_of_its_copy(shape):
    view = np.moveaxis(np.random.default_rng(0).integers(0, 99, shape, "u2"), 0, -1)[::2]
    assert not view.flags.forc
    assert compress_array(view) == compress_array(view.copy("C"))
