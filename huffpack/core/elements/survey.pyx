"""Describes the values of a list, whatever their order, from a sample of up to 256. It takes a microsecond or two.

A wrong choice costs size or time, never correctness. Most tests count *collisions*, pairs of samples that are equal:
their rate is the sum of the squared probabilities, which a small sample measures without the bias of an entropy.
"""

from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2
from huffpack.core.base.kernels cimport ESCAPE, Window, kernel, plane_count
from huffpack.core.elements.format cimport DIFFERENCES, all_ones, get, offset_in, plane_bits
from huffpack.core.elements.lists cimport ListEncoder
from huffpack.core.elements.sampling cimport (
    LEAST_SAMPLES,
    SAMPLES,
    SHORT_LIST,
    list_places,
    magnitude,
    sample_count,
    signed_value,
)


# A name that ends in PART is a divisor: 16 stands for a sixteenth.
cdef enum:
    SLOT_BITS = 11  # of the hash table that finds repeats: eight slots for each sample
    MEDIAN_OF = 15  # samples, which give the window's centre. Ranking them takes the square of this

    # Placing the window.
    ESCAPE_COST = 8  # bits: what an escape costs beyond the value itself, its time included
    EDGE = 16  # symbols kept free beyond the extremes of the sample, for values that it missed
    COARSE_WASTE_PART = 6  # of a bit for each element, which a short list may seem to waste; the true loss is far less
    MOST_COARSENING = 3  # bits of shift
    FEW_SYMBOLS = 32  # from the lowest sample to the highest: so few need no coarsening
    RARE_SIGN_PART = 32  # of the floats. A sign that is rarer than this is no noise, and stays in the symbol
    FLOAT_BITS = 1  # of the mantissa, that go with the exponent; a second gains 0.01 bits and slows the streams
    FLOAT_SLACK = 5  # floats whose symbols would hold at most this many more bits of mantissa span several octaves
    FLOAT_MIDDLE = 48  # the symbol of a typical float: kernels with narrow shuffles look up low symbols faster

    # A plane is worth coding if its collisions pass those of noise by both of these together.
    NOISE_MARGIN_PART = 16  # of the expected number: a smaller excess would save too little for its time
    DEVIATIONS = 3  # standard deviations, which noise rarely reaches

    # What makes a spike, so that neither chance nor the top of a smooth distribution is one.
    LEAST_SPIKE = 8  # samples
    SPIKE_LEAD = 3  # times the count of the next commonest value
    # Any of these makes a spike worth taking out of the list.
    FEW_OTHERS_PART = 16  # of the sample: so few other values are left that the list is little more than a mask
    SPIKE_WASTE_PART = 2  # of a bit for each element, which the window would spend on the spike's low bits
    SPIKE_ESCAPE_PART = 8  # of the sample: so many elements would be slow as escapes

    # Whole values recur if they collide more than by luck, and either of the last two holds.
    ONE_PAIR = 256  # expected collisions are in fixed point
    LUCKY_PAIRS = 2  # collisions that prove nothing
    REPEAT_LEAD = 2  # times the collisions that the window's planes and symbols explain
    RESIDUALS_LEAD = 4  # the same in a short list of residuals
    WASTE_PART = 3  # of a bit for each element, which the window wastes and a table of the values would not
    SHORT_WASTE = 2  # bits: the same in a shorter list, where that table weighs more
    LONG_INTEGERS = 65536  # elements, beyond which a list of integers counts as long for this; residuals never do

cdef struct Repeats:
    uint32_t pairs
    uint32_t most  # how often the commonest value occurs
    uint32_t next_most
    uint64_t commonest


cdef Repeats count_repeats(const uint64_t* values, size_t count) noexcept nogil:
    cdef uint8_t owner[1 << SLOT_BITS]
    cdef uint16_t times[SAMPLES]
    cdef Repeats found = Repeats(0, 0, 0, 0)
    cdef size_t i, holder
    cdef uint32_t top = 0, second = 0, key
    # Each slot keeps one of the values that fall on it, and counts only that. It is mostly the commonest of them, and
    # the few that go uncounted are a price worth paying for loops without a branch.
    for i in range(count):
        owner[values[i] * 0x9E3779B97F4A7C15ULL >> (64 - SLOT_BITS)] = i
    memset(times, 0, 2 * count)
    for i in range(count):
        holder = owner[values[i] * 0x9E3779B97F4A7C15ULL >> (64 - SLOT_BITS)]
        holder = holder if values[holder] == values[i] else i
        found.pairs += times[holder]
        times[holder] += 1
    for i in range(count):
        key = <uint32_t>times[i] << 8 | i
        second = max(second, min(top, key))
        top = max(top, key)
    found.most, found.next_most, found.commonest = top >> 8, second >> 8, values[top & 0xFF]
    return found


cdef uint32_t collisions(const uint8_t* values, size_t count) noexcept nogil:
    cdef uint8_t times[256]  # only the last of 256 equal values makes one wrap around
    cdef uint32_t pairs = 0
    cdef size_t i
    memset(times, 0, sizeof(times))
    for i in range(count):
        pairs += times[values[i]]
        times[values[i]] += 1
    return pairs


