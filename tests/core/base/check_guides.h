/* The checks of the guided split, which check_kernels.c includes. */

enum { MOST_CLASSES = 64, MOST_SCATTERED = 256 };

static uint8_t *classes_operand(unsigned count, size_t *sizes) {
    uint8_t *classes = operand(n);
    tilt(classes, n, below(256));
    memset(sizes, 0, count * sizeof *sizes);
    for (size_t i = 0; i < n; i++) sizes[classes[i] = (uint8_t)(classes[i] % count)]++;
    return classes;
}

/* Lays out parts of these sizes with `gap` bytes between them, and a margin after the last. */
static void parts_operand(unsigned count, const size_t *sizes, size_t gap, uint8_t **parts, uint8_t **starts) {
    uint8_t *start = operand(n + (count - 1) * gap + HP_MARGIN);
    for (unsigned k = 0; k < count; start += sizes[k++] + gap) parts[k] = starts[k] = start;
}

static void expect_parts(const uint8_t *list, const uint8_t *classes, unsigned count, uint8_t **starts, uint8_t **ends) {
    for (size_t i = 0; i < n; i++) EXPECT(list[i] == *starts[classes[i]]++);
    EXPECT(!memcmp(starts, ends, count * sizeof *ends));
}

static void check_tally(void) {
    size_t sizes[MOST_CLASSES], expected[MOST_CLASSES];
    const unsigned count = 1 + below(MOST_CLASSES);
    kernel->tally(classes_operand(count, expected), n, count, sizes);
    EXPECT(!memcmp(sizes, expected, count * sizeof *sizes));
}

static void check_scatter(void) {
    size_t sizes[MOST_SCATTERED];
    uint8_t *parts[MOST_SCATTERED], *starts[MOST_SCATTERED];
    const unsigned count = 1 + below(below(2) ? 20 : MOST_SCATTERED);
    const uint8_t *classes = classes_operand(count, sizes), *src = operand(n);
    parts_operand(count, sizes, HP_MARGIN, parts, starts);
    kernel->scatter(src, classes, n, count, parts);
    expect_parts(src, classes, count, starts, parts);
}

static void check_gather(void) {
    size_t sizes[MOST_CLASSES];
    uint8_t *parts[MOST_CLASSES], *starts[MOST_CLASSES];
    const unsigned count = 1 + below(MOST_CLASSES);
    uint8_t *classes = classes_operand(count, sizes), *dst = below(2) ? classes : operand(n);
    memcpy(original, classes, n);
    parts_operand(count, sizes, 0, parts, starts);
    kernel->gather(classes, n, count, parts, dst);
    expect_parts(dst, original, count, starts, parts);
}

/* The weights add up to 255 and the costs reach 255, as in the encoder of contexts. */
static void check_cheapest_class(void) {
    enum { COSTS = 1000 };
    int16_t costs[COSTS], weights[255], sums[MOST_SCATTERED];
    uint16_t offsets[255];
    const size_t rows = n % 256;
    const unsigned count = 1 + below(MOST_SCATTERED);
    for (size_t i = 0; i < COSTS; i++) costs[i] = (int16_t)(below(2) ? 255 : below(256));
    for (size_t i = 0; i < rows; i++) {
        weights[i] = (int16_t)(i ? 1 : 256 - rows);
        offsets[i] = (uint16_t)below(COSTS - MOST_SCATTERED);
    }
    const unsigned best = kernel->cheapest_class(costs, offsets, weights, rows, count, sums);
    EXPECT(best < count);
    for (unsigned k = 0; k < count; k++) {
        int expected = INT16_MIN;
        for (size_t i = 0; i < rows; i++) expected += weights[i] * costs[offsets[i] + k];
        EXPECT(sums[k] == expected && sums[best] + (k < best) <= expected);
    }
}
