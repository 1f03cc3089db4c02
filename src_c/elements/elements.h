/* The kernels for array elements, in plain C. Each kernel compiles its own copy, which the compiler vectorises.
 *
 * The including file defines KERNEL, its target attribute, and puts HP_ELEMENT_KERNELS at the end of its table. If it
 * has a byte shuffle, it first includes running_sums.h, for the one loop that no compiler can vectorise; and likewise
 * x86/planes.h.
 */
#ifndef HP_ELEMENTS_H
#define HP_ELEMENTS_H

#include "../kernels.h"

static const uint16_t POWERS_OF_TWO[16] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

#define ELEMENT uint8_t
#define SIZED(name) name##_1
#include "element_loops.h"
#define ELEMENT uint16_t
#define SIZED(name) name##_2
#include "element_loops.h"
#define ELEMENT uint32_t
#define SIZED(name) name##_4
#include "element_loops.h"
#define ELEMENT uint64_t
#define SIZED(name) name##_8
#include "element_loops.h"

#define WIDE(width, name) (width == 2 ? name##_2 : width == 4 ? name##_4 : name##_8)
#define ANY(width, name) (width == 1 ? name##_1 : WIDE(width, name))

static unsigned cut(const uint8_t *src, size_t n, const hp_window *window, uint8_t *const *planes, uint8_t *symbols) {
    return WIDE(window->width, cut)(src, n, window, planes, symbols);
}

static void join(const uint8_t *symbols, size_t n, const hp_window *window, const uint8_t *const *planes,
                 uint8_t *dst) {
#ifdef HP_X86_PLANES_H
    if (window->width == 4 && hp_plane_count(window) == 3) {
        size_t done = join_three_planes(symbols, n, window, planes, dst);
        const uint8_t *rest[8] = {planes[0] + done, planes[1] + done, planes[2] + done};
        if (done < n) join_4(symbols + done, n - done, window, rest, dst + 4 * done);
        return;
    }
    if (window->width == 2 && hp_plane_count(window) == 1) {
        size_t done = join_one_plane(symbols, n, window, planes[0], dst);
        const uint8_t *rest[8] = {planes[0] + done};
        if (done < n) join_2(symbols + done, n - done, window, rest, dst + 2 * done);
        return;
    }
#endif
    WIDE(window->width, join)(symbols, n, window, planes, dst);
}

static void swap(const uint8_t *src, size_t n, unsigned width, uint8_t *dst) { WIDE(width, swap)(src, n, dst); }

static void subtract(const uint8_t *src, size_t n, unsigned width, size_t distance, uint8_t *dst) {
    ANY(width, subtract)(src, n, distance, dst);
}

static void accumulate(uint8_t *list, size_t n, unsigned width, size_t distance) {
    size_t done = distance;
#ifdef HP_RUNNING_SUMS_H
    if (distance * width < sizeof(vector) && n * width >= sizeof(vector))
        done = running_sums(list, n * width, width, distance * width) / width;
#endif
    ANY(width, accumulate)(list, done, n, distance);
}

#include "decimals.h"

#define HP_ELEMENT_KERNELS cut, join, swap, subtract, accumulate, to_integers, from_integers

#endif
