"""Importing this module gives fsspec the compression "huffpack", which it then infers from the suffix `.huff`.

fsspec has no entry point for compressions, so each process has to import it: on Dask, `client.run(register)`.
"""

from typing import Any

from huffpack.codec.files import HuffpackFile
from huffpack.extras import require

require("fsspec", "fsspec")
from fsspec.compression import register_compression  # noqa: E402
from fsspec.implementations.local import LocalFileOpener  # noqa: E402

__all__ = ["register"]


class _OwningFile(HuffpackFile):
    """Closes the file under it, which `fs.open(compression=...)` gives nobody else. Closing is what ends an upload."""

    def __init__(self, file: Any, mode: str = "rb") -> None:
        self._under = file
        try:
            # fsspec's wrapper of a local file costs a copy, and claims to be readable when it is open for appending.
            super().__init__(file.f if isinstance(file, LocalFileOpener) else file, mode)
        except BaseException:
            file.close()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._under.close()


def register() -> None:
    """What importing this module does, as a function that can be sent to other processes."""
    register_compression("huffpack", _OwningFile, "huff", force=True)


register()
