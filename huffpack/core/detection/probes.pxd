# What all the tests of this folder share: where to sample, and how unlike two bytes are.

from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef enum:
    WORD = 8  # bytes in the widest element. A byte's *lane* is its position modulo this
    FAR = 15  # the largest gap. Two bytes of noise lie 14 apart on average


# The i-th of any number of places below `span`. Steps of the golden ratio spread evenly wherever one stops, and the
# small square term keeps them from falling in step with rows.
cdef inline size_t scattered(uint32_t i, size_t span) noexcept nogil:
    return <uint64_t><uint32_t>(i * 0x9E3779B9U + (i * i * 0x85EBCA6BU >> 10) + 0x40000000U) * span >> 32


# The distance between two bytes, up to FAR. Their top bits do not count, since those may be the signs of floats.
cdef inline uint8_t gap(uint8_t a, uint8_t b) noexcept nogil:
    cdef uint8_t up = a - b, down = b - a, far = FAR
    up, down = up & 127, down & 127
    up = up if up < down else down
    return up if up < far else far
