"""Many inputs: links, lists of files, and a folder for the results."""

import os
import shutil

import pytest

from huffpack import compress
from tests.support import needs_links


def files_in(top):
    return {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()}


@pytest.fixture
def snapshot(folder, a):
    (folder / "snapshot" / "inner").mkdir(0o700, parents=True)
    (folder / "snapshot" / "one").symlink_to(a)
    (folder / "snapshot" / "inner" / "two").symlink_to(a)
    return folder / "snapshot"


@needs_links
@pytest.mark.parametrize("flags", ["-r", "-rq"])
def test_a_folder_of_links_is_a_failure(cli, snapshot, flags):
    status, _, messages = cli(f"{flags} snapshot")
    assert status == 1 and "-L" in messages[-1]


@needs_links
def test_links_are_followed_into_a_mirror(cli, snapshot, folder, text):
    (snapshot / "inner" / "loop").symlink_to(snapshot)
    status, _, (note,) = cli("-rL snapshot/ --output-dir out/new")
    assert status == 0 and "loop" in note
    assert files_in(folder / "out" / "new") == dict.fromkeys(["one.huff", "inner/two.huff"], compress(text))
    assert (folder / "out" / "new" / "inner").stat().st_mode & 0o777 == 0o700
    assert cli("-dr out/new --output-dir back") == (0, b"", [])
    assert files_in(folder / "back") == {"one": text, "inner/two": text}


@needs_links
def test_a_folder_with_two_names_is_done_once_and_links_stay(cli, snapshot, a):
    (snapshot / "alias").symlink_to("inner")
    assert cli("-rLq --rm snapshot") == (0, b"", [])
    assert sorted(os.listdir(snapshot / "inner")) == ["two", "two.huff"] and a.exists()


@needs_links
@pytest.mark.parametrize("inputs", ["-rL .", "a b"])
def test_a_link_is_read_before_its_file_is_removed(cli, a, folder, text, inputs):
    (folder / "b").symlink_to(a)
    assert cli(f"-q --rm {inputs}") == (0, b"", [])
    assert files_in(folder) == dict.fromkeys(["a.huff", "b.huff"], compress(text))


@needs_links
@pytest.mark.parametrize("inputs", ["a", "-rL snapshot"])
def test_a_file_in_place_of_the_output_folder(cli, snapshot, folder, inputs):
    (folder / "out").write_text("mine")
    status, _, messages = cli(f"-f {inputs} --output-dir out")
    assert (status, set(messages)) == (1, {"huffpack: out: is not a folder"})
    assert (folder / "out").read_text() == "mine"


@needs_links
def test_a_link_to_nothing_is_a_failure(cli, snapshot):
    (snapshot / "gone").symlink_to("nowhere")
    status, _, (message,) = cli("-rL snapshot")
    assert status == 1 and "gone" in message and (snapshot / "one.huff").exists()


def test_a_tree_is_mirrored_and_restored(cli, folder):
    files = {"f": b"top", "sub/deeper/f": b"deep", "sub/żółw 二": b"named"}
    for name, content in files.items():
        (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "in" / name).write_bytes(content)
    assert cli("-r in/ --output-dir out") == cli("-dr --rm out --output-dir", str(folder / "back")) == (0, b"", [])
    assert (files_in(folder / "back"), files_in(folder / "out")) == (files, {})


@pytest.mark.parametrize("inputs", ["x/f y/f", "-r x y"])
@pytest.mark.parametrize("force", ["", "-f"])
def test_two_inputs_never_share_an_output(cli, folder, inputs, force):
    for name in "xy":
        (folder / name).mkdir()
        (folder / name / "f").write_text(name)
    status, _, (message,) = cli(f"{force} --rm {inputs} --output-dir out")
    assert status == 1 and "another input" in message
    assert files_in(folder) == {"out/f.huff": compress(b"x"), "y/f": b"y"}


@pytest.mark.parametrize(
    "listed",
    [b"a\nb c\n", b"\xef\xbb\xbfa\r\n\r\nb c", b"a\0b c\0", "a\r\nb c\r\n".encode("utf-16")],
)
def test_files_from(cli, a, folder, listed):
    shutil.copy(a, "b c")
    (folder / "list").write_bytes(listed)
    assert cli("-n --files-from list --output-dir out") == (0, b"", [])
    assert sorted(os.listdir("out")) == ["a.huff", "b c.huff"]


def test_an_empty_list_does_not_mean_stdin(cli):
    assert cli(f"--files-from {os.devnull}") == (0, b"", [])


@pytest.mark.parametrize("line", ["-c a --output-dir d", "-o x a --output-dir d", "--output-dir d", "--files-from - -"])
def test_options_that_conflict(cli, a, names, line):
    assert (cli(line)[0], names()) == (2, ["a"])


def test_options_between_files_and_a_double_dash(cli, a, names):
    shutil.copy(a, "-d")
    assert (cli("a -f -- -d")[0], names()) == (0, ["-d", "-d.huff", "a", "a.huff"])
