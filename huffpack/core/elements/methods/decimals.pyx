"""The method "decimals": floats that are multiples of one step, such as 0.01, stored as integers.

A value that is slightly off gets a *correction*. Any other that does not fit, such as NaN, is a *patch*: it is stored
whole, and its integer repeats a neighbour's, so that the integers stay smooth.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy

from huffpack.core.base.bits cimport load32, store32
from huffpack.core.base.kernels cimport (
    Decimals,
    Environment,
    is_valid_form,
    kernel,
    restore_rounding,
    use_default_rounding,
)
from huffpack.core.elements.format cimport COLUMNS, COUNT_SIZE, DECIMALS, DIFFERENCES, FIELDS, LOOKUP, carve, get, put
from huffpack.core.elements.lists cimport (
    ALL_METHODS,
    DECLINED,
    ListDecoder,
    ListEncoder,
    Outcome,
    check_table,
    decode_inner,
    derived,
    describe_table,
    outcome,
    put_field,
    put_list,
    put_method,
    read_field,
    selection,
)
from huffpack.core.elements.methods.exceptions cimport put_exceptions
from huffpack.core.elements.methods.lookups cimport try_float_lookup
from huffpack.core.elements.steps cimport Steps, find_steps
from huffpack.core.elements.survey cimport Survey


cdef enum:
    # Bits of the first field.
    WIDE_INTEGERS = 1
    SINGLE = 2
    CORRECTED = 4

    LEAST_DECIMALS = 24  # elements, below which the fields cost more than the method saves
    PATCHES_PART = 3  # of the list: with more patches, the sample has misled
    TILE = 1024  # elements that are converted together, so that their errors stay in the first-level cache
    INTEGER_METHODS = ~(1 << DECIMALS | 1 << FIELDS)

cdef struct Converted:
    uint8_t* integers
    uint8_t* corrections
    uint8_t* positions
    uint8_t* patches
    size_t count  # of the patches


cdef bint convert(Converted* parts, const ListEncoder* this, const Steps* steps) noexcept nogil:
    """False if too many elements are patches."""
    cdef uint8_t misfits[TILE]
    cdef const uint8_t* found
    cdef unsigned width = steps.form.width, integer_width = steps.form.integer_width
    cdef size_t i, size, done = 0, count = 0
    cdef uint8_t* integers = parts.integers
    cdef uint8_t* errors
    while done < this.n:
        size = min(this.n - done, <size_t>TILE)
        errors = parts.corrections + (done * width if steps.tolerance else 0)
        if kernel.to_integers(this.src + done * width, size, &steps.form, steps.tolerance,
                              integers + done * integer_width, errors, misfits):
            found = <const uint8_t*>memchr(misfits, 1, size)
            while found:
                if count == this.n // PATCHES_PART:
                    return False
                i = done + (found - misfits)
                store32(parts.positions + 4 * count, i)
                put(parts.patches, count, width, get(this.src, i, width))
                put(integers, i, integer_width, get(integers, i - 1, integer_width) if i else 0)
                put(errors, i - done, width, 0)
                count += 1
                found = <const uint8_t*>memchr(found + 1, 1, done + size - i - 1)
        done += size
    parts.count = count
    return True


cdef void gather_hidden(const uint8_t* values, unsigned width, const uint8_t* positions, size_t count,
                        uint8_t* hidden) noexcept nogil:
    """Lists the integers that patches cover. They are description, since no byte of the content depends on them."""
    cdef size_t k
    for k in range(count):
        put(hidden, k, width, get(values, load32(positions + 4 * k), width))


cdef inline bint put_double(const ListEncoder* this, double value) noexcept nogil:
    cdef uint64_t bits
    memcpy(&bits, &value, 8)
    return put_field(this, bits, 8)


cdef bint put_decimals(ListEncoder this, const Steps* steps, const Converted* parts) noexcept nogil:
    cdef const Decimals* form = &steps.form
    cdef unsigned flags = (form.integer_width == 8) * WIDE_INTEGERS | form.single * SINGLE
    cdef ListEncoder integers = derived(this, parts.integers, INTEGER_METHODS)
    cdef ListEncoder positions = selection(this, parts.positions, parts.count, INTEGER_METHODS)
    integers.layout.width, integers.layout.is_record = form.integer_width, False
    positions.layout.width, positions.layout.mantissa = 4, 0
    if not (put_method(&this, DECIMALS, flags | (CORRECTED if steps.tolerance else 0), 1)
            and put_double(&this, form.step) and put_double(&this, form.divisor)
            and put_field(&this, parts.count, COUNT_SIZE) and put_list(integers) and put_list(positions)):
        return False
    gather_hidden(parts.integers, form.integer_width, parts.positions, parts.count, this.scratch)
    describe_table(this.sink, this.scratch, parts.count * form.integer_width)
    if not put_list(selection(this, parts.patches, parts.count, ALL_METHODS)):
        return False
    return not steps.tolerance or put_list(
        derived(this, parts.corrections, INTEGER_METHODS & ~(1 << DIFFERENCES | 1 << COLUMNS))
    )


cdef Outcome attempt(ListEncoder this, Survey* found) noexcept nogil:
    cdef Steps steps
    cdef Converted parts
    cdef size_t width = this.layout.width
    if not find_steps(&steps, &this):
        return DECLINED
    if steps.has_fill:
        return outcome(put_exceptions(this, steps.fill))
    # If whole values recur, a table holds their errors once, where corrections would repeat them.
    cdef Outcome result = try_float_lookup(&this, found) if steps.tolerance and this.tries >> LOOKUP & 1 else DECLINED
    if result != DECLINED:
        return result
    parts.integers = carve(&this.scratch, this.n * steps.form.integer_width)
    parts.corrections = carve(&this.scratch, width * (this.n if steps.tolerance else min(this.n, <size_t>TILE)))
    parts.positions = carve(&this.scratch, this.n // PATCHES_PART * 4)
    parts.patches = carve(&this.scratch, this.n // PATCHES_PART * width)
    return outcome(put_decimals(this, &steps, &parts)) if convert(&parts, &this, &steps) else DECLINED


cdef Outcome try_decimals(const ListEncoder* this, Survey* found) noexcept nogil:
    """For floats, and for the fields of records, whose types are not known here."""
    cdef Environment saved
    if not (this.layout.mantissa or this.layout.is_record) or this.n < LEAST_DECIMALS:
        return DECLINED
    use_default_rounding(&saved)
    cdef Outcome result = attempt(this[0], found)
    restore_rounding(&saved)
    return result


cdef inline bint read_double(ListDecoder this, double* value) noexcept nogil:
    cdef uint64_t bits
    cdef bint is_there = read_field(this.source, 8, &bits)
    memcpy(value, &bits, 8)
    return is_there


cdef bint apply_patches(ListDecoder this, const uint8_t* integers, unsigned integer_width,
                        size_t count) noexcept nogil:
    cdef uint8_t* positions = carve(&this.scratch, 4 * count)
    cdef uint8_t* patches = carve(&this.scratch, count * this.width)
    cdef ListDecoder narrow = this
    cdef uint32_t position, least = 0
    cdef size_t k
    narrow.width = 4
    if not decode_inner(narrow, positions, count):
        return False
    for k in range(count):
        position = load32(positions + 4 * k)
        if not least <= position < this.n:
            return False
        least = position + 1
    gather_hidden(integers, integer_width, positions, count, patches)
    check_table(this.source, patches, count * integer_width)
    if not decode_inner(this, patches, count):
        return False
    for k in range(count):
        put(this.dst, load32(positions + 4 * k), this.width, get(patches, k, this.width))
    return True


cdef inline void add_elements(uint8_t* dst, const uint8_t* src, size_t n, unsigned width) noexcept nogil:
    cdef size_t i
    for i in range(n):
        put(dst, i, width, get(dst, i, width) + get(src, i, width))


cdef bint apply_corrections(ListDecoder this) noexcept nogil:
    cdef uint8_t* corrections = carve(&this.scratch, this.n * this.width)
    if not decode_inner(this, corrections, this.n):
        return False
    if this.width == 4:
        add_elements(this.dst, corrections, this.n, 4)
    else:
        add_elements(this.dst, corrections, this.n, 8)
    return True


cdef bint decode_decimals(ListDecoder this) noexcept nogil:
    cdef uint64_t flags, count
    cdef Decimals form
    cdef Environment saved
    if not (read_field(this.source, 1, &flags) and read_double(this, &form.step) and read_double(this, &form.divisor)
            and read_field(this.source, COUNT_SIZE, &count)):
        return False
    form.width, form.integer_width, form.single = this.width, 8 if flags & WIDE_INTEGERS else 4, flags & SINGLE != 0
    if flags >= 2 * CORRECTED or count > this.n or not is_valid_form(&form):
        return False
    cdef uint8_t* integers = carve(&this.scratch, this.n * form.integer_width)
    cdef ListDecoder inner = this
    inner.width = form.integer_width
    if not decode_inner(inner, integers, this.n):
        return False
    use_default_rounding(&saved)
    cdef bint are_in_range = kernel.from_integers(integers, this.n, &form, this.dst)
    restore_rounding(&saved)
    if not are_in_range or not apply_patches(this, integers, form.integer_width, count):
        return False
    return not flags & CORRECTED or apply_corrections(this)
