/* The kernels of the guided split, which moves bytes to and from the parts of their classes.
 *
 * The including file defines KERNEL, and puts HP_GUIDE_KERNELS in its table. A kernel that can compress and expand
 * vectors defines HP_OWN_GUIDES, and its own version of all but tally() and cheapest_class().
 */
#ifndef HP_GUIDES_H
#define HP_GUIDES_H

#include "../kernels.h"

/* One pass for each class is faster than a histogram, since few classes collide all the time. */
KERNEL static void tally(const uint8_t *classes, size_t n, unsigned count, size_t *sizes) {
    for (unsigned k = 0; k < count; k++) sizes[k] = 0;
    for (size_t run; n >= HP_STEP; classes += run, n -= run) {
        run = (n / HP_STEP < UINT8_MAX ? n / HP_STEP : UINT8_MAX) * HP_STEP;
        sizes[count - 1] += run; /* the last class gets what the others leave */
        for (unsigned k = 0; k + 1 < count; k++) {
            uint8_t times[HP_STEP] = {0};
            unsigned total = 0;
            for (size_t i = 0; i < run; i += HP_STEP) {
                ROLLED
                for (size_t j = 0; j < HP_STEP; j++) times[j] = (uint8_t)(times[j] + (classes[i + j] == (uint8_t)k));
            }
            for (size_t j = 0; j < HP_STEP; j++) total += times[j];
            sizes[k] += total;
            sizes[count - 1] -= total;
        }
    }
    for (size_t i = 0; i < n; i++) sizes[classes[i]]++;
}

KERNEL static unsigned cheapest_class(const int16_t *costs, const uint16_t *offsets, const int16_t *weights, size_t n,
                                      unsigned count, int16_t *sums) {
    int16_t least = INT16_MAX, best = INT16_MAX;
    uint16_t index = 0; /* k again, as narrow as the sums */
    const size_t padded = (count + HP_STEP - 1) / HP_STEP * HP_STEP;
    for (size_t first = 0; first < count; first += HP_STEP) {
        const int16_t present = (int16_t)(count - first);
        int16_t sum[HP_STEP];
        for (int k = 0; k < HP_STEP; k++) sum[k] = INT16_MIN;
        for (size_t i = 0; i < n; i++) {
            const int16_t *row = costs + offsets[i] + first, weight = weights[i];
            if (!weight) continue; /* without a branch, GCC joins two rows in one loop, and does not vectorise it */
            for (int k = 0; k < HP_STEP; k++) sum[k] = (int16_t)(sum[k] + weight * row[k]);
        }
        for (int16_t k = 0; k < HP_STEP; k++) sums[first + k] = (int16_t)(k < present ? sum[k] : INT16_MAX);
    }
    for (size_t k = 0; k < padded; k++) least = sums[k] < least ? sums[k] : least;
    for (size_t k = 0; k < padded; k++, index++) {
        const int16_t candidate = (int16_t)(index | (sums[k] == least ? 0 : INT16_MAX));
        best = candidate < best ? candidate : best;
    }
    return (unsigned)best;
}

#ifndef HP_OWN_GUIDES
#ifdef HP_SHUFFLES_H
#include "halving.h"
#else
#define scatter_steps(src, classes, n, count, parts) ((void)count, 0)
#define gather_steps(classes, n, count, parts, dst) ((void)count, 0)
#endif

KERNEL static void scatter(const uint8_t *src, const uint8_t *classes, size_t n, unsigned count, uint8_t **parts) {
    enum { MOST_HALVED = 16, AT_ONCE = 8 }; /* with more classes, the tree is slower than moving each byte by itself */
    size_t i = count <= MOST_HALVED ? scatter_steps(src, classes, n, count, parts) : 0;
    for (; i + AT_ONCE <= n; i += AT_ONCE) {
        uint8_t *places[AT_ONCE];
        UNROLL_FULLY for (size_t j = 0; j < AT_ONCE; j++) places[j] = parts[classes[i + j]]++;
        UNROLL_FULLY for (size_t j = 0; j < AT_ONCE; j++) *places[j] = src[i + j];
    }
    for (; i < n; i++) *parts[classes[i]]++ = src[i];
}

KERNEL static void gather(const uint8_t *classes, size_t n, unsigned count, uint8_t **parts, uint8_t *dst) {
    for (size_t i = gather_steps(classes, n, count, parts, dst); i < n; i++) dst[i] = *parts[classes[i]]++;
}

/* These three work on HP_LANES bytes, which one side holds in 32 bits each. */
KERNEL HP_INLINE void gather_lanes(const uint32_t *classes, unsigned count, uint8_t **parts, uint32_t *dst) {
    (void)count;
    for (int l = 0; l < HP_LANES; l++) dst[l] = *parts[classes[l]]++;
}

KERNEL HP_INLINE void load_lanes(const uint8_t *src, uint32_t *values) {
    ROLLED INDEPENDENT for (int l = 0; l < HP_LANES; l++) values[l] = src[l];
}

KERNEL HP_INLINE void store_lanes(const uint32_t *values, uint8_t *dst) {
    ROLLED INDEPENDENT for (int l = 0; l < HP_LANES; l++) dst[l] = (uint8_t)values[l];
}
#endif

#define HP_GUIDE_KERNELS tally, scatter, gather, cheapest_class

#endif
