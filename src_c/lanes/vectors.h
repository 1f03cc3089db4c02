/* What the passes of finding.h, parsing.h and sequences.h ask of a kernel. They are written once, in these terms.
 *
 * The including file defines KERNEL, its target attribute, and on bytes:
 *
 *   uint64_t differing(a, b)            a bit for each of 64 bytes, set where they differ
 *   uint32_t same_half(a, b)            a bit for each of 32 bytes, set where they agree
 *   uint64_t at_least(p, mask, least)   a bit for each of 64 bytes, set where (byte & mask) >= least
 *   uint64_t local_minima(p, before, after)    a bit for each of 64 bytes, set where none of the bytes that lie up
 *                                       to this far before and after it is less
 *   void move_half(dst, src)            reads 32 bytes, and then writes them
 *   size_t ones(bits)
 *
 * And on `lanes`, a vector of LANES 32-bit integers, 1 to 16 of them, with a `choice` of a yes or no for each:
 *
 *   lanes_load(p), lanes_store(p, v), lanes_of(value), lanes_count()    the last is 0, 1, 2, ...
 *   lanes_add, _sub, _mul, _and, _or, _xor, _min, _max (a, b)           min and max are signed
 *   lanes_left(v, bits), lanes_right(v, bits), lanes_log2(v)            unsigned; log2 rounds down, and v > 0
 *   lanes_words(p)                      the four bytes at p, at p + 1, and so on. It may read 16 + LANES bytes
 *   lanes_highest_before(v, &highest)   for each lane, the largest of `highest` and the lanes before it. All lanes of
 *                                       `highest` are equal, and become the largest of all. No value is negative
 *   is_more(a, b), is_equal(a, b)       a choice; signed
 *   both(c, d), either(c, d), unless(c, d)    the last is c and not d
 *   lanes_if(c, yes, no), bits_of(c)
 *   keep(p, v, bits), keep_bytes(p, v, bits)    store, without gaps, the lanes whose bits are set, or their lowest
 *                                       bytes. They may write LANES entries
 */
#ifndef HP_VECTORS_H
#define HP_VECTORS_H

#include "../kernels.h"

#ifdef __GNUC__
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNROLL _Pragma("GCC unroll 8")
#else
#define UNLIKELY(condition) (condition)
#define UNROLL
#endif

enum { ALL_LANES = (1 << LANES) - 1 };

/* The bits of the first n lanes. */
KERNEL HP_INLINE unsigned first_lanes(size_t n) { return n < LANES ? (1u << n) - 1 : ALL_LANES; }

/* A vector of matches. */
typedef struct {
    lanes start, end, offset;
} match_lanes;

KERNEL HP_INLINE match_lanes load_matches(const hp_matches *list, size_t i) {
    return (match_lanes){lanes_load(list->starts + i), lanes_load(list->ends + i), lanes_load(list->offsets + i)};
}

KERNEL HP_INLINE size_t keep_matches(hp_matches *list, size_t i, match_lanes matches, unsigned bits) {
    keep(list->starts + i, matches.start, bits);
    keep(list->ends + i, matches.end, bits);
    keep(list->offsets + i, matches.offset, bits);
    return ones(bits);
}

/* Copies n bytes, and up to 64 more. The n at `src` must all lie before `dst`, or well after it. */
KERNEL HP_INLINE void copy_wildly(uint8_t *dst, const uint8_t *src, size_t n) {
    for (size_t i = 0; i < n; i += 64) {
        move_half(dst + i, src + i);
        move_half(dst + i + 32, src + i + 32);
    }
}

#endif
