/* The vector passes that find matches. kernels.h has their contracts, and vectors.h what a kernel must supply.
 *
 * A classic match finder hashes, looks up, compares and decides at each position in turn, and mispredicts a branch at
 * most of them. Here each step is a pass over a whole tile, with hardly a branch, so that cache misses overlap.
 */
#ifndef HP_FINDING_H
#define HP_FINDING_H

#include "vectors.h"

enum {
    POSITION_BITS = 23, /* of a table entry; the bits above them are a tag, which spares most false comparisons */
    SAME_MATCH_SPAN = 16, /* anchors this near, with one offset, are taken for one match, and compared once */
};

/* An anchor is a position whose key starts with a local minimum. The content alone decides that, so a repeat has the
 * same anchors; and they are spread more evenly than those that a hash would pick (open syncmers, by Robert Edgar).
 * A run of one byte has anchors only at its ends. */
KERNEL HP_INLINE void flag_anchors(const uint8_t *at, size_t n, size_t key, unsigned window, uint8_t *flags) {
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        const uint8_t *p = at + i, v = p[window / 2];
        uint8_t least = 0xFF;
        for (unsigned k = 0; k < window; k++) least = p[k] < least ? p[k] : least;
        uint8_t changes = (uint8_t)((p[-2] ^ v) | (p[-1] ^ v) | (p[0] ^ v) | (p[2] ^ v) | (p[key - 1] ^ v));
        flags[i] = (uint8_t)((v == least) & (changes != 0));
    }
}

/* About one position in 256 of noise. */
KERNEL HP_INLINE void flag_rare_anchors(const uint8_t *at, size_t n, uint8_t *flags) {
    INDEPENDENT
    for (size_t i = 0; i < n; i++) flags[i] = (uint8_t)(at[i] - at[1]) == 0x55;
}

KERNEL HP_INLINE size_t list_anchors(const hp_finder *finder, const uint8_t *at, size_t n, uint8_t *flags,
                                     uint16_t *anchors) {
    switch (finder->window) {
    case HP_RARE_ANCHORS: flag_rare_anchors(at, n, flags); break;
    case 1: flag_anchors(at, n, finder->key, 1, flags); break;
    case 2: flag_anchors(at, n, finder->key, 2, flags); break;
    case 3: flag_anchors(at, n, finder->key, 3, flags); break;
    default: flag_anchors(at, n, finder->key, 5, flags);
    }
    return list_flagged(flags, n, anchors);
}

/* Swaps each anchor with its entry in the table. Where the tags agree, their difference is the offset. */
KERNEL HP_INLINE void swap_anchors(const hp_finder *finder, const uint8_t *src, uint32_t begin, const uint16_t *anchors,
                                   size_t n, int is_long, uint32_t *offsets) {
    uint32_t *const table = finder->table;
    const size_t last = finder->key - 8, shift = 64 - finder->table_bits;
    /* Shifting the factor drops the bytes past a short key. */
    const uint64_t factor = 0x9E3779B185EBCA87u << (is_long ? 0 : 64 - 8 * finder->key);
    UNROLL
    for (size_t i = 0; i < n; i++) {
        uint32_t position = begin + anchors[i];
        const uint8_t *key = src + position;
        uint64_t hash = hp_load64(key) * factor;
        if (is_long) hash += (hp_load64(key + last / 2) * 0xC2B2AE3D27D4EB4Fu + hp_load64(key + last)) * 0xD6E8FEB86659FD93u;
        uint32_t *slot = table + (hash >> shift), entry = (uint32_t)(hash >> 32) << POSITION_BITS | position;
        offsets[i] = entry - *slot;
        *slot = entry;
    }
}

/* Lists the anchors that are worth a comparison. Both arrays have an entry before their first. */
KERNEL HP_INLINE size_t list_candidates(const uint16_t *anchors, const uint32_t *offsets, size_t n, uint32_t begin,
                                        uint16_t key, uint8_t *flags, uint16_t *candidates) {
    INDEPENDENT
    for (size_t i = 0; i < n; i++) {
        const uint16_t here = anchors[i], before = (anchors - 1)[i];
        int is_near = ((uint16_t)(here - before) <= key) & ((here ^ before) < SAME_MATCH_SPAN);
        flags[i] = (uint8_t)((offsets[i] - 1 < begin + here) & !(is_near & (offsets[i] == (offsets - 1)[i])));
    }
    return list_flagged(flags, n, candidates);
}

