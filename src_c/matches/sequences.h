/* Turns matches into the lists of a part, and those back into bytes (docs/format-matches.md). kernels.h has the
 * contracts, and vectors.h what a kernel must supply, besides its spread().
 */
#ifndef HP_SEQUENCES_H
#define HP_SEQUENCES_H

#include "../lanes/vectors.h"

enum {
    RUN_SHIFT = 5, /* in a token */
    LONG_RUN = 7,
    LONG_LENGTH = 31,
    OVERFLOWS = 255, /* the byte of a long run or length that is continued in the overflow */
    OVERFLOW_SIZE = 3,
    FAR = 128, /* the first head of an offset of three bytes */
    NEAR_LIMIT = (FAR - HP_RECENT) << 8,
    WILD_MARGIN = 64, /* what copy_wildly() may add */
    WORTH_MEMCPY = 1024,
};

KERNEL HP_INLINE void put_overflow(uint32_t value, uint32_t overflowing, uint8_t **overflow) {
    if (value < overflowing) return;
    hp_store32(*overflow, value - overflowing);
    *overflow += OVERFLOW_SIZE;
}

/* A repeat of a recent offset, or else the highest bits of a new one. */
KERNEL HP_INLINE lanes heads_of(const uint32_t *offsets) {
    const lanes offset = lanes_load(offsets);
    lanes head = lanes_if(is_more(lanes_of(NEAR_LIMIT), offset), lanes_add(lanes_right(offset, 8), lanes_of(HP_RECENT)),
                          lanes_add(lanes_right(offset, 16), lanes_of(FAR)));
    UNROLL
    for (unsigned back = HP_RECENT; back; back--)
        head = lanes_if(is_equal(offset, lanes_load(offsets - back)), lanes_of(back - 1), head);
    return head;
}

/* Appends the lowest byte of each live lane whose `key` is at least `least`. */
KERNEL HP_INLINE uint8_t *append_if(uint8_t *list, lanes values, lanes key, unsigned least, unsigned live) {
    const unsigned bits = bits_of(is_more(key, lanes_of(least - 1))) & live;
    keep_bytes(list, values, bits);
    return list + ones(bits);
}

KERNEL static void write_sequences(const hp_tile *tile, hp_matches *list, size_t n, hp_part *part) {
    const uint32_t *const starts = list->starts + HP_FIRST, *const ends = list->ends + HP_FIRST;
    uint32_t *const offsets = list->offsets + HP_FIRST, *const run_of = list->spare;
    uint8_t *const tokens = part->at[HP_TOKENS], *const heads = part->at[HP_HEADS];
    uint8_t *runs = part->at[HP_RUNS], *lengths = part->at[HP_LENGTHS], *middles = part->at[HP_MIDDLES],
            *lows = part->at[HP_LOWS];
    list->ends[HP_FIRST - 1] = tile->done;
    memcpy(offsets - HP_RECENT, part->recent, sizeof part->recent);
    for (size_t i = 0; i < n; i += LANES) {
        const unsigned live = first_lanes(n - i);
        const lanes start = lanes_load(starts + i), offset = lanes_load(offsets + i), head = heads_of(offsets + i);
        const lanes run = lanes_sub(start, lanes_load(ends + i - 1));
        const lanes length = lanes_sub(lanes_sub(lanes_load(ends + i), start), lanes_of(HP_LEAST_MATCH));
        const lanes more_run = lanes_sub(run, lanes_of(LONG_RUN)),
                    more_length = lanes_sub(length, lanes_of(LONG_LENGTH));
        lanes_store(run_of + i, run);
        keep_bytes(tokens + i,
                   lanes_or(lanes_left(lanes_min(run, lanes_of(LONG_RUN)), RUN_SHIFT),
                            lanes_min(length, lanes_of(LONG_LENGTH))),
                   ALL_LANES);
        keep_bytes(heads + i, head, ALL_LANES);
        runs = append_if(runs, lanes_min(more_run, lanes_of(OVERFLOWS)), run, LONG_RUN, live);
        lengths = append_if(lengths, lanes_min(more_length, lanes_of(OVERFLOWS)), length, LONG_LENGTH, live);
        middles = append_if(middles, lanes_right(offset, 8), head, FAR, live);
        lows = append_if(lows, offset, head, HP_RECENT, live);
        unsigned overflows = bits_of(is_more(lanes_max(more_run, more_length), lanes_of(OVERFLOWS - 1))) & live;
        for (; UNLIKELY(overflows); overflows &= overflows - 1) {
            const size_t k = i + hp_lowest_bit(overflows);
            put_overflow(run_of[k], LONG_RUN + OVERFLOWS, part->at + HP_OVERFLOW);
            put_overflow(ends[k] - starts[k], HP_LEAST_MATCH + LONG_LENGTH + OVERFLOWS, part->at + HP_OVERFLOW);
        }
    }
    memcpy(part->recent, offsets + n - HP_RECENT, sizeof part->recent);
    part->at[HP_TOKENS] += n, part->at[HP_HEADS] += n;
    part->at[HP_RUNS] = runs, part->at[HP_LENGTHS] = lengths, part->at[HP_MIDDLES] = middles, part->at[HP_LOWS] = lows;

    const uint8_t *const src = tile->src;
    uint8_t *literals = part->at[HP_LITERALS];
    UNROLL
    for (size_t i = 0; i < n; i++) {
        const size_t run = run_of[i];
        const uint8_t *const from = src + (ends - 1)[i];
        move_half(literals, from);
        /* A match starts at least 32 bytes before the end of the data. */
        if (UNLIKELY(run > 32))
            for (size_t k = 32; k < run; k += 32) move_half(literals + k, from + k);
        literals += run;
    }
    part->at[HP_LITERALS] = literals;
}

