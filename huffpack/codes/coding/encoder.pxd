from cpython.object cimport PyObject
from libc.stdint cimport uint64_t

from huffpack.codes.coding.bit_buffers cimport OutBits
from huffpack.codes.loops.codewords cimport Codewords
from huffpack.codes.loops.prefix_encoder cimport WordMap


cdef struct SymbolSlot:
    PyObject* symbol  # borrowed from the code's tuple; NULL in a free slot
    Py_hash_t hash
    uint64_t word


cdef class SymbolTable:
    cdef SymbolSlot* slots
    cdef unsigned slot_bits


cdef class KeyMap:
    cdef WordMap words


cdef class SymbolEncoder:
    cdef tuple symbols
    cdef Codewords book
    cdef object memory
    cdef size_t plain
    cdef size_t longest
    cdef SymbolTable by_symbol
    cdef list by_key

    cdef SymbolTable symbol_table(self)
    cdef KeyMap key_table(self, int kind)
    cdef int write_word(self, OutBits output, uint64_t word) except -1
    cdef int write_unknown(self, OutBits output, object symbol, Py_ssize_t position) except -1
    cdef int write_one(self, OutBits output, object symbol, Py_ssize_t position) except -1
    cdef int write_keys(self, OutBits output, const char* keys, size_t n, size_t size, int kind) except -1
    cdef int write_objects(self, OutBits output, list symbols, Py_ssize_t position) except -1
    cdef int write_array(self, OutBits output, object values) except -1
    cdef OutBits encode(self, object symbols)
