import os

import pytest

from huffpack import compress
from huffpack.cli import main
from huffpack.fileio import output
from tests.samples import prose

TEXT = prose(20_000)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def a(folder):
    (folder / "a").write_bytes(TEXT)
    return folder / "a"


@pytest.fixture
def archive(folder):
    (folder / "b.huff").write_bytes(compress(TEXT))
    return folder / "b.huff"


@pytest.fixture
def text():
    return TEXT


@pytest.fixture
def cli(folder, capfdbinary):
    """cli("-d b.huff") runs in this process, and gives (status, stdout, the lines of stderr)."""

    def run(line, *words):
        status = main([*line.split(), *words])
        out, err = capfdbinary.readouterr()
        return status, out, err.decode().splitlines()

    return run


@pytest.fixture(params=["nameless", "hidden"])
def either_kind(request, monkeypatch):
    """Runs a test with each kind of unfinished output."""
    if request.param == "hidden":
        monkeypatch.setattr(output, "NAMELESS", 0)
    elif not output.NAMELESS:
        pytest.skip("needs O_TMPFILE")


@pytest.fixture
def names(folder):
    return lambda: sorted(os.listdir(folder))
