from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.base.kernels cimport Window
from huffpack.core.elements.format cimport Layout


# What a sample says about the values of a list, whatever their order.
cdef struct Survey:
    Window window
    unsigned streamed  # a bit for each plane that is not noise
    bint is_noise  # no method would gain
    bint has_common  # one value is frequent enough to be taken out
    uint64_t common
    bint repeats  # whole values recur in a way that the window cannot use


cdef bint columns_differ(const uint8_t* src, size_t n, const Layout* layout) noexcept nogil
cdef int choose_differences(const uint8_t* src, size_t n, const Layout* layout, size_t* distances) noexcept nogil
cdef void survey(Survey* found, const uint8_t* src, size_t n, const Layout* layout) noexcept nogil
