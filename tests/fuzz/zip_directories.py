"""Zip files of tensors, with their .npy headers and torch's pickle. Any must come back, as the file or as the base."""

import io
import struct
import zipfile

import numpy as np

from huffpack.compression.containers.torch_pickles import describe_storages
from huffpack.compression.containers.zips import zip_layout
from huffpack.compression.stored import Archive
from tests.compression.bases.versions import against
from tests.compression.containers.files import npy
from tests.fuzz.support import is_sampled

MAX_SIZE = 2048
PAIRING_COST = 7  # as many other inputs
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


VALUES = np.linspace(0, 1, 24, dtype="<f4").reshape(4, 6)
ARRAYS = zipped({"w.npy": npy(VALUES), "ids.npy": npy(np.arange(5))})
CHECKPOINT = zipped({"m/data.pkl": PICKLE, "m/data/0": VALUES.tobytes()})


def with_zip64_ending(file):
    """As torch.save ends its files."""
    at = file.rindex(b"PK\5\6")
    count, size, start = struct.unpack_from("<HII", file, at + 10)
    record = struct.pack("<4sQHHIIQQQQ", b"PK\6\6", 44, 45, 45, 0, 0, count, count, size, start)
    return file[:at] + record + struct.pack("<4sIQI", b"PK\6\7", 0, at, 1) + file[at:]


def seeds():
    yield from (ARRAYS, CHECKPOINT, with_zip64_ending(CHECKPOINT), PICKLE)
    yield PICKLE.replace(b"ctorch\nFloatStorage\n", b"\x8c\5torch\x94\x8c\x0cFloatStorage\x93\x94")


def check(data):
    """An input that does not start as a zip file is a pickle, which may thus change its length."""
    if not data.startswith(b"P"):
        data = zipped({"m/data.pkl": data, "m/data/0": VALUES.tobytes()}) if describe_storages(data) else b""
    if not (layout := zip_layout(Archive(io.BytesIO(data)))):
        return
    assert all(0 <= tensor.start <= tensor.end <= len(data) for tensor in layout.tensors)
    if is_sampled(data, PAIRING_COST):
        for file, base in (data, data), (data, ARRAYS), (CHECKPOINT, data):
            against(file, base, threads=1)
