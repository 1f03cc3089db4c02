"""`open` and HuffpackFile: reading, writing, appending and text."""

import gc
import io
import os
import pickle
import socket
import tarfile
import threading
import zipfile
from array import array

import numpy as np
import pandas as pd
import pytest

import huffpack
from huffpack import FLUSH_FRAME, Decompressor, HuffpackError, HuffpackFile, TruncatedError, compress, decompress
from tests.samples import prose

TEXT = prose(5000)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.huff"


def reader(archive, **options):
    return huffpack.open(io.BytesIO(archive), **options)


def flushed_frame(*parts):
    sink = io.BytesIO()
    with huffpack.open(sink, "wb") as file:
        for part in parts:
            file.write(part)
            file.flush()
    return sink.getvalue()


class Trickle:
    """Has nothing but read(), which gives a little at a time."""

    def __init__(self, data, step):
        self.data, self.step = io.BytesIO(data), step

    def read(self, size):
        return self.data.read(min(size, self.step))


@pytest.mark.parametrize(("step", "threads"), [(777, None), (65_536, None), (5_000_001, 3), (10**9, 1), (10**9, 2)])
def test_writes_of_any_size_give_the_bytes_of_compress(path, large, large_archive, step, threads):
    with huffpack.open(path, "wb", threads=threads) as file:
        assert sum(file.write(large[i : i + step]) for i in range(0, len(large), step)) == file.tell() == len(large)
    assert path.read_bytes() == large_archive


@pytest.mark.parametrize(("step", "threads"), [(777, None), (300_000, None), (5_000_001, 3), (-1, 1), (None, 4)])
def test_reads_of_any_size(large, large_archive, step, threads):
    with reader(large_archive + large_archive, threads=threads) as file:
        parts = list(iter(lambda: file.read(step), b""))
        assert file.tell() == 2 * len(large)
    assert b"".join(parts) == large + large
    assert len({len(part) for part in parts[:-1]}) <= 1


def test_the_reading_methods_mix(large, large_archive):
    with reader(large_archive) as file, io.BytesIO(large) as plain:
        assert isinstance(file, io.BufferedIOBase)
        assert large.startswith(file.peek()) and file.peek()
        assert (file.readline(), file.readline(3), next(file)) == (plain.readline(), plain.readline(3), next(plain))
        assert next(iter(file)) == next(plain)
        part = file.read1(10)
        assert part and part == plain.read(len(part))
        numbers = np.empty(1_200_000, np.uint32)
        assert file.readinto(numbers) == numbers.nbytes and numbers.tobytes() == plain.read(numbers.nbytes)
        assert file.read() == plain.read()
        assert (file.read(), file.peek(), file.readline(), file.readinto(bytearray(5))) == (b"", b"", b"", 0)


def test_lines_of_a_file_that_nothing_else_refers_to(path):
    path.write_bytes(compress(TEXT))
    lines = iter(huffpack.open(path))
    gc.collect()
    assert list(lines) == TEXT.splitlines(keepends=True)


def test_a_file_that_is_dropped_is_finished(path):
    huffpack.open(path, "wb").write(TEXT)
    assert path.read_bytes() == compress(TEXT)


def test_a_file_that_is_dropped_in_a_cycle_is_finished(tmp_path):
    for number in range(20):
        file = huffpack.open(tmp_path / str(number), "wb")
        file.write(b"data")
        file.cycle = file
    del file
    gc.collect()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [compress(b"data")] * 20


def test_frames_concatenate():
    assert reader(compress(b"a") + compress(b"") + compress(b"b")).read() == b"ab"