cdef inline bint exceeds_chance(uint32_t pairs, size_t count, unsigned bits) noexcept nogil:
    """Whether `count` fields of that many bits collide clearly more often than noise would."""
    cdef int64_t expected = count * (count - 1) // 2 >> bits
    cdef int64_t excess = <int64_t>pairs - expected - expected // NOISE_MARGIN_PART - 1
    return excess > 0 and excess * excess > DEVIATIONS * DEVIATIONS * expected


cdef uint64_t middle(const uint64_t* values, size_t count, unsigned width) noexcept nogil:
    """The median of a few of the values, on the circle that their width wraps around."""
    cdef int64_t offsets[MEDIAN_OF]
    cdef size_t i, k, below, few = min(count, <size_t>MEDIAN_OF >> (count <= LEAST_SAMPLES)), step = count // few
    cdef uint64_t result = values[0]
    for i in range(few):
        offsets[i] = signed_value(values[i * step] - values[0], width)
    for i in range(few):
        below = 0
        for k in range(few):
            below += (offsets[k] < offsets[i]) | ((offsets[k] == offsets[i]) & (k < i))
        result = values[i * step] if below == few // 2 else result
    return result


cdef unsigned coarser_shift(const uint16_t* by_length, unsigned least, unsigned widest, size_t count,
                            uint64_t span) noexcept nogil:
    """A short list gains from fewer symbols, since their code is quicker to make and smaller to store."""
    cdef size_t inside = 0, waste = 0
    cdef unsigned shift
    for shift in range(widest):
        inside += by_length[shift]
        if shift >= least:
            waste += inside - (inside > 0)
            if COARSE_WASTE_PART * waste > count or shift == least + MOST_COARSENING or span >> shift < FEW_SYMBOLS:
                return shift
    return widest


cdef size_t place_window(Window* window, const uint64_t* sample, size_t count, unsigned mantissa,
                         bint is_short) noexcept nogil:
    """Finds the rotation, the shift and the base. Returns about how many bits the window wastes on the sample.

    A value that lies much closer to the middle than one symbol's span wastes low bits; one too far is an escape.
    """
    cdef uint64_t values[SAMPLES]
    cdef uint16_t by_length[65 + 8]  # how many values lie at a distance from the centre that takes this many bits
    cdef unsigned shift, width = window.width, widest = 8 * width - 8
    cdef size_t i, negative = 0
    for i in range(count if mantissa else 0):
        negative += sample[i] >> (8 * width - 1)
    # A float's sign goes to the bottom, with the other noise, unless it is nearly always the same.
    window.rotated, window.base = RARE_SIGN_PART * min(negative, count - negative) > count, 0
    for i in range(count):
        values[i] = offset_in(window, sample[i])
    cdef uint64_t centre = middle(values, count, width)
    cdef int64_t offset, low = 0, high = 0
    memset(by_length, 0, sizeof(by_length))
    for i in range(count):
        offset = signed_value(values[i] - centre, width)
        low, high = min(low, offset), max(high, offset)
        by_length[floor_log2(2 * magnitude(offset) | 1)] += 1

    # A symbol reaches 7 bits to either side. Each further bit of shift turns escapes into symbols, and wastes one bit
    # on each value that is nearer to the centre than that.
    cdef size_t cost, least = ~<size_t>0, waste = 0, outside = count, inside = 0
    for i in range(7):
        outside -= by_length[i]
    for shift in range(widest + 1):
        outside -= by_length[shift + 7]
        if shift == widest or (<uint64_t>high - <uint64_t>low) >> shift < ESCAPE - 2 * EDGE:
            outside = 0
        cost = waste + ESCAPE_COST * outside
        if cost <= least:
            least, window.shift = cost, shift
        if not outside:
            break
        inside += by_length[shift]
        waste += inside - (inside > 0)  # the centre is one of the values, and says nothing
    if is_short and not mantissa:
        window.shift = coarser_shift(by_length, window.shift, widest, count, <uint64_t>high - <uint64_t>low)
    # In floats that span several octaves, the lower bits of the mantissa are noise: coding them would only take time.
    shift = min(mantissa + window.rotated - FLOAT_BITS, widest)
    cdef int64_t start = -128
    if mantissa and window.shift + FLOAT_SLACK >= shift and least < count:
        window.shift, least, start = max(shift, window.shift), 0, -FLOAT_MIDDLE

    # `start` is the first symbol, counted from the centre. It moves only as far as it must to hold more of the sample.
    cdef int64_t from_low = max(low >> window.shift, -<int64_t>ESCAPE) - EDGE
    cdef int64_t from_high = min(high >> window.shift, <int64_t>ESCAPE) + EDGE - ESCAPE
    start = min(max(start, min(from_low, from_high)), max(from_low, from_high))
    if window.shift < widest:
        window.base = ((centre >> window.shift) + <uint64_t>start) << window.shift & all_ones(width)
    return least


