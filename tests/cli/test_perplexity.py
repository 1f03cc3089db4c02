"""`huffpack perplexity`, run as users run it."""

import io
import json
import tracemalloc
import unicodedata
from pathlib import Path

import numpy as np
import pytest

from huffpack.cli import main
from huffpack.info.language.model import NgramModel
from huffpack.report import hold_out
from huffpack.report.inputs import sentences
from tests.samples import zipf

# Each word depends on the one before and on nothing else, so order 2 is the right model.
WORDS = ["café", "naïve", "the", "of", "and", "to", "in", "$x$", "<b>", "it"]
LINES = [" ".join(WORDS[i] for i in walk) for walk in np.cumsum(zipf(3, 6000).reshape(300, 20), axis=1) % 10]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("text").write_bytes(TEXT.encode())

    def command(line, status=0):
        assert main(["perplexity", *line.split()]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return command


def test_held_out_figures_are_those_of_the_model(run):
    found = run("text --json --discount 0.7 --order 4")
    words = [line.split() for line in LINES]
    expected = [NgramModel.fit(words[:270], n, discount=0.7).evaluate(words[270:]) for n in range(1, 5)]
    assert [model["perplexity"] for model in found["models"]] == pytest.approx([12, *(e.perplexity for e in expected)])
    assert (found["tokens"], found["unknown"], found["vocabulary_size"], found["best_order"]) == (630, 0, 12, 2)
    assert found["models"][2]["against_previous"]["verdict"] == "better"
    assert found["models"][4]["against_previous"]["verdict"] in ("not clear", "worse")


def test_the_table(run):
    shown = run("text")
    for part in ("630 tokens in 30 sentences, 0 unknown", "uniform", "unigram", "than the 2-gram model", "fallback"):
        assert part in shown
    assert "cannot tell models apart" in run("text --held-out 1%")


def test_test_files_and_standard_input(run, monkeypatch):
    Path("rest").write_bytes("\n".join(LINES[270:]).upper().encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("\n".join(LINES[:270]).encode())))
    assert run("- --test rest --lowercase --json")["models"] == run("text --json")["models"]
    assert run("text --test rest rest --json")["unknown"] == 1200
    assert run("text --vocabulary 4 --json")["vocabulary_size"] == 6


def test_the_end_of_each_document_is_held_out():
    assert hold_out(["abcd", "e", "", "fg"], 0.25) == (list("abcef"), list("dg"))


@pytest.mark.parametrize("symbols", ["words", "chars"])
@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TEXT.replace("\n", " \r\n\r\n").encode("utf-8-sig"), ""),
        (TEXT.replace("\n", "\r").rstrip().encode(), ""),
        (unicodedata.normalize("NFD", TEXT).encode(), ""),
        (TEXT.encode("utf-16"), "--encoding utf-16"),
    ],
    ids=["windows", "cr", "nfd", "utf-16"],
)
def test_text_as_people_save_it(run, symbols, content, options):
    Path("saved").write_bytes(content)
    assert (
        run(f"saved --symbols {symbols} --json {options}")["models"]
        == run(f"text --symbols {symbols} --json")["models"]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "bad: there is no text to train on"),
        (b" \n\n", "no text to train on"),
        (b"one line", "too little to hold any out"),
        (b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n", "bad, line 3, is not UTF-8"),
        ("one\ntwo\n".encode("utf-16-le"), "line 1, has a NUL"),
    ],
)
def test_bad_text(run, content, message):
    Path("bad").write_bytes(content)
    assert message in run("bad", status=1)


@pytest.mark.parametrize(
    "options",
    ["--order 0", "--order 999", "--held-out 1", "--discount 2", "--test text --held-out 0.2", "--model m --order 2"],
)
def test_usage_errors(run, options):
    assert "--help" in run(f"text {options}", status=2)


@pytest.mark.parametrize(("name", "symbols", "other"), [("m.arpa", "words", "chars"), ("m.gz", "chars", "words")])
def test_saving_and_loading_a_model(run, name, symbols, other):
    trained = run(f"text --test text --symbols {symbols} --arpa {name} --json")
    assert run(f"--model {name} text --symbols {symbols} --json")["perplexity"] == pytest.approx(trained["perplexity"])
    assert "--symbols chars" in run(f"--model {name} text --symbols {other}", status=1)
    assert "exists" in run(f"text --arpa {name}", status=1)


def test_outputs_never_replace_inputs(run):
    for option in ("--arpa", "--html"):
        run(f"text -f {option} ./text", status=1)
    assert Path("text").read_bytes() == TEXT.encode()
    assert "--html and --arpa name the same file" in run("text --arpa out --html ./out", status=2)
    assert "name of a file" in run("text --arpa -", status=2)


def test_plot_and_page(run):
    Path("a&b").write_bytes(TEXT.encode())
    run("a&b --plot orders.svg --html page.html")
    assert "3-gram" in Path("orders.svg").read_text("utf-8")
    assert "a&amp;b" in Path("page.html").read_text("utf-8")


@pytest.mark.parametrize("piece", [1, 2, 3, 7])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_lines_and_their_numbers_do_not_depend_on_the_pieces(monkeypatch, piece, encoding):
    monkeypatch.setattr("huffpack.report.inputs.lines._PIECE", piece)
    data = "cafe\u0301 😀\r\n\r\n two\rthree\r".encode(encoding)
    assert list(sentences.read_lines(io.BytesIO(data), encoding)) == ["café 😀", "two", "three"]
    for bad in b"\xdc\xdc\xdc\xdc", b"\xe2":
        with pytest.raises(ValueError, match="line 5, is not"):
            list(sentences.read_lines(io.BytesIO(data + bad), encoding))


def test_the_end_of_a_pipe_is_held_out(run, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert run("--json")["models"] == run("text --json")["models"]


def test_memory_does_not_follow_the_training_text(run):
    peaks = []
    for copies in 40, 160:
        Path("long").write_bytes(TEXT.encode() * copies)
        tracemalloc.start()
        run("long --test text --order 1")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_generated_sentences_follow_the_seed_and_the_saved_model(run):
    found = run("text --json --generate 4 --arpa m.arpa")["generated"]
    assert len(set(found)) == 4
    assert {word for sentence in found for word in sentence.split()} <= {*WORDS, "<unk>"}
    assert run("text --generate 4").endswith("3-gram model\n\n" + "".join(f"  {line}\n" for line in found))
    assert run("--model m.arpa --generate 4").splitlines() == found
    assert run("--model m.arpa text --generate 4 --json")["generated"] == found
    assert run("--model m.arpa --generate 4 --seed 1 --json")["generated"] != found
    assert "generated" not in run("text --json")
    assert "--seed needs --generate" in run("text --seed 1", 2)
    assert "nothing to save" in run("--model m.arpa --generate 1 --html a.html", 2)


def test_generated_characters_are_joined_and_stay_text(run):
    Path("text").write_text("ab\x1b[0m cd\n" * 3000)
    assert run("text -s chars --order 5 --generate 1 --arpa m.arpa").endswith("  ab\\x1b[0m cd\n")
    assert run("--model m.arpa --generate 1") == "ab\\x1b[0m cd\n"
