"""The command as a process: pipes, terminals, signals and limits."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
from subprocess import PIPE

import pytest

from huffpack import FLUSH_BLOCK, Compressor, compress

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits or /dev/fd")
HUFFPACK = [sys.executable, "-m", "huffpack"]


def after(setup):
    """The command, in a process that first runs some Python."""
    return [sys.executable, "-c", f"import sys, huffpack.cli; {setup}; sys.exit(huffpack.cli.main())"]


def run(*words, command=HUFFPACK, **options):
    return subprocess.run([*command, *words], **{"stdout": PIPE, "stderr": PIPE, "timeout": 60, **options})


@pytest.fixture
def terminal():
    """(the descriptor of a terminal, a function that gives all that was shown on it)."""
    termios = pytest.importorskip("termios", reason="needs POSIX terminals")
    screen, device = os.openpty()
    termios.tcsetwinsize(device, (24, 80))
    os.set_blocking(screen, False)

    def shown():
        parts = []
        with contextlib.suppress(BlockingIOError):
            parts.extend(iter(lambda: os.read(screen, 1 << 16), b""))
        return b"".join(parts)

    yield device, shown
    os.close(device)
    os.close(screen)


def test_filter(text):
    data = text * 300
    assert run(input=data).stdout == compress(data)
    assert run("-d", "-", input=compress(b"a") + compress(b"") + compress(data)).stdout == b"a" + data
    assert b" 6,000,000 " in run("-l", input=compress(data)).stdout


def test_a_pipe_carries_every_byte():
    data = bytes(range(256)) + b"\r\n\x1a\n"
    for words in (["-d"], ["--recover"]):
        assert run(*words, input=run(input=data).stdout).stdout == data


def test_flushed_data_passes_at_once():
    compressor = Compressor()
    with subprocess.Popen([*HUFFPACK, "-d"], stdin=PIPE, stdout=PIPE, bufsize=0) as process:
        process.stdin.write(compressor.compress(b"abc") + compressor.flush(FLUSH_BLOCK))
        assert process.stdout.read(3) == b"abc"
        process.stdin.write(compressor.flush())
    assert process.returncode == 0


@pytest.mark.skipif(not shutil.which("tar") or sys.platform != "linux", reason="needs GNU tar")
def test_tar(a, text):
    tar = ["tar", "-I", " ".join(HUFFPACK)]
    subprocess.run([*tar, "-cf", "a.tar.huff", "a"], check=True)
    assert subprocess.check_output([*tar, "-xOf", "a.tar.huff", "a"]) == text


def test_redirections_cannot_destroy_the_input(a, text):
    with a.open("rb") as source, a.open("ab") as sink:
        assert run("-f", "-o", "a", stdin=source).returncode == run("-c", "a", stdout=sink).returncode == 1
    assert a.read_bytes() == text


@posix
def test_a_descriptor_is_written_to_even_if_it_is_a_file(a, archive, text):
    with archive.open("ab") as sink:
        assert run("-f", "--rm", "a", "-o", "/dev/fd/1", stdout=sink).returncode == 0
    assert archive.read_bytes() == compress(text) * 2 and a.exists()


def test_a_terminal_takes_compressed_data_only_by_force(folder, terminal):
    device, shown = terminal
    (folder / "a").write_bytes(b"hello")
    for words in ([], ["-c", "a"], ["a", "-o", os.ttyname(device)], ["-d"]):
        result = run(*words, stdin=device, stdout=device)
        assert result.returncode == 1 and b"terminal" in result.stderr
    assert shown() == b""
    assert run("-cf", "a", stdout=device).returncode == 0
    assert b"HUF" in shown()
    assert run("-d", input=compress(b"hello"), stdout=device).returncode == 0
    assert shown() == b"hello"


def test_progress_is_for_long_work_on_a_terminal(a, terminal):
    device, shown = terminal
    at_once = after("import huffpack.cli.archives.progress as p; p.DELAY = 0")
    assert run("-f", "a", command=at_once).stderr == b""
    run("-fq", "a", command=at_once, stderr=device, check=True)
    run("-f", "a", command=after("import huffpack.cli.archives.progress as p; p.DELAY = 60"), stderr=device, check=True)
    assert shown() == b""
    run("-f", "a", command=at_once, stderr=device, check=True)
    assert b"a: 100%" in shown()


@pytest.mark.parametrize("words", [["-c", "a"], ["-l", "b.huff"], ["analyze", "a"]])
def test_the_reader_of_a_pipe_leaves(a, archive, words):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "wb") as sink:
        result = run(*words, stdout=sink)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE if os.name == "posix" else 1, b"")


@posix
@pytest.mark.parametrize("words", [["--rm", "a"], ["-c", "a"], ["-l", "b.huff"]])
@pytest.mark.parametrize("copies", [0, 300])
def test_a_full_disk(a, archive, text, names, words, copies):
    a.write_bytes(text * copies)
    limited = after(
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5, 5)); sys.dont_write_bytecode = True"
    )
    with open("out", "wb") as sink:
        result = run(*words, command=limited, stdout=sink)
    assert (result.returncode, names()) == (1, ["a", "b.huff", "out"])
    assert result.stderr.count(b"\n") == 1 and b"too large" in result.stderr
    assert b"huffpack: a:" not in result.stderr  # the input is not to blame


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_nothing(a, text, names, name):
    number = signal.Signals[name]
    # A shell may have had the signal ignored. A hidden file is the kind that needs removing.
    command = after(f"import signal; signal.signal({number}, signal.SIG_DFL); huffpack.fileio.output.NAMELESS = 0")
    with subprocess.Popen([*command, "-f", "-o", "a"], stdin=PIPE, stderr=PIPE, bufsize=0) as process:
        process.stdin.write(text * 300)
        assert len(names()) == 2
        process.send_signal(number)
        assert process.wait(30) == -number
        assert process.stderr.read() == f"huffpack: stopped by {number.name}\n".encode()
    assert (a.read_bytes(), names()) == (text, ["a"])


def test_a_signal_that_interrupts_no_system_call_is_still_answered(folder):
    # interrupt_main() only notes the signal, as happens to one that comes just before a read.
    command = after("import _thread, threading; threading.Timer(0.3, _thread.interrupt_main, [15]).start()")
    with subprocess.Popen([*command, "-T1", "-o", "x"], stdin=PIPE, stderr=PIPE) as process:
        assert process.wait(30) == (-signal.SIGTERM if os.name == "posix" else 1)


def test_kill_leaves_only_the_old_file(a, text, names):
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
    except (AttributeError, OSError):
        pytest.skip("needs O_TMPFILE")
    with subprocess.Popen([*HUFFPACK, "-f", "-o", "a"], stdin=PIPE, bufsize=0) as process:
        process.stdin.write(text * 300)
        process.kill()
    assert (a.read_bytes(), names()) == (text, ["a"])


@posix
def test_an_ignored_signal_stays_ignored(folder, text):
    command = after("import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    with subprocess.Popen([*command, "-o", "x"], stdin=PIPE, bufsize=0) as process:
        process.stdin.write(text * 300)
        process.send_signal(signal.SIGHUP)
    assert (process.returncode, (folder / "x").read_bytes()) == (0, compress(text * 300))


def test_a_name_that_stdout_cannot_encode(folder):
    (folder / "二.huff").write_bytes(compress(b""))
    assert run("-l", "二.huff", env={**os.environ, "PYTHONIOENCODING": "ascii"}).stdout.endswith(
        f"\\u4e8c.huff{os.linesep}".encode()
    )


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_listing_that_cannot_be_written_blames_stdout(archive):
    with open("/dev/full", "wb") as full:
        result = run("-l", "b.huff", "b.huff", stdout=full)
    assert (result.returncode, result.stderr) == (1, b"huffpack: stdout: No space left on device\n")


@pytest.mark.skipif(sys.platform != "linux", reason="reads stdout through /dev/fd")
def test_appending_to_a_cut_archive_keeps_the_new_frame_and_says_how_to_read_it(archive, text):
    archive.write_bytes(cut := compress(text)[:-9])
    with archive.open("ab") as sink:
        assert b"--recover" in run(input=b"new", stdout=sink).stderr
    assert archive.read_bytes() == cut + compress(b"new")


def test_a_program_that_runs_the_command_keeps_its_own_output_and_status(a):
    program = (
        "import contextlib, runpy\n"
        "with contextlib.suppress(SystemExit): runpy.run_module('huffpack', run_name='__main__')\n"
        "log = open('log', 'w'); log.write('still buffered'); raise SystemExit(3)"
    )
    assert run("a", command=[sys.executable, "-c", program]).returncode == 3
    assert a.with_name("log").read_text() == "still buffered"
    assert a.with_name("a.huff").exists()
