from libc.stdint cimport int16_t, uint8_t

from huffpack.core.base.payload cimport Reader, Writer


cdef enum:
    MAX_DEPTH = 15
    LEAF = -1

cdef struct Node:
    int16_t left  # LEAF for a group
    int16_t right
    uint8_t first  # the lowest rank below this node
    uint8_t width  # of a group's indices

# A code for bytes: a binary tree whose leaves are groups of 2^width symbols. A symbol's *rank* is its place in
# `symbols`, which lists the groups' members from left to right. Only the last group may have places to spare.
cdef struct GroupTree:
    int group_count
    int listed  # how many symbols the table names
    int root
    uint8_t depths[256]
    uint8_t widths[256]
    uint8_t symbols[512]  # twice the 256, so that a group may run past the end
    Node nodes[512]


cdef bint link(GroupTree* tree) noexcept nogil
cdef size_t table_size(const GroupTree* tree) noexcept nogil
cdef void write_table(Writer* sink, const GroupTree* tree, const uint8_t* listed,
                      const uint8_t* group_of) noexcept nogil
cdef bint read_table(Reader* source, GroupTree* tree) noexcept nogil
