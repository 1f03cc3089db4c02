"""Chooses the matches of one tile.

Each finder lists candidates in the order of their ends. The lists are merged, and the cheapest path through them is
found by dynamic programming. Where two matches on the path overlap, the earlier one keeps the bytes, so a candidate
costs the same wherever it starts, and only the literals between two candidates depend on both.
"""

from libc.stdint cimport INT64_MAX
from libc.string cimport memcpy, memmove, memset

from huffpack.core.base.bits cimport floor_log2
from huffpack.core.base.kernels cimport LEAST_MATCH, RARE_ANCHORS, REACH, kernel
from huffpack.core.base.payload cimport round_up
from huffpack.core.matches.levels cimport TUNE


cdef enum:
    NUMBER_BITS = 16  # of a step, below its cost
    NUMBER_MASK = (1 << NUMBER_BITS) - 1
    LEAST_TABLE_BITS = 8
    SMALL_INPUT = 1 << 17
    STRIDE_TRIALS = 8  # of the latest offsets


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
    cdef size_t i
    memset(table, 0, memory + parser_size(level, n) - <uint8_t*>table)
    memset(parser.history, 0, sizeof(parser.history))
    parser.level = level
    for i in range(level.finders):
        parser.finders[i] = Finder(
            table, table_bits(level, i, n), level.searches[i].key, level.searches[i].window, TUNE[0], TUNE[1]
        )
        table += <size_t>1 << parser.finders[i].table_bits
    return parser


cdef size_t find_strides(const Parser* parser, uint32_t* strides) noexcept nogil:
    """The offsets that keep coming back, such as the length of a record or a row. Returns how many there are."""
    cdef const uint32_t* history = parser.history
    cdef uint32_t offset, times, first = TUNE[5], second = TUNE[5]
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
    return min((strides[0] != 0) + (strides[1] != 0), parser.level.strides)


cdef size_t merge(Match* a, size_t a_count, Match* b, size_t b_count, Match* merged) noexcept nogil:
    """By their ends, without a branch. A match that both lists have is kept once, at the price that `a` has."""
    cdef Match* out = merged
    cdef const Match* a_end = a + a_count
    cdef const Match* b_end = b + b_count
    cdef bint takes_a, is_twin
    while a < a_end and b < b_end:
        takes_a = a.end <= b.end
        is_twin = (a.end == b.end) & (a.offset == b.offset)
        out[0] = (a if takes_a else b)[0]
        out += 1
        a += takes_a
        b += is_twin | (not takes_a)
    memcpy(out, a, (a_end - a) * sizeof(Match))
    memcpy(out + (a_end - a), b, (b_end - b) * sizeof(Match))
    return out - merged + (a_end - a) + (b_end - b)


cdef inline void find_paths(Parser* parser, const Match* candidates, size_t count, int64_t literal,
                            size_t choices) noexcept nogil:
    """Fills in the steps. Each follows the best of the last few; `literal` is a price, shifted like a cost."""
    cdef Step* steps = parser.steps
    cdef int64_t start, best
    cdef size_t i, k
    for i in range(MAX_CHOICES, MAX_CHOICES + count):
        start, best = candidates[i].start * literal, INT64_MAX
        for k in range(choices):
            best = min(best, max(steps[i - choices + k].cost, steps[i - choices + k].cost_less_literals + start))
        parser.before[i] = <uint16_t>best
        best = (best & ~<int64_t>NUMBER_MASK) + ((<int64_t>candidates[i].price << NUMBER_BITS) + i)
        steps[i] = Step(best, best - candidates[i].end * literal)


cdef inline void find_paths_with_repeats(Parser* parser, const Match* candidates, size_t count, int64_t literal,
                                         size_t choices) noexcept nogil:
    """The same, but a match is cheaper after a path whose last three matches have used its offset."""
    cdef Step* steps = parser.steps
    cdef int64_t start, best, cost, saving
    cdef uint32_t offset
    cdef size_t i, j, k
    for i in range(MAX_CHOICES, MAX_CHOICES + count):
        start, best, offset = candidates[i].start * literal, INT64_MAX, candidates[i].offset
        saving = max(<int64_t>candidates[i].price - TUNE[3], 0) << NUMBER_BITS
        for k in range(choices):
            j = i - choices + k
            cost = max(steps[j].cost, steps[j].cost_less_literals + start) - (saving & -<int64_t>(
                (candidates[j].offset == offset) | (parser.earlier[j][0] == offset) | (parser.earlier[j][1] == offset)
            ))
            best = min(best, cost)
        j = parser.before[i] = <uint16_t>best
        parser.earlier[i][0], parser.earlier[i][1] = candidates[j].offset, parser.earlier[j][0]
        best = (best & ~<int64_t>NUMBER_MASK) + ((<int64_t>candidates[i].price << NUMBER_BITS) + i)
        steps[i] = Step(best, best - candidates[i].end * literal)


