import csv
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import huffpack
from huffpack.cli import main
from huffpack.report import explain, parse_weights, profile_file
from tests.samples import noise, prose


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_bytes(prose(9000))
    Path("b.bin").write_bytes(noise(9000))
    Path("w.csv").write_text("symbol;weight\na;0,5\nb;0,25\nc;0,25\n")

    def run(line, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        assert err.count("\n") == (status != 0)
        return out + err

    return run


def test_the_commands_show_what_python_shows(run):
    report = huffpack.analyze_file("a.txt", order=2).against(huffpack.analyze_file("b.bin"))
    assert run("analyze a.txt --order 2 --against b.bin --top 5") == report.to_text(5) + "\n"
    assert run("code a=1/2 b=25% c=0.25") == f"{explain(parse_weights('a=.5 b=.25 c=.25'))}\n"
    assert json.loads(run("profile b.bin --json")) == profile_file("b.bin").to_dict()


def test_json_has_a_line_for_each_file_with_the_keys_of_a_report(run):
    first, second = map(json.loads, run("analyze --json a.txt b.bin --against a.txt --table").splitlines())
    report = huffpack.analyze_file("a.txt")
    assert all(first[key] == getattr(report, key) for key in first.keys() - {"orders", "comparison", "table"})
    assert first.keys() >= {"count", "original_size", "compressed_size", "entropy", "length_variance"}
    assert sum(row["count"] * row["length"] for row in first["table"]) == round(9000 * report.average_length)
    assert second["comparison"]["cross_entropy"] is None


def test_standard_input(run):
    assert run("analyze -s words", b"to be or not to be").startswith("stdin: 6 words, 4 distinct, in 18 bytes")
    assert "constant" in run("profile -", bytes(1000))
    assert json.loads(run("code --json", b"a,1\nb,1\n"))["average_length"] == 1


def test_one_bad_file_does_not_stop_the_others(run):
    lines = run("analyze a.txt missing b.bin", status=1).splitlines()
    assert [line.split()[0] for line in lines[3:5]] == ["a.txt", "b.bin"]
    assert lines[-1] == "huffpack: missing: No such file or directory"
    assert "random-like" in run("profile missing b.bin", status=1)


@pytest.mark.parametrize("source", ["w.csv", "2 1 1", "--text abac", "--text-file t", "--text-file t -s bytes"])
def test_each_source_of_weights(run, source):
    Path("t").write_text("abac")
    result = json.loads(run(f"code --json {source}"))
    assert (result["entropy"], result["average_length"], result["kraft_sum"]) == (1.5, 1.5, 1)
    assert [row["codeword"] for row in result["table"]] == ["0", "10", "11"]


def test_a_radix_and_a_tree_for_graphviz(run):
    result = explain(parse_weights("25 25 20 15 15"), radix=3)
    assert run("code --radix 3 25 25 20 15 15 --dot t.dot") == f"{result}\n"
    assert Path("t.dot").read_text() == result.to_dot()
    run("analyze a.txt --json --dot a.dot")
    assert Path("a.dot").read_text("utf-8") == huffpack.analyze_file("a.txt").to_dot()


@pytest.mark.parametrize(
    ("line", "is_optimal"),
    [
        ("0,10,11", None),
        ("0,10,11 2 1 1", True),
        ("0,10,11 b=1 a=2 c=1", False),
        ("c=11,b=10,a=0 w.csv", True),
        ("a=0,b=10,c=11 2 1 1", True),
        ("2=0,1=10,0=11 1 1 2", True),
        ("a:10;b:0;c:11 --text abac", False),
    ],
)
def test_marking_a_code(run, line, is_optimal):
    result = json.loads(run(f"code --json --check {line}"))
    assert (result["kraft_sum"], result["is_prefix_free"], result["is_optimal"]) == (1, True, is_optimal)


def test_a_markov_source(run):
    Path("m.csv").write_text(",sun,rain\nsun,0.9,0.1\nrain,0.5,0.5\n")
    assert "entropy rate 0.5575" in " ".join(run("code --markov m.csv --plot m.pdf --csv c.csv --dot m.dot").split())
    assert 'n0 -> n1 [label="0.1\\n0"]' in Path("m.dot").read_text()
    again = json.loads(run("code --json --markov -", Path("c.csv").read_bytes()))
    assert again["stationary"] == pytest.approx([5 / 6, 1 / 6])
    assert "no one stationary distribution" in run("code --markov -", b"1 0\n0 1\n", status=1)


def test_pictures_and_pages(run):
    run("analyze a.txt --plot a.png --picture bounds")
    run("code w.csv --plot c.SVG")
    run("profile b.bin --html p.html")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "Huffman tree" in Path("c.SVG").read_text("utf-8")
    assert "random-like" in Path("p.html").read_text("utf-8")


def test_a_pdf_has_no_bitmap_font_and_is_the_same_each_time(run):
    run("code w.csv --plot a.pdf")
    run("code w.csv --plot b.pdf")
    pdf = Path("a.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    assert pdf == Path("b.pdf").read_bytes()


@pytest.mark.parametrize(
    ("line", "column", "cells"),
    [
        ("code é=2 b=1 c=1 --top 1", "symbol", ["é", "b", "c"]),
        ("code w.csv", "codeword", ["0", "10", "11"]),
        ("analyze --json t", "count", ["2", "1", "1"]),
        ("analyze a.txt b.bin", "name", ["a.txt", "b.bin"]),
        ("profile b.bin", "label", ["random-like"]),
        ("perplexity a.txt --test a.txt --order 2", "name", ["uniform", "unigram", "2-gram"]),
    ],
)
def test_csv(run, line, column, cells):
    Path("t").write_text("abac")
    run(f"{line} --csv out.csv")
    assert [row[column] for row in csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())] == cells


@pytest.mark.parametrize(
    "line",
    [
        "analyze w.csv -f --html ./w.csv",
        "analyze a.txt --against w.csv -f --html w.csv",
        "code w.csv -f --html w.csv",
        "code --markov w.csv -f --dot w.csv",
        "code w.csv -f --csv w.csv",
        "code --text-file w.csv -f --html w.csv",
        "profile w.csv -f --html w.csv",
        "analyze a.txt --html w.csv",
    ],
)
def test_no_file_is_overwritten(run, line):
    before = Path("w.csv").read_bytes()
    assert run(line, status=1).startswith("huffpack: ")
    assert Path("w.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("analyze a.txt --plot a.gif", 2, ".png or .svg"),
        ("analyze a.txt --plot x.svg --html x.svg", 2, "same file"),
        ("analyze a.txt --html nowhere/x.html", 1, "nowhere: no such folder"),
        ("analyze a.txt --order 1000", 2, "at most"),
        ("analyze - --against -", 2, "only once"),
        ("analyze b.bin -s chars", 1, "huffpack: b.bin is not UTF-8 text"),
        ("analyze a.txt -s chars --encoding klingon", 1, "'klingon'"),
        ("analyze --plot empty.png", 1, "nothing to draw"),
        ("code a=1 b=-1", 1, "'-1' of 'b' is negative"),
        ("code 1 -1", 1, "negative"),
        ("code abracadabra", 1, "--text"),
        ("code a.txt", 1, "--text-file"),
        ("code a=1,234 b=567", 1, "1234 with --decimal point, 1.234 with --decimal comma"),
        ("code missing.csv", 1, "missing.csv: No such file"),
        ("code 1 1 --text ab", 2, "only one"),
        ("code 1 1 1 --max-length 1", 1, "at least 2"),
        ("code 1 1 --blocks 99", 1, "not 99"),
        ("code 1 1 --radix 1", 1, "from 2 to 36"),
        ("code --check 0,1x", 1, "'x' for a digit; for digits past 9, give --radix"),
        ("code --check 0,2 --radix 2", 1, "digits are 0 to 1"),
        ("code --check 0,1 1 2 3", 1, "2 codewords, but 3 weights"),
        ("code --check 0 10 11", 2, "as one word"),
        ("code --check 0,10, 11", 2, "as one word"),
        ("code --check w.csv", 1, "not a file"),
        ("code --check a=0,1", 1, "every codeword has a symbol"),
        ("code --check a=0,a=1", 1, "given twice"),
        ("code --check 0,1 --text ab", 2, "needs the symbols"),
        ("code --check 0,1 --plot x.png", 2, "needs weights"),
        ("code --markov w.csv", 1, "w.csv: line 2: the table must be square"),
        ("code --markov w.csv 1 2", 2, "only one"),
        ("code --markov w.csv --blocks 2", 2, "--blocks does not go with --markov"),
        ("analyze a.txt b.bin --dot x.dot", 1, "no tree"),
        ("profile a.txt -w 3", 2, "from 16"),
    ],
)
def test_one_clear_line(run, line, status, message):
    before = os.listdir()
    assert message in run(line, status=status)
    assert os.listdir() == before


def test_plain_analysis_loads_no_numpy():
    program = "import sys, huffpack.cli as c; assert c.main(['analyze']) == 0 and 'numpy' not in sys.modules"
    root = Path(huffpack.__file__).parents[1]
    subprocess.run([sys.executable, "-c", program], input=prose(9000), cwd=root, capture_output=True, check=True)


def test_an_ascii_terminal_and_no_matplotlib_unless_asked():
    program = (
        "import sys, huffpack.cli as c; c.main(['code', '\\xe9=2', 'b=1']); assert 'matplotlib' not in sys.modules"
    )
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    root = Path(huffpack.__file__).parents[1]
    done = subprocess.run([sys.executable, "-c", program], env=environment, cwd=root, capture_output=True, check=True)
    assert rb"`1- \xe9" in done.stdout
