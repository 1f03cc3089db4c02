"""The method "signal": predicts each element, as a signed number, from up to 32 before it.

The list is cut into one row for each lane, and the rows into *spans*, each with its own predictor. A predictor is
stored as reflection coefficients, which need a fraction of the bits that its weights would.
"""

from libc.stdint cimport int8_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memset

from huffpack.core.base.bits cimport floor_log2
from huffpack.core.base.kernels cimport LANES, MOST_ORDER, STRIDE, Guide, kernel
from huffpack.core.elements.format cimport SIGNAL, carve
from huffpack.core.elements.lists cimport check_table, describe_table, put_method, put_stream, read_field
from huffpack.core.elements.prediction.fitting cimport fit_reflections
from huffpack.core.elements.prediction.grids cimport Layers, carve_cells, lay_out
from huffpack.core.elements.prediction.residuals cimport CLASSES_WITH_SHIFTS, MOST_SHIFT, put_residuals, read_residuals
from huffpack.core.streams.decoder cimport decode_stream


cdef enum:
    FIELDS_SIZE = 5
    REFLECTION_BITS = 14  # binary places of a reflection
    WEIGHT_BITS = 18  # binary places of the weights while they are worked out. 64 bits then hold every product
    MOST_FRACTION = 15
    LEAST_SPAN = 256  # steps, if there are several spans: working out the weights must not take longer than using them
    MOST_SHARING = 5  # all lanes

    # The encoder's choices.
    USUAL_SPAN = 1024  # elements for each predictor
    USUAL_ORDER = 16
    LONG_ORDER_LEVEL = 6  # from here on, MOST_ORDER
    INERTIA = 4  # the guide follows about the last 16 residuals
    LEAST_FRACTION = 6
    PEAK_BITS = 4  # by which an element may pass the mean size in its span, and the sum of a prediction still fit

cdef struct Signal:
    Layers layers
    unsigned order
    unsigned fraction
    unsigned sharing  # 2^sharing neighbouring lanes have the same predictor
    size_t spans
    uint8_t* codes  # of each reflection, within that of each span, and within that of each group of lanes


