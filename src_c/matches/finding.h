/* The vector passes that find matches. kernels.h has their contracts, and vectors.h what a kernel must supply.
 *
 * A classic match finder hashes, looks up, compares and decides at each position in turn, and mispredicts a branch at
 * most of them. Here each step is a pass over a whole tile, with hardly a branch, so that cache misses overlap.
 */
#ifndef HP_FINDING_H
#define HP_FINDING_H

#include "../lanes/vectors.h"

enum {
    CACHED_TABLE_BITS = 17, /* a larger table is unlikely to be in the second-level cache */
    SAME_MATCH_SPAN = 64, /* of the anchors that lie in one match, one in this many bytes is compared */
    GOES_ON = HP_REACH - 1, /* a match that agrees this far past its anchor is compared further */
};

/* An anchor is a position whose third byte is the least of a window of bytes around it. The content alone decides that,
 * so a repeat has the same anchors; and they are spread more evenly than those that a hash would pick (open syncmers,
 * by Robert Edgar). The anchors of a wide window are among those of a narrow one, so the window may change at any time.
 *
 * A run of one byte has anchors only at its ends. */
KERNEL HP_INLINE uint64_t anchors_in(const uint8_t *at, size_t key, int window) {
    const uint8_t *const third = at + 2;
    if (window == HP_RARE_ANCHORS) return ~differing(at, at + 1) & at_least(third, 3, 3); /* 1 in 1,024 of noise */
    const uint64_t outside_run =
        differing(third, third - 1) | differing(third, third - 4) | differing(third, at + key - 1);
    return outside_run & local_minima(third, (window - 1) / 2, window / 2);
}

KERNEL HP_INLINE void mark_anchors(const hp_tile *tile, size_t key, int window, uint64_t *marks) {
    const size_t n = tile->end - tile->begin;
    for (size_t i = 0; i < n / 64; i++) marks[i] = anchors_in(tile->src + tile->begin + 64 * i, key, window);
    if (n % 64) { /* the data may end too soon for a whole step */
        uint8_t rest[HP_REACH + 64 + HP_REACH] = {0};
        memcpy(rest, tile->src + tile->end - n % 64 - HP_REACH, HP_REACH + n % 64 + HP_REACH);
        marks[n / 64] = anchors_in(rest + HP_REACH, key, window) & (((uint64_t)1 << n % 64) - 1);
    }
}

KERNEL static void choose_anchors(const hp_finder *finder, const hp_tile *tile, uint64_t *marks) {
    switch (finder->window) {
    case HP_RARE_ANCHORS: mark_anchors(tile, finder->key, HP_RARE_ANCHORS, marks); break;
    case 1: mark_anchors(tile, finder->key, 1, marks); break;
    case 2: mark_anchors(tile, finder->key, 2, marks); break;
    case 3: mark_anchors(tile, finder->key, 3, marks); break;
    case 4: mark_anchors(tile, finder->key, 4, marks); break;
    case 5: mark_anchors(tile, finder->key, 5, marks); break;
    case 7: mark_anchors(tile, finder->key, 7, marks); break;
    default: mark_anchors(tile, finder->key, 9, marks);
    }
    if (tile->begin == HP_REACH) marks[0] |= 3; /* for a run that the data starts with */
}

/* Lists each anchor's slot in the table, and its entry: its position, under a tag of more bits of the hash. */
KERNEL HP_INLINE size_t hash_anchors(const hp_finder *finder, const hp_tile *tile, const uint64_t *marks, int is_long,
                                     uint32_t *slots, uint32_t *entries) {
    const unsigned key = finder->key, table_bits = finder->table_bits, begin = tile->begin, size = tile->end - begin;
    /* Shifting its factor drops the bytes of the second word that lie past a short key. */
    const lanes second_factor = lanes_of(is_long ? 0x85EBCA77 : (uint32_t)((uint64_t)0x85EBCA77 << (64 - 8 * key)));
    const uint8_t *const at = tile->src + begin;
    size_t n = 0;
    for (unsigned i = 0; i < size; i += 64) {
        uint64_t anchors = marks[i / 64];
        if (!anchors) continue;
        lanes positions = lanes_add(lanes_count(), lanes_of(begin + i));
        for (unsigned k = i, stop = i + 64 < size ? i + 64 : size; k < stop; k += LANES, anchors >>= LANES) {
            lanes hash = lanes_add(lanes_mul(lanes_words(at + k), lanes_of(0x9E3779B1)),
                                   lanes_mul(lanes_words(at + k + 4), second_factor));
            if (is_long) {
                lanes rest = lanes_add(lanes_mul(lanes_words(at + k + key - 8), lanes_of(0xC2B2AE3D)),
                                       lanes_words(at + k + key - 4));
                hash = lanes_add(hash, lanes_mul(lanes_xor(rest, lanes_right(rest, 15)), lanes_of(0x27D4EB2F)));
            }
            keep(slots + n, hash, anchors & ALL_LANES);
            keep(entries + n, positions, anchors & ALL_LANES);
            n += ones(anchors & ALL_LANES);
            positions = lanes_add(positions, lanes_of(LANES));
        }
    }
    for (size_t i = 0; i < n; i += LANES) {
        const lanes hash = lanes_load(slots + i),
                    tag = lanes_and(lanes_left(hash, table_bits), lanes_of(~HP_OFFSET_MASK));
        lanes_store(slots + i, lanes_right(hash, 32 - table_bits));
        lanes_store(entries + i, lanes_or(lanes_load(entries + i), tag));
    }
    return n;
}

