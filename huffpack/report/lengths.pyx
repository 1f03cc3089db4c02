"""The core's tree builder, for callers that must not import numpy."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.tree cimport code_lengths, scratch_size

from array import array


def huffman_lengths(counts):
    """The length of the codeword for each of one or more positive counts."""
    cdef const uint64_t[::1] weights = array("Q", counts)
    cdef uint32_t n = <uint32_t>weights.shape[0]
    cdef uint8_t[::1] scratch = bytearray(scratch_size(n))
    result = array("I", [1]) * n
    cdef uint32_t[::1] lengths = result
    if n > 1:
        with nogil:
            code_lengths(&weights[0], n, &lengths[0], &scratch[0])
    return result.tolist()
