"""Estimates byte frequencies from samples, and finds where they change.

Counting every byte would take longer than coding it. A sample is 256 words of 8 bytes, one from each 256th of the data,
at scattered offsets: a fixed stride would fall in step with records and scan lines.
"""

from libc.stdint cimport int32_t, uint16_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport load64
from huffpack.core.base.kernels cimport kernel


cdef enum:
    WORDS = SAMPLE // 8
    ROOT_UNIT = 16  # square roots are in sixteenths
    TABLE_WORTH = 220  # the chi-square that repays the time and size of a new table, besides a half for each symbol

cdef uint16_t SCATTER[WORDS]
cdef uint16_t ROOT[SAMPLE + 1]


cdef void fill_tables() noexcept:
    cdef uint32_t i, state = 1, root = 0
    for i in range(WORDS):
        state = state * 1664525 + 1013904223
        SCATTER[i] = state >> 16
    for i in range(SAMPLE + 1):
        while (root + 1) * (root + 1) <= i * ROOT_UNIT * ROOT_UNIT:
            root += 1
        ROOT[i] = root


fill_tables()


cdef void sample(const uint8_t* src, size_t n, unsigned first, unsigned passes, uint32_t* counts) noexcept nogil:
    """Adds SAMPLE of the n >= SAMPLE bytes to counts, for each pass. From PASSES * SAMPLE on, no byte counts twice."""
    cdef uint64_t words[PASSES * WORDS]
    cdef size_t i, turn, stride = n // WORDS, slots = stride // 8
    for turn in range(passes):
        for i in range(WORDS):
            words[turn * WORDS + i] = load64(
                src + i * stride + 8 * (<uint16_t>(SCATTER[i] + (first + turn) * (65536 // PASSES)) * slots >> 16)
            )
    kernel.histogram(<const uint8_t*>words, passes * SAMPLE, counts)


cdef void start_segment(Segment* segment, const uint8_t* unit, size_t n) noexcept nogil:
    cdef int i
    memset(segment.counts, 0, sizeof(segment.counts))
    sample(unit, n, 0, 1, segment.counts)
    for i in range(256):
        segment.roots[i] = ROOT[segment.counts[i]]
    segment.counted = SAMPLE
    segment.size = n
    segment.units = 1


cdef bint absorb(Segment* segment, const Segment* unit) noexcept nogil:
    """Adds the unit to a segment of at most 31, unless their samples differ by enough to repay a new table.

    The square root of a count has a variance near 1/4 whatever its mean, which makes this a chi-square test without
    a division or a logarithm.
    """
    cdef int i, j = segment.units
    cdef int32_t gap, kinds = 0
    cdef uint64_t distance = 0
    for i in range(256):
        gap = unit.roots[i] * j - segment.roots[i]
        distance += <uint32_t>(gap * gap)
        kinds += (unit.roots[i] | segment.roots[i]) != 0
    if 4 * distance > <uint64_t>(kinds + kinds // 2 + TABLE_WORTH) * j * (j + 1) * ROOT_UNIT * ROOT_UNIT:
        return False
    for i in range(256):
        segment.counts[i] += unit.counts[i]
        segment.roots[i] += unit.roots[i]
    segment.counted += unit.counted
    segment.size += unit.size
    segment.units += 1
    return True
