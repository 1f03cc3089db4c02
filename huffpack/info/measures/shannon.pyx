"""The total and the entropy of C-contiguous int64 or float64 weights."""

cimport cython
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBUF_FORMAT, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.math cimport NAN, log
from libc.stdint cimport int64_t
from libc.string cimport strchr, strpbrk

ctypedef fused weight_t:
    int64_t
    double

cdef enum:
    LANES = 4  # independent sums, so that an addition need not wait for the one before
    RUN = 512  # weights summed apart from the total, which keeps its rounding error small


cdef double entropy_of(const weight_t* weights, Py_ssize_t n, double total) noexcept nogil:
    cdef Py_ssize_t i
    cdef double p, nats = 0
    for i in range(n):
        p = weights[i] / total
        if p > 0:
            nats -= p * log(p)
    return nats


cdef double total_of(const weight_t* weights, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t start = 0, i, lane
    cdef double total = 0
    cdef double[LANES] sums
    cdef weight_t[LANES] lowest
    cdef weight_t weight
    for lane in range(LANES):
        lowest[lane] = 0
    while n - start >= RUN:
        for lane in range(LANES):
            sums[lane] = 0
        for i in range(RUN // LANES):
            for lane in range(LANES):
                weight = weights[start + LANES * i + lane]
                sums[lane] += weight
                lowest[lane] = min(lowest[lane], weight)
        total += (sums[0] + sums[1]) + (sums[2] + sums[3])
        start += RUN
    for i in range(start, n):
        total += weights[i]
        lowest[0] = min(lowest[0], weights[i])
    return NAN if min(lowest[0], lowest[1], lowest[2], lowest[3]) < 0 else total


cdef class WeightView:
    """A view of the weights. For a few of them, a typed memoryview would cost more than all the arithmetic."""

    cdef Py_buffer view
    cdef Py_ssize_t size
    cdef bint whole

    def __cinit__(self, weights):
        PyObject_GetBuffer(weights, &self.view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT)
        if self.view.itemsize != 8 or not strpbrk(self.view.format, "dlq"):
            raise TypeError("the weights must be int64 or float64")
        self.size, self.whole = self.view.len // 8, not strchr(self.view.format, ord("d"))

    def __dealloc__(self):
        PyBuffer_Release(&self.view)

    cdef double total(self, Py_ssize_t start, Py_ssize_t n) noexcept nogil:
        if self.whole:
            return total_of(<const int64_t*>self.view.buf + start, n)
        return total_of(<const double*>self.view.buf + start, n)

    cdef double entropy(self, Py_ssize_t start, Py_ssize_t n, double total) noexcept nogil:
        if self.whole:
            return entropy_of(<const int64_t*>self.view.buf + start, n, total)
        return entropy_of(<const double*>self.view.buf + start, n, total)


@cython.critical_section
def pack_weights(list weights not None):
    """The bytes and the dtype of a list of only floats, or only small ints; else None. numpy takes far longer."""
    cdef Py_ssize_t i, n = len(weights)
    cdef int overflow = 0
    cdef bint whole = n > 0 and type(weights[0]) is int
    cdef bytes packed = PyBytes_FromStringAndSize(NULL, 8 * n)
    cdef char* out = PyBytes_AS_STRING(packed)
    for i in range(n):
        weight = weights[i]
        if whole and type(weight) is int:
            (<int64_t*>out)[i] = PyLong_AsLongLongAndOverflow(weight, &overflow)
            if overflow:
                return None
        elif not whole and type(weight) is float:
            (<double*>out)[i] = weight
        else:
            return None
    return packed, "q" if whole else "d"


def total_weight(weights):
    """The sum in double precision, or NaN if a weight is negative."""
    cdef WeightView given = WeightView.__new__(WeightView, weights)
    return given.total(0, given.size)


def shannon_entropy(weights, double total):
    """The entropy in nats of valid weights with this sum."""
    cdef WeightView given = WeightView.__new__(WeightView, weights)
    return given.entropy(0, given.size, total)


def shannon_entropies(rows, double[::1] out not None):
    """Writes the entropy in nats of each of len(out) equal rows of valid weights; NaN for a row of zeros."""
    cdef WeightView given = WeightView.__new__(WeightView, rows)
    cdef Py_ssize_t row, n = given.size // max(out.shape[0], 1)
    cdef double total
    with nogil:
        for row in range(out.shape[0]):
            total = given.total(row * n, n)
            out[row] = given.entropy(row * n, n, total) if total else NAN
