# Where a list is sampled, and how its elements are read as signed numbers.

from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef enum:
    SAMPLES = 256


# One of `span` places, scattered within the i-th of `count` equal parts: a fixed stride would fall in step with rows.
# `count` is `span`, SAMPLES or half of SAMPLES.
cdef inline size_t place(size_t i, size_t span, size_t count) noexcept nogil:
    if count == span:
        return i
    return (256 * i + (<uint32_t>(i * i * 0x9E3779B1U) >> 24)) * (span << (count < SAMPLES)) // (256 * SAMPLES)


# The i-th of any number of places below `span`, which the golden ratio spreads evenly however many are taken.
cdef inline size_t scattered(size_t i, size_t span) noexcept nogil:
    return <uint64_t><uint32_t>((i + 1) * 0x9E3779B1U) * span >> 32


cdef inline int64_t signed_value(uint64_t x, unsigned width) noexcept nogil:
    return <int64_t>(x << (64 - 8 * width)) >> (64 - 8 * width)


cdef inline uint64_t magnitude(int64_t x) noexcept nogil:
    return -<uint64_t>x if x < 0 else <uint64_t>x
