"""Memory for the core's bit sinks and sources.

Inside, bits always run from the top of each byte. The other order is the same bytes mirrored, on the way in or out.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Calloc, PyMem_Free, PyMem_Realloc
from cpython.object cimport PyObject_TypeCheck, PyTypeObject
from libc.string cimport memcpy

from huffpack.codes.loops.bitio cimport SINK_SLACK, STEP_BITS, flush_bits, mirror_bytes, peek_bits, put_bits, top_bits
from huffpack.core.base.bits cimport load64, store64
from huffpack.core.base.memory cimport Output, own_view

import bitarray as bitarray_module

from huffpack.errors import TruncatedError

cdef object bitarray = bitarray_module.bitarray


@cython.final
@cython.freelist(4)
cdef class OutBits:
    """A growing run of bits, or of plain bytes. It is always flushed between calls."""

    def __cinit__(self):
        self.start = self.sink.out = <uint8_t*>self.small
        self.capacity = sizeof(self.small)

    def __dealloc__(self):
        if self.start != <uint8_t*>self.small:
            PyMem_Free(self.start)

    def __getbuffer__(self, Py_buffer* view, int flags):
        """Only a finished output is handed to Python."""
        PyBuffer_FillInfo(view, self, self.start, whole_bytes(self), True, flags)

    cdef int reserve(self, size_t size) except -1:
        """Makes room for `size` more bytes, and for the slack that the core's loops need after them."""
        cdef size_t filled = whole_bytes(self)
        cdef size_t capacity = filled + size + SINK_SLACK + 1
        if capacity <= self.capacity:
            return 0
        capacity = max(capacity, self.capacity + self.capacity // 2)
        cdef bint was_small = self.start == <uint8_t*>self.small
        cdef uint8_t* start = <uint8_t*>PyMem_Realloc(NULL if was_small else self.start, capacity)
        if not start:
            raise MemoryError
        if was_small:
            memcpy(start, self.small, filled + 1)
        self.start, self.sink.out, self.capacity = start, start + filled, capacity
        return 0

    cdef int put(self, uint64_t value, unsigned count) except -1:
        """Appends the lowest bits of a value, 1 to STEP_BITS of them, highest first."""
        self.reserve(8)
        put_bits(&self.sink, value << (64 - count), count)
        flush_bits(&self.sink)
        return 0

    cdef int append(self, const uint8_t* data, uint64_t count) except -1:
        """Appends the first `count` bits of data."""
        cdef BitSource source = BitSource(data, 0, count)
        cdef unsigned step
        self.reserve(count // 8 + 1)
        cdef BitSink sink = self.sink
        while source.position < count:
            step = <unsigned>min(count - source.position, <uint64_t>STEP_BITS)
            put_bits(&sink, top_bits(peek_bits(&source, source.position), step), step)
            flush_bits(&sink)
            source.position += step
        self.sink = sink
        return 0

    cdef int pad(self, bint ones) except -1:
        if self.sink.used:
            self.put(255 if ones else 0, 8 - self.sink.used)
        return 0

    cdef bytes to_bytes(self):
        cdef size_t size = (bit_count(self) + 7) // 8
        if size < PER_CALL:
            return PyBytes_FromStringAndSize(<char*>self.start, size)
        cdef Output result = Output(size)
        memcpy(result.start, self.start, size)
        return result.finish(size)

    cdef object to_bitarray(self):
        cdef Py_buffer view
        bits = bitarray(bit_count(self), "big")
        PyObject_GetBuffer(bits, &view, PyBUF_WRITABLE)
        if view.len:
            memcpy(view.buf, self.start, view.len)
        PyBuffer_Release(&view)
        return bits


@cython.final
@cython.freelist(4)
cdef class InBits:
    """Keeps the memory of `source` alive, and its owner from resizing it."""

    def __dealloc__(self):
        PyBuffer_Release(&self.view)


cdef void* allocate(size_t count, size_t size) except NULL:
    """Zeroed memory, for PyMem_Free."""
    cdef void* memory = PyMem_Calloc(count, size)
    if not memory:
        raise MemoryError
    return memory


cdef bint is_bitarray(object data) noexcept:
    return PyObject_TypeCheck(data, <PyTypeObject*>bitarray)


cdef InBits open_bytes(object data, bint lowest_first):
    cdef InBits opened = InBits.__new__(InBits)
    try:
        PyObject_GetBuffer(data, &opened.view, PyBUF_SIMPLE)
    except (BufferError, ValueError):  # it has strides
        PyObject_GetBuffer(own_view(data).tobytes(), &opened.view, PyBUF_SIMPLE)
    opened.source = BitSource(<const uint8_t*>opened.view.buf, 0, 8 * <uint64_t>opened.view.len)
    if lowest_first:
        opened.mirror = mirrored(opened.source.data, opened.view.len)
        opened.source.data = <const uint8_t*>PyBytes_AS_STRING(opened.mirror)
    return opened


cdef InBits open_bitarray(object bits):
    cdef InBits opened = open_bytes(bits, <str?>bits.endian == "little")
    opened.source.end = min(opened.source.end, <uint64_t>len(bits))
    return opened


cdef bytes mirrored(const uint8_t* data, size_t size):
    """The bytes with the bits of each in reverse."""
    cdef bytes result = PyBytes_FromStringAndSize(NULL, size)
    cdef uint8_t* out = <uint8_t*>PyBytes_AS_STRING(result)
    cdef size_t i
    for i in range(size // 8):
        store64(out + 8 * i, mirror_bytes(load64(data + 8 * i)))
    for i in range(size - size % 8, size):
        out[i] = <uint8_t>mirror_bytes(data[i])
    return result


cdef int require(const BitSource* source, uint64_t count) except -1:
    if count > source.end - source.position:
        raise TruncatedError(
            f"the bits end at bit {source.end}, inside a field of {count} bits that starts at bit {source.position}"
        )
    return 0


cdef uint64_t take(BitSource* source, unsigned count) except? 0xFFFFFFFFFFFFFFFFULL:
    """Reads a number of 1 to STEP_BITS bits, highest first."""
    require(source, count)
    source.position += count
    return peek_bits(source, source.position - count) >> (64 - count)


cdef bytes take_bytes(BitSource* source, uint64_t count):
    """Reads `count` bits as bytes, the last of them padded with zeros."""
    require(source, count)
    cdef OutBits output = OutBits.__new__(OutBits)
    cdef unsigned head = <unsigned>min(count, (8 - source.position % 8) % 8)
    if head:
        output.put(take(source, head), head)
    output.append(source.data + source.position // 8, count - head)
    source.position += count - head
    return output.to_bytes()
