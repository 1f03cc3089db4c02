"""Decodes a block of deltas. Every function is False on an invalid payload."""

from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport load32, load64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.payload cimport take_description
from huffpack.core.deltas.format cimport (
    MAX_PLANE_CLASSES,
    REFERENCE_SIZE,
    UNCHANGED,
    Planes,
    classify,
    is_element,
    lay_out,
    reference_check,
)
from huffpack.core.streams.decoder cimport decode_stream
from huffpack.core.streams.guided cimport decode_guided


cdef bint read_reference(const uint8_t* payload, size_t stored, size_t size, Reference* reference) noexcept nogil:
    if stored < REFERENCE_SIZE or load32(payload + REFERENCE_SIZE - 4) != reference_check(payload, size):
        return False
    reference[0] = Reference(load32(payload), load64(payload + 4), load32(payload + 12))
    return True


cdef bint decode_plane(Reader* source, Planes* planes, uint8_t* dst, size_t n, bint is_float) noexcept nogil:
    cdef const uint8_t* field = take_description(source, 1)
    if not field:
        return False
    cdef unsigned count = field[0]
    if count == 0:
        memset(dst, 0, n)
        return True
    if count == 1:
        return decode_stream(source, dst, n, planes.rest)
    field = take_description(source, 1)
    if not field or not is_float or count > MAX_PLANE_CLASSES:
        return False
    classify(planes, n, field[0], count)
    return decode_guided(source, dst, planes.classes, n, count, planes.rest)


cdef bint decode_deltas(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil:
    """Writes exactly `size` bytes, using planes_scratch(size). The reference has already led to source.partner."""
    cdef const uint8_t* fields = take_description(source, REFERENCE_SIZE + 2)
    if not fields:
        return False
    cdef unsigned k, width = fields[REFERENCE_SIZE], mantissa = fields[REFERENCE_SIZE + 1]
    if width == UNCHANGED:
        memcpy(dst, source.partner, size)
        return not mantissa
    if not is_element(width, mantissa) or size % width:
        return False
    cdef size_t n = size // width
    cdef Planes planes
    lay_out(&planes, n, width, scratch)
    if mantissa:
        kernel.exponents(source.partner, n, width, mantissa, planes.exponents)
    for k in range(width):
        if not decode_plane(source, &planes, planes.plane[k], n, mantissa != 0):
            return False
    kernel.add_deltas(<const uint8_t**>planes.plane, source.partner, n, width, mantissa != 0, dst)
    return True
