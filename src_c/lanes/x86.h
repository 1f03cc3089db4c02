/* The primitives of vectors.h that sse42.c and avx2.c share. Each of those adds the few that cross a vector's halves.
 *
 * The including file defines the type `wide`, V(name) for its intrinsics and WHOLE(name) for those that take it as one
 * integer, AS_FLOATS(v), and load_in_each(p), which puts the same 16 bytes in each half.
 */
#ifndef HP_LANES_X86_H
#define HP_LANES_X86_H

enum { BYTES = sizeof(wide) };

KERNEL HP_INLINE wide load(const uint8_t *p) { return WHOLE(loadu)((const wide *)p); }
KERNEL HP_INLINE void store(uint8_t *p, wide v) { WHOLE(storeu)((wide *)p, v); }
KERNEL HP_INLINE wide bytes_of(unsigned value) { return V(set1_epi8)((char)value); }
KERNEL HP_INLINE uint32_t top_bits(wide v) { return (uint32_t)V(movemask_epi8)(v); }

KERNEL HP_INLINE uint64_t same_in(const uint8_t *a, const uint8_t *b, unsigned n) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < n; i += BYTES) bits |= (uint64_t)top_bits(V(cmpeq_epi8)(load(a + i), load(b + i))) << i;
    return bits;
}
KERNEL HP_INLINE uint32_t same_half(const uint8_t *a, const uint8_t *b) { return (uint32_t)same_in(a, b, 32); }
KERNEL HP_INLINE uint64_t differing(const uint8_t *a, const uint8_t *b) { return ~same_in(a, b, 64); }
KERNEL HP_INLINE uint64_t at_least(const uint8_t *p, unsigned mask, unsigned least) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i += BYTES) { /* as in split() */
        wide carries = V(avg_epu8)(WHOLE(and)(load(p + i), bytes_of(mask)), bytes_of(255 - least));
        bits |= (uint64_t)top_bits(carries) << i;
    }
    return bits;
}
KERNEL HP_INLINE uint64_t local_minima(const uint8_t *p, int before, int after) {
    uint64_t bits = 0;
    for (int i = 0; i < 64; i += BYTES) {
        wide least = load(p + i);
        for (int k = -before; k <= after; k++) least = k ? V(min_epu8)(least, load(p + i + k)) : least;
        bits |= (uint64_t)top_bits(V(cmpeq_epi8)(least, load(p + i))) << i;
    }
    return bits;
}

enum { LANES = BYTES / 4 };
static const uint32_t COUNTING[8] = {0, 1, 2, 3, 4, 5, 6, 7};
typedef wide lanes, choice;

#define lanes_load(p) WHOLE(loadu)((const wide *)(p))
#define lanes_store(p, v) WHOLE(storeu)((wide *)(p), v)
#define lanes_of(value) V(set1_epi32)((int)(value))
#define lanes_count() lanes_load(COUNTING)
#define lanes_add V(add_epi32)
#define lanes_sub V(sub_epi32)
#define lanes_mul V(mullo_epi32)
#define lanes_and WHOLE(and)
#define lanes_or WHOLE(or)
#define lanes_xor WHOLE(xor)
#define lanes_min V(min_epi32)
#define lanes_max V(max_epi32)
#define is_more V(cmpgt_epi32)
#define is_equal V(cmpeq_epi32)
#define both WHOLE(and)
#define either WHOLE(or)
#define unless(c, d) WHOLE(andnot)(d, c)
#define lanes_if(c, yes, no) V(blendv_epi8)(no, yes, c)
#define bits_of(c) ((unsigned)V(movemask_ps)(AS_FLOATS(c)))

/* By the exponent of a float. Halving keeps it positive, and clearing the second bit keeps it from rounding up. */
KERNEL HP_INLINE lanes lanes_log2(lanes v) {
    const lanes half = WHOLE(andnot)(V(srli_epi32)(v, 2), V(srli_epi32)(v, 1));
    return V(subs_epu16)(V(srli_epi32)(WHOLE(castps)(V(cvtepi32_ps)(half)), 23), lanes_of(126));
}

KERNEL HP_INLINE lanes lanes_words(const uint8_t *p) {
    const lanes places = lanes_add(lanes_mul(lanes_count(), lanes_of(0x01010101)), lanes_of(0x03020100));
    return V(shuffle_epi8)(load_in_each(p), places);
}

KERNEL HP_INLINE __m128i places_of(uint64_t bits) { return _mm_loadl_epi64((const __m128i *)set_places[bits]); }

#endif
