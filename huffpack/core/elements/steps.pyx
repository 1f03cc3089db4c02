"""Finds out, from a sample, whether floats are multiples of one step, such as 0.01, 0.25 or 1/3.

Most floats are not, so a first look at eight values sends them on their way. A wrong choice costs size or time, never
correctness. The caller provides the default rounding, so that every thread and CPU makes the same choice.
"""

from libc.math cimport fabs
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport lowest_bit
from huffpack.core.base.kernels cimport Decimals, is_valid_form, kernel
from huffpack.core.elements.format cimport get, put
from huffpack.core.elements.lists cimport ListEncoder
from huffpack.core.elements.sampling cimport scattered


# A name that ends in PART is a divisor: 16 stands for a sixteenth.
cdef enum:
    SAMPLED = 64  # values, of which a short list gives half
    SHORT_LIST = 2048  # elements
    LONG_LIST = 8192  # elements, from which on the search for a step that is no decimal takes no time to speak of
    MOST_PROBES = 32  # places that a first look tries, to find values that say something
    EXTRA_BITS = 29  # of a double's mantissa, beyond those of a single

    # A value is tested with as many decimal places as keep its integer below 2 to this power. With more, any float
    # would pass. As it is, one random single in five does, and one double in a hundred.
    SINGLE_BITS = 22
    DOUBLE_BITS = 46
    NARROW_BITS = 29  # integers that the sample shows to be below this are stored in four bytes, with room to spare

    PLACE_COST = 10  # thirds of a bit that one more decimal place adds to every integer
    MISFIT_COST = 36  # thirds of a bit for each byte of a value that does not fit, its position and time included
    MISFITS_PART = 4  # of the sample: with more misfits, the list is not taken for decimals
    FILL_PART = 32  # of the sample, from which on a fill value is taken out
    GRID_FILL_PART = 6  # the same in a list with rows, which lose their alignment if values are taken out
    INEXACT_PART = 32  # of the sample: if so many values are slightly off, all get corrections
    EXACT_BITS = 16  # a value is slightly off if it is right in this many leading bits of its mantissa
    # The lowest set bit of a random multiple is twice the step. Short floats, such as widened bfloat16, are multiples
    # too, but end higher on average, and are cheaper as floats.
    MOST_SPARE_BITS = 2
    RATIO_BITS = 22  # Euclid's algorithm finds the step of two doubles that are up to 2 to this power times as large

cdef double POWERS[NO_DECIMAL]
cdef int power
for power in range(NO_DECIMAL):
    POWERS[power] = POWERS[power - 1] * 10 if power else 1

# The values of a sample that say something: no zeros, and none that no step could give.
cdef struct Sample:
    unsigned width
    size_t taken  # with those that were left out
    size_t count
    uint64_t elements[SAMPLED]
    double sizes[SAMPLED]


cdef inline uint64_t bits_of(double x) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &x, 8)
    return bits


cdef inline double two_to(int exponent) noexcept nogil:
    cdef uint64_t bits = <uint64_t>(exponent + 1023) << 52
    cdef double x
    memcpy(&x, &bits, 8)
    return x


cdef inline int octave(double x) noexcept nogil:
    return <int>(bits_of(x) >> 52) - 1023


cdef inline int last_octave(double x) noexcept nogil:
    """That of the lowest set bit."""
    return octave(x) - 52 + <int>lowest_bit(bits_of(x) | <uint64_t>1 << 52)


cdef inline int64_t nearest(double x) noexcept nogil:
    return (<int64_t>(2 * x) + 1) >> 1


cdef double size_of(uint64_t element, unsigned width) noexcept nogil:
    """The absolute value of a float, or 0 if it is too small or too large for a decimal, or no number."""
    cdef uint32_t narrow = element
    cdef float single
    cdef double x
    if width == 4:
        memcpy(&single, &narrow, 4)
        x = fabs(single)
    else:
        memcpy(&x, &element, 8)
        x = fabs(x)
    return x if -70 <= octave(x) < (SINGLE_BITS if width == 4 else DOUBLE_BITS) else 0


