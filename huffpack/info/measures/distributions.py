"""Reads and checks what users give as a distribution, and as the base of a logarithm."""

import contextlib
import math
import numbers
import sys
from collections.abc import ItemsView, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple, cast

import numpy as np

from huffpack.info.counting.labels import is_labelled, on_all_labels, refuse_margins
from huffpack.info.counting.numbering import Array, aligned, as_keys, is_masked, is_series, objects, unite
from huffpack.info.counting.tally import Counts, FewCounts, JointCounts
from huffpack.info.measures.shannon import pack_weights, total_weight

Distribution = Mapping[Any, Any] | Iterable[Any]

_RULE = "weights must be finite and not negative"

# Raising 0 to this changes no other probability, and makes its logarithm finite, so that 0 log 0 comes to 0.
SMALLEST = math.ulp(0.0)
LEAST_NORMAL = sys.float_info.min  # floats below it have lost digits


class Weights(NamedTuple):
    """Finite weights, none negative and at least one positive."""

    symbols: Array | None
    """The keys of a mapping; None for a sequence, whose symbols are its indices."""
    values: Array
    """C-contiguous int64 or float64, in the shape given. It may be the caller's own array. Exact numbers that lie
    beyond the range of floats are scaled into it."""
    total: float
    """The sum, which is infinite if it overflows."""

    def probabilities(self) -> Array:
        """The weights divided by their sum, in a new array."""
        if self.total < math.inf:
            return self.values / self.total
        scaled: Array = self.values / self.values.max()
        scaled /= scaled.sum()
        return scaled

    def log_probabilities(self) -> Array:
        """Their natural logarithms, right even where a probability underflows. A weight of 0 gets a finite stand-in."""
        shares = self.probabilities()
        if shares.min() >= LEAST_NORMAL:
            return np.log(shares, out=shares)
        faint = np.flatnonzero((shares < LEAST_NORMAL) & (self.values > 0))
        logs = finite_log(shares)
        if len(faint):
            logs.flat[faint] = self.log_weights(faint) - self.log_total()
        return logs

    def log_weights(self, positions: Array) -> Array:
        """The logarithms of the positive weights at these positions of the flattened values."""
        logs: Array = np.log(self.values.flat[positions])
        return logs

    def log_total(self) -> float:
        if self.total < math.inf:
            return math.log(self.total)
        return math.log(self.values.max()) - math.log(self.probabilities().max())

    def placed(self, places: Array, size: int) -> "Weights":
        """The same weights at these places among `size`, with 0 at the others."""
        values = np.zeros(size)
        values[places] = self.values
        return Weights(None, values, self.total)

    def name(self, position: int) -> str:
        """How a message refers to the weight at a position of the flattened values."""
        return _name(self.symbols, self.values.shape, position)


class _WideWeights(Weights):
    """Exact weights that differ by more than floats can, so that the least of `values` are only stand-ins."""

    logs: Array
    """The true logarithms of the flattened `values`."""

    @classmethod
    def of(cls, weights: Weights, logs: Array) -> "_WideWeights":
        wide = cls(*weights)
        wide.logs = logs
        return wide

    def log_weights(self, positions: Array) -> Array:
        logs: Array = self.logs[positions]
        return logs

    def placed(self, places: Array, size: int) -> Weights:
        logs = np.zeros(size)
        logs[places] = self.logs
        return self.of(super().placed(places, size), logs)


def finite_log(p: Array) -> Array:
    logs: Array = np.maximum(p, SMALLEST)
    return np.log(logs, out=logs)


def exact_log(number: Any) -> float:
    """The natural logarithm of a number of any size that is not negative."""
    if not number:
        return -math.inf
    if isinstance(number, Decimal):
        return float(number.ln())
    if isinstance(number, Fraction) and not LEAST_NORMAL <= number <= sys.float_info.max:
        return math.log(number.numerator) - math.log(number.denominator)
    return math.log(number)


