"""Whole model files: the command beside zstd, its memory, and reading single tensors. --weights names real ones."""

import compileall
import io
import itertools
import math
import os
import random
import shutil
import statistics
import subprocess
import sys

import ml_dtypes
import pytest
import safetensors.numpy

import huffpack
from benchmarks.test_arrays import installed
from benchmarks.test_cli import HUFFPACK, PEAK_MEMORY, job
from huffpack import compress_file
from tests.compression.containers.files import weights


def pytest_generate_tests(metafunc):
    if "model" in metafunc.fixturenames:
        paths = metafunc.config.getoption("--weights") or [None]
        metafunc.parametrize("model", paths, indirect=True, scope="module", ids=lambda path: path and path.stem)


@pytest.fixture(scope="module")
def model(request, tmp_path_factory):
    """A model and its archive. The made-up one has 269 MB of bfloat16."""
    compileall.compile_dir(huffpack.__path__[0], quiet=1)
    folder, path = tmp_path_factory.mktemp("model"), request.param
    if not path:
        assert not request.config.option.write_docs, "the page needs --weights"
        path, matrix = folder / "made-up.safetensors", weights(1536, 576, dtype=ml_dtypes.bfloat16)
        layers = {f"{i}.{name}": part for i in range(152) for name, part in [("weight", matrix), ("norm", matrix[i])]}
        safetensors.numpy.save_file(layers, path)
    compress_file(path, folder / "archive")
    yield path, folder / "archive"
    shutil.rmtree(folder)


@pytest.fixture
def note(record, model):
    """note(row, figure) fills the model's column, which is headed by its commonest type and its size."""
    path, archive = model
    with huffpack.open_tensors(archive) as tensors:
        dtype = statistics.mode(tensors.info(name).dtype for name in tensors)
    column = f"{dtype}, {os.path.getsize(path) / 1e6:.0f} MB"
    return lambda row, figure, digits=None: record("model files", row, {column: figure}, digits=digits)


@pytest.mark.skipif(not shutil.which("zstd"), reason="needs zstd")
@pytest.mark.parametrize("case", ["compress", "decompress"])
def test_the_command(race, note, model, case):
    path, archive = model
    size, theirs = os.path.getsize(path), archive.with_suffix(".zst")
    ours, peer = job(*HUFFPACK, "-c", path), job("zstd", "-1", "-T0", "-c", path)
    if case == "decompress":
        job("zstd", "-1", "-q", "-T0", path, "-o", theirs)()
        note("size, %", 100 * os.path.getsize(archive) / size, digits=1)
        note("size under `zstd -1`, %", 100 * os.path.getsize(theirs) / size, digits=1)
        ours, peer = job(*HUFFPACK, "-dc", archive), job("zstd", "-dc", theirs)
    note(f"{case}, times `zstd`", race(ours, {"zstd": peer}, rounds=3).ratio)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory(note, model):
    path, archive = model
    for name, words in [
        ("compress", ["-T2", "-c", path]),
        ("compress -T8", ["-T8", "-c", path]),
        ("decompress", ["-T2", "-dc", archive]),
        ("analyze", ["analyze", path]),
    ]:
        command = [sys.executable, "-c", PEAK_MEMORY, *words]
        peak = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr
        note(f"{name}, peak MB", int(peak) * 1024 / 1e6)


def read(archive, names=None):
    with huffpack.open_tensors(archive) as tensors:
        return {name: tensors[name] for name in names or tensors}


def test_one_tensor(race, note, model):
    _, archive = model
    with huffpack.open_tensors(archive) as tensors:
        vectors = [name for name in tensors if len(tensors.info(name).shape) == 1]
    one, every = lambda: read(archive, [vectors[len(vectors) // 2]]), lambda: read(archive)
    note("one small tensor, % of the time for all", 100 / race(one, {"all": every}, rounds=5).ratio)


def test_all_tensors(race, note, model):
    path, archive = model
    peers = {"safetensors": lambda: safetensors.numpy.load_file(path)}
    note("all tensors, times safetensors", race(lambda: read(archive), peers, rounds=3).ratio)


def test_rows(race, note, model):
    with huffpack.open_tensors(model[1]) as tensors:
        name = max(tensors, key=lambda name: math.prod(tensors.info(name).shape))
        starts = itertools.cycle(range(0, tensors.info(name).shape[0] - 64, 997))
    opened = []

    def reopen():
        """A file that stayed open would come to keep these rows' blocks. One turn is too short for that."""
        opened[:] = [huffpack.open_tensors(model[1])]

    def rows():
        return opened[0].get_slice(name)[(start := next(starts)) : start + 64]

    result = race(rows, {"all": lambda: opened[0][name]}, before=reopen)
    note("64 rows of the largest tensor, % of its time", 100 / result.ratio)


def zipnn_loader(zipnn, tensors, path):
    """Writes a file as ZipNN's script for safetensors does, and gives the function that loads it."""
    from safetensors.torch import save_file
    from torch import frombuffer, uint8
    from zipnn import util_safetensors as util

    floats, metadata = (
        {name: tensor for name, tensor in tensors.items() if tensor.is_floating_point()},
        {"format": "pt"},
    )
    util.set_compressed_tensors_metadata({n: util.build_compressed_tensor_info(t) for n, t in floats.items()}, metadata)
    for name, tensor in floats.items():
        codec = zipnn.ZipNN(input_format="torch", bytearray_dtype=tensor.dtype, method=util.COMPRESSION_METHOD)
        tensors[name] = frombuffer(bytearray(codec.compress(tensor.clone())), dtype=uint8)
    save_file(tensors, path, metadata)

    def load():
        with zipnn.zipnn.SafeOpen(path, "pt") as file:
            return {name: file.get_tensor(name) for name in tensors}

    return load


def test_load_file(race, note, model, tmp_path):
    path, archive = model
    mapped = pytest.importorskip("safetensors.torch").load_file
    peers = {"safetensors": lambda: {name: tensor.clone() for name, tensor in mapped(path).items()}}
    if zipnn := installed("zipnn"):
        peers["ZipNN"] = zipnn_loader(zipnn, mapped(path), tmp_path / "zipnn")
    for name, peer in peers.items():
        note(
            f"`load_file`, times {name}", race(lambda: huffpack.torch.load_file(archive), {name: peer}, rounds=5).ratio
        )


@pytest.mark.parametrize("case", ["compress", "read all", "read all, in random order", "`huffpack.torch.load_file`"])
def test_many_small_tensors(race, record, tmp_path, case):
    path, archive, rows = tmp_path / "model", tmp_path / "archive", weights(20_000, 128)
    tensors = {f"layers.{i}.bias": row for i, row in enumerate(rows)}
    safetensors.numpy.save_file(tensors, path)
    compress_file(path, archive)
    shuffled = random.Random(0).sample(list(tensors), len(tensors))
    jobs = {
        "compress": lambda: compress_file(path, io.BytesIO()),
        "read all": lambda: read(archive),
        "read all, in random order": lambda: read(archive, shuffled),
        "`huffpack.torch.load_file`": lambda: huffpack.torch.load_file(archive),
    }
    peer = pytest.importorskip("safetensors.torch") if "torch" in case else safetensors.numpy
    result = race(jobs[case], {"safetensors load_file": lambda: peer.load_file(path)}, rounds=5)
    record("small tensors", case, {"20,000 tensors of 512 bytes, times safetensors' `load_file`": result.ratio})
