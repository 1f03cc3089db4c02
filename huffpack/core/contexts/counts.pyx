"""Counts what follows each context in a part, and has the contexts classified.

A table of all triples would take 64 MiB. So order 2 sorts the bytes by context, and counts one context at a time.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from huffpack.core.base.bits cimport floor_log2
from huffpack.core.base.kernels cimport kernel
from huffpack.core.contexts.classes cimport (
    MAX_ENTRIES,
    MAX_HISTOGRAMS,
    NO_PARENT,
    WHOLE,
    Classifier,
    add_counts,
    add_symbols,
    bucket_of,
    classify,
    sort_by_size,
)
from huffpack.core.contexts.format cimport AT_ONCE, CONTEXT_COUNT, MAX_CLASSES, USUAL_LANES, context_at, weave


cdef enum:
    LANE_SIZE = 2048  # a lane starts with no context, so it is long; but short enough to follow a changing file
    LEAST_LANE = 512
    SMALL_PART = 1 << 15  # below this, a pass over the bytes is quicker than one over all pairs
    PAIRS_PER_BYTE = 16  # a table with more cells than this for each byte of the part takes too long to clear and read
    SAMPLES_PER_PAIR = 256  # bytes that order 2 learns from, for each pair of bytes that occurs
    LEAST_COMMON = 10  # occurrences of a context that may repay a place in the map
    WORTH_HISTOGRAM = 1024  # bytes, from which the kernel counts faster than a plain loop


cdef inline void set_alphabet(Classifier* classifier, const uint32_t* occurs) noexcept nogil:
    """Lists the bytes that may be symbols or contexts. Only their rows of any table are cleared or read."""
    cdef size_t symbol, n = 0
    for symbol in range(256):
        classifier.alphabet[n] = <uint8_t>symbol
        n += (occurs[symbol] != 0) | (symbol == 0)
    classifier.alphabet_size = n


cdef inline size_t sample_size(const Part* part, size_t index, int share) noexcept nogil:
    """A sample is the start of each lane."""
    return tile_size(part, index) * share // WHOLE


cdef inline void count_pairs(const Part* part, int share) noexcept nogil:
    cdef uint32_t* pairs = part.scratch.pairs
    cdef const uint8_t* tile
    cdef size_t i, j, n, index, lanes = part.lanes
    for i in range(part.scratch.classifier.alphabet_size):
        memset(pairs + 256 * part.scratch.classifier.alphabet[i], 0, 256 * sizeof(uint32_t))
    for index in range(tile_count(part)):
        tile = tile_start(part, index)
        n = sample_size(part, index, share)
        for _ in range(n // AT_ONCE):
            for j in range(AT_ONCE):
                pairs[context_at(tile + j, lanes, 1) << 8 | tile[j]] += 1
            tile += AT_ONCE
        for j in range(n % AT_ONCE):
            pairs[context_at(tile + j, lanes, 1) << 8 | tile[j]] += 1


cdef bint weave_and_count(Part* part, const uint8_t* src) noexcept nogil:
    """False if the part is far too short for its alphabet."""
    cdef Scratch* scratch = part.scratch
    cdef uint32_t occurs[256]
    cdef size_t index, symbol
    cdef bint is_small = part.size < SMALL_PART
    part.lanes = min(<size_t>1 << floor_log2(part.size // LEAST_LANE | 1), <size_t>USUAL_LANES)
    part.tile_size = part.lanes * LANE_SIZE
    for index in range(tile_count(part)):
        memset(tile_start(part, index) - GAP, 0, GAP)
        weave(src + index * part.tile_size, tile_size(part, index), part.lanes, False, tile_start(part, index))
    memset(occurs, not is_small, sizeof(occurs))
    if is_small:
        kernel.histogram(part.woven, part.size + GAP * tile_count(part), occurs)
    set_alphabet(&scratch.classifier, occurs)
    if scratch.classifier.alphabet_size * scratch.classifier.alphabet_size > PAIRS_PER_BYTE * part.size:
        return False
    count_pairs(part, WHOLE)
    if not is_small:
        memset(occurs, 0, sizeof(occurs))
        for index in range(256):
            for symbol in range(256):
                occurs[symbol] |= scratch.pairs[256 * index + symbol]
        set_alphabet(&scratch.classifier, occurs)
    return True


cdef void classify_bytes(const Part* part, size_t* list_sizes) noexcept nogil:
    """Fills the map for order 1."""
    cdef Scratch* scratch = part.scratch
    cdef Classifier* classifier = &scratch.classifier
    cdef size_t i
    classifier.histogram_count = classifier.entry_count = 0
    for i in range(classifier.alphabet_size):
        add_counts(classifier, classifier.alphabet[i], scratch.pairs + 256 * classifier.alphabet[i])
    classifier.share = WHOLE
    classify(classifier, 1, part.size, scratch.places)
    memset(scratch.last_class, 0, 256)
    for i in range(classifier.histogram_count):
        scratch.last_class[classifier.histograms[i].context] = classifier.histograms[i].chosen
    for i in range(classifier.classes):
        list_sizes[i] = classifier.totals[i]


cdef inline void count_contexts(const Part* part, int share, uint32_t* sizes) noexcept nogil:
    """Each pair of bytes is the context of the next, unless it ends a lane; and each lane starts from two zeros."""
    cdef Scratch* scratch = part.scratch
    cdef const uint8_t* alphabet = scratch.classifier.alphabet
    cdef const uint8_t* end
    cdef size_t i, j, alphabet_size = scratch.classifier.alphabet_size
    for i in range(alphabet_size):
        for j in range(alphabet_size):
            sizes[alphabet[i] << 8 | alphabet[j]] = scratch.pairs[alphabet[j] << 8 | alphabet[i]]
    for i in range(tile_count(part)):
        end = tile_start(part, i) + sample_size(part, i, share)
        sizes[0] += <uint32_t>part.lanes
        for j in range(part.lanes):
            sizes[context_at(end + j, part.lanes, 2)] -= 1


cdef inline size_t sort_by_context(const Part* part) noexcept nogil:
    """Sorts the sample's bytes by context into part.lists. `places` then tells where each context's bytes end.

    The contexts that may repay a place in the map go to `contexts`, largest first. Returns how many they are.
    """
    cdef Scratch* scratch = part.scratch
    cdef const uint8_t* alphabet = scratch.classifier.alphabet
    cdef const uint8_t* tile
    cdef uint8_t* lists = part.lists
    cdef uint32_t* keys = scratch.classifier.entries
    cdef uint32_t size, place = 0, least = LEAST_COMMON * scratch.classifier.share // WHOLE + 1
    cdef size_t i, j, context, n = 0, lanes = part.lanes
    for i in range(scratch.classifier.alphabet_size):
        for j in range(scratch.classifier.alphabet_size):
            context = alphabet[i] << 8 | alphabet[j]
            size = scratch.sampled[context]
            scratch.places[context] = place
            place += size
            keys[n] = <uint32_t>(bucket_of(size) << 16 | context)
            n += size >= least
    sort_by_size(keys, n, scratch.contexts)
    for i in range(tile_count(part)):
        tile = tile_start(part, i)
        for j in range(sample_size(part, i, scratch.classifier.share)):
            context = context_at(tile + j, lanes, 2)
            place = scratch.places[context]
            scratch.places[context] = place + 1
            lists[place] = tile[j]
    return n


cdef inline size_t count_followers(const Part* part) noexcept nogil:
    """Makes a histogram for each common context, and returns their number. This uses up `pairs`.

    One more histogram follows for each last byte, of all its other contexts together.
    """
    cdef Scratch* scratch = part.scratch
    cdef Classifier* classifier = &scratch.classifier
    cdef const uint8_t* symbols
    cdef uint32_t counts[256]
    cdef uint16_t rest_of[256]
    cdef size_t i, j, context, size, first, common = min(sort_by_context(part), <size_t>MAX_HISTOGRAMS - 256)
    memset(counts, 0, sizeof(counts))
    classifier.histogram_count = classifier.entry_count = 0
    for i in range(common):
        context, first = scratch.contexts[i], classifier.entry_count
        if first + 256 + CONTEXT_COUNT > MAX_ENTRIES:
            break
        size = scratch.sampled[context]
        symbols = part.lists + scratch.places[context] - size
        if size < WORTH_HISTOGRAM:
            add_symbols(classifier, context, symbols, size, counts)
        else:
            kernel.histogram(symbols, size, counts)
            add_counts(classifier, context, counts)
            memset(counts, 0, sizeof(counts))
        for j in range(first, classifier.entry_count):
            scratch.pairs[context & 0xFF00 | classifier.entries[j] & 255] -= classifier.entries[j] >> 8
    common = classifier.histogram_count
    for i in range(classifier.alphabet_size):
        context, first = classifier.alphabet[i], classifier.histogram_count
        add_counts(classifier, context << 8, scratch.pairs + 256 * context)
        rest_of[context] = <uint16_t>(first if classifier.histogram_count > first else NO_PARENT)
    for i in range(common):
        classifier.histograms[i].parent = rest_of[classifier.histograms[i].context >> 8]
    return common


cdef void classify_pairs(const Part* part, size_t* list_sizes) noexcept nogil:
    """Fills the map for order 2, after classify_bytes(). Where few pairs occur, a sample is enough to learn from."""
    cdef Scratch* scratch = part.scratch
    cdef Classifier* classifier = &scratch.classifier
    cdef size_t i, j, last, context
    cdef size_t wanted = SAMPLES_PER_PAIR * classifier.entry_count
    count_contexts(part, WHOLE, scratch.sizes)
    classifier.share = <int>min(1 + WHOLE * wanted // part.size, <size_t>WHOLE)
    if classifier.share < WHOLE:
        count_pairs(part, classifier.share)
    count_contexts(part, classifier.share, scratch.sampled)
    cdef size_t common = count_followers(part)
    classify(classifier, 2, part.size, scratch.places)
    # The histogram of a row's rare contexts comes last, so its class is the one that stays.
    memset(scratch.last_class, 0, 256)
    for i in range(classifier.histogram_count):
        scratch.last_class[classifier.histograms[i].context >> 8] = classifier.histograms[i].chosen
    for i in range(classifier.alphabet_size):
        last = classifier.alphabet[i]
        memset(scratch.class_of + 256 * last, scratch.last_class[last], 256)
    for i in range(common):
        scratch.class_of[classifier.histograms[i].context] = classifier.histograms[i].chosen
    memset(list_sizes, 0, MAX_CLASSES * sizeof(size_t))
    for i in range(classifier.alphabet_size):
        for j in range(classifier.alphabet_size):
            context = classifier.alphabet[i] << 8 | classifier.alphabet[j]
            list_sizes[scratch.class_of[context]] += scratch.sizes[context]
