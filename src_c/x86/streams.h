/* The primitives of streams, for the two x86 kernels whose byte shuffle reaches only 16 bytes. A vector of SSE4.2 has
 * one such *half* and a vector of AVX2 has two. Each half works on its own 16 bits of a bitmap.
 *
 * The including file has lanes/x86.h, and defines the following. With one half, they ignore the argument `high`.
 *
 *   load_halves(low, high)
 *   store_halves(low, high, v)    the high half goes last, so the two may overlap
 *   max_of_halves(v)              of their bytes, as one __m128i
 *   halves_across_lanes(v)        as in x86/planes.h
 *   close_gaps(v, gap)            in every 64 bits, moves the upper 32 down over the top `gap` bits of the lower 32
 */
#ifndef HP_X86_STREAMS_H
#define HP_X86_STREAMS_H

#ifdef __GNUC__
#define UNROLL_TWICE _Pragma("GCC unroll 2")
#else
#define UNROLL_TWICE
#endif

/* One bit for each byte of a vector. */
KERNEL HP_INLINE uint32_t load_bits(const uint8_t *p) { return BYTES == 16 ? hp_load16(p) : hp_load32(p); }
KERNEL HP_INLINE void store_bits(uint8_t *p, uint32_t bits) { memcpy(p, &bits, BYTES / 8); }

/* A table of bytes is looked up in rows of 16 entries. Within each quarter of 64 entries, row r answers every index
 * >= 16 r, so it is XORed with the row before. */
KERNEL HP_INLINE void load_rows(wide *rows, int n, const uint8_t *entries) {
    for (int r = 0; r < n; r++) {
        rows[r] = load_in_each(entries + 16 * r);
        if (r % 4) rows[r] = WHOLE(xor)(rows[r], load_in_each(entries + 16 * r - 16));
    }
}

KERNEL HP_INLINE wide look_up_in_quarter(const wide *rows, int n, wide index) {
    wide v = V(shuffle_epi8)(rows[0], index);
    for (int r = 1; r < n; r++) {
        index = V(sub_epi8)(index, bytes_of(16));
        v = WHOLE(xor)(v, V(shuffle_epi8)(rows[r], index));
    }
    return v;
}

/* In 2, 4, 8 or 16 rows. */
KERNEL HP_INLINE wide look_up(const wide *rows, int n, wide index) {
    if (n <= 4) return look_up_in_quarter(rows, n, index);
    const wide within = WHOLE(and)(index, bytes_of(63)), is_odd_quarter = V(add_epi8)(index, index);
    wide v[2];
    for (int k = 0; k < n / 8; k++)
        v[k] = V(blendv_epi8)(look_up_in_quarter(rows + 8 * k, 4, within),
                              look_up_in_quarter(rows + 8 * k + 4, 4, within), is_odd_quarter);
    return n == 8 ? v[0] : V(blendv_epi8)(v[0], v[1], index);
}

KERNEL HP_INLINE wide map_vector(const uint8_t *src, const wide *rows, int n, uint8_t *dst, wide largest) {
    const wide v = look_up(rows, n, load(src));
    store(dst, v);
    return V(max_epu8)(largest, v);
}

KERNEL static unsigned map(const uint8_t *src, size_t n, const uint8_t *table, uint8_t *dst) {
    /* ASCII needs half the rows, and the symbols of floats a quarter. After a byte that needs them all, the test rests
     * a while, or mixed data would mispredict it. */
    enum { TEST_PAUSE = 512 };
    wide rows[16], largest = WHOLE(setzero)();
    load_rows(rows, 16, table);
    for (size_t i = 0; i < n;) {
        for (; i < n && WHOLE(testz)(load(src + i), bytes_of(0xC0)); i += BYTES)
            largest = map_vector(src + i, rows, 4, dst + i, largest);
        for (; i < n && !top_bits(load(src + i)); i += BYTES) largest = map_vector(src + i, rows, 8, dst + i, largest);
        for (size_t end = i + TEST_PAUSE < n ? i + TEST_PAUSE : n; i < end; i += BYTES)
            largest = map_vector(src + i, rows, 16, dst + i, largest);
    }
    return largest_byte(max_of_halves(largest));
}

/* Reorders each half of v by its 16 bits of the bitmap: see split_first. */
KERNEL HP_INLINE wide partition(wide v, const uint8_t *bitmap) {
    const uint8_t *first = (const uint8_t *)split_first, *second = (const uint8_t *)split_second + 8;
    size_t a = 16 * (size_t)bitmap[0], b = 16 * (size_t)bitmap[1], c = 16 * (size_t)bitmap[2],
           d = 16 * (size_t)bitmap[3];
    return V(shuffle_epi8)(v, WHOLE(or)(load_halves(first + a, first + c),
                                                  load_halves(second + b - ones(a), second + d - ones(c))));
}

