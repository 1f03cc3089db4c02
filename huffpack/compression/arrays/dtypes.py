"""The names of element types, and the encoder for each. Nothing here imports numpy."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from huffpack.core.frames.encoding import Encoder

MAX_DIMENSIONS = 64
MAX_CHANNELS = 255
SHORT_AXIS = 16
"""A last axis of at most this length is taken for the channels of a pixel or the columns of a table."""

LONGEST_ROW = 1 << 20

_MANTISSA_BITS = {2: 10, 4: 23, 8: 52}
_BRAIN_MANTISSA_BITS = 7
_SMALL_FLOAT = re.compile(r"float8_e[0-9]m([1-6])")
_TYPE_STRING = re.compile(r"([<>|=]?)(?:([biufcSUV])([0-9]{1,10})|([mM])8(?:\[(?:[1-9][0-9]{0,9})?[A-Za-z]{1,2}\])?)")


def parse_type_string(name: str) -> tuple[str, str, int]:
    """The byte order, the kind and the size in bytes of a numpy type string such as "<f4". Otherwise ("", "", 0)."""
    if not (found := _TYPE_STRING.fullmatch(name)):
        return "", "", 0
    order, kind, count, time_kind = found.groups()
    return (order, time_kind, 8) if time_kind else (order, kind, int(count) * (4 if kind == "U" else 1))


def checked_shape(lengths: object, what: str = "the shape") -> tuple[int, ...]:
    """The lengths that a header gives, as a shape. ValueError if they make none."""
    if not isinstance(lengths, list | tuple) or len(lengths) > MAX_DIMENSIONS:
        raise ValueError(f"{what} is malformed")
    for length in lengths:
        if type(length) is not int or not 0 <= length < 1 << 63:
            raise ValueError(f"{what} is malformed")
    return tuple(lengths)


def record_columns(types: Mapping[str, int], record_size: int, offsets: Iterable[int] = ()) -> tuple[str, int]:
    """Cuts a record into the widest equal columns that no field starts or ends inside. Returns their type and number.

    `types` has the name and the size of each plain type in the record, and `offsets` say where its fields start.
    """
    width = math.gcd(8, record_size, *types.values(), *offsets)
    order = ">" if any(name.startswith(">") for name in types) else "<"
    return next(iter(types)) if list(types.values()) == [width] else f"{order}u{width}", record_size // width


def element_encoder(element: str, shape: Sequence[int] = (), *, fields: int = 1, level: int = 0) -> Encoder:
    """The encoder for a C-order array of this shape, whose items are `fields` unlike elements each.

    `element` is a numpy type string such as "<f4", or "bfloat16". Any other type is taken for single bytes.
    All of this only guides the encoder: whatever it is given comes back exactly.
    """
    width, mantissa, parts = _split(element)
    is_record = fields > 1 or (parts > 1 and "c" not in element)
    channels = parts * fields
    axes = [length for length in shape if length > 1]
    if len(axes) > 1 and axes[-1] * channels <= SHORT_AXIS:
        channels *= axes.pop()
    row = axes[-1] * channels if len(axes) > 1 else 0
    if not 0 < channels <= MAX_CHANNELS:
        channels, is_record, row = 1, False, channels
    plane = axes[-2] * row if len(axes) > 2 else 0
    swapped = element.startswith(">") and width > 1
    row, plane = (distance if distance <= LONGEST_ROW else 0 for distance in (row, plane))
    return Encoder(layout=(width, mantissa, swapped, is_record, channels, row, plane), level=level)


def delta_numbers(element: str) -> tuple[int, int]:
    """The width and the mantissa bits by which such elements are compared with a base's; big-endian ones as bytes."""
    if found := _SMALL_FLOAT.match(element):
        return 1, int(found[1])
    return (1, 0) if element.startswith(">") else _split(element)[:2]


def _split(name: str) -> tuple[int, int, int]:
    """The width of an element, its mantissa bits if it is a float, and how many elements make one of this type."""
    if name.lstrip("<>|=") == "bfloat16":
        return 2, _BRAIN_MANTISSA_BITS, 1
    _, kind, size = parse_type_string(name)
    if not kind:
        return 1, 0, 1
    if kind == "U":
        return 4, 0, size // 4
    part = size // 2 if kind == "c" else size
    width = 1 if kind in "SV" else next(width for width in (8, 4, 2, 1) if part % width == 0)
    return width, _MANTISSA_BITS.get(part, 0) if kind in "fc" else 0, size // width
