from libc.stdint cimport uint8_t

from huffpack.core.elements.format cimport ElementLayout


cdef bint find_noise(const uint8_t* src, size_t size, const ElementLayout* layout, bint* is_noise) noexcept nogil
cdef size_t size_in_phase(const uint8_t* src, size_t size, const ElementLayout* layout) noexcept nogil
