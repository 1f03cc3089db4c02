"""Builds the trie that matcher.pxd searches, and parses many texts at once for training."""

cimport cython
from cpython.mem cimport PyMem_Free

from huffpack.codes.coding.bit_buffers cimport allocate
from huffpack.core.base.bits cimport floor_log2, load64


cdef size_t parse_tokens(const Trie* trie, const uint8_t* text, size_t size, uint16_t* tokens) noexcept nogil:
    """Returns the number of tokens."""
    cdef Trie local = trie[0]
    cdef size_t count = 0, at = 0
    while at < size:
        at += longest_match(&local, text + at, size - at, tokens + count)
        count += 1
    return count


cdef void insert_token(Trie* trie, const uint8_t* text, size_t size, uint16_t token) noexcept nogil:
    cdef size_t slot, parent = ROOT, depth = 0
    cdef unsigned step
    cdef uint64_t hashes
    while depth < size:
        step = <unsigned>min(size - depth, <size_t>STRIDE)
        hashes = scramble(load_few(text + depth, step))
        find_child(trie, parent, hashes, step, &slot)
        trie.nodes[slot].key, trie.nodes[slot].edge = hashes << (64 - 8 * step), <uint32_t>(parent << 4 | step)
        filter_byte(trie, parent, hashes, step)[0] |= 1u << (step - 1)
        if parent != ROOT:
            trie.nodes[parent].children |= 1u << (step - 1)
        parent, depth = slot, depth + step
    trie.nodes[parent].token, trie.nodes[parent].size = token, <uint8_t>size


cdef void add_fallbacks(Trie* trie, const uint8_t* text, size_t size) noexcept nogil:
    """Gives each node on a token's path, unless a token ends there, the longest token that ends before it."""
    cdef size_t slot = ROOT, depth = STRIDE
    while depth < size:
        find_child(trie, slot, scramble(load64(text + depth - STRIDE)), STRIDE, &slot)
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

    The earlier ones are found a little sooner.
    """

    def __cinit__(self, list tokens not None):
        cdef size_t number, nodes = 0
        cdef bytes token
        for token in tokens:
            nodes += (len(token) + STRIDE - 1) // STRIDE
        self.trie.slot_shift = 63 - floor_log2(2 * nodes)
        self.trie.salt = <uint64_t><Py_ssize_t>hash(b"salt")  # so that no saved codec can be made to collide
        self.trie.nodes = <Node*>allocate(<size_t>1 << (64 - self.trie.slot_shift), sizeof(Node))
        self.trie.filter = <uint8_t*>allocate(2, FILTER_WINDOW)
        for number, token in enumerate(tokens):
            insert_token(&self.trie, token, len(token), <uint16_t>number)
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
                    at += longest_match(&self.trie, start + at, bounds[i + 1] - at - 1, &tokens[count])
                    count += 1
                count += parse_tokens(&self.trie, start + at, bounds[i + 1] - at, &tokens[count])
                ends[i] = count
        return count
