"""Decodes context-coded blocks. No payload is valid yet."""


cdef size_t context_decoder_scratch(size_t n) noexcept nogil:
    return 0


cdef bint decode_contexts(Source* source, uint8_t* dst, size_t n, uint8_t* scratch) noexcept nogil:
    """Writes exactly n bytes. False if the payload is invalid."""
    return False
