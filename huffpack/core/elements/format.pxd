# The constants and primitives that all methods of array elements share (docs/format-arrays.md).
#
# A payload is a *list* of elements. Most methods store a list by way of other, simpler lists, so both sides recurse.
# Each level takes its buffers from the front of the scratch memory, and hands the rest down.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from huffpack.core.base cimport kernels
from huffpack.core.base.bits cimport load16, load32, load64, store16, store32, store64
from huffpack.core.base.kernels cimport Window
from huffpack.core.base.payload cimport round_up
from huffpack.core.streams.format cimport STREAM_SCRATCH


# The byte that starts a list. These numbers are stored, so a new method goes last.
cdef enum ListMethod:
    AS_BYTES
    WINDOW
    DIFFERENCES
    COLUMNS
    EXCEPTIONS
    LOOKUP
    WORDS
    DECIMALS
    IMAGE
    SIGNAL
    CHANNELS
    RANGE
    FIELDS = 13

cdef enum:
    MAX_ELEMENTS_BLOCK = 1 << 22  # bytes
    MAX_LEVELS = 10  # lists inside one another
    COUNT_SIZE = 3  # bytes in a field that counts elements
    MAX_LOOKUP = 1 << 16  # entries
    PREDICTION_LEVEL = 3  # the level of compression from which images and signals are predicted
    LEAST_PREDICTED = kernels.LANES * kernels.LANES  # elements
    CELL_SCRATCH = 16  # bytes of work for each cell of a grid: two sets of cells take 12, and three lists of bytes


# What is known of an array before its values are seen. It guides the encoder; a block carries all that decoding needs.
cdef struct ElementLayout:
    unsigned width  # bytes in an element: 1, 2, 4 or 8; 0 for plain bytes
    unsigned mantissa  # bits, for floats; otherwise 0
    bint swapped  # big-endian
    bint is_record  # the channels are known to be unlike each other
    size_t channels  # elements in a pixel, a record or a short row
    size_t row  # elements from one to the one above it; 0 if there is none
    size_t plane  # elements from one to the same in the next slice of a volume; 0 if there is none


# The most cells, padding included, that the format allows in the grids of n elements.
cdef inline size_t most_cells(size_t n) noexcept nogil:
    return min(3 * n + (1 << 13), <size_t>1 << 21)


# No level holds more than 3 * size while it recurses. The last terms are for tables, and the deepest level's work.
cdef inline size_t elements_scratch(size_t size) noexcept nogil:
    size = min(size, <size_t>MAX_ELEMENTS_BLOCK)
    return STREAM_SCRATCH + MAX_LEVELS * (3 * size + 8192) + 3 * size + (4 << 20) + CELL_SCRATCH * most_cells(size)


# Takes `size` bytes and a margin. The odd length keeps large buffers from sharing the same cache sets.
cdef inline uint8_t* carve(uint8_t** scratch, size_t size) noexcept nogil:
    cdef uint8_t* taken = scratch[0]
    scratch[0] += round_up(size, 128) + kernels.MARGIN + 64
    return taken


cdef inline uint64_t get(const uint8_t* values, size_t i, unsigned width) noexcept nogil:
    if width <= 2:
        return load16(values + 2 * i) if width == 2 else values[i]
    return load32(values + 4 * i) if width == 4 else load64(values + 8 * i)


cdef inline void put(uint8_t* values, size_t i, unsigned width, uint64_t value) noexcept nogil:
    if width == 2:
        store16(values + 2 * i, value)
    elif width == 4:
        store32(values + 4 * i, value)
    elif width == 8:
        store64(values + 8 * i, value)
    else:
        values[i] = value


# Moves n elements, of which one side holds every `step`-th.
cdef inline void move_strided(uint8_t* dst, size_t dst_step, const uint8_t* src, size_t src_step, size_t n,
                              unsigned width) noexcept nogil:
    cdef size_t i
    if width == 1:
        for i in range(n):
            dst[i * dst_step] = src[i * src_step]
    elif width == 2:
        for i in range(n):
            memcpy(dst + 2 * i * dst_step, src + 2 * i * src_step, 2)
    elif width == 4:
        for i in range(n):
            memcpy(dst + 4 * i * dst_step, src + 4 * i * src_step, 4)
    else:
        for i in range(n):
            memcpy(dst + 8 * i * dst_step, src + 8 * i * src_step, 8)


cdef inline uint64_t all_ones(unsigned width) noexcept nogil:
    return ~<uint64_t>0 >> (64 - 8 * width)


# How far an element lies above the window's base.
cdef inline uint64_t offset_in(const Window* window, uint64_t x) noexcept nogil:
    if window.rotated:
        x = x << 1 | x >> (8 * window.width - 1)
    return (x - window.base) & all_ones(window.width)


cdef inline unsigned plane_bits(const Window* window, unsigned plane) noexcept nogil:
    return min(8, window.shift - 8 * plane)
