"""Finds the codewords of Python's symbols.

Integers and characters are *keys*, which the core looks up without the GIL. All else, and any key that the core does
not know, goes by hash and equality as in a dict. Each table is built on first use and is never changed; threads that
race to build one each keep their own copy alive while they use it.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free
from cpython.object cimport Py_EQ, PyObject_Hash, PyObject_RichCompareBool
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memcmp

from huffpack.codes.coding.bit_buffers cimport PER_CALL, WORTH_THE_GIL, allocate
from huffpack.codes.coding.literals cimport write_literal
from huffpack.codes.loops.bitio cimport STEP_BITS, BitSink, flush_bits, put_bits
from huffpack.codes.loops.codewords cimport LONG_WORD, NO_WORD, word_length
from huffpack.codes.loops.prefix_encoder cimport Slot, encode_keys, find_slot, home_slot
from huffpack.core.base.bits cimport floor_log2, prefetch

import math
from itertools import islice

from huffpack.codes.symbols import ESCAPE, describe, ends_with_escape
from huffpack.errors import HuffpackError
from huffpack.info.counting.numbering import as_array, as_keys, is_nan

cdef enum:  # kinds of key
    UNSIGNED
    SIGNED
    CHARACTER

cdef enum:
    DENSE_KEYS = 1 << 16  # a dense table may always have this many, or four a symbol
    BATCH = 4096  # objects taken from an iterator at a time
    LOOKAHEAD = 8  # objects, for prefetching


cdef inline bint equal(object a, object b) except -1:
    if a is b:
        return True
    if type(a) is str and type(b) is str:
        return (PyUnicode_GET_LENGTH(a) == PyUnicode_GET_LENGTH(b) and PyUnicode_KIND(a) == PyUnicode_KIND(b)
                and memcmp(PyUnicode_DATA(a), PyUnicode_DATA(b), PyUnicode_GET_LENGTH(a) * PyUnicode_KIND(a)) == 0)
    return PyObject_RichCompareBool(a, b, Py_EQ)


@cython.final
cdef class SymbolTable:
    """Words by symbol. Unlike a dict it holds the word itself, which saves a cache miss or two on each look-up."""

    def __cinit__(self, SymbolEncoder code):
        cdef size_t i, place
        cdef Py_hash_t hashed
        self.slot_bits = floor_log2(code.plain + 1) + (4 if code.plain < 1024 else 2)
        self.slots = <SymbolSlot*>allocate(<size_t>1 << self.slot_bits, sizeof(SymbolSlot))
        for i in range(code.plain):
            symbol = code.symbols[i]
            hashed = PyObject_Hash(symbol)
            place = home_slot(hashed, self.slot_bits)
            while self.slots[place].symbol:
                place = (place + 1) & ((<size_t>1 << self.slot_bits) - 1)
            self.slots[place] = SymbolSlot(<PyObject*>symbol, hashed, code.book.words[i])

    def __dealloc__(self):
        PyMem_Free(self.slots)


cdef inline uint64_t word_of(SymbolTable table, object symbol) except 0:
    cdef Py_hash_t hashed = PyObject_Hash(symbol)
    cdef size_t place = home_slot(hashed, table.slot_bits)
    while table.slots[place].symbol:
        if table.slots[place].hash == hashed and equal(<object>table.slots[place].symbol, symbol):
            return table.slots[place].word
        place = (place + 1) & ((<size_t>1 << table.slot_bits) - 1)
    return NO_WORD


cdef bint find_key(object symbol, int kind, uint64_t* key) except -1:
    """Whether a symbol is a key of this kind."""
    cdef int overflow
    if kind == CHARACTER:
        if not (isinstance(symbol, str) and len(<str>symbol) == 1):
            return False
        key[0] = ord(symbol)
        return True
    if not isinstance(symbol, int):
        return False
    key[0] = PyLong_AsLongLongAndOverflow(symbol, &overflow)
    if overflow > 0 and kind == UNSIGNED and not symbol >> 64:
        key[0] = symbol
        return True
    return not overflow and (kind == SIGNED or <int64_t>key[0] >= 0)


@cython.final
cdef class KeyMap:
    """Owns a WordMap of the symbols that are keys of one kind."""

    def __cinit__(self, SymbolEncoder code, int kind):
        cdef int64_t reach = max(<int64_t>DENSE_KEYS, 4 * <int64_t>code.plain), lowest = 0, highest = 255
        cdef uint64_t key = 0
        cdef size_t i, outliers = 0
        for i in range(code.plain):
            if find_key(code.symbols[i], kind, &key):
                if (-reach if kind == SIGNED else 0) <= <int64_t>key < reach:
                    lowest, highest = min(lowest, <int64_t>key), max(highest, <int64_t>key)
                else:
                    outliers += 1
        cdef uint64_t* dense = <uint64_t*>allocate(highest - lowest + 1, sizeof(uint64_t))
        self.words = WordMap(dense, lowest, highest - lowest + 1, NULL, floor_log2(outliers + 1) + 2)
        self.words.slots = <Slot*>allocate(<size_t>1 << self.words.slot_bits, sizeof(Slot))
        for i in range(self.words.size):
            dense[i] = NO_WORD
        for i in range(<size_t>1 << self.words.slot_bits):
            self.words.slots[i].word = NO_WORD
        for i in range(code.plain):
            if find_key(code.symbols[i], kind, &key):
                if key - self.words.base < self.words.size:
                    dense[key - self.words.base] = code.book.words[i]
                else:
                    find_slot(&self.words, key)[0] = Slot(key, code.book.words[i])

    def __dealloc__(self):
        PyMem_Free(<void*>self.words.dense)
        PyMem_Free(self.words.slots)


cdef size_t encode_any_keys(const WordMap* words, const void* keys, size_t n, size_t size, bint signed_keys,
                            BitSink* sink) noexcept nogil:
    if size == 8:
        return encode_keys(words, <const uint64_t*>keys, n, sink)
    if signed_keys:
        if size == 1:
            return encode_keys(words, <const int8_t*>keys, n, sink)
        if size == 2:
            return encode_keys(words, <const int16_t*>keys, n, sink)
        return encode_keys(words, <const int32_t*>keys, n, sink)
    if size == 1:
        return encode_keys(words, <const uint8_t*>keys, n, sink)
    if size == 2:
        return encode_keys(words, <const uint16_t*>keys, n, sink)
    return encode_keys(words, <const uint32_t*>keys, n, sink)


cdef object symbol_of_key(const void* key, size_t size, int kind):
    cdef uint64_t value = (
        (<const uint8_t*>key)[0] if size == 1 else (<const uint16_t*>key)[0] if size == 2
        else (<const uint32_t*>key)[0] if size == 4 else (<const uint64_t*>key)[0]
    )
    if kind == SIGNED:
        return <int64_t>(value << (64 - 8 * size)) >> <int>(64 - 8 * size)
    return chr(value) if kind == CHARACTER else <object>value


@cython.final
cdef class SymbolEncoder:
    def __cinit__(self, tuple symbols not None, bytes words not None, bytes pool not None, size_t longest):
        self.symbols, self.memory = symbols, (words, pool)
        self.book = Codewords(<const uint64_t*>PyBytes_AS_STRING(words), len(symbols), <const uint8_t*>pool)
        self.plain = self.book.size - ends_with_escape(symbols)  # the symbols before the escape
        self.longest = min(longest, <size_t>STEP_BITS)  # of the short words
        self.by_key = [None, None, None]

    @cython.critical_section
    cdef SymbolTable symbol_table(self):
        if self.by_symbol is None:
            self.by_symbol = SymbolTable(self)
        return self.by_symbol

    @cython.critical_section
    cdef KeyMap key_table(self, int kind):
        if self.by_key[kind] is None:
            self.by_key[kind] = KeyMap(self, kind)
        return <KeyMap>self.by_key[kind]

    cdef int write_word(self, OutBits output, uint64_t word) except -1:
        if <uint8_t>word == LONG_WORD:
            return output.append(self.book.pool + (word >> 8) + 4, word_length(word, self.book.pool))
        return output.put(word >> (64 - <uint8_t>word), <uint8_t>word)

    cdef int write_unknown(self, OutBits output, object symbol, Py_ssize_t position) except -1:
        if type(symbol) not in (int, str) and symbol is not math.nan and is_nan(symbol):
            return self.write_one(output, math.nan, position)
        if self.plain < self.book.size and symbol is not ESCAPE:
            self.write_word(output, self.book.words[self.plain])
            return write_literal(output, symbol)
        advice = "a code made with escape=True takes any symbol"
        if symbol is ESCAPE:
            advice = "the escape is written for you, before each symbol that the code lacks"
        elif not self.symbols:
            advice = "the code is empty"
        elif type(symbol) is int and type(self.symbols[0]) is str:
            advice = "its symbols are text, so it takes str where you may have given bytes"
        elif type(symbol) is str and type(self.symbols[0]) is int:
            advice = "its symbols are integers, so it takes bytes where you may have given str"
        place = f" at position {position}" if position >= 0 else ""
        raise HuffpackError(f"the symbol {describe(symbol)}{place} is not in the code; {advice}")

    cdef int write_one(self, OutBits output, object symbol, Py_ssize_t position) except -1:
        """`position` is for the error message; -1 leaves it out."""
        cdef uint64_t word = word_of(self.symbol_table(), symbol)
        return self.write_unknown(output, symbol, position) if word == NO_WORD else self.write_word(output, word)

    cdef int write_keys(self, OutBits output, const char* keys, size_t n, size_t size, int kind) except -1:
        cdef KeyMap table = self.key_table(kind)
        cdef size_t batch_size, done, position = 0, next_check = PER_CALL
        # The first batch_size, and one after a miss, is short and keeps the GIL: misses tend to come in crowds.
        cdef size_t most = WORTH_THE_GIL
        while position < n:
            batch_size = min(n - position, most)
            output.reserve(batch_size * self.longest // 8 + 1)
            if batch_size > WORTH_THE_GIL:
                with nogil:
                    done = encode_any_keys(&table.words, keys + position * size, batch_size, size, kind == SIGNED,
                                           &output.sink)
            else:
                done = encode_any_keys(&table.words, keys + position * size, batch_size, size, kind == SIGNED,
                                       &output.sink)
            position += done
            most = PER_CALL
            if done < batch_size:
                self.write_one(output, symbol_of_key(keys + position * size, size, kind), position)
                position += 1
                most = WORTH_THE_GIL
            if position >= next_check:
                PyErr_CheckSignals()
                next_check = position + PER_CALL
        return 0

    cdef int write_objects(self, OutBits output, list symbols, Py_ssize_t position) except -1:
        """Writes a list whose first symbol has this position in the whole."""
        cdef SymbolTable table = self.symbol_table()
        cdef uint64_t word
        cdef Py_ssize_t i = 0
        while i < len(symbols):  # which a symbol's __eq__ may change
            if i + 2 * LOOKAHEAD < len(symbols):
                prefetch(PyList_GET_ITEM(symbols, i + 2 * LOOKAHEAD))
            symbol = symbols[i]
            word = word_of(table, symbol)
            if <uint8_t>word <= STEP_BITS:
                if output.sink.out + 16 > output.start + output.capacity:
                    output.reserve(BATCH)
                put_bits(&output.sink, word & ~<uint64_t>255, <uint8_t>word)
                flush_bits(&output.sink)
            else:
                self.write_one(output, symbol, position + i)
            i += 1
            if i % BATCH == 0:
                PyErr_CheckSignals()
        return 0

    cdef int write_array(self, OutBits output, object values) except -1:
        """Writes a flat, contiguous array in native byte order."""
        cdef Py_buffer view
        kind = values.dtype.kind
        if kind not in "iu":
            for start in range(0, len(values), BATCH):
                self.write_objects(output, as_keys(values[start : start + BATCH]), start)
                PyErr_CheckSignals()
            return 0
        PyObject_GetBuffer(values if values.flags.aligned else values.copy(), &view, PyBUF_SIMPLE)
        try:
            return self.write_keys(output, <char*>view.buf, len(values), values.itemsize,
                                   SIGNED if kind == "i" else UNSIGNED)
        finally:
            PyBuffer_Release(&view)

    cdef OutBits encode(self, object symbols):
        cdef OutBits output = OutBits.__new__(OutBits)
        cdef Py_ssize_t position = 0
        cdef size_t length
        if type(symbols) is bytes:
            self.write_keys(output, PyBytes_AS_STRING(symbols), len(<bytes>symbols), 1, UNSIGNED)
        elif isinstance(symbols, str):
            length = len(<str>symbols)
            self.write_keys(output, <char*>PyUnicode_DATA(symbols), length, PyUnicode_KIND(symbols), CHARACTER)
        elif type(symbols) is list:
            with cython.critical_section(symbols):  # no thread may resize it between two reads
                self.write_objects(output, symbols, 0)
        elif type(symbols) is tuple and len(<tuple>symbols) <= BATCH:
            self.write_objects(output, list(symbols), 0)
        elif type(symbols) is bytearray and len(<bytearray>symbols) <= BATCH:
            return self.encode(bytes(symbols))
        elif (values := as_array(symbols)) is not None:
            if hasattr(symbols, "compressed") and len(values) < symbols.size:
                raise TypeError("masked items cannot be encoded; fill them, or drop them with .compressed()")
            self.write_array(output, values)
        else:
            items = iter(symbols)
            while batch := list(islice(items, BATCH)):
                self.write_objects(output, batch, position)
                position += len(batch)
        return output
