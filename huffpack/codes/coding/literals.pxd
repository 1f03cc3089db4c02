from huffpack.codes.coding.bit_buffers cimport OutBits
from huffpack.codes.loops.bitio cimport BitSource


cdef int write_literal(OutBits output, object symbol) except -1
cdef object read_literal(BitSource* source)
