import io
import zlib

import numpy as np
import pytest

from huffpack import entropy
from huffpack.report import profile, profile_file
from tests.samples import mask, noise, prose, skewed

SIZE = 1 << 16
CHINESE = "".join(map(chr, np.random.default_rng(0).integers(0x4E00, 0x9FA5, SIZE))).encode()[:SIZE]


@pytest.mark.parametrize("window", [256, 1000, 16384])
@pytest.mark.parametrize(
    ("data", "label"),
    [
        (b"\xff" * SIZE, "constant"),
        (prose(SIZE), "text-like"),
        (CHINESE, "text-like"),
        (skewed(SIZE), "structured"),
        (mask(SIZE, 0.1), "structured"),
        (bytes(range(256)) * 256, "structured"),
        (noise(SIZE), "random-like"),
        (zlib.compress(prose(4 * SIZE))[256:], "random-like"),
    ],
    ids=["ones", "prose", "chinese", "skewed", "mask", "ramp", "noise", "zlib"],
)
def test_labels(data, label, window):
    assert [region[:3] for region in profile(data, window=window).regions] == [(0, len(data), label)]


def test_noise_in_small_windows_is_not_mistaken_for_structure():
    result = profile(noise(1 << 20), window=256)
    assert set(result.labels) == {"random-like"}
    assert 7.85 < result.entropies.mean() <= result.entropies.max() <= 8  # counting alone gives 7.18
    assert "encrypted" not in str(result).lower()


def test_regions_and_sparkline():
    result = profile(prose(4096) + bytes(4096) + noise(8192))
    assert [region[:3] for region in result.regions] == [
        (0, 4096, "text-like"),
        (4096, 8192, "constant"),
        (8192, 16384, "random-like"),
    ]
    assert result.sparkline(4) == "▅▁██"
    assert "and 2 smaller regions" in result.to_text(top=1)


@pytest.mark.parametrize(("size", "window"), [(256 << 10, 256), ((256 << 10) + 1, 512), (3_000_003, 4096)])
def test_the_window_widens_with_the_data(size, window):
    data = skewed(size)
    result = profile_file(io.BytesIO(data))
    assert (result.size, result.window) == (size, window)
    np.testing.assert_allclose(result.entropies, profile(data, window=window).entropies)
    expected = entropy(np.bincount(list(data[window : 2 * window])), corrected=True)
    assert result.entropies[1] == pytest.approx(expected)


@pytest.mark.parametrize(("size", "windows"), [(0, 0), (1, 1), (257, 1), (384, 2), ((1 << 20) + 1, 4096)])
def test_a_few_last_bytes_join_the_window_before(size, windows):
    result = profile(noise(size), window=256)
    assert (result.size, len(result.entropies)) == (size, windows)
    assert sum(region.end - region.start for region in result.regions) == size
    assert str(result).startswith(f"{size:,} byte")


def test_bad_calls():
    with pytest.raises(ValueError, match="not 0"):
        profile(b"abc", window=0)
    with pytest.raises(TypeError):
        profile("a text")


def test_a_constant_region_has_its_byte_and_offsets_are_hexadecimal():
    result = profile(bytes(4096) + b"\xff" * 4096 + noise(8192))
    assert [(region.start, region.byte) for region in result.regions] == [(0, 0), (4096, 255), (8192, None)]
    assert "0x1000 0x2000 4,096 0.00 constant 0xff" in " ".join(str(result).split())
    (axes,) = result.plot().axes
    assert [text.get_text() for text in axes.texts] == ["0x00", "0xff"]
    assert [label.get_text() for label in axes.get_xticklabels()][::4] == ["0x0", "0x2000", "0x4000"]
