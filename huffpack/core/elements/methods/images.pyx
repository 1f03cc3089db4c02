"""The method "image": predicts each pixel from its neighbours, and from the channels or slices before its own.

The prediction is the median predictor of JPEG-LS, which is right at sharp edges, plus a correction with fitted weights.
"""

from libc.stdint cimport INT32_MAX, int16_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2
from huffpack.core.base.kernels cimport (
    DIRECTIONS,
    LANES,
    MOST_FEATURES,
    MOST_ROWS,
    MOST_WEIGHTS,
    OWN_FEATURES,
    SAMPLE_ROW,
    Grid,
    Guide,
    Image,
    kernel,
)
from huffpack.core.base.payload cimport describe, take_description
from huffpack.core.elements.format cimport COUNT_SIZE, IMAGE
from huffpack.core.elements.lists cimport has_room, put_field, put_method, read_field
from huffpack.core.elements.prediction.fitting cimport Products, fit_weights, scale_by_errors
from huffpack.core.elements.prediction.grids cimport Layers, carve_cells, grid_of, lay_out
from huffpack.core.elements.prediction.residuals cimport CLASSES_WITH_SHIFTS, MOST_SHIFT, put_residuals, read_residuals


cdef enum:
    MOST_CHANNELS = 16
    NEARER_FEATURES = 8
    MOST_FRACTION = 15

    # The encoder's choices.
    USUAL_FRACTION = 12  # bits
    SUM_BITS = 34  # for the top and the fraction together, since a correction is hardly ever a 16th of the top
    LEAST_FRACTION = 8
    SAMPLED_PART = 16  # of the steps
    LEAST_SAMPLED = 44  # steps for one set of weights
    MOST_SAMPLED = 132
    MOST_FITS = 3
    LARGE_IMAGE = 1 << 16  # pixels
    CLASSES_WITHOUT_SHIFTS = 14

cdef double SMOOTH = 0.3  # the share of the median's squared error that a fit leaves in a very smooth image, at most
cdef double RIDGE = 0.02  # holds weights near 0 where there are few samples. It is a fraction of what one adds

cdef struct Picture:
    Layers layers
    size_t channels  # if there is one, the layers are slices
    uint32_t top
    unsigned fraction
    int16_t weights[MOST_CHANNELS][MOST_WEIGHTS]


cdef inline unsigned feature_count(size_t layer) noexcept nogil:
    return MOST_FEATURES if layer > 1 else OWN_FEATURES + layer * NEARER_FEATURES


cdef inline size_t weights_size(size_t layer) noexcept nogil:
    """The first layer has weights for each direction. The others have one more than features, for the edges."""
    return (feature_count(layer) + 1 if layer else DIRECTIONS * OWN_FEATURES) * sizeof(int16_t)


cdef inline size_t set_count(const Picture* picture) noexcept nogil:
    """Each channel has its set of weights. Slices share one from the third on."""
    return picture.channels if picture.channels > 1 else min(picture.layers.count, <size_t>3)


cdef inline size_t layer_start(const Picture* picture, size_t layer) noexcept nogil:
    return layer if picture.channels > 1 else layer * picture.layers.grid.n


