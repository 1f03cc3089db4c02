/* The table of primitives that each instruction set fills. All of them give the same results.
 *
 * The list primitives have no tails: they may round n up to HP_STEP, and may read or write up to HP_MARGIN bytes past
 * the end of every list, bitmap and packed run. What they write there is unspecified. Bits count from the lowest.
 */
#ifndef HP_KERNELS_H
#define HP_KERNELS_H

#include "bits.h"
#include "prediction/predictors.h"

#define HP_STEP 64
#define HP_MARGIN 128

#define HP_ESCAPE 255
#define HP_LOWEST_DOUBLE_EXPONENT 896 /* a byte holds the 256 exponents from here on, which are those of a float */

/* Promises that the rounds of the next loop do not depend on each other. */
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed"
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#elif defined(_MSC_VER)
#define INDEPENDENT __pragma(loop(ivdep))
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* Keeps the next loop, of a few rounds, from being unrolled before it is vectorised. */
#if defined(__GNUC__) && !defined(__clang__)
#define ROLLED _Pragma("GCC unroll 1")
#else
#define ROLLED
#endif
#ifdef __GNUC__
#define UNROLL_FULLY _Pragma("GCC unroll 32")
#else
#define UNROLL_FULLY
#endif

enum {
    HP_TILE = 4096,      /* positions at which matches are looked for in one call */
    HP_REACH = 32,       /* bytes that are compared before an anchor, and as many from it on */
    HP_LONGEST_KEY = 20,
    HP_RARE_ANCHORS = 0, /* a finder's window for data that seems to have no matches */
    HP_BIT_SHIFT = 2,    /* prices are in quarters of a bit */
    HP_OFFSET_BITS = 23,
    HP_LEAST_MATCH = 2,
    HP_CHOICES = 8,      /* the matches before each that the cheapest path may come from */
    HP_FIRST = 16,       /* where a list of matches starts in its arrays */
    HP_MOST_MATCHES = 5 * HP_TILE,
    HP_RECENT = 8,       /* sequences whose offsets can be repeated */
    HP_BATCH_SIZE = 512, /* sequences that are read together */
    HP_OVERRUN = 32 * HP_BATCH_SIZE + HP_MARGIN /* how far a forged batch can read past a list before it is refused */
};
#define HP_OFFSET_MASK ((1u << HP_OFFSET_BITS) - 1)

/* Matches, in the order of their ends: the bytes from a start to an end repeat those that lie an offset before them.
 * Until they are trimmed they may overlap, and each has its price in the bits above its offset. The entries before
 * HP_FIRST stand for the matches before the tile. */
typedef struct {
    uint32_t starts[HP_FIRST + HP_MOST_MATCHES + HP_MARGIN], ends[HP_FIRST + HP_MOST_MATCHES + HP_MARGIN];
    uint32_t offsets[HP_FIRST + HP_MOST_MATCHES + HP_MARGIN], spare[HP_FIRST + HP_MOST_MATCHES + HP_MARGIN];
} hp_matches;

/* Where to look for matches, in size <= 2^23 bytes: at the positions from HP_REACH <= begin to end <= size - HP_REACH.
 * Their number is a multiple of 16. */
typedef struct {
    const uint8_t *src;
    uint32_t size, begin, end;
    uint32_t done; /* the bytes before this one are coded already */
    /* Of a literal; and of a match with the offset of the one before, or of one of the HP_CHOICES before. */
    uint32_t literal_price, repeat_price, recent_price;
} hp_tile;

/* A hash table of the last position at which each key was seen. It starts zeroed. */
typedef struct {
    uint32_t *table;
    unsigned table_bits;
    unsigned key;        /* 4 to HP_LONGEST_KEY bytes */
    unsigned window;     /* 1 to 5, 7 or 9: about one position in this many is an anchor */
    unsigned price;      /* of a match, besides the bits of its offset */
    unsigned least_gain; /* how much further than all before it a match must reach; at least 1 */
} hp_finder;

/* The lists of a part ("Parts" in docs/format-matches.md), in the order in which they are stored. */
enum { HP_TOKENS, HP_HEADS, HP_RUNS, HP_LENGTHS, HP_MIDDLES, HP_LOWS, HP_OVERFLOW, HP_LITERALS, HP_LISTS };

typedef struct {
    uint8_t *at[HP_LISTS], *end[HP_LISTS];
    uint32_t recent[HP_RECENT]; /* the offsets of the last sequences, the latest last */
} hp_part;

/* Cuts an element into low bits and a symbol ("Windows" in docs/format-arrays.md). */
typedef struct {
    uint64_t base;
    unsigned width;   /* of an element: 2, 4 or 8 bytes */
    unsigned shift;   /* at most 8 * width - 8 */
    unsigned rotated; /* 0 or 1 */
} hp_window;

