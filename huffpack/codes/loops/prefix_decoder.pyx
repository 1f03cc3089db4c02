"""The loops that decode a plain concatenation of codewords, into bytes or into symbol numbers.

Each look-up waits for the one before it, so a single reader leaves most of the CPU idle, and the bits have no index of
places where another could start. But a prefix code read from a wrong place nearly always falls into step within a few
codewords. So several *lanes* start at guessed places and run side by side. A lane's output counts from the first
boundary that it shares with the true reading; where there is none, it is dropped. A guess never changes the result.
"""

from libc.stdint cimport int64_t
from libc.string cimport memmove

from huffpack.codes.loops.bitio cimport STEP_BITS, peek_bits, peek_unchecked
from huffpack.codes.loops.codewords cimport LINK, read_symbol
from huffpack.core.base.bits cimport lowest_bit, store64

# An entry of a table of runs holds the codewords that fit whole in RUN_WIDTH bits: their total length in byte 0, their
# number in byte 1, and up to RUN_BYTES decoded bytes above. It is 0 if not even one fits.
cdef enum:
    RUN_BYTES = 6
    RUNS_PER_PEEK = 5  # STEP_BITS // RUN_WIDTH
    BURST_SYMBOLS = 32  # no burst yields more

cdef enum:
    LANES = 4
    SYNC_STEPS = 512  # codewords within which a lane must fall into step
    # A lane's share of the output has room for the most symbols that its bits can hold, and for this margin.
    LANE_MARGIN = SYNC_STEPS + 2 * BURST_SYMBOLS
    SHORTEST_LANE = 1024  # symbols
    LONGEST_LANE = 32768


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


cdef inline bint read_item(const Decoding* code, BitSource* source, item_t* out) noexcept nogil:
    """Decodes one symbol, or stays put if it is not for the core to decode."""
    cdef uint64_t start = source.position
    cdef int64_t symbol = read_symbol(code.table, code.width, source)
    if item_t is uint8_t:
        symbol = code.byte_of[symbol] if symbol >= 0 else -1
    elif symbol == code.escape:
        symbol = -1
    if symbol < 0:
        source.position = start
        return False
    out[0] = <item_t>symbol
    return True


cdef inline size_t burst(const Decoding* code, BitSource* source, item_t* out) noexcept nogil:
    """Decodes what one peek allows, or 0 symbols if `read_item` would fail. At least 64 bits must be left."""
    cdef uint64_t entry, position = source.position
    cdef uint64_t window = peek_unchecked(source.data, position)
    cdef const uint64_t* table
    cdef size_t count = 0
    if item_t is uint8_t:
        table = code.runs
        # An empty entry makes no progress, so it is met again, and needs no test in the loop.
        for _ in range(RUNS_PER_PEEK):
            entry = table[window >> (64 - RUN_WIDTH)]
            store64(out + count, entry >> 16)
            count += <uint8_t>(entry >> 8)
            window <<= entry & 63
            position += <uint8_t>entry
        source.position = position
        return count if entry else count + read_item(code, source, out + count)
    else:
        table = code.table
        for _ in range(3):  # WIDEST_ROOT bits each
            entry = table[window >> (64 - code.width)]
            if <uint8_t>(entry - 1) >= LINK - 1 or entry >> 8 == code.escape:  # empty, or a link
                source.position = position
                return count + read_item(code, source, out + count)
            out[count] = <uint32_t>(entry >> 8)
            count += 1
            window <<= entry & 63
            position += <uint8_t>entry
        source.position = position
        return count


cdef size_t decode_serially(const Decoding* code, BitSource* source, item_t* out, size_t limit) noexcept nogil:
    cdef BitSource local = source[0]
    cdef uint64_t run
    cdef size_t step = 1, count = 0
    while step and local.position + 64 <= local.end and count + BURST_SYMBOLS <= limit:
        step = burst(code, &local, out + count)
        count += step
    while count < limit and local.position < local.end:
        if item_t is uint8_t:
            run = code.runs[peek_bits(&local, local.position) >> (64 - RUN_WIDTH)]
            if run and local.position + <uint8_t>run <= local.end and count + <uint8_t>(run >> 8) <= limit:
                store64(out + count, run >> 16)
                count += <uint8_t>(run >> 8)
                local.position += <uint8_t>run
                continue
        if not read_item(code, &local, out + count):
            break
        count += 1
    source.position = local.position
    return count


cdef struct Lane:
    BitSource source
    uint64_t start  # in bits
    size_t first  # its output is out[first:stop]
    size_t stop


