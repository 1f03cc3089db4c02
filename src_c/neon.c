/* The kernel for 64-bit ARM: NEON, and the CRC32C instructions. It avoids PMULL, of the optional crypto extension. */
#include "kernels.h"

#ifdef HP_ARM
#include <arm_neon.h>

/* Older clangs declare the CRC intrinsics only where the whole file may use them. */
#if defined(__clang__)
#define KERNEL HP_TARGET("crc")
#define CRC_BYTE __builtin_arm_crc32cb
#define CRC_WORD(crc, word) __builtin_arm_crc32cd((uint32_t)(crc), word)
#else
#ifndef _MSC_VER
#include <arm_acle.h>
#endif
#define KERNEL HP_TARGET("+crc")
#define CRC_BYTE __crc32cb
#define CRC_WORD(crc, word) __crc32cd((uint32_t)(crc), word)
#endif

HP_INLINE size_t ones(uint64_t bits) { return vaddv_u8(vcnt_u8(vcreate_u8(bits))); }

#include "streams/crc32c.h"
#include "streams/histogram.h"
#include "streams/shuffles.h"

static void histogram(const uint8_t *src, size_t n, uint32_t *counts) { hp_histogram(src, n, counts); }

HP_INLINE uint8x16_t bytes_of(unsigned value) { return vdupq_n_u8((uint8_t)value); }

HP_INLINE uint8x16x4_t load_quarter(const uint8_t *p) {
    uint8x16x4_t quarter = {{vld1q_u8(p), vld1q_u8(p + 16), vld1q_u8(p + 32), vld1q_u8(p + 48)}};
    return quarter;
}

/* In `quarters` tables of 64. TBX leaves a lane alone where its index is out of range. */
HP_INLINE uint8x16_t look_up(const uint8x16x4_t *table, unsigned quarters, uint8x16_t index) {
    uint8x16_t v = vqtbl4q_u8(table[0], index);
    for (unsigned q = 1; q < quarters; q++) v = vqtbx4q_u8(v, table[q], vsubq_u8(index, bytes_of(64 * q)));
    return v;
}

static unsigned map(const uint8_t *src, size_t n, const uint8_t *entries, uint8_t *dst) {
    const uint8x16x4_t table[4] = {load_quarter(entries), load_quarter(entries + 64), load_quarter(entries + 128),
                                   load_quarter(entries + 192)};
    uint8x16_t largest = bytes_of(0);
    for (size_t i = 0; i < n; i += 16) {
        uint8x16_t v = look_up(table, 4, vld1q_u8(src + i));
        largest = vmaxq_u8(largest, v);
        vst1q_u8(dst + i, v);
    }
    return vmaxvq_u8(largest);
}

/* Byte k is the number of ones in bytes 0 to k. One count for 64 bits spares moves between the register files. */
HP_INLINE uint64_t running_ones(uint64_t bits) {
    return vget_lane_u64(vreinterpret_u64_u8(vcnt_u8(vcreate_u8(bits))), 0) * (UINT64_MAX / 255);
}

HP_INLINE size_t ones_before(uint64_t running, unsigned byte) { return byte ? running >> 8 * (byte - 1) & 0xFF : 0; }

/* One bit for each lane of four comparisons. */
HP_INLINE uint64_t to_bits(const uint8x16_t *lanes) {
    const uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    uint8x16_t v = vpaddq_u8(vpaddq_u8(vandq_u8(lanes[0], places), vandq_u8(lanes[1], places)),
                             vpaddq_u8(vandq_u8(lanes[2], places), vandq_u8(lanes[3], places)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(v, v)), 0);
}

