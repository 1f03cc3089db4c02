# cython: freethreading_compatible=True
"""A tiny extension that uses the native interface, as another project would."""

from libc.stdint cimport uint64_t

from huffpack_api cimport HUFFPACK_OK, huffpack_api, huffpack_context, huffpack_import, huffpack_status


cdef const huffpack_api* api = huffpack_import()


cdef int check(huffpack_status status) except -1:
    if status != HUFFPACK_OK:
        raise ValueError(<int>status, api.describe(status).decode())
    return 0


def compress(bytes data, int order=0, Py_ssize_t shortfall=0):
    cdef const char* src = data
    cdef size_t size = len(data), capacity = api.compress_bound(size) - shortfall, written = 0
    cdef bytearray out = bytearray(capacity)
    cdef char* dst = out
    cdef huffpack_context* context
    cdef huffpack_status status
    with nogil:
        context = api.new_context()
        status = api.compress(context, src, size, order, dst, capacity, &written)
        api.free_context(context)
    check(status)
    return bytes(out[:written])


def compress_at_level(const unsigned char[::1] data, int level, int order=0):
    cdef size_t size = len(data), capacity = api.compress_bound(size), written = 0
    cdef bytearray out = bytearray(capacity)
    cdef char* dst = out
    cdef huffpack_status status
    with nogil:
        status = api.compress_at_level(NULL, &data[0], size, order, level, dst, capacity, &written)
    check(status)
    return bytes(out[:written])


def decompress(bytes data, Py_ssize_t shortfall=0):
    cdef const char* src = data
    cdef size_t size = len(data), written = 0
    cdef uint64_t original_size = 0
    check(api.decompressed_size(src, size, &original_size))
    cdef size_t capacity = original_size - shortfall
    cdef bytearray out = bytearray(capacity)
    cdef char* dst = out
    cdef huffpack_status status
    with nogil:
        status = api.decompress(NULL, src, size, dst, capacity, &written)
    check(status)
    return bytes(out[:written])


def needed_base(bytes data):
    cdef size_t length = 0
    cdef const char* text = api.needed_base(<const char*>data, len(data), &length)
    return text[:length] if text else None
