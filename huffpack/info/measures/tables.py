"""Measures of two or three variables together, from a table of their joint weights."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from huffpack.info.counting.columns import Spectrum
from huffpack.info.counting.labels import refuse_observations
from huffpack.info.counting.numbering import Alphabet, Array, as_keys
from huffpack.info.counting.pairs import PairTable
from huffpack.info.counting.tally import JointCounts
from huffpack.info.measures.discrete import PART, entropy, nats_of, whole_counts
from huffpack.info.measures.distributions import Distribution, Weights, nats_per_unit, read_unnamed, read_weights
from huffpack.info.measures.matrix import beyond_chance
from huffpack.info.measures.reals import real_array
from huffpack.info.measures.sums import summarize

_FORMS = {2: ("(x, y) pairs", "counts(x, y)"), 3: ("(x, y, z) triples", "counts(x, y, z)")}


class _Table(NamedTuple):
    cells: Weights
    numbers: Sequence[Array] | None
    """For each variable, the number of its symbol in each cell; None if `cells` has an axis for each."""

    def margin(self, *kept: int) -> Weights:
        """The weights of one or two of the variables."""
        values = self.cells.values if self.cells.total < 2**53 else self.cells.probabilities()
        if self.numbers is None:
            return read_weights(values.sum(axis=tuple(set(range(values.ndim)) - set(kept))))
        return read_weights(_sums(values, *(self.numbers[k] for k in kept)))


def _sums(values: Array, first: Array, second: Array | None = None) -> Array:
    """The sum of the values for each number, or for each pair of numbers."""
    size, radix = int(first.max()) + 1, 1 if second is None else int(second.max()) + 1
    if second is not None and size * radix > 2 * len(first):  # most pairs do not occur
        return _sums(values, PairTable().add(first.astype(np.uint32, copy=False), second.astype(np.uint32, copy=False)))
    sums = np.zeros(size * radix, values.dtype)
    for start in range(0, len(values), PART):  # whole temporary arrays would cost more in page faults than the sums
        part = slice(start, start + PART)
        places = first[part].astype(np.intp)
        np.add.at(sums, places if second is None else places * radix + second[part], values[part])
    return sums


def joint_entropy(table: Distribution, *, base: float = 2) -> float:
    """H(X, Y) of `counts(x, y)`, a mapping with (x, y) keys, or a 2-D array with a row for each x.

    It also takes the counts of more than two columns.
    """
    if isinstance(table, JointCounts):
        return entropy(table, base=base)
    return nats_of(_read_table(table, 2).cells) / nats_per_unit(base)


def conditional_entropy(table: Distribution, *, base: float = 2) -> float:
    """H(Y | X): what is still unknown of the column once the row is known."""
    joint = _read_table(table, 2)
    return max(0.0, nats_of(joint.cells) - nats_of(joint.margin(0))) / nats_per_unit(base)


def mutual_information(table: Distribution, *, base: float = 2, corrected: bool = False) -> float:
    """I(X; Y) = H(X) + H(Y) - H(X, Y): what the row tells of the column. It is never negative.

    In a sample it is too high, and much so if the variables have many values. `corrected=True` takes the weights as
    counts, and subtracts the mean of I over all ways to pair the same x with the same y. That result is 0 on average
    for independent variables, so it can be a little below 0.
    """
    joint, unit = _read_table(table, 2), nats_per_unit(base)
    x, y = joint.margin(0), joint.margin(1)
    if not corrected:
        return max(0.0, nats_of(x) + nats_of(y) - nats_of(joint.cells)) / unit
    if joint.cells.total >= 2**53:
        raise ValueError(f"the counts add up to {joint.cells.total:g}, but the correction takes less than 2^53")
    *_, log_sum, _ = summarize(whole_counts(joint.cells).ravel())
    return beyond_chance(log_sum, Spectrum.of(x.values), Spectrum.of(y.values)) / unit


def conditional_mutual_information(table: Distribution, *, base: float = 2) -> float:
    """I(X; Y | Z): what X tells of Y once Z is known. It is never negative.

    `table` is `counts(x, y, z)`, a mapping with (x, y, z) keys, or a 3-D array with those axes.
    """
    joint, unit = _read_table(table, 3), nats_per_unit(base)
    xz, yz, z = map(nats_of, (joint.margin(0, 2), joint.margin(1, 2), joint.margin(2)))
    return max(0.0, math.fsum([xz, yz, -z, -nats_of(joint.cells)])) / unit


def _read_table(table: Any, variables: int) -> _Table:
    keys, call = _FORMS[variables]
    refuse_observations(table)
    if variables == 2 and hasattr(table, "tocoo"):  # a scipy sparse matrix, such as scikit-learn's contingency tables
        table = table.tocoo(copy=True)
        table.data = real_array(table.data, "weights")  # repeated cells would overflow a narrow type
        table.sum_duplicates()
        return _Table(read_weights(table.data), [table.row, table.col])
    if isinstance(table, JointCounts):
        cells = read_unnamed(table)
        if len(table.numbers) != variables:
            raise ValueError(f"a table has {keys} for keys, but these counts are of {len(table.numbers)} columns")
        return _Table(cells, table.numbers)
    cells = read_weights(table, in_rows=True)
    if cells.symbols is None:
        if len(shape := cells.values.shape) != variables:
            raise ValueError(f"a table is {call} or a {variables}-D array of weights, but this one has shape {shape}")
        return _Table(cells, None)
    symbols = as_keys(cells.symbols)
    for key in symbols:
        if not (isinstance(key, tuple) and len(key) == variables):
            raise ValueError(f"a table's keys are {keys}, as {call} gives them, and {key!r} is not")
    return _Table(cells, [Alphabet().number([key[k] for key in symbols]) for k in range(variables)])
