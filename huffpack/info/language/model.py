"""N-gram language models."""

import math
import numbers
import operator
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import IO, Any, Self

import numpy as np

from huffpack.info.counting.numbering import Array
from huffpack.info.language import arpa
from huffpack.info.language.backoff import Level, score
from huffpack.info.language.evaluation import Evaluation, evaluate
from huffpack.info.language.prediction import Predictor, likeliest
from huffpack.info.language.smoothing import FALLBACK_DISCOUNTS, Discounts, count_sentences, smooth
from huffpack.info.language.vocabulary import END, MARKERS, START, Sentences, Vocabulary, as_tokens, keep_commonest


class SmoothingWarning(UserWarning):
    """A model uses stand-in values where its data or its file gave none."""


class NgramModel:
    """A back-off n-gram model over words, characters or token ids. Make one with `fit` or `from_arpa`.

    Each sentence is scored from `<s>` up to and including `</s>`, and a token outside the vocabulary counts as `<unk>`.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        levels: list[Level],
        discounts: Sequence[Discounts] = (),
        fallback_orders: Sequence[int] = (),
    ) -> None:
        self._vocabulary, self._levels = vocabulary, levels
        self.discounts = tuple(discounts)
        """For each order from 1, the discounts of counts of 1, 2, and 3 or more. An ARPA file keeps none."""
        self.fallback_orders = tuple(fallback_orders)
        """The orders whose counts were too few, or too even, to estimate discounts from."""

    @classmethod
    def fit(
        cls,
        sentences: Sentences,
        order: int = 3,
        *,
        discount: float | Discounts | None = None,
        vocabulary: int | Iterable[Any] | None = None,
    ) -> Self:
        """Trains with interpolated modified Kneser-Ney smoothing, in one pass over the sentences.

        A sentence is a sequence of hashable tokens, so a `str` is one of characters. `discount` is one number, or three
        for counts of 1, 2, and 3 or more; by default each order estimates its own. `vocabulary` is the tokens to keep,
        or how many of the commonest.
        """
        (model,) = cls._fit(sentences, order, order, discount, vocabulary)
        model._warn_of_fallback()
        return model

    @classmethod
    def fit_orders(
        cls,
        sentences: Sentences,
        max_order: int,
        *,
        discount: float | Discounts | None = None,
        vocabulary: int | Iterable[Any] | None = None,
    ) -> Iterator[Self]:
        """Yields what `fit` gives at each order from 1 to `max_order`, counting just once."""
        for model in cls._fit(sentences, 1, max_order, discount, vocabulary):
            model._warn_of_fallback()
            yield model

    @classmethod
    def _fit(cls, sentences: Sentences, lowest: int, highest: int, discount: Any, vocabulary: Any) -> Iterator[Self]:
        if not 1 <= operator.index(highest) <= arpa.MAX_ORDER:
            raise ValueError(f"the order must be from 1 to {arpa.MAX_ORDER}, not {highest}")
        fixed = None if discount is None else _checked_discounts(discount)
        tokens, batches = _number(sentences, vocabulary)
        counted = count_sentences(batches, tokens, highest)
        for order in range(lowest, highest + 1):
            yield cls(tokens, *smooth(counted, order, fixed))

    def _warn_of_fallback(self) -> None:
        if self.fallback_orders:
            warnings.warn(fallback_note(self.fallback_orders), SmoothingWarning, stacklevel=3)

    @classmethod
    def from_arpa(cls, path: arpa.Path | IO[bytes]) -> Self:
        """Reads a binary file or a path, which may end in .gz, .bz2 or .xz. HuffpackError names a faulty line."""
        vocabulary, levels, lists_unknown = arpa.read(path)
        if not lists_unknown:
            message = f"{arpa.name_of(path)} has no <unk>, so unknown tokens get log10 p = {arpa.UNLISTED:g}"
            warnings.warn(message, SmoothingWarning, stacklevel=2)
        return cls(vocabulary, levels)

    def to_arpa(self, path: arpa.Path | IO[bytes], *, overwrite: bool = True) -> None:
        """Writes to a binary file or a path, compressed if that ends in .gz, .bz2 or .xz.

        Tokens must be all text or all integers. A file at the path appears whole or not at all.
        """
        arpa.write(path, self._vocabulary, self._levels, overwrite)

    @property
    def order(self) -> int:
        return len(self._levels)

    @cached_property
    def vocabulary(self) -> tuple[Any, ...]:
        """Every token that the model can predict: `<unk>`, `</s>` and the others, but not `<s>`."""
        tokens = self._vocabulary.tokens()
        del tokens[START]
        return tuple(tokens)

    @property
    def vocabulary_size(self) -> int:
        return len(self._vocabulary) - 1

    @property
    def ngram_counts(self) -> tuple[int, ...]:
        """How many n-grams the model holds of each order from 1."""
        return arpa.ngram_counts(self._levels)

    def prob(self, token: Any, context: Iterable[Any] = ()) -> float:
        """The probability of `token` after the tokens of `context`, which starts with "<s>" if a sentence does."""
        number = self._vocabulary.number_of(token)
        if number == START:
            return 0.0
        tokens = np.array([*self._history(context), number], np.uint32)
        return float(10.0 ** score(self._levels, tokens)[-1])

    def next_tokens(self, context: Iterable[Any] = (), *, top: int | None = None) -> dict[Any, float]:
        """What `prob` gives for each token of the vocabulary, or for the `top` likeliest. The likeliest come first."""
        if top is not None and operator.index(top) < 0:
            raise ValueError(f"top must be 0 or more, not {top}")
        probs = self._predictor.probabilities(np.array(self._history(context), np.uint32))
        ranked = likeliest(probs, top)
        return dict(zip(map(self._tokens.__getitem__, ranked.tolist()), probs[ranked].tolist(), strict=True))

    def token_bits(self, sentence: Iterable[Any]) -> Array:
        """-log2 p of each token of a sentence, and last of its `</s>`. Their sum is what `evaluate` finds."""
        tokens = np.concatenate(list(self._numbered([sentence])))
        bits: Array = 0.0 - score(self._levels, tokens)[1:] * math.log2(10)
        return bits

    def generate(self, *, seed: Any, context: Iterable[Any] = (), max_tokens: int = 100) -> list[Any]:
        """Draws tokens, each by its probability, until `</s>` or `max_tokens`. The result has only the new tokens.

        They follow `context`, which is as for `prob`; without one, they start a sentence. `seed` is a whole number, or
        a numpy Generator to draw several sentences from.
        """
        if operator.index(max_tokens) < 0:
            raise ValueError(f"max_tokens must be 0 or more, not {max_tokens}")
        rng, history = np.random.default_rng(seed), self._history(context) or [START]
        given = len(history)
        for _ in range(max_tokens):
            if (number := self._predictor.draw(np.array(history[-self.order :], np.uint32), rng)) == END:
                break
            history.append(number)
        return [self._tokens[number] for number in history[given:]]

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._levels)

    @cached_property
    def _tokens(self) -> list[Any]:
        return self._vocabulary.tokens()

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out what can be made again."""
        return {name: value for name, value in vars(self).items() if name not in ("_predictor", "_tokens")}

    def _history(self, context: Iterable[Any]) -> list[int]:
        return list(map(self._vocabulary.number_of, self._context_tokens(context)[-self.order :]))

    def _numbered(self, sentences: Sentences) -> Iterator[Array]:
        return self._vocabulary.number_sentences(sentences if self.of_characters else _refusing_text(sentences))

    def evaluate(self, sentences: Sentences) -> Evaluation:
        """The perplexity and cross-entropy of sentences, with the token counts that they rest on."""
        return evaluate(self._levels, self._numbered(sentences), self.vocabulary_size)

    @cached_property
    def of_characters(self) -> bool:
        """Whether every token is one character, so that a `str` will do as a sentence or a context."""
        return all(isinstance(token, str) and len(token) == 1 for token in self._vocabulary.tokens()[len(MARKERS) :])

    def _context_tokens(self, context: Any) -> list[Any]:
        """A lone token will do for a context of one."""
        if not isinstance(context, str):
            return as_tokens(context) if isinstance(context, Iterable) else [context]
        if context in self._vocabulary:
            return [context]
        if self.of_characters:
            return list(context)
        if len(context.split()) > 1:
            raise TypeError(f"a context is a sequence of tokens, not a text; try {context.split()!r}")
        return context.split()

    def __repr__(self) -> str:
        return (
            f"<NgramModel of order {self.order}: {self.vocabulary_size:,} tokens, {sum(self.ngram_counts):,} n-grams>"
        )


