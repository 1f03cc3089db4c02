"""What the metadata of a safetensors header holds does not decide how the tensors are coded."""

import io

import pytest

from huffpack import HuffpackError, decompress, open_tensors
from huffpack.compression.containers import safetensors as safetensors_format
from tests.compression.containers.files import entry, forged, packed, saved, weights

WEIGHTS = weights(50_000).astype("<f4")


@pytest.mark.parametrize("text", [",", '[{\\",'])
def test_punctuation_in_text_is_no_value(text):
    metadata = {"vocabulary": text * ((4 << 20) // len(text))}
    with open_tensors(io.BytesIO(packed(saved({"w": WEIGHTS}, metadata)))) as tensors:
        assert tensors.metadata == metadata
        assert tensors["w"].tobytes() == WEIGHTS.tobytes()


def test_values_after_a_backslash_still_count(monkeypatch):
    monkeypatch.setattr(safetensors_format, "MAX_JSON_VALUES", 100)
    with pytest.raises(HuffpackError, match="more than 100 values"):
        open_tensors(io.BytesIO(packed(forged({"__metadata__": {"a": "\\", "b": [0] * 100, "c": ""}}))))


@pytest.mark.parametrize("metadata", [{"step": 7}, {"a": None, "b": [1.5]}, 3])
def test_metadata_that_is_not_text(metadata):
    tensor = entry("F32", [WEIGHTS.size], 0, WEIGHTS.nbytes)
    data, clean = (forged({"__metadata__": value, "w": tensor}, WEIGHTS.tobytes()) for value in (metadata, {}))
    assert len(packed(data)) < len(packed(clean)) + 50
    assert decompress(packed(data)) == data
