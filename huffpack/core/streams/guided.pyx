"""The guided split ("Guided streams" in docs/format.md): bytes are sorted by a class that the decoder knows too.

Each class gets a stream of its own, so the size nears the entropy of the bytes given their classes. There are `count`
classes, from 1 to MAX_CLASSES, and the caller ensures that every one of `classes` is below that.
"""

from huffpack.core.base.kernels cimport MARGIN, kernel
from huffpack.core.base.payload cimport put_number, read_number
from huffpack.core.streams.decoder cimport decode_stream
from huffpack.core.streams.encoder cimport encode_stream


cdef void encode_guided(Writer* sink, const uint8_t* src, const uint8_t* classes, size_t n, unsigned count,
                        uint8_t* scratch) noexcept nogil:
    """Writes at most guided_bound(n, count) bytes, using guided_scratch(n)."""
    cdef size_t sizes[MAX_CLASSES]
    cdef Parts parts
    cdef uint8_t* start = scratch
    cdef unsigned k
    parts.count = count
    kernel.tally(classes, n, count, sizes)
    for k in range(count):
        parts.at[k] = parts.end[k] = start
        start += sizes[k] + MARGIN
    kernel.scatter(src, classes, n, count, parts.end)
    write_parts(sink, &parts, scratch + parts_size(n))


cdef void write_parts(Writer* sink, const Parts* parts, uint8_t* scratch) noexcept nogil:
    """encode_guided() of bytes that are sorted already, using STREAM_SCRATCH."""
    cdef unsigned k
    for k in range(parts.count):
        if k + 1 < parts.count:
            put_number(sink, parts.end[k] - parts.at[k])
        encode_stream(sink, parts.at[k], parts.end[k] - parts.at[k], scratch)


cdef bint read_parts(Reader* source, Parts* parts, size_t n, unsigned count, uint8_t* scratch) noexcept nogil:
    """Decodes the parts into the first parts_size(n) bytes of guided_scratch(n).

    The caller then takes n bytes with kernel.gather(), in as many steps as it likes, and must ask is_used_up().
    """
    cdef uint8_t* start = scratch
    cdef size_t size, left = n
    cdef unsigned k
    parts.count = count
    for k in range(count):
        size = left
        if k + 1 < count and not read_number(source, &size):
            return False
        if size > left or not decode_stream(source, start, size, scratch + parts_size(n)):
            return False
        parts.at[k], parts.end[k] = start, start + size
        start += size
        left -= size
    return True


cdef bint is_used_up(const Parts* parts) noexcept nogil:
    """Whether each part was exactly as long as its class called for."""
    cdef unsigned k
    for k in range(parts.count):
        if parts.at[k] != parts.end[k]:
            return False
    return True


cdef bint decode_guided(Reader* source, uint8_t* dst, const uint8_t* classes, size_t n, unsigned count,
                        uint8_t* scratch) noexcept nogil:
    """Writes exactly n bytes, using guided_scratch(n). `dst` may be `classes`."""
    cdef Parts parts
    if not read_parts(source, &parts, n, count, scratch):
        return False
    kernel.gather(classes, n, count, parts.at, dst)
    return is_used_up(&parts)
