# Sorts contexts into classes that can share a code. All of it is inline, since one more module would slow start-up.
#
# Contexts are taken largest first. Each joins the class that codes it in the fewest bits, or founds one if that saves
# more than a table costs; so the number of classes follows from the data. Classes are then counted again from their
# members, and the contexts choose again, as in k-means. All arithmetic is in integers.

from libc.stdint cimport INT16_MAX, INT16_MIN, int16_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memset

from huffpack.core.bits cimport floor_log2
from huffpack.core.contexts cimport MAX_CLASSES

cdef extern from "baseline.h" nogil:
    enum:
        BATCH "HP_BATCH"
    void weigh_rows "hp_weigh_rows"(const int16_t* table, const uint16_t* offsets, const int16_t* weights, size_t n,
                                    int16_t* sums)

cdef enum:
    MAX_PROFILES = 1 << 15
    MAX_ENTRIES = 1 << 19
    FIRST_ROUND = 4096  # the largest profiles, which shape the classes before all choose among them
    NO_PARENT = 0xFFFF
    WHOLE = 16  # a share of the data is in these fractions

    # In bits. A class is priced below its true cost, since those who join it later will gain too.
    CLASS_PRICE = 80  # and a bit for each earlier class, which saves the last places for the worthiest
    FULL_PRICE = 220  # at order 1, where few contexts are left to join
    TIME_PRICE = 260  # more, for the time of shaping a code, as far as the part is too long to feel it in size
    SYMBOL_PRICE = 4
    EXCEPTION_PRICE = 12
    UNSEEN_PRICE = 2  # over that of a symbol seen once
    MOST_BITS = 16  # that a byte can plausibly save

    BIT = 1024  # costs are in these fractions
    ROUGH_BIT = 16  # and in these where 255 costs of under 16 bits must add up within an int16_t
    ROUGH_TOTAL = 255
    BUCKETS = 4 * 24

# The bytes that follow one context.
cdef struct Profile:
    uint32_t first  # entry
    uint32_t total
    uint16_t kinds  # entries
    uint16_t context
    uint16_t parent  # the profile whose class this one can take without a place in the map
    int16_t chosen  # class, or -1 as yet

cdef struct Classifier:
    size_t profile_count
    size_t entry_count
    size_t classes
    int class_price
    int share  # of the data that the profiles count, out of WHOLE
    size_t alphabet_size
    uint8_t alphabet[256]  # every symbol that occurs; the tables below are valid for no others
    uint32_t totals[MAX_CLASSES]
    uint32_t counts[MAX_CLASSES][256]
    int16_t rough_costs[256][MAX_CLASSES]
    uint16_t by_size[MAX_PROFILES]
    Profile profiles[MAX_PROFILES]
    uint32_t entries[MAX_ENTRIES + 1]  # a count times 256, plus its symbol


