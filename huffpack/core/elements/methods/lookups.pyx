"""The method "lookup": a sorted table of the distinct values, and each element's index in it.

A hash table finds the values. The search gives up once they prove too many to repay their table.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.tree cimport scratch_size, sort_leaves
from huffpack.core.elements.format cimport (
    COUNT_SIZE,
    LOOKUP,
    MAX_LEVELS,
    MAX_LOOKUP,
    ElementLayout,
    all_ones,
    carve,
    get,
    put,
)
from huffpack.core.elements.lists cimport (
    BASIC_METHODS,
    DECLINED,
    FEW,
    ListDecoder,
    ListEncoder,
    Outcome,
    check_table,
    decode_inner,
    derived,
    describe_table,
    outcome,
    put_bytes,
    put_list,
    put_method,
    read_field,
    selection,
)
from huffpack.core.elements.methods.neighbours cimport put_differences
from huffpack.core.elements.survey cimport Survey, has_repeats


ctypedef fused element_t:
    uint16_t
    uint32_t
    uint64_t

cdef enum:
    LEAST_USES = 4  # of an entry, on average, for the table to pay
    LONGEST_PROBE = 64  # so that no input makes the hash table quadratic
    SLOTS_PER_VALUE = 16  # with fewer, the hash table grows: in a thin one, nearly every search ends at its first slot
    FIRST_SLOT_BITS = 11
    GROWTH_BITS = 3
    MOST_SLOT_BITS = 18

cdef struct Lookup:
    size_t m
    uint8_t* values
    uint8_t* indices
    uint8_t* rest  # the scratch memory that these buffers leave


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
    if SLOTS_PER_VALUE * table.used >> table.bits and table.bits < MOST_SLOT_BITS:
        table.bits = min(table.bits + GROWTH_BITS, <unsigned>MOST_SLOT_BITS)
        memset(table.slots, 0, <size_t>2 << table.bits)
        for number in range(1, table.used + 1):
            slot = find_slot(table, table.values[number])
            if not slot:
                return 0
            slot[0] = number
    return table.used


cdef bint find_lookup(Lookup* lookup, const uint8_t* src, size_t n, const ElementLayout* layout,
                      uint8_t* scratch) noexcept nogil:
    """The table is in the order of the numbers that it stands for, so smooth values give smooth indices."""
    cdef unsigned width = layout.width, bits = FIRST_SLOT_BITS
    cdef size_t i, number, most = min(n // LEAST_USES, <size_t>MAX_LOOKUP // 2)
    lookup.values, lookup.indices = carve(&scratch, most * width), carve(&scratch, 2 * n)
    lookup.rest = scratch
    cdef uint16_t* numbers = <uint16_t*>carve(&scratch, 2 * n)
    cdef uint16_t* slots = <uint16_t*>carve(&scratch, 2 << MOST_SLOT_BITS)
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


cdef bint put_table(ListEncoder this, const uint8_t* values, size_t m) noexcept nogil:
    """The values are in order, so their gaps are small."""
    cdef size_t distance = 1
    this = selection(this, values, m, BASIC_METHODS)
    if not (put_differences(this, &distance, 1) if m >= FEW and this.level < MAX_LEVELS - 2 else put_bytes(this)):
        return False
    describe_table(this.sink, values, m * this.layout.width)
    return True


cdef bint put_lookup(ListEncoder this, const Lookup* lookup) noexcept nogil:
    this.scratch = lookup.rest
    cdef ListEncoder indices = derived(this, lookup.indices, ~(1 << LOOKUP))
    indices.layout.width = 1 if lookup.m <= 256 else 2
    return (put_method(&this, LOOKUP, lookup.m, COUNT_SIZE) and put_table(this, lookup.values, lookup.m)
            and put_list(indices))


cdef Outcome try_lookup(const ListEncoder* this, Survey* found) noexcept nogil:
    cdef Lookup lookup
    if this.n < LEAST_DICTIONARY or not has_repeats(found, this):
        return DECLINED
    if not find_lookup(&lookup, this.src, this.n, &this.layout, this.scratch):
        return DECLINED
    return outcome(put_lookup(this[0], &lookup))


cdef Outcome try_float_lookup(const ListEncoder* this, Survey* found) noexcept nogil:
    return try_lookup(this, found) if this.layout.mantissa else DECLINED


cdef Outcome try_integer_lookup(const ListEncoder* this, Survey* found) noexcept nogil:
    return DECLINED if this.layout.mantissa else try_lookup(this, found)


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


cdef bint decode_lookup(ListDecoder this) noexcept nogil:
    cdef uint64_t m
    if this.in_lookup or not read_field(this.source, COUNT_SIZE, &m) or not 0 < m <= min(this.n, <size_t>MAX_LOOKUP):
        return False
    cdef uint8_t* table = carve(&this.scratch, MAX_LOOKUP * this.width)
    this.in_lookup = True
    if not decode_inner(this, table, m):
        return False
    check_table(this.source, table, m * this.width)
    cdef uint8_t* indices = carve(&this.scratch, 2 * this.n)
    cdef ListDecoder narrow = this
    narrow.width = 1 if m <= 256 else 2
    if not decode_inner(narrow, indices, this.n):
        return False
    if this.width == 2:
        return look_up(<const uint16_t*>table, m, indices, this.n, this.dst)
    if this.width == 4:
        return look_up(<const uint32_t*>table, m, indices, this.n, this.dst)
    return look_up(<const uint64_t*>table, m, indices, this.n, this.dst)
