"""Encodes a block of deltas.

Training moves weights by amounts that hardly depend on their size. So a delta, which counts steps from one float to the
next, is one bit longer for each exponent that its partner is smaller. Its *scale*, the sum of its length and that
exponent, is about the same throughout a block, and tells which exponents make a difference to each plane.

A sample settles that first. Then each tile goes all the way to the parts of its classes while it is in the cache.
"""

from libc.stdint cimport uint64_t, uintptr_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport floor_log2, store32, store64
from huffpack.core.base.kernels cimport MARGIN, kernel
from huffpack.core.base.payload cimport Upcoming, describe, fetch, round_up
from huffpack.core.deltas.format cimport (
    MAX_PLANE_CLASSES,
    MAX_WIDTH,
    REFERENCE_SIZE,
    UNCHANGED,
    classify,
    reference_check,
)
from huffpack.core.elements.sampling cimport scattered
from huffpack.core.streams.entropy cimport count_values
from huffpack.core.streams.format cimport RAW, STREAM_SCRATCH
from huffpack.core.streams.guided cimport Parts, guided_bound, write_parts


cdef enum:
    TILE = 1 << 13  # bytes of each side that are checked and compared while they are in the first-level cache
    STRIP = 1 << 11  # bytes of a tile that are sorted at a time
    STRIP_ROOM = STRIP + MARGIN
    SAMPLES = 256  # elements, which fit a strip
    SCALES = 256 + 8 * MAX_WIDTH
    # The exponents at either end, up to this share of all over the width, get no class of their own. The narrower the
    # elements, the more of the time goes into each class.
    RARE_PERCENT = 16
    NOISE_BITS = 8  # a plane is noise where the usual delta has this many bits in it and above it
    QUIET_BITS = 1  # and it is nearly all zeros where the usual delta ends this far below it
    MOST_CLASSES = NOISE_BITS + QUIET_BITS + 1  # of a plane: one for each exponent between those two
    VARIED_SAMPLE = 145  # distinct bytes, which a sample of noise has: it has 162 on average, give or take 5
    LEAST_CLASS = 2048  # elements, on average, for a class to repay its table

# Of a few elements: their deltas in planes, and the exponents of their partners.
cdef struct Strip:
    uint8_t* plane[MAX_WIDTH]
    uint8_t* exponents
    uint8_t* classes

# How one plane of a block is stored, and its bytes so far.
cdef struct Plane:
    Parts parts  # each has room for the whole plane, which spares a pass to count them
    uint8_t first  # the exponent of class 0
    bint is_noise

# What a sample says of a block of floats.
cdef struct Spread:
    int scale
    int lowest, highest  # of the exponents that are not rare
    bint is_all_changed


cdef size_t deltas_bound(size_t size) noexcept nogil:
    return REFERENCE_SIZE + 2 + guided_bound(size, 0) + MAX_WIDTH * (2 + guided_bound(0, MAX_PLANE_CLASSES))


cdef size_t delta_encoder_scratch(size_t size) noexcept nogil:
    return 2 * TILE + (MAX_WIDTH + 2) * STRIP_ROOM + STREAM_SCRATCH + MOST_CLASSES * (size + MAX_WIDTH * list_room(1))


cdef inline size_t list_room(size_t n) noexcept nogil:
    """The odd length keeps the lists from sharing the same cache sets."""
    return round_up(n, 4096) + 3 * MARGIN


cdef inline uint64_t compare(const Pair* pair, const uint8_t* src, const uint8_t* partner, size_t n,
                             uint8_t** planes, uint8_t* exponents) noexcept nogil:
    """Fills the lists for n elements. Returns the OR of their deltas."""
    if pair.mantissa:
        kernel.exponents(partner, n, pair.width, pair.mantissa, exponents)
    return kernel.find_deltas(src, partner, n, pair.width, pair.mantissa != 0, planes)


