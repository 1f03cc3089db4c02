"""Where the tensors of a file lie, whatever its format. Nothing here imports numpy or runs a pickle.

A header may be hostile. Parsing vouches only for its form; `TensorLayout.check` tests its offsets.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from huffpack.compression.arrays.dtypes import element_encoder
from huffpack.compression.parallel import job_size
from huffpack.core.frames.encoding import Encoder, bound
from huffpack.errors import HuffpackError

LEAST_PIECE = 1 << 9
"""Fewer bytes of one type stay with the plain bytes around them."""


class Tensor(NamedTuple):
    """One entry of a header. `start` and `end` count from the first byte of the file."""

    name: str
    dtype: str  # as the header has it; "record" for a .npy with fields
    shape: tuple[int, ...]
    start: int
    end: int
    bits: int  # of an element; 0 if the type is unknown


class Piece(NamedTuple):
    """A part of a file that is coded in one way. Without an `element`, it is plain bytes."""

    start: int
    length: int
    element: str = ""
    shape: tuple[int, ...] = ()
    fields: int = 1

    def encoder(self, plain: Encoder) -> Encoder:
        """`plain` is for bytes, and sets the level. If it has an order, elements are also tried as bytes in context."""
        if not self.element:
            return plain
        typed = element_encoder(self.element, self.shape, fields=self.fields, level=plain.level)
        return _Shorter(typed, plain) if plain.order else typed


class _Shorter(Encoder):
    """Codes each job in two ways. The jobs are the same at every order, so a higher one is never larger."""

    _typed: Encoder
    _plain: Encoder

    def __new__(cls, typed: Encoder, plain: Encoder) -> _Shorter:
        self = super().__new__(cls, plain.order, None, plain.level)  # type: ignore[call-arg]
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


class TensorLayout:
    """What a header says. The `tensors` come in the order of their bytes."""

    format = "array"

    def __init__(self, header_size: int, tensors: list[Tensor]) -> None:
        self.header_size, self.tensors = header_size, tensors
        self.metadata: dict[str, str] = {}
        self.fault = ""
        """What is wrong with the header apart from its tensors, which can be coded by type all the same."""

    def typed_pieces(self) -> list[Piece]:
        """The parts of the file that hold elements, in order. Each container works them out in its own way."""
        raise NotImplementedError

    def element_of(self, tensor: Tensor) -> str:
        """Its type as numpy or ml_dtypes names it, whatever the container calls it; "" if it has fields."""
        return "" if tensor.dtype == "record" else tensor.dtype

    def disjoint(self) -> list[Tensor]:
        """The tensors, but for those that start inside an earlier one."""
        kept, end = [], self.header_size
        for tensor in self.tensors:
            if tensor.start >= end:
                kept.append(tensor)
                end = tensor.end
        return kept

    def pieces(self) -> list[Piece]:
        """How to code the file: adjacent pieces from its first byte on. All that follows them is plain bytes."""
        pieces, end = [], 0
        for piece in self.typed_pieces():
            if piece.length >= LEAST_PIECE:
                pieces += [Piece(end, piece.start - end), piece] if piece.start > end else [piece]
                end = piece.start + piece.length
        return pieces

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
