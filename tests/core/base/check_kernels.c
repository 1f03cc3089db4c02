/* Holds every kernel that this CPU can run to the contract in kernels.h, and prints their names.
 *
 *     cc -std=c11 -O2 -Isrc_c tests/core/base/check_kernels.c src_c/[a-z]*.c -o check_kernels && ./check_kernels
 *
 * Each primitive is compared with its definition, written out here, so all kernels agree with the scalar one and that is
 * checked too. Every operand gets just the margin that is promised, full of noise. A write beyond it spoils a fence, and
 * a read beyond it meets a guard page, where the system has those.
 */
#define _DEFAULT_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

#ifndef _WIN32
#include <sys/mman.h>
#endif

enum {
    PAGE = 1 << 16, /* a multiple of every system's */
    LONGEST = 600000,
    ARENA = (LONGEST / PAGE + 2) * PAGE,
    MAX_OPERANDS = 9,
    FENCE = 64,
    FENCE_BYTE = 0xA5,
};

/* The case under way. */
static const hp_kernels *kernel;
static const char *primitive;
static size_t n;
static int unaligned; /* else each operand ends at its guard page */

static struct {
    uint8_t *arena, *start, *end;
} operands[MAX_OPERANDS];
static int operand_count;
static uint8_t original[LONGEST], noise[2 * LONGEST];

static void fail(const char *what) {
    printf("%s: %s of %zu: %s\n", kernel->name, primitive, n, what);
    fflush(stdout);
    _Exit(1);
}

static void on_fault(int signal_number) {
    (void)signal_number;
    fail("touched memory outside its operands");
}

#define EXPECT(condition) ((condition) ? (void)0 : fail(#condition))

static unsigned below(unsigned limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(state >> 33) % limit;
}

static uint8_t *guarded_arena(void) {
#ifdef _WIN32
    uint8_t *arena = malloc(ARENA);
    if (arena) return arena;
#else
    uint8_t *pages = mmap(NULL, ARENA + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED && !mprotect(pages + ARENA, PAGE, PROT_NONE)) return pages;
#endif
    perror("check_kernels");
    exit(2);
}

/* `size` bytes of noise between two fences. */
static uint8_t *operand(size_t size) {
    uint8_t *arena_end = operands[operand_count].arena + ARENA;
    uint8_t *end = arena_end - (unaligned ? 1 + below(FENCE) : 0), *start = end - size;
    memset(start - FENCE, FENCE_BYTE, FENCE);
    memcpy(start, noise + below(LONGEST / 2), size);
    memset(end, FENCE_BYTE, (size_t)(arena_end - end));
    operands[operand_count].start = start;
    operands[operand_count++].end = end;
    return start;
}

static void check_fences(void) {
    while (operand_count) {
        const uint8_t *start = operands[--operand_count].start, *arena_end = operands[operand_count].arena + ARENA;
        for (const uint8_t *before = start - FENCE; before < start; before++) EXPECT(*before == FENCE_BYTE);
        for (const uint8_t *after = operands[operand_count].end; after < arena_end; after++) EXPECT(*after == FENCE_BYTE);
    }
}

static size_t bytes_for(size_t bits) { return (bits + 7) / 8; }
static size_t in_steps(size_t size) { return (size + HP_STEP - 1) / HP_STEP * HP_STEP; }
static unsigned bit(const uint8_t *run, size_t i) { return run[i / 8] >> i % 8 & 1; }

/* The room of a list that a primitive touches exactly when n is a multiple of HP_STEP. */
static size_t exact_if_whole(void) { return n + (n % HP_STEP ? HP_MARGIN : 0); }

static unsigned field(const uint8_t *run, size_t i, unsigned width) {
    unsigned value = 0;
    for (unsigned k = 0; k < width; k++) value |= bit(run, i * width + k) << k;
    return value;
}

/* Replaces none, few, half, most or all of the values by `common`. */
static void tilt(uint8_t *values, size_t size, unsigned common) {
    static const unsigned percents[] = {0, 0, 3, 50, 97, 100};
    unsigned percent = percents[below(6)];
    for (size_t i = 0; i < size; i++)
        if (below(100) < percent) values[i] = (uint8_t)common;
}

/* A bitmap of n bits, padded with zeros to a byte, and how many of them are set. */
static uint8_t *bitmap_operand(size_t *set) {
    uint8_t *bitmap = operand(bytes_for(n) + HP_MARGIN);
    tilt(bitmap, bytes_for(n), below(2) * 0xFF);
    if (n % 8) bitmap[n / 8] &= (uint8_t)((1u << n % 8) - 1);
    *set = 0;
    for (size_t i = 0; i < n; i++) *set += bit(bitmap, i);
    return bitmap;
}

