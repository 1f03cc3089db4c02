"""The pipelines from a source to a sink, which the command line runs."""

import io
import signal
import subprocess
import sys
import threading
import time

import pytest

from huffpack import HuffpackError, compress, decompress
from huffpack.codec.parallel import JOB_SIZE, run_in_order
from huffpack.codec.reading import decompress_stream
from huffpack.codec.writing import compress_stream
from huffpack.core.encoding import Encoder
from huffpack.fileio.transport import sink_of


def run(pipeline, data, *args, step=10**9, **options):
    source, sink = io.BytesIO(data), io.BytesIO()
    pipeline(lambda buffer: source.readinto(buffer[:step]), sink_of(sink), *args, **options)
    return sink.getvalue()


@pytest.mark.parametrize("size", [0, 1, Encoder().block_size, JOB_SIZE - 1, JOB_SIZE, JOB_SIZE + 1, None])
@pytest.mark.parametrize(("threads", "step"), [(1, 65_536), (2, 10**9), (7, 100_003)])
def test_the_bytes_are_those_of_compress(large, size, threads, step):
    archive = run(compress_stream, large[:size], Encoder(), threads=threads, step=step)
    assert archive == compress(large[:size])
    assert run(decompress_stream, archive * 2, threads=threads, step=step) == large[:size] * 2


@pytest.mark.parametrize("size", [3, 10, 500_000, None])
def test_pieces_have_their_own_encoders_within_one_frame(large, size):
    class Watched:
        def __init__(self):
            self.block_size, self.frame, self.seen = Encoder().block_size, Encoder().frame, []

        def blocks_into(self, data, position, out):
            self.seen.append((position, position + len(data)))
            return Encoder().blocks_into(data, position, out)

    second = Watched()
    pieces = [(Encoder(), 10), (Encoder(), 0), (second, 3_000_000)]
    data = large[:size]
    archive = run(compress_stream, data, Encoder(), pieces=pieces, threads=2)
    assert decompress(archive) == data
    assert decompress_stream(io.BytesIO(archive).readinto, len) == 1
    assert sum(end - start for start, end in second.seen) == len(data[10:3_000_010])


@pytest.mark.parametrize("threads", [1, 4])
def test_all_before_a_fault_is_delivered_and_nothing_after(large, large_archive, threads):
    damaged, sink = bytearray(large_archive), io.BytesIO()
    damaged[2_000_000] ^= 1
    with pytest.raises(HuffpackError, match="damaged"):
        decompress_stream(io.BytesIO(damaged).readinto, sink.write, threads=threads)
    assert large.startswith(sink.getvalue())
    assert 2_000_000 < sink.tell() < 4_000_000


FLAT_MEMORY = """
import io, huffpack

def peak():
    return int(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]) << 10

zeros, archive = bytes(1 << 23), io.BytesIO()
with huffpack.open(archive, "wb", threads=2) as file:
    for _ in range(1 << 9):
        file.write(zeros)
    file.write(b"!")
    assert file.tell() == 2**32 + 1
archive.seek(0)
with huffpack.open(archive, threads=2) as file:
    buffer = bytearray(1 << 23)
    assert sum(iter(lambda: file.readinto(buffer), 0)) == 2**32 + 1
    assert (file.seek(2**32 - 1), file.read()) == (2**32 - 1, b"\\0!")

good = huffpack.compress(bytes(range(256)) * 2000)
for _ in range(1000):
    huffpack.open(io.BytesIO(good)).read()
    for call in (huffpack.open(io.BytesIO(good[:-1])).read, lambda: huffpack.Decompressor().decompress(good[1:])):
        try:
            call()
        except huffpack.HuffpackError:
            pass
print(peak())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_more_than_4_gib_and_many_calls_in_flat_memory():
    assert int(subprocess.run([sys.executable, "-c", FLAT_MEMORY], stdout=subprocess.PIPE, check=True).stdout) < 64e6


def test_a_limit_on_threads_changes_nothing(large, large_archive, monkeypatch):
    def refuse(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("_thread.start_new_thread", refuse)
    assert run(compress_stream, large, Encoder(), threads=4) == large_archive


FORKED = """
import io, os, huffpack
data = bytes(range(256)) * 40_000
file = huffpack.open(io.BytesIO(huffpack.compress(data)), threads=2)
first = file.read(5_000_000)
child = os.fork()
whole = first + file.read() == data
os._exit(not whole or (child and os.wait()[1] != 0))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
def test_a_forked_child_reads_on():
    assert subprocess.run([sys.executable, "-c", FORKED], timeout=60).returncode == 0


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_no_thread_works_on_after_ctrl_c():
    main, both_work, done = threading.get_ident(), threading.Barrier(2), []

    def work(job):
        both_work.wait()
        if threading.get_ident() != main:
            time.sleep(0.05)  # until the caller has nothing left to do but wait
            signal.pthread_kill(main, signal.SIGINT)
            time.sleep(0.05)
            done.append(job)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run_in_order(range(2), work, lambda _: None, 2)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(done) == 1
