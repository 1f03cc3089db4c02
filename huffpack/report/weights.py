"""Reads weights from the command line, and from CSV, TSV and JSON files."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from huffpack.report.numbers import DecimalMark, Entry, is_number, read_column
from huffpack.report.reading import Source, check_start, nul_error, open_text, source_name
from huffpack.report.rows import Row, split_rows
from huffpack.report.sheets import Sheet, read_sheet
from huffpack.report.symbols import shorten
from huffpack.report.totals import find_total

MAX_CHARACTERS = 1 << 24

_KEYS_PER_MEMBER = 50  # records become a full table, which must not be far larger than they are
_FENCE = re.compile(r"^```\w*(?=\r?$)", re.MULTILINE)  # around a table that was copied from Markdown
_STARTS_LIKE_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[-\d"\[\]{])')
# "a=1,b=2" or "a=1 b=2" in one argument: a separator between a digit and the next "symbol=".
_BETWEEN_PAIRS = re.compile(r"(?<=[\d%])(?:[,;]\s*|\s+)(?=[^=,;\s]+\s*=)")


class WeightTable(Mapping[str, int | Fraction]):
    """Exact weights by symbol, in the order given. `notes` names the rows of a file that were left out."""

    def __init__(self, weights: Mapping[str, int | Fraction], notes: Iterable[str] = ()) -> None:
        self._weights = dict(weights)
        self.notes = tuple(notes)

    def __getitem__(self, symbol: str) -> int | Fraction:
        return self._weights[symbol]

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)

    def __repr__(self) -> str:
        return "WeightTable({" + ", ".join(f"{symbol!r}: {weight}" for symbol, weight in self.items()) + "})"


def parse_weights(words: str | Iterable[str], *, decimal: DecimalMark | None = None) -> WeightTable:
    """Weights from words such as `a=0.5`, `b=1/4`, `c=25%` or `d=17`. Bare numbers get the symbols 0, 1, 2 ...

    ValueError names a word that is invalid or ambiguous.
    """
    given = words.split() if isinstance(words, str) else list(words)
    pieces = [piece for word in given for piece in _pieces(word, is_alone=len(given) == 1)]
    named = any("=" in piece for piece in pieces)
    entries = []
    for position, piece in enumerate(pieces):
        symbol, _, weight = piece.rpartition("=")
        if named and not symbol:
            raise ValueError(f"{shorten(piece, 40)!r} is not SYMBOL=WEIGHT, with no spaces around the = sign")
        entries.append(Entry(symbol if named else str(position), weight))
    return _collect(Sheet(entries, []), decimal, prefer_point=True)


def _pieces(word: str, *, is_alone: bool = False) -> list[str]:
    """A word that stands alone is a list if it can be one: `50,50` is not the single weight 50.5."""
    word = word.rstrip(",;")
    if "=" in word:
        return _BETWEEN_PAIRS.split(word) if word.count("=") > 1 else [word]
    if is_number(word) and not is_alone:
        return [word]
    parts = [part for part in re.sub(r"(?<=\d)\s%", "%", word).replace(";", " ").split() if part.strip(",")]
    if len(parts) > 1:  # with these between the weights, a comma may be a decimal mark
        return [piece for part in parts for piece in _pieces(part)]
    return [piece for part in parts for piece in part.split(",") if piece]


def looks_like_weights(word: str) -> bool:
    """Whether a word of the command line is a weight or a list of them, rather than the name of a file."""
    return "=" in word or all(map(is_number, _pieces(word)))


def load_weights(
    source: Source, *, column: str | None = None, decimal: DecimalMark | None = None, encoding: str | None = None
) -> WeightTable:
    """Weights from a CSV, TSV or JSON file, given as a path or a binary file.

    Titles, headers, blank rows, a total and the delimiter are recognised. `column` (a name, or a number from 1) and
    `decimal` settle what the file leaves open; without them, ValueError names the line and the cause.
    """
    name = source_name(source) or "the input"
    with open_text(source, encoding) as file:
        text = file.read(MAX_CHARACTERS + 1)
    check_start(text, name, encoding)
    if "\0" in text[:2] or text.count("\0") > len(text) // 4:  # no table, whatever encoding was named
        raise nul_error(name)
    try:
        if len(text) > MAX_CHARACTERS:
            raise ValueError(f"a weights file has at most {MAX_CHARACTERS:,} characters; for a text, use --text-file")
        text = text.replace("\ufeff", "").rstrip("\x1a")  # marks that joined files and DOS editors leave behind
        text = _FENCE.sub("", text)
        if name.lower().endswith((".json", ".jsonl")) or _STARTS_LIKE_JSON.match(text):
            return _collect(_read_json(text, column), decimal, prefer_point=True)
        rows, delimiter = split_rows(text)
        return _collect(read_sheet(rows, column), decimal, prefer_point=delimiter == ",", may_have_total=True)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def _collect(
    sheet: Sheet, decimal: DecimalMark | None, *, prefer_point: bool, may_have_total: bool = False
) -> WeightTable:
    entries, notes = sheet
    if not entries:
        raise ValueError("there are no weights")
    values = read_column(entries, decimal, prefer_point=prefer_point)
    if may_have_total and (total := find_total(entries, values)) is not None:
        notes.append(f"{entries[total].place.removesuffix(': ')} is the total")
        del entries[total], values[total]
    weights: dict[str, int | Fraction] = {}
    for entry, value in zip(entries, values, strict=True):
        if entry.symbol in weights:
            raise ValueError(f"{entry.place}the symbol {shorten(entry.symbol, 40)!r} is given twice")
        weights[entry.symbol] = value.numerator if value.denominator == 1 else value  # counts are far faster as int
    if not any(values):
        raise ValueError("all the weights are zero")
    return WeightTable(weights, notes)


class _Members(list[tuple[str, Any]]):
    """A JSON object with its repeated keys kept, so that they can be refused."""


def _json_values(text: str) -> Iterator[Any]:
    """The documents in `text`: one, or one a line. Numbers stay as they were written."""
    decoder = json.JSONDecoder(object_pairs_hook=_Members, parse_float=str, parse_int=str, parse_constant=str)
    content = re.compile(r"\S")
    end = 0
    while start := content.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"line {error.lineno}, column {error.colno}: invalid JSON: {error.msg}") from None
        except RecursionError:
            raise ValueError("the JSON is nested too deeply") from None
        yield value


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return "{...}" if isinstance(value, _Members) else "[...]"
    return value if isinstance(value, str) else json.dumps(value)


def _read_json(text: str, column: str | None) -> Sheet:
    """Takes {symbol: weight}, or a list of weights, pairs or records; any of them may be wrapped in an object."""
    documents = list(_json_values(text))
    value = documents[0] if len(documents) == 1 else documents
    notes: list[str] = []
    while isinstance(value, _Members):
        nested = [(key, item) for key, item in value if isinstance(item, list)]
        chosen = [member for member in nested if member[0] == column] or nested
        flat = [item for _, item in value if not isinstance(item, list)]
        if len(nested) > 1 and not flat and not any(isinstance(item, _Members) for _, item in nested):
            return _read_json_columns(value, column)
        is_table = len(flat) > 1 and all(is_number(_cell(item)) for item in flat)
        if is_table or len(chosen) != 1 or (flat and len(chosen[0][1]) < 2):
            return Sheet([Entry(symbol, _cell(weight)) for symbol, weight in value], notes)
        if len(value) > 1:
            notes.append(f"only the member {shorten(chosen[0][0], 40)!r} is read")
        value = chosen[0][1]
    if not isinstance(value, list):
        raise ValueError('the JSON must be an object such as {"a": 0.5, "b": 0.5}, or a list')
    if value and all(isinstance(item, _Members) for item in value):
        keys = list(dict.fromkeys(key for record in value for key, _ in record))
        if len(keys) * len(value) > _KEYS_PER_MEMBER * sum(map(len, value)):
            raise ValueError(f"the records have {len(keys):,} different keys; they need the same ones, as columns")
        return _read_records(
            keys, [[record.get(key, "") for key in keys] for record in map(dict, value)], column, notes
        )
    return Sheet([_json_entry(position, item) for position, item in enumerate(value)], notes)


def _json_entry(position: int, item: Any) -> Entry:
    place = f"item {position + 1}: "
    if isinstance(item, list) and not isinstance(item, _Members) and len(item) == 2:
        return Entry(_cell(item[0]), _cell(item[1]), place)
    return Entry(str(position), _cell(item), place)


def _read_json_columns(members: _Members, column: str | None) -> Sheet:
    if len({len(items) for _, items in members}) > 1:
        raise ValueError("the lists in the JSON object differ in length")
    return _read_records([key for key, _ in members], zip(*(items for _, items in members), strict=True), column, [])


def _read_records(keys: list[str], records: Iterable[Sequence[Any]], column: str | None, notes: list[str]) -> Sheet:
    rows = [Row(f"item {number}", list(map(_cell, record))) for number, record in enumerate(records, 1)]
    return Sheet(read_sheet([Row("the keys", keys), *rows], column, has_header=True).entries, notes)
