/* Moves elements to and from the cells of a grid ("Grids" in docs/format-prediction.md), and keeps track of the lanes.
 *
 * A pixel or a sample depends on the one before it, so one row cannot be decoded with vectors. HP_LANES rows can, side
 * by side. Each loop over the lanes, here and in the files that include this one, compiles to a few vector
 * instructions.
 */
#ifndef HP_GRIDS_H
#define HP_GRIDS_H

#include "../elements/elements.h"

#define EACH_LANE(lane) ROLLED INDEPENDENT for (int lane = 0; lane < HP_LANES; lane++)

/* How far a cell lies from the one that is `up` rows above it and `right` columns to its right, in an image. */
#define NEIGHBOUR(up, right) (((right) - HP_SKEW * (up)) * HP_STRIDE - (up))

HP_INLINE int32_t lesser(int32_t a, int32_t b) { return a < b ? a : b; }
HP_INLINE int32_t greater(int32_t a, int32_t b) { return a > b ? a : b; }
HP_INLINE uint32_t zigzag(uint32_t x) { return x << 1 ^ (0 - (x >> 31)); }
HP_INLINE uint32_t unzigzag(uint32_t x) { return x >> 1 ^ (0 - (x & 1)); }

/* Where each lane is. A lane that has not started yet has a negative column. */
typedef struct {
    HP_ALIGNED int32_t column[HP_LANES];
    int32_t row_start[HP_LANES];
} lane_places;

KERNEL HP_INLINE void start_lanes(lane_places *at, const hp_grid *grid) {
    EACH_LANE(l) at->column[l] = -grid->skew * l, at->row_start[l] = grid->columns * l;
}

KERNEL HP_INLINE void advance_lane(lane_places *at, const hp_grid *grid, int l) {
    const int32_t next = at->column[l] + 1, wraps = -(next == grid->pitch);
    at->column[l] = next & ~wraps;
    at->row_start[l] += HP_LANES * grid->columns & wraps;
}

/* All ones if the lane is at an element, and 0 if it is at padding. */
KERNEL HP_INLINE int32_t element_mask(const lane_places *at, const hp_grid *grid, int l) {
    return -((at->column[l] >= 0) & (at->column[l] < grid->columns) & (at->row_start[l] + at->column[l] < grid->n));
}

/* The rows above the first lanes were the last lanes of an earlier step. Copies of them go before this step's lanes. */
KERNEL HP_INLINE void copy_rows_above(uint32_t *cells, const hp_grid *grid, int32_t step) {
    const ptrdiff_t back = grid->pitch - HP_SKEW * HP_LANES;
    hp_store64(cells - 2, step >= back ? hp_load64(cells - back * HP_STRIDE + HP_LANES - 2) : 0);
}

/* A square of HP_LANES by HP_LANES cells. A riffle rotates the ten bits of each place by one, so five transpose it. */
enum { SQUARE = HP_LANES * HP_LANES };

KERNEL HP_INLINE void riffle(const uint32_t *from, uint32_t *to) {
    INDEPENDENT
    for (size_t i = 0; i < SQUARE / 2; i++) to[2 * i] = from[i], to[2 * i + 1] = from[i + SQUARE / 2];
}

KERNEL HP_INLINE void riffle_twice(const uint32_t *from, uint32_t *to) {
    INDEPENDENT
    for (size_t i = 0; i < SQUARE / 4; i++)
        for (size_t k = 0; k < 4; k++) to[4 * i + k] = from[i + k * (SQUARE / 4)];
}

KERNEL static void transpose(uint32_t *spoiled, uint32_t *to) {
    riffle_twice(spoiled, to);
    riffle_twice(to, spoiled);
    riffle(spoiled, to);
}

