# Integer primitives. Loads and stores are little-endian and need no alignment.

from libc.stdint cimport uint16_t, uint32_t, uint64_t


cdef extern from "bits.h" nogil:
    unsigned floor_log2 "hp_floor_log2"(uint64_t positive)
    unsigned lowest_bit "hp_lowest_bit"(uint64_t positive)
    uint64_t swap64 "hp_swap64"(uint64_t x)
    void prefetch "hp_prefetch"(const void* p)
    uint16_t load16 "hp_load16"(const void* p)
    uint32_t load32 "hp_load32"(const void* p)
    uint64_t load64 "hp_load64"(const void* p)
    void store16 "hp_store16"(void* p, uint16_t x)
    void store32 "hp_store32"(void* p, uint32_t x)
    void store64 "hp_store64"(void* p, uint64_t x)

cdef enum:
    LOG_UNIT = 1024  # fine_log2() counts in these fractions


cdef inline int fine_log2(uint32_t positive) noexcept nogil:
    """A parabola joins the powers of two, which is right to 0.008 bits."""
    cdef uint32_t whole = floor_log2(positive), fraction = (positive << 31 - whole >> 16) & 0x7FFF
    fraction += (fraction * (0x8000 - fraction) >> 15) * 355 // 1024
    return whole * LOG_UNIT + fraction // (0x8000 // LOG_UNIT)
