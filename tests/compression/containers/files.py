"""Seeded files of tensors: by the libraries that own the formats, and by hand where they would refuse."""

import io
import json

import ml_dtypes
import numpy as np
import safetensors.numpy

from huffpack.compression.files.whole import compress_file


def weights(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng(seed).normal(0, 0.02, shape).astype(dtype)


def model():
    """Tensors of several jobs, of one block, of a shared block, and of no bytes."""
    return {
        "embedding": weights(2100, 300, dtype=ml_dtypes.bfloat16),
        "dense.weight": weights(200, 96, seed=1),
        "dense.bias": weights(96, seed=2),
        "norm.weight": 1 + weights(96, seed=3),
        "half": weights(77, 91, dtype=np.float16),
        "positions": np.arange(3000),
        "mask": np.tri(99, dtype=bool),
        "step": np.array(7, np.int32),
        "nothing": np.zeros((3, 0), np.uint16),
    }


def saved(tensors, metadata=None):
    return safetensors.numpy.save(tensors, metadata)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def entry(dtype, shape, start, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


def forged(header, body=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + body


def forged_npy(text, body=b""):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode("latin-1") + body


def packed(data, **options):
    archive = io.BytesIO()
    compress_file(io.BytesIO(data), archive, **options)
    return archive.getvalue()


BODY = weights(4000).tobytes()

FALSE_HEADERS = {
    "gap": {"a": entry("F32", [1000], 0, 4000), "b": entry("F32", [2000], 8000, 16000)},
    "leading gap": {"a": entry("F32", [3999], 3, 15999)},
    "overlap": {"a": entry("F32", [3000], 0, 12000), "b": entry("F32", [2000], 8000, 16000)},
    "twins": {"a": entry("F32", [4000], 0, 16000), "b": entry("I32", [4000], 0, 16000)},
    "trailing bytes": {"a": entry("F32", [3000], 0, 12000)},
    "past the end": {"a": entry("F32", [2**58], 0, 2**60)},
    "starts past the end": {"a": entry("F32", [1000], 2**60, 2**60 + 4000)},
    "wrong shape": {"a": entry("F32", [2**40, 2**40], 0, 16000)},
    "wrong type": {"a": entry("F64", [4000], 0, 16000)},
    "ragged": {"a": entry("F64", [1000], 0, 8001), "b": entry("BF16", [1], 8001, 16000)},
    "unknown type": {"a": entry("F33", [4000], 0, 16000)},
    "numpy's type": {"a": entry("<f4", [4000], 0, 16000)},
    "numeric metadata": {"__metadata__": {"a": 1}, "a": entry("F32", [4000], 0, 16000)},
    "object type": {"a": entry("O", [2000], 0, 16000)},
}

MALFORMED_HEADERS = {
    "backwards": {"a": entry("F32", [4000], 16000, 0)},
    "negative offset": {"a": entry("F32", [4000], -8, 15992)},
    "bool offset": {"a": entry("F32", [4000], False, 16000)},
    "huge offset": {"a": entry("F32", [4000], 0, 2**63)},
    "a list for an entry": {"a": ["F32", [4000], 0, 16000]},
    "an entry for a header": entry("F32", [4000], 0, 16000),
    "negative shape": {"a": entry("F32", [-1, -4000], 0, 16000)},
    "float shape": {"a": entry("F32", [4000.0], 0, 16000)},
    "bool shape": {"a": entry("F32", [True, 4000], 0, 16000)},
    "many axes": {"a": entry("F32", [1] * 64 + [4000], 0, 16000)},
    "listed type": {"a": entry(["F32"], [4000], 0, 16000)},
    "no offsets": {"a": {"dtype": "F32", "shape": [4000]}},
    "no entry": {"a": "F32"},
    "cut JSON": b'{"a":{"dtype":"F32"',
    "no UTF-8": b'{"\xff":1}',
    "a list": b"    []",
    "deep": b'{"a":' + b"[" * 100_000 + b"]" * 100_000 + b"}",
    "long number": b'{"a":' + b"9" * 100_000 + b"}",
}
