"""Chooses how to store a list of elements, from a sample of 256. The whole look takes a microsecond or two.

A wrong choice costs size or time, never correctness. Most tests count *collisions*, pairs of samples that are equal:
their rate is the sum of the squared probabilities, which a small sample measures without the bias of an entropy.
"""

from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2
from huffpack.core.base.kernels cimport ESCAPE, kernel, plane_count
from huffpack.core.elements.format cimport all_ones, get, offset_in, plane_bits


cdef enum:
    SAMPLES = 256
    SHORT_LIST = 2048  # elements; up to here, half a sample places a window as well. Differences need all of it
    SLOT_BITS = 11
    PARTNER = 97  # a sample is compared with the one this much later in the list, which is far away in any image
    ESCAPE_COST = 8  # bits: what an escape costs beyond the value itself, its time included
    EDGE = 16  # symbols kept free beyond the extremes of the sample
    FLOAT_BITS = 1  # of the mantissa, that go with the exponent; a second gains 0.01 bits and slows the streams
    FLOAT_MIDDLE = 48  # the symbol of a typical float: kernels with narrow shuffles look up low symbols faster


cdef inline size_t place(size_t i, size_t span, size_t count) noexcept nogil:
    """One of `span` places, from the i-th of `count` equal parts. A fixed stride would fall in step with rows.

    `count` is `span`, SAMPLES or half of SAMPLES.
    """
    if count == span:
        return i
    return (256 * i + (<uint32_t>(i * i * 0x9E3779B1U) >> 24)) * (span << (count < SAMPLES)) // (256 * SAMPLES)


cdef inline int64_t signed_value(uint64_t x, unsigned width) noexcept nogil:
    return <int64_t>(x << (64 - 8 * width)) >> (64 - 8 * width)


cdef inline uint64_t magnitude(int64_t x) noexcept nogil:
    return -<uint64_t>x if x < 0 else <uint64_t>x


cdef inline int32_t gap_cost(uint64_t a, uint64_t b, unsigned width) noexcept nogil:
    """About 2 log2(2 |a - b| + 1). Over unrelated pairs, its mean follows the entropy of a smooth distribution."""
    cdef uint64_t odd = 2 * magnitude(signed_value(a - b, width)) + 1
    cdef unsigned octave = floor_log2(odd)
    return 2 * octave + (odd << (63 - octave) >> 62 & 1)


cdef struct Places:
    const uint8_t* first
    unsigned width
    size_t count
    uint32_t after_first[SAMPLES]

# Up to two rounds of differences, and how widely they leave the sample spread.
cdef struct Predictor:
    size_t first  # a distance, or 0
    size_t second
    int32_t total
    int32_t costs[SAMPLES]


cdef void measure(Predictor* predictor, const Places* places, size_t first, size_t second) noexcept nogil:
    """Each cost is that of the gap between a residual and its partner."""
    cdef uint64_t residuals[2 * SAMPLES]
    cdef unsigned width = places.width
    cdef const uint8_t* src = places.first
    cdef const uint32_t* at = &places.after_first[0]
    cdef size_t i, count = places.count, partner = count * PARTNER // SAMPLES
    cdef int32_t total = 0
    for i in range(count):
        residuals[i] = get(src, at[i], width)
    for i in range(count if first else 0):
        residuals[i] -= get(src - first * width, at[i], width)
    for i in range(count if second else 0):
        residuals[i] -= get(src - second * width, at[i], width) - get(src - (first + second) * width, at[i], width)
    memcpy(residuals + count, residuals, 8 * partner)
    for i in range(count):
        predictor.costs[i] = gap_cost(residuals[i], residuals[i + partner], width)
        total += predictor.costs[i]
    predictor.first, predictor.second, predictor.total = first, second, total


