"""The mutual information of every pair of a table's columns."""

import math
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from huffpack.info.counting.columns import Column, Spectrum, table_columns
from huffpack.info.counting.labels import is_labelled
from huffpack.info.counting.numbering import Array
from huffpack.info.measures.cells import CellCounter, expected_log_sum
from huffpack.info.measures.distributions import nats_per_unit

Measure = Callable[[float, Spectrum, Spectrum], float]
"""Gives nats, from the sum of n log n over the cells of two columns' table, and from the columns themselves."""


def mutual_information_matrix(frame: Any, *, base: float = 2, corrected: bool = False) -> Any:
    """`mutual_information` of every pair of columns: a DataFrame for a pandas DataFrame, and else an array.

    `frame` holds observations: it is a DataFrame, a 2-D array with a row for each, or a mapping of columns. Every
    distinct value is a symbol, a missing one too. Without the correction, the diagonal holds the columns' entropies.
    """
    unit = nats_per_unit(base)
    (matrix,) = pair_matrices(table_columns(frame), [beyond_chance if corrected else as_counted]) / unit
    if is_labelled(frame):
        import pandas

        return pandas.DataFrame(matrix, index=frame.columns, columns=frame.columns)
    return matrix


def as_counted(log_sum: float, x: Spectrum, y: Spectrum) -> float:
    joint = math.log(x.rows) - log_sum / x.rows
    return max(0.0, min(x.nats + y.nats - joint, x.nats, y.nats))  # only rounding could pass these bounds


def beyond_chance(log_sum: float, x: Spectrum, y: Spectrum) -> float:
    """The mutual information less its mean over all pairings of the rows. The terms of x and of y alone cancel."""
    if x.distinct == 1 or y.distinct == 1:
        return 0.0
    return (log_sum - expected_log_sum(x.table, y.table, x.rows)) / x.rows


def pair_matrices(columns: Sequence[Column], measures: Sequence[Measure]) -> Array:
    """A matrix for each measure. A pair that needs a numbering which was not kept is NaN."""
    matrices = np.empty((len(measures), len(columns), len(columns)))
    for i, (_, spectrum, _) in enumerate(columns):
        matrices[:, i, i] = [measure(spectrum.log_sum, spectrum, spectrum) for measure in measures]
    for (i, x), (j, y) in combinations(enumerate(columns), 2):
        log_sum = _log_sum(x, y) if x.spectrum.distinct <= y.spectrum.distinct else _log_sum(y, x)
        for matrix, measure in zip(matrices, measures, strict=True):
            matrix[i, j] = matrix[j, i] = math.nan if log_sum is None else measure(log_sum, x.spectrum, y.spectrum)
    return matrices


def _log_sum(fewer: Column, more: Column) -> float | None:
    """The sum of n log n over the cells of two columns, of which the first has no more values than the second."""
    if fewer.spectrum.distinct == 1 or more.spectrum.distinct == more.spectrum.rows:  # a constant, or ids
        return more.spectrum.log_sum
    if not (fewer.numbering and more.numbering):
        return None
    cells = CellCounter(fewer.numbering.counts, len(more.numbering.counts))
    for xs, ys in zip(fewer.numbering.pieces(), more.numbering.pieces(), strict=True):
        cells.add(xs, ys)
    return cells.log_sum()
