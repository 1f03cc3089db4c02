"""How close a code comes to the entropy of a source.

It imports no numpy, since a report on bytes would wait longer for that than for its own work.
"""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from huffpack.codes.costs import huffman_lengths, kraft_sum, mean_and_variance
from huffpack.info.measures.shannon import shannon_entropy, total_weight


@dataclass(frozen=True)
class CodeStats:
    """What a code costs on a source, in bits a symbol. Symbols of weight zero do not count.

    For a code of radix D, the figures are in its digits, and D takes the place of 2.
    """

    __module__ = "huffpack"

    alphabet_size: int
    """n, the number of the source's symbols."""
    entropy: float
    """H."""
    max_entropy: float
    """log2 n."""
    average_length: float
    """L. It is infinite if the source has a symbol that the code cannot write."""
    efficiency: float
    """H / L."""
    redundancy: float
    """L − H."""
    perplexity: float
    """2^H."""
    kraft_sum: float
    """The sum of 2^−length over all of the code's codewords: 1 for a complete code."""
    length_variance: float
    """The variance of the length of one symbol."""


def rate_code(weights: Any, costs: Any, lengths: Any, radix: int = 2) -> CodeStats:
    """From buffers: a source's weights and the digits that each of its symbols takes, as float64, and all the code's
    lengths, as uint32. The weights must be far enough below the greatest float that no sum overflows.
    """
    total = total_weight(weights)
    max_entropy = math.log2(len(weights)) / math.log2(radix)
    # Only rounding could put H above log2 n, or above L.
    entropy = min(shannon_entropy(weights, total) / math.log(radix), max_entropy)
    average, variance = mean_and_variance(weights, costs, total)
    return CodeStats(
        alphabet_size=len(weights),
        entropy=entropy,
        max_entropy=max_entropy,
        average_length=average,
        efficiency=min(entropy / average, 1.0),
        redundancy=max(average - entropy, 0.0),
        perplexity=min(float(radix) ** entropy, float(len(weights))),
        kraft_sum=kraft_sum(lengths, radix),
        length_variance=variance,
    )


def rate_huffman_code(counts: Sequence[int]) -> CodeStats:
    """What `Code.from_weights(counts).stats()` gives for positive counts. With none, nothing is coded or wasted."""
    if not counts:
        return CodeStats(0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0)
    lengths = huffman_lengths(array("Q", counts))
    return rate_code(array("d", counts), array("d", lengths), lengths)
