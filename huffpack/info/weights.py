"""Reads and checks what users give as a distribution, and as the base of a logarithm."""

import math
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from huffpack.core.shannon import total_weight
from huffpack.info.symbols import Array, as_keys, is_masked, objects, unite
from huffpack.info.tally import Counts

Distribution = Mapping[Any, Any] | Iterable[Any]


class Weights(NamedTuple):
    """Finite weights, none negative and at least one positive."""

    symbols: Array | None
    """The keys of a mapping; None for a sequence, whose symbols are its indices."""
    values: Array
    """C-contiguous int64 or float64, in the shape given. It may be the caller's own array."""
    total: float
    """The sum, which is infinite if it overflows."""

    def probabilities(self) -> Array:
        """The weights divided by their sum, in a new array."""
        if self.total < math.inf:
            return self.values / self.total
        scaled: Array = self.values / self.values.max()
        scaled /= scaled.sum()
        return scaled

    def name(self, position: int) -> str:
        """How a message refers to the weight at a position of the flattened values."""
        return _name(self.symbols, self.values.shape, position)


def read_weights(weights: Distribution) -> Weights:
    """Checks a mapping, sequence or array of weights. A ValueError names the first weight that is not valid."""
    symbols, given = _split(weights)
    try:
        values = np.asarray(given)
    except ValueError:
        raise ValueError("weights must be numbers, or rows of numbers that are equally long") from None
    if values.ndim == 0:
        raise TypeError(f"expected a sequence, array or mapping of weights, not {weights!r}")
    if symbols is not None and values.ndim > 1:
        raise ValueError(f"{_name(symbols, values.shape, 0)} is {given[0]!r}, which is not a number")
    kind = values.dtype.kind
    if kind in "bi" or (kind == "u" and (values.itemsize < 8 or values.max(initial=0) < 1 << 63)):
        values = np.ascontiguousarray(values, np.int64)
    elif kind in "fu":
        values = np.ascontiguousarray(values, np.float64)
    else:
        values = _convert_objects(symbols, np.asarray(given, object))
    if not values.flags.aligned:
        values = values.copy()
    checked = Weights(symbols, values, total_weight(values))
    if not 0 < checked.total < math.inf:
        _find_fault(checked)
    return checked


def _split(weights: Any) -> tuple[Array | None, Any]:
    """The symbols, if there are any, and the weights in a form that numpy takes."""
    if type(weights) in (list, tuple, np.ndarray):
        return None, weights
    if isinstance(weights, Counts):
        return weights.symbols, weights.frequencies
    if isinstance(weights, str | bytes | bytearray | memoryview):
        raise TypeError(f"expected weights, not {type(weights).__name__}; count observations first, with counts(data)")
    if isinstance(weights, Mapping):
        return objects(weights), list(weights.values())
    if isinstance(weights, Set):
        raise TypeError("a set has no order and no repeats, so it cannot hold weights; use a list or a mapping")
    if hasattr(weights, "keys") and getattr(weights, "ndim", None) == 1:  # a pandas Series, as from value_counts()
        if len(set(weights.keys())) == len(weights):
            return objects(weights.keys()), np.asarray(weights)
    elif is_masked(weights):
        return None, weights.filled(0)
    return None, weights if hasattr(weights, "__array__") or not isinstance(weights, Iterable) else list(weights)


def _name(symbols: Array | None, shape: tuple[int, ...], position: int) -> str:
    if symbols is not None:
        return f"the weight of {as_keys(symbols[position : position + 1])[0]!r}"
    return f"the weight at index {', '.join(map(str, np.unravel_index(position, shape)))}"


def _convert_objects(symbols: Array | None, given: Array) -> Array:
    """Converts fractions, decimals and big integers, and refuses whatever is not a real number."""
    values: Any = np.empty(given.size)
    for position, value in enumerate(given.flat):
        if not isinstance(value, numbers.Number) or isinstance(value, complex | np.complexfloating):
            advice = (
                "; count observations first, with counts(data)" if symbols is None and isinstance(value, str) else ""
            )
            raise ValueError(
                f"{_name(symbols, given.shape, position)} is {value!r}, which is not a real number{advice}"
            )
        try:
            values[position] = value
        except OverflowError:
            raise ValueError(f"{_name(symbols, given.shape, position)} is too large for a float") from None
    return np.reshape(values, given.shape)


def _find_fault(weights: Weights) -> None:
    values = weights.values.ravel()
    if not len(values):
        raise ValueError("there are no weights")
    faulty = np.flatnonzero(~(np.isfinite(values) & (values >= 0)))
    if len(faulty):
        raise ValueError(f"{weights.name(faulty[0])} is {values[faulty[0]]}; weights must be finite and not negative")
    if weights.total == 0:
        raise ValueError("all weights are 0; at least one must be positive")


def aligned_probabilities(p: Distribution, q: Distribution) -> tuple[Array, Array]:
    """Two distributions as flat arrays over the same symbols. A symbol that a mapping lacks has probability 0."""
    first, second = read_weights(p), read_weights(q)
    if first.symbols is None and second.symbols is None:
        if first.values.shape != second.values.shape:
            raise ValueError(f"p and q must have one shape, but have {first.values.shape} and {second.values.shape}")
        return first.probabilities().ravel(), second.probabilities().ravel()
    symbols, *places = unite(_symbols_beside(first, second), _symbols_beside(second, first))
    both = np.zeros((2, len(symbols)))
    both[0, places[0]], both[1, places[1]] = first.probabilities(), second.probabilities()
    return both[0], both[1]


def _symbols_beside(weights: Weights, other: Weights) -> Array:
    """The symbols of a mapping, or those of a sequence if the other's keys are among its indices."""
    if weights.symbols is not None:
        return weights.symbols
    assert other.symbols is not None
    size = len(weights.values)
    for key in as_keys(other.symbols):
        if weights.values.ndim > 1 or not (isinstance(key, numbers.Integral) and 0 <= int(key) < size):
            raise ValueError(
                f"the mapping's key {key!r} is no index of the sequence; give two mappings or two sequences"
            )
    return np.arange(size)


def nats_per_unit(base: float, name: str = "base") -> float:
    """The natural logarithm of a base, by which results in nats are divided."""
    if not 1 < base < math.inf:
        raise ValueError(f"{name} must be a finite number above 1, not {base!r}")
    return math.log(base)
