# Cython's view of huffpack.h, which has the contracts. Put huffpack.get_include() on both include paths.

from libc.stdint cimport uint64_t


cdef extern from "huffpack.h":
    enum:
        HUFFPACK_API_VERSION
    const char* HUFFPACK_CAPSULE

    ctypedef enum huffpack_status:
        HUFFPACK_OK
        HUFFPACK_TRUNCATED
        HUFFPACK_DAMAGED
        HUFFPACK_NEWER
        HUFFPACK_NO_ROOM
        HUFFPACK_NO_MEMORY
        HUFFPACK_BAD_ARGUMENT
        HUFFPACK_NEEDS_BASE

    ctypedef struct huffpack_context

    ctypedef struct huffpack_api:
        unsigned version
        huffpack_context* (*new_context)() noexcept nogil
        void (*free_context)(huffpack_context* context) noexcept nogil
        size_t (*compress_bound)(size_t size) noexcept nogil
        huffpack_status (*compress)(huffpack_context* context, const void* src, size_t size, int order, void* dst,
                                    size_t capacity, size_t* written) noexcept nogil
        huffpack_status (*decompressed_size)(const void* src, size_t size, uint64_t* original_size) noexcept nogil
        huffpack_status (*decompress)(huffpack_context* context, const void* src, size_t size, void* dst,
                                      size_t capacity, size_t* written) noexcept nogil
        const char* (*describe)(huffpack_status status) noexcept nogil
        huffpack_status (*compress_at_level)(huffpack_context* context, const void* src, size_t size, int order,
                                             int level, void* dst, size_t capacity, size_t* written) noexcept nogil
        const char* (*needed_base)(const void* src, size_t size, size_t* length) noexcept nogil

    const huffpack_api* huffpack_import() except NULL
