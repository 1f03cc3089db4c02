"""The method "range": takes away the least element, and the low bits that never change.

What is left is what predictors work on: unsigned, and in at most 4 bytes.
"""

from libc.stdint cimport uint8_t

from huffpack.core.base.bits cimport lowest_bit
from huffpack.core.base.kernels cimport Extent, kernel
from huffpack.core.elements.format cimport RANGE, carve
from huffpack.core.elements.lists cimport decode_inner, derived, put_field, put_method, read_field


cdef enum:
    WIDEST = 4  # bytes in an element of the inner list


cdef Range range_of(const ListEncoder* this) noexcept nogil:
    """The elements are taken as signed if that makes the range shorter."""
    cdef Extent extent
    kernel.find_extent(this.src, this.n, this.layout.width, &extent)
    cdef int is_signed = extent.most[1] - extent.least[1] < extent.most[0] - extent.least[0]
    cdef unsigned shift = lowest_bit(extent.changing) if extent.changing else 0
    return Range(extent.least[is_signed] ^ <uint64_t>is_signed << 8 * this.layout.width - 1,
                 extent.most[is_signed] - extent.least[is_signed] >> shift, shift)


cdef bint put_narrowing(ListEncoder* this, const Range* found) noexcept nogil:
    """Writes all but the inner list, which `this` becomes. The top must fit its elements."""
    cdef unsigned width = this.layout.width
    cdef uint8_t* narrowed = carve(&this.scratch, this.n * min(width, <unsigned>WIDEST))
    if not (put_method(this, RANGE, found.shift, 1) and put_field(this, found.base, width)):
        return False
    kernel.narrow(this.src, this.n, width, found.base, found.shift, narrowed)
    this[0] = derived(this[0], narrowed, this.tries)
    this.layout.width = min(width, <unsigned>WIDEST)
    return True


cdef bint decode_range(ListDecoder this) noexcept nogil:
    cdef uint64_t shift, base
    cdef unsigned width = this.width
    if not (read_field(this.source, 1, &shift) and read_field(this.source, width, &base)) or shift >= 8 * width:
        return False
    this.width = min(width, <unsigned>WIDEST)
    cdef uint8_t* narrowed = carve(&this.scratch, this.n * this.width)
    cdef Extent extent
    if not decode_inner(this, narrowed, this.n):
        return False
    if shift:  # a bit that it shifted out would escape the block's check
        kernel.find_extent(narrowed, this.n, this.width, &extent)
        if extent.most[0] >> 8 * width - shift:
            return False
    kernel.widen(narrowed, this.n, width, base, shift, this.dst)
    return True
