from libc.stdint cimport uint8_t, uint32_t, uint64_t


# Of one byte, in LOG_UNITs of a bit.
cdef struct Entropy:
    uint32_t bits
    uint32_t floor  # what a stream is all but sure to need


cdef uint64_t least_cost(uint32_t* counts, size_t n, int most_free) noexcept nogil
cdef Entropy entropy_of(const uint8_t* src, size_t n) noexcept nogil
cdef bint looks_like_noise(const uint8_t* src, size_t n) noexcept nogil
