"""Entropy estimated from counts, and whether there are enough of them to believe it."""

from typing import NamedTuple

import numpy as np

from huffpack.info.counting.labels import refuse_observations
from huffpack.info.counting.numbering import Array
from huffpack.info.measures.discrete import whole_counts
from huffpack.info.measures.distributions import Distribution, nats_per_unit, read_weights
from huffpack.info.measures.sums import summarize

# The share of n-grams that were seen once is Good and Turing's estimate of the chance that the next one is new. The
# bias that the correction leaves is of about that many bits.
MAX_NOVELTY = 0.05
# Data that merely repeats itself has no such n-grams, and yet says no more about its source than one copy does.
MIN_MEAN_COUNT = 5


class Estimate(NamedTuple):
    """The entropy of the next symbol, given the `order` symbols before it."""

    order: int
    entropy: float
    """That of the counts themselves. It is exact for this data, and too low for its source."""
    corrected: float
    """Grassberger's estimate for the source, which removes most of that bias."""
    supported: bool
    """Whether at most 5 % of the samples are singletons, and an n-gram occurs at least 5 times on average."""
    samples: int
    """How many n-grams were counted, where n = order + 1."""
    distinct: int
    singletons: int
    """How many n-grams occurred just once."""


class Summary(NamedTuple):
    """What an estimate needs to know of some counts. The summaries of disjoint counts add up, field by field."""

    total: int = 0
    distinct: int = 0
    singletons: int = 0
    log_sum: float = 0.0
    corrected_log_sum: float = 0.0

    @classmethod
    def of(cls, counts: Array) -> "Summary":
        """The summary of an array of 64-bit counts."""
        return cls(*summarize(counts.ravel().view(np.uint64)))

    def plus(self, counts: Array) -> "Summary":
        return Summary._make(map(sum, zip(self, Summary.of(counts), strict=True)))


def is_supported(samples: int, distinct: int, singletons: int) -> bool:
    return singletons <= MAX_NOVELTY * samples and samples >= MIN_MEAN_COUNT * distinct > 0


def estimate(order: int, ngrams: Summary, contexts: Summary, unit: float, ceiling: float = np.inf) -> Estimate:
    """H(n-gram) - H(its context), both from the same counts. `unit` and `ceiling` are in nats."""
    samples = ngrams.total
    plain = corrected = 0.0
    if ngrams.distinct > contexts.distinct:  # else each context has one successor, and rounding must not hide that
        plain = max(0.0, contexts.log_sum - ngrams.log_sum) / samples
        corrected = (contexts.corrected_log_sum - ngrams.corrected_log_sum) / samples
    supported = is_supported(samples, ngrams.distinct, ngrams.singletons)
    plain = min(plain, ceiling)
    corrected = min(max(corrected, plain), ceiling)
    return Estimate(order, plain / unit, corrected / unit, supported, samples, ngrams.distinct, ngrams.singletons)


def estimate_without_context(counts: Array, unit: float, ceiling: float = np.inf) -> Estimate:
    return estimate(0, Summary.of(counts), Summary.of(counts.sum(keepdims=True)), unit, ceiling)


def estimate_entropy(counts: Distribution, *, base: float = 2) -> Estimate:
    """The entropy of whole counts, plain and corrected, and whether they are enough to tell it."""
    refuse_observations(counts)
    return estimate_without_context(whole_counts(read_weights(counts)), nats_per_unit(base))
