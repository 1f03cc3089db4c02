"""Importing this module gives fsspec the compression "huffpack", which it then infers from the suffix `.huff`.

fsspec has no entry point for compressions, so each process has to import it: on Dask, `client.run(register)`.
"""

from functools import partial
from typing import Any

from huffpack.compression.files.opening import HuffpackFile
from huffpack.core.frames.encoding import Encoder
from huffpack.fileio.transport import can_seek
from huffpack.loading import require

require("fsspec", "fsspec")
from fsspec.compression import register_compression  # noqa: E402
from fsspec.implementations.local import LocalFileOpener  # noqa: E402

__all__ = ["register"]


class _OwningFile(HuffpackFile):
    """Closes the file under it, which `fs.open(compression=...)` gives nobody else. Closing is what ends an upload."""

    def __init__(self, file: Any, mode: str = "rb", **options: Any) -> None:
        try:
            # fsspec's wrapper of a local file costs a copy, and claims to be readable when it is open for appending.
            super().__init__(file.f if isinstance(file, LocalFileOpener) else file, mode, **options)
        except BaseException:
            file.close()
            raise
        # The raw stream may outlive this object, as in `for line in fs.open(...)`.
        raw: Any = self._raw if self.writable() else self._reader.raw
        raw.companions += (file,)
        self._starts_data = self.writable() and not self._follows_data
        if mode[0] == "a" and not can_seek(file):  # an upload, whose earlier content could not be checked
            self._starts_data = not getattr(file, "loc", 0)

    def seekable(self) -> bool:
        """fsspec's text file writes a byte order mark only if this is true, as it is for gzip."""
        return super().seekable() or self._starts_data


def register(name: str = "huffpack", *, level: int = 0, order: int = 0) -> None:
    """Give fsspec a compression that writes with these options, since it passes none of its own to one.

    The name "huffpack" is the one that `.huff` stands for. Importing this module calls this with the defaults.
    """
    Encoder(order, level=level)  # refuses bad options now, rather than when a file has been emptied
    opener = partial(_OwningFile, level=level, order=order)
    register_compression(name, opener, ["huff"] if name == "huffpack" else [], force=True)


register()
