"""open_tensors on a model's folder."""

import json

import numpy as np
import pytest

from huffpack import HuffpackError, TruncatedError, compress, open_tensors
from tests.compression.containers.files import packed, saved, weights

FIRST, SECOND = "model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"
INDEX = "model.safetensors.index.json"
TENSORS = {"a": weights(50, 40), "b": weights(9, seed=1), "c": weights(70, 3, seed=2)}


def put(folder, name, tensors, **metadata):
    (folder / f"{name}.huff").write_bytes(packed(saved({name: TENSORS[name] for name in tensors}, metadata or None)))


def put_index(folder, **weight_map):
    (folder / f"{INDEX}.huff").write_bytes(compress(json.dumps({"weight_map": weight_map}).encode()))


@pytest.fixture
def folder(tmp_path):
    put(tmp_path, FIRST, "ab", format="pt")
    put(tmp_path, SECOND, "c", format="np", part="2")
    (tmp_path / f"._{FIRST}.huff").write_bytes(b"what macOS adds to a copy")
    return tmp_path


@pytest.mark.parametrize("index", ["compressed", "plain", "none"])
def test_the_shards_make_one_mapping(folder, index):
    if index == "compressed":
        put_index(folder, a=FIRST, b=FIRST, c=SECOND)
    elif index == "plain":
        (folder / INDEX).write_text(json.dumps({"weight_map": {"a": FIRST, "b": FIRST, "c": SECOND}}))
    with open_tensors(folder) as tensors:
        assert (list(tensors), tensors.metadata) == (["a", "b", "c"], {"format": "pt", "part": "2"})
        for arrays in tensors, dict(tensors.read_all()):
            assert all(np.array_equal(arrays[name], TENSORS[name]) for name in TENSORS)
        assert np.array_equal(tensors.get_slice("c")[5:9], TENSORS["c"][5:9])


def test_a_second_copy_of_the_weights_needs_an_index_to_tell_them_apart(folder):
    put(folder, "consolidated.safetensors", "abc")
    with pytest.raises(HuffpackError, match="'a' is in another file"):
        open_tensors(folder)
    put_index(folder, a=FIRST, b=FIRST, c=SECOND)
    assert len(open_tensors(folder)) == 3


def test_a_single_file_goes_before_shards_that_were_left_behind(folder):
    put(folder, "model.safetensors", "c")
    assert list(open_tensors(bytes(folder))) == ["c"]


def test_a_missing_shard_is_an_error(folder):
    (folder / f"{SECOND}.huff").unlink()
    with pytest.raises(FileNotFoundError, match="1 of the 2 shards"):
        open_tensors(folder)
    put_index(folder, a=FIRST, c=SECOND)
    with pytest.raises(FileNotFoundError, match=f"is missing.*{SECOND}"):
        open_tensors(folder)
    (folder / SECOND).touch()
    with pytest.raises(FileNotFoundError, match="is not compressed"):
        open_tensors(folder)


def test_a_faulty_shard_is_named(folder):
    put_index(folder, a=FIRST, b=SECOND)
    with pytest.raises(HuffpackError, match=f"{SECOND}.*'b'"):
        open_tensors(folder)
    (folder / f"{FIRST}.huff").write_bytes((folder / f"{FIRST}.huff").read_bytes()[:2000])
    with pytest.raises(TruncatedError, match=FIRST):
        open_tensors(folder)


@pytest.mark.parametrize("shard", [f"../{FIRST}", f"/{FIRST}", "..", "", 3, [FIRST]])
def test_an_index_names_only_files_of_its_folder(folder, shard):
    put_index(folder, a=shard)
    with pytest.raises(HuffpackError, match="not an index"):
        open_tensors(folder)


@pytest.mark.parametrize("suffix", ["", ".huff"])
@pytest.mark.parametrize(("piece", "fault"), [(b" " * 33, "longer than 64 MiB"), (b"{},", "more than 2,097,152")])
def test_an_index_past_a_limit_is_not_parsed(tmp_path, suffix, piece, fault):
    text = b"[" + piece * 2**21 + b"0]"
    (tmp_path / f"model.safetensors.index.json{suffix}").write_bytes(compress(text) if suffix else text)
    with pytest.raises(HuffpackError, match=fault):
        open_tensors(tmp_path)


def test_a_folder_without_weights(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no \.safetensors\.huff"):
        open_tensors(tmp_path)
