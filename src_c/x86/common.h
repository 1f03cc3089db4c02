/* What the x86 kernels have in common. The including file defines KERNEL, its target attribute. */
#ifndef HP_X86_COMMON_H
#define HP_X86_COMMON_H

#include <immintrin.h>

#define CRC_BYTE _mm_crc32_u8
#define CRC_WORD _mm_crc32_u64
#include "../streams/crc32c.h"
#include "../streams/histogram.h"

KERNEL static void histogram(const uint8_t *src, size_t n, uint32_t *counts) { hp_histogram(src, n, counts); }

KERNEL HP_INLINE size_t ones(uint64_t bits) { return (size_t)_mm_popcnt_u64(bits); }

KERNEL HP_INLINE unsigned largest_byte(__m128i m) {
    m = _mm_max_epu8(m, _mm_srli_epi16(m, 8));
    return ~(unsigned)_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_andnot_si128(m, _mm_set1_epi16(0xFF)))) & 0xFF;
}

#endif
