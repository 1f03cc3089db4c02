"""Wraps any payload in a valid header, check and index, so that only the payload decides whether it decodes."""

from typing import NamedTuple

from tests.reference.frames import MAGIC, SHORT_INDEX, STREAM, Block, block_check, index_payload, read_payload
from tests.reference.reader import FormatError, Reader

FRAME_START = MAGIC + b"\x01"


class Draft(NamedTuple):
    """A block that has no place in a frame yet.

    `content` and `description` go into the check. Left out, they are what the reference decoder makes of the payload.
    Give them for a payload that breaks a rule, as a decoder that overlooked the rule would find them: otherwise the
    check fails too, and hides whether the rule is enforced.
    """

    payload: bytes
    size: int
    type: int = STREAM
    content: bytes | None = None
    description: bytes | None = None
    field_length: int | None = None  # f; the least that fits if left out
    base: dict | None = None  # for deltas: the content of its files, by their keys


def pack(fields, width):
    """A run of bits that holds `fields` of `width` bits each."""
    bits = "".join(f"{field:0{width}b}"[::-1] for field in fields) if width else ""
    return int("0" + bits[::-1], 2).to_bytes((len(bits) + 7) // 8, "little")


def block(draft, *, position=0, final=False):
    """The bytes of a block, and the Block that an index needs."""
    content, description = draft.content, draft.description
    if content is None or description is None:
        reader = Reader(draft.payload)
        try:
            decoded = read_payload(draft.type, reader, draft.size, draft.base)
        except FormatError:
            decoded = bytes(draft.size)
        content = decoded if content is None else content
        description = reader.description if description is None else description
    f = draft.field_length or max(1, (max(draft.size, len(draft.payload)).bit_length() + 7) // 8)
    kind = bytes([draft.type | (f - 1) << 5 | final << 7])
    stored = len(draft.payload).to_bytes(f, "little")
    header = kind + draft.size.to_bytes(f, "little") + stored
    check = block_check(content, description, header, position)
    whole = header + draft.payload + check.to_bytes(4, "little")
    return whole + (stored + kind) * final, Block(draft.type, final, draft.payload, content, check, len(whole))


def frame(*drafts, indexed=False, index_type=SHORT_INDEX):
    """A frame of these blocks. It ends with an index if `indexed`, or if it must."""
    if len(drafts) == 1 and not indexed:
        return FRAME_START + block(drafts[0], final=True)[0]
    parts, blocks, position = [FRAME_START], [], 0
    for draft in drafts:
        part, placed = block(draft, position=position)
        parts.append(part)
        blocks.append(placed)
        position += draft.size
    index = Draft(index_payload(blocks, index_type), 0, index_type)
    return b"".join(parts) + block(index, position=position, final=True)[0]
