"""Turns bits back into Python's symbols: as a list, as text or as bytes.

The core yields symbol numbers, or bytes. An escaped symbol gets a number past the code's own, for the one call.
Tables that are built on first use are filled and published in one critical section, so threads can share them.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.long cimport PyLong_AsLongAndOverflow
from cpython.mem cimport PyMem_Free
from cpython.ref cimport Py_INCREF
from cpython.unicode cimport PyUnicode_4BYTE_KIND, PyUnicode_DecodeLatin1, PyUnicode_FromKindAndData
from libc.stdint cimport UINT32_MAX, int16_t, int64_t, uint8_t

from huffpack.codes.coding.bit_buffers cimport PER_CALL, WORTH_THE_GIL, allocate, whole_bytes
from huffpack.codes.coding.literals cimport read_literal
from huffpack.codes.loops.bitio cimport STEP_BITS, peek_bits, top_bits
from huffpack.codes.loops.codewords cimport build_table, read_symbol, word_bits, word_length
from huffpack.codes.loops.prefix_decoder cimport RUN_WIDTH, WIDEST_ROOT, build_runs, decode_items
from huffpack.core.base.bits cimport floor_log2

from operator import index

from huffpack.codes.symbols import describe, ends_with_escape
from huffpack.errors import HuffpackError, TruncatedError

cdef enum:
    WARY_STRETCH = 4096  # symbols, at first and after an escape: too few to start lanes or to give up the GIL for


cdef Py_ssize_t checked_count(object count) except -2:
    if count is None:
        return TO_THE_END
    count = index(count)
    if count < 0:
        raise ValueError(f"count must not be negative, but is {count}")
    if count >> 62:
        raise TruncatedError(f"the bits cannot hold {count} symbols")
    return count


cdef int16_t byte_value(object symbol) except -2:
    """What a symbol is as one byte, or -1."""
    cdef int overflow
    cdef long value = -1
    if isinstance(symbol, int):
        value = PyLong_AsLongAndOverflow(symbol, &overflow)
    elif isinstance(symbol, bytes) and len(<bytes>symbol) == 1:
        value = <uint8_t>PyBytes_AS_STRING(symbol)[0]
    return <int16_t>value if 0 <= value < 256 else -1


cdef uint32_t code_point(object symbol) except? 0:
    """UINT32_MAX for a symbol that is not one character."""
    return <uint32_t>ord(symbol) if isinstance(symbol, str) and len(<str>symbol) == 1 else UINT32_MAX


cdef bint starts_with_rest(const Codewords* book, uint64_t word, const BitSource* source) noexcept:
    """Whether all that is left of the source is a proper prefix of a codeword."""
    cdef uint64_t done = 0, left = source.end - source.position
    cdef unsigned step
    if word_length(word, book.pool) <= left:
        return False
    while done < left:
        step = <unsigned>min(left - done, <uint64_t>STEP_BITS)
        if top_bits(word_bits(word, book.pool, done) ^ peek_bits(source, source.position + done), step):
            return False
        done += step
    return True


@cython.final
cdef class SymbolDecoder:
    def __cinit__(self, tuple symbols not None, bytes words not None, bytes pool not None, bytes order not None):
        """`order` has the symbols' numbers in the alphabetical order of their codewords."""
        cdef size_t i
        self.symbols, self.memory = symbols, (words, pool)
        self.book = Codewords(<const uint64_t*>PyBytes_AS_STRING(words), len(symbols), <const uint8_t*>pool)
        cdef uint32_t escape = <uint32_t>self.book.size - 1 if ends_with_escape(symbols) else UINT32_MAX
        cdef uint64_t shortest = UINT32_MAX
        for i in range(self.book.size):
            shortest = min(shortest, word_length(self.book.words[i], self.book.pool))
            self.longest = max(self.longest, word_length(self.book.words[i], self.book.pool))
        if not symbols:  # an empty code gets a table of one bit, in which nothing matches
            shortest = self.longest = 1
        cdef unsigned width = min(max(floor_log2(self.book.size | 1) + 4, <unsigned>RUN_WIDTH), <unsigned>WIDEST_ROOT)
        width = <unsigned>min(<uint64_t>width, self.longest)
        cdef const uint32_t* alphabetical = <const uint32_t*>PyBytes_AS_STRING(order)
        cdef uint64_t* table = NULL
        table = <uint64_t*>allocate(build_table(&self.book, alphabetical, width, table), sizeof(uint64_t))
        build_table(&self.book, alphabetical, width, table)
        self.tables = Decoding(table, width, shortest, escape, NULL, NULL)

    def __dealloc__(self):
        PyMem_Free(<void*>self.tables.table)
        for form in range(3):
            PyMem_Free(<void*>self.narrow[form].runs)
        PyMem_Free(self.points)

    cdef int fail(self, const BitSource* source) except -1:
        """Raises the error for a source at which no whole codeword comes next."""
        cdef size_t i
        if source.position == source.end:
            raise TruncatedError(f"the bits end at bit {source.end}, where a symbol should begin")
        if source.end - source.position < self.longest:
            for i in range(self.book.size):
                if starts_with_rest(&self.book, self.book.words[i], source):
                    raise TruncatedError(f"the bits end inside the codeword that starts at bit {source.position}")
        raise HuffpackError(f"no codeword matches the bits at bit {source.position}")

    cdef size_t next_batch_size(self, const BitSource* source, Py_ssize_t count, size_t done) except? 0:
        """How many symbols to ask the core for, or 0 at the end. It follows the bits, never a count that may lie."""
        cdef uint64_t left = source.end - source.position
        if <Py_ssize_t>done == count or (count == TO_THE_END and left == 0):
            return 0
        if left == 0:
            raise TruncatedError(f"the bits end after {done} of {count} symbols")
        # The margin lets the core's fast loop run to the last bits.
        cdef size_t batch_size = <size_t>min(left // self.tables.shortest + 32, <uint64_t>PER_CALL)
        if done > WORTH_THE_GIL:
            PyErr_CheckSignals()
        return batch_size if count == TO_THE_END else min(batch_size, <size_t>count - done)

    @cython.critical_section
    cdef const Decoding* narrow_tables(self, Form form) except NULL:
        cdef size_t i
        cdef Decoding* tables = &self.narrow[<int>form]
        if tables.runs:
            return tables
        cdef uint64_t* runs = <uint64_t*>allocate((1 << RUN_WIDTH) + self.book.size // 4 + 1, sizeof(uint64_t))
        cdef int16_t* byte_of = <int16_t*>(runs + (1 << RUN_WIDTH))
        for i in range(self.book.size):
            if form == AS_NUMBER:
                byte_of[i] = <int16_t>i if i != self.tables.escape else -1
            elif form == AS_BYTE:
                byte_of[i] = byte_value(self.symbols[i])
            else:
                point = code_point(self.symbols[i])
                byte_of[i] = <int16_t>point if point < 256 else -1
        tables[0] = self.tables
        tables.byte_of, tables.runs = byte_of, runs
        build_runs(tables, runs)
        return tables

    @cython.critical_section
    cdef int prepare_text(self) except -1:
        cdef size_t i
        if self.points:
            return 0
        self.points = <uint32_t*>allocate(self.book.size, sizeof(uint32_t))
        self.all_characters = True
        for i in range(self.book.size):
            self.points[i] = code_point(self.symbols[i])
            if self.points[i] == UINT32_MAX and i != self.tables.escape:
                self.all_characters = False
        return 0

    cdef object read_one(self, BitSource* source):
        cdef int64_t number = read_symbol(self.tables.table, self.tables.width, source)
        if number < 0:
            self.fail(source)
        return read_literal(source) if number == self.tables.escape else self.symbols[number]

    cdef size_t read_narrow(self, BitSource* source, Form form, OutBits output, size_t limit) except? 0:
        """Appends up to `limit` symbols for as long as they have this form, and returns their number."""
        cdef const Decoding* tables = self.narrow_tables(form)
        cdef size_t decoded
        output.reserve(limit)
        if limit > WORTH_THE_GIL:
            with nogil:
                decoded = decode_items(tables, source, output.sink.out, limit)
        else:
            decoded = decode_items(tables, source, output.sink.out, limit)
        output.sink.out += decoded
        return decoded

    cdef size_t read_wide(self, BitSource* source, uint32_t* out, size_t limit) except? 0:
        """Decodes up to `limit` symbol numbers, up to an escape."""
        cdef OutBits narrow
        cdef const uint8_t* number
        cdef size_t i, decoded
        if self.book.size - (self.tables.escape != UINT32_MAX) <= 256:
            narrow = OutBits.__new__(OutBits)
            decoded = self.read_narrow(source, AS_NUMBER, narrow, limit)
            number = narrow.start
            for i in range(decoded):
                out[i] = number[i]
        elif limit > WORTH_THE_GIL:
            with nogil:
                decoded = decode_items(&self.tables, source, out, limit)
        else:
            decoded = decode_items(&self.tables, source, out, limit)
        return decoded

    cdef OutBits read_numbers(self, BitSource* source, Py_ssize_t count, size_t done, list escaped):
        """Returns the uint32 numbers of the symbols after the first `done`, which have been read.

        The k-th escaped symbol is appended to `escaped`, and has the number n + k.
        """
        cdef OutBits output = OutBits.__new__(OutBits)
        cdef size_t batch_size, decoded, most = WARY_STRETCH
        cdef uint32_t* out
        while True:
            batch_size = min(self.next_batch_size(source, count, done), most)
            if not batch_size:
                return output
            output.reserve(4 * batch_size)
            out = <uint32_t*>output.sink.out
            decoded = self.read_wide(source, out, batch_size)
            most = PER_CALL
            if decoded < batch_size and source.position < source.end:
                escaped.append(self.read_one(source))
                out[decoded] = <uint32_t>(self.book.size + len(escaped) - 1)
                decoded += 1
                most = WARY_STRETCH
            output.sink.out += 4 * decoded
            done += decoded

    cdef list symbols_of(self, OutBits numbers, list escaped):
        cdef const uint32_t* number = <const uint32_t*>numbers.start
        cdef size_t i, n = self.book.size, count = whole_bytes(numbers) // 4
        cdef tuple symbols = self.symbols
        cdef list result = PyList_New(count)
        for i in range(count):
            symbol = symbols[number[i]] if number[i] < n else escaped[number[i] - n]
            Py_INCREF(symbol)
            PyList_SET_ITEM(result, i, symbol)
        return result

    cdef list read_list(self, BitSource* source, Py_ssize_t count):
        cdef list escaped = []
        return self.symbols_of(self.read_numbers(source, count, 0, escaped), escaped)

    cdef str read_any_text(self, BitSource* source, Py_ssize_t count, size_t done):
        cdef list escaped = []
        cdef OutBits numbers = self.read_numbers(source, count, done, escaped)
        cdef uint32_t* number = <uint32_t*>numbers.start
        cdef size_t i, n = self.book.size, size = whole_bytes(numbers) // 4
        self.prepare_text()
        cdef bint all_characters = self.all_characters
        for symbol in escaped:
            all_characters &= code_point(symbol) != UINT32_MAX
        if all_characters:
            for i in range(size):
                number[i] = self.points[number[i]] if number[i] < n else code_point(escaped[number[i] - n])
            return PyUnicode_FromKindAndData(PyUnicode_4BYTE_KIND, number, size)
        cdef list pieces = self.symbols_of(numbers, escaped)
        for i in range(size):
            if not isinstance(pieces[i], str):
                raise HuffpackError(f"the symbol {describe(pieces[i])} at position {done + i} is not text")
        return "".join(pieces)

    cdef str read_text(self, BitSource* source, Py_ssize_t count):
        """Text is one byte a character up to the first that is not Latin-1, and takes the general way from there."""
        cdef OutBits output = OutBits.__new__(OutBits)
        cdef size_t batch_size = self.next_batch_size(source, count, 0)
        while batch_size and self.read_narrow(source, AS_LATIN_1, output, batch_size) == batch_size:
            batch_size = self.next_batch_size(source, count, whole_bytes(output))
        cdef size_t done = whole_bytes(output)
        cdef str text = PyUnicode_DecodeLatin1(<char*>output.start, done, NULL)
        return text + self.read_any_text(source, count, done) if self.next_batch_size(source, count, done) else text

    cdef bytes read_bytes(self, BitSource* source, Py_ssize_t count):
        cdef OutBits output = OutBits.__new__(OutBits)
        cdef size_t batch_size, decoded, done = 0, most = WARY_STRETCH
        cdef int16_t value
        while True:
            batch_size = min(self.next_batch_size(source, count, done), most)
            if not batch_size:
                return output.to_bytes()
            decoded = self.read_narrow(source, AS_BYTE, output, batch_size)
            done += decoded
            most = PER_CALL
            if decoded < batch_size and source.position < source.end:
                symbol = self.read_one(source)
                value = byte_value(symbol)
                if value >= 0:
                    output.put(value, 8)
                elif isinstance(symbol, bytes):
                    output.append(<const uint8_t*>PyBytes_AS_STRING(symbol), 8 * <uint64_t>len(<bytes>symbol))
                else:
                    raise HuffpackError(f"the symbol {describe(symbol)} at position {done} is not a byte")
                done += 1
                most = WARY_STRETCH
