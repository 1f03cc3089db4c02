"""The methods of `Code` that encode and decode. They are compiled, so that a short message pays for no Python frame."""

cimport cython
from libc.stdint cimport uint8_t

from huffpack.codes.coding.bit_buffers cimport InBits, OutBits, is_bitarray, open_bitarray, open_bytes
from huffpack.codes.coding.decoder cimport TO_THE_END, checked_count
from huffpack.core.base.bits cimport lowest_bit

from huffpack.errors import HuffpackError, TruncatedError


cdef InBits open_bits(object bits, object count):
    if is_bitarray(bits):
        return open_bitarray(bits)
    if isinstance(bits, str):
        raise TypeError('expected a bitarray or a buffer, not str; bitarray("0101") makes one from digits')
    cdef InBits opened = open_bytes(bits, False)
    if count is None:
        raise TypeError(
            "bytes need a count, or their padding could pass for symbols; pack() and unpack() work without one"
        )
    return opened


cdef InBits open_message(object data):
    """The bits of a packed message, which end before its last 1."""
    cdef InBits opened = open_bytes(data, False)
    if opened.source.end == 0:
        raise TruncatedError("a packed message has at least one byte")
    cdef uint8_t last = opened.source.data[opened.source.end // 8 - 1]
    if last == 0:
        raise HuffpackError("this is not a whole packed message: its last byte has no end mark")
    opened.source.end -= lowest_bit(last) + 1
    return opened


cdef SymbolEncoder new_encoder(tuple symbols, object book):
    return SymbolEncoder(symbols, book.words, book.pool, book.longest)


cdef SymbolDecoder new_decoder(tuple symbols, object book):
    return SymbolDecoder(symbols, book.words, book.pool, book.alphabetical())


cdef class Coder:
    def _load(self, tuple symbols not None, book):
        if self.symbols is not None:
            raise TypeError("a Code is immutable")
        self.symbols, self._book = symbols, book

    @cython.critical_section
    cdef SymbolEncoder encoder(self):
        if self.built_encoder is None:
            self.built_encoder = new_encoder(self.symbols, self._book)
        return self.built_encoder

    @cython.critical_section
    cdef SymbolDecoder decoder(self):
        if self.built_decoder is None:
            self.built_decoder = new_decoder(self.symbols, self._book)
        return self.built_decoder

    def encode(self, symbols):
        """Returns the codewords of the symbols, one after another, as a big-endian bitarray.

        `symbols` is bytes, a str, an array (read in C order) or any iterable. Without an escape, a symbol that the code
        lacks is a HuffpackError that gives its position.
        """
        return self.encoder().encode(symbols).to_bitarray()

    def decode(self, bits, *, count=None):
        """Returns the list of symbols in a bitarray, or only the first `count` of them.

        Any other buffer is read from the top bit of each byte, and needs `count`. Bits that match no codeword raise
        HuffpackError, and bits that end too early raise TruncatedError.
        """
        cdef InBits opened = open_bits(bits, count)
        return self.decoder().read_list(&opened.source, checked_count(count))

    def decode_bytes(self, bits, *, count=None):
        """As `decode`, but joins symbols that are integers from 0 to 255, or bytes, into one bytes object."""
        cdef InBits opened = open_bits(bits, count)
        return self.decoder().read_bytes(&opened.source, checked_count(count))

    def decode_text(self, bits, *, count=None):
        """As `decode`, but joins symbols that are characters, or longer strings, into one str."""
        cdef InBits opened = open_bits(bits, count)
        return self.decoder().read_text(&opened.source, checked_count(count))

    def _decode_numbers(self, bits, count):
        """Returns uint32 positions in `symbols + escaped`, in a buffer, and the list `escaped`."""
        cdef InBits opened = open_bits(bits, count)
        cdef list escaped = []
        return self.decoder().read_numbers(&opened.source, checked_count(count), 0, escaped), escaped

    def pack(self, symbols):
        """Returns a message as bytes that need no count: its codewords, a 1, and zeros up to the end of the byte."""
        cdef OutBits output = self.encoder().encode(symbols)
        output.put(1, 1)
        return output.to_bytes()

    def unpack(self, data):
        """Returns the list of symbols in one message from `pack`."""
        cdef InBits opened = open_message(data)
        return self.decoder().read_list(&opened.source, TO_THE_END)

    def unpack_bytes(self, data):
        """As `unpack`, but joins the symbols as `decode_bytes` does."""
        cdef InBits opened = open_message(data)
        return self.decoder().read_bytes(&opened.source, TO_THE_END)

    def unpack_text(self, data):
        """As `unpack`, but joins the symbols as `decode_text` does."""
        cdef InBits opened = open_message(data)
        return self.decoder().read_text(&opened.source, TO_THE_END)
