"""One block: its header, its check, and the choice of a codec for its payload ("Blocks" in docs/format.md)."""

from libc.string cimport memcmp, memcpy

from huffpack.core.bits cimport floor_log2, load32, prefetch, store32, store64
from huffpack.core.chunk_decoder cimport decode_stream
from huffpack.core.chunk_encoder cimport encode_stream
from huffpack.core.chunks cimport STREAM_SCRATCH, stream_bound
from huffpack.core.context_decoder cimport context_decoder_scratch, decode_contexts
from huffpack.core.context_encoder cimport context_block_size, context_encoder_scratch, encode_contexts
from huffpack.core.element_decoder cimport decode_elements
from huffpack.core.element_encoder cimport elements_block_size, encode_elements
from huffpack.core.elements cimport elements_scratch
from huffpack.core.kernels cimport kernel
from huffpack.core.payload cimport SPARE_SIZE, Sink, Source, reserve, take_description
from huffpack.core.status cimport BAD_CHECK, BAD_HEADER, BAD_PAYLOAD, NEWER_BLOCK, NO_MEMORY, OK, TRUNCATED


cdef enum:
    TYPE_MASK = 0x1F
    FIELD_SHIFT = 5
    FINAL = 0x80
    CRC_SLICE = 8192


cdef inline size_t field_size(uint8_t kind) noexcept nogil:
    return (kind >> FIELD_SHIFT & 3) + 1


cdef inline size_t read_field(const uint8_t* at, size_t size) noexcept nogil:
    cdef size_t i, value = 0
    for i in range(size):
        value |= <size_t>at[i] << 8 * i
    return value


cdef inline size_t total_length(uint8_t kind, size_t stored) noexcept nogil:
    """Where size_t has 32 bits, a false `stored` gives a length that no buffer has, rather than one that wraps."""
    cdef size_t field = field_size(kind)
    stored = min(stored, <size_t>-1 - 2 * MAX_FRAMING)
    return 1 + 2 * field + stored + CHECK_SIZE + (field + 1 if kind & FINAL else 0)


