"""Shapes a code for speed: few groups, so that a symbol passes few splits, at a small price in size.

Symbols are sorted by count and cut into runs of 2^width, the groups, over which the heap builds a Huffman tree. The
cuts come from dynamic programming. Depths must meet Kraft's equality, which would tie all the groups together, so the
constraint is replaced by a price on code space: each group then takes the depth that is cheapest for it alone. A few
prices are tried, and the heap's true depths judge the results.

All arithmetic is in integers, so that every CPU makes the same choices.
"""

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.bits cimport floor_log2
from huffpack.core.groups cimport MAX_DEPTH, link
from huffpack.core.tree cimport code_lengths


cdef enum:
    MAX_GROUPS = MAX_DEPTH + 1  # so that no tree is too deep
    BIT = 64  # costs are in 1/64 bit
    ONE = 64  # the weight of a count of one
    SPACE_LOG = 26  # weights are scaled so that the whole code space costs 2^26
    BUCKETS = 160

cdef int SPLIT_COST = 5
cdef int GROUP_COST = 100
cdef int TRIES = 3
cdef int LOW = 2
cdef int HIGH = 3
cdef int PRICE = 369
cdef int LOOKUP = 1
cdef struct Alphabet:
    uint8_t order[256]  # commonest first
    uint32_t below[257]  # the weight of the symbols before each place
    int seen  # how many were counted
    int size  # how many need a code

cdef struct Cuts:
    int count
    uint64_t weights[MAX_GROUPS]
    uint32_t depths[MAX_GROUPS]
    uint8_t widths[MAX_GROUPS]
    uint64_t cost


cdef inline unsigned bucket_of(uint32_t count) noexcept nogil:
    """Eight buckets to an octave, the largest counts first."""
    cdef unsigned shift = floor_log2(count | 8) - 3
    return BUCKETS - 1 - (8 * shift + (count >> shift))


