/* What the x86 kernels have in common. The including file defines KERNEL, its target attribute. */
#ifndef HP_X86_H
#define HP_X86_H

#include <immintrin.h>

#define CRC_BYTE _mm_crc32_u8
#define CRC_WORD _mm_crc32_u64
#define CARRYLESS_MULTIPLY(a, b) \
    (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi32_si128((int)(a)), _mm_cvtsi32_si128((int)(b)), 0))
#include "crc32c.h"
#include "histogram.h"

KERNEL static void histogram(const uint8_t *src, size_t n, uint32_t *counts) { hp_histogram(src, n, counts); }

KERNEL HP_INLINE size_t ones(uint64_t bits) { return (size_t)_mm_popcnt_u64(bits); }

KERNEL HP_INLINE __m256i load_half(const uint8_t *p) { return _mm256_loadu_si256((const __m256i *)p); }
KERNEL HP_INLINE void move_half(uint8_t *dst, const uint8_t *src) {
    _mm256_storeu_si256((__m256i *)dst, load_half(src));
}

KERNEL HP_INLINE unsigned largest_byte(__m256i v) {
    __m128i m = _mm_max_epu8(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    m = _mm_max_epu8(m, _mm_srli_epi16(m, 8));
    return ~(unsigned)_mm_cvtsi128_si32(_mm_minpos_epu16(_mm_andnot_si128(m, _mm_set1_epi16(0xFF)))) & 0xFF;
}

#endif
