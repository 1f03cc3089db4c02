"""The method "words": a large vocabulary, such as token ids, cut into classes of about equally frequent words.

The values must lie close together, since they are counted in an array. The search gives up once they prove too many to
repay their table.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2, load64, store64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.payload cimport is_sealed, take
from huffpack.core.elements.format cimport COUNT_SIZE, WORDS, carve, get, put
from huffpack.core.elements.lists cimport (
    DECLINED,
    ListDecoder,
    ListEncoder,
    Outcome,
    check_table,
    decode_inner,
    describe_table,
    outcome,
    put_field,
    put_method,
    put_raw,
    put_stream,
    read_field,
)
from huffpack.core.elements.methods.lookups cimport LEAST_DICTIONARY, put_table
from huffpack.core.elements.survey cimport Survey, has_repeats
from huffpack.core.streams.decoder cimport decode_stream


ctypedef fused element_t:
    uint16_t
    uint32_t
    uint64_t

ctypedef fused signed_t:
    int16_t
    int32_t
    int64_t

cdef enum:
    TIERS = 32
    MAX_CLASS_BITS = 14  # so that four indices fit one load
    WIDEST_RANGE = 1 << 19  # from the lowest value to the highest
    RANGE_PER_WORD = 64  # clearing and scanning the counts must not outweigh the list
    LEAST_USES = 2  # of a word, on average, for the vocabulary to pay
    THIN_RANGE = 4  # counts for each element, beyond which it is quicker to skip runs of zeros
    BATCH = 256  # words that are decoded between two checks for the end of their indices

cdef struct Words:
    size_t m
    uint8_t* values
    uint8_t* tiers
    uint8_t* symbols
    uint8_t* run
    size_t length  # of the run, in bits
    uint8_t* rest  # the scratch memory that these buffers leave


# How the values of a vocabulary fall into classes. In the order of the classes, they are by tier and then as listed.
cdef struct Classes:
    unsigned count
    uint32_t tier_start[TIERS]
    uint8_t first_class[TIERS]
    uint32_t start[256]
    uint8_t bits[256]


# Cuts each tier into powers of two, largest first. False for a tier that does not exist, or more than 256 classes.
cdef bint form_classes(Classes* classes, const uint8_t* tiers, size_t m) noexcept nogil:
    cdef uint32_t sizes[256]
    cdef uint32_t tier, left, bits, placed = 0
    for tier in range(256):
        sizes[tier] = 0
    kernel.histogram(tiers, m, sizes)
    classes.count = 0
    for tier in range(TIERS):
        classes.tier_start[tier], classes.first_class[tier], left = placed, classes.count, sizes[tier]
        while left:
            if classes.count == 256:
                return False
            bits = min(floor_log2(left), <unsigned>MAX_CLASS_BITS)
            classes.start[classes.count], classes.bits[classes.count] = placed, bits
            classes.count += 1
            placed += 1 << bits
            left -= 1 << bits
    return placed == m


cdef inline uint64_t value_at(signed_t _, const uint8_t* src, size_t i) noexcept nogil:
    return get(src, i, sizeof(signed_t))


cdef size_t measure_range(signed_t kind, const uint8_t* src, size_t n, uint64_t* lowest) noexcept nogil:
    """How many values lie from the lowest to the highest, on the circle that they wrap around; 0 if too many."""
    cdef uint64_t first = value_at(kind, src, 0)
    cdef signed_t offset, low = 0, high = 0
    cdef size_t i
    if sizeof(signed_t) == 2:
        first = 0x8000  # a vocabulary may fill more than half of this circle
        low = high = <signed_t>(value_at(kind, src, 0) - first)
    for i in range(n):
        offset = <signed_t>(value_at(kind, src, i) - first)
        low, high = min(low, offset), max(high, offset)
    lowest[0] = first + <uint64_t><int64_t>low
    cdef uint64_t span = <uint64_t><int64_t>high - <uint64_t><int64_t>low
    return span + 1 if span < min(<size_t>WIDEST_RANGE, RANGE_PER_WORD * n) else 0


cdef void assign_codes(const Words* words, Classes* classes, const uint32_t* places, uint32_t* codes) noexcept nogil:
    """A code holds the word's class in its lowest byte, then the bits of its index, and the index in its upper half."""
    cdef uint32_t next_code[256]
    cdef uint32_t code, tier, symbol
    cdef size_t i
    for symbol in range(classes.count):
        next_code[symbol] = symbol | <uint32_t>classes.bits[symbol] << 8
    for i in range(words.m):
        tier = words.tiers[i]
        symbol = classes.first_class[tier]
        codes[places[i]] = code = next_code[symbol]
        next_code[symbol] = code = code + (1 << 16)
        if code >> 16 >> classes.bits[symbol]:
            classes.first_class[tier] += 1