def read_weights(weights: Distribution, *, in_rows: bool = False) -> Weights:
    """Checks a mapping, sequence or array of weights. A ValueError names the first weight that is not valid.

    `in_rows` says that a table is expected, so that pairs cannot be symbols with their weights.
    """
    symbols, given = _split(weights)
    try:
        values = _as_numbers(given)
    except ValueError:
        raise ValueError("weights must be numbers, or rows of numbers that are equally long") from None
    if values.ndim == 0:
        raise TypeError(f"expected a sequence, array or mapping of weights, not {weights!r}")
    if symbols is not None and values.ndim > 1:
        raise ValueError(f"{_name(symbols, values.shape, 0)} is {given[0]!r}, which is not a number")
    if values.ndim == 2 and not in_rows:
        _refuse_symbols_as_weights(given)
    kind = values.dtype.kind
    if kind in "bi" or (kind == "u" and (values.itemsize < 8 or values.max(initial=0) < 1 << 63)):
        values = np.ascontiguousarray(values, np.int64)
    elif kind in "fu":
        values = np.ascontiguousarray(values, np.float64)
    else:
        values = _convert_objects(symbols, np.asarray(given, object))
    values = aligned(values)
    checked = Weights(symbols, values, total_weight(values))
    if not 0 < checked.total < math.inf:
        _find_fault(checked)
    return _with_true_logs(checked, np.asarray(given, object)) if kind == "O" else checked


def _with_true_logs(weights: Weights, given: Array) -> Weights:
    if not ((weights.values > 0) & (weights.values < LEAST_NORMAL)).any():
        return weights
    logs = np.array([exact_log(value) for value in given.flat])
    return _WideWeights.of(weights, logs - logs.max() + math.log(weights.values.max()))


def read_unnamed(p: Distribution, *, in_rows: bool = False) -> Weights:
    """Checks weights whose symbols matter only in the message about a bad one."""
    if type(p) in (Counts, FewCounts, JointCounts) and p:  # valid as they are
        values = np.fromiter(p.values(), np.int64) if isinstance(p, FewCounts) else cast(Counts, p).frequencies
        return Weights(None, values, total_weight(values))
    if isinstance(p, dict):
        with contextlib.suppress(ValueError):
            if (weights := read_weights(list(p.values()))).values.ndim == 1:
                return weights
    return read_weights(p, in_rows=in_rows)


def _split(weights: Any) -> tuple[Array | None, Any]:
    """The symbols, if there are any, and the weights in a form that numpy takes."""
    if type(weights) in (list, tuple, np.ndarray):
        return None, weights
    if isinstance(weights, Counts):
        return weights.symbols, weights.frequencies
    if isinstance(weights, Mapping):
        return objects(weights), list(weights.values())
    _refuse_other_containers(weights)
    if is_series(weights):  # as from value_counts()
        if len(set(weights.keys())) == len(weights):
            return objects(weights.keys()), np.asarray(weights)
    elif is_labelled(weights):
        refuse_margins(weights)
    elif is_masked(weights):
        return None, weights.filled(0)
    return None, weights if hasattr(weights, "__array__") or not isinstance(weights, Iterable) else list(weights)


def _refuse_other_containers(weights: Any) -> None:
    if isinstance(weights, str | bytes | bytearray | memoryview):
        raise TypeError(f"expected weights, not {type(weights).__name__}; count observations first, with counts(data)")
    if isinstance(weights, ItemsView):
        raise TypeError("expected weights, not the items of a mapping; give the mapping itself")
    if isinstance(weights, Set):
        raise TypeError("a set has no order and no repeats, so it cannot hold weights; use a list or a mapping")


def _refuse_symbols_as_weights(rows: Any) -> None:
    """What most_common() and numpy.unique(return_counts=True) give would pass for a table of weights."""
    if type(rows) is list and all(type(row) is tuple and len(row) == 2 for row in rows):
        if all(isinstance(first, float) and isinstance(second, float) for first, second in rows):
            return
        remedy = "dict(pairs)"
    elif type(rows) is tuple and len(rows) == 2 and all(type(row) is np.ndarray for row in rows):
        remedy = "the second array alone"
    else:
        return
    raise TypeError(f"these look like symbols with their weights; give {remedy}, or for a table, one 2-D array")


def _as_numbers(given: Any) -> Array:
    if type(given) is list and (packed := pack_weights(given)):
        return np.frombuffer(*packed)
    return np.asarray(given)


def _name(symbols: Array | None, shape: tuple[int, ...], position: int) -> str:
    if symbols is not None:
        return f"the weight of {as_keys(symbols[position : position + 1])[0]!r}"
    return f"the weight at index {', '.join(map(str, np.unravel_index(position, shape)))}"


