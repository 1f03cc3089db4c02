# For type checkers, which cannot follow the lazy loading in __init__.py.

from huffpack import dask as dask
from huffpack import fsspec as fsspec
from huffpack import numcodecs as numcodecs
from huffpack import report as report
from huffpack import tables as tables
from huffpack import zarr as zarr
from huffpack.codec.arrays import compress_array, decompress_array
from huffpack.codec.buffers import compress, decompress, decompress_into
from huffpack.codec.files import HuffpackFile, open
from huffpack.codec.streams import FLUSH_BLOCK, FLUSH_FRAME, Compressor, Decompressor
from huffpack.codec.tensors import TensorFile, open_tensors
from huffpack.codec.wholefiles import compress_file, decompress_file
from huffpack.codes import ESCAPE, BitReader, BitWriter, Code, CodeStats
from huffpack.errors import HuffpackError, TruncatedError
from huffpack.info import (
    Counts,
    Estimate,
    Evaluation,
    NgramCounter,
    NgramModel,
    SmoothingWarning,
    conditional_entropy,
    context_entropies,
    context_entropy,
    counts,
    cross_entropy,
    differential_entropy,
    distribution_perplexity,
    entropy,
    entropy_power,
    entropy_rate,
    estimate_entropy,
    gaussian_entropy,
    joint_entropy,
    js_divergence,
    kl_divergence,
    mutual_information,
    perplexity,
    surprisal,
    vocabulary_entropy,
    vocabulary_perplexity,
    window_counts,
)
from huffpack.report import Report, analyze, analyze_file

__all__ = [
    "ESCAPE",
    "FLUSH_BLOCK",
    "FLUSH_FRAME",
    "BitReader",
    "BitWriter",
    "Code",
    "CodeStats",
    "Compressor",
    "Counts",
    "Decompressor",
    "Estimate",
    "Evaluation",
    "HuffpackError",
    "HuffpackFile",
    "NgramCounter",
    "NgramModel",
    "Report",
    "SmoothingWarning",
    "TensorFile",
    "TruncatedError",
    "analyze",
    "analyze_file",
    "compress",
    "compress_array",
    "compress_file",
    "conditional_entropy",
    "context_entropies",
    "context_entropy",
    "counts",
    "cross_entropy",
    "decompress",
    "decompress_array",
    "decompress_file",
    "decompress_into",
    "differential_entropy",
    "distribution_perplexity",
    "entropy",
    "entropy_power",
    "entropy_rate",
    "estimate_entropy",
    "gaussian_entropy",
    "get_include",
    "joint_entropy",
    "js_divergence",
    "kl_divergence",
    "mutual_information",
    "open",
    "open_tensors",
    "perplexity",
    "surprisal",
    "vocabulary_entropy",
    "vocabulary_perplexity",
    "window_counts",
]
__version__: str

def get_include() -> str: ...
