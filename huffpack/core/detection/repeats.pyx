"""Tells whether numbers repeat in long runs, in a small part of the time that a search for matches takes.

A few runs of STEP consecutive positions go into a hash table, and every STEP-th position of the whole is looked up. So
whatever the distance of a repeat, one of its positions is seen on both sides.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memset

from huffpack.core.base.bits cimport load64
from huffpack.core.detection.probes cimport WORD, scattered


cdef enum:
    RUNS = 16
    LEAST_PREDICTED_RUNS = RUNS // 2  # that recur. Matches lose so much on the rest that fewer cannot make up for it
    STEP = 509  # a prime, so that it falls in step with no element or row
    SLOT_BITS = 15
    POSITION_BITS = 23  # of a slot, under more bits of the hash
    PERIOD_SEARCHED = 1 << 14
    PERIOD_PROBES = 8
    KEY_BITS = 44  # that a key holds once it is coded, so that two are hardly ever equal by chance
    LONGEST_KEY = 6 * WORD


cdef inline uint32_t hash_of(const uint8_t* key, size_t length) noexcept nogil:
    cdef uint64_t mixed = 0
    cdef size_t i
    for i in range(length // WORD):
        mixed = (mixed ^ mixed >> 29 ^ load64(key + i * WORD)) * 0x9E3779B97F4A7C15ULL
    return mixed >> 32


cdef inline bint is_varied(const uint8_t* key, size_t length) noexcept nogil:
    """Constant runs are cheap as elements, and so are keys that lie mostly in one."""
    cdef const uint8_t* last = key + length - WORD
    return load64(key) != load64(key - WORD) and load64(last) != load64(last + WORD)


cdef int find_repeats(const uint8_t* src, size_t size, size_t start, size_t end, size_t coded,
                      bint is_predicted, uint8_t* scratch) noexcept nogil:
    """Where the bytes from `start` to `end`, which elements bring to `coded` bytes, recur: a set of Repeats."""
    cdef size_t words = (KEY_BITS * <uint64_t>(end - start) // coded + 48) // 64
    cdef size_t i, at, other, length = min(max(words, 1) * WORD, <size_t>LONGEST_KEY), margin = length + 2 * WORD
    if end - start < RUNS * STEP + margin:
        return INSIDE | OUTSIDE
    cdef uint32_t* table = <uint32_t*>scratch
    cdef uint32_t hashed
    cdef int found = NO_REPEATS
    cdef size_t runs[RUNS]
    cdef size_t k, recurring = 0
    memset(table, 0, sizeof(uint32_t) << SLOT_BITS)
    for i in range(RUNS):
        runs[i] = other = start + WORD + scattered(i, end - start - STEP - margin)
        for at in range(other, other + STEP):
            hashed = hash_of(src + at, length)
            table[hashed >> (32 - SLOT_BITS)] = hashed << POSITION_BITS | at
    for i in range((size - margin) // STEP):
        at = WORD + i * STEP
        hashed = hash_of(src + at, length)
        other = table[hashed >> (32 - SLOT_BITS)] ^ hashed << POSITION_BITS
        if other >> POSITION_BITS or other < start + WORD or other == at:
            continue
        if not memcmp(src + at, src + other, length) and is_varied(src + at, length):
            found |= INSIDE if start <= at < end else OUTSIDE
            for k in range(RUNS):
                if other - runs[k] < STEP:
                    runs[k], recurring = size, recurring + 1  # past every position, so that it counts once
    return NO_REPEATS if is_predicted and recurring < LEAST_PREDICTED_RUNS else found


cdef bint is_periodic(const uint8_t* src, size_t size) noexcept nogil:
    """Whether the bytes seem to be one short pattern, over and over."""
    if size < 4 * PERIOD_SEARCHED:
        return False
    cdef const uint8_t* middle = src + size // 2
    cdef size_t i, at, period, tries = 0
    for period in range(1, PERIOD_SEARCHED):
        if load64(middle + period) != load64(middle) or memcmp(middle + period, middle, LONGEST_KEY):
            continue
        for i in range(PERIOD_PROBES):
            at = scattered(i, size - period - STEP)
            if memcmp(src + at, src + at + period, STEP):
                break
        else:
            return WORD % period != 0  # one element, over and over, is shorter without matches
        tries += 1
        if tries == PERIOD_PROBES:
            break
    return False
