"""Entropy of continuous variables."""

import math
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from huffpack.info.counting.numbering import Array, is_masked
from huffpack.info.measures.distributions import nats_per_unit
from huffpack.info.measures.reals import real_array, refuse_first

LOG_2_PI_E = math.log(2 * math.pi * math.e)

# Rounded measurements tie now and then. Samples count as discrete when two of them are equal with at least this
# chance, as if there were just 200 values, and at least this share of them repeat an earlier one.
DISCRETE_COLLISION = 1 / 200
DISCRETE_REPEATS = 0.1
# A value is an atom, such as the 0 of rainfall, if it has this share of the samples and dwarfs its neighbours.
ATOM_SHARE = 0.005
ATOM_HEIGHT = 10

# Arithmetic leaves equal measurements a few ulps apart: ulps of its operands, which may be far larger than the samples.
# So the error is told from the gaps between samples, which then fall into two classes with nothing between them.
# It is certain where the classes are this far apart, and the error is this small a share of the samples' spread.
CERTAIN_JUMP = 1000
CERTAIN_SHARE = 2.0**-36
# Coarser error, from float32 or a large offset, shows as a grid with many points, each blurred into a few values.
GRID_JUMP = 4
GRID_POINTS = 16
GRID_BLUR = 32
TOP_EXPONENT = 1000  # of the scaled samples: no spacing overflows, and the least keep their digits


def differential_entropy(samples: ArrayLike, *, base: float = 2) -> float:
    """Estimates the differential entropy of one variable from its samples.

    It averages the logarithms of the spacings between sorted samples (Vasicek's method), each corrected so that a
    uniform density gives no bias. Ties from rounding are spread over their step; heavier ties are a ValueError.
    Samples that differ only by floating-point error are ties.
    """
    unit = nats_per_unit(base)
    values = real_array(np.ma.compressed(samples) if is_masked(samples) else samples, "samples")
    if sum(length > 1 for length in values.shape) > 1:
        raise ValueError(f"samples must be of one variable, but they have shape {values.shape}")
    refuse_first(values, ~np.isfinite(values), "the sample", "samples must be finite")
    n = values.size
    if n < 4:
        raise ValueError(f"an estimate needs at least 4 samples, but there are {n}")
    exponent = math.frexp(np.abs(values).max())[1] - TOP_EXPONENT  # scaling by a power of two is exact
    points = _restore_ties(np.ldexp(np.sort(values, axis=None), -exponent))
    offsets = _spread_ties(points)
    reach = max(1, round(math.cbrt(n) / 2))
    low, high = np.maximum(np.arange(n) - reach, 0), np.minimum(np.arange(n) + reach, n - 1)
    spacings = (points[high] - points[low]) + (offsets[high] - offsets[low])
    # k gaps between n uniform samples have a mean logarithm of digamma(k) - digamma(n + 1), or H(k - 1) - H(n).
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, n + 1))])
    nats = np.mean(np.log(spacings) - harmonic[high - low - 1]) + harmonic[n]
    return float(nats + exponent * math.log(2)) / unit


def _restore_ties(ordered: Array) -> Array:
    """Makes samples equal that differ only by floating-point error."""
    distinct = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])]
    gaps = np.diff(distinct)
    ranked = np.sort(gaps)
    tail = len(ordered) // 20
    spread = ordered[-1 - tail] - ordered[tail]
    for rank in np.flatnonzero(ranked[1:] >= GRID_JUMP * ranked[:-1])[::-1]:
        starts = np.flatnonzero(np.concatenate([[True], gaps > ranked[rank]]))
        sizes = np.diff(starts, append=len(distinct))
        blurred = np.count_nonzero(sizes > 1)  # a single such cluster is a peak of the density
        width = (distinct[starts + sizes - 1] - distinct[starts]).max()
        certain = blurred > 1 and ranked[rank + 1] >= CERTAIN_JUMP * width and width <= CERTAIN_SHARE * spread
        on_grid = blurred >= GRID_POINTS and sizes.max() <= GRID_BLUR and len(distinct) < len(ordered)
        if certain or (on_grid and ranked[rank + 1] >= GRID_JUMP * width):
            firsts: Array = distinct[starts]
            return firsts.take(firsts.searchsorted(ordered, "right") - 1)
    return ordered


def _spread_ties(ordered: Array) -> Array:
    """Offsets that space equal samples evenly over the distance to their nearer neighbour."""
    n = len(ordered)
    starts = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))
    if len(starts) == n:
        return np.zeros(n)
    sizes = np.diff(starts, append=n)
    collision = float(np.sum(sizes * (sizes - 1.0))) / (n * (n - 1))
    padded = np.pad(sizes, 1)
    atoms = (sizes >= ATOM_SHARE * n) & (sizes >= ATOM_HEIGHT * np.maximum(padded[:-2], padded[2:]))
    if atoms.any() or (collision >= DISCRETE_COLLISION and n - len(starts) >= max(2, DISCRETE_REPEATS * n)):
        raise ValueError(
            f"the data look discrete: {n:,} samples have {len(starts):,} distinct values, and the commonest occurs "
            f"{sizes.max():,} times; use entropy(counts(samples))"
        )
    gaps = np.pad(np.diff(ordered[starts]), 1, constant_values=np.inf)
    steps = np.minimum(gaps[:-1], gaps[1:]) / sizes
    offsets: Array = (np.arange(n) - np.repeat(starts + (sizes - 1) / 2, sizes)) * np.repeat(steps, sizes)
    return offsets


@overload
def gaussian_entropy(variance: float, *, base: float = 2) -> float: ...
@overload
def gaussian_entropy(variance: ArrayLike, *, base: float = 2) -> Any: ...
def gaussian_entropy(variance: ArrayLike, *, base: float = 2) -> Any:
    """log(2 pi e variance) / 2, of a number or of each in an array. No density of that variance has more entropy."""
    values = real_array(variance, "variance")
    refuse_first(values, ~(np.isfinite(values) & (values > 0)), "the variance", "it must be finite and positive")
    return _plain((LOG_2_PI_E + np.log(values)) / (2 * nats_per_unit(base)))


@overload
def entropy_power(h: float, *, base: float = 2) -> float: ...
@overload
def entropy_power(h: ArrayLike, *, base: float = 2) -> Any: ...
def entropy_power(h: ArrayLike, *, base: float = 2) -> Any:
    """The variance of the Gaussian with differential entropy h. No density of that entropy has a lower variance."""
    values = real_array(h, "h")
    refuse_first(values, np.isnan(values), "the entropy", "it must be a number")
    with np.errstate(over="ignore"):
        return _plain(np.exp(2 * nats_per_unit(base) * values - LOG_2_PI_E))


def _plain(values: Array) -> float | Array:
    return values if values.ndim else float(values)
