from libc.stdint cimport uint8_t, uint32_t


cdef extern from "kernels.h" nogil:
    ctypedef struct Kernels "hp_kernels":
        const char* name
        void (*histogram)(const uint8_t* src, size_t n, uint32_t* counts) noexcept nogil

cdef Kernels kernel
