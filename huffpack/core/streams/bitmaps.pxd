from libc.stdint cimport uint8_t

from huffpack.core.base cimport kernels
from huffpack.core.base.payload cimport LONGEST_RUN, Reader, Writer
from huffpack.core.streams.groups cimport MAX_DEPTH, GroupTree


cdef enum:
    MAX_CODED = LONGEST_RUN  # symbols in one call
    STACK_SIZE = MAX_CODED + (MAX_DEPTH + 2) * (kernels.MARGIN + kernels.STEP)
    # The last term keeps reads in bounds even if another thread changes a bitmap between its count and its merge.
    BITMAPS_SCRATCH = 2 * STACK_SIZE + MAX_CODED


cdef bint encode_bitmaps(Writer* sink, const uint8_t* limit, const GroupTree* tree, const uint8_t* rank_of,
                         unsigned ranks, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil
cdef bint decode_bitmaps(Reader* source, const GroupTree* tree, uint8_t* dst, size_t n, uint8_t* scratch) noexcept nogil
