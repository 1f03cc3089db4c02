"""Decodes context-coded blocks (docs/format-contexts.md). Every function is False on an invalid payload."""

from libc.string cimport memset

from huffpack.core.base.kernels cimport MARGIN, kernel
from huffpack.core.base.payload cimport is_sealed, read_number, take
from huffpack.core.contexts.format cimport (
    AT_ONCE,
    BYTE_SET,
    CONTEXT_COUNT,
    LEAST_ORDER_2,
    MAX_CLASSES,
    MAX_LANES,
    MAX_TILE,
    ORDER_BITS,
    USUAL_LANES,
    has_bit,
    list_members,
    next_place,
    weave,
)
from huffpack.core.streams.decoder cimport decode_stream
from huffpack.core.streams.format cimport STREAM_SCRATCH


cdef struct Model:
    int order
    size_t lanes
    size_t tile_size
    size_t classes
    size_t sizes[MAX_CLASSES]  # of the lists
    uint8_t class_of[CONTEXT_COUNT]

cdef struct Scratch:
    uint8_t streams[STREAM_SCRATCH]
    uint8_t tile[2 * MAX_LANES + MAX_TILE]
    Model model
    uint8_t lists[1]  # and twice the block more: a forged model may run a whole part past the end of its last list


cdef size_t context_decoder_scratch(size_t n) noexcept nogil:
    return sizeof(Scratch) + 2 * n + MARGIN


cdef bint read_classes(Reader* source, uint8_t* classes, size_t n, Scratch* scratch) noexcept nogil:
    cdef uint8_t highest = 0
    cdef size_t i
    if not decode_stream(source, classes, n, scratch.streams):
        return False
    for i in range(n):
        highest = max(highest, classes[i])
    return highest < scratch.model.classes


cdef bint read_exceptions(Reader* source, Scratch* scratch) noexcept nogil:
    """Widens the classes of the 256 last bytes to those of all pairs."""
    cdef uint8_t* class_of = scratch.model.class_of
    cdef uint8_t* marks = scratch.tile
    cdef uint8_t* classes = marks + CONTEXT_COUNT // 8 + MARGIN
    cdef uint8_t rows[256]
    cdef uint8_t columns[256]
    cdef size_t row, column, context, place = 0
    cdef bint is_marked
    cdef const uint8_t* sets = take(source, 2 * BYTE_SET)
    if not sets:
        return False
    cdef size_t height = list_members(sets, rows), width = list_members(sets + BYTE_SET, columns)
    cdef size_t marks_size = (height * width + 7) // 8
    if not decode_stream(source, marks, marks_size, scratch.streams) or not is_sealed(marks, height * width):
        return False
    if not read_classes(source, classes, kernel.count(marks, marks_size), scratch):
        return False
    for row in reversed(range(256)):
        memset(class_of + 256 * row, class_of[row], 256)
    for row in range(height):
        for column in range(width):
            context, is_marked = rows[row] << 8 | columns[column], has_bit(marks, place)
            class_of[context] ^= (class_of[context] ^ classes[0]) & -is_marked
            classes += is_marked
            place += 1
    return True


cdef bint read_model(Reader* source, size_t n, Scratch* scratch) noexcept nogil:
    cdef Model* model = &scratch.model
    cdef size_t i, lane_size
    cdef Reader start = source[0]
    cdef const uint8_t* counts = take(source, 2)
    if not counts or not read_number(source, &lane_size):
        return False
    model.classes, model.lanes = counts[0] + 1, counts[1] + 1
    if not 0 < lane_size <= MAX_TILE // model.lanes or not read_classes(source, model.class_of, 256, scratch):
        return False
    model.tile_size = model.lanes * lane_size
    if model.order == 2 and (n < LEAST_ORDER_2 or not read_exceptions(source, scratch)):
        return False
    for i in range(model.classes - 1):
        if not read_number(source, model.sizes + i) or model.sizes[i] > n:
            return False
        n -= model.sizes[i]
    model.sizes[model.classes - 1] = n
    # Every stored byte of a model is description. The source may have moved to its spare, so count from the end.
    source.description = kernel.crc32c(start.description, start.at, (start.end - start.at) - (source.end - source.at))
    return True


cdef inline void gather(uint8_t* at, size_t n, size_t lanes, int order, const uint8_t* class_of,
                        uint8_t** cursors) noexcept nogil:
    """Fills a woven tile from the lists."""
    cdef uint8_t* end = at + n
    cdef uint8_t* places[AT_ONCE]
    cdef size_t i
    for _ in range(n // AT_ONCE if lanes == USUAL_LANES else 0):
        for i in range(AT_ONCE):
            places[i] = next_place(at + i, USUAL_LANES, order, class_of, cursors)
        for i in range(AT_ONCE):
            at[i] = places[i][0]
        at += AT_ONCE
    while at < end:
        at[0] = next_place(at, lanes, order, class_of, cursors)[0]
        at += 1


cdef bint decode_lists(Reader* source, uint8_t* dst, size_t n, Scratch* scratch) noexcept nogil:
    cdef const Model* model = &scratch.model
    cdef uint8_t* cursors[MAX_CLASSES]
    cdef uint8_t* end = scratch.lists
    cdef uint8_t* tile = scratch.tile + 2 * MAX_LANES
    cdef size_t i, size, done = 0
    for i in range(model.classes):
        if not decode_stream(source, end, model.sizes[i], scratch.streams):
            return False
        cursors[i] = end
        end += model.sizes[i]
    memset(scratch.tile, 0, 2 * MAX_LANES)
    while done < n:
        size = min(model.tile_size, n - done)
        if model.order == 1:
            gather(tile, size, model.lanes, 1, model.class_of, cursors)
        else:
            gather(tile, size, model.lanes, 2, model.class_of, cursors)
        weave(tile, size, model.lanes, True, dst + done)
        done += size
    for i in reversed(range(model.classes)):
        if cursors[i] != end:
            memset(dst, 0, n)  # what lay past the lists came from earlier calls
            return False
        end -= model.sizes[i]
    return True


cdef bint decode_contexts(Reader* source, uint8_t* dst, size_t n, uint8_t* memory) noexcept nogil:
    """Writes exactly n bytes."""
    cdef Scratch* scratch = <Scratch*>memory
    cdef size_t head, size
    while n:
        if not read_number(source, &head):
            return False
        size, scratch.model.order = head >> ORDER_BITS, head & (1 << ORDER_BITS) - 1
        if size >= n or scratch.model.order > 2:
            return False
        size = size or n
        if not scratch.model.order:
            if not decode_stream(source, dst, size, scratch.streams):
                return False
        elif not read_model(source, size, scratch) or not decode_lists(source, dst, size, scratch):
            return False
        dst += size
        n -= size
    return True
