"""Cuts input into blocks, chooses the type of each, and makes frames of them.

Input is taken a *unit* at a time, and no unit depends on another, so the bytes are the same however threads or writes
divide the units among them. At level 0 a unit is one block. Above it, a unit becomes either one block with matches, or
the blocks that it would be without them, whichever is shorter.
"""

from libc.stdint cimport uint32_t, uintptr_t
from libc.string cimport memcpy, memset

from huffpack.core.base.kernels cimport MARGIN, kernel
from huffpack.core.base.payload cimport SPARE_SIZE, Upcoming, Writer, reserve, round_up
from huffpack.core.base.status cimport NO_MEMORY, OK
from huffpack.core.contexts.encoder cimport context_block_size, context_encoder_scratch, encode_contexts
from huffpack.core.elements.block cimport elements_block_size, encode_elements
from huffpack.core.elements.format cimport elements_scratch
from huffpack.core.frames cimport framing
from huffpack.core.frames.blocks cimport (
    BYTES,
    CONTEXTS,
    ELEMENTS,
    MATCHES,
    MAX_FRAMING,
    Block,
    close_block,
    make_final,
    open_block,
)
from huffpack.core.frames.framing cimport ENTRY_SIZE, HEAD_SIZE, Cursor, Ledger
from huffpack.core.matches.encoder cimport encode_matches, match_block_size, match_encoder_scratch
from huffpack.core.streams.encoder cimport encode_stream
from huffpack.core.streams.format cimport STREAM_BLOCK, STREAM_SCRATCH, stream_bound


# Bytes that no longer change, on their way into blocks.
cdef struct Unit:
    const Method* method
    const uint8_t* src
    size_t size
    uint64_t position
    bint has_crc
    uint32_t crc
    Upcoming upcoming
    uint8_t* scratch


cdef size_t block_size(const Method* method) noexcept nogil:
    """The bytes in a block without matches."""
    if method.layout.width:
        return elements_block_size(&method.layout)
    return context_block_size(method.order) if method.order else STREAM_BLOCK


