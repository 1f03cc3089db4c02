"""Names the numbers that the encoder finds in plain bytes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from huffpack.core.detection.parts import parts_of

_LEAST_SHARE = 0.01  # of the data. Less explains nothing


def find_numbers(data: Any, position: int) -> Counter[str]:
    """The bytes that each kind of number takes, in data that starts at `position` of a frame."""
    found: Counter[str] = Counter()
    parts: list[Any] = parts_of(data, position)
    for part in parts:
        if part["layout"]["width"]:
            found[_kind(part["layout"])] += part["size"]
    return found


def _kind(layout: Mapping[str, int]) -> str:
    order = "big-endian " if layout["swapped"] else ""
    return f"{order}{8 * layout['width']}-bit {'floats' if layout['mantissa'] else 'integers'}"


def describe_numbers(found: Mapping[str, int], original_size: int) -> str:
    """A sentence, if there are enough of them."""
    shares = [(kind, size / original_size) for kind, size in Counter(found).most_common()]
    named = [f"{kind} ({100 * share:.0f} %)" for kind, share in shares if share >= _LEAST_SHARE]
    return f"By their content, the bytes hold {', '.join(named)}; huffpack codes these as numbers." if named else ""
