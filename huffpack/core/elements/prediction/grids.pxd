# The shape and the memory of a grid ("Grids" in docs/format-prediction.md).

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from huffpack.core.base.kernels cimport LANES, LEAD, SKEW, STRIDE, Grid
from huffpack.core.base.payload cimport round_up
from huffpack.core.elements.format cimport carve, most_cells


# Layers with the same grid. The last may hold fewer elements than the others.
cdef struct Layers:
    Grid grid
    size_t count
    size_t n  # elements in all of them


cdef inline bint lay_out(Layers* layers, size_t n, size_t in_layer, size_t columns, bint is_image) noexcept nogil:
    """False if the format does not allow so much padding. All three sizes are from 1 to 2^24."""
    cdef size_t skew = SKEW if is_image else 0, pitch = max(columns + is_image, skew * (LANES + 1))
    cdef size_t steps = ((in_layer - 1) // (columns * LANES) + 1) * pitch + skew * (LANES - 1)
    layers.count, layers.n = (n - 1) // in_layer + 1, n
    layers.grid = Grid(in_layer, columns, pitch, skew, steps, (LEAD + round_up(steps, LANES)) * STRIDE)
    return pitch >= LANES and layers.count * (steps + LEAD + LANES) * LANES <= most_cells(n)


cdef inline Grid grid_of(const Layers* layers, size_t layer) noexcept nogil:
    cdef Grid grid = layers.grid
    grid.n = min(<size_t>grid.n, layers.n - layer * grid.n)
    return grid


# Takes the cells of `count` layers, and zeroes the steps that lead up to each.
cdef inline uint32_t* carve_cells(uint8_t** scratch, const Grid* grid, size_t count) noexcept nogil:
    cdef uint32_t* cells = <uint32_t*>carve(scratch, count * grid.layer_cells * sizeof(uint32_t))
    cdef size_t layer
    for layer in range(count):
        memset(cells + layer * grid.layer_cells, 0, LEAD * STRIDE * sizeof(uint32_t))
    return cells + LEAD * STRIDE
