"""Streams of bits that mix the symbols of any codes with raw fields.

A codeword always goes first bit first. The bit order decides which end of a byte is filled first, and which end of a
field goes first: the highest, as in JPEG, or the lowest, as in DEFLATE. A call that fails leaves the stream as it was.

A stream changes only in a critical section. Python code or a long loop may still let another thread in, so a call that
runs either works on a piece or a position of its own, and changes the stream at its end.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.exc cimport PyErr_CheckSignals
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport uint8_t, uint64_t

from huffpack.codes.coding.bit_buffers cimport (
    InBits,
    OutBits,
    bit_count,
    is_bitarray,
    mirrored,
    open_bitarray,
    open_bytes,
    take,
    take_bytes,
)
from huffpack.codes.coding.coder cimport Coder
from huffpack.codes.coding.decoder cimport SymbolDecoder, checked_count
from huffpack.codes.loops.bitio cimport STEP_BITS, BitSource, mirror_bytes
from huffpack.core.base.bits cimport swap64

from math import nan
from operator import index

from huffpack.info.counting.numbering import is_nan

cdef object NO_SYMBOL = object()


cdef bint is_lowest_first(object bit_order) except -1:
    if bit_order not in ("msb", "lsb"):
        raise ValueError(f'bit_order must be "msb" or "lsb", not {bit_order!r}')
    return bit_order == "lsb"


cdef int check_size(str name, Py_ssize_t size) except -1:
    if not 0 <= size < <Py_ssize_t>1 << 60:
        raise ValueError(f"{name} must be from 0 to 2^60 - 1, not {size}")
    return 0


cdef inline uint64_t reversed_field(uint64_t value, unsigned width) noexcept:
    return swap64(mirror_bytes(value)) >> (64 - width)


cdef inline bytes mirrored_bytes(bytes data):
    return mirrored(<const uint8_t*>PyBytes_AS_STRING(data), len(data))


cdef inline int advance(InBits opened, uint64_t start, uint64_t end) except -1:
    if opened.source.position != start:
        raise RuntimeError("another call moved this BitReader while it was reading")
    opened.source.position = end
    return 0


cdef class BitWriter:
    """BitWriter(bit_order="msb"): collects symbols and fields. `getvalue` gives the bytes so far."""

    cdef OutBits output
    cdef bint lowest_first

    def __cinit__(self):
        self.output = OutBits.__new__(OutBits)

    def __init__(self, bit_order="msb"):
        self.lowest_first = is_lowest_first(bit_order)

    @cython.critical_section
    cdef inline int put(self, uint64_t value, unsigned count) except -1:
        return self.output.put(value, count)

    @cython.critical_section
    cdef inline int append(self, const uint8_t* data, uint64_t count) except -1:
        return self.output.append(data, count)

    def write_bits(self, value, Py_ssize_t width):
        """Writes an integer from 0 to 2^width - 1. A field may have any width."""
        cdef int overflow
        check_size("width", width)
        if type(value) is not int:
            value = index(value)
        cdef uint64_t small = PyLong_AsLongLongAndOverflow(value, &overflow)
        if 0 < width <= STEP_BITS and not small >> width:  # a negative or huge value has its top bit set
            self.put(reversed_field(small, <unsigned>width) if self.lowest_first else small, <unsigned>width)
            return
        if value < 0 or value.bit_length() > width:
            raise ValueError(f"{value:#x} does not fit an unsigned field of {width} bits")
        cdef bytes field
        if self.lowest_first:
            field = mirrored_bytes(value.to_bytes((width + 7) // 8, "little"))
        else:
            field = (value << (8 - width % 8) % 8).to_bytes((width + 7) // 8, "big")
        self.append(<const uint8_t*>field, width)

    def write_bytes(self, data):
        """Writes each byte of a buffer as a field of 8 bits, at any bit position."""
        if is_bitarray(data):
            raise TypeError("the bytes of a bitarray include its padding; use write_bitarray(), or its tobytes()")
        cdef InBits opened = open_bytes(data, self.lowest_first)
        self.append(opened.source.data, opened.source.end)

    def write_bitarray(self, bits):
        """Writes exactly the bits of a bitarray, first bit first, as a codeword goes."""
        if not is_bitarray(bits):
            raise TypeError(f"expected a bitarray, not {type(bits).__name__}")
        cdef InBits opened = open_bitarray(bits)
        self.append(opened.source.data, opened.source.end)

    def write_symbol(self, Coder code not None, symbol):
        """Writes one symbol of a code."""
        cdef OutBits piece = OutBits.__new__(OutBits)
        code.encoder().write_one(piece, symbol, -1)
        self.append(piece.start, bit_count(piece))

    def write_symbols(self, Coder code not None, symbols):
        """Writes the bits that `code.encode(symbols)` gives."""
        cdef OutBits piece = code.encoder().encode(symbols)
        self.append(piece.start, bit_count(piece))

    @cython.critical_section
    def align(self, fill=0):
        """Writes `fill`, which is 0 or 1, up to the end of the byte."""
        if fill not in (0, 1):
            raise ValueError(f"fill must be 0 or 1, not {fill!r}")
        self.output.pad(fill)

    @cython.critical_section
    def tell(self):
        """Returns the number of bits written."""
        return bit_count(self.output)

    @cython.critical_section
    def getvalue(self):
        """Returns all that was written as bytes. Zeros fill the last byte, and writing can go on from before them."""
        if self.lowest_first:
            return mirrored(self.output.start, (bit_count(self.output) + 7) // 8)
        return self.output.to_bytes()

    @cython.critical_section
    def to_bitarray(self):
        """Returns exactly the bits written, as a bitarray whose `tobytes()` equals `getvalue()`."""
        bits = self.output.to_bitarray()
        return type(bits)(bits, "little") if self.lowest_first else bits


cdef class BitReader:
    """BitReader(data, bit_order="msb"): reads symbols and fields from a bitarray or any buffer.

    Reading past the end raises TruncatedError. With "lsb", the reader works on a copy of the data.
    """

    cdef InBits opened
    cdef bint lowest_first

    def __cinit__(self):
        self.opened = open_bytes(b"", False)

    @cython.critical_section
    def __init__(self, data, bit_order="msb"):
        self.lowest_first = is_lowest_first(bit_order)
        self.opened = open_bitarray(data) if is_bitarray(data) else open_bytes(data, self.lowest_first)

    cdef object read_field(self, BitSource* source, Py_ssize_t width):
        cdef uint64_t small
        check_size("width", width)
        if 0 < width <= STEP_BITS:
            small = take(source, <unsigned>width)
            return reversed_field(small, <unsigned>width) if self.lowest_first else small
        cdef bytes field = take_bytes(source, width)
        if self.lowest_first:
            return int.from_bytes(mirrored_bytes(field), "little")
        return int.from_bytes(field, "big") >> (8 - width % 8) % 8

    @cython.critical_section
    def read_bits(self, Py_ssize_t width):
        """Reads an unsigned field of any width."""
        return self.read_field(&self.opened.source, width)

    @cython.critical_section
    def peek_bits(self, Py_ssize_t width):
        """Returns what `read_bits` would, and stays put."""
        cdef BitSource source = self.opened.source
        return self.read_field(&source, width)

    @cython.critical_section
    def read_bytes(self, Py_ssize_t size):
        """Reads `size` fields of 8 bits, at any bit position."""
        check_size("size", size)
        cdef bytes data = take_bytes(&self.opened.source, 8 * <uint64_t>size)
        return mirrored_bytes(data) if self.lowest_first else data

    @cython.critical_section
    def read_symbol(self, Coder code not None):
        """Reads one symbol of a code."""
        cdef InBits opened = self.opened
        cdef BitSource source = opened.source
        cdef uint64_t start = source.position
        symbol = code.decoder().read_one(&source)
        advance(opened, start, source.position)
        return symbol

    @cython.critical_section
    def read_symbols(self, Coder code not None, count=None, *, until=NO_SYMBOL):
        """Reads a list of `count` symbols, or those before the symbol `until`, which is consumed too.

        With neither, it reads to the last bit.
        """
        cdef InBits opened = self.opened
        cdef BitSource source = opened.source
        cdef uint64_t start = source.position
        cdef SymbolDecoder decoder = code.decoder()
        cdef list symbols = []
        if until is NO_SYMBOL:
            symbols = decoder.read_list(&source, checked_count(count))
        elif count is not None:
            raise TypeError("give count or until, not both")
        else:
            if is_nan(until):
                until = nan  # the one object that stands for every NaN in a code
            while (symbol := decoder.read_one(&source)) is not until and symbol != until:
                symbols.append(symbol)
                if len(symbols) % 4096 == 0:
                    PyErr_CheckSignals()
        advance(opened, start, source.position)
        return symbols

    @cython.critical_section
    def align(self):
        """Skips to the start of a byte, and returns the skipped bits as a field."""
        cdef BitSource* source = &self.opened.source
        return self.read_field(source, min((8 - source.position % 8) % 8, source.end - source.position))

    @cython.critical_section
    def tell(self):
        """Returns the position in bits."""
        return self.opened.source.position

    @cython.critical_section
    def seek(self, position):
        """Moves to a position in bits, counted from the start."""
        position = index(position)
        if not 0 <= position <= self.opened.source.end:
            raise ValueError(f"position must be from 0 to {self.opened.source.end}, not {position}")
        self.opened.source.position = position

    @property
    @cython.critical_section
    def remaining(self):
        """The number of bits that are left."""
        return self.opened.source.end - self.opened.source.position
