/* The vector passes of the parse, which chooses among matches. kernels.h has their contracts, and vectors.h what a
 * kernel must supply.
 */
#ifndef HP_PARSING_H
#define HP_PARSING_H

#include "../lanes/vectors.h"

/* Whether each offset, whatever its price, is that of the match at this earlier place of the list. */
KERNEL HP_INLINE choice repeats(lanes offset, const uint32_t *earlier) {
    return is_equal(lanes_and(lanes_xor(offset, lanes_load(earlier)), lanes_of(HP_OFFSET_MASK)), lanes_of(0));
}

/* Appends the matches from `first` to `stop`, and returns the new length of `to`. */
KERNEL HP_INLINE size_t append_matches(const hp_matches *from, size_t first, size_t stop, hp_matches *to,
                                       size_t length) {
    size_t i = 0;
    do {
        const match_lanes matches = load_matches(from, first + i);
        lanes_store(to->starts + length + i, matches.start);
        lanes_store(to->ends + length + i, matches.end);
        lanes_store(to->offsets + length + i, matches.offset);
    } while ((i += LANES) < stop - first);
    return length + stop - first;
}

KERNEL static size_t sort_by_end(const hp_tile *tile, const hp_matches *list, size_t n, hp_matches *sorted) {
    enum { NUMBER_BITS = 16, NONE = INT32_MAX, LEAST_LEAD = 4 };
    /* For each end near the tile, the best match so far: its start above its number. */
    uint32_t *const best = sorted->spare;
    const uint32_t begin = tile->begin, places = tile->end - begin + 2 * HP_REACH;
    size_t furthest = 0, count = HP_FIRST;
    for (size_t i = 0; i < places; i += LANES) lanes_store(best + i, lanes_of(NONE));
    for (size_t i = HP_FIRST; i < HP_FIRST + n; i++) {
        const uint32_t place = list->ends[i] - begin,
                       entry = (list->starts[i] + HP_REACH - begin) << NUMBER_BITS | (uint32_t)i;
        if (!UNLIKELY(place >= places)) best[place] = entry < best[place] ? entry : best[place];
        else if (!furthest || list->ends[i] > list->ends[furthest]) furthest = i;
    }
    for (size_t i = 0; i < places; i += LANES) {
        const lanes entry = lanes_load(best + i);
        const unsigned bits = bits_of(is_more(lanes_of(NONE), entry));
        keep(sorted->starts + count, lanes_add(lanes_right(entry, NUMBER_BITS), lanes_of(begin - HP_REACH)), bits);
        keep(sorted->ends + count, lanes_add(lanes_count(), lanes_of(begin + i)), bits);
        keep(sorted->offsets + count, lanes_and(entry, lanes_of((1 << NUMBER_BITS) - 1)), bits);
        count += ones(bits);
    }
    if (furthest) {
        sorted->starts[count] = list->starts[furthest], sorted->ends[count] = list->ends[furthest];
        sorted->offsets[count++] = (uint32_t)furthest;
    }
    /* A match that lies within a later one, which starts LEAST_LEAD bytes or more before it, is hardly ever better. */
    size_t first = count;
    uint32_t earliest = NONE;
    for (size_t i = count; i-- > HP_FIRST;) {
        const uint32_t start = sorted->starts[i], end = sorted->ends[i], offset = list->offsets[sorted->offsets[i]];
        sorted->starts[first - 1] = start, sorted->ends[first - 1] = end, sorted->offsets[first - 1] = offset;
        first -= start < earliest + LEAST_LEAD;
        earliest = start < earliest ? start : earliest;
    }
    return append_matches(sorted, first, count, sorted, HP_FIRST) - HP_FIRST;
}

/* Two neighbours may each be needless only while the other stays, so no two are dropped in one round. */
KERNEL static size_t thin_out(const hp_tile *tile, hp_matches *list, size_t n) {
    const uint32_t never = INT32_MAX / 256;
    int32_t *const gains = (int32_t *)list->spare;
    const lanes literal = lanes_of(tile->literal_price), repeat = lanes_of(tile->repeat_price), zero = lanes_of(0);
    const size_t stop = HP_FIRST + n;
    list->starts[stop] = never;
    for (size_t i = HP_FIRST; i < stop; i += LANES) {
        const match_lanes matches = load_matches(list, i);
        const lanes own = lanes_sub(lanes_min(matches.end, lanes_load(list->starts + i + 1)),
                                    lanes_max(matches.start, lanes_load(list->ends + i - 1)));
        const lanes price = lanes_right(matches.offset, HP_OFFSET_BITS);
        const choice is_repeat =
            either(repeats(matches.offset, list->offsets + i - 1), repeats(matches.offset, list->offsets + i - 2));
        lanes_store(list->spare + i, lanes_sub(lanes_mul(lanes_max(own, zero), literal),
                                               lanes_if(is_repeat, lanes_min(price, repeat), price)));
    }
    gains[HP_FIRST - 1] = gains[stop] = (int32_t)never;
    size_t kept = HP_FIRST;
    for (size_t i = HP_FIRST; i < stop; i += LANES) {
        const lanes gain = lanes_load(list->spare + i);
        const choice is_worst = unless(is_more(lanes_min(zero, lanes_load(list->spare + i + 1)), gain),
                                       is_more(gain, lanes_load(list->spare + i - 1)));
        kept += keep_matches(list, kept, load_matches(list, i), ~bits_of(is_worst) & first_lanes(stop - i));
    }
    return kept - HP_FIRST;
}

