"""open_tensors."""

import io
import multiprocessing
import random
import sys
import tracemalloc
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import huffpack
from huffpack import HuffpackError, compress, open_tensors
from tests.compression.containers.files import (
    BODY,
    FALSE_HEADERS,
    MALFORMED_HEADERS,
    entry,
    forged,
    model,
    npy,
    packed,
    saved,
    weights,
)

TENSORS = model()
MODEL = saved(TENSORS, {"format": "pt"})
ARCHIVE = packed(MODEL)


def same(array, expected):
    return (array.dtype, array.shape, array.tobytes()) == (expected.dtype, expected.shape, expected.tobytes())


@pytest.fixture
def path(tmp_path):
    (tmp_path / "model.huff").write_bytes(ARCHIVE)
    return tmp_path / "model.huff"


def test_it_is_a_read_only_mapping(path):
    with open_tensors(path) as tensors:
        assert isinstance(tensors, Mapping)
        assert (set(tensors), len(tensors), tensors.metadata) == (set(TENSORS), len(TENSORS), {"format": "pt"})
        assert "half" in tensors and "__metadata__" not in tensors and tensors.get("other") is None
        assert (tensors.info("embedding").dtype, tensors.info("embedding").shape) == ("BF16", (2100, 300))
        tensors["dense.bias"][:] = 0  # writable, and the caller's own
        assert all(same(array, TENSORS[name]) for name, array in tensors.items())
        with pytest.raises(KeyError):
            tensors["other"]
        with pytest.raises(TypeError):
            tensors["half"] = 0
    assert tensors.closed
    with pytest.raises(ValueError, match="closed"):
        tensors["step"]


@pytest.mark.parametrize(
    "archive",
    [
        compress(MODEL),
        packed(MODEL, order=2),
        b"".join(compress(MODEL[i : i + 70_001]) for i in range(0, 2**21, 70_001)),
    ],
    ids=["plain bytes", "order 2", "many frames"],
)
def test_any_archive_of_the_file_will_do(archive):
    file = io.BytesIO(b"before" + archive)
    file.seek(6)
    with open_tensors(file) as tensors:
        for name in random.Random(3).choices(sorted(TENSORS), k=50):
            assert same(tensors[name], TENSORS[name])
    assert not file.closed


def test_every_type_that_safetensors_writes():
    kinds = "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8 c8".split()  # noqa: SIM905
    kinds += [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, ml_dtypes.float8_e8m0fnu]
    kinds += [ml_dtypes.float8_e4m3fnuz, ml_dtypes.float8_e5m2fnuz]
    arrays = {f"é {np.dtype(kind)}": (1 + 200 * abs(weights(70, 60))).astype(kind) for kind in kinds}
    tensors = open_tensors(io.BytesIO(packed(saved(arrays))))
    assert all(same(tensors[name], array) for name, array in arrays.items())


def test_types_of_under_a_byte_stay_packed():
    tensors = open_tensors(io.BytesIO(packed(forged({"a": entry("F4", [2, 3], 0, 3)}, b"abc"))))
    assert same(tensors["a"], np.frombuffer(b"abc", np.uint8))


@pytest.mark.parametrize("data", [saved({}), forged(b"{}"), forged(b' {"__metadata__": null}\n')])
def test_no_tensors(data):
    tensors = open_tensors(io.BytesIO(packed(data)))
    assert not tensors and tensors.metadata == {}


class Metered(io.BytesIO):
    total = 0

    def read1(self, size):
        self.total += len(data := super().read1(size))
        return data


SMALL = {f"{i}.bias": row for i, row in enumerate(weights(3000, 250))}


def test_small_tensors_own_their_memory():
    with open_tensors(io.BytesIO(packed(saved(SMALL)))) as tensors:
        for name in tensors:
            array = tensors.get_tensor(name)
            assert array.flags.owndata and array.flags.aligned
            array[:] = 0
        assert all(same(array, SMALL[name]) for name, array in tensors.items())
    with pytest.raises(ValueError, match="closed"):
        tensors[name]


def test_the_size_limit_holds_for_a_block_that_is_decoded_already():
    tensors = open_tensors(io.BytesIO(packed(saved({"a": weights(250)}))), max_output_size=999)
    with pytest.raises(HuffpackError, match="max_output_size=None"):
        tensors["a"]


