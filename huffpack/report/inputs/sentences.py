"""Reads a text as sentences, one a line, and parts them into those to train on and those to test on."""

import codecs
import io
import itertools
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from huffpack.report.inputs.sources import PathOrFile, decoding, file_pieces, nul_error, open_binary, source_name

HELD_OUT = 0.1

_PIECE = 1 << 18


def read_lines(source: PathOrFile, encoding: str | None = None) -> Iterator[str]:
    """The lines of a text that are not blank, without surrounding white space and with composed accents (NFC).

    Lines end at LF, CR or CRLF, as in editors. Memory grows only with the longest.
    """
    open_line: list[str] = []
    for text in itertools.chain(_text_pieces(source, encoding), "\n"):
        whole, line_end, rest = text.rpartition("\n")
        if line_end:
            lines = unicodedata.normalize("NFC", "".join([*open_line, whole])).split("\n")
            yield from filter(None, map(str.strip, lines))
            open_line.clear()
        open_line.append(rest)


def _text_pieces(source: PathOrFile, encoding: str | None) -> Iterator[str]:
    """The text with LF for each line end. A ValueError names the line of what is no text."""
    name, line = source_name(source) or "the input", 1
    with open_binary(source) as file, decoding(name, encoding) as codec:
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec)(), translate=True)
        for piece in itertools.chain(map(bytes, file_pieces(file, _PIECE)), [b""]):
            state = decoder.getstate()
            try:
                text = decoder.decode(piece, final=not piece)
            except UnicodeDecodeError as error:
                decoder.setstate(state)
                valid = piece[: max(0, len(piece) - (len(error.object) - error.start))]
                line += decoder.decode(valid).count("\n") + decoder.getstate()[1] % 2  # the flag of a waiting CR
                with decoding(f"{name}, line {line},", encoding):
                    raise
            if "\0" in text:
                line += text.count("\n", 0, text.index("\0"))
                raise nul_error(f"{name}, line {line},")
            line += text.count("\n")
            yield text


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
