from libc.stdint cimport uint32_t, uint64_t

from huffpack.codes.coding.bit_buffers cimport OutBits
from huffpack.codes.loops.bitio cimport BitSource
from huffpack.codes.loops.codewords cimport Codewords
from huffpack.codes.loops.prefix_decoder cimport Decoding

cdef enum:
    TO_THE_END = -1  # as a count

# What the one byte that stands for a symbol is. Bytes decode several at a look-up.
cdef enum Form:
    AS_BYTE
    AS_LATIN_1
    AS_NUMBER


cdef class SymbolDecoder:
    cdef tuple symbols
    cdef Codewords book
    cdef object memory
    cdef uint64_t longest
    cdef Decoding tables
    cdef Decoding[3] narrow  # by form
    cdef uint32_t* points
    cdef bint all_characters

    cdef int fail(self, const BitSource* source) except -1
    cdef size_t next_batch_size(self, const BitSource* source, Py_ssize_t count, size_t done) except? 0
    cdef const Decoding* narrow_tables(self, Form form) except NULL
    cdef int prepare_text(self) except -1
    cdef object read_one(self, BitSource* source)
    cdef size_t read_wide(self, BitSource* source, uint32_t* out, size_t limit) except? 0
    cdef OutBits read_numbers(self, BitSource* source, Py_ssize_t count, size_t done, list escaped)
    cdef list symbols_of(self, OutBits numbers, list escaped)
    cdef list read_list(self, BitSource* source, Py_ssize_t count)
    cdef str read_any_text(self, BitSource* source, Py_ssize_t count, size_t done)
    cdef str read_text(self, BitSource* source, Py_ssize_t count)
    cdef size_t read_narrow(self, BitSource* source, Form form, OutBits output, size_t limit) except? 0
    cdef bytes read_bytes(self, BitSource* source, Py_ssize_t count)


cdef Py_ssize_t checked_count(object count) except -2
