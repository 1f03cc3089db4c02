"""Counts the bytes that follow each context of one or two bytes, without hashing.

A context gets its row of 256 counts when it first occurs, so text needs about a megabyte and nothing needs more than
64. Counts have 32 bits, and the rare one that wraps leaves its carry in a dictionary.
"""

from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef class ByteSuccessors:
    cdef uint32_t** rows  # by context; NULL until it occurs
    cdef dict carries  # context -> the bytes whose count wrapped, once for each time
    cdef readonly size_t order
    cdef size_t mask, context
    cdef size_t known  # how many bytes of the context have been seen

    def __cinit__(self, size_t order):
        if not 1 <= order <= 2:
            raise ValueError("the order must be 1 or 2")
        self.order, self.mask, self.carries = order, (1 << 8 * order) - 1, {}
        self.rows = <uint32_t**>PyMem_RawCalloc(self.mask + 1, sizeof(uint32_t*))
        if not self.rows:
            raise MemoryError

    def __dealloc__(self):
        cdef size_t context
        if self.rows:
            for context in range(self.mask + 1):
                if self.rows[context]:
                    PyMem_RawFree(self.rows[context])
        PyMem_RawFree(self.rows)

    def restart(self):
        """Forgets the context, but not the counts."""
        self.known = 0

    def update(self, const uint8_t[::1] data not None):
        cdef size_t i, start = 0, n = data.shape[0], context = self.context, mask = self.mask
        cdef uint32_t** rows = self.rows
        cdef uint32_t* row
        cdef uint8_t byte
        while self.known < self.order and start < n:
            context = context << 8 | data[start]
            self.known += 1
            start += 1
        for i in range(start, n):
            byte, row = data[i], rows[context & mask]
            if not row:
                row = self.new_row(context & mask)
            row[byte] += 1
            if row[byte] == 0:
                self.carry(context & mask, byte)
            context = context << 8 | byte
        self.context = context

    cdef uint32_t* new_row(self, size_t context) except NULL:
        self.rows[context] = <uint32_t*>PyMem_RawCalloc(256, sizeof(uint32_t))
        if not self.rows[context]:
            raise MemoryError
        return self.rows[context]

    cdef int carry(self, size_t context, uint8_t byte) except -1:
        self.carries.setdefault(context, []).append(byte)
        return 0

    def contexts(self):
        """The contexts that have occurred."""
        cdef size_t context
        return [context for context in range(self.mask + 1) if self.rows[context]]

    def copy_rows(self, list contexts not None, uint64_t[:, ::1] out not None):
        """Writes the counts after each of these contexts, which must have occurred."""
        cdef size_t context, byte
        cdef Py_ssize_t i
        if out.shape[0] != len(contexts) or out.shape[1] != 256:
            raise ValueError("there must be one row of 256 counts for each context")
        for i in range(out.shape[0]):
            context = contexts[i]
            if context > self.mask or not self.rows[context]:
                raise KeyError(context)
            for byte in range(256):
                out[i, byte] = self.rows[context][byte]
            for byte in self.carries.get(context, ()):
                out[i, byte] += 1ULL << 32
