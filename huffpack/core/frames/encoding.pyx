"""The frame writer, for Python. Buffers must be contiguous."""

from cpython.number cimport PyNumber_Index
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from huffpack.core.base.bits cimport load32, store32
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
from huffpack.core.base.status cimport BAD_INDEX, NO_ROOM, OK, Status, fail
from huffpack.core.detection.npy cimport read_npy_header
from huffpack.core.elements.block cimport LONGEST_LEAD
from huffpack.core.elements.format cimport ElementLayout
from huffpack.core.frames cimport blocks, framing, writer
from huffpack.core.frames.blocks cimport Block
from huffpack.core.frames.units cimport Input, Method
from huffpack.core.matches.levels cimport MAX_LEVEL


cdef enum:
    SUMMARY_SIZE = 12  # a block's length, original size and check

cdef uint8_t head[framing.HEAD_SIZE]
framing.write_head(head)
FRAME_HEAD = head[:framing.HEAD_SIZE]
OPENING_SIZE = LONGEST_LEAD + 1


def bound(size_t n):
    """The room that encoding n bytes needs."""
    return writer.frame_bound(n)


cdef inline Input input_of(View view) noexcept:
    return Input(view.start, view.size, view.is_live())


cdef class Encoder:
    """One way to encode. It has no state, so threads may share it.

    `layout`, the fields of an ElementLayout in order, is for arrays; compression/arrays/dtypes.py works it out.
    """

    cdef Method method
    cdef readonly size_t block_size  # the input must be cut at multiples of this, for the same bytes as in one call

    def __cinit__(self, order=0, layout=None, level=0):
        cdef ElementLayout* known = &self.method.layout
        if order not in (0, 1, 2):
            raise ValueError(f"order must be 0, 1 or 2, not {order!r}")
        if not 0 <= PyNumber_Index(level) <= MAX_LEVEL:
            raise ValueError(f"level must be from 0 to {MAX_LEVEL}, not {level!r}")
        self.method.order, self.method.level = order, level
        if layout is not None:
            known.width, known.mantissa, known.swapped, known.is_record, known.channels, known.row = layout[:6]
            known.plane = layout[6] if len(layout) > 6 else 0
            if known.width == 1:
                known.mantissa = known.swapped = 0
            if order or known.width not in (1, 2, 4, 8) or known.mantissa >= 8 * known.width:
                raise ValueError(f"no such elements: {layout!r}")
            if not 0 < known.channels < 256 or (known.row | known.plane) >> 24:
                raise ValueError(f"no such shape: {layout!r}")
        self.block_size = writer.unit_size(&self.method)

    @property
    def order(self):
        return self.method.order

    @property
    def level(self):
        return self.method.level

    def __reduce__(self):
        cdef ElementLayout* known = &self.method.layout
        layout = known.width, known.mantissa, known.swapped, known.is_record, known.channels, known.row, known.plane
        return Encoder, (self.order, layout if known.width else None, self.level)

    def frame(self, data, bytes note not None=b""):
        """All of `data` as one frame. `note` is a whole note block to put first."""
        cdef View view = read_view(data)
        cdef Input source = input_of(view)
        cdef const uint8_t* first = note
        cdef size_t written, first_length = len(note)
        cdef Output output = Output.__new__(Output, first_length + writer.frame_bound(source.size))
        cdef Workspace workspace = borrow_workspace()
        cdef Status status
        memcpy(output.start + framing.HEAD_SIZE, first, first_length)
        if source.size < WORTH_RELEASING_GIL:
            status = writer.encode_frame(&workspace, &self.method, source, first_length, output.start, &written)
        else:
            with nogil:
                status = writer.encode_frame(&workspace, &self.method, source, first_length, output.start, &written)
        return_workspace(workspace)
        if status != OK:
            fail(status, 0)
        return output.finish(written)

    def blocks_into(self, data, uint64_t position, out, opening=b""):
        """Encode the bytes that start at `position` of a frame into `out`, of bound(len(data)). Returns the length.

        The blocks are those that frame() makes, if the frame is cut only at multiples of block_size, and `opening`
        holds the first OPENING_SIZE bytes of its content, which may say what the others are.
        """
        cdef View view = read_view(data), target = write_view(out), first = read_view(opening) if position else view
        cdef Method method = self.method
        method.stated = read_npy_header(first.start, first.size)
        cdef Input source = input_of(view)
        if target.size + framing.HEAD_SIZE < writer.frame_bound(source.size):
            fail(NO_ROOM, 0)
        cdef Workspace workspace = borrow_workspace()
        cdef size_t written
        cdef Status status
        with nogil:
            status = writer.encode_blocks(&workspace, &method, source, position, target.start, &written)
        return_workspace(workspace)
        if status != OK:
            fail(status, 0)
        return written


def summarize_blocks(encoded):
    """What an Index needs to know of a run of whole blocks: a few bytes each, which can travel without them."""
    cdef View source = read_view(encoded)
    cdef framing.Cursor cursor = framing.Cursor(source.start, source.start + source.size, 0)
    cdef Block block
    cdef Status status
    cdef uint8_t entry[SUMMARY_SIZE]
    entries = []
    while cursor.at < cursor.end:
        status = framing.next_block(&cursor, &block)
        if status != OK:
            fail(status, cursor.at - source.start)
        store32(entry, block.length)
        store32(entry + 4, block.size)
        store32(entry + 8, block.check)
        entries.append(entry[:SUMMARY_SIZE])
    return b"".join(entries)


cdef class Index:
    """Follows the blocks of a frame as they are written, and makes the block that ends it."""

    cdef framing.Ledger ledger

    def __dealloc__(self):
        framing.clear(&self.ledger)

    @property
    def position(self):
        """The original bytes in the blocks so far."""
        return self.ledger.position

    def add(self, bytes summaries not None):
        """Take what summarize_blocks() made of the next blocks."""
        cdef const uint8_t* entry = summaries
        cdef Status status
        for _ in range(len(summaries) // SUMMARY_SIZE):
            status = framing.record(&self.ledger, load32(entry), load32(entry + 4), load32(entry + 8))
            if status != OK:
                fail(status, 0)
            entry += SUMMARY_SIZE

    def check(self, final_block, uint64_t offset):
        """Raise HuffpackError unless this stored index, which lies at `offset`, is that of the blocks so far."""
        cdef View source = read_view(final_block)
        cdef Block block
        cdef Status status = blocks.parse_block(source.start, source.size, &block)
        if status == OK:
            status = framing.check_index(&self.ledger, &block) if blocks.is_index(block.type) else BAD_INDEX
        if status != OK:
            fail(status, offset)

    def finish(self):
        """The final block. The index then starts afresh."""
        cdef Output output = Output(framing.index_bound(&self.ledger))
        cdef size_t written
        cdef Status status = framing.write_index(&self.ledger, output.start, &written)
        if status != OK:
            fail(status, 0)
        framing.clear(&self.ledger)
        return output.finish(written)
