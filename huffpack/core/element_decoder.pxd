from libc.stdint cimport uint8_t

from huffpack.core.payload cimport Source


cdef bint decode_elements(Source* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil
