"""The loops that encode and decode a plain concatenation of codewords.

Each runs until it meets something rare (an unknown symbol, a long word, an escape, bad bits), and returns how far it
came. The caller deals with that one symbol and calls again.
"""

from huffpack.core.bitio cimport STEP_BITS, flush_bits, peek_bits, peek_unchecked, put_bits
from huffpack.core.bits cimport store64
from huffpack.core.codewords cimport LINK, read_symbol

# An entry of a table of runs holds the codewords that fit whole in RUN_WIDTH bits: their total length in byte 0, their
# number in byte 1, and up to RUN_BYTES decoded bytes above. It is 0 if not even one fits.
cdef enum:
    RUN_BYTES = 6
    RUNS_PER_PEEK = 5  # STEP_BITS // RUN_WIDTH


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


cdef size_t decode_symbols(const Decoding* code, BitSource* source, uint32_t special, uint32_t* out,
                           size_t limit) noexcept nogil:
    """Decodes up to `limit` symbol numbers, and stops before the symbol `special`."""
    cdef BitSource local = source[0]
    cdef const uint64_t* table = code.table
    cdef unsigned width = code.width, per_peek = STEP_BITS // width
    cdef uint64_t window, entry, start
    cdef int64_t symbol
    cdef size_t count = 0, stop
    while count < limit:
        if local.position + 64 <= local.end and count + per_peek <= limit:
            window = peek_unchecked(local.data, local.position)
            stop = count + per_peek
            while count < stop:
                entry = table[window >> (64 - width)]
                if <uint8_t>(entry - 1) >= LINK - 1 or entry >> 8 == special:  # empty, or a link
                    break
                out[count] = <uint32_t>(entry >> 8)
                count += 1
                window <<= entry & 63
                local.position += entry & 63
            else:
                continue
        start = local.position
        symbol = read_symbol(table, width, &local)
        if symbol < 0 or symbol == special:
            local.position = start
            break
        out[count] = <uint32_t>symbol
        count += 1
    source.position = local.position
    return count


cdef void build_runs(const Decoding* code, uint64_t* runs) noexcept nogil:
    """Fills the 2^RUN_WIDTH entries of the table that decodes several bytes at a time."""
    cdef uint64_t index, entry, run, used, count
    for index in range(<uint64_t>1 << RUN_WIDTH):
        run = used = count = 0
        while count < RUN_BYTES:
            entry = code.table[index << (64 - RUN_WIDTH) << used >> (64 - code.width)]
            if entry == 0 or used + <uint8_t>entry > RUN_WIDTH or code.byte_of[entry >> 8] < 0:
                break
            run |= <uint64_t>code.byte_of[entry >> 8] << (16 + 8 * count)
            used += <uint8_t>entry
            count += 1
        runs[index] = run | count << 8 | used


cdef size_t decode_bytes(const Decoding* code, BitSource* source, uint8_t* out, size_t limit) noexcept nogil:
    """Decodes up to `limit` bytes, and stops before a symbol that is not one. `out` needs 8 bytes of slack."""
    cdef BitSource local = source[0]
    cdef const uint64_t* runs = code.runs
    cdef uint64_t window, run = 0, start
    cdef int64_t symbol
    cdef size_t count = 0
    while count < limit and local.position < local.end:
        if local.position + 64 <= local.end and count + RUNS_PER_PEEK * RUN_BYTES <= limit:
            window = peek_unchecked(local.data, local.position)
            # An empty entry makes no progress, so it is met again, and one test after the last look-up is enough.
            for _ in range(RUNS_PER_PEEK):
                run = runs[window >> (64 - RUN_WIDTH)]
                store64(out + count, run >> 16)
                count += <uint8_t>(run >> 8)
                window <<= run & 63
                local.position += <uint8_t>run
            if run:
                continue
        else:
            run = runs[peek_bits(&local, local.position) >> (64 - RUN_WIDTH)]
            if run and local.position + <uint8_t>run <= local.end and count + <uint8_t>(run >> 8) <= limit:
                store64(out + count, run >> 16)
                count += <uint8_t>(run >> 8)
                local.position += <uint8_t>run
                continue
        start = local.position
        symbol = read_symbol(code.table, code.width, &local)
        if symbol < 0 or code.byte_of[symbol] < 0:
            local.position = start
            break
        out[count] = <uint8_t>code.byte_of[symbol]
        count += 1
    source.position = local.position
    return count
