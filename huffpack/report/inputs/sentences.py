"""Reads a text as sentences, one a line, and parts them into those to train on and those to test on."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from huffpack.report.inputs.lines import whole_lines
from huffpack.report.inputs.sources import PathOrFile

HELD_OUT = 0.1


def read_lines(source: PathOrFile, encoding: str | None = None) -> Iterator[str]:
    """The lines of a text that are not blank, without surrounding white space and with composed accents (NFC)."""
    for text in whole_lines(source, encoding):
        yield from filter(None, map(str.strip, text.split("\n")))


def training_count(sentences: int, share: float = HELD_OUT) -> int:
    """How many of a document's sentences are left when its last `share`, and at least one of two, is held out."""
    if not 0 < share < 1:
        raise ValueError(f"the held-out share must lie between 0 and 1, not {share}")
    return min(sentences, max(1, sentences - max(1, round(share * sentences))))


def hold_out(documents: Iterable[Sequence[Any]], share: float = HELD_OUT) -> tuple[list[Any], list[Any]]:
    """Sentences to train on and to test on: the latter are the last `share` of each document that has two or more."""
    train: list[Any] = []
    test: list[Any] = []
    for sentences in documents:
        cut = training_count(len(sentences), share)
        train += sentences[:cut]
        test += sentences[cut:]
    return train, test


class Words:
    """Lines as sentences of words. They are split anew on each pass: lists of words take ten times the memory."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.lines = lines

    def __iter__(self) -> Iterator[list[str]]:
        return map(str.split, self.lines)
