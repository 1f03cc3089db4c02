import dataclasses
import io
import json
import math
import pickle
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import scipy.stats

import huffpack
from huffpack import Code, CodeStats, analyze, analyze_file, compress, context_entropy, counts
from huffpack.report import Overview, build_report
from tests.samples import mask, noise, prose, skewed


@pytest.mark.parametrize("data", [b"x", b"abracadabra", prose(70_000), skewed(2_200_000), mask(50_000)], ids=len)
def test_figures_are_those_of_the_exact_code_and_the_real_archive(data, tmp_path):
    report = analyze(data)
    tally = counts(data)
    assert report.entropy == pytest.approx(scipy.stats.entropy(list(tally.values()), base=2))
    assert isinstance(report, CodeStats)
    for field in dataclasses.fields(CodeStats):
        assert getattr(report, field.name) == pytest.approx(getattr(Code.from_data(data).stats(), field.name))
    assert (report.count, report.original_size, report.compressed_size) == (len(data), len(data), len(compress(data)))
    (path := tmp_path / "data").write_bytes(data)
    assert analyze_file(path) == dataclasses.replace(report, name=str(path))


@pytest.mark.parametrize(
    ("name", "n", "figures"),
    [
        ("alice29.txt", 74, (4.612444, 4.567680, 3.418730, 2.485242)),
        ("dickens", 100, (4.572736, 4.532332, 3.502848, 2.795110)),
        ("ptt5", 159, (1.660913, 1.210176, 0.823654, 0.705194)),
    ],
)
def test_corpus(corpus, name, n, figures):
    report = analyze_file(corpus(name), order=2)
    assert report.alphabet_size == n
    assert (report.average_length, *(order.entropy for order in report.orders)) == pytest.approx(figures, abs=1e-6)


def test_first_screen():
    report = dataclasses.replace(analyze(b"aaaabbcd" * 1000), name="a.txt", compressed_size=1780)
    assert str(report).splitlines() == [
        "a.txt: 8,000 bytes, 4 distinct",
        "",
        "                    bits/byte   bytes",
        "  uniform, log2 n       2.000   2,000",
        "  Huffman code, L       1.750   1,750",
        "  entropy, H            1.750   1,750",
        "  huffpack file         1.780   1,780",
        "",
        "  efficiency H/L 100.00 %, redundancy 0.000 bits/byte",
    ]


def test_a_str_is_a_text_and_never_a_path():
    report = analyze(__file__ + "é")
    assert (report.symbols, report.count, report.original_size) == ("chars", len(__file__) + 1, len(__file__) + 2)
    assert analyze("né", symbols="bytes").count == 3
    assert analyze("to be or not to be", symbols="words").counts == {"to": 2, "be": 2, "or": 1, "not": 1}


def test_any_buffer():
    strided = np.arange(100, dtype=np.uint8)[::2]
    assert analyze(memoryview(strided)) == analyze(strided.tobytes())


@pytest.mark.parametrize("symbols", ["chars", "words"])
def test_characters_and_words_may_straddle_pieces(symbols):
    text = "中文 žluť\r\n😀x " * 60_000
    report = analyze_file(io.BytesIO(text.encode("utf-8-sig")), symbols=symbols, order=1)
    sequence = text.split() if symbols == "words" else text
    assert report.counts == Counter(sequence)
    assert report.orders[1].entropy == pytest.approx(context_entropy(sequence, 1))


def test_a_pipe_that_gives_short_reads():
    class Trickle(io.BytesIO):
        def read1(self, size):
            return super().read1(min(size, 1000))

    assert analyze_file(Trickle(prose(20_000))) == analyze(prose(20_000))


def test_memory_is_flat():
    class Long(io.RawIOBase):
        piece, left = prose(1 << 20), 48 << 20

        def read(self, size):
            part = self.piece[: min(size, self.left)]
            self.left -= len(part)
            return part

    tracemalloc.start()
    try:
        assert analyze_file(Long()).count == 48 << 20
        assert tracemalloc.get_traced_memory()[1] < 24 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("symbols", ["bytes", "chars", "words"])