KERNEL static size_t split(uint8_t *list, size_t n, unsigned threshold, uint8_t *bitmap, uint8_t *right) {
    const wide reverse = load_in_each(REVERSE), limit = bytes_of(255 - threshold);
    /* The top bit of the rounded average is the carry of value + 256 - threshold. */
    for (size_t i = 0; i < (n + 7) / 8; i += BYTES / 8)
        store_bits(bitmap + i, top_bits(V(avg_epu8)(load(list + 8 * i), limit)));
    size_t moved = 0;
    for (const uint8_t *end = list + n; list < end; list += BYTES, bitmap += BYTES / 8) {
        size_t halfway = moved + ones(hp_load16(bitmap)), after = moved + ones(load_bits(bitmap));
        wide v = partition(load(list), bitmap);
        store_halves(right + moved, right + halfway, v);
        store_halves(list - moved, list + 16 - halfway, V(shuffle_epi8)(v, reverse));
        moved = after;
    }
    return moved;
}

KERNEL static size_t sift(const uint8_t *list, size_t n, unsigned symbol, uint8_t *bitmap, uint8_t *right) {
    const wide common = bytes_of(symbol);
    for (size_t i = 0; i < (n + 7) / 8; i += BYTES / 8)
        store_bits(bitmap + i, ~top_bits(V(cmpeq_epi8)(load(list + 8 * i), common)));
    size_t moved = 0;
    for (const uint8_t *end = list + n; list < end; list += BYTES, bitmap += BYTES / 8) {
        size_t halfway = moved + ones(hp_load16(bitmap)), after = moved + ones(load_bits(bitmap));
        store_halves(right + moved, right + halfway, partition(load(list), bitmap));
        moved = after;
    }
    return moved;
}

/* Joins each two neighbours, of this width, in 16 bits. */
KERNEL HP_INLINE wide join_pairs(wide v, unsigned width) {
    return V(maddubs_epi16)(V(set1_epi16)((short)(1 | 0x100 << width)), v);
}

KERNEL HP_INLINE void pack_vector(wide v, unsigned width, wide gather, uint8_t *dst) {
    v = V(madd_epi16)(join_pairs(v, width), lanes_of(1 | 0x10000 << 2 * width));
    store_halves(dst, dst + 2 * width, V(shuffle_epi8)(close_gaps(v, 32 - 4 * width), gather));
}

KERNEL static void pack(const uint8_t *list, size_t n, unsigned base, unsigned width, uint8_t *dst) {
    const wide first = bytes_of(base), mask = bytes_of((1u << width) - 1);
#define INDICES(i) WHOLE(and)(V(sub_epi8)(load(list + (i)), first), mask)
    if (width == 8) {
        for (size_t i = 0; i < n; i += BYTES) store(dst + i, INDICES(i));
    } else if (width > 4) {
        const wide gather = load_in_each(from_lanes[width]);
        for (size_t i = 0; i < n; i += BYTES, dst += BYTES / 8 * width) pack_vector(INDICES(i), width, gather, dst);
    } else { /* two indices fit a byte, which halves the rest of the work */
        const wide gather = load_in_each(from_lanes[2 * width % 8]);
        for (size_t i = 0; i < n; i += 2 * BYTES, dst += BYTES / 4 * width) {
            const wide pairs = V(packus_epi16)(join_pairs(INDICES(i), width), join_pairs(INDICES(i + BYTES), width));
            if (width == 4) store(dst, halves_across_lanes(pairs));
            else pack_vector(halves_across_lanes(pairs), 2 * width, gather, dst);
        }
    }
#undef INDICES
}

KERNEL static size_t count(const uint8_t *bitmap, size_t n) {
    size_t total = 0, i = 0;
    for (; i + 32 <= n; i += 32)
        for (size_t k = 0; k < 32; k += 8) total += ones(hp_load64(bitmap + i + k));
    for (; i + 8 <= n; i += 8) total += ones(hp_load64(bitmap + i));
    return total + ones(hp_load64(bitmap + i) & (((uint64_t)1 << 8 * (n & 7)) - 1));
}

KERNEL HP_INLINE void unpack_rows(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst,
                                  int row_count) {
    const wide even_bytes = load_in_each(index_bytes[width][0]), even_shifts = load_in_each(index_shifts[width][0]);
    const wide odd_bytes = load_in_each(index_bytes[width][1]), odd_shifts = load_in_each(index_shifts[width][1]);
    const wide mask = bytes_of((1u << width) - 1), high_bytes = V(set1_epi16)(-0x100);
    wide rows[8];
    load_rows(rows, row_count, symbols);
    for (size_t i = 0; i < n; i += BYTES, src += BYTES / 8 * width) {
        wide v = load_halves(src, src + 2 * width);
        wide even = V(srli_epi16)(V(mullo_epi16)(V(shuffle_epi8)(v, even_bytes), even_shifts), 8);
        wide odd = WHOLE(and)(V(mullo_epi16)(V(shuffle_epi8)(v, odd_bytes), odd_shifts), high_bytes);
        wide indices = WHOLE(and)(WHOLE(or)(even, odd), mask);
        store(dst + i, row_count ? look_up(rows, row_count, indices) : indices);
    }
}

