from libc.stdint cimport int32_t, uint8_t, uint32_t


cdef enum:
    PLACES = 256
    LOOK_AHEAD = 32  # bytes that may be read from each place on; as many may be read before it

# Places where the data is not constant, which are the ones that take room in an archive.
cdef struct Sample:
    const uint8_t* src
    size_t size
    size_t count
    size_t tried  # places, of which `count` were not constant
    uint32_t places[PLACES]

# Entropies of a byte, in LOG_UNITs of a bit. A residual is a byte less the one a stride earlier.
cdef struct Entropies:
    int32_t plain  # of all bytes under one code
    int32_t by_lane  # with a code for each byte of an element, of its values or its residuals
    int32_t by_column  # likewise for each byte of the stride


cdef void take_sample(Sample* sample, const uint8_t* src, size_t size) noexcept nogil
cdef Entropies measure_columns(const Sample* sample, size_t stride, unsigned width) noexcept nogil
cdef unsigned entropy_period(const Sample* sample) noexcept nogil
