from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.detection.segments cimport MAX_SEGMENTS
from huffpack.core.elements.format cimport ElementLayout


cdef enum:
    SEARCHED = 1 << 20  # bytes that are searched together. They hold enough rows, and repay a vocabulary
    MAX_PARTS = MAX_SEGMENTS  # in that many

# Bytes of one kind. The width of the layout is 0 if they are plain.
cdef struct Part:
    size_t start
    size_t size
    size_t lead  # bytes before the first whole element
    size_t plain_size  # a low estimate of what one stream of the bytes would take
    bint is_stated  # the layout is a header's, not a guess
    ElementLayout layout
    ElementLayout rival  # what level 0 finds, if that is another layout. Only coding both shows which is better


cdef size_t find_parts(const uint8_t* src, size_t size, uint64_t position, int level, Part* parts) noexcept nogil