/* Up to 4 bits wide, an even index and the next fit one byte together, so they are aligned in one step. */
KERNEL static void unpack_pairs(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst) {
    const wide bytes = load_in_each(index_bytes[width][0]), shifts = load_in_each(index_shifts[width][0]);
    const wide mask = bytes_of((1u << width) - 1), row = load_in_each(symbols);
    UNROLL_TWICE
    for (size_t i = 0; i < n; i += BYTES, src += BYTES / 8 * width) {
        const wide words = V(shuffle_epi8)(load_halves(src, src + 2 * width), bytes);
        const wide pairs = V(srli_epi16)(V(mullo_epi16)(words, shifts), 8);
        store(dst + i, V(shuffle_epi8)(row, WHOLE(and)(lanes_or(pairs, lanes_left(pairs, 8 - width)), mask)));
    }
}

/* Whether each of the first 2^width >= 32 symbols is its own index, as for the planes of array elements. */
KERNEL HP_INLINE int is_identity(const uint8_t *symbols, unsigned width) {
    wide index = lanes_add(lanes_mul(lanes_count(), lanes_of(0x04040404)), lanes_of(0x03020100));
    for (unsigned i = 0; i < 1u << width; i += BYTES, index = V(add_epi8)(index, bytes_of(BYTES)))
        if (ones(top_bits(V(cmpeq_epi8)(load(symbols + i), index))) < BYTES) return 0;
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
    default: unpack_pairs(src, n, width, symbols, dst);
    }
}

/* Without a left list, `lefts` has the one left symbol in every byte. */
KERNEL HP_INLINE wide merge_by(wide control, int has_left, wide lefts, wide rights) {
    if (!has_left) return WHOLE(xor)(V(shuffle_epi8)(WHOLE(xor)(rights, lefts), control), lefts);
    return WHOLE(or)(V(shuffle_epi8)(lefts, WHOLE(xor)(control, bytes_of(0xFF))), V(shuffle_epi8)(rights, control));
}

/* `counted` says how the low half's values lie in their vectors. The high half's are always at the start. */
KERNEL HP_INLINE wide merge_control(const uint8_t *bitmap, int counted) {
    return V(add_epi8)(load_halves(merge_first[counted][bitmap[0]], merge_first[FROM_START][bitmap[2]]),
                       load_halves(merge_second[counted][bitmap[1]], merge_second[FROM_START][bitmap[3]]));
}

/* Loads limit the speed. One load from a list serves both halves, if it is centred where the values of the low half end
 * and those of the high half start. That reaches 16 bytes back, so it must wait until each list has given as many. */
KERNEL HP_INLINE void interleave(const uint8_t *bitmap, size_t n, int has_left, const uint8_t *left, unsigned symbol,
                                 const uint8_t *right, uint8_t *dst) {
    const wide common = bytes_of(symbol);
    size_t i = 0, taken = 0;
    for (; i < n && (taken < 16 || (has_left && i - taken < 16)); i += BYTES, bitmap += BYTES / 8) {
        const size_t halfway = taken + ones(hp_load16(bitmap));
        const wide lefts = has_left ? load_halves(left + i - taken, left + i + 16 - halfway) : common;
        const wide rights = load_halves(right + taken, right + halfway);
        taken += ones(load_bits(bitmap));
        store(dst + i, merge_by(merge_control(bitmap, FROM_START), has_left, lefts, rights));
    }
    UNROLL_TWICE
    for (size_t halfway = taken + ones(hp_load16(bitmap)); i < n; i += BYTES, bitmap += BYTES / 8) {
        const wide lefts = has_left ? load(left + i - halfway) : common, rights = load(right + halfway - 16);
        halfway += ones(load_bits(bitmap + 2));
        store(dst + i, merge_by(merge_control(bitmap, FROM_END), has_left, lefts, rights));
    }
}

KERNEL static void merge(const uint8_t *bitmap, size_t n, const uint8_t *left, const uint8_t *right, uint8_t *dst) {
    interleave(bitmap, n, 1, left, 0, right, dst);
}

KERNEL static void spread(const uint8_t *bitmap, size_t n, unsigned symbol, const uint8_t *right, uint8_t *dst) {
    interleave(bitmap, n, 0, NULL, symbol, right, dst);
}

/* What running_sums.h and halving.h ask for. */
typedef __m128i vector;
KERNEL HP_INLINE vector vector_load(const uint8_t *p) { return _mm_loadu_si128((const __m128i *)p); }
KERNEL HP_INLINE void vector_store(uint8_t *p, vector v) { _mm_storeu_si128((__m128i *)p, v); }
KERNEL HP_INLINE vector vector_pick(vector v, vector control) { return _mm_shuffle_epi8(v, control); }
KERNEL HP_INLINE vector vector_add(vector a, vector b, unsigned width) {
    if (width <= 2) return width == 1 ? _mm_add_epi8(a, b) : _mm_add_epi16(a, b);
    return width == 4 ? _mm_add_epi32(a, b) : _mm_add_epi64(a, b);
}
KERNEL HP_INLINE unsigned vector_at_least(vector v, unsigned least) {
    return (unsigned)_mm_movemask_epi8(_mm_add_epi8(v, _mm_set1_epi8((char)(128 - least))));
}

#endif