static void check_crc32c(void) {
    const uint8_t *src = operand(n);
    uint32_t start = below(2) * (below(1u << 31) * 2 + 1), crc = ~start;
    for (size_t i = 0; i < 8 * n; i++) crc = crc >> 1 ^ ((crc ^ bit(src, i)) & 1 ? 0x82F63B78u : 0);
    EXPECT(kernel->crc32c(start, src, n) == ~crc);
    EXPECT(kernel->crc32c(0, (const uint8_t *)"123456789", 9) == 0xE3069283u);
}

static void check_copy_with_crc32c(void) {
    const uint8_t *src = operand(n);
    uint8_t *dst = operand(n);
    EXPECT(kernel->copy_with_crc32c(src, n, dst) == kernel->crc32c(0, src, n));
    EXPECT(!memcmp(src, dst, n));
}

static void check_histogram(void) {
    uint8_t *src = operand(n);
    uint32_t counts[256], expected[256];
    tilt(src, n, below(256));
    if (n == LONGEST && unaligned) memset(src, 7, n); /* more than narrow counters hold */
    for (int symbol = 0; symbol < 256; symbol++) counts[symbol] = expected[symbol] = below(1000);
    for (size_t i = 0; i < n; i++) expected[src[i]]++;
    kernel->histogram(src, n, counts);
    EXPECT(!memcmp(counts, expected, sizeof counts));
}

static void check_map(void) {
    size_t whole = in_steps(n);
    uint8_t *src = operand(whole), *table = operand(256), *dst = below(2) ? src : operand(whole);
    unsigned largest = 0, limit = 1 + below(256);
    for (int symbol = 0; symbol < 256; symbol++) table[symbol] = (uint8_t)below(limit);
    tilt(src, whole, below(256));
    for (size_t i = 0, ascii = below((unsigned)whole + 1); i < ascii; i++) src[i] &= 0x7F;
    memcpy(original, src, whole);
    unsigned result = kernel->map(src, whole, table, dst);
    for (size_t i = 0; i < whole; i++) {
        EXPECT(dst[i] == table[original[i]]);
        if (dst[i] > largest) largest = dst[i];
    }
    EXPECT(result == largest);
}

static void check_split(void) {
    unsigned threshold = 1 + below(255);
    uint8_t *list = operand(n + HP_MARGIN), *bitmap = operand(bytes_for(n) + HP_MARGIN);
    size_t expected = 0, lefts = 0, rights = 0;
    tilt(list, n, threshold - below(2));
    memset(list + n, (int)below(threshold), in_steps(n) - n);
    memcpy(original, list, n);
    for (size_t i = 0; i < n; i++) expected += list[i] >= threshold;
    uint8_t *right = operand(expected + HP_MARGIN);
    EXPECT(kernel->split(list, n, threshold, bitmap, right) == expected);
    for (size_t i = 0; i < 8 * bytes_for(n); i++) EXPECT(bit(bitmap, i) == (i < n && original[i] >= threshold));
    for (size_t i = 0; i < n; i++) EXPECT(original[i] == (bit(bitmap, i) ? right[rights++] : list[lefts++]));
}

static void check_sift(void) {
    unsigned symbol = below(256), in_place = below(2);
    uint8_t *list = operand(in_place ? n + HP_MARGIN : exact_if_whole()), *bitmap = operand(bytes_for(n) + HP_MARGIN);
    size_t expected = 0, rights = 0;
    tilt(list, n, symbol);
    memset(list + n, (int)symbol, in_steps(n) - n);
    memcpy(original, list, n);
    for (size_t i = 0; i < n; i++) expected += list[i] != symbol;
    uint8_t *right = in_place ? list : operand(expected + HP_MARGIN);
    EXPECT(kernel->sift(list, n, symbol, bitmap, right) == expected);
    for (size_t i = 0; i < 8 * bytes_for(n); i++) EXPECT(bit(bitmap, i) == (i < n && original[i] != symbol));
    for (size_t i = 0; i < n; i++) EXPECT(original[i] == (bit(bitmap, i) ? right[rights++] : symbol));
    EXPECT(in_place || !memcmp(list, original, n));
}

static void check_pack(void) {
    for (unsigned width = 1; width <= 8; width++) {
        unsigned base = below(256);
        uint8_t *list = operand(n + HP_MARGIN), *dst = operand(bytes_for(n * width) + HP_MARGIN);
        for (size_t i = 0; i < n; i++) list[i] = (uint8_t)(base + (list[i] >> (8 - width)) % (256 - base));
        kernel->pack(list, n, base, width, dst);
        for (size_t i = 0; i < n; i++) EXPECT(field(dst, i, width) == list[i] - base);
        check_fences();
    }
}

