from libc.stdint cimport int32_t, uint8_t

from huffpack.core.detection.probes cimport WORD


cdef enum:
    MAX_SEGMENTS = 64
    LEAST_SEARCHED = 512  # bytes. Fewer could not repay a block of elements

# For each lane, the sum of the gaps between its bytes and those a word earlier.
cdef struct Profile:
    int32_t gaps[WORD]
    int32_t probes

cdef struct Segment:
    size_t start
    size_t end
    size_t first_probe
    size_t last_probe
    Profile profile


cdef bint is_text(const uint8_t* src, size_t size) noexcept nogil
cdef size_t probe_count(size_t size, bint is_quick) noexcept nogil
cdef size_t find_segments(const uint8_t* src, size_t size, bint is_quick, Segment* segments) noexcept nogil
cdef void refine_cut(const uint8_t* src, Segment* before) noexcept nogil
cdef void add_profile(Profile* total, const Profile* more) noexcept nogil
cdef unsigned lane_period(const Profile* profile) noexcept nogil
cdef bint is_flat(const Profile* profile) noexcept nogil
cdef bint has_noisy_lane(const Profile* profile) noexcept nogil
cdef bint is_rough(const Profile* profile) noexcept nogil
cdef bint is_noise(const Profile* profile) noexcept nogil
