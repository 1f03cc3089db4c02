"""Encodes a block as literals and matches (docs/format-matches.md), tile by tile and part by part.

A sample of each region gives the price of a literal there, and tells noise. Where matches are scarce the parser takes
only a quick look, which still finds a long repeat, so data that does not shrink passes at nearly the speed of level 0.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport LOG_UNIT, fine_log2
from huffpack.core.base.kernels cimport (
    HEADS,
    LISTS,
    LITERALS,
    MARGIN,
    MATCH_TILE,
    PRICE_BIT,
    REACH,
    TOKENS,
    Match,
    Sequences,
    Tile,
    kernel,
)
from huffpack.core.base.payload cimport LONGEST_NUMBER, put_number, round_up
from huffpack.core.matches.format cimport MAX_LIST
from huffpack.core.matches.levels cimport LEVELS, TUNE
from huffpack.core.matches.parse cimport Parser, parse_tile, parser_size, start_parser
from huffpack.core.streams.encoder cimport DOMINANT_PERCENT, encode_stream
from huffpack.core.streams.format cimport STREAM_SCRATCH, stream_bound
from huffpack.core.streams.sampling cimport SAMPLE, sample


cdef enum:
    FIRST_ANCHOR = 2  # the kernel looks at the two bytes before one
    REGION = 1 << 15  # as long as the units for which a stream chooses its code
    # A part ends once it has this many of either. Its lists then repay their tables, and still fit the cache.
    PART_SEQUENCES = 1 << 15
    PART_LITERALS = 1 << 17
    LIST_ROOM = MAX_LIST + 2 * MARGIN + 64  # the odd length keeps the lists from sharing the same cache sets
    LEAST_LITERAL_PRICE = 6
    NOISE = 7 * LOG_UNIT + 3 * LOG_UNIT // 4  # entropy. A sample of pure noise shows 7.9 bits
    SCARCE = 64  # matches are scarce in a tile if they cover less than one byte in this many

cdef struct Scratch:
    uint8_t streams[STREAM_SCRATCH]
    uint8_t lists[LISTS][LIST_ROOM]
    uint8_t aside[LIST_ROOM]  # for a stream that may not fit

cdef struct Encoder:
    Writer* sink
    const uint8_t* limit
    Scratch* scratch
    Sequences part
    Tile tile


cdef size_t match_block_size(int level) noexcept nogil:
    return <size_t>1 << LEVELS[level].block_bits


cdef size_t match_encoder_scratch(size_t n, int level) noexcept nogil:
    return round_up(sizeof(Scratch), 64) + parser_size(LEVELS + level, n)


cdef bint put_list(Encoder* self, size_t index, const uint8_t* values, size_t n) noexcept nogil:
    """False if it passes the limit, as the other put_ functions are."""
    cdef Writer* sink = self.sink
    cdef bint fits = <Py_ssize_t>(LONGEST_NUMBER + stream_bound(n)) <= self.limit - sink.at
    cdef Writer trial = sink[0]
    if not fits:
        trial.at = self.scratch.aside
    cdef const uint8_t* start = trial.at
    if index != HEADS:
        put_number(&trial, n)
    encode_stream(&trial, values, n, self.scratch.streams)
    if trial.at - start > self.limit - sink.at:
        return False
    if not fits:
        memcpy(sink.at, start, trial.at - start)
    sink.at += trial.at - start
    return True


cdef inline size_t list_size(const Encoder* self, size_t index) noexcept nogil:
    return self.part.at[index] - &self.scratch.lists[index][0]


cdef bint put_part(Encoder* self, uint32_t end) noexcept nogil:
    """Writes the sequences so far, and the bytes from their end up to `end` as literals."""
    cdef const uint8_t* literals = self.tile.src + self.tile.done
    cdef size_t i, n, rest = end - self.tile.done
    self.tile.done = end
    while list_size(self, TOKENS) or rest:
        n = min(rest, MAX_LIST - list_size(self, LITERALS))
        for i in range(LITERALS):
            if not put_list(self, i, self.scratch.lists[i], list_size(self, i)):
                return False
        if list_size(self, TOKENS):
            memcpy(self.part.at[LITERALS], literals, n)
            if not put_list(self, LITERALS, self.scratch.lists[LITERALS], list_size(self, LITERALS) + n):
                return False
        elif not put_list(self, LITERALS, literals, n):
            return False
        literals, rest = literals + n, rest - n
        empty_lists(self)
    return True


cdef inline void empty_lists(Encoder* self) noexcept nogil:
    cdef size_t i
    for i in range(LISTS):
        self.part.at[i] = self.scratch.lists[i]


cdef bint put_matches(Encoder* self, const Match* matches, size_t count) noexcept nogil:
    if list_size(self, TOKENS) >= PART_SEQUENCES and not put_part(self, self.tile.done):
        return False
    if list_size(self, LITERALS) + matches[0].start - self.tile.done >= PART_LITERALS:
        if not put_part(self, matches[0].start):
            return False
    kernel.write_sequences(&self.tile, matches, count, &self.part)
    self.tile.done = matches[count - 1].end
    return True


cdef uint32_t entropy_of(const uint8_t* src, size_t n, bint* has_dominant) noexcept nogil:
    """Of one byte, in LOG_UNITs of a bit, from a sample."""
    cdef uint32_t counts[256]
    cdef uint32_t i, most = 0, counted = min(n, <size_t>SAMPLE)
    cdef uint64_t total = 0
    memset(counts, 0, sizeof(counts))
    if n > SAMPLE:
        sample(src, n, 0, 1, counts)
    else:
        kernel.histogram(src, n, counts)
    for i in range(256):
        total += counts[i] * COUNT_LOGS[counts[i]]
        most = max(most, counts[i])
    has_dominant[0] = 100 * most >= (DOMINANT_PERCENT - 4) * counted
    return COUNT_LOGS[counted] - total // counted


cdef uint32_t COUNT_LOGS[SAMPLE + 1]


cdef void fill_logs() noexcept:
    cdef uint32_t count
    for count in range(1, SAMPLE + 1):
        COUNT_LOGS[count] = fine_log2(count)


fill_logs()


cdef inline bint are_scarce(const Match* matches, size_t count) noexcept nogil:
    cdef size_t i, covered = 0
    for i in range(min(count, <size_t>MATCH_TILE // SCARCE // 4)):
        covered += max(matches[i].end - matches[i].start, 4)
    return covered < MATCH_TILE // SCARCE


cdef bint encode_matches(Writer* sink, size_t most, const uint8_t* src, size_t n, int level, uint8_t* scratch,
                         size_t* without_matches) noexcept nogil:
    """False, with the sink unchanged, if there are no matches or the payload needs more than `most` bytes.

    `without_matches` becomes a low estimate of what one stream of the bytes would take.
    """
    if n <= FIRST_ANCHOR + REACH:
        return False
    cdef Writer start = sink[0]
    cdef Encoder self
    self.sink, self.limit, self.scratch = sink, sink.at + most, <Scratch*>scratch
    self.tile = Tile(src, n, FIRST_ANCHOR, FIRST_ANCHOR, 0, 0)
    memset(&self.part, 0, sizeof(self.part))
    empty_lists(&self)
    cdef Parser* parser = start_parser(scratch + round_up(sizeof(Scratch), 64), LEVELS + level, n)
    if put_tiles(&self, parser, without_matches) and self.tile.done and put_part(&self, n):
        sink.description = kernel.crc32c(start.description, start.at, sink.at - start.at)
        return True
    sink[0] = start
    return False


cdef bint put_tiles(Encoder* self, Parser* parser, size_t* without_matches) noexcept nogil:
    cdef Tile* tile = &self.tile
    cdef uint32_t entropy, region_start, region_end = 0, last = tile.size - REACH
    cdef const Match* matches
    cdef size_t count
    cdef bint has_dominant, is_barren = True
    without_matches[0] = 0
    while tile.end < last and tile.done < last:
        tile.begin = max(tile.end, tile.done)
        tile.end = min(tile.begin + MATCH_TILE, last)
        if tile.begin >= region_end:
            region_start = tile.begin - tile.begin % REGION
            region_end = min(region_start + REGION, tile.size)
            entropy = entropy_of(tile.src + region_start, region_end - region_start, &has_dominant)
            tile.literal_price = max(entropy * PRICE_BIT // LOG_UNIT + TUNE[2], <uint32_t>LEAST_LITERAL_PRICE)
            is_barren &= entropy >= NOISE
            if not has_dominant:  # a stream can code a dominant byte in less than its entropy
                without_matches[0] += (region_end - region_start) * entropy // (8 * LOG_UNIT)
        matches = parse_tile(parser, tile, is_barren, &count)
        if count and not put_matches(self, matches, count):
            return False
        is_barren = are_scarce(matches, count)
    return True
