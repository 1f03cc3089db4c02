"""Memory for the codec. At gigabytes a second a page fault costs more than the coding of its page, so scratch memory
is kept between calls, and results are written in place, on huge pages where the system offers them.

Free-threaded Python counts the views and slices of one memoryview without a lock (python/cpython#155606). If two
threads make or drop them at once, the buffer can be released while it is in use. `own_view` and `in_turn` prevent that.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBUF_WRITABLE, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.ref cimport Py_INCREF, Py_XDECREF, PyObject
from libc.stdlib cimport free
from libc.string cimport memcpy


cdef extern from *:
    """
    #ifdef Py_GIL_DISABLED
    #define FREE_THREADED 1
    #else
    #define FREE_THREADED 0
    #endif
    """
    const bint FREE_THREADED
    object PyPickleBuffer_FromObject(object data)
    PyObject* PyMemoryView_GET_BASE(object view)
    int _PyBytes_Resize(PyObject** string, Py_ssize_t n) except -1

cdef enum:
    MAX_IDLE = 16
    HUGE_ENOUGH = 1 << 22
    ALWAYS_RECYCLED = 1 << 16
    MAX_RECYCLED = 1 << 25

cdef object lock = object()  # for critical sections over the next three
cdef Workspace idle[MAX_IDLE]
cdef int idle_count = 0
cdef size_t largest_freed = 0


cdef Workspace borrow_workspace() noexcept:
    global idle_count
    with cython.critical_section(lock):
        if idle_count:
            idle_count -= 1
            return idle[idle_count]
    return Workspace(NULL, 0)


cdef void return_workspace(Workspace workspace) noexcept:
    global idle_count
    with cython.critical_section(lock):
        if idle_count < MAX_IDLE:
            idle[idle_count] = workspace
            idle_count += 1
            return
    free(workspace.memory)


cpdef object own_view(object data):
    """memoryview(data), whose slices are counted apart from those that other threads take of `data`."""
    if FREE_THREADED and type(data) is memoryview:
        data = PyPickleBuffer_FromObject(data)
    return memoryview(data)


def in_turn(group, function, *arguments):
    """Calls the function. Threads of one `group`, which is any object, take turns in it as they would under the GIL:
    one runs Python code at a time, until it waits or enters a `nogil` block. So they may share memoryviews.
    """
    with cython.critical_section(group):
        return function(*arguments)


@cython.freelist(8)
cdef class View:
    """Holds a contiguous buffer while it lives. A typed memoryview would slow every start-up and every small call."""

    def __dealloc__(self):
        PyBuffer_Release(&self.buffer)

    cdef bint is_live(self) noexcept:
        """Whether someone else could write to it. Being read-only proves nothing: a mapped file is, to us."""
        cdef PyObject* owner = <PyObject*>self.buffer.obj
        while owner and type(<object>owner) is memoryview:
            owner = PyMemoryView_GET_BASE(<object>owner)
        return not owner or (type(<object>owner) is not bytes and type(<object>owner) is not Output)


cdef View view_of(object data, int flags):
    cdef View view = View.__new__(View)
    PyObject_GetBuffer(data, &view.buffer, flags)
    view.start, view.size = <uint8_t*>view.buffer.buf, view.buffer.len
    return view


cdef View read_view(object data):
    return view_of(data, PyBUF_SIMPLE)


cdef View write_view(object data):
    return view_of(data, PyBUF_WRITABLE)


def overlap(first, second):
    """Whether two contiguous buffers share memory."""
    cdef View a = read_view(first), b = read_view(second)
    return max(a.start, b.start) < min(a.start + a.size, b.start + b.size)


def copy_into(out, size_t offset, data):
    """out[offset:offset + len(data)] = data, without the GIL."""
    cdef View target = write_view(out), source = read_view(data)
    if offset > target.size or source.size > target.size - offset:
        raise ValueError("the copy does not fit")
    with nogil:
        memcpy(target.start + offset, source.start, source.size)


cdef int let_allocator_recycle(size_t size) except -1:
    """glibc maps fresh pages for any request larger than the largest block that it has seen freed, up to 32 MiB. A
    compressed result shrinks before it is freed, so every call would fault all its pages in anew, at a third of the
    speed. Freeing one untouched block of the full size ends that.
    """
    global largest_freed
    if ALWAYS_RECYCLED < size < MAX_RECYCLED:
        with cython.critical_section(lock):
            if largest_freed < size:
                largest_freed = size
                PyBytes_FromStringAndSize(NULL, size + 4096)
    return 0


cdef class Output:
    """An uninitialised, writable buffer that becomes a bytes object without a copy."""

    def __cinit__(self, size_t capacity):
        let_allocator_recycle(capacity)
        cdef bytes result = PyBytes_FromStringAndSize(NULL, capacity)
        Py_INCREF(result)
        self.result = <PyObject*>result
        self.start = <uint8_t*>PyBytes_AS_STRING(result)
        self.capacity = capacity
        if capacity >= HUGE_ENOUGH:
            prefer_huge_pages(self.start, capacity + 4096)

    def __dealloc__(self):
        Py_XDECREF(<PyObject*>self.result)

    @cython.critical_section
    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.start, self.capacity, False, flags)
        self.exports += 1

    @cython.critical_section
    def __releasebuffer__(self, Py_buffer* view):
        self.exports -= 1

    cpdef bytes finish(self, size_t n):
        """The first n bytes. All views must have been released; the buffer is empty afterwards."""
        if self.exports or n > self.capacity or not self.result:
            raise BufferError("the output is still in use, too short, or already finished")
        self.capacity = 0
        _PyBytes_Resize(<PyObject**>&self.result, n)
        cdef bytes result = <bytes>self.result
        Py_XDECREF(<PyObject*>self.result)
        self.result = NULL
        return result
