from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base.kernels cimport Window
from huffpack.core.elements.lists cimport ListEncoder
from huffpack.core.elements.sampling cimport SAMPLES


cdef enum Stage:
    UNSEEN
    SAMPLED
    COMPLETE

# What a sample says about the values of a list, whatever their order.
cdef struct Survey:
    Stage stage
    # Once it is sampled:
    uint64_t values[SAMPLES]  # without the spike, if there is one
    size_t count
    uint32_t pairs  # of those that are equal
    uint64_t common  # the commonest value
    size_t spike  # how often that occurs, if it is far commoner than any other; otherwise 0
    # Once it is complete:
    bint has_common  # that value is worth taking out
    Window window
    unsigned streamed  # a bit for each plane that is not noise
    bint is_noise  # no method would gain
    bint repeats  # such values as recur are more than the window can use


cdef uint32_t collisions(const uint8_t* values, size_t count) noexcept nogil
cdef const Survey* surveyed(Survey* found, const ListEncoder* of) noexcept nogil
cdef bint has_repeats(Survey* found, const ListEncoder* of) noexcept nogil
