"""Races huffpack against its peers, and ends the run with a table of ratios.

A shared machine changes speed from second to second, so the contenders of a race take turns within every round, and
each is rated by its best round.
"""

import statistics
import time
from collections import defaultdict
from pathlib import Path

import pytest

ROUND_SECONDS = 0.002
RESULTS = defaultdict(list)  # title -> [(case, ratio, detail)]


def pytest_addoption(parser):
    parser.addoption("--corpus", type=Path, help="a folder of real files; without it, benchmarks make their own data")
    parser.addoption("--weights", type=Path, action="append", default=[], help="a .safetensors file; may be repeated")


@pytest.fixture(scope="session")
def corpus(request):
    """corpus("dickens", make) is that file's bytes, or make() where no corpus holds it."""
    folder = request.config.getoption("--corpus")
    return lambda name, make: (folder / name).read_bytes() if folder and (folder / name).is_file() else make()


def seconds_per_call(job, calls):
    start = time.perf_counter()
    for _ in range(calls):
        job()
    return (time.perf_counter() - start) / calls


@pytest.fixture
def record():
    """record(title, case, value, detail) adds a figure that is not a speed, such as a size, to the table."""
    return lambda title, case, value, detail="": RESULTS[title].append((case, value, detail))


@pytest.fixture
def race(benchmark, record):
    """race(title, case, ours, peers, size=bytes) times `ours` beside each of {name: job}; returns the speed ratio."""

    def run(title, case, ours, peers, *, size=None, rounds=15):
        jobs = {"huffpack": ours, **peers}
        calls = {name: max(1, int(ROUND_SECONDS / seconds_per_call(job, 1))) for name, job in jobs.items()}
        times = defaultdict(list)

        def take_turn(name):
            times[name].append(seconds_per_call(jobs[name], calls[name]))

        def peers_take_turns():
            for name in peers:
                take_turn(name)

        benchmark.group = title
        benchmark.pedantic(lambda: take_turn("huffpack"), setup=peers_take_turns, rounds=rounds)
        best = {name: min(seconds) for name, seconds in times.items()}
        ratio = min(best[name] for name in peers) / best["huffpack"]
        benchmark.extra_info.update(seconds_per_call=best, calls_per_round=calls, ratio=ratio)
        figures = (f"{n} {size / t / 1e6:,.0f} MB/s" if size else f"{n} {t * 1e6:,.2f} us" for n, t in best.items())
        record(title, case, ratio, ", ".join(figures))
        return ratio

    return run


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    for title, rows in RESULTS.items():
        terminalreporter.section(title, "-")
        for case, value, detail in rows:
            terminalreporter.line(f"{case:<36}{value:9.3f}   {detail}")
        values = [value for _, value, _ in rows]
        if len(values) > 2 and min(values) > 0:
            terminalreporter.line(f"{'geometric mean':<36}{statistics.geometric_mean(values):9.3f}")
