/* The portable kernel, and the reference for the others. Its loops avoid branches on the data. */
#include "streams/histogram.h"
#include "kernels.h"

#define CRC32C_POLYNOMIAL 0x82F63B78u /* bit-reflected */

/* [k][b] is the CRC of the byte b followed by k zero bytes. */
static uint32_t crc_table[8][256];

static void prepare(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int k = 0; k < 8; k++) {
            for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * CRC32C_POLYNOMIAL;
            crc_table[k][byte] = crc;
        }
    }
}

static uint32_t crc32c(uint32_t crc, const uint8_t *src, size_t n) {
    crc = ~crc;
    for (; n >= 8; src += 8, n -= 8) {
        uint64_t word = hp_load64(src) ^ crc;
        crc = 0;
        for (int k = 0; k < 8; k++) crc ^= crc_table[7 - k][word >> 8 * k & 0xFF];
    }
    for (; n; src++, n--) crc = crc >> 8 ^ crc_table[0][(crc ^ *src) & 0xFF];
    return ~crc;
}

static uint32_t copy_with_crc32c(const uint8_t *src, size_t n, uint8_t *dst) {
    return crc32c(0, memcpy(dst, src, n), n);
}

static void histogram(const uint8_t *src, size_t n, uint32_t *counts) { hp_histogram(src, n, counts); }

static unsigned map(const uint8_t *src, size_t n, const uint8_t *table, uint8_t *dst) {
    uint8_t largest = 0;
    for (size_t i = 0; i < n; i++) dst[i] = table[src[i]];
    for (size_t i = 0; i < n; i++) largest = dst[i] > largest ? dst[i] : largest;
    return largest;
}

static size_t split(uint8_t *list, size_t n, unsigned threshold, uint8_t *bitmap, uint8_t *right) {
    size_t moved = 0;
    for (size_t i = 0; i < n; i += 8) {
        unsigned bits = 0;
        for (size_t k = 0; k < 8; k++) {
            uint8_t value = list[i + k];
            unsigned bit = value >= threshold;
            list[i + k - moved] = right[moved] = value;
            moved += bit;
            bits |= bit << k;
        }
        *bitmap++ = (uint8_t)bits;
    }
    return moved;
}

static size_t sift(const uint8_t *list, size_t n, unsigned symbol, uint8_t *bitmap, uint8_t *right) {
    size_t moved = 0;
    for (size_t i = 0; i < n; i += 8) {
        unsigned bits = 0;
        for (size_t k = 0; k < 8; k++) {
            uint8_t value = list[i + k];
            unsigned bit = value != symbol;
            right[moved] = value;
            moved += bit;
            bits |= bit << k;
        }
        *bitmap++ = (uint8_t)bits;
    }
    return moved;
}

static void pack(const uint8_t *list, size_t n, unsigned base, unsigned width, uint8_t *dst) {
    for (size_t i = 0; i < n; i += 8, dst += width) {
        uint64_t word = 0;
        for (unsigned k = 0; k < 8; k++) word |= (uint64_t)(uint8_t)(list[i + k] - base) << k * width;
        hp_store64(dst, word);
    }
}

static size_t count(const uint8_t *bitmap, size_t n) {
    const uint64_t bytes = UINT64_MAX / 0xFF;
    size_t total = 0;
    for (size_t i = 0; i < n; i += 8) {
        uint64_t x = hp_load64(bitmap + i);
        if (n - i < 8) x <<= 8 * (8 - (n - i));
        x -= x >> 1 & 0x55 * bytes;
        x = (x & 0x33 * bytes) + (x >> 2 & 0x33 * bytes);
        total += (size_t)(((x + (x >> 4)) & 0x0F * bytes) * bytes >> 56);
    }
    return total;
}

static void unpack(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst) {
    for (size_t i = 0; i < n; i += 8, src += width) {
        uint64_t word = hp_load64(src);
        for (size_t k = 0; k < 8; k++, word >>= width) dst[i + k] = symbols[word & ((1u << width) - 1)];
    }
}

HP_INLINE void interleave(const uint8_t *bitmap, size_t n, const uint8_t *left, size_t left_step, const uint8_t *right,
                          uint8_t *dst) {
    for (size_t i = 0; i < n; i += 8) {
        size_t bits = *bitmap++;
        for (size_t k = 0; k < 8; k++, bits >>= 1) {
            size_t bit = bits & 1;
            dst[i + k] = (uint8_t)(*left ^ ((*left ^ *right) & (0 - bit)));
            left += (1 - bit) * left_step;
            right += bit;
        }
    }
}

static void merge(const uint8_t *bitmap, size_t n, const uint8_t *left, const uint8_t *right, uint8_t *dst) {
    interleave(bitmap, n, left, 1, right, dst);
}

static void spread(const uint8_t *bitmap, size_t n, unsigned symbol, const uint8_t *right, uint8_t *dst) {
    uint8_t left = (uint8_t)symbol;
    interleave(bitmap, n, &left, 0, right, dst);
}

#define KERNEL
#include "elements/elements.h"
#include "elements/deltas.h"

#include "lanes/scalar.h"
#include "matches/finding.h"
#include "matches/parsing.h"
#include "matches/sequences.h"
#include "streams/guides.h"
#include "prediction/prediction.h"

const hp_kernels hp_scalar = {
    "scalar", prepare, crc32c, copy_with_crc32c, histogram, map, split, sift, pack, count, unpack, merge, spread,
    HP_ELEMENT_KERNELS, HP_DELTA_KERNELS, HP_MATCH_KERNELS, HP_GUIDE_KERNELS, HP_PREDICTION_KERNELS,
};
