"""Sorts contexts into classes that can share a code.

Contexts are taken largest first. Each joins the class that codes it in the fewest bits, or founds one if that saves
more than a table costs; so the number of classes follows from the data. Classes are then counted again from their
members, and the contexts choose again, as in k-means. All arithmetic is in integers.
"""

from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memset

from huffpack.core.base.kernels cimport kernel
from huffpack.core.contexts.format cimport MAX_CLASSES
from huffpack.core.streams.entropy cimport count_log


cdef enum:
    # The largest histograms shape the classes, before the others choose among them: this many, and a part of all.
    FIRST_ROUND = 256
    FIRST_ROUND_PART = 3

    # Prices, in bits. A new class is priced below what its table costs, since contexts that join it later gain too.
    # The price rises by one bit with each class, which keeps the last free classes for the contexts that gain most.
    ORDER_2_CLASS_PRICE = 80
    ORDER_1_CLASS_PRICE = 220  # nearer to the true cost: few contexts are left to join
    SYMBOL_PRICE = 4  # for each symbol in a new class's table
    EXCEPTION_PRICE = 12  # for an entry in the map of order 2
    CHANCE_GAIN = 2  # for each symbol in a small sample: what a class of its own seems to save by chance alone
    UNSEEN_PRICE = 2  # what a symbol that a class has not seen costs beyond one that it has seen once
    MOST_BITS = 16  # that a class can plausibly save on one byte

    # Building a class's code takes time. A long part hardly grows if it has fewer classes, so the price of a class
    # rises by one bit for this many of the part's bytes, up to a limit.
    ORDER_1_BYTES_PER_BIT = 512
    ORDER_1_MOST_TIME_PRICE = 260
    ORDER_2_BYTES_PER_BIT = 4096
    ORDER_2_MOST_TIME_PRICE = 200

    # Rough costs are in sixteenths of a bit, and their weights add up to 255, so that their sum fits an int16_t.
    ROUGH_BIT = 16
    ROUGH_TOTAL = 255


cdef void sort_by_size(const uint32_t* keys, size_t n, uint16_t* order) noexcept nogil:
    """Each key is a bucket_of() times 2^16, plus the value that goes to `order`."""
    cdef uint32_t starts[BUCKETS]
    cdef size_t i, place = 0
    memset(starts, 0, sizeof(starts))
    for i in range(n):
        starts[keys[i] >> 16] += 1
    for i in range(BUCKETS):
        starts[i], place = <uint32_t>place, place + starts[i]
    for i in range(n):
        order[starts[keys[i] >> 16]] = <uint16_t>keys[i]
        starts[keys[i] >> 16] += 1


cdef inline Histogram* open_histogram(Classifier* self, size_t context) noexcept nogil:
    """The caller sees to it that there is room for the histogram and its entries."""
    cdef Histogram* histogram = self.histograms + self.histogram_count
    histogram[0] = Histogram(<uint32_t>self.entry_count, 0, 0, <uint16_t>context, NO_PARENT, -1)
    return histogram


cdef inline void close_histogram(Classifier* self, Histogram* histogram, size_t kinds, uint32_t total) noexcept nogil:
    """An empty one is dropped."""
    histogram.kinds, histogram.total = <uint16_t>kinds, total
    self.entry_count += kinds
    self.histogram_count += kinds != 0


cdef void add_counts(Classifier* self, size_t context, const uint32_t* counts) noexcept nogil:
    cdef Histogram* histogram = open_histogram(self, context)
    cdef uint32_t* entries = self.entries + histogram.first
    cdef uint32_t count, total = 0
    cdef size_t i, kinds = 0
    for i in range(self.alphabet_size):
        count = counts[self.alphabet[i]]
        entries[kinds] = count << 8 | self.alphabet[i]
        kinds += count != 0
        total += count
    close_histogram(self, histogram, kinds, total)