/* Moves n elements, `channels` apart, to or from a run of cells. */
KERNEL HP_INLINE void move_run(uint8_t *list, size_t channels, unsigned width, uint32_t sign, uint32_t *run, int32_t n,
                               int to_list) {
    INDEPENDENT
    for (size_t i = 0; i < (size_t)n; i++) {
        const size_t k = i * channels;
        if (!to_list)
            run[i] = ((width == 1 ? get_1(list, k) : width == 2 ? get_2(list, k) : get_4(list, k)) ^ sign) - sign;
        else if (width == 1) set_1(list, k, (uint8_t)run[i]);
        else if (width == 2) set_2(list, k, (uint16_t)run[i]);
        else set_4(list, k, run[i]);
    }
}

/* Moves the next HP_LANES steps of each lane to or from a row of the square. */
KERNEL HP_INLINE void move_square(const hp_grid *grid, lane_places *at, uint8_t *list, size_t channels, unsigned width,
                                  uint32_t *square, int to_list) {
    const uint32_t sign = grid->skew ? 0 : 1u << (8 * width - 1);
    const size_t size = channels * width;
    for (int l = 0; l < HP_LANES; l++, square += HP_LANES) {
        int32_t column = at->column[l], start = at->row_start[l];
        const int32_t length = lesser(grid->columns, grid->n - start);
        if (column >= 0 && column + HP_LANES <= length) {
            move_run(list + (size_t)(start + column) * size, channels, width, sign, square, HP_LANES, to_list);
        } else {
            if (!to_list) memset(square, 0, HP_LANES * sizeof *square);
            for (; column > -HP_LANES; column -= grid->pitch, start += HP_LANES * grid->columns) {
                const int32_t first = greater(column, 0),
                              end = lesser(column + HP_LANES, lesser(grid->columns, grid->n - start));
                if (first < end)
                    move_run(list + (size_t)(start + first) * size, channels, width, sign, square + first - column,
                             end - first, to_list);
            }
        }
        at->column[l] += HP_LANES;
        if (at->column[l] >= grid->pitch) at->column[l] -= grid->pitch, at->row_start[l] += HP_LANES * grid->columns;
    }
}

KERNEL HP_INLINE void move_cells(const hp_grid *given, uint8_t *list, size_t channels, unsigned width, uint32_t *cells,
                                 int to_list) {
    HP_ALIGNED uint32_t by_lane[SQUARE], by_step[SQUARE];
    const hp_grid grid = *given;
    lane_places at;
    start_lanes(&at, &grid);
    for (int32_t step = 0; step < grid.steps; step += HP_LANES, cells += HP_LANES * HP_STRIDE) {
        if (to_list) {
            for (int t = 0; t < HP_LANES; t++) EACH_LANE(l) by_step[t * HP_LANES + l] = cells[t * HP_STRIDE + l];
            transpose(by_step, by_lane);
        }
#define MOVE(w) (channels == 1 ? move_square(&grid, &at, list, 1, w, by_lane, to_list) \
                               : move_square(&grid, &at, list, channels, w, by_lane, to_list))
        width == 1 ? MOVE(1) : width == 2 ? MOVE(2) : MOVE(4);
#undef MOVE
        if (!to_list) {
            transpose(by_lane, by_step);
            for (int t = 0; t < HP_LANES; t++) EACH_LANE(l) cells[t * HP_STRIDE + l] = by_step[t * HP_LANES + l];
            for (int t = 0; grid.skew && t < HP_LANES; t++) copy_rows_above(cells + t * HP_STRIDE, &grid, step + t);
        }
    }
}

KERNEL static void to_cells(const hp_grid *grid, const uint8_t *src, size_t channels, unsigned width, uint32_t *cells) {
    move_cells(grid, (uint8_t *)src, channels, width, cells, 0);
}

KERNEL static void from_cells(const hp_grid *grid, const uint32_t *cells, size_t channels, unsigned width,
                              uint8_t *dst) {
    move_cells(grid, dst, channels, width, (uint32_t *)cells, 1);
}

#endif
