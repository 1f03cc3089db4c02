from libc.stdint cimport uint8_t

from huffpack.core.contexts.parts cimport Model, Part


cdef size_t least_plain_length(const uint8_t* src, size_t n) noexcept nogil
cdef size_t least_length(const Part* part, const Model* model) noexcept nogil
