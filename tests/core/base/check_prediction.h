/* The checks of prediction, which check_kernels.c includes.
 *
 * tests/reference/prediction.py defines the predictors and the guide. Here each kernel must agree with the scalar one,
 * in every bit of its floats too, and each inverse must undo its primitive.
 */

static void *aligned_operand(size_t size) {
    const int was_unaligned = unaligned;
    unaligned = 0;
    void *start = operand(size);
    unaligned = was_unaligned;
    return start;
}

static void *twin_of(const void *given, size_t size) { return memcpy(aligned_operand(size), given, size); }
static size_t few_elements(void) { return 1 + n % 3000; }
static int64_t signed_element(const uint8_t *list, size_t i, unsigned width) {
    return (int64_t)(element(list, i, width) << (64 - 8 * width)) >> (64 - 8 * width);
}

static void check_find_extent(void) {
    const unsigned width = 1u << below(4);
    const size_t count = few_elements();
    uint8_t *src = operand(count * width);
    hp_extent found, expected = {{UINT64_MAX, UINT64_MAX}, {0, 0}, 0};
    tilt(src, count * width, below(256));
    for (size_t i = 0; i < 2 * count; i++) {
        const uint64_t x = element(src, i / 2, width) ^ (uint64_t)(i % 2) << (8 * width - 1);
        if (x < expected.least[i % 2]) expected.least[i % 2] = x;
        if (x > expected.most[i % 2]) expected.most[i % 2] = x;
        expected.changing |= element(src, i / 2, width) ^ element(src, 0, width);
    }
    kernel->find_extent(src, count, width, &found);
    EXPECT(!memcmp(&found, &expected, sizeof found));
}

static void check_range(int widens) {
    const unsigned width = 1u << below(4), narrow = width < 4 ? width : 4, shift = below(8 * width);
    const size_t count = few_elements();
    const uint64_t base = element(noise, below(1000), width);
    uint8_t *wide_list = operand(count * width), *narrow_list = operand(count * narrow);
    if (widens) kernel->widen(narrow_list, count, width, base, shift, wide_list);
    else kernel->narrow(wide_list, count, width, base, shift, narrow_list);
    for (size_t i = 0; i < count; i++) {
        const uint64_t x = element(wide_list, i, width), y = element(narrow_list, i, narrow);
        EXPECT(widens ? x == low_bits(base + (y << shift), 8 * width)
                      : y == low_bits(low_bits(x - base, 8 * width) >> shift, 8 * narrow));
    }
}

static void check_narrow(void) { check_range(0); }
static void check_widen(void) { check_range(1); }

static void check_mix(void) {
    const unsigned width = 1u << below(3), count = 1 + below(15), undoes = below(2);
    const size_t length = few_elements();
    uint8_t *columns = operand((count + 1) * length * width);
    int16_t *weights = aligned_operand(count * sizeof *weights);
    weights[below(count)] = 0;
    memcpy(original, columns, (count + 1) * length * width);
    kernel->mix(columns, length, width, weights, count, (int)undoes);
    for (size_t i = 0; i < length; i++) {
        int64_t sum = 128;
        for (unsigned k = 0; k < count; k++) sum += weights[k] * signed_element(original, k * length + i, width);
        const uint64_t share = (uint64_t)((int32_t)sum >> 8), x = element(original, count * length + i, width);
        EXPECT(element(columns, count * length + i, width) == low_bits(undoes ? x + share : x - share, 8 * width));
    }
}

static hp_grid any_grid(int is_image) {
    hp_grid grid = {.n = (int32_t)few_elements(), .skew = is_image ? HP_SKEW : 0};
    grid.columns = is_image ? 20 + (int32_t)below(70) : grid.n / HP_LANES + HP_LANES;
    grid.pitch = !is_image ? grid.columns : grid.columns < 66 ? 66 : grid.columns + 1;
    grid.steps = ((grid.n - 1) / (grid.columns * HP_LANES) + 1) * grid.pitch + grid.skew * (HP_LANES - 1);
    grid.layer_cells = (size_t)(HP_LEAD + (grid.steps + HP_LANES - 1) / HP_LANES * HP_LANES) * HP_STRIDE;
    return grid;
}

/* Layers of random elements of this width, or of any bits if it is 0. Returns the last. */
static uint32_t *layers_operand(const hp_grid *grid, size_t count, unsigned width) {
    uint32_t *cells = (uint32_t *)aligned_operand(count * grid->layer_cells * 4) + HP_LEAD * HP_STRIDE;
    for (size_t k = 0; k < count; k++) {
        memset(cells + k * grid->layer_cells - HP_LEAD * HP_STRIDE, 0, HP_LEAD * HP_STRIDE * 4);
        if (width) hp_scalar.to_cells(grid, noise + below(1000), 1, width, cells + k * grid->layer_cells);
    }
    return cells + (count - 1) * grid->layer_cells;
}

static void expect_same_cells(const uint32_t *a, const uint32_t *b, size_t steps) {
    for (size_t t = 0; t < steps; t++) EXPECT(!memcmp(a + t * HP_STRIDE, b + t * HP_STRIDE, HP_LANES * sizeof *a));
}

