"""What threads may share, and what happens if they share more. Most of these races need a build without the GIL."""

import ast
import io
import os
import subprocess
import sys
import sysconfig
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
import safetensors.numpy

import huffpack
from huffpack import BitReader, BitWriter, Code, Compressor, Decompressor, MessageCodec, NgramCounter
from huffpack.compression.parallel import run_in_order
from huffpack.tables import hpack_encode
from tests.samples import prose

THREADS = 4
TEXT = prose(300_000)
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


def move_to_core(number):
    """On a busy machine, short-lived threads would all share one."""
    if CORES:
        os.sched_setaffinity(0, {CORES[number % len(CORES)]})


def together(*functions):
    """The results of the functions, which start at once, each in a thread. One function alone runs in THREADS."""
    functions *= THREADS if len(functions) == 1 else 1
    start = threading.Barrier(len(functions))

    def run(number, function):
        move_to_core(number)
        start.wait()
        return function()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(len(functions)) as pool:
            return list(pool.map(run, range(len(functions)), functions))
    finally:
        sys.setswitchinterval(interval)


def in_new_process(program):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=environment)
    assert (done.returncode, done.stderr) == (0, "")
    return ast.literal_eval(done.stdout)


@pytest.mark.skipif(not FREE_THREADED, reason="needs a free-threaded Python")
def test_no_module_or_dependency_turns_the_gil_on():
    program = """
import pathlib, sys, huffpack, tqdm, wcwidth
for name in huffpack.__all__:
    getattr(huffpack, name)
package = pathlib.Path(huffpack.__file__).parent
for path in package.rglob("*.pyx"):
    __import__(".".join(path.relative_to(package.parent).with_suffix("").parts))
print(sys._is_gil_enabled())
"""
    assert in_new_process(program) is False


def test_threads_may_be_the_first_to_ask_for_any_name():
    program = """
import concurrent.futures, huffpack
with concurrent.futures.ThreadPoolExecutor(8) as pool:
    print(len(list(pool.map(lambda name: getattr(huffpack, name), huffpack.__all__))))
"""
    assert in_new_process(program) == len(huffpack.__all__)


def test_no_two_calls_get_the_same_scratch_memory():
    def round_trips():
        data = TEXT[threading.get_native_id() % 1000 :][:300]
        packed = huffpack.compress(data)
        return all(huffpack.decompress(packed) == data and huffpack.compress(data) == packed for _ in range(5000))

    assert all(together(round_trips))


CODEC = MessageCodec.train([b"one", b"two"], max_tokens=256)


@pytest.mark.parametrize("call", [huffpack.compress, huffpack.counts, hpack_encode, CODEC.encode])
def test_threads_may_pass_the_same_memoryview(call):
    data = bytearray(b"shared")
    view, expected = memoryview(data), call(bytes(data))
    assert all(together(lambda: all(call(view) == expected for _ in range(3000))))
    assert view == b"shared"
    view.release()
    data.clear()


def test_the_jobs_of_a_pipeline_may_slice_one_memoryview():
    data, sizes = bytearray(100), []
    view = memoryview(data)

    def work(number):
        move_to_core(number)
        os.stat(".")  # lets another thread in
        return sum(len(view[:1]) for _ in range(20_000))

    together(lambda: run_in_order(range(40), work, sizes.append, THREADS), lambda: None)
    assert sizes == [20_000] * 40
    view.release()
    data.clear()


def test_large_calls_on_threads_inside_threads(large, large_archive):
    def calls():
        return huffpack.compress(large, threads=3) == large_archive, huffpack.decompress(
            large_archive, threads=3
        ) == large

    assert together(calls) == [(True, True)] * THREADS


def test_threads_share_a_file_of_tensors():
    tensors = {f"t{number}": np.full(4 if number else 400_000, number, np.float32) for number in range(4)}
    with huffpack.open_tensors(io.BytesIO(huffpack.compress(safetensors.numpy.save(tensors)))) as opened:

        def read():
            return all(opened[f"t{step % 3 + 1}"][0] == step % 3 + 1 for step in range(1500))

        assert all(together(read))


