/* The kernel for AVX-512 with VBMI2 (Ice Lake, Zen 4 and later), where a split or a merge of 64 bytes is two
 * instructions.
 *
 * Compress and expand always work between registers and name the register that they overwrite: Zen runs the forms that
 * store to memory in microcode, and makes the zeroing forms wait for the old value of their result.
 */
#include "kernels.h"

#ifdef HP_X86
#define KERNEL \
    HP_TARGET( \
        "avx512f,avx512bw,avx512cd,avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq,bmi,bmi2,popcnt,pclmul,vpclmulqdq")
#include "x86/avx.h"

/* By width. Eight indices fill `width` bytes, and are worked on in one 64-bit lane. */
static HP_ALIGNED uint8_t to_lanes[9][64], from_lanes[9][64], bit_offsets[9][64];

/* Moves the two halves of 16 bytes forward by two vectors. */
static uint64_t crc_fold[2];

KERNEL static void prepare(void) {
    prepare_crc32c();
    crc_fold[0] = crc_factor(128 + 8);
    crc_fold[1] = crc_factor(128);
    for (unsigned width = 1; width <= 8; width++)
        for (unsigned i = 0; i < 64; i++) {
            to_lanes[width][i] = (uint8_t)(i / 8 * width + i % 8);
            from_lanes[width][i] = (uint8_t)(i / width * 8 + i % width);
            bit_offsets[width][i] = (uint8_t)(i % 8 * width);
        }
}

KERNEL HP_INLINE __m512i load(const uint8_t *p) { return _mm512_loadu_si512(p); }
KERNEL HP_INLINE void store(uint8_t *p, __m512i v) { _mm512_storeu_si512(p, v); }
KERNEL HP_INLINE __m512i bytes_of(unsigned value) { return _mm512_set1_epi8((char)value); }
KERNEL HP_INLINE __m512i compress(__m512i v, __mmask64 keep) { return _mm512_mask_compress_epi8(v, keep, v); }

/* The CRC instruction and the vector multiplier are separate units, so each takes half of every run. The multiplier
 * folds its half into two vectors that have the same CRC. */
KERNEL static uint32_t crc32c_on_both_units(uint32_t start, const uint8_t *src, size_t n) {
    enum { LANES = 4, HALF = LANES * CRC_LONG_LANE };
    const __m512i factors = _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)crc_fold));
    uint64_t crc = ~start;
    for (; n >= 2 * HALF; src += 2 * HALF, n -= 2 * HALF) {
        uint64_t part[LANES] = {0}, words[16], head = 0;
        __m512i folded[2] = {_mm512_setzero_si512(), _mm512_setzero_si512()};
        for (size_t i = 0; i < CRC_LONG_LANE; i += 32) {
            for (size_t k = 0; k < 2; k++)
                folded[k] = _mm512_ternarylogic_epi64(_mm512_clmulepi64_epi128(folded[k], factors, 0x00),
                                                      _mm512_clmulepi64_epi128(folded[k], factors, 0x11),
                                                      load(src + LANES * i + 64 * k), 0x96);
            for (size_t word = 0; word < 32; word += 8)
                for (size_t k = 0; k < LANES; k++)
                    part[k] = CRC_WORD(part[k], hp_load64(src + HALF + k * CRC_LONG_LANE + i + word));
        }
        memcpy(words, folded, sizeof words);
        for (size_t k = 0; k < 16; k++) head = CRC_WORD(head, words[k]);
        uint64_t moved = CARRYLESS_MULTIPLY(crc, crc_past_long[2 * LANES - 1]);
        moved ^= CARRYLESS_MULTIPLY(head, crc_past_long[LANES - 1]);
        for (size_t k = 0; k < LANES - 1; k++) moved ^= CARRYLESS_MULTIPLY(part[k], crc_past_long[LANES - 2 - k]);
        crc = CRC_WORD(0, moved) ^ part[LANES - 1];
    }
    return crc32c(~(uint32_t)crc, src, n);
}

typedef struct { __m512i quarter[4]; } byte_table;

KERNEL HP_INLINE byte_table load_table(const uint8_t *p) {
    byte_table table = {{load(p), load(p + 64), load(p + 128), load(p + 192)}};
    return table;
}

