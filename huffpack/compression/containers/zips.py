"""Zip files of tensors, as torch.save and numpy.savez write them. Only entries that are stored as they are count.

A zip file's directory is at its end, so unlike other containers it cannot be told from a stream's first bytes.
"""

from __future__ import annotations

import io
import struct
import zipfile
from collections import Counter
from typing import TYPE_CHECKING

from huffpack.compression.containers import npy
from huffpack.compression.containers.layouts import Tensor, TensorLayout
from huffpack.compression.containers.sniffing import PREFIX_SIZE, container_of, parse_layout
from huffpack.compression.containers.torch_pickles import describe_storages
from huffpack.errors import BaseError, HuffpackError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from huffpack.core.frames.framemap import Stored

MAX_LISTING = 8 << 20
"""The bytes of a directory, and those of torch's pickle: enough for 50,000 tensors. Each is held whole."""

_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the two fields that lie between it and the data


class _ZipLayout(TensorLayout):
    format = "zip"

    def check(self, size: int) -> None:
        """Other entries and the directory lie between the tensors, so there is nothing to hold them to."""


class _Reader(io.RawIOBase):
    """What zipfile needs of a file."""

    def __init__(self, stored: Stored) -> None:
        self._stored, self._position = stored, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._position = max(offset + (0, self._position, self._stored.length)[whence], 0)
        return self._position

    def read(self, size: int = -1, /) -> bytes:
        left = max(self._stored.length - self._position, 0)
        if (size := left if size < 0 else min(size, left)) > MAX_LISTING:
            raise zipfile.BadZipFile("the directory is too long")
        data = bytes(self._stored.read(self._position, size)) if size else b""
        self._position += len(data)
        return data


def zip_layout(stored: Stored) -> TensorLayout | None:
    """The tensors of a zip file; None if it has none, or does not parse. A repeated name gets a number."""
    try:
        with zipfile.ZipFile(_Reader(stored)) as archive:
            entries = dict(_stored_entries(stored, archive))
    except BaseError:
        raise
    except (zipfile.BadZipFile, ValueError, NotImplementedError, struct.error):
        return None
    tensors, seen = [], Counter[str]()
    for tensor in (*_arrays(stored, entries), *_storages(stored, entries)):
        seen[tensor.name] += 1
        tensors.append(tensor._replace(name=tensor.name + f" #{seen[tensor.name]}" * (seen[tensor.name] > 1)))
    return _ZipLayout(0, sorted(tensors, key=lambda tensor: (tensor.start, tensor.end))) if tensors else None


def _stored_entries(stored: Stored, archive: zipfile.ZipFile) -> Iterator[tuple[str, range]]:
    """The name of each entry that is not deflated, and the offsets of its data."""
    for entry in archive.infolist():
        start = entry.header_offset + _LOCAL_HEADER.size
        if entry.compress_type == zipfile.ZIP_STORED and entry.header_offset >= 0 and start <= stored.length:
            start += sum(_LOCAL_HEADER.unpack(stored.read(entry.header_offset, _LOCAL_HEADER.size)))
            if start + entry.compress_size <= stored.length:
                yield entry.filename, range(start, start + entry.compress_size)


def _arrays(stored: Stored, entries: dict[str, range]) -> Iterator[Tensor]:
    """Entries may overlap, and many may lead to one long header, so only so many bytes of headers are parsed."""
    budget = MAX_LISTING
    for name, data in entries.items():
        prefix = bytes(stored.read(data.start, PREFIX_SIZE)) if name.endswith(".npy") else b""
        if container_of(prefix) == "npy" and (found := npy.find_header(prefix)) and (budget := budget - found[1]) >= 0:
            try:
                (array,) = parse_layout("npy", bytes(stored.read(data.start, found[1])), *found).tensors
            except BaseError:
                raise
            except HuffpackError:
                continue
            if array.end <= len(data):
                start, end = data.start + array.start, data.start + array.end
                yield array._replace(name=name.removesuffix(".npy"), start=start, end=end)


def _storages(stored: Stored, entries: dict[str, range]) -> Iterator[Tensor]:
    """torch.save writes FOLDER/data.pkl, and FOLDER/data/KEY for each storage that this mentions."""
    name = next((name for name in entries if name.partition("/")[2] == "data.pkl"), None)
    if name is None or len(entries[name]) > MAX_LISTING:
        return
    folder = name.removesuffix(".pkl") + "/"
    by_key = {path.removeprefix(folder): data for path, data in entries.items() if path.startswith(folder)}
    for storage in describe_storages(bytes(stored.read(entries[name].start, len(entries[name])))):
        if data := by_key.get(storage.key):
            shape = storage.shape_for(len(data))
            yield Tensor(storage.name, storage.element, shape, data.start, data.stop, 8 * storage.width)
