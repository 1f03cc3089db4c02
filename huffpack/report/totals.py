"""Tells a table's total from its weights."""

import re
from collections.abc import Sequence
from fractions import Fraction

from huffpack.report.numbers import Entry, rounded_sum

_TOTAL = re.compile(r"(grand )?totals?( result| général| general)?|summe|gesamt(ergebnis)?", re.IGNORECASE)
_MAYBE_TOTAL = ("sum", "Sum", "SUM", "Σ", "∑", "All")  # common as symbols too; the last is pandas' name for a total
_SLACK = Fraction(1, 100)
_ROUNDED_SLACK = Fraction(1, 20)  # for shares of 1 or of 100


def find_total(entries: Sequence[Entry], weights: Sequence[Fraction]) -> int | None:
    """The position of the first or last row, if it is named like a total and is the sum of the others.

    Such a name is a symbol if another row weighs as much, or if it heads a list of words. Otherwise nothing is guessed.
    """
    names, last = [entry.symbol.strip(": ") for entry in entries], len(entries) - 1
    named = [i for i, name in enumerate(names) if _TOTAL.fullmatch(name) or (i == last and name in _MAYBE_TOTAL)]
    if last < 2 or not named:
        return None
    position = max(named, key=weights.__getitem__)
    name, total, others = names[position], weights[position], [*weights[:position], *weights[position + 1 :]]
    place, rest = entries[position].place, rounded_sum(others)
    if position in (0, last) and abs(total - rest) <= (_ROUNDED_SLACK if total in (1, 100) else _SLACK) * rest:
        if name == "All":
            raise ValueError(f"{place}'All' could be the total or a symbol; remove the row, or rename it")
        return position
    if total <= max(others) or name in _MAYBE_TOTAL or (position == 0 and name.islower()):
        return None
    raise ValueError(
        f"{place}{name!r} looks like a total, but is not the sum of all the other rows; "
        "remove what is no weight, or if it is a symbol, rename it"
    )
