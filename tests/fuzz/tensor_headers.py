"""The headers of .safetensors and .npy files. Any file must come back exactly, and `open_tensors` must give its bytes.

An input is a byte of options and the text of a header, which gets the right length, and as many bytes as it calls for.
"""

import io
import json

import numpy as np

from huffpack import decompress, open_tensors
from huffpack.compression.containers.safetensors import TYPES
from huffpack.compression.containers.sniffing import sniff
from huffpack.compression.writing import compress_stream
from huffpack.core.frames.encoding import Encoder
from tests.fuzz.support import JSON_TOKENS, REFUSED, outcome

MAX_SIZE = 1024
BODY = np.random.default_rng(0).normal(size=3000).cumsum().astype("<f4").tobytes()
TOKENS = [
    *JSON_TOKENS,
    *(b'"%s"' % name.encode() for name in TYPES),
    b'"__metadata__":',
    *b"'<U0' '|V7' '>c16' '|O' '<M8[s]' ('a','<i2',(2,)), (('t','n'),'|u1'), () 1L 1j 0x1 \\N".split(),
]
SAFETENSORS, NPY_1, NPY_3, AS_IT_IS = range(4)


def seeds():
    for types in ["F32"], ["BF16", "BF16", "I64"], ["F4", "BOOL"]:
        entries, end = {"__metadata__": {"format": "pt"}}, 0
        for name, dtype in zip("abc", types, strict=False):
            start, end = end, end + 40 * TYPES[dtype][0]
            entries[name] = {"dtype": dtype, "shape": [8, 40], "data_offsets": [start, end]}
        yield bytes([SAFETENSORS]) + json.dumps(entries, separators=(",", ":")).encode()
    yield bytes([SAFETENSORS]) + b'{"":{"dtype":"U8","shape":[0,3],"data_offsets":[0,0]}}'
    for description in "<f4", ">u2", "<U3", [("a", "<i4"), ("é", [("b", ">f2", (3,))])]:
        text = repr({"descr": description, "fortran_order": description == ">u2", "shape": (50, 6)}).encode()
        yield from (bytes([NPY_1]) + text, bytes([NPY_3]) + text)
    yield bytes([AS_IT_IS]) + with_prefix(NPY_1, b"{'descr':'|u1','fortran_order':False,'shape':(600,)}")
    yield bytes([AS_IT_IS]) + with_prefix(SAFETENSORS, b"{}")


def with_prefix(kind, text):
    starts = [(b"", 8), (np.lib.format.MAGIC_PREFIX + b"\1\0", 2), (np.lib.format.MAGIC_PREFIX + b"\3\0", 4)]
    return text if kind == AS_IT_IS else starts[kind][0] + len(text).to_bytes(starts[kind][1], "little") + text


def check(data):
    options = int.from_bytes(data[:1])
    content = with_prefix(options & 3, data[1:])
    layout, _ = sniff(io.BytesIO(content).readinto)
    if layout and layout.tensors:
        missing = max(tensor.end for tensor in layout.tensors) - len(content)
        content += BODY[: max(0, missing + (0, 0, -3, 5)[options >> 2 & 3])]
    archive = io.BytesIO()
    compress_stream(io.BytesIO(content).readinto, archive.write, Encoder(int(options >> 4 == 15)), threads=1)
    assert decompress(archive.getvalue()) == content

    archive.seek(0)
    if (tensors := outcome(open_tensors, archive, threads=1)) is REFUSED:
        return
    with tensors:
        length = int.from_bytes(content[:8], "little")
        header, body = json.loads(content[8 : 8 + length].decode()), content[8 + length :]
        assert set(tensors) == set(header) - {"__metadata__"}
        for name in tensors:
            start, end = header[name]["data_offsets"]
            if (array := outcome(tensors.__getitem__, name)) is REFUSED:
                assert start == end  # with an axis that is too long for numpy
            else:
                assert array.tobytes() == body[start:end]
