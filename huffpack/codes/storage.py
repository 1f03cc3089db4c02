"""A code as JSON. docs/embedding.md defines the fields."""

import json
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from huffpack.codes.codebook import Codebook
from huffpack.codes.symbol_json import symbol_from_json, symbol_to_json
from huffpack.codes.symbols import describe
from huffpack.errors import HuffpackError, TruncatedError
from huffpack.info.counting.numbering import Array

FORMAT = "huffpack-code"
VERSION = 1


class Stored(NamedTuple):
    """The columns of a stored code, by symbol. Exactly one of `lengths` and `codewords` is there."""

    lengths: dict[Any, Any] | None
    codewords: dict[Any, Any] | None
    weights: dict[Any, Any] | None


def dump(symbols: Sequence[Any], book: Codebook, weights: Array | None) -> str:
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION, "symbols": list(map(symbol_to_json, symbols))}
    if book.is_canonical():
        document["lengths"] = book.lengths.tolist()
    else:
        document["codewords"] = [book.bits(position).to01() for position in range(len(symbols))]
    if weights is not None:
        document["weights"] = weights.tolist()
    return json.dumps(document, separators=(",", ":"), default=_write_ratio)


def _write_ratio(weight: Fraction | Decimal) -> list[int]:
    return list(weight.as_integer_ratio())


def _read_weight(weight: Any) -> Any:
    match weight:
        case [int(numerator), int(denominator)] if denominator > 0:
            return Fraction(numerator, denominator)
    return weight


def load(text: str | bytes) -> Stored:
    """Checks the structure of the document, and leaves the values in its columns to the constructors."""
    document = _parse(text)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise HuffpackError(f'this JSON is not a code: it needs "format": "{FORMAT}"')
    version = document.get("version")
    if type(version) is not int or version != VERSION:
        advice = "; a newer huffpack is needed" if isinstance(version, int) and version > VERSION else ""
        raise HuffpackError(f"the code has version {describe(version)}, and only {VERSION} is known{advice}")
    if not isinstance(document.get("symbols"), list):
        raise HuffpackError('the code needs a list of "symbols"')
    if ("lengths" in document) == ("codewords" in document):
        raise HuffpackError('the code needs either "lengths" or "codewords"')
    symbols: dict[Any, None] = {}
    for symbol in map(symbol_from_json, document["symbols"]):
        if symbol in symbols:
            raise HuffpackError(f"the symbol {describe(symbol)} is listed twice")
        symbols[symbol] = None

    def column(name: str) -> dict[Any, Any] | None:
        if name not in document:
            return None
        values = document[name]
        if not isinstance(values, list) or len(values) != len(symbols):
            raise HuffpackError(f'"{name}" must be a list with an entry for each of the {len(symbols)} symbols')
        return dict(zip(symbols, map(_read_weight, values) if name == "weights" else values, strict=True))

    return Stored(*map(column, Stored._fields))


def _parse(text: str | bytes) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff") if isinstance(text, str) else text)
    except json.JSONDecodeError as error:
        in_last_token = error.msg != "Extra data" and set(error.doc[error.pos :]).isdisjoint(",]}")
        if error.doc.lstrip()[:1] in "{" and (in_last_token or error.msg.startswith("Unterminated")):
            raise TruncatedError(f"the JSON of the code ends too early: {error}") from None
        raise HuffpackError(f"the code is not valid JSON: {error}") from None
