/* Cuts the residuals of a grid into symbols and low bits, with a class for each from the residuals around it
 * ("Residuals" in docs/format-prediction.md). The encoder and the decoder follow the same guide, step by step.
 */
#ifndef HP_RESIDUALS_H
#define HP_RESIDUALS_H

#include "grids.h"
#include "../streams/guides.h"

enum { ACTIVITY_BITS = 4, QUIET_BITS = 2, LOUDEST = 1 << 23 };

/* Counts half octaves from 0. A float holds them in its exponent and first bit; the mask stops it from rounding up. */
KERNEL HP_INLINE int32_t grade_of(uint32_t expected) {
    const uint32_t raised = expected + (1 << QUIET_BITS);
    const float real = (float)(int32_t)(raised & ~(raised >> 8));
    int32_t bits;
    memcpy(&bits, &real, sizeof bits);
    return (bits >> 22) - 2 * (127 + QUIET_BITS);
}

/* What the guide says of the lanes of one step. */
typedef struct {
    HP_ALIGNED uint32_t expected[HP_LANES], shift[HP_LANES], class_of[HP_LANES];
    int32_t is_element[HP_LANES];
    int32_t inertia;
} forecast;

KERNEL HP_INLINE void foresee(forecast *next, const hp_guide *guide, const hp_grid *grid, lane_places *at,
                              const uint32_t *activity, const uint32_t *before, int is_image) {
    EACH_LANE(l) {
        const uint32_t *here = activity + l;
        uint32_t expected = here[NEIGHBOUR(0, -1)];
        if (is_image)
            expected = (guide->shares[0] * expected + guide->shares[1] * here[NEIGHBOUR(1, 0)] +
                        guide->shares[2] * here[NEIGHBOUR(1, 1)] + guide->shares[3] * before[l]) / HP_SHARES;
        const int32_t grade = grade_of(expected), is_element = element_mask(at, grid, l);
        const int32_t shift = lesser(greater(grade + 3 - guide->classes, 0) >> 1, guide->most_shift);
        next->expected[l] = expected;
        next->is_element[l] = is_element;
        next->shift[l] = shift & is_element;
        next->class_of[l] = lesser(grade + 1 - 2 * shift, guide->classes - 1) & is_element;
        advance_lane(at, grid, l);
    }
}

KERNEL HP_INLINE uint32_t activity_of(const forecast *next, int l, uint32_t symbol) {
    const int32_t seen = lesser((int32_t)(symbol << next->shift[l]), LOUDEST) << ACTIVITY_BITS;
    const int32_t expected = (int32_t)next->expected[l];
    return (uint32_t)((expected + ((seen - expected) >> next->inertia)) & next->is_element[l]);
}

KERNEL HP_INLINE void follow_guide(const hp_guide *given, const hp_grid *given_grid, const uint32_t *residuals,
                                   uint8_t **parts, hp_symbols out, int is_image, int decodes) {
    const hp_guide guide = *given;
    const hp_grid grid = *given_grid;
    uint32_t *activity = guide.activity;
    const uint32_t *before = guide.before;
    lane_places at;
    forecast next;
    start_lanes(&at, &grid);
    for (int32_t step = 0; step < grid.steps; step++, activity += HP_STRIDE, before += HP_STRIDE) {
        const size_t first = (size_t)step * HP_LANES;
        if (is_image) copy_rows_above(activity, &grid, step);
        next.inertia = lesser((int32_t)hp_floor_log2((uint64_t)step + 1), guide.inertia); /* at first, about a mean */
        foresee(&next, &guide, &grid, &at, activity, before, is_image);
        HP_ALIGNED uint32_t symbols[HP_LANES];
        if (decodes) {
            gather_lanes(next.class_of, (unsigned)guide.classes, parts, symbols);
        } else {
            EACH_LANE(l) {
                const uint32_t high = (residuals[(size_t)step * HP_STRIDE + l] & next.is_element[l]) >> next.shift[l];
                symbols[l] = high < HP_ESCAPE ? high : HP_ESCAPE;
            }
            store_lanes(next.class_of, out.classes + first);
        }
        EACH_LANE(l) activity[l] = activity_of(&next, l, symbols[l]);
        store_lanes(symbols, out.symbols + first);
        store_lanes(next.shift, out.shifts + first);
    }
}

KERNEL static void classify(const hp_guide *guide, const hp_grid *grid, const uint32_t *residuals,
                            const hp_symbols *out) {
    grid->skew ? follow_guide(guide, grid, residuals, NULL, *out, 1, 0)
               : follow_guide(guide, grid, residuals, NULL, *out, 0, 0);
}

KERNEL static void gather_symbols(const hp_guide *guide, const hp_grid *grid, uint8_t **parts, const hp_symbols *out) {
    grid->skew ? follow_guide(guide, grid, NULL, parts, *out, 1, 1)
               : follow_guide(guide, grid, NULL, parts, *out, 0, 1);
}

HP_INLINE uint8_t lesser_byte(uint8_t a, uint8_t b) { return a < b ? a : b; }
HP_INLINE uint8_t greater_byte(uint8_t a, uint8_t b) { return a > b ? a : b; }

KERNEL static unsigned plane_widths(const uint8_t *shifts, size_t n, unsigned plane, uint8_t *widths) {
    const uint8_t low = (uint8_t)(8 * plane), high = low + 8;
    uint8_t widest = 0;
    INDEPENDENT
    for (size_t i = 0; i < n; i++) widths[i] = (uint8_t)(greater_byte(lesser_byte(shifts[i], high), low) - low);
    for (size_t i = 0; i < n; i++) widest = greater_byte(widest, widths[i]);
    return widest;
}

KERNEL static void take_plane(const uint32_t *residuals, size_t steps, const uint8_t *widths, unsigned plane,
                              uint8_t *dst) {
    for (; steps; steps--, residuals += HP_STRIDE, widths += HP_LANES, dst += HP_LANES) {
        HP_ALIGNED uint32_t bits[HP_LANES];
        load_lanes(widths, bits);
        EACH_LANE(l) bits[l] = residuals[l] >> 8 * plane & ~(UINT32_MAX << bits[l]) & 0xFF;
        store_lanes(bits, dst);
    }
}

KERNEL HP_INLINE void join_some_planes(const uint8_t *symbols, const uint8_t *shifts, size_t steps,
                                       const uint8_t *const *given, unsigned count, uint32_t *residuals) {
    const uint8_t *planes[HP_MOST_PLANES];
    for (unsigned k = 0; k < count; k++) planes[k] = given[k];
    for (size_t i = 0; i < steps * HP_LANES; i += HP_LANES, residuals += HP_STRIDE) {
        HP_ALIGNED uint32_t sums[HP_LANES], next[HP_LANES];
        load_lanes(symbols + i, sums);
        load_lanes(shifts + i, next);
        EACH_LANE(l) sums[l] <<= next[l];
        for (unsigned k = 0; k < count; k++) {
            load_lanes(planes[k] + i, next);
            EACH_LANE(l) sums[l] += next[l] << 8 * k;
        }
        EACH_LANE(l) residuals[l] = sums[l];
    }
}

KERNEL static void join_residuals(const uint8_t *symbols, const uint8_t *shifts, size_t steps,
                                  const uint8_t *const *planes, unsigned count, uint32_t *residuals) {
#define WITH(k) join_some_planes(symbols, shifts, steps, planes, k, residuals)
    count == 0 ? WITH(0) : count == 1 ? WITH(1) : count == 2 ? WITH(2) : WITH(3);
#undef WITH
}

#endif
