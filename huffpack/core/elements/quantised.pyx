"""Recognises records of quantised weights: a scale or two, and many bytes of one distribution that is nearly noise.

A wrong guess costs size or time, never correctness.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from huffpack.core.elements.format cimport ElementLayout, move_strided
from huffpack.core.elements.sampling cimport SAMPLES, list_places
from huffpack.core.elements.survey cimport collisions


cdef enum:
    LEAST_COLUMNS = 16
    LEAST_RECORDS = 4 * SAMPLES  # fewer would not repay the look, or a block of their own
    NOISE_PAIRS = SAMPLES * SAMPLES // 2 >> 6  # equal pairs in a column's sample, at six bits of entropy
    SCALES_PART = 4  # of the columns, at most, are not noise
    UNLIKE_PART = 8  # by which bytes of different columns may be equal less often than those of one column


cdef inline bint may_be_quantised(const ElementLayout* layout, size_t records) noexcept nogil:
    return layout.is_record and layout.width == 1 and layout.channels >= LEAST_COLUMNS and records >= LEAST_RECORDS


cdef bint find_noise(const uint8_t* src, size_t size, const ElementLayout* layout, bint* is_noise) noexcept nogil:
    """Marks the columns that are nearly noise. False unless most are, and one code suits all of those."""
    cdef uint8_t values[SAMPLES]
    cdef uint8_t steps[SAMPLES]
    cdef uint32_t places[SAMPLES]
    cdef uint32_t times[256]
    cdef size_t i, k, at, count = layout.channels, records = size // count, others = 0
    cdef uint64_t pairs, within = 0, pooled = 0
    if not may_be_quantised(layout, records):
        return False
    list_places(places, records - 1, SAMPLES)
    memset(times, 0, sizeof(times))
    for k in range(count):
        for i in range(SAMPLES):
            at = places[i] * count + k
            values[i], steps[i] = src[at], src[at + count] - src[at]
        pairs = collisions(values, SAMPLES)
        # The low byte of a counter takes all values, but its steps do not.
        is_noise[k] = pairs < NOISE_PAIRS and collisions(steps, SAMPLES) < pairs + pairs // 2
        if is_noise[k]:
            within += pairs
            for i in range(SAMPLES):
                pooled += times[values[i]]
                times[values[i]] += 1
        else:
            others += 1
            if others > count // SCALES_PART:
                return False
    return pooled >= (within - within // UNLIKE_PART) * (count - others)


cdef inline uint32_t pairs_down(const uint8_t* first, size_t record_size) noexcept nogil:
    """The collisions in one column of SAMPLES successive records."""
    cdef uint8_t values[SAMPLES]
    move_strided(values, 1, first, record_size, SAMPLES, 1)
    return collisions(values, SAMPLES)


cdef size_t size_in_phase(const uint8_t* src, size_t size, const ElementLayout* layout) noexcept nogil:
    """How many of the bytes come before the scales move to another column, as they do after a small tensor."""
    cdef size_t k, count = layout.channels, record = LEAST_RECORDS, scale = 0, others = 0
    cdef uint32_t pairs, most = 0
    if not may_be_quantised(layout, size // count // 2):
        return size
    for k in range(count):
        pairs = pairs_down(src + (record - SAMPLES) * count + k, count)
        others += pairs >= NOISE_PAIRS
        if others > count // SCALES_PART:
            return size
        if pairs > most:
            scale, most = k, pairs
    while most > 2 * NOISE_PAIRS and (record + LEAST_RECORDS) * count <= size:
        if pairs_down(src + record * count + scale, count) < NOISE_PAIRS:
            return record * count
        record += SAMPLES
    return size
