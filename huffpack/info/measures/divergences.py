"""Measures that compare two distributions, or many pairs of them along an axis."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, overload

import numpy as np

from huffpack.info.counting.labels import is_labelled, on_labels_along
from huffpack.info.counting.numbering import Array
from huffpack.info.measures.discrete import Axes, as_rows, refuse_empty_rows
from huffpack.info.measures.distributions import (
    LEAST_NORMAL,
    Distribution,
    Weights,
    aligned_weights,
    finite_log,
    nats_per_unit,
    read_weights,
    weights_on_first,
)

TERMS_AT_A_TIME = 1 << 15  # they stay in cache


class _Rows(NamedTuple):
    """Distributions along the last axis, with the methods of `Weights` that the divergences use."""

    values: Array
    totals: Array

    @classmethod
    def of(cls, values: Array) -> "_Rows":
        with np.errstate(over="ignore"):
            totals = values.sum(axis=-1, keepdims=True, dtype=np.float64)
        refuse_empty_rows(totals[..., 0] == 0)
        return cls(values, totals)

    def probabilities(self) -> Array:
        if np.isinf(self.totals).any():
            return self.of(self.values / self.values.max(axis=-1, keepdims=True)).probabilities()
        shares: Array = self.values / self.totals
        return shares

    def log_probabilities(self) -> Array:
        shares = self.probabilities()
        if shares.min() >= LEAST_NORMAL:
            return np.log(shares, out=shares)
        logs = finite_log(shares)
        if (faint := (shares < LEAST_NORMAL) & (self.values > 0)).any():
            log_totals = np.log(self.values.max(axis=-1, keepdims=True)) - logs.max(axis=-1, keepdims=True)
            logs[faint] = (finite_log(self.values) - log_totals)[faint]
        return logs


@overload
def cross_entropy(p: Distribution, q: Distribution, *, base: float = 2, axis: None = None) -> float: ...
@overload
def cross_entropy(p: Distribution, q: Distribution, *, base: float = 2, axis: Axes) -> Array: ...
def cross_entropy(p: Distribution, q: Distribution, *, base: float = 2, axis: Axes | None = None) -> Any:
    """H(p, q): the mean cost of symbols from p under the ideal code for q. It is infinite if q lacks one of them.

    With `axis`, p and q broadcast, and there is a result for each pair of distributions along that axis or those axes.
    """
    unit = nats_per_unit(base)
    source, model = weights_on_first(p, q) if axis is None else _rows_along(p, q, axis)
    nats = 0.0 - _sum(np.multiply, axis, source.probabilities(), model.log_probabilities())
    return _infinite_if_ruled_out(nats / unit, source.values, model.values, axis)


@overload
def kl_divergence(p: Distribution, q: Distribution, *, base: float = 2, axis: None = None) -> float: ...
@overload
def kl_divergence(p: Distribution, q: Distribution, *, base: float = 2, axis: Axes) -> Array: ...
def kl_divergence(p: Distribution, q: Distribution, *, base: float = 2, axis: Axes | None = None) -> Any:
    """D(p || q) = H(p, q) - H(p): never negative, and infinite if q lacks a symbol of p. `axis` is as for H(p, q)."""
    unit = nats_per_unit(base)
    source, model = weights_on_first(p, q) if axis is None else _rows_along(p, q, axis)
    shares = source.probabilities()
    nats = _sum(_kl_terms, axis, shares, finite_log(shares), model.log_probabilities())
    nats = (max if axis is None else np.maximum)(0.0, nats)
    return _infinite_if_ruled_out(nats / unit, source.values, model.values, axis)


@overload
def js_divergence(p: Distribution, q: Distribution, *, base: float = 2, axis: None = None) -> float: ...
@overload
def js_divergence(p: Distribution, q: Distribution, *, base: float = 2, axis: Axes) -> Array: ...
def js_divergence(p: Distribution, q: Distribution, *, base: float = 2, axis: Axes | None = None) -> Any:
    """The Jensen-Shannon divergence: symmetric, and at most 1 bit. scipy's `jensenshannon` is its square root.

    `axis` is as for `cross_entropy`.
    """
    unit = nats_per_unit(base)
    pair = aligned_weights(p, q) if axis is None else _rows_along(p, q, axis)
    first, second = (each.probabilities() for each in pair)
    nats = _sum(_js_terms, axis, first, finite_log(first), second, finite_log(second)) / 2
    return (min(max(0.0, nats), math.log(2)) if axis is None else np.clip(nats, 0, math.log(2))) / unit


def _sum(terms: Callable[..., Array], axis: Axes | None, *arrays: Array) -> Any:
    """The sum of terms(*arrays): of all, or with an `axis` along the last."""
    if axis is not None:
        return _sum_in_parts(terms, arrays)
    if arrays[0].size <= TERMS_AT_A_TIME:
        return float(terms(*arrays).sum())
    return float(_sum_in_parts(terms, [array.ravel() for array in arrays]))


def _sum_in_parts(terms: Callable[..., Array], arrays: Sequence[Array]) -> Any:
    """Arrays that broadcast, such as each distribution against each, may have far more terms than fit in memory."""
    shape = np.broadcast(*arrays).shape
    if (size := math.prod(shape)) <= TERMS_AT_A_TIME:
        return terms(*arrays).sum(axis=-1)
    # Cutting the axis of the longest stride keeps each part together in memory.
    cut = max(range(len(shape)), key=lambda k: max(abs(each.strides[k]) * (each.shape[k] > 1) for each in arrays))
    step = max(TERMS_AT_A_TIME * shape[cut] // size, 1)
    slices = ((*[slice(None)] * cut, slice(start, start + step)) for start in range(0, shape[cut], step))
    parts = (_sum_in_parts(terms, [each[part] if each.shape[cut] > 1 else each for each in arrays]) for part in slices)
    return sum(parts) if cut == len(shape) - 1 else np.concatenate(list(parts), cut)


def _kl_terms(p: Array, log_p: Array, log_q: Array) -> Array:
    terms: Array = log_p - log_q
    terms *= p
    return terms


def _js_terms(p: Array, log_p: Array, q: Array, log_q: Array) -> Array:
    log_middle = finite_log((p + q) / 2)
    terms: Array = _kl_terms(p, log_p, log_middle) + _kl_terms(q, log_q, log_middle)
    return terms


def _infinite_if_ruled_out(result: Any, p: Array, q: Array, axis: Axes | None) -> Any:
    if q.all():
        return result
    if axis is None:
        return math.inf if p[q == 0].any() else result
    return np.where(_sum(np.logical_and, axis, p > 0, q == 0), math.inf, result)[()]


def _rows_along(p: Distribution, q: Distribution, axis: Axes) -> tuple[_Rows, _Rows]:
    """Each is stretched only along the summed axes, so one distribution against many is normalised just once."""
    first, second = (weights.values for weights in _read_pair(p, q, axis))
    try:
        shape = np.broadcast_shapes(first.shape, second.shape)
    except ValueError:
        raise ValueError(f"p and q must broadcast, but have the shapes {first.shape} and {second.shape}") from None
    axes = np.arange(len(shape))
    summed = np.isin(axes, axes.take(axis))

    def rows(values: Array) -> _Rows:
        own_shape = (1,) * (len(shape) - values.ndim) + values.shape
        return _Rows.of(as_rows(np.broadcast_to(values, np.where(summed, shape, own_shape).tolist()), axis))

    return rows(first), rows(second)


def _read_pair(p: Any, q: Any, axis: Axes) -> tuple[Weights, Weights]:
    if any(is_labelled(each) and each.ndim == 2 for each in (p, q)):
        p, q = on_labels_along(p, q, axis)
    elif any(isinstance(each, Mapping) for each in (p, q)) or (is_labelled(p) and is_labelled(q)):
        return aligned_weights(p, q)
    return read_weights(p, in_rows=True), read_weights(q, in_rows=True)
