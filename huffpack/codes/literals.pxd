from huffpack.codes.buffers cimport Output
from huffpack.core.bitio cimport BitSource


cdef int write_literal(Output output, object symbol) except -1
cdef object read_literal(BitSource* source)
