from libc.stdint cimport uint32_t

from huffpack.core.elements.lists cimport ListDecoder, ListEncoder


cdef bint is_image(const ListEncoder* this) noexcept nogil
cdef bint put_image(ListEncoder this, uint32_t top) noexcept nogil
cdef bint decode_image(ListDecoder this) noexcept nogil
