from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.base.kernels cimport Decimals
from huffpack.core.elements.lists cimport ListEncoder


cdef enum:
    PROBES = 8  # values that a first look judges
    NO_DECIMAL = 23  # places: more than any power of ten that a double holds exactly has zeros

# What a sample says about a list of decimals.
cdef struct Steps:
    Decimals form
    uint64_t tolerance  # the largest error that is stored as a correction; 0 if there are no corrections
    bint has_fill  # one value, unlike the rest, is common enough to be taken out first. Then `form` is not set
    uint64_t fill


cdef double size_of(uint64_t element, unsigned width) noexcept nogil
cdef int decimal_places(uint64_t element, unsigned width) noexcept nogil
cdef int count_decimals(const uint8_t* src, size_t n, size_t stride, unsigned width) noexcept nogil
cdef bint find_steps(Steps* found, const ListEncoder* this) noexcept nogil
