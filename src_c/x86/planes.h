/* join() for the windows of most floats: three planes at 32 bits, and one at 16. Compilers widen each plane by itself;
 * weaving them together takes half the instructions.
 *
 * The including file defines KERNEL, the type `wide`, V(name) and WHOLE(name) for its intrinsics, load, store, the
 * lanes of vectors.h, and across_lanes(v) and halves_across_lanes(v), which deal groups of four and of eight bytes to
 * the 16-byte lanes in turn. Unpacking works within lanes, and so gathers them up again in order.
 */
#ifndef HP_X86_PLANES_H
#define HP_X86_PLANES_H

#include "../kernels.h"

KERNEL HP_INLINE void store_turned(uint8_t *dst, wide offsets, wide base, unsigned rotated) {
    wide x = V(add_epi32)(offsets, base);
    store(dst, lanes_or(lanes_right(x, rotated), lanes_left(x, 32 - rotated)));
}

/* Returns how many elements it has done: all the whole vectors. */
KERNEL static size_t join_three_planes(const uint8_t *symbols, size_t n, const hp_window *window,
                                       const uint8_t *const *planes, uint8_t *dst) {
    const uint8_t *first = planes[0], *second = planes[1], *third = planes[2];
    const wide zero = V(set1_epi32)(0), base = V(set1_epi32)((int)window->base);
    const wide factor = V(set1_epi16)((short)(1 << (window->shift - 16)));
    const unsigned rotated = window->rotated;
    size_t i = 0;
    for (; i + sizeof(wide) <= n; i += sizeof(wide), dst += 4 * sizeof(wide)) {
        wide a = across_lanes(load(first + i)), b = across_lanes(load(second + i));
        wide c = across_lanes(load(third + i)), d = across_lanes(load(symbols + i));
        wide low = V(unpacklo_epi8)(a, b);
        wide high = V(add_epi16)(V(unpacklo_epi8)(c, zero), V(mullo_epi16)(V(unpacklo_epi8)(d, zero), factor));
        store_turned(dst, V(unpacklo_epi16)(low, high), base, rotated);
        store_turned(dst + sizeof(wide), V(unpackhi_epi16)(low, high), base, rotated);
        low = V(unpackhi_epi8)(a, b);
        high = V(add_epi16)(V(unpackhi_epi8)(c, zero), V(mullo_epi16)(V(unpackhi_epi8)(d, zero), factor));
        store_turned(dst + 2 * sizeof(wide), V(unpacklo_epi16)(low, high), base, rotated);
        store_turned(dst + 3 * sizeof(wide), V(unpackhi_epi16)(low, high), base, rotated);
    }
    return i;
}

/* Returns how many elements it has done: all the whole vectors. */
KERNEL static size_t join_one_plane(const uint8_t *symbols, size_t n, const hp_window *window, const uint8_t *plane,
                                    uint8_t *dst) {
    const wide zero = V(set1_epi16)(0), base = V(set1_epi16)((short)window->base);
    const wide factor = V(set1_epi16)((short)(1 << window->shift));
    const int rotated = (int)window->rotated;
    size_t i = 0;
    for (; i + sizeof(wide) <= n; i += sizeof(wide), dst += 2 * sizeof(wide)) {
        wide low = halves_across_lanes(load(plane + i)), high = halves_across_lanes(load(symbols + i));
        wide x[2] = {V(add_epi16)(V(unpacklo_epi8)(low, zero), V(mullo_epi16)(V(unpacklo_epi8)(high, zero), factor)),
                     V(add_epi16)(V(unpackhi_epi8)(low, zero), V(mullo_epi16)(V(unpackhi_epi8)(high, zero), factor))};
        for (size_t k = 0; k < 2; k++) {
            wide sum = V(add_epi16)(x[k], base);
            store(dst + k * sizeof(wide), rotated ? WHOLE(or)(V(srli_epi16)(sum, 1), V(slli_epi16)(sum, 15)) : sum);
        }
    }
    return i;
}

#endif