cdef Match* cheapest_path(Parser* parser, const Tile* tile, Match* candidates, size_t count,
                          Match* end) noexcept nogil:
    """Lists the chosen matches so that they stop at `end`, and returns the first. Candidates start at MAX_CHOICES."""
    cdef int64_t literal = <int64_t>tile.literal_price << NUMBER_BITS, best = INT64_MAX
    cdef size_t i, before
    # The steps before the first candidate all stand for the end of the last tile.
    for i in range(MAX_CHOICES):
        parser.steps[i] = Step(0, -(tile.done * literal))
        candidates[i].end, candidates[i].offset = tile.done, parser.history[HISTORY - 1]
        parser.earlier[i][0], parser.earlier[i][1] = parser.history[HISTORY - 2], parser.history[HISTORY - 3]
    if parser.level.choices == 4:
        find_paths(parser, candidates, count, literal, 4)
    elif parser.level.choices == 8:
        find_paths_with_repeats(parser, candidates, count, literal, 8)
    else:
        find_paths_with_repeats(parser, candidates, count, literal, MAX_CHOICES)
    for i in range(count, MAX_CHOICES + count):
        best = min(best, parser.steps[i].cost_less_literals)
    cdef Match match
    i = best & NUMBER_MASK
    while i >= MAX_CHOICES:
        match, before = candidates[i], parser.before[i]
        match.start = max(match.start, candidates[before].end)
        (end - 1)[0] = match
        # A match must start where the kernels may read, and overlap may have left too little of it.
        end -= (match.start + LEAST_MATCH <= match.end) & (match.start + REACH <= tile.size)
        i = before
    return end


cdef void remember(Parser* parser, const Match* matches, size_t count) noexcept nogil:
    cdef size_t i, new = min(count, <size_t>HISTORY)
    memmove(parser.history, parser.history + new, (HISTORY - new) * sizeof(uint32_t))
    for i in range(new):
        parser.history[HISTORY - new + i] = matches[count - new + i].offset


cdef const Match* parse_tile(Parser* parser, const Tile* tile, bint is_barren, size_t* count) noexcept nogil:
    """The matches to code, in order. A tile that `is_barren`, and so likely to have none, gets only a quick look."""
    cdef Match* gathered = parser.lists[0]
    cdef Match* found = parser.lists[1]
    cdef Match* spare = parser.lists[2]
    cdef Finder finder = parser.finders[0]
    cdef uint32_t strides[2]
    cdef size_t i, more, finders = 1 if is_barren else parser.level.finders
    cdef size_t sources = finders + (0 if is_barren else find_strides(parser, strides))
    if is_barren:
        finder.window = RARE_ANCHORS
    cdef size_t n = kernel.find_matches(&finder, tile, gathered + MAX_CHOICES)
    for i in range(1, sources):
        if i < finders:
            more = kernel.find_matches(parser.finders + i, tile, found)
        else:
            more = kernel.find_repeats(strides[i - finders], TUNE[4], tile, found)
        n = merge(found, more, gathered + MAX_CHOICES, n, spare + MAX_CHOICES)
        gathered, spare = spare, gathered
    count[0] = 0
    if not n:
        return found
    cdef Match* chosen = cheapest_path(parser, tile, gathered, n, found + n + 1)
    n = found + n + 1 - chosen
    cdef Tile near = tile[0]  # without a long run of literals from earlier tiles
    near.done = max(tile.done + REACH, tile.begin) - REACH
    if parser.level.fills_gaps and near.done:
        n = kernel.fill_gaps(&near, max(parser.history[HISTORY - 1], 1), chosen, n, spare)
        chosen = spare
    remember(parser, chosen, n)
    count[0] = n
    return chosen
