"""Counts and reports on Dask equal those from one machine."""

import dataclasses
import math
import pickle
from collections import Counter

import dask.array as da
import dask.bag as db
import numpy as np
import pytest

import huffpack
import huffpack.dask
from huffpack.dask import measures
from tests.samples import prose, skewed, zipf

BLOCK = 1 << 18
IDS = zipf(300, 6000).reshape(60, 100)


@pytest.mark.parametrize(
    "values",
    [
        IDS.astype("u1"),
        (IDS - 9).astype(">i4"),
        IDS > 5,
        np.where(IDS == 3, np.nan, IDS / 4),
        IDS.astype("M8[D]"),
        np.where(IDS == 3, np.nan, IDS).astype("m8[ns]"),
        IDS.astype("U3"),
        np.ma.masked_less(IDS, 200),
        np.array(4),
        np.zeros((3, 0)),
    ],
    ids=lambda values: f"{values.dtype}{values.shape}",
)
def test_counts_of_arrays(values):
    assert huffpack.dask.counts(da.from_array(values, chunks=17)) == huffpack.counts(values)


def test_counts_of_unknown_chunks_and_of_pairs():
    ids = da.from_array(IDS, chunks=25)
    assert huffpack.dask.counts(ids.ravel()[ids.ravel() > 280]) == huffpack.counts(IDS[IDS > 280])
    assert huffpack.dask.counts(ids, da.from_array(IDS[::-1] % 3, chunks=40)) == huffpack.counts(IDS, IDS[::-1] % 3)
    with pytest.raises(ValueError, match="shape"):
        huffpack.dask.counts(ids, ids.T)
    columns = [IDS, IDS % 3, IDS > 100, IDS / 2]
    assert huffpack.dask.counts(*(da.from_array(each, chunks=40) for each in columns)) == huffpack.counts(*columns)
    with pytest.raises(ValueError, match="the columns must have one known shape"):
        huffpack.dask.counts(ids, ids, ids.T)
    with pytest.raises(TypeError, match=r"huffpack\.counts"):
        huffpack.dask.counts(IDS)


@pytest.mark.parametrize("items", [prose(9000).decode().split(), [(1, 2), None, b"a", "a", math.nan] * 9, []], ids=len)
def test_counts_of_bags(items):
    bag = db.from_sequence(items, npartitions=12).filter(lambda item: item != "a")
    expected = huffpack.counts(item for item in items if item != "a")
    assert list(huffpack.dask.counts(bag, scheduler="sync").items()) == list(expected.items())


def test_counts_of_the_rows_of_a_frame():
    pytest.importorskip("pyarrow")
    import dask.dataframe
    import pandas as pd

    frame = pd.DataFrame({"id": IDS.ravel() % 7, "kind": np.where(IDS.ravel() % 2, "a", "b"), "big": IDS.ravel() > 99})
    assert huffpack.dask.counts(dask.dataframe.from_pandas(frame, npartitions=3)) == huffpack.counts(frame)


def test_counts_with_nan_survive_the_trip_from_a_worker():
    items = np.array([1, "a", math.nan] * 3, object)
    for found in huffpack.counts(items), huffpack.counts(items, items[::-1]):
        assert pickle.loads(pickle.dumps(found)) == found


def test_the_size_of_a_typed_file_is_that_of_its_archive(tmp_path):
    np.save(path := tmp_path / "a.npy", np.linspace(0, 1, 100_000))
    report = huffpack.dask.analyze_files(path, part_size=BLOCK)
    assert report.compressed_size == huffpack.analyze_file(path).compressed_size < report.original_size / 10


def test_one_file_gives_the_report_of_analyze_file(tmp_path):
    (path := tmp_path / "a[1]").write_bytes(skewed(5 * BLOCK + 3))
    report = huffpack.dask.analyze_files(path, part_size=BLOCK)
    assert dataclasses.replace(report, name=str(path)) == huffpack.analyze_file(path)


@pytest.mark.parametrize("part_size", [BLOCK, "1 GiB"])
def test_the_numbers_are_those_that_analyze_file_finds(tmp_path, part_size):
    floats = np.random.default_rng(0).normal(size=300_000).astype("f4").tobytes()
    (tmp_path / "mixed").write_bytes(prose(BLOCK + 1) + floats + np.arange(200_000, dtype=">i8").tobytes())
    (tmp_path / "short").write_bytes(floats[:40_000])
    mixed, short = (Counter(huffpack.analyze_file(tmp_path / name).numbers) for name in ("mixed", "short"))
    report = huffpack.dask.analyze_files(tmp_path / "*", part_size=part_size)
    assert len(mixed) > 1 and short and report.numbers == mixed + short
    assert "32-bit floats" in str(report)


TEXTS = {
    "empty": "",
    "short": "one two",
    "prose": prose(3 * BLOCK).decode(),
    "cut inside characters": "a" + "€€ 😀\u2003é\r\n" * (BLOCK // 7),
    "a mark at a cut": "a" * (BLOCK - 3) + "\ufeff" * 5 + " b",
    "a word of three parts": "a " + "x" * 3 * BLOCK + " z",
}


@pytest.mark.parametrize(
    ("symbols", "written_as", "encoding"),
    [
        ("bytes", "utf-8", None),
        ("chars", "utf-8-sig", None),
        ("words", "utf-8-sig", None),
        ("words", "utf-16", "utf-16"),
    ],
)
@pytest.mark.parametrize("part_size", [1, "1 GB"])
def test_sums_over_files(symbols, written_as, encoding, part_size, tmp_path):
    (tmp_path / "folder.txt").mkdir()
    options, reports = {"symbols": symbols, "encoding": encoding}, []
    for name, text in TEXTS.items():
        (path := tmp_path / f"{name}.txt").write_bytes(text.encode(written_as))
        reports.append(huffpack.analyze_file(path, **options))
    report = huffpack.dask.analyze_files(tmp_path / "*.txt", part_size=part_size, **options)
    assert report.counts == sum(part.counts for part in reports)
    assert report.entropy == pytest.approx(huffpack.entropy(report.counts), rel=1e-12)
    for field in "count", "original_size", "compressed_size":
        assert getattr(report, field) == sum(getattr(part, field) for part in reports)
    assert (report.name, report.symbols) == ("6 files", symbols)


def test_refusals(tmp_path, monkeypatch):
    (path := tmp_path / "latin").write_bytes(b"a " * BLOCK + b"caf\xe9")
    for error, why, paths, options in [
        (ValueError, "no files", [], {}),
        (FileNotFoundError, "no file matches", tmp_path / "*.txt", {}),
        (FileNotFoundError, "other", [path, tmp_path / "other"], {}),
        (IsADirectoryError, "folder", [tmp_path], {}),
        (ValueError, "symbols", path, {"symbols": "lines"}),
        (ValueError, "latin is not UTF-8", path, {"symbols": "words", "part_size": 1}),
    ]:
        with pytest.raises(error, match=why):
            huffpack.dask.analyze_files(paths, **options)
    count = measures.byte_counts
    monkeypatch.setattr(measures, "byte_counts", lambda data: (path.write_bytes(b"ab" * 2 * BLOCK), count(data))[1])
    with pytest.raises(OSError, match="changed while"):
        huffpack.dask.analyze_files(path)
