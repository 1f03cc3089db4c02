from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.detection.npy cimport StatedArray
from huffpack.core.detection.parts cimport Part
from huffpack.core.elements.format cimport ElementLayout


cdef enum:
    DRAWING_LEVEL = 5  # whose search for matches takes less time than prediction would

# How to encode.
cdef struct Method:
    int order
    int level
    ElementLayout layout
    StatedArray stated  # by the first bytes of the frame in hand

# Bytes to encode.
cdef struct Input:
    const uint8_t* start
    size_t size
    bint is_live  # another thread or process may write to them meanwhile

# Bytes on their way into blocks.
cdef struct Unit:
    const Method* method
    Input source  # from the unit's first byte to the end of all the input
    size_t size
    uint64_t position
    int repeats  # where its numbers have been seen to recur
    uint8_t* copy  # of a block's bytes, if they are live
    uint8_t* group_aside  # for a second coding of a group, which may be shorter than the first
    uint8_t* part_aside  # and for that of a part
    uint8_t* scratch


cdef size_t plain_block_size(int order) noexcept nogil
cdef size_t count_numbers(const Part* part, const Part* after) noexcept nogil
cdef size_t put_unit(Unit* unit, const Part* parts, size_t count, uint8_t* dst) noexcept nogil
