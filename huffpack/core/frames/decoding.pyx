"""The frame parser, for Python. Buffers must be contiguous."""

from libc.stdint cimport UINT64_MAX, int64_t, uint8_t, uint32_t, uint64_t

from huffpack.core.base.memory cimport (
    WORTH_RELEASING_GIL,
    Output,
    View,
    borrow_workspace,
    read_view,
    return_workspace,
    write_view,
)
from huffpack.core.base.payload cimport Workspace
from huffpack.core.base.status cimport BAD_HEADER, NO_BASE, NO_ROOM, OK, TRUNCATED, Status, fail
from huffpack.core.frames cimport blocks, framing
from huffpack.core.frames.blocks cimport Block, is_base_note
from huffpack.core.frames.framing cimport BETWEEN_FRAMES, Cursor
from huffpack.core.frames.partners cimport attach_partner, base_description

HEAD_SIZE = framing.HEAD_SIZE
MAX_HEADER_SIZE = blocks.MAX_HEADER


cdef class Run:
    """Scanned blocks that wait to be decoded. It holds on to their buffer."""

    cdef View source
    cdef Cursor cursor
    cdef readonly uint64_t offset  # where it starts in the compressed data
    cdef readonly size_t length  # compressed bytes
    cdef readonly uint64_t size  # original bytes
    cdef object base
    cdef str needed_base  # as the last base note before the run describes it

    def decode(self):
        cdef Output output = Output.__new__(Output, self.size)
        self.decode_to(output.start)
        return output.finish(self.size)

    def decode_into(self, out):
        """Write the first `size` bytes of `out`."""
        cdef View target = write_view(out)
        if target.size < self.size:
            fail(NO_ROOM, 0)
        self.decode_to(target.start)

    cdef int decode_to(self, uint8_t* dst) except -1:
        cdef Cursor cursor = self.cursor
        cdef const uint8_t* readable = self.readable()
        cdef Workspace workspace = borrow_workspace()
        cdef Status status
        try:
            if self.base is not None:
                status = self.decode_with_base(&workspace, &cursor, dst)
            elif self.size < WORTH_RELEASING_GIL:
                status = framing.decode_blocks(&workspace, &cursor, readable, dst, self.size)
            else:
                with nogil:
                    status = framing.decode_blocks(&workspace, &cursor, readable, dst, self.size)
            if status == NO_BASE and self.base is None:  # go over it again, to learn what the notes say of the base
                cursor = self.cursor
                status = self.decode_with_base(&workspace, &cursor, dst)
        finally:
            return_workspace(workspace)
        return 0 if status == OK else fail(status, self.offset + (cursor.at - self.cursor.at))

    cdef Status decode_with_base(self, Workspace* workspace, Cursor* cursor, uint8_t* dst) except *:
        """framing.decode_blocks(), which takes the GIL between blocks to fetch their partners."""
        cdef const uint8_t* readable = self.readable()
        cdef size_t left = self.size
        cdef Block block
        cdef Status status
        needed = self.needed_base
        while cursor.at < cursor.end:
            status = framing.next_block(cursor, &block)
            if status == OK:
                _partner = attach_partner(&block, self.base, needed, checks=False)
                with nogil:
                    status = blocks.decode_block(workspace, &block, readable, dst) if block.size <= left else NO_ROOM
                if status != OK:  # only now is it worth a pass over the partner, to see whose fault that is
                    attach_partner(&block, self.base, needed, checks=True)
            if status != OK:
                cursor.at = block.start
                return status
            if is_base_note(&block):
                needed = base_description(&block)
            dst += block.size
            left -= block.size
        return BAD_HEADER if left else OK

    cdef const uint8_t* readable(self) noexcept:
        return self.source.start + self.source.size if self.source is not None else NULL


cdef Run start_run(data, int64_t position, uint64_t offset):
    cdef Run run = Run.__new__(Run)
    run.source = read_view(data)
    run.cursor = Cursor(run.source.start, run.source.start + run.source.size, position)
    run.offset = offset
    return run


def scan_all(data, base=None):
    """One Run of all the data, which must be one or more whole frames."""
    cdef Run run = start_run(data, BETWEEN_FRAMES, 0)
    cdef Cursor cursor = run.cursor
    cdef Status status = framing.scan_all(&cursor, &run.size)
    if status != OK:
        fail(status, cursor.at - run.cursor.at)
    run.length, run.base = run.source.size, base
    return run


cdef class Scanner:
    """Cuts compressed data, as it arrives, into runs of whole blocks.

    `offset` says where the data starts, for messages. To start at a block inside a frame, give its `position` there,
    and the `digest` of the blocks before it, and what its frame's note says of the `needed_base`. Runs decode their
    deltas against `base`, which partners.pyx describes.
    """

    cdef public object base
    cdef public str needed_base
    cdef framing.Ledger ledger
    cdef int64_t position
    cdef readonly uint64_t offset  # the compressed bytes so far
    cdef readonly uint64_t frames  # how many have ended
    cdef readonly uint32_t digest  # of the frame's blocks so far; between frames, the check of the last final block
    cdef readonly size_t wanted  # after a scan that ran out of data: how long the rest must be to get further

    def __cinit__(self, uint64_t offset=0, position=None, uint32_t digest=0, *, base=None, needed_base=None):
        self.offset, self.base, self.needed_base = offset, base, needed_base
        self.position = BETWEEN_FRAMES if position is None else position
        self.ledger.partial = position is not None
        self.digest = self.ledger.digest = digest

    def __dealloc__(self):
        framing.clear(&self.ledger)

    @property
    def between_frames(self):
        return self.position == BETWEEN_FRAMES

    def scan(self, data, uint64_t budget=UINT64_MAX, bint one_frame=False):
        """The Run at the start of `data`; the next call gets what follows it. Its length is 0 if no block is whole.

        It holds as many blocks as fit `budget` original bytes, but at least one; with `one_frame`, none past a frame's
        end. A fault ends the run, and is raised by the call that starts with it.
        """
        cdef Run run = start_run(data, self.position, self.offset)
        cdef Cursor cursor = run.cursor, ahead
        cdef Block block
        cdef Status status
        self.wanted = 0
        run.base, run.needed_base = self.base, self.needed_base
        while True:
            ahead = cursor
            if run.size and framing.next_block(&ahead, &block) == OK and block.size and run.size + block.size > budget:
                break
            status = framing.scan_block(&cursor, &self.ledger, &block)
            if status == TRUNCATED:
                self.wanted = block.start - cursor.at + block.length
            elif status != OK and cursor.at == run.cursor.at:
                fail(status, self.offset)
            if status != OK:
                break
            if is_base_note(&block):
                self.needed_base = base_description(&block)
            run.size += block.size
            self.frames += block.is_final
            self.digest = block.check if block.is_final else self.ledger.digest
            if block.is_final and one_frame:
                break
        run.cursor.end = cursor.at
        run.length = cursor.at - run.cursor.at
        self.offset += run.length
        self.position = cursor.position
        return run

    def finish(self, size_t left_over):
        """Raise TruncatedError unless the data, of which `left_over` bytes were never scanned, ends with a frame."""
        if left_over or not self.offset or not self.between_frames:
            fail(TRUNCATED, self.offset)


def measure_block(header, uint64_t offset):
    """(length, original size) of the block at `offset`, from its first MAX_HEADER_SIZE bytes, or all if fewer."""
    cdef View source = read_view(header)
    cdef Block block
    cdef Status status = blocks.parse_block(source.start, source.size, &block)
    if status != OK and (status != TRUNCATED or block.type == blocks.UNREAD):
        fail(status, offset)
    return block.length, block.size
