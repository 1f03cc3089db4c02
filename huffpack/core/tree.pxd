from libc.stdint cimport uint32_t, uint64_t

ctypedef fused weight_t:
    uint64_t
    double


# The builder's scratch memory, in bytes, for n leaves. It must be aligned to 8.
cdef inline size_t scratch_size(size_t n) noexcept nogil:
    return 32 * n


cdef void code_lengths(const weight_t* weights, uint32_t n, uint32_t* lengths, void* scratch) noexcept nogil
