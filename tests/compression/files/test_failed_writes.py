"""What is left of a file when writing it goes wrong."""

import errno
import io
import os

import pytest

import huffpack
from huffpack import FLUSH_BLOCK, FLUSH_FRAME, compress, decompress
from huffpack.compression.files import raw
from tests.samples import prose

TEXT = prose(600_000)
OLD = compress(b"old")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.huff").write_bytes(OLD)
    return tmp_path / "a.huff"


@pytest.fixture
def fail_after(monkeypatch):
    """fail_after(n, error) makes one write to any file stop n bytes from now, as on a full disk."""
    plan = []

    def sink_of(file):
        def write(data):
            if plan and len(data) > plan[0]:
                file.write(data[: plan.pop(0)])
                raise plan.pop()
            if plan:
                plan[0] -= len(data)
            file.write(data)

        return write

    monkeypatch.setattr(raw, "sink_of", sink_of)
    return lambda count, error=None: plan.extend([count, error or OSError(errno.ENOSPC, "full")])


@pytest.mark.parametrize("room", [0, 3, 1000, 200_000, len(compress(TEXT)) - 1])
@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failed_append_leaves_the_file_as_it_was(path, fail_after, room, error):
    fail_after(room, error())
    with pytest.raises(error), huffpack.open(path, "ab") as file:
        file.write(TEXT)
    assert path.read_bytes() == OLD


@pytest.mark.parametrize("last", [FLUSH_BLOCK, FLUSH_FRAME])
@pytest.mark.parametrize("room", [0, 200_000])
def test_a_failed_append_keeps_what_was_flushed(path, fail_after, last, room):
    file = huffpack.open(path, "ab")
    for data, mode in (b"a", FLUSH_FRAME), (TEXT, FLUSH_BLOCK), (b"b", last):
        file.write(data)
        file.flush(mode)
    fail_after(room)
    with pytest.raises(OSError, match="full"), file:
        file.write(TEXT)
    with huffpack.open(path, "ab") as file:
        file.write(b"new")
    assert decompress(path.read_bytes()) == b"olda" + TEXT + b"bnew"


def test_a_failed_append_spares_that_of_another_writer(path, fail_after):
    fail_after(0)
    file = huffpack.open(path, "ab")
    with pytest.raises(OSError, match="full"), file:
        try:
            file.write(TEXT)
        finally:
            with path.open("ab") as other:  # one that takes no lock
                other.write(compress(b""))
    assert path.read_bytes() == OLD + compress(b"")


def test_closing_from_a_signal_handler_is_refused_and_does_not_hang():
    class Interrupted(io.BytesIO):
        def write(self, data):
            file.close()

    file = huffpack.open(Interrupted(), "wb")
    file.write(b"a")
    with pytest.raises(RuntimeError, match="reentrant"):
        file.flush()
    assert not file.closed


def test_a_source_that_changes_gives_no_target(tmp_path, monkeypatch):
    source = tmp_path / "source"
    source.write_bytes(TEXT)

    def shrinking(file):
        os.truncate(source, 1000)
        return file.readinto

    monkeypatch.setattr("huffpack.compression.files.whole.source_of", shrinking)
    with pytest.raises(OSError, match="changed while it was read"):
        huffpack.compress_file(source, tmp_path / "target")
    assert list(tmp_path.iterdir()) == [source]
