"""Arrays against the specialists, on one thread, with checksums. A peer that is not installed is left out.

With --weights and --corpus the data is real; without them it is made up to look alike.
"""

import importlib
import json
import re
import warnings
from functools import partial

import ml_dtypes
import numpy as np
import pytest

from huffpack import compress_array, decompress_array
from tests.samples import zipf

SLICE = 16_000_000
FLOATS = {"BF16": ml_dtypes.bfloat16, "F32": np.float32}


def installed(name):
    try:
        with warnings.catch_warnings(action="ignore"):
            return importlib.import_module(name)
    except ImportError:
        return None


def weights(request, kind):
    """The tensors of that type, end to end, from the first file that is mostly of it."""
    for path in request.config.getoption("--weights"):
        content = np.fromfile(path, np.uint8)
        start = 8 + int(content[:8].view("<u8")[0])
        tensors = json.loads(content[8:start].tobytes()).values()
        ranges = sorted(tensor["data_offsets"] for tensor in tensors if tensor.get("dtype") == kind)
        if 2 * sum(end - first for first, end in ranges) > content.size:
            return np.concatenate([content[start + first : start + end] for first, end in ranges]).view(FLOATS[kind])
    assert not request.config.option.write_docs, f"the page needs --weights with a {kind} model"
    return (np.random.default_rng(0).standard_normal(16 << 20, np.float32) / 50).astype(FLOATS[kind])


def float_peers(array, fresh_copies):
    """{name: (encode, decode, size)}. Each peer keeps its contexts, and no copy of its output is timed.

    ZipNN can encode `fresh_copies` times, and is left out if that is None.
    """
    peers = {}
    is_brain = array.itemsize == 2
    if zl := installed("openzl.ext"):
        numbers = array.view(f"u{array.itemsize}")
        for coder in ("huf0", "pivco"):
            graph, encoder, decoder = zl.Compressor(), zl.CCtx(), zl.DCtx()
            node = zl.nodes.BFloat16Deconstruct() if is_brain else zl.nodes.Float32Deconstruct()
            graph.select_starting_graph(node(graph, zl.graphs.Store(), graph.get_graph(f"zl.huffman_{coder}")))
            encoder.set_parameter(zl.CParam.StickyParameters, 1)
            encoder.ref_compressor(graph)
            encoder.set_parameter(zl.CParam.FormatVersion, zl.MAX_FORMAT_VERSION)
            encoder.set_parameter(zl.CParam.CompressedChecksum, 2)

            def encode(encoder=encoder, graph=graph):
                return encoder.compress([zl.Input(zl.Type.Numeric, numbers)])

            packed = encode()
            peers[f"OpenZL {coder}"] = (encode, lambda d=decoder, packed=packed: d.decompress(packed), len(packed))
    if fresh_copies is not None and (zipnn := installed("zipnn")):
        codec = zipnn.ZipNN(bytearray_dtype="bfloat16" if is_brain else "float32", threads=1)
        packed = bytes(codec.compress(bytearray(array.view(np.uint8))))
        # ZipNN rewrites its input, so each timed call gets a copy of its own, made beforehand.
        unused = iter([bytearray(array.view(np.uint8)) for _ in range(fresh_copies)])
        peers["ZipNN"] = (lambda: codec.compress(next(unused)), lambda: codec.decompress(packed), len(packed))
    return peers


@pytest.fixture
def contest(race, record):
    """Races one direction against {name: (encode, decode, ...)}, records it, and returns huffpack's size."""

    def run(case, direction, array, peers, rounds=15):
        if not peers:
            pytest.skip("no peer is installed")
        packed = compress_array(array, threads=1)
        assert decompress_array(packed).tobytes() == array.tobytes()
        ours = partial(compress_array, array) if direction == "encode" else partial(decompress_array, packed)
        theirs = {name: peer[direction == "decode"] for name, peer in peers.items()}
        result = race(partial(ours, threads=1), theirs, rounds=rounds)
        record("arrays", case, {direction: result.ratio, f"{direction}, MB/s": result.speed(array.nbytes)})
        return len(packed)

    return run


@pytest.fixture
def record_sizes(record):
    return lambda case, ours, theirs, digits: record(
        "array sizes", case, {"huffpack": ours, "the peer": theirs}, digits=digits
    )


both_ways = pytest.mark.parametrize("direction", ["encode", "decode"])