cdef void add_wrapped_counts(Classifier* self, size_t context, const uint8_t* counts, const uint8_t* symbols, size_t n,
                             uint32_t* zeros) noexcept nogil:
    """add_counts() for counts modulo 256. A symbol is among the n `symbols` once for each time that its count left 0.

    The 256 zeros are left as they were.
    """
    cdef Histogram* histogram = open_histogram(self, context)
    cdef uint32_t* entries = self.entries + histogram.first
    cdef size_t i, kinds = 0
    cdef uint32_t symbol, count, total = 0
    for i in range(n):
        symbol = symbols[i]
        count = zeros[symbol]
        zeros[symbol] = count + 1
        entries[kinds] = symbol
        kinds += count == 0
    for i in range(kinds):
        symbol = entries[i]
        count = 256 * zeros[symbol] - <uint8_t>-counts[symbol]
        entries[i] = count << 8 | symbol
        total += count
        zeros[symbol] = 0
    close_histogram(self, histogram, kinds, total)


cdef inline int log_of(uint32_t count) noexcept nogil:
    return count_log(count) - UNSEEN_PRICE * BIT * (count == 0)


cdef inline void price_class(Classifier* self, size_t index) noexcept nogil:
    cdef int log_total = log_of(self.totals[index])
    cdef uint32_t cost
    cdef size_t i, symbol
    for i in range(self.alphabet_size):
        symbol = self.alphabet[i]
        cost = log_total - log_of(self.counts[index][symbol])
        self.costs[index][symbol] = <int16_t>cost
        self.rough_costs[symbol][index] = <int16_t>min((cost * ROUGH_BIT + BIT // 2) // BIT, <uint32_t>255)


cdef inline size_t open_class(Classifier* self) noexcept nogil:
    memset(self.counts[self.classes], 0, sizeof(self.counts[0]))
    self.totals[self.classes] = 0
    self.classes += 1
    return self.classes - 1


cdef inline void join(Classifier* self, Histogram* histogram, size_t index) noexcept nogil:
    cdef const uint32_t* entries = self.entries + histogram.first
    cdef size_t i
    for i in range(histogram.kinds):
        self.counts[index][entries[i] & 255] += entries[i] >> 8
    self.totals[index] += histogram.total
    histogram.chosen = <int16_t>index


cdef inline int64_t cost_in(const Classifier* self, const Histogram* histogram, size_t index) noexcept nogil:
    cdef const uint32_t* entries = self.entries + histogram.first
    cdef int64_t cost = 0
    cdef size_t i
    for i in range(histogram.kinds):
        cost += <int64_t>(entries[i] >> 8) * self.costs[index][entries[i] & 255]
    return cost


cdef inline int64_t cost_alone(const Classifier* self, const Histogram* histogram) noexcept nogil:
    cdef const uint32_t* entries = self.entries + histogram.first
    cdef int64_t cost = <int64_t>histogram.total * log_of(histogram.total)
    cdef size_t i
    for i in range(histogram.kinds):
        cost -= <int64_t>(entries[i] >> 8) * log_of(entries[i] >> 8)
    return cost


cdef inline size_t nearest_class(Classifier* self, const Histogram* histogram) noexcept nogil:
    """The cheapest class by rough costs, which vectors can add up. The parent's class saves a place in the map."""
    cdef const uint32_t* entries = self.entries + histogram.first
    cdef int16_t scores[MAX_CLASSES]
    cdef int16_t weights[257]
    cdef uint16_t offsets[257]
    cdef uint64_t scale = (<uint64_t>min(histogram.total, <uint32_t>ROUGH_TOTAL) << 32) // histogram.total
    cdef uint64_t share = 1 << 31
    cdef int favoured = -1 if histogram.parent == NO_PARENT else self.histograms[histogram.parent].chosen
    cdef int bonus = <int>(EXCEPTION_PRICE * ROUGH_BIT * self.share // WHOLE * scale >> 32)
    cdef size_t i, n = 0
    # Rounding each weight would drop every rare symbol. Rounding the running sum keeps their total weight.
    for i in range(histogram.kinds):
        share = <uint32_t>share + (entries[i] >> 8) * scale
        weights[n], offsets[n] = <int16_t>(share >> 32), (entries[i] & 255) * MAX_CLASSES
        n += share >> 32 != 0
    cdef size_t best = kernel.cheapest_class(&self.rough_costs[0][0], offsets, weights, n, self.classes, scores)
    return favoured if favoured >= 0 and scores[favoured] - scores[best] <= bonus else best


cdef inline bint joins_a_class(Classifier* self, Histogram* histogram) noexcept nogil:
    """Chooses among the classes so far. False if a new class would save the histogram more than its price."""
    cdef int64_t cost, price = (self.class_price + self.classes + SYMBOL_PRICE * histogram.kinds) * BIT
    price = (price * self.share + CHANCE_GAIN * histogram.kinds * BIT * (WHOLE - self.share)) // WHOLE
    cdef bint may_found = self.classes < MAX_CLASSES and <int64_t>histogram.total * MOST_BITS * BIT > price
    cdef int earlier = histogram.chosen
    histogram.chosen = <int16_t>nearest_class(self, histogram)
    if earlier >= 0 and earlier != histogram.chosen and histogram.total > ROUGH_TOTAL:
        # Rough costs hide differences that matter to a large histogram.
        if cost_in(self, histogram, earlier) < cost_in(self, histogram, histogram.chosen):
            histogram.chosen = <int16_t>earlier
    if not may_found:
        return True
    cost = cost_in(self, histogram, histogram.chosen)
    return cost < price or cost < price + cost_alone(self, histogram)


cdef inline void choose(Classifier* self, size_t n) noexcept nogil:
    """Gives each of the n largest histograms a class."""
    cdef Histogram* histogram
    cdef size_t i
    for i in range(self.classes):
        price_class(self, i)
    for i in range(n):
        histogram = self.histograms + self.by_size[i]
        if not self.classes or not joins_a_class(self, histogram):
            join(self, histogram, open_class(self))
            price_class(self, histogram.chosen)


cdef inline void recount(Classifier* self, size_t n) noexcept nogil:
    """Counts the classes from the n largest histograms. Those with no members vanish."""
    cdef int16_t renamed[MAX_CLASSES]
    cdef Histogram* histogram
    cdef size_t i
    memset(renamed, -1, sizeof(renamed))
    self.classes = 0
    for i in range(n):
        histogram = self.histograms + self.by_size[i]
        if renamed[histogram.chosen] < 0:
            renamed[histogram.chosen] = <int16_t>open_class(self)
        join(self, histogram, renamed[histogram.chosen])


cdef void classify(Classifier* self, int order, size_t size, uint32_t* keys) noexcept nogil:
    """Gives each histogram, at least one, a class. The part has `size` bytes. `keys` is scratch, one a histogram."""
    cdef size_t i, price, largest = min(self.histogram_count, FIRST_ROUND + self.histogram_count // FIRST_ROUND_PART)
    for i in range(self.histogram_count):
        keys[i] = <uint32_t>(bucket_of(self.histograms[i].total) << 16 | i)
    sort_by_size(keys, self.histogram_count, self.by_size)
    self.classes = 0
    if order == 1:
        price = ORDER_1_CLASS_PRICE + min(size // ORDER_1_BYTES_PER_BIT, <size_t>ORDER_1_MOST_TIME_PRICE)
    else:
        price = ORDER_2_CLASS_PRICE + min(size // ORDER_2_BYTES_PER_BIT, <size_t>ORDER_2_MOST_TIME_PRICE)
    self.class_price = price
    if order == 2:  # at order 1 a second round gains nothing
        choose(self, largest)
        recount(self, largest)
    choose(self, self.histogram_count)
    recount(self, self.histogram_count)
