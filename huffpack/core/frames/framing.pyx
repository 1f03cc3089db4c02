"""Frames: the one parser, and the index ("Frames" in docs/format.md).

Reading takes two passes. A *scan* follows the headers, in order, and proves that no block is missing or out of place.
*Decoding* then checks the contents of any run of scanned blocks, in any order and on any thread.
"""

from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memset

from huffpack.core.base.bits cimport load32, store32
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.status cimport (
    BAD_HEADER,
    BAD_INDEX,
    NEWER_BLOCK,
    NEWER_VERSION,
    NO_MEMORY,
    NO_ROOM,
    NOT_AN_ARCHIVE,
    OK,
    TRUNCATED,
    UNENDED_FRAME,
)
from huffpack.core.frames.blocks cimport (
    INDEX,
    MAX_FRAMING,
    SHORT_INDEX,
    UNREAD,
    decode_block,
    is_index,
    parse_block,
    wrap_description,
)


cdef const char* HEAD = b"\x89HUF\x01"


cdef void write_head(uint8_t* dst) noexcept nogil:
    memcpy(dst, HEAD, HEAD_SIZE)


cdef Status check_head(const uint8_t* src, size_t available) noexcept nogil:
    if available and memcmp(src, HEAD, min(available, <size_t>HEAD_SIZE - 1)):
        return NOT_AN_ARCHIVE
    if available < HEAD_SIZE:
        return TRUNCATED
    return OK if src[HEAD_SIZE - 1] == HEAD[HEAD_SIZE - 1] else NEWER_VERSION


cdef uint32_t extend_digest(uint32_t digest, uint32_t check) noexcept nogil:
    """A *digest* is the CRC of the checks of a frame's blocks so far, so it vouches for every one of them."""
    cdef uint8_t stored_check[4]
    store32(stored_check, check)
    return kernel.crc32c(digest, stored_check, 4)


cdef uint32_t stated_digest(const Block* index) noexcept nogil:
    """The digest of the whole frame, with which both forms of index end."""
    return load32(index.start + index.header_size + index.stored - DIGEST_SIZE)


