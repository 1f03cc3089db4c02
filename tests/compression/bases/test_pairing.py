"""What finds its partner, and what that saves."""

import io
import os
import threading
import zipfile

import numpy as np
import pytest

import huffpack
from huffpack.compression.bases import files
from huffpack.compression.containers.zips import zip_layout
from huffpack.compression.stored import Archive
from tests.compression.bases.versions import against, fine_tune, gain, original, restored, tuned
from tests.compression.containers.files import BODY, FALSE_HEADERS, forged, npy, packed, saved, weights
from tests.samples import prose

OLD, NEW = saved(original()), saved(fine_tune(original()))


def npz(tensors, save=np.savez):
    file = io.BytesIO()
    save(file, **{name: array.astype("<f4") for name, array in tensors.items()})
    return file.getvalue()


def test_a_fine_tune_shrinks_the_same_with_any_threads(kernel):
    assert gain(NEW, OLD) < 0.5
    assert against(NEW * 4, OLD, threads=1) == against(NEW * 4, OLD, threads=3)


def test_tensors_pair_by_name_shape_and_type_wherever_they_lie():
    base = original() | {"a new head": weights(999), "half": weights(91, 77, dtype=np.float16)}
    assert gain(NEW, saved(base, {"step": "1"})) < 0.5
    renamed = saved({f"other.{name}": array for name, array in original().items()})
    assert against(NEW, renamed) == packed(NEW)


@pytest.mark.parametrize(
    "data",
    [NEW, npz(original()), prose(900_000), saved({f"t{i}": weights(2500, seed=i) for i in range(100)})],
    ids=["safetensors", "npz", "text", "small tensors"],
)
def test_a_file_given_itself_takes_almost_nothing(data):
    assert len(against(data, data)) < len(data) / 1000


@pytest.mark.parametrize(
    ("data", "base"),
    [
        (NEW, saved(original(seed=7))),
        (npz(original()), npz(original(seed=7))),
        (prose(700_000), os.urandom(300_000)),
        (prose(300), prose(200, 1)),
        (b"", b"x"),
        (prose(99_000), b""),
    ],
    ids=["safetensors", "npz", "text", "short", "empty", "empty base"],
)
@pytest.mark.parametrize("options", [{}, {"level": 3}, {"order": 1}], ids=str)
def test_an_unrelated_base_costs_little(data, base, options):
    assert len(against(data, base, **options)) <= 1.005 * len(packed(data, **options))


@pytest.mark.parametrize("length", [500_000, 800_000, 1_300_000])
def test_other_files_pair_by_offset(length):
    base = np.random.default_rng(0).bytes(800_000)
    data = bytearray(base[:length] + bytes(max(length - len(base), 0)))
    data[1000:1010] = b"0123456789"
    assert len(against(bytes(data), base)) < 2000


@pytest.mark.parametrize("dtype", ["<f2", "<f4", "<f8"])
def test_bare_floats_gain_nearly_as_much_as_tensors(dtype):
    old = weights(200_000, dtype=dtype)
    assert len(against(tuned(old).tobytes(), old.tobytes())) < 1.06 * len(against(npy(tuned(old)), npy(old)))


def test_npy_files_pair():
    assert gain(npy(tuned(weights(300, 300))), npy(weights(300, 300))) < 0.8


@pytest.mark.parametrize("name", FALSE_HEADERS)
def test_false_headers_come_back(name):
    data = forged(FALSE_HEADERS[name], BODY * 5)
    assert len(against(data, data)) <= len(packed(data))


@pytest.mark.parametrize("cut", [1, 70_001, 1_000_001])
def test_either_file_may_be_cut(cut):
    assert restored(against(NEW[:-cut], OLD), OLD) == NEW[:-cut]
    assert restored(against(NEW, OLD[:-cut]), OLD[:-cut]) == NEW


def test_a_base_and_its_archive_stand_in_for_each_other():
    archive = against(NEW, OLD)
    assert against(NEW, packed(OLD, level=1)) == archive
    assert restored(archive, huffpack.compress(OLD[:999]) + huffpack.compress(OLD[999:])) == NEW


def test_tensors_pair_across_shards_and_containers(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MOST_OPEN", 2)
    for number, (name, array) in enumerate(original().items()):
        content = npz({name: array}) if array.dtype == "<f4" else saved({name: array})
        (tmp_path / f"shard-{number}").write_bytes(content)
    archive = against(NEW, tmp_path)
    assert len(archive) < 1.01 * len(against(NEW, OLD))
    huffpack.compress_file(tmp_path / "shard-0", tmp_path / "shard-0.huff")
    os.remove(tmp_path / "shard-0")
    with huffpack.open_tensors(io.BytesIO(archive), base=tmp_path) as tensors:
        assert saved(dict(tensors)) == NEW
    os.remove(tmp_path / "shard-0.huff")
    with pytest.raises(huffpack.HuffpackError, match=r"needs the folder .* with shard-0 .* and 2 more, not .* lacks"):
        restored(archive, tmp_path)


def test_a_zip_file_from_a_pipe_gives_the_same_bytes():
    old, new = npz(original()), npz({"first": weights(77)} | fine_tune(original()))
    expected, archive = against(new, old), io.BytesIO()
    assert len(expected) < 0.8 * len(packed(new))
    read_end, write_end = os.pipe()

    def feed():
        with open(write_end, "wb") as pipe:
            pipe.write(new)

    threading.Thread(target=feed).start()
    with open(read_end, "rb") as pipe:
        huffpack.compress_file(pipe, archive, base=io.BytesIO(old))
    assert archive.getvalue() == expected


def test_a_deflated_or_cut_zip_file_is_plain_bytes():
    for data in npz(original(), np.savez_compressed), npz(original())[:-30]:
        assert len(against(data, data)) < 1000


@pytest.mark.parametrize("protocol", [2, 4])
def test_torch_checkpoints_pair_by_name(protocol):
    torch = pytest.importorskip("torch")

    def pt(content):
        file = io.BytesIO()
        torch.save(content, file, pickle_protocol=protocol)
        return file.getvalue()

    old = {"a": torch.from_numpy(weights(400, 300)), "b": torch.from_numpy(weights(2, 3, 4, 5000, seed=1)).bfloat16()}
    new = {"step": torch.tensor(3), "b": torch.nn.Parameter(old["b"] * 1.001), "a": old["a"], "view": old["a"][1:]}
    state = {number: {"exp_avg": torch.ones(5)} for number in range(2)}
    data = pt({"optimizer": state, "model": new})
    assert [tensor[:3] for tensor in zip_layout(Archive(io.BytesIO(data))).tensors] == [
        ("exp_avg", "<f4", (5,)),
        ("exp_avg #2", "<f4", (5,)),
        ("step", "<i8", ()),
        ("b", "bfloat16", (2, 3, 4, 5000)),
        ("a", "<f4", (400, 300)),
    ]
    assert gain(data, pt(old)) < 0.05
    assert gain(data, saved({"a": old["a"].numpy()})) < 0.35


def test_nothing_is_unpickled(tmp_path):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("x/data.pkl", f"cos\nmkdir\n(V{(tmp_path / 'ran').as_posix()}\ntR.")
    against(file.getvalue(), file.getvalue())
    assert not os.listdir(tmp_path)
