from libc.stdint cimport uint8_t

from huffpack.core.contexts.parts cimport Model, Part


cdef void weave_part(Part* part, const uint8_t* src) noexcept nogil
cdef bint learn_order_1(const Part* part, Model* model) noexcept nogil
cdef bint learn_order_2(const Part* part, Model* model) noexcept nogil
