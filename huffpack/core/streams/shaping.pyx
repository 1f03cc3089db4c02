"""Makes a code from counts: sorts the symbols, has them cut into groups, and lets the heap build the groups' tree."""

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport floor_log2, load64, store64
from huffpack.core.base.tree cimport code_lengths
from huffpack.core.streams.cuts cimport MAX_GROUPS, TOTAL_WEIGHT, UNSEEN_IN_GROUPS, Alphabet, find_cuts, find_quick_cuts
from huffpack.core.streams.groups cimport link


cdef enum:
    BUCKETS = 160
    FRACTION = 64  # weights are in 64ths of a count
    RARE_PART = 512  # of a sample: a symbol below this is rare, which suggests that others were missed
    MOST_UNSEEN = FRACTION * 3 // 4  # the weight of a missed symbol stays below that of one seen once
    FEW_SYMBOLS = 8  # up to here, the best cuts are found quickly too
    NO_GROUP = MAX_GROUPS
    ROW = 8  # symbols that are passed over together; text leaves most rows empty

cdef uint64_t ONES = 0x0101010101010101, RAMP = 0x0706050403020100


cdef inline unsigned bucket_of(uint32_t count) noexcept nogil:
    """Eight buckets to an octave, the largest counts first."""
    cdef unsigned shift = floor_log2(count | 8) - 3
    return BUCKETS - 1 - (8 * shift + (count >> shift))


cdef int sort_symbols(const uint32_t* counts, size_t counted, uint8_t* order, int* singles) noexcept nogil:
    """Lists the symbols that occur, and returns how many they are, and how many of them occur once.

    The order is only nearly by count: the members of a group share one length, so a finer one would gain little.
    """
    cdef uint8_t seen[256]
    cdef uint8_t buckets[256]
    cdef uint16_t start[BUCKETS]
    cdef const uint8_t* row
    cdef int i, j, place = 0, n = 0
    for i in range(256 // ROW):
        row = <const uint8_t*>(counts + ROW * i)
        if load64(row) | load64(row + 8) | load64(row + 16) | load64(row + 24):
            for j in range(ROW):
                seen[n] = ROW * i + j
                n += counts[ROW * i + j] != 0
    memset(start, 0, sizeof(start))
    for i in range(n):
        buckets[i] = bucket_of(counts[seen[i]])
        start[buckets[i]] += 1
    singles[0] = start[bucket_of(1)]
    for i in range(bucket_of(counted), BUCKETS):
        start[i], place = place, place + start[i]
    for i in range(n):
        place = start[buckets[i]]
        order[place] = seen[i]
        start[buckets[i]] = place + 1
    return n


cdef void weigh(Alphabet* alphabet, uint8_t* order, const uint32_t* counts, size_t counted,
                bint sampled) noexcept nogil:
    cdef int i, singles, seen = sort_symbols(counts, counted, order, &singles), place = seen
    cdef uint64_t unseen_weight = 0, rest
    alphabet.seen = alphabet.size = seen
    # A sample may have missed symbols: together about as likely as those it saw once (Good-Turing). They get codes
    # unless no symbol is rare, as in DNA or hex, where making room would lengthen a common codeword.
    if sampled and seen < 256 and counts[order[seen - 1]] * RARE_PART < counted:
        alphabet.size = 256
        unseen_weight = min(singles * FRACTION // (256 - seen), MOST_UNSEEN)
        for i in range(256):
            order[place] = i
            place += counts[i] == 0
    rest = unseen_weight * (alphabet.size - seen)
    cdef uint64_t scale = (<uint64_t>TOTAL_WEIGHT << 32) // (counted * FRACTION + rest)
    for i in range(seen, alphabet.size + 1):
        alphabet.rest[i] = (alphabet.size - i) * unseen_weight * scale >> 32
    for i in reversed(range(seen)):
        rest += counts[order[i]] * FRACTION
        alphabet.rest[i] = rest * scale >> 32


cdef void assign_ranks(GroupCode* code, int unlisted_group) noexcept nogil:
    """Ranks the symbols. The unlisted ones can be many, so they get a pass of their own, with no counter in memory."""
    cdef int next_rank[MAX_GROUPS]
    cdef int i, nth, row, group, symbol, n = 0, first_unlisted = code.tree.listed if unlisted_group != NO_GROUP else 255
    cdef uint64_t ones = ONES, ramp = RAMP if unlisted_group != NO_GROUP else 0
    for nth in range(256 // ROW):
        row = ROW * nth
        if load64(code.group_of + row) == ones * unlisted_group:
            store64(code.rank_of + row, ones * min(first_unlisted + row - n, 255) + ramp)
            continue
        for i in range(ROW):
            code.rank_of[row + i] = min(first_unlisted + row + i - n, 255)
            code.listed[n] = row + i
            n += code.group_of[row + i] != unlisted_group
    for group in range(code.tree.group_count):
        next_rank[group] = code.tree.nodes[group].first
    for i in range(n):
        symbol = code.listed[i]
        group = code.group_of[symbol]
        code.rank_of[symbol] = next_rank[group]
        next_rank[group] += 1


cdef void shape(GroupCode* code, const uint32_t* counts, size_t counted, size_t size, bint quickly) noexcept nogil:
    """Makes a code for `size` bytes from the counts of `counted` < 2^20 of them. A quick one is slightly longer."""
    cdef GroupTree* tree = &code.tree
    cdef Alphabet alphabet
    cdef uint8_t order[257]
    cdef uint8_t widths[MAX_GROUPS]
    cdef int starts[MAX_GROUPS + 1]
    cdef uint64_t weights[MAX_GROUPS]
    cdef uint32_t depths[MAX_GROUPS]
    cdef uint32_t keys[MAX_GROUPS]
    cdef uint64_t tree_scratch[4 * MAX_GROUPS]
    cdef uint64_t bits = 0
    cdef int i, j, group
    weigh(&alphabet, order, counts, counted, counted < size)
    quickly &= alphabet.seen > FEW_SYMBOLS
    cdef int n = find_quick_cuts(&alphabet, size, widths) if quickly else find_cuts(&alphabet, size, widths)
    cdef int last = n - 1
    starts[0] = 0
    for i in range(n):
        starts[i + 1] = min(starts[i] + (1 << widths[i]), alphabet.size)
        weights[i] = alphabet.rest[starts[i]] - alphabet.rest[starts[i + 1]]
    code_lengths(<const uint64_t*>weights, n, depths, tree_scratch)

    # From left to right: shallow before deep, which always fits; lone symbols first, which the kernels prefer; and the
    # rarest group last. If that has room for every other symbol, it needs no list of members.
    cdef bint is_open = starts[last] + (1 << widths[last]) >= 256
    for i in range(n):
        keys[i] = (i == last) << 12 | depths[i] << 8 | widths[i] << 4 | i
    cdef int unlisted_group = last if is_open else NO_GROUP
    memset(code.group_of, unlisted_group, 256)
    for i in range(n):
        group = 0
        for j in range(n):
            group += keys[j] < keys[i]
        tree.depths[group], tree.widths[group] = depths[i], widths[i]
        bits += weights[i] * (depths[i] + widths[i])
        for j in range(starts[i], min(starts[i + 1], alphabet.seen + UNSEEN_IN_GROUPS)):
            code.group_of[order[j]] = group
    tree.group_count = n
    tree.listed = starts[last] if is_open else alphabet.size
    code.ranks = 256 if is_open else alphabet.size
    code.cost = 256 * bits // alphabet.rest[0]
    link(tree)
    assign_ranks(code, unlisted_group)
