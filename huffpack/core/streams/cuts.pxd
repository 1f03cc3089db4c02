from libc.stdint cimport uint8_t, uint32_t

from huffpack.core.streams.groups cimport MAX_DEPTH


cdef enum:
    MAX_GROUPS = MAX_DEPTH + 1  # so that no tree over them is too deep
    TOTAL_WEIGHT = 1 << 16
    UNSEEN_IN_GROUPS = 8  # how many unseen symbols may fill up a group other than the last

# Symbols in order of falling weight.
cdef struct Alphabet:
    uint32_t rest[257]  # the weight of the symbols from each place on, at most TOTAL_WEIGHT
    int seen  # the symbols from this place on were not counted
    int size


cdef int find_cuts(const Alphabet* alphabet, size_t coded_bytes, uint8_t* widths) noexcept nogil
cdef int find_quick_cuts(const Alphabet* alphabet, size_t coded_bytes, uint8_t* widths) noexcept nogil
