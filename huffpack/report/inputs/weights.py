"""Reads weights from the words of a command line, and from files."""

import re
from array import array
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import islice
from typing import Any

from huffpack.report.inputs.documents import read_json
from huffpack.report.inputs.numbers import DecimalMark, is_number, read_column, rounded_sum
from huffpack.report.inputs.rows import DELIMITERS, SAMPLE_LINES, read_rows
from huffpack.report.inputs.table import TEXT_HINT, TOTAL, Entry, read_table
from huffpack.report.reading import Source, check_start, nul_error, open_text, source_name
from huffpack.report.symbols import shorten
from huffpack.report.weighttable import WeightTable

MAX_CHARACTERS = 1 << 24

_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]+")
_FENCE = re.compile(r"^```\w*(?=\r?$)", re.MULTILINE)  # around a table that was copied from Markdown
_STARTS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[-\d"\[\]{])')
_BRACES = re.compile(r"^(\w*+\()?\{|\}\)?$")  # of a dict or a Counter, as Python prints it
_BETWEEN_PAIRS = re.compile(r"""(?<=[\d%¼½¾])(?:[,;]\s*+|\s++)(?=(?:'[^']++'|"[^"]++"|[^=:,;\s]++)\s*+[=:])""")
_PAIR = re.compile(r"""(?:'(.+)'|"(.+)"|(.+))[=:]([^=:]*)""", re.DOTALL)
_UNIQ_LINE = re.compile(r"(?=[ \d]{4} |[ \d]{7} )( *+[1-9]\d*+) (?! \S)((?!.*  \S)[^\r\n]*)\s*")  # BSD's, or GNU's
_DECIMAL_COMMA_LINE = re.compile(r'([^,"]*[\s=:|])?[\d.]*\d,\d+([eE][-+]?\d+)?\s*%?\s*')
_MAYBE_TOTAL = ("sum", "Sum", "SUM", "Σ", "∑", "All")  # common as symbols too; the last is pandas' name for a total


def _pairs(text: str) -> list[tuple[str, str]]:
    """The symbols and weights of "a=5", "a=5 b=3" or "'a': 5, 'b': 3". Empty if it is no such list."""
    matches = [_PAIR.fullmatch(piece) for piece in _BETWEEN_PAIRS.split(text.rstrip(",;"))]
    return [(match[1] or match[2] or match[3], match[4]) for match in matches if match] if all(matches) else []


def _numbers(word: str, *, is_alone: bool = False) -> list[str]:
    """A word that stands alone is a list if it can be one: `50,50` is not the single weight 50.5."""
    if is_number(word := word.rstrip(",;")) and not is_alone:
        return [word]
    parts = [part for part in re.sub(r"(?<=\d)\s%", "%", word).replace(";", " ").split() if part.strip(",")]
    return [piece for part in parts for piece in (_numbers(part) if parts[1:] else part.split(",")) if piece]


def looks_like_weights(word: str) -> bool:
    """Whether a word of the command line is a weight or a list of them, rather than the name of a file."""
    return "=" in word or all(map(is_number, [weight for _, weight in _pairs(word)] or _numbers(word)))


def parse_weights(words: str | Iterable[str], *, decimal: DecimalMark | None = None) -> WeightTable:
    """Weights from words such as `a=0.5`, `b=1/4`, `c=25%` or `d=17`. Bare numbers get the symbols 0, 1, 2 ...

    ValueError names a word that is invalid or ambiguous.
    """
    given = words.split() if isinstance(words, str) else list(words)
    if not any("=" in word or ":" in word for word in given):
        numbers = (number for word in given for number in _numbers(word, is_alone=len(given) == 1))
        return _collect(((0, str(i), number) for i, number in enumerate(numbers)), decimal, [])
    for word in (word for word in given if word.strip(",; ") and not _pairs(word)):
        raise ValueError(f"{shorten(word, 40)!r} is not SYMBOL=WEIGHT, with no spaces around the = sign")
    return _collect(((0, *pair) for word in given for pair in _pairs(word)), decimal, [], unpad=True)


def load_weights(
    source: Source, *, column: str | None = None, decimal: DecimalMark | None = None, encoding: str | None = None
) -> WeightTable:
    """Weights from a CSV, TSV or JSON file, given as a path or a binary file.

    Titles, headers, blank rows, a total and the delimiter are recognised. `column` (a name, or a number from 1) and
    `decimal` settle what the file leaves open; without them, ValueError names the line and the cause.
    """
    name, notes = source_name(source) or "the input", list[str]()
    with open_text(source, encoding) as file:
        text = file.read(MAX_CHARACTERS + 1)
    check_start(text, name, encoding)
    if "\0" in text[:2] or text.count("\0") > len(text) // 4:  # no table, whatever encoding was named
        raise nul_error(name)
    try:
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"a weights file has at most {MAX_CHARACTERS:,} characters; {TEXT_HINT}")
        text = _FENCE.sub("", text.replace("\ufeff", "").rstrip("\x1a"))  # marks of joined files and DOS editors
        if name.lower().endswith((".json", ".jsonl")) or _STARTS_LIKE_JSON.match(text):
            entries, delimiter = read_json(text, column, notes), ""
        else:
            entries, delimiter = _read_text(text, column, decimal, notes)
        del text  # it is freed as soon as it has been read
        return _collect(entries, decimal, notes, unpad=bool(delimiter), delimiter=delimiter)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _read_text(text: str, column: str | None, decimal: str | None, notes: list[str]) -> tuple[Iterator[Entry], str]:
    def lines() -> Iterator[str]:
        return map(re.Match.group, _LINE.finditer(text))

    sample = list(islice(filter(str.strip, lines()), SAMPLE_LINES))
    numbered = ((number, line) for number, line in enumerate(lines(), 1) if line.strip(" \t\r\n{}"))
    if not column and _is_uniq_output(sample):
        cells = ((number, line.lstrip(" ").rstrip("\r\n").partition(" ")) for number, line in numbered)
        return ((number, symbol, count) for number, (count, _, symbol) in cells), " "
    if any(len(_line_pairs(line)) > 1 for line in sample):
        return (entry for number, line in numbered for entry in _pair_entries(number, line)), ","
    rows, delimiter = read_rows(lines())
    split = [line for line in sample if re.search(r",\S", line)]
    if delimiter == "," and sample[1:] and split and all(map(_DECIMAL_COMMA_LINE.fullmatch, split)):
        if decimal == "comma":
            rows, delimiter = read_rows(lines(), DELIMITERS.replace(",", ""))
        elif not (decimal or column):
            raise ValueError(
                f"{shorten(split[0].strip(), 40)!r} could hold a weight with a decimal comma, or a symbol and its "
                'count; give `decimal="comma"` for the first, or `decimal="point"` for the second'
            )
    return read_table(rows, column, notes), delimiter


