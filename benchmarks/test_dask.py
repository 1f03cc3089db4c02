"""A Dask cluster of two workers against one, on a file of 2 GB, and the memory that each process takes."""

import contextlib
import filecmp
import os
import threading
from functools import partial

import psutil
import pytest
from distributed import Client

import huffpack.dask
from tests.dask.clusters import local_cluster
from tests.samples import prose

SIZE = 2 * 10**9
ROUNDS = 3


@pytest.fixture(scope="module")
def clients():
    with contextlib.ExitStack() as stack:
        clusters = [stack.enter_context(local_cluster(count)) for count in (1, 2)]
        yield [stack.enter_context(Client(cluster, set_as_default=False)) for cluster in clusters]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, corpus, clients):
    """Holds `data` and `small`, and their archives. The workers have made their imports."""
    folder = tmp_path_factory.mktemp("dask")
    text = corpus("dickens", lambda: prose(10_000_000))
    for name, size in ("data", SIZE), ("small", SIZE // 20):
        with open(folder / name, "wb") as file:
            for start in range(0, size, len(text)):
                file.write(text[: size - start])
        for client in clients:
            huffpack.dask.compress_file(folder / name, folder / f"{name}.huff", overwrite=True, scheduler=client)
    if hasattr(os, "sync"):
        os.sync()  # or the kernel would write these back during the first race
    yield folder
    for path in folder.iterdir():
        path.unlink()


def run(job, folder, name, client):
    """Does one job, whose output, `out`, must not exist yet."""
    if job == "compress_file":
        huffpack.dask.compress_file(folder / name, folder / "out", scheduler=client)
    elif job == "decompress_file":
        huffpack.dask.decompress_file(folder / f"{name}.huff", folder / "out", scheduler=client)
    else:
        report = huffpack.dask.analyze_files(folder / name, scheduler=client)
        assert report.compressed_size == (folder / f"{name}.huff").stat().st_size


JOBS = {"compress_file": "data.huff", "decompress_file": "data", "analyze_files": None}


@pytest.mark.parametrize("job", JOBS)
def test_two_workers(job, clients, folder, race, record):
    one, two = (partial(run, job, folder, "data", client) for client in clients)
    result = race(two, {"one worker": one}, rounds=ROUNDS, before=partial((folder / "out").unlink, missing_ok=True))
    assert not JOBS[job] or filecmp.cmp(folder / "out", folder / JOBS[job], shallow=False)
    record("dask", f"`{job}`", {"two workers, times one": result.ratio})


def peak_memory(work, processes):
    """The most megabytes that each process is seen to hold during `work()`."""
    peaks, done = [0] * len(processes), threading.Event()

    def watch():
        while not done.wait(0.005):
            peaks[:] = (max(peak, process.memory_info().rss) for peak, process in zip(peaks, processes, strict=True))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        work()
    finally:
        done.set()
        watcher.join()
    return [peak / 1e6 for peak in peaks]


@pytest.mark.parametrize("job", JOBS)
def test_memory(job, clients, folder, record):
    client = clients[-1]
    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    for name, size in ("small", "100 MB"), ("data", "2 GB"):
        (folder / "out").unlink(missing_ok=True)
        before = processes[0].memory_info().rss / 1e6  # the other benchmarks have run in this process
        own, *workers = peak_memory(partial(run, job, folder, name, client), processes)
        record(
            "dask's memory",
            f"`{job}`",
            {f"a worker, {size}": max(workers), f"client's growth, {size}": max(0, own - before)},
            digits=0,
        )
