from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base.payload cimport Workspace, Writer
from huffpack.core.base.status cimport Status


# 5 and 9 stay unassigned: a frozen sample uses 5 for a type from the future, and 9 would read as a frame's head.
cdef enum BlockType:
    UNREAD = -1  # the header has not been parsed
    SHORT_INDEX = 0
    BYTES = 1
    CONTEXTS = 2
    ELEMENTS = 3
    NOTE = 4
    INDEX = 6
    MATCHES = 7
    DELTAS = 8

cdef enum:
    MAX_BLOCK = 1 << 23  # original bytes
    MAX_STORED = MAX_BLOCK + (1 << 16)  # payload bytes, in any block but an index
    FIELD_SHIFT = 5  # in a block's first byte, its kind
    FINAL = 0x80  # likewise
    CHECK_SIZE = 4
    MAX_HEADER = 9
    MAX_BACKLINK = 5
    MAX_FRAMING = MAX_HEADER + CHECK_SIZE + MAX_BACKLINK
    BASE_TAG = 0x42  # "B", the first byte of a note that describes a base

cdef struct Block:
    const uint8_t* start
    uint64_t position  # of its original bytes in the frame's
    size_t length  # all told
    size_t header_size
    size_t size
    size_t stored
    uint32_t check
    BlockType type
    bint is_final
    const uint8_t* partner  # which DELTAS need in order to decode; see partners.pyx


cdef inline size_t field_size(uint8_t kind) noexcept nogil:
    return (kind >> FIELD_SHIFT & 3) + 1


cdef inline bint is_index(BlockType type) noexcept nogil:
    return type == INDEX or type == SHORT_INDEX


# Its first byte of payload must be at hand.
cdef inline bint is_base_note(const Block* block) noexcept nogil:
    return block.type == NOTE and block.stored and block.start[block.header_size] == BASE_TAG


cdef Writer open_block(Block* block, size_t most_stored, uint8_t* dst) noexcept nogil
cdef void close_block(Block* block, uint32_t content, Writer sink, uint8_t* dst) noexcept nogil
cdef void make_final(Block* block, uint8_t* dst) noexcept nogil
cdef void wrap_description(const uint8_t* payload, Block* block, uint8_t* dst) noexcept nogil
cdef Status parse_block(const uint8_t* src, size_t available, Block* block) noexcept nogil
cdef size_t final_length(const uint8_t* end) noexcept nogil
cdef Status decode_unchecked(Workspace* workspace, const Block* block, const uint8_t* readable, uint8_t* dst,
                             uint32_t* check, size_t* written) noexcept nogil
cdef Status decode_block(Workspace* workspace, const Block* block, const uint8_t* readable, uint8_t* dst) noexcept nogil
