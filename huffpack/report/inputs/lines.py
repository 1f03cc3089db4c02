"""Streams a text file in pieces of whole lines."""

import codecs
import io
import itertools
import math
import unicodedata
from collections.abc import Generator, Iterator

from huffpack.report.inputs.sources import PathOrFile, decoding, file_pieces, nul_error, open_binary, source_name

_PIECE = 1 << 18


def whole_lines(source: PathOrFile, encoding: str | None, max_line: float = math.inf) -> Generator[str, None, None]:
    """Pieces of the text with composed accents (NFC), in which every line ends with LF, the last one too.

    Lines end at LF, CR or CRLF, as in editors. Memory grows only with the longest.
    """
    open_line: list[str] = []
    for text in _text_pieces(source, encoding):
        cut = text.rfind("\n") + 1
        if cut:
            yield unicodedata.normalize("NFC", "".join([*open_line, text[:cut]]))
            open_line.clear()
        open_line.append(text[cut:])
        if sum(map(len, open_line)) > max_line:
            raise ValueError(f"a line may have at most {max_line:,} characters")
    if last := "".join(open_line):
        yield unicodedata.normalize("NFC", last + "\n")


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
