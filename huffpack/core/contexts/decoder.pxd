from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Reader


cdef size_t context_decoder_scratch(size_t n) noexcept nogil
cdef bint decode_contexts(Reader* source, uint8_t* dst, size_t n, uint8_t* memory) noexcept nogil
