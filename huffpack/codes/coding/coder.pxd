from huffpack.codes.coding.decoder cimport SymbolDecoder
from huffpack.codes.coding.encoder cimport SymbolEncoder


cdef class Coder:
    cdef readonly tuple symbols
    cdef readonly object _book
    cdef SymbolEncoder built_encoder
    cdef SymbolDecoder built_decoder

    cdef SymbolEncoder encoder(self)
    cdef SymbolDecoder decoder(self)
