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
    from collections.abc import Iterable
    from typing import TypeAlias

    from numpy.typing import NDArray

    from huffpack.compression.containers.layouts import Tensor
    from huffpack.compression.models.shard import Shard

    Rows: TypeAlias = range | NDArray[np.int64]

_LEAST_SKIPPED = 1 << 18
"""A shorter gap between wanted rows holds no whole block, so it is decoded with them."""

_BATCH_SIZE = 16 << 20
"""Where only some of the bytes are wanted, as of columns, about this many are decoded at a time."""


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
        keys = _without_ellipsis(keys, len(self._shape))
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
            if _is_integer(key):
                start += row_size * _row_number(key, shape[axis], axis)
                shape[axis], keys[axis] = 1, 0
                continue
            if isinstance(key, slice):
                rows = range(shape[axis])[key]
                keys[axis] = slice(None, None, 1 if rows.step > 0 else -1)
                return self._gather(start, shape, axis, rows[keys[axis]], _inner_slices(keys, shape, axis + 1))
            if (listed := _listed_rows(key, shape[axis], axis)) is not None:
                wanted, places = np.unique(listed, return_inverse=True)
                keys[axis] = places.reshape(listed.shape)
                return self._gather(start, shape, axis, wanted, _inner_slices(keys, shape, axis + 1))
            break
        return self._read(start, shape)

    def _gather(self, start: int, shape: list[int], axis: int, rows: Rows, slices: list[slice]) -> NDArray[Any]:
        """The ascending `rows` of an axis, with `slices` of the next axes. Those before it have a length of 1."""
        inner = shape[axis + 1 :]
        row_size = math.prod(inner) * self._itemsize
        if isinstance(rows, range) and rows.step == 1 and all(cut == slice(None) for cut in slices):
            return self._read(start + rows.start * row_size, [*shape[:axis], len(rows), *inner])
        kept = [len(range(length)[cut]) for length, cut in zip(inner, slices, strict=False)] + inner[len(slices) :]
        gathered = self._maker.empty(self._shard, self._tensor, [len(rows), *kept])
        for low, high in pairwise([*_batch_starts(rows, row_size), len(rows)] if gathered.size else []):
            first, last = int(rows[low]), int(rows[high - 1])
            picks = slice(None, None, rows.step) if isinstance(rows, range) else rows[low:high] - first
            gathered[low:high] = self._read(start + first * row_size, [last + 1 - first, *inner])[picks, *slices]
        return gathered.reshape(*shape[:axis], *gathered.shape)

    def _read(self, start: int, shape: list[int]) -> NDArray[Any]:
        return self._maker.read(self._shard, self._tensor, start, shape, math.prod(shape) * self._itemsize)


def _is_integer(key: object) -> bool:
    return isinstance(key, int | np.integer) and not isinstance(key, bool)


def _without_ellipsis(keys: list[Any], axes: int) -> list[Any]:
    """Among integers and slices, an ellipsis becomes the slices that it stands for."""
    others = [place for place, key in enumerate(keys) if not (isinstance(key, slice) or _is_integer(key))]
    if len(others) != 1 or keys[place := others[0]] is not ...:
        return keys
    return [*keys[:place], *[slice(None)] * (axes + 1 - len(keys)), *keys[place + 1 :]]


def _row_number(key: Any, length: int, axis: int) -> int:
    """Counted from the start of the axis."""
    if not -length <= (index := operator.index(key)) < length:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {length}")
    return index % length


def _listed_rows(key: Any, length: int, axis: int) -> NDArray[np.int64] | None:
    """The row numbers in a list of them, or in a mask of the axis. None for any other key."""
    listed = np.asarray(key)
    if listed.dtype.kind == "b" and listed.shape == (length,):
        return np.flatnonzero(listed)
    if listed.dtype.kind not in "iu":
        return None
    for extreme in (listed.min(), listed.max()) if listed.size else ():
        _row_number(extreme, length, axis)
    return listed.astype(np.int64) % max(length, 1)


def _inner_slices(keys: list[Any], shape: list[int], first: int) -> list[slice]:
    """The integers and slices from the axis `first` on, as slices. Those `keys` then pick from what these leave."""
    slices = []
    for axis, key in enumerate(keys[first : len(shape)], first):
        if _is_integer(key):
            row = _row_number(key, shape[axis], axis)
            key, keys[axis] = slice(row, row + 1), 0
        elif isinstance(key, slice):
            keys[axis] = slice(None)
        else:
            break
        slices.append(key)
    return slices


def _batch_starts(rows: Rows, row_size: int) -> Iterable[int]:
    """The places in `rows` at which a new read begins."""
    if isinstance(rows, range):
        is_sparse = (rows.step - 1) * row_size >= _LEAST_SKIPPED
        return range(0, len(rows), 1 if is_sparse else max(_BATCH_SIZE // (rows.step * row_size), 1))
    is_cut = ((np.diff(rows) - 1) * row_size >= _LEAST_SKIPPED) | (np.diff(rows * row_size // _BATCH_SIZE) > 0)
    return [0, *np.flatnonzero(is_cut) + 1]
