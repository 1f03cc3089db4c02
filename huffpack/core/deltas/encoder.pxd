from libc.stdint cimport uint8_t, uint32_t

from huffpack.core.base.payload cimport Writer
from huffpack.core.deltas.format cimport Reference


# Elements, and as many of the base.
cdef struct Pair:
    const uint8_t* src
    const uint8_t* partner
    size_t size
    unsigned width
    unsigned mantissa  # bits, for floats; otherwise 0
    bint is_live  # another thread or process may write to either side meanwhile
    Reference reference  # but for its CRC


cdef size_t deltas_bound(size_t size) noexcept nogil
cdef size_t delta_encoder_scratch(size_t size) noexcept nogil
cdef uint32_t encode_deltas(Writer* sink, Pair pair, uint8_t* scratch) noexcept nogil
