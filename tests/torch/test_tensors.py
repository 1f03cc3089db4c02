"""torch tensors in files and in compress_array. Skipped without torch."""

import io
import subprocess
import sys

import numpy as np
import pytest

import huffpack

torch = pytest.importorskip("torch")
safetensors = pytest.importorskip("safetensors.torch")

TYPES = """bool uint8 int8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64 complex64
    float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz""".split()  # noqa: SIM905
WEIGHT = 0.02 * torch.randn(300, 200, generator=torch.Generator().manual_seed(0))
BRAIN = WEIGHT.bfloat16()
VIEWS = {
    "transposed": BRAIN.T,
    "strided": BRAIN[5::3, 1::2],
    "row": BRAIN[7],
    "column": BRAIN[:, 3],
    "expanded": BRAIN[0].expand(4, -1),
    "scalar": BRAIN[1, 1],
    "empty": BRAIN[:0],
    "parameter": torch.nn.Parameter(WEIGHT),
    "conjugate": torch.complex(WEIGHT, WEIGHT).conj(),
    "negated": torch.complex(WEIGHT, WEIGHT).conj().imag,
}


def any_bits(name):
    """Every bit pattern is as likely, so NaNs of all kinds are among them."""
    data = np.random.default_rng(0).integers(0, 2 if name == "bool" else 256, (33, 64), np.uint8)
    return torch.from_numpy(data).view(getattr(torch, name))


def same(tensor, expected):
    def bits(values):
        flat = torch.empty(values.shape, dtype=values.dtype).copy_(values.detach()).reshape(-1)
        return flat.view(torch.uint8).numpy().tobytes()

    return (tensor.dtype, tensor.shape, bits(tensor)) == (expected.dtype, expected.shape, bits(expected))


def all_same(tensors, expected):
    return tensors.keys() == expected.keys() and all(same(tensors[name], expected[name]) for name in expected)


@pytest.mark.parametrize("name", [*TYPES, "complex128", *VIEWS])
def test_compress_array_keeps_every_bit(name):
    tensor = VIEWS[name] if name in VIEWS else any_bits(name)
    packed = huffpack.compress_array(tensor)
    assert same(huffpack.decompress_array(packed, framework="pt"), tensor)
    out = torch.empty(tensor.shape, dtype=tensor.dtype)
    assert huffpack.decompress_array(packed, out=out) is out and same(out, tensor)


def test_a_tensor_is_stored_as_the_array_of_its_values():
    packed = huffpack.compress_array(BRAIN)
    array = huffpack.decompress_array(packed)
    assert array.dtype.name == "bfloat16" and np.array_equal(array.astype(np.float32), BRAIN.float().numpy())
    assert packed == huffpack.compress_array(array) and len(packed) == huffpack.analyze(BRAIN).compressed_size


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tensor_that_is_more_than_its_elements_is_refused(tmp_path):
    quantized = torch.quantize_per_tensor(WEIGHT, 0.1, 0, torch.qint8)
    for tensor, cause in (WEIGHT.to_sparse(), "sparse"), (WEIGHT.to("meta"), "meta"), (quantized, "scale"):
        with pytest.raises(TypeError, match=cause):
            huffpack.compress_array(tensor)
        with pytest.raises(TypeError, match=f"'w'.*{cause}"):
            huffpack.torch.save_file({"w": tensor}, tmp_path / "a")
    assert not list(tmp_path.iterdir())


def test_out_must_be_the_tensor_itself():
    for out in torch.nn.Parameter(torch.zeros_like(WEIGHT)), WEIGHT.to("meta"):
        with pytest.raises(TypeError, match="plain tensor"):
            huffpack.decompress_array(huffpack.compress_array(WEIGHT), out=out)


def test_files_are_those_of_safetensors(tmp_path):
    tensors = {name: any_bits(name) for name in TYPES} | {"größe": BRAIN}
    huffpack.torch.save_file(tensors, ours := tmp_path / "ours.huff", metadata={"format": "pt"})
    huffpack.decompress_file(ours, tmp_path / "restored")
    assert all_same(safetensors.load_file(tmp_path / "restored"), tensors)
    huffpack.compress_file(io.BytesIO(safetensors.save(tensors, {"format": "pt"})), theirs := tmp_path / "theirs.huff")
    for path in ours, theirs:
        assert all_same(huffpack.torch.load_file(path), tensors)
        with huffpack.open_tensors(path, framework="pt") as opened:
            assert all_same(dict(opened), tensors) and opened.metadata == {"format": "pt"}


@pytest.mark.skipif(not hasattr(torch, "float4_e2m1fn_x2"), reason="needs a newer torch")
def test_packed_and_scale_types_are_those_of_safetensors(tmp_path):
    tensors = {name: any_bits(name) for name in ("float4_e2m1fn_x2", "float8_e8m0fnu")}
    huffpack.torch.save_file(tensors, tmp_path / "a.huff")
    huffpack.decompress_file(tmp_path / "a.huff", tmp_path / "a")
    for loaded in huffpack.torch.load_file(tmp_path / "a.huff"), safetensors.load_file(tmp_path / "a"):
        assert all_same(loaded, tensors)


