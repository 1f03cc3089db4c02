# Reading and writing bits, the highest of each byte first. Bits travel at the top of a uint64_t ("left-aligned").
# Copy a BitSink into a local variable for a loop: the compiler must assume that stores to `out` change any other.

from libc.stdint cimport uint8_t, uint64_t

from huffpack.core.base.bits cimport load64, store64, swap64

cdef enum:
    STEP_BITS = 56  # can be put between two flushes, and can be taken from one peek
    SINK_SLACK = 8  # bytes that a flush stores at `out`


cdef struct BitSink:
    uint8_t* out
    uint64_t pending
    unsigned used  # bits of `pending`; the rest are zero


cdef struct BitSource:
    const uint8_t* data
    uint64_t position  # in bits
    uint64_t end


cdef inline void put_bits(BitSink* sink, uint64_t bits, unsigned count) noexcept nogil:
    """All of `bits` but the top `count` must be zero."""
    sink.pending |= bits >> sink.used
    sink.used += count


cdef inline void flush_bits(BitSink* sink) noexcept nogil:
    """Moves past the whole bytes. A partial one is stored too, padded with zeros, and stays pending."""
    store64(sink.out, swap64(sink.pending))
    sink.out += sink.used >> 3
    sink.pending <<= sink.used & 56
    sink.used &= 7


cdef inline uint64_t peek_unchecked(const uint8_t* data, uint64_t position) noexcept nogil:
    """At least STEP_BITS bits. The eight bytes from the one that holds `position` must be readable."""
    return swap64(load64(data + (position >> 3))) << (position & 7)


cdef inline uint64_t peek_bits(const BitSource* source, uint64_t position) noexcept nogil:
    """At least STEP_BITS bits, from any position. Those past the end mean nothing, and no byte past it is read."""
    cdef uint64_t i, bits = 0, first = position >> 3, size = (source.end + 7) >> 3
    if first + 8 <= size:
        return peek_unchecked(source.data, position)
    if first >= size:
        return 0
    if size >= 8:
        return swap64(load64(source.data + size - 8)) << (position - 8 * (size - 8))
    for i in range(first, size):
        bits |= <uint64_t>source.data[i] << (56 - 8 * (i - first))
    return bits << (position & 7)


cdef inline uint64_t top_bits(uint64_t bits, unsigned count) noexcept nogil:
    """`bits` with all but the top count < 64 cleared."""
    return bits & ~(~<uint64_t>0 >> count)


cdef inline uint64_t mirror_bytes(uint64_t x) noexcept nogil:
    """Reverses the bits within each byte, which turns one bit order into the other."""
    x = (x & 0x0F0F0F0F0F0F0F0FULL) << 4 | (x >> 4) & 0x0F0F0F0F0F0F0F0FULL
    x = (x & 0x3333333333333333ULL) << 2 | (x >> 2) & 0x3333333333333333ULL
    return (x & 0x5555555555555555ULL) << 1 | (x >> 1) & 0x5555555555555555ULL
