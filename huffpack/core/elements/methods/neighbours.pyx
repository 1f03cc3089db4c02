"""The methods "differences" and "columns", which use the order of a list: some elements are more alike than others.

Both are chosen by the same measure. Each sample is paired with a distant one, and the logarithm of their gap estimates
the bits that an element needs. A wrong choice costs size or time, never correctness.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from huffpack.core.base.bits cimport floor_log2, load64, store64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.elements.format cimport (
    COLUMNS,
    COUNT_SIZE,
    DIFFERENCES,
    MAX_LEVELS,
    ElementLayout,
    carve,
    get,
    move_strided,
)
from huffpack.core.elements.lists cimport (
    DECLINED,
    FEW,
    ListDecoder,
    ListEncoder,
    Outcome,
    decode_inner,
    derived,
    outcome,
    put_list,
    put_method,
    read_field,
    selection,
)
from huffpack.core.elements.sampling cimport SAMPLES, list_places, magnitude, sample_count, signed_value
from huffpack.core.elements.survey cimport Survey


ctypedef fused lane_t:
    uint32_t
    uint64_t

cdef enum:
    KINDS = 3  # of distances: an element, a pixel and a row
    PARTNER = 97  # a sample is paired with the one this many samples later, which is far away in any image
    NARROW = 2  # bytes: the widest element of usual pixels and sound
    SQUARE = 8  # columns of bytes that move together, and rows
    LEAST_PIXELS = 8  # in a list, for differences at the distance of a pixel: the first pixel has none before it
    LEAST_ROWS = 3  # likewise
    LONG_LIST = 1 << 16  # elements, from which a wrong choice costs more than further samples do
    MOST_SAMPLES = 4

    # A gain must pass chance by this much, as the square of its standard deviations. Over 3 deviations is rarely luck.
    COLUMNS_CERTAINTY = 12
    DIFFERENCES_CERTAINTY = 10

    # A round of differences takes time. It must save 1/n of a unit of gap_cost() for each sample; or, if the costs
    # are small anyway, 1/n of their total.
    FIRST_ROUND_UNIT_PART = 2
    FIRST_ROUND_TOTAL_PART = 4
    SECOND_ROUND_PART = 8
    SETTLED_ROUND_PART = 32  # in a long list, whose further samples leave less to chance


cdef inline int32_t gap_cost(uint64_t a, uint64_t b, unsigned width) noexcept nogil:
    """About 2 log2(2 |a - b| + 1). Over unrelated pairs, its mean follows the entropy of a smooth distribution."""
    cdef uint64_t odd = 2 * magnitude(signed_value(a - b, width)) + 1
    cdef unsigned octave = floor_log2(odd)
    return 2 * octave + (odd << (63 - octave) >> 62 & 1)


cdef inline int32_t narrow_gap_cost(int32_t gap) noexcept nogil:
    """The same for a gap of 32 bits, in a form that compilers vectorise.

    A float holds the cost in its exponent and first bit. The mask stops it from rounding up.
    """
    cdef uint32_t bits, size = -<uint32_t>gap if gap < 0 else gap
    size -= size >> 31  # it must convert as a positive number, or the rounding mode would matter
    cdef float real = <float><int32_t>(size & ~(size >> 8)) + <float>0.5
    memcpy(&bits, &real, sizeof(bits))
    return <int32_t>(bits << 1 >> 23) - 2 * 126


# The sampled elements, and those that lie up to three distances before them. Each is read from the list only once.
cdef struct Places:
    const uint8_t* first
    unsigned width
    size_t count
    uint32_t after_first[SAMPLES]
    size_t distances[1 + KINDS]  # the first is 0
    size_t longest  # the index of the last
    void* earlier[1 + KINDS]  # the elements at each of those, as lane_t


# Up to two rounds of differences, and how widely they leave the sample spread.
cdef struct Predictor:
    size_t first  # an index into the distances, which is 0 for no round
    size_t second
    int32_t total
    int32_t costs[SAMPLES]


cdef void gather(lane_t* values, const Places* places, size_t distance) noexcept nogil:
    cdef unsigned width = 8 if lane_t is uint64_t else min(places.width, 4)
    cdef const uint8_t* src = places.first - distance * width
    cdef size_t i
    for i in range(places.count):
        values[i] = get(src, places.after_first[i], width)


cdef void take_sample(Places* places, size_t span) noexcept nogil:
    cdef size_t i
    places.count = sample_count(span)
    list_places(places.after_first, span, places.count)
    for i in range(1 + places.longest):
        if places.width == 8:
            gather(<uint64_t*>places.earlier[i], places, places.distances[i])
        else:
            gather(<uint32_t*>places.earlier[i], places, places.distances[i])


cdef void measure_lanes(Predictor* predictor, const Places* places, lane_t* residuals) noexcept nogil:
    """Each cost is that of the gap between a residual and its partner."""
    cdef const lane_t* own = <const lane_t*>places.earlier[0]
    cdef const lane_t* first = <const lane_t*>places.earlier[predictor.first]
    cdef const lane_t* second = <const lane_t*>places.earlier[predictor.second]
    cdef size_t i, count = places.count, partner = count * PARTNER // SAMPLES
    cdef lane_t is_used = -<lane_t>(predictor.first > 0)
    cdef unsigned unused = 8 * (sizeof(lane_t) - places.width)
    cdef int32_t cost, total = 0
    if predictor.second:
        gather(residuals, places, places.distances[predictor.first] + places.distances[predictor.second])
        for i in range(count):
            residuals[i] += own[i] - first[i] - second[i]
    else:
        for i in range(count):
            residuals[i] = own[i] - (first[i] & is_used)
    memcpy(residuals + count, residuals, sizeof(lane_t) * partner)
    for i in range(count):
        if lane_t is uint64_t:
            cost = gap_cost(residuals[i], residuals[i + partner], 8)
        else:
            cost = narrow_gap_cost(<int32_t>(residuals[i] - residuals[i + partner] << unused) >> unused)
        predictor.costs[i] = cost
        total += cost
    predictor.total = total


cdef void measure(Predictor* predictor, const Places* places, size_t first, size_t second) noexcept nogil:
    cdef uint64_t wide[2 * SAMPLES]
    cdef uint32_t narrow[2 * SAMPLES]
    predictor.first, predictor.second = first, second
    if places.width == 8:
        measure_lanes(predictor, places, &wide[0])
    else:
        measure_lanes(predictor, places, &narrow[0])


cdef void consider(Predictor* best, const Places* places, size_t first, size_t second) noexcept nogil:
    """Makes these distances the best if they cost less."""
    cdef int32_t price = min(<int32_t>places.count, best.total) // SECOND_ROUND_PART
    cdef Predictor other
    measure(&other, places, first, second)
    if other.total + (price if second and not best.second else 0) < best.total:
        best.first, best.second, best.total = first, second, other.total
        memcpy(best.costs, other.costs, places.count * sizeof(int32_t))


cdef bint is_cheaper(const int32_t* costs, const int32_t* others, size_t count, int64_t variances) noexcept nogil:
    """Whether `costs` are below `others` by more than chance: a paired t-test, with t squared above `variances`."""
    cdef int32_t gain = 0, squares = 0
    cdef size_t i
    for i in range(count):
        gain += others[i] - costs[i]
        squares += (others[i] - costs[i]) * (others[i] - costs[i])
    return gain > 0 and <int64_t>gain * gain * <int64_t>(count + variances) > variances * squares * <int64_t>count


cdef void settle_rounds(Predictor* best, Places* places, size_t single, size_t span) noexcept nogil:
    """Chooses between one round and two by further samples, if the one in hand leaves that in doubt."""
    cdef Predictor one, two
    cdef size_t first = best.first if best.second else single, second = best.second if best.second else single
    cdef int32_t turn, lead = 0
    for turn in range(MOST_SAMPLES):
        if turn:
            take_sample(places, span - turn * (span // (8 * MOST_SAMPLES + 1)))  # another span has other places
        measure(&one, places, single, 0)
        measure(&two, places, first, second)
        lead += one.total - two.total - min(<int32_t>places.count, one.total) // SETTLED_ROUND_PART
        if (is_cheaper(one.costs, two.costs, places.count, DIFFERENCES_CERTAINTY)
                or is_cheaper(two.costs, one.costs, places.count, DIFFERENCES_CERTAINTY)):
            break
    best.first, best.second = first if lead > 0 else single, second if lead > 0 else 0


cdef int choose_differences(const uint8_t* src, size_t n, const ElementLayout* layout,
                            size_t* distances) noexcept nogil:
    """Writes the distances of up to two rounds of differences, and returns how many."""
    cdef uint64_t wide[1 + KINDS][SAMPLES]
    cdef uint32_t narrow[1 + KINDS][SAMPLES]
    cdef Places places
    cdef size_t* steps = places.distances
    cdef size_t i, pixel = 1 + (1 < layout.channels <= n // LEAST_PIXELS)  # these two are indices into the steps
    steps[0], steps[1] = 0, 1
    steps[pixel] = layout.channels if pixel > 1 else 1
    steps[pixel + 1] = layout.row
    cdef size_t longest = pixel + (steps[pixel] < layout.row <= n // LEAST_ROWS)
    cdef size_t reach = steps[longest] + steps[pixel]
    places.first, places.width, places.longest = src + reach * layout.width, layout.width, longest
    for i in range(1 + longest):
        places.earlier[i] = <void*>wide[i] if layout.width == 8 else <void*>narrow[i]
    take_sample(&places, n - reach)

    cdef Predictor plain, best
    measure(&plain, &places, 0, 0)
    best.first, best.second, best.total = 0, 0, plain.total
    for i in range(1, 1 + longest):
        consider(&best, &places, i, 0)
    cdef size_t single = best.first
    if longest > pixel:
        consider(&best, &places, pixel, longest)
    cdef int32_t price = min(<int32_t>places.count // FIRST_ROUND_UNIT_PART, plain.total // FIRST_ROUND_TOTAL_PART)
    if not best.first or plain.total - best.total < price:
        return 0
    if not is_cheaper(best.costs, plain.costs, places.count, DIFFERENCES_CERTAINTY):
        return 0
    for i in range(1, 1 + pixel if 0 < single <= pixel else 1):
        consider(&best, &places, single, i)
    if single and n >= LONG_LIST and (best.second or single <= pixel):
        settle_rounds(&best, &places, single, n - reach)
    distances[0], distances[1] = steps[best.first], steps[best.second]
    return 2 if best.second else 1


cdef bint put_subtraction(ListEncoder* this, size_t distance) noexcept nogil:
    """Writes all of one round of differences but its residuals, which `this` becomes."""
    cdef uint8_t* residuals = carve(&this.scratch, this.n * this.layout.width)
    if not put_method(this, DIFFERENCES, distance, COUNT_SIZE):
        return False
    kernel.subtract(this.src, this.n, this.layout.width, distance, residuals)
    # Wide channels of like values may have unlike residuals, half of which would escape from a common window.
    this[0] = derived(this[0], residuals, ~(1 << DIFFERENCES | (this.layout.width <= NARROW) << COLUMNS))
    return True


cdef bint put_differences(ListEncoder this, const size_t* distances, int rounds) noexcept nogil:
    cdef int i
    for i in range(rounds):
        if not put_subtraction(&this, distances[i]):
            return False
    return put_list(this)


cdef Outcome try_differences(const ListEncoder* this, Survey* found) noexcept nogil:
    cdef size_t distances[2]
    if this.level >= MAX_LEVELS - 3:  # two rounds, and a method for their residuals
        return DECLINED
    cdef int rounds = choose_differences(this.src, this.n, &this.layout, distances)
    return outcome(put_differences(this[0], distances, rounds)) if rounds else DECLINED


cdef bint decode_differences(ListDecoder this) noexcept nogil:
    cdef uint64_t distance
    if not read_field(this.source, COUNT_SIZE, &distance) or not 0 < distance < this.n:
        return False
    if not decode_inner(this, this.dst, this.n):
        return False
    kernel.accumulate(this.dst, this.n, this.width, distance)
    return True


cdef inline uint32_t wrapped(uint32_t i, uint32_t count) noexcept nogil:
    """i % count, for i < 2 * count."""
    return i - count if i >= count else i


cdef bint columns_differ(const uint8_t* src, size_t n, const ElementLayout* layout) noexcept nogil:
    """Whether elements of one channel are more alike than those of two, by over half a bit each."""
    cdef int32_t same[SAMPLES]
    cdef int32_t other[SAMPLES]
    cdef uint32_t places[SAMPLES]
    cdef uint32_t i, k = layout.channels, rows = n // k, count = min(rows, <uint32_t>SAMPLES, 2 * sample_count(n))
    cdef uint32_t column = 0, apart = 1, partner = count * PARTNER // SAMPLES
    cdef size_t there
    cdef uint64_t value
    cdef int32_t gain = 0
    list_places(places, rows, count)
    for i in range(count):
        there = k * places[wrapped(i + partner, count)]
        value = get(src, k * places[i] + column, layout.width)
        same[i] = gap_cost(value, get(src, there + column, layout.width), layout.width)
        other[i] = gap_cost(value, get(src, there + wrapped(column + apart, k), layout.width), layout.width)
        gain += other[i] - same[i]
        column = wrapped(column + 1, k)
        apart = apart if column else max(wrapped(apart + 1, k), 1)
    return gain > <int32_t>count and is_cheaper(same, other, count, COLUMNS_CERTAINTY)


cdef inline void exchange(uint64_t* words, size_t a, size_t b, unsigned shift, uint64_t mask) noexcept nogil:
    cdef uint64_t difference = (words[a] >> shift ^ words[b]) & mask
    words[a] ^= difference << shift
    words[b] ^= difference


cdef inline void transpose_square(uint8_t* dst, size_t dst_step, const uint8_t* src, size_t src_step) noexcept nogil:
    """Of SQUARE by SQUARE bytes: swaps ever larger corners within eight words."""
    cdef uint64_t words[SQUARE]
    cdef size_t i
    for i in range(SQUARE):
        words[i] = load64(src + i * src_step)
    for i in range(4):
        exchange(words, 2 * i, 2 * i + 1, 8, 0x00FF00FF00FF00FFULL)
    for i in range(4):
        exchange(words, i + (i & 2), i + (i & 2) + 2, 16, 0x0000FFFF0000FFFFULL)
    for i in range(4):
        exchange(words, i, i + 4, 32, 0x00000000FFFFFFFFULL)
    for i in range(SQUARE):
        store64(dst + i * dst_step, words[i])


cdef inline size_t columns_at_once(size_t left, size_t length, unsigned width) noexcept nogil:
    """A byte at a time is slow, so columns of bytes move in squares, as long as there are enough."""
    return SQUARE if width == 1 and min(left, length) >= SQUARE else 1


cdef void gather_columns(uint8_t* columns, size_t together, const uint8_t* first, size_t count, size_t length,
                         unsigned width) noexcept nogil:
    """Copies some of the `count` columns, one after the other. The last square may overlap the one before."""
    cdef size_t i, row
    if together == 1:
        move_strided(columns, 1, first, count, length, width)
        return
    for i in range((length + SQUARE - 1) // SQUARE):
        row = min(i * SQUARE, length - SQUARE)
        transpose_square(columns + row, length, first + row * count, count)


cdef void scatter_columns(const uint8_t* columns, size_t together, uint8_t* first, size_t count, size_t length,
                          unsigned width) noexcept nogil:
    cdef size_t i, row
    if together == 1:
        move_strided(first, count, columns, 1, length, width)
        return
    for i in range((length + SQUARE - 1) // SQUARE):
        row = min(i * SQUARE, length - SQUARE)
        transpose_square(first + row * count, count, columns + row, length)


cdef bint put_columns(ListEncoder this) noexcept nogil:
    cdef size_t i, together, k = 0, count = this.layout.channels, length = this.n // count
    cdef unsigned width = this.layout.width
    cdef uint8_t* values = carve(&this.scratch, columns_at_once(count, length, width) * length * width)
    cdef ListEncoder column = selection(this, values, length, ~(1 << COLUMNS))
    column.layout.row = this.layout.row // count
    column.layout.plane = this.layout.plane // count
    if not put_method(&this, COLUMNS, count, 1):
        return False
    while k < count:
        together = columns_at_once(count - k, length, width)
        gather_columns(values, together, this.src + k * width, count, length, width)
        for i in range(together):
            column.src = values + i * length
            if not put_list(column):
                return False
        k += together
    return True


cdef inline bint has_columns(const ListEncoder* this) noexcept nogil:
    cdef size_t channels = this.layout.channels
    return channels > 1 and not this.n % channels and this.n >= FEW * channels


cdef Outcome try_wide_columns(const ListEncoder* this, Survey* found) noexcept nogil:
    """For records, whose fields are known to differ, and for wide elements."""
    cdef const ElementLayout* layout = &this.layout
    if has_columns(this) and (layout.is_record or layout.width > NARROW and columns_differ(this.src, this.n, layout)):
        return outcome(put_columns(this[0]))
    return DECLINED


cdef Outcome try_narrow_columns(const ListEncoder* this, Survey* found) noexcept nogil:
    if has_columns(this) and this.layout.width <= NARROW and columns_differ(this.src, this.n, &this.layout):
        return outcome(put_columns(this[0]))
    return DECLINED


cdef bint decode_columns(ListDecoder this) noexcept nogil:
    cdef uint64_t count
    if not read_field(this.source, 1, &count) or count < 2 or this.n % count:
        return False
    cdef size_t i, together, k = 0, length = this.n // count
    cdef uint8_t* columns = carve(&this.scratch, columns_at_once(count, length, this.width) * length * this.width)
    while k < count:
        together = columns_at_once(count - k, length, this.width)
        for i in range(together):
            if not decode_inner(this, columns + i * length, length):
                return False
        scatter_columns(columns, together, this.dst + k * this.width, count, length, this.width)
        k += together
    return True
