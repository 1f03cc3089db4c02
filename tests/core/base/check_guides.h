/* The checks of the guided split, which check_kernels.c includes. */

enum { MOST_CLASSES = 64 };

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
    size_t sizes[MOST_CLASSES];
    uint8_t *parts[MOST_CLASSES], *starts[MOST_CLASSES];
    const unsigned count = 1 + below(MOST_CLASSES);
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
