"""The codes that Huffman's is compared with: fixed-length, Shannon's, Fano's, and Huffman codes of blocks."""

import bisect
import itertools
import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from huffpack.codes import Code
from huffpack.codes.weights import as_integers

AnyWeights = Mapping[Any, Any] | Sequence[Any]

MAX_BLOCKS = 1 << 20
MAX_BLOCK_LENGTH = 20

_FINEST = 1 << 2200  # a denominator with room for the exact value of any float


def whole_weights(weights: AnyWeights | Code) -> dict[Any, int]:
    """Integers in the proportions of the weights, heaviest first and ties in symbol order, without the zeros."""
    code = weights if isinstance(weights, Code) else Code.from_weights(weights)  # which checks them
    if code.weights is None:
        raise ValueError("this code was not made from weights")
    values = list(code.weights.values())
    # Exact integers would be too long for thousands of unlike fractions. Rounding those changes no digit that is shown.
    integers = as_integers(values) or [math.ceil(Fraction(value) * _FINEST) for value in values]
    scaled = dict(zip(code.weights, integers, strict=True))
    return dict(sorted(scaled.items(), key=lambda item: -item[1]))


def fixed_code(weights: AnyWeights) -> Code:
    """Numbers the symbols, heaviest first, in ⌈log2 n⌉ bits each."""
    return Code.from_codewords(fixed_codewords(whole_weights(weights)))


def shannon_code(weights: AnyWeights) -> Code:
    """Shannon's code: the first ⌈−log2 p⌉ binary digits of the summed probability of all heavier symbols."""
    return Code.from_codewords(shannon_codewords(whole_weights(weights)))


def fano_code(weights: AnyWeights) -> Code:
    """Fano's code: sort the symbols, and cut the list where its two parts weigh most alike, again and again."""
    return Code.from_codewords(fano_codewords(whole_weights(weights)))


def fixed_codewords(weights: Mapping[Any, int]) -> dict[Any, str]:
    length = max(1, (len(weights) - 1).bit_length())
    return {symbol: f"{rank:0{length}b}" for rank, symbol in enumerate(weights)}


def shannon_codewords(weights: Mapping[Any, int]) -> dict[Any, str]:
    total, before = sum(weights.values()), 0
    codewords = {}
    for symbol, weight in weights.items():
        length = max(1, ((total - 1) // weight).bit_length())  # the least with weight * 2**length >= total
        codewords[symbol] = f"{(before << length) // total:0{length}b}"
        before += weight
    return codewords


def fano_codewords(weights: Mapping[Any, int]) -> dict[Any, str]:
    before = [0, *itertools.accumulate(weights.values())]
    codewords = []
    pending = [(0, len(weights), "")]
    while pending:
        start, stop, prefix = pending.pop()
        if stop - start == 1:
            codewords.append(prefix or "0")
            continue
        twice_middle = before[start] + before[stop]
        cut = bisect.bisect_right(before, twice_middle // 2, start + 1, stop - 1)
        if cut > start + 1 and twice_middle - 2 * before[cut - 1] <= abs(2 * before[cut] - twice_middle):
            cut -= 1
        pending += [(cut, stop, prefix + "1"), (start, cut, prefix + "0")]
    return dict(zip(weights, codewords, strict=True))


def longest_block(alphabet_size: int, max_blocks: int = MAX_BLOCKS) -> int:
    """The most symbols in a block that leave at most `max_blocks` different blocks; at least 1."""
    return max((k for k in range(1, MAX_BLOCK_LENGTH + 1) if alphabet_size**k <= max_blocks), default=1)


def block_code_lengths(weights: AnyWeights | Code, max_block: int) -> dict[int, float]:
    """{k: bits a symbol} of the Huffman code for blocks of k independent symbols, for k from 1 to `max_block`.

    Each lies in [H, H + 1/k]. ValueError if there would be more than 2**20 blocks, or more than 20 symbols in one.
    """
    whole = list(whole_weights(weights).values())
    limit = longest_block(len(whole))
    if not 1 <= max_block <= limit:
        raise ValueError(f"with {len(whole):,} symbols, a block can hold 1 to {limit} of them, not {max_block}")
    total = sum(whole)
    single = np.array([weight / total for weight in whole])
    blocks = itertools.accumulate(itertools.repeat(single, max_block), np.kron)
    return {k: Code.from_weights(p).stats().average_length / k for k, p in enumerate(blocks, 1)}
