"""Huffman's method for codewords in any number of digits.

A merge takes `radix` nodes. So that the last merge is full, dummy leaves of weight zero follow the symbols, and they
leave the heap first. With n leaves, dummies included, merge k makes node n + k.
"""

import operator
import string
import sys
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction

import numpy as np

from huffpack.codes.builder import merged_nodes, optimal_lengths
from huffpack.codes.exact_weights import MAX_INT64_TOTAL, heap_rows
from huffpack.info.counting.numbering import Array, objects

DIGITS = string.digits + string.ascii_lowercase


def check_radix(radix: int) -> int:
    if not 2 <= (radix := operator.index(radix)) <= len(DIGITS):
        raise ValueError(f"the radix must be from 2 to {len(DIGITS)}, not {radix}")
    return radix


def in_digits(value: int, length: int, radix: int) -> str:
    """`value` in exactly `length` digits."""
    if radix == 2:
        return f"{value:0{length}b}"
    digits = []
    for _ in range(length):
        value, digit = divmod(value, radix)
        digits.append(DIGITS[digit])
    return "".join(reversed(digits))


def dummy_count(symbols: int, radix: int) -> int:
    return (1 - symbols) % (radix - 1)


def _leaves(weights: Array, radix: int) -> Array:
    rows = heap_rows(weights, None)
    return np.pad(rows, ((0, dummies), (0, 0))) if (dummies := dummy_count(len(rows), radix)) else rows


def codeword_lengths(weights: Array, radix: int) -> Array:
    """The length of each weight's Huffman codeword. A lone symbol gets one digit."""
    return optimal_lengths(_leaves(weights, radix), None, radix)[: len(weights)].clip(1)


def huffman_merges(weights: Array, radix: int) -> Array:
    """A row for each merge, with its nodes in the order in which they left the heap."""
    return merged_nodes(_leaves(weights, radix), radix)


def leaf_count(merges: Array) -> int:
    return merges.size - len(merges) + 1


def rounds(merges: Array) -> Iterator[tuple[slice, Array]]:
    """Runs of merged nodes, with a view of their rows. All children of one run were made before it."""
    leaves = done = leaf_count(merges)
    newest = np.maximum.accumulate(merges.max(axis=1))
    while done < leaves + len(merges):
        stop = leaves + int(newest.searchsorted(np.uint32(done)))
        yield slice(done, stop), merges[done - leaves : stop - leaves]
        done = stop


def node_weights(weights: Array, merges: Array) -> Array:
    """The weight of every node, which is exact if those of the symbols are."""
    weights = _summable(weights)
    sums = np.zeros(merges.size + 1, weights.dtype)
    sums[: len(weights)] = weights
    for nodes, children in rounds(merges):
        sums[nodes] = sums[children].sum(axis=1)
    return sums


def _summable(weights: Array) -> Array:
    """Integers and floats may overflow, and a Decimal adds to no Fraction or float."""
    if weights.dtype.kind == "i":
        return weights if weights.sum(dtype=float) <= MAX_INT64_TOTAL else weights.astype(object)
    kinds = {float} if weights.dtype.kind == "f" else set(map(type, weights))
    if (Decimal in kinds and len(kinds) > 1) or (float in kinds and weights.max() > sys.float_info.max / len(weights)):
        return objects(map(Fraction, weights.tolist()))
    return weights
