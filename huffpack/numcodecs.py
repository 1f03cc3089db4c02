"""The numcodecs codec "huffpack", for zarr format 2 and whatever else uses numcodecs.

An encoded chunk is one ordinary frame, and `decompress` gives back its bytes. The dtype and the shape guide the encoder
but are not stored, and the level matters only to writers: nothing but the frame is ever needed to read a chunk.
"""

from __future__ import annotations

import threading
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from huffpack.compression.arrays.ndarrays import array_encoder
from huffpack.compression.buffers import compress_with, decompress, decompress_into
from huffpack.compression.parallel import JOB_SIZE
from huffpack.core.base.memory import own_view
from huffpack.core.frames.encoding import Encoder
from huffpack.errors import HuffpackError
from huffpack.loading import require

require("numcodecs", "numcodecs")
from numcodecs.abc import Codec  # noqa: E402

if TYPE_CHECKING:
    from numpy.typing import NDArray

__all__ = ["Huffpack"]

chunk_encoder = lru_cache(maxsize=64)(array_encoder)


class Huffpack(Codec):  # type: ignore[misc]
    """Compresses a buffer or an array by its dtype and shape. Like any numcodecs compressor, it decodes to bytes."""

    codec_id = "huffpack"
    level = 0

    def __init__(self, level: int = 0) -> None:
        if checked := Encoder(level=level).level:
            self.level = checked  # an instance's attributes are its configuration, which at level 0 is empty

    def encode(self, buf: Any) -> bytes:
        """The bytes are taken in the order of their memory, or in C order if they are not contiguous."""
        array = buf
        if type(buf) is not np.ndarray or not buf.flags.c_contiguous or buf.dtype.hasobject:
            array = _in_memory_order(buf)
            if not array.flags.c_contiguous:
                array = np.ndarray(array.shape, array.dtype, array.tobytes())
        encoder = chunk_encoder(array.dtype, array.shape, self.level)
        return encoder.frame(array) if array.nbytes <= JOB_SIZE else compress_with(encoder, _flat(array), _threads())

    def decode(self, buf: Any, out: Any = None) -> Any:
        """The original bytes; or `out`, a contiguous buffer or array of just their size, once it is filled."""
        if out is None:
            return decompress(buf, threads=_threads())
        array = _in_memory_order(out)
        if not array.flags.c_contiguous:
            raise ValueError("out must be contiguous")
        size = decompress_into(buf, _flat(array), threads=_threads())
        if size != array.nbytes:
            raise HuffpackError(f"the data expands to {size:,} bytes, but out holds {array.nbytes:,}")
        return out


def _in_memory_order(buffer: Any) -> NDArray[Any]:
    array: NDArray[Any] = buffer
    if type(buffer) is not np.ndarray:
        if hasattr(buffer, "mask"):
            raise TypeError("a masked array would lose its mask; encode its .data and its .mask, or its .filled()")
        array = np.asarray(buffer if isinstance(buffer, np.ndarray | np.generic) else own_view(buffer))
    if array.dtype.hasobject:
        raise TypeError("an array of objects holds addresses, not data; put a filter such as VLenUTF8 first")
    return array.T if array.flags.fnc else array


def _flat(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _threads() -> int | None:
    """A call from any thread but the main one is taken for a part of a job that is parallel already."""
    return None if threading.current_thread() is threading.main_thread() else 1
