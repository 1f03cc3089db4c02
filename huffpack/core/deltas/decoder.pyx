"""Decodes a block of deltas. Every function is False on an invalid payload.

The streams are decoded first. All the rest is done a tile at a time, so that it stays in the first-level cache.
"""

from libc.stdint cimport uintptr_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport load32, load64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.payload cimport Upcoming, fetch, take_description
from huffpack.core.deltas.format cimport (
    MAX_PLANE_CLASSES,
    MAX_WIDTH,
    REFERENCE_SIZE,
    UNCHANGED,
    classify,
    is_element,
    reference_check,
)
from huffpack.core.streams.guided cimport Parts, guided_scratch, is_used_up, parts_size, read_parts


cdef enum:
    TILE = 2048  # elements

cdef struct Plane:
    Parts parts  # none for zeros, and one for a plain stream
    uint8_t first  # the exponent of class 0


cdef size_t delta_decoder_scratch(size_t size) noexcept nogil:
    return (MAX_WIDTH + 1) * TILE + size + MAX_WIDTH * parts_size(1) + guided_scratch(size)


cdef bint read_reference(const uint8_t* payload, size_t stored, size_t size, Reference* reference) noexcept nogil:
    if stored < REFERENCE_SIZE or load32(payload + REFERENCE_SIZE - 4) != reference_check(payload, size):
        return False
    reference[0] = Reference(load32(payload), load64(payload + 4), load32(payload + 12))
    return True


cdef bint read_plane(Reader* source, Plane* plane, size_t n, bint is_float, uint8_t* scratch) noexcept nogil:
    cdef const uint8_t* field = take_description(source, 1)
    if not field:
        return False
    cdef unsigned count = field[0]
    if count > 1:
        field = take_description(source, 1)
        if not field or not is_float or count > MAX_PLANE_CLASSES:
            return False
        plane.first = field[0]
    return read_parts(source, &plane.parts, n, count, scratch)


cdef const uint8_t* next_bytes(Plane* plane, const uint8_t* exponents, size_t n, uint8_t* tile) noexcept nogil:
    """The plane's next n bytes. `tile` is its own, and starts as zeros."""
    cdef Parts* parts = &plane.parts
    if parts.count == 1:
        parts.at[0] += n
        return parts.at[0] - n
    if parts.count:
        classify(exponents, n, plane.first, parts.count, tile)
        kernel.gather(tile, n, parts.count, parts.at, tile)
    return tile


cdef bint decode_deltas(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil:
    """Writes exactly `size` bytes. The reference has already led to source.partner."""
    cdef const uint8_t* fields = take_description(source, REFERENCE_SIZE + 2)
    if not fields:
        return False
    cdef unsigned k, width = fields[REFERENCE_SIZE], mantissa = fields[REFERENCE_SIZE + 1]
    if width == UNCHANGED:
        memcpy(dst, source.partner, size)
        return not mantissa
    if not is_element(width, mantissa) or size % width:
        return False
    cdef size_t count, done = 0, n = size // width
    cdef uint8_t* exponents = scratch + width * TILE
    cdef Plane planes[MAX_WIDTH]
    for k in range(width):
        if not read_plane(source, planes + k, n, mantissa != 0, exponents + TILE + k * parts_size(n)):
            return False
    memset(scratch, 0, width * TILE)
    cdef const uint8_t* partner
    cdef const uint8_t* tiles[MAX_WIDTH]
    cdef Upcoming upcoming = Upcoming(<uintptr_t>source.partner + width * TILE, <uintptr_t>source.partner + size)
    while done < n:
        count, partner = min(n - done, <size_t>TILE), source.partner + done * width
        if mantissa:
            kernel.exponents(partner, count, width, mantissa, exponents)
        for k in range(width):
            fetch(&upcoming, TILE)
            tiles[k] = next_bytes(planes + k, exponents, count, scratch + k * TILE)
        kernel.add_deltas(tiles, partner, count, width, mantissa != 0, dst + done * width)
        done += count
    for k in range(width):
        if not is_used_up(&planes[k].parts):
            return False
    return True
