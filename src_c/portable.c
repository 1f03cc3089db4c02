#include "kernels.h"

static void histogram(const uint8_t *src, size_t n, uint32_t *counts) {
    uint32_t lanes[4][256] = {{0}};
    size_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (int k = 0; k < 4; k++) lanes[k][src[i + k]]++;
    for (; i < n; i++) counts[src[i]]++;
    for (int s = 0; s < 256; s++) counts[s] += lanes[0][s] + lanes[1][s] + lanes[2][s] + lanes[3][s];
}

static const hp_kernels portable = {"scalar", histogram};

const hp_kernels *hp_usable_kernel(int index) { return index ? NULL : &portable; }
