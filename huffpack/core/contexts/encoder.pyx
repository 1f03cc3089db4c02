"""Encodes blocks at order 1 and 2 (docs/format-contexts.md).

Each part keeps the shortest result of all orders up to the one asked for. Order 0 is coded in the very pieces that it
would use as blocks, and order 1 does the same whether or not order 2 follows. So a higher order need not be larger.
The highest order goes first, and a lower one is passed over where a bound from samples shows that it would lose.

Each trial is written aside. It replaces what lies between `start` and the sink, if it is shorter than that.
"""

from libc.stdint cimport uint32_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport LOG_UNIT
from huffpack.core.base.kernels cimport MARGIN
from huffpack.core.base.payload cimport describe, put_number, round_up
from huffpack.core.contexts.bounds cimport least_length, least_plain_length
from huffpack.core.contexts.classes cimport MAX_ENTRIES, MAX_HISTOGRAMS, Histogram
from huffpack.core.contexts.counts cimport learn_order_1, learn_order_2, weave_part
from huffpack.core.contexts.format cimport BYTE_SET, CONTEXT_COUNT, LEAST_ORDER_2, ORDER_BITS, list_members
from huffpack.core.contexts.lists cimport Lists, lists_room, sort_into_lists
from huffpack.core.contexts.parts cimport LANE_SIZE, Model, Part, Scratch
from huffpack.core.streams.encoder cimport MAX_ONE_CODE, encode_counted, encode_quickly, encode_stream
from huffpack.core.streams.entropy cimport entropy_of
from huffpack.core.streams.format cimport STREAM_BLOCK, stream_bound


cdef enum:
    BLOCK_SIZE = 1 << 21  # enough to repay 256 tables
    LONGEST_MODEL = 2 * CONTEXT_COUNT
    LEAST_PART = 256  # bytes, below which a model cannot repay its map
    # A model and its lists are seldom shorter than LEAST_GAINFUL bytes, plus one for each BYTES_PER_HEADER of the part.
    # A part that is already stored in less is left alone.
    LEAST_GAINFUL = 32
    BYTES_PER_HEADER = 1 << 15
    QUICK_PART = 512  # a list that is less than this part of the bytes, and short, gets a code that is quick to make
    MOST_QUICK = 2048
    MOST_COUNTED = MAX_ONE_CODE // 2  # bytes in a list. A longer one is sampled, as any stream is
    LEAST_PIECE = STREAM_BLOCK // 4  # a shorter piece is not worth a model of its own, however unlike it is
    UNLIKE = LOG_UNIT * 9 // 8  # a change in the entropy that starts a new part

cdef enum Place:  # of a part in its block
    INNER
    LAST
    ALONE

cdef enum Outcome:
    TOO_LONG
    PLAIN
    IN_CONTEXT


cdef size_t context_block_size(int order) noexcept nogil:
    return BLOCK_SIZE


