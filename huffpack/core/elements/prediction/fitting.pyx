"""Fits the weights of predictors.

Only the encoder does this. It uses the operations that IEEE 754 defines exactly, in a fixed order, and the build
forbids fused multiply-adds, so every CPU finds the same weights. A poor fit costs size, never correctness.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport INT16_MAX, INT16_MIN
from libc.string cimport memcpy, memset

from huffpack.core.base.kernels cimport MOST_ORDER, SAMPLE_ROW


cdef enum:
    FINE_REFLECTIONS = 2  # the first ones matter most. The codes of the others are multiples of COARSE_STEP
    COARSE_STEP = 4

cdef double DEPENDENT = 1e-5  # a row is left out if those before it explain all but this share, which may be rounding
cdef double NOISE_FLOOR = 1e-7  # of a signal's power: about the error in its correlations
cdef double BITS_OF_SQUARE = 0.72  # a reflection k saves about this many bits times k squared, on each sample
cdef double BITS_OF_CODE = 4


cdef inline double product(const Products* products, unsigned i, unsigned j) noexcept nogil:
    return products.sums[max(i, j) * MOST_ROWS + min(i, j)]


cdef inline int nearest(double x) noexcept nogil:
    return <int>(x + (0.5 if x > 0 else -0.5))


cdef double fit_weights(const Products* products, unsigned target, unsigned first, unsigned count, unsigned fraction,
                        int16_t* weights) noexcept nogil:
    """Predicts the row `target` from `count` rows by least squares, with weights that have `fraction` binary places.

    Returns the share of the row's squares that is left.
    """
    cdef double system[MOST_ROWS][MOST_ROWS]
    cdef double solution[MOST_ROWS]
    cdef double factor, total = product(products, target, target), left = total
    cdef int i, j, k, n = count
    for i in range(n):
        for j in range(i, n + 1):
            system[i][j] = product(products, first + i, first + j if j < n else target)
    for k in range(n):  # Gaussian elimination, on the upper half of a symmetric matrix
        if not system[k][k] > DEPENDENT * product(products, first + k, first + k):
            system[k][k] = 0
            continue
        left -= system[k][n] * system[k][n] / system[k][k]
        for i in range(k + 1, n):
            factor = system[k][i] / system[k][k]
            for j in range(i, n + 1):
                system[i][j] -= factor * system[k][j]
    for i in range(n - 1, -1, -1):
        factor = system[i][n]
        for j in range(i + 1, n):
            factor -= system[i][j] * solution[j]
        factor = factor / system[i][i] * (1 << fraction) if system[i][i] else 0
        weights[i] = nearest(min(max(factor, <double>INT16_MIN), <double>INT16_MAX))
        solution[i] = <double>weights[i] / (1 << fraction)  # so the earlier weights make up for its rounding
    return left / total if total else 1


cdef void scale_by_errors(float* rows, unsigned count, size_t n, const int16_t* weights,
                          unsigned fraction) noexcept nogil:
    """Scales down the samples at which these weights, of the rows after the first, miss the first unusually far."""
    cdef float scales[SAMPLE_ROW]
    cdef float weight, usual = 0
    cdef size_t i, k, missed = 0
    memcpy(scales, rows, n * sizeof(float))
    for k in range(count):
        weight = <float>weights[k] / (1 << fraction)
        for i in range(n):
            scales[i] -= weight * rows[(k + 1) * SAMPLE_ROW + i]
    for i in range(n):
        scales[i] = <float>fabs(scales[i])
        usual += scales[i]
        missed += scales[i] > 0
    if not missed:
        return
    usual /= missed
    for i in range(n):
        scales[i] = usual / (usual + scales[i])
    for k in range(count + 1):
        for i in range(n):
            rows[k * SAMPLE_ROW + i] *= scales[i]


cdef inline uint8_t code_of(double reflection, int step) noexcept nogil:
    """The inverse of reflection_of() in methods/signals.pyx, to a multiple of `step` unless it is near the ends."""
    cdef double size = 128 * (1 - sqrt(1 - fabs(reflection)))
    cdef int code = min(nearest(size / step) * step if size < 96 else nearest(size), 127)
    return -code if reflection < 0 else code


cdef void fit_reflections(const double* correlations, unsigned order, size_t samples, uint8_t* codes) noexcept nogil:
    """The Levinson-Durbin recursion. The last codes are 0, as far as they would not repay their bits."""
    cdef double weights[MOST_ORDER]
    cdef double reflections[MOST_ORDER]
    cdef double reflection, low, high, gain = 0, best_gain = 0, error = correlations[0] * (1 + NOISE_FLOOR)
    cdef unsigned j, m, worthwhile = 0
    for m in range(order):
        reflection = correlations[m + 1]
        for j in range(m):
            reflection -= weights[j] * correlations[m - j]
        if not fabs(reflection) < error:
            break
        reflection /= error
        for j in range((m + 1) // 2):
            low, high = weights[j], weights[m - 1 - j]
            weights[j], weights[m - 1 - j] = low - reflection * high, high - reflection * low
        weights[m] = reflections[m] = reflection
        error *= 1 - reflection * reflection
        gain += BITS_OF_SQUARE * samples * reflection * reflection - BITS_OF_CODE
        if gain > best_gain:
            best_gain, worthwhile = gain, m + 1
    memset(codes, 0, order)
    for m in range(worthwhile):
        codes[m] = code_of(reflections[m], 2 if m < FINE_REFLECTIONS else COARSE_STEP)
