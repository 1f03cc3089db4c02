/* The primitives of vectors.h, for avx2.c. */

KERNEL HP_INLINE uint32_t same_half(const uint8_t *a, const uint8_t *b) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(a), load(b)));
}
KERNEL HP_INLINE uint64_t differing(const uint8_t *a, const uint8_t *b) {
    return ~(same_half(a, b) | (uint64_t)same_half(a + 32, b + 32) << 32);
}
KERNEL HP_INLINE uint64_t at_least(const uint8_t *p, unsigned mask, unsigned least) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i += 32) { /* as in split() */
        __m256i carries = _mm256_avg_epu8(_mm256_and_si256(load(p + i), bytes_of(mask)), bytes_of(255 - least));
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(carries) << i;
    }
    return bits;
}
KERNEL HP_INLINE uint64_t local_minima(const uint8_t *p, int before, int after) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += 32) {
        __m256i least = load(p + i);
        for (int k = -before; k <= after; k++) least = k ? _mm256_min_epu8(least, load(p + i + k)) : least;
        bits |= (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(least, load(p + i))) << i;
    }
    return bits;
}

enum { LANES = 8 };
typedef __m256i lanes, choice;

#define lanes_load(p) _mm256_loadu_si256((const __m256i *)(p))
#define lanes_store(p, v) _mm256_storeu_si256((__m256i *)(p), v)
#define lanes_of(value) _mm256_set1_epi32((int)(value))
#define lanes_count() _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)
#define lanes_add _mm256_add_epi32
#define lanes_sub _mm256_sub_epi32
#define lanes_mul _mm256_mullo_epi32
#define lanes_and _mm256_and_si256
#define lanes_or _mm256_or_si256
#define lanes_xor _mm256_xor_si256
#define lanes_min _mm256_min_epi32
#define lanes_max _mm256_max_epi32
#define lanes_left(v, bits) _mm256_sllv_epi32(v, lanes_of(bits))
#define lanes_right(v, bits) _mm256_srlv_epi32(v, lanes_of(bits))
#define is_more _mm256_cmpgt_epi32
#define is_equal _mm256_cmpeq_epi32
#define both _mm256_and_si256
#define either _mm256_or_si256
#define unless(c, d) _mm256_andnot_si256(d, c)
#define lanes_if(c, yes, no) _mm256_blendv_epi8(no, yes, c)
#define bits_of(c) ((unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(c)))

/* By the exponent of a float. Halving keeps it positive, and clearing the second bit keeps it from rounding up. */
KERNEL HP_INLINE lanes lanes_log2(lanes v) {
    const lanes half = _mm256_andnot_si256(_mm256_srli_epi32(v, 2), _mm256_srli_epi32(v, 1));
    return _mm256_subs_epu16(_mm256_srli_epi32(_mm256_castps_si256(_mm256_cvtepi32_ps(half)), 23), lanes_of(126));
}

KERNEL HP_INLINE lanes lanes_words(const uint8_t *p) {
    return _mm256_shuffle_epi8(load_twice(p),
                               lanes_add(lanes_mul(lanes_count(), lanes_of(0x01010101)), lanes_of(0x03020100)));
}

KERNEL HP_INLINE lanes lanes_highest_before(lanes v, lanes *highest) {
    const lanes before = *highest;
    v = lanes_max(v, _mm256_slli_si256(v, 4));
    v = lanes_max(v, _mm256_slli_si256(v, 8));
    v = lanes_max(v, _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 1, 2, 3, 3, 3, 3, 3)));
    *highest = lanes_max(before, _mm256_permutevar8x32_epi32(v, lanes_of(7)));
    v = _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 0, 1, 2, 3, 4, 5, 6));
    return lanes_max(before, _mm256_blend_epi32(v, before, 1));
}

KERNEL HP_INLINE __m128i places_of(uint64_t bits) { return _mm_loadl_epi64((const __m128i *)set_places[bits]); }

KERNEL HP_INLINE void keep(uint32_t *p, lanes v, uint64_t bits) {
    lanes_store(p, _mm256_permutevar8x32_epi32(v, _mm256_cvtepu8_epi32(places_of(bits))));
}

KERNEL HP_INLINE void keep_bytes(uint8_t *p, lanes v, unsigned bits) {
    v = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(v, lanes_of(0x0C080400)),
                                    _mm256_setr_epi32(0, 4, 0, 0, 0, 0, 0, 0));
    _mm_storel_epi64((__m128i *)p, _mm_shuffle_epi8(_mm256_castsi256_si128(v), places_of(bits)));
}
