# Finds the longest token at the start of a text.
#
# The tokens form a trie that steps 8 bytes at a time, and whose nodes lie in one hash table. Most of the work is to
# find how many of the next 8 bytes make a node. A filter answers that for all the shorter sizes at once, with no
# branch. The hash table then only confirms the answer, so the CPU can start on the next token before that look-up is
# done. The filter may name a size that has no node, which costs time but never changes the result.

cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from huffpack.core.base.bits cimport floor_log2, load32, load64


cdef extern from * nogil:
    bint likely(bint condition)
    bint unlikely(bint condition)

cdef enum:
    STRIDE = 8
    ROOT = 0xFFFFFFF  # stands for the slot of the root, which has none
    FILTER_WINDOW = 1 << 16  # the children of one node hash into this many bytes of the filter


# A node of the trie: up to 8 bytes that follow its parent's. Only a node of 8 bytes can have children.
cdef struct Node:
    uint64_t key  # the hash of its bytes, at the top
    uint32_t edge  # the parent's slot << 4 | the number of its bytes; 0 in a free slot
    uint16_t token  # the longest token that begins the path from the root to the end of this node
    uint8_t size  # of that token
    uint8_t children  # bit k is set if a child has k + 1 bytes


cdef struct Trie:
    Node* nodes  # a hash table of 2^(64 - slot_shift) slots, at most half in use
    unsigned slot_shift
    uint64_t salt
    uint8_t* filter  # bit k of a byte is set if a node of k + 1 bytes hashes to it


@cython.final
cdef class Matcher:
    cdef Trie trie


cdef inline uint64_t load_few(const uint8_t* text, size_t size) noexcept nogil:
    """1 to 8 bytes, the first lowest."""
    if size >= 4:
        return load32(text) | <uint64_t>load32(text + size - 4) << 8 * (size - 4)
    return text[0] | <uint64_t>text[size // 2] << 8 * (size // 2) | <uint64_t>text[size - 1] << 8 * (size - 1)


cdef inline uint64_t scramble(uint64_t word) noexcept nogil:
    """The low bytes of a product depend only on the low bytes of its factors. So this hashes the first 1, 2, ... 8
    bytes of a word all at once, and never gives two of the same size one hash.
    """
    return word * 0x9E3779B97F4A7C15ULL


cdef inline uint8_t* filter_byte(const Trie* trie, size_t parent, uint64_t hashes, unsigned size) noexcept nogil:
    """The byte of the filter for a child with the first `size` of the hashed bytes."""
    cdef uint8_t* window = trie.filter + (parent + 1) % FILTER_WINDOW
    return window + (<uint8_t>hashes if size == 1 else <uint16_t>(hashes >> 8 * (size - 2)))


cdef inline bint find_child(const Trie* trie, size_t parent, uint64_t hashes, unsigned size,
                            size_t* slot) noexcept nogil:
    """Says if there is a child with the first `size` of the hashed bytes. Gives its slot, or where it belongs."""
    cdef uint64_t key = hashes << (64 - 8 * size)
    cdef uint32_t edge = <uint32_t>(parent << 4 | size)
    slot[0] = ((key ^ trie.salt) + edge) * 0xD6E8FEB86659FD93ULL >> trie.slot_shift
    while unlikely(trie.nodes[slot[0]].key != key or trie.nodes[slot[0]].edge != edge):
        if not trie.nodes[slot[0]].edge:
            return False
        slot[0] = (slot[0] + 1) & ~<uint64_t>0 >> trie.slot_shift
    return True


cdef inline size_t match_short(const Trie* trie, size_t parent, uint64_t hashes, unsigned sizes,
                               uint16_t* token) noexcept nogil:
    """Finds the longest child that matches and has one of the `sizes` below 8. Returns its size, or 0."""
    cdef size_t slot
    cdef unsigned size, found = parent == ROOT or filter_byte(trie, parent, hashes, 1)[0] & 1
    for size in range(2, STRIDE):
        found |= filter_byte(trie, parent, hashes, size)[0] & 1u << (size - 1)
    found &= sizes
    while found:
        size = floor_log2(found) + 1
        if likely(find_child(trie, parent, hashes, size, &slot)):
            token[0] = trie.nodes[slot].token
            return size
        found ^= 1u << (size - 1)
    return 0


cdef inline size_t longest_match(const Trie* trie, const uint8_t* text, size_t left, uint16_t* token) noexcept nogil:
    """Finds the longest token that begins text[:left], and returns its size. `left` must not be 0."""
    if unlikely(left < STRIDE):
        return match_short(trie, ROOT, scramble(load_few(text, left)), (1u << left) - 1, token)
    cdef uint64_t hashes = scramble(load64(text))
    if not filter_byte(trie, ROOT, hashes, STRIDE)[0] & 128:
        return match_short(trie, ROOT, hashes, 127, token)
    cdef size_t size, slot, parent = ROOT, depth = 0
    cdef unsigned sizes = 255
    while find_child(trie, parent, hashes, STRIDE, &slot):
        parent, depth, sizes = slot, depth + STRIDE, trie.nodes[slot].children
        if unlikely(left - depth < STRIDE):
            sizes &= (1u << (left - depth)) - 1
            hashes = scramble(load64(text + left - STRIDE) >> 8 >> 8 * (STRIDE - 1 - (left - depth)))
            break
        hashes = scramble(load64(text + depth))
        if not filter_byte(trie, parent, hashes, STRIDE)[0] & 128:
            break
    size = match_short(trie, parent, hashes, sizes, token)
    if size:
        return depth + size
    token[0] = trie.nodes[parent].token  # not the root, where every byte has a node
    return trie.nodes[parent].size
