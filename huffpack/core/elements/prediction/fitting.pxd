from libc.stdint cimport int16_t, uint8_t

from huffpack.core.base.kernels cimport MOST_ROWS


# Sums of the products of each two rows of samples, as kernel.add_products() leaves them.
cdef struct Products:
    double sums[MOST_ROWS * MOST_ROWS]


cdef double fit_weights(const Products* products, unsigned target, unsigned first, unsigned count, unsigned fraction,
                        int16_t* weights) noexcept nogil
cdef void scale_by_errors(float* rows, unsigned count, size_t n, const int16_t* weights,
                          unsigned fraction) noexcept nogil
cdef void fit_reflections(const double* correlations, unsigned order, size_t samples, uint8_t* codes) noexcept nogil
