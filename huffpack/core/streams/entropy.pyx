"""Estimates what bytes would cost in a stream. All arithmetic is in integers, so that every CPU agrees."""

from libc.stdint cimport uint16_t
from libc.string cimport memset

from huffpack.core.base.bits cimport fine_log2, load64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.streams.encoder cimport DOMINANT_PERCENT
from huffpack.core.streams.sampling cimport SAMPLE, sample


cdef enum:
    MAX_COUNTED = LARGEST_TABLED  # bytes; of more, only a sample is counted
    SAMPLING_ERROR = 16  # a sample hardly ever shows an entropy that is too high by one part in this many
    NEARLY_DOMINANT_PERCENT = DOMINANT_PERCENT - 4  # in a sample
    GLANCED_WORDS = 64  # of 8 bytes. In noise they have 221 different values, give or take 5
    LEAST_VALUES_IN_NOISE = 208


cdef void fill_logs() noexcept:
    cdef uint32_t count
    for count in range(1, LARGEST_TABLED + 1):
        COUNT_LOGS[count] = fine_log2(count)


fill_logs()


cdef uint64_t least_cost(uint32_t* counts, size_t n, int most_free) noexcept nogil:
    """The entropy of n bytes, in LOG_UNITs of a bit. Up to `most_free` dominant symbols are taken out of the counts
    first, since a stream may store where those lie for next to nothing.
    """
    cdef int symbol, most
    for _ in range(most_free):
        most = 0
        for symbol in range(256):
            most = max(most, <int>counts[symbol] << 8 | symbol)
        if 100 * <size_t>(most >> 8) < NEARLY_DOMINANT_PERCENT * n:
            break
        n -= most >> 8
        counts[most & 255] = 0
    cdef uint64_t cost = <uint64_t>n * fine_log2(n | (n == 0))
    for symbol in range(256):
        cost -= <uint64_t>counts[symbol] * count_log(counts[symbol])
    return cost


cdef Entropy entropy_of(const uint8_t* src, size_t n) noexcept nogil:
    """Of n > 0 bytes."""
    cdef uint32_t counts[256]
    cdef uint32_t i, most = 0, counted = SAMPLE if n > MAX_COUNTED else n
    cdef uint32_t total = 0
    memset(counts, 0, sizeof(counts))
    if counted < n:
        sample(src, n, 0, 1, counts)
    else:
        kernel.histogram(src, n, counts)
    for i in range(256):
        total += counts[i] * COUNT_LOGS[counts[i]]
        most = max(most, counts[i])
    cdef Entropy entropy
    entropy.bits = entropy.floor = COUNT_LOGS[counted] - total // counted
    if 100 * most >= NEARLY_DOMINANT_PERCENT * counted:
        entropy.floor = least_cost(counts, counted, 1) // counted
    if counted < n:
        entropy.floor -= entropy.floor // SAMPLING_ERROR
    return entropy


cdef size_t count_values(const uint8_t* src, size_t n) noexcept nogil:
    """How many different values the bytes have."""
    cdef uint8_t is_seen[256]
    cdef uint16_t values = 0
    cdef size_t i
    memset(is_seen, 0, sizeof(is_seen))
    for i in range(n):
        is_seen[src[i]] = True
    for i in range(256):
        values += is_seen[i]
    return values


cdef bint looks_like_noise(const uint8_t* src, size_t n) noexcept nogil:
    """A coarser test than the entropy, in a fraction of its time."""
    cdef uint64_t words[GLANCED_WORDS]
    cdef size_t i, stride = n // (GLANCED_WORDS + 1) | 1  # odd, so as not to fall in step with records
    if stride <= 8 or GLANCED_WORDS * stride > n:  # too short: the words would overlap, or pass the end
        return False
    for i in range(GLANCED_WORDS):
        words[i] = load64(src + i * stride)
    return count_values(<const uint8_t*>words, sizeof(words)) >= LEAST_VALUES_IN_NOISE
