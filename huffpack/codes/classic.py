"""The codes that Huffman's is compared with: fixed-length, Shannon's, Fano's, and Huffman codes of blocks."""

import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from huffpack.codes.builder import optimal_lengths
from huffpack.codes.code import Code
from huffpack.codes.exact_weights import as_integers, scaled_floats
from huffpack.codes.stats import CodeStats, rate_code
from huffpack.info.counting.numbering import Array

AnyWeights = Mapping[Any, Any] | Sequence[Any]

MAX_BLOCKS = 1 << 20
MAX_BLOCK_LENGTH = 20

_MAX_INT64_TOTAL = 2.0**61  # twice the total must fit too
_FINEST = 1 << 2200  # a denominator with room for the exact value of any float


class Ranking(NamedTuple):
    """A code's symbols, heaviest first and ties in symbol order. Arrays keep a million of them small."""

    positions: Array  # in `code.symbols`
    weights: Array  # integers in the proportions of the weights
    total: int


def own_weights(code: Code) -> Array:
    """The values of `code.weights`, without the cost of a mapping."""
    if code._weights is None:
        raise ValueError("this code was not made from weights")
    return code._weights[: len(code) - code.has_escape]


def rank(code: Code) -> Ranking:
    whole = own_weights(code)
    if whole.dtype.kind != "i" or whole.sum(dtype=float) > _MAX_INT64_TOTAL:
        values = whole.tolist()
        # Exact integers would be too long for thousands of unlike fractions. Rounding changes no digit that is shown.
        if set(map(type, values)) != {int}:
            values = as_integers(values) or [math.ceil(Fraction(value) * _FINEST) for value in values]
        whole = np.array(values, object)
    positions = np.argsort(-whole, kind="stable")
    return Ranking(positions, whole[positions], int(whole.sum()))


def fixed_code(weights: AnyWeights) -> Code:
    """Numbers the symbols, heaviest first, in ⌈log2 n⌉ bits each."""
    return rival_code("fixed", Code.from_weights(weights))


def shannon_code(weights: AnyWeights) -> Code:
    """Shannon's code: the first ⌈−log2 p⌉ binary digits of the summed probability of all heavier symbols."""
    return rival_code("Shannon", Code.from_weights(weights))


def fano_code(weights: AnyWeights) -> Code:
    """Fano's code: sort the symbols, and cut the list where its two parts weigh most alike, again and again."""
    return rival_code("Fano", Code.from_weights(weights))


def _fixed_lengths(ranking: Ranking) -> Array:
    return np.full(len(ranking.weights), max(1, (len(ranking.weights) - 1).bit_length()), np.uint32)


def _shannon_lengths(ranking: Ranking) -> Array:
    """For each weight, the least length with weight * 2**length >= total."""
    ratios = ((ranking.total - 1) // weight for weight in map(int, ranking.weights))
    return np.fromiter(map(int.bit_length, ratios), np.uint32).clip(1)


def _fano_lengths(ranking: Ranking) -> Array:
    """Cuts all the parts of one level at once. Of two equally good cuts, the earlier wins."""
    before = np.append(0, ranking.weights.cumsum())
    lengths = np.ones(len(ranking.weights), np.uint32)
    starts, stops, depth = np.array([0]), np.array([len(lengths)]), 0
    while len(starts):
        single = stops - starts == 1
        lengths[starts[single]] = max(1, depth)
        starts, stops, depth = starts[~single], stops[~single], depth + 1
        twice_middle = before[starts] + before[stops]
        cuts = before.searchsorted(twice_middle // 2, "right").clip(starts + 1, stops - 1)
        cuts -= (cuts > starts + 1) & (twice_middle - 2 * before[cuts - 1] <= abs(2 * before[cuts] - twice_middle))
        starts, stops = np.column_stack([starts, cuts]).ravel(), np.column_stack([cuts, stops]).ravel()
    return lengths


LENGTHS = {"Fano": _fano_lengths, "Shannon": _shannon_lengths, "fixed": _fixed_lengths}


def rival_codewords(name: str, ranking: Ranking, lengths: Array) -> list[str]:
    """Each codeword is the first digits of the share of the symbols before it.

    In Shannon's code a symbol's share is its probability, and in the others 2**-length.
    """
    bits = lengths.tolist()
    total = ranking.total if name == "Shannon" else 1 << max(bits)
    shares = ranking.weights.tolist() if name == "Shannon" else [total >> length for length in bits]
    starts = itertools.accumulate(shares, initial=0)
    return [f"{(before << length) // total:0{length}b}" for before, length in zip(starts, bits, strict=False)]


def rival_code(name: str, code: Code) -> Code:
    ranking = rank(code)
    codewords = rival_codewords(name, ranking, LENGTHS[name](ranking))
    return Code.from_codewords({code.symbols[i]: word for i, word in zip(ranking.positions, codewords, strict=True)})


def rate_lengths(ranking: Ranking, lengths: Array) -> CodeStats:
    return rate_code(scaled_floats(ranking.weights), lengths.astype(np.float64), lengths)


def longest_block(alphabet_size: int, max_blocks: int = MAX_BLOCKS) -> int:
    """The most symbols in a block that leave at most `max_blocks` different blocks; at least 1."""
    return max((k for k in range(1, MAX_BLOCK_LENGTH + 1) if alphabet_size**k <= max_blocks), default=1)


def block_code_lengths(weights: AnyWeights | Code, max_block: int) -> dict[int, float]:
    """{k: bits a symbol} of the Huffman code for blocks of k independent symbols, for k from 1 to `max_block`.

    Each lies in [H, H + 1/k]. ValueError if there would be more than 2**20 blocks, or more than 20 symbols in one.
    """
    code = weights if isinstance(weights, Code) else Code.from_weights(weights)
    single = scaled_floats(own_weights(code))
    limit = longest_block(len(single))
    if not 1 <= max_block <= limit:
        raise ValueError(f"with {len(single):,} symbols, a block can hold 1 to {limit} of them, not {max_block}")
    blocks = itertools.accumulate(itertools.repeat(single / single.sum(), max_block), np.kron)
    return {k: float(p @ optimal_lengths(p[:, None], None).clip(1)) / k for k, p in enumerate(blocks, 1)}