/* Lists the anchors whose old entry has the same tag, with the position in that entry. An anchor that is `near` the
 * one before and has its offset is taken for the same match, and left out. Both inputs have an entry before their
 * first. */
KERNEL HP_INLINE size_t list_candidates(const uint32_t *entries, const uint32_t *old, size_t n, unsigned near,
                                        uint32_t *positions, uint32_t *sources) {
    const lanes mask = lanes_of(HP_OFFSET_MASK);
    size_t count = 0;
    for (size_t i = 0; i < n; i += LANES) {
        const lanes entry = lanes_load(entries + i), found = lanes_load(old + i), before = lanes_load(entries + i - 1);
        const lanes position = lanes_and(entry, mask), position_before = lanes_and(before, mask);
        /* Under the same tag this is the old position, and under another it is far too large or negative. */
        const lanes source = lanes_xor(found, lanes_xor(entry, position));
        const choice is_valid = both(is_more(source, lanes_of(HP_REACH - 1)), is_more(position, source));
        const choice continues = both(is_equal(lanes_sub(entry, found), lanes_sub(before, lanes_load(old + i - 1))),
                                      both(is_more(lanes_add(position_before, lanes_of(near + 1)), position),
                                           is_more(lanes_of(SAME_MATCH_SPAN), lanes_xor(position, position_before))));
        const unsigned bits = bits_of(unless(is_valid, continues)) & first_lanes(n - i);
        keep(positions + count, position, bits);
        keep(sources + count, source, bits);
        count += ones(bits);
    }
    return count;
}

/* The first position from `end` on that differs from the one `offset` before it, or `size`. */
KERNEL HP_INLINE uint32_t extend(const uint8_t *src, uint32_t end, uint32_t offset, uint32_t size) {
    for (; end + 64 <= size; end += 64) {
        uint64_t bits = differing(src + end, src + end - offset);
        if (bits) return end + hp_lowest_bit(bits);
    }
    while (end < size && src[end] == src[end - offset]) end++;
    return end;
}

/* Compares each candidate with its source, both ways, and lists them as matches. `behind` and `ahead` are scratch. */
KERNEL HP_INLINE void measure(const hp_tile *tile, const uint32_t *positions, const uint32_t *sources, size_t n,
                              uint32_t *behind, uint32_t *ahead, hp_matches *found, size_t first) {
    const uint8_t *const src = tile->src;
    const uint32_t size = tile->size;
    /* Nothing in this loop may depend on a comparison, or each would wait for the cache miss of the one before. */
    UNROLL
    for (size_t i = 0; i < n; i++) {
        const uint8_t *at = src + positions[i], *source = src + sources[i];
        const uint64_t changed = differing(at - HP_REACH, source - HP_REACH);
        behind[i] = (uint32_t)changed, ahead[i] = (uint32_t)(changed >> HP_REACH);
    }
    uint32_t *const unfinished = behind; /* the numbers of the matches that go on */
    size_t count = 0;
    for (size_t i = 0; i < n; i += LANES) {
        const lanes position = lanes_load(positions + i),
                    last_before = lanes_log2(lanes_or(lanes_load(behind + i), lanes_of(1)));
        const lanes changed = lanes_or(lanes_load(ahead + i), lanes_of(1u << GOES_ON));
        const lanes on = lanes_log2(lanes_and(changed, lanes_sub(lanes_of(0), changed)));
        lanes_store(found->starts + first + i, lanes_add(lanes_sub(position, lanes_of(HP_REACH - 1)), last_before));
        lanes_store(found->ends + first + i, lanes_add(position, on));
        lanes_store(found->offsets + first + i, lanes_sub(position, lanes_load(sources + i)));
        const unsigned bits = bits_of(is_equal(on, lanes_of(GOES_ON))) & first_lanes(n - i);
        keep(unfinished + count, lanes_add(lanes_count(), lanes_of((uint32_t)(first + i))), bits);
        count += ones(bits);
    }
    /* Only a match that may pass all before it is followed to its end, so no byte is compared more than a few times. */
    uint32_t furthest = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t end = found->ends[unfinished[i]];
        const uint32_t offset = found->offsets[unfinished[i]];
        const uint64_t bits = end + 64 <= size ? differing(src + end, src + end - offset) : 0;
        if (!UNLIKELY(!bits)) end += hp_lowest_bit(bits);
        else if (end + 64 > furthest) furthest = end = extend(src, end, offset, size);
        found->ends[unfinished[i]] = end;
    }
}

