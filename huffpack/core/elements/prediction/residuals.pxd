from libc.stdint cimport uint32_t

from huffpack.core.base.kernels cimport MOST_PLANES, Guide
from huffpack.core.elements.lists cimport ListDecoder, ListEncoder
from huffpack.core.elements.prediction.grids cimport Layers


cdef enum:
    MOST_SHIFT = 8 * MOST_PLANES - 1
    CLASSES_WITH_SHIFTS = 11  # the encoder's choice. Symbols then stay below about 12 on average


cdef bint put_residuals(ListEncoder this, const Layers* layers, Guide guide, const uint32_t* residuals) noexcept nogil
cdef uint32_t* read_residuals(ListDecoder this, const Layers* layers) noexcept nogil
