from libc.stdint cimport uint64_t

from huffpack.core.elements.format cimport ElementLayout


cdef void set_type(ElementLayout* layout, char order, char kind, uint64_t size) noexcept nogil
cdef void set_shape(ElementLayout* layout, const uint64_t* shape, size_t axes) noexcept nogil