HP_INLINE unsigned hp_plane_count(const hp_window *window) { return (window->shift + 7) / 8; }

/* How integers stand for floats ("Decimals" in docs/format-arrays.md). */
typedef struct {
    double step, divisor;
    unsigned width;         /* of a float: 4 or 8 bytes */
    unsigned integer_width; /* likewise */
    unsigned single;        /* 1 if values are rounded to single precision */
} hp_decimals;

/* Magnitudes lie below this, where no two of them give the same float. */
HP_INLINE uint64_t hp_decimal_limit(const hp_decimals *form) {
    return (uint64_t)1 << (form->single ? 23 : form->integer_width == 4 ? 31 : 50);
}

/* Within these bounds no value is subnormal or infinite, even in single precision. */
HP_INLINE int hp_is_valid_form(const hp_decimals *form) {
    return form->step >= 0x1p-40 && form->step < 0x1p80 && form->divisor >= 1 && form->divisor < 0x1p80 &&
           (form->single ? form->integer_width == 4 : form->width == 8);
}

typedef struct {
    const char *name;
    /* Fills the kernel's tables. Call it once before anything else. */
    void (*prepare)(void);

    /* These three touch exactly n bytes. */

    /* Continues a CRC32C; a new one starts from 0. */
    uint32_t (*crc32c)(uint32_t crc, const uint8_t *src, size_t n);
    /* Copies, and returns the CRC32C of the copy, even if `src` changes meanwhile. */
    uint32_t (*copy_with_crc32c)(const uint8_t *src, size_t n, uint8_t *dst);
    /* Adds n < 2^32 bytes to counts[256]. */
    void (*histogram)(const uint8_t *src, size_t n, uint32_t *counts);

    /* Encoding. Where n is a multiple of HP_STEP, map and sift read exactly n bytes. */

    /* dst[i] = table[src[i]], for a multiple of HP_STEP. Returns the largest result. */
    unsigned (*map)(const uint8_t *src, size_t n, const uint8_t *table, uint8_t *dst);
    /* Moves the values >= threshold to `right`, marks them in the bitmap, and closes up the others in place. The
     * list is padded with a lower value. Returns how many went right. */
    size_t (*split)(uint8_t *list, size_t n, unsigned threshold, uint8_t *bitmap, uint8_t *right);
    /* Copies the values other than `symbol` to `right`, which may be the list, and marks them in the bitmap. The list
     * is padded with `symbol`. Returns how many there are. */
    size_t (*sift)(const uint8_t *list, size_t n, unsigned symbol, uint8_t *bitmap, uint8_t *right);
    /* Stores each value - base in `width` bits, 1 to 8. The bits after the last are unspecified. */
    void (*pack)(const uint8_t *list, size_t n, unsigned base, unsigned width, uint8_t *dst);

    /* Decoding. Where n is a multiple of HP_STEP, these write exactly n bytes. */

    /* The set bits in n bytes. */
    size_t (*count)(const uint8_t *bitmap, size_t n);
    /* Looks up n indices of `width` bits, 1 to 8. All 256 bytes at `symbols` are readable. */
    void (*unpack)(const uint8_t *src, size_t n, unsigned width, const uint8_t *symbols, uint8_t *dst);
    /* Takes the next of `left` for each 0 bit, and of `right` for each 1 bit. */
    void (*merge)(const uint8_t *bitmap, size_t n, const uint8_t *left, const uint8_t *right, uint8_t *dst);
    /* The same, where all of the left list is `symbol`. */
    void (*spread)(const uint8_t *bitmap, size_t n, unsigned symbol, const uint8_t *right, uint8_t *dst);

    /* Array elements; elements.h has them all. They touch exactly n elements, which need no alignment. */

    /* Writes each element's planes, and its symbol, which stops at HP_ESCAPE. Returns the largest symbol. */
    unsigned (*cut)(const uint8_t *src, size_t n, const hp_window *window, uint8_t *const *planes, uint8_t *symbols);
    /* The inverse, to which HP_ESCAPE is a symbol like any other. */
    void (*join)(const uint8_t *symbols, size_t n, const hp_window *window, const uint8_t *const *planes, uint8_t *dst);
    /* Reverses the 2, 4 or 8 bytes of each element. `dst` may be `src`. */
    void (*swap)(const uint8_t *src, size_t n, unsigned width, uint8_t *dst);
    /* Takes from each element the one that is 0 < distance < n before it, if there is one. */
    void (*subtract)(const uint8_t *src, size_t n, unsigned width, size_t distance, uint8_t *dst);
    /* The inverse, in place. */
    void (*accumulate)(uint8_t *list, size_t n, unsigned width, size_t distance);

    /* Decimals. They touch exactly n elements too. The form must be valid, and the CPU must round to nearest. */

    /* Writes each float's nearest integer, or a magnitude of 0 if that would be too large; its error, by which its bits
     * pass those that the integer gives; and a byte, 1 if the error passes +-tolerance < 2^(8 * width - 2), or else 0.
     * Returns the OR of those bytes. */
    unsigned (*to_integers)(const uint8_t *src, size_t n, const hp_decimals *form, uint64_t tolerance,
                            uint8_t *integers, uint8_t *errors, uint8_t *misfits);
    /* Writes the floats that the integers give. Returns 0, having written anything, if a magnitude is too large. */
    int (*from_integers)(const uint8_t *integers, size_t n, const hp_decimals *form, uint8_t *dst);

    /* Deltas ("Deltas" in docs/format-bases.md), of elements of 1, 2, 4 or 8 bytes. They touch exactly n elements. */

    /* Writes byte k of each element's delta from its partner to planes[k]. Returns the OR of the deltas. */
    uint64_t (*find_deltas)(const uint8_t *src, const uint8_t *partner, size_t n, unsigned width, unsigned is_float,
                            uint8_t *const *planes);
    /* The inverse. */
    void (*add_deltas)(const uint8_t *const *planes, const uint8_t *partner, size_t n, unsigned width,
                       unsigned is_float, uint8_t *dst);
    /* The exponent of each float, as a byte. `mantissa` is from 1 to 8 * width - 2. */
    void (*exponents)(const uint8_t *src, size_t n, unsigned width, unsigned mantissa, uint8_t *dst);

    /* Matches. These read nothing outside a tile's data. Each returns how many matches it has listed. A list
     * starts at HP_FIRST, or at `first` where that is given. */

    /* Enters the tile's anchors in the table, and lists up to HP_TILE matches that cost less than their literals. Each
     * starts less than HP_REACH before the tile. */
    size_t (*find_matches)(const hp_finder *finder, const hp_tile *tile, hp_matches *found, size_t first);
    /* Lists up to HP_TILE / 4 matches, of three bytes or more, that have this offset, which is at most `begin`. */
    size_t (*find_repeats)(uint32_t offset, uint32_t price, const hp_tile *tile, hp_matches *found, size_t first);
    /* Takes the matches of several finders in any order. Of those with one end it keeps the longest, or else the
     * first; of those that end well past the tile, the one that reaches furthest; and none that lies well within
     * another. */
    size_t (*sort_by_end)(const hp_tile *tile, const hp_matches *list, size_t n, hp_matches *sorted);
    /* Drops each match that costs more than the literals which only it covers, unless a neighbour loses more. */
    size_t (*thin_out)(const hp_tile *tile, hp_matches *list, size_t n);
    /* For the HP_STEP matches from `first` on, the price of each after each of the HP_CHOICES before it, with the
     * literals between them. steps[HP_STEP * (back - 1) + i] is that price times HP_CHOICES, plus HP_CHOICES - back. */
    void (*price_steps)(const hp_tile *tile, const hp_matches *list, size_t first, uint32_t *steps);
    /* Gives each overlap to the earlier match. Drops the prices, and matches that are too short or start too late. */
    size_t (*trim)(const hp_tile *tile, const hp_matches *list, size_t n, hp_matches *trimmed);
    /* Copies n > 0 trimmed matches, and adds short ones between them that have the offset of a neighbour. */
    size_t (*fill_gaps)(const hp_tile *tile, hp_matches *list, size_t n, hp_matches *filled);
    /* Appends trimmed matches, and the literals before each, to the lists, which have HP_MARGIN bytes to spare. */
    void (*write_sequences)(const hp_tile *tile, hp_matches *list, size_t n, hp_part *part);
    /* Carries out all the sequences at `at`, in an output that lies from `start` to `end`. Returns where they end, or
     * NULL if one is invalid. There are as many heads as tokens, both are followed by HP_STEP zeros, and every list by
     * HP_OVERRUN readable bytes. */
    uint8_t *(*copy_sequences)(hp_part *part, const uint8_t *start, uint8_t *at, const uint8_t *end);

    /* The guided split. Every class is below `count`. These touch exactly n bytes, but each part needs its margin. */

    /* Sets sizes[k] to the number of classes that are k. */
    void (*tally)(const uint8_t *classes, size_t n, unsigned count, size_t *sizes);
    /* *parts[classes[i]]++ = src[i] */
    void (*scatter)(const uint8_t *src, const uint8_t *classes, size_t n, unsigned count, uint8_t **parts);
    /* dst[i] = *parts[classes[i]]++. It only reads the parts, so they may share a margin. `dst` may be `classes`. */
    void (*gather)(const uint8_t *classes, size_t n, unsigned count, uint8_t **parts, uint8_t *dst);
    /* Returns the first of `count` classes whose sum is least. sums[k] is INT16_MIN plus the sum, which must fit, of
     * weights[i] * costs[offsets[i] + k]. The rows of costs, and the sums, have `count` rounded up to HP_STEP. */
    unsigned (*cheapest_class)(const int16_t *costs, const uint16_t *offsets, const int16_t *weights, size_t n,
                               unsigned count, int16_t *sums);

    /* Prediction. These touch exactly n elements. Those of a grid have 1, 2 or 4 bytes. */

    /* For n > 0. */
    void (*find_extent)(const uint8_t *src, size_t n, unsigned width, hp_extent *found);
    /* (element - base) >> shift, in at most 4 bytes. */
    void (*narrow)(const uint8_t *src, size_t n, unsigned width, uint64_t base, unsigned shift, uint8_t *dst);
    /* The inverse, to elements of this width. */
    void (*widen)(const uint8_t *src, size_t n, unsigned width, uint64_t base, unsigned shift, uint8_t *dst);
    /* Takes the weighted sum of `count` columns of n elements from the column that follows them, or adds it again. */
    void (*mix)(uint8_t *columns, size_t n, unsigned width, const int16_t *weights, unsigned count, int undoes);
    /* Fills a layer from elements that lie `channels` apart. Padding becomes 0. */
    void (*to_cells)(const hp_grid *grid, const uint8_t *src, size_t channels, unsigned width, uint32_t *cells);
    void (*from_cells)(const hp_grid *grid, const uint32_t *cells, size_t channels, unsigned width, uint8_t *dst);
    /* Writes HP_LANES samples to the start of each row: the errors of the median at this step, then each feature.
     * If `layers` is 0, only the pixels of this direction count. */
    void (*sample_image)(const hp_grid *grid, const uint32_t *cells, int32_t step, unsigned layers, unsigned direction,
                         float *rows);
    /* Adds the dot product of rows i and j <= i < count to sums[i * HP_MOST_ROWS + j]. HP_LANES divides n. */
    void (*add_products)(const float *rows, size_t count, size_t n, double *sums);
    /* Residuals are zigzagged. */
    void (*predict_image)(const hp_image *image, const hp_grid *grid, const uint32_t *cells, uint32_t *residuals);
    /* The inverse, in place. */
    void (*restore_image)(const hp_image *image, const hp_grid *grid, uint32_t *cells);
    /* Sets sums[lag * HP_LANES + lane] for each lag up to `order`, under a window as long as the steps. */
    void (*autocorrelate)(const uint32_t *cells, size_t steps, unsigned order, double *sums);
    /* weights[k * HP_LANES + lane] is for k + 1 steps before. From `order` up to HP_MOST_ORDER they are 0. */
    void (*predict_signal)(const uint32_t *weights, unsigned order, unsigned fraction, size_t steps,
                           const uint32_t *cells, uint32_t *residuals);
    /* The inverse, in place. */
    void (*restore_signal)(const uint32_t *weights, unsigned order, unsigned fraction, size_t steps, uint32_t *cells);
    /* Finds the class, the shift and the symbol of each residual of a layer. At padding they are all 0. */
    void (*classify)(const hp_guide *guide, const hp_grid *grid, const uint32_t *residuals, const hp_symbols *out);
    /* Finds the same shifts and symbols from the parts, as gather() takes them. It leaves `classes` alone. */
    void (*gather_symbols)(const hp_guide *guide, const hp_grid *grid, uint8_t **parts, const hp_symbols *out);
    /* How many of each residual's low bits lie in this plane, 0 to 8. Returns the largest. */
    unsigned (*plane_widths)(const uint8_t *shifts, size_t n, unsigned plane, uint8_t *widths);
    /* Those bits. */
    void (*take_plane)(const uint32_t *residuals, size_t steps, const uint8_t *widths, unsigned plane, uint8_t *dst);
    /* Shifts each symbol, and adds its bytes of `count` planes. */
    void (*join_residuals)(const uint8_t *symbols, const uint8_t *shifts, size_t steps, const uint8_t *const *planes,
                           unsigned count, uint32_t *residuals);
} hp_kernels;

/* The index-th kernel that this CPU can run, fastest first; NULL after the last. */
const hp_kernels *hp_usable_kernel(int index);

#if defined(__x86_64__) || defined(_M_X64)
#define HP_X86 1
extern const hp_kernels hp_sse42, hp_avx2, hp_avx512;
#elif defined(__aarch64__) || defined(_M_ARM64)
#define HP_ARM 1
extern const hp_kernels hp_neon;
#endif
extern const hp_kernels hp_scalar;

#endif
