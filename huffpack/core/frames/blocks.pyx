"""One block: its header, its check, and the decoder of its payload ("Blocks" in docs/format.md)."""

from libc.string cimport memcmp, memcpy, memset

from huffpack.core.base.bits cimport floor_log2, load32, store32, store64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.payload cimport SPARE_SIZE, Reader, reserve, take_description
from huffpack.core.base.status cimport (
    BAD_CHECK,
    BAD_HEADER,
    BAD_PAYLOAD,
    NEWER_BLOCK,
    NO_BASE,
    NO_MEMORY,
    OK,
    TRUNCATED,
)
from huffpack.core.contexts.decoder cimport context_decoder_scratch, decode_contexts
from huffpack.core.deltas.decoder cimport decode_deltas, delta_decoder_scratch, read_reference
from huffpack.core.deltas.format cimport Reference
from huffpack.core.elements.block cimport decode_elements
from huffpack.core.elements.format cimport elements_scratch
from huffpack.core.matches.decoder cimport decode_matches, match_decoder_scratch
from huffpack.core.streams.decoder cimport decode_stream
from huffpack.core.streams.format cimport STREAM_SCRATCH


cdef enum:
    TYPE_MASK = 0x1F


# How the payload of a block type is read. `decode` writes exactly `size` bytes, or is False on an invalid payload.
ctypedef size_t (*ScratchSize)(size_t size) noexcept nogil
ctypedef bint (*Decode)(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil

cdef struct Decoder:
    ScratchSize scratch_size
    Decode decode

cdef Decoder decoders[TYPE_MASK + 1]


cdef void add_type(BlockType type, ScratchSize scratch_size, Decode decode) noexcept:
    decoders[<int>type].scratch_size, decoders[<int>type].decode = scratch_size, decode


cdef size_t stream_scratch(size_t size) noexcept nogil:
    return STREAM_SCRATCH


cdef bint take_all(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil:
    """For a payload that is all description."""
    return take_description(source, source.end - source.at) != NULL


add_type(SHORT_INDEX, stream_scratch, take_all)
add_type(BYTES, stream_scratch, decode_stream)
add_type(CONTEXTS, context_decoder_scratch, decode_contexts)
add_type(ELEMENTS, elements_scratch, decode_elements)
add_type(NOTE, stream_scratch, take_all)
add_type(INDEX, stream_scratch, take_all)
add_type(MATCHES, match_decoder_scratch, decode_matches)
add_type(DELTAS, delta_decoder_scratch, decode_deltas)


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


cdef uint32_t check_of(const Block* block, uint32_t content, uint32_t description) noexcept nogil:
    """From the CRCs of the block's original bytes and of its description."""
    cdef uint8_t position[8]
    store64(position, block.position)
    description = kernel.crc32c(description, block.start, block.header_size)
    return content ^ kernel.crc32c(description, position, 8)


cdef Writer open_block(Block* block, size_t most_stored, uint8_t* dst) noexcept nogil:
    """Where the payload goes. Its encoder may scribble on MARGIN bytes past the most that it stores."""
    block.start = dst
    block.header_size = 3 + 2 * (floor_log2(most_stored | 1) // 8)
    return Writer(dst + block.header_size, 0, NULL)


cdef void close_block(Block* block, uint32_t content, Writer sink, uint8_t* dst) noexcept nogil:
    """Takes the block's type, position, size and is_final, and the CRC of its original bytes."""
    cdef size_t i, field = block.header_size // 2
    block.stored = sink.at - dst - block.header_size
    dst[0] = block.type | (field - 1) << FIELD_SHIFT | (FINAL if block.is_final else 0)
    for i in range(field):
        dst[1 + i] = block.size >> 8 * i
        dst[1 + field + i] = block.stored >> 8 * i
    block.check = check_of(block, content, sink.description)
    write_trailer(block, dst)


cdef void write_trailer(Block* block, uint8_t* dst) noexcept nogil:
    cdef size_t field = block.header_size // 2
    cdef uint8_t* trailer = dst + block.header_size + block.stored
    block.length = total_length(dst[0], block.stored)
    store32(trailer, block.check)
    if block.is_final:
        memcpy(trailer + CHECK_SIZE, dst + 1 + field, field)
        trailer[CHECK_SIZE + field] = dst[0]


cdef void make_final(Block* block, uint8_t* dst) noexcept nogil:
    """For a block that was parsed at `dst`. A CRC is linear, so only the header's share of the check changes."""
    block.check ^= check_of(block, 0, 0)
    dst[0] |= FINAL
    block.is_final = True
    block.check ^= check_of(block, 0, 0)
    write_trailer(block, dst)


cdef void wrap_description(const uint8_t* payload, Block* block, uint8_t* dst) noexcept nogil:
    """Writes a block that has no original bytes. Takes its type, position, stored and is_final."""
    cdef Writer sink = open_block(block, block.stored, dst)
    memcpy(sink.at, payload, block.stored)
    block.size = 0
    close_block(block, 0, Writer(sink.at + block.stored, kernel.crc32c(0, payload, block.stored), NULL), dst)


cdef Status parse_block(const uint8_t* src, size_t available, Block* block) noexcept nogil:
    """Fills in all but the position. After TRUNCATED, block.length is the least that can get further."""
    block.start = src
    block.length = 1
    block.type = UNREAD
    block.partner = NULL
    if not available:
        return TRUNCATED
    cdef uint8_t kind = src[0]
    cdef size_t field = field_size(kind)
    if not decoders[kind & TYPE_MASK].decode:
        return NEWER_BLOCK
    block.length = block.header_size = 1 + 2 * field
    if available < block.header_size:
        return TRUNCATED
    block.type = <BlockType>(kind & TYPE_MASK)
    block.is_final = kind >= FINAL
    block.size = read_field(src + 1, field)
    block.stored = read_field(src + 1 + field, field)
    if is_index(block.type):
        if block.size or not block.is_final:
            return BAD_HEADER
    elif block.size > (0 if block.type == NOTE else MAX_BLOCK) or block.stored > MAX_STORED:
        return BAD_HEADER
    elif block.type == DELTAS and block.is_final:  # a frame's size must be known without its base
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


cdef Status decode_unchecked(Workspace* workspace, const Block* block, const uint8_t* readable, uint8_t* dst,
                             uint32_t* check, size_t* written) noexcept nogil:
    """Writes block.size bytes, and the check that they call for. The block's buffer ends at `readable`.

    Adds the Reader's count to `written`, whether or not the payload is valid.
    """
    cdef Reference reference
    cdef bint is_intact
    if block.type == DELTAS and not block.partner:
        is_intact = read_reference(block.start + block.header_size, block.stored, block.size, &reference)
        return NO_BASE if is_intact else BAD_PAYLOAD
    cdef Decoder decoder = decoders[<int>block.type]
    cdef uint8_t* scratch = reserve(workspace, SPARE_SIZE + decoder.scratch_size(block.size))
    if not scratch:
        return NO_MEMORY
    cdef const uint8_t* payload = block.start + block.header_size
    cdef Reader source = Reader(payload, payload + block.stored, readable, scratch, 0, block.partner, 0)
    cdef bint is_valid = decoder.decode(&source, dst, block.size, scratch + SPARE_SIZE)
    written[0] += source.written
    if not is_valid or source.at != source.end:
        return BAD_PAYLOAD
    check[0] = check_of(block, kernel.crc32c(0, dst, block.size), source.description)
    return OK


cdef Status decode_block(Workspace* workspace, const Block* block, const uint8_t* readable,
                         uint8_t* dst) noexcept nogil:
    cdef uint32_t check
    cdef size_t written = 0
    cdef Status status = decode_unchecked(workspace, block, readable, dst, &check, &written)
    if status == BAD_PAYLOAD:  # a decoder that has overrun a list may have copied what earlier calls left in scratch
        memset(dst, 0, block.size)
    return BAD_CHECK if status == OK and check != block.check else status