def test_empty(symbols):
    report = analyze(b"", symbols=symbols, order=1).against(analyze(b"a", symbols=symbols))
    assert (report.count, report.alphabet_size, report.entropy, report.average_length) == (0, 0, 0, 0)
    assert report.compressed_size == len(compress(b""))
    assert json.loads(json.dumps(report.to_dict(None), allow_nan=False))["table"] == []
    assert "0 distinct" in report.to_text(None)
    assert "0 distinct" in report.to_html()


def test_orders_that_the_data_cannot_support_are_marked():
    report = analyze(noise(100_000), order=2)
    assert [order.supported for order in report.orders] == [True, False, False]
    marked = [line.split()[0] for line in str(report).splitlines() if line.endswith("too little data")]
    assert marked == ["H1", "H2"]
    assert "corrected" in str(analyze(noise(200)))


@pytest.mark.parametrize("size", [300, 1000, 4000, 5120])
def test_the_short_cut_to_a_small_sample_agrees_with_the_estimate(size):
    report = analyze(bytes(range(256)).ljust(size, b"x"))
    assert report.is_small_sample != report.orders[0].supported


def test_against():
    here, other = analyze(b"aaab"), analyze(b"abbc")
    cost = here.against(other).comparison
    assert cost.kl_divergence == pytest.approx(scipy.stats.entropy([3, 1, 0], [1, 2, 1], base=2))
    assert (cost.cross_entropy, cost.average_length, cost.unseen_symbols) == (1.75, 1.75, 0)
    assert here.against(other.counts).comparison == cost

    cost = other.against(here).comparison
    assert cost.cross_entropy == cost.kl_divergence == cost.average_length == math.inf
    assert (cost.unseen_symbols, cost.unseen_count) == (1, 1)
    assert cost.smoothed_kl_divergence == pytest.approx(scipy.stats.entropy([1, 2, 1], [3.5, 1.5, 0.5], base=2))


def test_a_report_from_sums():
    parts = [prose(5000), skewed(7000)]
    report = build_report(counts(parts[0]) + counts(parts[1]), original_size=12_000, compressed_size=7)
    assert report == dataclasses.replace(analyze(b"".join(parts)), compressed_size=7)
    assert pickle.loads(pickle.dumps(report)) == report
    assert isinstance(report, huffpack.Report)


def test_rows():
    rows = analyze("abracadabra").rows(2)
    assert rows[0] == ("a", 5, 5 / 11, pytest.approx(math.log2(11 / 5)), 1, "0")
    assert [row.symbol for row in rows] == ["a", "b"]


def test_overview_has_a_row_for_each_report():
    lines = str(Overview([analyze(b"ab" * 50), analyze(b"")])).splitlines()
    assert lines[3].split()[:7] == ["input", "1", "100", "2", "1.000", "1.000", "1.000"]
    assert lines[4].split()[:3] == ["input", "2", "0"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: analyze([1, 2]), TypeError, "not list"),
        (lambda: analyze(b"a", symbols="lines"), ValueError, "'lines'"),
        (lambda: analyze(b"a", order=-1), ValueError, "-1"),
        (lambda: analyze(b"caf\xe9", symbols="chars"), ValueError, "not UTF-8 text.*0xe9"),
        (lambda: analyze_file(io.StringIO("a")), TypeError, "binary mode"),
        (lambda: analyze(b"a").against(analyze("a")), ValueError, "bytes.*chars"),
        (lambda: analyze(b"a").against(analyze(b"")), ValueError, "has no bytes"),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("symbols", ["chars", "words"])
def test_utf_16_is_not_taken_for_utf_8(symbols):
    data = "to be".encode("utf-16-le")
    with pytest.raises(ValueError, match='encoding="utf-16-le"'):
        analyze_file(io.BytesIO(data), symbols=symbols)
    assert analyze(data, symbols=symbols, encoding="utf-16-le").counts == analyze("to be", symbols=symbols).counts
    assert analyze(data, symbols="chars", encoding="utf-8").count == analyze(data.decode()).count == 10