cdef inline int log2_of(uint32_t positive) noexcept nogil:
    """In BITs. A parabola joins the powers of two, which is right to 0.008 bits."""
    cdef uint32_t whole = floor_log2(positive), fraction = (positive << 31 - whole >> 16) & 0x7FFF
    return whole * BIT + (fraction + (fraction * (0x8000 - fraction) >> 15) * 355 // 1024) // (0x8000 // BIT)


cdef inline size_t bucket_of(uint32_t total) noexcept nogil:
    """Four to an octave, the largest totals first."""
    cdef unsigned shift = floor_log2(total | 4) - 2
    return BUCKETS - 1 - (4 * shift + (total >> shift))


cdef inline void sort_by_size(const uint32_t* keys, size_t n, uint16_t* order) noexcept nogil:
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


cdef inline Profile* open_profile(Classifier* self, size_t context) noexcept nogil:
    """The caller sees to it that there is room for the profile and its entries."""
    cdef Profile* profile = self.profiles + self.profile_count
    profile[0] = Profile(<uint32_t>self.entry_count, 0, 0, <uint16_t>context, NO_PARENT, -1)
    return profile


cdef inline void close_profile(Classifier* self, Profile* profile, size_t kinds, uint32_t total) noexcept nogil:
    """An empty one is dropped."""
    profile.kinds, profile.total = <uint16_t>kinds, total
    self.entry_count += kinds
    self.profile_count += kinds != 0


cdef inline void add_counts(Classifier* self, size_t context, const uint32_t* counts) noexcept nogil:
    cdef Profile* profile = open_profile(self, context)
    cdef uint32_t* entries = self.entries + profile.first
    cdef uint32_t count, total = 0
    cdef size_t i, kinds = 0
    for i in range(self.alphabet_size):
        count = counts[self.alphabet[i]]
        entries[kinds] = count << 8 | self.alphabet[i]
        kinds += count != 0
        total += count
    close_profile(self, profile, kinds, total)


cdef inline void add_symbols(Classifier* self, size_t context, const uint8_t* symbols, size_t n,
                             uint32_t* zeros) noexcept nogil:
    """add_counts() in time that depends on n alone. The 256 zeros are left as they were."""
    cdef Profile* profile = open_profile(self, context)
    cdef uint32_t* entries = self.entries + profile.first
    cdef size_t i, kinds = 0
    cdef uint32_t symbol, count
    for i in range(n):
        symbol = symbols[i]
        count = zeros[symbol]
        zeros[symbol] = count + 1
        entries[kinds] = symbol
        kinds += count == 0
    for i in range(kinds):
        symbol = entries[i]
        entries[i] = zeros[symbol] << 8 | symbol
        zeros[symbol] = 0
    close_profile(self, profile, kinds, <uint32_t>n)


cdef inline int symbol_cost(int log_total, uint32_t count) noexcept nogil:
    return log_total - (log2_of(count | (count == 0)) - (count == 0) * UNSEEN_PRICE * BIT)


cdef inline void price_class(Classifier* self, size_t index) noexcept nogil:
    cdef int symbol, cost, log_total = log2_of(self.totals[index])
    cdef size_t i
    for i in range(self.alphabet_size):
        symbol = self.alphabet[i]
        cost = (symbol_cost(log_total, self.counts[index][symbol]) * ROUGH_BIT + BIT // 2) // BIT
        self.rough_costs[symbol][index] = <int16_t>min(cost, 255)


cdef inline size_t open_class(Classifier* self) noexcept nogil:
    memset(self.counts[self.classes], 0, sizeof(self.counts[0]))
    self.totals[self.classes] = 0
    self.classes += 1
    return self.classes - 1


cdef inline void join(Classifier* self, Profile* profile, size_t index) noexcept nogil:
    cdef const uint32_t* entries = self.entries + profile.first
    cdef size_t i
    for i in range(profile.kinds):
        self.counts[index][entries[i] & 255] += entries[i] >> 8
    self.totals[index] += profile.total
    profile.chosen = <int16_t>index


cdef inline int64_t cost_in(const Classifier* self, const Profile* profile, size_t index) noexcept nogil:
    cdef const uint32_t* entries = self.entries + profile.first
    cdef int log_total = log2_of(self.totals[index])
    cdef int64_t cost = 0
    cdef size_t i
    for i in range(profile.kinds):
        cost += <int64_t>(entries[i] >> 8) * symbol_cost(log_total, self.counts[index][entries[i] & 255])
    return cost


cdef inline int64_t cost_alone(const Classifier* self, const Profile* profile) noexcept nogil:
    cdef const uint32_t* entries = self.entries + profile.first
    cdef int64_t cost = <int64_t>profile.total * log2_of(profile.total)
    cdef size_t i
    for i in range(profile.kinds):
        cost -= <int64_t>(entries[i] >> 8) * log2_of(entries[i] >> 8)
    return cost


cdef inline size_t nearest_class(Classifier* self, const Profile* profile) noexcept nogil:
    """The cheapest class by rough costs, which vectors can add up. The parent's class saves a place in the map."""
    cdef const uint32_t* entries = self.entries + profile.first
    cdef int16_t scores[MAX_CLASSES]
    cdef int16_t weights[257]
    cdef uint16_t offsets[257]
    cdef int16_t least = INT16_MAX, index, best = MAX_CLASSES, classes = <int16_t>self.classes
    cdef uint64_t scale = (<uint64_t>min(profile.total, <uint32_t>ROUGH_TOTAL) << 32) // profile.total, share = 1 << 31
    cdef int favoured = -1 if profile.parent == NO_PARENT else self.profiles[profile.parent].chosen
    cdef int bonus = <int>(EXCEPTION_PRICE * ROUGH_BIT * self.share // WHOLE * scale >> 32)
    cdef size_t i, n = 0
    # Rounding the running sum lets rare symbols stand in for each other.
    for i in range(profile.kinds):
        share = <uint32_t>share + (entries[i] >> 8) * scale
        weights[n], offsets[n] = <int16_t>(share >> 32), (entries[i] & 255) * MAX_CLASSES
        n += share >> 32 != 0
    for i in range((self.classes + BATCH - 1) // BATCH):
        weigh_rows(<int16_t*>self.rough_costs + i * BATCH, offsets, weights, n, scores + i * BATCH)
    for index in range(classes):
        least = min(least, scores[index])
    if favoured >= 0 and scores[favoured] - least <= bonus:
        return favoured
    for index in range(classes):
        best = min(best, <int16_t>(index if scores[index] == least else MAX_CLASSES))
    return best


cdef inline bint joins_a_class(Classifier* self, Profile* profile) noexcept nogil:
    """Chooses among the classes so far. False if the profile would rather have its own."""
    cdef int64_t cost, price = (self.class_price + self.classes + SYMBOL_PRICE * profile.kinds) * BIT
    price = price * self.share // WHOLE
    cdef bint may_found = self.classes < MAX_CLASSES and <int64_t>profile.total * MOST_BITS * BIT > price
    cdef int earlier = profile.chosen
    profile.chosen = <int16_t>nearest_class(self, profile)
    if earlier >= 0 and earlier != profile.chosen and profile.total > ROUGH_TOTAL:
        # Rough costs hide differences that matter to a large profile.
        if cost_in(self, profile, earlier) < cost_in(self, profile, profile.chosen):
            profile.chosen = <int16_t>earlier
    if not may_found:
        return True
    cost = cost_in(self, profile, profile.chosen)
    return cost < price or cost < price + cost_alone(self, profile)


cdef inline void choose(Classifier* self, size_t n) noexcept nogil:
    """Gives each of the n largest profiles a class."""
    cdef Profile* profile
    cdef size_t i
    for i in range(self.classes):
        price_class(self, i)
    for i in range(n):
        profile = self.profiles + self.by_size[i]
        if not self.classes or not joins_a_class(self, profile):
            join(self, profile, open_class(self))
            price_class(self, profile.chosen)


cdef inline void recount(Classifier* self, size_t n) noexcept nogil:
    """Counts the classes from the n largest profiles. Those with no members vanish."""
    cdef int16_t renamed[MAX_CLASSES]
    cdef Profile* profile
    cdef size_t i
    memset(renamed, -1, sizeof(renamed))
    self.classes = 0
    for i in range(n):
        profile = self.profiles + self.by_size[i]
        if renamed[profile.chosen] < 0:
            renamed[profile.chosen] = <int16_t>open_class(self)
        join(self, profile, renamed[profile.chosen])


cdef inline void classify(Classifier* self, int order, size_t size, uint32_t* keys) noexcept nogil:
    """Chooses a class for each of one or more profiles, of a part of `size` bytes. `keys` is scratch, one for each."""
    cdef size_t i, largest = min(self.profile_count, <size_t>FIRST_ROUND)
    for i in range(self.profile_count):
        keys[i] = <uint32_t>(bucket_of(self.profiles[i].total) << 16 | i)
    sort_by_size(keys, self.profile_count, self.by_size)
    self.classes = 0
    if order == 1:
        self.class_price = FULL_PRICE + <int>min(size // 512, <size_t>TIME_PRICE)
    else:
        self.class_price = CLASS_PRICE + <int>min(size // 4096, <size_t>TIME_PRICE // 2)
    if order == 2:  # at order 1 a second round gains nothing
        choose(self, largest)
        recount(self, largest)
    choose(self, self.profile_count)
    recount(self, self.profile_count)
