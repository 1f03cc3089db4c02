from libc.stdint cimport uint8_t

from huffpack.core.payload cimport Sink


cdef void encode_stream(Sink* sink, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil
