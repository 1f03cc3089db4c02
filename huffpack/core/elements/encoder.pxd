from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Writer
from huffpack.core.elements.format cimport Layout


cdef size_t elements_block_size(const Layout* layout) noexcept nogil
cdef bint encode_elements(Writer* sink, const uint8_t* src, size_t size, const Layout* layout,
                          uint8_t* scratch) noexcept nogil
