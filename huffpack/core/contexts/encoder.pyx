"""Encodes blocks at order 1 and 2 (docs/format-contexts.md).

No estimate can tell what a stream will make of a list, so each part is really coded at every order up to the one asked
for, and the shortest result stays. Order 0 is coded in the very pieces that it would use as blocks, and order 1 does
the same whether or not order 2 follows. That is why a higher order is never larger. The trial of order 1 is skipped
only where a lower bound proves that it would lose.
"""

from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport fine_log2
from huffpack.core.base.kernels cimport MARGIN
from huffpack.core.base.payload cimport LONGEST_NUMBER, describe, put_number, round_up
from huffpack.core.contexts.classes cimport BIT, WHOLE, Classifier, Histogram
from huffpack.core.contexts.counts cimport (
    Part,
    Scratch,
    classify_bytes,
    classify_pairs,
    pairs_recur,
    tile_count,
    tile_size,
    tile_start,
    weave_and_count,
)
from huffpack.core.contexts.format cimport (
    AT_ONCE,
    BYTE_SET,
    CONTEXT_COUNT,
    LEAST_ORDER_2,
    MAX_CLASSES,
    ORDER_BITS,
    USUAL_LANES,
    list_members,
    next_place,
)
from huffpack.core.streams.encoder cimport DOMINANT_PERCENT, MAX_ONE_CODE, encode_counted, encode_stream
from huffpack.core.streams.format cimport STREAM_BLOCK, stream_bound


cdef enum:
    BLOCK_SIZE = 1 << 21  # enough to repay 256 tables
    LONGEST_MODEL = 2 * CONTEXT_COUNT
    LEAST_PART = 256  # bytes, below which a model cannot repay its map
    # A model and its lists are seldom shorter than LEAST_GAINFUL bytes, plus one for each BYTES_PER_HEADER of the part.
    # A part that is already stored in less is left alone.
    LEAST_GAINFUL = 32
    BYTES_PER_HEADER = 1 << 15
    LEAST_PIECE = STREAM_BLOCK // 4  # a shorter piece is not worth a model of its own, however unlike it is
    UNLIKE = 36  # a change, in 32nds of a bit a byte, that starts a new part

# A classification of a part's contexts. At order 2 it goes with the scratch's `class_of`.
cdef struct Model:
    int order
    bint is_counted  # whether the classifier holds the exact counts of these lists
    size_t classes
    size_t list_sizes[MAX_CLASSES]
    uint8_t last_class[256]


cdef size_t context_block_size(int order) noexcept nogil:
    return BLOCK_SIZE


