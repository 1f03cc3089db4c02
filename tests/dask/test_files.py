"""Compression and decompression on Dask's local schedulers, whose tasks a test can reach into."""

import os
import stat
import time
from functools import partial
from pathlib import Path

import dask
import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import huffpack
import huffpack.dask
from huffpack import HuffpackError
from huffpack.core.frames.decoding import HEAD_SIZE, measure_block
from huffpack.dask import compressing, decompressing, targets
from tests.compression.containers import files
from tests.samples import noise, prose

BLOCK = 1 << 20
TEXT = prose(BLOCK * 3 + 1234)
LARGE = TEXT * 3  # three spans

compress_file = partial(huffpack.dask.compress_file, part_size=BLOCK)
decompress_file = partial(huffpack.dask.decompress_file, part_size=BLOCK)


@pytest.fixture(autouse=True)
def one_task_at_a_time():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_bytes(TEXT)
    return tmp_path / "source"


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("size", [0, 1, BLOCK - 1, BLOCK, BLOCK + 1, 2 * BLOCK, len(LARGE)])
def test_the_bytes_of_compress(size, source, target):
    source.write_bytes(data := LARGE[:size])
    compress_file(source, target, part_size=1)
    decompress_file(target, source.with_name("back"))
    assert contents(source.parent) == {"source": data, "target": huffpack.compress(data), "back": data}


@pytest.mark.parametrize("order", [1, 2])
def test_orders(order, source, target):
    source.write_bytes(LARGE)
    compress_file(source, target, order=order, part_size="3 MB", scheduler="threads")
    assert target.read_bytes() == huffpack.compress(LARGE, order=order)


MODEL = files.saved(files.model())
TYPED = {
    "model": MODEL,
    "cut": MODEL[:-700_001],
    "header alone": MODEL[: 8 + int.from_bytes(MODEL[:8], "little")],
    "longer": MODEL + TEXT,
    "npy": files.npy(files.weights(700, 300).T),
    "small npy": files.npy(files.weights(200)),
    "tiny npy": files.npy(files.weights(2)),
    **{name: files.forged(header, files.BODY) for name, header in files.FALSE_HEADERS.items()},
}


@pytest.mark.parametrize("name", TYPED)
def test_tensors_get_the_bytes_of_the_command(name, source, target):
    source.write_bytes(TYPED[name])
    for order, part_size in (0, 1), (0, 300_000), (0, "1 GB"), (1, 1):
        compress_file(source, target, order=order, part_size=part_size, overwrite=True)
        assert target.read_bytes() == files.packed(TYPED[name], order=order)


@pytest.mark.parametrize("part_size", [1, 2 * len(TEXT), "1 GB"])
def test_concatenated_frames(part_size, source, target):
    parts = [b"", b"a", LARGE, b"", TEXT, *[b"small"] * 20, LARGE[5:], TEXT, b""]
    source.write_bytes(b"".join(map(huffpack.compress, parts)) + huffpack.compress_array([1.5]))
    decompress_file(source, target, part_size=part_size)
    assert target.read_bytes() == huffpack.decompress(source.read_bytes())


def test_the_verdict_of_the_plain_reader_on_golden_frames(target):
    paths = sorted(Path(__file__).parent.parent.glob("golden/frames/*.huff"))
    assert paths
    for path in paths:
        try:
            expected = huffpack.decompress(path.read_bytes())
        except HuffpackError:
            with pytest.raises(HuffpackError):
                decompress_file(path, target, part_size=1, overwrite=True)
        else:
            decompress_file(path, target, part_size=1, overwrite=True)
            assert target.read_bytes() == expected


def blocks_of(frame):
    blocks, offset = [], HEAD_SIZE
    while offset < len(frame):
        length, _ = measure_block(frame[offset:], offset)
        blocks.append(frame[offset : offset + length])
        offset += length
    return blocks


DAMAGE = {
    "missing": lambda ours, _: ours[:17] + ours[18:],
    "repeated": lambda ours, _: ours[:17] + ours[16:17] + ours[18:],
    "swapped": lambda ours, _: [ours[1], ours[0], *ours[2:]],
    "spliced": lambda ours, theirs: ours[:17] + theirs[17:18] + ours[18:],
    "another index": lambda ours, theirs: ours[:-1] + theirs[-1:],
    "flipped": lambda ours, _: [*ours[:-2], ours[-2][:99] + bytes([ours[-2][99] ^ 1]) + ours[-2][100:], ours[-1]],
    "marked final": lambda ours, _: [bytes([ours[0][0] | 0x80]) + ours[0][1:], *ours[1:]],
    "cut": lambda ours, _: ours[:-1],
    "junk": lambda ours, _: [*ours, b"junk"],
}


