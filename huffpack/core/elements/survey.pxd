from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base.kernels cimport Window
from huffpack.core.elements.lists cimport ListEncoder


# What a sample says about the values of a list, whatever their order.
cdef struct Survey:
    bint is_taken  # the other fields are set
    Window window
    unsigned streamed  # a bit for each plane that is not noise
    bint is_noise  # no method would gain
    bint has_common  # one value is frequent enough to be taken out
    uint64_t common
    bint repeats  # whole values recur in a way that the window cannot use


cdef uint32_t collisions(const uint8_t* values, size_t count) noexcept nogil
cdef const Survey* surveyed(Survey* found, const ListEncoder* of) noexcept nogil