cdef uint32_t crc_of_elements(const uint8_t* original, size_t size) noexcept nogil:
    """Elements are coded as fast as memory moves them, so the next block's start is fetched while the bus is idle."""
    cdef uint32_t crc = 0
    cdef size_t line, done = 0
    while size - done > CRC_SLICE:
        for line in range(CRC_SLICE // 128):
            prefetch(original + size + done // 2 + 64 * line)
        crc = kernel.crc32c(crc, original + done, CRC_SLICE)
        done += CRC_SLICE
    return kernel.crc32c(crc, original + done, size - done)


cdef uint32_t check_of(const Block* block, const uint8_t* original, uint32_t description) noexcept nogil:
    cdef uint8_t position[8]
    store64(position, block.position)
    description = kernel.crc32c(description, block.start, block.header_size)
    description = kernel.crc32c(description, position, 8)
    if block.type == ELEMENTS:
        return description ^ crc_of_elements(original, block.size)
    return description ^ kernel.crc32c(0, original, block.size)


cdef size_t block_size(const Method* method) noexcept nogil:
    """How many bytes the encoder puts in a block."""
    if method.layout.width:
        return elements_block_size(&method.layout)
    return context_block_size(method.order) if method.order else 1 << 18


cdef size_t block_bound(size_t n) noexcept nogil:
    """The longest block that n bytes can give. Encoding may scribble on MARGIN bytes more."""
    return stream_bound(n) + MAX_FRAMING


cdef Sink open_block(Block* block, size_t most_stored, uint8_t* dst) noexcept nogil:
    block.start = dst
    block.header_size = 3 + 2 * (floor_log2(most_stored | 1) // 8)
    return Sink(dst + block.header_size, 0)


cdef void close_block(Block* block, const uint8_t* original, Sink sink, uint8_t* dst) noexcept nogil:
    cdef size_t i, field = block.header_size // 2
    block.stored = sink.at - dst - block.header_size
    dst[0] = block.type | (field - 1) << FIELD_SHIFT | (FINAL if block.is_final else 0)
    for i in range(field):
        dst[1 + i] = block.size >> 8 * i
        dst[1 + field + i] = block.stored >> 8 * i
    block.check = check_of(block, original, sink.description)
    block.length = total_length(dst[0], block.stored)
    store32(sink.at, block.check)
    if block.is_final:
        memcpy(sink.at + CHECK_SIZE, dst + 1 + field, field)
        sink.at[CHECK_SIZE + field] = dst[0]


cdef Status encode_block(Workspace* workspace, const Method* method, const uint8_t* src, Block* block,
                         uint8_t* dst) noexcept nogil:
    """Takes the block's position, size and is_final, and fills in the rest."""
    cdef size_t needed = context_encoder_scratch(block.size, method.order) if method.order else STREAM_SCRATCH
    if method.layout.width:
        needed = elements_scratch(block.size)
    cdef uint8_t* scratch = reserve(workspace, SPARE_SIZE + needed)
    if not scratch:
        return NO_MEMORY
    cdef Sink sink = open_block(block, stream_bound(block.size), dst)
    block.type = BYTES
    if method.layout.width and encode_elements(&sink, src, block.size, &method.layout, scratch):
        block.type = ELEMENTS
    elif not method.order:
        encode_stream(&sink, src, block.size, scratch)
    elif encode_contexts(&sink, src, block.size, method.order, scratch):
        block.type = CONTEXTS
    close_block(block, src, sink, dst)
    return OK


cdef void wrap_description(const uint8_t* payload, Block* block, uint8_t* dst) noexcept nogil:
    """Writes a block that has no original bytes. Takes its type, position, stored and is_final."""
    cdef Sink sink = open_block(block, block.stored, dst)
    memcpy(sink.at, payload, block.stored)
    block.size = 0
    close_block(block, NULL, Sink(sink.at + block.stored, kernel.crc32c(0, payload, block.stored)), dst)


cdef Status parse_block(const uint8_t* src, size_t available, Block* block) noexcept nogil:
    """Fills in all but the position. After TRUNCATED, block.length is the least that can get further."""
    block.start = src
    block.length = 1
    block.type = BLOCK_TYPES
    if not available:
        return TRUNCATED
    cdef uint8_t kind = src[0]
    cdef size_t field = field_size(kind)
    if kind & TYPE_MASK >= BLOCK_TYPES:
        return NEWER_BLOCK
    block.length = block.header_size = 1 + 2 * field
    if available < block.header_size:
        return TRUNCATED
    block.type = <BlockType>(kind & TYPE_MASK)
    block.is_final = kind >= FINAL
    block.size = read_field(src + 1, field)
    block.stored = read_field(src + 1 + field, field)
    if block.type == INDEX:
        if block.size or not block.is_final:
            return BAD_HEADER
    elif block.size > (0 if block.type == NOTE else MAX_BLOCK) or block.stored > MAX_STORED:
        return BAD_HEADER
    block.length = total_length(kind, block.stored)
    if available < block.length:
        return TRUNCATED
    cdef const uint8_t* trailer = src + block.header_size + block.stored
    block.check = load32(trailer)
    if block.is_final and (memcmp(trailer + CHECK_SIZE, src + 1 + field, field) or trailer[CHECK_SIZE + field] != kind):
        return BAD_HEADER
    return OK


cdef size_t final_length(const uint8_t* end) noexcept nogil:
    """The length of the final block that ends at `end`, by its backlink, or 0. Reads up to 5 bytes before `end`."""
    cdef const uint8_t* kind = end - 1
    cdef size_t field = field_size(kind[0])
    return total_length(kind[0], read_field(kind - field, field)) if kind[0] & FINAL else 0


cdef Status decode_block(Workspace* workspace, const Block* block, const uint8_t* readable,
                         uint8_t* dst) noexcept nogil:
    """Writes block.size bytes and checks them. The buffer that holds the block ends at `readable`."""
    cdef size_t needed = context_decoder_scratch(block.size) if block.type == CONTEXTS else STREAM_SCRATCH
    if block.type == ELEMENTS:
        needed = elements_scratch(block.size)
    cdef uint8_t* scratch = reserve(workspace, SPARE_SIZE + needed)
    if not scratch:
        return NO_MEMORY
    cdef const uint8_t* payload = block.start + block.header_size
    cdef Source source = Source(payload, payload + block.stored, readable, scratch, 0)
    if block.type == INDEX or block.type == NOTE:
        take_description(&source, block.stored)
    elif block.type == CONTEXTS:
        if not decode_contexts(&source, dst, block.size, scratch + SPARE_SIZE):
            return BAD_PAYLOAD
    elif block.type == ELEMENTS:
        if not decode_elements(&source, dst, block.size, scratch + SPARE_SIZE):
            return BAD_PAYLOAD
    elif not decode_stream(&source, dst, block.size, scratch + SPARE_SIZE):
        return BAD_PAYLOAD
    if source.at != source.end:
        return BAD_PAYLOAD
    return OK if check_of(block, dst, source.description) == block.check else BAD_CHECK
