from libc.stdint cimport uint8_t

from huffpack.core.elements cimport Layout
from huffpack.core.payload cimport Sink


cdef size_t elements_block_size(const Layout* layout) noexcept nogil
cdef bint encode_elements(Sink* sink, const uint8_t* src, size_t size, const Layout* layout,
                          uint8_t* scratch) noexcept nogil
