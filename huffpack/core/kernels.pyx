"""Chooses the vector kernels, once, at import."""

cdef extern from "kernels.h" nogil:
    const Kernels* hp_usable_kernel(int index)

kernel = hp_usable_kernel(0)[0]
