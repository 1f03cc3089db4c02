# What the encoder and the decoder of deltas share (docs/format-bases.md).
#
# A block's *partner* is as many bytes of the base as the block holds. Each element's difference from its partner is cut
# into planes of one byte. A float changes by more steps the smaller it is, so the partner's exponent guides each plane.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base cimport kernels
from huffpack.core.base.bits cimport store32
from huffpack.core.base.payload cimport round_up
from huffpack.core.streams.guided cimport guided_scratch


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

# The lists of one block, each with a margin.
cdef struct Planes:
    uint8_t* plane[MAX_WIDTH]
    uint8_t* exponents
    uint8_t* classes
    uint8_t* rest  # guided_scratch(n)


cdef inline bint is_element(unsigned width, unsigned mantissa) noexcept nogil:
    return width in (1, 2, 4, 8) and mantissa <= 8 * width - 2


# The odd length keeps the lists from sharing the same cache sets.
cdef inline size_t list_room(size_t n) noexcept nogil:
    return round_up(n, 4096) + 3 * kernels.MARGIN


cdef inline size_t planes_scratch(size_t size) noexcept nogil:
    return 3 * size + (MAX_WIDTH + 2) * list_room(1) + guided_scratch(size)


cdef inline void lay_out(Planes* planes, size_t n, unsigned width, uint8_t* scratch) noexcept nogil:
    cdef unsigned k
    for k in range(width):
        planes.plane[k] = scratch + k * list_room(n)
    planes.exponents = scratch + width * list_room(n)
    planes.classes = planes.exponents + list_room(n)
    planes.rest = planes.classes + list_room(n)


# The exponents from `first` on have a class each. Those beyond either end share the class at that end.
cdef inline void classify(Planes* planes, size_t n, int first, int count) noexcept nogil:
    cdef uint8_t table[256]
    cdef int exponent
    for exponent in range(256):
        table[exponent] = min(max(exponent - first, 0), count - 1)
    kernels.kernel.map(planes.exponents, round_up(n, kernels.STEP), table, planes.classes)


# The last field of a reference. It can be checked without the base, which tells a damaged block from a wrong base.
cdef inline uint32_t reference_check(const uint8_t* fields, size_t size) noexcept nogil:
    cdef uint8_t stored_size[4]
    store32(stored_size, size)
    return kernels.kernel.crc32c(kernels.kernel.crc32c(0, fields, REFERENCE_SIZE - 4), stored_size, 4)
