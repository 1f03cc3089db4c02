"""The reporting commands as whole processes, beside John Walker's `ent`."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import huffpack
from huffpack.report.levelsample import LevelSample
from tests.samples import prose, skewed

SIZE = 300_000_000
HUFFPACK = [sys.executable, "-m", "huffpack"]

# A child starts with the peak memory of its parent, so a small go-between starts it and reads the figure.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""

PANDAS_LOOP = """
import itertools, sys, pandas, sklearn.metrics
frame = pandas.read_csv(sys.argv[1])
codes = [frame[name].factorize()[0] for name in frame]
print(max(sklearn.metrics.mutual_info_score(x, y) for x, y in itertools.combinations(codes[1:], 2)))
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


@pytest.mark.parametrize("kibibytes", [4, 128, 1024, 4096])
def test_level_hint(race, record, corpus, monkeypatch, kibibytes):
    data = corpus("dickens", lambda: prose(4 << 20))[: kibibytes << 10]

    class NoSample(LevelSample):
        def update(self, piece):
            pass

        def saving(self, compressed_size):
            return 0

    def report(sample):
        huffpack.report.analysis.LevelSample = sample
        return str(huffpack.analyze(data))

    monkeypatch.setattr("huffpack.report.analysis.LevelSample", LevelSample)  # puts it back afterwards
    result = race(lambda: report(NoSample), {"with the hint": lambda: report(LevelSample)})
    record("analyze", f"`str(analyze(data))`, {kibibytes:,} KiB", {"time ÷ time with no level hint": result.ratio})


def write_orders(path, size):
    """A CSV file of ten columns: an id, prices, dates, skewed words and small numbers."""
    rng, rows = np.random.default_rng(0), 100_000
    city = rng.zipf(1.2, rows) % 3000
    block = pd.DataFrame(
        {
            "day": (np.datetime64("2020-01-01") + rng.integers(1500, size=rows)).astype(str),
            "city": [f"City of {number}" for number in city],
            "region": [f"R{number % 40}" for number in city],
            "price": rng.lognormal(3, 1, rows).round(2),
            "items": rng.poisson(3, rows),
            "paid": rng.choice(["card", "cash", "voucher, part"], rows),
            "returned": rng.random(rows) < 0.1,
            "hour": rng.integers(24, size=rows),
            "rating": rng.integers(1, 6, rows),
        }
    )
    header, *lines = block.to_csv(index=False, lineterminator="\n").splitlines(keepends=True)
    with path.open("w") as file:
        file.write(f"id,{header}")
        first = 0
        while file.tell() < size:
            file.write("".join(f"{number},{line}" for number, line in enumerate(lines, first)))
            first += rows


@pytest.mark.skipif(sys.platform == "win32", reason="needs getrusage")
@pytest.mark.parametrize("megabytes", [100, 400])
def test_columns(race, record, tmp_path, megabytes):
    """The peer has the easier job: it numbers each column just once, leaves out the ids, and corrects nothing."""
    write_orders(path := tmp_path / "orders.csv", megabytes * 10**6)
    ours, theirs = [*HUFFPACK, "analyze", "--columns", "--json", path], [sys.executable, "-c", PANDAS_LOOP, path]
    case, printed = f"`huffpack analyze --columns`, {megabytes} MB", {}
    record("columns", case, {"peak MB": int(output(sys.executable, "-c", PEAK_MEMORY, *ours)) / 1e6})
    if megabytes == 100:
        peers = {"pandas": lambda: printed.update(theirs=output(*theirs))}
        result = race(lambda: printed.update(ours=output(*ours)), peers, rounds=2)
        record("columns", case, {"MB/s": result.speed(path.stat().st_size), "times pandas": result.ratio})
        bits = max(pair["mutual_information"] for pair in json.loads(printed["ours"])["pairs"] if pair["x"] != "id")
        assert bits * np.log(2) == pytest.approx(float(printed["theirs"]))
    path.unlink()