def fallback_note(orders: Sequence[int]) -> str:
    return (
        f"the counts of order {', '.join(map(str, orders))} are too few or too even to estimate discounts from, so the "
        f"fallback discounts {FALLBACK_DISCOUNTS} are used"
    )


def _refusing_text(sentences: Sentences) -> Sentences:
    """Scoring a text's characters with a model of words would give a number, but a meaningless one."""

    def checked(sentence: Iterable[Any]) -> Iterable[Any]:
        if isinstance(sentence, str):
            raise TypeError("this model's tokens are not characters, so a sentence cannot be a str; try text.split()")
        return sentence

    return map(checked, sentences)


def _checked_discounts(discount: Any) -> Discounts:
    given = tuple(discount) if isinstance(discount, Iterable) else (discount,) * 3
    if len(given) != 3 or not all(0 < value <= count for count, value in enumerate(given, 1)):
        raise ValueError(f"discount must be above 0 and at most 1, or three such up to 1, 2 and 3, not {discount!r}")
    return float(given[0]), float(given[1]), float(given[2])


def _number(sentences: Sentences, vocabulary: Any) -> tuple[Vocabulary, Iterator[Array]]:
    if isinstance(vocabulary, numbers.Integral):
        if (size := int(vocabulary)) < 1:
            raise ValueError(f"vocabulary must keep at least 1 token, not {size}")
        return keep_commonest(sentences, size)
    if isinstance(vocabulary, str | bytes) or not isinstance(vocabulary, Iterable | None):
        raise TypeError(f"vocabulary is a whole number or a list of the tokens to keep, not {vocabulary!r}")
    if isinstance(vocabulary, set | frozenset):  # whose order changes from run to run
        vocabulary = sorted(vocabulary, key=repr)
    tokens = Vocabulary(() if vocabulary is None else vocabulary)
    return tokens, tokens.number_sentences(sentences, grow=vocabulary is None)