static void check_cells(int to_list) {
    const hp_grid grid = any_grid((int)below(2));
    const unsigned width = 1u << below(3), channels = 1 + below(3);
    uint8_t *list = operand(((size_t)(grid.n - 1) * channels + 1) * width);
    uint32_t *cells = layers_operand(&grid, 1, 0);
    if (to_list) kernel->from_cells(&grid, cells, channels, width, list);
    else kernel->to_cells(&grid, list, channels, width, cells);
    for (int32_t t = 0; t < grid.steps; t++)
        for (int32_t l = 0; l < HP_LANES; l++) {
            const int32_t gone = t - grid.skew * l, column = gone % grid.pitch;
            const int32_t i = (gone / grid.pitch * HP_LANES + l) * grid.columns + column;
            const uint32_t cell = cells[t * HP_STRIDE + l];
            if (gone < 0 || column >= grid.columns || i >= grid.n) EXPECT(to_list || !cell);
            else if (to_list || grid.skew) EXPECT(low_bits(cell, to_list ? 8 * width : 32) == element(list, (size_t)i * channels, width));
            else EXPECT((int32_t)cell == signed_element(list, (size_t)i * channels, width));
        }
}

static void check_to_cells(void) { check_cells(0); }
static void check_from_cells(void) { check_cells(1); }

static void check_sample_image(void) {
    enum { SIZE = HP_MOST_ROWS * HP_SAMPLE_ROW * sizeof(float) };
    const hp_grid grid = any_grid(1);
    const unsigned layers = below(3), direction = below(HP_DIRECTIONS);
    const uint32_t *cells = layers_operand(&grid, layers + 1, 1 + below(2));
    const int32_t step = (int32_t)below((unsigned)grid.steps);
    float *rows = aligned_operand(SIZE), *expected = twin_of(rows, SIZE);
    kernel->sample_image(&grid, cells, step, layers, direction, rows);
    hp_scalar.sample_image(&grid, cells, step, layers, direction, expected);
    EXPECT(!memcmp(rows, expected, SIZE));
}

static void check_add_products(void) {
    const size_t count = 1 + below(HP_MOST_ROWS), length = HP_LANES * below(HP_SAMPLE_ROW / HP_LANES + 1);
    float *rows = aligned_operand(count * HP_SAMPLE_ROW * sizeof *rows);
    double sums[HP_MOST_ROWS * HP_MOST_ROWS] = {0}, expected[HP_MOST_ROWS * HP_MOST_ROWS] = {0};
    for (size_t i = 0; i < count * HP_SAMPLE_ROW; i++) rows[i] = (float)noise[n + i] / 77 - 1;
    kernel->add_products(rows, count, length, sums);
    hp_scalar.add_products(rows, count, length, expected);
    EXPECT(!memcmp(sums, expected, sizeof sums));
}

static void check_image(int restores) {
    const hp_grid grid = any_grid(1);
    hp_image image = {below(3), below(16), (int32_t)below(1u << below(32)), below(2000), {0}};
    for (int k = 0; k < HP_MOST_WEIGHTS; k++) image.weights[k] = below(2000) - 1000;
    uint32_t *cells = layers_operand(&grid, image.layers + 1, 1u << below(3));
    uint32_t *found = layers_operand(&grid, 1, 0), *residuals = layers_operand(&grid, 1, 0);
    const size_t size = (size_t)grid.steps * HP_STRIDE * sizeof *cells - (HP_STRIDE - HP_LANES) * sizeof *cells;
    hp_scalar.predict_image(&image, &grid, cells, residuals);
    if (restores) {
        memcpy(found, cells, size);
        memcpy(cells, residuals, size);
        kernel->restore_image(&image, &grid, cells);
    } else {
        kernel->predict_image(&image, &grid, cells, found);
    }
    expect_same_cells(found, restores ? cells : residuals, (size_t)grid.steps);
}

static void check_predict_image(void) { check_image(0); }
static void check_restore_image(void) { check_image(1); }

static void check_autocorrelate(void) {
    const unsigned order = below(HP_MOST_ORDER + 1);
    const size_t size = (order + 1) * HP_LANES * sizeof(double), steps = 1 + n % 400;
    const uint32_t *cells = aligned_operand(steps * HP_STRIDE * sizeof *cells);
    double *sums = aligned_operand(size), *expected = aligned_operand(size);
    kernel->autocorrelate(cells, steps, order, sums);
    hp_scalar.autocorrelate(cells, steps, order, expected);
    EXPECT(!memcmp(sums, expected, size));
}

