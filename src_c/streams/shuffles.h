/* The controls for a byte shuffle that reaches 16 bytes. One control serves 16 bits of a bitmap, and is put together
 * from two table rows, one for each byte of those bits.
 *
 * The including file defines KERNEL and ones(bits), and includes crc32c.h.
 */
#ifndef HP_SHUFFLES_H
#define HP_SHUFFLES_H

#include "../bits.h"

/* Merging: the sum of two rows is k for the k-th right value and ~k for the k-th left one. A shuffle gives zero for a
 * negative index, so one control, plain and inverted, serves both lists. The values may lie at the start of their
 * 16 bytes or at the end. */
enum { FROM_START, FROM_END };
static HP_ALIGNED uint8_t merge_first[2][256][16], merge_second[2][256][16];
/* Splitting: the control puts the right values at the front, and the left ones, reversed, at the back. The second
 * byte's values belong in the 8 places that the first byte's leave free, so its row is read at an offset. */
static HP_ALIGNED uint8_t split_first[256][16], split_second[257][16];
static const uint8_t REVERSE[16] = {15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0};
/* The places of the set bits of a byte; and for four bits, the bytes of the 32-bit words at those places. */
static HP_ALIGNED uint8_t set_places[256][8], set_words[16][16];
/* By width: for unpacking, where the even and odd indices lie and what moves them to a high byte. */
static HP_ALIGNED uint8_t index_bytes[8][2][16], from_lanes[8][16];
static HP_ALIGNED uint16_t index_shifts[8][2][8];

KERNEL static void prepare(void) {
    prepare_crc32c();
    for (unsigned bits = 0; bits < 256; bits++) {
        unsigned rights = 0;
        for (unsigned i = 0; i < 8; i++) {
            unsigned is_right = bits >> i & 1, lefts = i - rights;
            const unsigned all = (unsigned)ones(bits);
            merge_first[FROM_START][bits][i] = (uint8_t)(is_right ? rights : ~lefts);
            merge_first[FROM_START][bits][8 + i] = (uint8_t)all;
            merge_second[FROM_START][bits][8 + i] = (uint8_t)(is_right ? rights : ~(8 + lefts));
            merge_first[FROM_END][bits][i] = (uint8_t)((is_right ? 16 + rights : ~lefts) - all);
            merge_second[FROM_END][bits][i] = (uint8_t)(0 - all);
            merge_second[FROM_END][bits][8 + i] = (uint8_t)((is_right ? 16 + rights : ~(8 + lefts)) - all);
            split_first[bits][is_right ? rights : 15 - lefts] = (uint8_t)i;
            split_second[bits][8 + (is_right ? rights : 7 - lefts)] = (uint8_t)(8 + i);
            set_places[bits][rights] = (uint8_t)i;
            rights += is_right;
        }
    }
    for (unsigned bits = 0; bits < 16; bits++)
        for (unsigned i = 0; i < 16; i++) set_words[bits][i] = (uint8_t)(4 * set_places[bits][i / 4] + i % 4);
    for (unsigned width = 1; width < 8; width++)
        for (unsigned i = 0; i < 16; i++) {
            index_bytes[width][i % 2][i / 2 * 2] = (uint8_t)(i * width / 8);
            index_bytes[width][i % 2][i / 2 * 2 + 1] = (uint8_t)(i * width / 8 + 1);
            index_shifts[width][i % 2][i / 2] = (uint16_t)(0x100 >> i * width % 8);
            from_lanes[width][i] = (uint8_t)(i / width * 8 + i % width);
        }
}

#endif
