"""The distribution of the next token, all at once: its likeliest tokens, and draws from it."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from huffpack.info.counting.keys import ABSENT
from huffpack.info.counting.numbering import Array
from huffpack.info.language.backoff import Level, continuing
from huffpack.info.language.vocabulary import START

MOST_PROPOSALS = 8  # for one draw. Where back-offs are large, nearly all are rejected


class _Followers(NamedTuple):
    """The n-grams of one order, sorted by context. Those of context i lie from starts[i] to starts[i + 1]."""

    starts: Array
    tokens: Array
    probs: Array

    @classmethod
    def of(cls, level: Level, contexts: int) -> "_Followers":
        firsts, tokens, log_probs = level.table.firsts(), level.table.seconds(), level.log_probs[:-1]
        listed = np.flatnonzero(~np.isnan(log_probs) & (tokens != START))
        # A number in the low half of each key makes one plain sort do the work of a much slower argsort.
        keys = np.sort(firsts[listed].astype(np.uint64) << np.uint64(32) | listed.astype(np.uint64))
        order = keys.astype(np.uint32)
        starts = np.concatenate([[0], np.bincount(firsts[listed], minlength=contexts).cumsum()])
        return cls(starts, tokens[order], 10.0 ** log_probs[order])


class Predictor:
    """An index from each context to the tokens that the model lists after it."""

    def __init__(self, levels: Sequence[Level]) -> None:
        self._levels = levels
        self._unigrams = np.nan_to_num(10.0 ** levels[0].log_probs[:-1])
        self._unigrams[START] = 0

    @cached_property
    def _followers(self) -> list[_Followers]:
        return [_Followers.of(level, len(self._levels[n].log_probs)) for n, level in enumerate(self._levels[1:])]

    @cached_property
    def _unigram_sums(self) -> Array:
        return self._unigrams.cumsum()

    def _listed_after(self, history: Array) -> Iterator[tuple[Array, Array, float]]:
        """For each context that ends the history, shortest first: its tokens, their probabilities, and its back-off."""
        ngrams = history[max(0, len(history) + 1 - len(self._levels)) :]
        successors = continuing(ngrams)
        for n in range(len(ngrams)):
            if n:
                ngrams = self._levels[n].table.find(ngrams[:-1], successors[n:])
            if (context := int(ngrams[-1])) != ABSENT:
                starts, tokens, listed = self._followers[n]
                after = slice(starts[context], starts[context + 1])
                yield tokens[after], listed[after], 10.0 ** self._levels[n].log_backoffs[context]

    def probabilities(self, history: Array) -> Array:
        """Of each token after these, by number. It is what `score` gives, token by token."""
        probs: Array = self._unigrams.copy()
        for tokens, listed, backoff in self._listed_after(history):
            probs *= backoff
            probs[tokens.astype(np.intp)] = listed
        return probs

    def draw(self, history: Array, rng: np.random.Generator) -> int:
        """A token by its share of `probabilities`, but without a pass over the vocabulary.

        This is rejection sampling. Each context proposes its own tokens, scaled by the back-offs of the longer ones,
        and a token that a longer one lists too is rejected.
        """
        lists, sums, masses, scale = [], [], [], 1.0
        for tokens, listed, backoff in reversed(list(self._listed_after(history))):
            if len(tokens):
                lists.append(tokens)
                sums.append(listed.cumsum())
                masses.append(scale * sums[-1][-1])
            scale *= backoff
        bounds = np.cumsum([*masses, scale * self._unigram_sums[-1]])
        for _ in range(MOST_PROPOSALS):
            n = _pick(bounds, rng)
            token = lists[n][_pick(sums[n], rng)] if n < len(lists) else _pick(self._unigram_sums, rng)
            if not any(token in longer for longer in lists[:n]):
                return int(token)
        return _pick(self.probabilities(history).cumsum(), rng)


def likeliest(probs: Array, top: int | None) -> Array:
    """The numbers of the `top` likeliest tokens, or of all, but never `<s>`. Of equal ones the earlier is first."""
    if top is None or top >= len(probs):
        numbers = np.arange(len(probs))
    else:
        numbers = np.flatnonzero(probs >= np.partition(probs, -top)[-top]) if top else np.arange(0)
    numbers = numbers[numbers != START]
    ranked: Array = numbers[np.argsort(-probs[numbers], kind="stable")[:top]]
    return ranked


def _pick(cumulative: Array, rng: np.random.Generator) -> int:
    """A place, by its share of these running sums. A pruned model's may not end at 1."""
    if not 0 < cumulative[-1] < np.inf:
        raise ValueError("the model's probabilities after this context are no distribution")
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], "right"))
