"""Sorts a part's bytes into the lists of their classes.

Counting the lists first would take longer than filling them. So each gets the room that the model's sample suggests,
and some more. If one overflows into the next, all lengths are known by then, and the bytes are sorted again.
"""

from libc.stdint cimport uint16_t, uint64_t

from huffpack.core.base.bits cimport prefetch
from huffpack.core.base.kernels cimport MARGIN, STEP, kernel
from huffpack.core.base.payload cimport CACHE_LINE, round_up
from huffpack.core.contexts.classes cimport WHOLE
from huffpack.core.contexts.format cimport AT_ONCE
from huffpack.core.contexts.parts cimport Run, list_contexts, sample_run, span_count


cdef enum:
    SLACK_PART = 4  # a list has room to be longer than expected by this part,
    SLACK = 1024  # and by this many bytes


cdef size_t lists_room(size_t n) noexcept nogil:
    """For the lists of n bytes, the last of which may overflow by all of them."""
    return round_up(2 * n + n // SLACK_PART, 64) + MAX_CLASSES * (SLACK + MARGIN + STEP)


cdef inline void find_classes(const Part* part, const Model* model, Run run, uint8_t* classes) noexcept nogil:
    cdef uint16_t* contexts = part.scratch.span_contexts
    cdef const uint8_t* class_of = part.scratch.class_of
    cdef size_t i, j
    if model.order == 1:
        kernel.map(run.start - part.lanes, round_up(run.size, STEP), model.last_class, classes)
        return
    list_contexts(Run(run.start, round_up(run.size, AT_ONCE)), part.lanes, contexts)
    for i in range((run.size + AT_ONCE - 1) // AT_ONCE):
        for j in range(AT_ONCE):
            classes[AT_ONCE * i + j] = class_of[contexts[AT_ONCE * i + j]]


cdef inline void fetch_ends(const Lists* lists, size_t classes, const size_t* rooms, size_t spans) noexcept nogil:
    """Asks for the memory that a span will fill. The CPU does not foresee that for hundreds of lists."""
    cdef size_t i, line
    for i in range(classes):
        for line in range(rooms[i] // (CACHE_LINE * spans) + 1):
            prefetch(lists.ends[i] + CACHE_LINE * (line + 1))


cdef bint fill(const Part* part, const Model* model, const size_t* rooms, Lists* lists) noexcept nogil:
    """False if a list overflowed its room. Their lengths are right in any case."""
    cdef size_t i
    cdef bint fits = True
    cdef Run run
    lists.starts[0] = part.lists
    for i in range(model.classes):
        lists.ends[i] = lists.starts[i]
        lists.starts[i + 1] = lists.starts[i] + round_up(rooms[i], STEP) + MARGIN
    for i in range(span_count(part)):
        run = sample_run(part, i, WHOLE)
        if model.order == 2:
            fetch_ends(lists, model.classes, rooms, span_count(part))
        find_classes(part, model, run, part.scratch.span_classes)
        kernel.scatter(run.start, part.scratch.span_classes, run.size, <unsigned>model.classes, lists.ends)
    for i in range(model.classes):
        fits &= lists.ends[i] + MARGIN <= lists.starts[i + 1]
    return fits


cdef void sort_into_lists(const Part* part, const Model* model, Lists* lists) noexcept nogil:
    cdef size_t rooms[MAX_CLASSES]
    cdef size_t i
    for i in range(model.classes):
        rooms[i] = <uint64_t>model.totals[i] * part.size // model.counted
        if model.counted < part.size:
            rooms[i] += rooms[i] // SLACK_PART + SLACK
    if not fill(part, model, rooms, lists):
        for i in range(model.classes):
            rooms[i] = lists.ends[i] - lists.starts[i]
        fill(part, model, rooms, lists)