cdef void consider(Predictor* best, const Places* places, size_t first, size_t second) noexcept nogil:
    """A second round takes time, so it must gain a little."""
    cdef Predictor other
    measure(&other, places, first, second)
    if other.total + (min(<int32_t>places.count, best.total) // 8 if second and not best.second else 0) < best.total:
        best[0] = other


cdef bint is_cheaper(const int32_t* costs, const int32_t* rival, size_t count, int64_t variances) noexcept nogil:
    """Whether the square of the gain is that many times its variance."""
    cdef int32_t gain = 0, squares = 0
    cdef size_t i
    for i in range(count):
        gain += rival[i] - costs[i]
        squares += (rival[i] - costs[i]) * (rival[i] - costs[i])
    return gain > 0 and <int64_t>gain * gain * <int64_t>(count + variances) > variances * squares * <int64_t>count


cdef bint columns_differ(const uint8_t* src, size_t n, const Layout* layout) noexcept nogil:
    """Whether elements of one channel are clearly more alike than those of two."""
    cdef int32_t same[SAMPLES]
    cdef int32_t other[SAMPLES]
    cdef uint32_t i, column, k = layout.channels, rows = n // k, count = min(rows, <uint32_t>SAMPLES)
    cdef size_t there
    cdef uint64_t value
    cdef int32_t gain = 0
    for i in range(count):
        column, there = i % k, k * place((i + count * PARTNER // SAMPLES) % count, rows, count)
        value = get(src, k * place(i, rows, count) + column, layout.width)
        same[i] = gap_cost(value, get(src, there + column, layout.width), layout.width)
        other[i] = gap_cost(value, get(src, there + (column + 1 + i // k % (k - 1)) % k, layout.width), layout.width)
        gain += other[i] - same[i]
    return gain > <int32_t>count and is_cheaper(same, other, count, 12)


cdef int choose_differences(const uint8_t* src, size_t n, const Layout* layout, size_t* distances) noexcept nogil:
    """Writes the distances of up to two rounds of differences, and returns how many."""
    cdef size_t steps[3]
    cdef size_t i, kinds = 1
    steps[0] = 1
    if 1 < layout.channels <= n // 8:
        steps[kinds] = layout.channels
        kinds += 1
    cdef size_t pixel = steps[kinds - 1]
    if pixel < layout.row <= n // 3:
        steps[kinds] = layout.row
        kinds += 1
    cdef size_t longest = steps[kinds - 1], reach = longest + pixel
    cdef Places places
    places.first, places.width, places.count = src + reach * layout.width, layout.width, min(n - reach, <size_t>SAMPLES)
    for i in range(places.count):
        places.after_first[i] = place(i, n - reach, places.count)

    cdef Predictor plain, best
    measure(&plain, &places, 0, 0)
    best = plain
    for i in range(kinds):
        consider(&best, &places, steps[i], 0)
    cdef size_t single = best.first
    if longest > pixel:
        consider(&best, &places, pixel, longest)
    if plain.total - best.total < min(<int32_t>places.count // 2, plain.total // 4):
        return 0
    if not is_cheaper(best.costs, plain.costs, places.count, 10):
        return 0
    for i in range(kinds if single else 0):
        if max(single, steps[i]) <= pixel:
            consider(&best, &places, single, steps[i])
    distances[0], distances[1] = best.first, best.second
    return 2 if best.second else 1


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
    memset(times, 0, sizeof(times))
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
    cdef uint16_t times[256]
    cdef uint32_t pairs = 0
    cdef size_t i
    memset(times, 0, sizeof(times))
    for i in range(count):
        pairs += times[values[i]]
        times[values[i]] += 1
    return pairs


cdef inline bint exceeds_chance(uint32_t pairs, size_t count, unsigned bits) noexcept nogil:
    """Whether the collisions pass those of noise by a sixteenth and three standard deviations."""
    cdef int64_t expected = count * (count - 1) // 2 >> bits, excess = <int64_t>pairs - expected - expected // 16 - 1
    return excess > 0 and excess * excess > 9 * expected


cdef uint64_t middle(const uint64_t* values, size_t count, unsigned width) noexcept nogil:
    """The median of a few of the values, on the circle that their width wraps around."""
    cdef int64_t offsets[15]
    cdef size_t i, k, below, few = min(count, <size_t>15), step = count // few
    cdef uint64_t result = values[0]
    for i in range(few):
        offsets[i] = signed_value(values[i * step] - values[0], width)
    for i in range(few):
        below = 0
        for k in range(few):
            below += (offsets[k] < offsets[i]) | ((offsets[k] == offsets[i]) & (k < i))
        result = values[i * step] if below == few // 2 else result
    return result


cdef size_t place_window(Window* window, const uint64_t* sample, size_t count, unsigned mantissa) noexcept nogil:
    """Finds the rotation, the shift and the base. Returns about how many bits the window wastes on the sample.

    A value that lies much closer to the middle than one symbol's span wastes low bits; one too far is an escape.
    """
    cdef uint64_t values[SAMPLES]
    cdef uint16_t by_length[65 + 8]
    cdef unsigned shift, width = window.width, widest = 8 * width - 8
    cdef size_t i, negative = 0
    for i in range(count if mantissa else 0):
        negative += sample[i] >> (8 * width - 1)
    # A float's sign goes to the bottom, with the other noise, unless it is nearly always the same.
    window.rotated, window.base = 32 * min(negative, count - negative) > count, 0
    for i in range(count):
        values[i] = offset_in(window, sample[i])
    cdef uint64_t centre = middle(values, count, width)
    cdef int64_t offset, low = 0, high = 0
    memset(by_length, 0, sizeof(by_length))
    for i in range(count):
        offset = signed_value(values[i] - centre, width)
        low, high = min(low, offset), max(high, offset)
        by_length[floor_log2(2 * magnitude(offset) | 1)] += 1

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
    # Floats that span octaves: more of the mantissa would be all but flat, and only take time.
    shift = min(mantissa + window.rotated - FLOAT_BITS, widest)
    cdef int64_t start = -128
    if mantissa and window.shift + 5 >= shift and least < count:
        window.shift, least, start = max(shift, window.shift), 0, -FLOAT_MIDDLE

    # The window moves off its place only as far as it must to hold more of the sample.
    cdef int64_t from_low = max(low >> window.shift, -<int64_t>ESCAPE) - EDGE
    cdef int64_t from_high = min(high >> window.shift, <int64_t>ESCAPE) + EDGE - ESCAPE
    start = min(max(start, min(from_low, from_high)), max(from_low, from_high))
    if window.shift < widest:
        window.base = ((centre >> window.shift) + <uint64_t>start) << window.shift & all_ones(width)
    return least


cdef void survey(Survey* found, const uint8_t* src, size_t n, const Layout* layout) noexcept nogil:
    """For n > 0 elements that are wider than a byte."""
    cdef uint64_t values[SAMPLES]
    cdef unsigned k, width = layout.width
    cdef size_t i, sampled = min(n, <size_t>SAMPLES >> (n <= SHORT_LIST)), count = 0
    values[0] = 0
    for i in range(sampled):
        values[i] = get(src, place(i, n, sampled), width)

    # A spike, such as a zero or a fill value, is left out of all that follows.
    cdef Repeats repeats = count_repeats(values, sampled)
    cdef size_t spike = repeats.most if repeats.most >= max(8, 3 * repeats.next_most) else 0
    if spike:
        repeats.pairs -= spike * (spike - 1) // 2
        for i in range(sampled):
            values[count] = values[i]
            count += values[i] != repeats.commonest
    else:
        count = sampled
    memset(found, 0, sizeof(Survey))
    found.window.width, found.common = width, repeats.commonest
    if count < sampled // 16 + 1:
        found.has_common = True
        values[0], count, repeats.pairs = found.common, 1, 0
    cdef Window* window = &found.window
    cdef size_t waste = place_window(window, values, count, layout.mantissa)
    if spike * window.shift >= sampled // 2 or (spike > sampled // 8 and offset_in(window, found.common) >= ESCAPE):
        found.has_common = spike > 0

    cdef uint8_t narrow[8 * SAMPLES + 8]
    cdef uint8_t parts[8][SAMPLES]
    cdef uint8_t* planes[8]
    for i in range(count):
        memcpy(narrow + i * width, values + i, 8)
    for k in range(8):
        planes[k] = parts[k]
    kernel.cut(narrow, count, window, planes, parts[7])
    # `expected` is how many whole values would collide, times 256, if the planes and the symbols were independent.
    cdef uint32_t pairs = collisions(parts[7], count)
    cdef uint64_t expected = 256 * <uint64_t>pairs
    found.is_noise = window.shift == 8 * width - 8 and not exceeds_chance(pairs, count, 8)
    for k in range(plane_count(window)):
        pairs = collisions(parts[k], count)
        found.streamed |= exceeds_chance(pairs, count, plane_bits(window, k)) << k
        expected = expected * pairs // max(count * (count - 1) // 2, <size_t>1)
    found.is_noise &= not found.streamed
    found.repeats = repeats.pairs >= 3 and (128 * <uint64_t>(repeats.pairs - 2) > expected + 256 * (expected > 0)
                                            or 3 * waste > count)