/* With `left`, splits at the threshold `key`. Without, sifts out the symbol `key`. */
HP_INLINE size_t partition(const uint8_t *list, size_t n, unsigned key, uint8_t *bitmap, int keep_left, uint8_t *left,
                           uint8_t *right) {
    const uint8x16_t reverse = vld1q_u8(REVERSE);
    const uint8_t *second_rows = (const uint8_t *)split_second + 8;
    size_t moved = 0;
    for (size_t i = 0; i < n; i += 64, bitmap += 8) {
        uint8x16_t values[4], goes_right[4];
        for (unsigned k = 0; k < 4; k++) {
            values[k] = vld1q_u8(list + i + 16 * k);
            goes_right[k] =
                keep_left ? vcgeq_u8(values[k], bytes_of(key)) : vmvnq_u8(vceqq_u8(values[k], bytes_of(key)));
        }
        uint64_t bits = to_bits(goes_right), running = running_ones(bits);
        hp_store64(bitmap, bits);
        for (unsigned k = 0; k < 4; k++, bits >>= 16) {
            size_t before = ones_before(running, 2 * k), in_first = ones_before(running, 2 * k + 1) - before;
            uint8x16_t control = vorrq_u8(vld1q_u8(split_first[bits & 0xFF]),
                                          vld1q_u8(second_rows + 16 * (bits >> 8 & 0xFF) - in_first));
            uint8x16_t v = vqtbl1q_u8(values[k], control);
            vst1q_u8(right + moved + before, v);
            if (keep_left) vst1q_u8(left + i + 16 * k - moved - before, vqtbl1q_u8(v, reverse));
        }
        moved += ones_before(running, 8);
    }
    return moved;
}

static size_t split(uint8_t *list, size_t n, unsigned threshold, uint8_t *bitmap, uint8_t *right) {
    return partition(list, n, threshold, bitmap, 1, list, right);
}

static size_t sift(const uint8_t *list, size_t n, unsigned symbol, uint8_t *bitmap, uint8_t *right) {
    return partition(list, n, symbol, bitmap, 0, NULL, right);
}

/* Three times, each lane's upper half slides down to touch its lower half. */
static void pack(const uint8_t *list, size_t n, unsigned base, unsigned width, uint8_t *dst) {
    const uint8x16_t first = bytes_of(base), mask = bytes_of((1u << width) - 1);
    if (width == 8) {
        for (size_t i = 0; i < n; i += 16) vst1q_u8(dst + i, vsubq_u8(vld1q_u8(list + i), first));
        return;
    }
    const int gap = 8 - (int)width;
    const int8x16_t up8 = vreinterpretq_s8_u16(vdupq_n_u16((uint16_t)gap));
    const int16x8_t up16 = vreinterpretq_s16_s32(vdupq_n_s32(2 * gap)), down16 = vdupq_n_s16((int16_t)-gap);
    const int32x4_t up32 = vreinterpretq_s32_s64(vdupq_n_s64(4 * gap)), down32 = vdupq_n_s32(-2 * gap);
    const int64x2_t down64 = vdupq_n_s64(-4 * gap);
    const uint8x16_t gather = vld1q_u8(from_lanes[width]);
    for (size_t i = 0; i < n; i += 16, dst += 2 * width) {
        uint8x16_t singles = vandq_u8(vsubq_u8(vld1q_u8(list + i), first), mask);
        uint16x8_t twos = vshlq_u16(vreinterpretq_u16_u8(vshlq_u8(singles, up8)), down16);
        uint32x4_t fours = vshlq_u32(vreinterpretq_u32_u16(vshlq_u16(twos, up16)), down32);
        uint64x2_t eights = vshlq_u64(vreinterpretq_u64_u32(vshlq_u32(fours, up32)), down64);
        vst1q_u8(dst, vqtbl1q_u8(vreinterpretq_u8_u64(eights), gather));
    }
}

static size_t count(const uint8_t *bitmap, size_t n) {
    uint32x4_t sums = vdupq_n_u32(0);
    size_t i = 0, total = 0;
    for (; i + 16 <= n; i += 16) sums = vpadalq_u16(sums, vpaddlq_u8(vcntq_u8(vld1q_u8(bitmap + i))));
    for (; i < n; i += 8) total += ones(hp_load64(bitmap + i) << (n - i < 8 ? 8 * (8 - (n - i)) : 0));
    return total + vaddvq_u32(sums);
}

HP_INLINE uint8x16_t indices_in_high_bytes(uint8x16_t packed, unsigned width, unsigned parity) {
    uint16x8_t pairs = vreinterpretq_u16_u8(vqtbl1q_u8(packed, vld1q_u8(index_bytes[width][parity])));
    return vreinterpretq_u8_u16(vmulq_u16(pairs, vld1q_u16(index_shifts[width][parity])));
}

