"""Finds every block of a damaged archive that still passes its check.

A check covers the block's position, which is not stored, and is unknown after a gap. A CRC is linear, so the position
can be worked out from the check. But then every block has one, even a damaged block, and the check proves nothing. So a
block after a gap counts only if something else confirms its position: a block after it, or the size of those before.
"""

from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from huffpack.core.base.bits cimport store64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.memory cimport Output, borrow_workspace, return_workspace
from huffpack.core.base.payload cimport Workspace
from huffpack.core.base.status cimport NO_MEMORY, OK, Status, fail
from huffpack.core.frames cimport blocks, framing
from huffpack.core.frames.blocks cimport Block, is_base_note, is_index
from huffpack.core.frames.framing cimport BETWEEN_FRAMES, HEAD_SIZE
from huffpack.core.frames.partners cimport attach_partner, base_description
from huffpack.core.frames.viewport cimport Viewport

from bisect import bisect_right
from contextlib import suppress

from huffpack.core.frames.framemap import frames_from_end
from huffpack.errors import HuffpackError


cdef enum:
    READ_AHEAD = 1 << 20
    WITNESSES = 16  # how many blocks after a doubtful one are asked to confirm its position
    MOST_LOST_BLOCKS = 256  # before a block that nothing follows; a damaged one then passes by a chance of 2^-24
    UNKNOWN = -2  # a position

cdef uint32_t CRC_POLYNOMIAL = 0x82F63B78U  # bit-reflected


cdef uint32_t share_of(uint64_t position) noexcept:
    """What a position changes in a check, against position 0."""
    cdef uint8_t field[8]
    store64(field, position)
    return ~kernel.crc32c(0xFFFFFFFFU, field, 8)


cdef uint64_t position_for(uint32_t share, uint64_t upper) noexcept:
    """The inverse of share_of(), given the upper 32 bits of the position. It runs the CRC backwards."""
    share ^= share_of(upper << 32)
    for _ in range(64):
        share = (share ^ CRC_POLYNOMIAL) << 1 | 1 if share >> 31 else share << 1
    return upper << 32 | share


cdef class Gap:
    """Bytes `offset` to `end` of the archive gave nothing. `recovered` original bytes came before them.

    `lost` original bytes are missing there; None if the archive does not tell. `is_foreign` marks an index that is
    whole, but is not that of the blocks before it: some of those come from another archive.
    """

    cdef readonly uint64_t offset, end, recovered
    cdef readonly object lost
    cdef readonly bint is_foreign


