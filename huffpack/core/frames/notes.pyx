"""Note blocks, which carry what a reader should know about the bytes around them."""

from libc.stdint cimport uint64_t

from huffpack.core.base.memory cimport Output, View, borrow_workspace, read_view, return_workspace
from huffpack.core.base.payload cimport Workspace
from huffpack.core.base.status cimport OK, Status, fail
from huffpack.core.frames cimport blocks
from huffpack.core.frames.blocks cimport Block

MAX_NOTE = blocks.MAX_STORED
BASE_TAG = bytes([blocks.BASE_TAG])


def write_note(payload, uint64_t position=0):
    """A whole block that holds `payload`, to follow `position` original bytes of a frame."""
    cdef View source = read_view(payload)
    if source.size > blocks.MAX_STORED:
        raise ValueError(f"a note holds at most {MAX_NOTE:,} bytes, not {source.size:,}")
    cdef Output output = Output(source.size + blocks.MAX_FRAMING)
    cdef Block block
    block.type, block.is_final, block.position, block.stored = blocks.NOTE, False, position, source.size
    blocks.wrap_description(source.start, &block, output.start)
    return output.finish(block.length)


def read_note(data, size_t offset=0, uint64_t position=0):
    """The checked payload of the block at data[offset:], which follows `position` original bytes of its frame.

    None if that block is no note.
    """
    cdef View source = read_view(data)
    cdef Block block
    offset = min(offset, source.size)
    cdef Status status = blocks.parse_block(source.start + offset, source.size - offset, &block)
    if block.type != blocks.NOTE and block.type != blocks.UNREAD:
        return None
    cdef Workspace workspace
    if status == OK:
        block.position = position
        workspace = borrow_workspace()
        status = blocks.decode_block(&workspace, &block, source.start + source.size, NULL)
        return_workspace(workspace)
    if status != OK:
        fail(status, offset)
    return block.start[block.header_size:block.header_size + block.stored]
