"""The steps of a Markov chain, each of which depends on the one before."""

from libc.stdint cimport uint32_t


def walk(const double[:, ::1] cumulative not None, size_t state, const double[::1] draws not None,
         uint32_t[::1] states not None):
    """Writes the state after each draw from [0, 1). A row of `cumulative` sums its state's probabilities up to 1."""
    cdef size_t size = cumulative.shape[1], left, half
    cdef Py_ssize_t step
    cdef const double* row
    if cumulative.shape[0] != cumulative.shape[1] or state >= size or states.shape[0] != draws.shape[0]:
        raise ValueError("the table must be square and hold the state, and each draw needs a place for its state")
    with nogil:
        for step in range(draws.shape[0]):
            # The first sum above the draw, by a binary search without branches.
            row, state, left = &cumulative[state, 0], 0, size
            while left > 1:
                half = left // 2
                state += half * (row[state + half - 1] <= draws[step])
                left -= half
            states[step] = <uint32_t>state
