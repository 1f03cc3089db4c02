"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman, 1998), with the conventions of KenLM's `lmplz`.

    p(w | context) = (count - discount) / total + backoff(context) * p(w | context without its first token)

The backoff weight is the share that the discounts freed, and below the unigrams lies the uniform distribution. Except
at the highest order, an n-gram's count is the number of different tokens that came before it. An n-gram that starts
with `<s>` has none, and keeps its own count.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from huffpack.info.counting.loops import count_range
from huffpack.info.counting.numbering import Array, count_numbers
from huffpack.info.counting.pairs import PairTable
from huffpack.info.language.backoff import NEVER, Level, continuing
from huffpack.info.language.vocabulary import END, START, TOKEN_BATCH, Vocabulary
from huffpack.info.sequences.ngrams import Join

Discounts = tuple[float, float, float]  # for counts of 1, of 2, and of 3 or more
FALLBACK_DISCOUNTS = (0.5, 1.0, 1.5)


class Counted(NamedTuple):
    unigrams: Array
    tables: list[PairTable]
    """By order from 1; the first is empty."""


class Smoothed(NamedTuple):
    levels: list[Level]
    discounts: list[Discounts]
    fallback_orders: list[int]


def count_sentences(batches: Iterable[Array], vocabulary: Vocabulary, order: int) -> Counted:
    """Counts the n-grams within each sentence. The vocabulary may grow while the batches are made."""
    joins = [Join() for _ in range(order - 1)]
    unigrams = np.zeros(0, np.uint64)
    for tokens in batches:
        unigrams = count_numbers(unigrams, tokens, len(vocabulary))
        stream, successors = tokens, continuing(tokens)
        for join in joins:
            stream = join.table.add(*join.pair(stream, successors), skip_absent=True)
    if not len(unigrams) or unigrams.sum() == unigrams[START] + unigrams[END]:
        raise ValueError("there are no tokens to train on")
    unigrams[START] = 0  # it is only ever a context
    return Counted(unigrams[: len(vocabulary)].astype(np.int64), [PairTable(), *(join.table for join in joins)])


def smooth(counted: Counted, order: int, fixed: Discounts | None) -> Smoothed:
    """The model of an order up to the one counted, with discounts that are fixed or else estimated for each order."""
    result = Smoothed([], [], [])
    probs = [np.array([1 / (len(counted.unigrams) - 1), np.nan])]  # order 0 has one n-gram, the suffix of all unigrams
    backoffs = []
    contexts = suffixes = np.zeros(len(counted.unigrams), np.uint32)
    for n, table in enumerate(counted.tables[:order], 1):
        counts = table.counts(spare=1) if n > 1 else np.append(counted.unigrams, 0)
        longer_suffixes = suffixes
        if n < order:
            longer_suffixes = _suffixes(counted.tables[n], table if n > 1 else None, suffixes)
            counts[longer_suffixes] = 0
            count_range(longer_suffixes, 0, counts.view(np.uint64))
        discounts = fixed or _estimate_discounts(counts)
        if discounts is None:
            discounts = FALLBACK_DISCOUNTS
            result.fallback_orders.append(n)
        result.discounts.append(discounts)
        backoffs.append(_interpolate(counts, table.firsts() if n > 1 else contexts, suffixes, discounts, probs[-1]))
        probs.append(counts.view(np.float64))
        suffixes = longer_suffixes
    for table, prob, backoff in zip(counted.tables, probs[1:], [*backoffs[1:], np.ones(1)], strict=False):
        result.levels.append(Level(table, np.log10(prob, out=prob), np.log10(backoff, out=backoff)))
    result.levels[0].log_probs[START] = NEVER
    return result


def _parts(size: int) -> Iterator[slice]:
    """Slices that keep numpy's temporary arrays small beside the model."""
    return (slice(start, min(start + TOKEN_BATCH, size)) for start in range(0, size, TOKEN_BATCH))


def _suffixes(table: PairTable, below: PairTable | None, suffixes_below: Array) -> Array:
    """For each n-gram, the number of what is left without its first token."""
    suffixes = table.seconds()
    if below is not None:
        contexts = table.firsts()
        for part in _parts(len(table)):
            suffixes[part] = below.find(suffixes_below.take(contexts[part]), suffixes[part])
    return suffixes


def _estimate_discounts(counts: Array) -> Discounts | None:
    """From how many n-grams have each count from 1 to 4; None if that gives no valid discounts."""
    repeats = np.zeros(5, np.uint64)
    count_range(counts.view(np.uint64), 0, repeats)
    _, once, twice, thrice, four_times = repeats.tolist()
    if not (once and twice and thrice):
        return None
    y = once / (once + 2 * twice)
    discounts = (1 - 2 * y * twice / once, 2 - 3 * y * thrice / twice, 3 - 4 * y * four_times / thrice)
    return discounts if min(discounts) > 0 else None


def _interpolate(counts: Array, contexts: Array, suffixes: Array, discounts: Discounts, lower_probs: Array) -> Array:
    """Overwrites the int64 counts with float64 probabilities, and returns the backoff weights of the contexts."""
    by_count = np.array([0, *discounts])
    totals, backoffs = np.zeros(len(lower_probs)), np.zeros(len(lower_probs))
    for part in _parts(len(contexts)):
        where = contexts[part].astype(np.intp)
        np.add.at(totals, where, counts[part].astype(np.float64))
        np.add.at(backoffs, where, by_count.take(counts[part], mode="clip"))
    unused = totals == 0  # as contexts, they pass everything on to the order below
    totals += unused
    backoffs += unused
    backoffs /= totals
    probs = counts.view(np.float64)
    for part in _parts(len(contexts)):
        where = contexts[part].astype(np.intp)
        kept = counts[part] - by_count.take(counts[part], mode="clip")
        probs[part] = kept / totals.take(where) + backoffs.take(where) * lower_probs.take(suffixes[part])
    probs[-1] = np.nan
    return backoffs
