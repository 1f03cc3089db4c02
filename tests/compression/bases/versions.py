"""Seeded versions of one model."""

import io

import ml_dtypes
import numpy as np

from huffpack import decompress_file
from tests.compression.containers.files import packed, weights


def original(seed=0):
    return {
        "embedding": weights(2100, 300, dtype=ml_dtypes.bfloat16, seed=seed),
        "dense.weight": weights(300, 96, seed=seed + 1),
        "dense.bias": weights(96, seed=seed + 2),
        "norm.weight": 1 + weights(96, seed=seed + 3),
        "half": weights(77, 91, dtype=np.float16, seed=seed),
    }


def tuned(array, seed=99):
    noise = np.random.default_rng(seed).normal(0, 2e-4, array.shape)
    return (array.astype(np.float64) + noise).astype(array.dtype)


def fine_tune(tensors):
    return {name: tuned(array) for name, array in tensors.items()}


def as_base(base):
    return io.BytesIO(base) if isinstance(base, bytes) else base


def restored(archive, base, **options):
    out = io.BytesIO()
    decompress_file(io.BytesIO(archive), out, base=as_base(base), **options)
    return out.getvalue()


def against(data, base, **options):
    """The archive, once it is known to give the data back."""
    archive = packed(data, base=as_base(base), **options)
    assert restored(archive, base) == data
    return archive


def gain(data, base):
    return len(against(data, base)) / len(packed(data))
