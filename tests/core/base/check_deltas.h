/* The checks of the kernels for deltas, which check_kernels.c includes. */

static uint64_t nth_element(const uint8_t *list, size_t i, unsigned width) {
    uint64_t x = 0;
    memcpy(&x, list + i * width, width);
    return x;
}

static uint64_t delta_of(uint64_t x, uint64_t partner, unsigned width, unsigned is_float) {
    const uint64_t sign = (uint64_t)1 << (8 * width - 1), all = sign | (sign - 1);
    if (is_float && partner & sign) x ^= sign, partner ^= sign;
    if (is_float && x & sign) x ^= sign - 1;
    const uint64_t steps = (x - partner) & all;
    return (steps & sign ? 2 * (0 - steps) + 1 : 2 * steps) & all;
}

/* The planes lie in one operand, with nothing between them. */
static uint8_t *planes_operand(size_t count, unsigned width, uint8_t **planes) {
    uint8_t *start = operand(count * width);
    for (unsigned k = 0; k < width; k++) planes[k] = start + k * count;
    return start;
}

/* Returns the OR of the deltas. */
static uint64_t expect_deltas(const uint8_t *list, const uint8_t *partner, size_t count, unsigned width,
                              unsigned is_float, uint8_t **planes) {
    uint64_t used_bits = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t delta = delta_of(nth_element(list, i, width), nth_element(partner, i, width), width, is_float);
        for (unsigned k = 0; k < width; k++) EXPECT(planes[k][i] == (uint8_t)(delta >> 8 * k));
        used_bits |= delta;
    }
    return used_bits;
}

static void check_find_deltas(void) {
    const unsigned width = 1u << below(4), is_float = below(2);
    const size_t count = element_count();
    uint8_t *src = operand(count * width), *partner = operand(count * width), *planes[8];
    planes_operand(count, width, planes);
    tilt(src, count * width, 0);
    tilt(partner, count * width, below(2) * 0x80);
    uint64_t used_bits = kernel->find_deltas(src, partner, count, width, is_float, planes);
    EXPECT(used_bits == expect_deltas(src, partner, count, width, is_float, planes));
}

static void check_add_deltas(void) {
    const unsigned width = 1u << below(4), is_float = below(2);
    const size_t count = element_count();
    uint8_t *dst = operand(count * width), *partner = operand(count * width), *planes[8];
    tilt(planes_operand(count, width, planes), count * width, 0);
    if (count) planes[0][0] = 1; /* with zeros above it, the longest step down */
    kernel->add_deltas((const uint8_t *const *)planes, partner, count, width, is_float, dst);
    expect_deltas(dst, partner, count, width, is_float, planes);
}

static void check_exponents(void) {
    const unsigned width = 1u << below(4), mantissa = width == 8 && below(2) ? 52 : 1 + below(8 * width - 2);
    const size_t count = element_count();
    const uint64_t lowest = width == 8 ? 896 : 0;
    uint8_t *src = operand(count * width), *dst = operand(count);
    kernel->exponents(src, count, width, mantissa, dst);
    for (size_t i = 0; i < count; i++) {
        uint64_t exponent = nth_element(src, i, width) << (65 - 8 * width) >> (65 - 8 * width) >> mantissa;
        EXPECT(dst[i] == (exponent < lowest ? 0 : exponent > lowest + 255 ? 255 : exponent - lowest));
    }
}