KERNEL static void price_steps(const hp_tile *tile, const hp_matches *list, size_t first, uint32_t *steps) {
    const lanes literal = lanes_of(tile->literal_price * HP_CHOICES), zero = lanes_of(0);
    for (size_t i = 0; i < HP_STEP; i += LANES) {
        const match_lanes matches = load_matches(list, first + i);
        const lanes full = lanes_right(matches.offset, HP_OFFSET_BITS),
                    repeat = lanes_min(full, lanes_of(tile->repeat_price));
        choice is_recent = is_more(zero, zero);
        for (size_t back = 1; back <= HP_CHOICES; back++)
            is_recent = either(is_recent, repeats(matches.offset, list->offsets + first + i - back));
        const lanes price =
            lanes_mul(lanes_if(is_recent, lanes_min(full, lanes_of(tile->recent_price)), full), lanes_of(HP_CHOICES));
        const lanes repeat_price = lanes_mul(repeat, lanes_of(HP_CHOICES));
        for (size_t back = 1; back <= HP_CHOICES; back++) {
            const lanes gap = lanes_max(lanes_sub(matches.start, lanes_load(list->ends + first + i - back)), zero);
            const lanes own = lanes_if(repeats(matches.offset, list->offsets + first + i - back), repeat_price, price);
            lanes_store(steps + (back - 1) * HP_STEP + i,
                        lanes_add(lanes_add(lanes_mul(gap, literal), own), lanes_of((uint32_t)(HP_CHOICES - back))));
        }
    }
}

KERNEL static size_t trim(const hp_tile *tile, const hp_matches *list, size_t n, hp_matches *trimmed) {
    const lanes last_start = lanes_of(tile->size - HP_REACH);
    size_t kept = HP_FIRST;
    for (size_t i = 0; i < n; i += LANES) {
        match_lanes matches = load_matches(list, HP_FIRST + i);
        matches.start = lanes_max(matches.start, lanes_load(list->ends + HP_FIRST + i - 1));
        matches.offset = lanes_and(matches.offset, lanes_of(HP_OFFSET_MASK));
        const choice is_long = is_more(matches.end, lanes_add(matches.start, lanes_of(HP_LEAST_MATCH - 1)));
        kept += keep_matches(trimmed, kept, matches,
                             bits_of(unless(is_long, is_more(matches.start, last_start))) & first_lanes(n - i));
    }
    return kept - HP_FIRST;
}

/* Marks where three bytes in a row match, among the first 32 of a gap. */
KERNEL HP_INLINE uint32_t triples_in(const uint8_t *at, uint32_t offset, uint32_t gap) {
    uint32_t same = same_half(at, at - offset) & (uint32_t)(((uint64_t)1 << (gap < 32 ? gap : 32)) - 1);
    return same & same >> 1 & same >> 2;
}

KERNEL static size_t fill_gaps(const hp_tile *tile, hp_matches *list, size_t n, hp_matches *filled) {
    const uint8_t *const src = tile->src;
    uint32_t *const gaps = list->spare; /* the numbers of the matches that follow three literals or more */
    size_t count = 0, copied = HP_FIRST, length = HP_FIRST;
    for (size_t i = HP_FIRST + 1; i < HP_FIRST + n; i += LANES) {
        const choice is_gap =
            is_more(lanes_load(list->starts + i), lanes_add(lanes_load(list->ends + i - 1), lanes_of(2)));
        const unsigned bits = bits_of(is_gap) & first_lanes(HP_FIRST + n - i);
        keep(gaps + count, lanes_add(lanes_count(), lanes_of((uint32_t)i)), bits);
        count += ones(bits);
    }
    for (size_t k = 0; k < count; k++) {
        const size_t next = gaps[k];
        uint32_t done = list->ends[next - 1], last_offset = list->offsets[next - 1];
        const uint32_t next_offset = list->offsets[next] <= done ? list->offsets[next] : last_offset;
        for (;;) {
            const uint32_t as_last = triples_in(src + done, last_offset, list->starts[next] - done);
            const uint32_t as_next = triples_in(src + done, next_offset, list->starts[next] - done);
            if (!(as_last | as_next)) break;
            const unsigned first = hp_lowest_bit(as_last | as_next), is_last = as_last >> first & 1;
            length = append_matches(list, copied, next, filled, length), copied = next;
            filled->starts[length] = done + first;
            filled->ends[length] = done += first + 2 + hp_lowest_bit(~((is_last ? as_last : as_next) >> first));
            filled->offsets[length++] = is_last ? last_offset : next_offset;
        }
    }
    return append_matches(list, copied, HP_FIRST + n, filled, length) - HP_FIRST;
}

#endif
