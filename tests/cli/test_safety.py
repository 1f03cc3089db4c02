"""The command line never loses data."""

import errno
import itertools
import os
import stat
import threading

import pytest

from huffpack import compress, decompress
from huffpack.cli.archives.inputs import InputFile
from huffpack.compression import writing
from huffpack.fileio import output

posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes, FIFOs or devices")
pytestmark = pytest.mark.usefixtures("either_kind")


@pytest.fixture
def while_reading(monkeypatch):
    """while_reading(action) runs it just after the first read of an input."""

    def arrange(action):
        read_into = InputFile.read_into

        def interfere(self, buffer):
            first, count = not self.consumed, read_into(self, buffer)
            if first:
                action()
            return count

        monkeypatch.setattr(InputFile, "read_into", interfere)

    return arrange


def drain(fifo):
    """Reads a FIFO in the background. Call the result for what came."""
    got = []
    reader = threading.Thread(target=lambda: got.append(fifo.read_bytes()), daemon=True)
    reader.start()
    return lambda: reader.join(10) or got[0]


@posix
@pytest.mark.parametrize("line", ["a -o a", "a -o ./a", "a -o soft", "soft -o a", "a -o hard", "--rm a -o here/a", "a"])
def test_the_input_is_never_the_output(cli, a, text, folder, line):
    for name in ("soft", "a.huff"):
        (folder / name).symlink_to("a")
    (folder / "here").symlink_to(".")
    (folder / "hard").hardlink_to(a)
    status, _, (message,) = cli(f"-f {line}")
    assert (status, a.read_bytes()) == (1, text)
    assert "both the input and the output" in message


def test_a_cut_archive_does_not_replace_the_old_file(cli, a, text, names):
    a.with_suffix(".huff").write_bytes(compress(text * 200)[:-1])
    status, _, (message,) = cli("-df --rm a.huff")
    assert (status, a.read_bytes(), names()) == (1, text, ["a", "a.huff"])
    assert "cut short" in message


def test_an_output_that_exists_needs_force(cli, a, archive, text):
    archive.write_bytes(b"old")
    status, _, (message,) = cli("--rm a -o b.huff")
    assert (status, archive.read_bytes(), a.exists()) == (1, b"old", True)
    assert "-f" in message
    assert (cli("-f a -o b.huff")[0], archive.read_bytes()) == (0, compress(text))


@pytest.mark.parametrize("links", [True, False])
def test_an_output_that_appears_meanwhile_is_kept(cli, a, names, while_reading, monkeypatch, links):
    def refuse(*_, **__):
        raise PermissionError

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    assert cli("a -o first")[0] == cli("-f a -o first")[0] == 0
    assert (a.parent / "first").read_bytes() == compress(a.read_bytes())
    while_reading(lambda: a.with_suffix(".huff").write_bytes(b"theirs"))
    assert cli("--rm a")[0] == 1
    assert (a.with_suffix(".huff").read_bytes(), names()) == (b"theirs", ["a", "a.huff", "first"])


@posix
def test_a_link_in_the_way_is_replaced_not_followed(cli, a, folder, text):
    link = folder / "a.huff"
    link.symlink_to("elsewhere")
    assert cli("a")[0] == 1
    (folder / "elsewhere").write_bytes(b"mine")
    assert cli("-f a")[0] == 0
    assert (link.read_bytes(), (folder / "elsewhere").read_bytes()) == (compress(text), b"mine")


@posix
@pytest.mark.parametrize("flags", ["-t", "-l", "-dc", "-c", "-o -", "-o fifo", "-d -o fifo"])
@pytest.mark.parametrize("order", ["--rm {} b.huff", "{} b.huff --rm"])
def test_rm_keeps_a_source_that_no_file_replaces(cli, archive, folder, flags, order):
    os.mkfifo(folder / "fifo")
    if "fifo" in flags:
        drain(folder / "fifo")
    assert cli(order.format(flags))[0] == 0
    assert archive.exists()


