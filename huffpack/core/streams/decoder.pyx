"""Decodes a stream, chunk by chunk ("Streams" in docs/format.md). Every function is False on an invalid payload."""

from libc.string cimport memcpy, memset

from huffpack.core.base.kernels cimport MARGIN, STEP, kernel
from huffpack.core.base.payload cimport is_sealed, take, take_description
from huffpack.core.streams.bitmaps cimport MAX_CODED, decode_bitmaps
from huffpack.core.streams.format cimport (
    CONSTANT,
    MAX_NESTING,
    MAX_SPARSE,
    MODE_BITS,
    NEW_TREE,
    RAW,
    SAME_TREE,
    SIZE_UNIT,
    SPARSE,
    SPARSE_SCRATCH,
)
from huffpack.core.streams.groups cimport GroupTree, read_table


cdef bint decode_sparse(Reader* source, uint8_t* dst, size_t n, uint8_t* scratch, int nesting) noexcept nogil:
    cdef uint8_t* mask = scratch
    cdef uint8_t* others = mask + MAX_SPARSE // 8 + MARGIN
    cdef uint8_t tail[STEP + MARGIN]
    cdef size_t whole = n - n % STEP, mask_size = (n + 7) // 8
    cdef const uint8_t* symbol = take_description(source, 1)
    if not symbol or n > MAX_SPARSE or nesting == MAX_NESTING:
        return False
    if not decode_nested(source, mask, mask_size, scratch + SPARSE_SCRATCH, nesting + 1) or not is_sealed(mask, n):
        return False
    cdef size_t before_tail = kernel.count(mask, whole // 8)
    cdef size_t count = before_tail + kernel.count(mask + whole // 8, mask_size - whole // 8)
    if not decode_nested(source, others, count, scratch + SPARSE_SCRATCH, nesting + 1):
        return False
    kernel.spread(mask, whole, symbol[0], others, dst)
    kernel.spread(mask + whole // 8, n - whole, symbol[0], others + before_tail, tail)
    memcpy(dst + whole, tail, n - whole)
    return True


cdef bint decode_nested(Reader* source, uint8_t* dst, size_t left, uint8_t* scratch, int nesting) noexcept nogil:
    cdef GroupTree tree
    cdef bint has_tree = False
    cdef const uint8_t* taken
    cdef size_t n
    cdef int mode
    while left:
        taken = take_description(source, 1)
        if not taken:
            return False
        mode = taken[0] & (1 << MODE_BITS) - 1
        n = (taken[0] >> MODE_BITS) * <size_t>SIZE_UNIT
        if n >= left:
            return False
        n = n or left
        if mode == RAW:
            taken = take(source, n)
            if not taken:
                return False
            memcpy(dst, taken, n)
        elif mode == CONSTANT:
            taken = take_description(source, 1)
            if not taken:
                return False
            memset(dst, taken[0], n)
        elif mode == NEW_TREE or mode == SAME_TREE:
            if mode == NEW_TREE:
                has_tree = read_table(source, &tree)
            if not has_tree or n > MAX_CODED or not decode_bitmaps(source, &tree, dst, n, scratch):
                return False
        elif mode != SPARSE or not decode_sparse(source, dst, n, scratch, nesting):
            return False
        dst += n
        left -= n
        source.written += n
    return True


cdef bint decode_stream(Reader* source, uint8_t* dst, size_t n, uint8_t* scratch) noexcept nogil:
    """Writes exactly n bytes, using STREAM_SCRATCH."""
    return decode_nested(source, dst, n, scratch, 0)
