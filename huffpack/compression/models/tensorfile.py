"""Reads tensors from a compressed .safetensors file, or from a folder of them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from types import MappingProxyType
from typing import IO, TYPE_CHECKING, Any, Self

import numpy as np

from huffpack.compression.arrays.frameworks import wants_torch
from huffpack.compression.bases.files import Base, open_base
from huffpack.compression.models.folders import find_any_shards
from huffpack.compression.models.making import TensorMaker
from huffpack.compression.models.shard import Shard
from huffpack.compression.models.slices import TensorSlice
from huffpack.compression.parallel import thread_count
from huffpack.compression.reading import check_size, default_limit
from huffpack.errors import HuffpackError
from huffpack.fileio.checks import check_path_or_file, is_path

if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import EllipsisType

    from _typeshed import StrOrBytesPath
    from numpy.typing import NDArray

    from huffpack.compression.containers.layouts import Tensor

SLAB_SIZE = 32 << 20
"""The most that neighbouring tensors share when all are read. Whoever keeps one of them keeps this much memory."""

_HUGE_PAGE = 2 << 20
_ALIGNMENT = 64  # as torch aligns its own tensors. Its sums can depend on that


def open_tensors(
    path: StrOrBytesPath | IO[bytes],
    *,
    base: StrOrBytesPath | IO[bytes] | Base | None = None,
    framework: str = "np",
    max_output_size: int | EllipsisType | None = ...,
    threads: int | None = None,
) -> TensorFile:
    """A compressed .safetensors file as a read-only mapping from names to arrays, each decoded when it is asked for.

    `path` may also be a model's folder, whose shards make one mapping, or a seekable binary file, which stays open.
    `base` is the file or folder that it was compressed against, if any. `framework="pt"` gives torch tensors.
    A damaged or false header raises HuffpackError here, and a damaged tensor does when it is read.
    `max_output_size` guards each tensor as it does in decompress().
    """
    return TensorFile(path, base=base, framework=framework, max_output_size=max_output_size, threads=threads)


class TensorFile(Mapping[str, Any]):
    """What open_tensors() returns. Threads may share it. Names come in the order of the files.

    Each look-up decodes a new, writable array. Types of under 8 bits come as their packed bytes, in one dimension;
    but torch has a type for pairs of F4.
    """

    metadata: Mapping[str, str]
    """The `__metadata__` of the header. Where shards differ, the first has its way."""

    def __init__(
        self,
        path: StrOrBytesPath | IO[bytes],
        *,
        base: StrOrBytesPath | IO[bytes] | Base | None = None,
        framework: str = "np",
        max_output_size: int | EllipsisType | None = ...,
        threads: int | None = None,
        _shards: dict[Path, set[str]] | None = None,
    ) -> None:
        thread_count(threads, 0)
        check_path_or_file(path, "read")
        for_torch = wants_torch(framework)
        self._base_closer = ExitStack()
        self._shards: list[Shard] = []
        self._tensors: dict[str, Tensor] = {}
        self._shard_of: dict[str, Shard] = {}
        self.closed = False
        try:
            opened = self._base_closer.enter_context(open_base(base))
            if is_path(path) and os.path.isdir(path):
                self._add_folder(_shards or find_any_shards(Path(os.fsdecode(path)), opened), opened, threads)
            else:
                self._add(Shard(path, opened, threads))
        except BaseException:
            self.close()
            raise
        # What is unchanged takes next to no room in an archive, so the base counts as input too.
        base_length = sum(status.st_size for status in opened.statuses.values()) if opened else 0
        self._length = base_length + sum(shard.length for shard in self._shards)
        self._limit = default_limit(self._length) if max_output_size is ... else max_output_size
        self._maker = TensorMaker(for_torch, self._limit)
        metadata = {key: text for shard in reversed(self._shards) for key, text in shard.layout.metadata.items()}
        self.metadata = MappingProxyType(metadata)

    def _add(self, shard: Shard) -> None:
        self._shards.append(shard)
        tensors = {tensor.name: tensor for tensor in shard.layout.tensors}
        if shared := self._tensors.keys() & tensors.keys():
            raise HuffpackError(f"the tensor {min(shared)!r} is in another file of the folder too; open one file")
        self._tensors |= tensors
        self._shard_of |= dict.fromkeys(tensors, shard)

    def _add_folder(self, archives: dict[Path, set[str]], base: Base | None, threads: int | None) -> None:
        for archive, promised in archives.items():
            try:
                self._add(shard := Shard(archive, base, threads, len(archives)))
                if missing := promised - {tensor.name for tensor in shard.layout.tensors}:
                    raise HuffpackError(f"the index puts the tensor {min(missing)!r} here, but the shard lacks it")
            except HuffpackError as error:
                raise type(error)(f"{archive.name}: {error}") from None

    def __getitem__(self, name: str) -> Any:
        return self._maker.whole(self._shard_of[name], self._tensors[name])

    def get_tensor(self, name: str) -> Any:
        """`tensors[name]`, as safetensors spells it."""
        return self[name]

    def get_slice(self, name: str) -> TensorSlice:
        """Index the result, as in `get_slice(name)[a:b]`, to decode only those rows."""
        return TensorSlice(self._shard_of[name], self._tensors[name], self._maker)

    def read_all(self) -> Iterator[tuple[str, Any]]:
        """What `items()` gives, but faster: neighbours are decoded together, into memory that they share.

        Here `max_output_size` guards the sum of the tensors.
        """
        check_size("the tensors take", sum(shard.size for shard in self._shards), self._limit, self._length)
        for shard in self._shards:
            for size, runs in _slabs(shard.layout.tensors):
                slab = _allocate(size)
                for offset, run in runs:
                    start = run[0].start
                    shard.read_into(start, slab.data[offset : offset + run[-1].end - start])
                    for tensor in run:
                        yield tensor.name, self._maker.view(tensor, slab, offset + tensor.start - start)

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
        size = sum(shard.size for shard in self._shards)
        return f"<{'closed ' * self.closed}TensorFile of {len(self):,} tensors, {size:,} bytes>"

    def close(self) -> None:
        """Arrays that were read stay valid."""
        self.closed = True
        for shard in self._shards:
            shard.close()
        self._base_closer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _slabs(tensors: list[Tensor]) -> Iterator[tuple[int, list[tuple[int, list[Tensor]]]]]:
    """The size of each slab, and its runs of adjacent tensors with their offsets. Gaps between runs align them all."""
    runs: list[tuple[int, list[Tensor]]] = []
    size = 0
    for tensor in tensors:
        length, gap = tensor.end - tensor.start, -size % _ALIGNMENT
        if runs and size + gap + length > SLAB_SIZE:
            yield size, runs
            runs, size, gap = [], 0, 0
        if gap or not runs:
            runs.append((size + gap, []))
        runs[-1][1].append(tensor)
        size += gap + length
    if runs:
        yield size, runs


def _allocate(size: int) -> NDArray[np.uint8]:
    """Faults on small pages would take longer than decoding. numpy asks for huge ones, which must be aligned."""
    alignment = _HUGE_PAGE if size >= _HUGE_PAGE else _ALIGNMENT
    memory = np.empty(size + 2 * alignment, np.uint8)
    return memory[-memory.ctypes.data % alignment :][:size]
