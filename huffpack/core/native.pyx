"""Fills the table of functions that include/huffpack.h declares."""

from cpython.pycapsule cimport PyCapsule_New
from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

cimport huffpack_api as c
from huffpack.core.base cimport status
from huffpack.core.base.payload cimport Workspace
from huffpack.core.frames cimport framing
from huffpack.core.frames.blocks cimport Block, is_base_note
from huffpack.core.frames.writer cimport MAX_ORDER, Input, Method, encode_frame, frame_bound
from huffpack.core.matches.levels cimport MAX_LEVEL


cdef c.huffpack_status public_status(status.Status result) noexcept nogil:
    if result == status.OK:
        return c.HUFFPACK_OK
    if result == status.TRUNCATED:
        return c.HUFFPACK_TRUNCATED
    if result == status.NEWER_VERSION or result == status.NEWER_BLOCK:
        return c.HUFFPACK_NEWER
    if result == status.NO_BASE:
        return c.HUFFPACK_NEEDS_BASE
    return c.HUFFPACK_NO_MEMORY if result == status.NO_MEMORY else c.HUFFPACK_DAMAGED


cdef const char* describe(c.huffpack_status result) noexcept nogil:
    if result == c.HUFFPACK_OK:
        return "success"
    if result == c.HUFFPACK_TRUNCATED:
        return "the compressed data is cut short"
    if result == c.HUFFPACK_DAMAGED:
        return "the data is damaged, or is not huffpack data"
    if result == c.HUFFPACK_NEWER:
        return "a newer huffpack is needed, or the data is damaged"
    if result == c.HUFFPACK_NEEDS_BASE:
        return "the data needs the base that it was compressed against"
    if result == c.HUFFPACK_NO_ROOM:
        return "the output buffer is too small"
    return "out of memory" if result == c.HUFFPACK_NO_MEMORY else "invalid argument"


cdef c.huffpack_context* new_context() noexcept nogil:
    return <c.huffpack_context*>calloc(1, sizeof(Workspace))


cdef void free_context(c.huffpack_context* context) noexcept nogil:
    if context:
        free((<Workspace*>context).memory)
    free(context)


cdef c.huffpack_status compress(c.huffpack_context* context, const void* src, size_t size, int order, void* dst,
                                size_t capacity, size_t* written) noexcept nogil:
    return compress_at_level(context, src, size, order, 0, dst, capacity, written)


cdef c.huffpack_status compress_at_level(c.huffpack_context* context, const void* src, size_t size, int order,
                                         int level, void* dst, size_t capacity, size_t* written) noexcept nogil:
    if not (0 <= order <= MAX_ORDER and 0 <= level <= MAX_LEVEL):
        return c.HUFFPACK_BAD_ARGUMENT
    if capacity < size or capacity < frame_bound(size):
        return c.HUFFPACK_NO_ROOM
    cdef Workspace own = Workspace(NULL, 0)
    cdef Method method
    memset(&method, 0, sizeof(Method))
    method.order, method.level = order, level
    cdef Input source = Input(<const uint8_t*>src, size, is_live=True)
    cdef status.Status result = encode_frame(
        <Workspace*>context if context else &own, &method, source, 0, <uint8_t*>dst, written
    )
    free(own.memory)
    return public_status(result)


cdef inline framing.Cursor cursor_over(const void* src, size_t size) noexcept nogil:
    return framing.Cursor(<const uint8_t*>src, <const uint8_t*>src + size, framing.BETWEEN_FRAMES)


cdef c.huffpack_status decompressed_size(const void* src, size_t size, uint64_t* original_size) noexcept nogil:
    cdef framing.Cursor cursor = cursor_over(src, size)
    return public_status(framing.scan_all(&cursor, original_size))


cdef c.huffpack_status decompress(c.huffpack_context* context, const void* src, size_t size, void* dst, size_t capacity,
                                  size_t* written) noexcept nogil:
    cdef uint64_t original_size
    cdef c.huffpack_status scanned = decompressed_size(src, size, &original_size)
    if scanned != c.HUFFPACK_OK:
        return scanned
    if original_size > capacity:
        return c.HUFFPACK_NO_ROOM
    cdef Workspace own = Workspace(NULL, 0)
    cdef framing.Cursor cursor = cursor_over(src, size)
    cdef status.Status result = framing.decode_blocks(
        <Workspace*>context if context else &own, &cursor, cursor.end, <uint8_t*>dst, original_size
    )
    free(own.memory)
    written[0] = original_size if result == status.OK else 0
    return public_status(result)


cdef const char* needed_base(const void* src, size_t size, size_t* length) noexcept nogil:
    cdef framing.Cursor cursor = cursor_over(src, size)
    cdef Block block
    while framing.next_block(&cursor, &block) == status.OK:
        if is_base_note(&block):
            length[0] = block.stored - 1
            return <const char*>block.start + block.header_size + 1
    return NULL


cdef c.huffpack_api table
table.version = c.HUFFPACK_API_VERSION
table.new_context = new_context
table.free_context = free_context
table.compress_bound = frame_bound
table.compress = compress
table.decompressed_size = decompressed_size
table.decompress = decompress
table.describe = describe
table.compress_at_level = compress_at_level
table.needed_base = needed_base
API = PyCapsule_New(&table, c.HUFFPACK_CAPSULE, NULL)
