"""The string coding of HPACK (RFC 7541, section 5.2), which QPACK uses too."""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint64_t

from huffpack.codes.coding.bit_buffers cimport PER_CALL, InBits, OutBits, open_bytes
from huffpack.codes.coding.coder cimport Coder
from huffpack.codes.coding.decoder cimport AS_BYTE, SymbolDecoder
from huffpack.codes.loops.bitio cimport peek_bits
from huffpack.codes.loops.codewords cimport read_symbol
from huffpack.core.base.memory cimport own_view

from huffpack.codes.code import Code
from huffpack.errors import HuffpackError, TruncatedError

cdef enum:
    SHORTEST = 5  # bits of a codeword

# The code of RFC 7541, appendix B, is canonical. These are the lengths for the bytes 0 to 255, and for EOS.
HPACK = Code.from_lengths([
    13, 23, 28, 28, 28, 28, 28, 28, 28, 24, 30, 28, 28, 30, 28, 28,
    28, 28, 28, 28, 28, 28, 30, 28, 28, 28, 28, 28, 28, 28, 28, 28,
    6, 10, 10, 12, 13, 6, 8, 11, 10, 10, 8, 11, 8, 6, 6, 6,
    5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 7, 8, 15, 6, 12, 10,
    13, 6, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7,
    7, 7, 7, 7, 7, 7, 7, 7, 8, 7, 8, 13, 19, 13, 14, 6,
    15, 5, 6, 5, 6, 5, 6, 6, 6, 5, 7, 7, 6, 6, 6, 5,
    6, 7, 6, 5, 5, 6, 7, 7, 7, 7, 7, 15, 11, 14, 13, 28,
    20, 22, 20, 20, 22, 22, 22, 23, 22, 23, 23, 23, 23, 23, 24, 23,
    24, 24, 22, 23, 24, 23, 23, 23, 23, 21, 22, 23, 22, 23, 23, 24,
    22, 21, 20, 22, 22, 23, 23, 21, 23, 22, 22, 24, 21, 22, 23, 23,
    21, 21, 22, 21, 23, 22, 23, 23, 20, 22, 22, 22, 23, 22, 22, 23,
    26, 26, 20, 19, 22, 23, 22, 25, 26, 26, 26, 27, 27, 26, 24, 25,
    19, 21, 26, 27, 27, 26, 27, 24, 21, 21, 26, 26, 28, 27, 27, 27,
    20, 24, 20, 21, 22, 21, 21, 23, 22, 22, 25, 25, 24, 24, 26, 23,
    26, 27, 26, 26, 27, 27, 27, 27, 27, 28, 27, 27, 27, 27, 27, 26,
    30,
])
cdef Coder code = HPACK


def hpack_encode(data):
    """Returns the HPACK coding of a buffer's bytes, padded with ones."""
    if type(data) is not bytes:
        data = own_view(data).tobytes()
    cdef OutBits output = code.encoder().encode(data)
    output.pad(True)
    return output.to_bytes()


def hpack_decode(data):
    """Returns the bytes of an HPACK-coded string.

    Padding that is longer than 7 bits or is not all ones, and the symbol EOS, raise HuffpackError.
    """
    cdef InBits opened = open_bytes(data, False)
    cdef SymbolDecoder decoder = code.decoder()
    cdef OutBits output = OutBits.__new__(OutBits)
    cdef size_t limit = <size_t>min(opened.source.end // SHORTEST + 32, <uint64_t>PER_CALL)
    while decoder.read_narrow(&opened.source, AS_BYTE, output, limit) == limit:
        PyErr_CheckSignals()
    cdef uint64_t position = opened.source.position, left = opened.source.end - position
    if left == 0:
        return output.to_bytes()
    if read_symbol(decoder.tables.table, decoder.tables.width, &opened.source) >= 0:
        raise HuffpackError(f"the HPACK string has the symbol EOS at bit {position}")
    if ~peek_bits(&opened.source, position) >> (64 - left):  # fewer bits are left than the 30 of EOS
        raise TruncatedError(f"the HPACK string ends inside a codeword at bit {position}, or its padding has a 0")
    if left > 7:
        raise HuffpackError(f"the HPACK string has {left} bits of padding, and at most 7 are allowed")
    return output.to_bytes()
