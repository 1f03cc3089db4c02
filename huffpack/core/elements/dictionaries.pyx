"""Finds the distinct values of a list of elements, and writes the list in terms of them.

Values that lie close together, such as token ids, are counted in an array and become *words*. Others go through a hash
table and become indices of a *lookup*. Either search gives up once the values prove too many to repay their table.
"""

from libc.stdint cimport int16_t, int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport floor_log2, load64, store64
from huffpack.core.base.tree cimport scratch_size, sort_leaves
from huffpack.core.elements.format cimport MAX_LOOKUP, Classes, all_ones, carve, form_classes, get, put

ctypedef fused element_t:
    int16_t
    int32_t
    int64_t

cdef enum:
    WIDEST_RANGE = 1 << 19
    RANGE_PER_WORD = 64  # clearing and scanning the counts must not outweigh the list
    LONGEST_PROBE = 64  # so that no input makes the hash table quadratic
    FIRST_SLOT_BITS = 11


cdef inline uint64_t value_at(element_t _, const uint8_t* src, size_t i) noexcept nogil:
    return get(src, i, sizeof(element_t))


cdef size_t measure_range(element_t kind, const uint8_t* src, size_t n, uint64_t* lowest) noexcept nogil:
    """How many values lie from the lowest to the highest, on the circle that they wrap around; 0 if too many."""
    cdef uint64_t first = value_at(kind, src, 0)
    cdef element_t offset, low = 0, high = 0
    cdef size_t i
    if sizeof(element_t) == 2:
        first = 0x8000  # a vocabulary may fill more than half of this circle
        low = high = <element_t>(value_at(kind, src, 0) - first)
    for i in range(n):
        offset = <element_t>(value_at(kind, src, i) - first)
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


cdef bint sized_words(element_t kind, Words* words, const uint8_t* src, size_t n, uint8_t* scratch) noexcept nogil:
    cdef uint64_t lowest
    cdef size_t i, k, m = 0, span = measure_range(kind, src, n, &lowest), most = n // 2
    if not span:
        return False
    words.symbols, words.run = carve(&scratch, n), carve(&scratch, 2 * n)
    words.tiers, words.values = carve(&scratch, most), carve(&scratch, most * sizeof(element_t))
    words.rest = scratch
    # The mask keeps each access in bounds even if another thread changes the list.
    cdef size_t mask = (<size_t>2 << floor_log2((span - 1) | 7)) - 1
    cdef uint32_t* counts = <uint32_t*>carve(&scratch, 4 * (mask + 1))
    cdef uint32_t* places = <uint32_t*>scratch
    memset(counts, 0, 4 * min(span + 8, mask + 1))
    for i in range(n):
        counts[(value_at(kind, src, i) - lowest) & mask] += 1
    cdef bint is_thin = span > 4 * n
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
        put(words.values, i, sizeof(element_t), lowest + places[i])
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


# Slots hold the number of a value, counted from 1 in the order of first sight; 0 is empty.
cdef struct HashTable:
    uint16_t* slots
    uint64_t* values
    unsigned bits
    size_t used
    size_t most


cdef inline size_t home_slot(uint64_t value, unsigned bits) noexcept nogil:
    return (value ^ value >> 29) * 0x9E3779B97F4A7C15ULL >> (64 - bits)


cdef uint16_t* find_slot(const HashTable* table, uint64_t value) noexcept nogil:
    cdef size_t step, home = home_slot(value, table.bits)
    cdef uint16_t* slot
    for step in range(LONGEST_PROBE):
        slot = table.slots + ((home + step) & ((<size_t>1 << table.bits) - 1))
        if not slot[0] or table.values[slot[0]] == value:
            return slot
    return NULL


cdef size_t number_of(HashTable* table, uint64_t value) noexcept nogil:
    """Adds the value if it is new. 0 if there is no room."""
    cdef uint16_t* slot = find_slot(table, value)
    cdef size_t number
    if not slot or slot[0] or table.used == table.most:
        return slot[0] if slot else 0
    table.used += 1
    table.values[table.used], slot[0] = value, table.used
    # A thin table lets nearly every search end at its first slot.
    if 16 * table.used >> table.bits and table.bits < 18:
        table.bits = min(table.bits + 3, <unsigned>18)
        memset(table.slots, 0, <size_t>2 << table.bits)
        for number in range(1, table.used + 1):
            slot = find_slot(table, table.values[number])
            if not slot:
                return 0
            slot[0] = number
    return table.used


cdef bint find_lookup(Lookup* lookup, const uint8_t* src, size_t n, const Layout* layout,
                      uint8_t* scratch) noexcept nogil:
    """The table is in the order of the numbers that it stands for, so smooth values give smooth indices."""
    cdef unsigned width = layout.width, bits = FIRST_SLOT_BITS
    cdef size_t i, number, most = min(n // 4, <size_t>MAX_LOOKUP // 2)
    lookup.values, lookup.indices = carve(&scratch, most * width), carve(&scratch, 2 * n)
    lookup.rest = scratch
    cdef uint16_t* numbers = <uint16_t*>carve(&scratch, 2 * n)
    cdef uint16_t* slots = <uint16_t*>carve(&scratch, 2 << 18)
    cdef uint64_t* values = <uint64_t*>carve(&scratch, 8 * (most + 1))
    cdef HashTable table = HashTable(slots, values, bits, 0, most)
    cdef uint64_t value
    memset(slots, 0, 2 << bits)
    values[0] = 0
    for i in range(n):
        value = get(src, i, width)
        number = slots[home_slot(value, bits)]
        if values[number] != value or not number:
            number = number_of(&table, value)
            bits = table.bits
            if not number:
                return False
        numbers[i] = number

    cdef size_t m = table.used
    cdef uint64_t sign = <uint64_t>1 << (8 * width - 1)
    cdef uint64_t* keys = <uint64_t*>carve(&scratch, 8 * m)
    for i in range(m):
        keys[i] = values[i + 1] ^ (all_ones(width) if layout.mantissa and values[i + 1] & sign else sign)
    cdef const uint32_t* order = sort_leaves(<const uint64_t*>keys, m, 1, carve(&scratch, scratch_size(m))).leaf
    cdef uint16_t* index_of = slots
    for i in range(m):
        put(lookup.values, i, width, values[order[i] + 1])
        index_of[order[i] + 1] = i
    cdef uint8_t* indices = lookup.indices
    cdef unsigned index_width = 1 if m <= 256 else 2
    for i in range(n):
        put(indices, i, index_width, index_of[numbers[i]])
    lookup.m = m
    return True
