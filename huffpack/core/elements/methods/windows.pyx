"""The method "window": cuts each element into planes of low bits, which are mostly noise, and a symbol of one byte.

The survey places the window. An element that lies outside it is an *escape*, and goes to an inner list.
"""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcpy

from huffpack.core.base.bits cimport prefetch
from huffpack.core.base.kernels cimport ESCAPE, MARGIN, Window, kernel, plane_count
from huffpack.core.base.payload cimport fetch, is_sealed, seal_bits, take
from huffpack.core.elements.format cimport (
    AS_BYTES,
    COUNT_SIZE,
    DIFFERENCES,
    WINDOW,
    all_ones,
    carve,
    get,
    offset_in,
    plane_bits,
    put,
)
from huffpack.core.elements.lists cimport (
    BASIC_METHODS,
    DECLINED,
    ListDecoder,
    ListEncoder,
    Outcome,
    decode_inner,
    has_room,
    outcome,
    put_field,
    put_list,
    put_method,
    put_stream,
    read_field,
    selection,
)
from huffpack.core.elements.survey cimport Survey, surveyed
from huffpack.core.streams.decoder cimport decode_stream


cdef enum:
    ROTATED = 0x80  # in the byte that gives the shift
    # Bytes of elements that go through all the steps of a window together. Memory is asked for a tile at a time, and
    # a longer burst of requests than the CPU can keep under way would stall it.
    TILE = 1024
    FEW_ESCAPES = 128  # bytes, below which a survey of the escapes takes long and saves next to nothing
    AHEAD = 2048  # elements between the one in hand and the one that is being fetched

cdef uint8_t IDENTITY[256]
cdef int byte
for byte in range(256):
    IDENTITY[byte] = byte


