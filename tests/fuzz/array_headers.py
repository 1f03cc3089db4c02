"""`decompress_array`. An input is the JSON of the note, in a frame whose checks are right and whose content fits it."""

import ml_dtypes
import numpy as np

from huffpack import compress_array, decompress_array
from huffpack.compression.arrays.note import TAG, format_note, parse_note
from tests.fuzz.support import JSON_TOKENS, REFUSED, exact, outcome, reference
from tests.reference.forge import Draft, frame
from tests.reference.frames import NOTE

MAX_SIZE = 1024
MAX_CONTENT = 1 << 14
TOKENS = [
    *JSON_TOKENS,
    *b'"F" "|b1" "|S0" "<U0" "|V0" "|O8" "<f16" ">c32" "<M8" ">m8[25us]" "int4" ">float8_e4m3fn" "complex32"'.split(),
    *b'{"fields":[],"size":0,"aligned":true} ["a","<i2",0] ["b","|u1",1,"title"] ["<f4",[2]] ,0 ,1'.split(),
]


def seeds():
    inner = np.dtype([("x", ">f4", (2, 1)), (("a title", "y"), "S3")], align=True)
    gapped = np.dtype({"names": ["a", "b"], "formats": ["u1", "<U2"], "offsets": [9, 0], "itemsize": 12})
    for dtype in "?", "<i4", ">c8", "M8[ns]", "<U2", "V3", ml_dtypes.bfloat16, inner, [("r", inner, 2)], gapped:
        for shape, fortran in ((), False), ((3, 0), False), ((5, 4), True):
            yield format_note(np.dtype(dtype), shape, fortran).removeprefix(TAG)


def raw_bytes(array):
    return np.frombuffer(array.T if array.flags.fnc else array, np.uint8).tobytes() if array.nbytes else b""


def check(data):
    payload = TAG + data
    note = outcome(parse_note, payload)
    size = 1 if note is REFUSED or note.nbytes > MAX_CONTENT else note.nbytes
    content = (bytes(range(251)) * (size // 251 + 1))[:size]
    drafts = Draft(payload, 0, NOTE, b"", payload), Draft(b"\0" + content, size, content=content, description=b"\0")
    archive = reference(lambda: frame(*drafts[: 1 + bool(size)], indexed=True))
    if (array := outcome(decompress_array, exact(archive))) is REFUSED:
        return
    assert (array.dtype, array.shape, array.nbytes) == (note.dtype, note.shape, size)
    assert array.flags.writeable and not array.dtype.hasobject
    assert raw_bytes(array) == content
    assert raw_bytes(decompress_array(archive, out=array)) == content
    copy = decompress_array(compress_array(array))
    assert (copy.dtype, copy.shape, raw_bytes(copy)) == (array.dtype, array.shape, content)
