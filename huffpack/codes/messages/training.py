"""Learns tokens from a sample, and gives them code lengths.

Each round parses the sample with the tokens so far, just as the encoder would. It drops those that do not pay, and
joins the neighbours that save the most bits as one token.

A token that was seen only once or twice may never come again; similar text will then need its *parts*, the tokens that
spell it when it is not taken whole. So each token hands a little of its count down to its parts. That keeps them alive,
with fair codewords, even where longer tokens hide them in the whole sample.

Only the basic operations of floating point are used, which round alike on every CPU.
"""

from typing import NamedTuple

import numpy as np

from huffpack.codes.builder import optimal_lengths
from huffpack.codes.messages import storage
from huffpack.codes.messages.matcher import Matcher
from huffpack.codes.messages.sampling import Texts
from huffpack.info.counting.numbering import Array

DEFAULT_MAX_TOKENS = 1 << 14
_DEFAULT_SAVED_SIZE = 110_000  # bytes; the limit grows in proportion for more than DEFAULT_MAX_TOKENS

# The bytes of the sample that each round reads. Early rounds find what is common, which a little of it shows.
_ROUND_SIZES = [kib << 10 for kib in (128, 128, 128, 192, 256, 384, 512, 512, 768, 1024, 1024, 1536, 2048, 2048)]
# In the first rounds no token grows over the start of a word. Otherwise a word is learned twice, with the space before
# it and with the space after it.
_WORD_ROUNDS = 6
_MIN_GROWTH = 1024  # a round may add this many tokens, or as many as there are
_MIN_PAIR_COUNT = 2
_MIN_GAIN = 12  # bits that a new token must save on the sample
_TOKEN_BITS = 1  # the time to code a token, as its price in bits
_RIVAL_RATIO = 3  # a pair waits while one that overlaps it gains this many times as much
_DISCOUNT = 0.7  # of a token's count, which goes to its parts
_GENERATIONS = 3  # parts hand down to their own parts, this many levels deep
_MIN_WEIGHT = 0.5  # of a token that stays
_USUAL_MAX_LENGTH = 16  # bits; a larger decoding table would fall out of the cache
_BYTES = [bytes([value]) for value in range(256)]
_IS_LETTER = np.array([byte.isalnum() or not byte.isascii() for byte in _BYTES])


class _Usage(NamedTuple):
    """How a parse of some texts uses the tokens."""

    numbers: Array
    """The texts' tokens, one after another."""
    ends: Array
    """Where each text ends in `numbers`."""
    counts: Array
    weights: Array
    """The counts, plus what longer tokens hand down."""
    worth: Array
    """About how many bits each token saves, against its parts. It is infinite for single bytes."""


def learn(sample: Texts, max_tokens: int) -> tuple[list[bytes], Array]:
    """Returns tokens in ascending order, and their code lengths."""
    tokens = _BYTES
    for done, size in enumerate(_ROUND_SIZES):
        usage = _measure(tokens, sample.head(size))
        kept = [tokens[number] for number in _best_tokens(usage, max_tokens).tolist()]
        limit = min(max(len(kept), _MIN_GROWTH), storage.MAX_TOKENS - len(kept))
        joined = _join_pairs(tokens, usage, limit, within_words=done < _WORD_ROUNDS)
        tokens = list(dict.fromkeys(kept + joined))
    usage = _measure(tokens, sample)
    numbers = sorted(_best_tokens(usage, max_tokens).tolist(), key=tokens.__getitem__)
    budget = _DEFAULT_SAVED_SIZE * max(max_tokens, DEFAULT_MAX_TOKENS) // DEFAULT_MAX_TOKENS
    tokens = _fit([tokens[number] for number in numbers], usage.worth[numbers], budget)
    return tokens, _code_lengths(_measure(tokens, sample).weights)


def _log2(values: Array) -> Array:
    """Within 0.01. Unlike numpy's, it gives the same result on every CPU."""
    fraction, exponent = np.frexp(values)
    logarithms: Array = exponent + (4 - 4 / 3 * fraction) * fraction - 8 / 3
    return logarithms


def _measure(tokens: list[bytes], texts: Texts) -> _Usage:
    n, matcher = len(tokens), Matcher(tokens)
    numbers, ends = texts.parse(matcher)
    counts = np.bincount(numbers, minlength=n).astype(np.float64)
    parts, part_ends = Texts.of(tokens).parse(matcher, split=True)
    part_counts = np.diff(part_ends, prepend=0)
    owners, is_byte = np.repeat(np.arange(n), part_counts), part_counts == 1

    weights = counts
    for _ in range(_GENERATIONS):
        handed_down = np.where(is_byte, 0, np.minimum(weights, _DISCOUNT))
        weights = counts + np.bincount(parts, handed_down[owners], n)
    lengths = _log2((len(numbers) + 1) / (weights + _MIN_WEIGHT)) + _TOKEN_BITS
    saving = np.maximum(np.bincount(owners, lengths[parts], n) - lengths, _TOKEN_BITS)
    return _Usage(numbers, ends, counts, weights, np.where(is_byte, np.inf, weights * saving))


