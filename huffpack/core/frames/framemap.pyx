"""Where the parts of an archive lie, learnt from its end without reading its data.

A frame ends with the length of its final block, and an index there gives the length of all that precedes it. So frames
are found last to first. Every size in a map has passed a check: a false one would shift all that follows it.

A block's check does not say which archive it belongs to: the same position of another version of the file passes too.
Only the digests in the index do. So a reader that may never reach the index has the map *prove* what it has read.
"""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from huffpack.core.base.bits cimport load32
from huffpack.core.base.memory cimport Output, borrow_workspace, return_workspace
from huffpack.core.base.payload cimport Workspace
from huffpack.core.base.status cimport BAD_INDEX, NO_MEMORY, OK, Status, fail
from huffpack.core.frames cimport blocks, framing
from huffpack.core.frames.blocks cimport CHECK_SIZE, MAX_BACKLINK, SHORT_INDEX, Block, is_base_note, is_index
from huffpack.core.frames.framing cimport DIGEST_SIZE, ENTRY_SIZE, HEAD_SIZE, SHORT_ENTRY_SIZE
from huffpack.core.frames.partners cimport base_description
from huffpack.core.frames.viewport cimport Viewport

from bisect import bisect_left, bisect_right
from operator import attrgetter

from huffpack.core.frames.decoding import Scanner
from huffpack.errors import HuffpackError, TruncatedError


cdef enum:
    LOOK_BEHIND = 1 << 14
    SMALL_BLOCK = 1 << 11  # bytes. The headers of larger blocks are read one by one, and those of smaller ones in bulk
    LOOK_AHEAD = 1 << 14
    FRAMES_CHECKED = 4  # by check_end(). All would make n appends take time n²


@cython.auto_pickle(True)
cdef class Span:
    """Whole blocks of one frame: about 4 MiB, or less at its end. They decode without any others."""

    cdef readonly uint64_t offset, length  # in the archive
    cdef readonly uint64_t position, size  # in the original bytes of its frame
    cdef readonly uint64_t start  # in the original bytes of the whole archive
    cdef readonly uint64_t end  # in the archive; for the last span of a frame, that of the frame
    cdef readonly bint is_first, is_last  # of its frame
    cdef readonly str needed_base  # as its frame's note describes it; None if there is none
    cdef uint32_t digest  # of the frame up to the span's end
    cdef bint lacks_digest  # a short index states only the last
    cdef uint32_t final_check  # of the frame


cdef bint passes_check(Viewport viewport, Block* block) except -1:
    cdef Output content = Output.__new__(Output, block.size)
    cdef Workspace workspace = borrow_workspace()
    cdef Status status = blocks.decode_block(&workspace, block, viewport.at + viewport.available, content.start)
    return_workspace(workspace)
    if status == NO_MEMORY:
        fail(status, 0)
    return status == OK


