"""One tensor in a shard, from which the whole or some rows are decoded."""

from __future__ import annotations

import math
import operator
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from huffpack.compression.arrays.frameworks import is_tensor
from huffpack.compression.models.making import TensorMaker, item_size

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from huffpack.compression.containers.layouts import Tensor
    from huffpack.compression.models.shard import Shard

_LEAST_SKIPPED = 1 << 18
"""A shorter gap between wanted rows holds no whole block, so it is decoded with them."""


class TensorSlice:
    """What TensorFile.get_slice() returns. Indexing it decodes only the blocks that hold the rows asked for.

    It takes what a numpy array takes, such as `[10:20]`, `[3, :, ::2]` or a list of rows, and gives a new array.
    """

    def __init__(self, shard: Shard, tensor: Tensor, maker: TensorMaker) -> None:
        self._shard, self._tensor, self._maker = shard, tensor, maker
        self._shape, self._itemsize = maker.shape_of(tensor), item_size(tensor)

    def get_shape(self) -> list[int]:
        return list(self._tensor.shape)

    def get_dtype(self) -> str:
        """As safetensors names it."""
        return self._tensor.dtype

    def __getitem__(self, key: Any) -> Any:
        if key is ...:
            return self._maker.whole(self._shard, self._tensor)
        keys = [item.cpu().numpy() if is_tensor(item) else item for item in (key if type(key) is tuple else (key,))]
        part = self._read_for(keys)
        result = np.asarray(part[tuple(keys)])
        # A view would keep the rest of the part alive.
        is_whole_part = result.size == part.size and result.flags.c_contiguous
        return self._maker.finish(self._tensor, result if is_whole_part else result.copy())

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
        gathered = self._maker.empty(self._shard, self._tensor, [len(rows), *inner])
        gaps = np.flatnonzero((np.diff(rows) - 1) * row_size >= _LEAST_SKIPPED) + 1
        for low, high in pairwise([0, *gaps, len(rows)] if len(rows) else []):
            first, last = int(rows[low]), int(rows[high - 1])
            gathered[low:high] = self._read(start + first * row_size, [last + 1 - first, *inner])[
                rows[low:high] - first
            ]
        return gathered.reshape(*shape[:axis], *gathered.shape)

    def _read(self, start: int, shape: list[int]) -> NDArray[Any]:
        return self._maker.read(self._shard, self._tensor, start, shape, math.prod(shape) * self._itemsize)


def _row_numbers(indexes: NDArray[Any], length: int, axis: int) -> NDArray[np.int64]:
    """Counted from the start of the axis."""
    for index in (indexes.min(), indexes.max()) if indexes.size else ():
        if not -length <= int(index) < length:
            raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")
    return indexes.astype(np.int64) % max(length, 1)
