"""A real cluster, with worker processes."""

import os

import dask.array as da
import dask.bag as db
import fsspec
import psutil
import pytest
from distributed import Client

import huffpack
import huffpack.dask
import huffpack.fsspec
from tests.dask.clusters import local_cluster
from tests.samples import prose, zipf

TEXT = prose(1_000_003) * 20
ARCHIVE = huffpack.compress(TEXT)


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "text").write_bytes(TEXT)
    (tmp_path / "text.huff").write_bytes(ARCHIVE)
    return tmp_path


def test_no_data_passes_through_the_client(client, folder, monkeypatch):
    monkeypatch.chdir(folder)  # the workers stay where they are
    traffic = []
    gather = client.gather

    def measured(*args, **options):
        traffic.append(len(repr(results := gather(*args, **options))))
        return results

    monkeypatch.setattr(client, "gather", measured)
    monkeypatch.setattr(huffpack.dask.locations.SourceFile, "reading", None)
    huffpack.dask.compress_file("text", "packed", part_size="2 MiB")
    huffpack.dask.decompress_file("packed", "back", part_size="2 MiB")
    report = huffpack.dask.analyze_files(["text", "back"], part_size="2 MiB")
    assert 0 < sum(traffic) < len(TEXT) / 200
    assert (folder / "packed").read_bytes() == ARCHIVE and (folder / "back").read_bytes() == TEXT
    assert (report.counts, report.compressed_size) == (huffpack.counts(TEXT * 2), 2 * len(ARCHIVE))


def test_counts(client):
    ids, words = zipf(5000, 100_000), [*prose(20_000).decode().split(), float("nan")] * 2
    assert huffpack.dask.counts(da.from_array(ids, chunks=9000)) == huffpack.counts(ids)
    assert huffpack.dask.counts(db.from_sequence(words, npartitions=10)) == huffpack.counts(words)
    x = da.from_array([1.0, float("nan"), 1.0], chunks=2)
    assert huffpack.dask.counts(x, x) == huffpack.counts(*[x.compute()] * 2)


def test_workers_read_archives_through_fsspec(client, tmp_path):
    (tmp_path / "lines.huff").write_bytes(huffpack.compress(b"one\ntwo\n"))
    client.run(huffpack.fsspec.register)
    assert db.read_text(tmp_path / "*.huff").compute() == ["one\n", "two\n"]


def test_a_failed_job_leaves_nothing(client, folder):
    (folder / "text.huff").write_bytes(ARCHIVE[:99] + bytes(9) + ARCHIVE[108:])
    with pytest.raises(huffpack.HuffpackError):
        huffpack.dask.decompress_file(folder / "text.huff", folder / "text", overwrite=True, part_size=1)
    assert sorted(os.listdir(folder)) == ["text", "text.huff"] and (folder / "text").read_bytes() == TEXT


def test_storage_that_workers_do_not_share(client, folder):
    memory = fsspec.filesystem("memory")
    with pytest.raises(FileNotFoundError, match="must share"):
        huffpack.dask.compress_file(folder / "text", "memory://unshared/text.huff")
    assert not memory.find("/unshared")


@pytest.mark.parametrize(
    ("job", "source", "expected"),
    [(huffpack.dask.compress_file, "text", ARCHIVE), (huffpack.dask.decompress_file, "text.huff", TEXT)],
    ids=["compress", "decompress"],
)
def test_a_killed_worker_loses_nothing(job, source, expected, client, folder):
    token = folder / "token"

    def die_once_in_mid_write():
        """The worker that takes the token dies with half of its bytes written."""
        from huffpack.dask import targets
        from huffpack.fileio.transport import sink_of

        def fatal_sink_of(file):
            def write(data):
                if len(data) > 100_000:
                    try:
                        token.unlink()
                    except FileNotFoundError:
                        pass
                    else:
                        file.write(data[:50_000])
                        psutil.Process().kill()
                sink_of(file)(data)

            return write

        targets.sink_of = fatal_sink_of

    token.touch()
    client.run(die_once_in_mid_write, on_error="ignore")
    job(folder / source, folder / "result", part_size="2 MiB")
    assert sorted(os.listdir(folder)) == ["result", "text", "text.huff"]
    assert (folder / "result").read_bytes() == expected
    client.wait_for_workers(2, timeout=30)
