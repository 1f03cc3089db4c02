from libc.stdint cimport uint8_t, uint32_t


cdef enum:
    SAMPLE = 2048  # bytes that one pass counts
    PASSES = 4  # that do not overlap

# Consecutive units of a stream that are alike enough to share a code.
cdef struct Segment:
    uint32_t counts[256]
    uint32_t roots[256]  # sums of the square roots of each unit's counts
    size_t counted
    size_t size
    size_t units


cdef void sample(const uint8_t* src, size_t n, unsigned first, unsigned passes, uint32_t* counts) noexcept nogil
cdef void start_segment(Segment* segment, const uint8_t* unit, size_t n) noexcept nogil
cdef bint absorb(Segment* segment, const Segment* unit) noexcept nogil
