from libc.stdint cimport uint8_t, uint64_t

from huffpack.codes.loops.bitio cimport BitSink, BitSource

cdef enum:
    PER_CALL = 1 << 18  # symbols per call to the core, between which Ctrl-C is answered
    WORTH_THE_GIL = 1 << 13  # symbols; for fewer, taking the lock back could cost more than the work


cdef class OutBits:
    cdef BitSink sink
    cdef uint8_t* start
    cdef size_t capacity
    cdef uint64_t[64] small

    cdef int reserve(self, size_t size) except -1
    cdef int put(self, uint64_t value, unsigned count) except -1
    cdef int append(self, const uint8_t* data, uint64_t count) except -1
    cdef int pad(self, bint ones) except -1
    cdef bytes to_bytes(self)
    cdef object to_bitarray(self)


cdef class InBits:
    cdef BitSource source
    cdef Py_buffer view
    cdef bytes mirror


cdef inline size_t whole_bytes(OutBits output) noexcept:
    return output.sink.out - output.start


cdef inline uint64_t bit_count(OutBits output) noexcept:
    return 8 * <uint64_t>whole_bytes(output) + output.sink.used


cdef void* allocate(size_t count, size_t size) except NULL
cdef bint is_bitarray(object data) noexcept
cdef InBits open_bytes(object data, bint lowest_first)
cdef InBits open_bitarray(object bits)
cdef bytes mirrored(const uint8_t* data, size_t size)
cdef int require(const BitSource* source, uint64_t count) except -1
cdef uint64_t take(BitSource* source, unsigned count) except? 0xFFFFFFFFFFFFFFFFULL
cdef bytes take_bytes(BitSource* source, uint64_t count)
