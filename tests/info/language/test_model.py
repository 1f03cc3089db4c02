"""N-gram models, against worked examples, a plain recursive Kneser-Ney, and KenLM's figures."""

import math
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from huffpack.info.language.model import NgramModel, SmoothingWarning
from huffpack.info.measures.discrete import perplexity
from tests.samples import prose, zipf

ABAB = [["a", "b", "a", "b"]]


def sentences(size, seed=0):
    return [line.split() for line in prose(size, seed).decode().splitlines()]


def plain_kneser_ney(train, order, discounts):
    """p(token, context), straight from the definition."""
    padded = [("<s>", *sentence, "</s>") for sentence in train]
    raw = Counter(s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1))
    del raw["<s>",]
    before = Counter(gram[1:] for gram in raw)
    counts = {gram: count if len(gram) == order or gram[0] == "<s>" else before[gram] for gram, count in raw.items()}
    size = sum(len(gram) == 1 for gram in raw) + 1

    def p(token, context):
        lower = p(token, context[1:]) if context else 1 / size
        after = {gram[-1]: count for gram, count in counts.items() if gram[:-1] == context}
        if not after:
            return lower
        taken = {word: discounts[min(count, 3) - 1] for word, count in after.items()}
        return (after.get(token, 0) - taken.get(token, 0) + sum(taken.values()) * lower) / sum(after.values())

    return lambda token, context: p(token, tuple(context[max(0, len(context) - order + 1) :]))


@pytest.mark.parametrize(
    ("context", "expected"),
    [("<s>", [151, 39, 39, 27]), ("a", [87, 359, 39, 27]), ("b", [119, 39, 71, 27]), ("unseen", [29, 13, 13, 9])],
)
def test_worked_example(context, expected):
    model = NgramModel.fit(ABAB, 2, discount=0.75)
    found = [model.prob(token, [context]) for token in ("a", "b", "</s>", "<unk>")]
    assert found == pytest.approx(np.array(expected) / sum(expected))


def test_worked_evaluation():
    result = NgramModel.fit(ABAB, 2, discount=0.75).evaluate([["a", "z"]])
    assert (result.tokens, result.unknown, result.sentences, result.vocabulary_size) == (3, 1, 1, 4)
    assert result.unknown_rate == pytest.approx(1 / 3)
    assert result.perplexity == pytest.approx(5.409228)
    assert result.cross_entropy == pytest.approx(math.log2(5.409228))
    assert result.perplexity_known == pytest.approx((151 / 256 * 13 / 64) ** -0.5)


@given(
    st.lists(st.text("abc", max_size=9), min_size=1, max_size=6).filter(any),
    st.lists(st.text("abcz", max_size=7), min_size=1, max_size=3),
    st.integers(1, 6),
)
def test_matches_the_definition(train, test, order):
    discounts = (0.4, 1.1, 2.3)
    model, p = NgramModel.fit(train, order, discount=discounts), plain_kneser_ney(train, order, discounts)
    expected = []
    for sentence in test:
        tokens = ["<s>", *sentence, "</s>"]
        probs = [p(tokens[i], tokens[:i]) for i in range(1, len(tokens))]
        assert [model.prob(tokens[i], tokens[:i]) for i in range(1, len(tokens))] == pytest.approx(probs)
        assert sum(model.prob(token, tokens[:-1]) for token in model.vocabulary) == pytest.approx(1)
        expected.append(np.log2(probs))
    result = model.evaluate(test)
    assert result.sentence_bits == pytest.approx([-logs.sum() for logs in expected])
    assert result.perplexity == pytest.approx(perplexity(np.concatenate(expected), log_base=2))


def test_where_batches_are_cut_changes_nothing():
    train = [*sentences(200_000), zipf(50, 40_000).tolist()]
    forward, backward = NgramModel.fit(train, 4, discount=0.7), NgramModel.fit(reversed(train), 4, discount=0.7)
    assert forward.ngram_counts == backward.ngram_counts
    assert forward.evaluate(train).sentence_bits == pytest.approx(backward.evaluate(train[::-1]).sentence_bits[::-1])


def test_estimated_discounts():
    train = [["a", "b", "c", "d", "e", "e", "f", "f", "g", "g", "g", "h", "h", "h", "h"]]
    y = 5 / (5 + 2 * 2)
    assert NgramModel.fit(train, 1).discounts[0] == pytest.approx((1 - 2 * y * 2 / 5, 2 - 3 * y / 2, 3 - 4 * y))


@pytest.mark.parametrize(
    ("train", "vocabulary"), [(ABAB, None), ([prose(20_000).decode()], None), (sentences(50_000), 20), (["a"], None)]
)
def test_fallback_discounts_are_announced(train, vocabulary):
    with pytest.warns(SmoothingWarning, match="fallback discounts"):
        model = NgramModel.fit(train, 5, vocabulary=vocabulary)
    assert 1 in model.fallback_orders
    assert sum(model.prob(token, train[0][:3]) for token in model.vocabulary) == pytest.approx(1)
    assert model.evaluate([["never", "seen"]]).perplexity < math.inf


