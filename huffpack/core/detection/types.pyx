"""Finds the width, the phase and the byte order of elements, and whether they are floats.

Each way to read the sample is priced by the bits of the gaps between neighbours. A wrong phase or order puts noise in
the high bytes, and too wide an element puts it in the middle. Too narrow a one costs no more, so the wider wins a tie.
"""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from huffpack.core.base.bits cimport floor_log2, load64, lowest_bit, swap64
from huffpack.core.detection.labels cimport NO_LABELS, phase_of_labels
from huffpack.core.detection.probes cimport WORD
from huffpack.core.elements.sampling cimport magnitude


cdef enum:
    PRICED_PLACES = 40
    PRICED_WORDS = 3  # around each place, so that a lone value among zeros is whole at every phase
    BIT = 4  # prices are in quarter bits
    LOG_SHORTFALL = 7  # the mean logarithm of a uniform gap, rounded down to half bits, lies so far below its entropy
    TIE_PART = 24  # of a price, within which two widths are alike
    ORDER_TIE_PART = 12  # and the two byte orders, which agree in their highest byte

    # Floats are told by their exponents, which lie near the middle of their range: these are their highest 7 bits.
    LEAST_EXPONENT = 0x28
    MOST_EXPONENT = 0x50
    EXPONENT_SPREAD = 3  # by which those of bfloat16 lie from their neighbours' on average, at most
    STRAY_PART = 4  # of the floats may be fill values, or anything else
    RARE_SIGN_PART = 16

    SURE_LABELS_PART = 4  # of the sample. So many pairs of equal values overrule the gaps

    ORDER_WORDS = 1024  # that settle the byte order of noisy floats
    ORDER_LEAD_PART = 32  # by which big-endian must lead then, being the rarer


cdef inline uint64_t element(const uint8_t* at, unsigned width, bint swapped) noexcept nogil:
    """In the high bytes of the result."""
    return (swap64(load64(at)) >> (64 - 8 * width) if swapped else load64(at)) << (64 - 8 * width)


cdef struct Reading:
    ElementType type
    int32_t price


cdef unsigned mantissa_of(const Sample* sample, ElementType type) noexcept nogil:
    cdef const uint8_t* at
    cdef size_t i, seen = 0, usual = 0, lone_bytes = 0, negative = 0, spread = 0, signed_bits = 0, float_bits = 0
    cdef uint64_t x, y
    cdef int exponent
    for i in range(min(sample.count, <size_t>2 * PRICED_PLACES)):
        at = sample.src + sample.places[i] + type.phase + i * type.width % WORD
        x, y = element(at, type.width, type.swapped), element(at - WORD, type.width, type.swapped)
        exponent = x >> 56 & 127
        seen += x != 0
        usual += LEAST_EXPONENT <= exponent <= MOST_EXPONENT
        lone_bytes += x != 0 and x << 8 == 0
        negative += x >> 63
        if type.width == 2 and x and y:
            spread += magnitude(exponent - <int>(y >> 56 & 127))
            signed_bits += floor_log2(magnitude(x - y) | 1)
            float_bits += floor_log2(magnitude((x - y) << 1) | 1)
    cdef bint has_exponents = STRAY_PART * (seen - min(usual, seen)) < seen
    if type.width > 2:  # a character of UTF-32, read at the wrong phase, is an exponent with nothing after it
        return (23 if type.width == 4 else 52) * (has_exponents and STRAY_PART * (seen - lone_bytes) >= seen)
    # Integers of 16 bits can look like any float, unless the top bit is a sign that the others do not follow.
    if RARE_SIGN_PART * min(negative, seen - negative) < seen or float_bits + seen // 4 > signed_bits:
        return 0
    return 7 if has_exponents and spread <= EXPONENT_SPREAD * seen else 10


