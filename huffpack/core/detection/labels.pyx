"""Finds *labels*: values that recur but mean nothing as numbers, such as hashes.

Their gaps, and even their single bytes, may look like noise. But cut at a wrong phase, they recur far less.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport load64
from huffpack.core.detection.probes cimport WORD


cdef enum:
    SLOT_BITS = 11
    COUNT_MASK = 0x3FF  # the low bits of a slot count its value, and the others are more bits of the hash
    LEAD = 2  # times the collisions at the opposite phase
    ALIGNED_PART = 4  # by which another phase must lead the one that is aligned in the frame
    UNLIKELY_PAIRS = 13  # collisions in two bytes, at two phases together. Noise has four


cdef uint32_t collisions(const Sample* sample, unsigned width, unsigned phase) noexcept nogil:
    """The pairs of sampled elements that are equal and not zero, but for a few that lose their slot to another."""
    cdef uint32_t slots[1 << SLOT_BITS]
    cdef uint32_t* slot
    cdef uint32_t tag, times, pairs = 0
    cdef uint64_t value
    cdef size_t i, twice = width == 2  # narrow values collide by chance too, so it takes more of them to tell
    memset(slots, 0, sizeof(slots))
    for i in range(sample.count << twice):
        value = load64(sample.src + sample.places[i >> twice] + phase + WORD * (i & twice)) << (64 - 8 * width)
        value = (value ^ value >> 32) * 0x9E3779B97F4A7C15ULL  # only 0 gives 0
        slot, tag = slots + (value >> (64 - SLOT_BITS)), <uint32_t>(value >> (32 - SLOT_BITS)) & ~COUNT_MASK
        times = (slot[0] & COUNT_MASK) * (slot[0] & ~COUNT_MASK == tag)
        slot[0] = tag | (times + (value != 0))
        pairs += times
    return pairs


cdef bint has_recurring_pairs(const Sample* sample) noexcept nogil:
    """A quick test that noise fails. Of two overlapping pairs of bytes, one lies within a label of any width."""
    return collisions(sample, 2, 0) + collisions(sample, 2, 1) >= UNLIKELY_PAIRS


cdef int phase_of_labels(const Sample* sample, unsigned width, unsigned aligned, size_t least) noexcept nogil:
    """NO_LABELS unless one phase leads its opposite, and by `least` collisions more."""
    cdef uint32_t pairs[WORD]
    cdef unsigned phase, best = aligned % width
    memset(pairs, 0, sizeof(pairs))
    for phase in range(width):
        pairs[phase] = collisions(sample, width, phase)
    for phase in range(width):
        best = phase if pairs[phase] > pairs[best] + pairs[best] // ALIGNED_PART else best
    return <int>best if pairs[best] >= LEAD * pairs[(best + width // 2) % width] + least else NO_LABELS
