"""The method "exceptions": one common element, a mask of where the others lie, and a list of those others."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport load64, lowest_bit, store64
from huffpack.core.base.kernels cimport STEP, Window, kernel
from huffpack.core.base.payload cimport is_sealed
from huffpack.core.elements.format cimport EXCEPTIONS, all_ones, carve, get, put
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


cdef bint put_exceptions(ListEncoder this, uint64_t common) noexcept nogil:
    cdef unsigned width = this.layout.width
    cdef Window window = Window(base=common, width=width, shift=0, rotated=0)
    cdef uint8_t* others = carve(&this.scratch, this.n * width)
    cdef uint8_t* mask = carve(&this.scratch, this.n // 8)
    cdef uint8_t* differs = this.scratch
    cdef size_t size, start, done = 0, count = 0
    cdef uint64_t word
    while done < this.n:
        size = min(this.n - done, <size_t>MASK_STEP)
        kernel.cut(this.src + done * width, size, &window, NULL, differs)
        memset(differs + size, 0, STEP)
        kernel.sift(differs, size, 0, mask + done // 8, differs)
        store64(mask + (done + size + 7) // 8, 0)
        for start in range(done, done + size, 64):
            word = load64(mask + start // 8)
            while word:
                put(others, count, width, get(this.src, start + lowest_bit(word), width))
                count += 1
                word &= word - 1
        done += size
    return (put_method(&this, EXCEPTIONS, common, width) and put_stream(&this, mask, (this.n + 7) // 8)
            and put_list(selection(this, others, count, ALL_METHODS)))


cdef Outcome try_exceptions(const ListEncoder* this, Survey* found) noexcept nogil:
    return outcome(put_exceptions(this[0], found.common)) if surveyed(found, this).has_common else DECLINED


cdef bint decode_exceptions(ListDecoder this) noexcept nogil:
    cdef uint64_t common, word
    cdef size_t i, start, mask_size = (this.n + 7) // 8, taken = 0, size = this.n * this.width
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
    for start in range(0, this.n, 64):
        word = load64(mask + start // 8)
        while word:
            put(this.dst, start + lowest_bit(word), this.width, get(others, taken, this.width))
            taken += 1
            word &= word - 1
    return True
