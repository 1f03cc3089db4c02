"""Cuts an alphabet into groups of 2^width symbols, trading a little size for much speed.

A symbol costs its bits, and some time for each node that it passes; a group costs some time and a few bytes. Dynamic
programming finds the cheapest cuts, from the commonest symbols to the rarest.

Its state is a place in the alphabet, and how much of the code space (the Kraft sum) is still free. Whenever half or
less is free, every later codeword needs one more bit; that bit is charged at once, and the space is doubled. So the
free space is always 8, 7, 6 or 5 eighths: states 0 to 3. The next group takes 4, 2 or 1 eighths: *shares* 0 to 2.

All arithmetic is in integers, so that every CPU makes the same choices.
"""

from libc.stdint cimport int32_t, int64_t

from huffpack.core.base.bits cimport floor_log2


cdef enum:
    BIT = 64  # costs are weights times 1/64 bit
    GROUP_BITS = 16  # a group's entry in the table, and its padding
    GROUP_TIME = 100  # the time that one group takes in a chunk, priced in bits
    CHUNK = 32768  # bytes in a usual chunk
    LEAST_CODED = 16  # bytes. Fewer count as this many, so that the cost of a group cannot overflow
    SMALL_ALPHABET = 16  # symbols
    LOOK_UP_SHIFT = 5  # looking up an index costs 1/64 bit for each 2^5 members of its group
    WIDE_LEVEL_TIME = 2  # the time of one level of the tree, priced in 64ths of a bit for each symbol
    SMALL_LEVEL_TIME = 1  # in a small alphabet, whose codewords are short, the same bits are a larger share of the size
    QUICK_GROUP_PRICE = 20  # 1.4 times the bits that the greedy pass gives for one group fewer
    QUICK_CHUNK = 8192  # bytes, beyond which that price grows with the chunk, for the time that a group takes
    NEVER = 1 << 29

    STATES = 4
    SHARES = 3
    TRIED = 2  # widths for each share

    # Away from the first and the last symbols the cost changes smoothly, so only every fourth place is solved.
    GRID_WIDTH = 2
    GRID = 1 << GRID_WIDTH
    EXACT_HEAD = 24
    EXACT_TAIL = 8

cdef struct Search:
    # The cost of all symbols from a place on, if the group before that place took this share in this state.
    # group_cost() has already charged that group's depth to these symbols, so it is taken off here.
    int32_t after[257][SHARES][STATES]
    const Alphabet* alphabet
    int32_t per_group
    int32_t per_level  # of the tree: a bit, and the time of a split and a merge


cdef inline int32_t doublings(int share, int state) noexcept nogil:
    return 3 - floor_log2(2 * (8 - state - (4 >> share)) - 1)


cdef inline int next_state(int share, int state) noexcept nogil:
    return 8 - ((8 - state - (4 >> share)) << doublings(share, state))


cdef inline int32_t index_cost(int width) noexcept nogil:
    """The bits of an index, and the time of a wide look-up."""
    return BIT * width + (1 << width >> LOOK_UP_SHIFT)


cdef inline int last_width(const Alphabet* alphabet, int place) noexcept nogil:
    return floor_log2(2 * (alphabet.size - place) - 1)


cdef inline int32_t last_cost(const Search* search, int place, int state) noexcept nogil:
    """The cost of one group for all the remaining symbols. It needs one more bit unless the whole space is free."""
    cdef const Alphabet* alphabet = search.alphabet
    return alphabet.rest[place] * (index_cost(last_width(alphabet, place)) + (search.per_level if state else 0))


cdef inline int first_tried(const Alphabet* alphabet, int place, int share, int least) noexcept nogil:
    """The narrower of the two widths at which a group that starts here comes nearest to its share of the weight.

    Its later members weigh less than its first, so it needs more of them than the first suggests: about 19/16.
    """
    cdef int32_t rest = alphabet.rest[place] * 19 // 16 | 1
    cdef int32_t own = max(alphabet.rest[place] - alphabet.rest[place + 1], 1)
    cdef int log_ratio = floor_log2(rest) - floor_log2(own)
    log_ratio -= own << log_ratio > rest
    return max(min(log_ratio, 8) - 1 - share, least)


cdef inline int end_of(const Alphabet* alphabet, int place, int width) noexcept nogil:
    return min(place + (1 << width), alphabet.size)


cdef inline int32_t group_cost(const Search* search, int place, int width, int share) noexcept nogil:
    cdef int32_t rest = search.alphabet.rest[place]
    cdef int32_t weight = rest - search.alphabet.rest[end_of(search.alphabet, place, width)]
    return rest * search.per_level * (share + 1) + weight * index_cost(width) + search.per_group


