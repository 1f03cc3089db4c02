/* The primitives of vectors.h, for neon.c. */

HP_INLINE uint64_t same_in(const uint8_t *a, const uint8_t *b, unsigned vectors) {
    uint8x16_t same[4];
    for (unsigned k = 0; k < 4; k++)
        same[k] = k < vectors ? vceqq_u8(vld1q_u8(a + 16 * k), vld1q_u8(b + 16 * k)) : bytes_of(0);
    return to_bits(same);
}
HP_INLINE uint64_t differing(const uint8_t *a, const uint8_t *b) { return ~same_in(a, b, 4); }
HP_INLINE uint32_t same_half(const uint8_t *a, const uint8_t *b) { return (uint32_t)same_in(a, b, 2); }
HP_INLINE uint64_t at_least(const uint8_t *p, unsigned mask, unsigned least) {
    uint8x16_t enough[4];
    for (unsigned k = 0; k < 4; k++)
        enough[k] = vcgeq_u8(vandq_u8(vld1q_u8(p + 16 * k), bytes_of(mask)), bytes_of(least));
    return to_bits(enough);
}
HP_INLINE uint64_t local_minima(const uint8_t *p, int before, int after) {
    uint8x16_t is_least[4];
    for (int i = 0; i < 4; i++, p += 16) {
        uint8x16_t least = vld1q_u8(p);
        for (int k = -before; k <= after; k++) least = vminq_u8(least, vld1q_u8(p + k));
        is_least[i] = vceqq_u8(least, vld1q_u8(p));
    }
    return to_bits(is_least);
}
HP_INLINE void move_half(uint8_t *dst, const uint8_t *src) {
    const uint8x16_t low = vld1q_u8(src), high = vld1q_u8(src + 16);
    vst1q_u8(dst, low);
    vst1q_u8(dst + 16, high);
}

enum { LANES = 4 };
typedef uint32x4_t lanes, choice;

#define SIGNED vreinterpretq_s32_u32
#define lanes_load vld1q_u32
#define lanes_store vst1q_u32
#define lanes_of(value) vdupq_n_u32((uint32_t)(value))
#define lanes_count() vmovl_u16(vcreate_u16(0x0003000200010000))
#define lanes_add vaddq_u32
#define lanes_sub vsubq_u32
#define lanes_mul vmulq_u32
#define lanes_and vandq_u32
#define lanes_or vorrq_u32
#define lanes_xor veorq_u32
#define lanes_min(a, b) vreinterpretq_u32_s32(vminq_s32(SIGNED(a), SIGNED(b)))
#define lanes_max(a, b) vreinterpretq_u32_s32(vmaxq_s32(SIGNED(a), SIGNED(b)))
#define lanes_left(v, bits) vshlq_u32(v, vdupq_n_s32((int)(bits)))
#define lanes_right(v, bits) vshlq_u32(v, vdupq_n_s32(-(int)(bits)))
#define lanes_log2(v) lanes_xor(vclzq_u32(v), lanes_of(31))
#define is_more(a, b) vcgtq_s32(SIGNED(a), SIGNED(b))
#define is_equal vceqq_u32
#define both vandq_u32
#define either vorrq_u32
#define unless vbicq_u32
#define lanes_if vbslq_u32
#define bits_of(c) vaddvq_u32(lanes_and(c, vmovl_u16(vcreate_u16(0x0008000400020001))))

HP_INLINE lanes lanes_words(const uint8_t *p) {
    const lanes places = vmlaq_n_u32(lanes_of(0x03020100), lanes_count(), 0x01010101);
    return vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(p), vreinterpretq_u8_u32(places)));
}

HP_INLINE lanes lanes_highest_before(lanes v, lanes *highest) {
    const lanes before = *highest;
    v = lanes_max(v, vextq_u32(lanes_of(0), v, 3));
    v = lanes_max(v, vextq_u32(lanes_of(0), v, 2));
    *highest = lanes_max(before, vdupq_laneq_u32(v, 3));
    return lanes_max(before, vextq_u32(before, v, 3));
}

HP_INLINE void keep(uint32_t *p, lanes v, uint64_t bits) {
    lanes_store(p, vreinterpretq_u32_u8(vqtbl1q_u8(vreinterpretq_u8_u32(v), vld1q_u8(set_words[bits]))));
}

HP_INLINE void keep_bytes(uint8_t *p, lanes v, unsigned bits) {
    const uint8x8_t kept = vqtbl1_u8(vreinterpretq_u8_u32(v), vshl_n_u8(vld1_u8(set_places[bits]), 2));
    hp_store32(p, vget_lane_u32(vreinterpret_u32_u8(kept), 0));
}
