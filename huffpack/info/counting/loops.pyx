"""Loops that count or number symbols. Nothing here imports numpy: callers pass the buffers to fill."""

from math import nan
from numbers import Real

cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport prefetch
from huffpack.core.base.kernels cimport kernel

ctypedef fused index_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

ctypedef fused wide_t:
    uint32_t
    uint64_t

cdef enum:
    STRETCH = 1 << 26  # bytes counted between two looks for Ctrl-C
    AHEAD = 12  # symbols fetched before their turn, since objects lie all over memory
    # Up to these lengths, filling a dict takes less time than setting up arrays.
    FEW_BYTES = 4096
    FEW_OBJECTS = 256
    SHORT_WINDOW = 1024  # below this, clearing and summing the kernel's tables costs more than they save


def byte_counts(const uint8_t[::1] data not None):
    """How often each of the 256 byte values occurs in a contiguous buffer."""
    cdef uint64_t[256] totals
    cdef uint32_t[256] part
    cdef size_t start = 0, size, value, n = data.shape[0]
    memset(totals, 0, sizeof(totals))
    while start < n:
        size = min(n - start, <size_t>STRETCH)
        with nogil:
            memset(part, 0, sizeof(part))
            kernel.histogram(&data[start], size, part)
            for value in range(256):
                totals[value] += part[value]
        start += size
        PyErr_CheckSignals()
    return totals


def count_windows(const uint8_t[::1] data not None, uint32_t window, uint32_t[:, ::1] rows not None):
    """Adds the bytes of the i-th window to rows[i]."""
    cdef size_t row, i, size, n = data.shape[0]
    cdef const uint8_t* source
    cdef uint32_t* tally
    if window == 0 or <size_t>rows.shape[0] != (n + window - 1) // window or rows.shape[1] != 256:
        raise ValueError("there must be one row of 256 counts for each window")
    with nogil:
        for row in range(<size_t>rows.shape[0]):
            source, tally = &data[row * window], &rows[row, 0]
            size = min(n - row * window, <size_t>window)
            if size >= SHORT_WINDOW:
                kernel.histogram(source, size, tally)
            else:
                for i in range(size):
                    tally[source[i]] += 1


def count_range(const index_t[::1] values not None, index_t lowest, wide_t[::1] tally not None):
    """Adds each value to tally[value - lowest]. Values with no place there are left out.

    The subtraction wraps, so a view of signed integers works too.
    """
    cdef size_t i, n = values.shape[0], size = tally.shape[0]
    cdef index_t offset
    with nogil:
        for i in range(n):
            offset = values[i] - lowest
            if offset < size:
                tally[offset] += 1


def count_byte_pairs(const uint8_t[::1] x not None, const uint8_t[::1] y not None, uint32_t[::1] tally not None):
    """Adds each of fewer than 2^32 pairs to tally[256 * x + y]."""
    cdef size_t i, n = x.shape[0]
    if y.shape[0] != x.shape[0] or tally.shape[0] != 1 << 16:
        raise ValueError("there must be as many x as y, and 65,536 counts")
    with nogil:
        for i in range(n):
            tally[<size_t>x[i] << 8 | y[i]] += 1


def append_digits(const index_t[::1] values not None, index_t lowest, uint32_t radix, wide_t[::1] cells not None):
    """Makes value - lowest the new last digit of each cell's number. The subtraction wraps, as in `count_range`.

    A digit that is not below the radix, which is at most 2^31, is an IndexError.
    """
    cdef size_t i, n = min(values.shape[0], cells.shape[0])
    cdef index_t digit, all_bits = 0
    cdef uint32_t room = 0  # negative, as an int32, if any digit is too large; unlike a maximum, it vectorises anywhere
    with nogil:
        for i in range(n):
            digit = values[i] - lowest
            all_bits |= digit
            room |= radix - 1 - <uint32_t>digit
            cells[i] = cells[i] * radix + <uint32_t>digit
    if (<uint64_t>all_bits | room) >> 31:
        raise IndexError("a digit is too large")


cdef inline bint is_nan(object symbol) except -1:
    """NaNs equal nothing, so only as the one object `math.nan` can they be one key."""
    return not isinstance(symbol, (str, int, bytes, tuple)) and isinstance(symbol, Real) and symbol != symbol


cdef dict tally_narrow(const uint8_t* data, size_t n, bint as_text):
    cdef uint32_t[256] tally
    cdef size_t i
    cdef dict result = {}
    memset(tally, 0, sizeof(tally))
    for i in range(n):
        tally[data[i]] += 1
    for i in range(256):
        if tally[i]:
            result[chr(i) if as_text else i] = tally[i]
    return result


def count_short(sequence):
    """The counts of short bytes or text, in ascending order, or of a short list, as a dict; else None."""
    cdef dict result = {}
    cdef PyObject* found
    if type(sequence) is bytes:
        return tally_narrow(sequence, len(sequence), False) if len(sequence) <= FEW_BYTES else None
    if type(sequence) is str and PyUnicode_KIND(sequence) == 1 and len(sequence) <= FEW_BYTES:
        return tally_narrow(<const uint8_t*>PyUnicode_DATA(sequence), len(sequence), True)
    if type(sequence) is str and len(sequence) <= FEW_OBJECTS:
        sequence = sorted(sequence)
    if type(sequence) not in (list, tuple) or len(sequence) > FEW_OBJECTS:
        return None
    for symbol in sequence:
        if is_nan(symbol):
            symbol = nan
        found = PyDict_GetItemWithError(result, symbol)
        result[symbol] = <object>found + 1 if found else 1
    return result


@cython.critical_section
def number_symbols(list symbols not None, dict numbers not None, uint32_t[::1] out not None, bint grow):
    """Writes numbers[symbol] for each symbol. A new one gets the next free number if `numbers` may grow, else 0."""
    cdef Py_ssize_t i = 0
    cdef PyObject* found
    while i < min(len(symbols), out.shape[0]):  # a symbol's __hash__ may shorten the list
        if i + AHEAD < len(symbols):
            prefetch(PyList_GET_ITEM(symbols, i + AHEAD))
        symbol = symbols[i]
        found = PyDict_GetItemWithError(numbers, symbol)
        if not found and is_nan(symbol):
            symbol = nan
            found = PyDict_GetItemWithError(numbers, symbol)
        if found:
            out[i] = <object>found
        elif grow:
            out[i] = numbers[symbol] = len(numbers)
        else:
            out[i] = 0
        i += 1
