/* What the passes of finding.h and sequences.h ask of a kernel, beyond loops that a compiler can vectorise.
 *
 * The including file defines KERNEL, its target attribute, and these functions:
 *
 *   uint64_t differing(a, b)            a bit for each of 64 bytes, set where they differ
 *   uint32_t differing_half(a, b)       the same for 32 bytes
 *   uint64_t at_least(p, mask, least)   a bit for each of 64 bytes, set where (byte & mask) >= least
 *   size_t list_bits(bits, base, list)  lists base + the place of each set bit, and returns how many there are. It may
 *                                       write up to 64 entries
 *   void move_half(dst, src)            reads 32 bytes, and then writes them
 *   size_t ones(bits)
 */
#ifndef HP_VECTORS_H
#define HP_VECTORS_H

#include "kernels.h"

#ifdef __GNUC__
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNROLL _Pragma("GCC unroll 4")
#else
#define UNLIKELY(condition) (condition)
#define UNROLL
#endif

/* Lists the places of the flags that are set. Both arrays have HP_MARGIN entries to spare. */
KERNEL HP_INLINE size_t list_flagged(uint8_t *flags, size_t n, uint16_t *list) {
    size_t listed = 0;
    memset(flags + n, 0, 64);
    for (size_t i = 0; i < n; i += 64) listed += list_bits(at_least(flags + i, 0xFF, 1), (unsigned)i, list + listed);
    return listed;
}

/* Copies n bytes, and up to 64 more. The n at `src` must all lie before `dst`, or well after it. */
KERNEL HP_INLINE void copy_wildly(uint8_t *dst, const uint8_t *src, size_t n) {
    for (size_t i = 0; i < n; i += 64) {
        move_half(dst + i, src + i);
        move_half(dst + i + 32, src + i + 32);
    }
}

#endif
