"""Chooses whether to predict a list, and how.

No sample tells reliably what a predictor will gain. So the list is first stored as level 0 would store it, which is
quick, and a prediction replaces that only if it is shorter.
"""

from libc.stdint cimport INT32_MAX, uint8_t
from libc.string cimport memcpy

from huffpack.core.base.payload cimport Writer
from huffpack.core.elements.format cimport IMAGE, LEAST_PREDICTED, MAX_LEVELS, PREDICTION_LEVEL, all_ones, carve
from huffpack.core.elements.lists cimport DECLINED, outcome, put_list
from huffpack.core.elements.methods.channels cimport MOST_MIXED, put_mixing
from huffpack.core.elements.methods.images cimport is_image, put_image
from huffpack.core.elements.methods.neighbours cimport choose_differences, put_subtraction
from huffpack.core.elements.methods.ranges cimport Range, put_narrowing, range_of
from huffpack.core.elements.methods.signals cimport put_signal


cdef enum:
    DEEPEST_CHAIN = 5  # lists: a range, differences, channels, a signal, and its escapes
    LEAST_GAIN_PART = 100  # of the size. Less is not worth the slower decoding
    THOROUGH_LEVEL = 6  # from here on, all that has rows is tried as an image and as a signal: they may be recordings
    LEAST_GAINFUL = 2048  # elements. On fewer, prediction saves about a hundredth, for ten times the time
    DENSE_BITS = 3  # for each element. Below this, a sample may show little but the background of an image


cdef bint put_as_image(ListEncoder this, const Range* found) noexcept nogil:
    cdef bint is_in_place = found.base + found.top <= min(all_ones(this.layout.width), <size_t>INT32_MAX)
    if is_in_place and this.layout.width <= 4 and not found.shift:
        return put_image(this, found.base + found.top)
    return put_narrowing(&this, found) and put_image(this, found.top)


cdef bint put_as_signal(ListEncoder this, const Range* found) noexcept nogil:
    cdef size_t channels = this.layout.channels
    if (found.shift or this.layout.width > 4) and not put_narrowing(&this, found):
        return False
    return put_subtraction(&this, channels) and (channels == 1 or put_mixing(&this)) and put_signal(this)


cdef bint improve(const ListEncoder* this, const Writer* before, bint has_result, const Range* found,
                  bint as_image) noexcept nogil:
    """Replaces what was written since `before`, if this way is shorter. Returns whether there is a result now."""
    cdef size_t size = this.sink.at - before.at
    size = size - size // LEAST_GAIN_PART if has_result else this.limit - before.at
    cdef ListEncoder trial = this[0]
    cdef uint8_t* start = carve(&trial.scratch, min(size, 2 * this.n * this.layout.width))
    cdef Writer aside = Writer(start, before.description, before.upcoming)
    trial.sink, trial.limit = &aside, start + min(size, 2 * this.n * this.layout.width)
    if not (put_as_image(trial, found) if as_image else put_as_signal(trial, found)):
        return has_result
    memcpy(before.at, start, aside.at - start)
    this.sink.at, this.sink.description = before.at + (aside.at - start), aside.description
    return True


cdef bint may_gain(const ListEncoder* this) noexcept nogil:
    """Most floats are weights, in which nothing can be predicted, and so are the fields of many records."""
    cdef size_t distances[2]
    if this.effort < PREDICTION_LEVEL or this.n < LEAST_PREDICTED or this.level > MAX_LEVELS - DEEPEST_CHAIN:
        return False
    if this.effort < THOROUGH_LEVEL and this.n < LEAST_GAINFUL:
        return False
    if this.layout.channels > MOST_MIXED or this.n % this.layout.channels:
        return False
    if this.layout.width == 1 and this.layout.channels > MOST_BYTE_CHANNELS:
        return False
    if not this.layout.mantissa and not this.layout.is_record:
        return True
    return choose_differences(this.src, this.n, &this.layout, distances)


cdef bint is_matrix(const ListEncoder* this, size_t plain_size) noexcept nogil:
    """Whether a list with rows is like quantised weights: dense, with neighbours no more alike than others."""
    cdef size_t distances[2]
    cdef bint has_slices = 0 < this.layout.plane < this.n  # which may be alike, even if neighbours are not
    if this.effort >= THOROUGH_LEVEL or has_slices or plain_size < this.n * DENSE_BITS // 8:
        return False
    return not choose_differences(this.src, this.n, &this.layout, distances)


cdef Outcome try_prediction(const ListEncoder* this, Survey* found) noexcept nogil:
    if not may_gain(this):
        return DECLINED
    cdef Range values = range_of(this)
    if not values.top or values.top > max(all_ones(this.layout.width) * (this.layout.width <= 4), <size_t>INT32_MAX):
        return DECLINED
    cdef ListEncoder plain = this[0]
    cdef Writer before = this.sink[0]
    plain.tries &= ~(1 << IMAGE)
    cdef bint has_result = put_list(plain), as_image = values.top <= INT32_MAX and is_image(this)
    if as_image and is_matrix(this, this.sink.at - before.at if has_result else this.n * this.layout.width):
        return outcome(has_result)
    has_result = improve(this, &before, has_result, &values, as_image)
    if as_image and this.effort >= THOROUGH_LEVEL:
        has_result = improve(this, &before, has_result, &values, False)
    return outcome(has_result)
