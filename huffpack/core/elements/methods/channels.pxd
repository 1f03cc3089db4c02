from libc.stdint cimport uint8_t

from huffpack.core.elements.lists cimport ListDecoder, ListEncoder


cdef enum:
    MOST_MIXED = 16  # channels


cdef bint put_mixing(ListEncoder* this) noexcept nogil
cdef bint decode_channels(ListDecoder this) noexcept nogil
