from libc.stdint cimport uint64_t

from huffpack.core.elements.lists cimport ListDecoder, ListEncoder, Outcome
from huffpack.core.elements.survey cimport Survey


cdef bint put_exceptions(ListEncoder this, uint64_t common) noexcept nogil
cdef Outcome try_exceptions(const ListEncoder* this, Survey* found) noexcept nogil
cdef Outcome try_few_exceptions(const ListEncoder* this, Survey* found) noexcept nogil
cdef bint decode_exceptions(ListDecoder this) noexcept nogil
