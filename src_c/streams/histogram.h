/* The byte histogram. Each kernel compiles its own copy, so that clearing and summing use its widest vectors. */
#ifndef HP_HISTOGRAM_H
#define HP_HISTOGRAM_H

#include "../bits.h"

/* Equal neighbours would wait for each other's increment, so each of eight positions has counters of its own. */
HP_INLINE void hp_histogram(const uint8_t *src, size_t n, uint32_t *counts) {
    enum { LANES = 8, WORTH_LANES = 512, BEFORE_OVERFLOW = LANES * UINT16_MAX };
    while (n >= WORTH_LANES) {
        HP_ALIGNED uint16_t lanes[LANES][256 + 32]; /* the gap keeps lanes from aliasing in the store queue */
        size_t batch = n < BEFORE_OVERFLOW ? n - n % LANES : BEFORE_OVERFLOW;
        memset(lanes, 0, sizeof lanes);
        for (size_t i = 0; i < batch; i += LANES)
            for (int k = 0; k < LANES; k++) lanes[k][src[i + k]]++;
        for (int s = 0; s < 256; s++)
            for (int k = 0; k < LANES; k++) counts[s] += lanes[k][s];
        src += batch;
        n -= batch;
    }
    while (n--) counts[*src++]++;
}

#endif