def _is_uniq_output(sample: list[str]) -> bool:
    """`uniq -c` pads its counts to 7 columns, or on BSD to 4, as any aligned table might. The count comes first."""
    matches = [match for line in sample if (match := _UNIQ_LINE.fullmatch(line))]
    widths = {len(match[1]) for match in matches if match[1].startswith(" ")}
    if len(matches) < max(2, len(sample)):
        return False
    if widths == {4} and all(is_number(match[2]) for match in matches):
        raise ValueError("either column could be the weights; choose one with `column`")
    return widths == {7} or (widths == {4} and not all(is_number(match[2].rpartition(" ")[2]) for match in matches))


def _line_pairs(line: str) -> list[tuple[str, str]]:
    pairs = _pairs(_BRACES.sub("", line.strip()).strip())
    return pairs if all(is_number(weight) for _, weight in pairs) else []


def _pair_entries(number: int, line: str) -> list[Entry]:
    if not (pairs := _line_pairs(line)):
        raise ValueError(f"line {number} is not a list of pairs such as a=5 b=3, though another line is")
    return [(number, *pair) for pair in pairs]


def _collect(
    entries: Iterable[Entry], decimal: str | None, notes: list[str], *, unpad: bool = False, delimiter: str = ""
) -> WeightTable:
    """Reads the entries' numbers. A table, which has a `delimiter`, may have a total."""
    # Strings for the weights, made between those of the symbols, would leave holes that the process never gives back.
    lines, symbols, packed = array("I"), [], bytearray()
    for line, symbol, text in entries:
        if not text.strip():
            raise ValueError(f"{_place(line)}{shorten(symbol, 40)!r} has no weight")
        lines.append(line)
        symbols.append(symbol)
        packed += text.replace("\0", "␀").encode(errors="replace") + b"\0"
    texts = packed[:-1].decode().split("\0")
    if not symbols:
        raise ValueError("there are no weights")

    def blame(i: int, problem: str) -> ValueError:
        weight, symbol = shorten(texts[i], 40), shorten(symbols[i], 40)
        return ValueError(f"{_place(lines[i])}the weight {weight!r} of {symbol!r} {problem}")

    # Arguments, JSON and commas between cells make 1.234 a decimal. Nothing makes 1,234 safe to guess.
    is_open = any(mark in "".join(texts) for mark in ("," if delimiter in "," else ",."))
    marks = {"point": ".", "comma": ","}[decimal] if decimal else ".," if is_open else "."
    values, scale = read_column(texts, marks, blame)
    texts.clear()
    symbols = _without_padding(symbols) if unpad else symbols
    if delimiter and (total := _find_total(symbols, values, scale, lines)) is not None:
        notes.append(f"line {lines[total]} is the total")
        del lines[total], symbols[total], values[total]
    weights: dict[str, Any] = {}
    for line, symbol, value in zip(lines, symbols, values, strict=True):
        if symbol in weights:
            raise ValueError(f"{_place(line)}the symbol {shorten(symbol, 40)!r} is given twice")
        weights[symbol] = value
    if not any(values):
        raise ValueError("all the weights are zero")
    return WeightTable(weights, notes, scale=scale)


