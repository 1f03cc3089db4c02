from libc.stdint cimport int8_t, int16_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from huffpack.codes.loops.bitio cimport BitSink
from huffpack.codes.loops.codewords cimport NO_WORD

ctypedef fused key_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t
    int8_t
    int16_t
    int32_t


cdef struct Slot:
    uint64_t key
    uint64_t word  # NO_WORD in a free slot


# Words by integer key; negative keys wrap around. Keys from `base` on are in `dense`, and outliers in a hash table.
cdef struct WordMap:
    const uint64_t* dense
    uint64_t base
    uint64_t size  # with uint8_t keys, base must be 0 and size at least 256
    Slot* slots  # 2^slot_bits of them, at most half in use
    unsigned slot_bits


cdef inline size_t home_slot(uint64_t key, unsigned slot_bits) noexcept nogil:
    return ((key ^ key >> 32) * 0x9E3779B97F4A7C15ULL) >> (64 - slot_bits)


cdef inline Slot* find_slot(const WordMap* words, uint64_t key) noexcept nogil:
    """The slot that holds the key, or the free one where it belongs."""
    cdef size_t i = home_slot(key, words.slot_bits)
    while words.slots[i].key != key and words.slots[i].word != NO_WORD:
        i = (i + 1) & ((<size_t>1 << words.slot_bits) - 1)
    return words.slots + i


cdef size_t encode_keys(const WordMap* words, const key_t* keys, size_t n, BitSink* sink) noexcept nogil
