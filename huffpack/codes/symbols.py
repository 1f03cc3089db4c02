"""The symbols of a code, and their one order, which never depends on hashes."""

import dataclasses
import enum
import math
import numbers
import re
import reprlib
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Final

import numpy as np

from huffpack.codes.builder import text_order
from huffpack.info.counting.numbering import Array, is_nan


class Escape(enum.Enum):
    """The type of ESCAPE, the symbol whose codeword announces one that the code lacks."""

    ESCAPE = enum.auto()

    def __repr__(self) -> str:
        return "ESCAPE"

    __str__ = __repr__

    def __reduce_ex__(self, protocol: object) -> Any:
        return self.name


ESCAPE: Final = Escape.ESCAPE
ESCAPE.__module__ = "huffpack"  # where a pickle looks for that name

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")  # in a default repr; it changes from run to run
_BRIEF = reprlib.Repr()
_BRIEF.maxstring = _BRIEF.maxother = 80


def ends_with_escape(symbols: Sequence[Any]) -> bool:
    return len(symbols) > 0 and symbols[-1] is ESCAPE


def describe(value: Any) -> str:
    """A repr for error messages, shortened if it is long."""
    return _BRIEF.repr(plain_symbol(value))


def plain_symbol(symbol: Any) -> Any:
    """A numpy scalar as the Python value that it equals, and any NaN as the one object `math.nan`."""
    if isinstance(symbol, np.generic) and symbol.dtype.kind in "biufSU":
        symbol = symbol.item()
    return math.nan if is_nan(symbol) else symbol


def arrange(symbols: list[Any]) -> tuple[list[Any], Array]:
    """The symbols made plain, and their positions in the order that settles ties and numbers the codewords.

    None comes first, then numbers, str, bytes, tuples and frozensets, each kind sorted. Other types follow by name,
    their values by member name, dataclass fields or repr; where those are alike, in the order given. ESCAPE is last.
    """
    if ends_with_escape(symbols):
        plain, order = arrange(symbols[:-1])
        return [*plain, ESCAPE], np.append(order, np.intp(len(order)))
    if (by_text := text_order(symbols)) is not None:
        return symbols, by_text
    kinds = set(map(type, symbols))
    if kinds == {int} and (values := np.array(symbols)).dtype.kind in "iu":
        return symbols, values.argsort(kind="stable")
    if kinds == {bytes} or (kinds == {tuple} and _alike(symbols)):
        keys = symbols
    else:
        symbols = [plain_symbol(symbol) for symbol in symbols]
        if sum(symbol is math.nan for symbol in symbols) > 1:  # which a dict keeps apart
            raise ValueError("nan is given twice; all NaNs are one symbol")
        keys = [sort_key(symbol) for symbol in symbols]
    return symbols, np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


def _alike(tuples: list[tuple[Any, ...]]) -> bool:
    """Whether tuples, such as n-grams, sort by themselves as they would by their keys."""
    return {type(item) for items in tuples for item in items} in ({int}, {str}, {bytes})


def sort_key(symbol: Any) -> tuple[Any, ...]:
    if symbol is None:
        return (0,)
    if isinstance(symbol, str):
        return (3, symbol)
    if isinstance(symbol, int | float | numbers.Rational | Decimal) and not isinstance(symbol, np.timedelta64):
        return (1, symbol) if symbol == symbol else (2,)
    if isinstance(symbol, bytes):
        return (4, symbol)
    if isinstance(symbol, tuple):
        return (5, [sort_key(plain_symbol(item)) for item in symbol])
    if isinstance(symbol, frozenset):
        return (6, sorted(sort_key(plain_symbol(item)) for item in symbol))
    if symbol is ESCAPE:
        return (8,)
    if isinstance(symbol, enum.Enum):
        content: Any = (symbol.name, repr(symbol.value) if symbol.name is None else None)
    elif dataclasses.is_dataclass(symbol) and not isinstance(symbol, type):
        content = tuple(getattr(symbol, field.name) for field in dataclasses.fields(symbol) if field.compare)
    else:
        content = _ADDRESS.sub("", repr(symbol))
    return (7, type(symbol).__module__, type(symbol).__qualname__, sort_key(content))
