"""Random access never hands out bytes of two versions of a file, however their archives were joined."""

import io
import itertools

import numpy as np
import pytest
from safetensors.numpy import save

import huffpack
from huffpack import HuffpackError, compress
from huffpack.core.frames.decoding import HEAD_SIZE, measure_block
from tests import golden
from tests.compression.files.test_seek import Metered, in_small_blocks
from tests.samples import noise


def boundaries(archive):
    """Where each block of a frame starts."""
    offsets = [HEAD_SIZE]
    while (end := offsets[-1] + measure_block(archive[offsets[-1] : offsets[-1] + 9], 0)[0]) < len(archive):
        offsets.append(end)
    return offsets


def splices(old, new):
    """The start of one archive and the rest of the other, joined before each block but the first."""
    return [old[:cut] + new[resume:] for cut, resume in zip(boundaries(old)[1:], boundaries(new)[1:], strict=True)]


def marked(size, mark, step=40009):
    data = np.zeros(size, np.uint8)
    data[::step] = mark
    return data.tobytes()


PAIRS = {
    "three spans": lambda: (compress(marked(9 << 20, 1)), compress(marked(9 << 20, 2))),
    "released": lambda: (golden.load("release-1.0/spans"), golden.load("release-1.0/spans-twin")),
    "other lengths": lambda: (compress(marked(9 << 20, 1)), compress(marked(9 << 20, 2, 1009))),
    "one span": lambda: (compress(marked(1 << 20, 1)), compress(marked(1 << 20, 2))),
    "within the buffer": lambda: (in_small_blocks(b"1" * 9000, 1000), in_small_blocks(b"2" * 9000, 1000)),
}


@pytest.mark.parametrize("tail", [b"", compress(b"more")[:-1]], ids=["whole", "cut"])
@pytest.mark.parametrize("pair", PAIRS)
def test_seeks_give_one_version(pair, tail):
    old, new = PAIRS[pair]()
    size = len(huffpack.decompress(new))
    places = (size - 50_000 if size > 50_000 else size - 100), 0
    for archive, reads_first, targets in itertools.product(splices(old, new), (0, 1), (places, places[::-1])):
        with huffpack.open(io.BytesIO(archive + tail)) as file, pytest.raises(HuffpackError):
            file.read(reads_first)
            for target in targets:
                file.seek(target)
                file.read(50_000)


@pytest.mark.parametrize("pair", PAIRS)
def test_whole_archives_seek_everywhere(pair):
    archive, _ = PAIRS[pair]()
    data = huffpack.decompress(archive)
    with huffpack.open(io.BytesIO(archive)) as file:
        assert file.read(10) == data[:10]
        for target in [*range(len(data) - 1, 0, -(len(data) // 13)), 0]:
            assert (file.seek(target), file.read(700_000)) == (target, data[target : target + 700_000])


@pytest.mark.parametrize("pair", ["three spans", "released", "other lengths", "one span"])
def test_a_file_that_is_written_anew_under_a_reader(pair, tmp_path):
    old, new = PAIRS[pair]()
    (path := tmp_path / "a.huff").write_bytes(old)
    with huffpack.open(path) as file:
        file.seek(-10, io.SEEK_END)
        path.write_bytes(new)
        with pytest.raises(HuffpackError):
            file.seek(300_000)
            file.read(10)


def checkpoint(step):
    shared = {f"layer{i}": np.frombuffer(noise(600_000, i), np.uint8) for i in range(10)}
    ends = {name: np.full(5000, step, np.uint8) for name in ("a_step", "z_head")}
    archive = io.BytesIO()
    huffpack.compress_file(io.BytesIO(save(shared | ends)), archive)
    return archive.getvalue()


def test_tensors_come_from_one_checkpoint():
    old, new = checkpoint(1), checkpoint(2)
    refused = 0
    for cut in range(0, len(old), len(old) // 40):
        try:
            with huffpack.open_tensors(io.BytesIO(old[:cut] + new[cut:])) as tensors:
                assert tensors["z_head"][0] == tensors["a_step"][0]
        except HuffpackError:
            refused += 1
    assert refused >= 39


def test_a_proof_reads_no_more_of_a_longer_archive():
    given = []
    for size in (12 << 20, 120 << 20):
        source = Metered(compress(noise(1 << 20) * (size >> 20)))
        with huffpack.open(source) as file:
            file.seek(6 << 20)
            assert file.read(10) == noise(10)
        given.append(source.given)
    assert given[1] <= given[0] < 400_000
