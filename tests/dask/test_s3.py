"""Dask's jobs on S3, through s3fs and a moto server on 127.0.0.1."""

import uuid
from functools import partial

import dask
import pytest

import huffpack
import huffpack.dask
from huffpack.dask import targets
from tests.samples import noise

s3fs = pytest.importorskip("s3fs")
moto_server = pytest.importorskip("moto.server")

DATA = noise(12 << 20)
PACKED = huffpack.compress(DATA)


@pytest.fixture(scope="module")
def options():
    server = moto_server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    with pytest.MonkeyPatch.context() as patch, dask.config.set(scheduler="sync"):
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        yield {
            "key": "dummy",
            "secret": "dummy",
            "endpoint_url": endpoint,
            "client_kwargs": {"region_name": "us-east-1"},
        }
        server.stop()


class Bucket:
    """A new bucket that keeps versions. It notes the calls to S3, and fails the one named by `failing`."""

    def __init__(self, options, source, monkeypatch):
        self.options, self.source = options, source
        self.fs, self.name = s3fs.S3FileSystem(**options), uuid.uuid4().hex
        self.url = f"s3://{self.name}/a"
        self.call("create_bucket")
        self.call("put_bucket_versioning", VersioningConfiguration={"Status": "Enabled"})
        self.calls, self.parts, self.failing = [], {}, None
        call = targets._S3Upload._call

        def noted(upload, method, **arguments):
            self.calls.append(method)
            if method == self.failing:
                raise PermissionError("Access Denied")
            if method == "upload_part":
                self.parts[arguments["PartNumber"]] = len(arguments["Body"])
            return call(upload, method, **arguments)

        monkeypatch.setattr(targets._S3Upload, "_call", noted)

    @property
    def part_sizes(self):
        return [size for _, size in sorted(self.parts.items())]

    def call(self, method, **arguments):
        return self.fs.call_s3(method, Bucket=self.name, **arguments)

    def compress(self, url=None, part_size="1 MiB", overwrite=False, **options):
        settings = {"part_size": part_size, "overwrite": overwrite, "target_options": self.options | options}
        huffpack.dask.compress_file(self.source, url or self.url, **settings)

    def everything(self):
        """The key of each version, delete marker and unfinished upload."""
        found = self.call("list_object_versions") | self.call("list_multipart_uploads")
        return [entry["Key"] for kind in ("Versions", "DeleteMarkers", "Uploads") for entry in found.get(kind, [])]


@pytest.fixture
def bucket(options, tmp_path, monkeypatch):
    (tmp_path / "source").write_bytes(DATA)
    return Bucket(options, tmp_path / "source", monkeypatch)


def test_a_round_trip_leaves_no_other_version(bucket, options):
    bucket.compress()
    assert len(bucket.part_sizes) == 3
    assert bucket.fs.cat_file(bucket.url) == PACKED
    restore = partial(huffpack.dask.decompress_file, source_options=options, target_options=options, part_size="4 MiB")
    restore(bucket.url, f"{bucket.url}[1]", scheduler="threads")
    assert bucket.fs.cat_file(f"{bucket.url}[1]") == DATA
    with pytest.raises(FileExistsError):
        bucket.compress()
    with pytest.raises(OSError, match="both the input and the output"):
        restore(bucket.url, bucket.url, overwrite=True)
    assert bucket.everything() == ["a", "a[1]"]


def test_an_empty_result(bucket, options):
    bucket.source.write_bytes(huffpack.compress(b""))
    huffpack.dask.decompress_file(bucket.source, bucket.url, target_options=options)
    assert bucket.fs.cat_file(bucket.url) == b""


@pytest.mark.parametrize("fixed", [True, False])
def test_the_sizes_of_parts(fixed, bucket, monkeypatch):
    monkeypatch.setattr(targets, "S3_USUAL_PART", size := 5 << 20)
    bucket.compress(part_size="1 MiB" if fixed else "5 GiB", fixed_upload_size=fixed)
    if fixed:
        assert bucket.part_sizes == [size, size, len(PACKED) - 2 * size]
    else:
        assert len(bucket.part_sizes) > 1 and all(size <= part < 2 * size for part in bucket.part_sizes[:-1])
    assert bucket.fs.cat_file(bucket.url) == PACKED


def test_too_large_a_part_is_refused_at_once(bucket):
    with pytest.raises(ValueError, match="5 GiB"):
        bucket.compress(part_size=(5 << 30) + 1)
    assert bucket.calls == bucket.everything() == []


@pytest.mark.parametrize("failing", ["upload_part", "complete_multipart_upload"])
def test_a_failed_upload_is_aborted(failing, bucket):
    bucket.source.write_bytes(b"new")
    bucket.fs.pipe_file(bucket.url, b"old")
    bucket.failing = failing
    with pytest.raises(PermissionError):
        bucket.compress(overwrite=True)
    assert (bucket.everything(), bucket.fs.cat_file(bucket.url)) == (["a"], b"old")


def test_a_storage_class_that_cannot_be_read(bucket):
    bucket.compress(s3_additional_kwargs={"StorageClass": "GLACIER"})
    head = bucket.call("head_object", Key="a")
    assert (head["StorageClass"], head["ContentLength"], bucket.everything()) == ("GLACIER", len(PACKED), ["a"])


def test_tasks_may_run_twice_in_any_order(bucket, monkeypatch):
    def twice(jobs, scheduler):
        for job in reversed(jobs):
            job()
        return [job() for job in jobs]

    monkeypatch.setattr(targets, "run_all", twice)
    bucket.compress()
    assert (bucket.everything(), bucket.fs.cat_file(bucket.url)) == (["a"], PACKED)
