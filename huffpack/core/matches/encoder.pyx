"""Encodes a block as literals and matches (docs/format-matches.md), tile by tile and part by part.

A sample of each region gives the price of a literal there, and tells noise. Where matches are scarce the parser takes
only a quick look, which still finds a long repeat, so data that does not shrink passes at nearly the speed of level 0.
"""

from libc.stdint cimport uint32_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport LOG_UNIT
from huffpack.core.base.kernels cimport (
    BIT_SHIFT,
    FIRST,
    HEADS,
    LISTS,
    LITERALS,
    MARGIN,
    MATCH_TILE,
    REACH,
    TOKENS,
    Matches,
    Sequences,
    Tile,
    kernel,
)
from huffpack.core.base.payload cimport LONGEST_NUMBER, put_number, round_up
from huffpack.core.matches.format cimport MAX_LIST
from huffpack.core.matches.levels cimport CHEAPEST_PATH, LEVELS, LONG, MEDIUM, SCARCE, SHORT, Outlook
from huffpack.core.matches.parse cimport Parser, parse_tile, parser_size, start_parser
from huffpack.core.streams.encoder cimport encode_quickly, encode_stream
from huffpack.core.streams.entropy cimport Entropy, entropy_of, looks_like_noise
from huffpack.core.streams.format cimport STREAM_SCRATCH, stream_bound


cdef enum:
    TILE_STEP = 16  # a tile is a multiple of this long
    REGION = 1 << 15  # as long as the units for which a stream chooses its code
    SELDOM = 4 * REGION  # where matches are long there are few literals, and their price is found only this often
    # A part ends once it has this many of either. Its lists then repay their tables, and still fit the cache.
    PART_SEQUENCES = 1 << 15
    PART_LITERALS = 1 << 17
    LONGEST_HURRIED = 1 << 14  # block, at a fast level. The search for the best codes would take much of its time
    LIST_ROOM = MAX_LIST + 2 * MARGIN + 64  # the odd length keeps the lists from sharing the same cache sets

    # In quarters of a bit.
    LEAST_LITERAL_PRICE = 6
    REPEAT_PRICE = 24  # of a match with the offset of the one before
    RECENT_PRICE = 36  # with that of a candidate shortly before

    LITERALS_COUNTED = 1024
    LITERAL_SURCHARGE = 3 * LOG_UNIT // 2
    NOISE = 7 * LOG_UNIT + 3 * LOG_UNIT // 4  # entropy. A sample of pure noise shows 7.9 bits

    # Bytes that matches cover: in a tile, unless they are scarce; and each, on average.
    LEAST_COVERED = 64
    MEDIUM_MATCH = 20
    LONG_MATCH = 56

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
    bint is_hurried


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
    if self.is_hurried:
        encode_quickly(&trial, values, n, self.scratch.streams)
    else:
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


cdef bint put_matches(Encoder* self, Matches* matches, size_t count) noexcept nogil:
    if list_size(self, TOKENS) >= PART_SEQUENCES and not put_part(self, self.tile.done):
        return False
    if list_size(self, LITERALS) + matches.starts[FIRST] - self.tile.done >= PART_LITERALS:
        if not put_part(self, matches.starts[FIRST]):
            return False
    kernel.write_sequences(&self.tile, matches, count, &self.part)
    self.tile.done = matches.ends[FIRST + count - 1]
    return True


cdef Outlook outlook_after(const Matches* matches, size_t count) noexcept nogil:
    cdef uint32_t covered = 0
    cdef size_t i
    for i in range(FIRST, FIRST + count):
        covered += matches.ends[i] - matches.starts[i]
    if covered < LEAST_COVERED:
        return SCARCE
    return SHORT if covered < MEDIUM_MATCH * count else MEDIUM if covered < LONG_MATCH * count else LONG


cdef uint32_t literal_price(const Encoder* self, Entropy region, Outlook outlook) noexcept nogil:
    """Matches take the commoner bytes, so literals mostly cost more than their region's entropy. But some, such as the
    digits in a log, cost less: the last literals show that.
    """
    cdef uint32_t bits = region.bits + LITERAL_SURCHARGE
    cdef size_t known = min(list_size(self, LITERALS), <size_t>LITERALS_COUNTED)
    if known >= LITERALS_COUNTED // 4 and outlook != SCARCE:
        bits = min(bits, entropy_of(self.part.at[LITERALS] - known, known).bits)
    return max((bits << BIT_SHIFT) // LOG_UNIT, <uint32_t>LEAST_LITERAL_PRICE)


cdef bint is_like_the_last(const Tile* tile, uint32_t start, uint32_t end, Entropy last,
                           Outlook outlook) noexcept nogil:
    """Whether a region can do with the entropy of the one before."""
    if outlook >= MEDIUM:
        return start % SELDOM != 0
    return last.bits >= NOISE and looks_like_noise(tile.src + start, end - start)


cdef bint put_tiles(Encoder* self, Parser* parser, size_t* without_matches) noexcept nogil:
    cdef Tile* tile = &self.tile
    cdef uint32_t region_start, region_end = 0, last = tile.size - REACH
    cdef Entropy entropy = Entropy(0, 0)
    cdef Outlook outlook = SCARCE
    cdef Matches* matches
    cdef size_t count
    without_matches[0] = 0
    while max(tile.end, tile.done) + TILE_STEP <= last:
        tile.begin = max(tile.end, tile.done)
        tile.end = tile.begin + min(<uint32_t>MATCH_TILE, (last - tile.begin) // TILE_STEP * TILE_STEP)
        if tile.begin >= region_end:
            region_start = tile.begin - tile.begin % REGION
            region_end = min(region_start + REGION, tile.size)
            if not is_like_the_last(tile, region_start, region_end, entropy, outlook):
                entropy = entropy_of(tile.src + region_start, region_end - region_start)
                tile.literal_price = literal_price(self, entropy, outlook)
            if outlook == SCARCE and entropy.bits < NOISE:
                outlook = SHORT
            without_matches[0] += (region_end - region_start) * entropy.floor // (8 * LOG_UNIT)
        matches = parse_tile(parser, tile, outlook, &count)
        if count and not put_matches(self, matches, count):
            return False
        outlook = outlook_after(matches, count)
    return True


cdef bint encode_matches(Writer* sink, size_t most, const uint8_t* src, size_t n, int level, uint8_t* scratch,
                         size_t* without_matches) noexcept nogil:
    """False, with the sink unchanged, if there are no matches or the payload needs more than `most` bytes.

    `without_matches` becomes a low estimate of what one stream of the bytes would take.
    """
    if n < 2 * REACH + TILE_STEP:
        return False
    cdef Writer start = sink[0]
    cdef Encoder self
    self.sink, self.limit, self.scratch = sink, sink.at + most, <Scratch*>scratch
    self.tile = Tile(
        src, size=n, begin=REACH, end=REACH, done=0, literal_price=0, repeat_price=REPEAT_PRICE,
        recent_price=RECENT_PRICE,
    )
    self.is_hurried = n <= LONGEST_HURRIED and LEVELS[level].rounds != CHEAPEST_PATH
    memset(&self.part, 0, sizeof(self.part))
    empty_lists(&self)
    cdef Parser* parser = start_parser(scratch + round_up(sizeof(Scratch), 64), LEVELS + level, n)
    if put_tiles(&self, parser, without_matches) and self.tile.done and put_part(&self, n):
        sink.description = kernel.crc32c(start.description, start.at, sink.at - start.at)
        return True
    sink[0] = start
    return False
