"""Cuts a stream into chunks, and chooses how to store each.

The stream is sampled unit by unit. Neighbours that look alike form a segment, with one code from their pooled samples.
Samples can mislead, so a unit that comes out clearly larger than predicted is counted in full and coded again.
"""

from libc.string cimport memcmp, memcpy, memset

from huffpack.core.base.bits cimport LOG_UNIT, fine_log2
from huffpack.core.base.kernels cimport MARGIN, STEP, kernel
from huffpack.core.base.payload cimport describe
from huffpack.core.streams.bitmaps cimport encode_bitmaps
from huffpack.core.streams.format cimport (
    CONSTANT,
    MAX_NESTING,
    MAX_SPARSE,
    MODE_BITS,
    NEW_TREE,
    RAW,
    SAME_TREE,
    SIZE_UNIT,
    SPARSE,
    SPARSE_SCRATCH,
    Mode,
)
from huffpack.core.streams.groups cimport table_size, write_table
from huffpack.core.streams.sampling cimport PASSES, SAMPLE, Segment, absorb, sample, start_segment
from huffpack.core.streams.shaping cimport GroupCode, shape


cdef enum:
    UNIT = 4 * SIZE_UNIT  # small enough to follow a changing file, and to stay in the first-level cache
    MAX_SEGMENT = 7 * UNIT  # unless it ends the stream, a chunk's size must fit its header
    MAX_COUNTED = 2 * PASSES * SAMPLE  # up to here, a sample would save too little time for what it costs in size
    LEAST_TABLE = 8  # bytes, and about one more for this many symbols:
    SYMBOLS_PER_TABLE_BYTE = 4
    LEAST_QUICK = 32  # bytes. A code for fewer takes a microsecond, to save a few of them
    NO_SYMBOL = -1
    LEAST_GAIN_PART = 200  # a code must save this part of a chunk: less is not worth the time, and may be an illusion
    ESTIMATE_SLACK = 16  # bytes by which a code's estimated size may be too high, since table_size() is an upper bound
    MISLED_PART = 8  # a unit that passes its predicted size by this part was not like its sample
    SPARSE_HEADERS = 16  # bytes kept for the headers of a sparse chunk and of its two streams
    COST_OF_BYTE = 8 * 256  # a code's cost is in 256ths of a bit
    STRAY_SHARE = 4096  # a symbol that is no more than one in this many of a sample may be missing from whole units

cdef struct Stream:
    Writer* sink
    const uint8_t* at
    const uint8_t* end
    uint8_t* scratch
    int nesting
    bint quickly  # time matters more than the last per cent of size


cdef inline size_t unit_size(size_t left) noexcept nogil:
    """A remainder too short to sample joins the unit before it. Any other is judged alone: ends often differ."""
    return left if left < UNIT + SAMPLE else UNIT


