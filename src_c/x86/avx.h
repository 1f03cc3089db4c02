/* What the AVX2 and AVX-512 kernels have in common, besides x86/common.h. */
#ifndef HP_X86_AVX_H
#define HP_X86_AVX_H

#define CARRYLESS_MULTIPLY(a, b) \
    (uint64_t)_mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi32_si128((int)(a)), _mm_cvtsi32_si128((int)(b)), 0))
#include "common.h"

KERNEL HP_INLINE __m256i load_half(const uint8_t *p) { return _mm256_loadu_si256((const __m256i *)p); }
KERNEL HP_INLINE void move_half(uint8_t *dst, const uint8_t *src) {
    _mm256_storeu_si256((__m256i *)dst, load_half(src));
}

KERNEL HP_INLINE __m128i max_of_halves(__m256i v) {
    return _mm_max_epu8(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
}

#endif