cdef inline void run_byte_lanes(const uint64_t* runs, Lane* lanes, uint64_t span, uint8_t* out) noexcept nogil:
    """Does the bursts of all lanes in lockstep, with their state in registers, up to an empty entry or a lane's end."""
    cdef const uint8_t* data = lanes[0].source.data
    cdef uint64_t[LANES] position, window
    cdef uint8_t* cursor[LANES]
    cdef uint64_t entry, rounds = span
    cdef size_t k, step
    cdef bint stuck = False
    for k in range(LANES):
        position[k], cursor[k] = lanes[k].source.position, out + lanes[k].stop
        rounds = min(rounds, (span - min(span, position[k] - lanes[k].start)) // STEP_BITS)
    while rounds and not stuck:
        rounds -= 1
        # A marker bit below the window counts how far it is shifted.
        for k in range(LANES):
            window[k] = peek_unchecked(data, position[k]) | 1
        for step in range(RUNS_PER_PEEK):
            for k in range(LANES):
                entry = runs[window[k] >> (64 - RUN_WIDTH)]
                store64(cursor[k], entry >> 16)
                cursor[k] += <uint8_t>(entry >> 8)
                window[k] <<= entry & 63
                if step == RUNS_PER_PEEK - 1:
                    stuck |= entry == 0
        for k in range(LANES):
            position[k] += lowest_bit(window[k])
    for k in range(LANES):
        lanes[k].source.position, lanes[k].stop = position[k], cursor[k] - out


cdef void run_lanes(const Decoding* code, Lane* lanes, uint64_t span, item_t* out) noexcept nogil:
    """Advances all lanes in turn, until one has come `span` bits or is stuck."""
    cdef Decoding local = code[0]
    cdef size_t k, step
    while True:
        if item_t is uint8_t:
            run_byte_lanes(code.runs, lanes, span, out)
        for k in range(LANES):
            if lanes[k].source.position - lanes[k].start >= span:
                return
            step = burst(&local, &lanes[k].source, out + lanes[k].stop)
            if not step:
                return
            lanes[k].stop += step


cdef bint join_lane(const Decoding* code, Lane* truth, const Lane* lane, item_t* out) noexcept nogil:
    """Reads on truly until a boundary that the lane has too, and adopts its output from there. Says if it could."""
    cdef BitSource probe = truth.source
    cdef size_t first = lane.first
    cdef item_t ignored
    if probe.position < lane.start:
        probe.end = lane.start
        truth.stop += decode_serially(code, &probe, out + truth.stop, lane.first - truth.stop)
        truth.source.position = probe.position
    probe = BitSource(probe.data, lane.start, truth.source.end)
    for _ in range(SYNC_STEPS):
        if probe.position == truth.source.position:
            memmove(out + truth.stop, out + first, (lane.stop - first) * sizeof(item_t))
            truth.stop += lane.stop - first
            truth.source.position = lane.source.position
            return True
        if probe.position < truth.source.position:
            if first == lane.stop or not read_item(code, &probe, &ignored):
                break
            first += 1
        elif read_item(code, &truth.source, out + truth.stop):
            truth.stop += 1
        else:
            break
    return False


cdef size_t decode_items(const Decoding* code, BitSource* source, item_t* out, size_t limit) noexcept nogil:
    """Decodes up to `limit` symbols, and returns their number. It may write to all of out[:limit] and 8 bytes more.

    It stops before bad bits, before the escape, and, for bytes, before a symbol that is not one.
    """
    cdef Lane[LANES] lanes
    cdef uint64_t most, start
    cdef size_t k, first, count = 0
    cdef bint joined = True
    while joined and limit - count >= LANES * (SHORTEST_LANE + LANE_MARGIN) and source.end - source.position > 64:
        most = min((source.end - source.position - 64) // LANES // code.shortest, <uint64_t>LONGEST_LANE)
        most = min(most, <uint64_t>(limit - count) // LANES - LANE_MARGIN)
        if most < SHORTEST_LANE:
            break
        for k in range(LANES):
            # A multiple of the shortest length is in step from the start if the lengths have a common factor.
            start, first = source.position + k * most * code.shortest, count + k * (<size_t>most + LANE_MARGIN)
            lanes[k] = Lane(BitSource(source.data, start, source.end), start, first, first)
        run_lanes(code, lanes, most * code.shortest, out)
        joined = False
        for k in range(1, LANES):
            joined |= join_lane(code, lanes, lanes + k, out)
        source.position, count = lanes[0].source.position, lanes[0].stop
    return count + decode_serially(code, source, out + count, limit - count)
