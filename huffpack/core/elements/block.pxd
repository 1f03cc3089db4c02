from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Reader, Writer
from huffpack.core.elements.format cimport ElementLayout


cdef enum:
    LONGEST_LEAD = 255  # bytes before the first element of a block


cdef size_t in_whole_rows(size_t size, const ElementLayout* layout) noexcept nogil
cdef size_t elements_block_size(const ElementLayout* layout) noexcept nogil
cdef bint encode_elements(Writer* sink, const uint8_t* src, size_t size, size_t lead, const ElementLayout* layout,
                          int effort, uint8_t* scratch) noexcept nogil
cdef bint decode_elements(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil
