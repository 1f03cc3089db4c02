"""The steps of a Markov chain, each of which depends on the one before."""

from libc.stdint cimport uint16_t, uint32_t


def walk(const double[:, ::1] cumulative not None, const uint16_t[:, ::1] guide not None, size_t state,
         const double[::1] draws not None, uint32_t[::1] states not None):
    """Writes the state after each draw from [0, 1). A row of `cumulative` sums its state's probabilities up to 1.

    `guide` cuts [0, 1) into equal bins. After state s, the draws of bin k lead to guide[s, k] up to guide[s, k + 1].
    """
    cdef size_t size = cumulative.shape[1], left, half
    cdef double bins = guide.shape[1] - 1
    cdef const uint16_t* bounds
    cdef Py_ssize_t step
    cdef const double* row
    if cumulative.shape[0] != cumulative.shape[1] or state >= size or states.shape[0] != draws.shape[0]:
        raise ValueError("the table must be square and hold the state, and each draw needs a place for its state")
    with nogil:
        for step in range(draws.shape[0]):
            # The first sum above the draw, by a binary search without branches.
            row = &cumulative[state, 0]
            if bins > 1:
                bounds = &guide[state, <Py_ssize_t>(draws[step] * bins)]
                state, left = bounds[0], bounds[1] - bounds[0] + 1
            else:
                state, left = 0, size
            while left > 1:
                half = left // 2
                state += half * (row[state + half - 1] <= draws[step])
                left -= half
            states[step] = <uint32_t>state