cdef inline int32_t price_at(const Sample* sample, unsigned width, ElementType type, size_t distance) noexcept nogil:
    """Floats that were widened or are round end in zeros, which cost nothing."""
    cdef const uint8_t* at
    cdef size_t i, _
    cdef uint64_t difference
    cdef int32_t total = 0, bits, top, low = 64 - 8 * width, is_float = type.mantissa > 0
    for i in range(min(sample.count, <size_t>PRICED_PLACES)):
        at = sample.src + sample.places[i] - WORD + type.phase
        for _ in range(PRICED_WORDS * WORD // width):
            difference = element(at, width, type.swapped) - element(at - distance, width, type.swapped)
            at += width
            difference = magnitude(difference << is_float) >> is_float  # a sign costs a bit, whichever it is
            top = floor_log2(difference | 1)
            bits = top - (lowest_bit(difference | 1ULL << 63) & ~7 if is_float else low)
            total += (BIT * (bits + 1) + (difference << (63 - top) >> 61 & 2) + LOG_SHORTFALL) & -(difference != 0)
    return total


cdef int32_t price_of(const Sample* sample, ElementType type, size_t distance) noexcept nogil:
    """Of the gaps between elements `distance` bytes apart. Each width gets a loop of its own."""
    if type.width <= 2:
        return price_at(sample, 1, type, distance) if type.width == 1 else price_at(sample, 2, type, distance)
    return price_at(sample, 4, type, distance) if type.width == 4 else price_at(sample, 8, type, distance)


cdef Reading price(const Sample* sample, unsigned width, unsigned phase, bint swapped) noexcept nogil:
    """Neighbours lie a word apart, so that all widths are judged alike."""
    cdef ElementType type = ElementType(width, phase, 0, swapped)
    type.mantissa = mantissa_of(sample, type) if width > 2 else 0
    cdef Reading reading
    reading.type, reading.price = type, price_of(sample, type, WORD)
    return reading


cdef uint32_t top_collisions(const Sample* sample, ElementType type) noexcept nogil:
    """How often two elements agree in their highest ten bits but for the sign."""
    cdef uint16_t times[1024]
    cdef uint32_t pairs = 0
    cdef const uint8_t* at
    cdef size_t i, k, top, words = min(ORDER_WORDS // sample.count, <size_t>4)
    memset(times, 0, sizeof(times))
    for i in range(sample.count):
        at = sample.src + sample.places[i] - 2 * WORD + type.phase
        for k in range(words * WORD // type.width):
            top = element(at + k * type.width, type.width, type.swapped) << 1 >> 54
            pairs += times[top]
            times[top] += 1
    return pairs


cdef Reading best_of_width(const Sample* sample, unsigned width, unsigned aligned) noexcept nogil:
    """Of equal prices, floats win, and then the phase that is `aligned` in the file."""
    cdef Reading best[2]
    cdef Reading other
    cdef unsigned i, swapped
    for swapped in range(2):
        best[swapped] = price(sample, width, aligned % width, swapped)
        for i in range(1, width):
            other = price(sample, width, (aligned + i) % width, swapped)
            if other.price - (other.type.mantissa > 0) * (other.price // TIE_PART) < (
                best[swapped].price - (best[swapped].type.mantissa > 0) * (best[swapped].price // TIE_PART)
            ):
                best[swapped] = other
    if magnitude(best[0].price - best[1].price) > best[0].price // ORDER_TIE_PART:
        return best[best[1].price < best[0].price]
    # The gaps of noisy floats hardly show which byte comes second. Those of integers do, the nearer the better.
    cdef int32_t lead = best[0].price // TIE_PART, big = best[1].price, little = best[0].price
    if not mantissa_of(sample, best[0].type):
        little += price_of(sample, best[0].type, width)
        big += price_of(sample, best[1].type, width)
        lead //= 2
    cdef bint is_cheaper = big < little - lead
    if is_cheaper or best[1].type.phase != aligned % width:
        return best[is_cheaper]
    cdef uint32_t pairs = top_collisions(sample, best[0].type)
    return best[top_collisions(sample, best[1].type) > pairs + pairs // ORDER_LEAD_PART]


cdef ElementType find_type(const Sample* sample, unsigned widest, uint64_t position) noexcept nogil:
    """`position` is that of the sample's segment in its frame."""
    cdef unsigned width = widest, aligned = -position % WORD
    cdef Reading other, best = best_of_width(sample, width, aligned)
    while width > 1 and best.type.mantissa != 23:
        width //= 2
        other = best_of_width(sample, width, aligned) if width > 1 else price(sample, 1, 0, False)
        if other.price < best.price - best.price // TIE_PART:
            best = other
    if best.type.width == 2:
        best.type.mantissa = mantissa_of(sample, best.type)
    cdef int phase = NO_LABELS
    if best.type.width < widest or best.type.mantissa in (0, 10):
        phase = phase_of_labels(sample, widest, aligned, sample.count // SURE_LABELS_PART)
    if phase == NO_LABELS:
        return best.type
    return ElementType(widest, phase, 0, best.type.swapped and best.type.width == widest and best.type.phase == phase)
