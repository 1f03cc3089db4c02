"""The methods of `MessageCodec` that encode and decode. docs/format-messages.md has the format.

Nothing here changes after `_load`, and each call has its own scratch memory, so threads need no lock.
"""

cimport cython
from cpython.buffer cimport PyObject_CheckBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_DecodeUTF8, PyUnicode_GET_LENGTH
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy

from huffpack.codes.coding.bit_buffers cimport allocate
from huffpack.codes.loops.bitio cimport SINK_SLACK, BitSink, BitSource, flush_bits, peek_bits, put_bits
from huffpack.codes.loops.codewords cimport Codewords, assign_codewords, build_table, read_symbol
from huffpack.codes.messages.matcher cimport Matcher, Trie, longest_match
from huffpack.core.base.bits cimport swap64
from huffpack.core.base.memory cimport WORTH_RELEASING_GIL, own_view
from huffpack.core.base.status cimport BAD_PAYLOAD, NO_MEMORY, OK, Status

from array import array

from huffpack.errors import HuffpackError
from huffpack.info.counting.numbering import is_frame


cdef extern from "Python.h":
    bint PyUnicode_IS_COMPACT_ASCII(object text)

cdef enum:
    RAW_MARK = 0xFF  # the first byte of a message that is stored as it is
    ENCODE_SLACK = 3 + SINK_SLACK  # a codeword may be written this far past the size of the message
    SHORTCUT_BITS = 11
    CODEWORDS_PER_PEEK = 3  # of at most 18 bits
    COPY_STEP = 32  # tokens are copied in whole steps of this many bytes
    DECODE_SLACK = CODEWORDS_PER_PEEK * 256  # what the tokens of one peek may write
    STACK_BYTES = 4096
    # Each time the GIL is released, this many messages are coded, or as many as reach this many bytes.
    BATCH_COUNT = 4096
    BATCH_SIZE = 1 << 22


cdef struct Tables:
    Trie trie
    uint64_t* words
    uint32_t* table  # from build_table, with a root of SHORTCUT_BITS
    # By a codeword's first bits: (its value - its token's number) << 8 | its length; or 0 if the length is uncertain.
    uint32_t[1 << SHORTCUT_BITS] shortcuts
    uint32_t* places  # for each token, its offset in `spellings` << 8 | its size
    const uint8_t* spellings  # with COPY_STEP bytes to spare


# Output that starts on the stack, and moves to the heap if it outgrows that.
cdef struct Scratch:
    uint8_t* start
    size_t size
    size_t capacity
    uint8_t[STACK_BYTES] stack


cdef struct Span:
    const uint8_t* start
    size_t size


cdef inline void open_scratch(Scratch* out) noexcept nogil:
    out.start, out.size, out.capacity = out.stack, 0, STACK_BYTES


cdef inline void close_scratch(Scratch* out) noexcept nogil:
    if out.capacity > STACK_BYTES:
        free(out.start)


cdef inline bint reserve(Scratch* out, size_t room) noexcept nogil:
    """Makes room for that many more bytes, and says if it could."""
    return out.capacity - out.size >= room or grow(out, max(out.size + room, 2 * out.capacity))


cdef bint grow(Scratch* out, size_t capacity) noexcept nogil:
    cdef bint on_stack = out.capacity == STACK_BYTES
    cdef uint8_t* start = <uint8_t*>realloc(NULL if on_stack else out.start, capacity)
    if not start:
        return False
    if on_stack:
        memcpy(start, out.stack, out.size)
    out.start, out.capacity = start, capacity
    return True


