"""Entropy of sequences: given the symbols before, in the limit, and with a capped vocabulary."""

import math
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from huffpack.info.counting.loops import count_range
from huffpack.info.counting.numbering import BATCH, Alphabet, Observations, as_array, batches, is_series
from huffpack.info.counting.observations import counts
from huffpack.info.measures.discrete import entropy
from huffpack.info.measures.distributions import nats_per_unit, read_weights
from huffpack.info.measures.estimates import Estimate, estimate, estimate_without_context
from huffpack.info.sequences.ngrams import Join, byte_summaries, doubling_joins
from huffpack.info.sequences.successors import ByteSuccessors

MAX_ORDER = 255  # for all orders at once, each of which costs a pass and a table
MAX_DIRECT_ORDER = 2  # bytes up to this order are counted without hashing
BYTE_CEILING = math.log(256)
ROW_SUM_TOLERANCE = 0.02  # transition probabilities are often typed with two decimals
SHORT_FOR_DIRECT = 1 << 13  # symbols; hashing fewer takes less time than setting up the rows of order 2

_NOT_A_SEQUENCE = (
    "expected a sequence of symbols, but this looks like a matrix of transitions; "
    "use MarkovSource(transitions).entropy_rate(), or flatten it if its cells are the sequence"
)


def context_entropy(sequence: Observations, order: int, *, base: float = 2, corrected: bool = False) -> float:
    """Hk, for k = `order`: the entropy of the next symbol, given the k before it.

    It is that of the sequence's own (k + 1)-grams, and so falls to 0 at high orders even for random data.
    `corrected=True` removes most of that bias, and `context_entropies` tells which orders the data supports.
    """
    unit, order = nats_per_unit(base), checked_order(order, "order")
    result = _Numbered(sequence, order).estimate(order, unit)
    return result.corrected if corrected else result.entropy


def context_entropies(sequence: Observations, max_order: int, *, base: float = 2) -> list[Estimate]:
    """H0 to Hk, each plain and corrected, with whether the data supports it."""
    unit, max_order = nats_per_unit(base), checked_order(max_order, "max_order", MAX_ORDER)
    numbered = _Numbered(sequence, 0)
    return [numbered.estimate(order, unit) for order in range(max_order + 1)]


def entropy_rate(sequence: Observations, *, max_order: int, base: float = 2) -> float:
    """Entropy per symbol: the corrected Hk at the highest order that the data supports; a ValueError if at none."""
    unit, max_order = nats_per_unit(base), checked_order(max_order, "max_order", MAX_ORDER)
    if _is_square(sequence):
        raise TypeError(_NOT_A_SEQUENCE)
    numbered = _Numbered(sequence, 0)
    best = numbered.estimate(0, unit)
    if not best.supported:
        raise ValueError(
            f"the data supports no order: {best.samples:,} symbols, of which {best.distinct:,} differ, are too few for "
            "an entropy rate; context_entropies gives rough estimates, and MarkovSource takes transition probabilities"
        )
    while best.entropy > 0 and best.order < max_order:
        candidate = numbered.estimate(best.order + 1, unit)
        if not candidate.supported:
            break
        best = candidate
    return best.corrected


def _is_square(given: Any) -> bool:
    """Whether it is a square matrix in any form, or a mapping of mappings."""
    if isinstance(given, Mapping):
        return isinstance(next(iter(given.values()), None), Mapping)
    if isinstance(given, list | tuple):
        return len(given) > 1 and all(isinstance(row, list | np.ndarray) and len(row) == len(given) for row in given)
    shape: tuple[int, ...] = getattr(given, "shape", ())
    return len(shape) == 2 and shape[0] == shape[1] > 1


def is_stochastic(given: Any) -> bool:
    """Whether it is a square matrix whose rows, or whose columns, are probabilities. An image is not."""
    if not _is_square(given) or (cells := np.asarray(given)).dtype.kind not in "iuf":
        return False
    return cells.min() >= 0 and any(np.allclose(cells.sum(axis), 1, atol=ROW_SUM_TOLERANCE) for axis in (0, 1))


