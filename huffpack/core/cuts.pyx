"""Cuts an alphabet into groups of 2^width symbols, trading a little size for much speed.

A symbol costs its bits, and some time for each node that it passes; a group costs some time and a few bytes. Dynamic
programming finds the cheapest cuts. Its state is a place in the alphabet and the code space that is still free. Halving
that space only adds a bit to every later symbol, so the space is kept above 1/2 by doubling, and is then 8, 7, 6 or 5
eighths: states 0 to 3. The next group takes a *share* of 4, 2 or 1 eighths.

All arithmetic is in integers, so that every CPU makes the same choices.
"""

from libc.stdint cimport int32_t

from huffpack.core.bits cimport floor_log2


cdef enum:
    BIT = 64  # costs are weights times 1/64 bit
    GROUP_BITS = 16  # a group's entry in the table, and its padding
    GROUP_TIME = 100  # also in bits, for each chunk
    CHUNK = 32768
    NEVER = 1 << 29

    STATES = 4
    SHARES = 3
    TRIED = 2  # widths for each share

    # Between its ends the cost changes smoothly, so it is solved at every fourth place, and interpolated.
    GRID_WIDTH = 2
    GRID = 1 << GRID_WIDTH
    EXACT_HEAD = 24
    EXACT_TAIL = 8

cdef struct Search:
    # [place][share][state]: the cost from a place on, if the group before it took that share in that state; less what
    # that group's depth would cost these symbols, since group_cost() charges it to all of them.
    int32_t after[257][SHARES][STATES]
    const Profile* profile
    int32_t per_group
    int32_t per_level  # of the tree: a bit, and the time of a split and a merge


cdef inline int32_t doublings(int share, int state) noexcept nogil:
    return 3 - floor_log2(2 * (8 - state - (4 >> share)) - 1)


cdef inline int next_state(int share, int state) noexcept nogil:
    return 8 - ((8 - state - (4 >> share)) << doublings(share, state))


cdef inline int32_t index_cost(int width) noexcept nogil:
    """The bits of an index, and the time of a wide look-up."""
    return BIT * width + (1 << width >> 5)


cdef inline int last_width(const Profile* profile, int place) noexcept nogil:
    return floor_log2(2 * (profile.size - place) - 1)


cdef inline int32_t last_cost(const Search* search, int place, int state) noexcept nogil:
    """Of one group for all the rest. It can use the whole space, or else half."""
    cdef const Profile* profile = search.profile
    return profile.rest[place] * (index_cost(last_width(profile, place)) + (search.per_level if state else 0))


cdef inline int first_tried(const Profile* profile, int place, int share, int least) noexcept nogil:
    """The lower of the two widths between which a group has its share of the weight.

    A group's later members weigh less than its first, so it takes about a fifth more of them than that one suggests.
    """
    cdef int32_t rest = profile.rest[place] * 19 // 16 | 1
    cdef int32_t own = max(profile.rest[place] - profile.rest[place + 1], 1)
    cdef int log_ratio = floor_log2(rest) - floor_log2(own)
    log_ratio -= own << log_ratio > rest
    return max(min(log_ratio, 8) - 1 - share, least)


cdef inline int end_of(const Profile* profile, int place, int width) noexcept nogil:
    return min(place + (1 << width), profile.size)


cdef inline int32_t group_cost(const Search* search, int place, int width, int share) noexcept nogil:
    cdef int32_t rest = search.profile.rest[place]
    cdef int32_t weight = rest - search.profile.rest[end_of(search.profile, place, width)]
    return rest * search.per_level * (share + 1) + weight * index_cost(width) + search.per_group


cdef void solve(Search* search, int place, int least_width) noexcept nogil:
    cdef const Profile* profile = search.profile
    cdef const int32_t* after
    cdef int32_t best[STATES]
    cdef int32_t cost
    cdef int state, share, nth, width
    for state in range(STATES):
        best[state] = last_cost(search, place, state)
    if place < profile.seen:
        for share in range(SHARES):
            for nth in range(TRIED):
                width = first_tried(profile, place, share, least_width) + nth
                cost = group_cost(search, place, width, share)
                after = search.after[end_of(profile, place, width)][share]
                for state in range(STATES):
                    best[state] = min(best[state], cost + after[state])
    cost = profile.rest[place] * search.per_level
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
    cdef const Profile* profile = search.profile
    cdef int share, state, place, reach = min(profile.size, profile.seen + UNSEEN_IN_GROUPS)
    for place in range(reach, profile.size + 1):
        for share in range(SHARES):
            for state in range(STATES):
                search.after[place][share][state] = NEVER
    place = reach
    while place > 1:
        if place % GRID or place < EXACT_HEAD + GRID or place > profile.seen - EXACT_TAIL:
            place -= 1
            solve(search, place, 0)
        else:
            place -= GRID
            solve(search, place, GRID_WIDTH)
            interpolate(search, place, place + 4)
            interpolate(search, place, place + 2)
            interpolate(search, place + 2, place + 4)


cdef int find_cuts(const Profile* profile, size_t coded_bytes, uint8_t* widths) noexcept nogil:
    """Writes the widths of the groups, in order, and returns how many there are. The last may have places to spare."""
    cdef Search search
    search.profile = profile
    search.per_group = BIT * TOTAL_WEIGHT // CHUNK * GROUP_TIME
    search.per_group += BIT * TOTAL_WEIGHT * GROUP_BITS // min(max(coded_bytes, <size_t>16), <size_t>CHUNK)
    # Speed may cost a share of the size, not a fixed number of bits, and small alphabets have short codewords.
    search.per_level = BIT + 1 + (profile.seen > 16)
    solve_all(&search)

    cdef int share, nth, width, taken = 0, place = 0, state = 0, count = 0
    cdef int32_t best, cost
    while place < profile.size:
        best = last_cost(&search, place, state)
        widths[count] = last_width(profile, place)
        if place < profile.seen and count < MAX_GROUPS - 1:
            for share in range(SHARES):
                for nth in range(TRIED):
                    width = first_tried(profile, place, share, 0) + nth
                    cost = group_cost(&search, place, width, share)
                    cost += search.after[end_of(profile, place, width)][share][state]
                    if cost < best:
                        best, widths[count], taken = cost, width, share
        place += 1 << widths[count]
        state = next_state(taken, state)
        count += 1
    return count
