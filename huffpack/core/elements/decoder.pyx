"""Decodes a block of array elements (docs/format-arrays.md). Every function is False on an invalid payload.

Whatever steers a memory access is read from the payload once, or from a copy: another thread may be changing it.
"""

from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memset

from huffpack.core.base.bits cimport load64, lowest_bit, store64
from huffpack.core.base.kernels cimport ESCAPE, MARGIN, Window, kernel, plane_count
from huffpack.core.base.payload cimport is_sealed, take, take_description
from huffpack.core.elements.format cimport (
    AS_BYTES,
    COLUMNS,
    COUNT_SIZE,
    DIFFERENCES,
    EXCEPTIONS,
    LOOKUP,
    MAX_CLASS_BITS,
    MAX_ELEMENTS_BLOCK,
    MAX_LEVELS,
    MAX_LOOKUP,
    ROTATED,
    SWAPPED,
    TILE,
    WINDOW,
    WORDS,
    Classes,
    all_ones,
    carve,
    fetch_ahead,
    form_classes,
    get,
    move_strided,
    offset_in,
    plane_bits,
    put,
)
from huffpack.core.streams.decoder cimport decode_stream

ctypedef fused element_t:
    uint16_t
    uint32_t
    uint64_t

cdef enum:
    BATCH = 256  # words between two looks at the end of their indices

# The list that is being decoded.
cdef struct List:
    Reader* source
    uint8_t* dst
    size_t n
    unsigned width
    int level
    bint in_lookup
    uint8_t* scratch

cdef uint8_t IDENTITY[256]
cdef int byte
for byte in range(256):
    IDENTITY[byte] = byte


cdef bint read_field(Reader* source, size_t size, uint64_t* value) noexcept nogil:
    cdef const uint8_t* field = take_description(source, size)
    value[0] = 0
    if field:
        memcpy(value, field, size)
    return field != NULL


cdef inline bint decode_inner(List outer, uint8_t* dst, size_t n) noexcept nogil:
    outer.dst, outer.n = dst, n
    outer.level += 1
    return decode_list(outer)


cdef inline void note_table(Reader* source, const uint8_t* table, size_t size) noexcept nogil:
    """A table counts as description once it is decoded, so that even an entry that nothing uses is checked."""
    source.description = kernel.crc32c(source.description, table, size)


cdef bint patch_escapes(List this, const Window* window, const uint8_t* symbols) noexcept nogil:
    """join() has taken the escapes for ordinary symbols."""
    cdef uint64_t count, value
    if not read_field(this.source, COUNT_SIZE, &count) or count > this.n:
        return False
    cdef uint8_t* escapes = carve(&this.scratch, count * this.width)
    if not decode_inner(this, escapes, count):
        return False
    cdef const uint8_t* found
    cdef size_t k, i = 0
    for k in range(count):
        found = <const uint8_t*>memchr(symbols + i, ESCAPE, this.n - i)
        if not found:
            return False
        i = found - symbols
        value = offset_in(window, get(this.dst, i, this.width)) - (<uint64_t>ESCAPE << window.shift)
        value = (value + get(escapes, k, this.width) + window.base) & all_ones(this.width)
        put(this.dst, i, this.width, value >> 1 | value << (8 * this.width - 1) if window.rotated else value)
        i += 1
    return not count or not memchr(symbols + i, ESCAPE, this.n - i)


