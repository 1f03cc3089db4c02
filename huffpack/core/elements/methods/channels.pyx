"""The method "channels": lays the channels of a signal end to end, each less a weighted sum of those before it.

The two sides of stereo sound have much in common, and four of the twelve leads of an ECG follow from two others.
"""

from libc.math cimport fabs
from libc.stdint cimport int16_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.kernels cimport MIX_FRACTION, SAMPLE_ROW, kernel
from huffpack.core.base.payload cimport describe, take_description
from huffpack.core.elements.format cimport CHANNELS, carve, get, move_strided
from huffpack.core.elements.lists cimport decode_inner, has_room, put_method, read_field, selection
from huffpack.core.elements.prediction.fitting cimport Products, fit_weights
from huffpack.core.elements.sampling cimport signed_value


cdef enum:
    MOST_WEIGHTS = MOST_MIXED * (MOST_MIXED - 1) // 2
    SAMPLED_ROWS = 2  # times SAMPLE_ROW instants


cdef inline size_t weights_before(size_t channel) noexcept nogil:
    return channel * (channel - 1) // 2


cdef void sample_changes(const ListEncoder* this, size_t first, float* rows) noexcept nogil:
    """Samples how the channels change, as that is what a predictor leaves. Loud instants are scaled down."""
    cdef size_t i, k, at, count = this.layout.channels
    cdef unsigned width = this.layout.width
    cdef float size
    for i in range(SAMPLE_ROW):
        at = (<uint32_t>((first + i) * 0x9E3779B1U) * (this.n // count - 1) >> 32) * count
        size = count
        for k in range(count):
            rows[k * SAMPLE_ROW + i] = signed_value(get(this.src, at + count + k, width) - get(this.src, at + k, width),
                                                    width)
            size += <float>fabs(rows[k * SAMPLE_ROW + i])
        size = 1 / size
        for k in range(count):
            rows[k * SAMPLE_ROW + i] *= size


cdef bint put_mixing(ListEncoder* this) noexcept nogil:
    """Writes all but the inner list, which `this` becomes. For 2 to MOST_MIXED whole channels of at most 4 bytes."""
    cdef size_t k, count = this.layout.channels, length = this.n // count
    cdef size_t size = weights_before(count) * sizeof(int16_t)
    cdef unsigned width = this.layout.width
    cdef int16_t weights[MOST_WEIGHTS]
    cdef uint8_t* columns = carve(&this.scratch, this.n * width)
    cdef Products products
    if not (put_method(this, CHANNELS, count, 1) and has_room(this, size)):
        return False
    memset(&products, 0, sizeof(products))
    for k in range(SAMPLED_ROWS):
        sample_changes(this, k * SAMPLE_ROW, <float*>this.scratch)
        kernel.add_products(<float*>this.scratch, count, SAMPLE_ROW, products.sums)
    for k in range(count):
        if count == 2:  # a step that the compiler knows lets it use vectors
            move_strided(columns + k * length * width, 1, this.src + k * width, 2, length, width)
        else:
            move_strided(columns + k * length * width, 1, this.src + k * width, count, length, width)
    for k in range(count - 1, 0, -1):
        fit_weights(&products, k, 0, k, MIX_FRACTION, weights + weights_before(k))
        kernel.mix(columns, length, width, weights + weights_before(k), k, False)
    memcpy(this.sink.at, weights, size)
    describe(this.sink, size)
    this[0] = selection(this[0], columns, this.n, this.tries)
    return True


cdef bint decode_channels(ListDecoder this) noexcept nogil:
    cdef uint64_t k, count
    if this.width > 4 or not read_field(this.source, 1, &count) or not 2 <= count <= MOST_MIXED or this.n % count:
        return False
    cdef int16_t weights[MOST_WEIGHTS]
    cdef size_t length = this.n // count, size = weights_before(count) * sizeof(int16_t)
    cdef const uint8_t* stored = take_description(this.source, size)
    if not stored:
        return False
    memcpy(weights, stored, size)
    cdef uint8_t* columns = carve(&this.scratch, this.n * this.width)
    if not decode_inner(this, columns, this.n):
        return False
    for k in range(count):
        if k:
            kernel.mix(columns, length, this.width, weights + weights_before(k), k, True)
        move_strided(this.dst + k * this.width, count, columns + k * length * this.width, 1, length, this.width)
    return True
