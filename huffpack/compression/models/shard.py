"""One compressed .safetensors file: its header, and its original bytes by range."""

from __future__ import annotations

import io
import weakref
from typing import IO, TYPE_CHECKING

from huffpack.compression.containers import safetensors
from huffpack.compression.containers.sniffing import PREFIX_SIZE, container_of, parse_layout
from huffpack.compression.content import Content
from huffpack.compression.stored import Archive
from huffpack.core.frames.partners import missing_base
from huffpack.errors import HuffpackError
from huffpack.fileio.checks import is_path
from huffpack.fileio.transport import can_seek

if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath

    from huffpack.compression.bases.files import Base
    from huffpack.compression.containers.layouts import TensorLayout


class Shard:
    """`close` closes the file only if it was given as a path. So does dropping the shard."""

    def __init__(
        self, path: StrOrBytesPath | IO[bytes], base: Base | None, threads: int | None, peers: int = 1
    ) -> None:
        file: IO[bytes] = io.FileIO(path) if is_path(path) else path
        self._is_closed = False
        self._close_file = weakref.finalize(self, (lambda: None) if file is path else file.close)
        try:
            if not can_seek(file):
                raise io.UnsupportedOperation("open_tensors needs a file that can seek")
            archive = Archive(file, file.tell())
            self._content = Content(archive, threads, base, peers)
            if base is None and self._content.needed_base:
                raise missing_base(self._content.needed_base)
            self.layout = self._read_layout()
        except BaseException:
            self._close_file()
            raise
        self.length, self.size = archive.length, self._content.size

    def known(self, start: int) -> memoryview:
        """The bytes from `start` on that need no decoding. Often there are none."""
        return memoryview(b"") if self._is_closed else self._content.known(start)

    def read_into(self, start: int, target: memoryview) -> None:
        if self._is_closed:
            raise ValueError("the file of tensors is closed")
        self._content.read_into(start, target)

    def close(self) -> None:
        self._is_closed = True
        self._close_file()
        self._content.drop_kept()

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
