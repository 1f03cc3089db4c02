# What the encoder and the decoder of context-coded blocks share (docs/format-contexts.md).
#
# Each byte goes to the list of its context's class, and the lists are stored as ordinary streams. Decoding a byte then
# needs the one before it, so the bytes are first *woven*: several lanes take turns, and the CPU overlaps their waits.

from libc.stdint cimport uint8_t
from libc.string cimport memcpy


cdef extern from "baseline.h" nogil:
    enum:
        SQUARE "HP_SQUARE"
    void transpose "hp_transpose"(const uint8_t* src, size_t src_stride, uint8_t* dst, size_t dst_stride)

cdef enum:
    ORDER_BITS = 2
    MAX_CLASSES = 256
    MAX_LANES = 256
    USUAL_LANES = 32  # the fast loops are made for this many
    AT_ONCE = 8  # the fast loops find the places of this many bytes in the lists, and then move them
    MAX_TILE = 1 << 20
    LEAST_ORDER_2 = 4096  # bytes in a part, which must repay filling a map of all contexts
    CONTEXT_COUNT = 1 << 16
    BYTE_SET = 32  # bytes in a bitmap of byte values


cdef inline size_t context_at(const uint8_t* at, size_t lanes, int order) noexcept nogil:
    """Of a woven byte. Two zeros for each lane lie before its tile."""
    return (at - lanes)[0] if order == 1 else <size_t>(at - lanes)[0] << 8 | (at - 2 * lanes)[0]


cdef inline uint8_t* next_place(const uint8_t* at, size_t lanes, int order, const uint8_t* class_of,
                                uint8_t** cursors) noexcept nogil:
    """Where a woven byte lies in the list of its class, whose cursor moves on."""
    cdef uint8_t** cursor = cursors + class_of[context_at(at, lanes, order)]
    cursor[0] += 1
    return cursor[0] - 1


cdef inline bint has_bit(const uint8_t* bits, size_t i) noexcept nogil:
    return bits[i >> 3] >> (i & 7) & 1


cdef inline size_t list_members(const uint8_t* byte_set, uint8_t* members) noexcept nogil:
    cdef size_t value, n = 0
    for value in range(256):
        members[n] = <uint8_t>value
        n += has_bit(byte_set, value)
    return n


cdef inline void weave(const uint8_t* src, size_t n, size_t lanes, bint undo, uint8_t* dst) noexcept nogil:
    """Weaves a tile of n bytes, or restores one."""
    cdef size_t lane, step, line, square, length = n // lanes
    cdef size_t square_lanes = lanes - lanes % SQUARE, square_steps = length - length % 64
    # A cache line of each lane at a time: lanes that lie a power of two apart would evict each other.
    for line in range(square_steps // 64):
        for square in range(4 * square_lanes // SQUARE):
            lane, step = square // 4 * SQUARE, 64 * line + square % 4 * SQUARE
            if undo:
                transpose(src + step * lanes + lane, lanes, dst + lane * length + step, length)
            else:
                transpose(src + lane * length + step, length, dst + step * lanes + lane, lanes)
    for lane in range(lanes):
        for step in range(square_steps if lane < square_lanes else 0, length):
            if undo:
                dst[lane * length + step] = src[step * lanes + lane]
            else:
                dst[step * lanes + lane] = src[lane * length + step]
    memcpy(dst + lanes * length, src + lanes * length, n - lanes * length)
