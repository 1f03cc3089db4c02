/* The checks of check_kernels.c for decimals. */

static hp_decimals any_form(void) {
    static const double steps[] = {1, 1, 25, 0.01, 3.3 / 4095, 0x1p-40, 0x1.fp79};
    static const double divisors[] = {1, 10, 100, 255, 1e7, 1e22, 0x1.fp79};
    unsigned kind = below(4);
    hp_decimals form = {steps[below(7)], divisors[below(7)], kind ? 8 : 4, kind == 3 ? 8 : 4, kind < 2};
    EXPECT(hp_is_valid_form(&form));
    return form;
}

static uint64_t any_magnitude(const hp_decimals *form) {
    return ((uint64_t)below(1u << 31) << 31 | below(1u << 31)) % hp_decimal_limit(form) >> below(24);
}

/* `volatile` makes each operation round by itself. */
static uint64_t float_of(uint64_t magnitude, const hp_decimals *form) {
    volatile double product = (double)magnitude * form->step;
    double value = product / form->divisor;
    float single = (float)value;
    uint64_t bits = 0;
    if (form->single) value = single;
    if (form->width == 4) memcpy(&bits, &single, 4);
    else memcpy(&bits, &value, 8);
    return bits;
}

static uint64_t nearest_magnitude(uint64_t bits, const hp_decimals *form) {
    double value;
    float single;
    memcpy(&value, &bits, 8);
    memcpy(&single, &bits, 4);
    volatile double scaled = (form->width == 4 ? single : value) * (form->divisor / form->step);
    if (!(scaled < (double)(hp_decimal_limit(form) - 1))) return 0;
    uint64_t whole = (uint64_t)scaled;
    double rest = scaled - (double)whole;
    return whole + (rest > 0.5 || (rest == 0.5 && whole % 2));
}

static void check_to_integers(void) {
    const hp_decimals form = any_form();
    const unsigned bits = 8 * form.width, noise_percent = below(2) * below(100);
    const uint64_t tolerance = below(2) * (uint64_t)below(1u << below(20));
    size_t count = element_count();
    uint8_t *src = operand(count * form.width), *integers = operand(count * form.integer_width);
    uint8_t *errors = operand(count * form.width), *misfits = operand(count);
    for (size_t i = 0; i < count; i++) {
        uint64_t x = float_of(any_magnitude(&form), &form) + (noise_percent ? below(3) : 0);
        x |= (uint64_t)below(2) << (bits - 1);
        if (below(100) >= noise_percent) memcpy(src + i * form.width, &x, form.width);
    }
    unsigned any = kernel->to_integers(src, count, &form, tolerance, integers, errors, misfits), expected = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t x = element(src, i, form.width), size = low_bits(x, bits - 1);
        uint64_t magnitude = nearest_magnitude(size, &form), value = float_of(magnitude, &form);
        EXPECT(element(integers, i, form.integer_width) ==
               low_bits(x == size ? magnitude : ~magnitude, 8 * form.integer_width));
        EXPECT(element(errors, i, form.width) == low_bits(size - value, bits));
        EXPECT(misfits[i] == ((size > value ? size - value : value - size) > tolerance));
        expected |= misfits[i];
    }
    EXPECT(any == expected);
}

static void check_from_integers(void) {
    const hp_decimals form = any_form();
    const unsigned width = form.integer_width;
    size_t count = element_count();
    uint8_t *integers = operand(count * width), *dst = operand(count * form.width);
    for (size_t i = 0; i < count; i++) {
        uint64_t integer = any_magnitude(&form) ^ (0 - (uint64_t)below(2));
        memcpy(integers + i * width, &integer, width);
    }
    EXPECT(kernel->from_integers(integers, count, &form, dst));
    for (size_t i = 0; i < count; i++) {
        uint64_t integer = element(integers, i, width), sign = integer >> (8 * width - 1);
        uint64_t magnitude = low_bits(sign ? ~integer : integer, 8 * width);
        EXPECT(element(dst, i, form.width) == (float_of(magnitude, &form) | sign << (8 * form.width - 1)));
    }
    if (!count || (!form.single && width == 4)) return; /* every magnitude of 31 bits is allowed */
    uint64_t too_large = hp_decimal_limit(&form) << below(8) ^ (0 - (uint64_t)below(2));
    memcpy(integers + below((unsigned)count) * width, &too_large, width);
    EXPECT(!kernel->from_integers(integers, count, &form, dst));
}
