"""Goes through the blocks of a frame that is still being written, by their headers, and decodes none."""

from __future__ import annotations

from huffpack.core.frames.decoding import HEAD_SIZE, MAX_HEADER_SIZE, measure_block
from huffpack.core.frames.encoding import Index, summarize_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from huffpack.compression.stored import Archive


def block_sizes(output: bytes | memoryview, *, opens_frame: bool) -> Iterator[tuple[int, int]]:
    """The encoded and the original size of each block in what a writer gave its sink in one call."""
    blocks = memoryview(output)[HEAD_SIZE if opens_frame else 0 :]
    while blocks:
        length, size = measure_block(blocks, 0)
        yield length, size
        blocks = blocks[length:]


def closing_index(archive: Archive, end: int) -> bytes:
    """The block that would end the archive's first frame at the offset `end`, which lies between two blocks."""
    index, offset = Index(), HEAD_SIZE
    while offset < end:
        length, _ = measure_block(archive.read(offset, MAX_HEADER_SIZE), offset)
        index.add(summarize_blocks(archive.read(offset, length)))
        offset += length
    return index.finish()
