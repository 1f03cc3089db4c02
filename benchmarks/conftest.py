"""The two fixtures of every benchmark: `race` times huffpack beside its peers, and `record` puts figures in a table.

    def test_compress(race, record, text):
        result = race(lambda: huffpack.compress(text), {"zlib": lambda: zlib.compress(text)})
        record("prose", "compress", {"MB/s": result.speed(len(text)), "times zlib": result.ratio})

A run ends by printing its tables in Markdown. With --write-docs, each also replaces whatever docs/benchmarks.md has
between the lines `<!-- table: prose -->` and `<!-- end -->`. Add those two lines to the page for a new table.
"""

import math
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from benchmarks.tables import Table, replace_table
from huffpack.core.base import kernels

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
TURN_SECONDS = 0.002  # a quicker job is repeated to fill its turn
RACE_SECONDS = 1.5  # a race ends early once it has taken this long, and has had MIN_ROUNDS
MIN_ROUNDS = 3
TABLES = {}


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, help="a folder of real files; without it, benchmarks make their own data")
    parser.addoption("--weights", type=Path, action="append", default=[], help="a .safetensors file; may be repeated")
    parser.addoption("--versions", type=Path, nargs=2, action="append", help="a fine-tune and its base, as --weights")
    parser.addoption("--quick", action="store_true", help="one round of each race, to see that the benchmarks run")
    parser.addoption("--write-docs", action="store_true", help="put this run's tables into docs/benchmarks.md")


def pytest_configure(config):
    option = config.option
    is_partial = option.quick or option.keyword or any("::" in argument for argument in config.args)
    if option.write_docs and (is_partial or not option.corpus):
        raise pytest.UsageError("--write-docs needs --corpus, and whole benchmark files without --quick or -k")


@pytest.fixture(scope="session")
def corpus(request):
    """corpus("dickens", make) is that file's bytes, or make() where no corpus holds it."""
    folder = request.config.getoption("--corpus")
    return lambda name, make: (folder / name).read_bytes() if folder and (folder / name).is_file() else make()


class Result(NamedTuple):
    """The seconds that a call took in its best round."""

    ours: float
    peers: dict

    @property
    def ratio(self):
        """How many times as fast huffpack is as the fastest peer."""
        return min(self.peers.values()) / self.ours

    def speed(self, size):
        """huffpack's MB/s, if a call handles `size` bytes."""
        return size / self.ours / 1e6


def seconds_per_call(job, calls, before):
    if before:
        before()
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


@pytest.fixture
def race(request):
    """race(ours, {name: peer}) times functions of no arguments, and returns a Result. `pytest -s` shows the times.

    A shared machine changes speed from second to second, so the contenders take turns within every round. Each is
    called once to warm up, and then for at most `rounds` turns. `before` is called ahead of each turn, untimed.
    """

    def run(ours, peers, *, rounds=15, before=None):
        jobs = {**peers, "huffpack": ours}
        calls = {name: max(1, int(TURN_SECONDS / seconds_per_call(job, 1, before))) for name, job in jobs.items()}
        best, deadline = dict.fromkeys(jobs, math.inf), time.perf_counter() + RACE_SECONDS
        for done in range(1 if request.config.option.quick else rounds):
            if done >= MIN_ROUNDS and time.perf_counter() > deadline:
                break
            for name, job in jobs.items():
                best[name] = min(best[name], seconds_per_call(job, calls[name], before))
        print(request.node.name, ", ".join(f"{name} {seconds * 1e6:,.2f} us" for name, seconds in best.items()))
        return Result(best.pop("huffpack"), best)

    return run


@pytest.fixture
def record(request):
    """record(table, row, {column: figure}) fills cells. Rows and columns stand in the order of their first use.

    `digits` fixes the decimals, for exact figures such as sizes. `mean` adds these columns' geometric means.
    """

    def add(table, row, figures, *, digits=None, mean=False):
        TABLES.setdefault(table, Table(request.path.name)).add(row, figures, digits, mean)

    return add


@pytest.fixture
def use_kernel():
    """use_kernel("avx2") switches the vector kernels for one test, or skips it if the CPU cannot run them."""

    def switch(name):
        if name not in kernels.usable():
            pytest.skip(f"this CPU cannot run the {name} kernels")
        kernels.select(name)

    original = kernels.active()
    yield switch
    kernels.select(original)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, exitstatus, config):
    for name, table in TABLES.items():
        terminalreporter.section(name, "-")
        terminalreporter.line(table.to_markdown())
    if not config.option.write_docs:
        return
    if exitstatus != pytest.ExitCode.OK:
        terminalreporter.line(f"{PAGE.name} was not written, since the run failed", red=True)
        return
    for name, table in TABLES.items():
        replace_table(PAGE, name, table)
