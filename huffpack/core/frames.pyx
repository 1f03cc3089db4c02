"""Frames: the one parser, the one writer and the index ("Frames" in docs/format.md).

Reading takes two passes. A *scan* follows the headers, in order, and proves that no block is missing or out of place.
*Decoding* then checks the contents of any run of scanned blocks, in any order and on any thread.
"""

from libc.stdlib cimport free, realloc
from libc.string cimport memcmp, memcpy, memset

from huffpack.core.bits cimport store32
from huffpack.core.blocks cimport (
    BLOCK_TYPES,
    INDEX,
    MAX_FRAMING,
    block_bound,
    block_size,
    decode_block,
    encode_block,
    parse_block,
    wrap_description,
)
from huffpack.core.kernels cimport MARGIN, kernel
from huffpack.core.status cimport (
    BAD_HEADER,
    BAD_INDEX,
    NEWER_VERSION,
    NO_MEMORY,
    NO_ROOM,
    NOT_AN_ARCHIVE,
    OK,
    TRUNCATED,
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


cdef Status close_span(Ledger* ledger) noexcept nogil:
    """Makes an entry of the open span, if there is one, and puts the digest after the entries."""
    cdef void* larger
    if ledger.used + ENTRY_SIZE + DIGEST_SIZE > ledger.capacity:
        larger = realloc(ledger.entries, 2 * ledger.capacity + 64)
        if not larger:
            return NO_MEMORY
        ledger.entries = <uint8_t*>larger
        ledger.capacity = 2 * ledger.capacity + 64
    if ledger.span_length:
        store32(ledger.entries + ledger.used, ledger.span_length)
        store32(ledger.entries + ledger.used + 4, ledger.span_size)
        ledger.used += ENTRY_SIZE
        ledger.span_length = ledger.span_size = 0
    store32(ledger.entries + ledger.used, ledger.digest)
    return OK


cdef Status record(Ledger* ledger, size_t length, size_t size, uint32_t check) noexcept nogil:
    cdef uint8_t stored_check[4]
    store32(stored_check, check)
    ledger.digest = kernel.crc32c(ledger.digest, stored_check, 4)
    ledger.span_length += length
    ledger.span_size += size
    ledger.position += size
    return close_span(ledger) if max(ledger.span_length, ledger.span_size) >= SPAN else OK


cdef inline size_t index_size(const Ledger* ledger) noexcept nogil:
    return ledger.used + (ENTRY_SIZE if ledger.span_length else 0) + DIGEST_SIZE


cdef size_t index_bound(const Ledger* ledger) noexcept nogil:
    return index_size(ledger) + MAX_FRAMING


cdef Status write_index(Ledger* ledger, uint8_t* dst, size_t* written) noexcept nogil:
    """Writes the block that ends the frame."""
    cdef Block block
    cdef Status status = close_span(ledger)
    if status == OK:
        block.type, block.is_final, block.position, block.stored = INDEX, True, ledger.position, index_size(ledger)
        wrap_description(ledger.entries, &block, dst)
        written[0] = block.length
    return status


cdef void clear(Ledger* ledger) noexcept nogil:
    free(ledger.entries)
    memset(ledger, 0, sizeof(Ledger))


cdef size_t frame_bound(size_t n) noexcept nogil:
    """The room that encode_frame() or encode_blocks() needs for n bytes. The result is shorter."""
    return HEAD_SIZE + block_bound(n) + n // 4096 + ENTRY_SIZE + DIGEST_SIZE + MAX_FRAMING + MARGIN


cdef Status encode_blocks(Workspace* workspace, const Method* method, const uint8_t* src, size_t n, uint64_t position,
                          uint8_t* dst, size_t* written) noexcept nogil:
    """Encodes the bytes from `position` of a frame on, as blocks that are not final."""
    cdef Block block
    cdef Status status
    cdef size_t done = 0
    written[0] = 0
    while done < n:
        block.position, block.size, block.is_final = position + done, min(n - done, block_size(method)), False
        status = encode_block(workspace, method, src + done, &block, dst + written[0])
        if status != OK:
            return status
        done += block.size
        written[0] += block.length
    return OK


cdef Status encode_frame(Workspace* workspace, const Method* method, const uint8_t* src, size_t n, uint8_t* dst,
                         size_t* written) noexcept nogil:
    cdef Block block
    cdef Status status
    write_head(dst)
    if n < block_size(method):
        block.position, block.size, block.is_final = 0, n, True
        status = encode_block(workspace, method, src, &block, dst + HEAD_SIZE)
        written[0] = HEAD_SIZE + block.length
        return status

    cdef size_t length
    cdef Ledger ledger
    memset(&ledger, 0, sizeof(Ledger))
    status = encode_blocks(workspace, method, src, n, 0, dst + HEAD_SIZE, &length)
    cdef Cursor cursor = Cursor(dst + HEAD_SIZE, dst + HEAD_SIZE + length, 0)
    while status == OK and cursor.at < cursor.end:
        status = scan_block(&cursor, &ledger, &block)
    if status == OK:
        status = write_index(&ledger, dst + HEAD_SIZE + length, written)
        written[0] += HEAD_SIZE + length
    clear(&ledger)
    return status


cdef Status next_block(Cursor* cursor, Block* block) noexcept nogil:
    """Steps over the next block, and the frame's head if it is the first. The cursor moves only on success.

    After TRUNCATED, nothing more can be learnt until the data reaches block.start + block.length.
    """
    cdef const uint8_t* at = cursor.at
    cdef Status status
    if cursor.position == BETWEEN_FRAMES:
        block.start, block.length, block.type = at, HEAD_SIZE, BLOCK_TYPES
        status = check_head(at, cursor.end - at)
        if status != OK:
            return status
        at += HEAD_SIZE
    status = parse_block(at, cursor.end - at, block)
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
    if block.type == INDEX and not ledger.partial and block.stored != index_size(ledger):
        return BAD_INDEX
    if status == TRUNCATED:
        return status

    if not block.is_final:
        status = record(ledger, block.length, block.size, block.check)
    elif block.type != INDEX:
        # Only a frame of one block goes without an index.
        status = BAD_HEADER if block.position or ledger.span_length or ledger.used else OK
    elif not ledger.partial:
        status = close_span(ledger)
        if status == OK and memcmp(ledger.entries, block.start + block.header_size, block.stored):
            status = BAD_INDEX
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
