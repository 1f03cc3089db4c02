"""Encodes a block of array elements (docs/format-arrays.md), by the methods that element_survey picks.

A put_ function is False if the payload would grow past its limit; the block is then stored as plain bytes.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memchr, memcpy, memset

from huffpack.core.base.bits cimport load64, lowest_bit, store64
from huffpack.core.base.kernels cimport ESCAPE, STEP, Window, kernel, plane_count
from huffpack.core.base.payload cimport describe, fetch, seal_bits
from huffpack.core.elements.dictionaries cimport Lookup, Words, find_lookup, find_words
from huffpack.core.elements.format cimport (
    AS_BYTES,
    COLUMNS,
    COUNT_SIZE,
    DIFFERENCES,
    EXCEPTIONS,
    LOOKUP,
    MAX_LEVELS,
    ROTATED,
    SWAPPED,
    TILE,
    WINDOW,
    WORDS,
    ListMethod,
    carve,
    fetch_ahead,
    get,
    move_strided,
    offset_in,
    plane_bits,
    put,
)
from huffpack.core.elements.survey cimport Survey, choose_differences, columns_differ, survey
from huffpack.core.streams.encoder cimport encode_stream
from huffpack.core.streams.format cimport stream_bound


cdef enum:
    FEW = 12  # elements, below which no method repays its fields
    LEAST_DICTIONARY = 64
    MASK_STEP = 1024  # elements that are compared with the common one at a time
    USUAL_BLOCK = 1 << 18
    LARGEST_BLOCK = 1 << 20
    LEAST_ROWS = 32  # in a block: its first row has none above it

# What is still worth trying on a list.
cdef enum:
    TRY_COLUMNS = 1
    TRY_DIFFERENCES = 2
    TRY_WORDS = 4
    TRY_LOOKUP = 8
    TRY_ALL = 15

# The list that is being encoded.
cdef struct List:
    Writer* sink
    const uint8_t* limit
    const uint8_t* src
    size_t n
    Layout layout
    int level
    int tries
    uint8_t* scratch


cdef inline List derived(List outer, const uint8_t* src, int tries) noexcept nogil:
    """A list of integers, with one for each element of `outer`."""
    outer.src = src
    outer.layout.mantissa = 0
    outer.tries &= tries
    outer.level += 1
    return outer


cdef inline List selection(List outer, const uint8_t* src, size_t n, int tries) noexcept nogil:
    """A list of some of the elements, which has no rows or channels."""
    outer.src, outer.n = src, n
    outer.layout.channels = 1
    outer.layout.row = 0
    outer.tries &= tries
    outer.level += 1
    return outer


cdef inline bint has_room(const List* this, size_t size) noexcept nogil:
    return <Py_ssize_t>size <= this.limit - this.sink.at


cdef bint put_field(const List* this, uint64_t value, size_t size) noexcept nogil:
    if not has_room(this, size):
        return False
    store64(this.sink.at, value)
    describe(this.sink, size)
    return True


cdef inline bint put_method(const List* this, ListMethod method, uint64_t field, size_t size) noexcept nogil:
    return put_field(this, method, 1) and put_field(this, field, size)


cdef inline void note_table(Writer* sink, const uint8_t* table, size_t size) noexcept nogil:
    sink.description = kernel.crc32c(sink.description, table, size)


cdef bint put_raw(const List* this, const uint8_t* src, size_t size) noexcept nogil:
    if not has_room(this, size):
        return False
    memcpy(this.sink.at, src, size)
    this.sink.at += size
    return True


cdef bint put_stream(const List* this, const uint8_t* src, size_t n) noexcept nogil:
    if has_room(this, stream_bound(n)):
        encode_stream(this.sink, src, n, this.scratch)
        return True
    cdef uint8_t* rest = this.scratch
    cdef Writer aside = Writer(carve(&rest, stream_bound(n)), this.sink.description, this.sink.upcoming)
    encode_stream(&aside, src, n, rest)
    this.sink.description = aside.description
    return put_raw(this, this.scratch, aside.at - this.scratch)


cdef bint put_bytes(List this) noexcept nogil:
    return put_field(&this, AS_BYTES, 1) and put_stream(&this, this.src, this.n * this.layout.width)


cdef size_t collect_escapes(const Window* window, const uint8_t* src, const uint8_t* symbols, size_t n,
                            uint8_t* escapes) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(symbols, ESCAPE, n)
    cdef size_t i, count = 0
    while found:
        i = found - symbols
        put(escapes, count, window.width, offset_in(window, get(src, i, window.width)) >> window.shift << window.shift)
        count += 1
        found = <const uint8_t*>memchr(found + 1, ESCAPE, n - i - 1)
    return count


cdef bint put_window(List this, const Window* window, unsigned streamed) noexcept nogil:
    """Planes of noise go straight to their place in the payload."""
    cdef unsigned k, bits, packed_bits = 0, count = plane_count(window), width = window.width
    if not (put_method(&this, WINDOW, window.shift | window.rotated * ROTATED | streamed << 8, 2)
            and put_field(&this, window.base, width)):
        return False
    cdef uint8_t* escapes = carve(&this.scratch, this.n * width)
    cdef List outer = this
    cdef uint8_t* symbols = carve(&this.scratch, this.n)
    cdef uint8_t* unpacked = carve(&this.scratch, TILE)
    cdef uint8_t* planes[8]
    for k in range(count):
        bits = plane_bits(window, k)
        if streamed >> k & 1:
            planes[k] = carve(&this.scratch, this.n)
        elif has_room(&this, (this.n * bits + 7) // 8):
            planes[k], packed_bits = this.sink.at, bits % 8
            this.sink.at += (this.n * bits + 7) // 8
        else:
            return False

    cdef uint8_t* parts[8]
    cdef const uint8_t* src
    cdef size_t size, done = 0, escaped = 0, tile = TILE // width
    while done < this.n:
        size, src = min(this.n - done, tile), this.src + done * width
        fetch(this.sink.upcoming, TILE)
        for k in range(count - (packed_bits > 0)):
            parts[k] = planes[k] + done
            fetch_ahead(parts[k], size, 8)
        if packed_bits:
            fetch_ahead(planes[count - 1] + done // 8 * packed_bits, size, packed_bits)
            parts[count - 1] = unpacked
        if kernel.cut(src, size, window, parts, symbols + done) == ESCAPE and window.shift < 8 * width - 8:
            escaped += collect_escapes(window, src, symbols + done, size, escapes + escaped * width)
        if packed_bits:
            kernel.pack(unpacked, size, 0, packed_bits, planes[count - 1] + done // 8 * packed_bits)
        done += size
    if packed_bits:
        seal_bits(planes[count - 1], this.n * packed_bits)

    for k in range(count):
        if streamed >> k & 1 and not put_stream(&this, planes[k], this.n):
            return False
    outer.layout.mantissa = 0
    return (put_stream(&this, symbols, this.n) and put_field(&this, escaped, COUNT_SIZE)
            and put_list(selection(outer, escapes, escaped, TRY_DIFFERENCES)))


cdef bint put_differences(List this, const size_t* distances, int rounds) noexcept nogil:
    cdef uint8_t* residuals = carve(&this.scratch, this.n * this.layout.width)
    if not put_method(&this, DIFFERENCES, distances[0], COUNT_SIZE):
        return False
    kernel.subtract(this.src, this.n, this.layout.width, distances[0], residuals)
    this = derived(this, residuals, ~(TRY_DIFFERENCES | TRY_COLUMNS))
    return put_list(this) if rounds == 1 else put_differences(this, distances + 1, rounds - 1)


cdef bint put_columns(List this) noexcept nogil:
    cdef size_t k, count = this.layout.channels, length = this.n // count
    cdef unsigned width = this.layout.width
    cdef uint8_t* values = carve(&this.scratch, length * width)
    cdef List column = selection(this, values, length, ~TRY_COLUMNS)
    column.layout.row = this.layout.row // count
    if not put_method(&this, COLUMNS, count, 1):
        return False
    for k in range(count):
        move_strided(values, 1, this.src + k * width, count, length, width)
        if not put_list(column):
            return False
    return True


cdef bint put_exceptions(List this, uint64_t common) noexcept nogil:
    cdef unsigned width = this.layout.width
    cdef Window window = Window(base=common, width=width, shift=0, rotated=0)
    cdef uint8_t* others = carve(&this.scratch, this.n * width)
    cdef uint8_t* mask = carve(&this.scratch, this.n // 8)
    cdef uint8_t* differs = this.scratch
    cdef size_t size, start, done = 0, count = 0
    cdef uint64_t word
    while done < this.n:
        size = min(this.n - done, <size_t>MASK_STEP)
        kernel.cut(this.src + done * width, size, &window, NULL, differs)
        memset(differs + size, 0, STEP)
        kernel.sift(differs, size, 0, mask + done // 8, differs)
        store64(mask + (done + size + 7) // 8, 0)
        for start in range(done, done + size, 64):
            word = load64(mask + start // 8)
            while word:
                put(others, count, width, get(this.src, start + lowest_bit(word), width))
                count += 1
                word &= word - 1
        done += size
    return (put_method(&this, EXCEPTIONS, common, width) and put_stream(&this, mask, (this.n + 7) // 8)
            and put_list(selection(this, others, count, TRY_ALL)))


cdef bint put_table(List this, const uint8_t* values, size_t m) noexcept nogil:
    """The values are in order, so their gaps are small."""
    cdef size_t distance = 1
    this = selection(this, values, m, 0)
    if not (put_differences(this, &distance, 1) if m >= FEW and this.level < MAX_LEVELS - 2 else put_bytes(this)):
        return False
    note_table(this.sink, values, m * this.layout.width)
    return True


cdef bint put_lookup(List this, const Lookup* lookup) noexcept nogil:
    this.scratch = lookup.rest
    cdef List indices = derived(this, lookup.indices, ~TRY_LOOKUP)
    indices.layout.width = 1 if lookup.m <= 256 else 2
    return (put_method(&this, LOOKUP, lookup.m, COUNT_SIZE) and put_table(this, lookup.values, lookup.m)
            and put_list(indices))


cdef bint put_words(List this, const Words* words) noexcept nogil:
    this.scratch = words.rest
    if not (put_method(&this, WORDS, words.m, COUNT_SIZE) and put_table(this, words.values, words.m)
            and put_stream(&this, words.tiers, words.m)):
        return False
    note_table(this.sink, words.tiers, words.m)
    return (put_stream(&this, words.symbols, this.n) and put_field(&this, words.length, 4)
            and put_raw(&this, words.run, (words.length + 7) // 8))


cdef bint put_list(List this) noexcept nogil:
    cdef const Layout* layout = &this.layout
    cdef Survey found
    cdef Lookup lookup
    cdef Words words
    cdef size_t distances[2]
    cdef int rounds
    if this.n < FEW or this.level >= MAX_LEVELS - 1:
        return not this.n or put_bytes(this)
    if this.n < LEAST_DICTIONARY:
        this.tries &= ~(TRY_WORDS | TRY_LOOKUP)
    if layout.channels == 1 or this.n % layout.channels or this.n < FEW * layout.channels:
        this.tries &= ~TRY_COLUMNS

    # Pixels and sound, whose elements are narrow, do as well without the slow trip through columns.
    if this.tries & TRY_COLUMNS and (layout.is_record or layout.width > 2 and columns_differ(this.src, this.n, layout)):
        return put_columns(this)
    # Floats that were rounded, such as decimals, are only smooth as places in a table of their values.
    if layout.mantissa:
        survey(&found, this.src, this.n, layout)
        if found.repeats and this.tries & TRY_LOOKUP and find_lookup(&lookup, this.src, this.n, layout, this.scratch):
            return put_lookup(this, &lookup)
        found.repeats = False
    if this.tries & TRY_DIFFERENCES and this.level < MAX_LEVELS - 3:
        rounds = choose_differences(this.src, this.n, layout, distances)
        if rounds:
            return put_differences(this, distances, rounds)
    if this.tries & TRY_COLUMNS and layout.width <= 2 and columns_differ(this.src, this.n, layout):
        return put_columns(this)
    if layout.width == 1:
        return put_bytes(this)

    if not layout.mantissa:
        survey(&found, this.src, this.n, layout)
    if found.has_common:
        return put_exceptions(this, found.common)
    if found.repeats:
        if this.tries & TRY_WORDS and find_words(&words, this.src, this.n, layout.width, this.scratch):
            return put_words(this, &words)
        if this.tries & TRY_LOOKUP and find_lookup(&lookup, this.src, this.n, layout, this.scratch):
            return put_lookup(this, &lookup)
    return put_bytes(this) if found.is_noise else put_window(this, &found.window, found.streamed)


cdef size_t elements_block_size(const Layout* layout) noexcept nogil:
    """Whole pixels or records. What may be token ids gets more room, as each block pays for its vocabulary."""
    cdef bint may_be_words = not layout.mantissa and layout.width > (2 if layout.row else 1)
    cdef size_t size = min(USUAL_BLOCK * layout.width, <unsigned>LARGEST_BLOCK) if may_be_words else USUAL_BLOCK
    while size < LARGEST_BLOCK and size < LEAST_ROWS * layout.row * layout.width:
        size *= 2
    return size - size % (layout.width * layout.channels)


cdef bint encode_elements(Writer* sink, const uint8_t* src, size_t size, const Layout* layout,
                          uint8_t* scratch) noexcept nogil:
    """Writes at most stream_bound(size) bytes, using elements_scratch(size). False, with the sink unchanged, if not."""
    cdef Writer before = sink[0]
    cdef List this
    this.sink, this.limit, this.src, this.n = sink, sink.at + stream_bound(size), src, size // layout.width
    this.layout = layout[0]
    this.level, this.tries, this.scratch = 0, TRY_ALL, scratch
    cdef uint8_t* swapped
    if size % layout.width or this.n < FEW:
        return False
    if layout.swapped:
        this.src = swapped = carve(&this.scratch, size)
        kernel.swap(src, this.n, layout.width, swapped)
    if put_field(&this, lowest_bit(layout.width) | layout.swapped * SWAPPED, 1) and put_list(this):
        return True
    sink[0] = before
    return False