cdef list read_index(const Block* index):
    """Its spans, whose offsets count from the first block of the frame; none if its length is impossible."""
    cdef size_t entry_size = SHORT_ENTRY_SIZE if index.type == SHORT_INDEX else ENTRY_SIZE
    if not index.stored or index.stored % entry_size != (DIGEST_SIZE if index.type == SHORT_INDEX else 0):
        return []
    cdef const uint8_t* entry = index.start + index.header_size
    cdef uint64_t offset = 0, position = 0
    cdef Span span = Span.__new__(Span)
    spans = []
    for _ in range(index.stored // entry_size):
        span = Span.__new__(Span)
        span.offset, span.length, span.position, span.size = offset, load32(entry), position, load32(entry + 4)
        span.digest, span.lacks_digest = load32(entry + SHORT_ENTRY_SIZE), index.type == SHORT_INDEX
        spans.append(span)
        offset, position, entry = offset + span.length, position + span.size, entry + entry_size
    span.digest, span.lacks_digest = framing.stated_digest(index), False
    return spans or [span]


cdef str base_note_at(Viewport viewport, uint64_t offset):
    """What the first block of a frame says, if it is a base note."""
    cdef Block block
    viewport.move_to(offset, blocks.MAX_HEADER + 1)
    if viewport.header_at(offset, &block) != OK or viewport.available <= block.header_size or not is_base_note(&block):
        return None
    block.position = 0
    is_whole = viewport.block_at(offset, &block) == OK and passes_check(viewport, &block)
    return base_description(&block) if is_whole else "one whose description is damaged"


cdef list frame_before(Viewport viewport, uint64_t end):
    """The spans of the frame that ends here, at least one; or None if no frame does."""
    cdef Block block
    cdef Span span
    if end < HEAD_SIZE + MAX_BACKLINK:
        return None
    viewport.move_to(end - MAX_BACKLINK, MAX_BACKLINK)
    cdef uint64_t length = blocks.final_length(viewport.at + MAX_BACKLINK) if viewport.available >= MAX_BACKLINK else 0
    # The header must agree first: a cut file ends in any bytes at all, which may claim gigabytes.
    if not 0 < length <= end - HEAD_SIZE or viewport.header_at(end - length, &block) != OK or block.length != length:
        return None
    if viewport.block_at(end - length, &block) != OK or not block.is_final:
        return None
    if is_index(block.type):
        spans = read_index(&block)
        if not spans:
            return None
        span = spans[len(spans) - 1]
        block.position = span.position + span.size
        length += span.offset + span.length
    else:  # the frame's only block, whose size nothing but its own check vouches for
        span = Span.__new__(Span)
        span.size, block.position, spans = block.size, 0, [span]
    if length > end - HEAD_SIZE or not passes_check(viewport, &block):
        return None
    viewport.move_to(end - length - HEAD_SIZE, HEAD_SIZE + blocks.MAX_HEADER + 1)  # one read for the head and a tag
    if viewport.head_at(end - length - HEAD_SIZE) != OK:
        return None
    needed_base = base_note_at(viewport, end - length)
    for span in spans:
        span.offset += end - length
        span.end, span.final_check, span.needed_base = span.offset + span.length, block.check, needed_base
    (<Span>spans[0]).is_first, span.is_last, span.end = True, True, end
    return spans


def frames_from_end(archive, uint64_t start=0, size_t look_behind=LOOK_BEHIND):
    """The spans of each frame after `start`, last frame first. Raises HuffpackError where no whole frame ends."""
    cdef Viewport viewport = Viewport(archive, look_behind, 0)
    cdef uint64_t end = viewport.length
    cdef int status = Viewport(archive, 0, 0).head_at(start)
    if status != OK:
        fail(<Status>status, start)
    while end > start:
        spans = frame_before(viewport, end)
        if spans is None or (<Span>spans[0]).offset - HEAD_SIZE < start:
            raise TruncatedError(f"the compressed data is cut short or damaged: no frame ends at byte {end:,}")
        yield spans
        end = (<Span>spans[0]).offset - HEAD_SIZE


def measure(archive):
    """(frames, original size, the last base that one needs or None) of a series of whole frames, in flat memory."""
    cdef uint64_t count = 0, size = 0
    cdef Span last
    needed_base = None
    for spans in frames_from_end(archive):
        last = spans[len(spans) - 1]
        count, size = count + 1, size + last.position + last.size
        needed_base = needed_base or last.needed_base
    return count, size, needed_base


def check_end(archive):
    """Raise HuffpackError unless the archive is empty or ends with whole frames. False if it surely holds no data."""
    has_data = False
    for count, spans in enumerate(frames_from_end(archive) if archive.length else (), 1):
        has_data = has_data or any([span.size for span in spans])
        if count == FRAMES_CHECKED:
            return True
    return has_data


def check_indexes(archive, uint64_t offset):
    """For what cannot be mapped: follow the headers from the frame at `offset` for as long as that is possible, and
    raise HuffpackError at an index that is not that of its blocks. Reading forwards would meet it too late.
    """
    cdef Viewport viewport = Viewport(archive, 0, 0)
    cdef Block block
    cdef uint32_t digest
    while viewport.head_at(offset) == OK:
        offset, digest = offset + HEAD_SIZE, 0
        while viewport.header_at(offset, &block) == OK and not block.is_final:
            offset += block.length
            digest = framing.extend_digest(digest, check_before(viewport, offset, &block))
        if viewport.header_at(offset, &block) != OK:
            return
        if is_index(block.type) and word_before(viewport, offset + block.header_size + block.stored) != digest:
            fail(BAD_INDEX, offset)
        offset += block.length


cdef uint32_t word_before(Viewport viewport, uint64_t offset) except? 0:
    """The header after it comes along."""
    viewport.move_to(offset - CHECK_SIZE, CHECK_SIZE + blocks.MAX_HEADER)
    return load32(viewport.at) if viewport.available >= CHECK_SIZE else 0


cdef uint32_t check_before(Viewport viewport, uint64_t offset, const Block* block) except? 0:
    """That of the block that ends here. The next one is likely to be of a similar length."""
    viewport.ahead = LOOK_AHEAD if block.length < SMALL_BLOCK else 0
    return word_before(viewport, offset)


cdef object mismatch(uint64_t offset):
    return HuffpackError(f"damaged data: the blocks near byte {offset:,} do not match the index of their frame")


cdef list walk(archive, Span span, uint32_t digest):
    """(offset, position, digest) at the start of each block of a span, and at its end, from the headers alone."""
    cdef Viewport viewport = Viewport(archive, 0, 0)
    cdef uint64_t offset = span.offset, position = span.position
    cdef Block block
    marks = [(offset, position, digest)]
    if span.length > framing.SPAN + blocks.MAX_STORED + blocks.MAX_FRAMING:
        raise mismatch(offset)
    while offset < span.offset + span.length and viewport.header_at(offset, &block) == OK and not block.is_final:
        offset, position = offset + block.length, position + block.size
        digest = framing.extend_digest(digest, check_before(viewport, offset, &block))
        marks.append((offset, position, digest))
    if offset != span.offset + span.length or (span.length and position != span.position + span.size):
        raise mismatch(offset)
    return marks


cdef class FrameMap:
    """The spans of the whole frames at the start of an archive: none, until `extend`. Threads may share the rest."""

    cdef object archive
    cdef readonly uint64_t length  # of what is mapped
    cdef readonly uint64_t size  # its original bytes
    cdef readonly str needed_base  # as the last frame that needs one describes it
    cdef list spans
    cdef tuple walked  # the span that was last proved, and its marks. Replaced as a whole

    def __cinit__(self, archive):
        self.archive, self.spans, self.walked = archive, [], (None, None)

    def extend(self):
        """Map the archive up to its present length. Raises HuffpackError, and adds nothing, unless a frame ends there.

        What was mapped before stays as it is: if the file has been written anew, its blocks will fail their proof.
        """
        cdef Span span
        added = []
        for spans in frames_from_end(self.archive, self.length):
            added += reversed(spans)
        for span in reversed(added):
            span.start = self.size
            self.size, self.length = self.size + span.size, span.end
            self.needed_base = span.needed_base or self.needed_base
            self.spans.append(span)

    def locate(self, uint64_t target):
        """Where to start reading to reach the original byte `target`: at or before it, and a Scanner for that place."""
        if target >= self.size:
            return self.size, Scanner(self.length)
        cdef Py_ssize_t number = bisect_right(self.spans, target, key=attrgetter("start")) - 1
        cdef Span span = self.spans[number]
        marks = self.marks_of(number)
        wanted = span.position + target - span.start
        offset, position, digest = marks[bisect_right(marks, wanted, key=lambda mark: mark[1]) - 1]
        if span.is_first and offset == span.offset:
            return span.start, Scanner(offset - HEAD_SIZE)
        return span.start + position - span.position, Scanner(offset, position, digest, needed_base=span.needed_base)

    def prove(self, scanner):
        """Raise HuffpackError unless all that the Scanner has passed of its frame belongs to the frame that is mapped.

        This takes the headers of one span. Past the end of the map there is nothing to hold the blocks to.
        """
        cdef uint64_t offset = scanner.offset
        if not 0 < offset <= self.length or (scanner.between_frames and not scanner.frames):
            return
        cdef Py_ssize_t number = bisect_left(self.spans, offset, key=attrgetter("end"))
        cdef Span span = self.spans[number]
        if span.is_last and offset == span.end:
            expected = offset, span.final_check
        else:
            marks = self.marks_of(number)
            mark = marks[min(bisect_left(marks, (offset,)), len(marks) - 1)]
            expected = mark[0], mark[2]
        if (offset, scanner.digest) != expected:
            raise mismatch(offset)

    @cython.critical_section
    cdef list marks_of(self, Py_ssize_t number):
        cdef Span span = self.spans[number], before = None if span.is_first else self.spans[number - 1]
        walked, marks = self.walked
        if walked is span:
            return marks
        if span.lacks_digest or (before is not None and before.lacks_digest):
            self.find_digests(number)
        marks = walk(self.archive, span, 0 if before is None else before.digest)
        if marks[len(marks) - 1][2] != span.digest:
            raise mismatch(span.offset)
        self.walked = span, marks
        return marks

    cdef int find_digests(self, Py_ssize_t number) except -1:
        """For a frame with a short index. That takes a walk over all its headers, once."""
        while not (<Span>self.spans[number]).is_first:
            number -= 1
        cdef Span span = None
        cdef uint32_t digest = 0
        found = []
        while span is None or not span.is_last:
            span = self.spans[number + len(found)]
            digest = walk(self.archive, span, digest).pop()[2]
            found.append((span, digest))
        if digest != span.digest:
            fail(BAD_INDEX, span.offset + span.length)
        for span, digest in found:
            span.digest, span.lacks_digest = digest, False
        return 0
