"""The loop that encodes integer keys as a plain concatenation of codewords."""

from huffpack.codes.loops.bitio cimport STEP_BITS, flush_bits, put_bits


cdef inline uint64_t word_of(const WordMap* words, key_t key) noexcept nogil:
    if key_t is uint8_t:
        return words.dense[key]
    else:
        if <uint64_t>key - words.base < words.size:
            return words.dense[<uint64_t>key - words.base]
        return find_slot(words, <uint64_t>key).word


cdef size_t encode_keys(const WordMap* words, const key_t* keys, size_t n, BitSink* sink) noexcept nogil:
    """Encodes keys up to the first that has no short word. The sink needs room for all their bits, plus its slack."""
    cdef WordMap known = words[0]
    cdef BitSink local = sink[0]
    cdef uint64_t a, b, c, d
    cdef unsigned one, two, three, four
    cdef size_t i = 0, stop
    while i < n:
        while i + 4 <= n:
            a, b = word_of(&known, keys[i]), word_of(&known, keys[i + 1])
            c, d = word_of(&known, keys[i + 2]), word_of(&known, keys[i + 3])
            one = <uint8_t>a
            two = one + <uint8_t>b
            three = two + <uint8_t>c
            four = three + <uint8_t>d
            if four > STEP_BITS:  # as it is with any mark
                break
            # The lengths in the words' lowest bytes only move down, so one mask clears them all.
            put_bits(&local, (a | b >> one | c >> two | d >> three) & ~<uint64_t>255, four)
            flush_bits(&local)
            i += 4
        stop = min(i + 4, n)
        while i < stop:
            a = word_of(&known, keys[i])
            if <uint8_t>a > STEP_BITS:
                sink[0] = local
                return i
            put_bits(&local, a & ~<uint64_t>255, <uint8_t>a)
            flush_bits(&local)
            i += 1
    sink[0] = local
    return n
