"""Cuts text into tokens, always taking the longest that matches.

The tokens form a trie that steps 8 bytes at a time, and whose nodes lie in one hash table. Most of the work is to find
how many of the next 8 bytes make a node. A filter answers that for all eight sizes at once, with no branch. The hash
table then only confirms the answer, so the CPU can start on the next token before that look-up is done. The filter may
name a size that has no node, which costs time but never changes the result.
"""

cimport cython
from cpython.mem cimport PyMem_Calloc, PyMem_Free

from huffpack.core.base.bits cimport floor_log2, load32, load64

cdef enum:
    STRIDE = 8
    ROOT = 0xFFFFFFF  # stands for the slot of the root, which has none
    FILTER_WINDOW = 1 << 16  # the children of one node hash into this many bytes of the filter


cdef inline uint64_t load_few(const uint8_t* text, size_t size) noexcept nogil:
    """1 to 8 bytes, the first lowest."""
    if size >= 4:
        return load32(text) | <uint64_t>load32(text + size - 4) << 8 * (size - 4)
    return text[0] | <uint64_t>text[size // 2] << 8 * (size // 2) | <uint64_t>text[size - 1] << 8 * (size - 1)


cdef inline uint8_t* filter_byte(const Trie* trie, size_t parent, uint64_t word, unsigned size) noexcept nogil:
    """Where the first `size` bytes of `word` hash to. The low bytes of a product depend only on the low bytes of its
    factors, so one multiplication serves every size.
    """
    cdef uint64_t product = word * 0x9E3779B97F4A7C15ULL
    cdef uint8_t* window = trie.filter + (parent + 1) % FILTER_WINDOW
    return window + (<uint8_t>product if size == 1 else <uint16_t>(product >> 8 * (size - 2)))


cdef inline size_t find_slot(const Trie* trie, size_t parent, uint64_t word, unsigned size) noexcept nogil:
    """The slot of the child that has the first `size` bytes of `word`, or the free one where it belongs."""
    cdef uint64_t key = word & ~<uint64_t>0 >> (64 - 8 * size)
    cdef uint32_t edge = <uint32_t>(parent << 4 | size)
    cdef size_t slot = ((key ^ key >> 29) + edge * trie.salt) * 0xD6E8FEB86659FD93ULL >> (64 - trie.slot_bits)
    while (trie.nodes[slot].key ^ key) | (trie.nodes[slot].edge ^ edge) and trie.nodes[slot].edge:
        slot = (slot + 1) & ((<size_t>1 << trie.slot_bits) - 1)
    return slot


cdef inline size_t longest_match(const Trie* trie, const uint8_t* text, size_t left, uint16_t* token) noexcept nogil:
    """Finds the longest token that begins text[:left], and returns its size. `left` must not be 0."""
    cdef size_t slot, parent = ROOT, depth = 0
    cdef unsigned size, found, sizes = 255
    cdef uint64_t word
    while True:
        if left - depth < STRIDE:
            sizes &= (1u << (left - depth)) - 1
            word = load_few(text + depth, left - depth) if sizes else 0
            break
        word = load64(text + depth)
        if not filter_byte(trie, parent, word, STRIDE)[0] & sizes & 128:
            break
        slot = find_slot(trie, parent, word, STRIDE)
        if not trie.nodes[slot].edge:
            break
        parent, depth, sizes = slot, depth + STRIDE, trie.nodes[slot].children

    found = 0
    for size in range(1, STRIDE):
        found |= filter_byte(trie, parent, word, size)[0] & 1u << (size - 1)
    found &= sizes
    while found:
        size = floor_log2(found) + 1
        slot = find_slot(trie, parent, word, size)
        if trie.nodes[slot].edge:
            token[0] = trie.nodes[slot].token
            return depth + size
        found ^= 1u << (size - 1)
    token[0] = trie.nodes[parent].token  # not the root, where every byte has a node
    return trie.nodes[parent].size


cdef size_t parse_tokens(const Trie* trie, const uint8_t* text, size_t size, size_t* position, uint16_t* tokens,
                         size_t limit) noexcept nogil:
    """Parses text[position:size] into at most `limit` tokens. Advances `position`, and returns their number."""
    cdef Trie local = trie[0]
    cdef size_t count = 0, at = position[0]
    while at < size and count < limit:
        at += longest_match(&local, text + at, size - at, tokens + count)
        count += 1
    position[0] = at
    return count


cdef void insert_token(Trie* trie, const uint8_t* text, size_t size, uint16_t token) noexcept nogil:
    cdef size_t slot, parent = ROOT, depth = 0
    cdef unsigned step
    cdef uint64_t word
    while depth < size:
        step = <unsigned>min(size - depth, <size_t>STRIDE)
        word = load_few(text + depth, step)
        slot = find_slot(trie, parent, word, step)
        trie.nodes[slot].key, trie.nodes[slot].edge = word, <uint32_t>(parent << 4 | step)
        filter_byte(trie, parent, word, step)[0] |= 1u << (step - 1)
        if parent != ROOT:
            trie.nodes[parent].children |= 1u << (step - 1)
        parent, depth = slot, depth + step
    trie.nodes[parent].token, trie.nodes[parent].size = token, <uint8_t>size


cdef void add_fallbacks(Trie* trie, const uint8_t* text, size_t size) noexcept nogil:
    """Gives each node on a token's path, unless a token ends there, the longest token that ends before it."""
    cdef size_t slot = ROOT, depth = STRIDE
    while depth < size:
        slot = find_slot(trie, slot, load64(text + depth - STRIDE), STRIDE)
        if not trie.nodes[slot].size:
            trie.nodes[slot].size = <uint8_t>longest_match(trie, text, depth - 1, &trie.nodes[slot].token)
        depth += STRIDE


def common_prefix_size(bytes first not None, bytes second not None):
    cdef const char* a = first
    cdef const char* b = second
    cdef Py_ssize_t size = 0, most = min(len(first), len(second))
    while size < most and a[size] == b[size]:
        size += 1
    return size


@cython.final
cdef class Matcher:
    """`tokens` are at most 65,536 different strings of 1 to 255 bytes, and every single byte is among them.

    Those that come first in `order`, which lists their numbers, are found soonest.
    """

    def __cinit__(self, list tokens not None, order):
        cdef size_t nodes = 0
        cdef bytes token
        for token in tokens:
            nodes += (len(token) + STRIDE - 1) // STRIDE
        self.trie.slot_bits = floor_log2(2 * nodes) + 1
        self.trie.salt = <uint64_t><Py_ssize_t>hash(b"salt") | 1  # so that no saved codec can be made to collide
        self.trie.nodes = <Node*>PyMem_Calloc(<size_t>1 << self.trie.slot_bits, sizeof(Node))
        self.trie.filter = <uint8_t*>PyMem_Calloc(2, FILTER_WINDOW)
        if not self.trie.nodes or not self.trie.filter:
            raise MemoryError
        for number in order:
            token = tokens[number]
            insert_token(&self.trie, token, len(token), number)
        for token in tokens:
            add_fallbacks(&self.trie, token, len(token))

    def __dealloc__(self):
        PyMem_Free(self.trie.nodes)
        PyMem_Free(self.trie.filter)

    def parse(self, bytes text not None, const uint64_t[::1] bounds, uint16_t[::1] tokens, uint64_t[::1] ends,
              bint split):
        """Parses each text[bounds[i]:bounds[i + 1]] into `tokens`, and notes in ends[i] where its tokens end.

        With `split`, a piece of several bytes is never taken as one token.
        """
        cdef const uint8_t* start = text
        cdef size_t i, at, count = 0
        with nogil:
            for i in range(ends.shape[0]):
                at = bounds[i]
                if split and bounds[i + 1] - at > 1:
                    count += parse_tokens(&self.trie, start, bounds[i + 1] - 1, &at, &tokens[count], 1)
                count += parse_tokens(&self.trie, start, bounds[i + 1], &at, &tokens[count], bounds[i + 1] - at)
                ends[i] = count
        return count