cdef inline size_t buffer_size(size_t n) noexcept nogil:
    """Room for n bytes with their gaps, or for their streams and a model."""
    return round_up(n + n // 64 + LONGEST_MODEL + MARGIN, 64)


cdef size_t context_encoder_scratch(size_t n, int order) noexcept nogil:
    return round_up(sizeof(Scratch), 64) + 3 * buffer_size(n)


cdef void put_exceptions(Writer* sink, Scratch* scratch) noexcept nogil:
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
        differs = histogram.chosen != scratch.last_class[last]
        sink.at[last >> 3] |= differs << (last & 7)
        sink.at[BYTE_SET + (before >> 3)] |= differs << (before & 7)
    cdef size_t height = list_members(sink.at, rows), width = list_members(sink.at + BYTE_SET, columns)
    sink.at += 2 * BYTE_SET
    memset(marks, 0, (height * width + 7) // 8)
    for i in range(height):
        for j in range(width):
            classes[n] = scratch.class_of[rows[i] << 8 | columns[j]]
            differs = classes[n] != scratch.last_class[rows[i]]
            marks[place >> 3] |= differs << (place & 7)
            n += differs
            place += 1
    encode_stream(sink, marks, (place + 7) // 8, scratch.streams)
    encode_stream(sink, classes, n, scratch.streams)


cdef void classify_part(const Part* part, int order, Model* model) noexcept nogil:
    """Order 2 builds on order 1, and overwrites its counts."""
    if order == 1:
        classify_bytes(part, model.list_sizes)
    else:
        classify_pairs(part, model.list_sizes)
    model.order, model.classes = order, part.scratch.classifier.classes
    model.is_counted = part.scratch.classifier.share == WHOLE
    memcpy(model.last_class, part.scratch.last_class, 256)


cdef size_t least_length(const Classifier* classifier) noexcept nogil:
    """A lower bound on the lists, from their exact counts: one with a single plain code cannot beat its entropy."""
    cdef int64_t cost, total = 0
    cdef uint32_t size, count, most
    cdef size_t i, j
    for i in range(classifier.classes):
        size, most = classifier.totals[i], 0
        if size > MAX_ONE_CODE:
            continue
        cost = <int64_t>size * (fine_log2(size) - BIT // 32)  # less what the logarithms may be off by
        for j in range(classifier.alphabet_size):
            count = classifier.counts[i][classifier.alphabet[j]]
            cost -= <int64_t>count * fine_log2(count | (count == 0))
            most = max(most, count)
        if 100 * most < DOMINANT_PERCENT * size:
            total += cost
    return <size_t>(total // (8 * BIT))


cdef void put_model(Writer* sink, const Part* part, const Model* model) noexcept nogil:
    cdef Writer written = sink[0]
    cdef size_t i
    written.at[0], written.at[1] = <uint8_t>(model.classes - 1), <uint8_t>(part.lanes - 1)
    written.at += 2
    put_number(&written, part.tile_size // part.lanes)
    encode_stream(&written, model.last_class, 256, part.scratch.streams)
    if model.order == 2:
        put_exceptions(&written, part.scratch)
    for i in range(model.classes - 1):
        put_number(&written, model.list_sizes[i])
    describe(sink, written.at - sink.at)


cdef inline void scatter(const uint8_t* at, size_t n, size_t lanes, int order, const uint8_t* class_of,
                         uint8_t** cursors) noexcept nogil:
    """Deals a woven tile out to the lists."""
    cdef const uint8_t* end = at + n
    cdef uint8_t* places[AT_ONCE]
    cdef size_t i
    for _ in range(n // AT_ONCE if lanes == USUAL_LANES else 0):
        for i in range(AT_ONCE):
            places[i] = next_place(at + i, USUAL_LANES, order, class_of, cursors)
        for i in range(AT_ONCE):
            places[i][0] = at[i]
        at += AT_ONCE
    while at < end:
        next_place(at, lanes, order, class_of, cursors)[0] = at[0]
        at += 1


cdef bint put_lists(Writer* sink, const Part* part, const Model* model, const uint8_t* limit) noexcept nogil:
    """Writes a model and its lists. False unless they end before `limit`."""
    cdef Scratch* scratch = part.scratch
    cdef uint8_t* ends[MAX_CLASSES]
    cdef const uint32_t* counts
    cdef size_t i, size
    if model.classes == 1:
        return False
    put_model(sink, part, model)
    ends[0] = part.lists
    for i in range(1, model.classes):
        ends[i] = ends[i - 1] + model.list_sizes[i - 1]
    for i in range(tile_count(part)):
        if model.order == 1:
            scatter(tile_start(part, i), tile_size(part, i), part.lanes, 1, model.last_class, ends)
        else:
            scatter(tile_start(part, i), tile_size(part, i), part.lanes, 2, scratch.class_of, ends)
    for i in range(model.classes):
        size = model.list_sizes[i]
        counts = &scratch.classifier.counts[i][0] if model.is_counted else NULL
        if 0 < size <= MAX_ONE_CODE:
            encode_counted(sink, ends[i] - size, size, counts, scratch.streams)
        else:
            encode_stream(sink, ends[i] - size, size, scratch.streams)
        if sink.at >= limit:
            return False
    return True


cdef inline void adopt(Writer* sink, uint8_t* place, const uint8_t* start, Writer trial) noexcept nogil:
    """Continues from `place` with what a trial wrote from `start` on."""
    if place != start:
        memcpy(place, start, trial.at - start)
    sink[0] = Writer(place + (trial.at - start), trial.description, sink.upcoming)


cdef bint try_model(Writer* sink, Writer start, const Part* part, const Model* model, bint is_last) noexcept nogil:
    """Replaces what lies between `start` and `sink` by one part with this model, if that is shorter."""
    cdef Writer trial = Writer(part.trial, start.description, start.upcoming)
    put_number(&trial, (0 if is_last else part.size) << ORDER_BITS | model.order)
    if not put_lists(&trial, part, model, part.trial + (sink.at - start.at)):
        return False
    adopt(sink, start.at, part.trial, trial)
    return True


cdef bint improve(Writer* sink, Writer start, Part* part, const uint8_t* src, bint is_last, int highest) noexcept nogil:
    """Replaces what lies between `start` and `sink` by one part, if any order up to `highest` makes that shorter."""
    cdef Model first, second
    if part.size < LEAST_PART or <size_t>(sink.at - start.at) < LEAST_GAINFUL + part.size // BYTES_PER_HEADER:
        return False
    if not weave_and_count(part, src):
        return False
    classify_part(part, 1, &first)
    if highest == 1 or part.size < LEAST_ORDER_2 or not pairs_recur(part):
        return try_model(sink, start, part, &first, is_last)
    cdef size_t least = least_length(&part.scratch.classifier)
    classify_part(part, 2, &second)
    first.is_counted = False
    cdef bint improved = try_model(sink, start, part, &second, is_last)
    if <size_t>(sink.at - start.at) > least:
        improved |= try_model(sink, start, part, &first, is_last)
    return improved


cdef inline bint is_alike(size_t stored, size_t size, size_t earlier_stored, size_t earlier_size) noexcept nogil:
    """Whether a piece belongs with those before it, by their bits a byte at order 0."""
    cdef int gap = <int>(stored * 256 // size) - <int>(earlier_stored * 256 // earlier_size)
    return size < LEAST_PIECE or max(gap, -gap) < UNLIKE


cdef bint put_piece(Writer* sink, const uint8_t* limit, Part* part, const uint8_t* src, size_t n,
                    bint is_last) noexcept nogil:
    """Writes a part of order 0. False if it passes `limit`; where it might, it is tried elsewhere first."""
    cdef size_t room = limit - sink.at
    cdef uint8_t* start = sink.at if LONGEST_NUMBER + stream_bound(n) <= room else part.trial
    cdef Writer trial = Writer(start, sink.description, sink.upcoming)
    put_number(&trial, (0 if is_last else n) << ORDER_BITS)
    encode_stream(&trial, src, n, part.scratch.streams)
    if <size_t>(trial.at - start) > room:
        return False
    adopt(sink, sink.at, start, trial)
    return True


cdef bint put_parts(Writer* sink, Part* part, const uint8_t* src, size_t n, int order) noexcept nogil:
    """False if the parts do not fit the bound, which takes data that does not shrink at order 0."""
    cdef const uint8_t* limit = sink.at + stream_bound(n)
    cdef Writer start, before
    cdef size_t size
    while n:
        start, part.size = sink[0], 0
        while part.size < n:
            before, size = sink[0], min(n - part.size, <size_t>STREAM_BLOCK)
            if not put_piece(sink, limit, part, src + part.size, size, part.size + size == n):
                return False
            if part.size and not is_alike(sink.at - before.at, size, before.at - start.at, part.size):
                sink[0] = before
                break
            part.size += size
        improve(sink, start, part, src, part.size == n, order)
        src += part.size
        n -= part.size
    return True


cdef bint encode_contexts(Writer* sink, const uint8_t* src, size_t n, int order, uint8_t* memory) noexcept nogil:
    """Writes at most stream_bound(n) bytes. False if they are a plain stream, because context does not pay."""
    cdef Writer start = sink[0]
    cdef Part part
    part.scratch = <Scratch*>memory
    part.woven = memory + round_up(sizeof(Scratch), 64)
    part.lists = part.woven + buffer_size(n)
    part.trial = part.lists + buffer_size(n)
    if n > STREAM_BLOCK and put_parts(sink, &part, src, n, order):
        return True
    sink[0], part.size = start, n
    encode_stream(sink, src, n, part.scratch.streams)
    return improve(sink, start, &part, src, True, order)