# Asks for the n elements, of `bits` each, that lie AHEAD of a tile. The CPU's own prefetcher stops at every page.
cdef inline void fetch_ahead(const uint8_t* tile, size_t n, size_t bits) noexcept nogil:
    cdef size_t line
    for line in range((n * bits + 511) // 512):
        prefetch(tile + AHEAD // 8 * bits + 64 * line)


cdef size_t collect_escapes(const Window* window, const uint8_t* src, const uint8_t* symbols, size_t n,
                            uint8_t* escapes) noexcept nogil:
    cdef const uint8_t* found = <const uint8_t*>memchr(symbols, ESCAPE, n)
    cdef size_t i, count = 0
    while found:
        i = found - symbols
        put(escapes, count, window.width, offset_in(window, get(src, i, window.width)) >> window.shift << window.shift)
        count += 1
        found = <const uint8_t*>memchr(found + 1, ESCAPE, n - i - 1)
    return count


cdef bint put_window(ListEncoder this, const Window* window, unsigned streamed) noexcept nogil:
    """Planes of noise go straight to their place in the payload."""
    cdef unsigned k, bits, packed_bits = 0, count = plane_count(window), width = window.width
    if not (put_method(&this, WINDOW, window.shift | window.rotated * ROTATED | streamed << 8, 2)
            and put_field(&this, window.base, width)):
        return False
    cdef uint8_t* escapes = carve(&this.scratch, this.n * width)
    cdef ListEncoder outer = this
    cdef uint8_t* symbols = carve(&this.scratch, this.n)
    cdef uint8_t* unpacked = carve(&this.scratch, TILE)
    cdef uint8_t* planes[8]
    for k in range(count):
        bits = plane_bits(window, k)
        if streamed >> k & 1:
            planes[k] = carve(&this.scratch, this.n)
        elif has_room(&this, (this.n * bits + 7) // 8):
            planes[k], packed_bits = this.sink.at, bits % 8
            this.sink.at += (this.n * bits + 7) // 8
        else:
            return False

    cdef uint8_t* parts[8]
    cdef const uint8_t* src
    cdef size_t size, done = 0, escaped = 0, tile = TILE // width
    while done < this.n:
        size, src = min(this.n - done, tile), this.src + done * width
        fetch(this.sink.upcoming, TILE)
        for k in range(count - (packed_bits > 0)):
            parts[k] = planes[k] + done
            fetch_ahead(parts[k], size, 8)
        if packed_bits:
            fetch_ahead(planes[count - 1] + done // 8 * packed_bits, size, packed_bits)
            parts[count - 1] = unpacked
        if kernel.cut(src, size, window, parts, symbols + done) == ESCAPE and window.shift < 8 * width - 8:
            escaped += collect_escapes(window, src, symbols + done, size, escapes + escaped * width)
        if packed_bits:
            kernel.pack(unpacked, size, 0, packed_bits, planes[count - 1] + done // 8 * packed_bits)
        done += size
    if packed_bits:
        seal_bits(planes[count - 1], this.n * packed_bits)

    for k in range(count):
        if streamed >> k & 1 and not put_stream(&this, planes[k], this.n):
            return False
    outer.layout.mantissa = 0
    cdef int tries = 1 << AS_BYTES if escaped * width < FEW_ESCAPES else BASIC_METHODS | 1 << DIFFERENCES
    return (put_stream(&this, symbols, this.n) and put_field(&this, escaped, COUNT_SIZE)
            and put_list(selection(outer, escapes, escaped, tries)))


cdef Outcome try_window(const ListEncoder* this, Survey* found) noexcept nogil:
    if surveyed(found, this).is_noise:
        return DECLINED
    return outcome(put_window(this[0], &found.window, found.streamed))


cdef bint patch_escapes(ListDecoder this, const Window* window, const uint8_t* symbols) noexcept nogil:
    """Corrects the elements that are escapes, which join() has decoded as if they were ordinary symbols."""
    cdef uint64_t count, value
    if not read_field(this.source, COUNT_SIZE, &count) or count > this.n:
        return False
    cdef uint8_t* escapes = carve(&this.scratch, count * this.width)
    if not decode_inner(this, escapes, count):
        return False
    cdef const uint8_t* found
    cdef size_t k, i = 0
    for k in range(count):
        found = <const uint8_t*>memchr(symbols + i, ESCAPE, this.n - i)
        if not found:
            return False
        i = found - symbols
        value = offset_in(window, get(this.dst, i, this.width)) - (<uint64_t>ESCAPE << window.shift)
        value = (value + get(escapes, k, this.width) + window.base) & all_ones(this.width)
        put(this.dst, i, this.width, value >> 1 | value << (8 * this.width - 1) if window.rotated else value)
        i += 1
    return not count or not memchr(symbols + i, ESCAPE, this.n - i)


cdef bint decode_window(ListDecoder this) noexcept nogil:
    cdef Window window
    cdef uint64_t shift, streamed
    if not (read_field(this.source, 1, &shift) and read_field(this.source, 1, &streamed)
            and read_field(this.source, this.width, &window.base)):
        return False
    window.width, window.shift, window.rotated = this.width, shift & ~ROTATED, shift >= ROTATED
    cdef unsigned k, bits, count = plane_count(&window), packed_bits = 0
    if window.shift > 8 * this.width - 8 or streamed >> count:
        return False

    cdef const uint8_t* planes[8]
    cdef uint8_t* symbols = carve(&this.scratch, this.n)
    cdef uint8_t* rest = this.scratch
    cdef uint8_t* plane
    for k in range(count):
        if not streamed >> k & 1:
            bits = plane_bits(&window, k)
            planes[k] = take(this.source, (this.n * bits + 7) // 8)
            if not planes[k] or not is_sealed(planes[k], this.n * bits):
                return False
            packed_bits = bits % 8
    for k in range(count):
        if streamed >> k & 1:
            planes[k] = plane = carve(&rest, this.n)
            if not decode_stream(this.source, plane, this.n, rest):
                return False
    if not decode_stream(this.source, symbols, this.n, rest):
        return False

    cdef uint8_t* unpacked = carve(&rest, TILE)
    cdef const uint8_t* packed = planes[count - 1] if packed_bits else NULL
    cdef const uint8_t* run
    cdef size_t size, left, done = 0, tile = TILE // this.width
    while done < this.n:
        size = min(this.n - done, tile)
        fetch_ahead(this.dst + done * this.width, size, 8 * this.width)
        for k in range(count - (packed_bits > 0)):
            fetch_ahead(planes[k], size, 8)
        if packed_bits:
            fetch_ahead(packed, size, packed_bits)
            left = ((this.n - done) * packed_bits + 7) // 8
            # unpack() reads past the end, so it gets a copy of the last bytes.
            run = packed if left >= tile // 8 * packed_bits + MARGIN else <const uint8_t*>memcpy(rest, packed, left)
            kernel.unpack(run, size, packed_bits, IDENTITY, unpacked)
            packed += tile // 8 * packed_bits
            planes[count - 1] = unpacked
        kernel.join(symbols + done, size, &window, planes, this.dst + done * this.width)
        for k in range(count):
            planes[k] += size
        done += size
    return patch_escapes(this, &window, symbols)
