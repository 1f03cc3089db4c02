"""Cuts input into units, finds their parts, and makes frames of their blocks.

Input is taken a *unit* at a time, and no unit depends on another, so the bytes are the same however threads or writes
divide the units among them. A unit falls into *parts* of plain bytes and of numbers, which units.pyx codes.
"""

from libc.stdlib cimport free, malloc
from libc.string cimport memset

from huffpack.core.base.kernels cimport MARGIN
from huffpack.core.base.payload cimport SPARE_SIZE, reserve, round_up
from huffpack.core.base.status cimport NO_MEMORY, OK
from huffpack.core.contexts.encoder cimport context_encoder_scratch
from huffpack.core.detection.npy cimport StatedArray, read_npy_header, stated_parts
from huffpack.core.detection.parts cimport MAX_PARTS, SEARCHED, Part, find_parts
from huffpack.core.detection.repeats cimport REPEATS_SCRATCH
from huffpack.core.elements.block cimport LONGEST_LEAD, elements_block_size
from huffpack.core.elements.format cimport PREDICTION_LEVEL, elements_scratch
from huffpack.core.frames cimport framing
from huffpack.core.frames.blocks cimport MAX_FRAMING, Block, make_final
from huffpack.core.frames.framing cimport ENTRY_SIZE, HEAD_SIZE, Cursor, Ledger
from huffpack.core.frames.units cimport DRAWING_LEVEL, Unit, count_numbers, plain_block_size, put_unit
from huffpack.core.matches.encoder cimport match_block_size, match_encoder_scratch
from huffpack.core.streams.format cimport STREAM_SCRATCH, stream_bound


cdef size_t unit_size(const Method* method) noexcept nogil:
    cdef size_t size = max(plain_block_size(method.order), <size_t>SEARCHED)
    if method.layout.width:
        size = elements_block_size(&method.layout)
    return max(match_block_size(method.level) // size, 1) * size if method.level else size


cdef size_t frame_bound(size_t n) noexcept nogil:
    """The room that encode_frame() or encode_blocks() needs for n bytes. The result is shorter.

    A part takes up to 16 bytes of framing, and there is at most one in every 4,096 bytes.
    """
    return HEAD_SIZE + stream_bound(n) + n // 200 + ENTRY_SIZE + 2 * MAX_FRAMING + MARGIN


cdef size_t scratch_size(const Method* method, size_t n, bint has_numbers) noexcept nogil:
    cdef size_t needed = STREAM_SCRATCH
    if method.order:
        needed = context_encoder_scratch(min(n, plain_block_size(method.order)), method.order)
    if has_numbers:
        needed = max(needed, elements_scratch(min(n, <size_t>SEARCHED)), <size_t>REPEATS_SCRATCH)
    if has_numbers and method.level >= PREDICTION_LEVEL:
        needed = max(needed, match_encoder_scratch(n, DRAWING_LEVEL))
    return SPARE_SIZE + max(needed, match_encoder_scratch(n, method.level) if method.level else 0)


cdef size_t list_parts(const Unit* unit, Part* parts) noexcept nogil:
    """Returns how many there are: at least one."""
    cdef size_t i, found, size, start = 0, count = 0
    cdef uint64_t position
    if unit.method.layout.width:
        memset(parts, 0, sizeof(Part))
        parts.size, parts.plain_size, parts.layout = unit.size, <size_t>-1, unit.method.layout
        return 1
    cdef const StatedArray* stated = &unit.method.stated
    while start < unit.size or not count:
        size, position = min(unit.size - start, <size_t>SEARCHED), unit.position + start
        if stated.layout.width and position + size <= stated.end and size > LONGEST_LEAD:
            found = stated_parts(stated, position, size, parts + count)
        else:
            found = find_parts(unit.source.start + start, size, position, unit.method.level, parts + count)
        for i in range(count, count + found):
            parts[i].start += start
        start, count = start + SEARCHED, count + found
    return count


cdef bint make_room(Unit* unit, Workspace* workspace, bint has_numbers) noexcept nogil:
    cdef size_t copy_size = round_up(unit.size, 64) + MARGIN if unit.source.is_live else 0
    cdef size_t aside_size = round_up(frame_bound(unit.size), 64) if unit.method.level or has_numbers else 0
    unit.copy = reserve(workspace, copy_size + 2 * aside_size + scratch_size(unit.method, unit.size, has_numbers))
    if not unit.copy:
        return False
    unit.group_aside, unit.part_aside = unit.copy + copy_size, unit.copy + copy_size + aside_size
    unit.scratch = unit.part_aside + aside_size
    return True


cdef Status encode_unit(Workspace* workspace, const Method* method, Input source, size_t size, uint64_t position,
                        uint8_t* dst, size_t* length) noexcept nogil:
    """Encodes the first `size` bytes. The parts of a long unit would be too many for a thread's stack."""
    cdef Part few[MAX_PARTS]
    cdef Part* parts = <Part*>malloc((size // SEARCHED + 1) * sizeof(few)) if size > SEARCHED else &few[0]
    if not parts:
        return NO_MEMORY
    cdef Unit unit
    unit.method, unit.source, unit.size, unit.position, unit.repeats = method, source, size, position, 0
    cdef size_t count = list_parts(&unit, parts)
    cdef bint has_room = make_room(&unit, workspace, count_numbers(parts, parts + count) > 0)
    if has_room:
        length[0] = put_unit(&unit, parts, count, dst)
    if size > SEARCHED:
        free(parts)
    return OK if has_room else NO_MEMORY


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
    cdef Method informed = method[0]
    informed.stated = read_npy_header(source.start, source.size)
    framing.write_head(dst)
    if is_short:
        status = encode_unit(workspace, &informed, source, source.size, 0, end, written)
    else:
        status = encode_blocks(workspace, &informed, source, 0, end, written)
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
