"""Context entropies and their estimates, against plain counting with tuples."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack.info.counting.observations import counts, window_counts
from huffpack.info.measures.discrete import entropy
from huffpack.info.measures.estimates import estimate_entropy
from huffpack.info.sequences.context import (
    context_entropies,
    context_entropy,
    entropy_rate,
    vocabulary_entropy,
    vocabulary_perplexity,
)
from huffpack.info.sequences.counter import NgramCounter
from tests.samples import noise, prose, zipf


def ngrams(sequence, n):
    return Counter(tuple(sequence[i : i + n]) for i in range(len(sequence) - n + 1))


def conditional(grams):
    contexts = Counter()
    for gram, count in grams.items():
        contexts[gram[:-1]] += count
    return sum(count * math.log2(contexts[gram[:-1]] / count) for gram, count in grams.items()) / (grams.total() or 1)


SEQUENCES = {
    "bytes": prose(3000),
    "extreme bytes": bytes([0, 255, 255, 255][i] for i in zipf(4, 3000)),
    "text": prose(3000).decode().replace("e", "é").replace("t", "\U0001f600"),
    "words": prose(9000).decode().split(),
    "ids": zipf(1000, 3000),
    "wide integers": (zipf(3, 3000) - 1) << 40,
}


@pytest.mark.parametrize("order", [0, 1, 2, 3, 4, 5, 7, 8, 9, 13])
@pytest.mark.parametrize("kind", SEQUENCES)
def test_context_entropy_matches_counting_tuples(kind, order):
    sequence = SEQUENCES[kind]
    assert context_entropy(sequence, order) == pytest.approx(conditional(ngrams(sequence, order + 1)), abs=1e-12)


@pytest.mark.parametrize("kinds", [2, 300])
def test_ngrams_run_across_batches(kinds):
    sequence = zipf(kinds, 140_000, exponent=1.5).tolist()
    assert context_entropy(iter(sequence), 6) == pytest.approx(conditional(ngrams(sequence, 7)), abs=1e-11)


def test_an_order_longer_than_a_batch():
    order = 70_000
    sequence = bytes(order + 2) + b"\1"
    assert context_entropy(sequence, order) == pytest.approx(entropy([2, 1]))


@pytest.mark.parametrize("convert", [bytes, list, lambda piece: piece.decode("latin-1")])
@given(st.lists(st.lists(st.lists(st.sampled_from([0, 1, 255]), max_size=12).map(bytes), max_size=5), max_size=3))
def test_pieces_and_restarts(convert, files):
    counter = NgramCounter(5)
    for pieces in files:
        for piece in pieces:
            counter.update(convert(piece))
        counter.restart()
    wholes = [convert(b"".join(pieces)) for pieces in files]
    assert counter.counts() == sum(map(Counter, wholes), Counter())
    assert [found.order for found in counter.estimates()] == list(range(6))
    for found in counter.estimates():
        grams = sum((ngrams(whole, found.order + 1) for whole in wholes), Counter())
        assert found.entropy == pytest.approx(conditional(grams), abs=1e-12)
        assert (found.samples, found.distinct) == (grams.total(), len(grams))
        assert found.singletons == list(grams.values()).count(1)


@given(st.lists(st.text("ab\0é\u4e00\U0001f600 \n\x1c\x85\u2003", max_size=20), max_size=8))
def test_words_may_straddle_pieces(pieces):
    counter = NgramCounter(1)
    for piece in pieces:
        counter.update_words(piece)
    counter.restart()
    words = "".join(pieces).split()
    assert counter.counts() == Counter(words)
    assert counter.estimates()[1].entropy == pytest.approx(conditional(ngrams(words, 2)), abs=1e-12)


def test_many_words_and_long_ones():
    text = prose(700_000).decode().replace("e", "internationalise") + " " + "x" * 600_000 + " y"
    counter = NgramCounter()
    counter.update_words(text)
    counter.restart()
    assert counter.counts() == Counter(text.split())


def test_words_end_where_split_ends_them():
    characters = [*map(chr, range(0x3100)), "\ud800", "\ufeff", "\U00080020"]
    text = "".join(f"a{character}b " for character in characters)
    text += " ".join(stem * size + tail for size in range(30) for stem in "x\0é" for tail in ("", "y", "z") * 2)
    counter = NgramCounter()
    counter.update_words(text)
    counter.restart()
    assert counter.counts() == Counter(text.split())


def test_the_counter_refuses_what_it_cannot_hold():
    counter = NgramCounter(4, max_ngrams=10_000)
    with pytest.raises(ValueError, match="more than 10,000 distinct n-grams"):
        counter.update(noise(20_000))
    with pytest.raises(TypeError, match="began with bytes"):
        counter.update("text")
    with pytest.raises(ValueError, match="at most 255"):
        NgramCounter(10**9)


@pytest.mark.parametrize(("sequence", "order"), [(b"", 0), ("ab", 2), ("ab", -1), ([], 1), ("ab", 10**12)])
def test_too_short_a_sequence(sequence, order):
    with pytest.raises(ValueError, match="order"):
        context_entropy(sequence, order)


def test_entropy_rate():
    flips = np.cumsum(np.random.default_rng(0).random(10**6) < 0.1) % 2
    assert entropy_rate(noise(10**6), max_order=8) == pytest.approx(8, abs=0.02)
    assert entropy_rate(flips, max_order=8) == pytest.approx(0.469, abs=0.02)
    assert entropy_rate(flips, max_order=0, base=math.e) == pytest.approx(math.log(2), abs=0.01)
    assert entropy_rate("abc" * 100, max_order=200) == 0


def test_orders_that_the_data_cannot_support():
    found = context_entropies(noise(10**6), 3)
    assert [each.supported for each in found] == [True, True, False, False]
    assert found[1].entropy < 7.96
    assert found[1].corrected == pytest.approx(8, abs=0.005)
    assert context_entropy(noise(10**6), 1, corrected=True) == found[1].corrected
    assert not context_entropies(noise(10_000) * 2, 3)[3].supported


def test_the_correction_removes_the_bias_of_short_windows():
    rows = window_counts(noise(1 << 18), 256)
    assert entropy(rows, axis=1).mean() == pytest.approx(7.18, abs=0.02)
    corrected = entropy(rows, axis=1, corrected=True)
    assert corrected.mean() == pytest.approx(8, abs=0.08)
    assert corrected[3] == pytest.approx(entropy(rows[3].tolist(), corrected=True))
    assert corrected[3] == pytest.approx(estimate_entropy(rows[3]).corrected)
    assert entropy([77], corrected=True) == 0
    with pytest.raises(ValueError, match=r"0\.5, but an estimate needs whole counts"):
        entropy([0.5, 0.5], corrected=True)


def test_the_correction_is_grassbergers():
    from scipy.special import digamma

    def g(n):
        return digamma(n) + (-1.0) ** n / 2 * (digamma((n + 1) / 2) - digamma(n / 2))

    tally = np.array([1, 2, 3, 4, 255, 256, 4095, 4096, 4097, 100_001])
    expected = g(tally.sum()) - tally @ g(tally) / tally.sum()
    assert entropy(tally, corrected=True, base=math.e) == pytest.approx(expected, abs=1e-12)


def test_vocabulary_entropy():
    tokens = list("aaaabbcd")
    assert vocabulary_entropy(tokens, [0, 1, 2, 3, 100]) == pytest.approx({0: 0, 1: 1, 2: 1.5, 3: 1.75, 100: 1.75})
    assert vocabulary_perplexity(counts(tokens), [1]) == pytest.approx({1: 2})
    with pytest.raises(ValueError, match="-1"):
        vocabulary_entropy(tokens, [-1])
    with pytest.raises(ValueError, match="no tokens"):
        vocabulary_entropy([], [1])


@pytest.mark.parametrize(
    ("name", "distinct", "expected"),
    [
        ("alice29.txt", 74, [4.567680, 3.418730, 2.485242]),
        ("dickens", 100, [4.532332, 3.502848, 2.795110]),
        ("ptt5", 159, [1.210176, 0.823654, 0.705194]),
    ],
)
def test_corpus_entropies(corpus, name, distinct, expected):
    data = corpus(name).read_bytes()
    assert len(counts(data)) == distinct
    assert entropy(counts(data)) == pytest.approx(expected[0], abs=1e-6)
    assert [context_entropy(data, order) for order in range(3)] == pytest.approx(expected, abs=1e-6)


def test_corpus_vocabulary_entropy(corpus):
    expected = {100: 3.1496, 1000: 5.0387, 5000: 5.8474, 10_000: 5.9844}
    found = vocabulary_entropy(corpus("kjv.train.txt").read_text().split(), expected, base=math.e)
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_series_of_counts_is_not_taken_for_tokens():
    tokens = pd.Series([7, 7, 8, 9])
    with pytest.raises(TypeError, match="counts or tokens"):
        vocabulary_entropy(tokens.value_counts(), [2])
    assert vocabulary_entropy(tokens[tokens != 8], [2]) == vocabulary_entropy([7, 7, 9], [2])
    assert vocabulary_entropy(tokens, [2]) == vocabulary_entropy(tokens.value_counts().to_dict(), [2]) == {2: 1.5}
