from libc.stdint cimport uint8_t, uint16_t


cdef enum:
    REPEATS_SCRATCH = 1 << 17
    MOST_WORDS = 6  # to which a repeat is followed

# Where bytes recur, as a set.
cdef enum:
    NOWHERE = 0
    INSIDE = 1
    OUTSIDE = 2

# What a sample of some bytes shows. The arrays have an entry for each length of a repeat, in words.
cdef struct Repeats:
    size_t size  # of those bytes
    bint are_everywhere  # nearly all of the bytes are repeats or runs
    uint8_t places[MOST_WORDS + 1]  # INSIDE, OUTSIDE, both or neither
    uint16_t runs[MOST_WORDS + 1]  # a bit for each sampled run that recurs


cdef Repeats find_repeats(const uint8_t* src, size_t size, size_t start, size_t end, uint8_t* scratch) noexcept nogil
cdef int worth_matching(const Repeats* repeats, size_t coded, bint is_predicted) noexcept nogil
