/* The primitives of vectors.h, for scalar.c. A vector has one lane. */

HP_INLINE size_t ones(uint64_t bits) { return bits < 2 ? (size_t)bits : count((const uint8_t *)&bits, sizeof bits); }

/* One bit for each of eight bytes: its highest. */
HP_INLINE uint64_t top_bits(uint64_t bytes) { return (bytes & 0x8080808080808080u) * 0x0002040810204081u >> 56; }

HP_INLINE uint32_t same_half(const uint8_t *a, const uint8_t *b) {
    const uint64_t low_seven = 0x7F7F7F7F7F7F7F7Fu;
    uint64_t bits = 0;
    for (unsigned i = 0; i < 32; i += 8) {
        uint64_t changed = hp_load64(a + i) ^ hp_load64(b + i);
        bits |= top_bits(((changed & low_seven) + low_seven) | changed) << i;
    }
    return ~(uint32_t)bits;
}
HP_INLINE uint64_t differing(const uint8_t *a, const uint8_t *b) {
    return ~(same_half(a, b) | (uint64_t)same_half(a + 32, b + 32) << 32);
}
HP_INLINE uint64_t at_least(const uint8_t *p, unsigned mask, unsigned least) {
    uint8_t enough[64];
    uint64_t bits = 0;
    for (unsigned i = 0; i < 64; i++) enough[i] = (uint8_t)(p[i] & mask) >= (uint8_t)least ? 0xFF : 0;
    for (unsigned i = 0; i < 64; i += 8) bits |= top_bits(hp_load64(enough + i)) << i;
    return bits;
}
HP_INLINE uint64_t local_minima(const uint8_t *p, int before, int after) {
    uint8_t least[64];
    memcpy(least, p, 64);
    for (int k = -before; k <= after; k++)
        for (int i = 0; i < 64; i++) least[i] = p[i + k] < least[i] ? p[i + k] : least[i];
    return ~differing(least, p);
}
HP_INLINE void move_half(uint8_t *dst, const uint8_t *src) {
    uint8_t held[32];
    memcpy(dst, memcpy(held, src, 32), 32);
}

enum { LANES = 1 };
typedef uint32_t lanes, choice;

#define lanes_load(p) (*(p))
#define lanes_store(p, v) (*(p) = (v))
#define lanes_of(value) ((lanes)(value))
#define lanes_count() 0u
#define lanes_add(a, b) ((a) + (b))
#define lanes_sub(a, b) ((a) - (b))
#define lanes_mul(a, b) ((a) * (b))
#define lanes_and(a, b) ((a) & (b))
#define lanes_or(a, b) ((a) | (b))
#define lanes_xor(a, b) ((a) ^ (b))
#define lanes_left(v, bits) ((v) << (bits))
#define lanes_right(v, bits) ((v) >> (bits))
#define lanes_log2 hp_floor_log2
#define lanes_words hp_load32
#define both(c, d) ((c) & (d))
#define either(c, d) ((c) | (d))
#define unless(c, d) ((c) & ~(d))
#define bits_of(c) (c)

HP_INLINE choice is_more(lanes a, lanes b) { return (int32_t)a > (int32_t)b; }
HP_INLINE choice is_equal(lanes a, lanes b) { return a == b; }
HP_INLINE lanes lanes_if(choice c, lanes yes, lanes no) { return no ^ ((yes ^ no) & -c); }
HP_INLINE lanes lanes_min(lanes a, lanes b) { return is_more(a, b) ? b : a; }
HP_INLINE lanes lanes_max(lanes a, lanes b) { return is_more(a, b) ? a : b; }

HP_INLINE lanes lanes_highest_before(lanes v, lanes *highest) {
    const lanes before = *highest;
    *highest = lanes_max(before, v);
    return before;
}

HP_INLINE void keep(uint32_t *p, lanes v, uint64_t bits) { *p = v, (void)bits; }
HP_INLINE void keep_bytes(uint8_t *p, lanes v, unsigned bits) { *p = (uint8_t)v, (void)bits; }
