"""Measures of distributions. Weights are normalised, sums are taken in float64, and 0 log 0 is 0."""

import math
import numbers
import sys
from collections.abc import Mapping
from typing import Any, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from huffpack.info.counting.labels import paired_by_label, refuse_observations
from huffpack.info.counting.numbering import Alphabet, Array, aligned, as_keys, is_masked
from huffpack.info.counting.tally import JointCounts
from huffpack.info.measures.distributions import (
    Distribution,
    Weights,
    aligned_weights,
    exact_log,
    finite_log,
    nats_per_unit,
    read_unnamed,
    read_weights,
    weights_on_first,
)
from huffpack.info.measures.reals import real_array, refuse_first
from huffpack.info.measures.shannon import shannon_entropies, shannon_entropy
from huffpack.info.measures.sums import corrected_entropies

Axes = int | tuple[int, ...]

VECTOR_LOG_PAYS = 2000  # weights, from which numpy's vector logarithm makes up for the cost of calling numpy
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
    return _nats(read_unnamed(p)) / unit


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


def cross_entropy(p: Distribution, q: Distribution, *, base: float = 2) -> float:
    """H(p, q): the mean cost of symbols from p under the ideal code for q. It is infinite if q lacks one of them."""
    unit = nats_per_unit(base)
    source, model = weights_on_first(p, q)
    if _rules_out(source, model):
        return math.inf
    return (0.0 - float(np.sum(source.probabilities() * model.log_probabilities()))) / unit


def kl_divergence(p: Distribution, q: Distribution, *, base: float = 2) -> float:
    """D(p || q) = H(p, q) - H(p). It is never negative, and infinite if q lacks a symbol of p."""
    unit = nats_per_unit(base)
    source, model = weights_on_first(p, q)
    if _rules_out(source, model):
        return math.inf
    return _divergence(source.probabilities(), model.log_probabilities()) / unit


def js_divergence(p: Distribution, q: Distribution, *, base: float = 2) -> float:
    """The Jensen-Shannon divergence: symmetric, and at most 1 bit. scipy's `jensenshannon` is its square root."""
    unit = nats_per_unit(base)
    first, second = map(Weights.probabilities, aligned_weights(p, q))
    log_middle = finite_log((first + second) / 2)
    return min((_divergence(first, log_middle) + _divergence(second, log_middle)) / 2, math.log(2)) / unit


def joint_entropy(table: Distribution, *, base: float = 2) -> float:
    """H(X, Y) of `counts(x, y)`, a mapping with (x, y) keys, or a 2-D array with a row for each x.

    It also takes the counts of more than two columns.
    """
    if isinstance(table, JointCounts):
        return entropy(table, base=base)
    return _nats(_read_table(table)[0]) / nats_per_unit(base)


def conditional_entropy(table: Distribution, *, base: float = 2) -> float:
    """H(Y | X): what is still unknown of the column once the row is known."""
    cells, x, _ = _read_table(table)
    return max(0.0, _nats(cells) - _nats(x)) / nats_per_unit(base)


def mutual_information(table: Distribution, *, base: float = 2) -> float:
    """I(X; Y) = H(X) + H(Y) - H(X, Y): what the row tells of the column. It is never negative."""
    cells, x, y = _read_table(table)
    return max(0.0, _nats(x) + _nats(y) - _nats(cells)) / nats_per_unit(base)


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


def _nats(weights: Weights) -> float:
    values, total = (weights.values, weights.total) if weights.total < math.inf else (weights.probabilities(), 1)
    if values.size < VECTOR_LOG_PAYS:
        return shannon_entropy(values, total)
    flat = values.ravel()
    parts = (flat[start : start + PART] / total for start in range(0, len(flat), PART))
    return 0.0 - math.fsum(p.dot(np.log(p + sys.float_info.min)) for p in parts)  # a cheaper `finite_log`


def _rules_out(p: Weights, q: Weights) -> bool:
    return not q.values.all() and bool(p.values[q.values == 0].any())


def _divergence(p: Array, log_q: Array) -> float:
    terms = finite_log(p)
    terms -= log_q
    terms *= p
    return max(0.0, float(terms.sum()))


def _entropy_along(p: Distribution, axis: Axes, corrected: bool) -> Array:
    if corrected and type(p) is np.ndarray and p.dtype == np.uint32:  # valid as they are, and often millions
        values = aligned(p)
    else:
        weights = read_unnamed(p, in_rows=True)
        values = whole_counts(weights) if corrected else weights.values
    axes = axis if isinstance(axis, tuple) else (axis,)
    values = np.moveaxis(values, axes, range(-len(axes), 0))
    kept = values.ndim - len(axes)
    rows = np.ascontiguousarray(values).reshape(-1, math.prod(values.shape[kept:]))
    entropies: Array = np.empty(len(rows))
    if corrected:
        corrected_entropies(rows, entropies)
    else:
        if weights.total == math.inf:  # each row gets its own scale, since another may be tiny
            rows = rows / np.maximum(rows.max(axis=1, keepdims=True), 1)
        shannon_entropies(rows, entropies)
    entropies = entropies.reshape(values.shape[:kept])
    if len(empty := np.argwhere(np.isnan(entropies))):
        index = ", ".join(map(str, empty[0]))
        raise ValueError(f"all weights of the distribution at index {index} are 0; at least one must be positive")
    return entropies


def _read_table(table: Distribution) -> tuple[Weights, Weights, Weights]:
    """The weights of a table's cells, of its rows and of its columns."""
    refuse_observations(table)
    if hasattr(table, "tocoo"):  # a scipy sparse matrix, such as scikit-learn's contingency tables
        return _read_sparse_table(table.tocoo(copy=True))
    cells = read_unnamed(table) if isinstance(table, JointCounts) else read_weights(table, in_rows=True)
    values = cells.values if cells.total < 2**53 else cells.probabilities()
    if isinstance(table, JointCounts):
        if len(table.numbers) != 2:
            raise ValueError(f"a table has (x, y) pairs for keys, but these counts are of {len(table.numbers)} columns")
        margins = [np.bincount(numbers, values) for numbers in table.numbers]
    elif cells.symbols is not None:
        keys = as_keys(cells.symbols)
        for key in keys:
            if not (isinstance(key, tuple) and len(key) == 2):
                raise ValueError(f"a table's keys are (x, y) pairs, as counts(x, y) gives them, and {key!r} is not")
        margins = [np.bincount(Alphabet().number([key[side] for key in keys]), values) for side in (0, 1)]
    elif values.ndim == 2:
        margins = [values.sum(axis=1), values.sum(axis=0)]
    else:
        raise ValueError(f"a table is counts(x, y) or a 2-D array of weights, but this one has shape {values.shape}")
    return cells, read_weights(margins[0]), read_weights(margins[1])


def _read_sparse_table(table: Any) -> tuple[Weights, Weights, Weights]:
    table.data = real_array(table.data, "weights")  # repeated cells would overflow a narrow type
    table.sum_duplicates()
    cells = read_weights(table.data)
    shares = cells.probabilities()
    return cells, read_weights(np.bincount(table.row, shares)), read_weights(np.bincount(table.col, shares))
