/* The table of primitives that each instruction set fills. */
#ifndef HP_KERNELS_H
#define HP_KERNELS_H

#include "bits.h"

typedef struct {
    const char *name;
    /* Adds the n < 2^32 bytes at src to counts[256]. */
    void (*histogram)(const uint8_t *src, size_t n, uint32_t *counts);
} hp_kernels;

/* The index-th kernel that this CPU can run, fastest first; NULL after the last. */
const hp_kernels *hp_usable_kernel(int index);

#endif
