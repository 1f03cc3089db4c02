from libc.stdint cimport uint8_t

from huffpack.core.base cimport kernels
from huffpack.core.base.payload cimport LONGEST_NUMBER, Reader, Writer, round_up
from huffpack.core.streams.format cimport STREAM_SCRATCH, stream_bound


cdef enum:
    MAX_CLASSES = 64

# The parts, for a caller that moves their bytes itself, a few at a time.
cdef struct Parts:
    unsigned count
    uint8_t* at[MAX_CLASSES]  # for kernel.gather()
    uint8_t* end[MAX_CLASSES]  # for kernel.scatter()


cdef void encode_guided(Writer* sink, const uint8_t* src, const uint8_t* classes, size_t n, unsigned count,
                        uint8_t* scratch) noexcept nogil
cdef void write_parts(Writer* sink, const Parts* parts, uint8_t* scratch) noexcept nogil
cdef bint decode_guided(Reader* source, uint8_t* dst, const uint8_t* classes, size_t n, unsigned count,
                        uint8_t* scratch) noexcept nogil
cdef bint read_parts(Reader* source, Parts* parts, size_t n, unsigned count, uint8_t* scratch) noexcept nogil
cdef bint is_used_up(const Parts* parts) noexcept nogil


# The most that encode_guided() makes of n bytes.
cdef inline size_t guided_bound(size_t n, unsigned count) noexcept nogil:
    return stream_bound(n) + count * (LONGEST_NUMBER + 1)


# The front of the scratch memory, which holds the parts.
cdef inline size_t parts_size(size_t n) noexcept nogil:
    return round_up(n, 64) + MAX_CLASSES * kernels.MARGIN


# What each function needs. Forged sizes can make kernel.gather() read n bytes past the parts before it is found out.
cdef inline size_t guided_scratch(size_t n) noexcept nogil:
    return parts_size(n) + max(n, <size_t>STREAM_SCRATCH)
