"""The sections Frames, Blocks and The index of docs/format.md."""

from importlib import import_module
from itertools import product
from typing import NamedTuple

from tests.reference.reader import NewerFormatError, Reader, choice, crc32c, require
from tests.reference.streams import read_stream

MAGIC = bytes.fromhex("89485546")
SHORT_INDEX, STREAM, CONTEXTS, ELEMENTS, NOTE = range(5)
INDEX, MATCHES, DELTAS = range(6, 9)
INDEXES = SHORT_INDEX, INDEX
TYPES = *INDEXES, STREAM, CONTEXTS, ELEMENTS, NOTE, MATCHES, DELTAS


class Block(NamedTuple):
    type: int
    final: bool
    payload: bytes
    content: bytes
    check: int
    length: int  # from kind to check


def decompress(archive, base=None):
    """The content of an archive, given that of its base's files by their keys, if it needs one.

    Raises FormatError for whatever the format does not allow.
    """
    reader = Reader(archive)
    frames = [read_frame(reader, base)]
    while reader.remaining:
        frames.append(read_frame(reader, base))
    return b"".join(block.content for blocks in frames for block in blocks)


def read_frame(reader, base=None):
    """The blocks of the frame that `reader` stands at."""
    require(reader.take(4) == MAGIC, "a frame starts with the magic number")
    if reader.integer(1) != 1:
        raise NewerFormatError("the version is 1")
    blocks, position = [], 0
    while not blocks or not blocks[-1].final:
        blocks.append(read_block(reader, position, base))
        position += len(blocks[-1].content)
    *others, final = blocks
    require(final.type in INDEXES or not others, "the final block is an index, unless it is the only block")
    if choice("index", final.type in INDEXES):
        choice("form of index, with several spans", (final.type, len(final.payload) > 12), product(INDEXES, (0, 1)))
        require(final.payload == index_payload(others, final.type), "the index describes the other blocks")
    return blocks


def read_block(reader, position, base=None):
    start = reader.offset
    kind = reader.integer(1)
    block_type, f, final = kind & 31, (kind >> 5 & 3) + 1, bool(kind >> 7)
    size, stored = reader.integer(f), reader.integer(f)
    header = reader.data[start : reader.offset]
    if block_type not in TYPES:
        raise NewerFormatError("the type is a known one")
    choice("block type", block_type, TYPES)
    choice("length of a header's fields", f, range(1, 5))
    require(size <= 2**23, "a block holds at most 2^23 bytes")
    require(stored <= 2**23 + 2**16 or block_type in INDEXES, "a payload is at most 2^23 + 2^16 bytes")
    require(final or block_type not in INDEXES, "an index is final")
    require(not final or block_type != DELTAS, "a block of deltas is not final")

    payload = Reader(reader.take(stored))
    content = read_payload(block_type, payload, size, base)
    require(not payload.remaining, "a payload is used up exactly")
    assert len(content) == size

    check = reader.integer(4)
    require(check == block_check(content, payload.description, header, position), "the check matches")
    length = reader.offset - start
    if final:
        require(reader.integer(f) == stored and reader.integer(1) == kind, "the backlink repeats stored and kind")
    return Block(block_type, final, payload.data, content, check, length)


def read_payload(block_type, payload, size, base=None):
    """The `size` original bytes of a block, from the Reader of its payload."""
    if block_type == STREAM:
        return read_stream(payload, size)
    if block_type == CONTEXTS:
        return import_module("tests.reference.contexts").decode(payload, size)
    if block_type == ELEMENTS:
        return import_module("tests.reference.elements").decode(payload, size)
    if block_type == MATCHES:
        return import_module("tests.reference.matches").decode(payload, size)
    if block_type == DELTAS:
        return import_module("tests.reference.deltas").decode(payload, size, base or {})
    require(size == 0, "an index or a note has size 0")
    tag = payload.take(payload.remaining, described=True)[:1]
    if block_type == NOTE:
        choice("kind of note", tag if tag in (b"A", b"B") else None, [b"A", b"B", None])
    return b""


def block_check(content, description, header, position):
    return crc32c(content) ^ crc32c(bytes(description) + header + position.to_bytes(8, "little"))


def digest(blocks):
    return crc32c(b"".join(block.check.to_bytes(4, "little") for block in blocks)).to_bytes(4, "little")


def index_payload(blocks, index_type=SHORT_INDEX):
    payload, length, size = b"", 0, 0
    for number, block in enumerate(blocks, 1):
        length += block.length
        size += len(block.content)
        if max(length, size) >= 2**22 or number == len(blocks):
            payload += length.to_bytes(4, "little") + size.to_bytes(4, "little")
            payload += digest(blocks[:number]) if index_type == INDEX else b""
            length = size = 0
    require(payload or index_type == SHORT_INDEX, "an index of type 6 has a span")
    return payload + (digest(blocks) if index_type == SHORT_INDEX else b"")
