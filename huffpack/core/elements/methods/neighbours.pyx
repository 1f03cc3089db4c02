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
from huffpack.core.elements.sampling cimport SAMPLES, magnitude, place, sample_count, signed_value
from huffpack.core.elements.survey cimport Survey


cdef enum:
    PARTNER = 97  # a sample is paired with the one this many samples later, which is far away in any image
    NARROW = 2  # bytes: the widest element of usual pixels and sound
    SQUARE = 8  # columns of bytes that move together, and rows
    LEAST_PIXELS = 8  # in a list, for differences at the distance of a pixel: the first pixel has none before it
    LEAST_ROWS = 3  # likewise

    # A gain must pass chance by this much, as the square of its standard deviations. Over 3 deviations is rarely luck.
    COLUMNS_CERTAINTY = 12
    DIFFERENCES_CERTAINTY = 10

    # A round of differences takes time. It must save 1/n of a unit of gap_cost() for each sample; or, if the costs
    # are small anyway, 1/n of their total.
    FIRST_ROUND_UNIT_PART = 2
    FIRST_ROUND_TOTAL_PART = 4
    SECOND_ROUND_PART = 8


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
    """Makes these distances the best if they cost less."""
    cdef int32_t price = min(<int32_t>places.count, best.total) // SECOND_ROUND_PART
    cdef Predictor other
    measure(&other, places, first, second)
    if other.total + (price if second and not best.second else 0) < best.total:
        best[0] = other


cdef bint is_cheaper(const int32_t* costs, const int32_t* others, size_t count, int64_t variances) noexcept nogil:
    """Whether `costs` are below `others` by more than chance: a paired t-test, with t squared above `variances`."""
    cdef int32_t gain = 0, squares = 0
    cdef size_t i
    for i in range(count):
        gain += others[i] - costs[i]
        squares += (others[i] - costs[i]) * (others[i] - costs[i])
    return gain > 0 and <int64_t>gain * gain * <int64_t>(count + variances) > variances * squares * <int64_t>count


cdef int choose_differences(const uint8_t* src, size_t n, const ElementLayout* layout,
                            size_t* distances) noexcept nogil:
    """Writes the distances of up to two rounds of differences, and returns how many."""
    cdef size_t steps[3]
    cdef size_t i, kinds = 1
    steps[0] = 1
    if 1 < layout.channels <= n // LEAST_PIXELS:
        steps[kinds] = layout.channels
        kinds += 1
    cdef size_t pixel = steps[kinds - 1]
    if pixel < layout.row <= n // LEAST_ROWS:
        steps[kinds] = layout.row
        kinds += 1
    cdef size_t longest = steps[kinds - 1], reach = longest + pixel
    cdef Places places
    places.first, places.width, places.count = src + reach * layout.width, layout.width, sample_count(n - reach)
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
    cdef int32_t price = min(<int32_t>places.count // FIRST_ROUND_UNIT_PART, plain.total // FIRST_ROUND_TOTAL_PART)
    if plain.total - best.total < price:
        return 0
    if not is_cheaper(best.costs, plain.costs, places.count, DIFFERENCES_CERTAINTY):
        return 0
    for i in range(kinds if single else 0):
        if max(single, steps[i]) <= pixel:
            consider(&best, &places, single, steps[i])
    distances[0], distances[1] = best.first, best.second
    return 2 if best.second else 1


cdef bint put_subtraction(ListEncoder* this, size_t distance) noexcept nogil:
    """Writes all of one round of differences but its residuals, which `this` becomes."""
    cdef uint8_t* residuals = carve(&this.scratch, this.n * this.layout.width)
    if not put_method(this, DIFFERENCES, distance, COUNT_SIZE):
        return False
    kernel.subtract(this.src, this.n, this.layout.width, distance, residuals)
    this[0] = derived(this[0], residuals, ~(1 << DIFFERENCES | 1 << COLUMNS))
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


cdef bint columns_differ(const uint8_t* src, size_t n, const ElementLayout* layout) noexcept nogil:
    """Whether elements of one channel are more alike than those of two, by over half a bit each."""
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
