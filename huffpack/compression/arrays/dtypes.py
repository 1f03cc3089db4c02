"""Encoders for the elements of an array, from the name of their type. Nothing here imports numpy."""

from __future__ import annotations

from huffpack.core.frames.encoding import Encoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MAX_CHANNELS = 255
SHORT_AXIS = 16
"""A last axis of at most this length is taken for the channels of a pixel or the columns of a table."""

LONGEST_ROW = 1 << 20

_MANTISSA_BITS = {2: 10, 4: 23, 8: 52}
_BRAIN_MANTISSA_BITS = 7
_NAMES = {
    "BOOL": "|b1",
    "C64": "<c8",
    **{f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "UIF" for size in (1, 2, 4, 8)},
}


def element_encoder(element: str, shape: Sequence[int] = (), *, fields: int = 1) -> Encoder:
    """The encoder for a C-order array of this shape, whose items are `fields` unlike elements each.

    `element` is a numpy type string such as "<f4", a name from safetensors such as "BF16", or "bfloat16". Any other
    type is taken for single bytes. All of this only guides the encoder: whatever it is given comes back exactly.
    """
    name = _NAMES.get(element, element)
    width, mantissa, parts = _parse(name.lstrip("<>|="))
    is_record = fields > 1 or (parts > 1 and "c" not in name)
    channels = parts * fields
    axes = [length for length in shape if length > 1]
    if len(axes) > 1 and axes[-1] * channels <= SHORT_AXIS:
        channels *= axes.pop()
    row = axes[-1] * channels if len(axes) > 1 else 0
    if not 0 < channels <= MAX_CHANNELS:
        channels, is_record, row = 1, False, channels
    swapped = name.startswith(">") and width > 1
    return Encoder(layout=(width, mantissa, swapped, is_record, channels, row if row <= LONGEST_ROW else 0))


def _parse(name: str) -> tuple[int, int, int]:
    """The width of an element, its mantissa bits if it is a float, and how many elements make one of this type."""
    if name in ("BF16", "bfloat16"):
        return 2, _BRAIN_MANTISSA_BITS, 1
    kind, digits = name[:1], name[1:].partition("[")[0]
    if kind not in "biufcmMSUV" or not (digits.isascii() and digits.isdigit() and len(digits) < 10):
        return 1, 0, 1
    size = int(digits)
    if kind == "U":
        return 4, 0, size
    part = size // 2 if kind == "c" else size
    width = 1 if kind in "SV" else next(width for width in (8, 4, 2, 1) if part % width == 0)
    return width, _MANTISSA_BITS.get(part, 0) if kind in "fc" else 0, size // width