/* A batch of sequences, with every field in its place. A run or a length may still lack its overflow. */
typedef struct {
    HP_ALIGNED uint16_t runs[HP_BATCH_SIZE], lengths[HP_BATCH_SIZE];
    HP_ALIGNED uint32_t offsets[HP_RECENT + HP_BATCH_SIZE];
    size_t long_lengths;
} batch;

/* Gives each of n keys the next byte of a list if (key & mask) >= least, and otherwise 0. */
KERNEL HP_INLINE size_t deal(const uint8_t *keys, size_t n, unsigned mask, unsigned least, uint8_t **list,
                             uint8_t *dealt) {
    uint64_t bitmap[HP_BATCH_SIZE / 64 + HP_MARGIN / 8];
    size_t taken = 0;
    for (size_t i = 0; i < n / 64; i++) taken += ones(bitmap[i] = at_least(keys + 64 * i, mask, least));
    spread((const uint8_t *)bitmap, n, 0, *list, dealt);
    *list += taken;
    return taken;
}

KERNEL HP_INLINE void read_batch(hp_part *part, size_t count, batch *out) {
    HP_ALIGNED uint8_t runs[HP_BATCH_SIZE], lengths[HP_BATCH_SIZE], middles[HP_BATCH_SIZE], lows[HP_BATCH_SIZE];
    HP_ALIGNED uint32_t repeated[HP_BATCH_SIZE + LANES];
    const uint8_t *const tokens = part->at[HP_TOKENS], *const heads = part->at[HP_HEADS];
    const size_t n = (count + 63) / 64 * 64;
    uint32_t *const offsets = out->offsets + HP_RECENT;
    deal(tokens, n, 0xFF, LONG_RUN << RUN_SHIFT, part->at + HP_RUNS, runs);
    out->long_lengths = deal(tokens, n, LONG_LENGTH, LONG_LENGTH, part->at + HP_LENGTHS, lengths);
    deal(heads, n, 0xFF, FAR, part->at + HP_MIDDLES, middles);
    deal(heads, n, 0xFF, HP_RECENT, part->at + HP_LOWS, lows);
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        out->runs[i] = (uint16_t)((tokens[i] >> RUN_SHIFT) + runs[i]);
        out->lengths[i] = (uint16_t)((tokens[i] & LONG_LENGTH) + lengths[i] + HP_LEAST_MATCH);
        const uint8_t is_far = (uint8_t)-(heads[i] >= FAR), high = (uint8_t)((heads[i] - FAR) & is_far);
        const uint8_t middle = (uint8_t)(middles[i] | ((heads[i] - HP_RECENT) & ~is_far));
        offsets[i] = (uint32_t)high << 16 | (uint16_t)(middle << 8 | lows[i]);
    }
    size_t repeat_count = 0;
    for (unsigned i = 0; i < n; i += 64) {
        uint64_t bits = ~at_least(heads + i, 0xFF, HP_RECENT);
        for (unsigned k = i; bits; k += LANES, bits >>= LANES) {
            keep(repeated + repeat_count, lanes_add(lanes_count(), lanes_of(k)), bits & ALL_LANES);
            repeat_count += ones(bits & ALL_LANES);
        }
    }
    memcpy(out->offsets, part->recent, sizeof part->recent);
    for (size_t i = 0; i < repeat_count; i++)
        offsets[repeated[i]] = out->offsets[HP_RECENT - 1 + repeated[i] - heads[repeated[i]]];
    memcpy(part->recent, out->offsets + count, sizeof part->recent);
    part->at[HP_TOKENS] += count, part->at[HP_HEADS] += count;
}

