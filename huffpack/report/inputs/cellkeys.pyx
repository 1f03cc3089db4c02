"""Splits CSV text into cells, and gives a 64-bit key for each in place of its text.

A cell of up to 7 bytes is its own key, and the empty cell is 0. A longer one is hashed, so two of them are taken for
one with a chance of 2^-63. Spaces around a cell, and its quotes, are no part of it.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy

from huffpack.core.base.bits cimport load64, lowest_bit

cdef enum:
    WORD = 8  # bytes that are read at a time, so the text has this margin after it
    TAB = 0x09
    NEWLINE = 0x0A
    SPACE = 0x20
    QUOTE = 0x22
    COMMENT = 0x23  # the sign #

cdef enum Outcome:
    WHOLE
    UNFINISHED  # the text ends inside quotes
    STRAY_QUOTE
    TOO_WIDE

cdef uint64_t ONES = 0x0101010101010101ULL

cdef struct Cell:
    const uint8_t* start
    const uint8_t* stop
    const uint8_t* separator  # the delimiter or line end after it


cdef inline uint64_t mixed(uint64_t x) noexcept nogil:
    x = (x ^ x >> 32) * 0x9E3779B97F4A7C15ULL
    x = (x ^ x >> 29) * 0xD6E8FEB86659FD93ULL
    return x ^ x >> 32


cdef inline bint is_space(uint8_t byte) noexcept nogil:
    return byte == SPACE or byte == TAB


cdef inline uint64_t key_of(const uint8_t* start, const uint8_t* stop) noexcept nogil:
    while start < stop and is_space(start[0]):
        start += 1
    while start < stop and is_space((stop - 1)[0]):
        stop -= 1
    cdef uint64_t key, size = stop - start
    if size < WORD:
        return load64(start) & (1ULL << 8 * size) - 1 | size << 56
    key = mixed(size)
    while stop - start > WORD:
        key = mixed(key ^ load64(start))
        start += WORD
    return mixed(key ^ load64(stop - WORD)) | 1ULL << 63


cdef inline const uint8_t* next_separator(const uint8_t* at, uint8_t delimiter) noexcept nogil:
    """A word at a time. Subtracting 1 from each byte sets the top bit of the first that is 0."""
    cdef uint64_t a, b, found
    while True:
        a, b = load64(at) ^ ONES * delimiter, load64(at) ^ ONES * NEWLINE
        found = ((a - ONES) & ~a | (b - ONES) & ~b) & ONES << 7
        if found:
            return at + lowest_bit(found) // 8
        at += WORD


cdef inline const uint8_t* after_spaces(const uint8_t* at) noexcept nogil:
    while at[0] == SPACE:
        at += 1
    return at


cdef class CellKeys:
    """Fills two arrays, with a row for each column of the table, with the high and the low halves of the keys.

    Blank rows and lines of `#` comments are left out. A row with too few cells gets empty ones. In a table of one
    column, `""` is no blank row: that is how pandas and the csv module write a missing value.
    """

    cdef uint32_t[:, ::1] high, low
    cdef uint8_t delimiter
    cdef uint8_t[::1] text, unquoted
    cdef const uint8_t* end
    cdef size_t breaks  # the line ends inside the quotes of the current row
    cdef readonly size_t position
    """The offset in the text of the next row."""
    cdef readonly size_t line
    """The number of its line."""
    cdef readonly size_t short_rows, comments
    cdef readonly size_t empty_rows
    """The blank rows that have all their cells, and so may be observations in which every value is missing."""
    cdef public size_t rows
    """How many the arrays hold. Set it to 0 once they have been used."""

    def __cinit__(self, uint32_t[:, ::1] high not None, uint32_t[:, ::1] low not None, uint8_t delimiter, size_t line):
        if high.shape[0] != low.shape[0] or high.shape[1] != low.shape[1] or not high.shape[0]:
            raise ValueError("the arrays must have one shape, with at least one column")
        self.high, self.low, self.delimiter, self.line = high, low, delimiter, line
        self.load(b"")

    def load(self, bytes text not None):
        """Takes UTF-8 in which every line ends with LF, in place of the text before."""
        cdef size_t size = len(text)
        if size and not text.endswith(b"\n"):
            raise ValueError("the text must be whole lines")
        self.text, self.unquoted = bytearray(size + WORD), bytearray(size + WORD)
        memcpy(&self.text[0], <const char*>text, size)
        self.position, self.end = 0, &self.text[0] + size

    def split(self, Py_ssize_t stop):
        """Reads the rows that start before `stop`, until the arrays are full or a row is unfinished."""
        cdef Outcome outcome = WHOLE
        stop = min(stop, self.end - &self.text[0])
        with nogil:
            while outcome == WHOLE and <Py_ssize_t>self.position < stop and self.rows < <size_t>self.high.shape[1]:
                outcome = self.read_row()
        if outcome == STRAY_QUOTE:
            raise ValueError(f'line {self.line}: the quotes do not pair; inside quotes, write a quote as ""')
        if outcome == TOO_WIDE:
            raise ValueError(
                f"line {self.line}: there are more than {self.high.shape[0]} cells; "
                "put a cell that holds the delimiter in quotes, or name the `delimiter` or the line of the `header`"
            )

    cdef inline Outcome read_row(self) noexcept nogil:
        cdef const uint8_t* first = &self.text[0] + self.position
        cdef const uint8_t* at = first
        cdef size_t column = 0, width = self.high.shape[0], row = self.rows
        cdef uint64_t key, any_key = 0
        cdef Outcome outcome
        cdef Cell cell
        self.breaks = 0
        while True:
            cell.start = at = after_spaces(at)
            if at[0] != QUOTE:
                cell.stop = cell.separator = next_separator(at, self.delimiter)
            else:
                outcome = self.read_quoted(at, &cell)
                if outcome != WHOLE:
                    return outcome
            key, at = key_of(cell.start, cell.stop), cell.separator + 1
            any_key |= key
            if column < width:
                self.high[column, row], self.low[column, row] = key >> 32, <uint32_t>key
            elif key:
                return TOO_WIDE
            column += 1
            if cell.separator[0] == NEWLINE:
                break
        self.position, self.line = at - &self.text[0], self.line + self.breaks + 1
        if column == 1 < width and first[0] == COMMENT:
            self.comments += 1
        elif any_key or (width == 1 and first[0] == QUOTE):
            self.rows += 1
            self.short_rows += column < width
            while column < width:
                self.high[column, row] = self.low[column, row] = 0
                column += 1
        else:
            self.empty_rows += column == width > 1
        return WHOLE

    cdef Outcome read_quoted(self, const uint8_t* opening, Cell* cell) noexcept nogil:
        cdef const uint8_t* at = opening + 1
        cdef uint8_t* out = &self.unquoted[0]
        cdef size_t breaks = 0
        while at < self.end and not (at[0] == QUOTE and at[1] != QUOTE):
            breaks += at[0] == NEWLINE
            out[0] = at[0]
            out += 1
            at += 1 + (at[0] == QUOTE)
        if at >= self.end:
            return UNFINISHED
        cell.start, cell.stop, cell.separator = &self.unquoted[0], out, after_spaces(at + 1)
        self.breaks += breaks
        if cell.separator[0] == self.delimiter or cell.separator[0] == NEWLINE:
            return WHOLE
        if breaks or memchr(opening, self.delimiter, at - opening):
            return STRAY_QUOTE
        # As in `"Heroes" live`, the quotes are part of a cell that nobody escaped.
        cell.start = opening
        cell.stop = cell.separator = next_separator(at, self.delimiter)
        return WHOLE