/* No quarters means that 16 entries are enough. */
HP_INLINE void unpack_in(unsigned quarters, const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols,
                         uint8_t *dst) {
    const uint8x16x4_t table[2] = {load_quarter(symbols), load_quarter(symbols + 64)};
    for (size_t i = 0; i < n; i += 16, src += 2 * width) {
        uint8x16_t packed = vld1q_u8(src);
        uint8x16_t index = vtrn2q_u8(indices_in_high_bytes(packed, width, 0), indices_in_high_bytes(packed, width, 1));
        index = vandq_u8(index, bytes_of((1u << width) - 1));
        vst1q_u8(dst + i, quarters ? look_up(table, quarters, index) : vqtbl1q_u8(table[0].val[0], index));
    }
}

static void unpack(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst) {
    if (width == 8) map(src, n, symbols, dst);
    else if (width == 7) unpack_in(2, src, n, width, symbols, dst);
    else if (width > 4) unpack_in(1, src, n, width, symbols, dst);
    else unpack_in(0, src, n, width, symbols, dst);
}

/* Without a left list, `symbol` stands for it. */
HP_INLINE void interleave(const uint8_t *bitmap, size_t n, int has_left, const uint8_t *left, unsigned symbol,
                          const uint8_t *right, uint8_t *dst) {
    size_t taken = 0;
    for (size_t i = 0; i < n; i += 64, bitmap += 8) {
        uint64_t bits = hp_load64(bitmap), running = running_ones(bits);
        for (unsigned k = 0; k < 4; k++, bits >>= 16) {
            size_t before = taken + ones_before(running, 2 * k), at = i + 16 * k;
            uint8x16_t control = vaddq_u8(vld1q_u8(merge_first[FROM_START][bits & 0xFF]),
                                          vld1q_u8(merge_second[FROM_START][bits >> 8 & 0xFF]));
            uint8x16_t lefts =
                has_left ? vqtbl1q_u8(vld1q_u8(left + at - before), vmvnq_u8(control)) : bytes_of(symbol);
            vst1q_u8(dst + at, vqtbx1q_u8(lefts, vld1q_u8(right + before), control));
        }
        taken += ones_before(running, 8);
    }
}

static void merge(const uint8_t *bitmap, size_t n, const uint8_t *left, const uint8_t *right, uint8_t *dst) {
    interleave(bitmap, n, 1, left, 0, right, dst);
}

static void spread(const uint8_t *bitmap, size_t n, unsigned symbol, const uint8_t *right, uint8_t *dst) {
    interleave(bitmap, n, 0, NULL, symbol, right, dst);
}

typedef uint8x16_t vector;
#define vector_load vld1q_u8
#define vector_store vst1q_u8
#define vector_pick vqtbl1q_u8
#define ADD_AS(type, a, b) \
    vreinterpretq_u8_##type(vaddq_##type(vreinterpretq_##type##_u8(a), vreinterpretq_##type##_u8(b)))
HP_INLINE vector vector_add(vector a, vector b, unsigned width) {
    if (width <= 2) return width == 1 ? vaddq_u8(a, b) : ADD_AS(u16, a, b);
    return width == 4 ? ADD_AS(u32, a, b) : ADD_AS(u64, a, b);
}
HP_INLINE unsigned vector_at_least(vector v, unsigned least) {
    v = vandq_u8(vcgeq_u8(v, bytes_of(least)), vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)));
    return vaddv_u8(vget_low_u8(v)) | (unsigned)vaddv_u8(vget_high_u8(v)) << 8;
}
#include "elements/running_sums.h"
#include "elements/elements.h"
#include "elements/deltas.h"

#include "lanes/neon.h"
#include "matches/finding.h"
#include "matches/parsing.h"
#include "matches/sequences.h"
#include "streams/guides.h"
#include "prediction/prediction.h"

const hp_kernels hp_neon = {
    "neon", prepare, crc32c, copy_with_crc32c, histogram, map, split, sift, pack, count, unpack, merge, spread,
    HP_ELEMENT_KERNELS, HP_DELTA_KERNELS, HP_MATCH_KERNELS, HP_GUIDE_KERNELS, HP_PREDICTION_KERNELS,
};
#endif
