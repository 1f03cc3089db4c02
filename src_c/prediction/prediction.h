/* The kernels that predict images and signals (docs/format-prediction.md), in plain C that each kernel compiles.
 *
 * Predictions are in integers that wrap. Only the fitting of weights uses floats, each lane in a fixed order and with
 * no fused multiply-add, so that it too gives the same results on every CPU.
 *
 * The including file defines KERNEL, includes guides.h, and puts HP_PREDICTION_KERNELS in its table.
 */
#ifndef HP_PREDICTION_H
#define HP_PREDICTION_H

#include "residuals.h"

/* The median of left, above, and left + above - above left. */
KERNEL HP_INLINE uint32_t median_at(const uint32_t *x) {
    const int32_t left = (int32_t)x[NEIGHBOUR(0, -1)], above = (int32_t)x[NEIGHBOUR(1, 0)];
    const int32_t corner = lesser(greater((int32_t)x[NEIGHBOUR(1, -1)], lesser(left, above)), greater(left, above));
    return (uint32_t)left + (uint32_t)above - (uint32_t)corner;
}

/* Applies FEATURE(number, value) to each feature of the pixel at `x`. `nearer` and `further` are at the same place in
 * the layers before it. */
#define EACH_FEATURE(FEATURE, x, median, nearer, further, layers) \
    FEATURE(0, (x)[NEIGHBOUR(0, -1)] - (median)) FEATURE(1, (x)[NEIGHBOUR(1, 0)] - (median)) \
    FEATURE(2, (x)[NEIGHBOUR(1, -1)] - (median)) FEATURE(3, (x)[NEIGHBOUR(1, 1)] - (median)) \
    FEATURE(4, (x)[NEIGHBOUR(0, -2)] - (median)) FEATURE(5, (x)[NEIGHBOUR(2, 0)] - (median)) \
    FEATURE(6, (x)[NEIGHBOUR(1, -2)] - (median)) FEATURE(7, (x)[NEIGHBOUR(2, 1)] - (median)) \
    if ((layers) > 0) { \
        FEATURE(8, median_at(nearer) - *(nearer)) FEATURE(9, (nearer)[NEIGHBOUR(0, -1)] - *(nearer)) \
        FEATURE(10, (nearer)[NEIGHBOUR(1, 0)] - *(nearer)) FEATURE(11, (nearer)[NEIGHBOUR(1, -1)] - *(nearer)) \
        FEATURE(12, (nearer)[NEIGHBOUR(1, 1)] - *(nearer)) FEATURE(13, (nearer)[NEIGHBOUR(0, -2)] - *(nearer)) \
        FEATURE(14, (nearer)[NEIGHBOUR(2, 0)] - *(nearer)) FEATURE(15, (nearer)[NEIGHBOUR(0, 1)] - *(nearer)) \
    } \
    if ((layers) > 1) { \
        FEATURE(16, median_at(further) - *(further)) FEATURE(17, (further)[NEIGHBOUR(0, -1)] - *(further)) \
        FEATURE(18, (further)[NEIGHBOUR(1, 0)] - *(further)) FEATURE(19, (further)[NEIGHBOUR(1, -1)] - *(further)) \
    }

HP_INLINE uint32_t gap(uint32_t a, uint32_t b) {
    const int32_t signed_gap = (int32_t)(a - b); /* in this form, compilers see an absolute value */
    return signed_gap < 0 ? 0 - (uint32_t)signed_gap : (uint32_t)signed_gap;
}

/* All ones where the pixels change mostly along the rows (direction 1), or else mostly down the columns (2). */
typedef struct {
    uint32_t along, down;
} direction_masks;

KERNEL HP_INLINE direction_masks direction_at(const uint32_t *x) {
    const uint32_t left = x[NEIGHBOUR(0, -1)], above = x[NEIGHBOUR(1, 0)];
    const uint32_t corner = x[NEIGHBOUR(1, -1)], ahead = x[NEIGHBOUR(1, 1)];
    const uint32_t along = gap(left, x[NEIGHBOUR(0, -2)]) + gap(above, corner) + gap(ahead, above);
    const uint32_t down = gap(left, corner) + gap(above, x[NEIGHBOUR(2, 0)]) + gap(ahead, x[NEIGHBOUR(2, 1)]);
    const uint32_t is_along = (int32_t)along > (int32_t)(2 * down + 4),
                   is_down = (int32_t)down > (int32_t)(2 * along + 4);
    return (direction_masks){0 - is_along, (0 - is_down) & (is_along - 1)};
}