cdef inline int most_places(double x, bint single) noexcept nogil:
    """How many decimal places x is tested with. 1233 / 4096 is just below log10(2)."""
    cdef int bits = SINGLE_BITS if single else DOUBLE_BITS
    cdef int places = min((bits - octave(x)) * 1233 >> 12, NO_DECIMAL - 1)
    return places - (x * POWERS[places] >= two_to(bits)) if octave(x) < bits else -1


cdef inline int64_t digits_of(double x, bint single, int* places) noexcept nogil:
    """The integer that x is with `places` decimal places, which this sets. 0 if x is no decimal."""
    places[0] = most_places(x, single)
    if places[0] < 0:
        return 0
    cdef double scaled = x * POWERS[places[0]]
    cdef int64_t digits = nearest(scaled)
    if fabs(scaled - digits) <= scaled * two_to(-24 if single else -52):
        return digits
    # Arithmetic on decimals leaves errors in the last bits. Zeros before those still show the decimal.
    if single:
        return 0 if digits % 100 else digits
    digits += 500
    return 0 if digits % 1000000 >= 1000 else digits - digits % 1000


cdef inline int places_of(double x, bint single) noexcept nogil:
    cdef int places
    if x == <int64_t>x and octave(x) < SINGLE_BITS:
        return 0
    cdef uint64_t digits = digits_of(x, single, &places)
    if not digits:
        return NO_DECIMAL
    if not digits % 100000000:
        digits, places = digits // 100000000, places - 8
    if not digits % 10000:
        digits, places = digits // 10000, places - 4
    if not digits % 100:
        digits, places = digits // 100, places - 2
    return max(places - (not digits % 10), 0)


cdef inline bint is_single(double x) noexcept nogil:
    return not bits_of(x) << (64 - EXTRA_BITS)


cdef int decimal_places(uint64_t element, unsigned width) noexcept nogil:
    """The fewest that give this float, or NO_DECIMAL. 0 for a value that says nothing.

    A single that needs all the places that it is tested with counts as no decimal, since so many pass that by chance.
    """
    cdef double x = size_of(element, width)
    cdef int places = places_of(x, False) if x and width == 8 else NO_DECIMAL
    if not x or places != NO_DECIMAL or not is_single(x):
        return places if x else 0
    places = places_of(x, True)
    return places if places < max(most_places(x, True), 1) else NO_DECIMAL


cdef int count_decimals(const uint8_t* src, size_t n, size_t stride, unsigned width) noexcept nogil:
    """How many of PROBES values are decimals, among n floats that lie `stride` bytes apart."""
    cdef double sizes[PROBES]
    cdef int places, count = 0, decimals = 0
    cdef size_t i
    cdef uint64_t element, last = 0
    for i in range(MOST_PROBES):
        element = get(src + scattered(i, n) * stride, 0, width)
        sizes[count] = size_of(element, width)
        count += sizes[count] != 0 and element != last
        last = element
        if count == PROBES:
            break
    for i in range(count):
        decimals += (digits_of(sizes[i], width == 4, &places) != 0
                     or width == 8 and is_single(sizes[i]) and digits_of(sizes[i], True, &places) != 0)
    return decimals * PROBES // max(count, 2)


cdef void take_sample(Sample* sample, uint64_t* elements, const ListEncoder* this, size_t wanted) noexcept nogil:
    """`elements` gets all the values that were taken."""
    cdef size_t i, n = this.n, taken = min(n, wanted), count = 0
    cdef unsigned width = this.layout.width
    for i in range(taken):
        elements[i] = get(this.src, i if taken == n else scattered(i, n), width)
    for i in range(taken):
        sample.elements[count], sample.sizes[count] = elements[i], size_of(elements[i], width)
        count += sample.sizes[count] != 0
    sample.width, sample.taken, sample.count = width, taken, count


