"""Looks at any place in a stored archive, while holding only a small part of it."""

from huffpack.core.base.memory cimport read_view
from huffpack.core.base.status cimport OK, TRUNCATED
from huffpack.core.frames cimport blocks, framing


cdef class Viewport:
    """`archive` has a `length`, and a `read(offset, length)` that gives fewer bytes only at its end.

    Each read takes `behind` and `ahead` bytes more than are wanted, so that small parts come many at a time. The
    methods that parse return a Status. What they point to is valid until the viewport moves. One thread uses it.
    """

    def __cinit__(self, archive, size_t behind, size_t ahead):
        self.read, self.length, self.behind, self.ahead = archive.read, archive.length, behind, ahead
        self.held = read_view(b"")

    cdef int move_to(self, uint64_t offset, size_t wanted) except -1:
        """Sets `at` to this offset, and `available` to the bytes there: at least `wanted`, unless the archive ends."""
        offset = min(offset, self.length)
        cdef uint64_t end = offset + min(<uint64_t>wanted, self.length - offset)
        if offset < self.held_offset or end > self.held_offset + self.held.size:
            self.held_offset = offset - min(offset, <uint64_t>self.behind)
            self.held = read_view(self.read(self.held_offset, min(end + self.ahead, self.length) - self.held_offset))
        cdef size_t skipped = min(offset - self.held_offset, <uint64_t>self.held.size)
        self.at, self.available = self.held.start + skipped, self.held.size - skipped
        return 0

    cdef int head_at(self, uint64_t offset) except -1:
        self.move_to(offset, framing.HEAD_SIZE)
        return framing.check_head(self.at, self.available)

    cdef int header_at(self, uint64_t offset, Block* block) except -1:
        """Fills in what a block's header says. TRUNCATED if that puts its end past the archive's."""
        self.move_to(offset, blocks.MAX_HEADER)
        cdef Status status = blocks.parse_block(self.at, min(self.available, <size_t>blocks.MAX_HEADER), block)
        if status == TRUNCATED and block.type != blocks.UNREAD and offset + block.length <= self.length:
            return OK
        return status

    cdef int block_at(self, uint64_t offset, Block* block) except -1:
        """parse_block(), with all of the block in the viewport."""
        cdef int status = self.header_at(offset, block)
        if status != OK:
            return status
        self.move_to(offset, block.length)
        return blocks.parse_block(self.at, self.available, block)
