"""The .safetensors format: the length of a header, the header as a JSON object, and then the tensors."""

import json
import re

from huffpack.compression.containers.layouts import Tensor, TensorLayout
from huffpack.compression.containers.safetensors_entries import condensed, tensors_of

MAX_HEADER = 32 << 20
"""Enough for 200,000 tensors. A header is held whole, and any input can claim to have one."""

MAX_JSON_VALUES = 1 << 21
"""A value that takes 3 bytes of a header can take 100 of memory. A tensor has about 8."""

_UP_TO_A_VALUE = r"""(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+"?)*+[,\[{]"""
"""JSON text up to the next comma or opening bracket outside a string. It never backtracks."""

# The types of safetensors 0.8: the bits of an element, and what numpy or ml_dtypes call it. Those of under 8 bits are
# packed, which neither can show.
TYPES: dict[str, tuple[int, str]] = {
    **{f"{kind}{8 * size}": (8 * size, f"<{kind.lower()}{size}") for kind in "UI" for size in (1, 2, 4, 8)},
    **{f"F{8 * size}": (8 * size, f"<f{size}") for size in (2, 4, 8)},
    "BOOL": (8, "|b1"),
    "C64": (64, "<c8"),
    "BF16": (16, "bfloat16"),
    "F8_E4M3": (8, "float8_e4m3fn"),
    "F8_E4M3FNUZ": (8, "float8_e4m3fnuz"),
    "F8_E5M2": (8, "float8_e5m2"),
    "F8_E5M2FNUZ": (8, "float8_e5m2fnuz"),
    "F8_E8M0": (8, "float8_e8m0fnu"),
    "F4": (4, "|u1"),
    "F6_E2M3": (6, "|u1"),
    "F6_E3M2": (6, "|u1"),
}


class _SafetensorsLayout(TensorLayout):
    format = "safetensors"

    def element_of(self, tensor: Tensor) -> str:
        return TYPES[tensor.dtype][1] if tensor.bits else "|u1"


def find_header(prefix: bytes | bytearray) -> tuple[int, int] | None:
    length = int.from_bytes(prefix[:8], "little")
    opening = prefix[8 : 8 + length].translate(None, b" \t\r\n")
    return (8, 8 + length) if 2 <= length <= MAX_HEADER and opening[:2] in (b'{"', b"{}", b"{", b"") else None


def has_too_many_values(text: str) -> bool:
    """Counts the commas and brackets of JSON, without parsing it. Those inside its strings start no value."""
    if len(text) <= MAX_JSON_VALUES or sum(map(text.count, ",[{")) <= MAX_JSON_VALUES:
        return False
    return bool(re.match(f"(?:{_UP_TO_A_VALUE}){{{MAX_JSON_VALUES + 1}}}+", text))


def parse_header(head: bytes | bytearray, start: int, header_size: int) -> TensorLayout:
    text = str(memoryview(head)[start:header_size], "utf-8")
    if has_too_many_values(text):
        raise ValueError(f"it has more than {MAX_JSON_VALUES:,} values")
    entries = json.loads(text, object_hook=condensed)
    if not isinstance(entries, dict):
        raise ValueError("it is no JSON object of tensors")
    metadata = entries.pop("__metadata__", None)
    layout = _SafetensorsLayout(header_size, tensors_of(entries, header_size, TYPES))
    if isinstance(metadata, dict) and all(type(value) is str for value in metadata.values()):
        layout.metadata = metadata
    elif metadata is not None:
        layout.fault = "its metadata is not text"
    return layout
