/* The AVX2 kernel. A byte shuffle reaches only 16 bytes, so each half of a vector works on its own 16 bits of a bitmap.
 *
 * It avoids PEXT and PDEP, which take hundreds of cycles on Zen 1 and 2.
 */
#include "kernels.h"

#ifdef HP_X86
#define KERNEL HP_TARGET("avx2,bmi,bmi2,popcnt,pclmul")
#include "x86.h"
#include "shuffles.h"

KERNEL HP_INLINE __m256i load(const uint8_t *p) { return _mm256_loadu_si256((const __m256i *)p); }
KERNEL HP_INLINE void store(uint8_t *p, __m256i v) { _mm256_storeu_si256((__m256i *)p, v); }
KERNEL HP_INLINE __m256i bytes_of(unsigned value) { return _mm256_set1_epi8((char)value); }
KERNEL HP_INLINE __m256i load_twice(const void *p) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)p));
}
KERNEL HP_INLINE __m256i load_halves(const uint8_t *low, const uint8_t *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low);
}
/* The high half goes last, so the two may overlap. */
KERNEL HP_INLINE void store_halves(uint8_t *low, uint8_t *high, __m256i v) {
    _mm_storeu_si128((__m128i *)low, _mm256_castsi256_si128(v));
    _mm_storeu_si128((__m128i *)high, _mm256_extracti128_si256(v, 1));
}

/* Look-up in up to 8 rows of 16 entries. Row r answers every index >= 16 r, so it is XORed with the row before. */
KERNEL HP_INLINE void chain_rows(__m256i *rows, int n, const uint8_t *entries) {
    rows[0] = load_twice(entries);
    for (int r = 1; r < n; r++)
        rows[r] = _mm256_xor_si256(load_twice(entries + 16 * r), load_twice(entries + 16 * r - 16));
}

KERNEL HP_INLINE __m256i look_up(const __m256i *rows, int n, __m256i index) {
    __m256i v = _mm256_shuffle_epi8(rows[0], index);
    for (int r = 1; r < n; r++) {
        index = _mm256_subs_epi8(index, bytes_of(16));
        v = _mm256_xor_si256(v, _mm256_shuffle_epi8(rows[r], index));
    }
    return v;
}

KERNEL static unsigned map(const uint8_t *src, size_t n, const uint8_t *table, uint8_t *dst) {
    /* ASCII needs half the rows, and the symbols of floats a quarter. After a byte that needs them all, the test rests
     * a while, or mixed data would mispredict it. */
    enum { TEST_PAUSE = 512 };
    __m256i low[8], high[8], largest = _mm256_setzero_si256();
    chain_rows(low, 8, table);
    chain_rows(high, 8, table + 128);
    for (size_t i = 0; i < n;) {
        for (; i < n && _mm256_testz_si256(load(src + i), bytes_of(0xC0)); i += 32) {
            __m256i v = look_up(low, 4, load(src + i));
            largest = _mm256_max_epu8(largest, v);
            store(dst + i, v);
        }
        for (; i < n && !_mm256_movemask_epi8(load(src + i)); i += 32) {
            __m256i v = look_up(low, 8, load(src + i));
            largest = _mm256_max_epu8(largest, v);
            store(dst + i, v);
        }
        for (size_t end = i + TEST_PAUSE < n ? i + TEST_PAUSE : n; i < end; i += 32) {
            __m256i index = _mm256_and_si256(load(src + i), bytes_of(0x7F));
            __m256i v = _mm256_blendv_epi8(look_up(low, 8, index), look_up(high, 8, index), load(src + i));
            largest = _mm256_max_epu8(largest, v);
            store(dst + i, v);
        }
    }
    return largest_byte(largest);
}

/* Reorders each half of v by its 16 bits of the bitmap: see split_first. */
KERNEL HP_INLINE __m256i partition(__m256i v, const uint8_t *bitmap) {
    const uint8_t *first = (const uint8_t *)split_first, *second = (const uint8_t *)split_second + 8;
    size_t a = 16 * (size_t)bitmap[0], b = 16 * (size_t)bitmap[1], c = 16 * (size_t)bitmap[2],
           d = 16 * (size_t)bitmap[3];
    return _mm256_shuffle_epi8(v, _mm256_or_si256(load_halves(first + a, first + c),
                                                  load_halves(second + b - ones(a), second + d - ones(c))));
}

