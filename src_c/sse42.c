/* The kernel for x86-64-v2: CPUs from 2008 on that lack AVX2, and virtual machines that hide it. That level has no
 * carry-less multiplication. */
#include "kernels.h"

#ifdef HP_X86
#define KERNEL HP_TARGET("sse4.2,popcnt")
#include "x86/common.h"
#include "streams/shuffles.h"

typedef __m128i wide;
#define V(name) _mm_##name
#define WHOLE(name) _mm_##name##_si128
#define AS_FLOATS _mm_castsi128_ps
KERNEL HP_INLINE wide load_in_each(const void *p) { return _mm_loadu_si128((const __m128i *)p); }
#include "lanes/x86.h"

#define lanes_left(v, bits) _mm_slli_epi32(v, (int)(bits))
#define lanes_right(v, bits) _mm_srli_epi32(v, (int)(bits))

KERNEL HP_INLINE lanes lanes_highest_before(lanes v, lanes *highest) {
    const lanes before = *highest;
    v = lanes_max(v, _mm_slli_si128(v, 4));
    v = lanes_max(v, _mm_slli_si128(v, 8));
    *highest = lanes_max(before, _mm_shuffle_epi32(v, 0xFF));
    return lanes_max(before, _mm_slli_si128(v, 4));
}

KERNEL HP_INLINE void keep(uint32_t *p, lanes v, uint64_t bits) {
    lanes_store(p, _mm_shuffle_epi8(v, load(set_words[bits])));
}

KERNEL HP_INLINE void keep_bytes(uint8_t *p, lanes v, unsigned bits) {
    hp_store32(p, (uint32_t)_mm_cvtsi128_si32(_mm_shuffle_epi8(v, _mm_slli_epi32(places_of(bits), 2))));
}

KERNEL HP_INLINE void move_half(uint8_t *dst, const uint8_t *src) {
    const wide low = load(src), high = load(src + 16);
    store(dst, low);
    store(dst + 16, high);
}

#define across_lanes(v) (v)
#define halves_across_lanes(v) (v)
#include "x86/planes.h"

#define load_halves(low, high) ((void)(high), load(low))
#define store_halves(low, high, v) ((void)(high), store(low, v))
#define max_of_halves(v) (v)
KERNEL HP_INLINE wide close_gaps(wide v, unsigned gap) {
    const wide lower = _mm_blend_epi16(v, _mm_setzero_si128(), 0xCC);
    return _mm_or_si128(lower, _mm_srli_epi64(_mm_xor_si128(v, lower), (int)gap));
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

const hp_kernels hp_sse42 = {
    "sse42", prepare, crc32c, copy_with_crc32c, histogram, map, split, sift, pack, count, unpack, merge, spread,
    HP_ELEMENT_KERNELS, HP_DELTA_KERNELS, HP_MATCH_KERNELS, HP_GUIDE_KERNELS, HP_PREDICTION_KERNELS,
};
#endif
