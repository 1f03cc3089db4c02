# What the encoder and the decoder of array elements share (docs/format-arrays.md).
#
# A payload is a *list* of elements. Most methods store a list by way of other, simpler lists, so both sides recurse.
# Each level takes its buffers from the front of the scratch memory, and hands the rest down.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from huffpack.core.base cimport kernels
from huffpack.core.base.bits cimport floor_log2, load16, load32, load64, prefetch, store16, store32, store64
from huffpack.core.base.kernels cimport Window
from huffpack.core.base.payload cimport round_up
from huffpack.core.streams.format cimport STREAM_SCRATCH


cdef enum ListMethod:
    AS_BYTES
    WINDOW
    DIFFERENCES
    COLUMNS
    EXCEPTIONS
    LOOKUP
    WORDS

cdef enum:
    MAX_ELEMENTS_BLOCK = 1 << 22  # bytes
    MAX_LEVELS = 10  # lists inside one another
    SWAPPED = 4  # in the payload's first byte
    ROTATED = 0x80  # in the byte that gives a window's shift
    COUNT_SIZE = 3
    MAX_LOOKUP = 1 << 16  # entries
    TIERS = 32
    MAX_CLASS_BITS = 14  # so that four indices fit one load
    # Bytes of elements that go through all the steps of a window together. Memory is asked for a tile at a time, and
    # a longer burst of requests than the CPU can keep under way would stall it.
    TILE = 1024
    AHEAD = 2048  # elements between the one in hand and the one that is being fetched


# What is known of an array before its values are seen. It guides the encoder; a block carries all that decoding needs.
cdef struct Layout:
    unsigned width  # bytes in an element: 1, 2, 4 or 8; 0 for plain bytes
    unsigned mantissa  # bits, for floats; otherwise 0
    bint swapped  # big-endian
    bint is_record  # the channels are known to be unlike each other
    size_t channels  # elements in a pixel, a record or a short row
    size_t row  # elements from one to the one above it; 0 if there is none

# How the values of a vocabulary fall into classes. In the order of the classes, they are by tier and then as listed.
cdef struct Classes:
    unsigned count
    uint32_t tier_start[TIERS]
    uint8_t first_class[TIERS]
    uint32_t start[256]
    uint8_t bits[256]


# No level holds more than 3 * size while it recurses. The last term is for tables, and for the deepest level's work.
cdef inline size_t elements_scratch(size_t size) noexcept nogil:
    size = min(size, <size_t>MAX_ELEMENTS_BLOCK)
    return STREAM_SCRATCH + MAX_LEVELS * (3 * size + 8192) + 3 * size + (4 << 20)


# Takes `size` bytes and a margin. The odd length keeps large buffers from sharing the same cache sets.
cdef inline uint8_t* carve(uint8_t** scratch, size_t size) noexcept nogil:
    cdef uint8_t* taken = scratch[0]
    scratch[0] += round_up(size, 128) + kernels.MARGIN + 64
    return taken


# Asks for the n elements, of `bits` each, that lie AHEAD of a tile. The CPU's own prefetcher stops at every page.
cdef inline void fetch_ahead(const uint8_t* tile, size_t n, size_t bits) noexcept nogil:
    cdef size_t line
    for line in range((n * bits + 511) // 512):
        prefetch(tile + AHEAD // 8 * bits + 64 * line)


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


cdef inline uint64_t all_ones(unsigned width) noexcept nogil:
    return ~<uint64_t>0 >> (64 - 8 * width)


# How far an element lies above the window's base.
cdef inline uint64_t offset_in(const Window* window, uint64_t x) noexcept nogil:
    if window.rotated:
        x = x << 1 | x >> (8 * window.width - 1)
    return (x - window.base) & all_ones(window.width)


cdef inline unsigned plane_bits(const Window* window, unsigned plane) noexcept nogil:
    return min(8, window.shift - 8 * plane)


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


# Cuts each tier into powers of two, largest first. False for a tier that does not exist, or more than 256 classes.
cdef inline bint form_classes(Classes* classes, const uint8_t* tiers, size_t m) noexcept nogil:
    cdef uint32_t sizes[256]
    cdef uint32_t tier, left, bits, placed = 0
    for tier in range(256):
        sizes[tier] = 0
    kernels.kernel.histogram(tiers, m, sizes)
    classes.count = 0
    for tier in range(TIERS):
        classes.tier_start[tier], classes.first_class[tier], left = placed, classes.count, sizes[tier]
        while left:
            if classes.count == 256:
                return False
            bits = min(floor_log2(left), <unsigned>MAX_CLASS_BITS)
            classes.start[classes.count], classes.bits[classes.count] = placed, bits
            classes.count += 1
            placed += 1 << bits
            left -= 1 << bits
    return placed == m
