"""The sum of n log n over the cells of a contingency table: as observed, and as chance would make it.

Of the three terms of a mutual information, it is the only one that depends on how the rows of two columns are paired.
"""

from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.math cimport floor, log
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

ctypedef fused x_t:
    uint8_t
    uint16_t
    uint32_t

ctypedef fused y_t:
    uint8_t
    uint16_t
    uint32_t

cdef enum:
    TABULATED = 4096
    CELLS_PER_ROW = 2  # up to here, clearing and summing a table of all cells is quicker than sorting the rows

cdef double NEGLIGIBLE = 1e-18  # a probability, as a share of the likeliest count's
cdef double NORMAL_VARIANCE = 1e6  # from here on, the two moments of a count settle its mean n log n to about 1e-7
cdef double[TABULATED] small_terms


cdef void tabulate() noexcept:
    cdef int n
    for n in range(1, TABULATED):
        small_terms[n] = n * log(n)


tabulate()


cdef inline double n_log_n(int64_t n) noexcept nogil:
    return small_terms[n] if n < TABULATED else n * log(n)


cdef class CellCounter:
    """Counts the pairs of two numbered columns, which may come in pieces, in at most 8 bytes a row.

    If the table is small, it has a count for every cell. If not, the y of each row is filed under its x, as in a
    counting sort, and the table is then counted one x at a time. That is quickest if x has fewer values than y.
    """

    cdef const int64_t[::1] x_counts
    cdef size_t x_size, y_size, rows
    cdef uint32_t* tally  # the whole table, or the cells of one x
    cdef uint32_t* filed
    cdef uint32_t* ends  # for each x, the next free place in `filed`

    def __cinit__(self, const int64_t[::1] x_counts not None, uint32_t y_size):
        cdef size_t x
        self.x_counts, self.x_size, self.y_size = x_counts, x_counts.shape[0], y_size
        for x in range(self.x_size):
            if not 0 <= x_counts[x] <= <int64_t>(0xFFFFFFFFU - self.rows):
                raise ValueError("a table may have at most 2^32 - 1 rows")
            self.rows += x_counts[x]
        if <uint64_t>self.x_size * y_size <= CELLS_PER_ROW * <uint64_t>self.rows:
            self.tally = zeros(self.x_size * y_size)
            return
        self.tally = zeros(y_size)
        self.filed = zeros(self.rows)
        self.ends = zeros(self.x_size)
        for x in range(1, self.x_size):
            self.ends[x] = self.ends[x - 1] + x_counts[x - 1]

    def __dealloc__(self):
        PyMem_RawFree(self.tally)
        PyMem_RawFree(self.filed)
        PyMem_RawFree(self.ends)

    def add(self, const x_t[::1] xs not None, const y_t[::1] ys not None):
        cdef size_t i, x, y, x_size = self.x_size, y_size = self.y_size, rows = self.rows
        cdef size_t n = min(xs.shape[0], ys.shape[0])
        cdef uint32_t* tally = self.tally
        cdef uint32_t* filed = self.filed
        cdef uint32_t* ends = self.ends
        with nogil:
            for i in range(n):
                x, y = xs[i], ys[i]
                if x >= x_size or y >= y_size or (filed and ends[x] >= rows):
                    raise ValueError("the columns do not have the values that were announced")
                if filed:
                    filed[ends[x]] = y
                    ends[x] += 1
                else:
                    tally[x * y_size + y] += 1

    def log_sum(self):
        """The sum of n log n over the cells, once all rows are added."""
        cdef size_t x, i, start = 0
        cdef double part, total = 0
        cdef uint32_t* tally = self.tally
        cdef uint32_t* filed = self.filed
        with nogil:
            for x in range(self.x_size):
                part = 0
                if filed:
                    for i in range(start, self.ends[x]):
                        tally[filed[i]] += 1
                    for i in range(start, self.ends[x]):  # a cell's later rows find it cleared, and add 0
                        part += n_log_n(tally[filed[i]])
                        tally[filed[i]] = 0
                    start = self.ends[x]
                else:
                    for i in range(x * self.y_size, (x + 1) * self.y_size):
                        part += n_log_n(tally[i])
                total += part
        return total


cdef uint32_t* zeros(size_t n) except NULL:
    cdef uint32_t* memory = <uint32_t*>PyMem_RawCalloc(n + 1, sizeof(uint32_t))
    if not memory:
        raise MemoryError
    return memory


cdef double expected_term(int64_t a, int64_t b, int64_t rows) noexcept nogil:
    """The mean of n log n, where n is how many of `a` rows are among `b` that are drawn at random.

    That count is hypergeometric. Its probabilities follow from one another by a ratio, so they are summed outwards from
    the likeliest, and no factorial is needed.
    """
    cdef double mean = <double>a * b / rows
    cdef double variance = mean * (rows - a) / rows * (rows - b) / (rows - 1)
    if variance >= NORMAL_VARIANCE:
        return mean * log(mean) + variance / (2 * mean)
    cdef int64_t neither = rows - a - b, lowest = max(0, -neither), highest = min(a, b)
    cdef int64_t mode = max(lowest, min(highest, <int64_t>floor((a + 1.0) * (b + 1.0) / (rows + 2.0)))), n = mode
    cdef double weight = 1, weights = 1, terms = n_log_n(mode)
    while n < highest and weight > NEGLIGIBLE:
        weight *= <double>(a - n) * (b - n) / ((n + 1.0) * (neither + n + 1))
        n += 1
        weights += weight
        terms += weight * n_log_n(n)
    n, weight = mode, 1
    while n > lowest and weight > NEGLIGIBLE:
        weight *= <double>n * (neither + n) / ((a - n + 1.0) * (b - n + 1))
        n -= 1
        weights += weight
        terms += weight * n_log_n(n)
    return terms / weights


def expected_log_sum(const int64_t[:, ::1] x not None, const int64_t[:, ::1] y not None, int64_t rows):
    """The mean of the sum of n log n over all ways to pair the rows of two columns.

    Each column is given as its spectrum: rows of a count, and how many of its values have that count.
    """
    cdef Py_ssize_t i, j
    cdef double part, total = 0
    if x.shape[1] != 2 or y.shape[1] != 2:
        raise ValueError("a spectrum has two columns")
    for i in range(x.shape[0]):
        part = 0
        with nogil:
            for j in range(y.shape[0]):
                if x[i, 0] > 1 and y[j, 0] > 1:  # else n is 0 or 1
                    part += y[j, 1] * expected_term(x[i, 0], y[j, 0], rows)
        total += x[i, 1] * part
        PyErr_CheckSignals()
    return total
