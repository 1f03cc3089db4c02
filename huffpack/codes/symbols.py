"""What a code needs of its symbols: one order that never depends on hashes, and a form in JSON."""

import dataclasses
import enum
import math
import numbers
import re
import reprlib
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Final

import numpy as np

from huffpack.codes.builder import text_order
from huffpack.info.symbols import Array


class Escape(enum.Enum):
    """The type of ESCAPE, the symbol whose codeword announces one that the code lacks."""

    ESCAPE = enum.auto()

    def __repr__(self) -> str:
        return "ESCAPE"

    __str__ = __repr__


ESCAPE: Final = Escape.ESCAPE

_SURROGATE_PAIR = re.compile("[\ud800-\udbff][\udc00-\udfff]")
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


def describe(value: Any) -> str:
    """A repr for error messages, shortened if it is long."""
    return _BRIEF.repr(plain_symbol(value))


def plain_symbol(symbol: Any) -> Any:
    """A numpy scalar as the Python value that it equals, and any NaN as the one object `np.nan`."""
    if isinstance(symbol, np.generic) and symbol.dtype.kind in "biufSU":
        symbol = symbol.item()
    return np.nan if isinstance(symbol, float) and symbol != symbol else symbol


def symbol_order(symbols: Iterable[Any]) -> list[int]:
    """The positions of the symbols in the order that codes give them, which settles ties and numbers the codewords.

    None comes first, then numbers, str, bytes, tuples and frozensets, each kind sorted. Other types follow by name,
    their values by member name, dataclass fields or repr. ESCAPE is last.
    """
    order: list[int] = arrange(list(symbols))[1].tolist()
    return order


def arrange(symbols: list[Any]) -> tuple[list[Any], Array]:
    """The symbols made plain, and their order."""
    if symbols and symbols[-1] is ESCAPE:
        plain, order = arrange(symbols[:-1])
        return [*plain, ESCAPE], np.append(order, len(order))
    if (by_text := text_order(symbols)) is not None:
        return symbols, by_text
    kinds = set(map(type, symbols))
    if kinds == {int} and (values := np.array(symbols)).dtype.kind in "iu":
        return symbols, values.argsort(kind="stable")
    if kinds == {bytes} or (kinds == {tuple} and _alike(symbols)):
        keys = symbols
    else:
        symbols = [plain_symbol(symbol) for symbol in symbols]
        if sum(symbol is np.nan for symbol in symbols) > 1:  # which a dict keeps apart
            raise ValueError("nan is given twice; all NaNs are one symbol")
        keys = [_sort_key(symbol) for symbol in symbols]
    return symbols, np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def _alike(tuples: list[tuple[Any, ...]]) -> bool:
    """Whether tuples, such as n-grams, sort by themselves as they would by their keys."""
    return {type(item) for items in tuples for item in items} in ({int}, {str}, {bytes})


def _sort_key(symbol: Any) -> tuple[Any, ...]:
    if symbol is None:
        return (0,)
    if isinstance(symbol, str):
        return (3, symbol)
    if isinstance(symbol, int | float | numbers.Rational | Decimal) and not isinstance(symbol, np.timedelta64):
        return (1, symbol) if symbol == symbol else (2,)
    if isinstance(symbol, bytes):
        return (4, symbol)
    if isinstance(symbol, tuple):
        return (5, [_sort_key(plain_symbol(item)) for item in symbol])
    if isinstance(symbol, frozenset):
        return (6, sorted(_sort_key(plain_symbol(item)) for item in symbol))
    if symbol is ESCAPE:
        return (8,)
    if isinstance(symbol, enum.Enum):
        content: Any = (symbol.name, repr(symbol.value) if symbol.name is None else None)
    elif dataclasses.is_dataclass(symbol) and not isinstance(symbol, type):
        content = tuple(getattr(symbol, field.name) for field in dataclasses.fields(symbol) if field.compare)
    else:
        content = repr(symbol)
    return (7, type(symbol).__module__, type(symbol).__qualname__, _sort_key(content))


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
        return {"frozenset": [symbol_to_json(item) for item in sorted(symbol, key=_sort_key)]}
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
