"""How close a code comes to the entropy of a source."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from huffpack.info import entropy
from huffpack.info.symbols import Array


@dataclass(frozen=True, slots=True)
class CodeStats:
    """What a code costs on a source, in bits a symbol. Symbols of weight zero do not count."""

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

    @classmethod
    def _of(cls, weights: Array, costs: Array, lengths: Array) -> Self:
        """From a source's float weights, the bits that each of its symbols takes, and all the code's lengths."""
        weights = np.ldexp(weights, -math.frexp(weights.max())[1])  # exactly, so that no sum overflows
        h = float(entropy(weights))
        if np.isinf(costs).any():
            average = variance = math.inf
        else:
            total = weights.sum()
            average = float((weights * costs).sum() / total)
            variance = float((weights * (costs - average) ** 2).sum() / total)
        return cls(
            alphabet_size=len(weights),
            entropy=h,
            max_entropy=math.log2(len(weights)),
            average_length=average,
            efficiency=min(h / average, 1.0),  # only rounding can put H above L
            redundancy=max(average - h, 0.0),
            perplexity=2.0**h,
            kraft_sum=math.fsum(math.ldexp(count, -bits) for bits, count in enumerate(np.bincount(lengths).tolist())),
            length_variance=variance,
        )
