from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t

from huffpack.core.base.kernels cimport MATCH_TILE, Finder, Match, Tile
from huffpack.core.matches.levels cimport MAX_FINDERS, Level


cdef enum:
    MAX_CHOICES = 16
    MAX_CANDIDATES = (MAX_FINDERS + 1) * (MATCH_TILE + 1)
    HISTORY = 64  # offsets, among which strides are looked for

# The cheapest way to code a tile up to the end of one candidate, with that candidate last.
cdef struct Step:
    int64_t cost  # times 2^16, plus the step's own number
    int64_t cost_less_literals  # of all the bytes up to its end

cdef struct Parser:
    const Level* level
    Finder finders[MAX_FINDERS]
    uint32_t history[HISTORY]  # the offsets of the last matches, the latest last
    Match lists[3][MAX_CHOICES + MAX_CANDIDATES + 1]
    Step steps[MAX_CHOICES + MAX_CANDIDATES]
    uint16_t before[MAX_CHOICES + MAX_CANDIDATES]  # the step before each
    uint32_t earlier[MAX_CHOICES + MAX_CANDIDATES][2]  # the offsets of the two steps before each


cdef size_t parser_size(const Level* level, size_t n) noexcept nogil
cdef Parser* start_parser(uint8_t* memory, const Level* level, size_t n) noexcept nogil
cdef const Match* parse_tile(Parser* parser, const Tile* tile, bint is_barren, size_t* count) noexcept nogil
