from libc.stdint cimport int16_t, uint32_t, uint64_t

from huffpack.codes.buffers cimport Output
from huffpack.core.bitio cimport BitSource
from huffpack.core.codewords cimport Codebook
from huffpack.core.prefix cimport Decoding

cdef enum:
    TO_THE_END = -1  # as a count


cdef class Decoder:
    cdef tuple symbols
    cdef Codebook book
    cdef object memory
    cdef uint32_t escape
    cdef uint64_t shortest, longest
    cdef Decoding tables
    cdef uint32_t* points
    cdef bint all_characters

    cdef int fail(self, const BitSource* source) except -1
    cdef size_t next_stretch(self, const BitSource* source, Py_ssize_t count, size_t done) except? 0
    cdef int prepare_bytes(self) except -1
    cdef int prepare_text(self) except -1
    cdef object read_one(self, BitSource* source)
    cdef Output read_numbers(self, BitSource* source, Py_ssize_t count, list escaped)
    cdef list symbols_of(self, Output numbers, list escaped)
    cdef list read_list(self, BitSource* source, Py_ssize_t count)
    cdef str read_text(self, BitSource* source, Py_ssize_t count)
    cdef size_t read_byte_run(self, BitSource* source, Output output, size_t limit) except? 0
    cdef bytes read_bytes(self, BitSource* source, Py_ssize_t count)


cdef Py_ssize_t checked_count(object count) except -2
