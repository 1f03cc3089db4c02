"""Counts what follows each context in a sample of a part, and has the contexts classified.

A table of all triples would take 64 MiB. So at order 2 only the common contexts get a row of counters, and the other
contexts of each last byte share one. The counters are bytes, to stay in the cache. Most remain 0, so no row is ever
searched: each counter that leaves 0 is noted in a list, which also tells how often it wrapped around.
"""

from libc.stdint cimport uint16_t, uint32_t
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
    add_wrapped_counts,
    bucket_of,
    classify,
    sort_by_size,
)
from huffpack.core.contexts.format cimport AT_ONCE, USUAL_LANES, context_at, weave
from huffpack.core.contexts.parts cimport (
    GAP,
    SPAN,
    TILE,
    Run,
    Scratch,
    list_contexts,
    sample_run,
    share_of,
    span_count,
    woven_at,
)


cdef enum:
    LEAST_LANE = 512
    SMALL_PART = 1 << 15  # below this, a pass over the bytes is quicker than one over all pairs
    PAIRS_PER_BYTE = 16  # a table with more cells than this for each byte of the part takes too long to clear and read
    ORDER_1_SAMPLE = 1 << 15  # the least bytes that each order learns from
    ORDER_2_SAMPLE = 1 << 17
    SAMPLES_PER_PAIR = 96  # more bytes that order 2 learns from, for each pair of bytes that occurs
    # How often a pair occurs in the sample of order 1, on average. If too seldom, a larger sample is taken.
    LEAST_RECURRENCE = 10
    AMPLE_RECURRENCE = 32
    LEAST_COMMON = 10  # occurrences of a context that may repay a place in the map
    SHARED_ROWS = 256  # the first rows, which count the rare contexts of each last byte