@posix
def test_rm_keeps_links_and_the_last_flag_wins(cli, a, folder, names):
    (folder / "link").symlink_to("a")
    assert cli("--rm link")[0] == cli("--rm -k a")[0] == 0
    assert names() == ["a", "a.huff", "link", "link.huff"]


@posix
@pytest.mark.parametrize("flags", ["", "-f", "-f --rm"])
def test_a_fifo_or_a_device_is_written_to(cli, a, folder, text, flags):
    os.mkfifo(fifo := folder / "fifo", 0o600)
    a.chmod(0o644)
    before, result = fifo.stat(), drain(fifo)
    assert cli(f"{flags} a -o fifo")[0] == 0
    assert result() == compress(text)
    assert (fifo.stat().st_ino, fifo.stat().st_mode) == (before.st_ino, before.st_mode)
    (folder / "null").symlink_to(os.devnull)  # through a link, so that a fault here cannot harm the real one
    assert cli(f"{flags} a -o null")[0] == 0
    assert (folder / "null").is_symlink() and a.exists()


@posix
def test_a_fifo_is_not_waited_for_unless_asked(cli, a, folder):
    os.mkfifo(folder / "a.huff")
    for line in ("a", "a.huff"):
        status, _, (message,) = cli(line)
        assert status == 1 and "regular file" in message


def test_rm_checks_and_syncs_first(cli, a, text, names, monkeypatch):
    events, unlink, matches = [], os.unlink, InputFile.matches
    monkeypatch.setattr(os, "fsync", lambda fd: events.append("folder" if os.path.isdir(fd) else "file"))
    monkeypatch.setattr(os, "unlink", lambda path: (path[0] == "a" and events.append("remove"), unlink(path)))
    monkeypatch.setattr(InputFile, "matches", lambda *args: events.append("check") or matches(*args))
    assert (cli("-k --rm a"), names()) == ((0, b"", []), ["a.huff"])
    assert (cli("-d --rm a.huff"), names(), a.read_bytes()) == ((0, b"", []), ["a"], text)
    steps = [event for event, _ in itertools.groupby(events)]
    assert steps == ["check", "file", "folder", "remove", "file", "folder", "remove"]


@pytest.mark.parametrize("spoil", [lambda data: data[:-9] + b"?" + data[-8:], lambda _: compress(b"other")])
def test_rm_notices_a_bad_archive(cli, a, names, monkeypatch, spoil):
    monkeypatch.setattr(writing.FrameWriter, "finish", lambda _, encoder, rest, sink: sink(spoil(encoder.frame(rest))))
    status, _, (message,) = cli("--rm a")
    assert (status, names()) == (1, ["a"])
    assert "failed its check" in message


@pytest.mark.parametrize("step", ["write", "close", "fsync"])
def test_a_write_that_fails_leaves_nothing(cli, a, text, names, monkeypatch, step):
    close = output.NamedWriter.close

    def fail(file, *_):
        if step == "close":
            close(file)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os if step == "fsync" else output.NamedWriter, step, fail)
        status, _, (message,) = cli("--rm a")
    assert (status, a.read_bytes(), names()) == (1, text, ["a"])
    assert "No space left" in message


def grow(path):
    with path.open("ab") as file:
        file.write(b"more")


def edit_and_hide_it(path):
    before = path.stat()
    with path.open("r+b") as file:
        file.write(b"EDIT")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns - 10**9))


@pytest.mark.parametrize("change", [grow, edit_and_hide_it, lambda path: os.truncate(path, 1_500_000)])
@pytest.mark.parametrize("remove", ["", "--rm"])
def test_a_file_that_changes_while_it_is_read(cli, a, text, while_reading, change, remove):
    a.write_bytes(data := text * 250)
    while_reading(lambda: change(a))
    status, _, (message,) = cli(f"-q {remove} a")
    assert (status, a.exists()) == (1, True)
    assert "changed while it was read" in message
    assert decompress(a.with_suffix(".huff").read_bytes()) == (data + b"more")[: a.stat().st_size]


def test_rm_sees_an_edit_that_the_clock_missed(cli, a, while_reading, monkeypatch):
    monkeypatch.setattr(InputFile, "has_changed", lambda _: False)
    while_reading(lambda: edit_and_hide_it(a))
    assert (cli("--rm a")[0], a.exists()) == (1, True)