@pytest.mark.parametrize("frame", [compress(TEXT[:300]), flushed_frame(TEXT[:100], TEXT[100:300])], ids=["one", "two"])
def test_cuts_flips_and_junk_are_errors(frame):
    for cut in range(len(frame)):
        with pytest.raises(TruncatedError):
            reader(frame[:cut]).read()
    for bit in range(8 * len(frame)):
        damaged = bytearray(frame)
        damaged[bit // 8] ^= 1 << bit % 8
        with pytest.raises(HuffpackError):
            reader(damaged).read()
    with pytest.raises(HuffpackError, match="not huffpack data"):
        reader(frame + b"junk").read()


@pytest.mark.parametrize("step", [50_000, 6_000_000])
@pytest.mark.parametrize("cut", [True, False])
def test_a_bad_file_gives_only_good_bytes_and_stays_failed(large, large_archive, step, cut):
    damaged = bytearray(large_archive[:-400_000] if cut else large_archive)
    damaged[-400_000] ^= not cut
    file, parts = reader(damaged), []
    with pytest.raises(HuffpackError):
        parts.extend(iter(lambda: file.read(step), b""))
    assert large.startswith(b"".join(parts))
    assert sum(map(len, parts)) > len(large) - 1_200_000 - step
    with pytest.raises(HuffpackError):
        file.read(1)


def test_flush_reaches_the_sink(path):
    with huffpack.open(path, "wb") as file:
        file.write(b"abc")
        file.flush()
        assert Decompressor().decompress(path.read_bytes()) == b"abc"
        assert file.tell() == 3
        with huffpack.open(path) as unfinished:
            assert unfinished.read(3) == b"abc"
        file.flush(FLUSH_FRAME)
        whole = path.read_bytes()
        assert decompress(whole) == b"abc"
    assert path.read_bytes() == whole


def test_flushed_data_crosses_a_socket_at_once():
    near, far = socket.socketpair()
    far.settimeout(10)
    with near, far, near.makefile("wb") as sink, far.makefile("rb") as source:
        with (
            huffpack.open(sink, "wt", encoding="utf-8") as writer,
            huffpack.open(source, "rt", encoding="utf-8") as lines,
        ):
            for line in ("one\n", "two\n"):
                writer.write(line)
                writer.flush()
                assert lines.readline() == line
        assert not sink.closed and not source.closed


@pytest.mark.parametrize("step", [1, 100_000])
def test_a_source_that_only_reads(large, step):
    data = large[: 40 * step]
    with huffpack.open(Trickle(compress(data) * 2, step)) as file:
        assert file.read() == data * 2
        assert not file.seekable()
        with pytest.raises(io.UnsupportedOperation):
            file.seek(0)


def test_sinks_that_keep_their_argument_or_take_a_part(large, large_archive):
    class Keeper(list):
        write = list.append

    class Sipper(io.RawIOBase):
        def write(self, data):
            kept.append(data[:100_000])
            return len(kept[-1])

    kept = Keeper()
    for sink in (kept, Sipper()):
        kept.clear()
        with huffpack.open(sink, "wb") as file:
            file.write(large)
        assert b"".join(kept) == large_archive


@pytest.mark.skipif(os.name != "posix", reason="needs non-blocking pipes")
def test_a_source_that_is_not_ready_is_not_at_its_end():
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)
    with open(read_end, "rb", 0) as source, open(write_end, "wb", 0) as sink:
        sink.write(compress(b"first"))
        with pytest.raises(BlockingIOError):
            huffpack.open(source).read()


def test_a_frame_with_a_gap_is_never_ended(large):
    class FailsOnce(io.BytesIO):
        calls = 0

        def write(self, data):
            self.calls += 1
            if self.calls == 3:
                raise OSError("disk full")
            return super().write(data)

    sink = FailsOnce()
    file = huffpack.open(sink, "wb")
    with pytest.raises(OSError, match="disk full"):
        file.write(large)
    for call in (lambda: file.write(large), file.close):
        with pytest.raises(ValueError, match="disk full"):
            call()
    assert file.closed
    with pytest.raises(TruncatedError):
        decompress(sink.getvalue())


@pytest.mark.parametrize("buffer", [array("H", [1, 2, 3]), memoryview(TEXT)[::3], np.arange(12).reshape(3, 4).T])
def test_any_buffer_is_written_as_its_bytes(path, buffer):
    with huffpack.open(path, "w") as file:
        assert file.write(buffer) == len(buffer.tobytes())
    assert decompress(path.read_bytes()) == buffer.tobytes()


def test_threads_may_share_a_file(path):
    def work(letter):
        for i in range(300):
            file.write(letter * 999 + b"\n")
            if i % 100 == 0:
                file.flush()

    with huffpack.open(path, "wb") as file:
        workers = [threading.Thread(target=work, args=(bytes([letter]),)) for letter in b"abcd"]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    assert sorted(decompress(path.read_bytes()).split()) == [bytes([c]) * 999 for c in b"abcd" for _ in range(300)]


def test_append(path, large):
    parts = [b"a", b"", large[:600_000], *[b"b"] * 6]
    for part in parts:
        with huffpack.open(path, "ab") as file:
            file.write(part)
    assert path.read_bytes() == b"".join(map(compress, parts))
    memory = io.BytesIO(compress(b"a"))
    with huffpack.open(memory, "a") as file:
        file.write(b"b")
    assert decompress(memory.getvalue()) == b"ab"


def test_appending_to_a_cut_or_foreign_file_is_refused(path):
    frames = compress(b"first"), flushed_frame(TEXT[:50], TEXT[50:99])
    cut = [frames[0] + frames[1][:n] for n in range(1, len(frames[1]))] + [frames[0][:n] for n in range(1, 9)]
    for content in [*cut, TEXT, frames[0] + b"junk", b"junk" + frames[0], frames[1][:-1] + frames[0]]:
        path.write_bytes(content)
        with pytest.raises(HuffpackError, match="cannot append"):
            huffpack.open(path, "ab")
        for mode in ("ab", "r+b"):
            with path.open(mode) as file, pytest.raises(HuffpackError, match="cannot append"):
                huffpack.open(file, "at", encoding="utf-8")
        assert path.read_bytes() == content


