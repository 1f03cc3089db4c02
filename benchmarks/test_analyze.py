"""The reporting commands as whole processes, beside John Walker's `ent`."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.samples import prose, skewed

SIZE = 300_000_000
HUFFPACK = [sys.executable, "-m", "huffpack"]

# A child starts with the peak memory of its parent, so a small go-between starts it and reads the figure.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def output(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def large_file(corpus, tmp_path_factory):
    mix = corpus("dickens", lambda: prose(3 << 20)) + corpus("ooffice", lambda: skewed(2 << 20))
    path = tmp_path_factory.mktemp("analyze") / "mix"
    with path.open("wb") as file:
        for start in range(0, SIZE, len(mix)):
            file.write(mix[: SIZE - start])
    yield path
    path.unlink()


@pytest.mark.skipif(not shutil.which("ent"), reason="needs ent")
def test_analyze_against_ent(race, record, large_file):
    printed = {}
    result = race(
        lambda: printed.update(ours=output(*HUFFPACK, "analyze", "--json", large_file)),
        {"ent": lambda: printed.update(ent=output("ent", "-t", large_file))},
        rounds=2,
    )
    record("analyze", "`huffpack analyze`", {"times `ent`": result.ratio})
    ent_entropy = float(printed["ent"].splitlines()[1].split(",")[2])
    assert json.loads(printed["ours"])["entropy"] == pytest.approx(ent_entropy, abs=1e-6)


@pytest.mark.skipif(sys.platform == "win32", reason="needs getrusage")
@pytest.mark.parametrize("line", ["analyze", "analyze --order 2", "profile"])
def test_memory(record, large_file, line):
    peak = int(output(sys.executable, "-c", PEAK_MEMORY, *HUFFPACK, *line.split(), large_file)) / 1e6
    record("analyze", f"`huffpack {line}`", {"peak MB": peak})
    assert peak <= 100 or line != "analyze"
