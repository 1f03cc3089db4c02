"""Samples a segment, and estimates what its bytes would take under one code, and under one for each column."""

from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.bits cimport LOG_UNIT, fine_log2, load64
from huffpack.core.detection.probes cimport WORD, scattered


cdef enum:
    MOST_TRIED = 8 * PLACES
    BATCH = 32  # places whose cache misses overlap
    # What telling two sets of lanes apart must save, to be more than chance: the sum of these.
    UNLIKE_LANES = LOG_UNIT // 12  # on each byte
    UNLIKE_LANES_PART = 64  # of the entropy

# A count times its logarithm would underrate the entropy of a small sample. Grassberger's estimator (arXiv:physics/
# 0307138) puts G(count) in the logarithm's place: G(1) = -gamma - ln 2, and G rises by 2 / (n - 1) at each even n.
cdef int32_t WEIGHTED_LOGS[PLACES + 1]


cdef void fill_logs() noexcept:
    cdef int64_t n, nat = 1_549_082_005, logarithm = -1_967_897_000  # in 2^-30 bit
    for n in range(1, PLACES + 1):
        logarithm += 0 if n % 2 else 2 * nat // (n - 1)
        WEIGHTED_LOGS[n] = n * logarithm // ((1 << 30) // LOG_UNIT)


fill_logs()


cdef void take_sample(Sample* sample, const uint8_t* src, size_t size) noexcept nogil:
    """Places lie at multiples of WORD. A place is constant if its word repeats the one before."""
    cdef size_t i, at, count = 0, tried = 0, words = (size - 2 * LOOK_AHEAD) // WORD
    cdef size_t batch, most_tried = min(words // 2, <size_t>MOST_TRIED)
    while count < PLACES and tried < most_tried:
        batch = min(min(PLACES - count, most_tried - tried), <size_t>BATCH)
        for i in range(tried, tried + batch):
            at = LOOK_AHEAD + WORD * scattered(i, words)
            sample.places[count] = at
            count += load64(src + at) != load64(src + at - WORD)
        tried += batch
    sample.src, sample.size, sample.count, sample.tried = src, size, count, tried


cdef int32_t entropy(const uint16_t* counts, size_t total) noexcept nogil:
    cdef int32_t weighted = 0
    cdef size_t i
    if total <= PLACES:
        for i in range(256):
            weighted += WEIGHTED_LOGS[counts[i]]
    else:
        for i in range(256):
            weighted += WEIGHTED_LOGS[counts[i]] if counts[i] <= PLACES else counts[i] * fine_log2(counts[i])
    return max(fine_log2(total) - weighted // <int32_t>total, 0)


cdef inline void add_counts(uint16_t* total, const uint16_t* more) noexcept nogil:
    cdef size_t i
    for i in range(256):
        total[i] += more[i]


# How often each value and each residual occurs in one column or lane.
cdef struct Counts:
    uint16_t values[256]
    uint16_t residuals[256]


cdef inline int32_t least_entropy(const Counts* counts, size_t total) noexcept nogil:
    return min(entropy(counts.values, total), entropy(counts.residuals, total))


cdef void count_columns(const uint8_t* first, const uint32_t* records, size_t count, size_t stride, size_t columns,
                        Counts* counts) noexcept nogil:
    cdef const uint8_t* record
    cdef size_t i, k
    memset(counts, 0, columns * sizeof(Counts))
    for i in range(count):
        record = first + records[i]
        for k in range(columns):
            counts[k].values[record[k]] += 1
            counts[k].residuals[<uint8_t>(record[k] - (record - stride)[k])] += 1


cdef Entropies measure_columns(const Sample* sample, size_t stride, unsigned width) noexcept nogil:
    """Reads the record of `stride` < 256 bytes at each place. The segment must hold several."""
    cdef Counts columns[WORD]
    cdef Counts lanes[WORD]
    cdef uint32_t records[PLACES]
    cdef uint32_t step = stride, last = sample.size // stride - 1
    cdef size_t i, k, first, count = min(sample.count, <size_t>last // 2)  # a record that came twice would look likely
    cdef int32_t by_lane = 0, by_column = 0
    for i in range(count):
        # The short records within a word take turns, or the first would stand for all.
        records[i] = min(max((sample.places[i] + <uint32_t>i % WORD) // step, 1), last) * step
    memset(lanes, 0, width * sizeof(Counts))
    for first in range(0, stride, 8):
        count_columns(sample.src + first, records, count, stride, min(stride - first, <size_t>WORD), columns)
        for k in range(min(stride - first, <size_t>WORD)):
            by_column += least_entropy(columns + k, count) if stride > width else 0
            add_counts(lanes[k % width].values, columns[k].values)
            add_counts(lanes[k % width].residuals, columns[k].residuals)
    for k in range(width):
        by_lane += least_entropy(lanes + k, count * stride // width)
    for k in range(1, width):
        add_counts(lanes[0].values, lanes[k].values)
    by_lane //= <int32_t>width
    return Entropies(entropy(lanes[0].values, count * stride), by_lane,
                     by_column // <int32_t>stride if stride > width else by_lane)


cdef unsigned entropy_period(const Sample* sample) noexcept nogil:
    """After how many lanes the distribution of bytes repeats: 1, 2, 4 or 8. Slower than a profile, and sees more."""
    cdef uint16_t counts[WORD][256]
    cdef size_t i, k, total = sample.count
    cdef unsigned period = WORD
    cdef int32_t apart = 0, together
    cdef uint64_t word
    memset(counts, 0, sizeof(counts))
    for i in range(total):
        word = load64(sample.src + sample.places[i])
        for k in range(WORD):
            counts[k][word >> 8 * k & 0xFF] += 1
    for k in range(WORD):
        apart += entropy(counts[k], total)
    while period > 1:
        together, total = 0, 2 * total
        for k in range(period // 2):
            add_counts(counts[k], counts[k + period // 2])
            together += entropy(counts[k], total)
        if 2 * together - apart > <int32_t>period * UNLIKE_LANES + apart // UNLIKE_LANES_PART:
            break
        period, apart = period // 2, together
    return period
