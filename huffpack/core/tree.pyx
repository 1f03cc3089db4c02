"""The heap that builds every Huffman tree.

Leaves are nodes 0 to n - 1, and the k-th merge makes node n + k. Of two equal weights the lower node goes first, so the
result depends on nothing but the order of the leaves, and the tree is as shallow as an optimal one can be.
"""

cdef inline bint lighter(const weight_t* weight, uint32_t a, uint32_t b) noexcept nogil:
    return (weight[a] < weight[b]) | ((weight[a] == weight[b]) & (a < b))


cdef inline void sift_down(const weight_t* weight, uint32_t* heap, size_t size, size_t hole,
                           uint32_t node) noexcept nogil:
    cdef size_t child = 2 * hole + 1
    while child < size:
        if child + 1 < size:
            child += lighter(weight, heap[child + 1], heap[child])
        if not lighter(weight, heap[child], node):
            break
        heap[hole] = heap[child]
        hole = child
        child = 2 * hole + 1
    heap[hole] = node


cdef void code_lengths(const weight_t* weights, uint32_t n, uint32_t* lengths, void* scratch) noexcept nogil:
    """Writes the depths of n >= 1 leaves in their Huffman tree. A lone leaf has depth 0."""
    cdef weight_t* weight = <weight_t*>scratch
    cdef uint32_t* parent = <uint32_t*>(weight + 2 * n)
    cdef uint32_t* heap = parent + 2 * n
    cdef uint32_t i, first, second, size = n, root = 2 * n - 2
    for i in range(n):
        weight[i] = weights[i]
        heap[i] = i
    for i in reversed(range(n // 2)):
        sift_down(weight, heap, size, i, heap[i])
    for i in range(n, root + 1):
        first = heap[0]
        size -= 1
        sift_down(weight, heap, size, 0, heap[size])
        second = heap[0]
        weight[i] = weight[first] + weight[second]
        parent[first] = parent[second] = i
        sift_down(weight, heap, size, 0, i)
    # Parents come after their children, so a pass from the root turns each link into a depth.
    parent[root] = 0
    for i in reversed(range(root)):
        parent[i] = parent[parent[i]] + 1
    for i in range(n):
        lengths[i] = parent[i]