cdef Status encode_message(const Tables* tables, Span message, Scratch* out) noexcept nogil:
    """Appends the message's codewords or, if they are longer than it, the message itself."""
    if not reserve(out, message.size + ENCODE_SLACK):
        return NO_MEMORY
    cdef Trie trie = tables.trie
    cdef const uint64_t* words = tables.words
    cdef const uint8_t* text = message.start
    cdef uint8_t* start = out.start + out.size
    cdef BitSink sink = BitSink(start, 0, 0)
    cdef const uint8_t* end = text + message.size
    cdef uint16_t token = 0
    while text < end and sink.out <= start + message.size:
        text += longest_match(&trie, text, end - text, &token)
        put_bits(&sink, words[token] & ~<uint64_t>255, <uint8_t>words[token])
        flush_bits(&sink)
    put_bits(&sink, <uint64_t>0xFE << 56, 7)  # fills a partial byte with ones, but makes no new one
    flush_bits(&sink)
    if <size_t>(sink.out - start) <= message.size:
        out.size += sink.out - start
    else:
        start[0] = RAW_MARK
        memcpy(start + 1, message.start, message.size)
        out.size += message.size + 1
    return OK


cdef inline uint8_t* copy_token(const uint8_t* spellings, uint32_t place, uint8_t* out) noexcept nogil:
    """Returns the end of the token, but may write up to COPY_STEP bytes past it."""
    cdef const uint8_t* spelling = spellings + (place >> 8)
    cdef size_t copied = COPY_STEP
    memcpy(out, spelling, COPY_STEP)
    while copied < <uint8_t>place:
        memcpy(out + copied, spelling + copied, COPY_STEP)
        copied += COPY_STEP
    return out + <uint8_t>place


cdef inline void take_shortcuts(const Tables* tables, BitSource* source, Scratch* out) noexcept nogil:
    """Decodes while a whole codeword with a shortcut comes next, and `out` has DECODE_SLACK to spare."""
    cdef const uint32_t* places = tables.places
    cdef const uint8_t* spellings = tables.spellings
    cdef uint8_t* cursor = out.start + out.size
    cdef uint8_t* stop = out.start + out.capacity - DECODE_SLACK
    cdef uint64_t window, length, left = source.end - source.position
    cdef uint32_t shortcut
    while cursor <= stop:
        window = peek_bits(source, source.end - left)
        for _ in range(CODEWORDS_PER_PEEK):
            shortcut = tables.shortcuts[window >> (64 - SHORTCUT_BITS)]
            length = <uint8_t>shortcut
            if length - 1 >= left:  # no shortcut, or the codeword ends too late
                source.position, out.size = source.end - left, cursor - out.start
                return
            cursor = copy_token(spellings, places[(window >> (64 - length)) - (shortcut >> 8)], cursor)
            window <<= shortcut & 63
            left -= length
    source.position, out.size = source.end - left, cursor - out.start


