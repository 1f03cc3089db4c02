from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Writer


cdef size_t match_block_size(int level) noexcept nogil
cdef size_t match_encoder_scratch(size_t n, int level) noexcept nogil
cdef bint encode_matches(Writer* sink, size_t most, const uint8_t* src, size_t n, int level, uint8_t* scratch,
                         size_t* without_matches) noexcept nogil