def test_threads_share_a_file_for_reading():
    file = huffpack.open(io.BytesIO(huffpack.compress(TEXT * 4)))
    parts = together(lambda: list(iter(lambda: file.read(100), b"")))
    assert Counter(part for own in parts for part in own) == Counter(
        TEXT[at : at + 100] for at in [*range(0, 300_000, 100)] * 4
    )


def test_threads_race_to_build_the_tables_of_a_code():
    text = "".join(map(chr, range(32, 900)))
    known = Code.from_data(text)
    packed = known.pack(text)
    fresh = [Code.from_data(text) for _ in range(300)]  # whoever builds falls behind, so they keep meeting

    def use():
        for code in fresh:
            yield code.unpack_text(packed) == text and code.pack(text) == code.pack(list(text)) == packed

    assert all(together(lambda: all(list(use()))))


@pytest.mark.parametrize("call", [Code.from_data([1, 2]).encode, huffpack.entropy, huffpack.counts])
def test_a_list_may_change_during_a_call(call):
    symbols, refill, done = [1, 2] * 2000, [1, 2] * 2000, threading.Event()

    def change():
        while not done.is_set():
            symbols.clear()
            symbols.extend(refill)

    def use():
        try:
            for _ in range(300):
                with suppress(ValueError):  # no weights
                    call(symbols)
        finally:
            done.set()

    together(change, use)
    assert np.all(call(symbols) == call(refill))


def test_a_bit_writer_keeps_every_field_of_every_thread():
    writer, code = BitWriter(), Code.from_lengths([8] * 256)

    def write():
        for _ in range(5000):
            writer.write_bits(1, 8)
            writer.write_bytes(b"\2" * 20)
            writer.write_symbol(code, 3)

    together(write)
    assert Counter(writer.getvalue()) == {1: 5000 * THREADS, 2: 100_000 * THREADS, 3: 5000 * THREADS}


def test_a_bit_reader_hands_out_each_bit_once():
    data, code = TEXT[:150_000], Code.from_lengths([8] * 256)
    reader = BitReader(data)

    def read():
        found = []
        with suppress(huffpack.TruncatedError):
            while True:
                found.append(reader.read_bits(8))
                with suppress(RuntimeError):
                    found += reader.read_symbols(code, min(reader.remaining // 8, 20_000))
        return Counter(found)

    assert sum(together(read), Counter()) + Counter(reader.read_bytes(reader.remaining // 8)) == Counter(data)


def test_a_shared_compressor_stores_whole_the_pieces_that_it_accepts():
    compressor, long, done = Compressor(), b"a" * 3_000_000, threading.Event()

    def write_long():
        try:
            packed = []
            while len(packed) < 10:
                with suppress(RuntimeError):
                    packed.append(compressor.compress(long, Compressor.FLUSH_FRAME))
            return packed
        finally:
            done.set()

    def write_short():
        accepted = 0
        while not done.is_set() and accepted < 100_000:  # which is less than a block
            with suppress(RuntimeError):
                accepted += compressor.compress(b"b") == b""
        return accepted

    packed, accepted = together(write_long, write_short)
    frames = [huffpack.decompress(frame) for frame in packed]
    assert all(frame.lstrip(b"b") == long for frame in frames)
    assert sum(map(len, frames)) + len(huffpack.decompress(compressor.flush())) == 10 * len(long) + accepted


def test_a_shared_decompressor_hands_out_each_byte_once():
    data, decompressor = TEXT * 4, Decompressor()
    first = decompressor.decompress(huffpack.compress(data), 1)

    def read():
        found = bytearray()
        with suppress(EOFError):
            while not decompressor.eof:
                with suppress(RuntimeError):
                    found += decompressor.decompress(b"", 50)
        return found

    assert huffpack.counts(b"".join([first, *together(read)])) == huffpack.counts(data)


def test_an_ngram_counter_counts_every_piece_of_every_thread():
    shared, alone, piece = NgramCounter(2), NgramCounter(2), list(range(30_000))
    together(lambda: [shared.update(piece) for _ in range(5)])
    for _ in range(5 * THREADS):
        alone.update(piece)
    assert shared.estimates() == alone.estimates()
