from libc.stdint cimport uint8_t

from huffpack.core.contexts.format cimport MAX_CLASSES
from huffpack.core.contexts.parts cimport Model, Part


cdef struct Lists:
    uint8_t* starts[MAX_CLASSES + 1]
    uint8_t* ends[MAX_CLASSES]


cdef size_t lists_room(size_t n) noexcept nogil
cdef void sort_into_lists(const Part* part, const Model* model, Lists* lists) noexcept nogil
