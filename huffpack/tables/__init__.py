"""The codes that HPACK, DEFLATE and JPEG publish."""

from huffpack.codes.code import Code
from huffpack.tables.hpack import HPACK, hpack_decode, hpack_encode
from huffpack.tables.jpeg import (
    JPEG_AC_CHROMINANCE,
    JPEG_AC_LUMINANCE,
    JPEG_DC_CHROMINANCE,
    JPEG_DC_LUMINANCE,
    jpeg_code,
    jpeg_code_from_weights,
    jpeg_table,
)

__all__ = [
    "DEFLATE_FIXED",
    "DEFLATE_FIXED_DISTANCE",
    "HPACK",
    "JPEG_AC_CHROMINANCE",
    "JPEG_AC_LUMINANCE",
    "JPEG_DC_CHROMINANCE",
    "JPEG_DC_LUMINANCE",
    "hpack_decode",
    "hpack_encode",
    "jpeg_code",
    "jpeg_code_from_weights",
    "jpeg_table",
]

# RFC 1951, section 3.2.6. The literal/length symbols 286 and 287 and the distances 30 and 31 have codewords, but never
# occur in valid data.
DEFLATE_FIXED = Code.from_lengths([8] * 144 + [9] * 112 + [7] * 24 + [8] * 8)
DEFLATE_FIXED_DISTANCE = Code.from_lengths([5] * 32)
