"""Takes the layout of a .npy file from its header, which knows better than any sample.

It reads only what numpy itself writes for a plain dtype. Any other file is searched as usual, and a header that lies
costs only size.
"""

from libc.stdio cimport sscanf
from libc.stdlib cimport strtoull
from libc.string cimport memcmp, memcpy, memset, strchr, strstr

from huffpack.core.base.bits cimport load16, load32
from huffpack.core.elements.block cimport LONGEST_LEAD
from huffpack.core.elements.layouts cimport set_shape, set_type


cdef enum:
    LONGEST_HEADER = LONGEST_LEAD  # it is stored before the first element of a block
    PREFIX_SIZE = 12
    LONG_ROW = 1 << 13  # bytes
    FEW_ROWS = 1024
    MOST_AXES = 32
    LEAST_TRUSTED = 4096  # bytes. With fewer, coding them together with their header may be shorter


cdef size_t read_shape(const char* text, uint64_t* shape) noexcept nogil:
    """Returns the number of axes, which it puts in the order of the memory, slowest first."""
    cdef const char* at = strstr(text, "'shape': (")
    cdef char* end
    cdef size_t i, axes = 0
    if at:
        at = strchr(at, b"(") + 1
    while at and axes < MOST_AXES and at[0] != b")":
        shape[axes] = strtoull(at, &end, 10)
        axes += 1
        at = end + 1 if end[0] == b"," else NULL
    for i in range(axes // 2 if strstr(text, "'fortran_order': True") else 0):
        shape[i], shape[axes - 1 - i] = shape[axes - 1 - i], shape[i]
    return axes


cdef StatedArray read_npy_header(const uint8_t* src, size_t size) noexcept nogil:
    cdef StatedArray array
    cdef char text[LONGEST_HEADER + 1]  # a copy, since the bytes may change meanwhile
    cdef uint64_t shape[MOST_AXES]
    cdef char order, kind
    cdef unsigned item_size
    memset(&array, 0, sizeof(array))
    if size <= LONGEST_HEADER or memcmp(src, b"\x93NUMPY", 6):
        return array
    memcpy(text, src, LONGEST_HEADER)
    cdef const char* entries = text + (PREFIX_SIZE - 2 if text[6] == 1 else PREFIX_SIZE)
    array.start = entries - text + <uint64_t>(load16(text + 8) if text[6] == 1 else load32(text + 8))
    if array.start > LONGEST_HEADER:
        return array
    text[array.start] = 0
    if sscanf(entries, "{'descr': '%c%c%3u", &order, &kind, &item_size) != 3 or not 0 < item_size < 1000:
        return array
    item_size *= 4 if kind == b"U" else 1
    cdef size_t i, axes = read_shape(entries, shape)
    set_type(&array.layout, order, kind, item_size)
    set_shape(&array.layout, shape, axes)
    array.end = item_size
    for i in range(axes):
        array.end *= shape[i]
    array.end += array.start
    return array


cdef inline size_t to_next(const StatedArray* array, uint64_t position, size_t step) noexcept nogil:
    """The bytes from this position of the file to the next whole element, pixel or row."""
    return (step - (position - array.start) % step) % step if position else array.start


cdef size_t stated_parts(const StatedArray* array, uint64_t position, size_t size, Part* parts) noexcept nogil:
    """Covers bytes of the file that reach past its header, and returns with how many parts.

    A few long rows may be the columns of a table in Fortran order, so the rest of one gets a part of its own.
    """
    cdef size_t pixel = array.layout.width * array.layout.channels, row = array.layout.width * array.layout.row
    memset(parts, 0, sizeof(Part))
    parts.size, parts.layout, parts.plain_size = size, array.layout, size if size >= LEAST_TRUSTED else 0
    parts.is_stated = True
    parts.lead = to_next(array, position, pixel if pixel <= LONGEST_HEADER else array.layout.width)
    cdef bint may_be_table = array.layout.mantissa and row >= LONG_ROW and array.end - array.start <= FEW_ROWS * row
    cdef size_t rest = to_next(array, position, row) if may_be_table else 0
    if rest <= LONGEST_HEADER or rest + LEAST_TRUSTED > size:
        parts.lead = rest if 0 < rest <= LONGEST_HEADER else parts.lead
        return 1
    parts[1] = parts[0]
    parts[0].size, parts[1].start, parts[1].size, parts[1].lead = rest, rest, size - rest, 0
    return 2