KERNEL static size_t split(uint8_t *list, size_t n, unsigned threshold, uint8_t *bitmap, uint8_t *right) {
    const __m256i reverse =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0));
    const __m256i limit = bytes_of(255 - threshold);
    /* The top bit of the rounded average is the carry of value + 256 - threshold. */
    for (size_t i = 0; i < (n + 7) / 8; i += 4)
        hp_store32(bitmap + i, (uint32_t)_mm256_movemask_epi8(_mm256_avg_epu8(load(list + 8 * i), limit)));
    size_t moved = 0;
    for (const uint8_t *end = list + n; list < end; list += 32, bitmap += 4) {
        size_t halfway = moved + ones(hp_load16(bitmap)), after = moved + ones(hp_load32(bitmap));
        __m256i v = partition(load(list), bitmap);
        store_halves(right + moved, right + halfway, v);
        store_halves(list - moved, list + 16 - halfway, _mm256_shuffle_epi8(v, reverse));
        moved = after;
    }
    return moved;
}

KERNEL static size_t sift(const uint8_t *list, size_t n, unsigned symbol, uint8_t *bitmap, uint8_t *right) {
    const __m256i common = bytes_of(symbol);
    for (size_t i = 0; i < (n + 7) / 8; i += 4)
        hp_store32(bitmap + i, ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(list + 8 * i), common)));
    size_t moved = 0;
    for (const uint8_t *end = list + n; list < end; list += 32, bitmap += 4) {
        size_t halfway = moved + ones(hp_load16(bitmap)), after = moved + ones(hp_load32(bitmap));
        store_halves(right + moved, right + halfway, partition(load(list), bitmap));
        moved = after;
    }
    return moved;
}

KERNEL static void pack(const uint8_t *list, size_t n, unsigned base, unsigned width, uint8_t *dst) {
    const __m256i first = bytes_of(base);
    if (width == 8) {
        for (size_t i = 0; i < n; i += 32) store(dst + i, _mm256_sub_epi8(load(list + i), first));
        return;
    }
    const __m256i mask = bytes_of((1u << width) - 1), gather = load_twice(from_lanes[width]);
    const __m256i join_bytes = _mm256_set1_epi16((short)(1 | 0x100 << width));
    const __m256i join_pairs = _mm256_set1_epi32(1 | 0x10000 << 2 * width);
    const __m256i gap = _mm256_set1_epi64x(32 - 4 * width);
    for (size_t i = 0; i < n; i += 32, dst += 4 * width) {
        __m256i v = _mm256_and_si256(_mm256_sub_epi8(load(list + i), first), mask);
        v = _mm256_madd_epi16(_mm256_maddubs_epi16(join_bytes, v), join_pairs);
        v = _mm256_srlv_epi64(_mm256_sllv_epi32(v, gap), gap);
        store_halves(dst, dst + 2 * width, _mm256_shuffle_epi8(v, gather));
    }
}

KERNEL static size_t count(const uint8_t *bitmap, size_t n) {
    size_t total = 0, i = 0;
    for (; i + 32 <= n; i += 32)
        for (size_t k = 0; k < 32; k += 8) total += ones(hp_load64(bitmap + i + k));
    for (; i + 8 <= n; i += 8) total += ones(hp_load64(bitmap + i));
    return total + ones(_bzhi_u64(hp_load64(bitmap + i), 8 * (n & 7)));
}

KERNEL HP_INLINE void unpack_rows(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst,
                                  int row_count) {
    const __m256i even_bytes = load_twice(index_bytes[width][0]), even_shifts = load_twice(index_shifts[width][0]);
    const __m256i odd_bytes = load_twice(index_bytes[width][1]), odd_shifts = load_twice(index_shifts[width][1]);
    const __m256i mask = bytes_of((1u << width) - 1), high_bytes = _mm256_set1_epi16(-0x100);
    __m256i rows[8];
    chain_rows(rows, row_count, symbols);
    for (size_t i = 0; i < n; i += 32, src += 4 * width) {
        __m256i v = load_halves(src, src + 2 * width);
        __m256i even = _mm256_srli_epi16(_mm256_mullo_epi16(_mm256_shuffle_epi8(v, even_bytes), even_shifts), 8);
        __m256i odd = _mm256_and_si256(_mm256_mullo_epi16(_mm256_shuffle_epi8(v, odd_bytes), odd_shifts), high_bytes);
        __m256i indices = _mm256_and_si256(_mm256_or_si256(even, odd), mask);
        store(dst + i, row_count ? look_up(rows, row_count, indices) : indices);
    }
}

