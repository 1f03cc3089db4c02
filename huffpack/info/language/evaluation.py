"""How well a model predicts held-out sentences, and whether one model really does so better than another."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from huffpack.info.counting.numbering import Array
from huffpack.info.language.backoff import Level, score
from huffpack.info.language.vocabulary import END, START, UNKNOWN

MIN_SENTENCES = 10  # fewer say too little about how sentences vary
MAX_BLOCKS = 10_000  # more sentences than this are resampled in runs of neighbours, which bounds the time


class Improvement(NamedTuple):
    """How many bits a token one model saves over another, by a paired bootstrap over sentences."""

    saving: float
    low: float
    high: float
    """The ends of the saving's 95 % confidence interval."""
    p_value: float
    """Two-sided, for the hypothesis that the models are equally good."""
    significant: bool
    """Whether p < 0.05, on at least 10 sentences."""


@dataclass(frozen=True)
class Evaluation:
    """A model's score on some sentences. Perplexities compare only where tokens and vocabulary are the same."""

    perplexity: float
    perplexity_known: float
    """Over the tokens that are in the vocabulary."""
    cross_entropy: float
    """In bits a token."""
    tokens: int
    """How many were scored: each token and one `</s>` for each sentence, but not `<s>`."""
    unknown: int
    unknown_rate: float
    sentences: int
    vocabulary_size: int
    """How many tokens the model can predict, with `</s>` and `<unk>`."""
    sentence_bits: Array = field(repr=False, compare=False)
    sentence_tokens: Array = field(repr=False, compare=False)

    def compare(self, baseline: "Evaluation", *, resamples: int = 2000, seed: int = 0) -> Improvement:
        """What this model saves over a baseline with the same vocabulary, on the same sentences."""
        if not np.array_equal(self.sentence_tokens, baseline.sentence_tokens):
            raise ValueError("the two models were not evaluated on the same sentences")
        if (self.vocabulary_size, self.unknown) != (baseline.vocabulary_size, baseline.unknown):
            raise ValueError("the two models have different vocabularies, so their perplexities do not compare")
        if resamples < 100:
            raise ValueError(f"resamples must be at least 100, not {resamples}")
        starts = np.arange(0, self.sentences, -(-self.sentences // MAX_BLOCKS))
        saved = np.add.reduceat(baseline.sentence_bits - self.sentence_bits, starts)
        tokens = np.add.reduceat(self.sentence_tokens, starts)
        rng = np.random.default_rng(seed)
        savings = np.empty(resamples)
        for first in range(0, resamples, 20):
            drawn = rng.integers(len(starts), size=(min(20, resamples - first), len(starts)))
            savings[first : first + 20] = saved.take(drawn).sum(axis=1) / tokens.take(drawn).sum(axis=1)
        low, high = np.quantile(savings, [0.025, 0.975]).tolist()
        contrary = int(min(np.count_nonzero(savings <= 0), np.count_nonzero(savings >= 0)))
        p_value = min(1.0, 2 * (contrary + 1) / (resamples + 1))
        significant = p_value < 0.05 and self.sentences >= MIN_SENTENCES
        return Improvement(float(saved.sum()) / self.tokens, low, high, p_value, significant)


def evaluate(levels: Sequence[Level], batches: Iterable[Array], vocabulary_size: int) -> Evaluation:
    """Scores batches of numbered sentences, holding on to nothing but two numbers for each sentence."""
    history = np.zeros(0, np.uint32)
    sentence_bits, ends = [], []
    position = unknown = 0
    open_bits = known_bits = 0.0  # the former is that of the sentence that the last batch cut
    for batch in batches:
        tokens = np.concatenate([history, batch])
        bits = score(levels, tokens)[len(history) :] * -math.log2(10)
        history = tokens[-len(levels) :]
        bits[batch == START] = 0
        known = batch != UNKNOWN
        unknown += len(batch) - int(np.count_nonzero(known))
        known_bits += float(bits[known].sum())
        after = np.flatnonzero(batch == END) + 1
        bits[0] += open_bits
        sums = np.add.reduceat(np.append(bits, 0), np.append(0, after))
        open_bits = sums[-1]
        sentence_bits.append(sums[:-1])
        ends.append(after + position)
        position += len(batch)
    if not position:
        raise ValueError("there are no sentences to evaluate")
    lengths = np.diff(np.concatenate(ends), prepend=0) - 1
    return summarize(np.concatenate(sentence_bits), lengths, known_bits, unknown, vocabulary_size)


def summarize(bits: Array, lengths: Array, known_bits: float, unknown: int, vocabulary_size: int) -> Evaluation:
    tokens = int(lengths.sum())
    cross_entropy = float(bits.sum()) / tokens
    with np.errstate(over="ignore"):
        perplexity, perplexity_known = np.exp2([cross_entropy, known_bits / (tokens - unknown)]).tolist()
    return Evaluation(
        perplexity=perplexity,
        perplexity_known=perplexity_known,
        cross_entropy=cross_entropy,
        tokens=tokens,
        unknown=unknown,
        unknown_rate=unknown / tokens,
        sentences=len(lengths),
        vocabulary_size=vocabulary_size,
        sentence_bits=bits,
        sentence_tokens=lengths,
    )


def uniform_baseline(like: Evaluation) -> Evaluation:
    """The score, on the same sentences, of the model that finds every token of the vocabulary equally likely."""
    bits = math.log2(like.vocabulary_size)
    known_bits = (like.tokens - like.unknown) * bits
    return summarize(like.sentence_tokens * bits, like.sentence_tokens, known_bits, like.unknown, like.vocabulary_size)
