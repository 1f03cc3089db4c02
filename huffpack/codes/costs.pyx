"""The sums by which a code is rated. They take any buffers, so their callers need no numpy."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base.tree cimport code_lengths, scratch_size

import math
from array import array

cdef enum:
    RUN = 512  # terms summed apart from the total, which keeps its rounding error small
    NEGLIGIBLE_LENGTH = 1200  # longer codewords add up to less than the least float


def huffman_lengths(const uint64_t[::1] counts not None):
    """The length of the codeword for each of these positive counts, whose sum must fit 64 bits."""
    cdef uint32_t n = <uint32_t>counts.shape[0]
    cdef uint8_t[::1] scratch = bytearray(scratch_size(n))
    result = array("I", [1]) * n
    cdef uint32_t[::1] lengths = result
    if n > 1:
        with nogil:
            code_lengths(&counts[0], n, &lengths[0], &scratch[0])
    return result


cdef double moment(const double[::1] weights, const double[::1] costs, double centre, bint squared) noexcept nogil:
    cdef Py_ssize_t run, i, n = weights.shape[0]
    cdef double part, offset, total = 0
    for run in range((n + RUN - 1) // RUN):
        part = 0
        for i in range(run * RUN, min(n, (run + 1) * RUN)):
            offset = costs[i] - centre
            part += weights[i] * (offset * offset if squared else offset)
        total += part
    return total


def mean_and_variance(const double[::1] weights not None, const double[::1] costs not None, double total):
    """Of the costs, under weights with this sum. An infinite cost makes both infinite, however small its weight."""
    if weights.shape[0] != costs.shape[0]:
        raise ValueError("there must be one cost for each weight")
    cdef double mean = moment(weights, costs, 0, False) / total
    return (mean, moment(weights, costs, mean, True) / total) if math.isfinite(mean) else (math.inf, math.inf)


def kraft_sum(const uint32_t[::1] lengths not None, radix=2):
    """The sum of radix^-length, rounded only once."""
    cdef Py_ssize_t i
    cdef uint32_t longest = 0
    for i in range(lengths.shape[0]):
        longest = max(longest, lengths[i])
    cdef uint64_t[::1] tally = array("Q", [0]) * (<size_t>longest + 1)
    for i in range(lengths.shape[0]):
        tally[lengths[i]] += 1
    longest = min(longest, NEGLIGIBLE_LENGTH)
    numerator = 0
    for i in range(longest + 1):
        numerator = numerator * radix + tally[i]
    return numerator / radix ** int(longest)
