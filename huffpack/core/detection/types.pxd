from libc.stdint cimport uint64_t

from huffpack.core.detection.sample cimport Sample


cdef struct ElementType:
    unsigned width
    unsigned phase  # where elements start, modulo their width
    unsigned mantissa  # bits, for floats; otherwise 0
    bint swapped  # big-endian


cdef ElementType find_type(const Sample* sample, unsigned widest, uint64_t position) noexcept nogil
