from libc.stdint cimport uint8_t


cdef enum:
    REPEATS_SCRATCH = 1 << 17

cdef enum Repeats:
    NO_REPEATS = 0
    INSIDE = 1
    OUTSIDE = 2


cdef int find_repeats(const uint8_t* src, size_t size, size_t start, size_t end, size_t coded,
                      bint is_predicted, uint8_t* scratch) noexcept nogil
cdef bint is_periodic(const uint8_t* src, size_t size) noexcept nogil
