"""Finds the distances at which data resembles itself: the length of a pixel or a record, and that of a row.

Every distance is tried at a few places, in loops that the compiler vectorises.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2, load64, swap64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.detection.probes cimport WORD, gap, scattered
from huffpack.core.elements.sampling cimport magnitude


ctypedef fused lane_t:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    RUN = 32  # bytes that are compared at each place
    BATCH = 16  # runs, whose gaps a byte can sum
    QUICK_STRIDES = 48  # elements in the longest record at level 0
    THOROUGH_BATCHES = 8  # from level 1. In a quantised block of weights, only one byte in 34 stands out
    BYTES_PER_RUN = 1 << 12
    BYTES_PER_BATCH = 1 << 15
    LEAST_RECORDS = 32
    LEAD_PART = 8  # by which a stride's gaps must be below those of a single element
    CONFIRMATIONS = 2
    FAINT_VARIANCE = 250  # for each sampled byte, which the square of a faint lead must pass: 4 to 6 deviations
    SMOOTH_PART = 6  # by which they must be below the mean of all distances, for the data to be smooth

    LONGEST_ROW = 1 << 15  # bytes
    USUAL_ROW = 1 << 12  # longer ones are tried only if none of these fits
    LEAST_ROW = 6  # pixels
    LEAST_ROWS = 6
    LEAST_LONG_ROWS = 24
    ROW_PLACES = 64
    # Rough data has rows only if the element above is far nearer than the one to the left. That is quickly seen.
    ROUGH_PLACES = 16
    ROUGH_REACH_PART = 16
    ROUGH_SCORE = 10
    # In a picture, the element above says about as much as the one to the left. In sound, nothing else does.
    SMOOTH_EXCESS = 8
    ROUGH_EXCESS = -16
    SURE_EXCESS = -2
    SKIPPED = 64  # rows that are passed over together if none scores high enough
    SKIPPED_FROM = 1024  # before which the scores still fall
    RARE_SIGN_PART = 4
    CANDIDATES = 12  # of the best scores, which are then priced
    PRICED_PLACES = 128
    BETTER_WEIGHT = 4  # of the better way to predict from a row, against the other
    BIT = 2  # prices are in half bits


# Places of RUN bytes. NULL ends the list: given a count, gcc 12 merges the loops below and no longer vectorises them.
cdef struct Runs:
    const uint8_t* starts[BATCH + 1]
    size_t count


cdef Runs pick_runs(const uint8_t* src, size_t size, unsigned width, size_t batch) noexcept nogil:
    """Within `size` bytes, and all at the same phase."""
    cdef Runs runs
    cdef size_t i
    runs.count = min(4 + size // BYTES_PER_RUN, <size_t>BATCH)
    for i in range(runs.count):
        runs.starts[i] = src + (scattered(batch * BATCH + i, size - RUN) & -<size_t>width)
    runs.starts[runs.count] = NULL
    return runs


cdef inline uint32_t sum_gaps(const Runs* runs, size_t distance) noexcept nogil:
    cdef const uint8_t* const* next_run = &runs.starts[0]
    cdef uint8_t sums[RUN]
    cdef const uint8_t* run
    cdef const uint8_t* other
    cdef uint16_t total = 0
    cdef size_t k
    memset(sums, 0, RUN)
    while next_run[0]:
        run, other = next_run[0], next_run[0] + distance
        for k in range(RUN):
            sums[k] += gap(run[k], other[k])
        next_run += 1
    for k in range(RUN):
        total += sums[k]
    return total


cdef size_t fundamental(const uint32_t* totals, size_t best, size_t most, uint32_t usual) noexcept nogil:
    """Chance may favour a multiple of the true stride."""
    cdef uint32_t mean, enough = totals[best] + (usual - totals[best]) * 2 // 5
    cdef size_t i, k
    for i in range(2, best // 2 + 1):
        if best % i:
            continue
        mean = 0
        for k in range(1, most // i + 1):
            mean += totals[k * i]
        if min(totals[i], mean // (most // i)) <= enough:
            return i
    return best


cdef bint is_confirmed(const uint8_t* src, size_t size, size_t stride, unsigned width) noexcept nogil:
    """Whether a stride also leads in fresh samples, as the best of many may by luck in the first."""
    cdef Runs runs
    cdef uint32_t single
    cdef size_t batch
    for batch in range(1, 1 + CONFIRMATIONS):
        runs = pick_runs(src, size - stride, width, batch)
        single = sum_gaps(&runs, width)
        if sum_gaps(&runs, stride) >= single - single // (2 * LEAD_PART):
            return False
    return True


cdef size_t faint_stride(const uint32_t* totals, size_t most, uint32_t mean, uint32_t sampled) noexcept nogil:
    """A stride that leads by too little to be seen alone, but does so at all its multiples; or 1."""
    cdef size_t i, k, best = 1
    cdef int64_t lead, highest = FAINT_VARIANCE * sampled
    for i in range(2, most + 1):
        lead = 0
        for k in range(1, most // i + 1):
            lead += <int64_t>mean - totals[k * i]
        if lead > 0 and lead * lead > highest * <int64_t>(most // i):
            best, highest = i, lead * lead // (most // i)
    return best


cdef Stride find_stride(const uint8_t* src, size_t size, unsigned width, bint is_thorough) noexcept nogil:
    cdef uint32_t totals[MAX_CHANNELS + 1]
    cdef size_t i, batch, best = 1, most = MAX_CHANNELS if is_thorough else QUICK_STRIDES
    cdef uint32_t mean = 0, sampled = 0
    cdef Runs runs
    most = max(min(most, size // (LEAST_RECORDS * width)), 1)
    memset(totals, 0, (most + 1) * sizeof(uint32_t))
    for batch in range(min(1 + size // BYTES_PER_BATCH, <size_t>THOROUGH_BATCHES) if is_thorough else 1):
        runs = pick_runs(src, size - most * width, width, batch)
        for i in range(1, most + 1):
            totals[i] += sum_gaps(&runs, i * width)
        sampled += runs.count * RUN
    for i in range(1, most + 1):
        mean += totals[i]
        best = i if totals[i] < totals[best] else best
    mean //= most
    cdef uint32_t smooth = mean - mean // SMOOTH_PART
    best = fundamental(totals, best, most, min(mean, totals[1]))
    if totals[best] >= totals[1] - totals[1] // LEAD_PART or not is_confirmed(src, size, best * width, width):
        best = faint_stride(totals, most, mean, sampled) if is_thorough and totals[1] >= smooth else 1
    return Stride(best * width, totals[best] < smooth)


# The elements of a segment, as a grid whose row is still unknown.
cdef struct Grid:
    const uint8_t* first
    ElementType type
    size_t channels
    size_t longest  # row that is tried
    bint is_smooth
    size_t count
    uint32_t places[PRICED_PLACES]  # in elements; a row and a pixel lie before each


cdef inline uint64_t element(const Grid* grid, size_t i) noexcept nogil:
    """In the high bytes of the result, so that differences have their signs."""
    cdef uint64_t word = load64(grid.first + i * grid.type.width)
    cdef unsigned unused = 64 - 8 * grid.type.width
    return (swap64(word) >> unused if grid.type.swapped else word) << unused


cdef inline int32_t price(const Grid* grid, uint64_t residual) noexcept nogil:
    cdef uint64_t odd = magnitude(residual) >> (64 - 8 * grid.type.width) << 1 | 1
    cdef unsigned octave = floor_log2(odd)
    return BIT * octave + (odd << (63 - octave) >> 62 & 1)


# What the residuals cost if each element is predicted from one at some distance, and if its step from the left is.
cdef struct Prices:
    int32_t value
    int32_t step


cdef Prices prices_at(const Grid* grid, size_t distance) noexcept nogil:
    cdef Prices total = Prices(0, 0)
    cdef uint64_t residual
    cdef size_t i, at
    for i in range(grid.count):
        at = grid.places[i]
        residual = element(grid, at) - element(grid, at - distance)
        total.value += price(grid, residual)
        residual -= element(grid, at - grid.channels) - element(grid, at - distance - grid.channels)
        total.step += price(grid, residual)
    return total


cdef inline int32_t row_price(const Grid* grid, size_t row) noexcept nogil:
    if not LEAST_ROW * grid.channels <= row <= grid.longest:
        return 0x7FFFFFFF
    cdef Prices prices = prices_at(grid, row)
    return BETTER_WEIGHT * min(prices.value, prices.step) + max(prices.value, prices.step)


cdef void count_near(lane_t* scores, const uint8_t* before, size_t n, lane_t value, lane_t reach) noexcept nogil:
    cdef lane_t other, low = value - reach, span = 2 * reach
    cdef size_t i
    for i in range(n):
        memcpy(&other, before + i * sizeof(lane_t), sizeof(lane_t))
        scores[i] += <lane_t>(other - low) <= span


cdef inline size_t scored_places(const Grid* grid) noexcept nogil:
    return min(grid.count, <size_t>(ROW_PLACES if grid.is_smooth else ROUGH_PLACES))


cdef void score_rows(const Grid* grid, uint8_t* scores) noexcept nogil:
    """Counts the places at which the element one row earlier is as near as the one to the left, about.

    The longest row comes first. A score has the width of an element, but at most four bytes.
    """
    cdef uint8_t copy[LONGEST_ROW]
    cdef unsigned width = grid.type.width, narrow = min(width, 4)
    cdef unsigned shift = 32 if grid.type.mantissa > 32 else 64 - 8 * width  # keeps the bits that vary with distance
    cdef unsigned signs = grid.type.mantissa > 0  # floats of unlike signs lie far apart as integers
    cdef const uint8_t* before
    cdef size_t i, k, at, n = grid.longest
    cdef uint64_t value, left, reach
    memset(scores, 0, n * narrow)
    for i in range(scored_places(grid)):
        at = grid.places[i]
        value, left = element(grid, at), element(grid, at - grid.channels)
        reach = magnitude((value - left) << signs) >> signs >> shift
        reach += magnitude((left - element(grid, at - 2 * grid.channels)) << signs) >> signs >> shift
        value >>= shift
        reach = min(reach - reach // 4 if grid.is_smooth else reach // ROUGH_REACH_PART, 1ULL << (8 * narrow - 3))
        before = grid.first + (at - n) * width
        if grid.type.swapped:
            kernel.swap(before, n, width, copy)
            before = copy
        if width == 1:
            count_near(scores, before, n, <uint8_t>value, <uint8_t>reach)
        elif width == 2:
            count_near(<uint16_t*>scores, before, n, <uint16_t>value, <uint16_t>reach)
        elif width == 4:
            count_near(<uint32_t*>scores, before, n, <uint32_t>value, <uint32_t>reach)
        else:
            for k in range(n):
                (<uint32_t*>scores)[k] += <uint32_t>((load64(before + WORD * k) >> shift) - value + reach) <= 2 * reach


cdef inline uint8_t highest(const uint8_t* scores, size_t size) noexcept nogil:
    cdef uint8_t result = 0
    cdef size_t i
    for i in range(size):
        result = max(result, scores[i])
    return result


cdef size_t best_scored(const Grid* grid, size_t* rows) noexcept nogil:
    """Lists the rows whose scores rise most above those of all shorter ones, which skips the near neighbours."""
    cdef uint32_t scores[LONGEST_ROW >> 2]
    cdef uint32_t rises[CANDIDATES + 1]
    cdef uint32_t score, lowest = ROW_PLACES
    cdef size_t k, row = grid.channels, count = 0, skip = SKIPPED * grid.channels
    cdef size_t next_skip = SKIPPED_FROM * grid.channels
    cdef const uint8_t* at
    cdef unsigned narrow = min(grid.type.width, 4)
    score_rows(grid, <uint8_t*>scores)
    memset(rises, 0, sizeof(rises))
    if not grid.is_smooth and highest(<const uint8_t*>scores, grid.longest * narrow) < ROUGH_SCORE:
        return 0
    while row <= grid.longest:
        at = <const uint8_t*>scores + (grid.longest - row) * narrow
        if row >= next_skip and row + skip <= grid.longest:
            next_skip = row + skip
            score = highest(at - (skip - 1) * narrow, skip * narrow)
            if score <= lowest + rises[CANDIDATES - 1]:
                row, lowest = row + skip, min(lowest, score)
                continue
        score = at[0]
        lowest = min(lowest, score)
        if score - lowest > rises[CANDIDATES - 1]:
            k, count = min(count, <size_t>CANDIDATES - 1), min(count + 1, <size_t>CANDIDATES)
            while k and rises[k - 1] < score - lowest:
                rises[k], rows[k] = rises[k - 1], rows[k - 1]
                k -= 1
            rises[k], rows[k] = score - lowest, row
        row += grid.channels
    return count


cdef size_t cheapest_row(const Grid* grid) noexcept nogil:
    """The scores may favour a diagonal neighbour, or a row further up."""
    cdef size_t rows[CANDIDATES]
    cdef size_t i, row, best = 0, pixel = grid.channels
    cdef int32_t cost, least = 0x7FFFFFFF
    for i in range(best_scored(grid, rows)):
        cost = row_price(grid, rows[i])
        if cost < least:
            least, best = cost, rows[i]
    for _ in range(CANDIDATES if best else 0):
        rows[0], rows[1], rows[2], rows[3] = best - pixel, best + pixel, best // (2 * pixel) * pixel, best
        for row in rows[:3]:
            cost = row_price(grid, row)
            if cost < least:
                least, best = cost, row
        if best == rows[3]:
            break
    return best


cdef size_t row_within(const Sample* sample, Grid* grid, size_t longest, int32_t* excess) noexcept nogil:
    """Returns 0 unless a row does better than `excess`, which it then lowers.

    That is what predicting from above costs beyond predicting from the left, in sixteenths of a bit for each element.
    """
    cdef unsigned width = grid.type.width
    cdef size_t i, at
    grid.longest, grid.count = longest // width, 0
    for i in range(sample.count):
        at = sample.places[i] // width + i % (WORD // width)
        if at >= grid.longest + 2 * grid.channels and grid.count < PRICED_PLACES:
            grid.places[grid.count] = at
            grid.count += 1
    cdef size_t row = cheapest_row(grid) if grid.longest >= LEAST_ROW * grid.channels else 0
    if not row:
        return 0
    cdef Prices above = prices_at(grid, row), left = prices_at(grid, grid.channels)
    cdef int32_t more = min(above.value, above.step) - min(left.value, left.step)
    more = 16 * more // <int32_t>(BIT * grid.count)
    # Noise around a slow drift is as near at any distance, but half a row away lies another part of a picture.
    cdef Prices aside = prices_at(grid, row // (2 * grid.channels) * grid.channels)
    if more >= excess[0] or aside.value + aside.step < above.value + above.step + <int32_t>grid.count * BIT // 2:
        return 0
    excess[0] = more
    return row


cdef bint are_neighbours_near(const Sample* sample, const Grid* grid) noexcept nogil:
    """Whether they lie at least a bit nearer than distant elements. The signs of floats are left out."""
    cdef unsigned signs = grid.type.mantissa > 0
    cdef size_t i, at, count = min(sample.count - 1, <size_t>PRICED_PLACES)
    cdef int32_t lead = 0
    cdef uint64_t value
    for i in range(count):
        at = max(sample.places[i] // grid.type.width, grid.channels)
        value = element(grid, at)
        lead += price(grid, (value - element(grid, sample.places[i + 1] // grid.type.width)) << signs)
        lead -= price(grid, (value - element(grid, at - grid.channels)) << signs)
    return lead > BIT * <int32_t>count


cdef bint has_mixed_signs(const Sample* sample, const Grid* grid) noexcept nogil:
    cdef size_t i, negative = 0
    for i in range(sample.count):
        negative += element(grid, sample.places[i] // grid.type.width) >> 63
    return RARE_SIGN_PART * min(negative, sample.count - negative) > sample.count


cdef size_t find_row(const Sample* sample, ElementType type, size_t channels) noexcept nogil:
    """In elements, or 0."""
    cdef Grid grid
    grid.first, grid.type, grid.channels = sample.src + type.phase, type, channels
    grid.is_smooth = are_neighbours_near(sample, &grid)
    if not grid.is_smooth and type.mantissa and has_mixed_signs(sample, &grid):  # weights, most likely
        return 0
    cdef size_t longest = min(sample.size // LEAST_ROWS, <size_t>LONGEST_ROW)
    cdef int32_t excess = SMOOTH_EXCESS if grid.is_smooth else ROUGH_EXCESS
    cdef size_t row = row_within(sample, &grid, min(longest, <size_t>USUAL_ROW), &excess)
    longest = min(longest, sample.size // LEAST_LONG_ROWS)
    if excess > SURE_EXCESS and longest > USUAL_ROW and grid.is_smooth:
        return row_within(sample, &grid, longest, &excess) or row
    return row
