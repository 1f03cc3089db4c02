"""Exact weights by symbol, as the readers give them and `explain` takes them."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import Any


def unscaled(weight: Any, scale: int) -> Any:
    """`weight / scale`, exactly. A whole number is an int."""
    if scale == 1:
        return weight
    return Fraction(weight, scale) if weight % scale else weight // scale


class WeightTable(Mapping[str, int | Fraction]):
    """Exact weights by symbol, in the order given. `notes` names the rows of a file that were left out.

    It holds them as `scaled`, multiplied by `scale`, since integers take far less time and room than fractions.
    """

    def __init__(self, weights: Mapping[str, int | Fraction], notes: Iterable[str] = (), *, scale: int = 1) -> None:
        self.scaled, self.scale, self.notes = weights, scale, tuple(notes)

    def __getitem__(self, symbol: str) -> int | Fraction:
        weight: int | Fraction = unscaled(self.scaled[symbol], self.scale)
        return weight

    def __iter__(self) -> Iterator[str]:
        return iter(self.scaled)

    def __len__(self) -> int:
        return len(self.scaled)

    def __repr__(self) -> str:
        return "WeightTable({" + ", ".join(f"{symbol!r}: {weight}" for symbol, weight in self.items()) + "})"
