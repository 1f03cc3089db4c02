"""Tells a file of tensors by its first bytes. All input passes through here, so the parsers load only on demand."""

from __future__ import annotations

from huffpack.errors import HuffpackError
from huffpack.fileio.transport import fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from huffpack.compression.containers.layouts import Layout
    from huffpack.fileio.transport import Source

NPY_MAGIC = b"\x93NUMPY"
PREFIX_SIZE = 12

FIRST_READ = 1 << 15
"""A small file comes whole, so that looking at its start costs no extra read."""

MAX_SAFETENSORS_HEADER = 32 << 20
"""Enough for 200,000 tensors. A header is held whole, and any input can claim to have one."""

MAX_NPY_HEADER = 10_000
"""The most that numpy.load parses by default."""


def find_header(prefix: bytes | bytearray) -> tuple[int, int] | None:
    """Where the text of the header starts and ends, if the first PREFIX_SIZE bytes of a file announce one."""
    if prefix.startswith(NPY_MAGIC):
        start = 10 if prefix[6:8] == b"\1\0" else 12 if prefix[6:8] in (b"\2\0", b"\3\0") else 0
        length = int.from_bytes(prefix[8:start], "little")
        return (start, start + length) if 2 <= length <= MAX_NPY_HEADER else None
    # safetensors has no magic number: only a length, and then a JSON object.
    length = int.from_bytes(prefix[:8], "little")
    if not 2 <= length <= MAX_SAFETENSORS_HEADER:
        return None
    opening = prefix[8 : min(8 + length, PREFIX_SIZE)].translate(None, b" \t\r\n")
    return (8, 8 + length) if opening[:2] in (b'{"', b"{}", b"{", b"") else None


def sniff(source: Source) -> tuple[Layout | None, Source]:
    """The layout of what `source` holds, or None for plain bytes; and a source of all of it, from its first byte.

    No content is an error: a header that is cut or does not parse means plain bytes.
    """
    head, needed = bytearray(FIRST_READ), PREFIX_SIZE
    count = fill(source, memoryview(head), needed)
    layout = None
    if count >= needed and (found := find_header(head)):
        from huffpack.compression.containers.layouts import parse_layout

        start, needed = found
        head = head.ljust(needed, b"\0")
        count += fill(source, memoryview(head)[count:], needed - count)
        try:
            layout = parse_layout(head, start, needed) if count >= needed else None
        except HuffpackError:
            layout = None
    ended = count < needed  # a terminal would wait for a second end of input
    unread = memoryview(head)[:count]

    def replay(buffer: memoryview) -> int:
        nonlocal unread
        if not unread:
            return 0 if ended else source(buffer)
        count = min(len(unread), len(buffer))
        buffer[:count] = unread[:count]
        unread = unread[count:] or memoryview(b"")  # an empty slice would keep the header alive
        return count

    return layout, replay