cdef size_t find_fill(uint64_t* fill, const Sample* sample, const uint64_t* elements) noexcept nogil:
    """Returns how often the sample holds a value that is unlike the rest: NaN, 1e34, or -999 far from the others."""
    cdef size_t i, votes = 0, times = 0
    cdef double largest = 0, second = 0
    if sample.count < sample.taken:
        for i in range(sample.taken):  # Boyer and Moore's vote for a majority
            if elements[i] << (65 - 8 * sample.width) and not size_of(elements[i], sample.width):
                fill[0] = fill[0] if votes else elements[i]
                votes += 1 if elements[i] == fill[0] else -1
    if not votes:
        for i in range(sample.count):
            if sample.sizes[i] > largest:
                largest, second, fill[0] = sample.sizes[i], largest, sample.elements[i]
            elif sample.sizes[i] < largest:
                second = max(second, sample.sizes[i])
        if not second or largest < 2 * second and not fill[0] >> (8 * sample.width - 1):
            return 0
        for i in range(sample.count if largest < 2 * second else 0):  # then it must be the only negative value
            if sample.elements[i] != fill[0] and sample.elements[i] >> (8 * sample.width - 1):
                return 0
    for i in range(sample.taken):
        times += elements[i] == fill[0]
    return times


cdef inline uint64_t common_divisor(uint64_t a, uint64_t b) noexcept nogil:
    while b:
        a, b = b, a % b
    return a


cdef bint find_decimal_step(Decimals* form, const Sample* sample, bint single) noexcept nogil:
    """Chooses the cheapest number of places, and then takes out what the integers have in common."""
    cdef int places[SAMPLED]
    cdef int change[NO_DECIMAL + 1]  # in the number of values that fit, from one place fewer
    cdef int k, best = 0, best_fits = 0, fits = 0, count = sample.count, cost, least = 1 << 30
    cdef size_t i
    memset(change, 0, sizeof(change))
    for i in range(sample.count):
        places[i] = places_of(sample.sizes[i], single)
        if places[i] != NO_DECIMAL:
            change[places[i]] += 1
            change[most_places(sample.sizes[i], single) + 1] -= 1
    for k in range(NO_DECIMAL):
        fits += change[k]
        cost = k * count * PLACE_COST + (count - fits) * <int>sample.width * MISFIT_COST
        if cost < least and MISFITS_PART * (count - fits) <= count:
            least, best, best_fits = cost, k, fits
    if not best_fits:
        return False
    cdef uint64_t multiple = 0
    for i in range(sample.count):
        if multiple != 1 and places[i] <= best <= most_places(sample.sizes[i], single):
            multiple = common_divisor(nearest(sample.sizes[i] * POWERS[best]), multiple)
    form.step, form.divisor, form.single = multiple, POWERS[best], single
    return True


cdef bint find_binary_step(Decimals* form, const Sample* sample) noexcept nogil:
    """Fixed-point numbers, such as 16-bit sound divided by 32768."""
    cdef int lowest = 0, highest = -1023, bits = SINGLE_BITS if sample.width == 4 else DOUBLE_BITS
    cdef size_t i
    for i in range(sample.count):
        lowest, highest = min(lowest, last_octave(sample.sizes[i])), max(highest, octave(sample.sizes[i]))
    form.step, form.divisor, form.single = 1, two_to(-lowest), sample.width == 4
    return highest - lowest < bits and ends_at_the_step(form, sample)


cdef bint find_any_step(Decimals* form, const Sample* sample) noexcept nogil:
    """Euclid's algorithm on doubles. Each round's step is taken anew from a whole value, so errors do not add up."""
    cdef double a, b, rest, x, step = sample.sizes[0]
    cdef double least = step * two_to(-RATIO_BITS)
    cdef size_t i
    for i in range(1, sample.count):
        x = sample.sizes[i]
        a, b = x, step
        if a > step * two_to(2 * RATIO_BITS):
            return False
        while b > least:
            rest = nearest(a / b) * b
            a, b = b, fabs(a - rest)
        if b > least * two_to(-6) or a > 2 * x:
            return False
        step = x / nearest(x / a)
    form.step, form.divisor, form.single = step, 1, False
    return True


cdef bint ends_at_the_step(const Decimals* form, const Sample* sample) noexcept nogil:
    cdef int spare = 0, step_octave = octave(form.step / form.divisor)
    cdef size_t i
    for i in range(sample.count):
        spare += last_octave(sample.sizes[i]) - step_octave
    return spare <= MOST_SPARE_BITS * <int>sample.count


