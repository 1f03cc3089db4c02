/* The loops of elements.h for one width. It defines ELEMENT, an unsigned type, and SIZED(name) before each inclusion.
 *
 * Arithmetic is cast back to ELEMENT at every step, so that vectors keep their narrow lanes. Compilers still widen
 * 16-bit lanes to shift them by a variable, so those are multiplied, by a power of two that comes from a table.
 */
#define BITS (8 * sizeof(ELEMENT))

KERNEL HP_INLINE ELEMENT SIZED(get)(const uint8_t *list, size_t i) {
    ELEMENT x;
    memcpy(&x, list + i * sizeof x, sizeof x);
    return x;
}

KERNEL HP_INLINE void SIZED(set)(uint8_t *list, size_t i, ELEMENT x) { memcpy(list + i * sizeof x, &x, sizeof x); }

KERNEL static void SIZED(subtract)(const uint8_t *src, size_t n, size_t distance, uint8_t *dst) {
    memcpy(dst, src, distance * sizeof(ELEMENT));
    INDEPENDENT
    for (size_t i = distance; i < n; i++)
        SIZED(set)(dst, i, (ELEMENT)(SIZED(get)(src, i) - SIZED(get)(src, i - distance)));
}

/* Goes on from element i, in steps of `step` <= distance, which are independent within. Returns where it stopped. */
KERNEL HP_INLINE size_t SIZED(add_steps)(uint8_t *list, size_t i, size_t n, size_t distance, size_t step) {
    for (; i + step <= n; i += step) {
        ELEMENT here[64], before[64];
        memcpy(here, list + i * sizeof(ELEMENT), step * sizeof(ELEMENT));
        memcpy(before, list + (i - distance) * sizeof(ELEMENT), step * sizeof(ELEMENT));
        for (size_t k = 0; k < step; k++) here[k] = (ELEMENT)(here[k] + before[k]);
        memcpy(list + i * sizeof(ELEMENT), here, step * sizeof(ELEMENT));
    }
    return i;
}

KERNEL static void SIZED(accumulate)(uint8_t *list, size_t i, size_t n, size_t distance) {
    enum { LONG_ROW = 256 / sizeof(ELEMENT), SHORT_ROW = 16 / sizeof(ELEMENT) };
    if (distance == 1) {
        for (ELEMENT sum = SIZED(get)(list, i - 1); i < n; i++)
            SIZED(set)(list, i, sum = (ELEMENT)(sum + SIZED(get)(list, i)));
    } else if (distance >= LONG_ROW) {
        for (; i < n; i += distance) {
            size_t end = n - i < distance ? n : i + distance;
            INDEPENDENT
            for (size_t k = i; k < end; k++)
                SIZED(set)(list, k, (ELEMENT)(SIZED(get)(list, k) + SIZED(get)(list, k - distance)));
        }
    } else {
        if (distance >= SHORT_ROW) i = SIZED(add_steps)(list, i, n, distance, SHORT_ROW);
        SIZED(add_steps)(list, i, n, distance, 1);
    }
}

KERNEL static void SIZED(find_extent)(const uint8_t *src, size_t n, hp_extent *found) {
    const ELEMENT sign = (ELEMENT)((ELEMENT)1 << (BITS - 1)), first = SIZED(get)(src, 0);
    ELEMENT least = first, most = first, least_flipped = first ^ sign, most_flipped = first ^ sign, changing = 0;
    for (size_t i = 0; i < n; i++) {
        const ELEMENT x = SIZED(get)(src, i), flipped = x ^ sign;
        least = x < least ? x : least;
        most = x > most ? x : most;
        least_flipped = flipped < least_flipped ? flipped : least_flipped;
        most_flipped = flipped > most_flipped ? flipped : most_flipped;
        changing |= x ^ first;
    }
    *found = (hp_extent){{least, least_flipped}, {most, most_flipped}, changing};
}

KERNEL static void SIZED(narrow)(const uint8_t *src, size_t n, uint64_t base, unsigned shift, uint8_t *dst) {
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        const ELEMENT x = (ELEMENT)((ELEMENT)(SIZED(get)(src, i) - (ELEMENT)base) >> shift);
        BITS > 32 ? hp_store32(dst + 4 * i, (uint32_t)x) : SIZED(set)(dst, i, x);
    }
}

