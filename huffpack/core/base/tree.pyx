"""The heap that builds every Huffman tree.

Each merge takes the lightest nodes: two for a binary code, and in general one for each digit. Only the leaves need a
heap for that: merged nodes are made in order of weight, so they wait in a plain queue. A heap of many leaves would
spend its time on cache misses, so a radix sort puts those in the very order in which they would leave it.

Of two equal weights the earlier leaf goes first, and a leaf goes before a merged node. So the result depends on nothing
but the order of the leaves, and the tree is as shallow as an optimal one can be.

Weights are not negative or NaN, and their sum fits their type.
"""

from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport load64

cdef enum:
    RADIX_FROM = 32  # leaves


cdef inline bint goes_first(const weight_t* weights, size_t width, uint32_t a, uint32_t b) noexcept nogil:
    if width == 1:
        return (weights[a] < weights[b]) | ((weights[a] == weights[b]) & (a < b))
    if a < b:
        return not less(weights + b * width, weights + a * width, width)
    return less(weights + a * width, weights + b * width, width)


cdef inline void sift_down(const weight_t* weights, size_t width, uint32_t* heap, size_t size, size_t hole,
                           uint32_t leaf) noexcept nogil:
    cdef size_t child = 2 * hole + 1
    while child < size:
        if child + 1 < size:
            child += goes_first(weights, width, heap[child + 1], heap[child])
        if not goes_first(weights, width, heap[child], leaf):
            break
        heap[hole] = heap[child]
        hole = child
        child = 2 * hole + 1
    heap[hole] = leaf


cdef inline void drain_heap(const weight_t* weights, size_t n, size_t width, Tree tree) noexcept nogil:
    cdef uint32_t* heap = tree.parent
    cdef size_t i, hole = n // 2
    for i in range(n):
        heap[i] = <uint32_t>i
    while hole:
        hole -= 1
        sift_down(weights, width, heap, n, hole, heap[hole])
    for i in range(n):
        tree.leaf[i] = heap[0]
        memcpy(<weight_t*>tree.weight + i * width, weights + heap[0] * width, 8 * width)
        sift_down(weights, width, heap, n - 1 - i, 0, heap[n - 1 - i])


cdef void radix_sort(const weight_t* weights, size_t n, Tree tree) noexcept nogil:
    """Sorts by each byte in which the weights differ. Doubles that are not negative sort as their bits do."""
    cdef weight_t* keys = <weight_t*>tree.weight
    cdef weight_t* next_keys = keys + n
    cdef uint32_t* leaves = tree.leaf
    cdef uint32_t* next_leaves = tree.parent
    cdef uint32_t[256] starts
    cdef uint32_t place, count
    cdef uint64_t differing = 0
    cdef unsigned shift
    cdef size_t i, digit
    for i in range(n):
        keys[i] = weights[i] + 0  # turns -0.0 into 0.0
        leaves[i] = <uint32_t>i
        differing |= load64(keys + i) ^ load64(keys)
    for shift in range(0, 64, 8):
        if not (differing >> shift) & 255:
            continue
        memset(starts, 0, sizeof(starts))
        for i in range(n):
            starts[(load64(keys + i) >> shift) & 255] += 1
        place = 0
        for digit in range(256):
            count = starts[digit]
            starts[digit] = place
            place += count
        for i in range(n):
            digit = (load64(keys + i) >> shift) & 255
            place = starts[digit]
            starts[digit] = place + 1
            next_keys[place] = keys[i]
            next_leaves[place] = leaves[i]
        keys, next_keys = next_keys, keys
        leaves, next_leaves = next_leaves, leaves
    if leaves != tree.leaf:
        memcpy(tree.weight, keys, 8 * n)
        memcpy(tree.leaf, leaves, 4 * n)


