"""Shows symbols, names and figures. Users' text stays text: nothing moves the cursor, and no two symbols look alike."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from huffpack.codes.stats import CodeStats

UNITS = {"bytes": "byte", "chars": "char", "words": "word"}  # the kinds of symbol that data can be read as

_COMBINING = ("Mn", "Me")


def escape(char: str) -> str:
    """The character as Python would write it in ASCII."""
    return char.encode("unicode_escape").decode("ascii")


def plain(text: str) -> str:
    """`text` with escapes in place of control characters, direction marks and whatever else does not print."""
    return text if text.isprintable() else "".join(char if char.isprintable() else escape(char) for char in text)


def width(text: str) -> int:
    """The number of terminal columns that printable `text` takes."""
    if text.isascii():
        return len(text)
    from wcwidth import wcswidth

    return int(wcswidth(text))


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: both ends of `text`, since names tend to differ at either."""
    if len(text) <= limit:
        return text
    tail = (limit - 1) // 2
    return f"{text[: limit - 1 - tail]}…{text[len(text) - tail :]}"


def text_label(symbol: str) -> str:
    """The symbol itself where that is visible and unmistakable, and a Python literal otherwise."""
    if symbol and unicodedata.category(symbol[0]) in _COMBINING:
        return ascii(symbol)  # it would sit on whatever is printed before it
    looks_quoted = len(symbol) > 1 and symbol[0] == symbol[-1] and symbol[0] in "'\""
    bare = symbol and symbol.isprintable() and symbol == symbol.strip() and not looks_quoted
    return symbol if bare else repr(symbol)


def byte_label(value: int) -> str:
    """A byte as its ASCII character where it is a usual part of text, and in hexadecimal otherwise."""
    return text_label(chr(value)) if 0x20 <= value < 0x7F or value in b"\t\n\r" else f"0x{value:02x}"


def labels(symbols: Iterable[Any], *, as_bytes: bool = False) -> list[str]:
    """A label for each symbol of an alphabet. Strings get quotes among other types, so that 1 and "1" differ."""
    alphabet = list(symbols)
    if as_bytes:
        return [byte_label(symbol) for symbol in alphabet]
    if all(isinstance(symbol, str) for symbol in alphabet):
        return [text_label(str(symbol)) for symbol in alphabet]
    return [plain(str(symbol) if _is_time(symbol) else repr(symbol)) for symbol in alphabet]


def _is_time(symbol: Any) -> bool:
    """Whether it is a date or a time of Python, pandas or numpy, whose repr would be a long call."""
    return hasattr(symbol, "isoformat") or type(symbol).__name__ == "datetime64"


def weight_text(weight: Any) -> str:
    """A count in full, and any other weight to six digits, however large or small."""
    above, below = weight.as_integer_ratio()
    if below == 1 and above < 10**15:
        return f"{above:,}"
    import decimal

    with decimal.localcontext(decimal.Context(prec=6)):
        rounded = (decimal.Decimal(above) / below).normalize()
    return f"{rounded:f}" if -5 < rounded.adjusted() < 15 else f"{rounded:e}"


def digit_name(radix: int) -> str:
    return "bit" if radix == 2 else "digit"


def efficiency_line(stats: CodeStats, unit: str = "symbol", radix: int = 2) -> str:
    return (
        f"efficiency H/L {100 * stats.efficiency:.2f} %, redundancy {stats.redundancy:.3f} {digit_name(radix)}s/{unit}"
    )