cdef inline bint at_padding(const BitSource* source) noexcept nogil:
    cdef uint64_t left = source.end - source.position
    return left < 8 and not ~source.data[source.end // 8 - 1] & ((1 << left) - 1)


cdef Status decode_message(const Tables* tables, Span data, Scratch* out) noexcept nogil:
    """Appends the message that `data` holds."""
    if not data.size:
        return OK
    if data.start[0] == RAW_MARK:
        if not reserve(out, data.size):
            return NO_MEMORY
        memcpy(out.start + out.size, data.start + 1, data.size - 1)
        out.size += data.size - 1
        return OK
    cdef BitSource source = BitSource(data.start, 0, 8 * <uint64_t>data.size)
    cdef int64_t token
    while True:
        take_shortcuts(tables, &source, out)
        if at_padding(&source):
            return OK
        token = read_symbol(tables.table, SHORTCUT_BITS, &source)
        if token < 0:
            return BAD_PAYLOAD
        if not reserve(out, DECODE_SLACK):
            return NO_MEMORY
        out.size = copy_token(tables.spellings, tables.places[token], out.start + out.size) - out.start


cdef void find_shortcuts(Tables* tables) noexcept nogil:
    """In a canonical code, the codewords that begin with the same few bits nearly always have one length.

    A small table of those lengths stays in the fastest cache, so the next codeword need not wait for a larger one.
    """
    cdef uint64_t prefix
    cdef uint64_t[2] ends
    cdef BitSource lowest, highest
    cdef int64_t token
    for prefix in range(1 << SHORTCUT_BITS):
        ends[0] = swap64(prefix << (64 - SHORTCUT_BITS))
        ends[1] = ends[0] | swap64(~<uint64_t>0 >> SHORTCUT_BITS)
        lowest, highest = BitSource(<uint8_t*>ends, 0, 64), BitSource(<uint8_t*>(ends + 1), 0, 64)
        token = read_symbol(tables.table, SHORTCUT_BITS, &lowest)
        if read_symbol(tables.table, SHORTCUT_BITS, &highest) >= 0 and lowest.position == highest.position:
            tables.shortcuts[prefix] = <uint32_t>(
                ((swap64(ends[0]) >> (64 - lowest.position)) - token) << 8 | lowest.position
            )


cdef inline Status code_message(const Tables* tables, Span given, Scratch* out, bint encoding) noexcept nogil:
    return encode_message(tables, given, out) if encoding else decode_message(tables, given, out)


cdef inline object open_input(object given, bint is_text, Span* span):
    """Points `span` at bytes that cannot change, and returns the object that owns them."""
    if is_text and isinstance(given, str) and PyUnicode_IS_COMPACT_ASCII(given):
        span[0] = Span(<const uint8_t*>PyUnicode_DATA(given), PyUnicode_GET_LENGTH(given))
        return given
    if is_text or not isinstance(given, bytes):
        given = as_bytes(given, is_text)
    span[0] = Span(<const uint8_t*>PyBytes_AS_STRING(given), PyBytes_GET_SIZE(given))
    return given


cpdef bytes as_bytes(object message, bint is_text):
    """The bytes of a message, which must be a str if `is_text`, and else a buffer."""
    if is_text and isinstance(message, str):
        return str.encode(message, "utf-8", "surrogatepass")
    if not is_text and type(message) is bytes:
        return message
    if not is_text and PyObject_CheckBuffer(message) and not isinstance(message, str):
        view = own_view(message)
        if view.format == "O":
            raise TypeError("expected bytes, not an array of objects, such as a row of a table; give one column")
        return view.tobytes()
    raise TypeError(f"expected {'str' if is_text else 'bytes'}, not {type(message).__name__}")


cdef inline object make_output(const uint8_t* start, size_t size, bint is_text):
    if is_text:
        return PyUnicode_DecodeUTF8(<const char*>start, size, "surrogatepass")
    return PyBytes_FromStringAndSize(<const char*>start, size)


cdef object refusal(Status status, str subject):
    if status == NO_MEMORY:
        return MemoryError()
    return HuffpackError(f"{subject} is not a message of this codec: it is damaged, cut short, or from another codec")


def iterate(messages):
    """An iterator over many messages. One message would pass for many, and a table for the names of its columns."""
    if is_frame(messages):
        raise TypeError("expected an iterable of messages, not a whole table; give one column, such as frame[name]")
    if isinstance(messages, (str, bytes, bytearray, memoryview)):
        raise TypeError(f"expected an iterable of messages, such as a list, not one {type(messages).__name__} object")
    return iter(messages)


cdef class MessageCoder:
    cdef Tables tables
    cdef bytes spellings
    cdef readonly Matcher _matcher
    cdef readonly bint _is_text

    def _load(self, list tokens not None, const uint32_t[::1] lengths, bint is_text):
        """Takes tokens and code lengths that keep the format's rules, in the order of their codewords."""
        if self._matcher is not None:
            raise TypeError("a MessageCodec is immutable")
        self._matcher, self._is_text = Matcher(tokens), is_text
        self.spellings = b"".join([*tokens, bytes(COPY_STEP)])
        self.tables.spellings = self.spellings
        cdef size_t i, offset = 0, n = len(tokens)
        cdef uint64_t* words = <uint64_t*>allocate(n, sizeof(uint64_t))
        self.tables.words = words
        assign_codewords(&lengths[0], n, words)

        cdef Codewords book = Codewords(words, n, NULL)
        cdef const uint32_t[::1] order = array("I", range(n))
        self.tables.table = <uint32_t*>allocate(build_table(&book, &order[0], SHORTCUT_BITS, <uint32_t*>NULL), 4)
        build_table(&book, &order[0], SHORTCUT_BITS, self.tables.table)
        find_shortcuts(&self.tables)
        self.tables.places = <uint32_t*>allocate(n, sizeof(uint32_t))
        for i in range(n):
            self.tables.places[i] = <uint32_t>(offset << 8 | len(tokens[i]))
            offset += len(tokens[i])
        self.tables.trie = self._matcher.trie

    def __dealloc__(self):
        PyMem_Free(self.tables.words)
        PyMem_Free(self.tables.places)
        PyMem_Free(self.tables.table)

    @cython.final
    cdef inline int require_tables(self) except -1:
        if not self.tables.trie.nodes:
            raise TypeError("make a MessageCodec with MessageCodec.train or from_bytes")
        return 0

    @cython.final
    cdef inline object code_one(self, object given, bint encoding):
        cdef Span span
        cdef Scratch out
        cdef Status status
        self.require_tables()
        given = open_input(given, self._is_text and encoding, &span)
        open_scratch(&out)
        if span.size < WORTH_RELEASING_GIL:
            status = code_message(&self.tables, span, &out, encoding)
        else:
            with nogil:
                status = code_message(&self.tables, span, &out, encoding)
        try:
            if status != OK:
                raise refusal(status, "the data")
            return make_output(out.start, out.size, self._is_text and not encoding)
        except UnicodeDecodeError:
            raise refusal(BAD_PAYLOAD, "the data") from None
        finally:
            close_scratch(&out)

    @cython.final
    cdef int code_batch(self, Span* spans, size_t n, bint encoding, Scratch* out, list results) except -1:
        """Appends to `results`."""
        cdef size_t i, start = 0, done = 0
        cdef Status status = OK
        out.size = 0
        with nogil:
            while done < n:
                status = code_message(&self.tables, spans[done], out, encoding)
                if status != OK:
                    break
                spans[done].size = out.size  # from here on, where its output ends
                done += 1
        try:
            for i in range(done):
                results.append(make_output(out.start + start, spans[i].size - start, self._is_text and not encoding))
                start = spans[i].size
        except UnicodeDecodeError:
            status = BAD_PAYLOAD
        if status != OK:
            raise refusal(status, f"item {len(results):,}")
        return 0

    @cython.final
    cdef list code_many(self, object given, bint encoding):
        cdef list owners = [], results = []
        cdef Scratch out
        cdef Span* spans
        cdef size_t size = 0
        self.require_tables()
        given = iterate(given)
        spans = <Span*>PyMem_Malloc(BATCH_COUNT * sizeof(Span))
        if not spans:
            raise MemoryError
        open_scratch(&out)
        try:
            for item in given:
                owners.append(open_input(item, self._is_text and encoding, spans + len(owners)))
                size += spans[len(owners) - 1].size
                if len(owners) == BATCH_COUNT or size >= BATCH_SIZE:
                    self.code_batch(spans, len(owners), encoding, &out, results)
                    owners, size = [], 0
                    PyErr_CheckSignals()
            self.code_batch(spans, len(owners), encoding, &out, results)
        finally:
            close_scratch(&out)
            PyMem_Free(spans)
        return results

    def encode(self, message):
        """Returns the message as bytes, which are at most one more than its own. They carry no checksum."""
        return self.code_one(message, True)

    def decode(self, data):
        """Returns the message that `encode` made `data` from. Bits that are no message raise HuffpackError."""
        return self.code_one(data, False)

    def encode_many(self, messages):
        """Returns a list of what `encode` gives for each message. The coding runs without the GIL."""
        return self.code_many(messages, True)

    def decode_many(self, packed):
        """Returns a list of what `decode` gives for each item. The coding runs without the GIL."""
        return self.code_many(packed, False)
