"""The codes that Huffman's is compared with: Fano's, Shannon's, Shannon-Fano-Elias, fixed-length and block codes."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from huffpack.codes.code import Code
from huffpack.codes.exact_weights import scaled_floats, whole_weights
from huffpack.codes.radix import check_radix, codeword_lengths, in_digits
from huffpack.codes.stats import CodeStats, rate_code
from huffpack.codes.symbols import plain_symbol
from huffpack.info.counting.numbering import Array

AnyWeights = Mapping[Any, Any] | Sequence[Any]

MAX_BLOCKS = 1 << 20
MAX_BLOCK_LENGTH = 20

FANO, SHANNON, ELIAS, FIXED = "Fano", "Shannon", "Shannon-Fano-Elias", "fixed"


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
    whole = whole_weights(own_weights(code))
    positions = np.argsort(-whole, kind="stable")
    return Ranking(positions, whole[positions], int(whole.sum()))


def given_order(weights: AnyWeights) -> tuple[Any, ...]:
    """The symbols of a mapping as they stand. Those of a sequence are in order anyway."""
    return tuple(weights.keys()) if hasattr(weights, "keys") else ()


def fixed_code(weights: AnyWeights) -> Code:
    """Numbers the symbols, heaviest first, in ⌈log2 n⌉ bits each."""
    return Rivals(Code.from_weights(weights)).code(FIXED)


def shannon_code(weights: AnyWeights) -> Code:
    """Shannon's code: the first ⌈−log2 p⌉ binary digits of the summed probability of all heavier symbols."""
    return Rivals(Code.from_weights(weights)).code(SHANNON)


def fano_code(weights: AnyWeights) -> Code:
    """Fano's code: sort the symbols, and cut the list where its two parts weigh most alike, again and again."""
    return Rivals(Code.from_weights(weights)).code(FANO)


def shannon_fano_elias_code(weights: AnyWeights) -> Code:
    """The first ⌈−log2 p⌉ + 1 binary digits of p/2 plus the probability of all symbols that were given earlier."""
    return Rivals(Code.from_weights(weights), order=given_order(weights)).code(ELIAS)


class Rivals:
    """The other codes for a Huffman code's source. Their lengths and codewords come heaviest symbol first.

    `order` is that of the symbols in the Shannon-Fano-Elias code, which does not sort them.
    """

    def __init__(self, code: Code, radix: int = 2, order: Sequence[Any] = ()) -> None:
        self._symbols, self._radix, self._order = code.symbols, radix, order
        self.ranking = rank(code)

    @functools.cached_property
    def lengths(self) -> dict[str, Array]:
        """By the name of the code. Fano's is binary only."""
        _, weights, total = self.ranking
        rounded_up = _digit_counts((total - 1) // weights, self._radix)  # the least l with weight * radix**l >= total
        fixed = _digit_counts(np.array([len(weights) - 1]), self._radix).clip(1).repeat(len(weights))
        fano = {FANO: _fano_lengths(self.ranking)} if self._radix == 2 else {}
        return {**fano, SHANNON: rounded_up.clip(1), ELIAS: rounded_up + 1, FIXED: fixed}

    def stats(self, name: str) -> CodeStats:
        lengths = self.lengths[name]
        return rate_code(scaled_floats(self.ranking.weights), lengths.astype(np.float64), lengths, self._radix)

    def codewords(self, name: str) -> list[str]:
        """Each symbol has an interval of [0, 1), and its codeword is the first digits of a point in that."""
        radix, lengths = self._radix, self.lengths[name].tolist()
        points, total = self._midpoints() if name == ELIAS else self._starts(name)
        return [in_digits(x * radix**n // total, n, radix) for x, n in zip(points, lengths, strict=True)]

    def code(self, name: str) -> Code:
        symbols = (self._symbols[i] for i in self.ranking.positions)
        return Code.from_codewords(dict(zip(symbols, self.codewords(name), strict=True)))

    def _starts(self, name: str) -> tuple[list[int], int]:
        """In Shannon's code an interval is as wide as its symbol is likely, and in the others radix**-length."""
        if name == SHANNON:
            widths, total = self.ranking.weights.tolist(), self.ranking.total
        else:
            longest = int(self.lengths[name].max())
            widths, total = [self._radix ** (longest - n) for n in self.lengths[name].tolist()], self._radix**longest
        return list(itertools.accumulate(widths[:-1], initial=0)), total

    def _midpoints(self) -> tuple[list[int], int]:
        positions, weights, total = self.ranking
        places = {plain_symbol(symbol): place for place, symbol in enumerate(self._order)}
        order = np.argsort([places.get(self._symbols[i], i) for i in positions.tolist()])
        twice = np.empty_like(weights)
        twice[order] = 2 * weights[order].cumsum() - weights[order]
        return twice.tolist(), 2 * total


def _digit_counts(numbers: Array, radix: int) -> Array:
    """How many digits each whole number has. 0 has none."""
    powers, greatest = [1], max(1, int(numbers.max()))
    while powers[-1] * radix <= greatest:
        powers.append(powers[-1] * radix)
    return np.array(powers, numbers.dtype).searchsorted(numbers, "right").astype(np.uint32)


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


def longest_block(alphabet_size: int, max_blocks: int = MAX_BLOCKS) -> int:
    """The most symbols in a block that leave at most `max_blocks` different blocks; at least 1."""
    return max((k for k in range(1, MAX_BLOCK_LENGTH + 1) if alphabet_size**k <= max_blocks), default=1)


def block_code_lengths(weights: AnyWeights | Code, max_block: int, *, radix: int = 2) -> dict[int, float]:
    """{k: digits a symbol} of the Huffman code for blocks of k independent symbols, for k from 1 to `max_block`.

    Each lies in [H, H + 1/k]. ValueError if there would be more than 2**20 blocks, or more than 20 symbols in one.
    """
    code = weights if isinstance(weights, Code) else Code.from_weights(weights)
    single = scaled_floats(own_weights(code))
    limit, radix = longest_block(len(single)), check_radix(radix)
    if not 1 <= max_block <= limit:
        raise ValueError(f"with {len(single):,} symbols, a block can hold 1 to {limit} of them, not {max_block}")
    blocks = itertools.accumulate(itertools.repeat(single / single.sum(), max_block), np.kron)
    return {k: float(p @ codeword_lengths(p, radix)) / k for k, p in enumerate(blocks, 1)}