@pytest.fixture(scope="module")
def twin_frames():
    """The blocks of two frames of noise: equally long, so that only the index's digest can tell them apart."""
    return [blocks_of(huffpack.compress(noise(20 * BLOCK, seed))) for seed in (1, 2)]


@pytest.mark.parametrize("part_size", [1, "1 GB"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_leaves_the_old_target(damage, part_size, twin_frames, source, target):
    source.write_bytes(huffpack.compress(b"")[:HEAD_SIZE] + b"".join(DAMAGE[damage](*twin_frames)))
    target.write_bytes(b"old")
    before = contents(source.parent)
    with pytest.raises(HuffpackError):
        decompress_file(source, target, overwrite=True, part_size=part_size)
    assert contents(source.parent) == before


def test_an_existing_target(source, target):
    target.write_bytes(b"old")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        compress_file(source, target)
    assert target.read_bytes() == b"old"
    compress_file(source, target, overwrite=True)
    assert contents(source.parent) == {"source": TEXT, "target": huffpack.compress(TEXT)}


@pytest.mark.skipif(os.name != "posix", reason="needs links")
@pytest.mark.parametrize("job", [compress_file, decompress_file])
def test_never_onto_the_source(job, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink(source, "soft")
    os.link(source, "hard")
    for alias in "source", "./source", source.as_uri(), "soft", "hard", f"simplecache::{source.as_uri()}":
        for pair in (source, alias), (alias, source):
            with pytest.raises(OSError, match="both the input and the output"):
                job(*pair, overwrite=True)
    assert contents(tmp_path) == dict.fromkeys(["source", "soft", "hard"], TEXT)


@pytest.mark.skipif(os.name != "posix", reason="needs modes and FIFOs")
def test_private_and_special_files(source, target, tmp_path):
    source.chmod(0o600)
    compress_file(source, target)
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    os.mkfifo(fifo := tmp_path / "fifo")
    for pair in (source, fifo), (fifo, target):
        with pytest.raises(OSError, match="not a regular file"):
            compress_file(*pair, overwrite=True)


def test_bad_arguments(source, target, tmp_path):
    for error, arguments, options in [
        (FileNotFoundError, (target, tmp_path / "other"), {}),
        (FileNotFoundError, (source, tmp_path / "no" / "folder"), {}),
        (IsADirectoryError, (tmp_path, target), {}),
        (IsADirectoryError, (source, tmp_path), {"overwrite": True}),
        (ValueError, (source, target), {"order": 3}),
        (ValueError, (source, target), {"part_size": 0}),
    ]:
        with pytest.raises(error):
            compress_file(*arguments, **options)
    assert contents(tmp_path) == {"source": TEXT}


def before_writing(monkeypatch, action):
    """Runs `action` before each piece of a target is written."""
    write = targets.Segment.write
    monkeypatch.setattr(targets.Segment, "write", lambda piece, sink: (action(), write(piece, sink))[1])


@pytest.mark.parametrize(
    "changed", [TEXT + b"more", TEXT[:1000], TEXT.upper(), None], ids=["grows", "shrinks", "edited", "gone"]
)
@pytest.mark.parametrize("job", [compress_file, decompress_file])
def test_a_source_that_changes(job, changed, source, target, monkeypatch):
    source.write_bytes(TEXT if job is compress_file else huffpack.compress(TEXT))
    os.utime(source, (0, 0))
    before_writing(monkeypatch, lambda: source.write_bytes(changed) if changed else source.unlink(missing_ok=True))
    with pytest.raises(OSError, match="changed while"):
        job(source, target)
    assert set(contents(source.parent)) <= {"source"}


def test_an_edit_that_puts_the_time_back(source, target, monkeypatch):
    source.write_bytes(huffpack.compress(TEXT))
    os.utime(source, (0, 0))
    before_writing(
        monkeypatch, lambda: (time.sleep(0.02), source.write_bytes(source.read_bytes()), os.utime(source, (0, 0)))
    )
    with pytest.raises(OSError, match="changed while"):
        decompress_file(source, target)


def test_a_cache_does_not_serve_an_old_source(source, target):
    for data in TEXT, TEXT.upper():
        source.write_bytes(data)
        with fsspec.open(url := f"simplecache::{source.as_uri()}") as file:
            file.read()
        compress_file(url, target, overwrite=True)
        assert huffpack.decompress(target.read_bytes()) == data


def test_a_change_that_the_storage_does_not_report(source, target, monkeypatch):
    monkeypatch.setattr(compressing.SourceFile, "check_unchanged", lambda _: None)
    before_writing(monkeypatch, lambda: source.write_bytes(TEXT[:-1] + b"\0"))
    with pytest.raises(OSError, match="changed while"):
        compress_file(source, target)


def test_a_target_that_appears_meanwhile(source, target, monkeypatch):
    before_writing(monkeypatch, lambda: target.write_bytes(b"theirs"))
    with pytest.raises(FileExistsError):
        compress_file(source, target)
    assert contents(source.parent) == {"source": TEXT, "target": b"theirs"}


@pytest.fixture(params=["file", "memory", "simplecache::memory"])
def remote(request, tmp_path_factory):
    """The URL of an empty folder, and a function that gives the files in it."""
    url = f"{request.param}://{tmp_path_factory.mktemp('remote').as_posix()}"
    fs, path = fsspec.url_to_fs(url.removeprefix("simplecache::"))
    yield url, lambda: {name.rpartition("/")[2]: fs.cat_file(name) for name in fs.find(path)}
    MemoryFileSystem.store.clear()


def test_urls(remote, source):
    url, files = remote
    source.write_bytes(data := noise(6 << 20) + LARGE)
    compress_file(source, f"{url}/a.huff", scheduler="threads")
    decompress_file(f"{url}/a.huff", f"{url}/a", scheduler="threads")
    with pytest.raises(FileExistsError):
        compress_file(source, f"{url}/a")
    with pytest.raises(OSError, match="both the input and the output"):
        compress_file(f"{url}/a", f"{url}/a", overwrite=True)
    assert files() == {"a": data, "a.huff": huffpack.compress(data)}


def test_names_that_look_like_patterns(remote, source):
    url, files = remote
    fs, path = fsspec.url_to_fs(url)
    fs.mkdir(f"{path}/[1]")
    compress_file(source, f"{url}/[1]/[2]")
    decompress_file(f"{url}/[1]/[2]", f"{url}/[3]")
    assert files() == {"[2]": huffpack.compress(TEXT), "[3]": TEXT}


@pytest.mark.parametrize("failure", [OSError("No space left on device"), KeyboardInterrupt()], ids=type)
def test_a_failed_write_leaves_nothing(failure, remote, source, monkeypatch):
    url, files = remote
    compress_file(source, f"{url}/old")
    fates = iter([None, None, failure])

    def fail_third():
        if fate := next(fates):
            raise fate

    before_writing(monkeypatch, fail_third)
    with pytest.raises(type(failure)):
        compress_file(source, f"{url}/old", overwrite=True)
    assert files() == {"old": huffpack.compress(TEXT)}


def test_tasks_may_run_twice_in_any_order_and_too_late(remote, source, monkeypatch):
    url, files = remote
    seen = []

    def twice(jobs, scheduler):
        seen.extend(jobs := list(jobs))
        for job in reversed(jobs):
            job()
        return [job() for job in jobs]

    for module in compressing, decompressing, targets:
        monkeypatch.setattr(module, "run_all", twice)
    source.write_bytes(LARGE)
    compress_file(source, f"{url}/a.huff", part_size="4 MiB")
    decompress_file(f"{url}/a.huff", f"{url}/a")
    with pytest.raises(FileNotFoundError, match="share"):
        seen[-1]()
    assert files() == {"a": LARGE, "a.huff": huffpack.compress(LARGE)}


@pytest.mark.skipif(os.name != "posix", reason="needs a colon in a name")
def test_a_path_that_is_no_url_is_taken_literally(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("file:x").write_bytes(b"right")
    Path("x").write_bytes(b"wrong")
    compress_file("file:x", "local:y")
    assert huffpack.decompress(Path("local:y").read_bytes()) == b"right"
    with pytest.raises(FileNotFoundError):
        compress_file("x", "folder/")