@posix
def test_rm_keeps_a_new_file_of_the_same_name(cli, a, while_reading, monkeypatch):
    monkeypatch.setattr(InputFile, "has_changed", lambda _: False)
    while_reading(lambda: (a.rename("rotated"), a.write_bytes(b"new")))
    assert (cli("--rm a")[0], a.read_bytes()) == (1, b"new")


def test_time_carries_over(cli, a, folder):
    os.utime(a, ns=(10**18, 10**18 + 123_000))
    assert cli("--rm a")[0] == cli("-d a.huff")[0] == 0
    assert a.stat().st_mtime_ns == (folder / "a.huff").stat().st_mtime_ns == 10**18 + 123_000


@posix
@pytest.mark.parametrize("mode", [0o640, 0o400, 0o755])
def test_mode_and_time_carry_over(cli, a, folder, monkeypatch, mode):
    a.chmod(mode)
    os.utime(a, ns=(10**18, 10**18 + 123_000))
    seen, write = [], output.NamedWriter.write

    def watch(file, data):
        seen.append(stat.S_IMODE(os.fstat(file.fileno()).st_mode))
        return write(file, data)

    monkeypatch.setattr(output.NamedWriter, "write", watch)
    assert cli("a")[0] == cli("-d a.huff -o back")[0] == 0
    for made in (folder / "a.huff", folder / "back"):
        assert (stat.S_IMODE(made.stat().st_mode), made.stat().st_mtime_ns) == (mode, 10**18 + 123_000)
    assert seen == [mode & 0o600] * 2


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give a file away")
def test_another_group_gains_no_rights(cli, a, folder, monkeypatch):
    def refuse(*_):
        raise PermissionError

    os.chown(a, 1234, 5678)
    a.chmod(0o4640)
    assert cli("a -o same")[0] == 0
    monkeypatch.setattr(os, "chown", refuse)
    assert cli("a -o other")[0] == 0
    same, other = (folder / "same").stat(), (folder / "other").stat()
    assert (same.st_uid, same.st_gid, same.st_mode & 0o7777, other.st_mode & 0o7777) == (1234, 5678, 0o640, 0o600)


def test_one_failure_does_not_stop_the_rest(cli, a, archive, names):
    (a.parent / "bad.huff").write_bytes(b"junk")
    status, _, errors = cli("-d missing.huff bad.huff a b.huff")
    assert (status, len(errors), names()) == (1, 3, ["a", "b", "b.huff", "bad.huff"])


@posix
def test_recursion(cli, folder, text):
    (deep := folder / "top" / "deep").mkdir(parents=True)
    (folder / "outside").write_bytes(b"x")
    (deep / "file").write_bytes(text)
    (deep / "old.huff").write_bytes(compress(b"old"))
    (deep / "link").symlink_to(folder / "outside")
    (deep / "loop").symlink_to(folder)
    os.mkfifo(deep / "fifo")
    status, _, notes = cli("-r --rm top")
    assert (status, len(notes)) == (0, 4) and all(note.endswith("skipped") for note in notes)
    assert sorted(os.listdir(deep)) == ["fifo", "file.huff", "link", "loop", "old.huff"]
    assert cli("-drq --rm top") == (0, b"", [])
    assert sorted(os.listdir(deep)) == ["fifo", "file", "link", "loop", "old"]
    assert ((deep / "file").read_bytes(), sorted(os.listdir(folder))) == (text, ["outside", "top"])


def test_one_input_does_not_replace_another(cli, a, text, folder):
    (folder / "a.huff").write_bytes(b"other")
    status, _, (message,) = cli("-f --rm a a.huff")
    assert (status, a.read_bytes()) == (1, text)
    assert "which is an input too" in message
    assert cli("-dc a.huff.huff")[1] == b"other"


def test_a_file_that_is_no_archive_can_be_restored_over(cli, archive, text, folder):
    (folder / "b").write_bytes(b"stale")
    assert cli("-df b b.huff")[0] == 1
    assert (folder / "b").read_bytes() == text
