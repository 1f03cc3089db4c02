"""Several writers, threads or libraries at one file."""

import io
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress

import numpy as np
import pytest

import huffpack
from huffpack import compress, decompress
from tests.samples import noise, prose

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's locks")
locks = pytest.mark.skipif(sys.platform not in ("linux", "win32"), reason="flock() lets a shared opening through")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "log.huff"


def test_a_second_appender_in_one_thread_is_refused(path):
    with huffpack.open(path, "ab") as first, path.open("ab") as plain:
        first.write(b"one")
        for file, mode in (path, "ab"), (path, "at"), (plain, "ab"), (plain, "wb"):
            with pytest.raises(BlockingIOError, match="already open for appending"):
                huffpack.open(file, mode, encoding="ascii" if "t" in mode else None)
        with pytest.raises(BlockingIOError):
            huffpack.compress_file(io.BytesIO(b"x"), plain)
    with huffpack.open(path, "ab") as second:
        second.write(b"two")
    assert decompress(path.read_bytes()) == b"onetwo"


APPENDERS = {
    "path": "with huffpack.open(sys.argv[1], 'ab') as file: file.write(b'two')",
    "object": "with open(sys.argv[1], 'ab') as plain, huffpack.open(plain, 'ab') as file: file.write(b'two')",
    "stdout": "huffpack.compress_file(sys.stdin.buffer, sys.stdout.buffer)",
    "command": "huffpack.cli.main([])",
}


@locks
@pytest.mark.parametrize("kind", APPENDERS)
def test_a_second_process_waits(path, kind):
    script = f"import sys, huffpack.cli; print(file=sys.stderr)\n{APPENDERS[kind]}"
    with path.open("ab") as shared, huffpack.open(shared, "ab") as first:
        first.write(b"one")
        first.flush()
        other = subprocess.Popen(
            [sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=shared, stderr=subprocess.PIPE
        )
        other.stderr.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            other.communicate(b"two", timeout=0.3)
        first.write(b"!")
    other.communicate(timeout=60)
    assert (other.returncode, decompress(path.read_bytes())) == (0, b"one!two")


@locks
def test_threads_append_in_turn(path):
    def append(letter):
        for _ in range(20):
            with huffpack.open(path, "ab") as file:
                file.write(letter)
                file.flush()
                file.write(letter + b"\n")

    threads = [threading.Thread(target=append, args=(letter,)) for letter in (b"a", b"b", b"c")]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(decompress(path.read_bytes()).split()) == [b"aa"] * 20 + [b"bb"] * 20 + [b"cc"] * 20


@linux
@pytest.mark.parametrize("lock", ["flock", "lockf"])
def test_the_callers_own_lock_is_no_obstacle(path, lock):
    import fcntl

    with path.open("ab") as plain:
        getattr(fcntl, lock)(plain, fcntl.LOCK_EX)
        with huffpack.open(plain, "ab") as file:
            file.write(b"one")
    assert decompress(path.read_bytes()) == b"one"


@pytest.mark.parametrize("size", [1, 1000, 300_000])
def test_a_write_that_meets_close_is_stored_or_raises(size):
    def write(file, counts):
        with suppress(ValueError):
            while True:
                counts.append(file.write(bytes(size)))

    for _ in range(5):
        sink, counts = io.BytesIO(), []
        file = huffpack.open(sink, "wb")
        threads = [threading.Thread(target=write, args=(file, counts)) for _ in range(3)]
        for thread in threads:
            thread.start()
        time.sleep(0.002)
        file.close()
        for thread in threads:
            thread.join()
        assert len(decompress(sink.getvalue())) == sum(counts)


@pytest.mark.parametrize("kind", ["BMP", "TGA", "PPM", "JPEG"])
def test_pillow_goes_through_the_codec(path, kind):
    image = pytest.importorskip("PIL.Image")
    picture, plain = image.frombytes("RGB", (100, 100), noise(30_000)), io.BytesIO()
    picture.save(plain, kind)
    with huffpack.open(path, "wb") as file:
        picture.save(file, kind)
    assert decompress(path.read_bytes()) == plain.getvalue()
    with huffpack.open(path) as file:
        assert image.open(file).tobytes() == image.open(plain).tobytes()


def test_what_needs_a_descriptor_is_refused(path):
    with huffpack.open(path, "wb") as file:
        for call in (lambda: np.arange(9).tofile(file), lambda: subprocess.run([sys.executable, "-V"], stdout=file)):
            with pytest.raises(OSError):
                call()
    assert path.read_bytes() == compress(b"")
    with huffpack.open(path) as file, pytest.raises(OSError):
        np.fromfile(file, np.uint8)


@pytest.mark.skipif(sys.platform == "win32" and sys.version_info < (3, 12), reason="its ctime is the time of creation")
def test_an_edit_that_puts_the_mtime_back_is_seen(tmp_path):
    class Editor(io.BytesIO):
        def write(self, data):
            time.sleep(0.02)  # a tick of the coarsest clock
            source.write_bytes(b"new")
            os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))

    (source := tmp_path / "source").write_bytes(b"old")
    before = source.stat()
    with pytest.raises(OSError, match="changed while it was read"):
        huffpack.compress_file(source, Editor())


@pytest.mark.parametrize("error", [ValueError, OSError, NotImplementedError])
def test_a_stream_that_only_claims_to_seek(error):
    class Download(io.RawIOBase):
        def __init__(self, content):
            self.readinto, self.tell = content.readinto, content.tell

        def readable(self):
            return True

        def seekable(self):
            return True

        def seek(self, *_):
            raise error("cannot seek")

    data = prose(500_000) * 4
    assert huffpack.open(Download(io.BytesIO(compress(data)))).read() == data


@pytest.mark.parametrize("mode", ["rb", "wb"])
def test_the_name_can_be_set(mode):
    with huffpack.open(io.BytesIO(), mode) as file:
        assert not hasattr(file, "name")
        file.name = "x"
        assert file.name == "x"
