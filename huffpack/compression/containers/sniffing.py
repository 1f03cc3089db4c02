"""Tells a file of tensors by its first bytes. The parsers load only on demand.

A container is a module of this package with a line in SIGNATURES, and two functions:

- `find_header(prefix)` says where the header starts and ends, by the first PREFIX_SIZE bytes; or None if there is none.
- `parse_header(head, start, end)` makes a TensorLayout from the first bytes of the file, which include the header.
"""

from __future__ import annotations

from huffpack.errors import HuffpackError
from huffpack.fileio.transport import fill, replaying
from huffpack.loading import load_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from huffpack.compression.containers.layouts import TensorLayout
    from huffpack.fileio.transport import Source

SIGNATURES = {
    "npy": (0, b"\x93NUMPY"),
    "safetensors": (4, bytes(4)),  # it has no magic number; this is the high half of the length of its header
}
"""For each container, an offset and the bytes that all of its files have there."""

ZIP_SIGNATURE = b"PK\3\4"
"""A zip file has no line there, since it takes a file that can seek: see zips.py."""

PREFIX_SIZE = 12

FIRST_READ = 1 << 15
"""A small file comes whole, so that looking at its start costs no extra read."""


def container_of(prefix: bytes | bytearray) -> str | None:
    """The container whose signature the first bytes of a file have."""
    return next((name for name, (offset, mark) in SIGNATURES.items() if prefix.startswith(mark, offset)), None)


def _parser(container: str) -> ModuleType:
    return load_module(f"{__package__}.{container}")


def parse_layout(container: str, head: bytes | bytearray, start: int, end: int) -> TensorLayout:
    """The container's `parse_header`, with any fault of the header as a HuffpackError."""
    try:
        layout: TensorLayout = _parser(container).parse_header(head, start, end)
    except (ValueError, TypeError, SyntaxError, OverflowError, RecursionError) as error:
        raise HuffpackError(f"the {container} header is invalid: {error}") from None
    return layout


def sniff(source: Source) -> tuple[TensorLayout | None, Source]:
    """The layout of what `source` holds, or None for plain bytes; and a source of all of it, from its first byte.

    No content is an error: a header that is cut or does not parse means plain bytes.
    """
    head, needed = bytearray(FIRST_READ), PREFIX_SIZE
    count = fill(source, memoryview(head), needed)
    layout = None
    container = container_of(head) if count >= needed else None
    if container and (found := _parser(container).find_header(head[:PREFIX_SIZE])):
        start, needed = found
        head = head.ljust(needed, b"\0")
        count += fill(source, memoryview(head)[count:], needed - count)
        try:
            layout = parse_layout(container, head, start, needed) if count >= needed else None
        except HuffpackError:
            layout = None
    return layout, replaying(memoryview(head)[:count], source if count >= needed else None)
