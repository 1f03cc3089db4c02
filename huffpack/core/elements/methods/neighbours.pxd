from libc.stdint cimport uint8_t

from huffpack.core.elements.format cimport ElementLayout
from huffpack.core.elements.lists cimport ListDecoder, ListEncoder, Outcome
from huffpack.core.elements.survey cimport Survey


cdef int choose_differences(const uint8_t* src, size_t n, const ElementLayout* layout,
                            size_t* distances) noexcept nogil
cdef bint put_subtraction(ListEncoder* this, size_t distance) noexcept nogil
cdef bint put_differences(ListEncoder this, const size_t* distances, int rounds) noexcept nogil
cdef Outcome try_wide_columns(const ListEncoder* this, Survey* found) noexcept nogil
cdef Outcome try_narrow_columns(const ListEncoder* this, Survey* found) noexcept nogil
cdef Outcome try_differences(const ListEncoder* this, Survey* found) noexcept nogil
cdef bint decode_columns(ListDecoder this) noexcept nogil
cdef bint decode_differences(ListDecoder this) noexcept nogil
