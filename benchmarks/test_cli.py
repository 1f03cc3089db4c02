"""The command line as a process, beside zstd and gzip."""

import compileall
import os
import shutil
import subprocess
import sys

import pytest

import huffpack
from tests.samples import noise, prose, skewed

HUFFPACK = [sys.executable, "-c", "import sys; from huffpack.__main__ import main; sys.exit(main())"]
MIX_SIZE = 300_000_000
PEAK_MEMORY = """
import sys
from huffpack.cli import main
main()
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1], file=sys.stderr)
"""

pytestmark = pytest.mark.skipif(not (shutil.which("zstd") and shutil.which("gzip")), reason="needs zstd and gzip")


@pytest.fixture(scope="module", autouse=True)
def bytecode():
    """As installing does. With PYTHONDONTWRITEBYTECODE, a checkout would be compiled anew by every command."""
    compileall.compile_dir(huffpack.__path__[0], quiet=1)


def job(*words):
    return lambda: subprocess.run(words, stdout=subprocess.DEVNULL, check=True)


def piped(path, *words):
    def run():
        with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as feeder:
            subprocess.run(words, stdin=feeder.stdout, stdout=subprocess.DEVNULL, check=True)

    return run


@pytest.fixture(scope="module")
def mix(tmp_path_factory, corpus):
    """300 MB of mixed files, whose repeats lie too far apart for zstd -1 to see, beside its two archives."""
    makers = {"dickens": prose, "mr": skewed, "ooffice": skewed, "osdb": noise, "xml": prose}
    parts = b"".join(corpus(name, lambda m=make, n=name: m(3_000_000, len(n))) for name, make in makers.items())
    folder = tmp_path_factory.mktemp("mix")
    path = folder / "mix"
    path.write_bytes((parts * (MIX_SIZE // len(parts) + 1))[:MIX_SIZE])
    job(*HUFFPACK, path)()
    job("zstd", "-1", "-q", "-T0", path)()
    yield path
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", ["file", "pipe"])
def test_compress(race, record, mix, source):
    ours, peer = [*HUFFPACK, "-c"], ["zstd", "-1", "-T0", "-c"]
    ours, peer = (job(*words, mix) if source == "file" else piped(mix, *words) for words in (ours, peer))
    record("command", f"300 MB from a {source}", {"compress": race(ours, {"zstd": peer}, rounds=3).ratio})


@pytest.mark.parametrize("source", ["file", "pipe"])
def test_decompress(race, record, mix, source):
    contenders = (f"{mix}.huff", [*HUFFPACK, "-dc"]), (f"{mix}.zst", ["zstd", "-dc"])
    ours, peer = (job(*words, path) if source == "file" else piped(path, *words) for path, words in contenders)
    record("command", f"300 MB from a {source}", {"decompress": race(ours, {"zstd": peer}, rounds=3).ratio})


def test_level_3(race, record, mix):
    ours, peer = [*HUFFPACK, "-3"], ["zstd", "-3", "-q", "-T0"]
    job(*ours, mix, "-o", f"{mix}.3.huff")()
    job(*peer, mix, "-o", f"{mix}.3.zst")()
    compress = race(job(*ours, "-c", mix), {"zstd": job(*peer, "-c", mix)}, rounds=3)
    decompress = race(job(*ours, "-dc", f"{mix}.3.huff"), {"zstd": job("zstd", "-dc", f"{mix}.3.zst")}, rounds=3)
    record("command", "300 MB at `-3`, beside `zstd -3`", {"compress": compress.ratio, "decompress": decompress.ratio})


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("option", ["-0", "-3", "-9", "--order=1", "--order=2"])
def test_memory(record, mix, option):
    archive = f"{mix}.{option}"
    for name, words in [("compress", [option, mix, "-o", archive]), ("decompress", ["-dc", archive])]:
        command = [sys.executable, "-c", PEAK_MEMORY, "-T2", *words]
        peak = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr
        record("command's memory", f"`{option}`", {f"{name}, peak MB": int(peak) * 1024 / 1e6})


@pytest.mark.parametrize("flags", ["-f", "-df"])
def test_start_up(race, record, tmp_path, flags):
    (tmp_path / "tiny").write_bytes(prose(200))
    job(*HUFFPACK, tmp_path / "tiny")()
    ours = job(*HUFFPACK, flags, tmp_path / ("tiny.huff" if "d" in flags else "tiny"))
    result = race(ours, {"python": job(sys.executable, "-c", "pass")})
    case = "decompress 200 bytes" if "d" in flags else "compress 200 bytes"
    record("start-up", case, {"time ÷ that of `python -c pass`": 1 / result.ratio})


@pytest.mark.parametrize("direction", ["compress", "decompress"])
def test_many_small_files(race, record, tmp_path, direction):
    text, rounds = prose(1_000_000), 4

    def on_fresh_folders(name, *words):
        folders = [tmp_path / f"{name}{i}" for i in range(rounds + 1)]
        folders[0].mkdir()
        for i in range(2000):
            (folders[0] / str(i)).write_bytes(text[300 * i :][:4096])
        if direction == "decompress":
            job(*words, "-rqk", folders[0])()
            # Moved aside, since ext4 is slow to make files for a while after others were removed.
            (aside := tmp_path / f"{name} originals").mkdir()
            for i in range(2000):
                (folders[0] / str(i)).rename(aside / str(i))
        for folder in folders[1:]:
            shutil.copytree(folders[0], folder)
        return lambda: job(*words, "-rqkd" if direction == "decompress" else "-rqk", folders.pop())()

    peers = {name: on_fresh_folders(name, name, "-1") for name in ("zstd", "gzip")}
    ours = on_fresh_folders("ours", *HUFFPACK)
    os.sync()  # or the folders would be written out during the race
    result = race(ours, peers, rounds=rounds)
    record("command", "2,000 files of 4 KiB", {direction: result.ratio})
