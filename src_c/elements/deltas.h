/* The kernels that compare elements with those of a base, in plain C, which the compiler vectorises.
 *
 * The including file includes elements.h first, and puts HP_DELTA_KERNELS in its table.
 */
#ifndef HP_DELTAS_H
#define HP_DELTAS_H

#include "elements.h"

#define ELEMENT uint8_t
#define SIZED(name) name##_1
#include "delta_loops.h"
#define ELEMENT uint16_t
#define SIZED(name) name##_2
#include "delta_loops.h"
#define ELEMENT uint32_t
#define SIZED(name) name##_4
#include "delta_loops.h"
#define ELEMENT uint64_t
#define SIZED(name) name##_8
#include "delta_loops.h"

static uint64_t find_deltas(const uint8_t *src, const uint8_t *partner, size_t n, unsigned width, unsigned is_float,
                            uint8_t *const *planes) {
    return ANY(width, find_deltas)(src, partner, n, is_float, planes);
}

static void add_deltas(const uint8_t *const *planes, const uint8_t *partner, size_t n, unsigned width,
                       unsigned is_float, uint8_t *dst) {
    ANY(width, add_deltas)(planes, partner, n, is_float, dst);
}

static void exponents(const uint8_t *src, size_t n, unsigned width, unsigned mantissa, uint8_t *dst) {
    ANY(width, exponents)(src, n, mantissa, dst);
}

#define HP_DELTA_KERNELS find_deltas, add_deltas, exponents

#endif
