"""The shortcut for small files gives the files, messages and status that the long way gives."""

import os
import shutil
import sys

import pytest

from huffpack import compress
from huffpack.cli.archives import batch
from tests.samples import noise

if sys.platform != "linux":
    pytest.skip("the shortcut is only for Linux", allow_module_level=True)

from huffpack.cli.archives import shortcut
from huffpack.fileio import bulk


@pytest.fixture
def tree(folder, text, monkeypatch):
    """Files and archives, plain and odd, for several jobs and rounds."""
    monkeypatch.setattr(shortcut, "JOB_WORK", 40_000)
    monkeypatch.setattr(shortcut, "ROUND_WORK", 200_000)
    top = folder / "tree" / "in"
    (top / "deep").mkdir(parents=True)
    for i in range(30):
        (top / ("deep" if i % 3 else "") / f"f{i}").write_bytes(text[: 500 * i])
        (top / f"a{i}.huff").write_bytes(compress(text[i : 600 * i], level=i % 4) * (1 + i % 2))
    odd = {
        "f3.huff": compress(b"in the way"),
        "deep/f0": b"shares its name",
        os.fsdecode(b"\xff"): b"no UTF-8",
        "large": noise(shortcut.LARGEST_FILE),
        "a1-cut.huff": compress(text)[:-3],
        "a2-flipped.huff": compress(text)[:900] + b"??" + compress(text)[902:],
        "a3-empty.huff": b"",
        "a4-padded.huff": compress(text) + bytes(4),
        "a5-holes.huff": compress(bytes(1 << 18) + text),
        "a6-expands.huff": compress(b"x" * (shortcut.JOB_ROOM + 1)),
    }
    for name, content in odd.items():
        (top / name).write_bytes(content)
    (top / "f6.huff").symlink_to("nowhere")
    return top.parent


def outcome(cli, tree, line):
    """Of a command on a copy of the tree."""
    copy = shutil.copytree(tree, tree.with_name("copy"), symlinks=True)
    for i, path in enumerate(sorted(path for path in copy.rglob("*") if path.is_file())):
        if os.geteuid() == 0:
            os.chown(path, i % 2, i % 3)
        path.chmod([0o644, 0o400, 0o4755, 0o660][i % 4])
        os.utime(path, ns=(10**18, 10**18 + 1000 * i))
    os.chdir(copy)
    result = cli(line)
    os.chdir(tree)
    files = {path: path.stat() for path in copy.rglob("*") if path.is_file()}
    facts = {
        path: (hash(path.read_bytes()), s.st_mode, s.st_uid, s.st_gid, s.st_mtime_ns, 512 * s.st_blocks < s.st_size)
        for path, s in files.items()
    }
    shutil.rmtree(copy)
    return result, facts


FLAT = " ".join(f"in/f{i}" for i in range(0, 30, 3)) + " in/deep/f0 in/f9 missing"


@pytest.mark.parametrize(
    "line",
    [
        "-rv in",
        "-rvf -3 -T3 in",
        "-r --order 1 -T1 in --output-dir out",
        "-drv in",
        "-drf in --output-dir out",
        "-trv in",
        f"-v {FLAT} --output-dir out",
        f"-vf in/deep/f0 {FLAT} --output-dir out",
        f"-vf {FLAT} in/f3.huff",
    ],
)
def test_both_ways_agree(cli, tree, monkeypatch, line):
    opened, input_file = [], batch.InputFile
    monkeypatch.setattr(batch, "InputFile", lambda path, progress: opened.append(path) or input_file(path, progress))
    short, left_over = outcome(cli, tree, line), len(opened)
    opened.clear()
    monkeypatch.setattr(batch, "MANY_FILES", sys.maxsize)
    assert short == outcome(cli, tree, line)
    assert left_over < len(opened) / 2


def test_it_gives_up_where_nothing_can_be_stored(cli, tree, monkeypatch):
    expected, offered = outcome(cli, tree, "-rv -T1 in"), []

    def refuse(files):
        offered.extend(files)
        for file in files:
            file.content = None

    monkeypatch.setattr(shortcut, "write_all", refuse)
    monkeypatch.setattr(shortcut, "MOST_WASTED", 0)
    assert outcome(cli, tree, "-rv -T1 in") == expected
    assert 0 < len(offered) < 5


@pytest.mark.parametrize("path, size", [("a", 19_999), ("a", 20_001), ("gone", 0), (".", 0), ("/proc/self/stat", 0)])
def test_a_file_that_is_not_as_it_was_found_is_dropped(a, path, size):
    files = [bulk.SmallFile(path, size, "x"), bulk.SmallFile("a", 20_000, "y")]
    bulk.read_all(files)
    assert [file.content for file in files] == [None, a.read_bytes()]


def test_a_name_that_is_taken_meanwhile_is_kept(a, folder, names):
    bulk.read_all(files := [bulk.SmallFile("a", 20_000, "x")])
    (folder / "x").write_bytes(b"theirs")
    bulk.write_all(files)
    assert (files[0].content, (folder / "x").read_bytes(), names()) == (None, b"theirs", ["a", "x"])


def test_a_write_that_is_cut_short_leaves_nothing(a, names):
    import resource

    bulk.read_all(files := [bulk.SmallFile("a", 20_000, "x")])
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (5, before[1]))
    try:
        bulk.write_all(files)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (files[0].content, names()) == (None, ["a"])
