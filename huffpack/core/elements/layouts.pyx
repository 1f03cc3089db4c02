"""Works out the layout of an array's elements from its type and its shape."""

from huffpack.core.base.bits cimport lowest_bit


cdef enum:
    MAX_CHANNELS = 255
    SHORT_AXIS = 16  # a last axis of at most this length is taken for the channels of a pixel or the columns of a table
    LONGEST_ROW = 1 << 20
    LAST_AXES = 3  # those that are longer than 1 and matter: the channels, the columns and the rows


cdef void set_type(ElementLayout* layout, char order, char kind, uint64_t size) noexcept nogil:
    """By numpy's letters, with "B" for bfloat16. An item of `size` bytes may be several elements, such as letters."""
    cdef uint64_t part = size // 2 if kind == b"c" else 4 if kind == b"U" else size
    layout.width = 1 if kind in b"SV" else 1 << lowest_bit(part | 8)
    layout.mantissa = 7 if kind == b"B" and size == 2 else 0
    if kind in b"fc":
        layout.mantissa = 10 if part == 2 else 23 if part == 4 else 52 if part == 8 else 0
    layout.swapped = order == b">" and layout.width > 1
    layout.channels = size // layout.width
    layout.is_record = layout.channels > 1 and kind != b"c"


cdef void set_shape(ElementLayout* layout, const uint64_t* shape, size_t axes) noexcept nogil:
    """For C order. `channels` must be the elements of one item, and may grow."""
    cdef uint64_t lengths[LAST_AXES + 1]  # from the last backwards
    cdef size_t i, count = 0, first = 0
    for i in reversed(range(axes)):
        if shape[i] > 1 and count <= LAST_AXES:
            lengths[count] = min(shape[i], <uint64_t>LONGEST_ROW + 1)
            count += 1
    cdef uint64_t channels = min(layout.channels, <size_t>LONGEST_ROW + 1)
    if count > 1 and lengths[0] * channels <= SHORT_AXIS:
        channels, first = channels * lengths[0], 1
    cdef uint64_t row = lengths[first] * channels if count > first + 1 else 0
    if not 0 < channels <= MAX_CHANNELS:
        channels, layout.is_record, row = 1, False, channels
    cdef uint64_t plane = lengths[first + 1] * row if count > first + 2 else 0
    layout.channels = channels
    layout.row, layout.plane = row if row <= LONGEST_ROW else 0, plane if plane <= LONGEST_ROW else 0


def array_layout(str order, str kind, uint64_t size, shape=(), size_t fields=1):
    """The fields of an ElementLayout, for a C-order array whose items are `fields` unlike values of that type."""
    cdef ElementLayout layout
    cdef uint64_t lengths[LAST_AXES + 1]
    cdef size_t axes = 0
    longer = [length for length in shape if length > 1]
    for length in longer[max(len(longer) - LAST_AXES - 1, 0):]:
        lengths[axes] = length
        axes += 1
    set_type(&layout, ord(order or "|"), ord(kind), size)
    layout.channels *= fields
    layout.is_record |= fields > 1
    set_shape(&layout, lengths, axes)
    return layout.width, layout.mantissa, layout.swapped, layout.is_record, layout.channels, layout.row, layout.plane
