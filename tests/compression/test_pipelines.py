"""The pipelines from a source to a sink, which the command line runs."""

import io
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

import pytest

from huffpack import HuffpackError, compress
from huffpack.compression.parallel import JOB_SIZE, run_in_order
from huffpack.compression.reading import decompress_stream
from huffpack.compression.writing import compress_stream
from huffpack.core.frames.encoding import Encoder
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
    # The allocator of free-threaded Python may keep 100 MB more once threads have ended, however many calls follow.
    most = 256e6 if "t" in sys.abiflags else 64e6
    assert int(subprocess.run([sys.executable, "-c", FLAT_MEMORY], stdout=subprocess.PIPE, check=True).stdout) < most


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


def test_a_thread_that_dies_as_it_starts_is_not_waited_for(large, large_archive, monkeypatch):
    monkeypatch.setattr("_thread.start_new_thread", lambda *_: 1)
    assert run(compress_stream, large, Encoder(), threads=4) == large_archive


def test_a_job_that_runs_out_of_memory_is_done_by_the_caller():
    caller, failed, results = threading.get_ident(), threading.Event(), []

    def work(job):
        if threading.get_ident() != caller:
            failed.set()
            raise MemoryError
        assert failed.wait(30)
        return job

    run_in_order(range(50), work, results.append, 4)
    assert results == list(range(50))


LIMITED = """
import io, resource, huffpack
data = bytes(range(256)) * 100_000
archive, (_, most) = huffpack.compress(data, threads=1), resource.getrlimit(resource.RLIMIT_AS)
for room in (12, 20, 28, 40, 80, 150, 300):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (room << 20), most))
    huffpack.compress_file(io.BytesIO(data), "/dev/null", threads=8)
    huffpack.decompress_file(io.BytesIO(archive), "/dev/null", threads=8)
"""


@pytest.mark.skipif(sys.platform != "linux" or "LD_PRELOAD" in os.environ, reason="reads /proc; ASan needs room")
def test_a_limit_on_address_space_means_fewer_threads():
    done = subprocess.run([sys.executable, "-c", LIMITED], stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


ON_A_PIPE = """
import os, signal, sys, huffpack
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    huffpack.decompress_file(sys.stdin.buffer, os.devnull, threads=4)
except KeyboardInterrupt:
    sys.exit(3)
except huffpack.HuffpackError:
    sys.exit(4)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")
@pytest.mark.parametrize("size", [600_000, 1_500_000, 3_000_000])
@pytest.mark.parametrize("damaged", [False, True])
def test_an_idle_pipe_holds_up_neither_ctrl_c_nor_an_error(large, size, damaged):
    archive = bytearray(compress(large[:size]))
    archive[-500] ^= damaged
    with subprocess.Popen([sys.executable, "-c", ON_A_PIPE], stdin=subprocess.PIPE, bufsize=0) as process:
        with suppress(BrokenPipeError):
            process.stdin.write(archive)
        if not damaged:
            time.sleep(0.1)
            process.send_signal(signal.SIGINT)
        assert process.wait(30) == (4 if damaged else 3)
