"""Reads weights exactly, as people write them: 0.25, 0,25, 1/4, ¼, 25 %, 2.5e-1 or 1 000."""

import decimal
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import takewhile
from typing import Any

_MAX_DIGITS = 308  # as for floats; 1e999999999 would be an integer of 400 MB
_MAX_SCALE = 10**40  # past this common denominator, fractions are smaller than integers
_NUMBER = r"(?=M?\d)(?P<whole>[1-9]\d{0,2}(?P<gap>[G '’_])(?:\d{2,3}(?P=gap))*\d{3}|\d*)(?:M(\d*))?(?:[eE]([-+]?\d+))?"
_PATTERNS = {mark: re.compile(_NUMBER.replace("M", f"[{mark}]").replace("G", gap)) for mark, gap in (".,", ",.")}
_NOT_FINITE = re.compile(r"\s*[-+]?\.?(nan|inf|infinity|∞)\s*", re.IGNORECASE)


def _unsigned(text: str, mark: str) -> tuple[int, int]:
    match = _PATTERNS[mark].fullmatch(text.strip()) if len(text) <= _MAX_DIGITS else None
    if not match or abs(power := int(match[4] or 0)) > _MAX_DIGITS:
        return 0, 0
    digits = int(match["whole"].replace(match["gap"] or " ", "") + (part := match[3] or ""))
    return digits * 10 ** max(power - len(part), 0), 10 ** max(len(part) - power, 0)


def ratio(text: str, mark: str) -> tuple[int, int]:
    """The numerator and denominator of `text` with that decimal mark. The denominator is 0 if it is no number."""
    whole, _, part = text.strip().partition(mark)
    if (digits := whole + part).isdecimal() and len(digits) <= _MAX_DIGITS:
        return int(digits), 10 ** len(part)
    # Normalizing would run 1½ together as 11/2, and 10² as 102.
    if not text.isascii() and (len(text.strip()) == 1 or "No" not in map(unicodedata.category, text)):
        text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    text = text.strip().strip("\"'").replace("−", "-").replace("⁄", "/")
    above, slash, below = text[text.startswith(("-", "+")) :].removesuffix("%").partition("/")
    (a, b), (c, d) = _unsigned(above, mark), _unsigned(below, mark) if slash else (1, 1)
    return (-a if text.startswith("-") else a) * d, b * c * (100 if text.endswith("%") else 1)


def is_number(text: str) -> bool:
    """Whether `text` is a number in any reading, valid as a weight or not."""
    return bool(ratio(text, ".")[1] or ratio(text, ",")[1] or _NOT_FINITE.fullmatch(text))


def rounded_sum(weights: Sequence[int | Fraction]) -> Fraction:
    """The sum to 50 digits. An exact one takes quadratic time where the denominators differ, as in 1/2, 1/3, 1/4 ..."""
    with decimal.localcontext(decimal.Context(prec=50)):
        return Fraction(sum(decimal.Decimal(weight.numerator) / weight.denominator for weight in weights))


def _read_all(texts: Sequence[str], mark: str) -> tuple[list[Any], int]:
    """The values up to the first text that is no number, as multiples of 1/scale, and the scale."""
    values: list[Any] = []
    denominators, scale = [], 1
    for above, below in takewhile(lambda pair: pair[1], (ratio(text, mark) for text in texts)):
        values.append(above)
        denominators.append(below)
        if scale % below and scale <= _MAX_SCALE:
            scale = math.lcm(scale, below)
    for i, below in enumerate(denominators if scale > 1 else ()):
        values[i] = values[i] * (scale // below) if scale <= _MAX_SCALE else Fraction(values[i], below)
    return values, scale if scale <= _MAX_SCALE else 1


def read_column(
    texts: Sequence[str], marks: str, blame: Callable[[int, str], ValueError], distributions: int = 1
) -> tuple[list[Any], int]:
    """The weights of that many distributions as multiples of 1/scale, and the scale.

    `blame` makes the error for the weight at a position.
    """
    readings = sorted((_read_all(texts, mark) for mark in marks), key=lambda reading: -len(reading[0]))
    (values, scale), (others, _) = readings[0], readings[-1]
    if (stop := len(values)) < len(texts):
        cause = "is not finite" if _NOT_FINITE.fullmatch(text := texts[stop]) else "has the wrong decimal mark"
        cause = cause if is_number(text) else "is not a number such as 0.25, 1/4 or 25% (exponent of at most 308)"
        raise blame(stop, cause if text else "has no weight")
    if (least := min(values, default=0)) < 0:
        raise blame(values.index(least), "is negative")
    top, other_top = max(values, default=0), max(others, default=0)  # if both marks suit, the shares must agree
    if len(others) == len(values) and any(a * other_top != b * top for a, b in zip(values, others, strict=True)):
        i = next(i for i, text in enumerate(texts) if "," in text or "." in text)
        point, comma = (f"{decimal.Decimal(a) / b:f}" for a, b in (ratio(texts[i], mark) for mark in ".,"))
        raise blame(i, f'is ambiguous: it is {point} with `decimal="point"`, {comma} with `decimal="comma"`')
    # 50% beside 0.5 is meant; 50% beside 50 is a forgotten sign. Rounded shares may add up to 105 %.
    if "%" in "".join(texts) and 100 * rounded_sum(values) > 105 * scale * distributions:
        for position in (i for i, text in enumerate(texts) if "%" not in text and values[i]):
            raise blame(position, "has no % sign though others have one, and together they make more than 100 %")
    return values, scale
