from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.base.memory cimport View
from huffpack.core.base.status cimport Status
from huffpack.core.frames.blocks cimport Block


cdef class Viewport:
    cdef object read
    cdef uint64_t length
    cdef size_t behind, ahead
    cdef View held
    cdef uint64_t held_offset
    cdef const uint8_t* at
    cdef size_t available

    cdef int move_to(self, uint64_t offset, size_t wanted) except -1
    cdef int head_at(self, uint64_t offset) except -1
    cdef int header_at(self, uint64_t offset, Block* block) except -1
    cdef int block_at(self, uint64_t offset, Block* block) except -1
