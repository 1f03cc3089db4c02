from libc.stdint cimport uint8_t

from huffpack.core.base.payload cimport Workspace


cdef extern from * nogil:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #define prefer_huge_pages(start, n) (void)madvise((void *)((uintptr_t)(start) & ~(uintptr_t)4095), n, MADV_HUGEPAGE)
    #else
    #define prefer_huge_pages(start, n) (void)0
    #endif
    """
    void prefer_huge_pages(void* start, size_t n)

cdef enum:
    WORTH_RELEASING_GIL = 1 << 15  # bytes; below this, winning the GIL back could take far longer than the work


cdef Workspace borrow_workspace() noexcept
cdef void return_workspace(Workspace workspace) noexcept
cpdef object own_view(object data)
cdef View read_view(object data)
cdef View write_view(object data)


cdef class View:
    cdef Py_buffer buffer
    cdef uint8_t* start
    cdef size_t size

    cdef bint is_live(self) noexcept


cdef class Output:
    cdef void* result
    cdef uint8_t* start
    cdef size_t capacity
    cdef Py_ssize_t exports

    cpdef bytes finish(self, size_t n)
