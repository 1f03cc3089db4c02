/* The loops of deltas.h for one width. It defines ELEMENT, an unsigned type, and SIZED(name) before each inclusion.
 *
 * As in element_loops.h, which has get() and set(), arithmetic is cast back to ELEMENT at every step.
 */
#define BITS (8 * sizeof(ELEMENT))
#define SIGN ((ELEMENT)((ELEMENT)1 << (BITS - 1)))

/* All ones if the highest bit is set. */
KERNEL HP_INLINE ELEMENT SIZED(sign_of)(ELEMENT x) { return (ELEMENT)(0 - (x >> (BITS - 1))); }

/* Makes floats count like integers with a sign, and undoes that too. `magnitude` is 0 for integers. */
KERNEL HP_INLINE ELEMENT SIZED(in_order)(ELEMENT x, ELEMENT magnitude) {
    return (ELEMENT)(x ^ (SIZED(sign_of)(x) & magnitude));
}

KERNEL static uint64_t SIZED(find_deltas)(const uint8_t *src, const uint8_t *partner, size_t n, unsigned is_float,
                                          uint8_t *const *planes) {
    const ELEMENT sign = is_float ? SIGN : 0, magnitude = (ELEMENT)(is_float ? SIGN - 1 : 0);
    uint8_t *plane[sizeof(ELEMENT)];
    ELEMENT used_bits = 0;
    memcpy(plane, planes, sizeof plane);
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        ELEMENT from = SIZED(get)(partner, i), mirror = from & sign;
        ELEMENT steps = (ELEMENT)(SIZED(in_order)(SIZED(get)(src, i) ^ mirror, magnitude) - (from ^ mirror));
        ELEMENT down = SIZED(sign_of)(steps), distance = (ELEMENT)((steps ^ down) - down);
        ELEMENT delta = (ELEMENT)(distance + distance - down);
        used_bits |= delta;
        for (unsigned k = 0; k < sizeof(ELEMENT); k++) plane[k][i] = (uint8_t)(delta >> 8 * k);
    }
    return used_bits;
}

KERNEL static void SIZED(add_deltas)(const uint8_t *const *planes, const uint8_t *partner, size_t n, unsigned is_float,
                                     uint8_t *dst) {
    const ELEMENT sign = is_float ? SIGN : 0, magnitude = (ELEMENT)(is_float ? SIGN - 1 : 0);
    const uint8_t *plane[sizeof(ELEMENT)];
    memcpy(plane, planes, sizeof plane);
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        ELEMENT delta = 0, from = SIZED(get)(partner, i), mirror = from & sign;
        for (unsigned k = 0; k < sizeof(ELEMENT); k++) delta |= (ELEMENT)((ELEMENT)plane[k][i] << 8 * k);
        ELEMENT down = (ELEMENT)(0 - (delta & 1));
        ELEMENT steps = (ELEMENT)((ELEMENT)((delta >> 1 ^ down) - down) | (down & SIGN));
        SIZED(set)(dst, i, SIZED(in_order)((ELEMENT)((from ^ mirror) + steps), magnitude) ^ mirror);
    }
}

KERNEL static void SIZED(exponents)(const uint8_t *src, size_t n, unsigned mantissa, uint8_t *dst) {
    const ELEMENT lowest = (ELEMENT)(BITS == 64 ? HP_LOWEST_DOUBLE_EXPONENT : 0);
    const uint16_t factor = POWERS_OF_TWO[(16 - mantissa) % 16];
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        ELEMENT x = SIZED(get)(src, i) & (ELEMENT)(SIGN - 1);
        x = BITS <= 16 ? (ELEMENT)((uint32_t)x * factor >> 16) : (ELEMENT)(x >> mantissa);
        x = (ELEMENT)((x > lowest ? x : lowest) - lowest);
        dst[i] = (uint8_t)(x < UINT8_MAX ? x : UINT8_MAX);
    }
}

#undef BITS
#undef SIGN
#undef ELEMENT
#undef SIZED