cdef void solve(Search* search, int place, int least_width) noexcept nogil:
    cdef const Alphabet* alphabet = search.alphabet
    cdef const int32_t* after
    cdef int32_t best[STATES]
    cdef int32_t cost
    cdef int state, share, nth, width
    for state in range(STATES):
        best[state] = last_cost(search, place, state)
    if place < alphabet.seen:
        for share in range(SHARES):
            for nth in range(TRIED):
                width = first_tried(alphabet, place, share, least_width) + nth
                cost = group_cost(search, place, width, share)
                after = search.after[end_of(alphabet, place, width)][share]
                for state in range(STATES):
                    best[state] = min(best[state], cost + after[state])
    cost = alphabet.rest[place] * search.per_level
    for share in range(SHARES):
        for state in range(STATES):
            search.after[place][share][state] = (
                best[next_state(share, state)] + cost * (doublings(share, state) - share - 1)
            )


cdef inline void interpolate(Search* search, int low, int high) noexcept nogil:
    cdef int share, state
    for share in range(SHARES):
        for state in range(STATES):
            search.after[(low + high) // 2][share][state] = (
                search.after[low][share][state] + search.after[high][share][state]
            ) >> 1


cdef void solve_all(Search* search) noexcept nogil:
    cdef const Alphabet* alphabet = search.alphabet
    cdef int share, state, place, reach = min(alphabet.size, alphabet.seen + UNSEEN_IN_GROUPS)
    for place in range(reach, alphabet.size + 1):
        for share in range(SHARES):
            for state in range(STATES):
                search.after[place][share][state] = NEVER
    place = reach
    while place > 1:
        if place % GRID or place < EXACT_HEAD + GRID or place > alphabet.seen - EXACT_TAIL:
            place -= 1
            solve(search, place, 0)
        else:
            place -= GRID
            solve(search, place, GRID_WIDTH)
            interpolate(search, place, place + 4)
            interpolate(search, place, place + 2)
            interpolate(search, place + 2, place + 4)


cdef int find_quick_cuts(const Alphabet* alphabet, size_t coded_bytes, uint8_t* widths) noexcept nogil:
    """find_cuts() in one greedy pass: a group doubles for as long as that costs fewer bits than another group would.

    Giving one length to two halves that weigh a and b wastes about (a - b)^2 / (a + b) / 1.4 bits.
    """
    cdef int64_t first, second, price = TOTAL_WEIGHT * QUICK_GROUP_PRICE // min(coded_bytes, <size_t>QUICK_CHUNK)
    cdef int width, place = 0, count = 0
    while place < alphabet.size:
        width = last_width(alphabet, place) if count == MAX_GROUPS - 1 else 0
        while place + (1 << width) < alphabet.size:
            first = alphabet.rest[place] - alphabet.rest[place + (1 << width)]
            second = alphabet.rest[place] - alphabet.rest[end_of(alphabet, place, width + 1)] - first
            if (first - second) * (first - second) > price * (first + second):
                break
            width += 1
        if place + (1 << width) > alphabet.seen:  # only the last group may hold many symbols that a sample missed
            width = last_width(alphabet, place)
        widths[count] = width
        place += 1 << width
        count += 1
    return count


cdef int find_cuts(const Alphabet* alphabet, size_t coded_bytes, uint8_t* widths) noexcept nogil:
    """Writes the widths of the groups, in order, and returns how many there are. The last may have places to spare."""
    cdef Search search
    search.alphabet = alphabet
    search.per_group = BIT * TOTAL_WEIGHT // CHUNK * GROUP_TIME
    coded_bytes = min(max(coded_bytes, <size_t>LEAST_CODED), <size_t>CHUNK)
    search.per_group += BIT * TOTAL_WEIGHT * GROUP_BITS // coded_bytes
    search.per_level = BIT + (WIDE_LEVEL_TIME if alphabet.seen > SMALL_ALPHABET else SMALL_LEVEL_TIME)
    solve_all(&search)

    cdef int share, nth, width, taken = 0, place = 0, state = 0, count = 0
    cdef int32_t best, cost
    while place < alphabet.size:
        best = last_cost(&search, place, state)
        widths[count] = last_width(alphabet, place)
        if place < alphabet.seen and count < MAX_GROUPS - 1:
            for share in range(SHARES):
                for nth in range(TRIED):
                    width = first_tried(alphabet, place, share, 0) + nth
                    cost = group_cost(&search, place, width, share)
                    cost += search.after[end_of(alphabet, place, width)][share][state]
                    if cost < best:
                        best, widths[count], taken = cost, width, share
        place += 1 << widths[count]
        state = next_state(taken, state)
        count += 1
    return count