cdef inline bint lay_out_rows(Signal* signal, size_t n) noexcept nogil:
    return lay_out(&signal.layers, n, n, (n - 1) // LANES + 1, False)


cdef inline size_t predictor_count(const Signal* signal) noexcept nogil:
    return signal.spans * (LANES >> signal.sharing)


cdef inline size_t span_start(const Signal* signal, size_t span) noexcept nogil:
    return span * signal.layers.grid.steps // signal.spans


cdef inline int64_t reflection_of(int8_t code) noexcept nogil:
    """From -1 to nearly 1, in finer steps towards the ends, where an error costs most."""
    return code * (256 - abs(code))


cdef inline int64_t scaled_down(int64_t x, unsigned bits) noexcept nogil:
    return (x + (1 << bits >> 1)) >> bits


cdef unsigned work_out_weights(const Signal* signal, size_t span, uint32_t* weights) noexcept nogil:
    """Fills in the weights of each lane. Returns the highest order that any of them has."""
    cdef int64_t exact[MOST_ORDER]
    cdef int64_t reflection, low, high
    cdef size_t apart = predictor_count(signal)
    cdef unsigned j, m, group, lane, order, highest = 0
    cdef const uint8_t* codes = signal.codes + span * (LANES >> signal.sharing)
    memset(weights, 0, MOST_ORDER * LANES * sizeof(uint32_t))
    for group in range(LANES >> signal.sharing):
        order = signal.order
        while order and not codes[(order - 1) * apart + group]:
            order -= 1
        highest = max(highest, order)
        for m in range(order):
            reflection = reflection_of(codes[m * apart + group])
            for j in range((m + 1) // 2):
                low, high = exact[j], exact[m - 1 - j]
                exact[j] = low - scaled_down(reflection * high, REFLECTION_BITS)
                exact[m - 1 - j] = high - scaled_down(reflection * low, REFLECTION_BITS)
            exact[m] = reflection * (1 << WEIGHT_BITS - REFLECTION_BITS)
        for lane in range(group << signal.sharing, group + 1 << signal.sharing):
            for m in range(order):
                weights[m * LANES + lane] = scaled_down(exact[m], WEIGHT_BITS - signal.fraction)
    return highest


cdef void run_predictors(const Signal* signal, uint32_t* cells, uint32_t* residuals) noexcept nogil:
    """Without `residuals`, the cells hold them, and are restored."""
    cdef uint32_t weights[MOST_ORDER * LANES]
    cdef size_t span, first, steps
    cdef unsigned order
    for span in range(signal.spans):
        first, order = span_start(signal, span), work_out_weights(signal, span, weights)
        steps = span_start(signal, span + 1) - first
        if residuals:
            kernel.predict_signal(weights, order, signal.fraction, steps, cells + first * STRIDE,
                                  residuals + first * STRIDE)
        else:
            kernel.restore_signal(weights, order, signal.fraction, steps, cells + first * STRIDE)


cdef void fit_predictors(Signal* signal, const uint32_t* cells) noexcept nogil:
    """Finds the codes, and the fraction that the loudest span allows."""
    cdef double by_lane[(MOST_ORDER + 1) * LANES]
    cdef double pooled[MOST_ORDER + 1]
    cdef uint8_t codes[MOST_ORDER]
    cdef double loudest = 1
    cdef size_t span, steps, predictor = 0, apart = predictor_count(signal)
    cdef unsigned lag, group, lane
    for span in range(signal.spans):
        steps = span_start(signal, span + 1) - span_start(signal, span)
        kernel.autocorrelate(cells + span_start(signal, span) * STRIDE, steps, signal.order, by_lane)
        for group in range(LANES >> signal.sharing):
            for lag in range(signal.order + 1):
                pooled[lag] = 0
                for lane in range(group << signal.sharing, group + 1 << signal.sharing):
                    pooled[lag] += by_lane[lag * LANES + lane]
            loudest = max(loudest, pooled[0] / (steps << signal.sharing))
            fit_reflections(pooled, signal.order, steps << signal.sharing, codes)
            for lag in range(signal.order):
                signal.codes[lag * apart + predictor] = codes[lag]
            predictor += 1
    cdef int spare = 30 - PEAK_BITS - floor_log2(<uint64_t>loudest) // 2
    signal.fraction = min(max(spare, <int>LEAST_FRACTION), <int>MOST_FRACTION)


cdef bint put_signal(ListEncoder this) noexcept nogil:
    """For LANES^2 elements or more, of at most 4 bytes."""
    cdef Signal signal
    if not lay_out_rows(&signal, this.n):
        return False
    cdef size_t steps = signal.layers.grid.steps
    signal.order = MOST_ORDER if this.effort >= LONG_ORDER_LEVEL else USUAL_ORDER
    signal.spans = max((steps + USUAL_SPAN // 2) // USUAL_SPAN, <size_t>1)
    signal.sharing = floor_log2(max(USUAL_SPAN // steps, <size_t>1))
    cdef size_t code_count = signal.order * predictor_count(&signal)
    signal.codes = carve(&this.scratch, code_count)
    cdef uint32_t* residuals = carve_cells(&this.scratch, &signal.layers.grid, 1)
    cdef uint8_t* rest = this.scratch
    cdef uint32_t* cells = carve_cells(&rest, &signal.layers.grid, 1)
    kernel.to_cells(&signal.layers.grid, this.src, 1, this.layout.width, cells)
    fit_predictors(&signal, cells)
    run_predictors(&signal, cells, residuals)
    cdef uint64_t fields = signal.order | signal.fraction << 8 | signal.sharing << 16 | <uint64_t>signal.spans << 24
    if not (put_method(&this, SIGNAL, fields, FIELDS_SIZE) and put_stream(&this, signal.codes, code_count)):
        return False
    describe_table(this.sink, signal.codes, code_count)
    cdef Guide guide
    memset(&guide, 0, sizeof(guide))
    guide.classes, guide.most_shift, guide.inertia = CLASSES_WITH_SHIFTS, MOST_SHIFT, INERTIA
    return put_residuals(this, &signal.layers, guide, residuals)


cdef bint decode_signal(ListDecoder this) noexcept nogil:
    cdef Signal signal
    cdef uint64_t fields
    if this.width > 4 or not lay_out_rows(&signal, this.n) or not read_field(this.source, FIELDS_SIZE, &fields):
        return False
    signal.order, signal.fraction, signal.sharing = fields & 0xFF, fields >> 8 & 0xFF, fields >> 16 & 0xFF
    signal.spans = fields >> 24
    if not (signal.order <= MOST_ORDER and signal.fraction <= MOST_FRACTION and signal.sharing <= MOST_SHARING
            and 0 < signal.spans <= max(signal.layers.grid.steps // LEAST_SPAN, 1)):
        return False
    cdef size_t code_count = signal.order * predictor_count(&signal)
    signal.codes = carve(&this.scratch, code_count)
    if not decode_stream(this.source, signal.codes, code_count, this.scratch):
        return False
    check_table(this.source, signal.codes, code_count)
    cdef uint32_t* cells = read_residuals(this, &signal.layers)
    if not cells:
        return False
    run_predictors(&signal, cells, NULL)
    kernel.from_cells(&signal.layers.grid, cells, 1, this.width, this.dst)
    return True
