# What a method is given, and how it reaches the lists inside its own.
#
# The table of methods imports the methods, so they call back into it through a pointer, which each list carries.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from huffpack.core.base.bits cimport store64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.payload cimport Reader, Writer, describe, take_description
from huffpack.core.elements.format cimport AS_BYTES, EXCEPTIONS, WINDOW, ElementLayout, ListMethod


cdef enum:
    FEW = 12  # elements, below which no method repays its fields

    # Sets of methods, with a bit for each ListMethod.
    ALL_METHODS = -1
    BASIC_METHODS = 1 << AS_BYTES | 1 << WINDOW | 1 << EXCEPTIONS  # they need no search, so any list may use them

# What became of an attempt to store a list by one method.
cdef enum Outcome:
    NO_ROOM  # the payload would pass its limit, so the whole block is stored another way
    WRITTEN
    DECLINED  # the method does not suit the list, and nothing was written

cdef struct ListEncoder:
    Writer* sink
    const uint8_t* limit  # of the payload
    const uint8_t* src
    size_t n
    ElementLayout layout
    int level  # how many lists lie around this one
    int effort  # the level of compression that was asked for, 0 to 9
    int tries  # the set of methods that are still worth trying
    uint8_t* scratch
    bint (*by_any_method)(const ListEncoder*) noexcept nogil

cdef struct ListDecoder:
    Reader* source
    uint8_t* dst
    size_t n
    unsigned width
    int level
    bint in_lookup
    uint8_t* scratch
    bint (*by_any_method)(const ListDecoder*) noexcept nogil


cdef bint put_raw(const ListEncoder* this, const uint8_t* src, size_t size) noexcept nogil
cdef bint put_stream(const ListEncoder* this, const uint8_t* src, size_t n) noexcept nogil
cdef bint put_guided(const ListEncoder* this, const uint8_t* src, const uint8_t* classes, size_t n,
                     unsigned count) noexcept nogil
cdef bint put_bytes(ListEncoder this) noexcept nogil
cdef bint decode_bytes(ListDecoder this) noexcept nogil


cdef inline Outcome outcome(bint fitted) noexcept nogil:
    return WRITTEN if fitted else NO_ROOM


cdef inline bint put_list(ListEncoder inner) noexcept nogil:
    return inner.by_any_method(&inner)


# A list of integers, with one for each element of `outer`.
cdef inline ListEncoder derived(ListEncoder outer, const uint8_t* src, int tries) noexcept nogil:
    outer.src = src
    outer.layout.mantissa = 0
    outer.tries &= tries
    outer.level += 1
    return outer


# A list of some of the elements, which has no rows or channels.
cdef inline ListEncoder selection(ListEncoder outer, const uint8_t* src, size_t n, int tries) noexcept nogil:
    outer.src, outer.n = src, n
    outer.layout.channels = 1
    outer.layout.row = outer.layout.plane = 0
    outer.tries &= tries
    outer.level += 1
    return outer


cdef inline bint has_room(const ListEncoder* this, size_t size) noexcept nogil:
    return <Py_ssize_t>size <= this.limit - this.sink.at


cdef inline bint put_field(const ListEncoder* this, uint64_t value, size_t size) noexcept nogil:
    if not has_room(this, size):
        return False
    store64(this.sink.at, value)
    describe(this.sink, size)
    return True


cdef inline bint put_method(const ListEncoder* this, ListMethod method, uint64_t field, size_t size) noexcept nogil:
    return put_field(this, method, 1) and put_field(this, field, size)


cdef inline void describe_table(Writer* sink, const uint8_t* table, size_t size) noexcept nogil:
    sink.description = kernel.crc32c(sink.description, table, size)


cdef inline bint read_field(Reader* source, size_t size, uint64_t* value) noexcept nogil:
    cdef const uint8_t* field = take_description(source, size)
    value[0] = 0
    if field:
        memcpy(value, field, size)
    return field != NULL


cdef inline bint decode_inner(ListDecoder outer, uint8_t* dst, size_t n) noexcept nogil:
    outer.dst, outer.n = dst, n
    outer.level += 1
    return outer.by_any_method(&outer)


# A table counts as description once it is decoded, so that even an entry that nothing uses is checked.
cdef inline void check_table(Reader* source, const uint8_t* table, size_t size) noexcept nogil:
    source.description = kernel.crc32c(source.description, table, size)