KERNEL HP_INLINE __m512i look_up(const byte_table *table, __m512i index) {
    __m512i low = _mm512_permutex2var_epi8(table->quarter[0], index, table->quarter[1]);
    __m512i high = _mm512_permutex2var_epi8(table->quarter[2], index, table->quarter[3]);
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(index), low, high);
}

KERNEL static unsigned map(const uint8_t *src, size_t n, const uint8_t *entries, uint8_t *dst) {
    const byte_table table = load_table(entries);
    __m512i largest = _mm512_setzero_si512();
    for (size_t i = 0; i < n; i += 64) {
        __m512i v = look_up(&table, load(src + i));
        largest = _mm512_max_epu8(largest, v);
        store(dst + i, v);
    }
    const __m256i half = _mm256_max_epu8(_mm512_castsi512_si256(largest), _mm512_extracti64x4_epi64(largest, 1));
    return largest_byte(max_of_halves(half));
}

KERNEL static size_t split(uint8_t *list, size_t n, unsigned threshold, uint8_t *bitmap, uint8_t *right) {
    const __m512i limit = bytes_of(threshold);
    size_t moved = 0;
    for (const uint8_t *end = list + n; list < end; list += 64, bitmap += 8) {
        __m512i v = load(list);
        __mmask64 goes_right = _mm512_cmpge_epu8_mask(v, limit);
        hp_store64(bitmap, goes_right);
        store(list - moved, compress(v, _knot_mask64(goes_right)));
        store(right + moved, compress(v, goes_right));
        moved += ones(goes_right);
    }
    return moved;
}

KERNEL static size_t sift(const uint8_t *list, size_t n, unsigned symbol, uint8_t *bitmap, uint8_t *right) {
    const __m512i common = bytes_of(symbol);
    size_t moved = 0;
    for (const uint8_t *end = list + n; list < end; list += 64, bitmap += 8) {
        __m512i v = load(list);
        __mmask64 differs = _mm512_cmpneq_epu8_mask(v, common);
        hp_store64(bitmap, differs);
        store(right + moved, compress(v, differs));
        moved += ones(differs);
    }
    return moved;
}

KERNEL static void pack(const uint8_t *list, size_t n, unsigned base, unsigned width, uint8_t *dst) {
    const __m512i first = bytes_of(base);
    if (width == 8) {
        for (size_t i = 0; i < n; i += 64) store(dst + i, _mm512_sub_epi8(load(list + i), first));
        return;
    }
    const __m512i mask = bytes_of((1u << width) - 1), gather = load(from_lanes[width]);
    const __m512i join_bytes = _mm512_set1_epi16((short)(1 | 0x100 << width));
    const __m512i join_pairs = _mm512_set1_epi32(1 | 0x10000 << 2 * width);
    const __m512i gap = _mm512_set1_epi64(32 - 4 * width);
    for (size_t i = 0; i < n; i += 64, dst += 8 * width) {
        __m512i v = _mm512_and_si512(_mm512_sub_epi8(load(list + i), first), mask);
        v = _mm512_madd_epi16(_mm512_maddubs_epi16(join_bytes, v), join_pairs);
        v = _mm512_srlv_epi64(_mm512_sllv_epi32(v, gap), gap);
        store(dst, _mm512_permutexvar_epi8(gather, v));
    }
}

KERNEL static size_t count(const uint8_t *bitmap, size_t n) {
    size_t whole = n & ~(size_t)63;
    __m512i total = _mm512_popcnt_epi64(_mm512_maskz_mov_epi8(_bzhi_u64(UINT64_MAX, n & 63), load(bitmap + whole)));
    for (size_t i = 0; i < whole; i += 64) total = _mm512_add_epi64(total, _mm512_popcnt_epi64(load(bitmap + i)));
    return (size_t)_mm512_reduce_add_epi64(total);
}

