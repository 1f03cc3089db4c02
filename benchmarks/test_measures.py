"""Counting and measures against numpy, scipy and scikit-learn, and how they scale."""

from collections import Counter

import numpy as np
import pytest
import scipy.stats
from sklearn.metrics import mutual_info_score

from benchmarks.scaling import cost
from huffpack.info.counting.observations import counts
from huffpack.info.measures.discrete import entropy, kl_divergence, mutual_information
from huffpack.info.sequences.context import context_entropies, context_entropy
from huffpack.info.sequences.counter import NgramCounter
from tests.samples import prose


@pytest.fixture(scope="module")
def text(corpus):
    return corpus("dickens", lambda: prose(10_000_000))


def count_words(text):
    counter = NgramCounter()
    counter.update_words(text)
    counter.restart()
    return counter.counts()


def test_entropy_of_bytes(race, text):
    peers = {"bincount + scipy": lambda: scipy.stats.entropy(np.bincount(np.frombuffer(text, np.uint8)), base=2)}
    race("measures", "entropy(counts(10 MB))", lambda: entropy(counts(text)), peers, size=len(text))


def test_short_text(race, text):
    short = text[1000:1020].decode("latin-1")
    race("measures", "counts of 20 characters", lambda: counts(short), {"Counter": lambda: Counter(short)})


def test_divergence_of_dicts(race, text):
    words = text.split()
    p, q = Counter(words[: len(words) // 4]), Counter(words)
    peers = {"scipy": lambda: scipy.stats.entropy([p[word] for word in q], list(q.values()), base=2)}
    race("measures", "KL of two dicts of words", lambda: kl_divergence(p, q), peers)


def test_mutual_information(race, text):
    x, y = np.frombuffer(text, np.uint8, 2_000_000), np.frombuffer(text, np.uint8, 2_000_000, 1)
    peers = {"scikit-learn": lambda: mutual_info_score(x, y)}
    race("measures", "mutual information, 2 M pairs", lambda: mutual_information(counts(x, y)), peers, rounds=5)


@pytest.mark.parametrize("weights", [[0.1, 0.2, 0.7], np.random.default_rng(0).random(10**6)], ids=len)
def test_entropy_of_weights(race, weights):
    peers = {"scipy": lambda: scipy.stats.entropy(weights, base=2)}
    race("measures", f"entropy of {len(weights):,} weights", lambda: entropy(weights), peers)


def test_word_counts(race, text):
    decoded = text.decode("latin-1")
    peers = {"Counter": lambda: Counter(decoded.split())}
    race("measures", "word counts", lambda: count_words(decoded), peers, size=len(text), rounds=3)


@pytest.mark.parametrize("order", [1, 2, 4, 8, 32])
def test_context_entropy_scales(record, text, order):
    tenth = text[: len(text) // 10]
    small, large = (cost(lambda data=data: context_entropy(data, order)) for data in (tenth, text))
    record("time for ten times the data", f"H{order} of bytes", large.seconds / small.seconds, f"{small} -> {large}")


def test_memory_follows_distinct_ngrams(record, text):
    """Ten copies of a text have ten times its length, but its n-grams."""
    once = text[: len(text) // 10]
    distinct = context_entropies(once, 4)[4].distinct
    for copies in (1, 10):
        data = once * copies
        peak = cost(lambda data=data: context_entropy(data, 4)).peak
        record(
            "bytes of memory per distinct n-gram", f"H4 of {copies} x 1 MB", peak / distinct, f"{distinct:,} 5-grams"
        )


def test_word_counts_scale(record, text):
    decoded = text.decode("latin-1")
    small, large = (cost(lambda data=data: count_words(data)) for data in (decoded[: len(text) // 10], decoded))
    record("time for ten times the data", "word counts", large.seconds / small.seconds, f"{small} -> {large}")
