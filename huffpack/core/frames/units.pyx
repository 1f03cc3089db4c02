"""Chooses the types of the blocks of one unit, and writes them.

At level 0 and order 0 each part becomes blocks of its own. Otherwise the parts form *groups*, and a group is also tried
as a whole, in context and with matches. The shortest result stays.
"""

from libc.stdint cimport uint32_t, uintptr_t
from libc.string cimport memcpy

from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.payload cimport Upcoming, Writer
from huffpack.core.contexts.encoder cimport context_block_size, encode_contexts
from huffpack.core.detection.parts cimport Part
from huffpack.core.detection.repeats cimport INSIDE, OUTSIDE, Repeats, find_repeats, worth_matching
from huffpack.core.elements.block cimport elements_block_size, encode_elements, in_whole_rows
from huffpack.core.elements.format cimport LEAST_PREDICTED, PREDICTION_LEVEL
from huffpack.core.elements.methods.neighbours cimport choose_differences
from huffpack.core.elements.prediction.choice cimport MOST_BYTE_CHANNELS
from huffpack.core.elements.quantised cimport size_in_phase
from huffpack.core.frames.blocks cimport (
    BYTES,
    CONTEXTS,
    ELEMENTS,
    MATCHES,
    MAX_FRAMING,
    Block,
    BlockType,
    close_block,
    open_block,
)
from huffpack.core.matches.encoder cimport encode_matches
from huffpack.core.streams.encoder cimport encode_stream
from huffpack.core.streams.format cimport STREAM_BLOCK, stream_bound


cdef enum:
    # Bytes of numbers. Fewer would save too little to cut matches and contexts in two for them.
    LEAST_FLOAT_GROUP = 1 << 16
    LEAST_GROUP = 1 << 19  # since matches suit most tables of integers too
    REMAINDER_PART = 4  # of a block. Less, at the end of numbers that were found, joins the block before it
    PERIODIC_PART = 256  # of numbers. If matches shrink them to this, even their opening may take more as elements
    OPENING_PART = 16
    OPENING_OVERHEAD = 4096  # bytes that it may take only because it ends within a record or a row
    DRAWN_PART = 4  # of the coded numbers. If matches save this much, prediction will not catch up
    REPETITIVE_PART = 8  # numbers that shrink to less than this part, records aside, may well do better with matches

# A block that is being written.
cdef struct Draft:
    Block block
    const uint8_t* src  # its bytes, which no longer change
    uint32_t crc  # of those, if they are a copy
    Writer sink
    Upcoming upcoming


cdef inline size_t end_of(const Part* part) noexcept nogil:
    return part.start + part.size


cdef size_t plain_block_size(int order) noexcept nogil:
    return context_block_size(order) if order else STREAM_BLOCK


cdef void start_block(Draft* draft, const Unit* unit, size_t start, size_t size, size_t most_stored,
                      uint8_t* dst) noexcept nogil:
    """The check and the code must see the same bytes, so live ones are copied."""
    cdef uintptr_t end = <uintptr_t>unit.source.start + start + size
    draft.block.position, draft.block.size, draft.block.is_final = unit.position + start, size, False
    draft.src = unit.source.start + start
    if unit.source.is_live:
        draft.src, draft.crc = unit.copy, kernel.copy_with_crc32c(draft.src, size, unit.copy)
    draft.upcoming = Upcoming(end, end + min(size, <size_t>STREAM_BLOCK * 4, unit.source.size - start - size))
    draft.sink = open_block(&draft.block, most_stored, dst)
    draft.sink.upcoming = &draft.upcoming


cdef size_t end_block(Draft* draft, const Unit* unit, BlockType type, uint8_t* dst) noexcept nogil:
    """Returns its length, as the put_ functions do."""
    draft.block.type = type
    cdef uint32_t content = draft.crc if unit.source.is_live else kernel.crc32c(0, draft.src, draft.block.size)
    close_block(&draft.block, content, draft.sink, dst)
    return draft.block.length


cdef size_t put_plain(const Unit* unit, size_t start, size_t end, int order, uint8_t* dst) noexcept nogil:
    cdef size_t size, length = 0
    cdef BlockType type
    cdef Draft draft
    while start < end or not length:
        size, type = min(end - start, plain_block_size(order)), BYTES
        start_block(&draft, unit, start, size, stream_bound(size), dst + length)
        if not order:
            encode_stream(&draft.sink, draft.src, size, unit.scratch)
        elif encode_contexts(&draft.sink, draft.src, size, order, unit.scratch):
            type = CONTEXTS
        length += end_block(&draft, unit, type, dst + length)
        start += size
    return length