KERNEL static void unpack(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst) {
    const __m512i scatter = load(to_lanes[width]), offsets = load(bit_offsets[width]);
    const __m512i mask = bytes_of((1u << width) - 1);
    if (width <= 6) {
        /* A table that repeats makes the stray bits above an index harmless. */
        const __m512i table = _mm512_permutexvar_epi8(_mm512_and_si512(load(to_lanes[8]), mask), load(symbols));
        for (size_t i = 0; i < n; i += 64, src += 8 * width) {
            __m512i index = _mm512_multishift_epi64_epi8(offsets, _mm512_permutexvar_epi8(scatter, load(src)));
            store(dst + i, _mm512_permutexvar_epi8(index, table));
        }
        return;
    }
    const byte_table table = load_table(symbols);
    for (size_t i = 0; i < n; i += 64, src += 8 * width) {
        __m512i index = _mm512_multishift_epi64_epi8(offsets, _mm512_permutexvar_epi8(scatter, load(src)));
        store(dst + i, look_up(&table, _mm512_and_si512(index, mask)));
    }
}

KERNEL static void merge(const uint8_t *bitmap, size_t n, const uint8_t *left, const uint8_t *right, uint8_t *dst) {
    size_t taken = 0;
    for (size_t i = 0; i < n; i += 64, bitmap += 8) {
        uint64_t bits = hp_load64(bitmap);
        __m512i v = load(left + i - taken);
        v = _mm512_mask_expand_epi8(v, ~bits, v);
        store(dst + i, _mm512_mask_expand_epi8(v, bits, load(right + taken)));
        taken += ones(bits);
    }
}

KERNEL static void spread(const uint8_t *bitmap, size_t n, unsigned symbol, const uint8_t *right, uint8_t *dst) {
    const __m512i common = bytes_of(symbol);
    for (size_t i = 0; i < n; i += 64, bitmap += 8) {
        uint64_t bits = hp_load64(bitmap);
        store(dst + i, _mm512_mask_expand_epi8(common, bits, load(right)));
        right += ones(bits);
    }
}

typedef __m512i vector;
KERNEL HP_INLINE vector vector_load(const uint8_t *p) { return load(p); }
KERNEL HP_INLINE void vector_store(uint8_t *p, vector v) { store(p, v); }
KERNEL HP_INLINE vector vector_pick(vector v, vector control) {
    return _mm512_maskz_permutexvar_epi8(_mm512_testn_epi8_mask(control, bytes_of(0x80)), control, v);
}
KERNEL HP_INLINE vector vector_add(vector a, vector b, unsigned width) {
    if (width <= 2) return width == 1 ? _mm512_add_epi8(a, b) : _mm512_add_epi16(a, b);
    return width == 4 ? _mm512_add_epi32(a, b) : _mm512_add_epi64(a, b);
}
#include "elements/running_sums.h"

typedef __m512i wide;
#define V(name) _mm512_##name
#define WHOLE(name) _mm512_##name##_si512
KERNEL HP_INLINE wide across_lanes(wide v) {
    return _mm512_permutexvar_epi32(_mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15), v);
}
KERNEL HP_INLINE wide halves_across_lanes(wide v) {
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7), v);
}
#include "lanes/avx512.h"
#include "x86/planes.h"

#include "elements/elements.h"
#include "elements/deltas.h"
#include "matches/finding.h"
#include "matches/parsing.h"
#include "matches/sequences.h"

KERNEL HP_INLINE __mmask64 first_bytes(size_t n) { return _bzhi_u64(UINT64_MAX, n < 64 ? (unsigned)n : 64); }

/* With few classes, `count` is made a constant, so that the loops over them unroll and the parts stay in registers. */
enum { FEW_CLASSES = 8 };
#define FOR_FEW_CLASSES(action) action(2) action(3) action(4) action(5) action(6) action(7) action(8)

/* Loads the bytes that are `present`, and no others. */
KERNEL HP_INLINE __m512i load_only(const uint8_t *p, __mmask64 present) { return _mm512_maskz_loadu_epi8(present, p); }

KERNEL HP_INLINE void scatter_vector(const uint8_t *src, const uint8_t *classes, __mmask64 present, unsigned low,
                                     unsigned count, uint8_t **part) {
    const __m512i v = load_only(src, present), its_classes = load_only(classes, present);
    for (unsigned k = 0; k < count; k++) {
        __mmask64 members = _mm512_mask_cmpeq_epi8_mask(present, its_classes, bytes_of(low + k));
        store(part[k], compress(v, members));
        part[k] += ones(members);
    }
}