/* The first layer has few features, and instead a set of weights for each direction. Masks choose among them: given
 * conditions, gcc multiplies by all three sets and chooses among the sums. */
HP_INLINE uint32_t weight_of(const hp_image *image, unsigned layers, unsigned k, direction_masks is) {
    const uint32_t *weights = image->weights + k, usual = weights[0];
    if (layers) return usual;
    return usual ^ ((usual ^ weights[HP_OWN_FEATURES]) & is.along) ^ ((usual ^ weights[2 * HP_OWN_FEATURES]) & is.down);
}

/* All ones if every neighbour lies within the image. */
KERNEL HP_INLINE int32_t inner_mask(const lane_places *at, const hp_grid *grid, int l) {
    return -((at->column[l] >= 2) & (at->column[l] < grid->columns - 1) & (at->row_start[l] >= 2 * grid->columns));
}

HP_INLINE uint32_t rounded(uint32_t sum, unsigned fraction) {
    return (uint32_t)((int32_t)(sum + (1u << fraction >> 1)) >> fraction);
}

KERNEL HP_INLINE void run_image(const hp_image *given, const hp_grid *given_grid, uint32_t *cells, uint32_t *residuals,
                                unsigned layers, int decodes) {
    const hp_image image = *given;
    const hp_grid grid = *given_grid;
    const ptrdiff_t back = layers ? (ptrdiff_t)grid.layer_cells : 0, far_back = layers > 1 ? 2 * back : 0;
    lane_places at;
    start_lanes(&at, &grid);
    for (int32_t step = 0; step < grid.steps; step++, cells += HP_STRIDE, residuals += HP_STRIDE) {
        if (decodes) copy_rows_above(cells, &grid, step);
        EACH_LANE(l) {
            const uint32_t *x = cells + l, *nearer = x - back, *further = x - far_back;
            const uint32_t median = median_at(x), is_inner = (uint32_t)inner_mask(&at, &grid, l);
            const uint32_t at_edge = layers ? image.edge_weight * (median_at(nearer) - *nearer) : 0;
            const direction_masks direction = direction_at(x);
            uint32_t sum = 0;
#define WEIGH(k, feature) sum += weight_of(&image, layers, k, direction) * (feature);
            EACH_FEATURE(WEIGH, x, median, nearer, further, layers)
#undef WEIGH
            const uint32_t guess = median + rounded((sum & is_inner) | (at_edge & ~is_inner), image.fraction);
            const uint32_t prediction = (uint32_t)lesser(greater((int32_t)guess, 0), image.top);
            const uint32_t is_element = (uint32_t)element_mask(&at, &grid, l);
            if (decodes) cells[l] = (prediction + unzigzag(cells[l])) & is_element;
            else residuals[l] = zigzag(cells[l] - prediction);
            advance_lane(&at, &grid, l);
        }
    }
}

#define WITH(layers, residuals, decodes) run_image(image, grid, (uint32_t *)cells, residuals, layers, decodes)
KERNEL static void predict_image(const hp_image *image, const hp_grid *grid, const uint32_t *cells,
                                 uint32_t *residuals) {
    image->layers == 0 ? WITH(0, residuals, 0) : image->layers == 1 ? WITH(1, residuals, 0) : WITH(2, residuals, 0);
}

KERNEL static void restore_image(const hp_image *image, const hp_grid *grid, uint32_t *cells) {
    image->layers == 0 ? WITH(0, cells, 1) : image->layers == 1 ? WITH(1, cells, 1) : WITH(2, cells, 1);
}
#undef WITH

HP_INLINE float size_of(uint32_t x) { return (float)greater((int32_t)x, (int32_t)(0 - x)); }

/* Least squares would fit the sharp edges, while the bits go with the logarithm of an error. So each pixel is scaled
 * down by the size of the changes around it. */
