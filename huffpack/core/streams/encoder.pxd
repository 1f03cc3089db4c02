from libc.stdint cimport uint8_t, uint32_t

from huffpack.core.base.payload cimport Writer


cdef enum:
    MAX_ONE_CODE = 1 << 15  # bytes that encode_counted() takes
    DOMINANT_PERCENT = 44  # of the bytes; from here on, one symbol is stored apart, and may cost less than its entropy


cdef void encode_counted(Writer* sink, const uint8_t* src, size_t n, const uint32_t* counts,
                         uint8_t* scratch) noexcept nogil
cdef void encode_stream(Writer* sink, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil
cdef void encode_quickly(Writer* sink, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil
