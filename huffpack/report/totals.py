"""Tells a table's total from its weights."""

import re
from collections.abc import Sequence
from fractions import Fraction

from huffpack.report.numbers import Entry, rounded_sum
from huffpack.report.symbols import shorten

_TOTAL = re.compile(r"(grand )?totals?( result| général| general)?|sum|summe|gesamt(ergebnis)?|[σ∑]", re.IGNORECASE)
_MARGIN = "All"  # pandas' name for it, and too common a word to be suspect unless its value fits exactly
_SLACK = Fraction(1, 100)
_ROUNDED_SLACK = Fraction(1, 20)  # for shares of 1 or of 100


def find_total(entries: Sequence[Entry], weights: Sequence[Fraction]) -> int | None:
    """The position of the row that sums up the others, if it is the first or the last.

    A row that is named like a total is a symbol if another weighs as much, as in a list of words. In any other case
    nothing is guessed.
    """
    if len(entries) < 3:
        return None
    last = len(entries) - 1
    if entries[last].symbol.strip() == _MARGIN and weights[last] == rounded_sum(weights[:last]):
        return last
    named = [i for i, entry in enumerate(entries) if _TOTAL.fullmatch(entry.symbol.strip(": "))]
    if not named:
        return None
    position = max(named, key=weights.__getitem__)
    entry, total, others = entries[position], weights[position], [*weights[:position], *weights[position + 1 :]]
    rest = rounded_sum(others)
    if position in (0, last) and abs(total - rest) <= (_ROUNDED_SLACK if total in (1, 100) else _SLACK) * rest:
        return position
    if total <= max(others):
        return None
    raise ValueError(
        f"{entry.place}{shorten(entry.symbol, 40)!r} looks like a total, but is not the sum of all the other rows; "
        "remove what is no weight, or if it is a symbol, rename it"
    )