def _place(line: int) -> str:
    return f"line {line}: " if line else ""


def _without_padding(symbols: list[str]) -> list[str]:
    """Strips the spaces around symbols, unless they are what tells two symbols apart, as in a list of tokens."""
    bare = [symbol.strip(" \xa0") or symbol[:1] for symbol in symbols]
    if bare == symbols:
        return symbols
    # csv sees no quotes after a space.
    bare = [
        b[1:-1] if s[:1] == " " and b[2:] and b[0] == b[-1] == '"' else b for s, b in zip(symbols, bare, strict=True)
    ]
    return bare if len(set(bare)) == len(set(symbols)) else symbols


def _find_total(names: list[str], weights: list[Any], scale: int, lines: "array[int]") -> int | None:
    """The position of the first or last row, if it is named like a total and is the sum of the others.

    Such a name is a symbol if another row weighs as much, or if it heads a list of words. Otherwise nothing is guessed.
    """
    last = len(names) - 1
    named = [i for i, name in enumerate(names) if TOTAL.fullmatch(name)] + [last] * (
        names[last].strip(": ") in _MAYBE_TOTAL
    )
    if last < 2 or not named:
        return None
    position = max(named, key=weights.__getitem__)
    name, total, others = names[position].strip(": "), weights[position], weights[:position] + weights[position + 1 :]
    slack = Fraction(5 if total in (scale, 100 * scale) else 1, 100)  # shares of 1 or of 100 are rounded more
    place, rest = _place(lines[position]), rounded_sum(others)
    if position in (0, last) and abs(total - rest) <= slack * rest:
        if name == "All":
            raise ValueError(f"{place}'All' could be the total or a symbol; remove the row, or rename it")
        return position
    if total <= max(others) or name in _MAYBE_TOTAL or (position == 0 and name.islower()):
        return None
    raise ValueError(f"{place}{name!r} looks like a total, but is not the sum of the other rows; remove or rename it")
