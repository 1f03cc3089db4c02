"""Huffman coding with one bitmap for each node of the tree ("Coded symbols" in docs/format.md).

Encoding splits the list of symbols from the root down, and decoding merges lists from the leaves up. The lists live on
two stacks. A node's list is on top of one, and the other is free, so the memory in use stays near twice the chunk.

Input is read in bursts, which would wait on main memory. So every node asks for a few lines of what a later chunk will
need, and they arrive while the lists are worked on.
"""

from libc.stdint cimport uintptr_t
from libc.string cimport memcpy, memset

from huffpack.core.base.kernels cimport MARGIN, STEP, kernel
from huffpack.core.base.payload cimport CACHE_LINE, Upcoming, fetch, round_up, seal_bits, take_bits
from huffpack.core.streams.groups cimport LEAF, Node


cdef enum:
    PAYLOAD_AHEAD = 1 << 14

cdef struct BitmapWriter:
    uint8_t* at
    const uint8_t* limit
    Upcoming* upcoming


cdef inline size_t pace(size_t n) noexcept nogil:
    """How much to fetch during a node of n symbols. A chunk's nodes add up to about three times its size."""
    return n // 4 + 8 * CACHE_LINE


cdef inline bint is_one_symbol(const Node* node) noexcept nogil:
    return node.left == LEAF and node.width == 0


cdef inline uint8_t* after(uint8_t* values, size_t n) noexcept nogil:
    return values + round_up(n, STEP) + MARGIN


cdef bint encode_node(BitmapWriter* out, const Node* nodes, int index, uint8_t* values, size_t n,
                      uint8_t* spare) noexcept nogil:
    cdef const Node* node = nodes + index
    cdef const Node* left
    cdef uint8_t* bitmap
    cdef size_t moved
    while n and node.left != LEAF:
        if <Py_ssize_t>(n + 7) // 8 > out.limit - out.at:
            return False
        left = nodes + node.left
        fetch(out.upcoming, pace(n))
        bitmap = out.at
        out.at += (n + 7) // 8
        memset(values + n, left.first, STEP)
        if is_one_symbol(left):
            n = kernel.sift(values, n, left.first, bitmap, values)
        else:
            moved = kernel.split(values, n, nodes[node.right].first, bitmap, spare)
            if not encode_node(out, nodes, node.left, values, n - moved, after(spare, moved)):
                return False
            values, spare, n = spare, values, moved
        node = nodes + node.right
    if n and node.width:
        if <Py_ssize_t>(n * node.width + 7) // 8 > out.limit - out.at:
            return False
        fetch(out.upcoming, pace(n))
        kernel.pack(values, n, node.first, node.width, out.at)
        out.at += seal_bits(out.at, n * node.width)
    return True


cdef bint encode_bitmaps(Writer* sink, const uint8_t* limit, const GroupTree* tree, const uint8_t* rank_of,
                         unsigned ranks, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil:
    """Codes 0 < n <= MAX_CODED bytes. False if that would pass `limit`, or if a byte's rank is not below `ranks`."""
    cdef size_t whole = n - n % STEP
    if kernel.map(src, whole, rank_of, scratch) >= ranks:
        return False
    if whole < n:
        memset(scratch + whole, src[0], STEP)
        memcpy(scratch + whole, src + whole, n - whole)
        if kernel.map(scratch + whole, STEP, rank_of, scratch + whole) >= ranks:
            return False
    cdef BitmapWriter out = BitmapWriter(sink.at, limit, sink.upcoming)
    if not encode_node(&out, tree.nodes, tree.root, scratch, n, scratch + STACK_SIZE):
        return False
    sink.at = out.at
    return True


cdef bint decode_node(Reader* source, const GroupTree* tree, int index, size_t n, uint8_t* dst, uint8_t* below,
                      uint8_t* spare) noexcept nogil:
    """The children's lists go to `below`, and theirs to `spare`, which may be `dst`: that is written last."""
    if not n:
        return True
    cdef const Node* node = tree.nodes + index
    if is_one_symbol(node):
        memset(dst, tree.symbols[node.first], n)
        return True
    cdef const uint8_t* bits = take_bits(source, n * node.width if node.left == LEAF else n)
    if not bits:
        return False
    cdef Upcoming payload = Upcoming(<uintptr_t>bits + PAYLOAD_AHEAD, <uintptr_t>source.at + PAYLOAD_AHEAD)
    fetch(&payload, n)
    if node.left == LEAF:
        kernel.unpack(bits, n, node.width, tree.symbols + node.first, dst)
        return True

    cdef size_t rights = kernel.count(bits, (n + 7) // 8)
    cdef uint8_t* right = below
    if not is_one_symbol(tree.nodes + node.left):
        if not decode_node(source, tree, node.left, n - rights, below, spare, below):
            return False
        right = after(below, n - rights)
    if not decode_node(source, tree, node.right, rights, right, spare, right):
        return False
    if right == below:
        kernel.spread(bits, n, tree.symbols[node.first], right, dst)
    else:
        kernel.merge(bits, n, below, right, dst)
    return True


cdef bint decode_bitmaps(Reader* source, const GroupTree* tree, uint8_t* dst, size_t n,
                         uint8_t* scratch) noexcept nogil:
    """Writes exactly n <= MAX_CODED bytes. False if the payload is invalid."""
    cdef uint8_t* spare = scratch + STACK_SIZE
    if n % STEP == 0:
        return decode_node(source, tree, tree.root, n, dst, scratch, spare)
    if not decode_node(source, tree, tree.root, n, spare, scratch, spare):
        return False
    memcpy(dst, spare, n)
    return True
