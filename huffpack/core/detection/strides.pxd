from libc.stdint cimport uint8_t

from huffpack.core.detection.sample cimport Sample
from huffpack.core.detection.types cimport ElementType


cdef enum:
    MAX_CHANNELS = 255

cdef struct Stride:
    size_t bytes  # in a pixel or a record; the element's width if there are none
    bint is_smooth  # bytes are clearly more alike at this distance than at most others


cdef Stride find_stride(const uint8_t* src, size_t size, unsigned width, bint is_thorough) noexcept nogil
cdef size_t find_row(const Sample* sample, ElementType type, size_t channels) noexcept nogil
