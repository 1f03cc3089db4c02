from libc.stdint cimport uint64_t

from huffpack.core.elements.lists cimport ListDecoder, ListEncoder


# Each element is base + (a number up to top) * 2^shift.
cdef struct Range:
    uint64_t base
    uint64_t top
    unsigned shift


cdef Range range_of(const ListEncoder* this) noexcept nogil
cdef bint put_narrowing(ListEncoder* this, const Range* found) noexcept nogil
cdef bint decode_range(ListDecoder this) noexcept nogil