KERNEL HP_INLINE void sample_step(const hp_grid *grid, const uint32_t *cells, int32_t step, unsigned layers,
                                  unsigned direction, float *rows) {
    const ptrdiff_t back = layers ? (ptrdiff_t)grid->layer_cells : 0, far_back = layers > 1 ? 2 * back : 0;
    const int32_t start = HP_LANES * grid->columns * (step / grid->pitch), column = step % grid->pitch;
    lane_places at;
    EACH_LANE(l) {
        const int32_t lags = -(column < HP_SKEW * l); /* it is still in the row that it had before */
        at.column[l] = column - HP_SKEW * l + (grid->pitch & lags);
        at.row_start[l] = start + grid->columns * (l - (HP_LANES & lags));
    }
    EACH_LANE(l) {
        const uint32_t *x = cells + (size_t)step * HP_STRIDE + l, *nearer = x - back, *further = x - far_back;
        const uint32_t median = median_at(x);
        const float changes = size_of(x[NEIGHBOUR(0, -1)] - median) + size_of(x[NEIGHBOUR(1, 0)] - median) +
                              size_of(x[NEIGHBOUR(1, 1)] - median) + 2 * size_of(*x - median);
        const direction_masks is = direction_at(x);
        const int32_t is_wanted = layers || ((is.along & 1) | (is.down & 2)) == direction;
        const int32_t counts = inner_mask(&at, grid, l) & element_mask(&at, grid, l) & is_wanted;
        const float scale = (float)counts / (changes + 4);
#define NOTE(k, feature) rows[((k) + 1) * HP_SAMPLE_ROW + l] = scale * (float)(int32_t)(feature);
        NOTE(-1, *x - median)
        EACH_FEATURE(NOTE, x, median, nearer, further, layers)
#undef NOTE
    }
}

KERNEL static void sample_image(const hp_grid *given, const uint32_t *cells, int32_t step, unsigned layers,
                                unsigned direction, float *rows) {
    const hp_grid grid = *given;
#define WITH(k) sample_step(&grid, cells, step, k, direction, rows)
    layers == 0 ? WITH(0) : layers == 1 ? WITH(1) : WITH(2);
#undef WITH
}

KERNEL static void add_products(const float *rows, size_t count, size_t n, double *sums) {
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j <= i; j++) {
            HP_ALIGNED float partial[HP_LANES] = {0};
            for (size_t k = 0; k < n; k += HP_LANES)
                EACH_LANE(l) partial[l] += rows[i * HP_SAMPLE_ROW + k + l] * rows[j * HP_SAMPLE_ROW + k + l];
            for (int l = 0; l < HP_LANES / 2; l++) partial[l] += partial[l + HP_LANES / 2];
            for (int l = 0; l < HP_LANES / 4; l++) partial[l] += partial[l + HP_LANES / 4];
            for (int l = 0; l < HP_LANES / 8; l++) partial[l] += partial[l + HP_LANES / 8];
            sums[i * HP_MOST_ROWS + j] += (partial[0] + partial[2]) + (partial[1] + partial[3]);
        }
}

KERNEL HP_INLINE void run_signal(const uint32_t *given, unsigned order, unsigned fraction, size_t steps,
                                 uint32_t *cells, uint32_t *residuals, int decodes) {
    HP_ALIGNED uint32_t weights[HP_MOST_ORDER * HP_LANES];
    memcpy(weights, given, order * HP_LANES * sizeof *weights);
    for (; steps; steps--, cells += HP_STRIDE, residuals += HP_STRIDE)
        EACH_LANE(l) {
            uint32_t sum = 0;
            UNROLL_FULLY
            for (int k = (int)order; k > 0; k--) sum += weights[(k - 1) * HP_LANES + l] * cells[l - k * HP_STRIDE];
            if (decodes) cells[l] = rounded(sum, fraction) + unzigzag(cells[l]);
            else residuals[l] = zigzag(cells[l] - rounded(sum, fraction));
        }
}

#define WITH(k, residuals, decodes) run_signal(weights, k, fraction, steps, (uint32_t *)cells, residuals, decodes)
KERNEL static void predict_signal(const uint32_t *weights, unsigned order, unsigned fraction, size_t steps,
                                  const uint32_t *cells, uint32_t *residuals) {
    order <= 8 ? WITH(8, residuals, 0) : order <= 16 ? WITH(16, residuals, 0) : WITH(HP_MOST_ORDER, residuals, 0);
}

KERNEL static void restore_signal(const uint32_t *weights, unsigned order, unsigned fraction, size_t steps,
                                  uint32_t *cells) {
    order <= 8 ? WITH(8, cells, 1) : order <= 16 ? WITH(16, cells, 1) : WITH(HP_MOST_ORDER, cells, 1);
}
#undef WITH

