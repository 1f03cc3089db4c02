from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Reader
from huffpack.core.deltas.format cimport Reference


cdef size_t delta_decoder_scratch(size_t size) noexcept nogil
cdef bint read_reference(const uint8_t* payload, size_t stored, size_t size, Reference* reference) noexcept nogil
cdef bint decode_deltas(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil
