"""Decodes blocks with matches (docs/format-matches.md). The kernel checks every offset and length as it copies."""

from libc.string cimport memcpy, memset

from huffpack.core.base.kernels cimport HEADS, LISTS, LITERALS, OVERRUN, STEP, TOKENS, Sequences, kernel
from huffpack.core.base.payload cimport read_number, round_up
from huffpack.core.matches.format cimport MAX_LIST
from huffpack.core.streams.decoder cimport decode_stream
from huffpack.core.streams.format cimport STREAM_SCRATCH


cdef size_t match_decoder_scratch(size_t n) noexcept nogil:
    return round_up(STREAM_SCRATCH, STEP) + LISTS * (MAX_LIST + STEP) + OVERRUN


cdef bint read_lists(Reader* source, Sequences* part, uint8_t* scratch) noexcept nogil:
    cdef uint8_t* place = scratch + round_up(STREAM_SCRATCH, STEP)
    cdef size_t i, size = 0
    for i in range(LISTS):
        if i != HEADS and not (read_number(source, &size) and size <= MAX_LIST):
            return False
        if not decode_stream(source, place, size, scratch):
            return False
        part.at[i], part.end[i] = place, place + size
        memset(place + size, 0, STEP)
        place += round_up(size, STEP) + STEP
    return part.at[TOKENS] != part.end[TOKENS] or part.at[LITERALS] != part.end[LITERALS]


cdef uint8_t* copy_part(Sequences* part, uint8_t* start, uint8_t* at, const uint8_t* end) noexcept nogil:
    """Returns the end of the output so far, or NULL."""
    cdef size_t i
    at = kernel.copy_sequences(part, start, at, end)
    if not at or part.end[LITERALS] - part.at[LITERALS] > end - at:
        return NULL
    for i in range(LITERALS):
        if part.at[i] != part.end[i]:
            return NULL
    memcpy(at, part.at[LITERALS], part.end[LITERALS] - part.at[LITERALS])
    return at + (part.end[LITERALS] - part.at[LITERALS])


cdef bint decode_matches(Reader* source, uint8_t* dst, size_t n, uint8_t* scratch) noexcept nogil:
    """Writes exactly n bytes. All of the payload is description: many offsets would give the same bytes."""
    cdef Reader start = source[0]
    cdef uint8_t* at = dst
    cdef Sequences part
    memset(&part, 0, sizeof(part))
    while at and at != dst + n and read_lists(source, &part, scratch):
        at = copy_part(&part, dst, at, dst + n)
    if at == dst + n:
        source.description = kernel.crc32c(start.description, start.at, start.end - start.at - (source.end - source.at))
    elif at != dst:
        source.written += n
    return at == dst + n
