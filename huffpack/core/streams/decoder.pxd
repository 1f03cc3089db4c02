from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Reader


cdef bint decode_stream(Reader* source, uint8_t* dst, size_t n, uint8_t* scratch) noexcept nogil
