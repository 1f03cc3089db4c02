"""Seeking, and the map of an archive that makes it fast."""

import io
import random

import pytest

import huffpack
from huffpack import FLUSH_BLOCK, Compressor, HuffpackError, TruncatedError, compress
from huffpack.compression.stored import Archive
from huffpack.core.frames.framemap import FrameMap, frames_from_end, measure
from tests.samples import noise


class Metered(io.BytesIO):
    given = 0

    def read1(self, size=-1):
        data = super().read1(size)
        self.given += len(data)
        return data


def in_small_blocks(data, step):
    compressor = Compressor()
    parts = (compressor.compress(data[i : i + step]) + compressor.flush(FLUSH_BLOCK) for i in range(0, len(data), step))
    return b"".join(parts) + compressor.flush()


@pytest.fixture(scope="module")
def frames(large, large_archive):
    """(original, archive) with frames of every kind."""
    archive = compress(b"a") + compress(b"") + large_archive + in_small_blocks(large[:999_999], 3000) + compress(b"yz")
    return b"a" + large + large[:999_999] + b"yz", archive


@pytest.mark.parametrize("lead", [b"", b"something else"])
def test_random_seeks_and_reads(frames, lead):
    data, archive = frames
    source, rng = io.BytesIO(lead + archive), random.Random(1)
    source.seek(len(lead))
    with huffpack.open(source) as file:
        for _ in range(500):
            near = file.tell() + rng.choice([-300_000, -70_000, -1, 0, 1, 70_000, 300_000])
            edge = rng.randrange(50) * 2**18 + rng.randrange(3)
            target = min(max(rng.choice([near, edge, rng.randrange(len(data)), 0, len(data) - 1]), 0), len(data))
            whence, size = rng.randrange(3), rng.choice([0, 1, 4096, 4096, 600_000])
            assert file.seek(target - (0, file.tell(), len(data))[whence], whence) == target
            assert file.read(size) == data[target : target + size]
            assert file.tell() == min(target + size, len(data))
        file.seek(5_000_000)
        assert file.read() == data[5_000_000:]


@pytest.mark.parametrize("size", [0, 5, 1_000_000])
def test_seeks_stop_at_the_ends(large, size):
    with huffpack.open(io.BytesIO(compress(large[:size]))) as file:
        assert (file.seek(10**15), file.read(), file.seek(0, io.SEEK_END)) == (size, b"", size)
        assert (file.seek(-(10**15), io.SEEK_CUR), file.read()) == (0, large[:size])
        with pytest.raises(ValueError, match="whence"):
            file.seek(0, 3)


def test_a_seek_reads_little_more_than_one_block(large, large_archive):
    source = Metered(large_archive)
    with huffpack.open(source) as file:
        file.seek(-500_000, io.SEEK_END)
        assert file.read(4096) == large[-500_000:][:4096]
    assert 0 < source.given < 300_000


def test_a_cut_file_seeks_as_far_as_it_is_good(large, large_archive):
    with huffpack.open(io.BytesIO(large_archive[:-500_000])) as file:
        for target in (9_000_000, 1_000_000):
            assert (file.seek(target), file.read(10)) == (target, large[target : target + 10])
        with pytest.raises(TruncatedError):
            file.seek(0, io.SEEK_END)
        assert file.tell() == 1_000_010
        assert (file.seek(1_000_020), file.read(10)) == (1_000_020, large[1_000_020:1_000_030])
        assert (file.seek(0), file.read(100_000)) == (0, large[:100_000])


def test_a_seek_gets_past_a_damaged_block(large, large_archive):
    damaged = bytearray(large_archive)
    damaged[1000] ^= 1
    with huffpack.open(io.BytesIO(damaged)) as file:
        with pytest.raises(HuffpackError, match="damaged"):
            file.read(10)
        file.seek(1_000_000)
        assert file.read() == large[1_000_000:]


def test_no_flipped_bit_makes_a_seek_give_wrong_bytes():
    parts = b"abc", bytes(600_000), noise(40), b"x" * 300_000 + b"the end"
    data, archive = b"".join(parts), compress(parts[0]) + compress(parts[1]) + compress(parts[2]) + compress(parts[3])
    spared = 0
    for bit in range(0, 8 * len(archive), 8 * len(archive) // 3000 | 1):
        damaged = bytearray(archive)
        damaged[bit // 8] ^= 1 << bit % 8
        for target in (600_010, len(data) - 7):
            try:
                with huffpack.open(io.BytesIO(damaged)) as file:
                    assert (file.seek(target), file.read(7)) == (target, data[target : target + 7])
                spared += 1
            except HuffpackError:
                pass
    assert spared


def test_spans_decode_alone(frames):
    data, archive = frames
    stored = Archive(io.BytesIO(archive))
    known = FrameMap(stored)
    known.extend()
    assert (*measure(stored), known.size, known.length) == (5, len(data), None, len(data), len(archive))
    start = 0
    for span in (span for frame in reversed(list(frames_from_end(stored))) for span in frame if span.size):
        found, scanner = known.locate(start)
        run = scanner.scan(archive[scanner.offset : span.end])
        assert (found, run.decode()) == (start, data[start:][: span.size])
        known.prove(scanner)
        start += span.size
    assert start == len(data)


def test_an_archive_stored_inside_a_cut_one_is_not_its_end():
    inner = compress(noise(1000))
    outer = compress(noise(300_000) + inner + noise(1000, 1))
    with pytest.raises(HuffpackError):
        measure(Archive(io.BytesIO(outer[: outer.index(inner) + len(inner)])))


def test_the_end_moves_with_a_file_that_grows(tmp_path):
    (path := tmp_path / "log.huff").write_bytes(compress(b"one"))
    with huffpack.open(path) as file:
        assert file.seek(0, io.SEEK_END) == 3
        with huffpack.open(path, "ab") as writer:
            writer.write(b"two")
        assert (file.seek(-2, io.SEEK_END), file.read()) == (4, b"wo")
