"""Commands, flags and messages."""

import os
import subprocess
import sys

import pytest

from huffpack import __version__, compress, decompress


@pytest.mark.parametrize(("forward", "back"), [("a", "-d a.huff"), ("compress -k a", "decompress a.huff -T2")])
def test_round_trip(cli, a, text, names, forward, back):
    assert cli(forward) == (0, b"", [])
    assert a.with_suffix(".huff").read_bytes() == compress(text)
    a.unlink()
    assert cli(back) == (0, b"", [])
    assert (a.read_bytes(), names()) == (text, ["a", "a.huff"])


@pytest.mark.parametrize("threads", ["-T1", "-T0", "--threads=3", "-T99999"])
def test_large_files(cli, a, text, threads):
    a.write_bytes(data := text * 500)
    assert cli(f"{threads} a -o x") == (0, b"", [])
    assert (a.parent / "x").read_bytes() == compress(data)
    assert cli(f"-dc {threads} x") == (0, data, [])


@pytest.mark.parametrize("order", [1, 2])
def test_order(cli, a, text, order):
    assert cli(f"-c --order {order} a") == (0, compress(text, order=order), [])


def test_stdout_joins_its_inputs(cli, a, archive, text):
    (a.parent / "empty").touch()
    status, joined, _ = cli("a -c empty a")
    assert (status, joined) == (0, compress(text) + compress(b"") + compress(text))
    archive.write_bytes(joined)
    assert cli("-d b.huff -o -") == (0, text * 2, [])


@pytest.mark.parametrize(
    "line", ["--nope a", "-T -1 a", "-Tx a", "--order 3 a", "-o", "--output= a", "a a -o x", "-r . -o x", "-c -o x a"]
)
def test_usage_errors(cli, a, names, line):
    status, out, (message,) = cli(line)
    assert (status, out, names()) == (2, b"", ["a"])
    assert "--help" in message


def test_help_and_version(cli, capfdbinary):
    for line, expected in [("--version", f"huffpack {__version__}"), ("-h", "perplexity"), ("decompress -h", "--rm")]:
        with pytest.raises(SystemExit, match="0"):
            cli(line)
        assert expected in capfdbinary.readouterr().out.decode()


def test_a_file_with_the_name_of_a_command(cli, a, archive, folder, names):
    (folder / "decompress").write_bytes(b"x")
    for line in ("decompress", "decompress b.huff"):
        status, _, (message,) = cli(line)
        assert status == 2 and "./decompress" in message
    assert cli("./decompress")[0] == cli("decompress -- b.huff")[0] == cli("-f a decompress")[0] == 0
    assert names() == ["a", "a.huff", "b", "b.huff", "decompress", "decompress.huff"]
    (folder / "compress").mkdir()
    assert cli("compress -c a")[0] == 0


def test_names_that_look_like_options(cli, folder):
    (folder / "-d").write_bytes(b"x")
    (folder / "-.huff").write_bytes(compress(b"y"))
    assert cli("-- -d") == cli("-d -- -.huff") == (0, b"", [])
    assert (decompress((folder / "-d.huff").read_bytes()), (folder / "-").read_bytes()) == (b"x", b"y")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_stay_text(cli, folder):
    name = os.fsdecode(b"\x1b[2Jtwo\nlines\xff" + b"n" * 235)
    (folder / name).write_bytes(b"x")
    for line, word in [("-v", name), ("", name), ("-l", name + ".huff"), ("--nope" + name.replace("\n", ""), name)]:
        _, out, errors = cli(line, word)
        shown = out.decode().splitlines()[1:] + errors
        assert len(shown) == 1 and shown[0].isprintable() and "[2Jtwo" in shown[0]


