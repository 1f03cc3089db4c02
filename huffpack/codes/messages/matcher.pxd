cimport cython
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t


# A node of the trie: up to 8 bytes that follow its parent's. Only a node of 8 bytes can have children.
cdef struct Node:
    uint64_t key  # its bytes, the first lowest
    uint32_t edge  # the parent's slot << 4 | the number of bytes in `key`; 0 in a free slot
    uint16_t token  # the longest token that begins the path up to and including `key`
    uint8_t size  # of that token
    uint8_t children  # bit k is set if a child has k + 1 bytes


cdef struct Trie:
    Node* nodes  # a hash table of 2^slot_bits slots, at most half in use
    unsigned slot_bits
    uint64_t salt
    uint8_t* filter  # bit k of a byte is set if a node of k + 1 bytes hashes to it


@cython.final
cdef class Matcher:
    cdef Trie trie


cdef size_t parse_tokens(const Trie* trie, const uint8_t* text, size_t size, size_t* position, uint16_t* tokens,
                         size_t limit) noexcept nogil
