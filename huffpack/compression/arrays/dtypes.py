"""The names of element types, and the encoder for each. Nothing here imports numpy."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping, Sequence

from huffpack.core.elements.layouts import array_layout
from huffpack.core.frames.encoding import Encoder

MAX_DIMENSIONS = 64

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
    return Encoder(layout=array_layout(*_type_of(element), shape, fields), level=level)


def delta_numbers(element: str) -> tuple[int, int]:
    """The width and the mantissa bits by which such elements are compared with a base's; big-endian ones as bytes."""
    if found := _SMALL_FLOAT.match(element):
        return 1, int(found[1])
    width, mantissa, *_ = array_layout(*_type_of(element))
    return (1, 0) if element.startswith(">") else (width, mantissa)


def _type_of(name: str) -> tuple[str, str, int]:
    """parse_type_string() for any name. bfloat16 is of the kind "B", and what numpy does not know is single bytes."""
    if name.lstrip("<>|=") == "bfloat16":
        return name.removesuffix("bfloat16")[:1], "B", 2
    order, kind, size = parse_type_string(name)
    return (order, kind, size) if kind else ("|", "u", 1)