def reason_for_missing_file():
    """In the system's own words."""
    with pytest.raises(FileNotFoundError) as caught:
        os.stat("no such file")
    return caught.value.strerror


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("missing", f"missing: {reason_for_missing_file()}"),
        (".", "use -r"),
        ("-d a", "does not end in .huff"),
        ("-dc a", "a: not huffpack data"),
        ("-l a", "a: not huffpack data"),
        ("a -o nowhere/x", "nowhere/x: No such file"),
        ("-f a -o .", "is a folder"),
    ],
)
def test_failures_name_their_cause(cli, a, names, line, cause):
    status, out, (message,) = cli(line)
    assert (status, out, names()) == (1, b"", ["a"])
    assert message.startswith("huffpack: ") and cause in message


def test_test(cli, archive, names):
    assert cli("-t b.huff") == (0, b"", [])
    assert cli("-dtv b.huff") == (0, b"", ["huffpack: b.huff: OK, 20,000 bytes"])
    assert names() == ["b.huff"]


def test_cuts_flips_and_junk_fail(cli, archive, names):
    good = compress(b"a")
    flips = [good[:i] + bytes([good[i] ^ 1 << bit]) + good[i + 1 :] for i in range(len(good)) for bit in range(8)]
    for bad in [good + b"junk", *(good[:n] for n in range(len(good))), *flips]:
        archive.write_bytes(bad)
        for line in ("-t b.huff", "-d b.huff", "-l b.huff"):
            status, out, errors = cli(line)
            assert (status, out, len(errors), names()) == (1, b"", 1, ["b.huff"])


def test_list(cli, archive, text, folder):
    (folder / "two.huff").write_bytes(both := compress(text * 50) + compress(b""))
    status, out, _ = cli("-l b.huff two.huff")
    header, *rows = (line.split() for line in out.decode().splitlines())
    sizes = archive.stat().st_size, len(both)
    assert (status, header) == (0, ["frames", "compressed", "original", "ratio", "name"])
    assert rows[0] == ["1", f"{sizes[0]:,}", "20,000", f"{sizes[0] / 200:.1f}", "%", "b.huff"]
    assert [row[:3] for row in rows[1:]] == [["2", f"{sizes[1]:,}", "1,000,000"], ["3", f"{sum(sizes):,}", "1,020,000"]]
    assert cli("-lt b.huff two.huff") == (0, out, [])


def test_verbose(cli, a, text):
    size = len(compress(text))
    assert cli("-v a") == (0, b"", [f"huffpack: a: 20,000 -> {size:,} bytes ({size / 200:.1f} %), a.huff"])


def test_start_up_imports_nothing_heavy(a):
    script = "import sys; old = set(sys.modules); from huffpack.cli import main; main(['a']); main(['-t', 'a.huff'])\n"
    loaded = subprocess.check_output([sys.executable, "-c", script + "print(*set(sys.modules) - old)"], text=True)
    assert "huffpack.compression.reading" in loaded
    assert set(loaded.split()).isdisjoint(["numpy", "bitarray", "tqdm", "typing", "shutil", "threading", "tempfile"])


@pytest.mark.parametrize("level", ["-10", "-19", "-k22", "-19k"])
def test_a_level_above_9_is_a_usage_error(cli, a, names, level):
    status, _, (message,) = cli(f"{level} a")
    assert (status, names()) == (2, ["a"]) and "the levels are -0 to -9" in message


@pytest.mark.parametrize(
    ("options", "level"),
    [("-c3", 3), ("-9kc", 9), ("-c -9 -1", 1), ("-c9 -0", 0), ("-c --fast", 1), ("-1 --best -c", 9), ("-3cT16", 3)],
)
def test_the_last_level_wins(cli, folder, text, options, level):
    (folder / "a").write_bytes(3 * text)
    assert cli(f"{options} a")[:2] == (0, compress(3 * text, level=level))


def test_a_level_is_ignored_in_restoring(cli, archive, text):
    assert cli("-3 -dc b.huff")[:2] == (0, text)


def test_a_file_may_be_named_like_a_level(cli, folder, text):
    (folder / "-19").write_bytes(text)
    assert cli("-c -- -19")[:2] == (0, compress(text))


def test_the_last_direction_wins(cli, a, text):
    assert cli("-dzc a")[1] == compress(text)