def test_capped_and_fixed_vocabularies():
    train = ["abacabad", "ea"]
    capped = NgramModel.fit(iter(train), 2, discount=0.5, vocabulary=3)
    assert capped.vocabulary == ("<unk>", "</s>", "a", "b", "c")
    by_hand = NgramModel.fit([[*"abacaba", "<unk>"], ["<unk>", "a"]], 2, discount=0.5)
    assert capped.evaluate(["abed"]) == by_hand.evaluate(["abed"])
    assert capped.evaluate(["abed"]).unknown == 2
    fixed = NgramModel.fit(train, 2, discount=0.5, vocabulary={"z", "a"})
    assert fixed.vocabulary == ("<unk>", "</s>", "a", "z")
    assert sum(fixed.prob(token, "a") for token in fixed.vocabulary) == pytest.approx(1)
    assert fixed.evaluate(["zz"]).unknown == 0


def test_token_ids_in_arrays():
    ids = zipf(30, 2000).reshape(100, 20)
    model = NgramModel.fit(ids, 3, discount=0.5)
    as_words = [[f"w{token}" for token in row] for row in ids]
    assert model.evaluate(ids.tolist()) == NgramModel.fit(as_words, 3, discount=0.5).evaluate(as_words)
    assert model.prob(1, 0) == model.prob(np.int64(1), np.array([0]))


def test_markers_in_the_text():
    model = NgramModel.fit([["<s>", *ABAB[0], "</s>"]], 2, discount=0.75)
    assert model.evaluate([["<s>", "a", "z", "</s>"]]).perplexity == pytest.approx(5.409228)
    assert model.evaluate([["a", "<s>", "</s>", "b"]]) == model.evaluate([["a", "y", "z", "b"]])
    assert model.prob("<s>") == 0


def test_text_is_never_mistaken_for_tokens():
    model = NgramModel.fit([["the", "cat", "sat"]], 3, discount=0.5)
    assert model.prob("cat", "the") == model.prob("cat", ["the"]) > model.prob("cat", "dog") == model.prob("cat")
    for call in (
        lambda: model.prob("sat", "the cat"),
        lambda: model.evaluate(["the", "cat"]),
        lambda: model.evaluate("the cat"),
        lambda: NgramModel.fit("the cat"),
    ):
        with pytest.raises(TypeError, match="try"):
            call()
    with pytest.raises(TypeError, match="single sentence in a list"):
        NgramModel.fit([1, 2, 3])


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        ([], {}, "no tokens"),
        ([[], []], {}, "no tokens"),
        ([], {"vocabulary": 5}, "no tokens"),
        (ABAB, {"order": 0}, "order"),
        (ABAB, {"order": 10**9}, "order"),
        (ABAB, {"discount": 0}, "discount"),
        (ABAB, {"discount": 1.5}, "discount"),
        (ABAB, {"discount": math.nan}, "discount"),
        (ABAB, {"vocabulary": 0}, "vocabulary"),
    ],
)
def test_bad_arguments(train, options, message):
    with pytest.raises(ValueError, match=message):
        NgramModel.fit(train, **options)


def test_nothing_to_evaluate():
    with pytest.raises(ValueError, match="no sentences"):
        NgramModel.fit(ABAB, discount=0.5).evaluate([])


def test_all_orders_from_one_count_and_pickling():
    text = sentences(30_000)
    for order, model in enumerate(NgramModel.fit_orders(iter(text[10:]), 3, discount=0.8), 1):
        expected = NgramModel.fit(text[10:], order, discount=0.8).evaluate(text[:10])
        assert model.evaluate(text[:10]) == pickle.loads(pickle.dumps(model)).evaluate(text[:10]) == expected


def test_paired_bootstrap():
    walks = np.cumsum(zipf(3, 12_000).reshape(600, 20), axis=1) % 10
    unigram, bigram = (model.evaluate(walks[500:]) for model in NgramModel.fit_orders(walks[:500], 2, discount=0.7))
    better = bigram.compare(unigram)
    assert better.significant
    assert 0 < better.low < better.saving < better.high
    assert better.saving == pytest.approx(unigram.cross_entropy - bigram.cross_entropy)
    residuals = unigram.sentence_bits - bigram.sentence_bits - better.saving * bigram.sentence_tokens
    assert better.high - better.low == pytest.approx(2 * 1.96 * np.linalg.norm(residuals) / bigram.tokens, rel=0.1)
    assert unigram.compare(bigram).high < 0
    assert bigram.compare(bigram)[3:] == (1, False)
    few = [model.evaluate(walks[:3]) for model in NgramModel.fit_orders(walks, 2, discount=0.7)]
    assert not few[1].compare(few[0]).significant
    with pytest.raises(ValueError, match="same sentences"):
        bigram.compare(few[0])
    with pytest.raises(ValueError, match="different vocabularies"):
        bigram.compare(NgramModel.fit(walks, 2, discount=0.7, vocabulary=3).evaluate(walks[500:]))


@pytest.mark.parametrize(
    ("order", "everything", "known", "ngrams"),
    [(2, 101.8254, 96.4390, 142_467), (3, 68.0109, 64.2461, 368_429), (5, 57.4990, 54.2770, 559_618)],
)
def test_kenlm_figures(corpus, order, everything, known, ngrams):
    train, test = (map(str.split, corpus(f"kjv.{part}.txt").read_text().splitlines()) for part in ("train", "test"))
    model = NgramModel.fit(train, order)
    result = model.evaluate(test)
    assert (result.tokens, result.unknown, model.ngram_counts[-1]) == (78_591, 463, ngrams)
    assert (result.perplexity, result.perplexity_known) == pytest.approx((everything, known), rel=1e-5)


def test_the_name_of_a_file_is_no_vocabulary():
    with pytest.raises(TypeError, match="a list of the tokens"):
        NgramModel.fit(ABAB, 2, discount=0.5, vocabulary="words.txt")