cdef inline size_t buffer_size(size_t n) noexcept nogil:
    """Room for n bytes with their gaps, or for their streams and a model."""
    return round_up(n + n // 64 + LONGEST_MODEL + MARGIN, 64)


cdef inline size_t least_gainful(size_t n) noexcept nogil:
    return LEAST_GAINFUL + n // BYTES_PER_HEADER


cdef size_t context_encoder_scratch(size_t n, int order) noexcept nogil:
    """The counters share memory with the lists and the trial. While they are in use, only the lists' start is."""
    cdef size_t shared = max(lists_room(n) + buffer_size(n), <size_t>(MAX_ENTRIES + 256 * MAX_HISTOGRAMS))
    return round_up(sizeof(Scratch), 64) + buffer_size(n) + shared


cdef void put_exceptions(Writer* sink, const Model* model, Scratch* scratch) noexcept nogil:
    """Writes the contexts whose class is not that of their last byte."""
    cdef uint8_t* marks = <uint8_t*>scratch.places
    cdef uint8_t* classes = marks + CONTEXT_COUNT // 8
    cdef uint8_t rows[256]
    cdef uint8_t columns[256]
    cdef const Histogram* histogram
    cdef size_t i, j, last, before, place = 0, n = 0
    cdef bint differs
    memset(sink.at, 0, 2 * BYTE_SET)
    for i in range(scratch.classifier.histogram_count):
        histogram = scratch.classifier.histograms + i
        last, before = histogram.context >> 8, histogram.context & 255
        differs = histogram.chosen != model.last_class[last]
        sink.at[last >> 3] |= differs << (last & 7)
        sink.at[BYTE_SET + (before >> 3)] |= differs << (before & 7)
    cdef size_t height = list_members(sink.at, rows), width = list_members(sink.at + BYTE_SET, columns)
    sink.at += 2 * BYTE_SET
    memset(marks, 0, (height * width + 7) // 8)
    for i in range(height):
        for j in range(width):
            classes[n] = scratch.class_of[rows[i] << 8 | columns[j]]
            differs = classes[n] != model.last_class[rows[i]]
            marks[place >> 3] |= differs << (place & 7)
            n += differs
            place += 1
    encode_stream(sink, marks, (place + 7) // 8, scratch.streams)
    encode_stream(sink, classes, n, scratch.streams)


cdef void put_model(Writer* sink, const Part* part, const Model* model, const Lists* lists) noexcept nogil:
    cdef Writer written = sink[0]
    cdef size_t i
    written.at[0], written.at[1] = <uint8_t>(model.classes - 1), <uint8_t>(part.lanes - 1)
    written.at += 2
    put_number(&written, LANE_SIZE)
    encode_stream(&written, model.last_class, 256, part.scratch.streams)
    if model.order == 2:
        put_exceptions(&written, model, part.scratch)
    for i in range(model.classes - 1):
        put_number(&written, lists.ends[i] - lists.starts[i])
    describe(sink, written.at - sink.at)


cdef bint put_lists(Writer* sink, const Part* part, const Model* model, const uint8_t* limit) noexcept nogil:
    """Writes a model and its lists. False unless they end before `limit`."""
    cdef Scratch* scratch = part.scratch
    cdef Lists lists
    cdef const uint32_t* counts
    cdef size_t i, size
    if model.classes == 1:
        return False
    sort_into_lists(part, model, &lists)
    put_model(sink, part, model, &lists)
    for i in range(model.classes):
        size = lists.ends[i] - lists.starts[i]
        counts = &scratch.classifier.counts[i][0] if model.is_counted else NULL
        if size < min(part.size // QUICK_PART, <size_t>MOST_QUICK):
            encode_quickly(sink, lists.starts[i], size, scratch.streams)
        elif 0 < size <= MOST_COUNTED:
            encode_counted(sink, lists.starts[i], size, counts, scratch.streams)
        else:
            encode_stream(sink, lists.starts[i], size, scratch.streams)
        if sink.at >= limit:
            return False
    return True


cdef bint adopt(Writer* sink, Writer start, const Part* part, Writer trial) noexcept nogil:
    """Replaces what lies between `start` and `sink` by the trial, if that is shorter."""
    cdef size_t length = trial.at - part.trial
    if length >= <size_t>(sink.at - start.at):
        return False
    memcpy(start.at, part.trial, length)
    sink[0] = Writer(start.at + length, trial.description, sink.upcoming)
    return True


cdef bint try_model(Writer* sink, Writer start, const Part* part, const Model* model, bint is_last) noexcept nogil:
    cdef Writer trial = Writer(part.trial, start.description, start.upcoming)
    put_number(&trial, (0 if is_last else part.size) << ORDER_BITS | model.order)
    return put_lists(&trial, part, model, part.trial + (sink.at - start.at)) and adopt(sink, start, part, trial)


cdef bint try_contexts(Writer* sink, Writer start, Part* part, const uint8_t* src, bint is_last,
                       int highest) noexcept nogil:
    """Replaces what lies between `start` and `sink` by one part, if any order up to `highest` makes that shorter."""
    cdef Model first, second
    if part.size < LEAST_PART or <size_t>(sink.at - start.at) < least_gainful(part.size):
        return False
    weave_part(part, src)
    if not learn_order_1(part, &first):
        return False
    if highest == 1 or part.size < LEAST_ORDER_2 or not learn_order_2(part, &second):
        return try_model(sink, start, part, &first, is_last)
    first.is_counted = False
    cdef bint improved = try_model(sink, start, part, &second, is_last)
    if not improved or <size_t>(sink.at - start.at) > least_length(part, &first):
        improved |= try_model(sink, start, part, &first, is_last)
    return improved


cdef bint try_plain(Writer* sink, Writer start, const Part* part, const uint8_t* src, Place place) noexcept nogil:
    """The same for order 0, which makes a part of each piece, or a stream of a whole block."""
    cdef Writer trial = Writer(part.trial, start.description, start.upcoming)
    cdef size_t size, left = part.size
    if place == ALONE:
        encode_stream(&trial, src, left, part.scratch.streams)
        return adopt(sink, start, part, trial)
    while left:
        size = min(left, <size_t>STREAM_BLOCK)
        put_number(&trial, (0 if place == LAST and size == left else size) << ORDER_BITS)
        encode_stream(&trial, src + part.size - left, size, part.scratch.streams)
        left -= size
    return adopt(sink, start, part, trial)


cdef Outcome put_part(Writer* sink, const uint8_t* limit, Part* part, const uint8_t* src, Place place,
                      int order) noexcept nogil:
    """Writes the shortest of all orders up to this one, unless that passes `limit`."""
    cdef Writer start = sink[0]
    cdef size_t least_plain = least_plain_length(src, part.size)
    cdef bint starts_plain = least_plain < least_gainful(part.size)  # it may leave contexts nothing to gain
    cdef Outcome outcome = TOO_LONG
    sink.at = <uint8_t*>limit + 1  # what the first trial must beat
    if starts_plain and try_plain(sink, start, part, src, place):
        outcome = PLAIN
    if try_contexts(sink, start, part, src, place != INNER, order):
        outcome = IN_CONTEXT
    if not starts_plain and <size_t>(sink.at - start.at) > least_plain and try_plain(sink, start, part, src, place):
        outcome = PLAIN
    return outcome


cdef size_t part_size(const uint8_t* src, size_t n) noexcept nogil:
    """A part is the pieces that are alike in their entropy."""
    cdef size_t size, pieces = 0, total = 0
    cdef int bits
    while pieces * STREAM_BLOCK + LEAST_PIECE <= n:
        size = min(n - pieces * STREAM_BLOCK, <size_t>STREAM_BLOCK)
        bits = entropy_of(src + pieces * STREAM_BLOCK, size).bits
        if pieces and abs(bits - <int>(total // pieces)) >= UNLIKE:
            return pieces * STREAM_BLOCK
        pieces, total = pieces + 1, total + bits
    return n


cdef bint put_parts(Writer* sink, const uint8_t* limit, Part* part, const uint8_t* src, size_t n,
                    int order) noexcept nogil:
    """False if the parts pass `limit`, which takes data that does not shrink."""
    while n:
        part.size = part_size(src, n)
        if put_part(sink, limit, part, src, LAST if part.size == n else INNER, order) == TOO_LONG:
            return False
        src += part.size
        n -= part.size
    return True


cdef bint encode_contexts(Writer* sink, const uint8_t* src, size_t n, int order, uint8_t* memory) noexcept nogil:
    """Writes at most stream_bound(n) bytes. False if they are a plain stream, because context does not pay."""
    cdef Writer start = sink[0]
    cdef const uint8_t* limit = sink.at + stream_bound(n)
    cdef Part part
    part.scratch = <Scratch*>memory
    part.woven = memory + round_up(sizeof(Scratch), 64)
    part.lists = part.woven + buffer_size(n)
    part.trial = part.lists + lists_room(n)
    part.counters = part.lists + <size_t>MAX_ENTRIES
    if n > STREAM_BLOCK and put_parts(sink, limit, &part, src, n, order):
        return True
    sink[0], part.size = start, n
    return put_part(sink, limit, &part, src, ALONE, order) == IN_CONTEXT
