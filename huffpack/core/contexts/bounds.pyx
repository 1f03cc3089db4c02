"""What a part is all but sure to need at a lower order, so that a trial which cannot win is passed over.

A stream can beat the entropy of its bytes in two ways only: it changes codes from one unit to the next, and it stores
a dominant symbol apart, for next to nothing. So each unit is judged by a sample of its own, and dominant symbols are
free. The entropy of a sample tends to be too low, which is the safe side.
"""

from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memset

from huffpack.core.contexts.classes cimport BIT, Classifier
from huffpack.core.contexts.format cimport USUAL_LANES, context_at
from huffpack.core.contexts.parts cimport woven_at
from huffpack.core.elements.sampling cimport scattered
from huffpack.core.streams.encoder cimport MAX_ONE_CODE
from huffpack.core.streams.entropy cimport least_cost
from huffpack.core.streams.format cimport MAX_NESTING
from huffpack.core.streams.sampling cimport SAMPLE, sample


cdef enum:
    UNIT = MAX_ONE_CODE
    LISTS_SAMPLE = 1 << 14  # bytes at least, of all the lists together
    LEAST_UNIT_SAMPLE = 1024
    ROW = USUAL_LANES  # woven bytes that are sampled together: one of each lane
    MARGIN_PART = 32  # the samples of a whole part hardly ever show an entropy that is too high by one in this many


cdef int64_t settle(uint32_t* counts, size_t n) noexcept nogil:
    """The least cost of n sampled bytes that share a code, in fractions of a bit. This clears their counts."""
    cdef int64_t cost = least_cost(counts, n, MAX_NESTING)
    memset(counts, 0, 256 * sizeof(uint32_t))
    return cost - cost // MARGIN_PART


cdef size_t least_plain_length(const uint8_t* src, size_t n) noexcept nogil:
    """At order 0. What is left after the last whole unit counts as free."""
    cdef uint32_t counts[256]
    cdef int64_t cost = 0
    cdef size_t i
    memset(counts, 0, sizeof(counts))
    for i in range(n // UNIT):
        sample(src + i * UNIT, UNIT, 0, 1, counts)
        cost += settle(counts, SAMPLE)
    return <size_t>(cost * (UNIT // SAMPLE) // (8 * BIT))


cdef size_t least_length(const Part* part, const Model* model) noexcept nogil:
    """Of the lists of a model of order 1. This overwrites the classifier's counts."""
    cdef Classifier* tally = &part.scratch.classifier
    cdef size_t stride = min(max(part.size // LISTS_SAMPLE, <size_t>1), <size_t>(UNIT // LEAST_UNIT_SAMPLE))
    cdef size_t i, j, chosen, unit = UNIT // stride
    cdef const uint8_t* row
    cdef int64_t cost = 0
    memset(tally.counts, 0, model.classes * sizeof(tally.counts[0]))
    memset(tally.totals, 0, sizeof(tally.totals))
    for i in range(part.size // (ROW * stride)):
        row = woven_at(part, ROW * (i * stride + scattered(i, stride)))
        for j in range(ROW):
            chosen = model.last_class[context_at(row + j, part.lanes, 1)]
            tally.counts[chosen][row[j]] += 1
            tally.totals[chosen] += 1
            if tally.totals[chosen] == unit:
                cost += settle(tally.counts[chosen], unit)
                tally.totals[chosen] = 0
    for i in range(model.classes):
        cost += settle(tally.counts[i], tally.totals[i])
    return <size_t>(cost * stride // (8 * BIT))
