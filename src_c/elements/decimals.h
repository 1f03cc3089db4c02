/* Turns floats into the integers that they are multiples of, and back ("Decimals" in docs/format-arrays.md).
 *
 * It is plain C, which each kernel compiles for itself as a part of elements.h.
 *
 * Every CPU gives the same bits, since each operation is one that IEEE 754 defines exactly. No product is added to
 * anything before its bits are masked, so no compiler can fuse the two, and no result that counts is subnormal.
 */
#ifndef HP_DECIMALS_H
#define HP_DECIMALS_H

#include "../kernels.h"

/* Adding this to a smaller number rounds that to an integer, and leaves the integer in the low bits of the sum. */
#define TWO_TO_52 4503599627370496.0

KERNEL HP_INLINE uint64_t double_bits(double x) {
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

KERNEL HP_INLINE double double_from(uint64_t bits) {
    double x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

KERNEL HP_INLINE uint32_t single_bits(float x) {
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

KERNEL HP_INLINE float single_from(uint32_t bits) {
    float x;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* The integer nearest to x >= 0, plus 2^52. It is 0 if x is NaN, or not below the float whose bits are `limit`. */
KERNEL HP_INLINE double shifted_integer(double x, uint64_t limit) {
    uint64_t bits = double_bits(x);
    return double_from(bits & (0 - ((bits - limit) >> 63))) + TWO_TO_52;
}

KERNEL static unsigned to_integers_4(const uint8_t *src, size_t n, const hp_decimals *form, uint64_t tolerance,
                                     uint8_t *integers, uint8_t *errors, uint8_t *misfits) {
    const double step = form->step, divisor = form->divisor, scale = divisor / step;
    const uint64_t limit = double_bits((double)(hp_decimal_limit(form) - 1));
    const uint32_t reach = (uint32_t)tolerance;
    uint8_t any = 0;
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        uint32_t x = get_4(src, i), size = x & INT32_MAX;
        double shifted = shifted_integer((double)single_from(size) * scale, limit);
        uint32_t error = size - single_bits((float)((shifted - TWO_TO_52) * step / divisor));
        set_4(integers, i, (uint32_t)double_bits(shifted) ^ (0 - (x >> 31)));
        set_4(errors, i, error);
        any |= misfits[i] = error + reach > 2 * reach;
    }
    return any;
}

/* `integer_width` and `single` are constants in each use, here and below. */
KERNEL HP_INLINE unsigned to_integers_8(const uint8_t *src, size_t n, const hp_decimals *form, uint64_t tolerance,
                                        uint8_t *integers, uint8_t *errors, uint8_t *misfits, unsigned integer_width,
                                        int single) {
    const double step = form->step, divisor = form->divisor, scale = divisor / step;
    const uint64_t limit = double_bits((double)(hp_decimal_limit(form) - 1));
    uint8_t any = 0;
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        uint64_t x = get_8(src, i), size = x & INT64_MAX;
        double shifted = shifted_integer(double_from(size) * scale, limit);
        double value = (shifted - TWO_TO_52) * step / divisor;
        uint64_t error = size - double_bits(single ? (double)(float)value : value);
        uint64_t integer = (double_bits(shifted) - double_bits(TWO_TO_52)) ^ (0 - (x >> 63));
        if (integer_width == 4) set_4(integers, i, (uint32_t)integer);
        else set_8(integers, i, integer);
        set_8(errors, i, error);
        any |= misfits[i] = (uint8_t)(((tolerance + error) | (tolerance - error)) >> 63);
    }
    return any;
}

KERNEL static unsigned to_integers(const uint8_t *src, size_t n, const hp_decimals *form, uint64_t tolerance,
                                   uint8_t *integers, uint8_t *errors, uint8_t *misfits) {
    if (form->width == 4) return to_integers_4(src, n, form, tolerance, integers, errors, misfits);
    if (form->single) return to_integers_8(src, n, form, tolerance, integers, errors, misfits, 4, 1);
    if (form->integer_width == 4) return to_integers_8(src, n, form, tolerance, integers, errors, misfits, 4, 0);
    return to_integers_8(src, n, form, tolerance, integers, errors, misfits, 8, 0);
}

/* This and the next return the OR of all the magnitudes. */
KERNEL HP_INLINE uint64_t from_narrow(const uint8_t *integers, size_t n, double step, double divisor, uint8_t *dst,
                                      unsigned width, int single) {
    uint32_t seen = 0;
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        uint32_t integer = get_4(integers, i), sign = integer >> 31, size = integer ^ (0 - sign);
        double value = (double)(int32_t)size * step / divisor;
        seen |= size;
        if (width == 4) set_4(dst, i, single_bits((float)value) | sign << 31);
        else set_8(dst, i, double_bits(single ? (double)(float)value : value) | (uint64_t)sign << 63);
    }
    return seen;
}

KERNEL HP_INLINE uint64_t from_wide(const uint8_t *integers, size_t n, double step, double divisor, uint8_t *dst) {
    uint64_t seen = 0;
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        uint64_t integer = get_8(integers, i), sign = integer >> 63, size = integer ^ (0 - sign);
        double value = (double_from(size | double_bits(TWO_TO_52)) - TWO_TO_52) * step / divisor;
        seen |= size;
        set_8(dst, i, double_bits(value) | sign << 63);
    }
    return seen;
}

KERNEL static int from_integers(const uint8_t *integers, size_t n, const hp_decimals *form, uint8_t *dst) {
    const double step = form->step, divisor = form->divisor;
    uint64_t seen = form->width == 4           ? from_narrow(integers, n, step, divisor, dst, 4, 1)
                    : form->single             ? from_narrow(integers, n, step, divisor, dst, 8, 1)
                    : form->integer_width == 4 ? from_narrow(integers, n, step, divisor, dst, 8, 0)
                                               : from_wide(integers, n, step, divisor, dst);
    return seen < hp_decimal_limit(form);
}

#endif
