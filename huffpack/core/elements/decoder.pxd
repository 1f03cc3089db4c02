from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Reader


cdef bint decode_elements(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil
