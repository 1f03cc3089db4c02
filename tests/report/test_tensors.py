"""Entropy against achieved bits, tensor by tensor."""

import io
import json
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
import scipy.stats

from huffpack import analyze, analyze_file, compress, compress_array, context_entropy
from huffpack.cli import main
from tests.compression.containers.files import BODY, FALSE_HEADERS, forged, model, npy, packed, saved, weights

TENSORS = model()
MODEL = saved(TENSORS)
RANDOM = np.random.default_rng(5)


def entropy_of(array):
    return scipy.stats.entropy(np.unique(array.view(f"u{array.itemsize}"), return_counts=True)[1], base=2)


def test_a_model_tensor_by_tensor():
    report = analyze_file(io.BytesIO(MODEL))
    assert (report.count, report.compressed_size, report.header_fault) == (len(MODEL), len(packed(MODEL)), None)
    rows = {row.name: row for row in report.tensors}
    assert {name: (row.shape, row.elements) for name, row in rows.items()} == {
        name: (array.shape, array.size) for name, array in TENSORS.items()
    }
    for name in "embedding", "mask", "half":
        assert rows[name].entropy == pytest.approx(entropy_of(TENSORS[name]))
        assert not rows[name].is_upper_bound
    assert rows["embedding"].compressed_size == pytest.approx(len(compress_array(TENSORS["embedding"])), rel=0.002)
    assert rows["embedding"].entropy < rows["embedding"].achieved < 1.03 * rows["embedding"].entropy
    assert rows["half"].is_small_sample and not rows["embedding"].is_small_sample
    assert rows["dense.weight"].is_upper_bound
    assert rows["dense.weight"].entropy == pytest.approx(rows["dense.weight"].achieved, rel=0.03)
    assert rows["step"].shares_block and rows["nothing"].achieved == 0
    assert 0 < report.compressed_size - sum(row.compressed_size for row in rows.values()) < 800


def test_elements_may_straddle_reads():
    class Dribble(io.BytesIO):
        def read1(self, size):
            return super().read1(min(size, 70_001))

    assert analyze_file(Dribble(MODEL)).tensors == analyze_file(io.BytesIO(MODEL)).tensors


@pytest.mark.parametrize("data", [MODEL, MODEL + BODY, MODEL[:700_001], npy(weights(3))], ids=range(4))
def test_the_size_at_each_order_is_the_commands(data):
    sizes = analyze_file(io.BytesIO(data), order=2).compressed_sizes
    assert sizes == tuple(len(packed(data, order=order)) for order in range(3))


def test_a_buffer_is_what_compress_takes_it_for():
    assert analyze(MODEL).compressed_size == len(compress(MODEL))
    assert analyze(TENSORS["half"], symbols="bytes").compressed_size == len(compress(TENSORS["half"]))


@pytest.mark.parametrize("name", FALSE_HEADERS)
def test_a_false_header_is_named(name):
    data = forged(FALSE_HEADERS[name], BODY)
    report = analyze_file(io.BytesIO(data))
    assert report.compressed_size == len(packed(data))
    assert sum(row.original_size for row in report.tensors) <= len(BODY)
    assert report.header_fault in str(report)


@pytest.mark.parametrize(
    "array",
    [
        RANDOM.zipf(1.5, 700_000).astype(np.uint16),
        RANDOM.integers(-9, 9, (300, 500)).T,
        RANDOM.integers(0, 9, (300, 500)).astype(">i4")[::-2, ::3],
        RANDOM.integers(0, 99, 9000).astype("M8[s]"),
        RANDOM.integers(0, 99, 9000) / 8,
        RANDOM.random(9000) < 0.01,
        weights(90_000, dtype=ml_dtypes.bfloat16),
    ],
    ids=lambda array: str(array.dtype),
)
def test_an_array_is_analysed_by_its_elements(array):
    report = analyze(array)
    (row,) = report.tensors
    assert (report.count, report.original_size) == (array.size, array.nbytes)
    assert report.compressed_size == len(compress_array(array))
    assert report.entropy == pytest.approx(entropy_of(array)) == row.entropy
    assert "bits/element" in report.to_text(3)
    assert json.dumps(report.to_dict(3), default=str)


@pytest.mark.parametrize(
    "array",
    [
        weights(300_000),
        np.array(["one", "three"] * 500),
        np.full(50, b"wide" * 99),
        np.ones(999, np.dtype("u1,f8", align=True))[::2],
        np.ones(99, complex),
        np.array(3),
        np.zeros((3, 0)),
        np.zeros(3, []),
    ],
    ids=range(8),
)
def test_any_other_array_has_its_row(array):
    report = analyze(array)
    assert report.compressed_size == len(compress_array(array))
    assert report.tensors[0].original_size == array.nbytes
    assert "The array, in bits/element" in str(report)


def test_the_contexts_of_an_array_are_elements():
    walk = np.cumsum(RANDOM.integers(0, 2, 20_000)) % 50
    assert analyze(walk, order=1).orders[1].entropy == pytest.approx(context_entropy(walk, 1))


def test_arrays_that_cannot_be_compressed_are_refused():
    for array in np.array([None]), np.ma.masked_array([1], [True]):
        with pytest.raises(TypeError):
            analyze(array)


def test_memory_does_not_grow_with_the_array():
    def peak(array):
        tracemalloc.start()
        try:
            analyze(array)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    array = np.random.default_rng(6).random(20_000_000, np.float32)
    assert peak(array) < peak(array[:4_000_000]) + 0.25 * array.nbytes


def test_the_command_shows_names_as_text(tmp_path, capsys):
    name = "<script>$x^$\x1b[2J\ud800"
    path, page = tmp_path / "model", tmp_path / "page.html"
    path.write_bytes(forged({name: {"dtype": "F32", "shape": [4000], "data_offsets": [0, 16000]}}, BODY))
    assert main(["analyze", str(path), "--html", str(page)]) == 0
    text, html = capsys.readouterr().out, page.read_text("utf-8")
    assert "1 tensor, in bits/element" in text and "<script>$x^$" in text and "\x1b" not in text
    assert "&lt;script&gt;" in html and "<script>" not in html and "Entropy against achieved bits" in html
    assert main(["analyze", "--json", str(path)]) == 0
    (row,) = json.loads(capsys.readouterr().out)["tensors"]
    assert (row["name"], row["shape"], row["achieved"]) == (name, [4000], 8 * row["compressed_size"] / 4000)
    assert main(["analyze", str(path), str(path)]) == 0
    assert capsys.readouterr().out.count(f"1 tensor of {path}") == 2
