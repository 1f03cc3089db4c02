"""Symbols as JSON values that keep their types."""

import math
import re
from typing import Any

from huffpack.codes.symbols import ESCAPE, describe, plain_symbol, sort_key

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")


def symbol_to_json(symbol: Any) -> Any:
    """A value for `json.dumps`, from which `symbol_from_json` makes an equal symbol of the same type."""
    kind = type(symbol)
    if kind is str:
        # JSON would read two surrogates back as the one character that they spell in UTF-16.
        return symbol if symbol.isascii() or not _SURROGATE_PAIR.search(symbol) else {"characters": list(symbol)}
    if kind is int or kind is bool or symbol is None:
        return symbol
    if kind is float:
        return symbol if math.isfinite(symbol) else {"float": repr(symbol)}
    if kind is bytes:
        return {"bytes": symbol.hex()}
    if kind is tuple:
        return [symbol_to_json(item) for item in symbol]
    if kind is frozenset:
        return {"frozenset": [symbol_to_json(item) for item in sorted(symbol, key=sort_key)]}
    if symbol is ESCAPE:
        return {"escape": True}
    if type(plain := plain_symbol(symbol)) is not kind:
        return symbol_to_json(plain)
    raise TypeError(
        f"the symbol {describe(symbol)} cannot be written out: {kind.__name__} is not one of "
        "None, bool, int, float, str, bytes, tuple and frozenset"
    )


def symbol_from_json(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(symbol_from_json, value))
    if not isinstance(value, dict):
        return plain_symbol(value) if type(value) is float else value  # Python's json reads a bare NaN too
    match value if len(value) == 1 else None:
        case {"bytes": str(digits)}:
            return bytes.fromhex(digits)
        case {"float": "inf" | "-inf" | "nan" as name}:
            return plain_symbol(float(name))
        case {"characters": list(characters)} if all(isinstance(character, str) for character in characters):
            return "".join(characters)
        case {"frozenset": list(items)}:
            return frozenset(map(symbol_from_json, items))
        case {"escape": True}:
            return ESCAPE
    raise ValueError(f"{describe(value)} is not a symbol")
