"""The method "fields": a list for each column of a table of decimals, or for each part of a block of quantised weights.

The list is cut into records, and those into fields, which may differ in width. A table in C order has a record for
each row. One in Fortran order is a single record, whose fields are whole columns.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from huffpack.core.base.bits cimport floor_log2, lowest_bit
from huffpack.core.base.kernels cimport Environment, restore_rounding, use_default_rounding
from huffpack.core.elements.format cimport COLUMNS, COUNT_SIZE, FIELDS, carve, get
from huffpack.core.elements.lists cimport (
    DECLINED,
    ListDecoder,
    ListEncoder,
    Outcome,
    decode_inner,
    outcome,
    put_bytes,
    put_field,
    put_list,
    put_method,
    read_field,
    selection,
)
from huffpack.core.elements.quantised cimport find_noise
from huffpack.core.elements.sampling cimport scattered
from huffpack.core.elements.steps cimport PROBES, count_decimals, decimal_places, size_of
from huffpack.core.elements.survey cimport Survey


cdef enum:
    MAX_FIELDS = 1024
    LEAST_COLUMN = 64  # elements, below which a list of its own costs more than it saves
    TILE = 16384  # bytes of records that are taken apart or put together at a time, within the first-level cache
    LEAST_TILE = 8  # records
    SURELY = 7  # decimals among the probes of a field whose type is not known

    # Columns are compared with their neighbours at some places, by three values of each.
    COMPARISONS = 32
    LEAST_COMPARISONS = 8
    PER_COMPARISON = 256  # elements, between those two. Short columns repay their own lists only if most are unlike
    LEAST_UNLIKE = 4  # of those comparisons. By chance, one in fifty finds a difference
    FAR = 16  # times the gaps within a column

cdef struct Table:
    size_t records
    size_t length  # elements in each field of one record
    size_t count  # of the fields
    uint8_t widths[MAX_FIELDS]
    bint is_pooled[MAX_FIELDS]  # the field is no number, but several bytes that share one code


cdef inline void move(uint8_t* dst, size_t dst_step, const uint8_t* src, size_t src_step, size_t n,
                      size_t width) noexcept nogil:
    cdef size_t i
    for i in range(n):
        memcpy(dst + i * dst_step, src + i * src_step, width)


cdef inline void transpose(const Table* table, size_t size, uint8_t* records, uint8_t* columns,
                           bint to_columns) noexcept nogil:
    """Moves `size` bytes between records, whose fields have one element each, and one column after another."""
    cdef size_t record_size = size // table.records, tile = max(TILE // record_size, <size_t>LEAST_TILE)
    cdef size_t k, n, width, offset, dst_step, src_step, done = 0
    cdef uint8_t* dst
    cdef uint8_t* src
    while done < table.records:
        n, offset = min(table.records - done, tile), 0
        for k in range(table.count):
            width = table.widths[k]
            dst, dst_step = records + done * record_size + offset, record_size
            src, src_step = columns + offset * table.records + done * width, width
            if to_columns:
                dst, dst_step, src, src_step = src, src_step, dst, dst_step
            if width == 8:
                move(dst, dst_step, src, src_step, n, 8)
            elif width == 4:
                move(dst, dst_step, src, src_step, n, 4)
            elif width == 2:
                move(dst, dst_step, src, src_step, n, 2)
            else:
                move(dst, dst_step, src, src_step, n, 1)
            offset += width
        done += n


cdef inline bint put_pooled(ListEncoder this) noexcept nogil:
    """Counted in bytes, the list is long enough to get a full search for its code."""
    this.n, this.layout.width = this.n * this.layout.width, 1
    return put_bytes(this)


cdef bint put_fields(ListEncoder this, const Table* table) noexcept nogil:
    cdef size_t k, size = this.n * this.layout.width
    cdef uint8_t* columns = <uint8_t*>this.src
    if table.records > 1:
        columns = carve(&this.scratch, size)
        transpose(table, size, <uint8_t*>this.src, columns, True)
    cdef ListEncoder column = selection(this, columns, table.records * table.length, ~(1 << FIELDS | 1 << COLUMNS))
    if not (put_method(&this, FIELDS, table.records, COUNT_SIZE) and put_field(&this, table.count, 2)):
        return False
    for k in range(table.count):
        column.layout.width = table.widths[k]
        if not put_field(&this, lowest_bit(table.widths[k]), 1):
            return False
        if not (put_pooled(column) if table.is_pooled[k] else put_list(column)):
            return False
        column.src += column.n * table.widths[k]
    return True


cdef bint are_unlike(const uint8_t* column, const size_t* rows, size_t across, unsigned width) noexcept nogil:
    """Whether a column and the next, `across` elements on, differ in their decimal places or lie far apart."""
    cdef int places[2]
    cdef double sizes[2][3]
    cdef double within[2]
    cdef uint64_t element
    cdef size_t side, i
    for side in range(2):
        places[side] = 0
        for i in range(3):
            element = get(column, side * across + rows[i], width)
            sizes[side][i] = size_of(element, width)
            if not sizes[side][i]:
                return False
            places[side] = max(places[side], decimal_places(element, width))
        within[side] = max(abs(sizes[side][1] - sizes[side][0]), abs(sizes[side][2] - sizes[side][0]))
    return places[0] != places[1] or 0 < FAR * min(within[0], within[1]) < abs(sizes[1][0] - sizes[0][0])


cdef bint columns_differ(const ListEncoder* this, size_t count, size_t along, size_t across) noexcept nogil:
    """A column's elements lie `along` apart, and the columns `across`. False for a grid of one quantity."""
    cdef size_t rows[3]
    cdef size_t i, k, column, length = this.n // count, unlike = 0
    if not 2 <= count <= MAX_FIELDS or length < LEAST_COLUMN or this.n % count:
        return False
    cdef size_t comparisons = min(max(this.n // PER_COMPARISON, <size_t>LEAST_COMPARISONS), <size_t>COMPARISONS)
    for i in range(comparisons):
        column = i * (count - 1) // comparisons
        for k in range(3):
            rows[k] = scattered(3 * i + k, length) * along
        unlike += are_unlike(this.src + column * across * this.layout.width, rows, across, this.layout.width)
        if unlike == LEAST_UNLIKE or unlike + comparisons - i <= LEAST_UNLIKE:
            break
    return unlike == LEAST_UNLIKE


cdef bint find_columns(Table* table, const ListEncoder* this) noexcept nogil:
    """For floats that have rows or channels."""
    cdef unsigned width = this.layout.width
    cdef size_t k, row = this.layout.channels if this.layout.channels > 1 else this.layout.row
    if row < 2 or max(row, this.n // row) < LEAST_COLUMN:
        return False
    # Some columns may be no decimals, but many a random single looks like one.
    if count_decimals(this.src, this.n, width, width) <= (PROBES // 2 if width == 4 else 1):
        return False
    if this.n // row > row and columns_differ(this, row, row, 1):
        table.records, table.length, table.count = this.n // row, 1, row
    elif this.n // row <= row and not this.n % row and columns_differ(this, this.n // row, 1, row):
        table.records, table.length, table.count = 1, row, this.n // row
    else:
        return False
    for k in range(table.count):
        table.widths[k], table.is_pooled[k] = width, False
    return True


cdef unsigned decimal_width(const ListEncoder* this, size_t offset) noexcept nogil:
    """That of the decimals which start at this offset in each record, or 0 if none do."""
    cdef size_t record_size = this.layout.channels * this.layout.width, n = this.n // this.layout.channels
    cdef const uint8_t* first = this.src + offset
    cdef bint has_single = (this.layout.width <= 4 and offset + 4 <= record_size
                            and count_decimals(first, n, record_size, 4) >= SURELY)
    if offset + 8 > record_size or this.layout.mantissa and this.layout.width == 4:
        return 4 * has_single
    # Two singles side by side can look like a double.
    if has_single and count_decimals(first + 4, n, record_size, 4) == PROBES:
        return 4
    return 8 if count_decimals(first, n, record_size, 8) >= SURELY else 4 * has_single


cdef bint find_fields(Table* table, const ListEncoder* this) noexcept nogil:
    """Looks for decimals in records, which may be cut into elements that are narrower than those."""
    cdef size_t width, offset = 0
    cdef bint has_decimals = False
    table.records, table.length, table.count = this.n // this.layout.channels, 1, 0
    if table.records < LEAST_COLUMN or this.n % this.layout.channels:
        return False
    while offset < this.layout.channels * this.layout.width:
        width = decimal_width(this, offset)
        has_decimals |= width != 0
        table.widths[table.count] = width = max(width, this.layout.width)
        table.is_pooled[table.count] = False
        table.count += 1
        offset += width
    return has_decimals


cdef bint find_quantised(Table* table, const ListEncoder* this) noexcept nogil:
    """Pools the noise in wide fields, which need few codes. Its last byte before another column is half of a scale."""
    cdef bint is_noise[MAX_FIELDS]
    cdef size_t run, width, offset = 0, size = this.layout.channels
    table.records, table.length, table.count = this.n // size, 1, 0
    if size > MAX_FIELDS or this.n % size or not find_noise(this.src, this.n, &this.layout, is_noise):
        return False
    while offset < size:
        run = 0
        while offset + run < size and is_noise[offset + run]:
            run += 1
        if run > 1 or offset + run == size:
            width, table.is_pooled[table.count] = 1 << floor_log2(min(run - (offset + run < size), 8)), True
        else:
            width, table.is_pooled[table.count] = run + 1, False
        table.widths[table.count] = width
        table.count += 1
        offset += width
    return True


cdef Outcome try_fields(const ListEncoder* this, Survey* found) noexcept nogil:
    cdef Table table
    cdef Environment saved
    cdef bint is_record = this.layout.is_record
    if this.level or not (is_record or this.layout.mantissa and this.layout.width >= 4):
        return DECLINED
    use_default_rounding(&saved)
    cdef bint is_table = find_fields(&table, this) if is_record else find_columns(&table, this)
    restore_rounding(&saved)
    is_table = is_table or is_record and find_quantised(&table, this)
    return outcome(put_fields(this[0], &table)) if is_table else DECLINED


cdef bint decode_fields(ListDecoder this) noexcept nogil:
    cdef Table table
    cdef uint64_t records, count, width_log
    cdef size_t k, size = this.n * this.width, done = 0
    if not (read_field(this.source, COUNT_SIZE, &records) and read_field(this.source, 2, &count)):
        return False
    if not records or not 0 < count <= MAX_FIELDS or records == 1 and this.n % count:
        return False
    table.records, table.count = records, count
    cdef size_t n = records if records > 1 else this.n // count
    cdef uint8_t* columns = carve(&this.scratch, size) if records > 1 else this.dst
    cdef ListDecoder column = this
    for k in range(count):
        if not read_field(this.source, 1, &width_log) or width_log > 3:
            return False
        table.widths[k] = column.width = 1 << width_log
        if n * column.width > size - done or not decode_inner(column, columns + done, n):
            return False
        done += n * column.width
    if done == size and records > 1:
        transpose(&table, size, this.dst, columns, False)
    return done == size
