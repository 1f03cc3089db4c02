"""Zip files of tensors, with their .npy headers and torch's pickle. Any must come back, as the file or as the base."""

import io
import zipfile

import numpy as np

from huffpack.compression.containers.zips import zip_layout
from huffpack.compression.stored import Archive
from tests.compression.bases.versions import against
from tests.compression.containers.files import npy

MAX_SIZE = 2048
TOKENS = [
    b"PK\1\2",
    b"PK\3\4",
    b"PK\5\6",
    b"PK\6\6",
    b"PK\6\7",
    b"\xff\xff\xff\xff",
    b"\1\0\x10\0",
    b"\x93",
    b"h\1",
    b"Q",
]
PICKLE = (
    b"\x80\2}X\1\0\0\0wq\1ctorch._utils\n_rebuild_tensor_v2\n((X\7\0\0\0storagectorch\nFloatStorage\n"
    b"X\1\0\0\0000X\3\0\0\0cpuK\x18tQK\0K\4K\6\x86K\6K\1\x86\x89tRs."
)


def zipped(entries):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in entries.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=name.endswith(".npy")) as entry:
                entry.write(content)
    return file.getvalue()


def seeds():
    values = np.linspace(0, 1, 24, dtype="<f4").reshape(4, 6)
    yield zipped({"w.npy": npy(values), "ids.npy": npy(np.arange(5))})
    yield zipped({"m/data.pkl": PICKLE, "m/data/0": values.tobytes()})


def check(data):
    if layout := zip_layout(Archive(io.BytesIO(data))):
        assert all(0 <= tensor.start <= tensor.end <= len(data) for tensor in layout.tensors)
    if not data.startswith(b"\x89HUF"):  # which, as a base, is an archive
        for other in data, *seeds():
            against(data, other)
            against(other, data)
