from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.detection.parts cimport Part
from huffpack.core.elements.format cimport ElementLayout


# What the header of a .npy file says. The width of the layout is 0 if there is none.
cdef struct StatedArray:
    ElementLayout layout
    uint64_t start
    uint64_t end


cdef StatedArray read_npy_header(const uint8_t* src, size_t size) noexcept nogil
cdef size_t stated_parts(const StatedArray* array, uint64_t position, size_t size, Part* parts) noexcept nogil
