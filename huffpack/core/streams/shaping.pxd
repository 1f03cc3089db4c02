from libc.stdint cimport uint8_t, uint32_t

from huffpack.core.streams.groups cimport GroupTree


# A tree, with what its encoder needs.
cdef struct GroupCode:
    GroupTree tree  # without its `symbols`
    uint8_t rank_of[256]  # 255 for a symbol that has no code
    uint8_t group_of[256]
    uint8_t listed[256]  # the symbols that the table names, ascending
    unsigned ranks  # how many symbols have a code
    uint32_t cost  # expected bits a symbol, times 256


cdef void shape(GroupCode* code, const uint32_t* counts, size_t counted, size_t size, bint quickly) noexcept nogil
