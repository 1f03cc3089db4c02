/* The primitives of vectors.h, for avx512.c. */

KERNEL HP_INLINE uint64_t differing(const uint8_t *a, const uint8_t *b) {
    return _mm512_cmpneq_epi8_mask(load(a), load(b));
}
KERNEL HP_INLINE uint32_t same_half(const uint8_t *a, const uint8_t *b) {
    return _mm256_cmpeq_epi8_mask(load_half(a), load_half(b));
}
KERNEL HP_INLINE uint64_t at_least(const uint8_t *p, unsigned mask, unsigned least) {
    return _mm512_cmpge_epu8_mask(_mm512_and_si512(load(p), bytes_of(mask)), bytes_of(least));
}
KERNEL HP_INLINE uint64_t local_minima(const uint8_t *p, int before, int after) {
    __m512i least = load(p);
    for (int k = -before; k <= after; k++) least = k ? _mm512_min_epu8(least, load(p + k)) : least;
    return _mm512_cmpeq_epi8_mask(least, load(p));
}

enum { LANES = 16 };
typedef __m512i lanes;
typedef __mmask16 choice;

#define lanes_load(p) _mm512_loadu_si512(p)
#define lanes_store(p, v) _mm512_storeu_si512(p, v)
#define lanes_of(value) _mm512_set1_epi32((int)(value))
#define lanes_count() _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define lanes_add _mm512_add_epi32
#define lanes_sub _mm512_sub_epi32
#define lanes_mul _mm512_mullo_epi32
#define lanes_and _mm512_and_si512
#define lanes_or _mm512_or_si512
#define lanes_xor _mm512_xor_si512
#define lanes_min _mm512_min_epi32
#define lanes_max _mm512_max_epi32
#define lanes_left(v, bits) _mm512_sllv_epi32(v, lanes_of(bits))
#define lanes_right(v, bits) _mm512_srlv_epi32(v, lanes_of(bits))
#define is_more _mm512_cmpgt_epi32_mask
#define is_equal _mm512_cmpeq_epi32_mask
#define both _kand_mask16
#define either _kor_mask16
#define unless(c, d) _kandn_mask16(d, c)
#define lanes_if(c, yes, no) _mm512_mask_blend_epi32(c, no, yes)
#define bits_of(c) ((unsigned)(c))

KERNEL HP_INLINE lanes lanes_log2(lanes v) { return lanes_xor(_mm512_lzcnt_epi32(v), lanes_of(31)); }

KERNEL HP_INLINE lanes lanes_words(const uint8_t *p) {
    const lanes places = lanes_add(lanes_mul(lanes_count(), lanes_of(0x01010101)), lanes_of(0x03020100));
    return _mm512_permutexvar_epi8(places, _mm512_castsi256_si512(load_half(p)));
}

KERNEL HP_INLINE lanes lanes_highest_before(lanes v, lanes *highest) {
    const lanes zero = _mm512_setzero_si512(), before = *highest;
    v = lanes_max(v, _mm512_alignr_epi32(v, zero, 15));
    v = lanes_max(v, _mm512_alignr_epi32(v, zero, 14));
    v = lanes_max(v, _mm512_alignr_epi32(v, zero, 12));
    v = lanes_max(v, _mm512_alignr_epi32(v, zero, 8));
    *highest = lanes_max(before, _mm512_permutexvar_epi32(lanes_of(15), v));
    return lanes_max(before, _mm512_alignr_epi32(v, zero, 15));
}

KERNEL HP_INLINE void keep(uint32_t *p, lanes v, uint64_t bits) {
    lanes_store(p, _mm512_mask_compress_epi32(v, (choice)bits, v));
}

KERNEL HP_INLINE void keep_bytes(uint8_t *p, lanes v, unsigned bits) {
    const lanes kept = _mm512_mask_compress_epi32(v, (choice)bits, v);
    _mm_storeu_si128((__m128i *)p, _mm512_cvtepi32_epi8(kept));
}