cdef class Recovery:
    cdef Viewport viewport
    cdef object base
    cdef str needed_base
    cdef list whole_frames  # (start, end) of those that the indexes show, in order
    cdef uint64_t offset, recovered
    cdef int64_t position  # of the block at `offset`
    cdef size_t last_size  # of a block of this frame that had content
    cdef uint32_t digest
    cdef bint has_gap  # in this frame
    # The block that was decoded last.
    cdef Block block
    cdef bytes content
    cdef uint32_t share  # that its position must have, for its check to pass

    def __cinit__(self, archive, base=None):
        self.base = base
        self.viewport, self.whole_frames, self.position = Viewport(archive, 0, READ_AHEAD), [], BETWEEN_FRAMES
        with suppress(HuffpackError):
            for spans in frames_from_end(archive):
                self.whole_frames.append((spans[0].offset - HEAD_SIZE, spans[len(spans) - 1].end))
        self.whole_frames.reverse()

    def __iter__(self):
        """The content of each block that passes its check, as bytes, and a Gap wherever something else lies."""
        while self.offset < self.viewport.length or self.position != BETWEEN_FRAMES or not self.offset:
            if self.position == BETWEEN_FRAMES and self.viewport.head_at(self.offset) == OK:
                self.offset += HEAD_SIZE
                self.position = self.digest = self.last_size = self.has_gap = 0
            elif self.position != BETWEEN_FRAMES and self.passes(self.offset, self.position):
                if self.is_foreign_index():
                    yield self.gap(self.offset, 0, True)
                self.accept_block()
                if self.content:
                    yield self.content
            else:
                yield self.cross_gap()
                if self.offset == self.viewport.length:
                    return

    cdef bint decodes(self, uint64_t offset) except -1:
        if self.viewport.header_at(offset, &self.block) != OK:
            return False
        if is_index(self.block.type) and self.block.stored > blocks.MAX_STORED:  # noise claims gigabytes
            return False
        if self.viewport.block_at(offset, &self.block) != OK:
            return False
        _partner = attach_partner(&self.block, self.base, self.needed_base, checks=True)
        cdef Output output = Output.__new__(Output, self.block.size)
        cdef Workspace workspace = borrow_workspace()
        self.block.position = 0
        cdef Status status = blocks.decode_unchecked(
            &workspace, &self.block, self.viewport.at + self.viewport.available, output.start, &self.share
        )
        return_workspace(workspace)
        if status == NO_MEMORY:
            fail(status, offset)
        self.share ^= self.block.check
        self.content = output.finish(self.block.size) if status == OK else None
        return status == OK

    cdef bint passes(self, uint64_t offset, uint64_t position) except -1:
        return self.decodes(offset) and self.share == share_of(position)

    cdef bint is_foreign_index(self) noexcept:
        return is_index(self.block.type) and not self.has_gap and (
            self.block.stored < framing.DIGEST_SIZE or framing.stated_digest(&self.block) != self.digest
        )

    cdef int accept_block(self) except -1:
        if is_base_note(&self.block):
            self.needed_base = base_description(&self.block)
        self.offset += self.block.length
        self.recovered += self.block.size
        self.position = BETWEEN_FRAMES if self.block.is_final else self.position + self.block.size
        self.last_size = self.block.size or self.last_size
        self.digest = framing.extend_digest(self.digest, self.block.check)
        return 0

    cdef Gap gap(self, uint64_t end, lost, bint is_foreign):
        cdef Gap gap = Gap.__new__(Gap)
        gap.offset, gap.end, gap.recovered, gap.lost = self.offset, end, self.recovered, lost
        gap.is_foreign = is_foreign
        return gap

    cdef Gap cross_gap(self):
        """Moves on to the next place where reading can start, or to the end."""
        cdef uint64_t offset = self.offset, expected = max(self.position, 0)
        cdef int64_t position = UNKNOWN
        cdef Block damaged
        # Most damage is to a payload. The header then still leads to what follows.
        if self.position != BETWEEN_FRAMES and self.viewport.header_at(offset, &damaged) == OK:
            if damaged.is_final and self.starts_frame(offset + damaged.length):
                offset, position = offset + damaged.length, BETWEEN_FRAMES
            elif self.passes(offset + damaged.length, expected + damaged.size):
                offset, position = offset + damaged.length, expected + damaged.size
        while position == UNKNOWN and offset < self.viewport.length:
            PyErr_CheckSignals()
            if self.viewport.head_at(offset) != OK:
                position = self.confirmed_position(offset, expected)
                offset += position == UNKNOWN
            elif self.starts_frame(offset):
                position = BETWEEN_FRAMES
            else:
                offset = self.past_stored_frame(offset)
        lost = position - <int64_t>expected if position >= <int64_t>expected else None
        cdef Gap gap = self.gap(offset, lost, False)
        self.offset, self.position, self.has_gap = offset, position, True
        return gap

    cdef bint starts_frame(self, uint64_t offset) except -1:
        """A head within a known frame is content: an archive that is stored as it is, inside this one."""
        cdef Py_ssize_t number = bisect_right(self.whole_frames, (offset,))
        return self.viewport.head_at(offset) == OK and not (number and offset < self.whole_frames[number - 1][1])

    cdef uint64_t past_stored_frame(self, uint64_t offset) except? 0:
        cdef uint64_t position = 0
        offset += HEAD_SIZE
        while self.passes(offset, position):
            offset, position = offset + self.block.length, position + self.block.size
        return offset

    cdef int64_t confirmed_position(self, uint64_t offset, uint64_t expected) except -1:
        """The position of the block at `offset`, or UNKNOWN if there is no block there that can be trusted."""
        cdef Block block
        if self.viewport.header_at(offset, &block) != OK or not (block.size or block.is_final):
            return UNKNOWN
        if not self.decodes(offset):
            return UNKNOWN
        # The gap may pass a multiple of 4 GiB, or hide the start of a new frame. The nearest reading goes first.
        fitting = {position_for(self.share, upper) for upper in (0, expected >> 32, (expected >> 32) + 1)}
        for _, position in sorted([(fit - expected if fit >= expected else fit, fit) for fit in fitting]):
            if self.is_plausible(&block, position, expected) or self.has_witness(offset, block, position):
                return position
        return UNKNOWN

    cdef bint is_plausible(self, const Block* block, uint64_t position, uint64_t expected) noexcept:
        """Whether the block starts a frame, or the gap is a few blocks of the size of this one or the one before."""
        cdef uint64_t size = max(block.size, self.last_size), lost = position - expected
        if position == 0 or position == expected:
            return True
        return block.size and position > expected and lost % size == 0 and lost // size <= MOST_LOST_BLOCKS

    cdef bint has_witness(self, uint64_t offset, Block block, uint64_t position) except -1:
        """Whether a later block passes its check if this one has this position. An index is its own witness."""
        if is_index(block.type):
            return self.decodes(offset) and framing.stated_size(&self.block) == position
        for _ in range(WITNESSES):
            offset, position = offset + block.length, position + block.size
            if block.is_final or self.viewport.header_at(offset, &block) != OK:
                break
            if self.passes(offset, position):
                return True
        return False