@pytest.mark.parametrize(
    "options",
    [
        {"mode": "w+"},
        {"mode": "wbt"},
        {"mode": ""},
        {"mode": "wb", "order": 7},
        {"mode": "wb", "threads": -1},
        {"mode": "wb", "encoding": "utf-8"},
        {"mode": "wt", "encoding": "no such"},
        {"mode": "wt", "encoding": "utf-8", "newline": "x"},
        {"mode": "xb"},
    ],
)
def test_a_refused_call_leaves_the_file_alone(path, options):
    path.write_bytes(b"old")
    with pytest.raises((ValueError, LookupError, FileExistsError)):
        huffpack.open(path, **options)
    assert path.read_bytes() == b"old"


def test_wrong_direction_closed_files_and_attributes(path):
    with HuffpackFile(str(path), "x") as writer:
        assert (writer.mode, writer.name, writer.writable(), writer.seekable()) == ("wb", str(path), True, False)
        for call in (writer.read, writer.readline, writer.peek, lambda: writer.seek(0), lambda: iter(writer)):
            with pytest.raises(io.UnsupportedOperation):
                call()
        writer.writelines([b"a\n", b"b\n"])
    with HuffpackFile(os.fsencode(path)) as file:
        with pytest.raises(io.UnsupportedOperation):
            file.fileno()
        assert file.readline() == b"a\n"
        with pytest.raises(io.UnsupportedOperation):
            file.write(b"x")
    for call in (file.read, file.readline, file.tell, file.flush, writer.flush, lambda: writer.write(b"x")):
        with pytest.raises(ValueError, match="closed"):
            call()
    file.close()
    for wrong in (3, None, io.StringIO()):
        with pytest.raises(TypeError, match="path or a binary file"):
            huffpack.open(wrong)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_as_with_the_built_in_open(path, encoding):
    plain = path.with_suffix(".txt")
    for opener, target in ((huffpack.open, path), (open, plain)):
        for mode in ("wt", "at"):
            with opener(target, mode, encoding=encoding, newline="\r\n") as file:
                file.write("één\n二\n")
            if target is path and mode == "wt":
                assert path.read_bytes() == compress("één\r\n二\r\n".encode(encoding))
    assert decompress(path.read_bytes()) == plain.read_bytes()
    with huffpack.open(path, "rt", encoding=encoding) as file:
        assert file.readline() == "één\n"
        place = file.tell()
        assert file.read() == "二\néén\n二\n"
        file.seek(place)
        assert list(file) == ["二\n", "één\n", "二\n"]


@pytest.mark.parametrize("stream", ["", "|"])
def test_tarfile(path, large, stream):
    members = {"small": TEXT, "large": large[:2_000_000], "last": b"end"}
    with huffpack.open(path, "wb") as file, tarfile.open(fileobj=file, mode=f"w{stream}") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    with huffpack.open(path) as file, tarfile.open(fileobj=file, mode=f"r{stream}") as tar:
        assert {m.name: tar.extractfile(m).read() for m in (tar if stream else tar.getmembers()[::-1])} == members


def test_pickle_numpy_and_zipfile(path):
    matrix = np.arange(600_000, dtype=np.float32).reshape(600, 1000)
    with huffpack.open(path, "wb") as file:
        pickle.dump({"rows": matrix, "columns": matrix.T}, file, protocol=5)
        np.save(file, matrix.T)
    with huffpack.open(path) as file:
        assert np.array_equal(pickle.load(file)["columns"], matrix.T)
        assert np.array_equal(np.load(file), matrix.T)
    with huffpack.open(path, "wb") as file:
        np.savez(file, first=matrix, second=matrix[:3])
    with huffpack.open(path) as file, np.load(file) as arrays:
        assert np.array_equal(arrays["second"], matrix[:3]) and np.array_equal(arrays["first"], matrix)
        assert zipfile.ZipFile(file).testzip() is None


@pytest.mark.parametrize("kind", ["t", "b"])
def test_pandas(path, kind):
    table = pd.DataFrame({"n": range(2000), "word": ["één", "b,c"] * 1000})
    options = {"encoding": "utf-8", "newline": ""} if kind == "t" else {}
    with huffpack.open(path, "w" + kind, **options) as file:
        table.to_csv(file, index=False)
    with huffpack.open(path, "r" + kind, **options) as file:
        pd.testing.assert_frame_equal(pd.read_csv(file), table)
