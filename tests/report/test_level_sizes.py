"""A level's size in a report, and the hint that a level would pay."""

import io
import json
import pickle

import numpy as np
import pytest

import huffpack
import huffpack.dask
from huffpack.cli import main
from huffpack.report.levelsample import LevelSample
from huffpack.report.overview import Overview
from tests.samples import noise, prose, skewed

LOG = b"".join(b"GET /shop/item/%d HTTP/1.1 200 from the cache\n" % (i * i % 977) for i in range(3000))
TILES = np.tile(np.random.default_rng(0).normal(size=5001), 40)


def saved(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("data", [b"", LOG, 40 * LOG, saved(TILES)], ids=len)
def test_the_size_is_that_of_the_file(tmp_path, data):
    (path := tmp_path / "a").write_bytes(data)
    huffpack.compress_file(path, packed := io.BytesIO(), level=2)
    for report in huffpack.analyze_file(path, level=2), huffpack.dask.analyze_files(path, level=2, scheduler="sync"):
        assert (report.level, report.level_size) == (2, packed.tell())
        assert report.compressed_size == huffpack.analyze_file(path).compressed_size
        assert f"{packed.tell():,}" in next(line for line in report.to_text().splitlines() if "at level 2" in line)
        assert not report.level_hint


def test_the_size_of_an_array_is_that_of_compress_array():
    assert huffpack.analyze(TILES, level=3).level_size == len(huffpack.compress_array(TILES, level=3))


def test_the_command_shows_the_size_in_each_form(tmp_path, capsys):
    (path := tmp_path / "a").write_bytes(LOG)
    size = len(huffpack.compress(LOG, level=3))
    assert main(["analyze", "-3", "--json", str(path), "--plot", str(tmp_path / "a.svg")]) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"level": 3, "level_size": size}.items()
    assert "at level 3" in (tmp_path / "a.svg").read_text()
    assert main(["analyze", "-3", str(path), str(path)]) == 0
    assert "at level 3" in (table := capsys.readouterr().out) and table.count(f"{size:,}") == 2


@pytest.mark.parametrize("data", [LOG[:4000], LOG, prose(1 << 20) + 40 * LOG], ids=len)
def test_a_plain_report_says_when_a_level_would_pay(data):
    report = huffpack.analyze(data)
    assert "(-3)" in report.level_hint and report.level_hint in report.to_text()
    assert "makes 1 of the files" in Overview([report, huffpack.analyze(noise(5000))]).to_text()


@pytest.mark.parametrize("data", [b"", b"abc" * 20, noise(300_000), skewed(300_000), LOG + noise(5 << 20)], ids=len)
def test_it_is_silent_otherwise(data):
    assert "level" not in huffpack.analyze(data).to_text()


def test_a_pickled_report_has_the_hint_and_none_of_the_data():
    stored = pickle.dumps(report := huffpack.analyze(LOG))
    assert b"/shop/item" not in stored and pickle.loads(stored).level_hint == report.level_hint


def test_the_sample_does_not_depend_on_how_the_data_arrives():
    data, savings = memoryview(b"".join(LOG * i + prose(300_000, i) for i in range(12))), set()
    for step in 4099, 1 << 20, len(data):
        sample = LevelSample()
        for start in range(0, len(data), step):
            sample.update(data[start : start + step])
        savings.add(sample.saving(len(data)))
    assert len(savings) == 1 and min(savings) > 0
