"""The compression that fsspec infers from `.huff`, and the messages for missing extras."""

import importlib
import sys

import fsspec
import pytest

import huffpack
import huffpack.fsspec
from tests.samples import prose

TEXT = prose(600_000)


@pytest.fixture(params=["file", "memory"])
def url(request, tmp_path):
    return f"{request.param}://{tmp_path.as_posix()}/text.huff"


def raw(url):
    with fsspec.open(url) as file:
        return file.read()


def test_write_append_seek(url):
    for mode in "wb", "ab":
        with fsspec.open(url, mode, compression="infer") as file:
            file.write(TEXT)
    assert huffpack.decompress(raw(url)) == TEXT * 2
    with fsspec.open(url, compression="huffpack") as file:
        file.seek(len(TEXT) + 400_000)
        assert file.read(50) == TEXT[400_000:400_050]


def test_text(url):
    with fsspec.open(url, "wt", compression="infer", encoding="utf-8") as file:
        file.write("één\ntwee\n")
    with fsspec.open(url, "rt", compression="infer", encoding="utf-8") as file:
        assert list(file) == ["één\n", "twee\n"]


def test_writing_through_a_cache(url):
    with fsspec.open(f"simplecache::{url}", "wb", compression="infer") as file:
        file.write(TEXT)
    assert raw(url) == huffpack.compress(TEXT)
    fs, path = fsspec.url_to_fs(f"simplecache::{url}")
    with fs.open(path, "wb", compression="huffpack") as file:
        file.write(b"new")
    assert raw(url) == huffpack.compress(b"new")


def test_closing_closes_the_stored_file(url):
    fs, path = fsspec.url_to_fs(url)
    with fs.open(path, "wb", compression="infer") as file:
        file.write(TEXT)
    assert raw(url) == huffpack.compress(TEXT)
    with fs.open(path, compression="infer") as file:
        assert file.read() == TEXT


def test_a_cut_file(url):
    fs, path = fsspec.url_to_fs(url)
    fs.pipe_file(path, cut := huffpack.compress(TEXT)[:-3])
    with pytest.raises(EOFError), fsspec.open(url, compression="infer") as file:
        file.read()
    with pytest.raises(huffpack.HuffpackError, match="cannot append"):
        fs.open(path, "ab", compression="infer")
    assert raw(url) == cut


@pytest.mark.parametrize("extra", ["dask", "fsspec", "numcodecs", "zarr"])
def test_a_missing_extra_is_named(extra, monkeypatch):
    for name in [extra, *(name for name in sys.modules if name.startswith(f"{extra}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"huffpack.{extra}", raising=False)
    with pytest.raises(ImportError, match=rf"huffpack\[{extra}\]"):
        importlib.import_module(f"huffpack.{extra}")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_text_has_one_byte_order_mark(url, encoding):
    for mode in "wt", "at":
        with fsspec.open(url, mode, compression="huffpack", encoding=encoding) as file:
            file.write("één\n")
    assert huffpack.decompress(raw(url)) == "één\néén\n".encode(encoding)


def test_lines_of_a_file_that_nothing_else_refers_to(url):
    fs, path = fsspec.url_to_fs(url)
    fs.pipe_file(path, huffpack.compress(TEXT))
    lines = iter(fs.open(path, "rb", compression="infer"))
    assert list(lines) == TEXT.splitlines(keepends=True)
