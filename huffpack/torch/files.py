"""The two calls of `safetensors.torch`, for compressed files."""

from __future__ import annotations

import io
import json
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import torch

from huffpack.compression.arrays.frameworks import bits_of, check_dense, torch_type_name
from huffpack.compression.containers.safetensors import MAX_HEADER, TYPES
from huffpack.compression.files.whole import compress_file
from huffpack.compression.models.making import PACKED_F4
from huffpack.compression.models.tensorfile import TensorFile

if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from types import EllipsisType

    from _typeshed import StrOrBytesPath

_STORED_TYPES = {
    np.dtype(element).name if element[0] in "<|" else element: name
    for name, (bits, element) in TYPES.items()
    if bits >= 8
} | {PACKED_F4: "F4"}
"""safetensors' name for each of torch's."""


def load_file(
    path: StrOrBytesPath | IO[bytes],
    *,
    device: str | int | torch.device = "cpu",
    base: StrOrBytesPath | IO[bytes] | None = None,
    max_output_size: int | EllipsisType | None = ...,
    threads: int | None = None,
) -> dict[str, torch.Tensor]:
    """All the tensors of a compressed .safetensors file, or of a model's folder.

    They move to another `device` as they are decoded. `max_output_size` guards their sum as it does in decompress().
    `base` is the file or folder that they were compressed against, if any.
    """
    target = torch.device(device)
    with TensorFile(path, base=base, framework="pt", max_output_size=max_output_size, threads=threads) as tensors:
        return {name: tensor.to(target) for name, tensor in tensors.read_all()}


def save_file(
    tensors: Mapping[str, torch.Tensor],
    path: StrOrBytesPath | IO[bytes],
    *,
    metadata: Mapping[str, str] | None = None,
    base: StrOrBytesPath | IO[bytes] | None = None,
    level: int = 0,
    threads: int | None = None,
) -> None:
    """Write the archive of a .safetensors file. An older file at `path` is replaced only once the new one is whole.

    The tensors may be views, share memory, or be on any device: each name gets its values in full. They are copied to
    main memory, or made contiguous, one at a time. With a `base`, an earlier version as a file or a folder, only the
    differences are stored.
    """
    entries = {name: _describe(name, tensor) for name, tensor in tensors.items()}
    names = sorted(entries, key=lambda name: (-tensors[name].element_size(), name))  # which keeps each type aligned
    end = 0
    for name in names:
        start, end = end, end + tensors[name].numel() * tensors[name].element_size()
        entries[name]["data_offsets"] = [start, end]
    header = _header(metadata, {name: entries[name] for name in names})

    def pieces() -> Iterator[memoryview]:
        yield memoryview(header)
        for name in names:
            yield _bytes_of(tensors[name])

    content: Any = _Joined(pieces())
    compress_file(content, path, base=base, level=level, threads=threads, overwrite=True)


def _bytes_of(tensor: torch.Tensor) -> memoryview:
    bits = bits_of(tensor)
    if not bits.flags.c_contiguous:  # torch transposes several times as fast as numpy, and can copy any signed integers
        bits = torch.from_numpy(bits.view(f"i{bits.itemsize}")).contiguous().numpy()
    return bits.reshape(-1).view(np.uint8).data


def _describe(name: object, tensor: object) -> dict[str, Any]:
    if not isinstance(name, str) or name == "__metadata__":
        raise TypeError(f"a tensor cannot have the name {name!r}")
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(
            f"{name!r} is a {type(tensor).__name__}, not a tensor; for other objects, torch.save to huffpack.open()"
        )
    check_dense(tensor, f"the tensor {name!r}")
    dtype, shape = _STORED_TYPES.get(torch_type_name(tensor)), list(tensor.shape)
    if dtype is None or (dtype == "F4" and not shape):
        raise TypeError(f"safetensors cannot hold the tensor {name!r} of {tensor.dtype}")
    if dtype == "F4":
        shape[-1] *= 2
    return {"dtype": dtype, "shape": shape}


def _header(metadata: Mapping[str, str] | None, entries: dict[str, Any]) -> bytes:
    if metadata is not None:
        if not all(isinstance(text, str) for item in metadata.items() for text in item):
            raise TypeError("the keys and the values of metadata must be strings")
        entries = {"__metadata__": dict(metadata), **entries}
    text = json.dumps(entries, ensure_ascii=False, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    if len(text) > MAX_HEADER:
        raise ValueError(f"the names and the metadata take more than {MAX_HEADER >> 20} MiB, and could not be loaded")
    return len(text).to_bytes(8, "little") + text


class _Joined(io.RawIOBase):
    """Reads one piece after another."""

    def __init__(self, pieces: Iterator[memoryview]) -> None:
        self._pieces, self._rest = filter(None, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        self._rest = self._rest or next(self._pieces, self._rest)
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
