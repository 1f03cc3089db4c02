from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from huffpack.core.base.payload cimport Workspace
from huffpack.core.base.status cimport Status
from huffpack.core.frames.blocks cimport Block


cdef enum:
    HEAD_SIZE = 5
    SPAN = 1 << 22  # an index entry closes once it has this many bytes, original or stored
    DIGEST_SIZE = 4
    SHORT_ENTRY_SIZE = 8  # a span's length and size
    ENTRY_SIZE = SHORT_ENTRY_SIZE + DIGEST_SIZE
    BETWEEN_FRAMES = -1

# The index of the blocks so far. A writer stores it; a reader builds its own and compares. Starts zeroed.
cdef struct Ledger:
    uint8_t* entries
    size_t spans  # that have an entry
    size_t capacity
    uint32_t span_length
    uint32_t span_size
    uint32_t digest
    uint64_t position
    bint partial  # a reader entered in mid-frame, so only the digest is whole

# A place in compressed data.
cdef struct Cursor:
    const uint8_t* at
    const uint8_t* end
    int64_t position  # in the frame's original bytes, or BETWEEN_FRAMES


cdef void write_head(uint8_t* dst) noexcept nogil
cdef Status check_head(const uint8_t* src, size_t available) noexcept nogil
cdef uint32_t extend_digest(uint32_t digest, uint32_t check) noexcept nogil
cdef uint32_t stated_digest(const Block* index) noexcept nogil
cdef uint64_t stated_size(const Block* index) noexcept nogil
cdef Status record(Ledger* ledger, size_t length, size_t size, uint32_t check) noexcept nogil
cdef size_t index_bound(const Ledger* ledger) noexcept nogil
cdef Status write_index(Ledger* ledger, uint8_t* dst, size_t* written) noexcept nogil
cdef Status check_index(Ledger* ledger, const Block* index) noexcept nogil
cdef void clear(Ledger* ledger) noexcept nogil

cdef Status next_block(Cursor* cursor, Block* block) noexcept nogil
cdef Status scan_block(Cursor* cursor, Ledger* ledger, Block* block) noexcept nogil
cdef Status scan_all(Cursor* cursor, uint64_t* size) noexcept nogil
cdef Status decode_blocks(Workspace* workspace, Cursor* cursor, const uint8_t* readable, uint8_t* dst,
                          size_t size) noexcept nogil
