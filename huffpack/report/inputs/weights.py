"""Reads weights from the words of a command line, and from files."""

import json
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from huffpack.report.inputs.documents import read_json
from huffpack.report.inputs.numbers import is_number, read_column, rounded_sum
from huffpack.report.inputs.rows import DELIMITERS, SAMPLE_LINES, TOTAL, read_rows
from huffpack.report.inputs.sources import PathOrFile, lines_of, open_table
from huffpack.report.inputs.table import TEXT_HINT, Entry, read_table
from huffpack.report.inputs.weighttable import WeightTable
from huffpack.report.render.display import shorten

DecimalMark = Literal["point", "comma"]

_STARTS_LIKE_JSON = re.compile(r"""\s*((\w+\()?\{\s*["'}]|\[\s*[-\d"\[\]{])""")
_BETWEEN_PAIRS = re.compile(r"""(?<=[\d%¼½¾])(?:[,;]\s*+|\s++)(?=(?:'[^']++'|"[^"]++"|[^=:,;\s]++)\s*+[=:])""")
_PAIR = re.compile(r"""(?:'(.+)'|"(.+)"|(.+))[=:]([^=:]*)""", re.DOTALL)
_UNIQ_LINE = re.compile(r"(?=[ \d]{4} |[ \d]{7} )( *+[1-9]\d*+) (?! \S)((?!.*  \S)[^\r\n]*)\s*")  # BSD's, or GNU's
_DECIMAL_COMMA_LINE = re.compile(r'([^,"]*[\s=:|])?[\d.]*\d,\d+([eE][-+]?\d+)?\s*%?\s*')
_PLAIN_HEADER = re.compile(r"(?i)\w+([\t;,])(count|weight)s?[\r\n]")  # its delimiter holds, whatever the symbols are


def _pairs(text: str) -> list[tuple[str, str]]:
    """The symbols and weights of "a=5", "a=5 b=3" or "'a': 5, 'b': 3". Empty if it is no such list."""
    matches = [_PAIR.fullmatch(piece) for piece in _BETWEEN_PAIRS.split(text.rstrip(",;"))]
    return [(match[1] or match[2] or match[3], match[4]) for match in matches if match] if all(matches) else []


def _numbers(text: str) -> list[str]:
    """The items of a list. Commas separate them only if nothing else does: `50,50` is two, and so is `0,5 0,5`."""
    parts = re.findall(r"[^\s;,][^\s;]*(?<!,)(?:\s%)?", text)
    return [
        piece for part in parts for piece in ([part] if parts[1:] and is_number(part) else part.split(",")) if piece
    ]


def looks_like_weights(word: str) -> bool:
    """Whether a word of the command line is a weight or a list of them, rather than the name of a file."""
    return "=" in word or all(map(is_number, [weight for _, weight in _pairs(word)] or _numbers(word)))


def parse_weights(words: str | Iterable[str], *, decimal: DecimalMark | None = None) -> WeightTable:
    """Weights from words such as `a=0.5`, `b=1/4`, `c=25%` or `d=17`. Bare numbers get the symbols 0, 1, 2 ..."""
    given = words.split() if isinstance(words, str) else list(words)
    if not any("=" in word or ":" in word for word in given):
        return _collect(((0, str(i), number) for i, number in enumerate(_numbers(" ".join(given)))), decimal, [])
    for word in (word for word in given if word.strip(",; ") and not _pairs(word)):
        raise ValueError(f"{shorten(word, 40)!r} is not SYMBOL=WEIGHT, with no spaces around the = sign")
    return _collect(((0, *pair) for word in given for pair in _pairs(word)), decimal, [])


def load_weights(
    source: PathOrFile, *, column: str | None = None, decimal: DecimalMark | None = None, encoding: str | None = None
) -> WeightTable:
    """Weights from a CSV, TSV or JSON file, given as a path or a binary file.

    Titles, headers, blank rows, a total and the delimiter are recognised. `column` (a name, or a number from 1) and
    `decimal` settle what the file leaves open; without them, ValueError names the line and the cause.
    """
    notes: list[str] = []
    with open_table(source, encoding, "a weights file", f"; {TEXT_HINT}") as text:
        entries, delimiter = _read_text(text, column, decimal, notes)
        del text  # it is freed as soon as it has been read
        return _collect(entries, decimal, notes, delimiter)