def _convert_objects(symbols: Array | None, given: Array) -> Array:
    """Converts fractions, decimals and big integers, and refuses whatever is not a real number."""
    for position, value in enumerate(given.flat):
        if not isinstance(value, numbers.Number) or isinstance(value, complex | np.complexfloating):
            are_observations = symbols is None and given.ndim == 1 and isinstance(value, str)
            advice = "; count observations first, with counts(data)" if are_observations else ""
            raise ValueError(
                f"{_name(symbols, given.shape, position)} is {value!r}, which is not a real number{advice}"
            )
    values = _proportional_floats(symbols, given)
    for position in np.flatnonzero(values == 0).tolist():  # a weight too small for a float keeps its symbol possible
        if value := given.flat[position]:
            if value < 0:
                raise ValueError(f"{_name(symbols, given.shape, position)} is negative")
            values.flat[position] = SMALLEST
    return values


def _proportional_floats(symbols: Array | None, given: Array) -> Array:
    """The numbers as floats, scaled if the greatest is out of range, or so small that the others lose digits."""
    try:
        values = given.astype(np.float64, order="C")
    except OverflowError:
        return _scale_exactly(symbols, given, 2**1000)
    if not np.abs(values).max(initial=0) < LEAST_NORMAL / sys.float_info.epsilon or not given.any():
        return values
    if all(isinstance(value, numbers.Rational) for value in given.flat):
        return _scale_exactly(symbols, given, Fraction(1, 2))
    if all(isinstance(value, numbers.Rational | Decimal) for value in given.flat) and given.min() >= 0:
        # A Decimal's exponent may stand for a ratio of gigabytes, which logarithms never form.
        logs = np.reshape([exact_log(value) for value in given.flat], given.shape)
        values = np.exp(logs - logs.max()) / 2
    return values


def _scale_exactly(symbols: Array | None, given: Array, greatest: int | Fraction) -> Array:
    """Floats in the proportions of numbers that lie beyond their range."""
    exact = []
    for position, value in enumerate(given.flat):
        if not isinstance(value, int | Fraction):
            value = float(value)
        if not 0 <= value < math.inf:
            shown = "negative" if isinstance(value, Fraction) or value < -sys.float_info.max else value
            raise ValueError(f"{_name(symbols, given.shape, position)} is {shown}; {_RULE}")
        exact.append(Fraction(value))
    factor = greatest / max(exact)
    return np.reshape([float(value * factor) for value in exact], given.shape)


def _find_fault(weights: Weights) -> None:
    values = weights.values.ravel()
    if not len(values):
        raise ValueError("there are no weights")
    faulty = np.flatnonzero(~(np.isfinite(values) & (values >= 0)))
    if len(faulty):
        raise ValueError(f"{weights.name(faulty[0])} is {values[faulty[0]]}; {_RULE}")
    if weights.total == 0:
        raise ValueError("all weights are 0; at least one must be positive")


def aligned_weights(p: Distribution, q: Distribution) -> tuple[Weights, Weights]:
    """Two distributions in one shape, over the same symbols. A symbol that a mapping lacks has the weight 0."""
    first, second = map(read_weights, on_all_labels(p, q))
    if first.symbols is None and second.symbols is None:
        if first.values.shape != second.values.shape:
            shapes = f"{first.values.shape} and {second.values.shape}"
            advice = "; to compare many distributions, give `axis`" * (max(first.values.ndim, second.values.ndim) > 1)
            raise ValueError(f"p and q must have one shape, but have {shapes}{advice}")
        return first, second
    symbols, ours, theirs = unite(_symbols_beside(first, second), _symbols_beside(second, first))
    return first.placed(ours, len(symbols)), second.placed(theirs, len(symbols))


def weights_on_first(p: Distribution, q: Distribution) -> tuple[Weights, Weights]:
    """As `aligned_weights`, but it may leave out symbols that p lacks, which is faster for two dicts.

    The total of q still includes them.
    """
    if isinstance(p, dict) and isinstance(q, dict) and (packed := pack_weights(list(map(q.get, p)))):
        first, second = read_unnamed(p), read_unnamed(q)
        if second.total < 2.0**1000:  # and so was not scaled
            return first, Weights(None, np.frombuffer(*packed), second.total)
    return aligned_weights(p, q)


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
    if isinstance(base, str) or base is None:
        raise TypeError(f"{name} must be a number, such as 2, 10 or math.e, not {base!r}")
    if not 1 < base < math.inf:
        raise ValueError(f"{name} must be a finite number above 1, not {base!r}")
    return math.log(base)
