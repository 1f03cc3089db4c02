"""Huffman coding at gigabytes a second, and the entropy measures that explain it.

Names load on first use, so that compressing bytes imports neither numpy nor bitarray.
"""

import os

from huffpack.loading import lazy_names

__version__ = "2.0.0"

_NAMES = {
    "codes.code": "Code",
    "codes.coding.bitstream": "BitReader BitWriter",
    "codes.messages.codec": "MessageCodec",
    "codes.stats": "CodeStats",
    "codes.symbols": "ESCAPE",
    "compression.arrays.ndarrays": "compress_array decompress_array",
    "compression.buffers": "compress decompress decompress_into",
    "compression.files.opening": "HuffpackFile open",
    "compression.files.whole": "compress_file decompress_file",
    "compression.incremental": "FLUSH_BLOCK FLUSH_FRAME Compressor Decompressor",
    "compression.models.tensorfile": "TensorFile open_tensors",
    "dask": "",
    "errors": "HuffpackError TruncatedError",
    "fsspec": "",
    "info.counting.observations": "counts window_counts",
    "info.counting.tally": "Counts",
    "info.language.evaluation": "Evaluation",
    "info.language.model": "NgramModel SmoothingWarning",
    "info.measures.continuous": "differential_entropy entropy_power gaussian_entropy",
    "info.measures.discrete": "distribution_perplexity entropy perplexity renyi_entropy surprisal",
    "info.measures.divergences": "cross_entropy js_divergence kl_divergence",
    "info.measures.estimates": "Estimate estimate_entropy",
    "info.measures.matrix": "mutual_information_matrix",
    "info.measures.tables": "conditional_entropy conditional_mutual_information joint_entropy mutual_information",
    "info.sequences.context": """context_entropies context_entropy entropy_rate vocabulary_entropy
        vocabulary_perplexity""",
    "info.sequences.counter": "NgramCounter",
    "info.sequences.markov": "MarkovSource",
    "numcodecs": "",
    "report": "",
    "report.analysis": "analyze analyze_file",
    "report.checking": "check_code",
    "report.results": "Report",
    "tables": "",
    "torch": "",
    "zarr": "",
}

__getattr__, __all__ = lazy_names(__name__, _NAMES)
__all__.append("get_include")


def get_include() -> str:
    """The folder of `huffpack.h` and `huffpack_api.pxd`, for extensions that use the native interface."""
    return os.path.join(os.path.dirname(__file__), "include")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
