from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t

from huffpack.core.base.bits cimport LOG_UNIT, floor_log2
from huffpack.core.contexts.format cimport MAX_CLASSES


cdef enum:
    MAX_HISTOGRAMS = 1 << 15
    MAX_ENTRIES = 1 << 19
    NO_PARENT = 0xFFFF
    WHOLE = 16  # a sample's share of the data is counted in sixteenths
    BIT = LOG_UNIT  # costs are in these fractions of a bit
    BUCKETS = 4 * 24

# The bytes that follow one context.
cdef struct Histogram:
    uint32_t first  # entry
    uint32_t total
    uint16_t kinds  # entries
    uint16_t context  # the last byte times 256, plus the one before it at order 2
    uint16_t parent  # the histogram whose class this one can take without a place in the map
    int16_t chosen  # class, or -1 as yet

cdef struct Classifier:
    int16_t rough_costs[256][MAX_CLASSES]  # first, so that vectors find them aligned
    size_t histogram_count
    size_t entry_count
    size_t classes
    int class_price
    int share  # of the data that the histograms count, out of WHOLE
    size_t alphabet_size
    uint8_t alphabet[256]  # every symbol that occurs; the tables below are valid for no others
    uint32_t totals[MAX_CLASSES]
    uint32_t counts[MAX_CLASSES][256]
    int16_t costs[MAX_CLASSES][256]  # of each symbol, as of when the class was last priced
    uint16_t by_size[MAX_HISTOGRAMS]
    Histogram histograms[MAX_HISTOGRAMS]
    uint32_t entries[MAX_ENTRIES + 1]  # a count times 256, plus its symbol


cdef inline size_t bucket_of(uint32_t total) noexcept nogil:
    """Four to an octave, the largest totals first."""
    cdef unsigned shift = floor_log2(total | 4) - 2
    return BUCKETS - 1 - (4 * shift + (total >> shift))


cdef void sort_by_size(const uint32_t* keys, size_t n, uint16_t* order) noexcept nogil
cdef void add_counts(Classifier* self, size_t context, const uint32_t* counts) noexcept nogil
cdef void add_wrapped_counts(Classifier* self, size_t context, const uint8_t* counts, const uint8_t* symbols, size_t n,
                             uint32_t* zeros) noexcept nogil
cdef void classify(Classifier* self, int order, size_t size, uint32_t* keys) noexcept nogil