/* differing() around a position whose source is too near the start of the data to look far behind it. */
KERNEL static uint64_t differing_near_start(const uint8_t *at, const uint8_t *source, size_t room) {
    uint64_t bits = (uint64_t)differing_half(at, source) << HP_REACH | (UINT32_MAX >> room);
    for (size_t back = 1; back <= room; back++) bits |= (uint64_t)(*(at - back) != *(source - back)) << (HP_REACH - back);
    return bits;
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

KERNEL static size_t find_matches(const hp_finder *finder, const hp_tile *tile, hp_match *found) {
    HP_ALIGNED uint8_t flags[HP_TILE + HP_MARGIN];
    HP_ALIGNED uint16_t anchor_room[32 + HP_TILE + HP_MARGIN], candidates[HP_TILE + HP_MARGIN];
    HP_ALIGNED uint32_t offset_room[16 + HP_TILE];
    uint16_t *const anchors = anchor_room + 32;
    uint32_t *const offsets = offset_room + 16;
    const uint8_t *const src = tile->src;
    const uint32_t begin = tile->begin;
    anchors[-1] = 0, offsets[-1] = 0;

    size_t n = list_anchors(finder, src + begin, tile->end - begin, flags, anchors);
    if (finder->key > 8) swap_anchors(finder, src, begin, anchors, n, 1, offsets);
    else swap_anchors(finder, src, begin, anchors, n, 0, offsets);
    n = list_candidates(anchors, offsets, n, begin, (uint16_t)finder->key, flags, candidates);

    /* Nothing in this loop may depend on a comparison, or each would wait for the cache miss of the one before. */
    UNROLL
    for (size_t i = 0; i < n; i++) {
        uint32_t position = begin + anchors[candidates[i]], offset = offsets[candidates[i]];
        const uint8_t *at = src + position, *source = at - offset;
        uint64_t bits = UNLIKELY(position - offset < HP_REACH) ? differing_near_start(at, source, position - offset)
                                                               : differing(at - HP_REACH, source - HP_REACH);
        found[i].start = position - (HP_REACH - hp_floor_log2(bits << 32 >> 31 | 1));
        found[i].end = position + hp_lowest_bit(bits >> HP_REACH | (uint64_t)1 << HP_REACH);
        found[i].offset = offset;
        found[i].price = (uint32_t)(bits >> HP_REACH); /* for now, 0 if the match goes on */
    }

    const uint32_t literal_price = tile->literal_price, base_price = finder->price, least_gain = finder->least_gain;
    uint32_t reach = tile->done;
    hp_match *kept = found;
    for (size_t i = 0; i < n; i++) {
        hp_match match = found[i];
        if (UNLIKELY(!match.price) && match.end > reach) match.end = extend(src, match.end, match.offset, tile->size);
        match.price = base_price + HP_BIT * hp_floor_log2(match.offset);
        uint32_t pays = (match.end - match.start) * literal_price > match.price;
        uint32_t end = match.end & -pays;
        *kept = match;
        kept += end >= reach + least_gain;
        reach = end > reach ? end : reach;
    }
    return (size_t)(kept - found);
}

KERNEL static size_t find_repeats(uint32_t offset, uint32_t price, const hp_tile *tile, hp_match *found) {
    HP_ALIGNED uint16_t edges[HP_TILE + HP_MARGIN];
    const uint8_t *const at = tile->src + tile->begin;
    const size_t words = (tile->end - tile->begin) / 64;
    uint64_t before = 0, last_triples = 0;
    size_t n = 0;
    /* A bit of `triples` marks the last of three bytes that match. Where it changes, a run starts or ends. */
    for (size_t i = 0; i < words; i++) {
        uint64_t same = ~differing(at + 64 * i, at + 64 * i - offset);
        uint64_t triples = same & (same << 1 | before >> 63) & (same << 2 | before >> 62);
        n += list_bits(triples ^ (triples << 1 | last_triples >> 63), (unsigned)(64 * i), edges + n);
        before = same, last_triples = triples;
    }
    for (size_t i = 0; i < n; i += 2) {
        uint32_t end = i + 1 < n ? tile->begin + edges[i + 1]
                                 : extend(tile->src, tile->begin + 64 * (uint32_t)words, offset, tile->size);
        found[i / 2] = (hp_match){tile->begin + edges[i] - 2, end, offset, price};
    }
    return (n + 1) / 2;
}

/* Marks where three bytes in a row match, among the first 32 of a gap. */
KERNEL HP_INLINE uint32_t triples_in(const uint8_t *at, uint32_t offset, uint32_t gap) {
    uint32_t same = ~differing_half(at, at - offset) & (uint32_t)(((uint64_t)1 << (gap < 32 ? gap : 32)) - 1);
    return same & same >> 1 & same >> 2;
}

KERNEL static size_t fill_gaps(const hp_tile *tile, uint32_t last_offset, const hp_match *matches, size_t n,
                               hp_match *filled) {
    const uint8_t *const src = tile->src;
    hp_match *out = filled;
    uint32_t done = tile->done;
    for (size_t i = 0; i < n; i++) {
        const hp_match next = matches[i];
        for (;;) {
            const uint32_t next_offset = next.offset <= done ? next.offset : last_offset;
            uint32_t as_last = triples_in(src + done, last_offset, next.start - done);
            uint32_t as_next = triples_in(src + done, next_offset, next.start - done);
            if (!UNLIKELY(as_last | as_next)) break;
            unsigned first = hp_lowest_bit(as_last | as_next);
            int is_last = as_last >> first & 1;
            last_offset = is_last ? last_offset : next_offset;
            uint32_t start = done + first;
            done = start + 2 + hp_lowest_bit(~((is_last ? as_last : as_next) >> first));
            *out++ = (hp_match){start, done, last_offset, 0};
        }
        *out++ = next;
        done = next.end, last_offset = next.offset;
    }
    return (size_t)(out - filled);
}

#endif
