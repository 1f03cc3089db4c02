"""A back-off model in the form that ARPA files have, and the scoring of tokens with it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from huffpack.info.counting.keys import ABSENT
from huffpack.info.counting.numbering import Array
from huffpack.info.counting.pairs import PairTable
from huffpack.info.language.vocabulary import START

NEVER = -99.0  # the log-probability that stands for 0, by ARPA's convention


class Level(NamedTuple):
    """The n-grams of one order. Both arrays go by number, and end with an entry that stands for every absent n-gram."""

    table: PairTable
    """Numbers (context in the level below, token). It is empty for unigrams, whose numbers are those of the tokens."""
    log_probs: Array
    """To base 10. NaN marks an n-gram that is absent, or present only as the context of longer ones."""
    log_backoffs: Array
    """What it costs to drop this context's first token. The highest order has only the last entry, 0."""


def continuing(tokens: Array) -> Array:
    """The tokens, with each `<s>` made ABSENT, since no n-gram reaches back across one."""
    return np.where(tokens == START, np.uint32(ABSENT), tokens)


def score(levels: Sequence[Level], tokens: Array) -> Array:
    """The log-probability of each token, given those before it in the array."""
    scores: Array = levels[0].log_probs.take(tokens)
    ngrams, successors = tokens, continuing(tokens)
    for n, (below, level) in enumerate(pairwise(levels), 1):
        contexts = ngrams[:-1]
        ngrams = level.table.find(contexts, successors[n:])
        listed = level.log_probs.take(ngrams, mode="clip")
        scores[n:] += below.log_backoffs.take(contexts, mode="clip")
        np.copyto(scores[n:], listed, where=~np.isnan(listed))
    return scores
