# A part on its way through the encoder, and the memory that the steps share.
#
# Long parts are learned from a *sample*: a run of woven bytes from each *span*. A span has 512 bytes of each lane.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from huffpack.core.base.kernels cimport STEP
from huffpack.core.contexts.classes cimport WHOLE, Classifier
from huffpack.core.contexts.format cimport CONTEXT_COUNT, MAX_CLASSES, USUAL_LANES
from huffpack.core.elements.sampling cimport scattered
from huffpack.core.streams.format cimport STREAM_SCRATCH


cdef enum:
    GAP = 2 * USUAL_LANES  # the zeros before each woven tile
    LANE_SIZE = 2048  # a lane starts with no context, so it is long; but short enough to follow a changing file
    TILE = USUAL_LANES * LANE_SIZE  # a part with fewer lanes is shorter than one of its tiles
    SPAN = TILE // 4

cdef struct Scratch:
    Classifier classifier
    uint8_t streams[STREAM_SCRATCH]
    uint8_t span_classes[SPAN]
    uint16_t span_contexts[SPAN]
    uint16_t contexts[CONTEXT_COUNT]
    uint32_t pairs[CONTEXT_COUNT]  # how often each byte, in the low half of the index, follows each context of order 1
    uint32_t places[CONTEXT_COUNT]
    uint16_t row_of[CONTEXT_COUNT]  # where each context of order 2 is counted
    uint8_t class_of[CONTEXT_COUNT]

cdef struct Part:
    size_t size
    size_t lanes
    uint8_t* woven
    uint8_t* lists
    uint8_t* trial
    uint8_t* counters  # rows of how often each byte follows a context of order 2, modulo 256
    Scratch* scratch

# A classification of a part's contexts. At order 2 it goes with the scratch's `class_of`.
cdef struct Model:
    int order
    bint is_counted  # whether the classifier holds the exact counts of these lists
    size_t classes
    size_t counted  # bytes that it was learned from
    uint32_t totals[MAX_CLASSES]  # how many of those each class has
    uint8_t last_class[256]

cdef struct Run:
    const uint8_t* start
    size_t size


cdef inline size_t span_count(const Part* part) noexcept nogil:
    return (part.size + SPAN - 1) // SPAN


cdef inline uint8_t* woven_at(const Part* part, size_t place) noexcept nogil:
    return part.woven + place + GAP * (1 + place // TILE)


cdef inline int share_of(const Part* part, size_t wanted) noexcept nogil:
    """The share, out of WHOLE, that gives a sample of more than `wanted` bytes."""
    return <int>min(1 + WHOLE * <uint64_t>wanted // part.size, <uint64_t>WHOLE)


cdef inline Run sample_run(const Part* part, size_t span, int share) noexcept nogil:
    """Its place varies, since a fixed one would fall in step with records. With a share of WHOLE it is the span."""
    cdef size_t size = min(part.size - span * SPAN, <size_t>SPAN), taken = size * share // WHOLE
    cdef size_t skipped = scattered(span, size - taken)
    return Run(woven_at(part, span * SPAN + skipped - skipped % STEP), taken)


cdef inline void list_contexts(Run run, size_t lanes, uint16_t* contexts) noexcept nogil:
    """Those of order 2. By itself, this loop is vectorised."""
    cdef const uint8_t* last = run.start - lanes
    cdef const uint8_t* before = last - lanes
    cdef size_t i
    for i in range(run.size):
        contexts[i] = last[i] << 8 | before[i]
