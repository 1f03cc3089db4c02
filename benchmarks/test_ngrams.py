"""N-gram models: fitting against plain counting, memory, scaling, and KenLM's perplexities."""

import heapq
from collections import Counter

import pytest

from benchmarks.scaling import cost
from huffpack import NgramModel
from tests.samples import prose

pytestmark = pytest.mark.filterwarnings("ignore::huffpack.SmoothingWarning")

# `lmplz` with its defaults, trained on kjv.train.txt and tested on kjv.test.txt.
KENLM_PERPLEXITY = {2: 101.8254, 3: 68.0109, 5: 57.4990}
MEMORY = "peak bytes a distinct n-gram"


def sentences(data):
    return [line.split() for line in data.decode().splitlines()]


@pytest.fixture(scope="module")
def train(corpus):
    return sentences(corpus("kjv.train.txt", lambda: prose(3_500_000)))


def test_fitting_speed(race, record, train):
    words = [word for sentence in train for word in sentence]
    peers = {"Counter(zip(...))": lambda: Counter(zip(*(words[i:] for i in range(5)), strict=False))}
    result = race(lambda: NgramModel.fit(train, 5), peers, rounds=5)
    record("fitting", "order 5", {"times `Counter(zip(...))`": result.ratio})


@pytest.mark.parametrize("order", [2, 3, 5])
def test_fitting_memory(record, train, order):
    distinct = sum(NgramModel.fit(train, order).ngram_counts)
    peak = cost(lambda: NgramModel.fit(train, order), repeat=1).peak
    record("fitting", f"order {order}", {MEMORY: peak / distinct})


def test_fitting_scales(record, train):
    """The larger text is ten copies, each with its own words, so it also has ten times the n-grams."""
    words = {word for sentence in train for word in sentence}
    copies = ({word: f"{word}{copy}" for word in words} for copy in range(10))
    larger = [list(map(renamed.get, sentence)) for renamed in copies for sentence in train]
    small, large = (cost(lambda text=text: NgramModel.fit(text, 5)) for text in (train, larger))
    distinct = sum(NgramModel.fit(larger, 5).ngram_counts)
    figures = {MEMORY: large.peak / distinct, "time ÷ that of order 5": large.seconds / small.seconds}
    record("fitting", "order 5, ten times the data", figures)


@pytest.mark.parametrize("order", KENLM_PERPLEXITY)
def test_perplexity_against_kenlm(record, corpus, train, order):
    test = sentences(corpus("kjv.test.txt", lambda: pytest.skip("needs --corpus with kjv.test.txt")))
    found = NgramModel.fit(train, order).evaluate(test).perplexity
    record("perplexity", f"order {order}", {"huffpack": found, "KenLM": KENLM_PERPLEXITY[order]}, digits=4)


def test_next_tokens_against_kenlm(race, record, train, tmp_path):
    """KenLM scores each word from a state that is made once, which is its quickest way from Python."""
    kenlm = pytest.importorskip("kenlm")
    model = NgramModel.fit(train, 3)
    model.to_arpa(tmp_path / "model.arpa")
    peer, words = kenlm.Model(str(tmp_path / "model.arpa")), model.vocabulary
    contexts = [sentence[2:4] for sentence in train[:: len(train) // 50] if sentence[3:]]

    def best_ten(context):
        state, after = kenlm.State(), kenlm.State()
        peer.NullContextWrite(state)
        for word in context:
            peer.BaseScore(state, word, after)
            state, after = after, state
        return heapq.nlargest(10, [peer.BaseScore(state, word, after) for word in words])

    result = race(
        lambda: [model.next_tokens(context, top=10) for context in contexts],
        {"kenlm": lambda: list(map(best_ten, contexts))},
    )
    figures = {"µs a call": result.ours / len(contexts) * 1e6, "times scoring each word with `kenlm`": result.ratio}
    record("prediction", "`next_tokens(top=10)`, order 3", figures)
    for context in contexts:
        expected = [10**score for score in best_ten(context)]
        assert list(model.next_tokens(context, top=10).values()) == pytest.approx(expected, rel=1e-4)