cdef uint64_t survey_planes(Survey* found, const uint64_t* values, size_t count) noexcept nogil:
    """Cuts the sample by its window, and notes which planes are noise.

    Returns how often whole values would collide if the planes and the symbols were independent, times ONE_PAIR.
    """
    cdef const Window* window = &found.window
    cdef unsigned k, width = window.width
    cdef size_t i
    cdef uint8_t narrow[8 * SAMPLES + 8]
    cdef uint8_t parts[8][SAMPLES]
    cdef uint8_t* planes[8]
    for i in range(count):
        memcpy(narrow + i * width, values + i, 8)
    for k in range(8):
        planes[k] = parts[k]
    kernel.cut(narrow, count, window, planes, parts[7])
    cdef uint32_t pairs = collisions(parts[7], count)
    cdef uint64_t expected = ONE_PAIR * <uint64_t>pairs
    found.is_noise = window.shift == 8 * width - 8 and not exceeds_chance(pairs, count, 8)
    for k in range(plane_count(window)):
        pairs = collisions(parts[k], count)
        found.streamed |= exceeds_chance(pairs, count, plane_bits(window, k)) << k
        expected = expected * pairs // max(count * (count - 1) // 2, <size_t>1)
    found.is_noise &= not found.streamed
    return expected


cdef inline bint exceeds_expected(uint32_t pairs, uint64_t expected, unsigned lead) noexcept nogil:
    """Whether whole values collide far more often than survey_planes() expects."""
    cdef uint64_t rounded_up = expected + ONE_PAIR * (expected > 0)
    return ONE_PAIR * <uint64_t>(pairs - LUCKY_PAIRS) > lead * rounded_up


cdef inline bint are_few_residuals(const ListEncoder* of) noexcept nogil:
    """Residuals near zero always recur. In a short list, only a few values, such as a clock's steps, repay a table."""
    return of.n <= SHORT_LIST and not of.tries >> DIFFERENCES & 1


cdef void take_sample(Survey* found, const ListEncoder* of) noexcept nogil:
    """A *spike* is one value that is far commoner than any other, such as a zero or a fill value.

    It is left out of the sample, so that the window fits the other values.
    """
    cdef uint32_t places[SAMPLES]
    cdef uint64_t* values = found.values
    cdef const uint8_t* src = of.src
    cdef unsigned width = of.layout.width
    cdef size_t i, sampled = sample_count(of.n), count = 0
    list_places(places, of.n, sampled)
    for i in range(sampled):
        values[i] = get(src, places[i], width)
    cdef Repeats repeats = count_repeats(values, sampled)
    cdef size_t spike = repeats.most if repeats.most >= max(LEAST_SPIKE, SPIKE_LEAD * repeats.next_most) else 0
    for i in range(sampled if spike else 0):
        values[count] = values[i]
        count += values[i] != repeats.commonest
    found.count, found.spike, found.common = count if spike else sampled, spike, repeats.commonest
    found.pairs = repeats.pairs - spike * (spike - 1) // 2
    found.has_common = found.count <= sampled // FEW_OTHERS_PART
    if found.has_common:
        values[0], found.count, found.pairs = found.common, 1, 0
    found.stage = SAMPLED


cdef void survey(Survey* found, const ListEncoder* of) noexcept nogil:
    cdef Window* window = &found.window
    cdef size_t n = of.n, sampled = sample_count(n), count = max(found.count, 1), spike = found.spike
    window[0], found.streamed = Window(base=0, width=of.layout.width, shift=0, rotated=0), 0
    cdef size_t waste = place_window(window, found.values, count, of.layout.mantissa, n <= SHORT_LIST)
    cdef bint spike_wastes_bits = spike * window.shift >= sampled // SPIKE_WASTE_PART
    cdef bint spike_escapes = spike > sampled // SPIKE_ESCAPE_PART and offset_in(window, found.common) >= ESCAPE
    if spike_wastes_bits or spike_escapes:
        found.has_common = spike > 0

    cdef uint64_t expected = survey_planes(found, found.values, count)
    cdef bint is_long = n > SHORT_LIST if of.layout.mantissa else n > LONG_INTEGERS and not of.level
    cdef bint is_wasteful = WASTE_PART * waste > count if is_long else waste > SHORT_WASTE * count
    cdef unsigned lead = RESIDUALS_LEAD if are_few_residuals(of) else REPEAT_LEAD
    found.repeats = is_wasteful or found.pairs > LUCKY_PAIRS and exceeds_expected(found.pairs, expected, lead)
    found.stage = COMPLETE


cdef const Survey* surveyed(Survey* found, const ListEncoder* of) noexcept nogil:
    """Surveys the list when a method first asks, and returns `found`. Elements must be wider than a byte."""
    if found.stage == UNSEEN:
        take_sample(found, of)
    if found.stage == SAMPLED:
        survey(found, of)
    return found


cdef bint has_repeats(Survey* found, const ListEncoder* of) noexcept nogil:
    """Whether whole values recur in a way that the window cannot use. Mostly the sample alone says no."""
    if found.stage == UNSEEN:
        take_sample(found, of)
    return found.pairs > (found.count // 2 if are_few_residuals(of) else LUCKY_PAIRS) and surveyed(found, of).repeats
