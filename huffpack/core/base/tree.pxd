from libc.stdint cimport uint32_t, uint64_t

# A weight is `width` consecutive values: one double, or the limbs of an unsigned integer, lowest first.
ctypedef fused weight_t:
    uint64_t
    double


# Nodes 0 to n - 1 are the leaves, lightest first, and the k-th merge makes node n + k. The arrays lie in the scratch.
cdef struct Tree:
    uint32_t root  # the last node
    void* weight  # of each node
    uint32_t* parent  # of each node but the root
    uint32_t* leaf  # the position that each of the first n nodes had in the input


# The builder's scratch memory, in bytes, for n leaves. It must be aligned to 8.
cdef inline size_t scratch_size(size_t n) noexcept nogil:
    return 32 * n


cdef inline size_t wide_scratch_size(size_t n, size_t width) noexcept nogil:
    return scratch_size(n) + 16 * n * (width - 1)


cdef inline bint less(const weight_t* a, const weight_t* b, size_t width) noexcept nogil:
    while width > 1 and a[width - 1] == b[width - 1]:
        width -= 1
    return a[width - 1] < b[width - 1]


cdef inline void add(weight_t* total, const weight_t* a, const weight_t* b, size_t width) noexcept nogil:
    """`total` may be `a`, but not `b`."""
    cdef size_t limb
    cdef weight_t carry = 0
    total[0] = a[0] + b[0]
    for limb in range(1, width):
        carry = (total[limb - 1] <= b[limb - 1]) if carry else (total[limb - 1] < b[limb - 1])
        total[limb] = a[limb] + b[limb] + carry


cdef Tree sort_leaves(const weight_t* weights, uint32_t n, size_t width, void* scratch) noexcept nogil
cdef Tree build_tree(const weight_t* weights, uint32_t n, size_t width, void* scratch) noexcept nogil
cdef Tree build_radix_tree(const weight_t* weights, uint32_t n, size_t width, size_t radix,
                           void* scratch) noexcept nogil
cdef uint32_t leaf_depths(Tree tree, uint32_t n, uint32_t* lengths) noexcept nogil
cdef void code_lengths(const weight_t* weights, uint32_t n, uint32_t* lengths, void* scratch) noexcept nogil
