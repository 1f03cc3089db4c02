/* Undoes differences whose distance is shorter than a vector, in a few shuffles for each vector.
 *
 * Adding a copy that is moved by 1, 2, 4 ... distances gives each element the sum of its own chain within the vector.
 * The last elements of the vector before are then added, each to every member of its chain.
 *
 * The including file defines KERNEL, the type `vector`, and these functions of it: vector_load, vector_store,
 * vector_add(a, b, width) and vector_pick(v, control), a byte shuffle that gives 0 where the control is 0xFF.
 */
#ifndef HP_RUNNING_SUMS_H
#define HP_RUNNING_SUMS_H

#include "../bits.h"

KERNEL HP_INLINE size_t sized_running_sums(uint8_t *list, size_t size, unsigned width, size_t distance) {
    enum { SIZE = sizeof(vector), MOST_STEPS = 6 };
    uint8_t control[SIZE];
    vector moves[MOST_STEPS];
    unsigned steps = 0;
    for (size_t by = distance; by < SIZE; by *= 2) {
        for (unsigned k = 0; k < SIZE; k++) control[k] = (uint8_t)(k < by ? 0xFF : k - by);
        moves[steps++] = vector_load(control);
    }
    for (size_t k = 0, from = SIZE - distance; k < SIZE; k++, from = from + 1 < SIZE ? from + 1 : SIZE - distance)
        control[k] = (uint8_t)from;
    const vector last = vector_load(control);
    /* Where the distance divides the vector, `carry` already repeats, and so stays off the shuffle's latency. */
    const int repeats = SIZE % distance == 0;
    memset(control, 0, SIZE);
    vector carry = vector_load(control);
    size_t i = 0;
    for (; i + SIZE <= size; i += SIZE) {
        vector sums = vector_load(list + i);
        for (unsigned step = 0; step < MOST_STEPS; step++)
            if (step < steps) sums = vector_add(sums, vector_pick(sums, moves[step]), width);
        vector result = vector_add(sums, carry, width);
        vector_store(list + i, result);
        carry = repeats ? vector_add(carry, vector_pick(sums, last), width) : vector_pick(result, last);
    }
    return i;
}

/* Sizes and the distance are in bytes. Returns how many it has done: all the whole vectors. */
KERNEL static size_t running_sums(uint8_t *list, size_t size, unsigned width, size_t distance) {
#define WITH(w) (distance == w ? sized_running_sums(list, size, w, w) : sized_running_sums(list, size, w, distance))
    return width == 1 ? WITH(1) : width == 2 ? WITH(2) : width == 4 ? WITH(4) : WITH(8);
#undef WITH
}

#endif
