/* Checks src_c/baseline.h against the plain definitions of its two functions. Exits with 0 if both agree. */
#include <stdlib.h>

#include "baseline.h"

static int transposes(void) {
    enum { FROM = 19, TO = 37 };
    uint8_t src[HP_SQUARE * FROM], dst[HP_SQUARE * TO] = {0};
    for (size_t i = 0; i < sizeof src; i++) src[i] = (uint8_t)rand();
    hp_transpose(src + 1, FROM, dst, TO);
    for (size_t row = 0; row < HP_SQUARE; row++)
        for (size_t column = 0; column < TO; column++)
            if (dst[row * TO + column] != (column < HP_SQUARE ? src[1 + column * FROM + row] : 0)) return 0;
    return 1;
}

/* The weights add up to 255 and the costs reach 255, as in the encoder. */
static int weighs(size_t n) {
    int16_t table[1000], weights[255], sums[HP_BATCH];
    uint16_t offsets[255];
    for (size_t i = 0; i < 1000; i++) table[i] = (int16_t)(rand() % 2 ? 255 : rand() % 256);
    for (size_t i = 0; i < n; i++) {
        weights[i] = (int16_t)(i ? 1 : 256 - n);
        offsets[i] = (uint16_t)(rand() % (1000 - HP_BATCH));
    }
    hp_weigh_rows(table, offsets, weights, n, sums);
    for (size_t j = 0; j < HP_BATCH; j++) {
        int expected = INT16_MIN;
        for (size_t i = 0; i < n; i++) expected += weights[i] * table[offsets[i] + j];
        if (sums[j] != expected) return 0;
    }
    return 1;
}

int main(void) {
    for (size_t n = 0; n < 256; n++)
        if (!transposes() || !weighs(n)) return 1;
    return 0;
}