/* Prices the matches, and keeps those that cost less than their literals and reach further than all before them. */
KERNEL HP_INLINE size_t keep_furthest(const hp_finder *finder, const hp_tile *tile, hp_matches *found, size_t first,
                                      size_t n) {
    const lanes literal = lanes_of(tile->literal_price), base = lanes_of(finder->price),
                slack = lanes_of(finder->least_gain - 1);
    lanes reach = lanes_of(tile->done);
    size_t kept = 0;
    for (size_t i = 0; i < n; i += LANES) {
        match_lanes matches = load_matches(found, first + i);
        const lanes price =
            lanes_add(base, lanes_left(lanes_log2(lanes_or(matches.offset, lanes_of(1))), HP_BIT_SHIFT));
        const choice pays = is_more(lanes_mul(lanes_sub(matches.end, matches.start), literal), price);
        const lanes end = lanes_if(pays, matches.end, lanes_of(0));
        const unsigned bits = bits_of(is_more(end, lanes_add(lanes_highest_before(end, &reach), slack)));
        matches.offset = lanes_or(matches.offset, lanes_left(price, HP_OFFSET_BITS));
        kept += keep_matches(found, first + kept, matches, bits & first_lanes(n - i));
    }
    return kept;
}

KERNEL static size_t find_matches(const hp_finder *finder, const hp_tile *tile, hp_matches *found, size_t first) {
    enum { ROOM = 16 + HP_TILE + 48 };
    uint64_t marks[HP_TILE / 64];
    HP_ALIGNED uint32_t room[4][ROOM];
    uint32_t *const slots = room[0] + 16, *const entries = room[1] + 16, *const table = finder->table;
    uint32_t *const positions = room[2] + 16, *const sources = room[3] + 16;

    choose_anchors(finder, tile, marks);
    size_t n = finder->key > 8 ? hash_anchors(finder, tile, marks, 1, slots, entries)
                               : hash_anchors(finder, tile, marks, 0, slots, entries);
    uint32_t *const old = slots;
    if (finder->table_bits > CACHED_TABLE_BITS) {
        UNROLL
        for (size_t i = 0; i < n; i++) hp_prefetch(table + slots[i]);
    }
    UNROLL
    for (size_t i = 0; i < n; i++) {
        uint32_t *slot = table + slots[i];
        const uint32_t entry = entries[i];
        old[i] = *slot;
        *slot = entry;
    }
    old[-1] = entries[-1] = 0;
    /* Keys that touch are surely in one match. Wide windows are for long matches, where a greater distance will do. */
    n = list_candidates(entries, old, n, finder->window > 5 ? 2 * finder->window : finder->key, positions, sources);
    measure(tile, positions, sources, n, slots, entries, found, first);
    return keep_furthest(finder, tile, found, first, n);
}

KERNEL static size_t find_repeats(uint32_t offset, uint32_t price, const hp_tile *tile, hp_matches *found,
                                  size_t first) {
    const uint8_t *const src = tile->src;
    uint64_t before = 0, last_triples = 0;
    size_t starts = first, ends = first;
    uint32_t at = tile->begin;
    /* A bit of `triples` marks the last of three bytes that match. Where it changes, a match starts or ends. */
    for (; at + 64 <= tile->end; at += 64) {
        const uint64_t same = ~differing(src + at, src + at - offset);
        const uint64_t triples = same & (same << 1 | before >> 63) & (same << 2 | before >> 62);
        uint64_t edges = triples ^ (triples << 1 | last_triples >> 63), rising = edges & triples,
                 falling = edges ^ rising;
        for (unsigned i = 0; edges && i < 64; i += LANES, rising >>= LANES, falling >>= LANES) {
            const lanes positions = lanes_add(lanes_count(), lanes_of(at + i));
            keep(found->starts + starts, lanes_sub(positions, lanes_of(2)), rising & ALL_LANES);
            keep(found->ends + ends, positions, falling & ALL_LANES);
            starts += ones(rising & ALL_LANES), ends += ones(falling & ALL_LANES);
        }
        before = same, last_triples = triples;
    }
    if (ends < starts) found->ends[ends] = extend(src, at, offset, tile->size);
    for (size_t i = first; i < starts; i += LANES)
        lanes_store(found->offsets + i, lanes_of(offset | price << HP_OFFSET_BITS));
    return starts - first;
}

#endif
