"""The zarr format 3 codec "huffpack": a compressor, from bytes to bytes. Its chunks are those of `huffpack.numcodecs`.

zarr tells a compressor the dtype and the shape of each chunk, after any filter or transpose. So it compresses as well
as a serializer would, and unlike one, it takes the place of the default zstd and also suits strings and shards.
"""

from __future__ import annotations

import asyncio
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from huffpack.compression.buffers import compress_with, decompress
from huffpack.compression.reading import default_limit
from huffpack.core.frames.decoding import scan_all
from huffpack.core.frames.encoding import Encoder
from huffpack.loading import require

require("zarr.abc.codec", "zarr")
from zarr.abc.codec import BytesBytesCodec  # noqa: E402

from huffpack.numcodecs import chunk_encoder  # noqa: E402

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from zarr.core.array_spec import ArraySpec
    from zarr.core.buffer import Buffer
    from zarr.core.common import JSON

__all__ = ["HuffpackCodec"]

WORTH_A_THREAD = 1 << 19
"""A smaller chunk is done sooner than another thread could be woken for it."""

WORTH_A_THREAD_AT_A_LEVEL = 1 << 16


@dataclass(frozen=True)
class HuffpackCodec(BytesBytesCodec):
    """For `compressors=`. The `level` is stored, so that later writes use it too; reading does not need it."""

    level: int = 0

    is_fixed_size = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "level", Encoder(level=self.level).level)  # checked, and a plain int for JSON

    @classmethod
    def from_dict(cls, data: dict[str, JSON]) -> Self:
        if data.get("name") != "huffpack":
            raise ValueError(f"expected the codec 'huffpack', not {data.get('name')!r}")
        settings: Any = data.get("configuration") or {}
        if set(settings) - {"level"}:
            raise ValueError(
                f"the huffpack codec has no settings but level; {settings!r} is a mistake or needs a newer huffpack"
            )
        return cls(**settings)

    def to_dict(self) -> dict[str, JSON]:
        return {"name": "huffpack", "configuration": {"level": self.level}} if self.level else {"name": "huffpack"}

    def compute_encoded_size(self, input_byte_length: int, chunk_spec: ArraySpec) -> int:
        raise NotImplementedError("the size depends on the data")

    def _encode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = chunk_bytes.as_numpy_array()
        encoder = chunk_encoder(*_elements(data, chunk_spec), self.level)
        return chunk_spec.prototype.buffer.from_bytes(compress_with(encoder, np.ascontiguousarray(data).data, 1))

    def _decode_sync(self, chunk_bytes: Buffer, chunk_spec: ArraySpec) -> Buffer:
        data = chunk_bytes.as_numpy_array().data
        limit = _limit(len(data), chunk_spec)
        return chunk_spec.prototype.buffer.from_bytes(decompress(data, max_output_size=limit, threads=1))

    async def _encode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        if len(chunk_data) < (WORTH_A_THREAD_AT_A_LEVEL if self.level else WORTH_A_THREAD):
            return self._encode_sync(chunk_data, chunk_spec)
        return await asyncio.to_thread(self._encode_sync, chunk_data, chunk_spec)

    async def _decode_single(self, chunk_data: Buffer, chunk_spec: ArraySpec) -> Buffer:
        if len(chunk_data) < WORTH_A_THREAD and scan_all(chunk_data.as_numpy_array().data).size < WORTH_A_THREAD:
            return self._decode_sync(chunk_data, chunk_spec)
        return await asyncio.to_thread(self._decode_sync, chunk_data, chunk_spec)


def _elements(data: NDArray[Any], spec: ArraySpec) -> tuple[np.dtype[Any], tuple[int, ...]]:
    """The dtype and shape that the bytes most likely have. A wrong guess costs size, and nothing else."""
    dtype = spec.dtype.to_native_dtype()
    if dtype.hasobject or len(data) != math.prod(spec.shape) * dtype.itemsize:
        return np.dtype(np.uint8), ()
    # The byte order is the serializer's, which the spec does not give. But its bytes are a view of the array it made.
    little = dtype.newbyteorder("<")
    if isinstance(data.base, np.ndarray) and data.base.dtype in (dtype, dtype.newbyteorder(">")):
        return data.base.dtype, spec.shape
    return little, spec.shape


def _limit(compressed: int, spec: ArraySpec) -> int:
    """The most that a chunk may expand to. Newer versions of zarr work it out for their compressors."""
    known: int | None = getattr(getattr(spec, "_decode_limit", None), "nbytes", None)
    if known is not None:
        return known
    # Codecs before this one may have made the chunk longer, so its size can only raise the usual limit.
    return default_limit(compressed) + math.prod(spec.shape) * getattr(spec.dtype, "item_size", 0)
