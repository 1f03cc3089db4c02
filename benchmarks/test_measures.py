"""Counting and measures against numpy, scipy and scikit-learn, and how they scale."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from sklearn.metrics import mutual_info_score

from benchmarks.scaling import cost
from huffpack import (
    NgramCounter,
    conditional_mutual_information,
    context_entropies,
    context_entropy,
    counts,
    entropy,
    kl_divergence,
    mutual_information,
    mutual_information_matrix,
)
from tests.samples import prose


@pytest.fixture(scope="module")
def text(corpus):
    return corpus("dickens", lambda: prose(10_000_000))


@pytest.fixture
def compare(race, record):
    def run(case, ours, peers, rounds=15):
        record("measures", f"{case}, against {next(iter(peers))}", {"ratio": race(ours, peers, rounds=rounds).ratio})

    return run


def count_words(text):
    counter = NgramCounter()
    counter.update_words(text)
    counter.restart()
    return counter.counts()


def test_entropy_of_bytes(compare, text):
    peers = {"`bincount` and scipy": lambda: scipy.stats.entropy(np.bincount(np.frombuffer(text, np.uint8)), base=2)}
    compare("`entropy(counts(data))` of 10 MB", lambda: entropy(counts(text)), peers)


def test_short_text(compare, text):
    short = text[1000:1020].decode("latin-1")
    compare("`counts` of 20 characters", lambda: counts(short), {"`Counter`": lambda: Counter(short)})


def test_divergence_of_dicts(compare, text):
    words = text.split()
    p, q = Counter(words[: len(words) // 4]), Counter(words)
    peers = {"scipy": lambda: scipy.stats.entropy([p[word] for word in q], list(q.values()), base=2)}
    compare("`kl_divergence` of two dicts of words", lambda: kl_divergence(p, q), peers)


def test_mutual_information(compare, text):
    x, y = np.frombuffer(text, np.uint8, 2_000_000), np.frombuffer(text, np.uint8, 2_000_000, 1)
    peers = {"scikit-learn": lambda: mutual_info_score(x, y)}
    compare("`mutual_information` of 2 million pairs", lambda: mutual_information(counts(x, y)), peers, rounds=5)


def related_columns(width, rows, values):
    """Columns of integers, each of which copies the one before it in half of its rows."""
    rng = np.random.default_rng(0)
    columns = [rng.integers(values, size=rows)]
    for _ in range(width - 1):
        columns.append(np.where(rng.random(rows) < 0.5, columns[-1], rng.integers(values, size=rows)))
    return columns


@pytest.mark.parametrize(("values", "corrected"), [(10, False), (10, True), (2000, False)])
def test_matrix(race, record, values, corrected):
    """The loop would take many seconds, so it is timed on every 29th of the 435 pairs."""
    frame = pd.DataFrame(dict(enumerate(related_columns(30, 200_000, values))))
    pairs = list(combinations(frame, 2))[::29]
    peers = {"scikit-learn": lambda: [mutual_info_score(frame[x], frame[y]) for x, y in pairs]}
    ratio = 29 * race(lambda: mutual_information_matrix(frame, corrected=corrected), peers).ratio
    case = f"`mutual_information_matrix`{', corrected,' * corrected} of 30 × 200,000 with {values:,} values each"
    record("measures", f"{case}, against a loop over `mutual_info_score`", {"ratio": ratio})


@pytest.mark.parametrize("values", [10, 100, 1000])
def test_conditional_mutual_information(compare, values):
    frame = pd.DataFrame(dict(zip("xyz", related_columns(3, 2_000_000, values), strict=True)))

    def with_pandas():
        xz, yz, z, xyz = (
            scipy.stats.entropy(frame.value_counts(list(key)), base=2) for key in ["xz", "yz", "z", "xyz"]
        )
        return xz + yz - z - xyz

    def ours():
        return conditional_mutual_information(counts(frame))

    case = f"`conditional_mutual_information` of 2 million triples of {values:,} values each"
    compare(case, ours, {"`value_counts` and scipy": with_pandas})
    assert ours() == pytest.approx(with_pandas())


def test_divergence_along_an_axis(compare):
    p, q = np.random.default_rng(0).random((2, 10_000, 100))
    peers = {"scipy": lambda: scipy.stats.entropy(p, q, base=2, axis=1)}
    compare("`kl_divergence` of 10,000 rows of 100", lambda: kl_divergence(p, q, axis=1), peers)


@pytest.mark.parametrize("weights", [[0.1, 0.2, 0.7], np.random.default_rng(0).random(10**6)], ids=len)
def test_entropy_of_weights(compare, weights):
    peers = {"scipy": lambda: scipy.stats.entropy(weights, base=2)}
    compare(f"`entropy` of {len(weights):,} weights", lambda: entropy(weights), peers)


def test_word_counts(compare, text):
    decoded = text.decode("latin-1")
    peers = {"`Counter`": lambda: Counter(decoded.split())}
    compare("word counts", lambda: count_words(decoded), peers, rounds=3)


def growth(small, large):
    return {"time for 10 MB ÷ time for 1 MB": large.seconds / small.seconds, "peak MB on 10 MB": large.peak / 1e6}


@pytest.mark.parametrize("order", [1, 2, 4, 8, 32])
def test_context_entropy_scales(record, text, order):
    tenth = text[: len(text) // 10]
    small, large = (cost(lambda data=data: context_entropy(data, order)) for data in (tenth, text))
    record("growth", f"H{order} of bytes", growth(small, large))


def test_memory_follows_distinct_ngrams(record, text):
    """Ten copies of a text have ten times its length, but its n-grams."""
    once = text[: len(text) // 10]
    distinct = context_entropies(once, 4)[4].distinct
    for copies in (1, 10):
        data = once * copies
        peak = cost(lambda data=data: context_entropy(data, 4)).peak
        record("memory of H4", f"{copies} × the same 1 MB", {"peak bytes a distinct 5-gram": peak / distinct})


def test_word_counts_scale(record, text):
    decoded = text.decode("latin-1")
    small, large = (cost(lambda data=data: count_words(data)) for data in (decoded[: len(text) // 10], decoded))
    record("growth", "word counts", growth(small, large))
