# Where a list is sampled, and how its elements are read as signed numbers.

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t

from huffpack.core.base.bits cimport floor_log2


cdef enum:
    SAMPLES = 256
    SHORT_LIST = 16384  # elements, up to which choosing a method and its codes takes about as long as using them
    LEAST_SAMPLES = 64
    SAMPLED_PART = 128  # of a list, between those two: a short list must not take longer to sample than to code


# How many of n elements are sampled.
cdef inline size_t sample_count(size_t n) noexcept nogil:
    cdef size_t count = min(max(n // SAMPLED_PART, <size_t>LEAST_SAMPLES), <size_t>SAMPLES)
    return min(n, <size_t>1 << floor_log2(count))


# Lists `count` of `span` < 2^24 places, one scattered within each of as many equal parts: a fixed stride would fall in
# step with rows. With `count` <= `span`, no place comes twice, which would look like a repeat.
cdef inline void list_places(uint32_t* places, size_t span, size_t count) noexcept nogil:
    cdef uint32_t i, step = 256 * span // count, length = step >> 8, start = 0  # the step has 8 binary places
    cdef uint16_t scatter
    for i in range(<uint32_t>count):
        scatter = <uint16_t>i * <uint16_t>i * 0x9E37U
        places[i] = (start >> 8) + ((scatter >> 8) * length >> 8)
        start += step


# The i-th of any number of places below `span`, which the golden ratio spreads evenly however many are taken.
cdef inline size_t scattered(size_t i, size_t span) noexcept nogil:
    return <uint64_t><uint32_t>((i + 1) * 0x9E3779B1U) * span >> 32


cdef inline int64_t signed_value(uint64_t x, unsigned width) noexcept nogil:
    return <int64_t>(x << (64 - 8 * width)) >> (64 - 8 * width)


cdef inline uint64_t magnitude(int64_t x) noexcept nogil:
    return -<uint64_t>x if x < 0 else <uint64_t>x
