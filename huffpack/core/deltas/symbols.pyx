"""Makes deltas countable, for reports. Most wide deltas occur once, so only their sign and highest bits are kept."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport floor_log2, store32
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.memory cimport Output, View, read_view
from huffpack.core.deltas.format cimport MAX_WIDTH, is_element


cdef enum:
    KEPT_BITS = 4  # of a delta's magnitude, from its highest set bit down
    SHIFT = 16
    TILE = 1024  # elements

EXPONENT_SHIFT = SHIFT


def delta_symbols(data, partner, unsigned width, unsigned mantissa):
    """A 32-bit symbol for each element, and how many low bits of all their deltas these leave out.

    A symbol has the partner's exponent from bit EXPONENT_SHIFT up, and below that what is kept of the delta.
    """
    cdef View source = read_view(data), other = read_view(partner)
    if not is_element(width, mantissa) or source.size != other.size:
        raise ValueError("the data and its partner must be the same number of valid elements")
    cdef size_t i, k, count, done = 0, n = source.size // width
    cdef Output symbols = Output(4 * n)
    cdef uint8_t lists[MAX_WIDTH][TILE]
    cdef uint8_t* planes[MAX_WIDTH]
    cdef uint8_t exponents[TILE]
    cdef uint64_t delta, dropped, left_out = 0
    for k in range(MAX_WIDTH):
        planes[k] = lists[k]
    memset(exponents, 0, TILE)
    with nogil:
        while done < n:
            count = min(n - done, <size_t>TILE)
            kernel.find_deltas(source.start + done * width, other.start + done * width, count, width, mantissa != 0,
                               planes)
            if mantissa:
                kernel.exponents(other.start + done * width, count, width, mantissa, exponents)
            for i in range(count):
                delta = 0
                for k in range(width):
                    delta |= <uint64_t>lists[k][i] << 8 * k
                dropped = floor_log2(delta | 1 << KEPT_BITS) - KEPT_BITS
                left_out += dropped
                delta = dropped << (KEPT_BITS + 1) | delta >> (dropped + 1) << 1 | delta & 1
                store32(symbols.start + 4 * (done + i), exponents[i] << SHIFT | delta)
            done += count
    return symbols.finish(4 * n), left_out
