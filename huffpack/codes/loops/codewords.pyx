"""Canonical codewords from lengths, and decoding tables from any prefix code. The layouts are in codewords.pxd."""

from libc.string cimport memset

from huffpack.core.base.bits cimport floor_log2

cdef enum:
    WIDEST_SUBTABLE = 12
    CHAIN_WIDTH = 4  # of a subtable that all its codewords pass through together


cdef void assign_codewords(const uint32_t* lengths, size_t n, uint64_t* words) noexcept nogil:
    """Numbers the codewords by length, then by position, as DEFLATE does. The Kraft sum must be at most 1.

    Lengths of 0 or above STEP_BITS get NO_WORD.
    """
    cdef uint64_t[STEP_BITS + 1] upcoming
    cdef uint64_t count, first = 0, one = 1
    cdef uint32_t length
    cdef size_t i
    memset(upcoming, 0, sizeof(upcoming))
    for i in range(n):
        if lengths[i] <= STEP_BITS:
            upcoming[lengths[i]] += 1
    for length in range(1, STEP_BITS + 1):
        count = upcoming[length]
        upcoming[length] = first | length
        first += count << (64 - length)
    for i in range(n):
        length = lengths[i]
        if 0 < length <= STEP_BITS:
            words[i] = upcoming[length]
            upcoming[length] += one << (64 - length)
        else:
            words[i] = NO_WORD


# The codewords order[first:stop], which agree in their first `depth` bits, and the table for their next `width` bits.
cdef struct Branch:
    size_t first
    size_t stop
    uint64_t depth
    unsigned width
    size_t offset


cdef inline size_t slot_of(const Codewords* book, size_t symbol, uint64_t depth, unsigned width) noexcept nogil:
    return word_bits(book.words[symbol], book.pool, depth) >> (64 - width)


cdef Branch branch_at(const Codewords* book, const uint32_t* order, const Branch* parent, size_t first,
                      size_t offset) noexcept nogil:
    """Gathers the codewords that overflow the same slot as order[first] does.

    Their table has at most four entries a codeword, or 2^CHAIN_WIDTH, so that no code can make the tables explode.
    """
    cdef Branch branch = Branch(first, first, parent.depth + parent.width, 0, offset)
    cdef size_t slot = slot_of(book, order[first], parent.depth, parent.width)
    cdef uint64_t longest = 0
    while (branch.stop < parent.stop and <uint8_t>book.words[order[branch.stop]] != NO_WORD
           and slot_of(book, order[branch.stop], parent.depth, parent.width) == slot):
        longest = max(longest, word_length(book.words[order[branch.stop]], book.pool))
        branch.stop += 1
    branch.width = min(floor_log2(branch.stop - first) + 2, <unsigned>WIDEST_SUBTABLE)
    if (slot_of(book, order[first], branch.depth, branch.width)
            == slot_of(book, order[branch.stop - 1], branch.depth, branch.width)):
        branch.width = CHAIN_WIDTH
    branch.width = <unsigned>min(<uint64_t>branch.width, longest - branch.depth)
    return branch


cdef size_t fill_branch(const Codewords* book, const uint32_t* order, Branch branch, entry_t* table,
                        size_t size) noexcept nogil:
    """Fills a branch's table and appends its subtables to the `size` entries so far. Returns the new size.

    A child with most of the codewords is taken by the loop, not by recursion, which is thus at most log2 n deep.
    """
    cdef Branch child, largest
    cdef size_t i, symbol, slot, k, one = 1
    cdef uint64_t left
    while branch.first < branch.stop:
        if table:
            memset(table + branch.offset, 0, sizeof(entry_t) << branch.width)
        largest = Branch(0, 0, 0, 0, 0)
        i = branch.first
        while i < branch.stop:
            symbol = order[i] if order else i
            if <uint8_t>book.words[symbol] == NO_WORD:
                i += 1
                continue
            slot = branch.offset + slot_of(book, symbol, branch.depth, branch.width)
            left = word_length(book.words[symbol], book.pool) - branch.depth
            if left <= branch.width:
                if table:
                    for k in range(one << (branch.width - left)):
                        table[slot + k] = <entry_t>(<uint64_t>symbol << 8 | left)
                i += 1
                continue
            child = branch_at(book, order, &branch, i, size)
            if table:
                table[slot] = <entry_t>(<uint64_t>size << 8 | LINK | child.width)
            size += one << child.width
            if 2 * (child.stop - child.first) > branch.stop - branch.first:
                largest = child
            else:
                size = fill_branch(book, order, child, table, size)
            i = child.stop
        branch = largest
    return size


cdef size_t build_table(const Codewords* book, const uint32_t* order, unsigned width, entry_t* table) noexcept nogil:
    """Builds the table for `read_symbol` and returns its number of entries; with table NULL, only counts them.

    The root has 2^width entries. `order` lists all symbols in the alphabetical order of their codewords, which for
    short words is their numerical order. It may be NULL if no codeword is longer than `width`.
    """
    return fill_branch(book, order, Branch(0, book.size, 0, width, 0), table, <size_t>1 << width)