cdef uint64_t stated_size(const Block* index) noexcept nogil:
    """The original bytes of the whole frame."""
    cdef size_t i, entry_size = SHORT_ENTRY_SIZE if index.type == SHORT_INDEX else ENTRY_SIZE
    cdef uint64_t size = 0
    for i in range(index.stored // entry_size):
        size += load32(index.start + index.header_size + i * entry_size + 4)
    return size


cdef Status close_span(Ledger* ledger) noexcept nogil:
    """Makes an entry of the open span, if there is one."""
    cdef void* larger
    if not ledger.span_length:
        return OK
    if ledger.spans == ledger.capacity:
        larger = realloc(ledger.entries, (2 * ledger.capacity + 4) * ENTRY_SIZE)
        if not larger:
            return NO_MEMORY
        ledger.entries = <uint8_t*>larger
        ledger.capacity = 2 * ledger.capacity + 4
    cdef uint8_t* entry = ledger.entries + ledger.spans * ENTRY_SIZE
    store32(entry, ledger.span_length)
    store32(entry + 4, ledger.span_size)
    store32(entry + SHORT_ENTRY_SIZE, ledger.digest)
    ledger.spans += 1
    ledger.span_length = ledger.span_size = 0
    return OK


cdef Status record(Ledger* ledger, size_t length, size_t size, uint32_t check) noexcept nogil:
    ledger.digest = extend_digest(ledger.digest, check)
    ledger.span_length += length
    ledger.span_size += size
    ledger.position += size
    return close_span(ledger) if max(ledger.span_length, ledger.span_size) >= SPAN else OK


cdef inline size_t index_size(const Ledger* ledger, bint is_short) noexcept nogil:
    cdef size_t spans = ledger.spans + (ledger.span_length > 0)
    return spans * SHORT_ENTRY_SIZE + DIGEST_SIZE if is_short else spans * ENTRY_SIZE


cdef size_t index_bound(const Ledger* ledger) noexcept nogil:
    return index_size(ledger, False) + DIGEST_SIZE + MAX_FRAMING


cdef Status write_index(Ledger* ledger, uint8_t* dst, size_t* written) noexcept nogil:
    """Writes the block that ends the frame. Of one span both forms say the same, and more readers know the short."""
    cdef Block block
    cdef Status status = close_span(ledger)
    if status == OK:
        block.type = INDEX if ledger.spans > 1 else SHORT_INDEX
        block.is_final, block.position = True, ledger.position
        block.stored = index_size(ledger, block.type == SHORT_INDEX)
        wrap_description(ledger.entries if ledger.spans else <uint8_t*>&ledger.digest, &block, dst)
        written[0] = block.length
    return status


cdef inline bint has_expected_length(const Ledger* ledger, const Block* index) noexcept nogil:
    return index.stored >= DIGEST_SIZE and (
        ledger.partial or index.stored == index_size(ledger, index.type == SHORT_INDEX)
    )


cdef Status check_index(Ledger* ledger, const Block* index) noexcept nogil:
    """Holds the payload of an index to the blocks that were recorded."""
    if not has_expected_length(ledger, index) or stated_digest(index) != ledger.digest:
        return BAD_INDEX
    cdef Status status = close_span(ledger)
    cdef size_t i, entry_size = SHORT_ENTRY_SIZE if index.type == SHORT_INDEX else ENTRY_SIZE
    for i in range(0 if status != OK or ledger.partial else ledger.spans):
        if memcmp(ledger.entries + i * ENTRY_SIZE, index.start + index.header_size + i * entry_size, entry_size):
            return BAD_INDEX
    return status


cdef void clear(Ledger* ledger) noexcept nogil:
    free(ledger.entries)
    memset(ledger, 0, sizeof(Ledger))


cdef Status next_block(Cursor* cursor, Block* block) noexcept nogil:
    """Steps over the next block, and the frame's head if it is the first. The cursor moves only on success.

    After TRUNCATED, nothing more can be learnt until the data reaches block.start + block.length.
    """
    cdef const uint8_t* at = cursor.at
    cdef Status status
    if cursor.position == BETWEEN_FRAMES:
        block.start, block.length, block.type = at, HEAD_SIZE, UNREAD
        status = check_head(at, cursor.end - at)
        if status != OK:
            return status
        at += HEAD_SIZE
    status = parse_block(at, cursor.end - at, block)
    if status == NEWER_BLOCK and check_head(at, cursor.end - at) == OK:
        return UNENDED_FRAME
    if status == OK:
        block.position = max(cursor.position, 0)
        cursor.at = at + block.length
        cursor.position = BETWEEN_FRAMES if block.is_final else block.position + block.size
    return status


cdef Status scan_block(Cursor* cursor, Ledger* ledger, Block* block) noexcept nogil:
    """next_block(), which also holds the frame to its index."""
    cdef Cursor after = cursor[0]
    cdef Status status = next_block(&after, block)
    if status != OK and status != TRUNCATED:
        return status
    # An index of the wrong length is refused by its header, so that a reader never buffers more than it expects.
    if is_index(block.type) and not has_expected_length(ledger, block):
        return BAD_INDEX
    if status == TRUNCATED:
        return status

    if not block.is_final:
        status = record(ledger, block.length, block.size, block.check)
    elif is_index(block.type):
        status = check_index(ledger, block)
    else:
        # Only a frame of one block goes without an index.
        status = BAD_HEADER if block.position or ledger.span_length or ledger.spans else OK
    if status == OK:
        cursor[0] = after
        if block.is_final:
            clear(ledger)
    return status


cdef Status scan_all(Cursor* cursor, uint64_t* size) noexcept nogil:
    """Scans one or more whole frames, and gives their original size. On failure the cursor is at the fault."""
    cdef Block block
    cdef Ledger ledger
    cdef Status status
    memset(&ledger, 0, sizeof(Ledger))
    size[0] = 0
    while True:
        status = scan_block(cursor, &ledger, &block)
        if status != OK:
            break
        size[0] += block.size
        if block.is_final and cursor.at == cursor.end:
            break
    clear(&ledger)
    return status


cdef Status decode_blocks(Workspace* workspace, Cursor* cursor, const uint8_t* readable, uint8_t* dst,
                          size_t size) noexcept nogil:
    """Decodes scanned blocks into the `size` bytes that the scan gave. On failure the cursor is at the fault."""
    cdef Block block
    cdef Status status
    while cursor.at < cursor.end:
        status = next_block(cursor, &block)
        if status == OK:
            status = decode_block(workspace, &block, readable, dst) if block.size <= size else NO_ROOM
        if status != OK:
            cursor.at = block.start
            return status
        dst += block.size
        size -= block.size
    # Only data that changed since its scan can fall short.
    return BAD_HEADER if size else OK
