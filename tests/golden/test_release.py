"""What users stored with release 1.0 still opens. Its archives are also among those of test_golden.py."""

import pickle

import numpy as np
import pytest

import huffpack
from huffpack import ESCAPE, Code
from tests import golden

STORED = golden.ROOT / "release-1.0"
IMAGE = (np.arange(48 * 64).reshape(48, 64) ** 2 // 50 % 4096).astype("<u2")

WEIGHTS = {
    "text": ({"a": 25, "b": 25, "c": 20, "d": 15, "e": 15}, {}),
    "escape": ({"x": 5, 7: 3, b"y": 2, ("p", 1): 1}, {"escape": True}),
    "limited": ([2**i for i in range(12)], {"max_length": 5}),
}
CODEWORDS = {
    "text": {"a": "00", "b": "01", "c": "10", "d": "110", "e": "111"},
    "escape": {7: "10", "x": "0", b"y": "110", ("p", 1): "1110", ESCAPE: "1111"},
    "limited": {**{i: f"11{i:03b}" for i in range(8)}, 8: "1010", 9: "1011", 10: "100", 11: "0"},
    "codewords": {"a": "1", "b": "01", "c": "000"},
}


def as_text(codewords):
    return {symbol: bits.to01() for symbol, bits in codewords.items()}


def test_an_array():
    np.testing.assert_array_equal(huffpack.decompress_array(golden.load("release-1.0/array")), IMAGE, strict=True)


def test_tensors():
    with huffpack.open_tensors(STORED / "tensors.huff") as tensors:
        assert tensors.metadata == {"step": "7"}
        np.testing.assert_array_equal(tensors["image"], IMAGE, strict=True)
        np.testing.assert_array_equal(tensors["steps"], np.arange(2000, dtype="<f4") / 8, strict=True)


@pytest.mark.parametrize("store", ["zarr-2", "zarr-3", "zarr-3-sharded"])
def test_zarr_stores(store):
    zarr = pytest.importorskip("zarr")
    np.testing.assert_array_equal(zarr.open_array(STORED / store, mode="r")[:], IMAGE, strict=True)


@pytest.mark.parametrize("name", CODEWORDS)
def test_saved_and_pickled_codes(name):
    saved = Code.from_json((STORED / f"codes/{name}.json").read_text("utf-8"))
    pickled = pickle.loads((STORED / f"codes/{name}.pickle").read_bytes())
    assert as_text(saved.codewords) == as_text(pickled.codewords) == CODEWORDS[name]
    symbols = [symbol for symbol in CODEWORDS[name] if symbol is not ESCAPE]
    assert pickled.decode(saved.encode(symbols)) == symbols


def test_pickled_attributes_of_a_code():
    lengths, codewords, escape = pickle.loads((STORED / "codes/tables.pickle").read_bytes())
    assert lengths == {"a": 2, "b": 2, "c": 2, "d": 3, "e": 3}
    assert as_text(codewords) == CODEWORDS["escape"]
    assert escape is ESCAPE


@pytest.mark.parametrize("name", WEIGHTS)
def test_the_same_weights_give_the_same_code(name):
    weights, options = WEIGHTS[name]
    assert as_text(Code.from_weights(weights, **options).codewords) == CODEWORDS[name]
