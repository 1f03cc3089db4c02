"""Where the tensors of a file lie, whatever its format. Nothing here imports numpy or runs a pickle.

A header may be hostile. Parsing vouches only for its form; `TensorLayout.check` tests its offsets.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from huffpack.errors import HuffpackError


class Tensor(NamedTuple):
    """One entry of a header. `start` and `end` count from the first byte of the file."""

    name: str
    dtype: str  # as the header has it; "record" for a .npy with fields
    shape: tuple[int, ...]
    start: int
    end: int
    bits: int  # of an element; 0 if the type is unknown


class TensorLayout:
    """What a header says. The `tensors` come in the order of their bytes."""

    format = "array"

    def __init__(self, header_size: int, tensors: list[Tensor]) -> None:
        self.header_size, self.tensors = header_size, tensors
        self.metadata: dict[str, str] = {}
        self.fault = ""
        """What is wrong with the header apart from its tensors."""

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

    def check(self, size: int) -> None:
        """Raise HuffpackError unless the tensors are as long as their shapes say, and fill a file of `size` bytes."""
        if self.fault:
            raise HuffpackError(f"the {self.format} header is invalid: {self.fault}")
        end = self.header_size
        for name, dtype, shape, start, stop, bits in self.tensors:
            if not bits:
                fault = f"has the unknown type {dtype[:40]!r}"
            elif math.prod(shape) * bits != 8 * (stop - start):
                fault = f"has {stop - start:,} bytes, which does not fit its type and shape"
            elif start != end:
                fault = "overlaps another" if start < end else "follows bytes that belong to no tensor"
            else:
                end = stop
                continue
            raise HuffpackError(f"the {self.format} header is false: the tensor {name[:200]!r} {fault}")
        if end != size:
            raise HuffpackError(f"the {self.format} header calls for {end:,} bytes, but the file holds {size:,}")