cdef Tree sort_leaves(const weight_t* weights, uint32_t n, size_t width, void* scratch) noexcept nogil:
    """Returns a tree that has only its leaves yet. `leaf` is a stable sorting order of the weights."""
    cdef Tree tree
    tree.root = n - 1
    tree.weight = scratch
    tree.parent = <uint32_t*>(<weight_t*>scratch + 2 * width * n)
    tree.leaf = tree.parent + 2 * <size_t>n
    if width > 1:
        drain_heap(weights, n, width, tree)
    elif n < RADIX_FROM:
        drain_heap(weights, n, 1, tree)
    else:
        radix_sort(weights, n, tree)
    return tree


cdef inline size_t take_lightest(const weight_t* weight, size_t n, size_t width, size_t node, size_t* leaf,
                                 size_t* merged) noexcept nogil:
    """Takes the next leaf or the next merged node. `node` is the one that is being made."""
    # No branch could predict this. The head of an empty queue is inside the array, and is ignored.
    cdef bint take_leaf = not less(weight + merged[0] * width, weight + leaf[0] * width, width)
    take_leaf = (leaf[0] < n) & ((merged[0] == node) | take_leaf)
    cdef size_t taken = merged[0] - (merged[0] - leaf[0]) * take_leaf
    leaf[0] += take_leaf
    merged[0] += not take_leaf
    return taken


cdef inline uint32_t merge_nodes(weight_t* weight, uint32_t* parent, size_t n, size_t width,
                                 size_t radix) noexcept nogil:
    """Returns the root."""
    cdef size_t node, first, other, leaf = 0, merged = n, stop = n + (n - 1) // (radix - 1)
    for node in range(n, stop):
        first = take_lightest(weight, n, width, node, &leaf, &merged)
        other = take_lightest(weight, n, width, node, &leaf, &merged)
        add(weight + node * width, weight + first * width, weight + other * width, width)
        parent[first] = parent[other] = <uint32_t>node
        for _ in range(radix - 2):
            other = take_lightest(weight, n, width, node, &leaf, &merged)
            add(weight + node * width, weight + node * width, weight + other * width, width)
            parent[other] = <uint32_t>node
    return <uint32_t>(stop - 1)


cdef Tree build_radix_tree(const weight_t* weights, uint32_t n, size_t width, size_t radix,
                           void* scratch) noexcept nogil:
    """Builds the Huffman tree of 1 <= n < 2^31 leaves in `wide_scratch_size(n, width)` bytes.

    Every merge takes `radix` nodes, so n - 1 must be a multiple of radix - 1.
    """
    cdef Tree tree = sort_leaves(weights, n, width, scratch)
    if width == 1 and radix == 2:  # the codec's case, for which the compiler removes the inner loops
        tree.root = merge_nodes(<weight_t*>tree.weight, tree.parent, n, 1, 2)
    else:
        tree.root = merge_nodes(<weight_t*>tree.weight, tree.parent, n, width, radix)
    return tree


cdef Tree build_tree(const weight_t* weights, uint32_t n, size_t width, void* scratch) noexcept nogil:
    """The binary tree."""
    return build_radix_tree(weights, n, width, 2, scratch)


cdef uint32_t leaf_depths(Tree tree, uint32_t n, uint32_t* lengths) noexcept nogil:
    """Writes the depths of the leaves in input order and returns the greatest. This uses up `tree.parent`."""
    cdef uint32_t* link = tree.parent
    cdef uint32_t i, node = tree.root
    # Parents come after their children, so a pass from the root turns each link into a depth.
    link[node] = 0
    while node:
        node -= 1
        link[node] = link[link[node]] + 1
    for i in range(n):
        lengths[tree.leaf[i]] = link[i]
    return link[0]


cdef void code_lengths(const weight_t* weights, uint32_t n, uint32_t* lengths, void* scratch) noexcept nogil:
    """Writes the depths of n >= 1 leaves in their Huffman tree. A lone leaf has depth 0."""
    leaf_depths(build_tree(weights, n, 1, scratch), n, lengths)
