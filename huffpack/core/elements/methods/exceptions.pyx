"""The method "exceptions": one common element, a mask of where the others lie, and a list of those others."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport load64, lowest_bit, store64
from huffpack.core.base.kernels cimport STEP, Window, kernel
from huffpack.core.base.payload cimport is_sealed
from huffpack.core.elements.format cimport EXCEPTIONS, all_ones, carve
from huffpack.core.elements.lists cimport (
    ALL_METHODS,
    DECLINED,
    ListDecoder,
    ListEncoder,
    Outcome,
    decode_inner,
    outcome,
    put_list,
    put_method,
    put_stream,
    read_field,
    selection,
)
from huffpack.core.elements.survey cimport Survey, surveyed
from huffpack.core.streams.decoder cimport decode_stream


cdef enum:
    MASK_STEP = 1024  # elements that are compared with the common one at a time
    COMMON_PART = 2  # of the other values
    FEW_RUNS = 3  # of other elements among 64, up to which each run is copied whole


cdef inline size_t move_marked(uint8_t* elements, uint8_t* others, uint64_t word, unsigned width,
                               bint out) noexcept nogil:
    """Moves those of 64 elements that `word` marks, `out` to the others or back. Returns the bytes that they take."""
    cdef size_t size = 0
    cdef uint8_t* marked
    cdef uint64_t past, starts = word & ~(word << 1)
    cdef size_t length
    for _ in range(FEW_RUNS):
        starts &= starts - 1
    while word and not starts and word & word >> 1:
        marked, past = elements + lowest_bit(word) * width, word + (word & -word)  # the carry clears the first run
        length = ((lowest_bit(past) if past else 64) - lowest_bit(word)) * width
        memcpy(others + size if out else marked, marked if out else others + size, length)
        size += length
        word &= past
    while word:
        marked = elements + lowest_bit(word) * width
        memcpy(others + size if out else marked, marked if out else others + size, width)
        size += width
        word &= word - 1
    return size


cdef inline size_t move_others(uint8_t* elements, uint8_t* others, const uint8_t* mask, size_t n, unsigned width,
                               bint out) noexcept nogil:
    """The same for n elements. The mask is followed by zeros. Each width gets a loop of its own."""
    cdef size_t start, size = 0
    for start in range(0, n, 64):
        if width == 2:
            size += move_marked(elements + 2 * start, others + size, load64(mask + start // 8), 2, out)
        elif width == 4:
            size += move_marked(elements + 4 * start, others + size, load64(mask + start // 8), 4, out)
        else:
            size += move_marked(elements + 8 * start, others + size, load64(mask + start // 8), 8, out)
    return size


cdef bint put_exceptions(ListEncoder this, uint64_t common) noexcept nogil:
    cdef unsigned width = this.layout.width
    cdef Window window = Window(base=common, width=width, shift=0, rotated=0)
    cdef uint8_t* others = carve(&this.scratch, this.n * width)
    cdef uint8_t* mask = carve(&this.scratch, this.n // 8)
    cdef uint8_t* differs = this.scratch
    cdef size_t size, done = 0, taken = 0
    while done < this.n:
        size = min(this.n - done, <size_t>MASK_STEP)
        kernel.cut(this.src + done * width, size, &window, NULL, differs)
        memset(differs + size, 0, STEP)
        kernel.sift(differs, size, 0, mask + done // 8, differs)
        store64(mask + (done + size + 7) // 8, 0)
        taken += move_others(<uint8_t*>this.src + done * width, others + taken, mask + done // 8, size, width, True)
        done += size
    return (put_method(&this, EXCEPTIONS, common, width) and put_stream(&this, mask, (this.n + 7) // 8)
            and put_list(selection(this, others, taken // width, ALL_METHODS)))


cdef Outcome try_exceptions(const ListEncoder* this, Survey* found) noexcept nogil:
    return outcome(put_exceptions(this[0], found.common)) if surveyed(found, this).has_common else DECLINED


cdef Outcome try_few_exceptions(const ListEncoder* this, Survey* found) noexcept nogil:
    """For a value that is too common to leave to a table of values. The commonest word of a text is not."""
    return try_exceptions(this, found) if surveyed(found, this).spike > found.count // COMMON_PART else DECLINED


cdef bint decode_exceptions(ListDecoder this) noexcept nogil:
    cdef uint64_t common
    cdef size_t i, mask_size = (this.n + 7) // 8, size = this.n * this.width
    cdef uint8_t* mask = carve(&this.scratch, mask_size)
    if not read_field(this.source, this.width, &common):
        return False
    if not decode_stream(this.source, mask, mask_size, this.scratch) or not is_sealed(mask, this.n):
        return False
    store64(mask + mask_size, 0)
    cdef size_t count = kernel.count(mask, mask_size)
    cdef uint8_t* others = carve(&this.scratch, count * this.width)
    if not decode_inner(this, others, count):
        return False
    common *= all_ones(8) // all_ones(this.width)
    for i in range(size // 8):
        store64(this.dst + 8 * i, common)
    memcpy(this.dst + size - size % 8, &common, size % 8)
    move_others(this.dst, others, mask, this.n, this.width, False)
    return True
