"""Tells whether numbers repeat in long runs, in a small part of the time that a search for matches takes.

A few runs of STEP consecutive positions go into a hash table, and every STEP-th position of the whole is looked up. So
whatever the distance of a repeat, one of its positions is seen on both sides.
"""

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport LOG_UNIT, load64
from huffpack.core.detection.probes cimport WORD, scattered
from huffpack.core.streams.entropy cimport entropy_of


cdef enum:
    RUNS = 16
    LEAST_PREDICTED_RUNS = RUNS // 2  # that recur. Matches lose so much on the rest that fewer cannot make up for it
    STEP = 509  # a prime, so that it falls in step with no element or row
    SLOT_BITS = 15
    POSITION_BITS = 23  # of a slot, under more bits of the hash
    KEY_BITS = 44  # that a key holds once it is coded, so that two are hardly ever equal by chance
    LONGEST_KEY = MOST_WORDS * WORD
    PIXELS = 3 * WORD  # bytes that hold a whole number of them
    MARGIN = LONGEST_KEY + 2 * WORD
    FRESH_PART = 4  # of the bytes, at most, are neither repeats nor runs, if those are everywhere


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


cdef inline bint is_run(const uint8_t* at) noexcept nogil:
    """Of one pixel, of any usual size."""
    return load64(at) == load64(at + PIXELS)


cdef inline size_t key_words(uint64_t size, uint64_t coded) noexcept nogil:
    """The length of a key, for data that shrinks from `size` to `coded`."""
    return min(max((KEY_BITS * size // max(coded, 1) + 48) // 64, 1), <uint64_t>MOST_WORDS)


cdef inline size_t count_runs(uint32_t runs) noexcept nogil:
    cdef size_t k, count = 0
    for k in range(RUNS):
        count += runs >> k & 1
    return count


cdef bint note_repeat(Repeats* found, const uint8_t* here, const uint8_t* there, int place,
                      uint16_t runs) noexcept nogil:
    """Returns whether it has the greatest length."""
    cdef size_t words
    for words in range(1, MOST_WORDS + 1):
        if load64(here + (words - 1) * WORD) != load64(there + (words - 1) * WORD):
            return False
        if is_varied(here, words * WORD):
            found.places[words] |= place
            found.runs[words] |= runs
    return True


cdef Repeats find_repeats(const uint8_t* src, size_t size, size_t start, size_t end, uint8_t* scratch) noexcept nogil:
    """Looks in all `size` bytes for those from `start` to `end`."""
    cdef Repeats found
    memset(&found, 0, sizeof(found))
    found.size = end - start
    if found.size < RUNS * STEP + MARGIN:
        memset(found.places, INSIDE | OUTSIDE, sizeof(found.places))
        memset(found.runs, 0xFF, sizeof(found.runs))
        return found
    cdef size_t length = WORD * key_words(8 * LOG_UNIT, entropy_of(src + start, found.size).bits)
    cdef uint32_t* table = <uint32_t*>scratch
    cdef uint32_t firsts[RUNS]
    cdef uint32_t hashed, k, at, other, runs
    cdef size_t i, long_ones = 0
    cdef bint is_inside, is_long
    memset(table, 0, sizeof(uint32_t) << SLOT_BITS)
    for k in range(RUNS):
        firsts[k] = other = start + WORD + scattered(k, found.size - STEP - MARGIN)
        for at in range(other, other + STEP):
            hashed = hash_of(src + at, length)
            table[hashed >> (32 - SLOT_BITS)] = hashed << POSITION_BITS | at
    for i in range((size - MARGIN) // STEP):
        at = WORD + i * STEP
        hashed = hash_of(src + at, length)
        other = table[hashed >> (32 - SLOT_BITS)] ^ hashed << POSITION_BITS
        is_inside, is_long = start <= at < end, is_run(src + at)
        if not (other >> POSITION_BITS or other < start + WORD or other == at):
            runs = 0
            for k in range(RUNS):
                runs |= (other - firsts[k] < STEP) << k
            is_long |= note_repeat(&found, src + at, src + other, INSIDE if is_inside else OUTSIDE, runs)
        long_ones += is_long and is_inside
    found.are_everywhere = (long_ones * STEP > found.size - found.size // FRESH_PART
                            or count_runs(found.runs[MOST_WORDS]) > RUNS - RUNS // FRESH_PART)
    return found


cdef int worth_matching(const Repeats* repeats, size_t coded, bint is_predicted) noexcept nogil:
    """Where there are repeats that are long enough to beat elements, which bring the bytes to `coded`."""
    cdef size_t words = key_words(repeats.size, coded)
    return NOWHERE if is_predicted and count_runs(repeats.runs[words]) < LEAST_PREDICTED_RUNS else repeats.places[words]