/* Whether each of the first 2^width >= 32 symbols is its own index, as for the planes of array elements. */
KERNEL HP_INLINE int is_identity(const uint8_t *symbols, unsigned width) {
    __m256i index = _mm256_setr_epi64x(0x0706050403020100, 0x0F0E0D0C0B0A0908, 0x1716151413121110, 0x1F1E1D1C1B1A1918);
    for (unsigned i = 0; i < 1u << width; i += 32, index = _mm256_add_epi8(index, bytes_of(32)))
        if (~_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(symbols + i), index))) return 0;
    return 1;
}

KERNEL static void unpack(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst) {
    if (width >= 5 && width < 8 && is_identity(symbols, width)) {
        unpack_rows(src, n, width, symbols, dst, 0);
        return;
    }
    switch (width) {
    case 8: map(src, n, symbols, dst); break;
    case 7: unpack_rows(src, n, 7, symbols, dst, 8); break;
    case 6: unpack_rows(src, n, 6, symbols, dst, 4); break;
    case 5: unpack_rows(src, n, 5, symbols, dst, 2); break;
    default: unpack_rows(src, n, width, symbols, dst, 1);
    }
}

KERNEL HP_INLINE __m256i merge_control(const uint8_t *bitmap) {
    return _mm256_add_epi8(load_halves(merge_first[bitmap[0]], merge_first[bitmap[2]]),
                           load_halves(merge_second[bitmap[1]], merge_second[bitmap[3]]));
}

KERNEL static void merge(const uint8_t *bitmap, size_t n, const uint8_t *left, const uint8_t *right, uint8_t *dst) {
    size_t taken = 0;
    for (const uint8_t *end = dst + n; dst < end; dst += 32, left += 32, bitmap += 4) {
        size_t halfway = taken + ones(hp_load16(bitmap)), after = taken + ones(hp_load32(bitmap));
        __m256i control = merge_control(bitmap);
        __m256i rights = _mm256_shuffle_epi8(load_halves(right + taken, right + halfway), control);
        __m256i lefts = _mm256_shuffle_epi8(load_halves(left - taken, left + 16 - halfway),
                                            _mm256_xor_si256(control, bytes_of(0xFF)));
        store(dst, _mm256_or_si256(lefts, rights));
        taken = after;
    }
}

KERNEL static void spread(const uint8_t *bitmap, size_t n, unsigned symbol, const uint8_t *right, uint8_t *dst) {
    const __m256i common = bytes_of(symbol);
    for (const uint8_t *end = dst + n; dst < end; dst += 32, bitmap += 4) {
        __m256i rights = _mm256_xor_si256(load_halves(right, right + ones(hp_load16(bitmap))), common);
        right += ones(hp_load32(bitmap));
        store(dst, _mm256_xor_si256(_mm256_shuffle_epi8(rights, merge_control(bitmap)), common));
    }
}

typedef __m128i vector;
KERNEL HP_INLINE vector vector_load(const uint8_t *p) { return _mm_loadu_si128((const __m128i *)p); }
KERNEL HP_INLINE void vector_store(uint8_t *p, vector v) { _mm_storeu_si128((__m128i *)p, v); }
KERNEL HP_INLINE vector vector_pick(vector v, vector control) {
    return _mm_shuffle_epi8(v, control);
}
KERNEL HP_INLINE vector vector_add(vector a, vector b, unsigned width) {
    if (width <= 2) return width == 1 ? _mm_add_epi8(a, b) : _mm_add_epi16(a, b);
    return width == 4 ? _mm_add_epi32(a, b) : _mm_add_epi64(a, b);
}
#include "running_sums.h"

typedef __m256i wide;
#define V(name) _mm256_##name
#define V_OR _mm256_or_si256
KERNEL HP_INLINE wide across_lanes(wide v) {
    return _mm256_permutevar8x32_epi32(v, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
}
KERNEL HP_INLINE wide halves_across_lanes(wide v) { return _mm256_permute4x64_epi64(v, 0xD8); }
#include "x86_planes.h"

#include "elements.h"
#include "deltas.h"

#include "avx2_lanes.h"
#include "finding.h"
#include "parsing.h"
#include "sequences.h"
#include "guides.h"
#include "prediction.h"

const hp_kernels hp_avx2 = {
    "avx2", prepare, crc32c, copy_with_crc32c, histogram, map, split, sift, pack, count, unpack, merge, spread,
    HP_ELEMENT_KERNELS, HP_DELTA_KERNELS, HP_MATCH_KERNELS, HP_GUIDE_KERNELS, HP_PREDICTION_KERNELS,
};
#endif