def vocabulary_entropy(
    tokens: Observations | Mapping[Any, int], sizes: Iterable[int], *, base: float = 2
) -> dict[int, float]:
    """{n: H} when the n commonest tokens are kept and all others become one unknown token. It also takes counts."""
    nats_per_unit(base)
    if _may_be_counts(tokens):
        raise TypeError(
            "this Series could hold counts or tokens; give .to_dict() for counts, or .to_numpy() for tokens"
        )
    tally = tokens if isinstance(tokens, Mapping) else counts(tokens)
    if not tally:
        raise ValueError("there are no tokens")
    weights = read_weights(tally)
    ranked = np.sort(weights.values if weights.total < 2**53 else weights.probabilities())[::-1]  # no sum overflows
    sizes = [checked_order(size, "a vocabulary size") for size in sizes]
    return {size: entropy(np.append(ranked[:size], ranked[size:].sum()), base=base) for size in sizes}


def _may_be_counts(tokens: Any) -> bool:
    """Whether it is a pandas Series of numbers with labels, as from value_counts() or groupby().size()."""
    if not is_series(tokens) or tokens.dtype.kind not in "iuf":
        return False
    return tokens.name in ("count", "proportion") or tokens.index.name is not None or tokens.index.dtype.kind == "O"


def vocabulary_perplexity(tokens: Observations | Mapping[Any, int], sizes: Iterable[int]) -> dict[int, float]:
    """{n: 2^H} for the entropies of `vocabulary_entropy`."""
    return {size: 2.0**bits for size, bits in vocabulary_entropy(tokens, sizes).items()}


def checked_order(value: int, name: str, limit: float = math.inf) -> int:
    value = operator.index(value)
    if not 0 <= value <= limit:
        raise ValueError(f"{name} must be {'at least 0' if value < 0 else f'at most {limit}'}, not {value}")
    return value


class _Numbered:
    """A whole sequence as batches of numbers, which are bytes if there are few enough symbols."""

    def __init__(self, sequence: Observations, order: int) -> None:
        if is_stochastic(sequence):
            raise TypeError(_NOT_A_SEQUENCE)
        values = as_array(sequence)
        if values is not None and values.dtype == np.uint8:
            self.size, self.ceiling = 256, BYTE_CEILING
            self.batches = [values[start : start + BATCH] for start in range(0, len(values), BATCH)]
        else:
            alphabet = Alphabet()
            numbered = map(alphabet.number, batches(sequence if values is None else values))
            self.batches = [batch.astype(np.uint8) if len(alphabet) <= 256 else batch for batch in numbered]
            self.size, self.ceiling = len(alphabet), math.inf
        self.length = sum(map(len, self.batches))
        if self.length <= order:
            raise ValueError(f"order {order} needs a sequence of length {order + 1} or more, not {self.length}")

    def estimate(self, order: int, unit: float) -> Estimate:
        if order == 0:
            tally = np.zeros(self.size, np.uint64)
            for batch in self.batches:
                count_range(batch, 0, tally)
            return estimate_without_context(tally, unit, self.ceiling)
        if self.size <= 256 and order <= (1 if self.length < SHORT_FOR_DIRECT else MAX_DIRECT_ORDER):
            successors = ByteSuccessors(order)
            for batch in self.batches:
                successors.update(batch)
            return estimate(order, *byte_summaries(successors), unit, self.ceiling)
        joins, ngrams = doubling_joins(order, self.size <= 256), Join()
        for batch in self.batches:
            stream = symbols = batch.astype(np.uint32, copy=False)
            for join in joins:
                stream = join(stream, stream)
            ngrams(stream, symbols)
        del joins
        return estimate(order, *ngrams.summaries(), unit, self.ceiling)
