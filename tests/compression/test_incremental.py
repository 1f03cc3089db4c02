"""Compressor and Decompressor."""

import copy
import random
from array import array

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack import FLUSH_BLOCK, FLUSH_FRAME, Compressor, Decompressor, HuffpackError, compress, decompress
from huffpack.core.frames.encoding import FRAME_HEAD, Encoder
from tests.samples import prose, skewed

BLOCK = Encoder().block_size
TEXT = prose(3000)


def flushed_frame(*parts):
    compressor = Compressor()
    return b"".join(compressor.compress(part) + compressor.flush(FLUSH_BLOCK) for part in parts) + compressor.flush()


@pytest.mark.parametrize("size", [0, 1, 70, BLOCK - 1, BLOCK, BLOCK + 1, 4 * BLOCK, 5 * BLOCK + 7])
@pytest.mark.parametrize("step", [1000, BLOCK - 1, BLOCK, 3 * BLOCK + 1])
def test_the_bytes_do_not_depend_on_how_the_input_is_cut(large, size, step):
    data, compressor = large[:size], Compressor()
    parts = [compressor.compress(data[i : i + step]) for i in range(0, size, step)]
    assert b"".join(parts) + compressor.flush() == compress(data)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_large_pieces_on_threads(large, large_archive, threads):
    compressor = Compressor(threads=threads)
    assert compressor.compress(large[:9]) + compressor.compress(large[9:]) + compressor.flush() == large_archive
    decompressor = Decompressor(threads=threads)
    assert decompressor.decompress(large_archive[:9]) + decompressor.decompress(large_archive[9:]) == large
    assert decompressor.eof


@pytest.mark.parametrize("order", [1, 2])
def test_the_order_is_passed_on(order):
    data, compressor = prose(200_000), Compressor(order=order)
    assert compressor.compress(data) + compressor.flush() == compress(data, order=order)


def test_a_block_flush_gives_all_the_data_so_far():
    compressor, decompressor = Compressor(), Decompressor()
    assert compressor.flush(FLUSH_BLOCK) == b""
    for part in (b"abc", b"", TEXT):
        assert decompressor.decompress(compressor.compress(part) + compressor.flush(FLUSH_BLOCK)) == part
        assert decompressor.needs_input and not decompressor.eof
    assert decompressor.decompress(compressor.flush(FLUSH_FRAME)) == b""
    assert decompressor.eof


def test_a_compressor_goes_on_with_a_new_frame(large):
    compressor = Compressor()
    for data in (large[: 2 * BLOCK], b"a", b"", large[: BLOCK + 1]):
        assert compressor.compress(data) + compressor.flush() == compress(data)


@pytest.mark.parametrize(
    "buffer", [array("H", [1, 2, 3]), memoryview(TEXT)[::3], np.arange(12).reshape(3, 4).T, np.zeros((0, 3))]
)
def test_any_buffer_gives_the_bytes_of_tobytes(buffer):
    compressor = Compressor()
    assert decompress(compressor.compress(buffer) + compressor.flush()) == buffer.tobytes()


def test_the_callers_buffers_are_not_held():
    data, compressor = bytearray(TEXT), Compressor()
    compressor.compress(data)
    data.clear()
    data += compressor.flush()
    rest, decompressor = data[-9:], Decompressor()
    del data[-9:]
    assert decompressor.decompress(data) == b""
    data.clear()
    assert decompressor.decompress(rest) == TEXT


def test_bad_arguments_do_no_harm():
    for options in ({"order": 9}, {"threads": -1}):
        with pytest.raises(ValueError, match=next(iter(options))):
            Compressor(**options)
    compressor, decompressor = Compressor(), Decompressor()
    with pytest.raises(ValueError, match="FLUSH_BLOCK or FLUSH_FRAME"):
        compressor.flush(0)
    for call in (compressor.compress, decompressor.decompress):
        with pytest.raises(TypeError):
            call("text")
    assert decompressor.decompress(compressor.compress(b"a") + compressor.flush()) == b"a"


@pytest.mark.parametrize("frame", [compress(TEXT), flushed_frame(TEXT[:1000], TEXT[1000:])], ids=["block", "indexed"])
def test_one_byte_at_a_time(frame):
    decompressor = Decompressor()
    parts = [decompressor.decompress(frame[i : i + 1], max_length=1) for i in range(len(frame))]
    while not decompressor.eof:
        assert not decompressor.needs_input
        parts.append(decompressor.decompress(b"", 1))
    assert b"".join(parts) == TEXT
    assert max(map(len, parts)) == len(parts[-1]) == 1


@given(st.lists(st.integers(0, 3000), max_size=5), st.integers(0, 1000))
def test_any_pieces_and_limits(sizes, seed):
    rng, parts = random.Random(seed), [skewed(size, size) for size in sizes]
    frame, decompressor, restored, fed = flushed_frame(*parts) + b"next", Decompressor(), b"", 0
    while not decompressor.eof:
        step = rng.choice([1, 50, 5000]) if decompressor.needs_input else rng.choice([0, 0, 7])
        limit = rng.choice([-1, 0, 1, 100, 4000])
        part = decompressor.decompress(frame[fed : fed + step], limit)
        assert limit < 0 or len(part) <= limit
        restored, fed = restored + part, fed + step
    assert restored == b"".join(parts)
    assert decompressor.unused_data + frame[fed:] == b"next"


def test_it_stops_after_one_frame():
    decompressor = Decompressor()
    assert decompressor.decompress(compress(b"a") + compress(b"b")) == b"a"
    assert (decompressor.eof, decompressor.needs_input, decompressor.unused_data) == (True, False, compress(b"b"))
    with pytest.raises(EOFError, match="already ended"):
        decompressor.decompress(b"")
    assert decompressor.eof


def test_no_prefix_of_a_frame_is_its_end():
    frame = flushed_frame(b"abc", TEXT[:200])
    for cut in range(len(frame)):
        decompressor = Decompressor()
        assert (b"abc" + TEXT).startswith(decompressor.decompress(frame[:cut]))
        assert decompressor.needs_input and not decompressor.eof


def test_an_error_is_final():
    frame, decompressor = compress(TEXT), Decompressor()
    for data in (frame[:100] + bytes([frame[100] ^ 1]) + frame[101:], b"", frame):
        with pytest.raises(HuffpackError, match="damaged"):
            decompressor.decompress(data)
        assert not decompressor.eof


def test_headers_alone_cannot_ask_for_unbounded_memory():
    claim = b"\x61" + (1 << 23).to_bytes(4, "little") + bytes(4) + bytes(4)
    with pytest.raises(HuffpackError, match="max_length"):
        Decompressor().decompress(FRAME_HEAD + claim * 1000)


def test_compress_takes_a_flush_mode():
    compressor, decompressor = Compressor(), Decompressor()
    assert compressor.compress(TEXT, Compressor.FLUSH_FRAME) == compress(TEXT)
    with pytest.raises(ValueError, match="mode"):
        compressor.compress(b"refused", 3)
    assert compressor.compress(b"a", Compressor.CONTINUE) == b""
    assert decompressor.decompress(compressor.compress(b"b", mode=FLUSH_BLOCK)) == b"ab"


@pytest.mark.parametrize("kind", [Compressor, Decompressor])
def test_a_copy_that_would_share_state_is_refused(kind):
    with pytest.raises(TypeError):
        copy.copy(kind())
