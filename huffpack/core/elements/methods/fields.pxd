from huffpack.core.elements.lists cimport ListDecoder, ListEncoder, Outcome
from huffpack.core.elements.survey cimport Survey


cdef Outcome try_fields(const ListEncoder* this, Survey* found) noexcept nogil
cdef bint decode_fields(ListDecoder this) noexcept nogil