cdef size_t count_misfits(const Decimals* form, const Sample* sample, uint64_t tolerance) noexcept nogil:
    cdef uint8_t values[8 * SAMPLED]
    cdef uint8_t integers[8 * SAMPLED]
    cdef uint8_t errors[8 * SAMPLED]
    cdef uint8_t misfits[SAMPLED]
    cdef size_t i, count = 0
    if not is_valid_form(form):
        return sample.count
    for i in range(sample.count):
        put(values, i, sample.width, sample.elements[i])
    if kernel.to_integers(values, sample.count, form, tolerance, integers, errors, misfits):
        for i in range(sample.count):
            count += misfits[i]
    return count


cdef size_t consider(Decimals* best, size_t misfits, double step, double divisor, const Sample* sample) noexcept nogil:
    """Takes this step and divisor if they leave fewer than `misfits`. Returns how many are left then."""
    cdef Decimals other = best[0]
    other.step, other.divisor = step, divisor
    cdef size_t others = count_misfits(&other, sample, 0) if misfits else 0
    if others < misfits:
        best[0] = other
    return min(others, misfits)


cdef bint settle_form(Steps* found, const Sample* sample) noexcept nogil:
    """Finds how the values were computed: k / 100 and k * 0.01 often differ in their last bit."""
    cdef Decimals* form = &found.form
    cdef double largest = 0, step = form.step / form.divisor
    cdef size_t i
    for i in range(sample.count):
        largest = max(largest, sample.sizes[i])
    form.width = sample.width
    form.integer_width = 4 if form.single or largest < step * two_to(NARROW_BITS) else 8
    cdef bint is_estimate = form.divisor == 1
    cdef size_t misfits = count_misfits(form, sample, 0)
    misfits = consider(form, misfits, <float>step if form.single else step, 1, sample)
    if is_estimate and two_to(-40) < step:
        misfits = consider(form, misfits, step + two_to(octave(step) - 52), 1, sample)
        misfits = consider(form, misfits, step - two_to(octave(step) - 52), 1, sample)
        misfits = consider(form, misfits, 1, nearest(1 / step), sample)
    cdef uint64_t tolerance = <uint64_t>1 << ((23 if sample.width == 4 else 52) - EXACT_BITS)
    cdef size_t far_off = count_misfits(form, sample, tolerance) if misfits else 0
    found.tolerance = tolerance if INEXACT_PART * (misfits - far_off) >= sample.count else 0
    return MISFITS_PART * far_off <= sample.count and ends_at_the_step(form, sample)


cdef bint may_have_other_step(const ListEncoder* this) noexcept nogil:
    cdef Sample sample
    cdef Decimals form
    cdef uint64_t elements[SAMPLED]
    if this.n < LONG_LIST:
        return False
    take_sample(&sample, elements, this, PROBES)
    return sample.count > PROBES // 2 and find_other_step(&form, &sample)


cdef inline bint find_other_step(Decimals* form, const Sample* sample) noexcept nogil:
    return find_binary_step(form, sample) or sample.width == 8 and find_any_step(form, sample)


cdef bint is_widened(const Sample* sample) noexcept nogil:
    cdef size_t i, singles = 0
    for i in range(sample.count):
        singles += is_single(sample.sizes[i])
    return singles == sample.count


cdef bint find_steps(Steps* found, const ListEncoder* this) noexcept nogil:
    """For a list of floats of 4 or 8 bytes."""
    cdef unsigned width = this.layout.width
    cdef bint has_decimals = count_decimals(this.src, this.n, width, width) > PROBES // 2
    if not has_decimals and not may_have_other_step(this):
        return False
    cdef Sample sample
    cdef uint64_t elements[SAMPLED]
    take_sample(&sample, elements, this, SAMPLED >> (this.n <= SHORT_LIST))
    cdef size_t fills = find_fill(&found.fill, &sample, elements)
    found.has_fill = fills > 1 and fills * (GRID_FILL_PART if this.layout.row else FILL_PART) >= sample.taken
    if found.has_fill or not sample.count:
        return found.has_fill
    cdef Decimals* form = &found.form
    if has_decimals and width == 8 and find_decimal_step(form, &sample, False) and settle_form(found, &sample):
        return True
    if has_decimals and is_widened(&sample) and find_decimal_step(form, &sample, True) and settle_form(found, &sample):
        return True
    return find_other_step(form, &sample) and settle_form(found, &sample)
