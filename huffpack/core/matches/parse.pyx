"""Chooses the matches of one tile.

The finders list candidates, which overlap. Where two chosen matches overlap, the earlier one keeps the bytes, so a
candidate costs the same wherever it starts. The low levels drop the candidates that lose most, a few rounds over. The
high ones find the cheapest path through them all. Prices are in quarters of a bit.
"""

from libc.stdint cimport INT64_MAX, UINT32_MAX, int64_t
from libc.string cimport memcpy, memmove, memset

from huffpack.core.base.bits cimport floor_log2
from huffpack.core.base.kernels cimport CHOICES, FIRST, RARE_ANCHORS, REACH, STEP, kernel
from huffpack.core.base.memory cimport prefer_huge_pages
from huffpack.core.base.payload cimport round_up
from huffpack.core.matches.levels cimport CHEAPEST_PATH, SCARCE


cdef enum:
    MATCH_PRICE = 30  # besides the bits of its offset
    STRIDE_PRICE = 24
    CHEAP_LITERAL = 14  # data of so few values, such as a bitmap, has too few distinct keys to go by them alone

    LEAST_TABLE_BITS = 8
    HUGE_PAGE = 1 << 21
    SMALL_INPUT = 1 << 15  # bytes. Up to here short matches pay, and a closer look takes little time beside the codes
    SHORTEST_KEY = 4

    STRIDE_TRIALS = 8  # of the latest offsets
    LEAST_STRIDE_USES = 6  # in the history
    FEW_DROPPED = 32  # a round that drops no more than one match in this many is the last


cdef inline unsigned table_bits(const Level* level, unsigned finder, size_t n) noexcept nogil:
    """Short input gets a short table, which has to be cleared."""
    return min(level.searches[finder].table_bits, max(floor_log2(n | 1) + 1, <unsigned>LEAST_TABLE_BITS))


cdef size_t parser_size(const Level* level, size_t n) noexcept nogil:
    cdef size_t i, size = round_up(sizeof(Parser), 64)
    for i in range(level.finders):
        size += sizeof(uint32_t) << table_bits(level, i, n)
    return size


cdef Parser* start_parser(uint8_t* memory, const Level* level, size_t n) noexcept nogil:
    """For a block of n bytes, in parser_size() bytes of memory."""
    cdef Parser* parser = <Parser*>memory
    cdef uint32_t* table = <uint32_t*>(memory + round_up(sizeof(Parser), 64))
    cdef size_t i, table_size = memory + parser_size(level, n) - <uint8_t*>table
    if table_size >= HUGE_PAGE:
        prefer_huge_pages(table, table_size)
    memset(table, 0, table_size)
    memset(parser.history, 0, sizeof(parser.history))
    parser.level = level
    for i in range(level.finders):
        parser.finders[i] = Finder(
            table=table,
            table_bits=table_bits(level, i, n),
            key=max(level.searches[i].key - (n <= SMALL_INPUT), <unsigned>SHORTEST_KEY),
            window=RARE_ANCHORS,
            price=MATCH_PRICE,
            least_gain=1 if level.rounds == CHEAPEST_PATH else 2,
        )
        table += <size_t>1 << parser.finders[i].table_bits
    return parser


cdef size_t find_strides(const Parser* parser, uint32_t* strides) noexcept nogil:
    """The offsets that keep coming back, such as the length of a record or a row. Returns how many there are."""
    cdef const uint32_t* history = &parser.history[0]
    cdef uint32_t offset, times, first = LEAST_STRIDE_USES, second = LEAST_STRIDE_USES
    cdef size_t i, j
    strides[0] = strides[1] = 0
    for i in range(HISTORY - STRIDE_TRIALS, HISTORY):
        offset, times = history[i], 0
        for j in range(HISTORY):
            times += history[j] == offset
        if not offset or offset == strides[0]:
            continue
        if times >= first:
            strides[1], second = strides[0], first
            strides[0], first = offset, times
        elif times >= second:
            strides[1], second = offset, times
    return (strides[0] != 0) + (strides[1] != 0)


cdef inline void copy_matches(Matches* to, size_t place, const Matches* source, size_t first,
                              size_t count) noexcept nogil:
    memcpy(to.starts + place, source.starts + first, count * sizeof(uint32_t))
    memcpy(to.ends + place, source.ends + first, count * sizeof(uint32_t))
    memcpy(to.offsets + place, source.offsets + first, count * sizeof(uint32_t))


