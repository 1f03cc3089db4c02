"""Brings weights into the form that the heap takes, without rounding those that are exact."""

import contextlib
import math
import numbers
import sys
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np

from huffpack.codes.symbols import ESCAPE, arrange, describe
from huffpack.info.counting.numbering import Array, as_keys, objects
from huffpack.info.measures.distributions import Distribution, read_weights

MAX_SYMBOLS = (1 << 31) - 1
# Exact weights become integers of one width. Past this many bits in all, as with 1/k for 50,000 values of k, floats
# take their place.
EXACT_BITS = 1 << 30
MAX_INT64_TOTAL = 2.0**61  # twice the total must fit too
_FINEST = 1 << 2200  # a denominator with room for the exact value of any float
_LONGEST_DECIMAL = 10_000  # places; a few characters could otherwise stand for a ratio of gigabytes


def positive_weights(weights: Distribution, *, ordered: bool = True) -> tuple[tuple[Any, ...], Array]:
    """The symbols that have weight, in symbol order if `ordered`, and their int64, float64 or exact weights."""
    if isinstance(weights, Iterator):
        weights = list(weights)
    checked = read_weights(weights)
    if checked.values.ndim != 1:
        raise ValueError(f"weights must have one dimension, but have the shape {checked.values.shape}")
    values = checked.values
    if len(values) > MAX_SYMBOLS:
        raise ValueError(f"a code has at most {MAX_SYMBOLS:,} symbols")
    if values.dtype.kind == "f" and all(isinstance(value, numbers.Rational | Decimal) for value in _given(weights)):
        values = objects(int(value) if isinstance(value, np.integer) else value for value in _given(weights))
        for position, value in enumerate(values):
            if isinstance(value, Decimal) and value and value.adjusted() < -_LONGEST_DECIMAL:
                raise ValueError(f"{checked.name(position)} is {value}; the least Decimal is 1e-{_LONGEST_DECIMAL}")
    if checked.symbols is None:
        kept = np.flatnonzero(values)
        return tuple(kept.tolist()), values[kept]
    if not ordered:
        kept = np.flatnonzero(values)
        return tuple(as_keys(checked.symbols[kept])), values[kept]
    symbols, order = arrange(as_keys(checked.symbols))
    order = order[values[order] > 0]
    return select(symbols, order), values[order]


def select(symbols: list[Any], order: Array) -> tuple[Any, ...]:
    """The symbols at these positions."""
    return tuple(objects(symbols)[order].tolist())


def _given(weights: Any) -> Iterable[Any]:
    """The weights as the caller's own objects, before any conversion."""
    if isinstance(weights, Mapping):
        return weights.values()
    return weights if isinstance(weights, Iterable) else np.ravel(weights)


def with_escape(symbols: tuple[Any, ...], weights: Array, escape: Any) -> tuple[tuple[Any, ...], Array]:
    """Adds ESCAPE with the weight `escape`, or with an estimate if that is True."""
    if isinstance(escape, np.bool_):
        escape = bool(escape)
    if symbols[-1] is ESCAPE:
        if escape is True:
            return symbols, weights
        raise ValueError("the escape has two weights: its own entry and the argument `escape`")
    if escape is not True:
        if not (isinstance(escape, numbers.Real | Decimal) and 0 < float(escape) < math.inf):
            raise ValueError(f"escape must be True, False or a positive weight, not {describe(escape)}")
    elif weights.dtype.kind == "i":
        # Good and Turing's estimate: new symbols are about as common as those that were seen only once.
        escape = max(1, int(np.count_nonzero(weights == 1)))
    else:
        escape = weights.min()
    return (*symbols, ESCAPE), np.append(weights, escape)


def heap_rows(weights: Array, max_length: int | None) -> Array:
    """One row a weight, in a type that holds the greatest sum that the builders form."""
    terms = len(weights) * min(max_length or 1, len(weights))
    if weights.dtype.kind == "i" and int(weights.max()) * terms < 1 << 64:
        return weights.astype(np.uint64)[:, None]
    if weights.dtype.kind != "f" and (integers := as_integers(weights.tolist())):
        width = (max(integers) * terms).bit_length() // 64 + 1
        limbs = b"".join([integer.to_bytes(8 * width, "little") for integer in integers])
        return np.frombuffer(limbs, np.uint64).reshape(-1, width)
    floats = _relative_floats(weights)
    # Scaling by a power of two changes no comparison.
    return (floats * 2.0**-64 if floats.max() > 2.0**950 else floats)[:, None]


def scaled_floats(weights: Array) -> Array:
    """float64 weights in the same proportions, none above 1."""
    floats = _relative_floats(weights)
    return np.ldexp(floats, -math.frexp(floats.max())[1], out=floats)  # a power of two, which rounds nothing


def _relative_floats(weights: Array) -> Array:
    """float64 weights in the same proportions."""
    with contextlib.suppress(OverflowError):
        floats = weights.astype(np.float64)
        if weights.dtype.kind != "O" or sys.float_info.min <= floats.min() <= floats.max() < math.inf:
            return floats
    greatest = Fraction(weights.max())
    return np.array([float(Fraction(weight) / greatest) for weight in weights])


def whole_weights(weights: Array) -> Array:
    """Integers in the same proportions, in a type that holds twice their sum."""
    if weights.dtype.kind == "i" and weights.sum(dtype=float) <= MAX_INT64_TOTAL:
        return weights
    values = weights.tolist()
    # Exact integers would be too long for thousands of unlike fractions. Rounding changes no digit that is shown.
    if set(map(type, values)) != {int}:
        values = as_integers(values) or [math.ceil(Fraction(value) * _FINEST) for value in values]
    return np.array(values, object)


def as_integers(weights: list[Any]) -> list[int] | None:
    """Integers in exactly the same proportions, or None if they would pass EXACT_BITS."""
    ratios = [weight.as_integer_ratio() for weight in weights]
    allowance = EXACT_BITS // len(ratios) - max(numerator for numerator, _ in ratios).bit_length()
    scale = 1
    for denominator in {denominator for _, denominator in ratios}:
        scale = math.lcm(scale, denominator)
        if scale.bit_length() > allowance:
            return None
    return [numerator * (scale // denominator) for numerator, denominator in ratios]
