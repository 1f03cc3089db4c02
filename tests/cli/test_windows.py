"""What only Windows has: wildcards that no shell expands, consoles, junctions, and files that resist removal."""

import os
import stat
import subprocess
import sys
from subprocess import PIPE
from types import SimpleNamespace

import pytest

from huffpack import compress

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")

STATUS_CONTROL_C_EXIT = 0xC000013A
IMPORTS = """
import ctypes, msvcrt, os, signal, subprocess, sys, threading
from huffpack.cli import main
kernel = ctypes.windll.kernel32
"""


def in_a_console(script, *words, **options):
    """A process with a hidden console of its own, which its Ctrl-C cannot leave."""
    command = [sys.executable, "-c", IMPORTS + script, *words]
    return subprocess.Popen(command, creationflags=subprocess.CREATE_NO_WINDOW, stderr=PIPE, **options)


EVENTS = {
    "SIGINT": "kernel.GenerateConsoleCtrlEvent(0, 0)",
    "SIGBREAK": "signal.raise_signal(signal.SIGBREAK)",  # as the C library does for Ctrl-Break, which wine cannot send
}


@pytest.mark.parametrize("name", EVENTS)
def test_ctrl_c_at_an_idle_pipe_leaves_nothing(a, text, names, name):
    script = f"""
def press():
    while len(os.listdir()) < 2:
        threading.Event().wait(0.01)
    threading.Event().wait(0.2)
    {EVENTS[name]}
kernel.SetConsoleCtrlHandler(None, False)  # a parent may have had Ctrl-C ignored
threading.Thread(target=press, daemon=True).start()
main()"""
    with in_a_console(script, "-f", "-o", "a", stdin=PIPE) as process:
        assert process.wait(60) == STATUS_CONTROL_C_EXIT
        assert process.stderr.read().strip() == f"huffpack: stopped by {name}".encode()
    assert (a.read_bytes(), names()) == (text, ["a"])


def test_a_console_shows_text_and_refuses_compressed_data(folder, a):
    (folder / "b.huff").write_bytes(compress("żółw €".encode()))
    script = """
screen = os.open("CONOUT$", os.O_RDWR)
for words, status in (["-dc", "b.huff"], 0), (["-c", "a"], 1):
    assert subprocess.call([sys.executable, "-m", "huffpack", *words], stdout=screen) == status
line = ctypes.create_unicode_buffer(40)
console = ctypes.c_void_p(msvcrt.get_osfhandle(screen))
kernel.ReadConsoleOutputCharacterW(console, line, 39, 0, ctypes.byref(ctypes.c_uint32()))
assert line.value.strip() == "żółw €", ascii(line.value)"""
    with in_a_console(script, stdout=subprocess.DEVNULL) as process:
        message = process.stderr.read().decode()
    assert process.returncode == 0 and "not written to a terminal" in message, message


def test_nul_is_no_terminal(cli, a, names):
    assert cli("a -o NUL") == (0, b"", [])
    subprocess.run([sys.executable, "-m", "huffpack", "-c", "a"], stdout=subprocess.DEVNULL, check=True)
    assert names() == ["a"]


def test_wildcards(cli, folder, names):
    for name in ("x[1].log", ".y.log", "z.txt"):
        (folder / name).write_bytes(b"text")
    assert cli("*.log") == cli("-t x[1].*.huff") == (0, b"", [])
    assert [name for name in names() if name.endswith(".huff")] == [".y.log.huff", "x[1].log.huff"]
    assert len(cli("analyze --json ?.txt *.log")[1].splitlines()) == 3
    status, _, (message,) = cli("*.none")
    assert status == 1 and "*.none" in message


def test_read_only_files_are_replaced_and_removed(cli, a, folder, names):
    a.chmod(stat.S_IREAD)
    assert cli("a") == cli("-f --rm a") == (0, b"", [])
    assert (names(), (folder / "a.huff").stat().st_mode & stat.S_IWRITE) == (["a.huff"], 0)


@pytest.mark.parametrize("mode", [stat.S_IREAD, stat.S_IWRITE])
def test_a_target_that_is_open_elsewhere_is_kept(cli, a, archive, names, mode):
    before = archive.read_bytes()
    a.write_bytes(b"new")
    for path in (a, archive):
        path.chmod(mode)
    with archive.open("rb"):
        status, _, (message,) = cli("-f --rm a -o b.huff")
    assert (status, archive.read_bytes(), names()) == (1, before, ["a", "b.huff"])
    assert message.startswith("huffpack: b.huff: ") and archive.stat().st_mode & mode == mode
    assert os.access(archive, os.W_OK) == (mode == stat.S_IWRITE)


def test_a_junction_is_a_link(cli, folder, monkeypatch):
    """Wine cannot make one, so a folder's status is made to look like it."""
    (folder / "top" / "junction").mkdir(parents=True)
    for name in ("top/f", "top/junction/g"):
        (folder / name).write_bytes(b"text")
    real = os.stat

    def fake(path, *, follow_symlinks=True):
        if follow_symlinks or not path.endswith("junction"):
            return real(path, follow_symlinks=follow_symlinks)
        return SimpleNamespace(st_mode=real(path).st_mode, st_reparse_tag=stat.IO_REPARSE_TAG_MOUNT_POINT)

    monkeypatch.setattr(os, "stat", fake)
    status, _, (note,) = cli("-r --rm top")
    assert (status, os.listdir("top/junction")) == (0, ["g"]) and "is a link" in note
