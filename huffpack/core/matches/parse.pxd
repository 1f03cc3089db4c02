from libc.stdint cimport uint8_t, uint32_t

from huffpack.core.base.kernels cimport Finder, Matches, Tile
from huffpack.core.matches.levels cimport MAX_FINDERS, Level, Outlook


cdef enum:
    HISTORY = 64  # offsets, among which strides are looked for

cdef struct Parser:
    Matches lists[2]
    const Level* level
    Finder finders[MAX_FINDERS]
    uint32_t history[HISTORY]  # the offsets of the last matches, the latest last


cdef size_t parser_size(const Level* level, size_t n) noexcept nogil
cdef Parser* start_parser(uint8_t* memory, const Level* level, size_t n) noexcept nogil
cdef Matches* parse_tile(Parser* parser, const Tile* tile, Outlook outlook, size_t* count) noexcept nogil
