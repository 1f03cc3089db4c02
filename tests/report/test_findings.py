"""The numbers that a report says it found."""

import numpy as np
import pytest

import huffpack
from tests.samples import prose

RNG = np.random.default_rng(0)
WEIGHTS = RNG.normal(0, 0.02, 600_000).astype("f4")
WALK = np.cumsum(RNG.normal(0, 30, 100_000))


@pytest.mark.parametrize("order", [0, 1])
@pytest.mark.parametrize(
    ("array", "kind"),
    [
        (WEIGHTS, "32-bit floats"),
        ((WEIGHTS.view("u4") >> 16).astype("u2"), "16-bit floats"),
        (WALK.astype(">f8"), "big-endian 64-bit floats"),
        (WALK.astype("i2"), "16-bit integers"),
    ],
)
def test_numbers_are_named(array, kind, order):
    report = huffpack.analyze(b"any header." + array.tobytes(), order=order)
    assert report.numbers == {kind: pytest.approx(array.nbytes, rel=0.01)}
    assert report.to_dict()["numbers"] == report.numbers
    assert f"the bytes hold {kind} (100 %)" in report.to_text()


def test_text_holds_none():
    report = huffpack.analyze(prose(100_000))
    assert not report.numbers
    assert "as numbers" not in report.to_text()
