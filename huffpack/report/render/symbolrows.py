"""A symbol of a code, as tables and pictures show it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from huffpack.report.render.display import labels, shorten

LABEL_LENGTH = 40


class SymbolRow(NamedTuple):
    symbol: Any
    weight: Any
    probability: float
    surprisal: float  # −log p, in the code's digits: the length that the symbol deserves
    length: int
    codeword: str


def row_labels(rows: Sequence[SymbolRow], *, as_bytes: bool = False) -> list[str]:
    return [shorten(label, LABEL_LENGTH) for label in labels((row.symbol for row in rows), as_bytes=as_bytes)]
