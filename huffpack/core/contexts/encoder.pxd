from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Writer


cdef size_t context_block_size(int order) noexcept nogil
cdef size_t context_encoder_scratch(size_t n, int order) noexcept nogil
cdef bint encode_contexts(Writer* sink, const uint8_t* src, size_t n, int order, uint8_t* memory) noexcept nogil
