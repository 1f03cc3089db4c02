"""The contracts of compress, decompress and decompress_into."""

import array
import mmap
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import huffpack
from huffpack import HuffpackError, compress, decompress, decompress_into
from huffpack.compression import buffers
from tests import samples
from tests.core.streams import chunks
from tests.reference.forge import FRAME_START, Draft, frame

TEXT = samples.prose(3000)


@pytest.fixture(scope="module")
def large():
    """Enough for four threads, with blocks of very different cost."""
    return (samples.prose(300_001) + bytes(600_000) + samples.noise(200_000) + samples.mask(400_000)) * 6


def run_python(program, **environment):
    folder = Path(huffpack.__file__).parent.parent
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=60)


def test_frames_join():
    joined = compress(b"a") + compress(b"") + compress(b"b")
    out = bytearray(b"...")
    assert decompress(joined) == b"ab"
    assert decompress_into(joined, out) == 2
    assert out == b"ab."


@pytest.mark.parametrize("restore", [decompress, lambda archive: decompress_into(archive, bytearray(2**20))])
class TestBadArchives:
    @pytest.mark.parametrize("data", [b"", b"a", TEXT[:500], bytes(2**19 + 1)], ids=len)
    def test_every_prefix_is_a_truncation(self, restore, data):
        archive = compress(data)
        for length in range(len(archive)):
            with pytest.raises(EOFError, match="cut short") as caught:
                restore(archive[:length])
            assert isinstance(caught.value, HuffpackError)

    @pytest.mark.parametrize("data", [b"", b"a", TEXT[:500], bytes(2**19 + 1)], ids=len)
    def test_every_flipped_bit_is_an_error(self, restore, data):
        archive = compress(data)
        for bit in range(8 * len(archive)):
            flipped = int.from_bytes(archive, "little") ^ 1 << bit
            with pytest.raises(HuffpackError):
                restore(flipped.to_bytes(len(archive), "little"))

    def test_junk_is_an_error_that_says_where(self, restore):
        with pytest.raises(HuffpackError, match=f"at byte {len(compress(b'a'))}, is not huffpack data"):
            restore(compress(b"a") + b"junk")
        with pytest.raises(HuffpackError, match=r"^not huffpack data"):
            restore(b"junk" + compress(b"a"))


@pytest.mark.parametrize(
    "buffer",
    [
        array.array("H", [1, 2, 3]),
        bytearray(TEXT),
        memoryview(TEXT)[1:],
        memoryview(TEXT)[::-3],
        np.arange(600).reshape(20, 30).T,
        np.arange(600).reshape(20, 30)[::2, 5:],
        np.arange(9, dtype=">u2"),
        np.broadcast_to(np.float32(1.5), (7, 9)),
        np.array(5),
        np.zeros((3, 0)),
        np.ones(5, [("Day", "u1"), ("Open", "f8")]),
    ],
    ids=lambda buffer: type(buffer).__name__,
)
def test_any_buffer_gives_the_bytes_of_tobytes(buffer):
    before = memoryview(buffer).tobytes()
    assert compress(buffer) == compress(before)
    assert decompress(compress(buffer)) == before == memoryview(buffer).tobytes()


def test_an_archive_may_be_any_buffer():
    archive = compress(TEXT)
    for buffer in bytearray(archive), np.frombuffer(archive, np.uint8).repeat(2)[::2]:
        out = bytearray(len(TEXT))
        assert decompress_into(buffer, out) == len(TEXT)
        assert decompress(buffer) == out == TEXT


@pytest.mark.parametrize("data", ["text", 5, None, [1, 2], np.array([b"a", None])], ids=repr)
def test_what_holds_no_bytes_is_refused(data):
    for function in compress, decompress:
        with pytest.raises(TypeError):
            function(data)


@pytest.mark.parametrize("options", [{"order": 3}, {"order": -1}, {"threads": -1}], ids=str)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        compress(b"a", **options)


