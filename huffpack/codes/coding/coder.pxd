from huffpack.codes.coding.decoder cimport Decoder
from huffpack.codes.coding.encoder cimport Encoder


cdef class Coder:
    cdef readonly tuple symbols
    cdef readonly object _book
    cdef Encoder built_encoder
    cdef Decoder built_decoder

    cdef Encoder encoder(self)
    cdef Decoder decoder(self)