static void check_signal(int restores) {
    const hp_grid grid = any_grid(0);
    const unsigned order = below(HP_MOST_ORDER + 1), fraction = below(16);
    uint32_t *weights = aligned_operand(HP_MOST_ORDER * HP_LANES * sizeof *weights);
    uint32_t *cells = layers_operand(&grid, 1, 0), *residuals = layers_operand(&grid, 1, 0);
    memset(weights + order * HP_LANES, 0, (HP_MOST_ORDER - order) * HP_LANES * sizeof *weights);
    if (restores) {
        memcpy(cells, residuals, (size_t)grid.steps * HP_STRIDE * sizeof *cells);
        kernel->restore_signal(weights, order, fraction, (size_t)grid.steps, cells);
    } else {
        kernel->predict_signal(weights, order, fraction, (size_t)grid.steps, cells, residuals);
    }
    for (int t = 0; t < grid.steps; t++)
        for (int l = 0; l < HP_LANES; l++) {
            uint32_t sum = 1u << fraction >> 1;
            for (int k = 0; k < (int)order; k++) sum += weights[k * HP_LANES + l] * cells[(t - 1 - k) * HP_STRIDE + l];
            const uint32_t error = cells[t * HP_STRIDE + l] - (uint32_t)((int32_t)sum >> fraction);
            EXPECT(residuals[t * HP_STRIDE + l] == (error >> 31 ? ~(2 * error) : 2 * error));
        }
}

static void check_predict_signal(void) { check_signal(0); }
static void check_restore_signal(void) { check_signal(1); }

static void check_guide(int decodes) {
    const hp_grid grid = any_grid((int)below(2));
    const size_t size = (size_t)grid.steps * HP_LANES;
    uint32_t *residuals = layers_operand(&grid, 1, 0), *activity = layers_operand(&grid, 1, 0);
    const hp_guide guide = {3 + (int32_t)below(62), (int32_t)below(24), (int32_t)below(8), {7, 5, 4, 0}, activity, activity};
    uint8_t *found = operand(3 * size), *expected = operand(3 * size), *parts[MOST_CLASSES], *starts[MOST_CLASSES];
    const hp_symbols out = {found, found + size, found + 2 * size}, scalar = {expected, expected + size, expected + 2 * size};
    const unsigned quiet = below(32), count = (unsigned)guide.classes;
    for (size_t i = 0; i < (size_t)grid.steps * HP_STRIDE; i++) residuals[i] >>= quiet;
    hp_scalar.classify(&guide, &grid, residuals, &scalar);
    if (decodes) {
        size_t sizes[MOST_CLASSES];
        uint8_t *start = operand(size + HP_MARGIN);
        hp_scalar.tally(scalar.classes, size, count, sizes);
        for (unsigned k = 0; k < count; start += sizes[k++]) parts[k] = starts[k] = start;
        hp_scalar.scatter(scalar.symbols, scalar.classes, size, count, parts);
        kernel->gather_symbols(&guide, &grid, starts, &out);
        EXPECT(!memcmp(starts, parts, count * sizeof *parts));
    } else {
        kernel->classify(&guide, &grid, residuals, &out);
    }
    EXPECT(!memcmp(found, expected, (decodes ? 2 : 3) * size));
}

static void check_classify(void) { check_guide(0); }
static void check_gather_symbols(void) { check_guide(1); }

static uint8_t *small_operand(size_t size, unsigned limit) {
    uint8_t *values = operand(size);
    for (size_t i = 0; i < size; i++) values[i] = (uint8_t)(values[i] % limit);
    return values;
}

static void check_plane_widths(void) {
    const uint8_t *shifts = small_operand(n, 1 + below(24));
    uint8_t *widths = operand(n), widest = 0;
    const unsigned plane = below(HP_MOST_PLANES), found = kernel->plane_widths(shifts, n, plane, widths);
    for (size_t i = 0; i < n; i++) {
        EXPECT(widths[i] == (shifts[i] / 8 == plane ? shifts[i] % 8 : shifts[i] / 8 > plane ? 8 : 0));
        if (widths[i] > widest) widest = widths[i];
    }
    EXPECT(found == widest);
}

static void check_take_plane(void) {
    const size_t steps = n % 50;
    const unsigned plane = below(HP_MOST_PLANES);
    const uint32_t *residuals = aligned_operand(steps * HP_STRIDE * sizeof *residuals);
    uint8_t *widths = small_operand(steps * HP_LANES, 9), *dst = operand(steps * HP_LANES);
    kernel->take_plane(residuals, steps, widths, plane, dst);
    for (size_t i = 0; i < steps * HP_LANES; i++)
        EXPECT(dst[i] == low_bits(residuals[i / HP_LANES * HP_STRIDE + i % HP_LANES] >> 8 * plane, widths[i]));
}

static void check_join_residuals(void) {
    const size_t steps = n % 50, size = steps * HP_LANES;
    const unsigned count = below(HP_MOST_PLANES + 1);
    const uint8_t *symbols = operand(size), *shifts = small_operand(size, 24), *planes[HP_MOST_PLANES];
    uint32_t *residuals = aligned_operand(steps * HP_STRIDE * sizeof *residuals);
    for (unsigned k = 0; k < count; k++) planes[k] = operand(size);
    kernel->join_residuals(symbols, shifts, steps, planes, count, residuals);
    for (size_t i = 0; i < size; i++) {
        uint32_t expected = (uint32_t)symbols[i] << shifts[i];
        for (unsigned k = 0; k < count; k++) expected += (uint32_t)planes[k][i] << 8 * k;
        EXPECT(residuals[i / HP_LANES * HP_STRIDE + i % HP_LANES] == expected);
    }
}