def test_small_tensors_in_any_order_cost_a_few_passes():
    tensors = open_tensors(file := Metered(packed(saved(SMALL))))
    assert all(same(tensors[name], SMALL[name]) for name in random.Random(5).sample(sorted(SMALL), len(SMALL)))
    assert file.total < 4 * len(file.getvalue())


@pytest.mark.parametrize("in_order", [True, False])
def test_few_blocks_are_kept(monkeypatch, in_order):
    if not in_order:
        monkeypatch.setattr("huffpack.compression.content.KEPT_SIZE", 2**19)
    tensors = open_tensors(io.BytesIO(packed(saved(SMALL))))
    names = list(tensors) if in_order else random.Random(6).sample(sorted(SMALL), 300)
    tracemalloc.start()
    try:
        assert all(same(tensors[name], SMALL[name]) for name in names)
        assert tracemalloc.get_traced_memory()[0] < 2**20  # of 3 MB
        tensors.close()
        assert tracemalloc.get_traced_memory()[0] < 2**17
    finally:
        tracemalloc.stop()


def test_one_tensor_is_read_without_the_others():
    arrays = {"a": weights(1_500_000), "b": weights(2000), "c": weights(1_500_000)}
    file = Metered(packed(saved(arrays)))
    tensors = open_tensors(file, threads=2)
    assert same(tensors["b"], arrays["b"])
    assert 0 < file.total < 2 * 2**18  # the blocks around the header and the tensor, of 10 MB
    assert same(tensors["c"], arrays["c"])


@pytest.mark.parametrize("by_path", [True, False])
def test_threads_share_it(path, by_path):
    names = random.Random(4).choices(sorted(TENSORS), k=400)
    with open_tensors(path if by_path else io.BytesIO(ARCHIVE)) as tensors, ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda name: same(tensors[name], TENSORS[name]), names))


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_share_it(path):
    def work():
        sys.exit(not all(same(tensors[name], TENSORS[name]) for name in 30 * list(TENSORS)))

    with open_tensors(path) as tensors:
        workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0, 0]


@pytest.mark.parametrize("name", [*FALSE_HEADERS, *MALFORMED_HEADERS])
def test_a_false_header_is_refused(name):
    with pytest.raises(HuffpackError, match="header"):
        open_tensors(io.BytesIO(packed(forged((FALSE_HEADERS | MALFORMED_HEADERS)[name], BODY))))


def test_other_content_is_refused(tmp_path):
    for content in MODEL, b"", ARCHIVE[:-1], compress(b""), compress(b"plain text"), compress(MODEL[:50]):
        (tmp_path / "file").write_bytes(content)
        with pytest.raises(HuffpackError):
            open_tensors(tmp_path / "file")
    with pytest.raises(HuffpackError, match=r"numpy\.load"):
        open_tensors(io.BytesIO(packed(npy(weights(9)))))
    with pytest.raises(HuffpackError, match="shape"):
        open_tensors(io.BytesIO(packed(forged({"a": entry("F32", [2**62, 0, 2**62], 0, 0)}))))["a"]


def test_damage_never_gives_wrong_values():
    arrays = {"a": weights(1100), "b": np.arange(600), "c": weights(5, dtype="f2")}
    data, compressor, failures, survivors = saved(arrays), huffpack.Compressor(), 0, 0
    cut = data.index(arrays["a"].tobytes())
    archive = compressor.compress(data[:cut], compressor.FLUSH_BLOCK) + compressor.compress(
        data[cut:], compressor.FLUSH_FRAME
    )
    for place in range(0, len(archive), 3):
        damaged = bytearray(archive)
        damaged[place] ^= 1 << place % 8
        try:
            tensors = open_tensors(io.BytesIO(damaged))
            assert same(tensors["b"], arrays["b"])
            survivors += 1
            assert all(same(tensors[name], arrays[name]) for name in arrays)
        except HuffpackError:
            failures += 1
    assert failures == len(range(0, len(archive), 3))
    assert survivors > 0.8 * failures


def test_the_size_limit(path):
    with open_tensors(path, max_output_size=1000) as tensors:
        assert tensors["step"] == 7
        with pytest.raises(HuffpackError, match="max_output_size=None"):
            tensors["half"]


def test_only_bfloat16_and_float8_need_the_extra(path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with open_tensors(path) as tensors:
        assert same(tensors["half"], TENSORS["half"])
        with pytest.raises(ImportError, match=r"huffpack\[ml_dtypes\]"):
            tensors["embedding"]
