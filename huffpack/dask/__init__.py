"""Counts, analyses, compresses and decompresses on Dask, with any scheduler.

Files are paths or fsspec URLs that mean the same to the client and to every worker. Workers read and write the data;
the client gets only sizes, checksums and counts. Every task can be run again, so a lost worker loses nothing.
"""

from huffpack.loading import require

require("dask", "dask")
require("fsspec", "dask")

from huffpack.dask.compressing import compress_file  # noqa: E402
from huffpack.dask.decompressing import decompress_file  # noqa: E402
from huffpack.dask.measures import analyze_files, counts  # noqa: E402

__all__ = ["analyze_files", "compress_file", "counts", "decompress_file"]
