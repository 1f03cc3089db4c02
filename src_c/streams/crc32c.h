/* CRC32C on a CPU that has an instruction for it.
 *
 * The instruction's latency is several times its throughput, so a long input is cut into lanes that run side by side.
 * A CRC is linear: multiplying a lane's result by x^(bits after the lane) gives its share of the whole.
 *
 * The including file defines KERNEL (its target attribute), CRC_BYTE(crc, byte) and CRC_WORD(crc, word). If it has
 * an instruction for it, it also defines CARRYLESS_MULTIPLY(a, b), which takes two 32-bit values and gives 64 bits.
 */
#ifndef HP_CRC32C_H
#define HP_CRC32C_H

#include "../bits.h"

#ifndef CARRYLESS_MULTIPLY
/* Multiplies integers that keep every fourth bit: the carries stay in the gaps, and are masked away. */
HP_INLINE uint64_t carryless_multiply(uint64_t a, uint64_t b) {
    const uint64_t comb = UINT64_MAX / 15;
    uint64_t product = 0;
    for (unsigned i = 0; i < 4; i++)
        for (unsigned j = 0; j < 4; j++) product ^= (a & comb << i) * (b & comb << j) & comb << (i + j) % 4;
    return product;
}
#define CARRYLESS_MULTIPLY carryless_multiply
#endif

enum { CRC_LANES = 8, CRC_LONG_LANE = 1024, CRC_SHORT_LANE = 64 };

/* [k] moves a CRC past k + 1 lanes. */
static uint32_t crc_past_long[CRC_LANES], crc_past_short[CRC_LANES];

/* x^(8 * bytes - 33), bit-reflected: the multiplication brings one more x, and the reducing CRC_WORD brings x^32. */
KERNEL static uint32_t crc_factor(size_t bytes) {
    uint64_t power = 1; /* x^31 */
    for (size_t i = 8; i < bytes; i += 8) power = CRC_WORD(power, 0);
    return (uint32_t)power;
}

KERNEL static void prepare_crc32c(void) {
    for (size_t k = 0; k < CRC_LANES; k++) {
        crc_past_long[k] = crc_factor((k + 1) * CRC_LONG_LANE);
        crc_past_short[k] = crc_factor((k + 1) * CRC_SHORT_LANE);
    }
}

/* Meanwhile it copies as many other bytes `from` one place `to` another, if those are given. */
KERNEL HP_INLINE uint64_t crc_lanes(uint64_t crc, const uint8_t *src, size_t lane, const uint32_t *past,
                                    const uint8_t *from, uint8_t *to) {
    uint64_t part[CRC_LANES] = {0};
    for (size_t i = 0; i < lane; i += 8) {
        if (from) memcpy(to + CRC_LANES * i, from + CRC_LANES * i, 8 * CRC_LANES);
        for (size_t k = 0; k < CRC_LANES; k++) part[k] = CRC_WORD(part[k], hp_load64(src + i + k * lane));
    }
    uint64_t moved = CARRYLESS_MULTIPLY(crc, past[CRC_LANES - 1]);
    for (size_t k = 0; k < CRC_LANES - 1; k++) moved ^= CARRYLESS_MULTIPLY(part[k], past[CRC_LANES - 2 - k]);
    return CRC_WORD(0, moved) ^ part[CRC_LANES - 1];
}

KERNEL static uint32_t crc32c(uint32_t start, const uint8_t *src, size_t n) {
    const size_t long_run = CRC_LANES * CRC_LONG_LANE, short_run = CRC_LANES * CRC_SHORT_LANE;
    uint64_t crc = ~start;
    for (; n >= long_run; src += long_run, n -= long_run) crc = crc_lanes(crc, src, CRC_LONG_LANE, crc_past_long, 0, 0);
    for (; n >= short_run; src += short_run, n -= short_run)
        crc = crc_lanes(crc, src, CRC_SHORT_LANE, crc_past_short, 0, 0);
    for (; n >= 8; src += 8, n -= 8) crc = CRC_WORD(crc, hp_load64(src));
    for (; n; src++, n--) crc = CRC_BYTE((uint32_t)crc, *src);
    return ~(uint32_t)crc;
}

/* The copy waits for memory, and the CRC for its own unit. So each run is checked while the next one is copied. */
KERNEL static uint32_t copy_with_crc32c(const uint8_t *src, size_t n, uint8_t *dst) {
    const size_t run = CRC_LANES * CRC_LONG_LANE;
    uint64_t crc = UINT32_MAX;
    size_t copied = n < run ? n : run, checked = 0;
    memcpy(dst, src, copied);
    for (; copied + run <= n; copied += run, checked += run)
        crc = crc_lanes(crc, dst + checked, CRC_LONG_LANE, crc_past_long, src + copied, dst + copied);
    memcpy(dst + copied, src + copied, n - copied);
    return crc32c(~(uint32_t)crc, dst + checked, n - checked);
}

#endif
