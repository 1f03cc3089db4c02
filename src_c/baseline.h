/* The transposition that weaves the lanes of context coding. It needs no dispatch: every x86-64 CPU has SSE2, and every
 * 64-bit ARM has NEON. Other CPUs, and builds that define HP_PORTABLE, get plain C with the same results.
 */
#ifndef HP_BASELINE_H
#define HP_BASELINE_H

#include "bits.h"

#define HP_SQUARE 16

#if !defined(HP_PORTABLE) && (defined(__x86_64__) || defined(_M_X64))
#include <emmintrin.h>
typedef __m128i hp_bytes;
#define hp_zip_low _mm_unpacklo_epi8
#define hp_zip_high _mm_unpackhi_epi8
#elif !defined(HP_PORTABLE) && (defined(__aarch64__) || defined(_M_ARM64))
#include <arm_neon.h>
typedef uint8x16_t hp_bytes;
#define hp_zip_low vzip1q_u8
#define hp_zip_high vzip2q_u8
#else
typedef struct { uint8_t at[HP_SQUARE]; } hp_bytes;
HP_INLINE hp_bytes hp_zip_from(int first, hp_bytes a, hp_bytes b) {
    hp_bytes zipped;
    for (int i = 0; i < HP_SQUARE; i++) zipped.at[i] = (i % 2 ? b : a).at[first + i / 2];
    return zipped;
}
#define hp_zip_low(a, b) hp_zip_from(0, a, b)
#define hp_zip_high(a, b) hp_zip_from(HP_SQUARE / 2, a, b)
#endif

/* Rotates the 8 bits of each byte's place by one. Four such rounds swap row and column. */
HP_INLINE void hp_zip_halves(const hp_bytes *from, hp_bytes *to) {
    for (int i = 0; i < HP_SQUARE / 2; i++) {
        to[2 * i] = hp_zip_low(from[i], from[i + HP_SQUARE / 2]);
        to[2 * i + 1] = hp_zip_high(from[i], from[i + HP_SQUARE / 2]);
    }
}

/* Of HP_SQUARE by HP_SQUARE bytes. */
HP_INLINE void hp_transpose(const uint8_t *src, size_t src_stride, uint8_t *dst, size_t dst_stride) {
    hp_bytes rows[HP_SQUARE], zipped[HP_SQUARE];
    for (size_t i = 0; i < HP_SQUARE; i++) memcpy(rows + i, src + i * src_stride, HP_SQUARE);
    hp_zip_halves(rows, zipped);
    hp_zip_halves(zipped, rows);
    hp_zip_halves(rows, zipped);
    hp_zip_halves(zipped, rows);
    for (size_t i = 0; i < HP_SQUARE; i++) memcpy(dst + i * dst_stride, rows + i, HP_SQUARE);
}

#endif