KERNEL static void SIZED(widen)(const uint8_t *src, size_t n, uint64_t base, unsigned shift, uint8_t *dst) {
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        const ELEMENT x = BITS > 32 ? (ELEMENT)hp_load32(src + 4 * i) : SIZED(get)(src, i);
        SIZED(set)(dst, i, (ELEMENT)((ELEMENT)(x << shift) + (ELEMENT)base));
    }
}

#ifdef WIDER_THAN_A_BYTE
KERNEL static void SIZED(swap)(const uint8_t *src, size_t n, uint8_t *dst) {
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        ELEMENT x = SIZED(get)(src, i), swapped = 0;
        for (unsigned bit = 0; bit < BITS; bit += 8) swapped |= (ELEMENT)((x >> bit & 0xFF) << (BITS - 8 - bit));
        SIZED(set)(dst, i, swapped);
    }
}

/* `count` is a constant in each use, so that the loop over the planes unrolls. */
KERNEL HP_INLINE unsigned SIZED(cut_planes)(const uint8_t *src, size_t n, const hp_window *window,
                                            uint8_t *const *planes, uint8_t *symbols, unsigned count) {
    const unsigned shift = window->shift;
    const uint16_t factor = POWERS_OF_TWO[(16 - shift) % 16];
    const ELEMENT base = (ELEMENT)window->base, turn = (ELEMENT)(0 - (uint64_t)window->rotated), lowest = turn & 1;
    const uint8_t top_mask = (uint8_t)(0xFF >> (0 - shift) % 8);
    uint8_t *plane[8], largest = 0;
    for (unsigned k = 0; k < count; k++) plane[k] = planes[k];
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        ELEMENT x = SIZED(get)(src, i);
        ELEMENT offset = (ELEMENT)(x + (x & turn) + (x >> (BITS - 1) & lowest) - base);
        ELEMENT high = offset;
        if (count) high = BITS == 16 ? (ELEMENT)((uint32_t)offset * factor >> 16) : (ELEMENT)(offset >> shift);
        uint8_t symbol = (uint8_t)(high < HP_ESCAPE ? high : HP_ESCAPE);
        symbols[i] = symbol;
        largest = symbol > largest ? symbol : largest;
        for (unsigned k = 0; k < count; k++)
            plane[k][i] = (uint8_t)(offset >> 8 * k) & (k + 1 < count ? 0xFF : top_mask);
    }
    return largest;
}

KERNEL HP_INLINE void SIZED(join_planes)(const uint8_t *symbols, size_t n, const hp_window *window,
                                         const uint8_t *const *planes, uint8_t *dst, unsigned count) {
    const unsigned shift = window->shift;
    const uint16_t factor = POWERS_OF_TWO[shift % 16];
    const ELEMENT base = (ELEMENT)window->base, turn = (ELEMENT)(0 - (uint64_t)window->rotated);
    const uint8_t *plane[8];
    for (unsigned k = 0; k < count; k++) plane[k] = planes[k];
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        ELEMENT x = symbols[i];
        x = (ELEMENT)(base + (!count ? x : BITS == 16 ? x * factor : x << shift));
        for (unsigned k = 0; k < count; k++) x = (ELEMENT)(x + (ELEMENT)((ELEMENT)plane[k][i] << 8 * k));
        ELEMENT turned = (ELEMENT)(x >> 1 | x << (BITS - 1));
        SIZED(set)(dst, i, (ELEMENT)(x ^ ((x ^ turned) & turn)));
    }
}

#define FOR_EACH_COUNT(action) action(0) action(1) action(2) action(3) action(4) action(5) action(6) action(7)

KERNEL static unsigned SIZED(cut)(const uint8_t *src, size_t n, const hp_window *window, uint8_t *const *planes,
                                  uint8_t *symbols) {
#define TRY(count) \
    if (count < sizeof(ELEMENT) && count == hp_plane_count(window)) \
        return SIZED(cut_planes)(src, n, window, planes, symbols, count);
    FOR_EACH_COUNT(TRY)
#undef TRY
    return 0;
}

KERNEL static void SIZED(join)(const uint8_t *symbols, size_t n, const hp_window *window, const uint8_t *const *planes,
                               uint8_t *dst) {
#define TRY(count) \
    if (count < sizeof(ELEMENT) && count == hp_plane_count(window)) \
        SIZED(join_planes)(symbols, n, window, planes, dst, count);
    FOR_EACH_COUNT(TRY)
#undef TRY
}
#endif

/* Bytes come first, and need none of the above. */
#define WIDER_THAN_A_BYTE
#undef BITS
#undef ELEMENT
#undef SIZED
