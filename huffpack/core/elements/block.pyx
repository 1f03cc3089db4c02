"""Encodes and decodes a block of array elements (docs/format-arrays.md), through the table of methods.

A new method is a module in methods/, a number in format.pxd, and a line in the table below. It may use no more scratch
memory than elements_scratch() allows for one level.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from huffpack.core.base.bits cimport lowest_bit
from huffpack.core.base.kernels cimport LANES, kernel
from huffpack.core.base.payload cimport Reader, Writer, take
from huffpack.core.elements.format cimport (
    AS_BYTES,
    CHANNELS,
    COLUMNS,
    DECIMALS,
    DIFFERENCES,
    EXCEPTIONS,
    FIELDS,
    IMAGE,
    LOOKUP,
    MAX_ELEMENTS_BLOCK,
    MAX_LEVELS,
    RANGE,
    SIGNAL,
    WINDOW,
    WORDS,
    ElementLayout,
    ListMethod,
    carve,
)
from huffpack.core.elements.lists cimport (
    ALL_METHODS,
    DECLINED,
    FEW,
    WRITTEN,
    ListDecoder,
    ListEncoder,
    Outcome,
    decode_bytes,
    outcome,
    put_bytes,
    put_field,
    put_raw,
    read_field,
)
from huffpack.core.elements.methods.channels cimport decode_channels
from huffpack.core.elements.methods.decimals cimport decode_decimals, try_decimals
from huffpack.core.elements.methods.exceptions cimport decode_exceptions, try_exceptions, try_few_exceptions
from huffpack.core.elements.methods.fields cimport decode_fields, try_fields
from huffpack.core.elements.methods.images cimport decode_image
from huffpack.core.elements.methods.lookups cimport decode_lookup, try_float_lookup, try_integer_lookup
from huffpack.core.elements.methods.neighbours cimport (
    decode_columns,
    decode_differences,
    try_differences,
    try_narrow_columns,
    try_wide_columns,
)
from huffpack.core.elements.methods.ranges cimport decode_range
from huffpack.core.elements.methods.signals cimport decode_signal
from huffpack.core.elements.methods.windows cimport decode_window, try_window
from huffpack.core.elements.methods.words cimport decode_words, try_words
from huffpack.core.elements.prediction.choice cimport try_prediction
from huffpack.core.elements.survey cimport UNSEEN, Survey
from huffpack.core.streams.format cimport stream_bound


ctypedef Outcome (*Attempt)(const ListEncoder* this, Survey* found) noexcept nogil
ctypedef bint (*Decode)(ListDecoder this) noexcept nogil

cdef enum:
    SWAPPED = 4  # in the payload's first byte
    HAS_ODD_BYTES = 0x80  # likewise
    ODD_FIELDS = 3  # bytes: one counts the odd bytes before the elements, and two count those after
    USUAL_BLOCK = 1 << 18
    LARGEST_BLOCK = 1 << 20
    LEAST_ROWS = 32  # in a block: its first row has none above it
    FEW_BANDS = 8  # of LANES rows each, in a block. Among more, one that is half empty hardly matters
    TABLE_ROWS = 8192  # in a block, if it can hold them: each column pays for its own search and codes
    LEAST_TABLE = 1 << 14  # bytes that repay a further block for a part of a row
    WIDEST_SINGLES = 63  # columns, up to which blocks grow for that. Longer rows are more often those of weights
    WIDEST_DOUBLES = 255
    LEAST_RECORDS = 1 << 14  # of single bytes in a block: each column pays for a table
    MAX_METHODS = 31  # a set of methods is an int

cdef struct MethodRow:
    ListMethod number
    unsigned least_width  # of the elements that the format allows it for
    Attempt attempt
    Decode decode

cdef MethodRow IN_ORDER[2 * MAX_METHODS]
cdef MethodRow BY_NUMBER[MAX_METHODS]
cdef size_t row_count = 0


cdef void add(ListMethod number, unsigned least_width, Attempt attempt, Decode decode) noexcept:
    global row_count
    IN_ORDER[row_count] = BY_NUMBER[<int>number] = MethodRow(number, least_width, attempt, decode)
    row_count += attempt != NULL


cdef Outcome try_bytes(const ListEncoder* this, Survey* found) noexcept nogil:
    return outcome(put_bytes(this[0]))


# The encoder takes the first method that does not decline a list. One that suits two kinds of list may have two lines.
add(FIELDS, 1, try_fields, decode_fields)
add(COLUMNS, 1, try_wide_columns, decode_columns)
add(DECIMALS, 4, try_decimals, decode_decimals)
add(LOOKUP, 2, try_float_lookup, decode_lookup)  # floats of few values are smoother as places in a table of those
add(IMAGE, 1, try_prediction, decode_image)  # which may write the methods that have no attempt of their own
add(DIFFERENCES, 1, try_differences, decode_differences)
add(COLUMNS, 1, try_narrow_columns, decode_columns)  # pixels and sound do as well by differences, which are faster
add(EXCEPTIONS, 2, try_few_exceptions, decode_exceptions)
add(WORDS, 2, try_words, decode_words)
add(LOOKUP, 2, try_integer_lookup, decode_lookup)
add(EXCEPTIONS, 2, try_exceptions, decode_exceptions)
add(WINDOW, 2, try_window, decode_window)
add(AS_BYTES, 1, try_bytes, decode_bytes)
add(SIGNAL, 1, NULL, decode_signal)
add(CHANNELS, 1, NULL, decode_channels)
add(RANGE, 1, NULL, decode_range)


cdef bint encode_list(const ListEncoder* this) noexcept nogil:
    cdef Survey found
    cdef Outcome result
    cdef size_t i
    if this.n < FEW or this.level >= MAX_LEVELS - 1:
        return not this.n or put_bytes(this[0])
    found.stage = UNSEEN
    for i in range(row_count):
        if this.tries >> IN_ORDER[i].number & 1 and this.layout.width >= IN_ORDER[i].least_width:
            result = IN_ORDER[i].attempt(this, &found)
            if result != DECLINED:
                return result == WRITTEN
    return False


cdef bint decode_list(const ListDecoder* this) noexcept nogil:
    cdef uint64_t number
    if not this.n:
        return True
    if this.level == MAX_LEVELS or not read_field(this.source, 1, &number) or number >= MAX_METHODS:
        return False
    cdef const MethodRow* method = &BY_NUMBER[number]
    return method.decode != NULL and this.width >= method.least_width and method.decode(this[0])


cdef size_t table_block_size(const ElementLayout* layout, size_t size) noexcept nogil:
    """Floats may be a table of decimals, whose columns are found only if a block starts with a row."""
    cdef size_t row = (layout.row if layout.row else layout.channels) * layout.width
    cdef size_t widest = WIDEST_SINGLES if layout.width == 4 else WIDEST_DOUBLES
    if row > size:  # equal parts of a row
        return (row // layout.width - 1) // ((row - 1) // size + 1) * layout.width + layout.width
    while size < LARGEST_BLOCK and size < TABLE_ROWS * row and row <= widest * layout.width:
        size = min(2 * size, <size_t>LARGEST_BLOCK)
    return size - size % row


cdef size_t in_whole_rows(size_t size, const ElementLayout* layout) noexcept nogil:
    """Shortens a long block of floats that would end within a row, in case they are such a table."""
    cdef size_t row = layout.row * layout.width
    cdef bint may_be_table = layout.mantissa and layout.width >= 4 and layout.channels == 1 and row
    return size - size % row if may_be_table and size >= LEAST_TABLE and size > row else size


cdef size_t elements_block_size(const ElementLayout* layout) noexcept nogil:
    """Whole pixels or records. What may be token ids gets more room, as each block pays for its vocabulary."""
    cdef bint may_be_words = not layout.mantissa and layout.width > (2 if layout.row else 1)
    cdef size_t size = min(USUAL_BLOCK * layout.width, <unsigned>LARGEST_BLOCK) if may_be_words else USUAL_BLOCK
    cdef size_t records = LEAST_RECORDS * layout.channels if layout.is_record and layout.width == 1 else 0
    while size < LARGEST_BLOCK and size < max(LEAST_ROWS * layout.row * layout.width, records):
        size *= 2
    cdef size_t band = LANES * layout.row * layout.width  # a predictor takes as long over fewer rows as over these
    if band <= size < FEW_BANDS * band and not layout.plane:
        size = min((size + band - 1) // band, LARGEST_BLOCK // band) * band
    if layout.mantissa and layout.width >= 4:
        size = table_block_size(layout, size)
    return size - size % (layout.width * layout.channels)


cdef bint put_odd_bytes(const ListEncoder* this, const uint8_t* src, size_t size, size_t lead,
                        size_t trail) noexcept nogil:
    return (put_field(this, lead | trail << 8, ODD_FIELDS) and put_raw(this, src, lead)
            and put_raw(this, src + size - trail, trail))


cdef bint encode_elements(Writer* sink, const uint8_t* src, size_t size, size_t lead, const ElementLayout* layout,
                          int effort, uint8_t* scratch) noexcept nogil:
    """Writes at most stream_bound(size) bytes, using elements_scratch(size). False, with the sink unchanged, if not.

    The elements start after `lead` <= LONGEST_LEAD bytes, and end with the last whole pixel or record.
    """
    cdef Writer before = sink[0]
    cdef size_t trail = (size - lead) % (layout.width * layout.channels)
    cdef unsigned kind = lowest_bit(layout.width) | layout.swapped * SWAPPED | (lead + trail > 0) * HAS_ODD_BYTES
    cdef ListEncoder this
    this.sink, this.limit = sink, sink.at + stream_bound(size)
    this.src, this.n = src + lead, (size - lead - trail) // layout.width
    this.layout, this.effort = layout[0], effort
    this.level, this.tries, this.scratch = 0, ALL_METHODS, scratch
    this.by_any_method = encode_list
    cdef uint8_t* swapped
    if this.n < FEW:
        return False
    if layout.swapped:
        this.src = swapped = carve(&this.scratch, size)
        kernel.swap(src + lead, this.n, layout.width, swapped)
    if put_field(&this, kind, 1) and (kind < HAS_ODD_BYTES or put_odd_bytes(&this, src, size, lead, trail)):
        if encode_list(&this):
            return True
    sink[0] = before
    return False


cdef bint decode_odd_bytes(Reader* source, uint8_t** dst, size_t* size) noexcept nogil:
    """Narrows the output to what lies between them."""
    cdef uint64_t counts
    if not read_field(source, ODD_FIELDS, &counts):
        return False
    cdef size_t lead = counts & 0xFF, trail = counts >> 8
    cdef const uint8_t* odd = take(source, lead + trail)
    if not odd or not 0 < lead + trail <= size[0]:
        return False
    memcpy(dst[0], odd, lead)
    memcpy(dst[0] + size[0] - trail, odd + lead, trail)
    dst[0] += lead
    size[0] -= lead + trail
    return True


cdef bint decode_elements(Reader* source, uint8_t* dst, size_t size, uint8_t* scratch) noexcept nogil:
    """Writes exactly `size` bytes, using elements_scratch(size)."""
    cdef uint64_t kind
    if size > MAX_ELEMENTS_BLOCK or not read_field(source, 1, &kind):
        return False
    if kind & HAS_ODD_BYTES and not decode_odd_bytes(source, &dst, &size):
        return False
    kind &= ~HAS_ODD_BYTES
    if kind >= 2 * SWAPPED or kind == SWAPPED:
        return False
    cdef unsigned width = 1 << (kind & 3)
    cdef ListDecoder this = ListDecoder(source, dst, size // width, width, 0, False, scratch, decode_list)
    if size % width or not decode_list(&this):
        return False
    if kind & SWAPPED:
        kernel.swap(dst, size // width, width, dst)
    return True