def test_buffers_are_released_after_success_and_failure():
    data, archive, out = bytearray(TEXT), bytearray(compress(TEXT)), bytearray(len(TEXT))
    compress(data)
    decompress_into(archive, out)
    archive[100] ^= 1
    with pytest.raises(HuffpackError):
        decompress_into(archive, out)
    for buffer in data, archive, out:
        buffer.clear()  # a BufferError while anything holds a view


@pytest.mark.parametrize("make", [bytearray, lambda n: np.zeros((n // 40, 10), "f4"), lambda n: mmap.mmap(-1, n)])
def test_decompress_into_fills_any_writable_buffer(make):
    out = make(len(TEXT))
    assert decompress_into(compress(TEXT), out) == len(TEXT)
    assert bytes(out) == TEXT


def test_decompress_into_a_short_buffer_writes_nothing():
    room = bytearray(len(TEXT))
    with pytest.raises(HuffpackError, match="3,000 bytes, but out holds only 2,999"):
        decompress_into(compress(TEXT), memoryview(room)[:-1])
    assert not any(room)


@pytest.mark.parametrize("out", [bytes(9), memoryview(bytearray(9)).toreadonly(), np.zeros(18, "u1")[::2]], ids=type)
def test_decompress_into_refuses_what_it_cannot_write(out):
    with pytest.raises(TypeError, match="writable"):
        decompress_into(compress(b"abc"), out)
    assert not any(out)


def test_decompress_into_refuses_an_array_of_objects():
    out = np.array([None] * 4)
    with pytest.raises(TypeError, match="objects"):
        decompress_into(compress(b"\1" * 32), out)
    assert out.tolist() == [None] * 4


def test_decompress_into_refuses_to_overwrite_its_input():
    archive = compress(TEXT)
    padding = bytes(len(TEXT))
    room = memoryview(bytearray(padding + archive + padding))
    start, end = len(TEXT), len(TEXT) + len(archive)
    for out in room, room[: start + 1], room[end - 1 :]:
        with pytest.raises(ValueError, match="overlaps"):
            decompress_into(room[start:end], out)
    assert room == padding + archive + padding
    assert decompress_into(room[start:end], room[:start]) == decompress_into(room[start:end], room[end:]) == len(TEXT)
    assert room == TEXT + archive + TEXT


def test_max_output_size_counts_all_frames():
    archive = compress(TEXT) * 2
    assert decompress(archive, max_output_size=6000) == decompress(archive, max_output_size=None) == TEXT * 2
    assert decompress(compress(b""), max_output_size=0) == b""
    for limit in 0, 5999:
        with pytest.raises(HuffpackError, match=r"6,000 bytes.*max_output_size=None"):
            decompress(archive, max_output_size=limit)


@pytest.mark.parametrize(
    ("archive", "message"),
    [
        (lambda: compress(bytes(2**23)) * 513, "limit of 4,294,967,296"),
        (lambda: frame(Draft(b"\1\0", 2**23, content=b"", description=b"")) * 300_000, "limit of 6,600,000,000"),
        (lambda: frame(Draft(b"\1\0", 2**32 - 1, content=b"", description=b"")), "invalid header"),
        (lambda: FRAME_START + b"\xe1" + (2**60).to_bytes(8, "little") + bytes(20), "invalid header"),
        (lambda: FRAME_START + b"\xe0" + bytes(4) + b"\xff" * 4, "index"),
    ],
    ids=["above 4 GiB", "above 1,000 times", "size 2^32 - 1", "2^60", "index of 2^32 - 1"],
)
def test_a_huge_claim_is_refused_before_anything_is_allocated(archive, message):
    archive = archive()
    tracemalloc.start()
    try:
        with pytest.raises(HuffpackError, match=message):
            decompress(archive)
        assert tracemalloc.get_traced_memory()[1] < 100_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("threads", [None, 2, 3, 100])
def test_threads_change_nothing(large, threads):
    archive = compress(large, threads=1)
    out = bytearray(2 * len(large) + 1)
    assert compress(large, threads=threads) == archive
    assert decompress(archive, threads=threads) == large
    assert decompress_into(archive + compress(b"-") + archive, out, threads=threads) == len(out)
    assert out == large + b"-" + large


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize("size", [2**22, 2**22 + 1, 2**23])
def test_threads_change_nothing_at_any_order(large, order, size):
    assert compress(large[:size], order=order, threads=2) == compress(large[:size], order=order, threads=1)


def test_input_too_long_for_one_call_changes_nothing(large, monkeypatch):
    archive = compress(large, threads=1)
    monkeypatch.setattr(buffers, "ONE_CALL", 2**20)
    assert compress(large, threads=1) == archive
    assert decompress(archive, threads=1) == large


def test_threads_report_the_first_fault(large):
    archive = bytearray(compress(large))
    for fifth in range(2, 5):
        archive[len(archive) * fifth // 5] ^= 1
    messages = set()
    for threads in 1, 2, 4:
        with pytest.raises(HuffpackError, match="damaged") as caught:
            decompress(archive, threads=threads)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_many_tiny_blocks_decode():
    assert decompress(frame(*[chunks.raw(b"ab").draft()] * 5000) * 20) == b"ab" * 100_000


def test_four_threads_may_call_at_once(large):
    pieces = [large[i * 70_000 : i * 75_000 + 40_000] for i in range(40)] + [large] * 2
    archives = [compress(piece) for piece in pieces]

    def call(piece):
        archive = compress(piece)
        with pytest.raises(HuffpackError):
            decompress(archive[:-9] + bytes(9))
        return archive, decompress(archive)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(call, pieces)) == list(zip(archives, pieces, strict=True))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_child_forked_in_the_middle_of_a_call_gets_the_same_results():
    finished = run_python("""if True:
        import os, signal, threading, huffpack
        data = bytes(range(100)) * 50_000
        archive = huffpack.compress(data, threads=2)
        def work():
            while not done:
                huffpack.decompress(huffpack.compress(data, threads=2), threads=2)
        done = False
        threading.Thread(target=work).start()
        statuses = []
        for _ in range(5):
            if not (child := os.fork()):
                signal.alarm(30)
                same = huffpack.compress(data, threads=2) == archive and huffpack.decompress(archive, threads=2) == data
                os._exit(not same)
            statuses.append(os.waitpid(child, 0)[1])
        done = True
        print(statuses)
    """)
    assert finished.stdout.strip() == "[0, 0, 0, 0, 0]", finished.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_good_and_failing_calls_leave_memory_flat():
    finished = run_python("""if True:
        import contextlib, os, sys, huffpack
        data = bytes(range(100)) * 3000
        archive = huffpack.compress(data)
        bad = [archive[:-1], archive + b"junk", archive[:-99] + bytes(9) + archive[-90:]]
        def use(calls):
            for _ in range(calls):
                huffpack.decompress(huffpack.compress(data))
                for damaged in bad:
                    with contextlib.suppress(huffpack.HuffpackError):
                        huffpack.decompress(bytearray(damaged))
            with open("/proc/self/statm") as pages:
                return int(pages.read().split()[1]) * os.sysconf("SC_PAGESIZE"), sys.getallocatedblocks()
        before, after = use(50), use(1000)
        print(after[0] - before[0], after[1] - before[1])
    """)
    resident, objects = map(int, finished.stdout.split())
    assert resident < 2**21
    assert objects < 200


def test_compressing_bytes_imports_neither_numpy_nor_bitarray():
    program = "import sys, huffpack; huffpack.decompress(huffpack.compress(b'a')); print(*sys.modules)"
    modules = run_python(program).stdout.split()
    assert "huffpack" in modules
    assert not {"numpy", "bitarray"} & set(modules)


def test_the_environment_chooses_the_kernel():
    program = "from huffpack.core.base import kernels; print(kernels.active())"
    assert run_python(program, HUFFPACK_KERNEL="scalar").stdout.strip() == "scalar"
    assert "HUFFPACK_KERNEL is 'abacus'" in run_python(program, HUFFPACK_KERNEL="abacus").stderr