static void check_count(void) {
    uint8_t *bitmap = operand(n + HP_MARGIN);
    size_t expected = 0;
    tilt(bitmap, n, below(2) * 0xFF);
    for (size_t i = 0; i < 8 * n; i++) expected += bit(bitmap, i);
    EXPECT(kernel->count(bitmap, n) == expected);
}

static void check_unpack(void) {
    for (unsigned width = 1; width <= 8; width++) {
        uint8_t *src = operand(bytes_for(n * width) + HP_MARGIN), *symbols = operand(256);
        uint8_t *dst = operand(exact_if_whole());
        /* Kernels have short cuts for low indices, which noise alone would never take to the end of a list. */
        unsigned unused_bits = below(3);
        for (size_t i = 0; i < bytes_for(n * width) + HP_MARGIN; i++) src[i] >>= unused_bits;
        kernel->unpack(src, n, width, symbols, dst);
        for (size_t i = 0; i < n; i++) EXPECT(dst[i] == symbols[field(src, i, width)]);
        check_fences();
    }
}

static void check_merge(void) {
    size_t set;
    const uint8_t *bitmap = bitmap_operand(&set);
    const uint8_t *left = operand(n - set + HP_MARGIN), *right = operand(set + HP_MARGIN);
    uint8_t *dst = operand(exact_if_whole());
    kernel->merge(bitmap, n, left, right, dst);
    for (size_t i = 0; i < n; i++) EXPECT(dst[i] == (bit(bitmap, i) ? *right++ : *left++));
}

static void check_spread(void) {
    size_t set;
    unsigned symbol = below(256);
    const uint8_t *bitmap = bitmap_operand(&set), *right = operand(set + HP_MARGIN);
    uint8_t *dst = operand(exact_if_whole());
    kernel->spread(bitmap, n, symbol, right, dst);
    for (size_t i = 0; i < n; i++) EXPECT(dst[i] == (bit(bitmap, i) ? *right++ : symbol));
}

/* Elements are up to 8 bytes wide, so fewer of them fit. */
static size_t element_count(void) { return n % (LONGEST / 16); }
static uint64_t low_bits(uint64_t x, unsigned bits) { return bits < 64 ? x & (((uint64_t)1 << bits) - 1) : x; }

static uint64_t element(const uint8_t *list, size_t i, unsigned width) {
    uint64_t x = 0;
    memcpy(&x, list + i * width, width);
    return x;
}

static hp_window any_window(uint8_t **planes) {
    unsigned width = 2u << below(3);
    hp_window window = {element(noise, below(1000), width), width, below(8 * width - 7), below(2)};
    for (unsigned k = 0; k < hp_plane_count(&window); k++) planes[k] = operand(element_count());
    return window;
}

/* The element that lies `offset` above the window's base. */
static uint64_t element_at(const hp_window *window, uint64_t offset) {
    unsigned bits = 8 * window->width;
    uint64_t x = low_bits(window->base + offset, bits);
    return window->rotated ? x >> 1 | (x & 1) << (bits - 1) : x;
}

static void check_cut(void) {
    static uint64_t offsets[LONGEST / 16];
    size_t count = element_count();
    uint8_t *planes[7] = {0};
    const hp_window window = any_window(planes);
    uint8_t *src = operand(count * window.width), *symbols = operand(count);
    unsigned largest = 0, bits = below(4) ? window.shift + below(9) : 8 * window.width;
    for (size_t i = 0; i < count; i++) {
        offsets[i] = low_bits(element(src, i, window.width), bits);
        uint64_t x = element_at(&window, offsets[i]);
        memcpy(src + i * window.width, &x, window.width);
    }
    unsigned result = kernel->cut(src, count, &window, planes, symbols);
    for (size_t i = 0; i < count; i++) {
        uint64_t high = offsets[i] >> window.shift, low = low_bits(offsets[i], window.shift);
        EXPECT(symbols[i] == (high < HP_ESCAPE ? high : HP_ESCAPE));
        for (unsigned k = 0; k < hp_plane_count(&window); k++) EXPECT(planes[k][i] == (low >> 8 * k & 0xFF));
        if (symbols[i] > largest) largest = symbols[i];
    }
    EXPECT(result == largest);
}

static void check_join(void) {
    size_t count = element_count();
    uint8_t *planes[7] = {0};
    const hp_window window = any_window(planes);
    uint8_t *symbols = operand(count), *dst = operand(count * window.width);
    kernel->join(symbols, count, &window, (const uint8_t *const *)planes, dst);
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = (uint64_t)symbols[i] << window.shift;
        for (unsigned k = 0; k < hp_plane_count(&window); k++) offset += (uint64_t)planes[k][i] << 8 * k;
        EXPECT(element(dst, i, window.width) == element_at(&window, offset));
    }
}