@both_ways
@pytest.mark.parametrize("part", ["16 MB", "16 MB, AVX2", "whole"])
@pytest.mark.parametrize("kind", FLOATS)
def test_weights(request, contest, record_sizes, use_kernel, kind, part, direction):
    array = weights(request, kind)
    if part != "whole":
        array = array[array.size // 2 :][: SLICE // array.itemsize].copy()
    if "AVX2" in part:
        use_kernel("avx2")
    case, rounds = f"{array.dtype}, {part}", 3 if part == "whole" else 12
    peers = float_peers(array, rounds + 1 if direction == "encode" else 0)
    assert "ZipNN" in peers or not request.config.option.write_docs, "the page names ZipNN as a peer: install it"
    size = contest(case, direction, array, peers, rounds)
    if "AVX2" not in part:
        smallest = min(peer[2] for peer in peers.values())
        record_sizes(f"{case}, % of the original", 100 * size / array.nbytes, 100 * smallest / array.nbytes, 2)


@pytest.mark.parametrize("part", ["16 MB", "whole"])
def test_float32_beside_a_copy(request, race, record, part):
    array = weights(request, "F32")
    if part != "whole":
        array = array[array.size // 2 :][: SLICE // 4].copy()
    result = race(partial(decompress_array, compress_array(array), threads=1), {"copy": array.copy})
    record("arrays", f"float32, {part}, against a plain copy", {"decode": result.ratio})


def made_up_scan():
    rng = np.random.default_rng(0)
    y, x = np.mgrid[-1:1:512j, -1:1:512j]
    texture = rng.normal(0, 6, (19, 512, 512)).cumsum(1).cumsum(2) / 50
    body = 900 + 300 * np.cos(9 * x * y) + texture + rng.normal(0, 3, texture.shape)
    return (body * (x * x + y * y < 0.8)).astype("<u2").tobytes()


@both_ways
def test_scan(contest, record_sizes, corpus, direction):
    image = np.frombuffer(corpus("mr", made_up_scan)[-19 * 512 * 512 * 2 :], "<u2").reshape(19, 512, 512)
    peers = {}
    if pcodec := installed("pcodec"):
        flat, config, codec = image.ravel(), pcodec.ChunkConfig(), pcodec.standalone
        packed = codec.simple_compress(flat, config)
        peers["pcodec"] = (lambda: codec.simple_compress(flat, config), lambda: codec.simple_decompress(packed))
    size = contest("`mr` as uint16 images", direction, image, peers, rounds=7)
    record_sizes("`mr`, bits an element", 8 * size / image.size, 8 * len(packed) / image.size, 3)


def word_ids(text, numbering):
    if not text:
        ids = zipf(30_000, 2_000_000)
    else:
        known = {}
        words = re.findall(rb"\w+|[^\w\s]", text)[:2_000_000]
        ids = np.array([known.setdefault(word, len(known)) for word in words])
    if numbering == "by frequency":
        ids = np.argsort(np.argsort(-np.bincount(ids), kind="stable"))[ids]
    elif numbering == "shuffled":
        ids = np.random.default_rng(0).permutation(1 << 16)[ids]
    return ids.astype(np.uint16)


@both_ways
@pytest.mark.parametrize("numbering", ["as first seen", "by frequency", "shuffled"])
def test_word_ids(contest, record_sizes, corpus, numbering, direction):
    ids = word_ids(corpus("dickens", bytes), numbering)
    peers = {}
    if zstandard := installed("zstandard"):
        encoder, decoder = zstandard.ZstdCompressor(3, write_checksum=True), zstandard.ZstdDecompressor()
        packed = encoder.compress(ids)
        peers["zstd -3"] = (lambda: encoder.compress(ids), lambda: decoder.decompress(packed))
    size = contest(f"word ids, {numbering}", direction, ids, peers)
    if direction == "encode":
        counts = np.unique(ids, return_counts=True)[1]
        ideal = (counts * np.log2(ids.size / counts)).sum() / 8
        record_sizes(f"word ids, {numbering}, size ÷ entropy", size / ideal, len(packed) / ideal, 3)


@both_ways
@pytest.mark.parametrize("size", [4 << 10, 64 << 10, 1 << 20])
def test_small_chunks(request, contest, size, direction):
    array = weights(request, "F32")
    array = array[array.size // 2 :][: size // 4].copy()
    contest(f"float32, {size >> 10:,} KiB", direction, array, float_peers(array, None))
