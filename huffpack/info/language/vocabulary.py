"""A language model's tokens, and sentences as batches of their numbers."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from huffpack.info.counting.loops import number_symbols
from huffpack.info.counting.numbering import BATCH, Array, as_array, objects

Sentences = Iterable[Iterable[Any]]

MARKERS = ("<unk>", "<s>", "</s>")
UNKNOWN, START, END = range(3)

TOKEN_BATCH = BATCH // 4


class Boundary:
    """What stands around each sentence. No token of a text is equal to one, not even "<s>"."""


OPENING, CLOSING = Boundary(), Boundary()


class Vocabulary:
    """Numbers the three markers, and then the tokens. Whatever it lacks has the number of `<unk>`."""

    def __init__(self, tokens: Iterable[Any] = ()) -> None:
        # The three spelled-out markers come first, and `number` folds them into one.
        self._numbers: dict[Any, int] = {key: i for i, key in enumerate((*MARKERS, OPENING, CLOSING))}
        self.number(as_tokens(tokens), grow=True)

    def __len__(self) -> int:
        return len(self._numbers) - 2

    def __contains__(self, token: Any) -> bool:
        return token in self._numbers

    def __reduce__(self) -> tuple[type, tuple[list[Any]]]:
        return Vocabulary, (self.tokens(),)

    def tokens(self) -> list[Any]:
        """By number, the markers included."""
        return [token for token in self._numbers if not isinstance(token, Boundary)]

    def number(self, tokens: list[Any], grow: bool = False) -> Array:
        """The numbers of tokens of a text, in which a spelled-out marker is one more unknown token."""
        numbers = np.empty(len(tokens), np.uint32)
        number_symbols(tokens, self._numbers, numbers, grow)
        np.maximum(numbers, 2, out=numbers)
        numbers -= 2
        return numbers

    def number_of(self, token: Any) -> int:
        """The number of a token or of a marker."""
        number = self._numbers.get(token, UNKNOWN)
        return number if number < len(MARKERS) else number - 2

    def number_sentences(self, sentences: Sentences, grow: bool = False) -> Iterator[Array]:
        """`<s>`, the tokens and `</s>` of each sentence, in batches that may be cut anywhere."""
        if isinstance(sentences, str | bytes):
            raise TypeError("expected sentences, not one text; try [line.split() for line in text.splitlines()]")
        pending: list[Any] = []
        for sentence in sentences:
            tokens = sentence if type(sentence) is list else as_tokens(sentence)
            if tokens and (tokens[0] == "<s>" or tokens[-1] == "</s>"):  # text that was prepared for another toolkit
                tokens = tokens[tokens[0] == "<s>" : len(tokens) - (tokens[-1] == "</s>")]
            pending.append(OPENING)
            pending += tokens
            pending.append(CLOSING)
            if len(pending) >= TOKEN_BATCH:
                whole = len(pending) - len(pending) % TOKEN_BATCH
                for start in range(0, whole, TOKEN_BATCH):
                    yield self.number(pending[start : start + TOKEN_BATCH], grow)
                del pending[:whole]
        if pending:
            yield self.number(pending, grow)


def as_tokens(sentence: Iterable[Any]) -> list[Any]:
    if not isinstance(sentence, Iterable):
        raise TypeError(f"a sentence is a sequence of tokens, not {sentence!r}; put a single sentence in a list")
    values = as_array(sentence) if hasattr(sentence, "__array__") else None
    return list(sentence) if values is None else values.tolist()


def keep_commonest(sentences: Sentences, size: int) -> tuple[Vocabulary, Iterator[Array]]:
    """The `size` commonest tokens, of which the earlier wins a tie, and the sentences in their numbers."""
    everything = Vocabulary()
    batches = list(everything.number_sentences(sentences, grow=True))
    tally = np.zeros(len(everything), np.int64)
    for batch in batches:
        np.add.at(tally, batch, 1)
    kept = np.sort(np.argsort(-tally[len(MARKERS) :], kind="stable")[:size]) + len(MARKERS)
    kept = np.concatenate([np.arange(len(MARKERS)), kept])
    renumbered = np.zeros(len(everything), np.uint32)
    renumbered[kept] = np.arange(len(kept))
    return Vocabulary(objects(everything.tokens())[kept]), map(renumbered.take, batches)