def test_views_and_tied_weights_come_back_each_by_itself(tmp_path):
    tensors = {**VIEWS, "embedding": BRAIN, "head": BRAIN}
    huffpack.torch.save_file(tensors, tmp_path / "a.huff")
    loaded = huffpack.torch.load_file(tmp_path / "a.huff")
    assert all_same(loaded, tensors)
    loaded["head"].zero_()
    assert same(loaded["embedding"], BRAIN)
    safetensors.save(loaded)  # which refuses tensors that share a storage


def test_weights_are_coded_by_type(tmp_path):
    huffpack.torch.save_file({"w": BRAIN}, file := io.BytesIO())
    assert file.tell() < 0.68 * BRAIN.nbytes


def test_a_checkpoint_is_stored_against_the_one_before(tmp_path):
    tuned = {"frozen": WEIGHT, "w": (WEIGHT + 1e-4 * WEIGHT.flip(0)).bfloat16()}
    (tmp_path / "run").mkdir()
    huffpack.torch.save_file({"frozen": WEIGHT, "w": BRAIN}, first := tmp_path / "run" / "1.safetensors.huff")
    for base in first, first.parent:
        huffpack.torch.save_file(tuned, second := tmp_path / "2.huff", base=base)
        assert second.stat().st_size < first.stat().st_size / 10
        assert all_same(huffpack.torch.load_file(second, base=base), tuned)
        with huffpack.open_tensors(second, base=base, framework="pt") as tensors:
            assert same(tensors.get_slice("w")[7:9], tuned["w"][7:9])
    with pytest.raises(huffpack.HuffpackError, match="base"):
        huffpack.torch.load_file(second)
    with pytest.raises(OSError, match="base"):
        huffpack.torch.save_file(tuned, first, base=first)


def test_a_tensor_can_be_a_base():
    tuned = (WEIGHT + 1e-4 * WEIGHT.flip(0)).bfloat16()
    packed = huffpack.compress_array(tuned.T, base=BRAIN.T)
    assert len(packed) < BRAIN.nbytes / 10
    assert same(huffpack.decompress_array(packed, base=BRAIN.T, framework="pt"), tuned.T)


def test_an_older_file_is_replaced_only_by_a_whole_one(tmp_path):
    huffpack.torch.save_file({}, path := tmp_path / "a.huff")
    assert huffpack.torch.load_file(path) == {}
    huffpack.torch.save_file({"w": BRAIN}, path)
    for tensors, metadata in [
        ({"step": 3}, None),
        ({3: BRAIN}, None),
        ({"__metadata__": BRAIN}, None),
        ({"w": any_bits("complex128")}, None),
        ({"w": WEIGHT}, {"step": 3}),
    ]:
        with pytest.raises(TypeError):
            huffpack.torch.save_file(tensors, path, metadata=metadata)
    assert all_same(huffpack.torch.load_file(path), {"w": BRAIN})


def test_slices_and_devices(tmp_path):
    huffpack.torch.save_file({"w": BRAIN}, path := tmp_path / "a.huff")
    with huffpack.open_tensors(path, framework="pt") as tensors:
        for key in np.s_[3:70, 5, (4, 4), (slice(9), slice(1, 50, 3)), torch.tensor([7, 2, 7]), 8:8]:
            assert same(tensors.get_slice("w")[key], BRAIN[key])
    assert huffpack.torch.load_file(path, device="meta")["w"].is_meta
    with pytest.raises(ValueError, match="'np' or 'pt'"):
        huffpack.open_tensors(path, framework="tf")


@pytest.mark.parametrize("as_zip", [True, False])
def test_torch_saves_and_loads_through_open(tmp_path, as_zip):
    tensors = {"embedding": BRAIN, "head": BRAIN, "view": BRAIN[3:9].T, "large": WEIGHT.repeat(9, 1)}
    with huffpack.open(tmp_path / "a.pt.huff", "wb") as file:
        torch.save({"model": tensors, "step": 7}, file, _use_new_zipfile_serialization=as_zip)
    with huffpack.open(tmp_path / "a.pt.huff") as file:
        loaded = torch.load(file, weights_only=True)
    assert loaded["step"] == 7 and all_same(loaded["model"], tensors)
    assert loaded["model"]["head"].data_ptr() == loaded["model"]["embedding"].data_ptr()


def test_a_checkpoint_through_open_is_coded_by_type():
    weights = (0.02 * torch.randn(1 << 20, generator=torch.Generator().manual_seed(0))).bfloat16()
    with huffpack.open(archive := io.BytesIO(), "wb") as file:
        torch.save({"w": weights}, file)
    assert archive.tell() < 0.68 * weights.nbytes


def test_nothing_else_imports_torch_and_files_need_no_ml_dtypes(tmp_path):
    script = """if True:
        import sys, huffpack, numpy
        huffpack.decompress_array(huffpack.compress_array([1, 2])), huffpack.open_tensors, huffpack.analyze(b"a")
        assert "torch" not in sys.modules
        sys.modules["ml_dtypes"] = None
        import torch
        huffpack.torch.save_file({"w": torch.ones(3, dtype=torch.bfloat16)}, "a")
        assert huffpack.torch.load_file("a")["w"].tolist() == [1, 1, 1] and "transformers" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