cdef size_t put_numbers(const Unit* unit, const Part* part, const ElementLayout* layout,
                        uint8_t* dst) noexcept nogil:
    cdef size_t size, length = 0, lead = part.lead, start = part.start, end = start + part.size
    cdef size_t step = elements_block_size(layout)
    cdef BlockType type
    cdef Draft draft
    while start < end or not length:
        size, type = min(lead + step, end - start), ELEMENTS
        if end - start < step + step // REMAINDER_PART and not unit.method.layout.width:
            size = end - start
        if not unit.method.layout.width:
            size = lead + size_in_phase(unit.source.start + start + lead, size - lead, layout)
        if part.is_stated:
            size = lead + in_whole_rows(size - lead, layout)
        start_block(&draft, unit, start, size, stream_bound(size), dst + length)
        if not encode_elements(&draft.sink, draft.src, size, lead, layout, unit.method.level, unit.scratch):
            type = BYTES
            encode_stream(&draft.sink, draft.src, size, unit.scratch)
        length += end_block(&draft, unit, type, dst + length)
        start, lead = start + size, 0
    return length


cdef size_t put_matches(const Unit* unit, size_t start, size_t end, size_t most, uint8_t* dst,
                        size_t* without_matches) noexcept nogil:
    """Returns 0 if matches are of no use, or need a payload of more than `most` bytes."""
    cdef Draft draft
    cdef size_t size = end - start
    start_block(&draft, unit, start, size, size, dst)
    if not encode_matches(&draft.sink, min(most, size), draft.src, size, unit.method.level, unit.scratch,
                          without_matches):
        return 0
    return end_block(&draft, unit, MATCHES, dst)


cdef inline size_t keep_shorter(uint8_t* dst, size_t length, const uint8_t* aside, size_t other) noexcept nogil:
    """`other` is the length of what lies aside, or 0 for nothing."""
    if not 0 < other < length:
        return length
    memcpy(dst, aside, other)
    return other


cdef size_t put_parts(const Unit* unit, const Part* part, const Part* after, uint8_t* dst) noexcept nogil:
    """Without contexts or matches. Numbers that disappoint are also tried as plain bytes."""
    cdef size_t length, other, total = 0
    while part < after:
        if not part.layout.width:
            length = put_plain(unit, part.start, end_of(part), 0, dst + total)
        else:
            length = put_numbers(unit, part, &part.layout, dst + total)
            if part.rival.width:
                other = put_numbers(unit, part, &part.rival, unit.part_aside)
                length = keep_shorter(dst + total, length, unit.part_aside, other)
            if length > part.plain_size:
                other = put_plain(unit, part.start, end_of(part), 0, unit.part_aside)
                length = keep_shorter(dst + total, length, unit.part_aside, other)
        total += length
        part += 1
    return total


cdef size_t count_numbers(const Part* part, const Part* after) noexcept nogil:
    """In bytes."""
    cdef size_t total = 0
    while part < after:
        total += part.size if part.layout.width else 0
        part += 1
    return total


cdef size_t put_without_matches(const Unit* unit, const Part* first, const Part* after, uint8_t* dst) noexcept nogil:
    cdef size_t length, start = first.start, end = end_of(after - 1)
    cdef int order = unit.method.order
    if not count_numbers(first, after):
        return put_plain(unit, start, end, order, dst)
    length = put_parts(unit, first, after, dst)
    # Parts that shrink too little could even grow by their framing.
    if order or after - first > 1 and length + 2 * MAX_FRAMING > end - start:
        length = keep_shorter(dst, length, unit.part_aside, put_plain(unit, start, end, order, unit.part_aside))
    return length


cdef inline bint is_predicted(const Unit* unit, const Part* part) noexcept nogil:
    """Whether the numbers are an image or a signal, in which neighbours are alike, at a level that predicts those."""
    cdef size_t distances[2]
    cdef size_t n = (part.size - part.lead) // part.layout.width
    return unit.method.level >= PREDICTION_LEVEL and n >= LEAST_PREDICTED and choose_differences(
        unit.source.start + part.start + part.lead, n, &part.layout, distances
    )


cdef inline Unit at_level(const Unit* unit, Method* method, int level) noexcept nogil:
    """A copy of the unit that points to `method`, which this fills."""
    cdef Unit copy = unit[0]
    method[0] = unit.method[0]
    copy.method, method.level = method, level
    return copy


cdef inline bint is_far_shorter(size_t length, size_t other) noexcept nogil:
    return length < other - other // DRAWN_PART


cdef size_t search_drawing(const Unit* unit, const Part* first, const Part* after, uint8_t* dst,
                           size_t length) noexcept nogil:
    """Replaces `length` bytes of matches, which have done far better than elements, if a longer search finds more."""
    cdef size_t estimate, start = first.start, end = end_of(after - 1)
    if not first.layout.row or first.layout.mantissa or not PREDICTION_LEVEL <= unit.method.level < DRAWING_LEVEL:
        return length
    cdef Method method
    cdef Unit thorough = at_level(unit, &method, DRAWING_LEVEL)
    cdef uint8_t* aside = unit.group_aside
    return keep_shorter(dst, length, aside, put_matches(&thorough, start, end, length, aside, &estimate))


