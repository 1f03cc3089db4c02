from libc.stdint cimport uint8_t, uint16_t, uint32_t

from huffpack.core.contexts.classes cimport Classifier
from huffpack.core.contexts.format cimport CONTEXT_COUNT, USUAL_LANES
from huffpack.core.streams.format cimport STREAM_SCRATCH


cdef enum:
    GAP = 2 * USUAL_LANES  # the zeros before each woven tile

cdef struct Scratch:
    uint8_t streams[STREAM_SCRATCH]
    uint32_t pairs[CONTEXT_COUNT]  # how often each byte, in the low half of the index, follows each context of order 1
    uint32_t sizes[CONTEXT_COUNT]  # how often each context occurs
    uint32_t sampled[CONTEXT_COUNT]  # and how often in the sample
    uint32_t places[CONTEXT_COUNT]
    uint16_t contexts[CONTEXT_COUNT]
    uint8_t class_of[CONTEXT_COUNT]
    uint8_t last_class[256]
    Classifier classifier

cdef struct Part:
    size_t size
    size_t lanes
    size_t tile_size
    uint8_t* woven
    uint8_t* lists
    uint8_t* trial
    Scratch* scratch


cdef inline size_t tile_count(const Part* part) noexcept nogil:
    return (part.size + part.tile_size - 1) // part.tile_size


cdef inline uint8_t* tile_start(const Part* part, size_t index) noexcept nogil:
    return part.woven + GAP + index * (GAP + part.tile_size)


cdef inline size_t tile_size(const Part* part, size_t index) noexcept nogil:
    return min(part.tile_size, part.size - index * part.tile_size)


cdef inline bint pairs_recur(const Part* part) noexcept nogil:
    """Whether, after classify_bytes(), the contexts of order 2 occur often enough to learn from."""
    return 2 * part.scratch.classifier.entry_count < part.size


cdef bint weave_and_count(Part* part, const uint8_t* src) noexcept nogil
cdef void classify_bytes(const Part* part, size_t* list_sizes) noexcept nogil
cdef void classify_pairs(const Part* part, size_t* list_sizes) noexcept nogil
