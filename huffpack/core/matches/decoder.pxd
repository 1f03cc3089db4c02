from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Reader


cdef size_t match_decoder_scratch(size_t n) noexcept nogil
cdef bint decode_matches(Reader* source, uint8_t* dst, size_t n, uint8_t* scratch) noexcept nogil
