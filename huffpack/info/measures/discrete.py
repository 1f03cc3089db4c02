"""Measures of one distribution. Weights are normalised, sums are taken in float64, and 0 log 0 is 0."""

import math
import numbers
import sys
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from huffpack.info.counting.labels import paired_by_label, refuse_observations
from huffpack.info.counting.numbering import Array, aligned, as_keys, is_masked
from huffpack.info.measures.distributions import (
    SMALLEST,
    Distribution,
    Weights,
    exact_log,
    nats_per_unit,
    read_unnamed,
    read_weights,
)
from huffpack.info.measures.reals import real_array, refuse_first
from huffpack.info.measures.shannon import shannon_entropies, shannon_entropy
from huffpack.info.measures.sums import corrected_entropies

Axes = int | tuple[int, ...]

VECTOR_LOG_PAYS = 2000  # weights, from which numpy's vector logarithm makes up for the cost of calling numpy
NEAR_SHANNON = 0.1  # for a Rényi order this near 1, the plain formula would divide one rounding error by another
PART = 8192  # weights at a time: they stay in cache, and are too few for BLAS to start threads


@overload
def entropy(p: Distribution, *, base: float = 2, axis: None = None, corrected: bool = False) -> float: ...
@overload
def entropy(p: Distribution, *, base: float = 2, axis: Axes, corrected: bool = False) -> Array: ...
def entropy(p: Distribution, *, base: float = 2, axis: Axes | None = None, corrected: bool = False) -> float | Array:
    """The Shannon entropy of all the weights or, with `axis`, of each distribution along that axis or those axes.

    Entropy computed from a sample's counts is too low on average, and much so if many symbols are rare.
    `corrected=True` takes the weights as such counts and gives Grassberger's estimate of the source's entropy. Being
    nearly unbiased, it can come out a little above the logarithm of the alphabet's size.
    """
    unit = nats_per_unit(base)
    if axis is not None:
        return _entropy_along(p, axis, corrected) / unit
    refuse_observations(p)
    if corrected:
        return float(_entropy_along(whole_counts(read_weights(p)).ravel(), 0, corrected)) / unit
    return nats_of(read_unnamed(p)) / unit


def renyi_entropy(p: Distribution, alpha: float, *, base: float = 2) -> float:
    """Rényi's entropy of order alpha, log(sum of p^alpha) / (1 - alpha), for alpha from 0 to `math.inf`.

    Order 0 is the logarithm of the number of possible symbols, 1 is Shannon's entropy, 2 is the collision entropy, and
    infinity is the min-entropy.
    """
    unit = nats_per_unit(base)
    if not isinstance(alpha, numbers.Real | Decimal):
        raise TypeError(f"alpha must be a number, such as 2 or math.inf, not {alpha!r}")
    if not (alpha := float(alpha)) >= 0:
        raise ValueError(f"alpha must be 0 or more, not {alpha!r}")
    if alpha == 1:
        return entropy(p, base=base)
    refuse_observations(p)
    weights = read_unnamed(p)
    logs = weights.log_probabilities()[weights.values > 0]
    greatest = float(logs.max())
    if alpha == math.inf:
        nats = -greatest
    elif abs(alpha - 1) < NEAR_SHANNON:
        logs = logs[logs > math.log(SMALLEST)]
        nats = math.log1p(np.sum(np.exp(logs) * np.expm1((alpha - 1) * logs))) / (1 - alpha)
    else:  # in units of the greatest term, so that the sum cannot underflow
        with np.errstate(over="ignore", under="ignore"):
            nats = greatest * (alpha / (1 - alpha)) + math.log(np.exp(alpha * (logs - greatest)).sum()) / (1 - alpha)
    return max(0.0, nats) / unit


def distribution_perplexity(p: Distribution) -> float:
    """2^H: the number of equally likely symbols that would have the same entropy."""
    return float(2.0 ** entropy(p))


def perplexity(logprobs: ArrayLike, *, log_base: float, mask: ArrayLike | None = None) -> float:
    """The perplexity of a model, from the log-probability that it gave to each token that occurred.

    `log_base` is `math.e` for torch and 10 for ARPA files. Only tokens where `mask` is true or 1 count, and each of
    them counts equally, so the rows may be sentences of different lengths.
    """
    unit = nats_per_unit(log_base, "log_base")
    if mask is None and isinstance(logprobs, list | tuple) and logprobs and np.ndim(logprobs[0]):
        logprobs = np.concatenate([np.ravel(row) for row in logprobs])
    if mask is not None and np.shape(mask) == np.shape(logprobs):
        logprobs, mask = paired_by_label(paired_by_label([logprobs, mask]), axis=1)
    values = real_array(logprobs, "logprobs")
    if mask is not None or not (values.size and values.max() <= 0):
        values = _counted_logprobs(values, logprobs, mask)
    with np.errstate(over="ignore"):
        return float(np.exp(-unit * values.sum() / values.size))


