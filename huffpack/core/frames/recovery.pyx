"""Finds every block of a damaged archive that still passes its check.

A check covers the block's position, which is not stored, and is unknown after a gap. A CRC is linear, so the position
can be worked out from the check. But then every block has one, even a damaged block, and the check proves nothing. So a
block after a gap counts only if something else confirms its position: a block after it, or the size of those before.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from huffpack.core.base.bits cimport load64
from huffpack.core.base.status cimport OK, TRUNCATED
from huffpack.core.frames cimport blocks, framing
from huffpack.core.frames.blocks cimport (
    CHECK_SIZE,
    DELTAS,
    FINAL,
    MAX_BLOCK,
    MAX_HEADER,
    MAX_STORED,
    Block,
    field_size,
    is_base_note,
    is_index,
)
from huffpack.core.frames.framing cimport BETWEEN_FRAMES, HEAD_SIZE
from huffpack.core.frames.partners cimport base_description
from huffpack.core.frames.trials cimport Trial
from huffpack.core.frames.viewport cimport Viewport

from bisect import bisect_right
from contextlib import suppress

from huffpack.core.frames.framemap import frames_from_end
from huffpack.errors import HuffpackError


cdef enum:
    READ_AHEAD = MAX_STORED  # what a false header may claim. With less, each part would be read many times
    WITNESSES = 16  # how many blocks after a doubtful one are asked to confirm its position
    MOST_LOST_BLOCKS = 256  # before a block that nothing follows; a damaged one then passes by a chance of 2^-24
    UNKNOWN = -2  # a position
    SIEVE_SIZE = 1 << 12  # bytes

# Whether a byte of this value can be the first of a frame, of a final block, or of a block with content.
cdef uint8_t MAY_START[256]
cdef uint8_t HEAD[HEAD_SIZE]


cdef void list_starts() noexcept:
    cdef Block block
    cdef uint8_t header[MAX_HEADER]
    memset(header, 0, MAX_HEADER)
    for kind in range(256):
        header[0], header[1] = kind, kind < FINAL  # the least size
        MAY_START[kind] = blocks.parse_block(header, 1 + 2 * field_size(kind), &block) == TRUNCATED
    framing.write_head(HEAD)
    MAY_START[HEAD[0]] = True


list_starts()


cdef size_t sift(const uint8_t* src, size_t n, size_t available, uint32_t* found) noexcept:
    """Lists those of the first n offsets at which reading might start again, and returns how many there are.

    Of noise it keeps one offset in 25, and it does not branch on the data.
    """
    cdef size_t i, at, field, end, count = 0, kept = 0
    cdef uint64_t fields, size, stored
    cdef bint has_content, has_backlink
    for i in range(n):
        found[count] = i
        count += MAY_START[src[i]]
    if n + MAX_HEADER > available:
        return count
    for i in range(count):
        found[kept] = at = found[i]
        fields, field = load64(src + at + 1), field_size(src[at])
        size, stored = fields & (<uint64_t>1 << 8 * field) - 1, fields >> 8 * field & (<uint64_t>1 << 8 * field) - 1
        has_content = (src[at] < FINAL) & (size != 0) & (stored != 0)
        end = at + 3 * field + min(stored, MAX_STORED) + 1 + CHECK_SIZE  # where a backlink repeats the kind
        has_backlink = (src[at] >= FINAL) & (src[end if end < available else at] == src[at])
        kept += (size <= MAX_BLOCK) & (stored <= MAX_STORED) & (has_content | has_backlink) | (src[at] == HEAD[0])
    return kept


cdef class Gap:
    """Bytes `offset` to `end` of the archive gave nothing. `recovered` original bytes came before them.

    `lost` original bytes are missing there; None if the archive does not tell. `is_foreign` marks an index that is
    whole, but is not that of the blocks before it: some of those come from another archive. If blocks in the gap lack
    their partners, `base_error` says why; `is_damaged` is false if that is all that is wrong.
    """

    cdef readonly uint64_t offset, end, recovered
    cdef readonly object lost, base_error
    cdef readonly bint is_foreign, is_damaged


cdef class Recovery:
    cdef readonly bint has_used_base
    cdef Viewport viewport  # which only moves forward
    cdef Trial trial
    cdef list whole_frames  # (start, end) of those that the indexes show, in order
    cdef uint64_t offset, recovered
    cdef int64_t position  # of the block at `offset`
    cdef size_t last_size  # of a block of this frame that had content
    cdef uint32_t digest
    cdef bint has_gap  # in this frame

    def __cinit__(self, archive, base=None):
        self.viewport, self.trial = Viewport(archive, 0, READ_AHEAD), Trial(archive, base)
        self.whole_frames, self.position = [], BETWEEN_FRAMES
        with suppress(HuffpackError):
            for spans in frames_from_end(archive):
                self.whole_frames.append((spans[0].offset - HEAD_SIZE, spans[len(spans) - 1].end))
        self.whole_frames.reverse()

    def __iter__(self):
        """The content of each block that passes its check, as bytes, and a Gap wherever something else lies."""
        while self.offset < self.viewport.length or self.position != BETWEEN_FRAMES or not self.offset:
            self.trial.progress, self.trial.base_error = self.offset + self.recovered, None
            if self.position == BETWEEN_FRAMES and self.viewport.head_at(self.offset) == OK:
                self.offset += HEAD_SIZE
                self.position = self.digest = self.last_size = self.has_gap = 0
            elif self.position != BETWEEN_FRAMES and self.passes(self.viewport, self.offset, self.position):
                if self.is_foreign_index(&self.trial.block):
                    yield self.foreign_gap()
                self.accept(&self.trial.block)
                if self.trial.block.size:
                    yield self.trial.content()
            else:
                yield self.cross_gap()
                if self.offset == self.viewport.length:
                    return

    cdef bint passes(self, Viewport viewport, uint64_t offset, uint64_t position) except -1:
        return self.trial.decodes(viewport, offset) and self.trial.has_position(position)

    cdef bint is_foreign_index(self, const Block* block) noexcept:
        return is_index(block.type) and not self.has_gap and (
            block.stored < framing.DIGEST_SIZE or framing.stated_digest(block) != self.digest
        )

    cdef int accept(self, const Block* block) except -1:
        if is_base_note(block):
            self.trial.needed_base = base_description(block)
        self.has_used_base |= block.type == DELTAS
        self.offset += block.length
        self.recovered += block.size
        self.position = BETWEEN_FRAMES if block.is_final else self.position + block.size
        self.last_size = block.size or self.last_size
        self.digest = framing.extend_digest(self.digest, block.check)
        return 0

    cdef Gap foreign_gap(self):
        cdef Gap gap = Gap.__new__(Gap)
        gap.offset, gap.end, gap.recovered, gap.lost = self.offset, self.offset, self.recovered, 0
        gap.is_foreign = gap.is_damaged = True
        return gap

    cdef Gap cross_gap(self):
        """Moves on to the next place where reading can start, or to the end."""
        cdef Gap gap = Gap.__new__(Gap)
        cdef int64_t expected = max(self.position, 0)
        gap.offset, gap.recovered = self.offset, self.recovered
        gap.is_damaged = self.trial.base_error is None
        if self.position == BETWEEN_FRAMES or not self.follow_headers():
            gap.is_damaged = True
            self.search(expected)
        gap.end, gap.base_error = self.offset, self.trial.base_error
        gap.lost = self.position - expected if self.position >= expected else None
        self.has_gap = True
        return gap

    cdef bint follow_headers(self) except -1:
        """Most damage is to a payload, or to the base. The header then still leads to what follows."""
        cdef uint64_t offset = self.offset, position = self.position
        cdef Block lost
        while self.trial.ahead.header_at(offset, &lost) == OK:
            PyErr_CheckSignals()
            offset, position = offset + lost.length, position + lost.size
            if lost.is_final and self.starts_frame(self.trial.ahead, offset):
                self.offset, self.position = offset, BETWEEN_FRAMES
                return True
            if self.passes(self.trial.ahead, offset, position):
                self.offset, self.position = offset, position
                return True
            if not self.trial.lacks_partner:
                break
        return False

    cdef int search(self, uint64_t expected) except -1:
        cdef uint32_t found[SIEVE_SIZE]
        cdef uint8_t firsts[SIEVE_SIZE]  # a copy, since trials move the viewport
        cdef uint64_t start
        cdef size_t i, size
        self.position = UNKNOWN
        while self.offset < self.viewport.length:
            PyErr_CheckSignals()
            start = self.offset
            self.viewport.move_to(start, SIEVE_SIZE + MAX_HEADER)
            size = min(self.viewport.available, <size_t>SIEVE_SIZE)
            memcpy(firsts, self.viewport.at, size)
            for i in range(sift(self.viewport.at, size, self.viewport.available, found)):
                if start + found[i] >= self.offset:
                    self.offset = start + found[i]
                    if self.starts_here(firsts[found[i]], expected):
                        return 0
            # A file that has shrunk gives no bytes.
            self.offset = max(self.offset, start + size) if size else self.viewport.length
        return 0

    cdef bint starts_here(self, uint8_t first, uint64_t expected) except -1:
        """If reading can start at `offset`, this sets `position`. Otherwise it may move `offset` on."""
        self.trial.progress = self.offset + self.recovered
        if first != HEAD[0] or self.viewport.head_at(self.offset) != OK:
            self.position = self.confirmed_position(expected)
        elif self.starts_frame(self.viewport, self.offset):
            self.position = BETWEEN_FRAMES
        else:
            self.pass_stored_frame()
        return self.position != UNKNOWN

    cdef bint starts_frame(self, Viewport viewport, uint64_t offset) except -1:
        """A head within a known frame is content: an archive that is stored as it is, inside this one."""
        cdef Py_ssize_t number = bisect_right(self.whole_frames, (offset,))
        return viewport.head_at(offset) == OK and not (number and offset < self.whole_frames[number - 1][1])

    cdef int pass_stored_frame(self) except -1:
        cdef uint64_t position = 0
        base_error = self.trial.base_error  # what it needs is no concern of this archive
        self.offset += HEAD_SIZE
        while self.passes(self.viewport, self.offset, position) or self.trial.lacks_partner:
            self.offset, position = self.offset + self.trial.block.length, position + self.trial.block.size
        self.trial.base_error = base_error
        return 0

    cdef int64_t confirmed_position(self, uint64_t expected) except -1:
        """The position of the block at `offset`, or UNKNOWN if there is no block there that can be trusted."""
        cdef Block* block = &self.trial.block
        if not self.trial.decodes(self.viewport, self.offset) or not (block.size or block.is_final):
            return UNKNOWN
        # The gap may pass a multiple of 4 GiB, or hide the start of a new frame. The nearest reading goes first.
        fitting = {self.trial.position_given(upper) for upper in (0, expected >> 32, (expected >> 32) + 1)}
        fitting = [fit for _, fit in sorted([(fit - expected if fit >= expected else fit, fit) for fit in fitting])]
        for position in fitting:
            if self.is_plausible(block, position, expected):
                return position
        return self.witnessed_position(block[0], fitting)

    cdef bint is_plausible(self, const Block* block, uint64_t position, uint64_t expected) noexcept:
        """Whether the block starts a frame, or the gap is a few blocks of the size of this one or the one before.

        An index says itself how much lies before it.
        """
        cdef uint64_t size = max(block.size, self.last_size), lost = position - expected
        if position == 0 or position == expected or is_index(block.type) and framing.stated_size(block) == position:
            return True
        return block.size and position > expected and lost % size == 0 and lost // size <= MOST_LOST_BLOCKS

    cdef int64_t witnessed_position(self, Block block, list fitting) except -1:
        """The one of these positions of the block at `offset` with which a later block passes its check, or UNKNOWN."""
        cdef uint64_t offset = self.offset, distance = 0
        for _ in range(WITNESSES):
            offset, distance = offset + block.length, distance + block.size
            if block.is_final or self.trial.ahead.header_at(offset, &block) != OK:
                break
            if self.trial.decodes(self.trial.ahead, offset):
                for position in fitting:
                    if self.trial.has_position(<uint64_t>position + distance):
                        return position
        return UNKNOWN
