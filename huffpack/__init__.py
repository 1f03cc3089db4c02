"""Huffman coding at gigabytes a second, and the entropy measures that explain it.

Names load on first use, so that compressing bytes imports neither numpy nor bitarray.
"""

import os
import sys

__version__ = "1.0.0"

_NAMES = {
    "errors": "HuffpackError TruncatedError",
    "codec.buffers": "compress decompress decompress_into",
    "codec.arrays": "compress_array decompress_array",
    "codec.tensors": "TensorFile open_tensors",
    "codec.wholefiles": "compress_file decompress_file",
    "codec.streams": "Compressor Decompressor FLUSH_BLOCK FLUSH_FRAME",
    "codec.files": "HuffpackFile open",
    "codes": "BitReader BitWriter Code CodeStats ESCAPE",
    "info": """Counts conditional_entropy context_entropy counts cross_entropy differential_entropy
        distribution_perplexity entropy entropy_power entropy_rate gaussian_entropy joint_entropy js_divergence
        kl_divergence mutual_information perplexity surprisal vocabulary_entropy NgramModel
        Estimate Evaluation NgramCounter SmoothingWarning context_entropies estimate_entropy vocabulary_perplexity
        window_counts""",
    "report": "Report analyze analyze_file",
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names.split()}
_SUBMODULES = ("dask", "fsspec", "numcodecs", "report", "tables", "zarr")

__all__ = [*sorted(_MODULE_OF), "get_include"]


def get_include() -> str:
    """The folder of `huffpack.h` and `huffpack_api.pxd`, for extensions that use the native interface."""
    return os.path.join(os.path.dirname(__file__), "include")


def _load(module: str) -> object:
    __import__(f"huffpack.{module}")
    return sys.modules[f"huffpack.{module}"]


def __getattr__(name: str) -> object:
    if name in _SUBMODULES:
        return _load(name)
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'huffpack' has no attribute {name!r}")
    value = globals()[name] = getattr(_load(_MODULE_OF[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