cdef uint64_t sort_strip(const Pair* pair, const uint8_t* src, const uint8_t* partner, size_t n, Plane* planes,
                         Strip* strip, Upcoming* sides) noexcept nogil:
    """Adds the deltas of n elements to the parts of the planes. Returns their OR.

    Meanwhile it asks for as much of the next tile of both `sides`, in small shares: a burst of requests would stall.
    """
    cdef uint8_t* targets[MAX_WIDTH]
    cdef Parts* parts
    cdef unsigned k
    for k in range(pair.width):
        targets[k] = planes[k].parts.end[0] if planes[k].parts.count == 1 else strip.plane[k]
    cdef uint64_t used_bits = compare(pair, src, partner, n, targets, strip.exponents)
    for k in range(pair.width):
        parts = &planes[k].parts
        fetch(sides, n)
        if parts.count > 1:
            classify(strip.exponents, n, planes[k].first, parts.count, strip.classes)
        fetch(sides + 1, n)
        if parts.count > 1:
            kernel.scatter(strip.plane[k], strip.classes, n, parts.count, parts.end)
        else:
            parts.end[0] += n
    return used_bits


cdef uint64_t sort_block(Pair* pair, Plane* planes, Strip* strip, uint32_t* crc, uint8_t* copies) noexcept nogil:
    """Fills the planes and both CRCs, reading live bytes once. Returns the OR of all the deltas."""
    cdef const uint8_t* src
    cdef const uint8_t* partner
    cdef size_t size, step, done = 0
    cdef uint64_t used_bits = 0
    cdef Upcoming sides[2]
    sides[0] = Upcoming(<uintptr_t>pair.src + TILE, <uintptr_t>pair.src + pair.size)
    sides[1] = Upcoming(<uintptr_t>pair.partner + TILE, <uintptr_t>pair.partner + pair.size)
    crc[0] = pair.reference.crc = 0
    while done < pair.size:
        size = min(pair.size - done, <size_t>TILE)
        src, partner = pair.src + done, pair.partner + done
        if pair.is_live:
            src = <const uint8_t*>memcpy(copies, src, size)
            partner = <const uint8_t*>memcpy(copies + TILE, partner, size)
        crc[0] = kernel.crc32c(crc[0], src, size)
        pair.reference.crc = kernel.crc32c(pair.reference.crc, partner, size)
        done += size
        while size:
            step = min(size, <size_t>STRIP)
            used_bits |= sort_strip(pair, src, partner, step // pair.width, planes, strip, sides)
            src, partner, size = src + step, partner + step, size - step
    return used_bits


cdef int at_rank(const uint32_t* counts, size_t rank) noexcept nogil:
    """The value that has `rank` of the counted ones before it."""
    cdef int value = 0
    while counts[value] <= rank:
        rank -= counts[value]
        value += 1
    return value


cdef void take_sample(const Pair* pair, Strip* sample, uint8_t* copies) noexcept nogil:
    """Live bytes may change after this. That costs size, never correctness."""
    cdef size_t i, place, width = pair.width, n = pair.size // width
    cdef unsigned k
    for i in range(SAMPLES):
        place = scattered(i, n) * width
        for k in range(width):
            copies[i * width + k], copies[TILE + i * width + k] = pair.src[place + k], pair.partner[place + k]
    compare(pair, copies, copies + TILE, SAMPLES, sample.plane, sample.exponents)


cdef inline bint is_varied(const uint8_t* sample) noexcept nogil:
    return count_values(sample, SAMPLES) >= VARIED_SAMPLE


cdef Spread measure_spread(const Strip* sample, unsigned width) noexcept nogil:
    """Unchanged elements are left out: they look the same in every class. If all are, no exponent is set apart."""
    cdef uint32_t scales[SCALES]
    cdef uint32_t exponents[256]
    cdef size_t i, changed = 0
    cdef uint64_t delta
    cdef unsigned k
    memset(scales, 0, sizeof(scales))
    memset(exponents, 0, sizeof(exponents))
    for i in range(SAMPLES):
        delta = 0
        for k in range(width):
            delta |= <uint64_t>sample.plane[k][i] << 8 * k
        if delta:
            scales[floor_log2(delta) + 1 + sample.exponents[i]] += 1
            exponents[sample.exponents[i]] += 1
            changed += 1
    if not changed:
        return Spread(0, 0, 0, False)
    cdef size_t rare = changed * RARE_PERCENT // (100 * width)
    return Spread(at_rank(scales, changed // 2), at_rank(exponents, rare), at_rank(exponents, changed - 1 - rare),
                  changed == SAMPLES)


cdef void plan_plane(Plane* plane, size_t n, unsigned number, Spread spread, const Strip* sample) noexcept nogil:
    cdef int level = spread.scale - 8 * number  # the exponent at which the usual delta ends just below this plane
    cdef int last = min(spread.highest, level + QUIET_BITS)
    cdef int count = last + 1 - max(spread.lowest, level - NOISE_BITS)
    plane.parts.count = max(min(count, <int>min(n // LEAST_CLASS, <size_t>MOST_CLASSES)), 1)
    plane.first = last + 1 - plane.parts.count
    plane.is_noise = spread.is_all_changed and level - NOISE_BITS > spread.highest and is_varied(sample.plane[number])


cdef void plan_block(const Pair* pair, Plane* planes, Strip* strip, uint8_t* copies, uint8_t* room) noexcept nogil:
    cdef size_t n = pair.size // pair.width
    cdef Spread spread = Spread(0, 0, 0, False)
    cdef unsigned k, part
    if pair.mantissa:
        take_sample(pair, strip, copies)
        spread = measure_spread(strip, pair.width)
    for k in range(pair.width):
        plan_plane(planes + k, n, k, spread, strip)
        for part in range(planes[k].parts.count):
            planes[k].parts.at[part] = planes[k].parts.end[part] = room
            room += list_room(n)


cdef void put_plane(Writer* sink, const Plane* plane, size_t n, uint8_t* scratch) noexcept nogil:
    if plane.is_noise:
        sink.at[0], sink.at[1] = 1, RAW  # the stream coder would sample it throughout, only to find the same
        describe(sink, 2)
        sink.at = <uint8_t*>memcpy(sink.at, plane.parts.at[0], n) + n
        return
    sink.at[0], sink.at[1] = plane.parts.count, plane.first
    describe(sink, 1 if plane.parts.count == 1 else 2)
    write_parts(sink, &plane.parts, scratch)


cdef uint32_t encode_deltas(Writer* sink, Pair pair, uint8_t* scratch) noexcept nogil:
    """Writes at most deltas_bound(size) bytes, using delta_encoder_scratch(size). Returns the CRC of the elements."""
    cdef Plane planes[MAX_WIDTH]
    cdef Strip strip
    cdef uint32_t crc
    cdef unsigned k
    strip.exponents = scratch + 2 * TILE
    strip.classes = strip.exponents + STRIP_ROOM
    for k in range(MAX_WIDTH):
        strip.plane[k] = strip.classes + (k + 1) * STRIP_ROOM
    cdef uint8_t* rest = strip.plane[MAX_WIDTH - 1] + STRIP_ROOM
    plan_block(&pair, planes, &strip, scratch, rest + STREAM_SCRATCH)
    cdef uint64_t used_bits = sort_block(&pair, planes, &strip, &crc, scratch)
    store32(sink.at, pair.reference.key)
    store64(sink.at + 4, pair.reference.offset)
    store32(sink.at + 12, pair.reference.crc)
    store32(sink.at + REFERENCE_SIZE - 4, reference_check(sink.at, pair.size))
    sink.at[REFERENCE_SIZE] = pair.width if used_bits else UNCHANGED
    sink.at[REFERENCE_SIZE + 1] = pair.mantissa if used_bits else 0
    describe(sink, REFERENCE_SIZE + 2)
    if not used_bits:
        return crc
    for k in range(pair.width):
        if used_bits >> 8 * k & 0xFF:
            put_plane(sink, planes + k, pair.size // pair.width, rest)
        else:
            sink.at[0] = 0
            describe(sink, 1)
    return crc
