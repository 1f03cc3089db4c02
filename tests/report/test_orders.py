"""Reports show each Hk beside what the codec really gives at that order."""

import json

import pytest

from huffpack import analyze, compress
from huffpack.cli import main
from huffpack.report import Overview
from tests.samples import prose

TEXT = prose(100_000)


def sizes(data, highest=2):
    return tuple(len(compress(data, order=order)) for order in range(highest + 1))


@pytest.mark.parametrize("size", [0, 1, 100_000, 1 << 21, 2_500_000])
def test_the_sizes_are_those_of_real_archives(size):
    data = (TEXT * 25)[:size]
    assert analyze(data, order=2).compressed_sizes == sizes(data)


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("symbols", ["bytes", "words"])
def test_there_is_a_size_for_each_order_that_the_codec_has(order, symbols):
    assert analyze(TEXT, symbols=symbols, order=order).compressed_sizes == sizes(TEXT, min(order, 2))


def test_text_and_html_put_each_size_beside_its_entropy():
    report = analyze(TEXT, order=3)
    rows = {line.split()[0]: line.split() for line in report.to_text().splitlines() if line.strip()}
    page, overview = report.to_html(), Overview([report, report]).to_text()
    for order, size in enumerate(sizes(TEXT)):
        cells = rows[f"H{order}"]
        assert cells[1] == f"{report.orders[order].entropy:.3f}"
        assert cells[3:5] == [f"{8 * size / len(TEXT):.3f}", f"{size:,}"]
        assert f">{size:,}<" in page
        assert f"{size:,}" in overview


def test_json(tmp_path, capfd):
    (tmp_path / "a").write_bytes(TEXT)
    assert main(["analyze", "--order", "2", "--json", str(tmp_path / "a")]) == 0
    assert json.loads(capfd.readouterr().out)["compressed_sizes"] == list(sizes(TEXT))
