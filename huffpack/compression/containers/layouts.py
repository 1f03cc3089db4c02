"""Where the tensors of a .safetensors or .npy file lie, by its header. Nothing here imports numpy or runs a pickle.

A header may be hostile. Parsing vouches only for its form; `Layout.check` says whether its offsets make sense.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from huffpack.compression.arrays.dtypes import element_encoder
from huffpack.compression.containers.sniffing import NPY_MAGIC
from huffpack.compression.writing import job_size
from huffpack.core.frames.encoding import Encoder, bound
from huffpack.errors import HuffpackError

MAX_DIMENSIONS = 64

MAX_JSON_VALUES = 1 << 21
"""A value that takes 3 bytes of a header can take 100 of memory. A tensor has about 8."""

_UP_TO_A_VALUE = r"""(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+"?)*+[,\[{]"""
"""JSON text up to the next comma or opening bracket outside a string. It never backtracks."""

SMALL_TENSOR = 1 << 12
"""Neighbours of one type that are shorter than this share their blocks: a code of their own would cost too much."""

LEAST_PIECE = 1 << 9
"""Fewer bytes of one type stay with the plain bytes around them."""

# The types of safetensors 0.8: the bits of an element, and what numpy or ml_dtypes call it. Those of under 8 bits are
# packed, which neither can show.
SAFETENSORS_TYPES: dict[str, tuple[int, str]] = {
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


class Tensor(NamedTuple):
    """One entry of a header. `start` and `end` count from the first byte of the file."""

    name: str
    dtype: str  # as the header has it; "record" for a .npy with fields
    shape: tuple[int, ...]
    start: int
    end: int
    bits: int  # of an element; 0 if the type is unknown


class Piece(NamedTuple):
    """A stretch of a file that is coded in one way. Without an `element`, it is plain bytes."""

    start: int
    length: int
    element: str = ""
    shape: tuple[int, ...] = ()
    fields: int = 1

    def encoder(self, order: int = 0) -> Encoder:
        """At order 1 and 2, elements are also tried as bytes in context, and the shorter result stays."""
        if not self.element:
            return Encoder(order)
        typed = element_encoder(self.element, self.shape, fields=self.fields)
        return _Shorter(typed, Encoder(order)) if order else typed


class _Shorter(Encoder):
    """Codes each job in two ways. The jobs are the same at every order, so a higher one is never larger."""

    _typed: Encoder
    _plain: Encoder

    def __new__(cls, typed: Encoder, plain: Encoder) -> _Shorter:
        self = super().__new__(cls)
        self._typed, self._plain = typed, plain
        return self

    def __init__(self, typed: Encoder, plain: Encoder) -> None:
        pass

    @property
    def block_size(self) -> int:
        return job_size(self._typed)

    def blocks_into(self, data: Any, position: int, out: Any) -> int:
        source, target, done = memoryview(data), memoryview(out), 0
        aside = memoryview(bytearray(bound(min(len(source), self.block_size))))
        for start in range(0, len(source), self.block_size):
            job = source[start : start + self.block_size]
            length = self._typed.blocks_into(job, position + start, target[done:])
            if (other := self._plain.blocks_into(job, position + start, aside)) < length:
                target[done : done + other], length = aside[:other], other
            done += length
        return done


class Layout(NamedTuple):
    format: str  # "safetensors" or "npy"
    header_size: int
    tensors: list[Tensor]  # in the order of their bytes
    metadata: dict[str, str]
    whole: Piece | None = None  # how to code the array of a .npy, whose order and fields no Tensor tells
    fault: str = ""  # what is wrong with the header apart from its tensors, which can be coded by type all the same

    def disjoint(self) -> list[Tensor]:
        """The tensors, but for those that start inside an earlier one."""
        kept, end = [], self.header_size
        for tensor in self.tensors:
            if tensor.start >= end:
                kept.append(tensor)
                end = tensor.end
        return kept

    def pieces(self) -> list[Piece]:
        """How to code the file: touching pieces from its first byte on. All that follows them is plain bytes."""
        pieces, end = [], 0
        for piece in [self.whole] if self.whole else self._runs():
            if piece.length >= LEAST_PIECE:
                pieces += [Piece(end, piece.start - end), piece] if piece.start > end else [piece]
                end = piece.start + piece.length
        return pieces

    def _runs(self) -> list[Piece]:
        runs: list[Piece] = []
        joinable = None  # the end and the type of the last run, if it is one of small tensors
        for _, dtype, shape, start, end, _ in self.disjoint():
            small = end - start < SMALL_TENSOR
            if small and joinable == (start, dtype):
                runs[-1] = Piece(runs[-1].start, end - runs[-1].start, dtype)
            else:
                runs.append(Piece(start, end - start, dtype or "U8", shape))
            joinable = (end, dtype) if small else None
        return runs

    def check(self, size: int) -> None:
        """Raise HuffpackError unless the tensors are as long as their shapes say, and fill a file of `size` bytes."""
        if self.fault:
            raise HuffpackError(f"the {self.format} header is invalid: {self.fault}")
        end = self.header_size
        for tensor in self.tensors:
            fault = None
            if not tensor.bits:
                fault = f"has the unknown type {tensor.dtype[:40]!r}"
            elif math.prod(tensor.shape) * tensor.bits != 8 * (tensor.end - tensor.start):
                fault = f"has {tensor.end - tensor.start:,} bytes, which does not fit its type and shape"
            elif tensor.start != end:
                fault = "overlaps another" if tensor.start < end else "follows bytes that belong to no tensor"
            if fault:
                raise HuffpackError(f"the {self.format} header is false: the tensor {tensor.name[:200]!r} {fault}")
            end = tensor.end
        if end != size:
            raise HuffpackError(f"the {self.format} header calls for {end:,} bytes, but the file holds {size:,}")


def parse_layout(head: bytes | bytearray, start: int, end: int) -> Layout:
    """`head` is the first bytes of a file, with the text of a header where `find_header` said. Raises HuffpackError."""
    name, parse = ("npy", _parse_npy) if head.startswith(NPY_MAGIC) else ("safetensors", _parse_safetensors)
    encoding = "latin-1" if name == "npy" and head[len(NPY_MAGIC)] < 3 else "utf-8"
    try:
        return parse(str(memoryview(head)[start:end], encoding), end)
    except (ValueError, TypeError, SyntaxError, OverflowError, RecursionError) as error:
        raise HuffpackError(f"the {name} header is invalid: {error}") from None


def _naturals(numbers: object, what: str) -> tuple[int, ...]:
    if not isinstance(numbers, list | tuple) or len(numbers) > MAX_DIMENSIONS:
        raise ValueError(f"{what} is malformed")
    for number in numbers:
        if type(number) is not int or not 0 <= number < 1 << 63:
            raise ValueError(f"{what} is malformed")
    return tuple(numbers)


def _has_too_many_values(text: str) -> bool:
    """Counts the commas and brackets of JSON, without parsing it. Those inside its strings start no value."""
    import re

    if sum(map(text.count, ",[{")) <= MAX_JSON_VALUES:
        return False
    return bool(re.match(f"(?:{_UP_TO_A_VALUE}){{{MAX_JSON_VALUES + 1}}}+", text))


def _parse_safetensors(text: str, header_size: int) -> Layout:
    import json

    if _has_too_many_values(text):
        raise ValueError(f"it has more than {MAX_JSON_VALUES:,} values")
    entries = json.loads(text)
    if not isinstance(entries, dict):
        raise ValueError("it is no JSON object")
    metadata = entries.pop("__metadata__", None)
    tensors = []
    while entries:  # emptied as it goes, since it is several times as large as the result
        name, entry = entries.popitem()
        try:
            dtype, (start, end) = entry["dtype"], _naturals(entry["data_offsets"], "")
            if type(dtype) is not str or end < start:
                raise ValueError
            bits = SAFETENSORS_TYPES[dtype][0] if dtype in SAFETENSORS_TYPES else 0
            tensors.append(
                Tensor(name, dtype, _naturals(entry["shape"], ""), header_size + start, header_size + end, bits)
            )
        except (ValueError, TypeError, KeyError):
            raise ValueError(f"the entry of the tensor {name[:200]!r} is malformed") from None
    tensors.reverse()
    tensors.sort(key=lambda tensor: (tensor.start, tensor.end))
    if metadata is not None and not (isinstance(metadata, dict) and all(type(v) is str for v in metadata.values())):
        return Layout("safetensors", header_size, tensors, {}, fault="its metadata is not text")
    return Layout("safetensors", header_size, tensors, metadata or {})


def _parse_npy(text: str, header_size: int) -> Layout:
    import ast

    try:
        entries = ast.literal_eval(text)
    except MemoryError:  # how Python's parser refuses deep nesting
        raise ValueError("it is nested too deeply") from None
    match entries:
        case {"descr": description, "fortran_order": bool(fortran), "shape": tuple(lengths), **rest} if not rest:
            shape, (parts, item_size) = _naturals(lengths, "the shape"), _describe(description)
        case _:
            raise ValueError("it does not have numpy's three keys")
    element, fields = description, 1
    if not isinstance(description, str):
        # As in compress_array: a record is cut into columns as wide as its narrowest field.
        width = math.gcd(8, *parts.values())
        byte_order = ">" if any(part.startswith(">") for part in parts) else "<"
        element = next(iter(parts)) if list(parts.values()) == [width] else f"{byte_order}u{width}"
        description, fields = "record", item_size // width
    length = math.prod(shape) * item_size
    if length >> 63:
        raise ValueError("the array is too large")
    tensor = Tensor("", description, shape, header_size, header_size + length, 8 * item_size)
    whole = Piece(header_size, length, element, shape[::-1] if fortran else shape, fields)
    return Layout("npy", header_size, [tensor], {}, whole)


def _describe(description: object) -> tuple[dict[str, int], int]:
    """The plain types within a .npy type, each with its size, and the size of the whole."""
    match description:
        case str():
            kind, digits = description[1:2], description[2:].partition("[")[0]
            if kind and kind in "biufcmMSUV" and digits.isascii() and digits.isdigit() and len(digits) < 10:
                size = int(digits) * (4 if kind == "U" else 1)
                return {description: size}, size
        case tuple([element, lengths]):
            parts, size = _describe(element)
            return parts, size * math.prod(_naturals(lengths, "the shape of a field"))
        case list():
            parts, size = {}, 0
            for _, *field in description:
                more, length = _describe(field[0] if len(field) == 1 else tuple(field))
                parts, size = parts | more, size + length
            return parts, size
    raise ValueError("its type has no fixed size")
