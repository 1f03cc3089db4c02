"""The next tokens, the bits of each token, and generation."""

import io
import math
import pickle
from collections import Counter

import numpy as np
import pytest
import scipy.stats

from huffpack import NgramModel
from tests.samples import zipf

TRAIN = [[f"w{i}" for i in row[: 3 + row[0] % 6]] for row in zipf(30, 2700).reshape(300, 9).tolist()]
CONTEXTS = [[], ["<s>"], ["w0"], "w1", ["new"], ["w0", "new"], ["new", "w0"], ["w1", "<s>", "w0"], ["<s>", *TRAIN[5]]]

# Pruned: "a b" is absent, though "a b a" is there. And "a a" is less likely than backing off would make it.
PRUNED = b"""\\data\\
ngram 1=6
ngram 2=2
ngram 3=1

\\1-grams:
-2 <unk>
-99 <s> -0.2
-1 </s>
-0.3 a -0.1
-0.6 b -0.4
-1 c

\\2-grams:
-3 a a -0.5
-0.2 b c

\\3-grams:
-0.1 a b a

\\end\\
"""


def assert_agrees_with_prob(model, context):
    found = model.next_tokens(context)
    assert found == pytest.approx({token: model.prob(token, context) for token in model.vocabulary}, rel=1e-12)
    assert list(found) == sorted(model.vocabulary, key=lambda token: -found[token])
    for top in 0, 1, 3, len(found) - 1, len(found), len(found) + 1, 10**6:
        assert list(model.next_tokens(context, top=top).items()) == list(found.items())[:top]


@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_next_tokens_are_what_prob_gives(order):
    model = NgramModel.fit(TRAIN, order, discount=0.7)
    for context in CONTEXTS:
        assert_agrees_with_prob(model, context)
        assert sum(model.next_tokens(context).values()) == pytest.approx(1)


@pytest.mark.parametrize("context", ["", "a", "b", "ab", "aa", "cb", "cab"])
def test_next_tokens_of_a_pruned_model(context):
    assert_agrees_with_prob(NgramModel.from_arpa(io.BytesIO(PRUNED)), list(context))


def test_the_bits_of_each_token():
    model, sentence = NgramModel.fit(TRAIN, 3, discount=0.7), ["w0", "new", "w1", "w0"]
    marked = ["<s>", *sentence, "</s>"]
    bits = model.token_bits(sentence)
    assert bits == pytest.approx([-math.log2(model.prob(marked[i], marked[:i])) for i in range(1, 6)])
    assert bits.sum() == pytest.approx(model.evaluate([sentence]).sentence_bits[0])
    assert list(model.token_bits(marked)) == list(bits)
    assert len(model.token_bits([])) == 1
    assert len(model.token_bits(sentence * 10_000)) == 40_001
    with pytest.raises(TypeError, match="split"):
        model.token_bits("w0 w1")


def test_generated_tokens_have_the_model_s_probabilities():
    model, rng = NgramModel.fit(["abab", "abba", "ba"], 3, discount=0.7), np.random.default_rng(0)
    drawn = Counter(tuple(model.generate(seed=rng, max_tokens=2)) for _ in range(3000))

    def probability(tokens):
        marked = ["<s>", *tokens, "</s>"][:3]
        return math.prod(model.prob(marked[i], marked[:i]) for i in range(1, len(marked)))

    assert len(drawn) == 1 + 3 + 9
    assert scipy.stats.chisquare(list(drawn.values()), [3000 * probability(each) for each in drawn]).pvalue > 0.001


def test_generation_follows_the_seed_and_the_context():
    model = NgramModel.fit(TRAIN, 3, discount=0.7)
    size = len(pickle.dumps(model))
    found = [model.generate(seed=seed) for seed in range(9)]
    assert len(set(map(tuple, found))) > 5
    assert len(pickle.dumps(model)) == size
    assert [pickle.loads(pickle.dumps(model)).generate(seed=seed, context=["<s>"]) for seed in range(9)] == found
    counting = NgramModel.fit(np.tile(np.arange(6), (5000, 1)), 3, discount=0.001)
    assert counting.generate(seed=0) == [0, 1, 2, 3, 4, 5]
    assert counting.generate(seed=0, context=[1, 2]) == [3, 4, 5]
    assert [counting.generate(seed=0, max_tokens=most) for most in (0, 2)] == [[], [0, 1]]


def test_negative_limits_are_refused():
    model = NgramModel.fit(TRAIN, 2, discount=0.7)
    with pytest.raises(ValueError, match="top"):
        model.next_tokens([], top=-1)
    with pytest.raises(ValueError, match="max_tokens"):
        model.generate(seed=0, max_tokens=-1)


@pytest.mark.parametrize("backoff", [b"-0.1", b"1.5"])
@pytest.mark.parametrize("context", ["a", "b", "ab", "aa"])
def test_a_pruned_model_draws_tokens_by_their_shares(context, backoff):
    """With the large back-off, most proposals after "a" are rejected."""
    model, rng = NgramModel.from_arpa(io.BytesIO(PRUNED.replace(b"a -0.1", b"a " + backoff))), np.random.default_rng(0)
    drawn = Counter((*model.generate(seed=rng, context=list(context), max_tokens=1), "</s>")[0] for _ in range(1500))
    probs = model.next_tokens(list(context))
    expected = [1500 * prob / sum(probs.values()) for prob in probs.values()]
    assert scipy.stats.chisquare([drawn[token] for token in probs], expected).pvalue > 0.001
