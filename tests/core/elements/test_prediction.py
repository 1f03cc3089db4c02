"""Images and signals from level 3: their methods, sizes and shapes, and payloads that the encoder would never write."""

import numpy as np
import pytest

import huffpack
from huffpack import HuffpackError, compress_array, decompress_array
from huffpack.core.base import kernels
from tests import reference
from tests.core.elements.payloads import archive, little, plain
from tests.core.elements.predictable import FORGED, PREDICTABLE, UNUSUAL, black_image, mixed, picture, silence, sound
from tests.support import guarded


def size_at(level, array):
    packed = compress_array(array, level=level)
    assert decompress_array(packed).tobytes() == array.tobytes()
    return len(packed)


@pytest.mark.parametrize("level", [3, 9])
@pytest.mark.parametrize("name", PREDICTABLE)
def test_the_reference_decodes_the_expected_methods(name, level, methods_read):
    make, methods = PREDICTABLE[name]
    assert reference.decompress(compress_array(make(), level=level)) == make().tobytes()
    assert level > 3 or " ".join(methods_read).startswith(methods)


@pytest.mark.parametrize("name", PREDICTABLE)
def test_every_kernel_writes_the_same_and_keeps_to_its_buffers(name, kernel):
    array = PREDICTABLE[name][0]()
    kernels.select("scalar")
    expected = compress_array(array, level=3)
    kernels.select(kernel)
    source = np.frombuffer(guarded(array.tobytes()), array.dtype).reshape(array.shape)
    assert compress_array(source, level=3) == expected
    source[...] = 0
    assert decompress_array(guarded(expected), out=source).tobytes() == array.tobytes()


@pytest.mark.parametrize(
    ("array", "most"),
    [
        (picture((700, 900)), 0.85),
        (picture((300, 400, 3), noise=1.5), 0.92),
        (picture((30, 100, 120), "i2", size=900, noise=5, middle=0), 0.8),
        (picture((400, 500), "f4", size=3000, noise=20, middle=0), 0.95),
        (sound(700_001), 0.65),
        (sound(40_000, [12]), 0.4),
    ],
    ids=["grey", "colour", "volume", "whole floats", "mono", "leads"],
)
def test_prediction_gains(array, most):
    assert size_at(3, array) < most * size_at(0, array)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", ">u2", "i4", "u4", "i8", "f2", "f4"])
def test_no_shape_or_content_is_larger_than_at_level_0(dtype):
    rng = np.random.default_rng(1)
    shapes = [
        (1, 1),
        (2, 3),
        (1, 1025),
        (1025, 1),
        (1023,),
        (1024,),
        (31, 33),
        (3, 4001),
        (4001, 17),
        (65, 64),
        (33, 65),
    ]
    for shape in [*shapes, (97, 66, 2), (9, 131, 16), (3, 5, 700), (200, 17, 19), (7, 33, 67), (2, 3, 40, 41, 3)]:
        n = int(np.prod(shape))
        smooth = sound(n, dtype=dtype, size=100)
        noise = np.frombuffer(rng.bytes(smooth.nbytes), dtype)
        for values in smooth, noise, np.where(rng.random(n) < 0.02, noise, smooth), smooth[:1].repeat(n):
            array = values.astype(dtype).reshape(shape)
            assert size_at(3, array) <= size_at(0, array)
            assert size_at(6, array) <= size_at(0, array)


@pytest.mark.parametrize("name", ["grey", "stereo", "24-bits"])
def test_every_flipped_bit_is_refused(name):
    packed = bytearray(compress_array(PREDICTABLE[name][0](), level=3))
    for bit in range(0, 8 * len(packed), 7):  # the frozen samples have all of theirs flipped
        packed[bit // 8] ^= 1 << bit % 8
        with pytest.raises(HuffpackError):
            huffpack.decompress(packed)
        packed[bit // 8] ^= 1 << bit % 8


@pytest.mark.parametrize("name", UNUSUAL)
def test_unusual_payloads_decode(name, kernel):
    part, values = UNUSUAL[name]
    forged = archive(part, little(values, 2))
    assert huffpack.decompress(forged) == reference.decompress(forged) == little(values, 2)


BAD_ARCHIVES = {name: archive(part, little(values, 2)) for name, (part, values) in FORGED.items()} | {
    "top": archive(black_image(top=1 << 31, width=4), bytes(4 * 64), first=2),
    "wide-image": archive(black_image(width=8), bytes(8 * 64), first=3),
    "wide-signal": archive(silence(), bytes(8 * 1024), first=3),
    "wide-channels": archive(mixed(2, [0], plain([0, 0], 8)), bytes(16), first=3),
}


@pytest.mark.parametrize("name", BAD_ARCHIVES)
def test_each_rule_is_enforced(name):
    with pytest.raises(HuffpackError, match="does not decode"):
        huffpack.decompress(guarded(BAD_ARCHIVES[name]))
    with pytest.raises(reference.FormatError):
        reference.decompress(BAD_ARCHIVES[name])


def test_the_largest_grid():
    n = (1 << 21) - 64 * 32
    assert huffpack.decompress(archive(silence(n, order=32), bytes(n), first=0)) == bytes(n)
    with pytest.raises(HuffpackError, match="does not decode"):
        huffpack.decompress(archive(silence(n + 1), bytes(n + 1), first=0))


def test_a_recording_that_repeats_is_left_to_matches():
    once = sound(100_000)
    assert size_at(3, np.tile(once, 5)) < 2.5 * size_at(3, once)


def test_a_drawing_in_colour_is_left_to_matches():
    rows, columns = np.ogrid[:200, :200]
    colours = np.array([[200, 30, 90], [10, 250, 120]], np.uint8)
    board = colours[(rows // 25 + columns // 25) % 2]
    assert size_at(3, board) < 0.7 * size_at(0, board)


def test_a_very_smooth_image_is_fitted_without_its_edges():
    array = picture((512, 512), "u4", size=2e4)
    assert size_at(3, array) < 0.8 * size_at(0, array)
