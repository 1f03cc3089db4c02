"""One tensor in a shard, from which the whole or some rows are decoded."""

from __future__ import annotations

import math
import operator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from huffpack.compression.arrays.frameworks import as_tensor, is_tensor
from huffpack.compression.arrays.note import named_type
from huffpack.compression.containers.safetensors import TYPES
from huffpack.compression.reading import check_size
from huffpack.errors import HuffpackError

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from huffpack.compression.containers.layouts import Tensor
    from huffpack.compression.models.shard import Shard

PACKED_F4 = "float4_e2m1fn_x2"
"""torch's type for a byte that holds two F4 values."""

_LEAST_SKIPPED = 1 << 18
"""A shorter gap between wanted rows holds no whole block, so it is decoded with them."""


class TensorSlice:
    """What TensorFile.get_slice() returns. Indexing it decodes only the blocks that hold the rows asked for.

    It takes what a numpy array takes, such as `[10:20]`, `[3, :, ::2]` or a list of rows, and gives a new array.
    """

    def __init__(self, shard: Shard, tensor: Tensor, for_torch: bool, limit: int | None) -> None:
        self._shard, self._tensor, self._for_torch, self._limit = shard, tensor, for_torch, limit
        self._shape = tensor.shape if tensor.bits >= 8 else (tensor.end - tensor.start,)
        self._element, self._itemsize = TYPES[tensor.dtype][1], tensor.bits // 8 or 1
        if for_torch and tensor.dtype == "F4" and tensor.shape and tensor.shape[-1] % 2 == 0:
            self._shape, self._element = (*tensor.shape[:-1], tensor.shape[-1] // 2), PACKED_F4
        # torch has its own bfloat16 and float8, so it needs only their bits, and no ml_dtypes.
        self._as_bits = for_torch and self._element[0] not in "<|"

    def get_shape(self) -> list[int]:
        return list(self._tensor.shape)

    def get_dtype(self) -> str:
        """As safetensors names it."""
        return self._tensor.dtype

    def __getitem__(self, key: Any) -> Any:
        if key is ...:
            return self._finish(self._read(self._tensor.start, self._shape))
        keys = [item.cpu().numpy() if is_tensor(item) else item for item in (key if type(key) is tuple else (key,))]
        part = self._read_for(keys)
        result = np.asarray(part[tuple(keys)])
        # A view would keep the rest of the part alive.
        return self._finish(result if result.size == part.size and result.flags.c_contiguous else result.copy())

    def from_bytes(self, data: NDArray[np.uint8]) -> Any:
        """The whole tensor, as a view of its decoded bytes."""
        return self._finish(self._array(self._shape, data))

    def _read_for(self, keys: list[Any]) -> NDArray[Any]:
        """A part of the tensor, with all its axes. `keys` are changed so that they pick the same elements from that."""
        start, shape = self._tensor.start, list(self._shape)
        for axis, key in enumerate(keys[: len(shape)]):
            row_size = math.prod(shape[axis + 1 :]) * self._itemsize
            if isinstance(key, int | np.integer) and not isinstance(key, bool):
                start += row_size * int(_row_numbers(np.array([operator.index(key)]), shape[axis], axis)[0])
                shape[axis], keys[axis] = 1, 0
                continue
            if isinstance(key, slice):
                rows = range(shape[axis])[key]
                if (abs(rows.step) - 1) * row_size < _LEAST_SKIPPED or len(rows) < 2:
                    first, last = sorted((rows[0], rows[-1])) if rows else (0, -1)
                    shape[axis], keys[axis] = last + 1 - first, slice(None, None, rows.step)
                    return self._read(start + first * row_size, shape)
                keys[axis] = slice(None, None, 1 if rows.step > 0 else -1)
                return self._gather(start, shape, axis, np.sort(np.array(rows)))
            if key is not None and key is not ... and (listed := np.asarray(key)).dtype.kind in "iu":
                wanted, places = np.unique(_row_numbers(listed, shape[axis], axis), return_inverse=True)
                keys[axis] = places.reshape(listed.shape)
                return self._gather(start, shape, axis, wanted)
            break
        return self._read(start, shape)

    def _gather(self, start: int, shape: list[int], axis: int, rows: NDArray[np.int64]) -> NDArray[Any]:
        """The ascending `rows` of an axis. Those before it have a length of 1."""
        inner = shape[axis + 1 :]
        row_size = math.prod(inner) * self._itemsize
        gathered = self._array([len(rows), *inner])
        gaps = np.flatnonzero((np.diff(rows) - 1) * row_size >= _LEAST_SKIPPED) + 1
        for low, high in pairwise([0, *gaps, len(rows)] if len(rows) else []):
            first, last = int(rows[low]), int(rows[high - 1])
            gathered[low:high] = self._read(start + first * row_size, [last + 1 - first, *inner])[
                rows[low:high] - first
            ]
        return gathered.reshape(*shape[:axis], *gathered.shape)

    def _read(self, start: int, shape: tuple[int, ...] | list[int]) -> NDArray[Any]:
        array = self._array(shape)
        self._shard.read_into(start, np.frombuffer(array, np.uint8).data if array.size else memoryview(b""))
        return array

    def _array(self, shape: tuple[int, ...] | list[int], data: NDArray[np.uint8] | None = None) -> NDArray[Any]:
        name, size = self._tensor.name, math.prod(shape) * self._itemsize
        if self._limit is not None and size > self._limit:
            check_size(f"the tensor {name!r} takes", size, self._limit, self._shard.length)
        element = f"<i{self._itemsize}" if self._as_bits else self._element
        dtype = np.dtype(element) if element[0] in "<|" else named_type(element)
        try:
            return np.ndarray(shape, dtype, data)
        except ValueError as error:  # no elements, but an axis longer than numpy allows
            raise HuffpackError(f"the shape of the tensor {name!r} is invalid: {error}") from None

    def _finish(self, array: NDArray[Any]) -> Any:
        return as_tensor(array, self._element if self._as_bits else None) if self._for_torch else array


def _row_numbers(indexes: NDArray[Any], length: int, axis: int) -> NDArray[np.int64]:
    """Counted from the start of the axis."""
    for index in (indexes.min(), indexes.max()) if indexes.size else ():
        if not -length <= int(index) < length:
            raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")
    return indexes.astype(np.int64) % max(length, 1)
