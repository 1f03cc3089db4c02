"""Makes the arrays or torch tensors that hold what is read from a shard."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from huffpack.compression.arrays.frameworks import as_tensor
from huffpack.compression.arrays.note import named_type
from huffpack.compression.containers.safetensors import TYPES
from huffpack.compression.reading import check_size
from huffpack.errors import HuffpackError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray

    from huffpack.compression.containers.layouts import Tensor
    from huffpack.compression.models.shard import Shard

PACKED_F4 = "float4_e2m1fn_x2"
"""torch's type for a byte that holds two F4 values."""


class TensorMaker:
    """For all the tensors of one TensorFile. None may be larger than `limit` bytes."""

    def __init__(self, for_torch: bool, limit: int | None) -> None:
        self._for_torch, self._limit = for_torch, limit
        self._dtypes: dict[str, np.dtype[Any]] = {}

    def whole(self, shard: Shard, tensor: Tensor) -> Any:
        """The tensor, in memory of its own."""
        array = self.read(shard, tensor, tensor.start, self.shape_of(tensor), tensor.end - tensor.start)
        return self.finish(tensor, array) if self._for_torch else array

    def view(self, tensor: Tensor, data: NDArray[np.uint8], offset: int) -> Any:
        """The tensor, as a view of its decoded bytes, which start at `offset` of the data."""
        return self.finish(tensor, self._array(tensor, self.shape_of(tensor), data, offset))

    def shape_of(self, tensor: Tensor) -> tuple[int, ...]:
        """That of its array."""
        if tensor.bits >= 8:
            return tensor.shape
        return (*tensor.shape[:-1], tensor.shape[-1] // 2) if self._is_pairs(tensor) else (tensor.end - tensor.start,)

    def empty(self, shard: Shard, tensor: Tensor, shape: Sequence[int]) -> NDArray[Any]:
        """An array for some of the tensor's elements."""
        size = math.prod(shape) * item_size(tensor)
        check_size(f"the tensor {tensor.name!r} takes", size, self._limit, shard.length)
        return self._array(tensor, shape)

    def read(self, shard: Shard, tensor: Tensor, start: int, shape: Sequence[int], size: int) -> NDArray[Any]:
        """Such an array, of the `size` bytes at `start` of the shard."""
        known = shard.known(start)
        if 0 < size <= len(known) and (self._limit is None or size <= self._limit):
            return self._array(tensor, shape, known).copy()
        array = self.empty(shard, tensor, shape)
        shard.read_into(start, np.frombuffer(array, np.uint8).data if size else memoryview(b""))
        return array

    def finish(self, tensor: Tensor, array: NDArray[Any]) -> Any:
        """Such an array as the caller gets it."""
        if not self._for_torch:
            return array
        element = PACKED_F4 if self._is_pairs(tensor) else TYPES[tensor.dtype][1]
        return as_tensor(array, None if element[0] in "<|" else element)

    def _is_pairs(self, tensor: Tensor) -> bool:
        return self._for_torch and tensor.dtype == "F4" and bool(tensor.shape) and tensor.shape[-1] % 2 == 0

    def _array(self, tensor: Tensor, shape: Sequence[int], data: Any = None, offset: int = 0) -> NDArray[Any]:
        if (dtype := self._dtypes.get(tensor.dtype)) is None:
            element = TYPES[tensor.dtype][1]
            # torch has its own bfloat16 and float8, so it needs only their bits, and no ml_dtypes.
            as_bits = self._for_torch and element[0] not in "<|"
            dtype = self._dtypes[tensor.dtype] = named_type(f"<i{item_size(tensor)}" if as_bits else element)
        try:
            return np.ndarray(shape, dtype, data, offset)
        except ValueError as error:  # no elements, but an axis longer than numpy allows
            raise HuffpackError(f"the shape of the tensor {tensor.name!r} is invalid: {error}") from None


def item_size(tensor: Tensor) -> int:
    """Of its array."""
    return tensor.bits // 8 or 1
