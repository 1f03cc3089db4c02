"""Writes and reads the parts that every list is made of, and the method "bytes", in which all recursion ends.

In this file and in the methods, a put_ function is False if the payload would grow past its limit, and a decode_ or
read_ function is False on an invalid payload. Whatever steers a memory access is read from the payload once, or from a
copy: another thread may be changing it.
"""

from libc.string cimport memcpy

from huffpack.core.base.payload cimport Writer
from huffpack.core.elements.format cimport AS_BYTES, carve
from huffpack.core.elements.sampling cimport SHORT_LIST
from huffpack.core.streams.decoder cimport decode_stream
from huffpack.core.streams.encoder cimport encode_quickly, encode_stream
from huffpack.core.streams.format cimport stream_bound
from huffpack.core.streams.guided cimport encode_guided, guided_bound


ctypedef void (*EncodeStream)(Writer* sink, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil


cdef bint put_raw(const ListEncoder* this, const uint8_t* src, size_t size) noexcept nogil:
    if not has_room(this, size):
        return False
    memcpy(this.sink.at, src, size)
    this.sink.at += size
    return True


cdef bint put_stream(const ListEncoder* this, const uint8_t* src, size_t n) noexcept nogil:
    """Near the limit, the stream is coded in scratch memory first, since it may still fit."""
    cdef EncodeStream encode = encode_stream
    if this.n <= SHORT_LIST:
        encode = encode_quickly
    if has_room(this, stream_bound(n)):
        encode(this.sink, src, n, this.scratch)
        return True
    cdef uint8_t* rest = this.scratch
    cdef Writer aside = Writer(carve(&rest, stream_bound(n)), this.sink.description, this.sink.upcoming)
    encode(&aside, src, n, rest)
    this.sink.description = aside.description
    return put_raw(this, this.scratch, aside.at - this.scratch)


cdef bint put_guided(const ListEncoder* this, const uint8_t* src, const uint8_t* classes, size_t n,
                     unsigned count) noexcept nogil:
    """The same for a guided stream."""
    if has_room(this, guided_bound(n, count)):
        encode_guided(this.sink, src, classes, n, count, this.scratch)
        return True
    cdef uint8_t* rest = this.scratch
    cdef Writer aside = Writer(carve(&rest, guided_bound(n, count)), this.sink.description, this.sink.upcoming)
    encode_guided(&aside, src, classes, n, count, rest)
    this.sink.description = aside.description
    return put_raw(this, this.scratch, aside.at - this.scratch)


cdef bint put_bytes(ListEncoder this) noexcept nogil:
    return put_field(&this, AS_BYTES, 1) and put_stream(&this, this.src, this.n * this.layout.width)


cdef bint decode_bytes(ListDecoder this) noexcept nogil:
    return decode_stream(this.source, this.dst, this.n * this.width, this.scratch)
