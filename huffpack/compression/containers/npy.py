"""The .npy format: a magic number, a version, a header that is a Python dict, and then one array."""

import ast
import math

from huffpack.compression.arrays.dtypes import checked_shape, parse_type_string
from huffpack.compression.containers.layouts import Tensor, TensorLayout

MAX_HEADER = 10_000
"""The most that numpy.load parses by default."""

_VERSION = slice(6, 8)
_HEADER_START = {b"\1\0": 10, b"\2\0": 12, b"\3\0": 12}
"""By version. The length of the header lies between the version and its start."""


class _NpyLayout(TensorLayout):
    format = "npy"


def find_header(prefix: bytes | bytearray) -> tuple[int, int] | None:
    start = _HEADER_START.get(bytes(prefix[_VERSION]), 0)
    length = int.from_bytes(prefix[_VERSION.stop : start], "little")
    return (start, start + length) if 2 <= length <= MAX_HEADER else None


def parse_header(head: bytes | bytearray, start: int, header_size: int) -> TensorLayout:
    text = str(memoryview(head)[start:header_size], "latin-1" if head[_VERSION] < b"\3" else "utf-8")
    try:
        entries = ast.literal_eval(text)
    except MemoryError:  # how Python's parser refuses deep nesting
        raise ValueError("it is nested too deeply") from None
    match entries:
        case {"descr": description, "fortran_order": bool(), "shape": tuple(lengths), **rest} if not rest:
            shape, item_size = checked_shape(lengths), _item_size(description)
        case _:
            raise ValueError("it does not have numpy's three keys")
    length = math.prod(shape) * item_size
    if length >> 63:
        raise ValueError("the array is too large")
    dtype = description if isinstance(description, str) else "record"
    return _NpyLayout(header_size, [Tensor("", dtype, shape, header_size, header_size + length, 8 * item_size)])


def _item_size(description: object) -> int:
    match description:
        case str():
            order, _, size = parse_type_string(description)
            if order:
                return size
        case tuple([element, lengths]):
            return _item_size(element) * math.prod(checked_shape(lengths, "the shape of a field"))
        case list():
            return sum(_item_size(field[0] if len(field) == 1 else tuple(field)) for _, *field in description)
    raise ValueError("its type has no fixed size")