def _counted_logprobs(values: Array, logprobs: ArrayLike, mask: ArrayLike | None) -> Array:
    """The values that no mask hides, checked."""
    counted = ~np.ma.getmaskarray(np.asanyarray(logprobs)) if is_masked(logprobs) else np.ones(values.shape, bool)
    if mask is not None:
        flags = real_array(mask, "mask")
        if flags.shape != values.shape:
            raise ValueError(f"the mask has shape {flags.shape}, but the log-probabilities have {values.shape}")
        refuse_first(flags, (flags != 0) & (flags != 1), "the mask", "it must be 1 for a token that counts, else 0")
        counted &= flags == 1
    rule = "it must be 0 or less (a loss is a log-probability with its sign changed)"
    refuse_first(values, counted & ~(values <= 0), "the log-probability", rule)
    if not counted.any():
        raise ValueError("there are no log-probabilities" if mask is None else "the mask leaves no log-probabilities")
    kept: Array = values[counted]
    return kept


@overload
def surprisal(p: float, *, base: float = 2) -> float: ...
@overload
def surprisal(p: Mapping[Any, Any], *, base: float = 2) -> dict[Any, float]: ...
@overload
def surprisal(p: Distribution, *, base: float = 2) -> Any: ...
def surprisal(p: float | Distribution, *, base: float = 2) -> Any:
    """-log p: of one probability, or of each symbol of a distribution, as a dict for a mapping and else an array."""
    unit = nats_per_unit(base)
    if getattr(p, "shape", None) == ():
        p = cast(Any, p).item()
    if isinstance(p, numbers.Number | float):
        if not 0 <= p <= 1:
            raise ValueError(f"a probability lies between 0 and 1, and {p!r} does not")
        return 0.0 - exact_log(p) / unit
    weights = read_weights(p)
    values = weights.log_probabilities()
    values[weights.values == 0] = -math.inf
    values /= unit
    np.subtract(0.0, values, out=values)  # which, unlike negation, gives no -0.0
    return values if weights.symbols is None else dict(zip(as_keys(weights.symbols), values.tolist(), strict=True))


def whole_counts(weights: Weights) -> Array:
    """The weights as uint64, if they are counts."""
    values = weights.values
    if weights.total >= 2.0**63:
        raise ValueError(f"the counts add up to {weights.total:g}, but an estimate takes less than 2^63")
    if values.dtype == np.int64:
        return values.view(np.uint64)
    faulty = np.flatnonzero(values != np.floor(values))
    if len(faulty):
        raise ValueError(f"{weights.name(faulty[0])} is {values.flat[faulty[0]]}, but an estimate needs whole counts")
    return values.astype(np.uint64)


def nats_of(weights: Weights) -> float:
    """The entropy."""
    values, total = (weights.values, weights.total) if weights.total < math.inf else (weights.probabilities(), 1)
    if values.size < VECTOR_LOG_PAYS:
        return shannon_entropy(values, total)
    flat = values.ravel()
    parts = (flat[start : start + PART] / total for start in range(0, len(flat), PART))
    return 0.0 - math.fsum(p.dot(np.log(p + sys.float_info.min)) for p in parts)  # a cheaper `finite_log`


def _entropy_along(p: Distribution, axis: Axes, corrected: bool) -> Array:
    if corrected and type(p) is np.ndarray and p.dtype == np.uint32:  # valid as they are, and often millions
        values = aligned(p)
    else:
        weights = read_unnamed(p, in_rows=True)
        values = whole_counts(weights) if corrected else weights.values
    values = as_rows(values, axis)
    rows = np.ascontiguousarray(values).reshape(-1, values.shape[-1])
    entropies: Array = np.empty(len(rows))
    if corrected:
        corrected_entropies(rows, entropies)
    else:
        if weights.total == math.inf:  # each row gets its own scale, since another may be tiny
            rows = rows / np.maximum(rows.max(axis=1, keepdims=True), 1)
        shannon_entropies(rows, entropies)
    entropies = entropies.reshape(values.shape[:-1])
    refuse_empty_rows(np.isnan(entropies))
    return entropies


def as_rows(values: Array, axis: Axes) -> Array:
    """The values with that axis last, or with those axes joined into one last axis."""
    axes = axis if isinstance(axis, tuple) else (axis,)
    values = np.moveaxis(values, axes, range(-len(axes), 0))
    kept = values.ndim - len(axes)
    return values.reshape(*values.shape[:kept], math.prod(values.shape[kept:]))


def refuse_empty_rows(is_empty: Array) -> None:
    if is_empty.any():
        index = ", ".join(map(str, np.argwhere(is_empty)[0]))
        raise ValueError(f"all weights of the distribution at index {index} are 0; at least one must be positive")
