"""Encodes a block of deltas.

Training moves weights by amounts that hardly depend on their size. So a delta, which counts steps from one float to the
next, is one bit longer for each exponent that its partner is smaller. Its *scale*, the sum of its length and that
exponent, is about the same throughout a block, and tells which exponents make a difference to each plane.
"""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2, store32, store64
from huffpack.core.base.kernels cimport MARGIN, kernel
from huffpack.core.base.payload cimport describe, round_up
from huffpack.core.deltas.format cimport (
    MAX_PLANE_CLASSES,
    MAX_WIDTH,
    REFERENCE_SIZE,
    UNCHANGED,
    classify,
    reference_check,
)
from huffpack.core.streams.encoder cimport encode_stream
from huffpack.core.streams.format cimport RAW
from huffpack.core.streams.guided cimport encode_guided, guided_bound, guided_scratch


cdef enum:
    TILE = 1 << 13  # bytes of each side that are checked and compared while they are in the first-level cache
    SAMPLES = 256
    SCALES = 256 + 8 * MAX_WIDTH
    # The exponents at either end, up to this share of all over the width, get no class of their own. The narrower the
    # elements, the more of the time goes into each class.
    RARE_PERCENT = 16
    NOISE_BITS = 8  # a plane is noise where the usual delta has this many bits in it and above it
    QUIET_BITS = 1  # and it is nearly all zeros where the usual delta ends this far below it
    VARIED_SAMPLE = 145  # distinct bytes, which a sample of noise has: it has 162 on average, give or take 5
    LEAST_CLASS = 2048  # elements, on average, for a class to repay its table

# The lists of one block, each with a margin.
cdef struct Planes:
    uint8_t* plane[MAX_WIDTH]
    uint8_t* exponents
    uint8_t* classes
    uint8_t* rest  # guided_scratch(n)

# What a sample says of a block of floats.
cdef struct Spread:
    int scale
    int lowest, highest  # of the exponents that are not rare
    bint is_all_changed


cdef size_t deltas_bound(size_t size) noexcept nogil:
    return REFERENCE_SIZE + 2 + guided_bound(size, 0) + MAX_WIDTH * (2 + guided_bound(0, MAX_PLANE_CLASSES))


cdef size_t delta_encoder_scratch(size_t size) noexcept nogil:
    return 2 * TILE + 3 * size + (MAX_WIDTH + 2) * list_room(1) + guided_scratch(size)


cdef inline size_t list_room(size_t n) noexcept nogil:
    """The odd length keeps the lists from sharing the same cache sets."""
    return round_up(n, 4096) + 3 * MARGIN


cdef void lay_out(Planes* planes, size_t n, unsigned width, uint8_t* scratch) noexcept nogil:
    cdef unsigned k
    for k in range(width):
        planes.plane[k] = scratch + k * list_room(n)
    planes.exponents = scratch + width * list_room(n)
    planes.classes = planes.exponents + list_room(n)
    planes.rest = planes.classes + list_room(n)