cdef bint sized_words(signed_t kind, Words* words, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil:
    cdef uint64_t lowest
    cdef size_t i, k, m = 0, span = measure_range(kind, src, n, &lowest), most = n // LEAST_USES
    if not span:
        return False
    words.symbols, words.run = carve(&scratch, n), carve(&scratch, 2 * n)
    words.tiers, words.values = carve(&scratch, most), carve(&scratch, most * sizeof(signed_t))
    words.rest = scratch
    # The mask keeps each access in bounds even if another thread changes the list.
    cdef size_t mask = (<size_t>2 << floor_log2((span - 1) | 7)) - 1
    cdef uint32_t* counts = <uint32_t*>carve(&scratch, 4 * (mask + 1))
    cdef uint32_t* places = <uint32_t*>scratch
    memset(counts, 0, 4 * min(span + 8, mask + 1))
    for i in range(n):
        counts[(value_at(kind, src, i) - lowest) & mask] += 1
    cdef bint is_thin = span > THIN_RANGE * n
    for i in range(0, span, 4):
        if is_thin and not load64(counts + i) | load64(counts + i + 2):
            continue
        for k in range(4):
            places[m] = i + k
            m += counts[i + k] != 0
        if m > most:
            return False
    words.m = m
    for i in range(m):
        put(words.values, i, sizeof(signed_t), lowest + places[i])
        words.tiers[i] = floor_log2(counts[places[i]])
    cdef Classes classes
    if not m or not form_classes(&classes, words.tiers, m):
        return False
    assign_codes(words, &classes, places, counts)

    cdef uint8_t* symbols = words.symbols
    cdef uint8_t* out = words.run
    cdef uint64_t code, pending = 0
    cdef size_t used = 0
    for i in range(0, n - n % 4, 4):
        for k in range(4):
            code = counts[(value_at(kind, src, i + k) - lowest) & mask]
            symbols[i + k] = code
            pending |= code >> 16 << used
            used += code >> 8 & 15
        store64(out, pending)
        out += used >> 3
        pending >>= used & 56
        used &= 7
    for i in range(n - n % 4, n):
        code = counts[(value_at(kind, src, i) - lowest) & mask]
        symbols[i] = code
        pending |= code >> 16 << used
        used += code >> 8 & 15
    store64(out, pending)
    words.length = 8 * (out - words.run) + used
    return True


cdef bint find_words(Words* words, const uint8_t* src, size_t n, unsigned width, uint8_t* scratch) noexcept nogil:
    """A word's tier is the octave of its count: finer ones would cost more in the table than they save."""
    if width == 2:
        return sized_words(<int16_t>0, words, src, n, scratch)
    if width == 4:
        return sized_words(<int32_t>0, words, src, n, scratch)
    return sized_words(<int64_t>0, words, src, n, scratch)


cdef bint put_words(ListEncoder this, const Words* words) noexcept nogil:
    this.scratch = words.rest
    if not (put_method(&this, WORDS, words.m, COUNT_SIZE) and put_table(this, words.values, words.m)
            and put_stream(&this, words.tiers, words.m)):
        return False
    describe_table(this.sink, words.tiers, words.m)
    return (put_stream(&this, words.symbols, this.n) and put_field(&this, words.length, 4)
            and put_raw(&this, words.run, (words.length + 7) // 8))


cdef Outcome try_words(const ListEncoder* this, Survey* found) noexcept nogil:
    cdef Words words
    if this.layout.mantissa or this.n < LEAST_DICTIONARY or not has_repeats(found, this):
        return DECLINED
    if not find_words(&words, this.src, this.n, this.layout.width, this.scratch):
        return DECLINED
    return outcome(put_words(this[0], &words))


cdef bint spell_words(const element_t* values, const uint8_t* tiers, size_t m, const Classes* classes,
                      const uint8_t* symbols, const uint8_t* run, size_t length, ListDecoder this) noexcept nogil:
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


cdef bint decode_words(ListDecoder this) noexcept nogil:
    cdef uint64_t m, length
    cdef Classes classes
    if not read_field(this.source, COUNT_SIZE, &m) or not 0 < m <= this.n:
        return False
    cdef uint8_t* values = carve(&this.scratch, m * this.width)
    if not decode_inner(this, values, m):
        return False
    check_table(this.source, values, m * this.width)
    cdef uint8_t* tiers = carve(&this.scratch, m)
    if not decode_stream(this.source, tiers, m, this.scratch) or not form_classes(&classes, tiers, m):
        return False
    check_table(this.source, tiers, m)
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
