"""Files of tensors shrink by their types, and come back exactly whatever their headers say."""

import io
import os
import random
import subprocess
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import huffpack
from huffpack import HuffpackError, compress, compress_array, decompress
from huffpack.cli import main
from huffpack.compression.containers.safetensors import MAX_HEADER
from huffpack.compression.containers.sniffing import sniff
from huffpack.compression.files.whole import compress_file, decompress_file
from huffpack.fileio.transport import source_of
from tests.compression.containers.files import (
    BODY,
    FALSE_HEADERS,
    MALFORMED_HEADERS,
    entry,
    forged,
    forged_npy,
    model,
    npy,
    packed,
    saved,
    weights,
)
from tests.samples import noise, prose

MODEL = saved(model(), {"format": "pt"})


def layout_of(data):
    return sniff(source_of(io.BytesIO(data)))[0]


def records():
    table = np.zeros(5000, [("time", "<i8"), ("place", [("x", "<f8"), ("y", "<f8")]), ("flags", "<u8", (2,))])
    table["time"], table["place"]["x"] = np.arange(5000) * 1000, weights(5000)
    return table


ARRAYS = {
    "float32": weights(300, 200),
    "big-endian": weights(30_000, dtype=">f8"),
    "Fortran image": np.asfortranarray(np.add.outer(np.arange(300) ** 2 // 99, np.arange(500) * 3).astype("u2")),
    "dates": np.arange(20_000).astype("M8[ms]"),
    "complex": weights(9000) + 1j * weights(9000, seed=1),
    "text": np.array(prose(30_000).decode().split()),
    "records": records(),
    "points": weights(9000, 3).view([("x", "<f4"), ("y", "<f4"), ("z", "<f4")]),
    "padded": np.ones(8000, "<i4").view(np.dtype([("a", "u1"), (("title", "é"), "<i4")], align=True)),
    "scalar": np.array(1.5),
    "empty": np.zeros((3, 0)),
}


def test_a_model_is_as_small_as_its_arrays():
    archive = packed(MODEL)
    assert decompress(archive) == MODEL
    assert len(archive) < 1.002 * sum(len(compress_array(array)) for array in model().values()) + 600
    assert archive == compress(MODEL)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("name", ARRAYS)
def test_a_npy_is_as_small_as_its_array(name, version):
    data = npy(ARRAYS[name], version)
    archive = packed(data)
    assert decompress(archive) == data
    (tensor,) = layout_of(data).tensors
    assert (tensor.shape, tensor.end, tensor.bits) == (ARRAYS[name].shape, len(data), 8 * ARRAYS[name].itemsize)
    assert len(archive) <= len(compress_array(ARRAYS[name])) + tensor.start + 24


def test_numpy_loads_from_the_archive():
    with huffpack.open(io.BytesIO(packed(npy(ARRAYS["float32"])))) as file:
        assert np.array_equal(np.load(file), ARRAYS["float32"])


def test_the_command_goes_by_content_and_imports_no_numpy(tmp_path):
    program = "import sys; from huffpack.cli import main; main(); print(*sys.modules, file=sys.stderr)"

    def run(data):
        done = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True, check=True)
        return done.stdout, done.stderr.decode().split()

    for data in MODEL, npy(records()):
        piped, modules = run(data)
        assert "numpy" not in modules
        (tmp_path / "no-suffix").write_bytes(data)
        assert main(["-f", "--rm", str(tmp_path / "no-suffix")]) == 0
        assert (tmp_path / "no-suffix.huff").read_bytes() == piped == packed(data)
    unwanted = {"json", "ast", "huffpack.compression.containers.layouts"}
    if sys.version_info >= (3, 14):  # whose argparse imports it
        unwanted.remove("ast")
    assert not unwanted & set(run(prose(500))[1])


def test_the_bytes_do_not_depend_on_threads_or_reads():
    class Dribble:
        def __init__(self):
            self.file, self.sizes = io.BytesIO(MODEL), random.Random(1)

        def read(self, size):
            assert self.file, "read again after the end"
            data = self.file.read(min(size, self.sizes.randint(1, 3 + self.file.tell() // 9)))
            self.file = self.file if data else None
            return data

    archive = io.BytesIO()
    compress_file(Dribble(), archive, threads=1)
    assert archive.getvalue() == packed(MODEL, threads=3)


@pytest.mark.parametrize("name", FALSE_HEADERS)
def test_a_false_header_loses_nothing(name):
    data = forged(FALSE_HEADERS[name], BODY)
    assert layout_of(data)
    for order in 0, 1:
        assert decompress(packed(data, order=order)) == data


@pytest.mark.parametrize("name", MALFORMED_HEADERS)
def test_a_malformed_header_means_plain_bytes(name):
    data = forged(MALFORMED_HEADERS[name], BODY)
    assert packed(data) == compress(data)


@pytest.mark.parametrize(
    "text",
    [
        "{'descr': '|O', 'fortran_order': False, 'shape': (3,)}",
        "{'descr': [('a', '|O')], 'fortran_order': False, 'shape': (3,)}",
        "{'descr': [()], 'fortran_order': False, 'shape': (3,)}",
        "{'descr': [1], 'fortran_order': False, 'shape': (3,)}",
        "{'descr': '<f4', 'fortran_order': 0, 'shape': (4000,)}",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}",
        f"{{'descr': '<f4', 'fortran_order': False, 'shape': {(2**62,) * 9}}}",
        "{'descr': '<f4', 'shape': (4000,)}",
        "__import__('os').abort()",
        "{[]: 1}",
        "a\0b",
        "9" * 400 + "+1j",
        pytest.param("(" * 4000, id="brackets"),
        pytest.param("-" * 9000 + "1", id="signs"),
        pytest.param("1+" * 4900 + "1", id="sums"),
    ],
)
def test_a_malformed_npy_means_plain_bytes(text):
    data = forged_npy(text, BODY)
    assert packed(data) == compress(data)


@pytest.mark.parametrize("data", [saved({"a": weights(300), "b": np.arange(99)}), npy(weights(300))], ids=["st", "npy"])
def test_every_cut_and_any_damage_comes_back(data):
    for length in range(len(data)):
        assert decompress(packed(data[:length])) == data[:length]
    chance = random.Random(2)
    for _ in range(1500):
        damaged = bytearray(data)
        damaged[chance.randrange(130)] = chance.choice(b"0123456789-,[](){}\"'<>|fUVc \0\xff")
        assert decompress(packed(damaged)) == damaged


def test_a_hostile_header_takes_little_memory():
    for data in forged(b'{"a":[' + b"[]," * 2_000_000 + b"0]}"), (2**62).to_bytes(8, "little") + b'{"a"':
        tracemalloc.start()
        try:
            assert layout_of(data) is None
            assert tracemalloc.get_traced_memory()[1] < 3 * len(data) + 100_000
        finally:
            tracemalloc.stop()
    assert layout_of(forged(b"{}".ljust(MAX_HEADER + 1))) is None


@pytest.mark.parametrize("size", [8, 504, 512, 4096])
@pytest.mark.parametrize("types", [["F32"], ["F32", "I64", "BF16"]])
def test_many_small_tensors_of_noise_keep_the_size_bound(size, types):
    header = {f"{i:x}": entry(types[i % len(types)], [], i * size, (i + 1) * size) for i in range(1000)}
    data = forged(header, noise(1000 * size))
    archive = packed(data)
    assert decompress(archive) == data
    assert len(archive) <= len(data)


def test_a_higher_order_is_never_larger():
    text = {"text": np.frombuffer(prose(1_200_000), np.uint8), "w": weights(50_000, dtype=ml_dtypes.bfloat16)}
    for data in MODEL, npy(records()), saved(text):
        archives = [packed(data, order=order) for order in (0, 1, 2)]
        assert all(decompress(archive) == data for archive in archives)
        assert len(archives[0]) >= len(archives[1]) >= len(archives[2])
    # A tensor is tried a megabyte at a time, so this text pays for two models where plain bytes pay for one.
    assert len(archives[2]) <= 1.01 * len(compress(data, order=2))


def test_the_functions_for_paths_lose_no_file(tmp_path):
    source, archive, restored = (tmp_path / name for name in "abc")
    source.write_bytes(MODEL)
    os.utime(source, (1000, 1000))
    compress_file(source, archive)
    decompress_file(os.fsencode(archive), str(restored))
    assert (archive.read_bytes(), restored.read_bytes(), restored.stat().st_mtime) == (packed(MODEL), MODEL, 1000)
    with pytest.raises(FileExistsError, match="overwrite=True"):
        compress_file(source, restored)
    with pytest.raises(OSError, match="both the input and the output"):
        compress_file(source, source, overwrite=True)
    with source.open("ab") as same, pytest.raises(OSError, match="both the input and the output"):
        compress_file(source, same)
    with pytest.raises(HuffpackError):
        decompress_file(io.BytesIO(packed(MODEL)[:-1]), restored, overwrite=True)
    with pytest.raises(ValueError, match="order"):
        compress_file(source, restored, order=3, overwrite=True)
    with pytest.raises(TypeError, match="binary file"):
        compress_file(source, io.StringIO())
    assert source.read_bytes() == restored.read_bytes() == MODEL
    assert sorted(os.listdir(tmp_path)) == ["a", "b", "c"]
