/* Checks src_c/baseline.h against the plain definition of a transposition. Exits with 0 if they agree. */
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

int main(void) { return !transposes(); }