static void check_swap(void) {
    unsigned width = 2u << below(3);
    size_t size = element_count() * width;
    uint8_t *src = operand(size), *dst = below(2) ? src : operand(size);
    memcpy(original, src, size);
    kernel->swap(src, element_count(), width, dst);
    for (size_t i = 0; i < size; i++) EXPECT(dst[i] == original[i ^ (width - 1)]);
}

/* Mostly within a vector or two, where kernels have special cases. */
static size_t any_distance(size_t count) { return 1 + below(1u << below(11)) % (count - 1); }

static void expect_differences(const uint8_t *differences, const uint8_t *sums, unsigned width, size_t distance) {
    for (size_t i = 0; i < element_count(); i++) {
        uint64_t before = i < distance ? 0 : element(sums, i - distance, width);
        EXPECT(element(differences, i, width) == low_bits(element(sums, i, width) - before, 8 * width));
    }
}

static void check_subtract(void) {
    size_t count = element_count();
    if (count < 2) return;
    unsigned width = 1u << below(4);
    size_t distance = any_distance(count);
    uint8_t *src = operand(count * width), *dst = operand(count * width);
    kernel->subtract(src, count, width, distance, dst);
    expect_differences(dst, src, width, distance);
}

static void check_accumulate(void) {
    size_t count = element_count();
    if (count < 2) return;
    unsigned width = 1u << below(4);
    size_t distance = any_distance(count);
    uint8_t *list = operand(count * width);
    memcpy(original, list, count * width);
    kernel->accumulate(list, count, width, distance);
    expect_differences(original, list, width, distance);
}

#include "check_decimals.h"
#include "check_deltas.h"
#include "check_guides.h"
#include "check_matches.h"
#include "check_prediction.h"

#define CHECK(primitive) {#primitive, check_##primitive}
static const struct {
    const char *name;
    void (*check)(void);
} checks[] = {
    CHECK(crc32c), CHECK(copy_with_crc32c),
    CHECK(histogram), CHECK(map), CHECK(split), CHECK(sift), CHECK(pack), CHECK(count), CHECK(unpack),
    CHECK(merge), CHECK(spread), CHECK(cut), CHECK(join), CHECK(swap), CHECK(subtract), CHECK(accumulate),
    CHECK(to_integers), CHECK(from_integers),
    CHECK(find_deltas), CHECK(add_deltas), CHECK(exponents),
    CHECK(find_matches), CHECK(find_repeats), CHECK(sort_by_end), CHECK(thin_out), CHECK(price_steps), CHECK(trim),
    CHECK(fill_gaps), CHECK(write_sequences), CHECK(copy_sequences),
    CHECK(tally), CHECK(scatter), CHECK(gather), CHECK(cheapest_class),
    CHECK(find_extent), CHECK(narrow), CHECK(widen), CHECK(mix), CHECK(to_cells), CHECK(from_cells), CHECK(sample_image),
    CHECK(add_products), CHECK(predict_image), CHECK(restore_image), CHECK(autocorrelate), CHECK(predict_signal),
    CHECK(restore_signal), CHECK(classify), CHECK(gather_symbols), CHECK(plane_widths), CHECK(take_plane),
    CHECK(join_residuals),
};
enum { CHECKS = sizeof checks / sizeof *checks };

_Static_assert(sizeof(hp_kernels) == (2 + CHECKS) * sizeof(void *), "every primitive of hp_kernels needs a check");

static void check_size(size_t size, int rounds) {
    n = size;
    for (int i = 0; i < CHECKS; i++)
        for (int round = 0; round < rounds; round++) {
            primitive = checks[i].name;
            unaligned = round % 2;
            checks[i].check();
            check_fences();
        }
}

int main(void) {
    for (int i = 0; i < MAX_OPERANDS; i++) operands[i].arena = guarded_arena();
    for (size_t i = 0; i < sizeof noise; i++) noise[i] = (uint8_t)below(256);
    signal(SIGSEGV, on_fault);
#ifdef SIGBUS
    signal(SIGBUS, on_fault);
#endif
    for (int index = 0; (kernel = hp_usable_kernel(index)); index++) {
        primitive = "prepare";
        kernel->prepare();
        for (size_t size = 0; size <= 5 * HP_STEP; size++) check_size(size, 8);
        for (size_t power = 512; power <= 65536; power *= 2) {
            for (size_t size = power - 1; size <= power + 1; size++) check_size(size, 2);
            check_size(power + below((unsigned)power), 2);
        }
        check_size(LONGEST, 2);
        puts(kernel->name);
    }
    return 0;
}
