# A *stream* is a run of bytes of known length, stored as chunks ("Streams" in docs/format.md). Every block type that
# has bytes to store can use one.

from huffpack.core.base cimport kernels
from huffpack.core.streams.bitmaps cimport BITMAPS_SCRATCH


cdef enum Mode:
    RAW
    CONSTANT
    NEW_TREE
    SAME_TREE
    SPARSE

cdef enum:
    STREAM_BLOCK = 1 << 18  # the bytes that the encoder puts in a block of one stream
    MODE_BITS = 3
    SIZE_UNIT = 8192  # a chunk header counts in these
    MAX_SPARSE = 1 << 18
    MAX_NESTING = 3  # sparse chunks inside one another
    SPARSE_SCRATCH = MAX_SPARSE + MAX_SPARSE // 8 + 2 * kernels.MARGIN
    STREAM_SCRATCH = MAX_NESTING * SPARSE_SCRATCH + BITMAPS_SCRATCH  # what encode_stream and decode_stream need


# The most that encode_stream makes of n bytes.
cdef inline size_t stream_bound(size_t n) noexcept nogil:
    return n + n // 32768 + 1
