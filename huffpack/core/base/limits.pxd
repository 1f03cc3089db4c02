from libc.stdint cimport uint32_t

from huffpack.core.base.tree cimport weight_t, wide_scratch_size


# Scratch memory in bytes, aligned to 8: the tree, two rows of packages, and for each level one bit per item.
cdef inline size_t limited_scratch_size(size_t n, size_t width, size_t max_length) noexcept nogil:
    return wide_scratch_size(n, width) + 16 * n * width + 8 * (n // 32 + 1) * max_length


cdef void limited_code_lengths(const weight_t* weights, uint32_t n, size_t width, uint32_t max_length,
                               uint32_t* lengths, void* scratch) noexcept nogil
