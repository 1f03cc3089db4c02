"""Sums over counts, from which entropies are estimated.

The corrected entropy is that of P. Grassberger, "Entropy estimates from insufficient samplings" (2003). It replaces
each log n of the plug-in formula by G(n), where G(1) = -gamma - log 2, G(2m + 1) = G(2m) and
G(2m + 2) = G(2m) + 2 / (2m + 1). Since it stays a sum over the counts, it serves conditional entropies too.
"""

from libc.math cimport NAN, log
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memset

ctypedef fused count_t:
    uint32_t
    uint64_t

cdef enum:
    TABULATED = 4096
    COMMON = 256  # counts below this share one logarithm for each value
    LANES = 4  # independent sums, so that an addition need not wait for the one before

cdef double EULER_GAMMA = 0.5772156649015329
cdef double[TABULATED] n_times_g


cdef void tabulate() noexcept:
    cdef double g = -EULER_GAMMA - log(2)
    cdef int n
    for n in range(1, TABULATED):
        if n % 2 == 0:
            g += 2.0 / (n - 1)
        n_times_g[n] = n * g


tabulate()


cdef inline double grassberger_term(uint64_t n) noexcept nogil:
    if n < TABULATED:
        return n_times_g[n]
    cdef double even = <double>(n - n % 2)
    return n * (log(even) + 1 / (6 * even * even))  # the series' next term is below the rounding error


def corrected_entropies(const count_t[:, ::1] rows not None, double[::1] out not None):
    """Writes the corrected entropy of each row, in nats; NaN for a row of zeros."""
    cdef Py_ssize_t row, i, lane, n = rows.shape[1]
    cdef double[LANES] sums
    cdef uint64_t total
    if out.shape[0] != rows.shape[0]:
        raise ValueError("there must be one result for each row")
    with nogil:
        for row in range(rows.shape[0]):
            total = 0
            for i in range(n):
                total += rows[row, i]
            for lane in range(LANES):
                sums[lane] = 0
            for i in range(n // LANES):
                for lane in range(LANES):
                    sums[lane] += grassberger_term(rows[row, LANES * i + lane])
            for i in range(n - n % LANES, n):
                sums[0] += grassberger_term(rows[row, i])
            sums[0] += sums[1] + sums[2] + sums[3]
            out[row] = max(grassberger_term(total) - sums[0], 0.0) / total if total else NAN


def summarize(const uint64_t[::1] counts not None):
    """The total, how many counts are positive, how many are 1, and the sums of n log n and of n G(n)."""
    cdef uint64_t n, total = 0, distinct = 0
    cdef double plain = 0, corrected = 0
    cdef uint64_t[COMMON] repeats  # how many counts have each small value
    cdef Py_ssize_t i
    with nogil:
        memset(repeats, 0, sizeof(repeats))
        for i in range(counts.shape[0]):
            n = counts[i]
            total += n
            distinct += n > 0
            if n >= COMMON:
                plain += n * log(n)
                corrected += grassberger_term(n)
            elif n:
                repeats[n] += 1
        for i in range(1, COMMON):
            if repeats[i]:
                plain += repeats[i] * (i * log(i))
                corrected += repeats[i] * n_times_g[i]
    return total, distinct, repeats[1], plain, corrected
