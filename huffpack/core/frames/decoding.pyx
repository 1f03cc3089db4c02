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
from huffpack.core.base.status cimport NO_ROOM, OK, TRUNCATED, Status, fail
from huffpack.core.frames cimport blocks, framing
from huffpack.core.frames.blocks cimport Block
from huffpack.core.frames.framing cimport BETWEEN_FRAMES, Cursor

HEAD_SIZE = framing.HEAD_SIZE
MAX_HEADER_SIZE = blocks.MAX_HEADER


cdef int decode(Cursor cursor, const uint8_t* readable, uint64_t offset, uint8_t* dst, size_t size) except -1:
    cdef const uint8_t* start = cursor.at
    cdef Workspace workspace = borrow_workspace()
    cdef Status status
    if size < WORTH_RELEASING_GIL:
        status = framing.decode_blocks(&workspace, &cursor, readable, dst, size)
    else:
        with nogil:
            status = framing.decode_blocks(&workspace, &cursor, readable, dst, size)
    return_workspace(workspace)
    return 0 if status == OK else fail(status, offset + (cursor.at - start))


cdef class Run:
    """Scanned blocks that wait to be decoded. It holds on to their buffer."""

    cdef View source
    cdef Cursor cursor
    cdef readonly uint64_t offset  # where it starts in the compressed data
    cdef readonly size_t length  # compressed bytes
    cdef readonly uint64_t size  # original bytes

    def decode(self):
        cdef Output output = Output.__new__(Output, self.size)
        decode(self.cursor, self.readable(), self.offset, output.start, self.size)
        return output.finish(self.size)

    def decode_into(self, out):
        """Write the first `size` bytes of `out`."""
        cdef View target = write_view(out)
        if target.size < self.size:
            fail(NO_ROOM, 0)
        decode(self.cursor, self.readable(), self.offset, target.start, self.size)

    cdef const uint8_t* readable(self) noexcept:
        return self.source.start + self.source.size if self.source is not None else NULL


cdef Run start_run(data, int64_t position, uint64_t offset):
    cdef Run run = Run.__new__(Run)
    run.source = read_view(data)
    run.cursor = Cursor(run.source.start, run.source.start + run.source.size, position)
    run.offset = offset
    return run


def scan_all(data):
    """One Run of all the data, which must be one or more whole frames."""
    cdef Run run = start_run(data, BETWEEN_FRAMES, 0)
    cdef Cursor cursor = run.cursor
    cdef Status status = framing.scan_all(&cursor, &run.size)
    if status != OK:
        fail(status, cursor.at - run.cursor.at)
    run.length = run.source.size
    return run


cdef class Scanner:
    """Cuts compressed data, as it arrives, into runs of whole blocks.

    `offset` says where the data starts, for messages. To start at a block inside a frame, give its `position` there,
    and the `digest` of the blocks before it.
    """

    cdef framing.Ledger ledger
    cdef int64_t position
    cdef readonly uint64_t offset  # the compressed bytes so far
    cdef readonly uint64_t frames  # how many have ended
    cdef readonly uint32_t digest  # of the frame's blocks so far; between frames, the check of the last final block
    cdef readonly size_t wanted  # after a scan that ran out of data: how long the rest must be to get further

    def __cinit__(self, uint64_t offset=0, position=None, uint32_t digest=0):
        self.offset = offset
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