def _best_tokens(usage: _Usage, limit: int) -> Array:
    """The numbers of at most `limit` tokens, the one of most worth first."""
    numbers = np.flatnonzero((usage.weights >= _MIN_WEIGHT) | (usage.worth == np.inf))
    return numbers[np.argsort(-usage.worth[numbers], kind="stable")[:limit]]


def _count_pairs(usage: _Usage) -> tuple[Array, Array, Array]:
    """The first token, the second, and the count of each pair of neighbours that is common enough."""
    pairs = usage.numbers[:-1].astype(np.uint32) << 16 | usage.numbers[1:]
    pairs, counts = np.unique(np.delete(pairs, usage.ends[:-1] - 1), return_counts=True)
    common = counts >= _MIN_PAIR_COUNT
    first, second = np.divmod(pairs[common].astype(np.intp), 1 << 16)
    return first, second, np.where(first == second, 0.5, 1) * counts[common]  # a run holds each token twice


def _join_pairs(tokens: list[bytes], usage: _Usage, limit: int, *, within_words: bool) -> list[bytes]:
    """At most `limit` new tokens, each made of two neighbours."""
    first, second, counts = _count_pairs(usage)
    # A pair saves bits as far as it is commoner than chance would make it.
    lift = counts * len(usage.numbers) / (usage.counts[first] * usage.counts[second])
    sizes = np.fromiter(map(len, tokens), np.intp)
    gains = counts * (np.maximum(_log2(lift), 0) + _TOKEN_BITS)
    gains[sizes[first] + sizes[second] > storage.MAX_TOKEN_SIZE] = 0
    if within_words:
        is_letter, ends = _IS_LETTER[np.frombuffer(b"".join(tokens), np.uint8)], np.cumsum(sizes)
        gains[~is_letter[ends - 1][first] & is_letter[ends - sizes][second]] = 0

    # In "abc", a new token "ab" would keep a better "bc" from ever being matched.
    best_from, best_to = np.zeros((2, len(tokens)))
    np.maximum.at(best_from, first, gains)
    np.maximum.at(best_to, second, gains)
    chosen = np.flatnonzero(
        (gains > _MIN_GAIN) & (gains * _RIVAL_RATIO >= np.maximum(best_to[first], best_from[second]))
    )
    chosen = chosen[np.argsort(-gains[chosen], kind="stable")[:limit]]
    return [tokens[a] + tokens[b] for a, b in zip(first[chosen].tolist(), second[chosen].tolist(), strict=True)]


def _fit(tokens: list[bytes], worth: Array, budget: int) -> list[bytes]:
    """Drops the tokens that are worth least for their room, until the saved codec has at most `budget` bytes."""
    while True:
        sizes, shared = np.fromiter(map(len, tokens), np.intp), storage.shared_sizes(tokens)
        excess = max(storage.saved_size(sizes, shared) - budget, int(sizes.sum()) - storage.MAX_TOTAL_SIZE)
        if excess <= 0:
            return tokens
        room = storage.BYTES_PER_TOKEN + sizes - np.maximum(shared, np.append(shared[1:], 0))
        order = np.argsort(worth / room, kind="stable")[: -storage.MIN_TOKENS]
        # Neighbours that both go free more than their own room, so the last steps are small.
        dropped = order[: np.searchsorted(np.cumsum(room[order]), min(excess, max(excess // 2, budget // 64))) + 1]
        kept = np.delete(np.arange(len(tokens)), dropped)
        tokens, worth = [tokens[number] for number in kept.tolist()], worth[kept]


def _code_lengths(weights: Array) -> Array:
    """Huffman's lengths, with one more leaf that keeps room for the mark of a raw message."""
    weights = np.maximum(weights - _DISCOUNT, (1 - _DISCOUNT) * weights) + _MIN_WEIGHT / 4
    weights = np.ceil(weights * 16).astype(np.uint64)
    limit = max(_USUAL_MAX_LENGTH, (len(weights) - 1).bit_length() + 2)
    mark = int(weights.sum()) >> storage.MARK_LENGTH
    while True:
        lengths = optimal_lengths(np.append(weights, np.uint64(mark))[:, None], limit)
        if lengths[-1] <= storage.MARK_LENGTH:
            return lengths[:-1]
        mark += mark // 4 + 1
