/* The AVX2 kernel. It avoids PEXT and PDEP, which take hundreds of cycles on Zen 1 and 2. */
#include "kernels.h"

#ifdef HP_X86
#define KERNEL HP_TARGET("avx2,bmi,bmi2,popcnt,pclmul")
#include "x86/avx.h"
#include "streams/shuffles.h"

typedef __m256i wide;
#define V(name) _mm256_##name
#define WHOLE(name) _mm256_##name##_si256
#define AS_FLOATS _mm256_castsi256_ps
KERNEL HP_INLINE wide load_in_each(const void *p) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)p));
}
#include "lanes/x86.h"

#define lanes_left(v, bits) _mm256_sllv_epi32(v, lanes_of(bits))
#define lanes_right(v, bits) _mm256_srlv_epi32(v, lanes_of(bits))

KERNEL HP_INLINE lanes lanes_highest_before(lanes v, lanes *highest) {
    const lanes before = *highest;
    v = lanes_max(v, _mm256_slli_si256(v, 4));
    v = lanes_max(v, _mm256_slli_si256(v, 8));
    v = lanes_max(v, _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 1, 2, 3, 3, 3, 3, 3)));
    *highest = lanes_max(before, _mm256_permutevar8x32_epi32(v, lanes_of(7)));
    v = _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6));
    return lanes_max(before, _mm256_blend_epi32(v, before, 1));
}

KERNEL HP_INLINE void keep(uint32_t *p, lanes v, uint64_t bits) {
    lanes_store(p, _mm256_permutevar8x32_epi32(v, _mm256_cvtepu8_epi32(places_of(bits))));
}

KERNEL HP_INLINE void keep_bytes(uint8_t *p, lanes v, unsigned bits) {
    v = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(v, lanes_of(0x0C080400)),
                                    _mm256_setr_epi32(0, 4, 0, 0, 0, 0, 0, 0));
    _mm_storel_epi64((__m128i *)p, _mm_shuffle_epi8(_mm256_castsi256_si128(v), places_of(bits)));
}

KERNEL HP_INLINE wide across_lanes(wide v) {
    return _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}
KERNEL HP_INLINE wide halves_across_lanes(wide v) { return _mm256_permute4x64_epi64(v, 0xD8); }
#include "x86/planes.h"

KERNEL HP_INLINE wide load_halves(const uint8_t *low, const uint8_t *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}
KERNEL HP_INLINE void store_halves(uint8_t *low, uint8_t *high, wide v) {
    _mm_storeu_si128((__m128i *)low, _mm256_castsi256_si128(v));
    _mm_storeu_si128((__m128i *)high, _mm256_extracti128_si256(v, 1));
}
KERNEL HP_INLINE wide close_gaps(wide v, unsigned gap) {
    const wide by = _mm256_set1_epi64x(gap);
    return _mm256_srlv_epi64(_mm256_sllv_epi32(v, by), by);
}
#include "x86/streams.h"
#include "elements/running_sums.h"

#include "elements/elements.h"
#include "elements/deltas.h"
#include "matches/finding.h"
#include "matches/parsing.h"
#include "matches/sequences.h"
#include "streams/guides.h"
#include "prediction/prediction.h"

const hp_kernels hp_avx2 = {
    "avx2", prepare, crc32c, copy_with_crc32c, histogram, map, split, sift, pack, count, unpack, merge, spread,
    HP_ELEMENT_KERNELS, HP_DELTA_KERNELS, HP_MATCH_KERNELS, HP_GUIDE_KERNELS, HP_PREDICTION_KERNELS,
};
#endif