cdef size_t cheapest_path(const Tile* tile, Matches* candidates, size_t count, Matches* path) noexcept nogil:
    """By dynamic programming. A cost is kept times CHOICES, with the step that led to it in the bits below."""
    cdef uint32_t steps[CHOICES * STEP]
    cdef uint32_t* costs = candidates.spare
    cdef uint32_t* backs = path.spare
    cdef uint32_t best
    cdef size_t i, back, last = 0, first = FIRST, stop = FIRST + count
    memset(costs, 0, FIRST * sizeof(uint32_t))
    while first < stop:
        kernel.price_steps(tile, candidates, first, steps)
        for i in range(min(stop - first, <size_t>STEP)):
            best = UINT32_MAX
            for back in range(CHOICES):
                best = min(best, costs[first + i - CHOICES + back] + steps[(CHOICES - 1 - back) * STEP + i])
            costs[first + i], backs[first + i] = best & ~(CHOICES - 1), CHOICES - (best & (CHOICES - 1))
        first += STEP
    cdef int64_t cost, least = INT64_MAX
    for i in range(stop - CHOICES, stop):
        cost = <int64_t>costs[i] - <int64_t>candidates.ends[i] * tile.literal_price * CHOICES
        if cost < least:
            least, last = cost, i
    first = stop
    while last >= FIRST:
        first -= 1
        path.starts[first], path.ends[first] = candidates.starts[last], candidates.ends[last]
        path.offsets[first] = candidates.offsets[last]
        last -= backs[last]
    copy_matches(candidates, FIRST, path, first, stop - first)
    return stop - first


cdef void remember(Parser* parser, const Matches* matches, size_t count) noexcept nogil:
    cdef size_t new = min(count, <size_t>HISTORY)
    memmove(parser.history, parser.history + new, (HISTORY - new) * sizeof(uint32_t))
    memcpy(parser.history + HISTORY - new, matches.offsets + FIRST + count - new, new * sizeof(uint32_t))


cdef size_t find_candidates(Parser* parser, const Tile* tile, Outlook outlook, Matches* found,
                            Matches* spare) noexcept nogil:
    """Lists them in `found`, in the order of their ends. Where matches are scarce, only long ones are looked for."""
    cdef const Level* level = parser.level
    cdef Finder finder = parser.finders[level.finders - 1]
    if outlook == SCARCE:
        return kernel.find_matches(&finder, tile, found, FIRST)
    cdef uint32_t strides[2]
    cdef size_t i, n = 0, stride_count = max(level.strides, <unsigned>(tile.literal_price <= CHEAP_LITERAL))
    if stride_count:
        stride_count = min(stride_count, find_strides(parser, strides))
    cdef Matches* unsorted = spare if stride_count + level.finders > 1 else found
    for i in range(stride_count):
        n += kernel.find_repeats(strides[i], STRIDE_PRICE, tile, unsorted, FIRST + n)
    for i in range(level.finders):
        finder = parser.finders[i]
        finder.window = level.searches[i].windows[<int>outlook]
        if tile.size <= SMALL_INPUT:
            finder.window = (finder.window + 2) // 3
        if finder.window:
            n += kernel.find_matches(&finder, tile, unsorted, FIRST + n)
    return n if unsorted == found else kernel.sort_by_end(tile, unsorted, n, found)


cdef Matches* parse_tile(Parser* parser, const Tile* tile, Outlook outlook, size_t* count) noexcept nogil:
    """The matches to code, in order."""
    cdef Matches* matches = parser.lists
    cdef Matches* spare = parser.lists + 1
    cdef size_t i, before, n = find_candidates(parser, tile, outlook, matches, spare)
    count[0] = 0
    if not n:
        return matches
    for i in range(FIRST):
        matches.ends[i] = max(tile.done, tile.begin - REACH)
        matches.offsets[i] = parser.history[HISTORY - FIRST + i]
    if parser.level.rounds == CHEAPEST_PATH:
        n = cheapest_path(tile, matches, n, spare)
    for _ in range(parser.level.rounds):
        before, n = n, kernel.thin_out(tile, matches, n)
        if before - n <= n // FEW_DROPPED:
            break
    n, matches, spare = kernel.trim(tile, matches, n, spare), spare, matches
    if parser.level.fills_gaps and n:
        n, matches = kernel.fill_gaps(tile, matches, n, spare), spare
    remember(parser, matches, n)
    count[0] = n
    return matches