cdef void weave_part(Part* part, const uint8_t* src) noexcept nogil:
    cdef size_t place = 0
    part.lanes = min(<size_t>1 << floor_log2(part.size // LEAST_LANE | 1), <size_t>USUAL_LANES)
    while place < part.size:
        memset(woven_at(part, place) - GAP, 0, GAP)
        weave(src + place, min(part.size - place, <size_t>TILE), part.lanes, False, woven_at(part, place))
        place += TILE


cdef inline void set_alphabet(Classifier* classifier, const uint32_t* occurs) noexcept nogil:
    """Lists the bytes that may be symbols or contexts. Only their rows of any table are cleared or read."""
    cdef size_t symbol, n = 0
    for symbol in range(256):
        classifier.alphabet[n] = <uint8_t>symbol
        n += (occurs[symbol] != 0) | (symbol == 0)
    classifier.alphabet_size = n


cdef inline void count_pairs(const Part* part) noexcept nogil:
    cdef Classifier* classifier = &part.scratch.classifier
    cdef uint32_t* pairs = part.scratch.pairs
    cdef const uint8_t* at
    cdef size_t i, j, lanes = part.lanes
    cdef Run run
    for i in range(classifier.alphabet_size):
        memset(pairs + 256 * classifier.alphabet[i], 0, 256 * sizeof(uint32_t))
    for i in range(span_count(part)):
        run = sample_run(part, i, classifier.share)
        at = run.start
        for _ in range(run.size // AT_ONCE):
            for j in range(AT_ONCE):
                pairs[context_at(at + j, lanes, 1) << 8 | at[j]] += 1
            at += AT_ONCE
        for j in range(run.size % AT_ONCE):
            pairs[context_at(at + j, lanes, 1) << 8 | at[j]] += 1


cdef inline void make_model(const Part* part, int order, Model* model) noexcept nogil:
    """Classifies the histograms. A last byte takes the class of its last histogram, or else class 0."""
    cdef Classifier* classifier = &part.scratch.classifier
    cdef size_t i
    classify(classifier, order, part.size, part.scratch.places)
    model.order, model.classes, model.counted = order, classifier.classes, 0
    for i in range(classifier.classes):
        model.totals[i] = classifier.totals[i]
        model.counted += classifier.totals[i]
    model.is_counted = model.counted == part.size
    memset(model.last_class, 0, 256)
    for i in range(classifier.histogram_count):
        model.last_class[classifier.histograms[i].context >> 8] = classifier.histograms[i].chosen


cdef bint count_followers(const Part* part, int share) noexcept nogil:
    """Makes a histogram for each last byte. False if the part is far too short for its alphabet."""
    cdef Classifier* classifier = &part.scratch.classifier
    cdef const uint32_t* pairs = part.scratch.pairs
    cdef uint32_t occurs[256]
    cdef uint32_t follows
    cdef size_t i, symbol
    cdef bint is_small = part.size < SMALL_PART
    memset(occurs, not is_small, sizeof(occurs))
    if is_small:
        kernel.histogram(woven_at(part, 0), part.size, occurs)
    set_alphabet(classifier, occurs)
    if classifier.alphabet_size * classifier.alphabet_size > PAIRS_PER_BYTE * part.size:
        return False
    classifier.share = share
    count_pairs(part)
    if not is_small:
        memset(occurs, 0, sizeof(occurs))
        for i in range(256):
            follows = 0
            for symbol in range(256):
                occurs[symbol] |= pairs[256 * i + symbol]
                follows |= pairs[256 * i + symbol]
            occurs[i] |= follows
        set_alphabet(classifier, occurs)
    classifier.histogram_count = classifier.entry_count = 0
    for i in range(classifier.alphabet_size):
        add_counts(classifier, classifier.alphabet[i] << 8, pairs + 256 * classifier.alphabet[i])
    return True


cdef bint learn_order_1(const Part* part, Model* model) noexcept nogil:
    """False if there is too little to learn from. A sample with many kinds of pairs is replaced by a larger one."""
    cdef Classifier* classifier = &part.scratch.classifier
    if not count_followers(part, share_of(part, ORDER_1_SAMPLE)):
        return False
    if share_of(part, LEAST_RECURRENCE * classifier.entry_count) > classifier.share:
        count_followers(part, share_of(part, AMPLE_RECURRENCE * classifier.entry_count))
    make_model(part, 1, model)
    return True


cdef inline size_t give_rows(Scratch* scratch) noexcept nogil:
    """Fills `row_of`, and returns the number of rows. The pairs that order 1 counted are the contexts of order 2."""
    cdef Classifier* classifier = &scratch.classifier
    cdef const uint32_t* entries
    cdef uint32_t least = LEAST_COMMON * classifier.share // WHOLE + 1
    cdef size_t i, j, before, n = 0
    for i in range(classifier.histogram_count):
        entries, before = classifier.entries + classifier.histograms[i].first, classifier.histograms[i].context >> 8
        for j in range(classifier.histograms[i].kinds):
            scratch.places[n] = <uint32_t>(bucket_of(entries[j] >> 8) << 16 | (entries[j] & 255) << 8 | before)
            n += entries[j] >> 8 >= least
    sort_by_size(scratch.places, n, scratch.contexts)
    n = min(n, <size_t>MAX_HISTOGRAMS - SHARED_ROWS)
    for i in range(256):
        for j in range(256):
            scratch.row_of[256 * i + j] = <uint16_t>i
    for i in range(n):
        scratch.row_of[scratch.contexts[i]] = <uint16_t>(SHARED_ROWS + i)
    return SHARED_ROWS + n


cdef inline uint32_t* count_triple(const uint16_t* row_of, uint8_t* counters, size_t context, size_t symbol,
                                   uint32_t* noted) noexcept nogil:
    """Notes the counter if it leaves 0, and returns the new end of that list."""
    cdef size_t counter = <size_t>row_of[context] << 8 | symbol
    cdef uint8_t count = counters[counter]
    counters[counter] = count + 1
    noted[0] = <uint32_t>counter
    return noted + (count == 0)


cdef inline size_t count_triples(const Part* part, uint32_t* noted) noexcept nogil:
    """Returns how many counters it has noted. Only what is all but noise fills the list, which ends the sample."""
    cdef Scratch* scratch = part.scratch
    cdef uint16_t* contexts = scratch.span_contexts
    cdef uint8_t* counters = part.counters
    cdef uint32_t* end = noted
    cdef size_t span, i, j
    cdef Run run
    for span in range(span_count(part)):
        if end - noted > MAX_ENTRIES - SPAN:
            break
        run = sample_run(part, span, scratch.classifier.share)
        list_contexts(run, part.lanes, contexts)
        for i in range(run.size // AT_ONCE):
            for j in range(AT_ONCE):
                end = count_triple(scratch.row_of, counters, contexts[AT_ONCE * i + j], run.start[AT_ONCE * i + j],
                                   end)
        for i in range(run.size - run.size % AT_ONCE, run.size):
            end = count_triple(scratch.row_of, counters, contexts[i], run.start[i], end)
    return end - noted


cdef inline void sort_by_row(const uint32_t* noted, size_t n, size_t rows, uint32_t* ends, uint8_t* symbols,
                             uint32_t* occurs) noexcept nogil:
    """Lists the symbols of the noted counters, row by row. `ends` tells where each row's symbols end."""
    cdef uint32_t counter, place = 0
    cdef size_t i
    memset(ends, 0, rows * sizeof(uint32_t))
    for i in range(n):
        ends[noted[i] >> 8] += 1
    for i in range(rows):
        ends[i], place = place, place + ends[i]
    for i in range(n):
        counter = noted[i]
        place = ends[counter >> 8]
        ends[counter >> 8] = place + 1
        symbols[place] = <uint8_t>counter
        occurs[counter & 255] = True


cdef inline size_t make_histograms(const Part* part, size_t rows) noexcept nogil:
    """One for each common context, whose number it returns; then one for the rare contexts of each last byte."""
    cdef Scratch* scratch = part.scratch
    cdef Classifier* classifier = &scratch.classifier
    cdef const uint32_t* ends = scratch.places
    cdef uint32_t occurs[256]
    cdef uint16_t rest_of[256]
    cdef size_t row, start, index, common
    memset(part.counters, 0, 256 * rows)
    memset(occurs, 0, sizeof(occurs))
    sort_by_row(classifier.entries, count_triples(part, classifier.entries), rows, scratch.places, part.lists, occurs)
    set_alphabet(classifier, occurs)
    memset(occurs, 0, sizeof(occurs))
    classifier.histogram_count = classifier.entry_count = 0
    for row in range(SHARED_ROWS, rows):
        add_wrapped_counts(classifier, scratch.contexts[row - SHARED_ROWS], part.counters + 256 * row,
                           part.lists + ends[row - 1], ends[row] - ends[row - 1], occurs)
    common = classifier.histogram_count
    for row in range(SHARED_ROWS):
        start, index = ends[row - 1] if row else 0, classifier.histogram_count
        add_wrapped_counts(classifier, row << 8, part.counters + 256 * row, part.lists + start, ends[row] - start,
                           occurs)
        rest_of[row] = <uint16_t>(index if classifier.histogram_count > index else NO_PARENT)
    for index in range(common):
        classifier.histograms[index].parent = rest_of[classifier.histograms[index].context >> 8]
    return common


cdef bint learn_order_2(const Part* part, Model* model) noexcept nogil:
    """After learn_order_1(), whose counts it overwrites. False, with those intact, if pairs recur too seldom."""
    cdef Scratch* scratch = part.scratch
    cdef Classifier* classifier = &scratch.classifier
    cdef size_t i, pairs = classifier.entry_count
    if 2 * pairs >= part.size:
        return False
    cdef size_t rows = give_rows(scratch)
    classifier.share = share_of(part, SAMPLES_PER_PAIR * pairs + ORDER_2_SAMPLE)
    cdef size_t common = make_histograms(part, rows)
    make_model(part, 2, model)
    for i in range(256):
        memset(scratch.class_of + 256 * i, model.last_class[i], 256)
    for i in range(common):
        scratch.class_of[classifier.histograms[i].context] = classifier.histograms[i].chosen
    return True