/* Adds the overflow to a run or a length, if it has one. SIZE_MAX / 4, which fits nowhere, if that is missing. */
KERNEL HP_INLINE size_t complete(size_t value, size_t overflowing, hp_part *part) {
    if (!UNLIKELY(value == overflowing)) return value;
    if (part->end[HP_OVERFLOW] - part->at[HP_OVERFLOW] < OVERFLOW_SIZE) return SIZE_MAX / 4;
    part->at[HP_OVERFLOW] += OVERFLOW_SIZE;
    return value + (hp_load32(part->at[HP_OVERFLOW] - OVERFLOW_SIZE) & 0xFFFFFF);
}

/* Copies a match of any length. If it overlaps its source, each round doubles what can be copied at once. */
KERNEL HP_INLINE void copy_match(uint8_t *at, size_t offset, size_t length, const uint8_t *end) {
    const uint8_t *const source = at - offset;
    while (length) {
        size_t n = length < (size_t)(at - source) ? length : (size_t)(at - source);
        if (UNLIKELY(n >= WORTH_MEMCPY || n + WILD_MARGIN > (size_t)(end - at))) memcpy(at, source, n);
        else copy_wildly(at, source, n);
        at += n, length -= n;
    }
}

/* Most sequences are short, and take one move of `width` bytes for the match, whatever its length. What that puts past
 * the match is overwritten by what follows. Returns the end of the output, or NULL for an invalid sequence. */
KERNEL HP_INLINE uint8_t *copy_batch(const batch *in, size_t n, size_t width, hp_part *part, const uint8_t *start,
                                     uint8_t *at, const uint8_t *end) {
    const uint8_t *literals = part->at[HP_LITERALS];
    const uintptr_t last_fast = (uintptr_t)end - 32 - width;
    for (size_t i = 0; i < n; i++) {
        size_t run = in->runs[i], length = in->lengths[i];
        const size_t offset = in->offsets[HP_RECENT + i];
        if (!UNLIKELY(run > 32 || length > width || offset < length || (uintptr_t)at > last_fast ||
                      offset > (size_t)(at + run - start))) {
            move_half(at, literals);
            at += run, literals += run;
            move_half(at, at - offset);
            if (width > 32) move_half(at + 32, at + 32 - offset);
            at += length;
            continue;
        }
        run = complete(run, LONG_RUN + OVERFLOWS, part);
        length = complete(length, LONG_LENGTH + OVERFLOWS + HP_LEAST_MATCH, part);
        const size_t room = (size_t)(end - at);
        if (run + length > room || (ptrdiff_t)run > part->end[HP_LITERALS] - literals) return NULL;
        if (offset - 1 >= (size_t)(at - start) + run) return NULL;
        if (UNLIKELY(run > 32 || run + WILD_MARGIN > room)) {
            if (run >= WORTH_MEMCPY || run + WILD_MARGIN > room) memcpy(at, literals, run);
            else copy_wildly(at, literals, run);
        } else move_half(at, literals);
        at += run, literals += run;
        copy_match(at, offset, length, end);
        at += length;
    }
    part->at[HP_LITERALS] += literals - part->at[HP_LITERALS];
    return at;
}

KERNEL static uint8_t *copy_sequences(hp_part *part, const uint8_t *start, uint8_t *at, const uint8_t *end) {
    batch sequences;
    while (at && part->at[HP_TOKENS] < part->end[HP_TOKENS]) {
        size_t n = (size_t)(part->end[HP_TOKENS] - part->at[HP_TOKENS]);
        n = n < HP_BATCH_SIZE ? n : HP_BATCH_SIZE;
        read_batch(part, n, &sequences);
        if (sequences.long_lengths > n / 32) at = copy_batch(&sequences, n, 64, part, start, at, end);
        else at = copy_batch(&sequences, n, 32, part, start, at, end);
        for (int list = 0; list < HP_LISTS; list++)
            if (part->at[list] > part->end[list]) return NULL;
    }
    return at;
}

#define HP_MATCH_KERNELS \
    find_matches, find_repeats, sort_by_end, thin_out, price_steps, trim, fill_gaps, write_sequences, copy_sequences

#endif