cdef bint decode_window(List this) noexcept nogil:
    cdef Window window
    cdef uint64_t shift, streamed
    if not (read_field(this.source, 1, &shift) and read_field(this.source, 1, &streamed)
            and read_field(this.source, this.width, &window.base)):
        return False
    window.width, window.shift, window.rotated = this.width, shift & ~ROTATED, shift >= ROTATED
    cdef unsigned k, bits, count = plane_count(&window), packed_bits = 0
    if window.shift > 8 * this.width - 8 or streamed >> count:
        return False

    cdef const uint8_t* planes[8]
    cdef uint8_t* symbols = carve(&this.scratch, this.n)
    cdef uint8_t* rest = this.scratch
    cdef uint8_t* plane
    for k in range(count):
        if not streamed >> k & 1:
            bits = plane_bits(&window, k)
            planes[k] = take(this.source, (this.n * bits + 7) // 8)
            if not planes[k] or not is_sealed(planes[k], this.n * bits):
                return False
            packed_bits = bits % 8
    for k in range(count):
        if streamed >> k & 1:
            planes[k] = plane = carve(&rest, this.n)
            if not decode_stream(this.source, plane, this.n, rest):
                return False
    if not decode_stream(this.source, symbols, this.n, rest):
        return False

    cdef uint8_t* unpacked = carve(&rest, TILE)
    cdef const uint8_t* packed = planes[count - 1] if packed_bits else NULL
    cdef const uint8_t* run
    cdef size_t size, left, done = 0, tile = TILE // this.width
    while done < this.n:
        size = min(this.n - done, tile)
        fetch_ahead(this.dst + done * this.width, size, 8 * this.width)
        for k in range(count - (packed_bits > 0)):
            fetch_ahead(planes[k], size, 8)
        if packed_bits:
            fetch_ahead(packed, size, packed_bits)
            left = ((this.n - done) * packed_bits + 7) // 8
            # unpack() reads past the end, so it gets a copy of the last bytes.
            run = packed if left >= tile // 8 * packed_bits + MARGIN else <const uint8_t*>memcpy(rest, packed, left)
            kernel.unpack(run, size, packed_bits, IDENTITY, unpacked)
            packed += tile // 8 * packed_bits
            planes[count - 1] = unpacked
        kernel.join(symbols + done, size, &window, planes, this.dst + done * this.width)
        for k in range(count):
            planes[k] += size
        done += size
    return patch_escapes(this, &window, symbols)


cdef bint decode_differences(List this) noexcept nogil:
    cdef uint64_t distance
    if not read_field(this.source, COUNT_SIZE, &distance) or not 0 < distance < this.n:
        return False
    if not decode_inner(this, this.dst, this.n):
        return False
    kernel.accumulate(this.dst, this.n, this.width, distance)
    return True


cdef bint decode_columns(List this) noexcept nogil:
    cdef uint64_t k, count
    if not read_field(this.source, 1, &count) or count < 2 or this.n % count:
        return False
    cdef size_t length = this.n // count
    cdef uint8_t* column = carve(&this.scratch, length * this.width)
    for k in range(count):
        if not decode_inner(this, column, length):
            return False
        move_strided(this.dst + k * this.width, count, column, 1, length, this.width)
    return True


cdef bint decode_exceptions(List this) noexcept nogil:
    cdef uint64_t common, word
    cdef size_t i, start, mask_size = (this.n + 7) // 8, taken = 0, size = this.n * this.width
    cdef uint8_t* mask = carve(&this.scratch, mask_size)
    if not read_field(this.source, this.width, &common):
        return False
    if not decode_stream(this.source, mask, mask_size, this.scratch) or not is_sealed(mask, this.n):
        return False
    store64(mask + mask_size, 0)
    cdef size_t count = kernel.count(mask, mask_size)
    cdef uint8_t* others = carve(&this.scratch, count * this.width)
    if not decode_inner(this, others, count):
        return False
    common *= all_ones(8) // all_ones(this.width)
    for i in range(size // 8):
        store64(this.dst + 8 * i, common)
    memcpy(this.dst + size - size % 8, &common, size % 8)
    for start in range(0, this.n, 64):
        word = load64(mask + start // 8)
        while word:
            put(this.dst, start + lowest_bit(word), this.width, get(others, taken, this.width))
            taken += 1
            word &= word - 1
    return True


cdef bint look_up(const element_t* table, size_t m, const uint8_t* indices, size_t n, uint8_t* dst) noexcept nogil:
    """The table has room for every index that its width can hold."""
    cdef const uint16_t* wide = <const uint16_t*>indices
    cdef uint8_t largest = 0
    cdef uint16_t largest_wide = 0
    cdef size_t i
    if m <= 256:
        for i in range(n):
            largest = max(largest, indices[i])
        for i in range(n):
            put(dst, i, sizeof(element_t), table[indices[i]])
    else:
        for i in range(n):
            largest_wide |= wide[i] > <uint16_t>(m - 1)
        for i in range(n):
            put(dst, i, sizeof(element_t), table[wide[i]])
    return largest < m and not largest_wide


cdef bint decode_lookup(List this) noexcept nogil:
    cdef uint64_t m
    if this.in_lookup or not read_field(this.source, COUNT_SIZE, &m) or not 0 < m <= min(this.n, <size_t>MAX_LOOKUP):
        return False
    cdef uint8_t* table = carve(&this.scratch, MAX_LOOKUP * this.width)
    this.in_lookup = True
    if not decode_inner(this, table, m):
        return False
    note_table(this.source, table, m * this.width)
    cdef uint8_t* indices = carve(&this.scratch, 2 * this.n)
    cdef List narrow = this
    narrow.width = 1 if m <= 256 else 2
    if not decode_inner(narrow, indices, this.n):
        return False
    if this.width == 2:
        return look_up(<const uint16_t*>table, m, indices, this.n, this.dst)
    if this.width == 4:
        return look_up(<const uint32_t*>table, m, indices, this.n, this.dst)
    return look_up(<const uint64_t*>table, m, indices, this.n, this.dst)


cdef bint spell_words(const element_t* values, const uint8_t* tiers, size_t m, const Classes* classes,
                      const uint8_t* symbols, const uint8_t* run, size_t length, List this) noexcept nogil:
    """`run` has `length` bits, and room for a BATCH more."""
    cdef element_t* by_class = <element_t*>this.scratch
    cdef const element_t* members[256]
    cdef uint64_t masks[256]
    cdef uint8_t widths[256]
    cdef Classes places = classes[0]
    cdef uint8_t* dst = this.dst
    cdef size_t i, k, end, symbol, width, position = 0, n = this.n
    cdef uint64_t bits
    for i in range(m):
        by_class[places.tier_start[tiers[i]]] = values[i]
        places.tier_start[tiers[i]] += 1
    for i in range(classes.count):
        members[i], widths[i], masks[i] = by_class + classes.start[i], classes.bits[i], (1 << classes.bits[i]) - 1
    i = 0
    while i + 4 <= n:
        end = min(i + BATCH, n - n % 4)
        while i < end:
            bits = load64(run + (position >> 3)) >> (position & 7)
            for k in range(4):
                symbol = symbols[i + k]
                width = widths[symbol]
                put(dst, i + k, sizeof(element_t), members[symbol][bits & masks[symbol]])
                bits >>= width
                position += width
            i += 4
        if position > length:
            return False
    for i in range(n - n % 4, n):
        bits = load64(run + (position >> 3)) >> (position & 7)
        put(dst, i, sizeof(element_t), members[symbols[i]][bits & masks[symbols[i]]])
        position += widths[symbols[i]]
    return position == length


cdef bint decode_words(List this) noexcept nogil:
    cdef uint64_t m, length
    cdef Classes classes
    if not read_field(this.source, COUNT_SIZE, &m) or not 0 < m <= this.n:
        return False
    cdef uint8_t* values = carve(&this.scratch, m * this.width)
    if not decode_inner(this, values, m):
        return False
    note_table(this.source, values, m * this.width)
    cdef uint8_t* tiers = carve(&this.scratch, m)
    if not decode_stream(this.source, tiers, m, this.scratch) or not form_classes(&classes, tiers, m):
        return False
    note_table(this.source, tiers, m)
    cdef uint8_t* symbols = carve(&this.scratch, this.n)
    if not decode_stream(this.source, symbols, this.n, this.scratch):
        return False
    cdef size_t i, n = this.n
    cdef uint8_t largest = 0
    for i in range(n):
        largest = max(largest, symbols[i])
    if largest >= classes.count or not read_field(this.source, 4, &length) or length > MAX_CLASS_BITS * n:
        return False
    cdef const uint8_t* stored = take(this.source, (length + 7) // 8)
    if not stored or not is_sealed(stored, length):
        return False
    cdef uint8_t* run = carve(&this.scratch, (length + MAX_CLASS_BITS * BATCH) // 8)
    memcpy(run, stored, (length + 7) // 8)
    memset(run + (length + 7) // 8, 0, 8)
    if this.width == 2:
        return spell_words(<const uint16_t*>values, tiers, m, &classes, symbols, run, length, this)
    if this.width == 4:
        return spell_words(<const uint32_t*>values, tiers, m, &classes, symbols, run, length, this)
    return spell_words(<const uint64_t*>values, tiers, m, &classes, symbols, run, length, this)


cdef bint decode_list(List this) noexcept nogil:
    cdef uint64_t method
    if not this.n:
        return True
    if this.level == MAX_LEVELS or not read_field(this.source, 1, &method):
        return False
    if method == AS_BYTES:
        return decode_stream(this.source, this.dst, this.n * this.width, this.scratch)
    if method == DIFFERENCES:
        return decode_differences(this)
    if method == COLUMNS:
        return decode_columns(this)
    if this.width == 1:
        return False
    if method == WINDOW:
        return decode_window(this)
    if method == EXCEPTIONS:
        return decode_exceptions(this)
    if method == LOOKUP:
        return decode_lookup(this)
    return method == WORDS and decode_words(this)


cdef bint decode_elements(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil:
    """Writes exactly `size` bytes, using elements_scratch(size)."""
    cdef uint64_t kind
    if size > MAX_ELEMENTS_BLOCK or not read_field(source, 1, &kind) or kind >= 2 * SWAPPED or kind == SWAPPED:
        return False
    cdef unsigned width = 1 << (kind & 3)
    if size % width or not decode_list(List(source, dst, size // width, width, 0, False, scratch)):
        return False
    if kind & SWAPPED:
        kernel.swap(dst, size // width, width, dst)
    return True
