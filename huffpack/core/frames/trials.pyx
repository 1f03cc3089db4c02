"""Decodes what may be a block, at an unknown position, and limits the time that false ones take.

Seven bytes can claim to be a block of 8 MiB, and a run of the letter A is such a header at every offset. So each trial
is charged the bytes that it writes, to one of several accounts, which its header chooses: a pattern that repeats then
drains only a few. Their allowance grows with the progress through the archive. Noise needs far less.
"""

from libc.stdint cimport uint8_t
from libc.stdlib cimport free

from huffpack.core.base.bits cimport store64
from huffpack.core.base.kernels cimport kernel
from huffpack.core.base.payload cimport reserve
from huffpack.core.base.status cimport NO_MEMORY, OK, Status, fail
from huffpack.core.frames.blocks cimport DELTAS, MAX_STORED, decode_unchecked, is_index, parse_block
from huffpack.core.frames.partners cimport attach_partner

from huffpack.errors import BaseError


cdef enum:
    FIRST_ALLOWANCE = 1 << 25  # of an account
    ALLOWANCE_RATE = 32  # what each byte of reach, and each of progress, adds to it
    READ_COST = 1 << 12  # of a look ahead, besides its bytes
    RESERVE = 1 << 27  # more, for a block that is final or leads to another header, as few false ones do

cdef uint32_t CRC_POLYNOMIAL = 0x82F63B78U  # bit-reflected


cdef uint32_t share_of(uint64_t position) noexcept:
    """What a position changes in a check, against position 0."""
    cdef uint8_t field[8]
    store64(field, position)
    return ~kernel.crc32c(0xFFFFFFFFU, field, 8)


cdef class Trial:
    """`ahead` is a viewport that reads only what it must, for looks at far places."""

    def __cinit__(self, archive, base):
        self.base, self.ahead = base, Viewport(archive, 0, 0)

    def __dealloc__(self):
        free(self.scratch.memory)
        free(self.output.memory)

    cdef bint decodes(self, Viewport viewport, uint64_t offset) except -1:
        cdef Block* block = &self.block
        self.lacks_partner, self.reach = False, max(self.reach, offset)
        if viewport.header_at(offset, block) != OK:
            return False
        if is_index(block.type) and block.stored > MAX_STORED:  # noise claims gigabytes
            return False
        cdef uint64_t* spent = self.spent + (kernel.crc32c(0, block.start, block.header_size) >> 32 - ACCOUNT_BITS)
        if not self.is_affordable(offset, spent[0]):
            return False
        spent[0] += READ_COST + block.stored if viewport is self.ahead else 0
        viewport.move_to(offset, block.length)
        if parse_block(viewport.at, viewport.available, block) != OK:
            return False
        try:
            _partner = attach_partner(block, self.base, self.needed_base, checks=True) if block.type == DELTAS else None
        except BaseError as error:
            self.lacks_partner, self.base_error = True, self.base_error or error
            return False
        cdef uint8_t* dst = reserve(&self.output, block.size + 1)
        if not dst:
            fail(NO_MEMORY, offset)
        cdef const uint8_t* readable = viewport.at + viewport.available
        cdef size_t written = 0
        block.position = 0
        cdef Status status = decode_unchecked(&self.scratch, block, readable, dst, &self.share, &written)
        if status == NO_MEMORY:
            fail(status, offset)
        spent[0] += max(written, block.size + block.stored) if status == OK else written
        self.share ^= block.check
        return status == OK

    cdef bint is_affordable(self, uint64_t offset, uint64_t spent) except -1:
        cdef uint64_t allowance = FIRST_ALLOWANCE + ALLOWANCE_RATE * (self.reach + self.progress)
        cdef Block following
        if spent < allowance or spent >= allowance + RESERVE:
            return spent < allowance
        return self.block.is_final or self.ahead.header_at(offset + self.block.length, &following) == OK

    cdef bint has_position(self, uint64_t position) noexcept:
        """Whether the block that has just decoded passes its check there."""
        return self.share == share_of(position)

    cdef uint64_t position_given(self, uint64_t upper) noexcept:
        """The one position with these upper 32 bits at which it passes. This runs the CRC backwards."""
        cdef uint32_t share = self.share ^ share_of(upper << 32)
        for _ in range(64):
            share = (share ^ CRC_POLYNOMIAL) << 1 | 1 if share >> 31 else share << 1
        return upper << 32 | share

    cdef bytes content(self):
        return reserve(&self.output, 0)[:self.block.size]
