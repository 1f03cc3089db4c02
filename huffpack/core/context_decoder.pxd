from libc.stdint cimport uint8_t

from huffpack.core.payload cimport Source


cdef size_t context_decoder_scratch(size_t n) noexcept nogil
cdef bint decode_contexts(Source* source, uint8_t* dst, size_t n, uint8_t* memory) noexcept nogil