cdef uint64_t compare(Pair* pair, Planes* planes, uint32_t* crc, uint8_t* copies) noexcept nogil:
    """Fills the planes, the exponents and both CRCs, reading live bytes once. Returns the OR of all the deltas."""
    cdef const uint8_t* src
    cdef const uint8_t* partner
    cdef uint8_t* parts[MAX_WIDTH]
    cdef size_t size, first, done = 0
    cdef uint64_t used_bits = 0
    cdef unsigned k, width = pair.width
    crc[0] = pair.reference.crc = 0
    while done < pair.size:
        size, first = min(pair.size - done, <size_t>TILE), done // width
        src, partner = pair.src + done, pair.partner + done
        if pair.is_live:
            src = <const uint8_t*>memcpy(copies, src, size)
            partner = <const uint8_t*>memcpy(copies + TILE, partner, size)
        crc[0] = kernel.crc32c(crc[0], src, size)
        pair.reference.crc = kernel.crc32c(pair.reference.crc, partner, size)
        for k in range(width):
            parts[k] = planes.plane[k] + first
        used_bits |= kernel.find_deltas(src, partner, size // width, width, pair.mantissa != 0, parts)
        if pair.mantissa:
            kernel.exponents(partner, size // width, width, pair.mantissa, planes.exponents + first)
        done += size
    return used_bits


cdef int at_rank(const uint32_t* counts, size_t rank) noexcept nogil:
    """The value that has `rank` of the counted ones before it."""
    cdef int value = 0
    while counts[value] <= rank:
        rank -= counts[value]
        value += 1
    return value


cdef inline size_t place_of(size_t sample, size_t n) noexcept nogil:
    """Steps of the golden ratio never fall in with the length of a row."""
    return <uint64_t><uint32_t>(sample * 0x9E3779B9U) * n >> 32


cdef bint is_varied(const uint8_t* plane, size_t n) noexcept nogil:
    cdef uint8_t seen[256]
    cdef size_t i, distinct = 0
    memset(seen, 0, sizeof(seen))
    for i in range(SAMPLES):
        seen[plane[place_of(i, n)]] = 1
    for i in range(256):
        distinct += seen[i]
    return distinct >= VARIED_SAMPLE


cdef Spread measure_spread(const Planes* planes, size_t n, unsigned width) noexcept nogil:
    """Unchanged elements are left out: they look the same in every class. If all are, no exponent is set apart."""
    cdef uint32_t scales[SCALES]
    cdef uint32_t exponents[256]
    cdef size_t i, place, changed = 0
    cdef uint64_t delta
    cdef unsigned k
    memset(scales, 0, sizeof(scales))
    memset(exponents, 0, sizeof(exponents))
    for i in range(SAMPLES):
        place, delta = place_of(i, n), 0
        for k in range(width):
            delta |= <uint64_t>planes.plane[k][place] << 8 * k
        if delta:
            scales[floor_log2(delta) + 1 + planes.exponents[place]] += 1
            exponents[planes.exponents[place]] += 1
            changed += 1
    if not changed:
        return Spread(0, 0, 0, False)
    cdef size_t rare = changed * RARE_PERCENT // (100 * width)
    return Spread(at_rank(scales, changed // 2), at_rank(exponents, rare), at_rank(exponents, changed - 1 - rare),
                  changed == SAMPLES)


cdef void put_plane(Writer* sink, Planes* planes, size_t n, unsigned number, Spread spread) noexcept nogil:
    cdef int level = spread.scale - 8 * number  # the exponent at which the usual delta ends just below this plane
    cdef int last = min(spread.highest, level + QUIET_BITS)
    cdef int count = last + 1 - max(spread.lowest, level - NOISE_BITS)
    count = min(count, <int>min(n // LEAST_CLASS, <size_t>MAX_PLANE_CLASSES))
    if spread.is_all_changed and level - NOISE_BITS > spread.highest and is_varied(planes.plane[number], n):
        sink.at[0], sink.at[1] = 1, RAW  # the stream coder would sample it throughout, only to find the same
        describe(sink, 2)
        sink.at = <uint8_t*>memcpy(sink.at, planes.plane[number], n) + n
        return
    if count <= 1:
        sink.at[0] = 1
        describe(sink, 1)
        encode_stream(sink, planes.plane[number], n, planes.rest)
        return
    sink.at[0], sink.at[1] = count, last + 1 - count
    describe(sink, 2)
    classify(planes.exponents, n, last + 1 - count, count, planes.classes)
    encode_guided(sink, planes.plane[number], planes.classes, n, count, planes.rest)


cdef uint32_t encode_deltas(Writer* sink, Pair pair, uint8_t* scratch) noexcept nogil:
    """Writes at most deltas_bound(size) bytes, using delta_encoder_scratch(size). Returns the CRC of the elements."""
    cdef size_t n = pair.size // pair.width
    cdef Planes planes
    cdef uint32_t crc
    lay_out(&planes, n, pair.width, scratch + 2 * TILE)
    cdef uint64_t used_bits = compare(&pair, &planes, &crc, scratch)
    store32(sink.at, pair.reference.key)
    store64(sink.at + 4, pair.reference.offset)
    store32(sink.at + 12, pair.reference.crc)
    store32(sink.at + REFERENCE_SIZE - 4, reference_check(sink.at, pair.size))
    sink.at[REFERENCE_SIZE] = pair.width if used_bits else UNCHANGED
    sink.at[REFERENCE_SIZE + 1] = pair.mantissa if used_bits else 0
    describe(sink, REFERENCE_SIZE + 2)
    if not used_bits:
        return crc
    cdef Spread spread = measure_spread(&planes, n, pair.width) if pair.mantissa else Spread(0, 0, 0, False)
    cdef unsigned k
    for k in range(pair.width):
        if used_bits >> 8 * k & 0xFF:
            put_plane(sink, &planes, n, k, spread)
        else:
            sink.at[0] = 0
            describe(sink, 1)
    return crc
