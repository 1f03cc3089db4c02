"""ARPA files, in and out."""

import bz2
import errno
import gzip
import io
import lzma
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack.fileio.output import NamedWriter
from huffpack.info.language.arpa import MAX_LINE
from huffpack.info.language.model import NgramModel, SmoothingWarning
from tests.samples import prose, zipf

SMALL = b"""\\data\\
ngram 1=5
ngram 2=2
ngram 3=1

\\1-grams:
-1.0\t<unk>
-99\t<s>\t-0.5
-0.7\t</s>
-0.4\ta\t-0.25
-0.6\tb\t-0.125

\\2-grams:
-0.2\t<s> a\t-0.0625
-0.3\ta b

\\3-grams:
-0.1\tb a b

\\end\\
"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("arpa") / "model.arpa"

    def read(content):
        path.write_bytes(content)
        return NgramModel.from_arpa(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        SMALL,
        b"\xef\xbb\xbf" + SMALL.replace(b"\n", b"\r\n"),
        b"Made by another toolkit.\n\n" + SMALL.replace(b"\t", b"  ").replace(b"=", b"=   ").rstrip(),
        SMALL.replace(b"\n", b" \n\n"),
        SMALL.replace(b"<unk>", b"<UNK>").replace(b"-99", b"-inf"),
    ],
)
def test_a_pruned_model_from_elsewhere(load, content):
    model = load(content)
    assert (model.order, model.ngram_counts) == (3, (5, 2, 1))
    assert model.prob("b", ["b", "a"]) == pytest.approx(10**-0.1)
    assert model.prob("a", ["b"]) == pytest.approx(10 ** (-0.125 - 0.4))
    assert model.prob("b", ["<s>", "a"]) == pytest.approx(10 ** (-0.0625 - 0.3))
    assert model.prob("z", ["<s>", "a"]) == pytest.approx(10 ** (-0.0625 - 0.25 - 1))


def test_a_model_without_unk_still_scores_unknown_tokens(load):
    with pytest.warns(SmoothingWarning, match="no <unk>"):
        model = load(SMALL.replace(b"-1.0\t<unk>\n", b"").replace(b"1=5", b"1=4"))
    assert model.evaluate([["z"]]).perplexity == pytest.approx(10 ** ((100.5 + 0.7) / 2))


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz"])
@pytest.mark.parametrize(
    ("train", "order"),
    [
        ([line.split() for line in prose(120_000).decode().splitlines()], 3),
        ([["a", "b"]], 1),
        ([["a"]], 5),
        (zipf(20, 300).reshape(30, 10) - 5, 2),
        (["one two\tthree\n", "é\u00a0\ud800\0"], 3),
        ([["", "<U+0020>", "<UNK>", "a b", "\\end\\", "%s"]], 2),
    ],
)
def test_round_trip(tmp_path, name, train, order):
    model = NgramModel.fit(train, order, discount=0.7)
    model.to_arpa(tmp_path / name)
    loaded = NgramModel.from_arpa(tmp_path / name)
    assert (loaded.vocabulary, loaded.ngram_counts) == (model.vocabulary, model.ngram_counts)
    test = [*train[:5], train[0][::-1], ["unseen"]]
    assert loaded.evaluate(test).sentence_bits == pytest.approx(model.evaluate(test).sentence_bits, rel=1e-7)


def test_what_is_written(load, tmp_path):
    load(SMALL).to_arpa(tmp_path / "copy.arpa")
    expected = SMALL.replace(b"-1.0", b"-1")
    assert (tmp_path / "copy.arpa").read_bytes().replace(b"\t0\n", b"\n") == expected


def test_tokens_that_cannot_be_written_leave_the_old_file(tmp_path):
    (tmp_path / "old").write_text("kept")
    with pytest.raises(ValueError, match="all text or all integers"):
        NgramModel.fit([[1, "1"]], discount=0.5).to_arpa(tmp_path / "old")
    assert (tmp_path / "old").read_text() == "kept"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"\\data\\", b"data", "not an ARPA file"),
        (b"ngram 1=5", b"ngram 1=five", "line 2: expected ngram 1=COUNT"),
        (b"ngram 2=2", b"ngram 4=2", "line 3: expected ngram 2=COUNT"),
        (b"1=5", b"1=99999999999999", "line 13: the header announces 99,999,999,999,999 1-grams, but there are 5"),
        (b"2=2", b"2=1", "line 15: there are more than the 1 2-grams"),
        (b"-0.4\ta", b"-0,4\ta", "line 10: the log-probability '-0,4'"),
        (b"-0.4\ta", b"0.4\ta", "line 10: the log-probability '0.4'"),
        (b"-0.25", b"nan", "line 10: the backoff weight 'nan'"),
        (b"-0.6\tb", b"-0.6\ta", "line 11: this 1-gram is listed twice"),
        (b"-0.6\tb", b"-0.6\t\xe9", "line 11: .* not UTF-8"),
        (b"-0.3\ta b", b"-0.3\t<s> a", "line 15: this 2-gram is listed twice"),
        (b"-0.3\ta b", b"-0.3\ta c", "line 15: the token 'c' is not among the 1-grams"),
        (b"-0.3\ta b", b"-0.3\ta", "line 15: expected a log-probability, 2 token"),
        (b"\\2-grams:", b"\\3-grams:", r"line 13: expected \\2-grams:"),
        (b"\\end\\", b"", r"ends before \\end"),
        (b"</s>", b"c", "lack </s>"),
    ],
)
def test_malformed_files(load, old, new, message):
    with pytest.raises(ValueError, match=message):
        load(SMALL.replace(old, new))


def test_cut_and_foreign_files(load, tmp_path):
    for content in [SMALL.decode().encode("utf-16"), *(SMALL[:size] for size in range(len(SMALL) - 1))]:
        with pytest.raises(ValueError, match=r"model\.arpa"):
            load(content)
    (tmp_path / "cut.gz").write_bytes(gzip.compress(SMALL)[:60])
    with pytest.raises(ValueError, match="not a whole gzip file"):
        NgramModel.from_arpa(tmp_path / "cut.gz")


@pytest.mark.filterwarnings("ignore::huffpack.SmoothingWarning")
@given(st.integers(0, len(SMALL) - 1), st.binary(max_size=3))
def test_damage_gives_an_error_or_a_usable_model(load, position, junk):
    try:
        model = load(SMALL[:position] + junk + SMALL[position + 1 :])
    except ValueError as error:
        assert "model.arpa" in str(error)
    else:
        assert 0 < model.evaluate([["a", "b", "z"]]).perplexity < float("inf")


@pytest.mark.parametrize("name", ["model.arpa", "model.arpa.gz"])
def test_a_failed_save_keeps_the_old_file(tmp_path, monkeypatch, name):
    model, path = NgramModel.from_arpa(io.BytesIO(SMALL)), tmp_path / name
    path.write_bytes(b"old")
    with pytest.raises(FileExistsError):
        model.to_arpa(path, overwrite=False)

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(NamedWriter, "write", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.to_arpa(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_saving_follows_a_link(tmp_path):
    (tmp_path / "real").write_bytes(b"old")
    (tmp_path / "link").symlink_to("real")
    NgramModel.from_arpa(io.BytesIO(SMALL)).to_arpa(tmp_path / "link")
    assert NgramModel.from_arpa(tmp_path / "real").order == 3


@pytest.mark.parametrize("token", ["a\fc", "\va", "a\f", "\v"])
def test_only_spaces_and_tabs_part_fields(load, token):
    content = SMALL.replace(b"\tb", b"\t" + token.encode()).replace(b" b", b" " + token.encode())
    assert load(content).prob(token, ["a"]) == pytest.approx(10**-0.3)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_models(tmp_path, suffix, module):
    path = tmp_path / f"model.arpa.{suffix}"
    path.write_bytes(packed := module.compress(SMALL))
    NgramModel.from_arpa(path).to_arpa(path)
    assert b"-0.3\ta b" in module.decompress(path.read_bytes())
    for damaged in SMALL, packed[:-3], packed[:-3] + bytes([packed[-3] ^ 255]) + packed[-2:]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="not a whole"):
            NgramModel.from_arpa(path)


@pytest.mark.parametrize("mark", [b"iARPA\n", b"\xef\xbb\xbfiARPA\r\n", b"\nqARPA 3 256 256 256\n", b"blmt 3 5 2 1\n"])
def test_irstlm_formats_are_refused(load, mark):
    with pytest.raises(ValueError, match="compile-lm --text yes"):
        load(mark + SMALL)


@pytest.mark.parametrize("start", [b"", SMALL[: SMALL.index(b"-0.4")]])
def test_a_long_line_is_refused_unread(start):
    file = io.BytesIO(start + b"a" * (MAX_LINE + 1000))
    with pytest.raises(ValueError, match="at most 16,777,216 bytes"):
        NgramModel.from_arpa(file)
    assert file.tell() == len(start) + MAX_LINE + 1


def test_no_line_is_written_that_cannot_be_read():
    with pytest.raises(ValueError, match="token is too long"):
        NgramModel.fit([["a" * (MAX_LINE // 4)]], 4, discount=0.5).to_arpa(io.BytesIO())