cdef size_t unit_size(const Method* method) noexcept nogil:
    cdef size_t size = block_size(method)
    return max(match_block_size(method.level) // size, 1) * size if method.level else size


cdef size_t frame_bound(size_t n) noexcept nogil:
    """The room that encode_frame() or encode_blocks() needs for n bytes. The result is shorter."""
    return HEAD_SIZE + stream_bound(n) + n // 4096 + ENTRY_SIZE + 2 * MAX_FRAMING + MARGIN


cdef size_t scratch_size(const Method* method, size_t n) noexcept nogil:
    cdef size_t block = min(n, block_size(method))
    cdef size_t needed = context_encoder_scratch(block, method.order) if method.order else STREAM_SCRATCH
    if method.layout.width:
        needed = elements_scratch(block)
    return SPARE_SIZE + max(needed, match_encoder_scratch(n, method.level) if method.level else 0)


cdef inline uint32_t crc_of(const Unit* unit, size_t start, size_t size) noexcept nogil:
    return unit.crc if unit.has_crc and size == unit.size else kernel.crc32c(0, unit.src + start, size)


cdef size_t put_block(Unit* unit, size_t start, size_t size, uint8_t* dst) noexcept nogil:
    """Writes some of the unit as one block without matches. Returns its length."""
    cdef const Method* method = unit.method
    cdef const uint8_t* src = unit.src + start
    cdef uint32_t content = crc_of(unit, start, size)
    cdef Block block
    block.type, block.position, block.size, block.is_final = BYTES, unit.position + start, size, False
    cdef Writer sink = open_block(&block, stream_bound(size), dst)
    sink.upcoming = &unit.upcoming
    if method.layout.width and encode_elements(&sink, src, size, &method.layout, method.level, unit.scratch):
        block.type = ELEMENTS
    elif not method.order:
        encode_stream(&sink, src, size, unit.scratch)
    elif encode_contexts(&sink, src, size, method.order, unit.scratch):
        block.type = CONTEXTS
    close_block(&block, content, sink, dst)
    return block.length


cdef size_t put_without_matches(Unit* unit, uint8_t* dst) noexcept nogil:
    cdef size_t start = 0, length = 0, step = block_size(unit.method)
    while start < unit.size or not length:
        length += put_block(unit, start, min(unit.size - start, step), dst + length)
        start += step
    return length


cdef size_t put_with_matches(Unit* unit, uint8_t* dst, size_t* without_matches) noexcept nogil:
    """Returns 0 if matches are of no use."""
    cdef Block block
    block.type, block.position, block.size, block.is_final = MATCHES, unit.position, unit.size, False
    cdef Writer sink = open_block(&block, unit.size, dst)
    sink.upcoming = &unit.upcoming
    if not encode_matches(&sink, unit.size, unit.src, unit.size, unit.method.level, unit.scratch, without_matches):
        return 0
    close_block(&block, crc_of(unit, 0, unit.size), sink, dst)
    return block.length


cdef size_t put_unit(Unit* unit, uint8_t* dst, uint8_t* aside) noexcept nogil:
    cdef size_t estimate, other
    cdef size_t length = put_with_matches(unit, dst, &estimate) if unit.method.level else 0
    if not length:
        return put_without_matches(unit, dst)
    # Contexts and elements can do far better than the estimate, and one stream hardly can.
    if length < estimate - estimate // 16 and not (unit.method.order or unit.method.layout.width):
        return length
    other = put_without_matches(unit, aside)
    if other <= length:
        memcpy(dst, aside, other)
    return min(other, length)


cdef Status encode_unit(Workspace* workspace, const Method* method, Input source, size_t size, uint64_t position,
                        uint8_t* dst, size_t* length) noexcept nogil:
    """Encodes the first `size` bytes. The check and the code must see the same ones, so live ones are read once."""
    cdef size_t copy_size = round_up(size, 64) + MARGIN if source.is_live else 0
    cdef size_t aside_size = round_up(frame_bound(size), 64) if method.level else 0
    cdef uint8_t* memory = reserve(workspace, copy_size + aside_size + scratch_size(method, size))
    if not memory:
        return NO_MEMORY
    cdef uintptr_t start = <uintptr_t>source.start
    cdef Unit unit
    unit.method, unit.src, unit.size, unit.position = method, source.start, size, position
    unit.upcoming = Upcoming(start + size, start + min(size + min(size, <size_t>STREAM_BLOCK * 4), source.size))
    unit.scratch, unit.has_crc = memory + copy_size + aside_size, source.is_live
    if source.is_live:
        unit.src, unit.crc = memory, kernel.copy_with_crc32c(source.start, size, memory)
    length[0] = put_unit(&unit, dst, memory + copy_size)
    return OK


cdef Status encode_blocks(Workspace* workspace, const Method* method, Input source, uint64_t position, uint8_t* dst,
                          size_t* written) noexcept nogil:
    """Encodes the bytes from `position` of a frame on, as blocks that are not final."""
    cdef size_t size, length
    written[0] = 0
    while source.size:
        size = min(source.size, unit_size(method))
        if encode_unit(workspace, method, source, size, position, dst + written[0], &length) != OK:
            return NO_MEMORY
        source.start += size
        source.size -= size
        position += size
        written[0] += length
    return OK


cdef Status encode_frame(Workspace* workspace, const Method* method, Input source, size_t note_length, uint8_t* dst,
                         size_t* written) noexcept nogil:
    """A note block of `note_length` bytes may already be in its place, after the head.

    Input that is shorter than a unit, and gives one block, needs no index.
    """
    cdef uint8_t* end = dst + HEAD_SIZE + note_length
    cdef bint is_short = source.size < unit_size(method) and not note_length
    cdef Status status
    framing.write_head(dst)
    if is_short:
        status = encode_unit(workspace, method, source, source.size, 0, end, written)
    else:
        status = encode_blocks(workspace, method, source, 0, end, written)
    if status != OK:
        return status
    end += written[0]
    cdef Cursor cursor = Cursor(dst + HEAD_SIZE, end, 0), first = cursor
    cdef Block block
    if is_short and framing.next_block(&first, &block) == OK and first.at == end:
        make_final(&block, dst + HEAD_SIZE)
        written[0] = HEAD_SIZE + block.length
        return OK
    cdef Ledger ledger
    memset(&ledger, 0, sizeof(Ledger))
    while status == OK and cursor.at < end:
        status = framing.scan_block(&cursor, &ledger, &block)
    if status == OK:
        status = framing.write_index(&ledger, end, written)
        written[0] += end - dst
    framing.clear(&ledger)
    return status