/* For the `count` classes from `low` on. */
KERNEL HP_INLINE void scatter_few(const uint8_t *src, const uint8_t *classes, size_t n, unsigned low, unsigned count,
                                  uint8_t **parts) {
    uint8_t *part[FEW_CLASSES];
    for (unsigned k = 0; k < count; k++) part[k] = parts[low + k];
    for (; n >= 64; n -= 64, src += 64, classes += 64) scatter_vector(src, classes, UINT64_MAX, low, count, part);
    if (n) scatter_vector(src, classes, first_bytes(n), low, count, part);
    for (unsigned k = 0; k < count; k++) parts[low + k] = part[k];
}

/* Many classes are cut into two ranges, again and again, and the bytes follow their classes down that tree. The lists
 * on the way lie on two stacks, and the classes of a list lie SCATTER_STACK bytes after its bytes. */
enum { SCATTER_RUN = 16384, SCATTER_STACK = SCATTER_RUN + 1024 };

/* Returns how many of the bytes go right. */
KERNEL HP_INLINE size_t divide_vector(const uint8_t *src, const uint8_t *classes, __mmask64 present, unsigned middle,
                                      uint8_t *left, uint8_t *right) {
    const __m512i v = load_only(src, present), its_classes = load_only(classes, present);
    const __mmask64 goes_right = _mm512_cmpge_epu8_mask(its_classes, bytes_of(middle));
    store(left, compress(v, _knot_mask64(goes_right)));
    store(left + SCATTER_STACK, compress(its_classes, _knot_mask64(goes_right)));
    store(right, compress(v, goes_right));
    store(right + SCATTER_STACK, compress(its_classes, goes_right));
    return ones(goes_right);
}

/* For the classes from `low` up to `high`. `left` and `right` are the tops of the stacks, and `left` may be `src`. */
KERNEL static void scatter_down(const uint8_t *src, const uint8_t *classes, size_t n, unsigned low, unsigned high,
                                uint8_t *left, uint8_t *right, uint8_t **parts) {
    while (n && high - low > FEW_CLASSES) {
        /* The left side gets a third of the leaves, since the first classes tend to be the commonest. */
        const unsigned middle = low + (high - low + 2 * FEW_CLASSES - 1) / (3 * FEW_CLASSES) * FEW_CLASSES;
        uint8_t *const rest = right;
        size_t i = 0, moved = 0;
        for (; i + 64 <= n; i += 64)
            moved += divide_vector(src + i, classes + i, UINT64_MAX, middle, left + i - moved, right + moved);
        moved += divide_vector(src + i, classes + i, first_bytes(n - i), middle, left + i - moved, right + moved);
        scatter_down(left, left + SCATTER_STACK, n - moved, low, middle, left, right + (moved | 63) + 1, parts);
        src = rest, classes = rest + SCATTER_STACK, n = moved, low = middle, right = left, left = rest;
    }
#define TRY(few) if (high - low == few) scatter_few(src, classes, n, low, few, parts);
    TRY(1) FOR_FEW_CLASSES(TRY)
#undef TRY
}

KERNEL static void scatter(const uint8_t *src, const uint8_t *classes, size_t n, unsigned count, uint8_t **parts) {
    HP_ALIGNED uint8_t stacks[2][2 * SCATTER_STACK];
    for (size_t i = 0; i < n; i += SCATTER_RUN)
        scatter_down(src + i, classes + i, n - i < SCATTER_RUN ? n - i : SCATTER_RUN, 0, count, stacks[0], stacks[1],
                     parts);
}

KERNEL HP_INLINE __m512i gather_vector(__m512i classes, unsigned count, uint8_t **parts) {
    __m512i v = classes;
    for (unsigned k = 0; k < count; k++) {
        __mmask64 members = _mm512_cmpeq_epi8_mask(classes, bytes_of(k));
        v = _mm512_mask_expand_epi8(v, members, load(parts[k]));
        parts[k] += ones(members);
    }
    return v;
}

