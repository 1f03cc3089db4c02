from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from huffpack.codes.loops.bitio cimport STEP_BITS, BitSource, peek_bits, peek_unchecked
from huffpack.core.base.bits cimport load32

# A *word* is a codeword in a uint64_t: its bits at the top and its length, up to STEP_BITS, in the lowest byte. That
# byte may instead be one of these marks.
cdef enum:
    NO_WORD = 255  # the symbol has no codeword
    LONG_WORD = 254  # the other bytes are an offset into a *pool*: a 32-bit length, then the bits, then 8 more bytes

# An entry of a decoding table has a value above its lowest byte. That byte is 0 where no codeword fits; the number of
# bits that are left of the codeword of symbol `value`; or LINK plus the width of the subtable at offset `value`.
cdef enum:
    LINK = 128

ctypedef fused entry_t:
    uint32_t  # for up to 2^24 symbols and entries
    uint64_t


cdef struct Codewords:
    const uint64_t* words
    size_t size
    const uint8_t* pool  # NULL without long words


cdef inline uint64_t word_length(uint64_t word, const uint8_t* pool) noexcept nogil:
    return load32(pool + (word >> 8)) if <uint8_t>word == LONG_WORD else <uint8_t>word


cdef inline uint64_t word_bits(uint64_t word, const uint8_t* pool, uint64_t start) noexcept nogil:
    """Up to STEP_BITS bits of a codeword, left-aligned, from start < length on. Zeros follow its end."""
    if <uint8_t>word == LONG_WORD:
        return peek_unchecked(pool + (word >> 8) + 4, start)
    return word >> 8 << 8 << start


cdef inline int64_t read_symbol(const entry_t* table, unsigned width, BitSource* source) noexcept nogil:
    """Decodes one symbol. Returns -1, and stays put, if no whole codeword comes next."""
    cdef uint64_t position = source.position
    cdef entry_t entry = table[peek_bits(source, position) >> (64 - width)]
    while entry & LINK:
        position += width
        width = entry & 63
        entry = table[(entry >> 8) + (peek_bits(source, position) >> (64 - width))]
    position += entry & 63
    if entry & 63 == 0 or position > source.end:
        return -1
    source.position = position
    return entry >> 8


cdef void assign_codewords(const uint32_t* lengths, size_t n, uint64_t* words) noexcept nogil
cdef size_t build_table(const Codewords* book, const uint32_t* order, unsigned width, entry_t* table) noexcept nogil