def _read_text(text: str, column: str | None, decimal: str | None, notes: list[str]) -> tuple[Iterator[Entry], str]:
    """The entries of a file in any of the forms, and its delimiter, which is empty for JSON."""
    if _STARTS_LIKE_JSON.match(text):
        return read_json(text, column, notes), ""
    lines = lines_of(text)
    sample = [line for line in islice(lines_of(text), SAMPLE_LINES) if line.strip()]
    numbered = ((number, line.rstrip("\r\n")) for number, line in enumerate(lines, 1) if line.strip())
    if not column and sample[1:] and all(map(_UNIQ_LINE.fullmatch, sample)) and any(line[0] == " " for line in sample):
        if all(line[4] == " " != line[3] and is_number(line.split()[-1]) for line in sample):  # or any aligned table
            raise ValueError("either column could be the weights; choose one with `column`")
        return ((n, *line.lstrip(" ").partition(" ")[::-2]) for n, line in numbered), " "
    if any(sum(is_number(weight) for _, weight in _pairs(line.strip())) > 1 for line in sample):
        return ((n, *pair) for n, line in numbered for pair in _pairs(line.strip()) or [(line, "")]), ","
    split = [line for line in sample if re.search(r",\S", line)]
    in_doubt = sample[1:] and split and all(map(_DECIMAL_COMMA_LINE.fullmatch, split))
    delimiters = DELIMITERS.replace(",", "") if in_doubt and decimal == "comma" else DELIMITERS
    rows, delimiter = read_rows(lines, header[1] if (header := _PLAIN_HEADER.match(text)) else delimiters)
    if in_doubt and delimiter == "," and not (decimal or column):
        raise ValueError(f'{split[0].strip()[:40]!r} is a weight if `decimal="comma"`, two cells if `decimal="point"`')
    return read_table(rows, column, notes), delimiter


def decimal_marks(texts: list[str], decimal: str | None, delimiter: str) -> str:
    """Arguments, JSON and commas between cells make 1.234 a decimal. Nothing makes 1,234 safe to guess."""
    is_open = any(mark in "".join(texts) for mark in ("," if delimiter in "," else ",."))
    return {"point": ".", "comma": ",", None: ".," if is_open else "."}[decimal]


def _collect(entries: Iterable[Entry], decimal: str | None, notes: list[str], delimiter: str = ",") -> WeightTable:
    """Reads the entries' numbers, and leaves out a total."""
    # Strings that were made in turns leave holes that the process never gives back, so they are packed and made anew.
    lines, packed = array("I"), [bytearray(), bytearray()]
    for line, symbol, text in entries:
        lines.append(line)
        packed[0].extend(json.dumps(symbol).encode() + b",")
        packed[1].extend(json.dumps(text).encode() + b",")
    symbols, texts = (json.loads(b"[" + packed.pop(0)[:-1] + b"]") for _ in range(2))

    def blame(i: int, problem: str) -> ValueError:
        weight = f"the weight {shorten(texts[i], 40)!r} of " if texts and texts[i] else ""
        return ValueError(f"line {lines[i]}: " * bool(lines[i]) + f"{weight}{shorten(symbols[i], 40)!r} {problem}")

    values, scale = read_column(texts, decimal_marks(texts, decimal, delimiter), blame)
    texts.clear()
    bare = [symbol.strip(" \xa0") or symbol[:1] for symbol in symbols] if delimiter else symbols
    if bare != symbols and len(set(bare)) == len(set(symbols)):  # unless spaces tell symbols apart, as they do tokens
        symbols = bare
    weights = dict(zip(symbols, values, strict=True))
    if len(weights) < len(symbols):
        raise blame(next(i for i, symbol in enumerate(symbols) if weights.pop(symbol, None) is None), "is given twice")
    if not any(values):
        raise ValueError("all the weights are zero" if values else "there are no weights")
    top = values.index(max(values))  # a total outweighs every other row
    if lines[top] and delimiter and len(values) > 2 and (name := TOTAL.fullmatch(symbols[top])):
        rest = rounded_sum(values[:top] + values[top + 1 :])
        is_sum = 100 * abs(values[top] - rest) <= 3 * rest  # within 3 %, since the rows may be rounded
        if is_sum and name[1] != "All" and top in (0, len(values) - 1) and (top or name[1] != "sum"):
            notes.append(f"line {lines[top]} is the total")
            del weights[symbols[top]]
        elif top or not name[1].islower():  # a list of words may start with "total" or "sum"
            raise blame(top, "looks like a total, but may be a symbol; remove or rename it")
    return WeightTable(weights, notes, scale=scale)
