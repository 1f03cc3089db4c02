"""Reports on a Series and on a table, from Python and from the command."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack import Code, analyze, compress_array, context_entropy, counts, entropy, mutual_information
from huffpack.cli import main

FRAME = pd.DataFrame(
    {
        "id": range(120),
        "<b>$x$": [i % 6 for i in range(120)],
        "=half\x1b": [["low", "high"][i % 6 > 2] for i in range(120)],
        "other": [i % 5 * 0.5 for i in range(120)],
        "one": 1,
    }
)


def test_the_figures_are_those_of_the_measures():
    report = analyze(FRAME)
    assert report.count == 120
    for row, (name, column) in zip(report.columns, FRAME.items(), strict=True):
        stats = Code.from_weights(counts(column)).stats()
        assert (row.name, row.alphabet_size) == (name, stats.alphabet_size)
        assert (row.entropy, row.average_length) == pytest.approx((stats.entropy, stats.average_length))
    assert [row.is_small_sample for row in report.columns] == [True, False, False, False, False]
    for pair in report.pairs():
        table = counts(FRAME[pair.x], FRAME[pair.y])
        assert pair.mutual_information == pytest.approx(mutual_information(table))
        assert pair.corrected == pytest.approx(mutual_information(table, corrected=True))


def test_ids_do_not_lead_the_pairs():
    report = analyze(FRAME)
    (best,) = report.pairs(1)
    assert (best.x, best.y, best.share_of_y) == ("<b>$x$", "=half\x1b", pytest.approx(best.corrected))
    assert [pair.corrected for pair in report.pairs() if pair.x == "id"] == [0] * 4
    assert "all different" in str(report)
    assert "constant" in str(report)


@given(st.lists(st.integers(1, 9) | st.integers(1, 200), min_size=1, max_size=60))
def test_the_average_length_is_that_of_the_huffman_code(weights):
    (column,) = analyze(pd.DataFrame({"x": np.repeat(np.arange(len(weights)), weights)})).columns
    assert column.average_length == pytest.approx(Code.from_weights(weights).stats().average_length)


def test_names_stay_text():
    report = analyze(FRAME)
    assert "\x1b" not in str(report)
    assert "<b>" not in report.to_html() + report._repr_html_()
    assert "\n'=half" in report.to_csv().replace('"', "")
    labels = report.plot("pairs").axes[0].get_yticklabels()
    assert [label.get_text() for label in labels[1:3]] == ["<b>$x$", "=half\\x1b"]


@pytest.mark.parametrize("width", [1, 2, 70])
def test_the_heat_map_holds_the_corrected_figures(width):
    report = analyze(pd.DataFrame(np.random.default_rng(0).integers(3, size=(40, width))))
    assert [picture.name for picture in report.pictures()] == ["pairs", "bounds"][width == 1 :]
    if width > 1:
        cells = report.plot("pairs").axes[0].collections[0].get_array()
        assert cells.size == min(width, 60) ** 2
        assert cells.max() == report.pairs()[0].corrected


@pytest.mark.parametrize(
    "series",
    [
        FRAME["other"],
        FRAME["=half\x1b"],
        pd.Series([1, None, 2**60, 1], dtype="Int64"),
        pd.Series(["a", None, "a", "b"], dtype="category"),
        pd.Series(pd.to_datetime(["2020-01-01", "2020-01-01", "2021-01-01"], utc=True)),
    ],
    ids=lambda series: str(series.dtype),
)
def test_a_series_is_analysed_by_its_values(series):
    report = analyze(series, order=1)
    assert (report.name, report.count, report.counts) == (series.name, len(series), counts(series))
    assert report.entropy == pytest.approx(entropy(counts(series)))
    assert report.orders[1].entropy == pytest.approx(context_entropy(series, 1))
    assert f"{report.entropy:.3f}" in report.to_text(None)


def test_the_size_of_a_series_and_what_it_refuses():
    assert analyze(FRAME["id"]).compressed_size == len(compress_array(FRAME["id"].to_numpy()))
    assert analyze(FRAME["id"], level=3).level_size == len(compress_array(FRAME["id"].to_numpy(), level=3))
    assert analyze(pd.Series([], dtype=object)).count == 0
    for data, options in (FRAME["id"], {"symbols": "words"}), (FRAME, {"order": 1}):
        with pytest.raises(ValueError, match=f"`{next(iter(options))}`"):
            analyze(data, **options)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)

    def command(line, status=0):
        assert main(["analyze", *line.split()]) == status
        out, err = capsys.readouterr()
        return err if status else out

    return command


def test_the_command_prints_the_report_of_the_frame(run):
    assert run("--columns t.csv") == f"t.csv: {analyze(FRAME)}\n"
    assert "(2 of 10)" in run("--columns t.csv --top 2 --header 1 --delimiter ,")
    found = json.loads(run("--columns t.csv --json --plot p.png --html p.html --csv p.csv"))
    assert found == json.loads(json.dumps(analyze(FRAME).to_dict() | {"name": "t.csv"}))
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert Path("p.html").read_text("utf-8").count("<img") == 2
    assert list(pd.read_csv(io.StringIO(Path("p.csv").read_text("utf-8"))).alphabet_size) == [120, 6, 2, 5, 1]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("--columns t.csv --order 1", 2, "--order does not go with --columns"),
        ("--columns t.csv -3", 2, "a level does not go"),
        ("--columns t.csv t.csv", 2, "one file"),
        ("--header 0 t.csv", 2, "--header needs --columns"),
        ("--columns t.csv --delimiter ab", 1, "--delimiter must be one"),
        ("--columns t.csv --csv t.csv -f", 1, "t.csv"),
        ("--columns none.csv", 1, "none.csv"),
    ],
)
def test_the_command_refuses(run, line, status, message):
    assert message in run(line, status)


def test_the_command_reads_a_pipe_without_pandas():
    program = "import sys; sys.modules['pandas'] = None; from huffpack.cli import main; main(['analyze', '--columns'])"
    done = subprocess.run([sys.executable, "-c", program], input=b"a\tb\n1\t2\n1\t3\n", capture_output=True, check=True)
    assert b"2 rows, 2 columns" in done.stdout


def test_the_dates_of_a_series_are_shown_as_dates():
    days = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-01"]))
    for series in (days, days.dt.tz_localize("UTC"), days.dt.date):
        assert analyze(series).records()[0]["symbol"].startswith("2020-01-01")