cdef size_t put_repetitive(const Unit* unit, const Part* first, const Part* after, uint8_t* dst) noexcept nogil:
    """For numbers that are drawn or tiled. Each coding is slower than the last, and is skipped if it must lose."""
    cdef size_t estimate, start = first.start, end = end_of(after - 1)
    cdef size_t length = put_matches(unit, start, end, end - start, dst, &estimate)
    cdef uint8_t* aside = unit.group_aside
    if not length:
        return put_without_matches(unit, first, after, dst)
    cdef Method method
    cdef Unit quick = at_level(unit, &method, min(unit.method.level, PREDICTION_LEVEL - 1))
    cdef Part opening = first[0]
    opening.size = min(first.size, first.lead + (end - start) // OPENING_PART)
    if length <= (end - start) // PERIODIC_PART:
        if length + OPENING_OVERHEAD < put_numbers(&quick, &opening, &first.layout, aside):
            return length
    cdef size_t numbers = put_without_matches(&quick, first, after, aside)
    if is_far_shorter(length, numbers):
        return search_drawing(unit, first, after, dst, length)
    length = keep_shorter(dst, length, aside, numbers)
    if unit.method.level < PREDICTION_LEVEL:
        return length
    return keep_shorter(dst, length, aside, put_without_matches(unit, first, after, aside))


cdef size_t put_numbers_or_matches(Unit* unit, const Part* first, const Part* after, uint8_t* dst) noexcept nogil:
    """For a group of nothing but numbers."""
    cdef size_t length, estimate, start = first.start, end = end_of(after - 1)
    cdef Repeats repeats = find_repeats(unit.source.start, unit.size, start, end, unit.scratch)
    if repeats.are_everywhere:
        length = put_repetitive(unit, first, after, dst)
        unit.repeats |= worth_matching(&repeats, length, False)
        return length
    length = put_without_matches(unit, first, after, dst)
    cdef int places = worth_matching(&repeats, length, is_predicted(unit, first))
    unit.repeats |= places
    cdef bint is_record = first.layout.width == 1 and (after - 1).layout.channels > MOST_BYTE_CHANNELS
    if not places & INSIDE and (is_record or length >= (end - start) // REPETITIVE_PART):
        return length
    cdef uint8_t* aside = unit.group_aside
    cdef size_t shorter = keep_shorter(dst, length, aside, put_matches(unit, start, end, length, aside, &estimate))
    return search_drawing(unit, first, after, dst, shorter) if is_far_shorter(shorter, length) else shorter


cdef size_t put_group(Unit* unit, const Part* first, const Part* after, uint8_t* dst) noexcept nogil:
    """Starts with the likelier of matches and no matches, and skips the other if it cannot win."""
    cdef size_t length, estimate, start = first.start, end = end_of(after - 1)
    cdef size_t plain = end - start - count_numbers(first, after)
    cdef uint8_t* aside = unit.group_aside
    if not unit.method.level:
        return put_without_matches(unit, first, after, dst)
    if not plain and start < end:
        return put_numbers_or_matches(unit, first, after, dst)
    length = put_matches(unit, start, end, end - start, dst, &estimate)
    if not length:
        return put_without_matches(unit, first, after, dst)
    estimate = <uint64_t>estimate * plain // (end - start)  # as if the numbers took nothing
    if length < estimate and not unit.method.order:
        return length
    return keep_shorter(dst, length, aside, put_without_matches(unit, first, after, aside))


cdef inline bint starts_group(const Unit* unit, const Part* part) noexcept nogil:
    cdef size_t least = LEAST_FLOAT_GROUP if part.layout.mantissa else LEAST_GROUP
    return part.layout.width and part.size >= min(least, unit.size // 2)


cdef const Part* end_of_group(const Unit* unit, const Part* first, const Part* last) noexcept nogil:
    """A group is numbers of one width, or all that lies between such groups."""
    cdef const Part* part = first + 1
    if starts_group(unit, first):
        while part <= last and part.layout.width == first.layout.width:
            part += 1
    else:
        while part <= last and not starts_group(unit, part):
            part += 1
    return part


cdef size_t put_unit(Unit* unit, const Part* parts, size_t count, uint8_t* dst) noexcept nogil:
    if not unit.method.level and not unit.method.order:
        return put_without_matches(unit, parts, parts + count, dst)
    cdef const Part* first = parts
    cdef const Part* after
    cdef size_t estimate, length = 0, plain_groups = 0
    while first < parts + count:
        after = end_of_group(unit, first, parts + count - 1)
        length += put_group(unit, first, after, dst + length)
        plain_groups += not starts_group(unit, first) and end_of(after - 1) - first.start >= LEAST_FLOAT_GROUP
        first = after
    # Matches cannot reach from one group into another.
    if unit.method.level and (unit.repeats & OUTSIDE or plain_groups > 1):
        return keep_shorter(dst, length, unit.group_aside,
                            put_matches(unit, 0, unit.size, length, unit.group_aside, &estimate))
    return length
