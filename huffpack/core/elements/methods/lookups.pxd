from libc.stdint cimport uint8_t

from huffpack.core.elements.lists cimport ListDecoder, ListEncoder, Outcome
from huffpack.core.elements.survey cimport Survey


cdef enum:
    LEAST_DICTIONARY = 64  # elements, below which a table of their values does not pay


cdef bint put_table(ListEncoder this, const uint8_t* values, size_t m) noexcept nogil
cdef Outcome try_float_lookup(const ListEncoder* this, Survey* found) noexcept nogil
cdef Outcome try_integer_lookup(const ListEncoder* this, Survey* found) noexcept nogil
cdef bint decode_lookup(ListDecoder this) noexcept nogil