KERNEL HP_INLINE void gather_few(const uint8_t *classes, size_t n, unsigned count, uint8_t **parts, uint8_t *dst) {
    uint8_t *part[FEW_CLASSES];
    for (unsigned k = 0; k < count; k++) part[k] = parts[k];
    for (size_t i = 0; i < n; i += 64) store(dst + i, gather_vector(load(classes + i), count, part));
    for (unsigned k = 0; k < count; k++) parts[k] = part[k];
}

KERNEL static void gather(const uint8_t *classes, size_t n, unsigned count, uint8_t **parts, uint8_t *dst) {
    size_t done = 0;
#define TRY(few) if (count == few) gather_few(classes, done = n - n % 64, few, parts, dst);
    FOR_FEW_CLASSES(TRY)
#undef TRY
    for (n -= done, classes += done, dst += done; n >= 64; n -= 64, classes += 64, dst += 64)
        store(dst, gather_vector(load(classes), count, parts));
    if (!n) return;
    __m512i last = _mm512_mask_loadu_epi8(bytes_of(count), first_bytes(n), classes);
    _mm512_mask_storeu_epi8(dst, first_bytes(n), gather_vector(last, count, parts));
}

KERNEL HP_INLINE __m256i lanes_as_bytes(const uint32_t *values) {
    const __m512i every_fourth = _mm512_slli_epi16(_mm512_and_si512(load(to_lanes[8]), bytes_of(31)), 2);
    return _mm512_castsi512_si256(
        _mm512_permutex2var_epi8(_mm512_loadu_si512(values), every_fourth, _mm512_loadu_si512(values + 16)));
}

KERNEL HP_INLINE void bytes_as_lanes(__m256i v, uint32_t *values) {
    _mm512_storeu_si512(values, _mm512_cvtepu8_epi32(_mm256_castsi256_si128(v)));
    _mm512_storeu_si512(values + 16, _mm512_cvtepu8_epi32(_mm256_extracti128_si256(v, 1)));
}

KERNEL HP_INLINE void load_lanes(const uint8_t *src, uint32_t *values) { bytes_as_lanes(load_half(src), values); }
KERNEL HP_INLINE void store_lanes(const uint32_t *values, uint8_t *dst) {
    _mm256_storeu_si256((__m256i *)dst, lanes_as_bytes(values));
}

KERNEL HP_INLINE __m256i members_of(__m256i classes, const uint8_t *wanted, uint8_t **part) {
    const __m256i is_member = _mm256_cmpeq_epi8(classes, _mm256_set1_epi8((char)*wanted)), next = load_half(*part);
    *part += ones((uint32_t)_mm256_movemask_epi8(is_member));
    return _mm256_mask_expand_epi8(is_member, _mm256_cmpeq_epi8_mask(classes, _mm256_set1_epi8((char)*wanted)), next);
}

/* A decoder waits for this result, so the classes do not take turns on one vector: each expands its own. */
KERNEL HP_INLINE void gather_lanes(const uint32_t *classes, unsigned count, uint8_t **parts, uint32_t *dst) {
    const __m256i of_lane = lanes_as_bytes(classes);
    const uint8_t *const numbers = to_lanes[8];
    __m256i v = count % 2 ? members_of(of_lane, numbers, parts) : _mm256_setzero_si256();
    for (unsigned k = count % 2; k < count; k += 2)
        v = _mm256_ternarylogic_epi32(v, members_of(of_lane, numbers + k, parts + k),
                                      members_of(of_lane, numbers + k + 1, parts + k + 1), 0xFE);
    bytes_as_lanes(v, dst);
}
#define HP_OWN_GUIDES
#include "streams/guides.h"
#include "prediction/prediction.h"

const hp_kernels hp_avx512 = {
    "avx512", prepare, crc32c_on_both_units, copy_with_crc32c, histogram, map, split, sift, pack, count, unpack, merge,
    spread, HP_ELEMENT_KERNELS, HP_DELTA_KERNELS, HP_MATCH_KERNELS, HP_GUIDE_KERNELS, HP_PREDICTION_KERNELS,
};
#endif
