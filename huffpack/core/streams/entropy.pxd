from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base.bits cimport fine_log2


cdef enum:
    LARGEST_TABLED = 4096

cdef uint32_t COUNT_LOGS[LARGEST_TABLED + 1]

# Of one byte, in LOG_UNITs of a bit.
cdef struct Entropy:
    uint32_t bits
    uint32_t floor  # what a stream is all but sure to need


# fine_log2(), which is looked up for small counts. 0 for a count of 0.
cdef inline int count_log(uint32_t count) noexcept nogil:
    return COUNT_LOGS[count] if count <= LARGEST_TABLED else fine_log2(count)


cdef uint64_t least_cost(uint32_t* counts, size_t n, int most_free) noexcept nogil
cdef Entropy entropy_of(const uint8_t* src, size_t n) noexcept nogil
cdef size_t count_values(const uint8_t* src, size_t n) noexcept nogil
cdef bint looks_like_noise(const uint8_t* src, size_t n) noexcept nogil
