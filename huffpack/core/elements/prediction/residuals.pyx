"""Stores the residuals of a grid ("Residuals" in docs/format-prediction.md).

The guide expects a size of each residual from those around it. That gives the class whose code its symbol takes, and
the number of low bits that are cut off first, so that a dozen small codes serve residuals of any size.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr

from huffpack.core.base.kernels cimport ESCAPE, LANES, MOST_PLANES, SHARES, STRIDE, Grid, Symbols, kernel
from huffpack.core.elements.format cimport COUNT_SIZE, carve
from huffpack.core.elements.lists cimport (
    BASIC_METHODS,
    check_table,
    decode_inner,
    describe_table,
    put_field,
    put_guided,
    put_list,
    read_field,
    selection,
)
from huffpack.core.elements.prediction.grids cimport carve_cells, grid_of
from huffpack.core.streams.guided cimport MAX_CLASSES, Parts, decode_guided, is_used_up, read_parts


cdef enum:
    LEAST_CLASSES = 3  # one for padding, and the two halves of an octave
    MOST_INERTIA = 7
    ESCAPE_WIDTH = 4


cdef inline size_t layer_size(const Layers* layers) noexcept nogil:
    return layers.grid.steps * LANES


cdef inline size_t cell_of(const Layers* layers, uint32_t symbol) noexcept nogil:
    """The cell of the residual that has the symbol at this index."""
    cdef uint32_t size = layer_size(layers)
    return symbol // size * layers.grid.layer_cells + symbol % size // LANES * STRIDE + symbol % LANES


cdef void follow(const Layers* layers, const Guide* given, Symbols out, const uint32_t* residuals, Parts* parts,
                 uint32_t* activity) noexcept nogil:
    """Takes the guide through each layer. The encoder gives residuals, and the decoder parts.

    `activity` is the cells of one layer, to work in.
    """
    cdef Guide guide
    cdef Grid grid
    cdef size_t layer
    for layer in range(layers.count):
        grid, guide = grid_of(layers, layer), given[0]
        guide.before = guide.activity = activity
        if not layer:
            guide.shares[0] += guide.shares[3] // 2
            guide.shares[1] += guide.shares[3] - guide.shares[3] // 2
            guide.shares[3] = 0
        if parts:
            kernel.gather_symbols(&guide, &grid, parts.at, &out)
        else:
            kernel.classify(&guide, &grid, residuals + layer * grid.layer_cells, &out)
            out.classes += layer_size(layers)
        out.symbols += layer_size(layers)
        out.shifts += layer_size(layers)


cdef bint put_guide(const ListEncoder* this, const Guide* guide, bint is_image) noexcept nogil:
    cdef uint64_t fields = guide.classes | guide.most_shift << 8 | guide.inertia << 16
    cdef int k
    for k in range(3):
        fields |= <uint64_t>guide.shares[k] << 8 * (3 + k)
    return put_field(this, fields, 6 if is_image else 3)


cdef bint read_guide(const ListDecoder* this, Guide* guide, bint is_image) noexcept nogil:
    cdef uint64_t fields
    cdef int k
    if not read_field(this.source, 6 if is_image else 3, &fields):
        return False
    guide.classes, guide.most_shift, guide.inertia = fields & 0xFF, fields >> 8 & 0xFF, fields >> 16 & 0xFF
    guide.shares[3] = SHARES
    for k in range(3):
        guide.shares[k] = fields >> 8 * (3 + k) & 0xFF
        guide.shares[3] -= guide.shares[k]
    return (LEAST_CLASSES <= guide.classes <= MAX_CLASSES and guide.most_shift <= MOST_SHIFT
            and guide.inertia <= MOST_INERTIA and guide.shares[3] <= SHARES)


cdef bint put_escapes(ListEncoder this, const Layers* layers, Symbols of, const uint32_t* residuals) noexcept nogil:
    """False too if they would be longer than the list, where prediction is of no use anyway."""
    cdef size_t i, count = 0, most = this.n * this.layout.width // ESCAPE_WIDTH, n = layers.count * layer_size(layers)
    cdef uint32_t* escapes = <uint32_t*>carve(&this.scratch, most * ESCAPE_WIDTH)
    cdef const uint8_t* found = <const uint8_t*>memchr(of.symbols, ESCAPE, n)
    while found:
        if count == most:
            return False
        i = found - of.symbols
        escapes[count] = (residuals[cell_of(layers, i)] >> of.shifts[i]) - ESCAPE
        count += 1
        found = <const uint8_t*>memchr(found + 1, ESCAPE, n - i - 1)
    this.layout.width, this.layout.mantissa = ESCAPE_WIDTH, 0
    if not (put_field(&this, count, COUNT_SIZE) and put_list(selection(this, <uint8_t*>escapes, count, BASIC_METHODS))):
        return False
    describe_table(this.sink, <uint8_t*>escapes, count * ESCAPE_WIDTH)
    return True


cdef bint put_residuals(ListEncoder this, const Layers* layers, Guide guide, const uint32_t* residuals) noexcept nogil:
    cdef size_t layer, size = layer_size(layers), n = layers.count * size
    cdef Symbols out = Symbols(carve(&this.scratch, n), carve(&this.scratch, n), carve(&this.scratch, n))
    cdef unsigned plane
    cdef uint8_t* rest = this.scratch
    follow(layers, &guide, out, residuals, NULL, carve_cells(&rest, &layers.grid, 1))
    if not (put_guide(&this, &guide, layers.grid.skew) and put_escapes(this, layers, out, residuals)
            and put_guided(&this, out.symbols, out.classes, n, guide.classes)):
        return False
    describe_table(this.sink, out.symbols, n)
    cdef uint8_t* widths = out.classes
    cdef uint8_t* bits = out.symbols
    cdef unsigned widest
    for plane in range((guide.most_shift + 7) // 8):
        widest = kernel.plane_widths(out.shifts, n, plane, widths)
        if not widest:
            break
        for layer in range(layers.count):
            kernel.take_plane(residuals + layer * layers.grid.layer_cells, layers.grid.steps, widths + layer * size,
                              plane, bits + layer * size)
        if not put_guided(&this, bits, widths, n, widest + 1):
            return False
        describe_table(this.sink, bits, n)
    return True


cdef bint add_escapes(const Layers* layers, Symbols of, const uint32_t* escapes, size_t count,
                      uint32_t* residuals) noexcept nogil:
    cdef size_t k, i = 0, n = layers.count * layer_size(layers)
    cdef const uint8_t* found
    for k in range(count):
        found = <const uint8_t*>memchr(of.symbols + i, ESCAPE, n - i)
        if not found:
            return False
        i = found - of.symbols
        residuals[cell_of(layers, i)] += escapes[k] << of.shifts[i]
        i += 1
    return not memchr(of.symbols + i, ESCAPE, n - i)


cdef int read_planes(ListDecoder* this, const uint8_t* shifts, size_t n, int most_shift,
                     const uint8_t** planes) noexcept nogil:
    """Returns how many there are, or -1."""
    cdef uint8_t* bits
    cdef unsigned widest
    cdef int plane
    for plane in range((most_shift + 7) // 8):
        planes[plane] = bits = carve(&this.scratch, n)
        widest = kernel.plane_widths(shifts, n, plane, bits)
        if not widest:
            return plane
        if not decode_guided(this.source, bits, bits, n, widest + 1, this.scratch):
            return -1
        check_table(this.source, bits, n)
    return (most_shift + 7) // 8


cdef uint32_t* read_residuals(ListDecoder this, const Layers* layers) noexcept nogil:
    """Returns their cells, in the scratch memory; or NULL. The one inner list is decoded before they take up room."""
    cdef Guide guide
    cdef uint64_t count
    if not (read_guide(&this, &guide, layers.grid.skew) and read_field(this.source, COUNT_SIZE, &count)
            and count * ESCAPE_WIDTH <= this.n * this.width):
        return NULL
    cdef uint8_t* escapes = carve(&this.scratch, count * ESCAPE_WIDTH)
    this.width = ESCAPE_WIDTH
    if not decode_inner(this, escapes, count):
        return NULL
    check_table(this.source, escapes, count * ESCAPE_WIDTH)

    cdef size_t layer, size = layer_size(layers), n = layers.count * size
    cdef Symbols out = Symbols(carve(&this.scratch, n), carve(&this.scratch, n), NULL)
    cdef uint32_t* residuals = carve_cells(&this.scratch, &layers.grid, layers.count)
    cdef Parts parts
    if not read_parts(this.source, &parts, n, guide.classes, this.scratch):
        return NULL
    follow(layers, &guide, out, NULL, &parts, residuals)  # which are then in the cache
    if not is_used_up(&parts):
        return NULL
    check_table(this.source, out.symbols, n)

    cdef const uint8_t* planes[MOST_PLANES]
    cdef int plane, plane_count = read_planes(&this, out.shifts, n, guide.most_shift, planes)
    if plane_count < 0:
        return NULL
    for layer in range(layers.count):
        kernel.join_residuals(out.symbols + layer * size, out.shifts + layer * size, layers.grid.steps, planes,
                              plane_count, residuals + layer * layers.grid.layer_cells)
        for plane in range(plane_count):
            planes[plane] += size
    return residuals if add_escapes(layers, out, <uint32_t*>escapes, count, residuals) else NULL
