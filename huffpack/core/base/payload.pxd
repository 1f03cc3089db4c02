# The cursors through which a block's payload is written and read, and the scratch memory of a block codec.
#
# A block's check covers its original bytes, and separately its *description*: every byte of the payload that says how
# to decode the rest. Both cursors keep a running CRC of it.

from libc.stdint cimport uint8_t, uint32_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from huffpack.core.base cimport kernels
from huffpack.core.base.bits cimport prefetch


cdef enum:
    LONGEST_RUN = 1 << 16  # the most bytes that one take_bits() may ask for
    SPARE_SIZE = LONGEST_RUN + 2 * kernels.MARGIN
    CACHE_LINE = 64
    LONGEST_NUMBER = 4


# Memory that will be wanted soon. It need not exist: a prefetch cannot fault.
cdef struct Upcoming:
    uintptr_t at
    uintptr_t end

# The caller makes the room: an encoder's bound, and MARGIN bytes more.
cdef struct Writer:
    uint8_t* at
    uint32_t description
    Upcoming* upcoming  # the next block's input, which encoders fetch little by little as they work

cdef struct Reader:
    const uint8_t* at
    const uint8_t* end  # of the payload
    const uint8_t* readable  # end of the buffer that holds it
    uint8_t* spare  # SPARE_SIZE bytes
    uint32_t description
    const uint8_t* partner  # for a block of deltas: as many bytes of the base as the block holds
    size_t written  # to the output or to scratch memory so far: a measure of what a false block has cost

# Starts zeroed, and grows on demand. One thread uses it at a time.
cdef struct Workspace:
    void* memory
    size_t size


# Asks for the next n bytes of what is upcoming.
cdef inline void fetch(Upcoming* upcoming, size_t n) noexcept nogil:
    cdef uintptr_t at = upcoming.at, end = min(at + n, upcoming.end)
    while at < end:
        prefetch(<const void*>at)
        at += CACHE_LINE
    upcoming.at = at


cdef inline size_t round_up(size_t n, size_t unit) noexcept nogil:
    return (n + unit - 1) & ~(unit - 1)


# `size` bytes, aligned to a cache line, or NULL. What an earlier call returned is no longer valid.
cdef inline uint8_t* reserve(Workspace* workspace, size_t size) noexcept nogil:
    if workspace.size < size:
        free(workspace.memory)
        workspace.memory = malloc(size + 64)
        workspace.size = size if workspace.memory else 0
    return <uint8_t*>round_up(<uintptr_t>workspace.memory, 64)


# Accepts the next n bytes, already in place, as description.
cdef inline void describe(Writer* sink, size_t n) noexcept nogil:
    sink.description = kernels.kernel.crc32c(sink.description, sink.at, n)
    sink.at += n


# Zeroes the padding after a run of bits, and returns the run's length in bytes.
cdef inline size_t seal_bits(uint8_t* run, size_t bits) noexcept nogil:
    run[bits >> 3] &= (1 << (bits & 7)) - 1
    return (bits + 7) >> 3


cdef inline bint is_sealed(const uint8_t* run, size_t bits) noexcept nogil:
    return not bits & 7 or not run[bits >> 3] >> (bits & 7)


# The next n bytes, or NULL if the payload lacks them.
cdef inline const uint8_t* take(Reader* source, size_t n) noexcept nogil:
    if n > <size_t>(source.end - source.at):
        return NULL
    source.at += n
    return source.at - n


cdef inline const uint8_t* take_description(Reader* source, size_t n) noexcept nogil:
    cdef const uint8_t* taken = take(source, n)
    if taken:
        source.description = kernels.kernel.crc32c(source.description, taken, n)
    return taken


# A *number* takes seven bits a byte, and at most LONGEST_NUMBER bytes. It is description.
cdef inline void put_number(Writer* sink, size_t number) noexcept nogil:
    cdef size_t n = 0
    while number > 127:
        sink.at[n] = <uint8_t>(number | 128)
        number >>= 7
        n += 1
    sink.at[n] = <uint8_t>number
    describe(sink, n + 1)


cdef inline bint read_number(Reader* source, size_t* number) noexcept nogil:
    cdef const uint8_t* byte
    cdef size_t i
    number[0] = 0
    for i in range(LONGEST_NUMBER):
        byte = take_description(source, 1)
        if not byte:
            return False
        number[0] |= <size_t>(byte[0] & 127) << 7 * i
        if byte[0] < 128:
            return byte[0] or not i
    return False


# The next run of bits, with MARGIN readable bytes after it; or NULL if the payload lacks it or its padding is not zero.
# A run too close to the end of the buffer moves to `spare`, with the little that follows it. That happens at most once.
cdef inline const uint8_t* take_bits(Reader* source, size_t bits) noexcept nogil:
    cdef size_t n = (bits + 7) >> 3, left = source.end - source.at
    if n > left or not is_sealed(source.at, bits):
        return NULL
    if n + kernels.MARGIN > <size_t>(source.readable - source.at):
        memcpy(source.spare, source.at, left)
        source.at = source.spare
        source.end = source.spare + left
        source.readable = source.spare + SPARE_SIZE
    return take(source, n)