cdef Image predictor_of(const Picture* picture, size_t layer) noexcept nogil:
    cdef const int16_t* weights = picture.weights[min(layer, set_count(picture) - 1)]
    cdef Image image
    cdef unsigned k
    memset(&image, 0, sizeof(image))
    image.layers, image.fraction, image.top = min(layer, <size_t>2), picture.fraction, picture.top
    for k in range(weights_size(layer) // sizeof(int16_t)):
        image.weights[k] = weights[k]
    image.edge_weight = image.weights[feature_count(layer)]
    return image


cdef bint arrange(const ListEncoder* this, Picture* picture) noexcept nogil:
    """Slices that are too small for a grid of their own are taken as one tall image."""
    cdef size_t channels = this.layout.channels, columns = this.layout.row // channels, plane = this.layout.plane
    picture.channels = channels
    if not columns or channels > MOST_CHANNELS or this.n % channels:
        return False
    if channels == 1 and columns <= plane < this.n and lay_out(&picture.layers, this.n, plane, columns, True):
        return True
    return lay_out(&picture.layers, this.n, this.n // channels, columns, True)


cdef bint is_image(const ListEncoder* this) noexcept nogil:
    """Whether the list has enough rows, of enough pixels."""
    cdef Picture picture
    return arrange(this, &picture)


cdef void sum_samples(const Picture* picture, const uint32_t* cells, size_t first, unsigned direction,
                      const int16_t* earlier_fit, float* rows, Products* products) noexcept nogil:
    cdef size_t end = first + 1 if first + 1 < set_count(picture) else picture.layers.count
    cdef size_t steps = picture.layers.grid.steps, span = (end - first) * steps
    cdef size_t sampled = min(max(span // SAMPLED_PART, <size_t>LEAST_SAMPLED), <size_t>MOST_SAMPLED)
    cdef size_t i, step, layer, filled = 0
    cdef unsigned count = feature_count(first)
    cdef Grid grid
    memset(products, 0, sizeof(Products))
    for i in range(sampled):
        # The golden ratio scatters the steps evenly, whatever the length of a row.
        step = <uint32_t>(i * 0x9E3779B1U + 0x40000000U) * span >> 32
        layer = first + step // steps
        grid = grid_of(&picture.layers, layer)
        kernel.sample_image(&grid, cells + layer * grid.layer_cells, step % steps, min(first, <size_t>2), direction,
                            rows + filled)
        filled += LANES
        if filled == SAMPLE_ROW or i + 1 == sampled:
            if earlier_fit:
                scale_by_errors(rows, count, filled, earlier_fit, picture.fraction)
            kernel.add_products(rows, count + 1, filled, products.sums)
            filled = 0
    for i in range(1, count + 1):
        products.sums[i * MOST_ROWS + i] += RIDGE


cdef void fit_set(Picture* picture, const uint32_t* cells, size_t first, unsigned direction,
                  float* rows) noexcept nogil:
    """Fits the weights that the layer `first` is the first to use. Only layer 0 has a direction other than 0.

    In a very smooth image, the few pixels at edges make up most of the error. It is fitted again without them.
    """
    cdef unsigned turn, count = feature_count(first)
    cdef int16_t* weights = &picture.weights[first][direction * count]
    cdef Products products
    for turn in range(MOST_FITS):
        sum_samples(picture, cells, first, direction, weights if turn else NULL, rows, &products)
        if first and not turn:
            fit_weights(&products, 0, 1 + OWN_FEATURES, 1, picture.fraction, weights + count)
        if fit_weights(&products, 0, 1, count, picture.fraction, weights) > SMOOTH or picture.top < 256:
            break


cdef Guide choose_guide(const Picture* picture) noexcept nogil:
    """Low bits take time to cut off, and a large image of bytes repays the larger codes that it needs with them."""
    cdef Guide guide
    cdef bint keeps_low_bits = picture.top < 256 and picture.layers.n >= LARGE_IMAGE
    memset(&guide, 0, sizeof(guide))
    guide.classes, guide.most_shift = CLASSES_WITH_SHIFTS, MOST_SHIFT
    if keeps_low_bits:
        guide.classes, guide.most_shift = CLASSES_WITHOUT_SHIFTS, 0
    guide.inertia = 1
    if picture.layers.count > 1:
        guide.shares[:] = [5, 3, 3, 5]
    else:
        guide.shares[:] = [7, 5, 4, 0]
    return guide


cdef bint put_image(ListEncoder this, uint32_t top) noexcept nogil:
    """For a list that is_image(), of at most 4 bytes, whose largest element is `top`, below 2^31."""
    cdef Picture picture
    if not arrange(&this, &picture):
        return False
    picture.top = top
    picture.fraction = min(max(SUM_BITS - <int>floor_log2(top | 1), <int>LEAST_FRACTION), <int>USUAL_FRACTION)
    cdef const Layers* layers = &picture.layers
    cdef unsigned direction, width = this.layout.width
    cdef size_t layer, sets = set_count(&picture), apart = layers.grid.layer_cells
    if not (put_method(&this, IMAGE, picture.channels, 1) and put_field(&this, layers.grid.n, COUNT_SIZE)
            and put_field(&this, layers.grid.columns, COUNT_SIZE) and put_field(&this, top, width)
            and put_field(&this, picture.fraction, 1) and has_room(&this, sets * weights_size(sets))):
        return False

    cdef uint32_t* residuals = carve_cells(&this.scratch, &layers.grid, layers.count)
    cdef uint8_t* rest = this.scratch
    cdef uint32_t* cells = carve_cells(&rest, &layers.grid, layers.count)
    cdef Grid grid
    cdef Image image
    for layer in range(layers.count):
        grid = grid_of(layers, layer)
        kernel.to_cells(&grid, this.src + layer_start(&picture, layer) * width, picture.channels, width,
                        cells + layer * apart)
    for layer in range(layers.count):
        if layer < sets:
            for direction in range(1 if layer else DIRECTIONS):
                fit_set(&picture, cells, layer, direction, <float*>rest)
            memcpy(this.sink.at, picture.weights[layer], weights_size(layer))
            describe(this.sink, weights_size(layer))
        grid, image = grid_of(layers, layer), predictor_of(&picture, layer)
        kernel.predict_image(&image, &grid, cells + layer * apart, residuals + layer * apart)
    return put_residuals(this, layers, choose_guide(&picture), residuals)


cdef bint read_picture(const ListDecoder* this, Picture* picture) noexcept nogil:
    cdef uint64_t channels, in_layer, columns, top, fraction
    if not (read_field(this.source, 1, &channels) and read_field(this.source, COUNT_SIZE, &in_layer)
            and read_field(this.source, COUNT_SIZE, &columns) and read_field(this.source, this.width, &top)
            and read_field(this.source, 1, &fraction)):
        return False
    if not (0 < channels <= MOST_CHANNELS and 0 < columns <= in_layer <= this.n and top <= INT32_MAX
            and fraction <= MOST_FRACTION and (channels == 1 or channels * in_layer == this.n)
            and lay_out(&picture.layers, this.n, in_layer, columns, True)):
        return False
    picture.channels, picture.top, picture.fraction = channels, top, fraction
    cdef const uint8_t* weights
    cdef size_t layer
    for layer in range(set_count(picture)):
        weights = take_description(this.source, weights_size(layer))
        if not weights:
            return False
        memcpy(picture.weights[layer], weights, weights_size(layer))
    return True


cdef bint decode_image(ListDecoder this) noexcept nogil:
    cdef Picture picture
    if this.width > 4 or not read_picture(&this, &picture):
        return False
    cdef uint32_t* cells = read_residuals(this, &picture.layers)
    cdef Grid grid
    cdef Image image
    cdef size_t layer
    if not cells:
        return False
    for layer in range(picture.layers.count):
        grid, image = grid_of(&picture.layers, layer), predictor_of(&picture, layer)
        kernel.restore_image(&image, &grid, cells)
        kernel.from_cells(&grid, cells, picture.channels, this.width,
                          this.dst + layer_start(&picture, layer) * this.width)
        cells += grid.layer_cells
    return True