cdef void sort_alphabet(Alphabet* alphabet, const uint32_t* counts, size_t counted, bint sampled) noexcept nogil:
    """Orders the symbols nearly by count: members of a group share a length, so finer order would gain little."""
    cdef uint8_t seen[256]
    cdef uint8_t unseen[256]
    cdef uint8_t buckets[256]
    cdef uint16_t start[BUCKETS + 1]
    cdef int i, place, n = 0
    cdef uint32_t total = 0, unseen_weight
    for i in range(256):
        seen[n] = unseen[i - n] = i
        n += counts[i] != 0
    memset(start, 0, sizeof(start))
    for i in range(n):
        buckets[i] = bucket_of(counts[seen[i]])
        start[buckets[i]] += 1
    cdef uint32_t singles = start[bucket_of(1)]
    place = 0
    for i in range(bucket_of(counted), BUCKETS):
        start[i], place = place, place + start[i]
    for i in range(n):
        place = start[buckets[i]]
        alphabet.order[place] = seen[i]
        start[buckets[i]] = place + 1
    alphabet.below[0] = 0
    for i in range(n):
        total += ONE * counts[alphabet.order[i]]
        alphabet.below[i + 1] = total
    alphabet.seen = alphabet.size = n

    # A sample may have missed symbols: together about as likely as those it saw once (Good-Turing). They get codes
    # unless no symbol is rare, as in DNA or hex, where making room would lengthen a common codeword.
    if sampled and n < 256 and counts[alphabet.order[n - 1]] * 512 < counted:
        memcpy(alphabet.order + n, unseen, 256 - n)
        unseen_weight = min(singles * ONE // (256 - n), <uint32_t>(ONE * 3 // 4))
        for i in range(n, 256):
            total += unseen_weight
            alphabet.below[i + 1] = total
        alphabet.size = 256


cdef inline unsigned width_for(unsigned members) noexcept nogil:
    return floor_log2(2 * members - 1)


cdef inline uint64_t index_cost(unsigned width) noexcept nogil:
    """The bits of an index, and the time that a wide look-up takes."""
    return BIT * width + (LOOKUP * (1 << width) >> 5)


cdef inline unsigned cheapest_depth(uint64_t scaled_weight) noexcept nogil:
    return SPACE_LOG - floor_log2(2 * scaled_weight | 1)


cdef inline uint64_t priced(uint64_t scaled_weight, unsigned width) noexcept nogil:
    cdef unsigned depth = cheapest_depth(scaled_weight)
    return (BIT + SPLIT_COST) * (scaled_weight * depth + (1 << SPACE_LOG >> depth)) + scaled_weight * index_cost(width)


cdef int cut(Cuts* cuts, const Alphabet* alphabet, unsigned price, uint64_t group_cost) noexcept nogil:
    """Finds the best cuts at a price of code space, in 1/256 of the total weight, and their true depths and cost.

    Returns how far the cheapest depths overfill the code space (negative if they leave some), in 1/256 of it.
    """
    cdef uint32_t below[257]
    cdef uint64_t best[256]  # from each place on: cost << 4 | width of the group that starts there
    cdef uint64_t tree_scratch[4 * MAX_GROUPS]
    cdef int size = alphabet.size, reach = min(size, alphabet.seen + 16)
    cdef uint64_t scale = (<uint64_t>1 << SPACE_LOG + 8 + 24) // (<uint64_t>alphabet.below[size] * price)
    cdef uint64_t least, cost, each = group_cost * scale >> 24
    cdef int place, end, width, space = 0
    for place in range(reach):
        below[place] = alphabet.below[place] * scale >> 24
    below[size] = alphabet.below[size] * scale >> 24

    for place in reversed(range(reach)):
        width = width_for(size - place)
        least = priced(below[size] - below[place], width) << 4 | width
        # Groups grow as counts fall, so those far smaller than their place are not worth trying.
        width = max(<int>floor_log2(place | 1) - LOW, 0)
        end = place + (1 << width)
        while end < reach:
            cost = (priced(below[end] - below[place], width) + each + (best[end] >> 4)) << 4 | width
            least = min(least, cost)
            end += 1 << width
            width += 1
        best[place] = least

    cuts.count = place = 0
    while place < size:
        if cuts.count == MAX_GROUPS:
            return cut(cuts, alphabet, price, 2 * group_cost + 1)
        width = best[place] & 15
        end = min(place + (1 << width), size)
        cuts.widths[cuts.count] = width
        cuts.weights[cuts.count] = alphabet.below[end] - alphabet.below[place]
        cuts.count += 1
        space += 1 << 16 >> cheapest_depth(below[end] - below[place])
        place = end
    code_lengths(<const uint64_t*>cuts.weights, cuts.count, cuts.depths, tree_scratch)
    cuts.cost = cuts.count * group_cost
    for place in range(cuts.count):
        cuts.cost += cuts.weights[place] * ((BIT + SPLIT_COST) * cuts.depths[place] + index_cost(cuts.widths[place]))
    return (space - (1 << 16)) // 256


cdef void fill(Codebook* book, const Alphabet* alphabet, const Cuts* cuts) noexcept nogil:
    """Lays the groups out from left to right: shallow before deep, which always fits, and the rarest one last."""
    cdef GroupTree* tree = &book.tree
    cdef int i, j, group, rank, symbol, place = 0, last = cuts.count - 1
    cdef int next_rank[MAX_GROUPS + 1]
    cdef uint64_t bits = 0
    memset(book.group_of, MAX_GROUPS, 256)
    for i in range(cuts.count):
        group = 0
        for j in range(last):
            group += (i == last) | (
                cuts.depths[j] << 8 | cuts.widths[j] << 4 | j < cuts.depths[i] << 8 | cuts.widths[i] << 4 | i
            )
        tree.depths[group] = cuts.depths[i]
        tree.widths[group] = cuts.widths[i]
        bits += cuts.weights[i] * (cuts.depths[i] + cuts.widths[i])
        for j in range(place, min(place + (1 << cuts.widths[i]), alphabet.size)):
            book.group_of[alphabet.order[j]] = group
        place += 1 << cuts.widths[i]
    tree.group_count = cuts.count
    link(tree)
    book.cost = 256 * bits // alphabet.below[alphabet.size]
    book.ranks = alphabet.size
    # A last group with room for every other symbol needs no list of members.
    tree.listed = tree.nodes[last].first if place >= 256 else alphabet.size
    if place >= 256 and alphabet.size < 256:
        book.ranks = 256
        for symbol in range(256):
            book.group_of[symbol] = min(book.group_of[symbol], <uint8_t>last)

    for group in range(cuts.count):
        next_rank[group] = tree.nodes[group].first
    next_rank[MAX_GROUPS] = 256
    for symbol in range(256):
        group = book.group_of[symbol]
        rank = next_rank[group]
        next_rank[group] = rank + 1
        tree.symbols[rank] = symbol
        book.rank_of[symbol] = min(rank, 255)


cdef void shape(Codebook* book, const uint32_t* counts, size_t counted, size_t size) noexcept nogil:
    """Makes a code for `size` bytes from the counts of `counted` < 2^20 of them."""
    cdef Alphabet alphabet
    cdef Cuts best, other
    sort_alphabet(&alphabet, counts, counted, counted < size)
    cdef uint64_t group_cost = <uint64_t>BIT * ONE * counted * 16 // size
    if size >= 32768:
        group_cost = <uint64_t>BIT * ONE * counted * GROUP_COST // 32768
    cdef int price = PRICE
    cdef int excess = cut(&best, &alphabet, price, group_cost)
    for _ in range(TRIES - 1):
        if not excess:
            break
        price += price * excess // 256 * HIGH // 3
        excess = cut(&other, &alphabet, max(price, 257), group_cost)
        if other.cost < best.cost:
            best = other
    fill(book, &alphabet, &best)