cdef void put_header(Stream* stream, Mode mode, size_t n, int symbol) noexcept nogil:
    stream.sink.at[0] = mode | (0 if stream.at + n == stream.end else n // SIZE_UNIT) << MODE_BITS
    stream.sink.at[1] = symbol
    describe(stream.sink, 1 + (symbol != NO_SYMBOL))


cdef void put_raw(Stream* stream, size_t n) noexcept nogil:
    put_header(stream, RAW, n, NO_SYMBOL)
    memcpy(stream.sink.at, stream.at, n)
    stream.sink.at += n
    stream.at += n


cdef bint put_coded(Stream* stream, const GroupCode* code, Mode mode, size_t n, size_t most) noexcept nogil:
    """False, with nothing written, if the code lacks a symbol or needs more than `most` bytes, or as many as raw."""
    cdef Writer before = stream.sink[0]
    put_header(stream, mode, n, NO_SYMBOL)
    if mode == NEW_TREE:
        write_table(stream.sink, &code.tree, code.listed, code.group_of)
    cdef const uint8_t* limit = before.at + min(n, stream.sink.at - before.at + most)
    if stream.sink.at > limit or not encode_bitmaps(
        stream.sink, limit, &code.tree, code.rank_of, code.ranks, stream.at, n, stream.scratch
    ):
        stream.sink[0] = before
        return False
    stream.at += n
    return True


cdef bint put_sparse(Stream* stream, int symbol, size_t n) noexcept nogil:
    """Stores where `symbol` is, and the other bytes, as two streams. False if those might pass n bytes."""
    cdef uint8_t* mask = stream.scratch
    cdef uint8_t* others = mask + MAX_SPARSE // 8 + MARGIN
    cdef size_t whole = n - n % STEP, mask_size = (n + 7) // 8
    cdef size_t count = kernel.sift(stream.at, whole, symbol, mask, others)
    memset(others + count, symbol, STEP)
    memcpy(others + count, stream.at + whole, n - whole)
    count += kernel.sift(others + count, n - whole, symbol, mask + whole // 8, others + count)
    if count and count + mask_size + SPARSE_HEADERS > n:
        return False
    put_header(stream, SPARSE if count else CONSTANT, n, symbol)
    stream.at += n
    if count:
        encode_nested(stream.sink, mask, mask_size, stream.scratch + SPARSE_SCRATCH, stream.nesting + 1, stream.quickly)
        encode_nested(stream.sink, others, count, stream.scratch + SPARSE_SCRATCH, stream.nesting + 1, stream.quickly)
    return True


cdef int dominant(const Stream* stream, const uint32_t* counts, size_t counted) noexcept nogil:
    """The symbol that Huffman would give one bit, if there is one: its bitmap may well shrink when coded in turn."""
    cdef int symbol, most = 0, least = (DOMINANT_PERCENT * counted + 99) // 100, found = 0
    for symbol in range(256):
        found |= <int>counts[symbol] >= least
    if stream.nesting == MAX_NESTING or not found:
        return NO_SYMBOL
    for symbol in range(256):
        most = max(most, <int>counts[symbol] << 8 | symbol)
    return most & 0xFF


cdef inline bint pays(const GroupCode* code, size_t n) noexcept nogil:
    return n * code.cost // COST_OF_BYTE + table_size(&code.tree) < n - n // LEAST_GAIN_PART + ESTIMATE_SLACK


cdef void put_counted(Stream* stream, size_t n) noexcept nogil:
    cdef uint32_t counts[256]
    memset(counts, 0, sizeof(counts))
    kernel.histogram(stream.at, n, counts)
    put_by_counts(stream, n, counts)


cdef bint is_flat(const uint32_t* counts, size_t counted, size_t n) noexcept nogil:
    """Whether no code for n bytes could pay, by the counts of some or all of them. That spares shaping one.

    No code beats the entropy, and that is at least -log2 of the chance that two of the bytes are equal.
    """
    cdef uint32_t symbol, pairs = 0, kinds = 0
    for symbol in range(256):
        pairs += counts[symbol] * counts[symbol]
        kinds += counts[symbol] != 0
    if counted < n:
        pairs -= counted  # each byte was paired with itself too, which would make a sample look uneven
    cdef size_t least_bits = n * (2 * fine_log2(counted) - fine_log2(pairs)) // LOG_UNIT
    return least_bits // 8 + LEAST_TABLE + kinds // SYMBOLS_PER_TABLE_BYTE >= n - n // LEAST_GAIN_PART


cdef void put_by_counts(Stream* stream, size_t n, const uint32_t* counts) noexcept nogil:
    """Stores one unit by its exact counts."""
    cdef GroupCode code
    cdef int symbol = dominant(stream, counts, n)
    if symbol != NO_SYMBOL and put_sparse(stream, symbol, n):
        return
    if is_flat(counts, n, n):
        put_raw(stream, n)
        return
    shape(&code, counts, n, n, stream.quickly)
    if not (pays(&code, n) and put_coded(stream, &code, NEW_TREE, n, n)):
        put_raw(stream, n)


cdef bint put_by_sample(Stream* stream, size_t n) noexcept nogil:
    """Spares a short stream the count of all its bytes. False, with nothing written, if that is needed after all."""
    cdef uint32_t counts[256]
    cdef GroupCode code
    memset(counts, 0, sizeof(counts))
    sample(stream.at, n, 0, 1, counts)
    cdef int symbol = dominant(stream, counts, SAMPLE)
    if symbol != NO_SYMBOL:
        return put_sparse(stream, symbol, n)
    if is_flat(counts, SAMPLE, n):
        put_raw(stream, n)
        return True
    shape(&code, counts, SAMPLE, n, True)
    cdef size_t expected = n * code.cost // COST_OF_BYTE
    return pays(&code, n) and put_coded(stream, &code, NEW_TREE, n, expected + expected // MISLED_PART)


cdef void drop_strays(Segment* segment) noexcept nogil:
    """Leaves very rare symbols out of an alphabet of 2 or 4, where making room for one lengthens a common codeword.

    An N among ACGT would cost 12 %. A unit that does hold such a symbol gets a code of its own.
    """
    cdef uint32_t stray = segment.counted // STRAY_SHARE
    cdef int symbol, kinds = 0
    for symbol in range(256):
        kinds += segment.counts[symbol] > stray
    if kinds not in (2, 4):
        return
    for symbol in range(256):
        if segment.counts[symbol] <= stray:
            segment.counted -= segment.counts[symbol]
            segment.counts[symbol] = 0


cdef void put_segment(Stream* stream, Segment* segment, int symbol) noexcept nogil:
    cdef const uint8_t* end = stream.at + segment.size
    cdef GroupCode code
    cdef Mode mode = NEW_TREE
    cdef size_t n, expected
    if segment.size <= MAX_COUNTED:
        put_counted(stream, segment.size)
        return
    if symbol != NO_SYMBOL and put_sparse(stream, symbol, segment.size):
        return
    if is_flat(segment.counts, segment.counted, segment.size):
        put_raw(stream, segment.size)
        return
    if segment.units < PASSES:
        sample(stream.at, segment.size, 1, PASSES - segment.units, segment.counts)
        segment.counted = PASSES * SAMPLE
    drop_strays(segment)
    shape(&code, segment.counts, segment.counted, segment.size, False)
    if not pays(&code, segment.size):
        put_raw(stream, segment.size)
    while stream.at < end:
        n = unit_size(end - stream.at)
        expected = n * code.cost // COST_OF_BYTE
        if put_coded(stream, &code, mode, n, expected + expected // MISLED_PART):
            mode = SAME_TREE
        else:
            put_counted(stream, n)
            mode = NEW_TREE


cdef void encode_nested(Writer* sink, const uint8_t* src, size_t n, uint8_t* scratch, int nesting,
                        bint quickly) noexcept nogil:
    cdef Stream stream = Stream(sink, src, src + n, scratch, nesting, quickly)
    if quickly and 0 < n < LEAST_QUICK and memcmp(src, src + 1, n - 1):
        put_raw(&stream, n)
        return
    if quickly and 2 * SAMPLE <= n <= MAX_COUNTED and put_by_sample(&stream, n):
        return
    if n <= MAX_COUNTED:
        if n:
            put_counted(&stream, n)
        return
    cdef Segment segment, unit
    cdef int symbol, next_symbol
    cdef size_t left
    start_segment(&segment, src, unit_size(n))
    symbol = dominant(&stream, segment.counts, SAMPLE)
    while True:
        left = stream.end - stream.at - segment.size
        if not left:
            break
        start_segment(&unit, stream.end - left, unit_size(left))
        next_symbol = dominant(&stream, unit.counts, SAMPLE)
        if segment.size + unit.size <= <size_t>(MAX_SPARSE if unit.size == left else MAX_SEGMENT):
            if symbol != NO_SYMBOL and next_symbol == symbol:
                # The streams inside a sparse chunk follow changes by themselves.
                segment.size += unit.size
                continue
            if symbol == next_symbol and absorb(&segment, &unit):
                continue
        put_segment(&stream, &segment, symbol)
        segment = unit
        symbol = next_symbol
    put_segment(&stream, &segment, symbol)


cdef void encode_stream(Writer* sink, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil:
    """Writes at most stream_bound(n) bytes, using STREAM_SCRATCH. Reads exactly n."""
    encode_nested(sink, src, n, scratch, 0, False)


cdef void encode_quickly(Writer* sink, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil:
    """encode_stream() for a stream so short that the search for its best code would take most of the time."""
    encode_nested(sink, src, n, scratch, 0, True)


cdef void encode_counted(Writer* sink, const uint8_t* src, size_t n, const uint32_t* counts,
                         uint8_t* scratch) noexcept nogil:
    """encode_stream() for 1 to MAX_ONE_CODE bytes, by their exact counts. Those may be NULL, if not yet known."""
    cdef Stream stream = Stream(sink, src, src + n, scratch, 0, False)
    if counts:
        put_by_counts(&stream, n, counts)
    else:
        put_counted(&stream, n)
