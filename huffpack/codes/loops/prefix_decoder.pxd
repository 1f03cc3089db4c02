from libc.stdint cimport int16_t, uint8_t, uint32_t, uint64_t

from huffpack.codes.loops.bitio cimport BitSource

ctypedef fused item_t:
    uint8_t  # what `byte_of` says of a symbol
    uint32_t  # its number

cdef enum:
    RUN_WIDTH = 11  # bits that one look-up in a table of runs decodes
    WIDEST_ROOT = 18


cdef struct Decoding:
    const uint64_t* table  # from build_table
    unsigned width  # of its root, up to WIDEST_ROOT
    uint64_t shortest  # of the codewords' lengths
    uint32_t escape  # a symbol number at which decoding stops
    # Only for decoding to bytes:
    const int16_t* byte_of  # for each symbol, a byte or -1
    const uint64_t* runs  # from build_runs


cdef void build_runs(const Decoding* code, uint64_t* runs) noexcept nogil
cdef size_t decode_items(const Decoding* code, BitSource* source, item_t* out, size_t limit) noexcept nogil
