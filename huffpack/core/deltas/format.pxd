# What the encoder and the decoder of deltas share (docs/format-bases.md).
#
# A block's *partner* is as many bytes of the base as the block holds. Each element's difference from its partner is cut
# into planes of one byte. A float changes by more steps the smaller it is, so the partner's exponent guides each plane.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base cimport kernels
from huffpack.core.base.bits cimport store32


cdef enum:
    REFERENCE_SIZE = 20
    UNCHANGED = 0  # in place of a width
    MAX_WIDTH = 8
    MAX_PLANE_CLASSES = 16

# Where a block's partner lies.
cdef struct Reference:
    uint32_t key  # of a file of the base
    uint64_t offset
    uint32_t crc


cdef inline bint is_element(unsigned width, unsigned mantissa) noexcept nogil:
    return width in (1, 2, 4, 8) and mantissa <= 8 * width - 2


# The exponents from `first` on have a class each. Those beyond either end share the class at that end.
cdef inline void classify(const uint8_t* exponents, size_t n, uint8_t first, uint8_t count,
                          uint8_t* classes) noexcept nogil:
    cdef uint8_t above, last = count - 1
    cdef size_t i
    for i in range(n):
        above = max(exponents[i], first) - first
        classes[i] = min(above, last)


# The last field of a reference. It can be checked without the base, which tells a damaged block from a wrong base.
cdef inline uint32_t reference_check(const uint8_t* fields, size_t size) noexcept nogil:
    cdef uint8_t stored_size[4]
    store32(stored_size, size)
    return kernels.kernel.crc32c(kernels.kernel.crc32c(0, fields, REFERENCE_SIZE - 4), stored_size, 4)
