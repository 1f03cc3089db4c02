"""Reads single tensors from a compressed .safetensors file."""

from __future__ import annotations

import io
import weakref
from collections.abc import Mapping
from contextlib import ExitStack
from types import MappingProxyType
from typing import IO, TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from huffpack.compression.arrays.note import named_type
from huffpack.compression.bases.files import Base, open_base
from huffpack.compression.containers import safetensors
from huffpack.compression.containers.layouts import Tensor, TensorLayout
from huffpack.compression.containers.sniffing import PREFIX_SIZE, container_of, parse_layout
from huffpack.compression.content import Content
from huffpack.compression.parallel import thread_count
from huffpack.compression.reading import check_size
from huffpack.compression.stored import Archive
from huffpack.core.frames.partners import missing_base
from huffpack.errors import HuffpackError
from huffpack.fileio.checks import check_path_or_file, is_path
from huffpack.fileio.transport import can_seek

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import EllipsisType

    from _typeshed import StrOrBytesPath


def open_tensors(
    path: StrOrBytesPath | IO[bytes],
    *,
    base: StrOrBytesPath | IO[bytes] | Base | None = None,
    max_output_size: int | EllipsisType | None = ...,
    threads: int | None = None,
) -> TensorFile:
    """A compressed .safetensors file as a read-only mapping from names to arrays, each decoded when it is asked for.

    `path` may also be a seekable binary file, which stays open. A damaged or false header raises HuffpackError here,
    and a damaged tensor does when it is read. `max_output_size` guards each tensor as it does in decompress().
    `base` is the file or folder that it was compressed against, if any.
    """
    return TensorFile(path, base=base, max_output_size=max_output_size, threads=threads)


class TensorFile(Mapping[str, NDArray[Any]]):
    """What open_tensors() returns. Threads may share it. Names come in the order of the file.

    Each look-up decodes a new, writable array. Types of under 8 bits come as their packed bytes, in one dimension.
    """

    metadata: Mapping[str, str]
    """The `__metadata__` of the header."""

    def __init__(
        self,
        path: StrOrBytesPath | IO[bytes],
        *,
        base: StrOrBytesPath | IO[bytes] | Base | None = None,
        max_output_size: int | EllipsisType | None = ...,
        threads: int | None = None,
    ) -> None:
        thread_count(threads, 0)
        check_path_or_file(path, "read")
        owned = ExitStack()
        self._release = weakref.finalize(self, owned.close)
        try:
            file: IO[bytes] = owned.enter_context(io.FileIO(path)) if is_path(path) else path
            if not can_seek(file):
                raise io.UnsupportedOperation("open_tensors needs a file that can seek")
            archive = Archive(file, file.tell())
            self._content = Content(archive, threads, owned.enter_context(open_base(base)))
            if base is None and self._content.needed_base:
                raise missing_base(self._content.needed_base)
            layout = self._read_layout()
        except BaseException:
            self.close()
            raise
        self._limit, self._length = max_output_size, archive.length
        self._tensors = {tensor.name: tensor for tensor in layout.tensors}
        self.metadata = MappingProxyType(layout.metadata)

    def _read_layout(self) -> TensorLayout:
        size = self._content.size
        prefix = self._content.first(min(PREFIX_SIZE, size))
        if container_of(prefix) == "npy":
            raise HuffpackError("the data is a .npy file, not safetensors; use numpy.load(huffpack.open(path))")
        if not (found := safetensors.find_header(prefix)):
            raise HuffpackError(f"the data has no safetensors header of up to {safetensors.MAX_HEADER >> 20} MiB")
        start, end = found
        if end > size:
            raise HuffpackError(f"the safetensors header calls for {end:,} bytes, but the file holds {size:,}")
        layout = parse_layout("safetensors", self._content.first(end), start, end)
        layout.check(size)
        return layout

    def __getitem__(self, name: str) -> NDArray[Any]:
        tensor = self._tensors[name]
        if self.closed:
            raise ValueError("the file of tensors is closed")
        size = tensor.end - tensor.start
        check_size(f"the tensor {name!r} takes", size, self._limit, self._length)
        dtype = _numpy_type(tensor)
        try:
            array = np.empty(tensor.shape if tensor.bits >= 8 else size, dtype)
        except ValueError as error:  # no elements, but an axis longer than numpy allows
            raise HuffpackError(f"the shape of the tensor {name!r} is invalid: {error}") from None
        if size:
            self._content.read_into(tensor.start, np.frombuffer(array, np.uint8).data)
        return array

    def info(self, name: str) -> Tensor:
        """The tensor's `dtype`, as safetensors names it, and its `shape`, without decoding it."""
        return self._tensors[name]

    def __contains__(self, name: object) -> bool:
        return name in self._tensors

    def __iter__(self) -> Iterator[str]:
        return iter(self._tensors)

    def __len__(self) -> int:
        return len(self._tensors)

    # A Mapping would compare by decoding everything, and then fail on the arrays.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        return f"<{'closed ' * self.closed}TensorFile of {len(self):,} tensors, {self._content.size:,} bytes>"

    @property
    def closed(self) -> bool:
        return not self._release.alive

    def close(self) -> None:
        """Arrays that were read stay valid."""
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _numpy_type(tensor: Tensor) -> np.dtype[Any]:
    return named_type(safetensors.TYPES[tensor.dtype][1])
