"""Weights as people write them: 0.25, 0,25, 1/4, ¼, 25 %, 2.5e-1 or 1 000. They are read exactly, as fractions.

Whether a comma or a point marks decimals is decided for a whole column at once. Where both readings fit and give
different proportions, as for 1,234 beside 567, nothing is guessed.
"""

import decimal
import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from huffpack.report.symbols import shorten, weight_text

DecimalMark = Literal["point", "comma"]

_MAX_DIGITS = 308  # as for floats; 1e999999999 would be an integer of 400 MB
_PERCENT_SLACK = Fraction(1, 20)


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{other} '’_])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    return re.compile(rf"(?=[{mark}]?\d)(?P<whole>{grouped}|\d*)(?:[{mark}](?P<part>\d*))?(?:[eE](?P<power>[-+]?\d+))?")


_PATTERNS: dict[DecimalMark, re.Pattern[str]] = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_PLAIN = re.compile(r"([0-9]{1,100})(?:([.,])([0-9]{1,100}))?")  # nearly all weights, which get a short cut
_LETTER = re.compile(r"[a-df-zA-DF-Z]")
_NOT_FINITE = re.compile(r"[-+]?\.?(nan|inf|infinity|∞)", re.IGNORECASE)


class Entry(NamedTuple):
    """A symbol, its weight as it was written, and the start of any message about it, such as "line 3: "."""

    symbol: str
    text: str
    place: str = ""

    def error(self, problem: str) -> ValueError:
        weight, symbol = shorten(self.text, 40), shorten(self.symbol, 40)
        return ValueError(f"{self.place}the weight {weight!r} of {symbol!r} {problem}")


def _tidy(text: str) -> str:
    if not text.isascii():
        # Compatibility forms would run 1½ together as 11/2, and 10² as 102.
        if len(text.strip()) > 1 and any(unicodedata.category(char) == "No" for char in text):
            return text
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("⁄", "/")
        text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return text.strip().strip("\"'")


def _unsigned(text: str, mark: DecimalMark) -> Fraction | None:
    match = _PATTERNS[mark].fullmatch(text.strip()) if len(text) <= _MAX_DIGITS else None
    if not match or abs(power := int(match["power"] or 0)) > _MAX_DIGITS:
        return None
    part = match["part"] or ""
    digits = int(match["whole"].replace(match["gap"] or " ", "") + part)
    power -= len(part)
    return Fraction(digits * 10**power) if power >= 0 else Fraction(digits, 10**-power)


def read_number(text: str, mark: DecimalMark) -> Fraction | None:
    """The value of `text` with that decimal mark, or None if it is no finite number."""
    if plain := _PLAIN.fullmatch(text):
        whole, written_mark, part = plain.groups("")
        if written_mark in ("", "." if mark == "point" else ","):
            return Fraction(int(whole + part), 10 ** len(part))
    text = _tidy(text)
    scale = Fraction(-1 if text.startswith("-") else 1, 100 if text.endswith("%") else 1)
    above, slash, below = text[text.startswith(("-", "+")) :].removesuffix("%").partition("/")
    value, divisor = _unsigned(above, mark), _unsigned(below, mark) if slash else 1
    return scale * value / divisor if value is not None and divisor else None


def is_number(text: str) -> bool:
    """Whether `text` is a number in any reading, valid as a weight or not."""
    if _PLAIN.fullmatch(text):
        return True
    if _LETTER.search(text):
        return bool(_NOT_FINITE.fullmatch(text.strip()))
    return any(read_number(text, mark) is not None for mark in _PATTERNS) or bool(_NOT_FINITE.fullmatch(text.strip()))


def read_column(entries: Sequence[Entry], mark: DecimalMark | None, *, prefer_point: bool) -> list[Fraction]:
    """The weight of each entry; ValueError names the first that is invalid or ambiguous.

    `prefer_point` says that the source makes 1.234 a decimal, as JSON does. Nothing makes 1,234 safe to guess.
    """
    readings: dict[DecimalMark, list[Fraction]] = {}
    misfits: list[Entry] = []
    for candidate in [mark] if mark else _PATTERNS:
        values = []
        for entry in entries:
            if (value := read_number(entry.text, candidate)) is None:
                break
            values.append(value)
        if len(values) < len(entries):
            misfits.append(entries[len(values)])
            continue
        readings[candidate] = values
        if not any("," in entry.text or ("." in entry.text and not prefer_point) for entry in entries):
            break
    if not readings:
        raise _misfit_error(entries, misfits, mark)
    weights, *others = readings.values()
    for entry, weight in zip(entries, weights, strict=True):
        if weight < 0:
            raise entry.error("is negative")
    if others and not _proportional(weights, others[0]):
        entry, *both = next(row for row in zip(entries, weights, others[0], strict=True) if row[1] != row[2])
        with_point, with_comma = (weight_text(value).replace(",", "") for value in both)
        raise entry.error(f"is ambiguous: it is {with_point} with --decimal point, {with_comma} with --decimal comma")
    _check_percentages(entries, weights)
    return weights


def _misfit_error(entries: Sequence[Entry], misfits: Sequence[Entry], mark: DecimalMark | None) -> ValueError:
    for entry in entries:
        if not entry.text.strip():
            return ValueError(f"{entry.place}{shorten(entry.symbol, 40)!r} has no weight")
        if all(read_number(entry.text, candidate) is None for candidate in _PATTERNS):
            if _NOT_FINITE.fullmatch(entry.text.strip()):
                return entry.error("is not finite")
            return entry.error("is not a number such as 0.25, 1/4, 25% or 17, with an exponent of at most 308")
    if mark:
        return misfits[0].error(f"is not a number with a decimal {mark}")
    return misfits[0].error(f"has a decimal comma, but {misfits[1].text.strip()!r} has a decimal point")


def _proportional(first: Sequence[Fraction], second: Sequence[Fraction]) -> bool:
    first_unit, second_unit = max(first), max(second)
    return all(a * second_unit == b * first_unit for a, b in zip(first, second, strict=True))


def rounded_sum(weights: Sequence[Fraction]) -> Fraction:
    """The sum to 50 digits. An exact one takes quadratic time where the denominators differ, as in 1/2, 1/3, 1/4 ..."""
    with decimal.localcontext(decimal.Context(prec=50)):
        return Fraction(sum(decimal.Decimal(weight.numerator) / weight.denominator for weight in weights))


def _check_percentages(entries: Sequence[Entry], weights: Sequence[Fraction]) -> None:
    """50% beside 0.5 is meant; 50% beside 50 is a forgotten sign."""
    bare = [(weight, entry) for entry, weight in zip(entries, weights, strict=True) if "%" not in _tidy(entry.text)]
    if 0 < len(bare) < len(entries) and rounded_sum(weights) > 1 + _PERCENT_SLACK:
        weight, entry = max(bare)
        if weight:
            raise entry.error("has no % sign though others have one, and together they make more than 100 %")
