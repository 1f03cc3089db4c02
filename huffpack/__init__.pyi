# For type checkers, which cannot follow the lazy loading in __init__.py.

from huffpack import dask as dask
from huffpack import fsspec as fsspec
from huffpack import numcodecs as numcodecs
from huffpack import report as report
from huffpack import tables as tables
from huffpack import torch as torch
from huffpack import zarr as zarr
from huffpack.codes.code import Code
from huffpack.codes.coding.bitstream import BitReader, BitWriter
from huffpack.codes.messages.codec import MessageCodec
from huffpack.codes.stats import CodeStats
from huffpack.codes.symbols import ESCAPE
from huffpack.compression.arrays.ndarrays import compress_array, decompress_array
from huffpack.compression.buffers import compress, decompress, decompress_into
from huffpack.compression.files.opening import HuffpackFile, open
from huffpack.compression.files.whole import compress_file, decompress_file
from huffpack.compression.incremental import FLUSH_BLOCK, FLUSH_FRAME, Compressor, Decompressor
from huffpack.compression.models.tensorfile import TensorFile, open_tensors
from huffpack.errors import HuffpackError, TruncatedError
from huffpack.info.counting.observations import counts, window_counts
from huffpack.info.counting.tally import Counts
from huffpack.info.language.evaluation import Evaluation
from huffpack.info.language.model import NgramModel, SmoothingWarning
from huffpack.info.measures.continuous import differential_entropy, entropy_power, gaussian_entropy
from huffpack.info.measures.discrete import distribution_perplexity, entropy, perplexity, renyi_entropy, surprisal
from huffpack.info.measures.divergences import cross_entropy, js_divergence, kl_divergence
from huffpack.info.measures.estimates import Estimate, estimate_entropy
from huffpack.info.measures.matrix import mutual_information_matrix
from huffpack.info.measures.tables import (
    conditional_entropy,
    conditional_mutual_information,
    joint_entropy,
    mutual_information,
)
from huffpack.info.sequences.context import (
    context_entropies,
    context_entropy,
    entropy_rate,
    vocabulary_entropy,
    vocabulary_perplexity,
)
from huffpack.info.sequences.counter import NgramCounter
from huffpack.info.sequences.markov import MarkovSource
from huffpack.report.analysis import analyze, analyze_file
from huffpack.report.checking import check_code
from huffpack.report.results import Report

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
    "MarkovSource",
    "MessageCodec",
    "NgramCounter",
    "NgramModel",
    "Report",
    "SmoothingWarning",
    "TensorFile",
    "TruncatedError",
    "analyze",
    "analyze_file",
    "check_code",
    "compress",
    "compress_array",
    "compress_file",
    "conditional_entropy",
    "conditional_mutual_information",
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
    "mutual_information_matrix",
    "open",
    "open_tensors",
    "perplexity",
    "renyi_entropy",
    "surprisal",
    "vocabulary_entropy",
    "vocabulary_perplexity",
    "window_counts",
]
__version__: str

def get_include() -> str: ...
