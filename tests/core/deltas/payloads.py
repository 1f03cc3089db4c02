"""Blocks of deltas, put together by hand from docs/format-bases.md."""

import io

import numpy as np

from huffpack import decompress_file
from tests.reference.forge import Draft, frame
from tests.reference.frames import DELTAS, NOTE
from tests.reference.reader import crc32c

KEY = 7
BASE = np.array([1.0, -1.0, 2.0, 0.5, -0.0, 4.0, 1.5, -3.0], "<f2").tobytes()
MANTISSA = 10
ZEROS = b"\0"


def reference(size, offset=0, base=BASE):
    fields = KEY.to_bytes(4, "little") + offset.to_bytes(8, "little")
    fields += crc32c(base[offset : offset + size]).to_bytes(4, "little")
    return fields + crc32c(fields + size.to_bytes(4, "little")).to_bytes(4, "little")


def raw(*values):
    return b"\0" + bytes(values) if values else b""


def plain(*values):
    return b"\1" + raw(*values)


def guided(first, *parts):
    sizes = [bytes([len(part)]) for part in parts[:-1]] + [b""]
    return bytes([len(parts), first]) + b"".join(size + raw(*part) for size, part in zip(sizes, parts, strict=True))


def draft(width, mantissa, *planes, size=None, offset=0, **check):
    size = len(BASE) - offset if size is None else size
    payload = reference(size, offset) + bytes([width, mantissa]) + b"".join(planes)
    return Draft(payload, size, DELTAS, base={KEY: BASE}, **check)


def archive(*drafts):
    return frame(Draft(b"Bthe test's base", 0, NOTE), *drafts)


def restore(data, base=BASE):
    out = io.BytesIO()
    decompress_file(io.BytesIO(data), out, base=io.BytesIO(base), threads=1)
    return out.getvalue()


# The exponents of BASE are 15, 15, 16, 14, 0, 17, 15 and 16.
BY_EXPONENT = guided(14, [7, 3], [2, 3, 0], [4, 6, 5])
_damaged = draft(0, 0)

GOOD = {
    "unchanged": archive(draft(0, 0, offset=4), draft(0, 0, size=3)),
    "bytes": archive(draft(1, 0, plain(*range(16)))),
    "integers": archive(draft(8, 0, plain(1, 255), *[ZEROS] * 6, plain(0, 255))),
    "guided": archive(draft(2, MANTISSA, BY_EXPONENT, ZEROS)),
    "across-zero": archive(draft(2, MANTISSA, plain(1, 3, 0, 0, 3, 1, 255, 254), plain(0, 120, 0, 0, 0, 0, 255, 255))),
    "doubles": archive(draft(8, 52, guided(0, [9], [4]), *[ZEROS] * 7)),
}
BAD = {
    "width": archive(draft(16, 0, *[ZEROS] * 16)),
    "part-of-an-element": archive(draft(4, 0, *[ZEROS] * 4, size=6)),
    "mantissa": archive(draft(2, 15, ZEROS, ZEROS)),
    "unchanged-with-mantissa": archive(draft(0, 1, content=BASE)),
    "guided-integers": archive(draft(2, 0, guided(0, [0] * 8, []), ZEROS)),
    "seventeen-classes": archive(draft(2, MANTISSA, guided(200, [0] * 8, *[[]] * 16), ZEROS)),
    "uneven-parts": archive(draft(2, MANTISSA, guided(14, [7, 3, 2], [3, 0], [4, 6, 5]), ZEROS)),
    "missing-plane": archive(draft(2, 0, ZEROS)),
    "spare-plane": archive(draft(1, 0, ZEROS, ZEROS)),
    "short-reference": archive(Draft(reference(16)[:19], 16, DELTAS)),
    "reference": archive(_damaged._replace(payload=b"\xff" + _damaged.payload[1:], content=BASE)),
    "final": frame(draft(0, 0)),
}