/* The window is a parabola. Floats add up a few steps, which stay in the first-level cache, and doubles the rest. */
KERNEL static void autocorrelate(const uint32_t *cells, size_t steps, unsigned order, double *sums) {
    enum { RUN = 128, HISTORY = HP_MOST_ORDER * HP_LANES, LAGS = 6 };
    enum { TOGETHER = LANES < 4 ? 8 : 2 * LANES }; /* lanes, whose sums for all the lags fit in registers */
    HP_ALIGNED float recent[HISTORY + LAGS * HP_LANES + RUN * HP_LANES] = {0};
    float *const windowed = recent + HISTORY + LAGS * HP_LANES;
    const float scale = 4 / ((float)(steps + 1) * (float)(steps + 1));
    memset(sums, 0, (order + 1) * HP_LANES * sizeof *sums);
    for (size_t done = 0; done < steps; done += RUN) {
        const size_t run = steps - done < RUN ? steps - done : RUN;
        for (size_t t = 0; t < run; t++, cells += HP_STRIDE) {
            const float window = scale * (float)(int32_t)(done + t + 1) * (float)(int32_t)(steps - done - t);
            EACH_LANE(l) windowed[t * HP_LANES + l] = window * (float)(int32_t)cells[l];
        }
        for (unsigned lag = 0; lag <= order; lag += LAGS)
            for (int first = 0; first < HP_LANES; first += TOGETHER) {
                HP_ALIGNED float partial[LAGS][TOGETHER] = {{0}};
                for (const float *now = windowed + first; now < windowed + run * HP_LANES; now += HP_LANES) {
                    const float *then = now - lag * HP_LANES;
                    UNROLL_FULLY
                    for (int k = 0; k < LAGS; k++) {
                        ROLLED INDEPENDENT
                        for (int l = 0; l < TOGETHER; l++) partial[k][l] += now[l] * then[l - k * HP_LANES];
                    }
                }
                for (unsigned k = 0; k < LAGS && lag + k <= order; k++)
                    for (int l = 0; l < TOGETHER; l++) sums[(lag + k) * HP_LANES + first + l] += partial[k][l];
            }
        memcpy(windowed - HISTORY, windowed - HISTORY + RUN * HP_LANES, HISTORY * sizeof *windowed);
    }
}

KERNEL HP_INLINE uint32_t signed_at(const uint8_t *list, size_t i, unsigned width) {
    return (uint32_t)(width == 1   ? (int8_t)get_1(list, i)
                      : width == 2 ? (int16_t)get_2(list, i)
                                   : (int32_t)get_4(list, i));
}

KERNEL HP_INLINE void mix_sized(uint8_t *columns, size_t n, unsigned width, const int16_t *weights, unsigned count,
                                int undoes) {
    enum { RUN = 512 };
    uint8_t *const target = columns + count * n * width;
    for (size_t done = 0; done < n; done += RUN) {
        const size_t run = n - done < RUN ? n - done : RUN;
        HP_ALIGNED uint32_t sums[RUN] = {0};
        for (unsigned k = 0; k < count; k++) {
            const uint32_t weight = (uint32_t)weights[k];
            for (size_t i = 0; i < (weight ? run : 0); i++)
                sums[i] += weight * signed_at(columns, k * n + done + i, width);
        }
        for (size_t i = 0; i < run; i++) {
            const uint32_t share = rounded(sums[i], HP_MIX_FRACTION);
            sums[i] = signed_at(target, done + i, width) + (undoes ? share : 0 - share);
        }
        move_run(target + done * width, 1, width, 0, sums, (int32_t)run, 1);
    }
}

KERNEL static void mix(uint8_t *columns, size_t n, unsigned width, const int16_t *weights, unsigned count, int undoes) {
#define WITH(w) mix_sized(columns, n, w, weights, count, undoes)
    width == 1 ? WITH(1) : width == 2 ? WITH(2) : WITH(4);
#undef WITH
}

static void find_extent(const uint8_t *src, size_t n, unsigned width, hp_extent *found) {
    ANY(width, find_extent)(src, n, found);
}

static void narrow(const uint8_t *src, size_t n, unsigned width, uint64_t base, unsigned shift, uint8_t *dst) {
    ANY(width, narrow)(src, n, base, shift, dst);
}

static void widen(const uint8_t *src, size_t n, unsigned width, uint64_t base, unsigned shift, uint8_t *dst) {
    ANY(width, widen)(src, n, base, shift, dst);
}

#define HP_PREDICTION_KERNELS \
    find_extent, narrow, widen, mix, to_cells, from_cells, sample_image, add_products, predict_image, restore_image, \
    autocorrelate, predict_signal, restore_signal, classify, gather_symbols, plane_widths, take_plane, join_residuals

#endif
