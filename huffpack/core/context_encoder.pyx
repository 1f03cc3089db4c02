"""Encodes blocks at order 1 and 2. For now every block falls back to a plain stream."""

from huffpack.core.chunk_encoder cimport encode_stream
from huffpack.core.chunks cimport STREAM_SCRATCH


cdef size_t context_block_size(int order) noexcept nogil:
    return 1 << 22


cdef size_t context_encoder_scratch(size_t n, int order) noexcept nogil:
    return STREAM_SCRATCH


cdef bint encode_contexts(Sink* sink, const uint8_t* src, size_t n, int order, uint8_t* scratch) noexcept nogil:
    """Writes at most stream_bound(n) bytes. False if they are a plain stream, because context does not pay."""
    encode_stream(sink, src, n, scratch)
    return False
