from huffpack.core.detection.sample cimport Sample


cdef enum:
    NO_LABELS = -1


cdef int phase_of_labels(const Sample* sample, unsigned width, unsigned aligned, size_t least) noexcept nogil
cdef bint has_recurring_pairs(const Sample* sample) noexcept nogil
