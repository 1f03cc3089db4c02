/* Integer primitives that C lacks. Loads and stores are little-endian and need no alignment. */
#ifndef HP_BITS_H
#define HP_BITS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "huffpack needs a little-endian CPU"
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define HP_INLINE static __forceinline
#define HP_TARGET(features)
#define HP_ALIGNED __declspec(align(64))
HP_INLINE unsigned hp_floor_log2(uint64_t x) { unsigned long bit; _BitScanReverse64(&bit, x); return bit; }
HP_INLINE unsigned hp_lowest_bit(uint64_t x) { unsigned long bit; _BitScanForward64(&bit, x); return bit; }
HP_INLINE uint64_t hp_swap64(uint64_t x) { return _byteswap_uint64(x); }
HP_INLINE void hp_prefetch(const void *p) { (void)p; }
#else
#define HP_INLINE static inline __attribute__((always_inline))
#define HP_TARGET(features) __attribute__((target(features)))
#define HP_ALIGNED __attribute__((aligned(64)))
/* Both need x > 0. */
HP_INLINE unsigned hp_floor_log2(uint64_t x) { return 63 ^ (unsigned)__builtin_clzll(x); }
HP_INLINE unsigned hp_lowest_bit(uint64_t x) { return (unsigned)__builtin_ctzll(x); }
HP_INLINE uint64_t hp_swap64(uint64_t x) { return __builtin_bswap64(x); }
HP_INLINE void hp_prefetch(const void *p) { __builtin_prefetch(p, 0, 2); }
#endif

HP_INLINE uint16_t hp_load16(const void *p) { uint16_t x; memcpy(&x, p, 2); return x; }
HP_INLINE uint32_t hp_load32(const void *p) { uint32_t x; memcpy(&x, p, 4); return x; }
HP_INLINE uint64_t hp_load64(const void *p) { uint64_t x; memcpy(&x, p, 8); return x; }
HP_INLINE void hp_store16(void *p, uint16_t x) { memcpy(p, &x, 2); }
HP_INLINE void hp_store32(void *p, uint32_t x) { memcpy(p, &x, 4); }
HP_INLINE void hp_store64(void *p, uint64_t x) { memcpy(p, &x, 8); }

#endif
